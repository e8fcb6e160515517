//! A QEMU plugin that compares two runs: every block executed, and every address read or written.
//!
//! The guest says where a run starts and ends, and what to expect of it. If that does not hold,
//! QEMU says so, and in the end exits with status 1.

mod calls;
mod qemu;
mod trace;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::process;

use calls::Expect;
use trace::Trace;

struct Tracer {
    slots: BTreeMap<u64, Trace>,
    running: Option<Run>,
    failed: bool,
}

struct Run {
    slot: u64,
    expect: Expect,
    trace: Trace,
}

impl Tracer {
    const fn new() -> Self {
        Self { slots: BTreeMap::new(), running: None, failed: false }
    }

    fn trace(&mut self) -> Option<&mut Trace> {
        self.running.as_mut().map(|run| &mut run.trace)
    }

    fn system_call(&mut self, number: usize, slot: u64, expect: u64) {
        match number {
            calls::BEGIN => {
                let expect = [Expect::Nothing, Expect::Same, Expect::Different][expect as usize];
                let trace = match expect {
                    Expect::Nothing => Trace::default(),
                    _ => Trace::compared_with(self.slots.remove(&slot).expect("a recorded run")),
                };
                self.running = Some(Run { slot, expect, trace });
            }
            calls::END => self.finish(),
            calls::JUDGE if self.failed => process::exit(1),
            _ => {}
        }
    }

    fn finish(&mut self) {
        let Run { slot, expect, trace } = self.running.take().expect("a run has begun");
        match (expect, trace.matches_reference()) {
            (Expect::Nothing, _) => drop(self.slots.insert(slot, trace)),
            (Expect::Different, false) => {}
            (Expect::Different, true) => self.fail("; a planted leak was MISSED"),
            (Expect::Same, true) => {
                print!("{} blocks and {} accesses agree", trace.blocks(), trace.accesses);
            }
            (Expect::Same, false) => self.fail(&match trace.diverged_at {
                Some([before, at]) => format!("LEAK just before the blocks {before:#x} {at:#x}"),
                None => "LEAK at the very end".into(),
            }),
        }
        let _ = io::stdout().flush();
    }

    fn fail(&mut self, reason: &str) {
        print!("{reason}");
        self.failed = true;
    }
}
