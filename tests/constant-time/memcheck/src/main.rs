//! Runs every case under Valgrind's Memcheck, which reports a branch or an address that depends
//! on undefined bytes. Here the undefined bytes are the secrets.
//!
//! The arguments are the address of a `velu serve --open-registration`, and its enrolment code
//! for the name `device`.

mod account;
mod device;
mod lock;
mod primitives;

use std::arch::asm;
use std::env;

use cases::planted::LEAKS;
use cases::{CASES, Digest, LONG_CASES, Secrets, large};
use velu_asm::Backend;
use velu_asm::ct::Mask;
use velu_core::opaque::Suite;
use velu_core::oprf::{Evaluator, Window};

fn main() {
    let server = env::args().nth(1).expect("the server's address is the first argument");
    let code = env::args().nth(2).and_then(|code| code.parse().ok()).expect("a code is the second");
    assert_eq!(velu_asm::backend(), Backend::Assembly);
    for (name, case) in
        CASES.into_iter().chain(LONG_CASES).chain(large::ACTIONS).chain(large::PROTOCOLS)
    {
        check(name, case);
    }
    check("hybrid key agreement, and a group", cases::agreement::isogenies);
    check("CSIKE", primitives::csike);
    check("CSI-FiSh signing", primitives::signing);
    check("sealing", primitives::sealing);
    for suite in
        [Suite::Default, Suite::Rfc9807, Suite::Rfc9807Curve25519, Suite::Hybrid, Suite::Compact]
    {
        check(&format!("{suite} registration"), |secrets| {
            account::register(&server, suite, secrets)
        });
        check(&format!("{suite} login"), |secrets| {
            account::log_in(&server, suite, Evaluator::Ot, secrets)
        });
    }
    check("hybrid login over OPUS", |secrets| {
        account::log_in(&server, Suite::Hybrid, Evaluator::Opus(Window::Four), secrets)
    });
    check("enrolment, a ticket and a resumption", |secrets| device::life(&server, &code, secrets));
    check("compact, with both sides' secrets", lock::register_and_log_in);
    assert_eq!(velu_asm::backend(), Backend::Assembly);

    // Processors without ADX run the twin.
    assert!(velu_asm::select(Backend::Portable));
    check("action of a key, on the portable twin", LONG_CASES[0].1);
    check("field operations, on the portable twins", CASES[0].1);
    check("field operations at 1024 and 2048 bits, on the portable twin", CASES[1].1);
    check("X25519 and the Costello-Hisil-Smith curve, on their twins", cases::agreement::curves);
}

fn check(name: &str, case: impl FnOnce(&mut Secrets) -> Digest) {
    let before = errors();
    let result = case(&mut Secrets::new(Mask::FALSE));
    assert_eq!(errors(), before, "{name}: a branch or an address depends on a secret");
    for (kind, leak) in LEAKS {
        let before = errors();
        leak(&result);
        assert!(errors() > before, "{name}: the planted {kind} was missed; is this Memcheck?");
    }
    println!("{name}: no leak, and the planted ones were caught");
}

/// How many errors Valgrind has found and not suppressed.
fn errors() -> usize {
    const COUNT_ERRORS: usize = 0x1201;
    let count;
    // SAFETY: Valgrind's request sequence. The rotations add up to 128 bits, so on a real
    // processor it changes only the flags.
    unsafe {
        asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") &[COUNT_ERRORS, 0, 0, 0, 0, 0], inout("rdx") 0usize => count, options(nostack),
        );
    }
    count
}
