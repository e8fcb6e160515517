//! The benchmarks of primitives and logins. Every run draws new keys and inputs.

use velu_core::csidh::Element;
use velu_core::internal::chs::Chain;
use velu_core::large::{Csidh1024, Csidh2048};
use velu_core::opaque::Suite;
use velu_core::oprf::{Evaluator, Window};
use velu_device::Size::{Bits1024, Bits2048};
use velu_device::{FieldOp, Query, Size};

use super::case::{Case, case};
use super::runner::Bench;

const fn slow(case: Case) -> Case {
    Case { slow: true, ..case }
}

const fn with_dh(case: Case) -> Case {
    Case { needs_dh: true, ..case }
}

/// Like `dh`, it is a feature that firmware may lack.
const fn at(size: Size, case: Case) -> Case {
    Case { bits: size.bits(), ..with_dh(case) }
}

const fn on_host(case: Case) -> Case {
    Case { host_only: true, ..case }
}

pub static CASES: &[Case] = &[
    case("field-add", "An addition modulo p", |bench| bench.field(FieldOp::Add)),
    case("field-mul", "A multiplication modulo p", |bench| bench.field(FieldOp::Mul)),
    case("field-square", "A squaring modulo p", |bench| bench.field(FieldOp::Square)),
    case("x25519", "One X25519", |bench| {
        let (scalar, u) = (bench.cx.nonce(), bench.cx.nonce());
        bench.ask(Query::X25519(&scalar, &u))
    }),
    with_dh(case("chs-ladder", "The Costello-Hisil-Smith curve, by the ladder", |bench| {
        bench.chs(Chain::Ladder)
    })),
    with_dh(case("chs", "The same by Bernstein's chain", |bench| bench.chs(Chain::Bernstein))),
    with_dh(case("chs-ak", "The same by Azarderakhsh and Karabina's", |bench| {
        bench.chs(Chain::AkVartime)
    })),
    with_dh(case("chs-prac", "The same by PRAC", |bench| bench.chs(Chain::PracVartime))),
    case("key", "A CSIDH key from a seed", |bench| {
        let seed = bench.cx.nonce();
        bench.ask(Query::Key(&seed))
    }),
    case("validate", "A curve's validation", |bench| {
        let curve = bench.curve;
        bench.ask(Query::Validate(&curve))
    }),
    case("dh", "Validation, and the action of a fresh key", |bench| {
        let (seed, curve) = (bench.cx.nonce(), bench.curve);
        bench.ask(Query::Dh(&seed, &curve))
    }),
    case("act", "Validation, reduction and the action of any element", |bench| {
        let (element, curve) = (Element::random(&mut bench.cx).to_bytes(), bench.curve);
        bench.ask(Query::ActByElement(&curve, element.expose()))
    }),
    on_host(case("batch", "Each of eight actions by a key, on one core", Bench::batch)),
    at(
        Bits1024,
        case("field-mul-1024", "As field-mul, at 1024 bits", |bench| {
            bench.field_at(Bits1024, FieldOp::Mul)
        }),
    ),
    at(
        Bits1024,
        case("field-square-1024", "As field-square, at 1024 bits", |bench| {
            bench.field_at(Bits1024, FieldOp::Square)
        }),
    ),
    at(
        Bits1024,
        case("validate-1024", "As validate, at 1024 bits", |bench| bench.validate_at(Bits1024)),
    ),
    at(Bits1024, case("dh-1024", "As dh, at 1024 bits", |bench| bench.dh_at(Bits1024))),
    at(
        Bits1024,
        on_host(case("batch-1024", "As batch, at 1024 bits", Bench::batch_at::<Csidh1024>)),
    ),
    at(
        Bits2048,
        case("field-mul-2048", "As field-mul, at 2048 bits", |bench| {
            bench.field_at(Bits2048, FieldOp::Mul)
        }),
    ),
    at(
        Bits2048,
        case("field-square-2048", "As field-square, at 2048 bits", |bench| {
            bench.field_at(Bits2048, FieldOp::Square)
        }),
    ),
    at(
        Bits2048,
        case("validate-2048", "As validate, at 2048 bits", |bench| bench.validate_at(Bits2048)),
    ),
    at(Bits2048, case("dh-2048", "As dh, at 2048 bits", |bench| bench.dh_at(Bits2048))),
    at(
        Bits2048,
        on_host(case("batch-2048", "As batch, at 2048 bits", Bench::batch_at::<Csidh2048>)),
    ),
    case("prf", "The PRF at n = 128, from its seed", |bench| {
        let (seed, input) = (bench.cx.nonce(), bench.input());
        bench.ask(Query::Prf(&seed, input))
    }),
    case("ot", "NR-OT at n = 128; on a host, both halves and no pool", |bench| {
        bench.oprf(Evaluator::Ot)
    }),
    slow(case("opus-1", "OPUS at n = 128; on a host, both halves", |bench| {
        bench.oprf(Evaluator::Opus(Window::One))
    })),
    slow(case("opus-2", "The same at window 2", |bench| bench.oprf(Evaluator::Opus(Window::Two)))),
    slow(case("opus-4", "The same at window 4", |bench| bench.oprf(Evaluator::Opus(Window::Four)))),
    case("register", "A registration over `ot`", Bench::register),
    case("login", "A login over `ot`; on a host, a whole `velu login` process", |bench| {
        bench.login(Suite::Default, Evaluator::Ot)
    }),
    slow(case("login-opus", "The same over `opus`", |bench| {
        bench.login(Suite::Default, Evaluator::Opus(bench.opus_window))
    })),
    slow(case("login-isogeny", "The same over `ot`, in the `isogeny` suite", |bench| {
        bench.login(Suite::Isogeny, Evaluator::Ot)
    })),
    case("login-rfc9807", "The same in the `rfc9807` suite", |bench| {
        bench.login(Suite::Rfc9807, Evaluator::Ot)
    }),
    case("login-hybrid", "The same in the `hybrid` suite", |bench| {
        bench.login(Suite::Hybrid, Evaluator::Ot)
    }),
    case(
        "login-hybrid-prepared",
        "What is left of that once its OTs are prepared; on a host, in this process",
        Bench::login_after_password,
    ),
    slow(case("login-hybrid-opus", "A `hybrid` login over `opus`", |bench| {
        bench.login(Suite::Hybrid, Evaluator::Opus(bench.opus_window))
    })),
    case("login-compact", "A login in the `compact` suite", |bench| {
        bench.login(Suite::Compact, Evaluator::Ot)
    }),
    case("resume", "A resumption with a ticket; on a host, in this process", Bench::resume),
];
