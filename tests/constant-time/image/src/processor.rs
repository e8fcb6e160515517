//! Checks the processor's state in and after a computation on secrets.

use core::arch::naked_asm;

use velu_asm::special::{self, Fields, Residue};
use velu_asm::{Arithmetic, Field, Job, P512, P1024, P2048, Prime};

/// A product of each kind, after which `look` is called.
struct Product(fn() -> u64);

impl<P: Prime> Job<P> for Product {
    type Output = u64;

    fn run<F: Field>(self) -> u64 {
        core::hint::black_box(F::ONE.mul(&F::ONE));
        self.0()
    }
}

impl special::Job for Product {
    type Output = u64;

    fn run<B: Fields>(self) -> u64 {
        let element = B::P25519::from_words([3; 4]);
        core::hint::black_box(element.mul(&element));
        self.0()
    }
}

const RUNS: [fn(Product) -> u64; 4] = [P512::run, P1024::run, P2048::run, special::run];

/// DIT is on inside a job, and afterwards as it was.
#[cfg(target_arch = "aarch64")]
pub fn check() {
    const ON: u64 = 1 << 24;
    #[unsafe(naked)]
    extern "C" fn get() -> u64 {
        naked_asm!("mrs x0, s3_3_c4_c2_5", "ret")
    }
    #[unsafe(naked)]
    extern "C" fn set(value: u64) {
        naked_asm!("msr s3_3_c4_c2_5, x0", "ret")
    }

    for before in [ON, 0] {
        for run in RUNS {
            set(before);
            assert_eq!([run(Product(|| get())), get()], [ON, before]);
        }
    }
    crate::print(format_args!("DIT is set, and restored\n"));
}

/// The FPU holds operands inside a special field's job, and none after any job or in the progress hook.
#[cfg(target_arch = "arm")]
pub fn check() {
    use velu_core::csidh::{Curve, SecretKey};
    use velu_core::{Context, Secret};

    /// The bits that are set in any of s0 to s15.
    #[unsafe(naked)]
    extern "C" fn bits() -> u64 {
        naked_asm!(
            ".fpu fpv4-sp-d16",
            "movs r0, #0",
            "movs r1, #0",
            ".irp pair, 0, 1, 2, 3, 4, 5, 6, 7",
            "vmov r2, r3, d\\pair",
            "orrs r0, r2",
            "orrs r1, r3",
            ".endr",
            "bx lr",
        )
    }

    /// Stands for an operand, since the action's own field leaves none.
    #[unsafe(naked)]
    extern "C" fn soil() {
        naked_asm!(".fpu fpv4-sp-d16", "vmov s15, lr", "bx lr")
    }

    assert_ne!(special::run(Product(|| bits())), 0);
    for run in RUNS {
        soil();
        run(Product(|| 0));
        assert_eq!(bits(), 0);
    }
    let (mut calls, mut seen) = (0, 0);
    let mut hook = || {
        (calls, seen) = (calls + 1, seen | bits());
        soil();
    };
    let cx = &mut Context::from_seed(&Secret::zero()).with_hook(&mut hook);
    core::hint::black_box(SecretKey::random(cx).act(&Curve::BASE, cx));
    assert!(calls > 0 && seen == 0);
    crate::print(format_args!("the FPU's registers are cleared\n"));
}
