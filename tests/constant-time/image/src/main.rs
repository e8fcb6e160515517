//! Runs each case twice under the tracer: with arbitrary secrets, and with secrets of all zeros.
//!
//! What a case declassifies may steer it, so the second run is given the first one's public
//! values. Any difference that is left between the two traces comes from a secret.
//!
//! It is built like firmware, for a bare-metal target, and runs in QEMU's user mode.

#![no_std]
#![no_main]

#[cfg(any(target_arch = "aarch64", feature = "fpu"))]
mod processor;
mod system;
mod tape;

use core::hint::black_box;

use cases::planted::LEAKS;
use cases::{CASES, Case, LONG_CASES, Secrets};
use system::{Expect, print, trace};
use velu_asm::ct::Mask;

#[unsafe(no_mangle)]
extern "C" fn _start() -> ! {
    print(format_args!("back end: {:?}\n", velu_asm::backend()));
    #[cfg(any(target_arch = "aarch64", feature = "fpu"))]
    processor::check();
    // The first use of SHA-2 looks for the processor's features, which no later one does.
    cases::pake::refused_compact_login(&mut Secrets::new(Mask::FALSE));
    let long: &[_] = if cfg!(feature = "long") { &LONG_CASES } else { &[] };
    let large: &[_] = if cfg!(feature = "large") { &cases::large::ACTIONS } else { &[] };
    for &(name, case) in CASES.iter().chain(long).chain(large) {
        print(format_args!("{name}: "));
        let mut answer = 0;
        for second in [false, true] {
            answer ^= run(case, black_box(second));
        }
        print(format_args!("; answer {answer:016x}\n"));
    }
    system::judge();
    system::exit(0)
}

/// Gives part of the result. Never inlined, so that both runs have the same code and the same stack.
#[inline(never)]
fn run(case: Case, second: bool) -> u64 {
    let expect = |verdict| if second { verdict } else { Expect::Nothing };
    let mask = Mask::from_bit(second.into());
    let mut secrets = Secrets::new(mask);
    tape::rewind(mask);
    let result = trace(0, expect(Expect::Same), || case(&mut secrets));
    for (slot, (_, leak)) in (1..).zip(LEAKS) {
        trace(slot, expect(Expect::Different), || leak(&result));
    }
    u64::from_le_bytes(core::array::from_fn(|i| result.expose()[i]))
}
