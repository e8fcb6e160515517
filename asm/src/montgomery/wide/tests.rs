//! The self-test and the gate, on the portable twin with faults planted in it.

extern crate std;

use std::cell::Cell;
use std::process::Command;
use std::string::String;
use std::{env, println, thread};

use super::gate::Gate;
use super::known_answers;
use super::vector::{Row, SIMD_LANES, Twin, Vector};
use crate::P512;

/// One wrong bit in the result of an instruction.
#[derive(Clone, Copy, Debug)]
enum Fault {
    /// Whenever this instruction runs, in this SIMD lane.
    Instruction(&'static str, usize),
    /// In the kernel that is entered after this many others, and only there.
    Kernel(usize),
}

std::thread_local! {
    static FAULT: Cell<Option<Fault>> = const { Cell::new(None) };
    static KERNELS: Cell<usize> = const { Cell::new(0) };
}

#[derive(Clone, Copy)]
struct Faulty(Twin);

macro_rules! instructions {
    ($($name:ident($($operand:ident),*)),*) => {$(
        #[inline(never)]
        fn $name(self, $($operand: Self),*) -> Self {
            let mut row = self.0.$name($($operand.0),*).store();
            if let Some(Fault::Instruction(stringify!($name), lane)) = FAULT.get() {
                row[lane] ^= 1 << 20;
            }
            Self::load(&row)
        }
    )*};
}

impl Vector for Faulty {
    fn enter<T>(kernel: impl FnOnce() -> T) -> T {
        KERNELS.set(KERNELS.get() + 1);
        kernel()
    }

    fn load(row: &Row) -> Self {
        Self(Twin::load(row))
    }

    #[inline(never)]
    fn store(self) -> Row {
        let mut row = self.0.store();
        if matches!(FAULT.get(), Some(Fault::Kernel(before)) if before + 1 == KERNELS.get()) {
            row.iter_mut().for_each(|word| *word ^= 1);
        }
        row
    }

    instructions!(add(other), sub(other), and(other), carry(), add_low(a, b), add_high(a, b));
}

fn passes(fault: Option<Fault>) -> bool {
    FAULT.set(fault);
    KERNELS.set(0);
    known_answers::pass::<P512, Faulty>()
}

#[test]
fn the_self_test_finds_a_fault_in_any_instruction_lane_or_kernel() {
    assert!(passes(None));
    let in_kernels = (0..KERNELS.get()).map(Fault::Kernel);
    let in_instructions = ["add", "sub", "and", "carry", "add_low", "add_high"]
        .into_iter()
        .flat_map(|name| (0..SIMD_LANES).map(move |lane| Fault::Instruction(name, lane)));
    for fault in in_kernels.chain(in_instructions) {
        assert!(!passes(Some(fault)), "{fault:?}");
    }
}

#[test]
#[cfg(all(feature = "csidh-1024", feature = "csidh-2048"))]
fn the_larger_fields_pass_the_self_test() {
    assert!(known_answers::pass::<crate::P1024, Twin>());
    assert!(known_answers::pass::<crate::P2048, Twin>());
}

/// The gate reads the environment and writes to stderr, so each case is a process: this test again.
#[test]
fn the_gate_obeys_the_variable_and_warns_once() {
    if let Ok(kernels) = env::var("VELU_TEST_KERNELS") {
        let gate = Gate::new();
        let ask = || {
            FAULT.set((kernels == "wrong").then_some(Fault::Instruction("add_high", 5)));
            println!(
                "admitted: {} {}",
                gate.admits::<P512, Faulty>(),
                gate.admits::<P512, Faulty>()
            );
        };
        return thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(ask))));
    }
    for (kernels, setting, admitted, warning) in [
        ("right", None, "true true", None),
        ("right", Some("on"), "true true", None),
        ("right", Some("off"), "false false", None),
        ("right", Some("0"), "false false", Some("must be `on` or `off`")),
        ("wrong", None, "false false", Some("wrong answer")),
        ("wrong", Some("on"), "false false", Some("wrong answer")),
        ("wrong", Some("off"), "false false", None),
    ] {
        let output = Command::new(env::current_exe().unwrap())
            .args(["--exact", "--nocapture", thread::current().name().unwrap()])
            .env("VELU_TEST_KERNELS", kernels)
            .env_remove("VELU_IFMA")
            .envs(setting.map(|setting| ("VELU_IFMA", setting)))
            .output()
            .unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
        assert_eq!(stdout.matches(admitted).count(), 4, "{kernels} {setting:?}: {stdout}");
        assert_eq!(stderr.lines().count(), warning.iter().count(), "{stderr}");
        assert!(stderr.contains(warning.unwrap_or_default()), "{stderr}");
    }
}
