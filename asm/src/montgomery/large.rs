//! Binds the larger fields' assembly, which offers the same six routines on every architecture.

use core::mem::MaybeUninit;

use super::element::{Fp, Routines};
use super::limbs::Limbs;
use crate::{Array, Characteristic};

/// The low and high halves of a product.
pub(crate) type Double<P> = [Limbs<P>; 2];

/// Each listing's second line says what it computes.
///
/// # Safety
/// Each routine writes the whole of its first operand, and no other memory but its own stack. Its
/// caller has checked the processor, and passes pointers that are valid for their types.
pub(crate) unsafe trait Kernels: Characteristic {
    unsafe fn add(result: *mut Limbs<Self>, a: *const Limbs<Self>, b: *const Limbs<Self>);
    unsafe fn sub(result: *mut Limbs<Self>, a: *const Limbs<Self>, b: *const Limbs<Self>);
    unsafe fn accumulate(sum: *mut Double<Self>, term: *const Double<Self>);
    unsafe fn product(result: *mut Double<Self>, a: *const Limbs<Self>, b: *const Limbs<Self>);
    unsafe fn square(result: *mut Double<Self>, a: *const Limbs<Self>);
    unsafe fn divide(value: *mut Limbs<Self>);
}

/// Gives a prime the listings in the folders beside the caller.
macro_rules! kernels {
    ($prime:ty) => {
        core::cfg_select! {
            target_arch = "x86_64" => { kernels!($prime, "sysv64", "x86_64", ""); }
            target_arch = "aarch64" => { kernels!($prime, "C", "aarch64", ""); }
            // The Cortex-M4's instructions are a subset of the M33's.
            _ => { kernels!($prime, "C", "armv8m", ".cpu cortex-m4"); }
        }
    };
    ($prime:ty, $($target:literal),+) => {
        const _: () = {
            use $crate::montgomery::large::{Double, Kernels};
            use $crate::montgomery::limbs::Limbs;

            // SAFETY: the generator writes the listings so.
            unsafe impl Kernels for $prime {
                kernels!(@ $($target),+; add(r: *mut Limbs<$prime>, a: *const Limbs<$prime>, b: *const Limbs<$prime>));
                kernels!(@ $($target),+; sub(r: *mut Limbs<$prime>, a: *const Limbs<$prime>, b: *const Limbs<$prime>));
                kernels!(@ $($target),+; accumulate(r: *mut Double<$prime>, a: *const Double<$prime>));
                kernels!(@ $($target),+; product(r: *mut Double<$prime>, a: *const Limbs<$prime>, b: *const Limbs<$prime>));
                kernels!(@ $($target),+; square(r: *mut Double<$prime>, a: *const Limbs<$prime>));
                kernels!(@ $($target),+; divide(r: *mut Limbs<$prime>));
            }
        };
    };
    (@ $abi:literal, $folder:literal, $directive:literal; $name:ident($($argument:ident: $type:ty),+)) => {
        #[inline(always)]
        unsafe fn $name($($argument: $type),+) {
            #[unsafe(naked)]
            unsafe extern $abi fn listing($($argument: $type),+) {
                core::arch::naked_asm!(
                    $directive,
                    include_str!(concat!($folder, "/", stringify!($name), ".s")),
                    options(raw),
                )
            }
            // SAFETY: the caller has promised what the listing needs.
            unsafe { listing($($argument),+) }
        }
    };
}

/// Only [`Prime::run`](crate::Prime::run) uses this type, after it has checked the processor.
#[derive(Clone, Copy)]
pub(crate) struct Assembly;

/// What a routine leaves in memory that was not initialised.
///
/// # Safety
/// It writes all of it.
#[inline(always)]
unsafe fn written<T>(routine: impl FnOnce(*mut T)) -> T {
    let mut result = MaybeUninit::uninit();
    routine(result.as_mut_ptr());
    // SAFETY: the caller has promised it.
    unsafe { result.assume_init() }
}

/// Writes `wide / 2^bits` modulo p, and spoils `wide`.
///
/// # Safety
/// As for [`Kernels`]. The result is right if the high half is below p.
#[inline(always)]
unsafe fn reduce<P: Kernels>(result: *mut Limbs<P>, wide: *mut Double<P>) {
    let low = wide.cast::<Limbs<P>>();
    // SAFETY: the high half follows the low one.
    unsafe {
        P::divide(low);
        P::add(result, low, low.add(1));
    }
}

/// # Safety
/// As for [`Kernels`]. The result may be an operand.
#[inline(never)]
unsafe fn mul<P: Kernels>(result: *mut Limbs<P>, a: *const Limbs<P>, b: *const Limbs<P>) {
    let mut wide = MaybeUninit::uninit();
    // SAFETY: `product` fills `wide`, and the operands are not read after it.
    unsafe {
        P::product(wide.as_mut_ptr(), a, b);
        reduce(result, wide.as_mut_ptr());
    }
}

impl<P: Kernels> Routines<P> for Assembly {
    #[inline(always)]
    fn add(a: &Limbs<P>, b: &Limbs<P>) -> Limbs<P> {
        // SAFETY: the processor was checked, and the routine writes the whole result.
        unsafe { written(|result| P::add(result, a, b)) }
    }

    #[inline(always)]
    fn sub(a: &Limbs<P>, b: &Limbs<P>) -> Limbs<P> {
        // SAFETY: as for `add`.
        unsafe { written(|result| P::sub(result, a, b)) }
    }

    #[inline(always)]
    fn mul(a: &Limbs<P>, b: &Limbs<P>) -> Limbs<P> {
        // SAFETY: as for `add`.
        unsafe { written(|result| mul(result, a, b)) }
    }

    #[inline(always)]
    fn mul_assign(a: &mut Limbs<P>, b: &Limbs<P>) {
        let a = &raw mut *a;
        // SAFETY: as for `add`.
        unsafe { mul(a, a, b) }
    }

    #[inline(never)]
    fn square(a: &Limbs<P>) -> Limbs<P> {
        let mut wide = MaybeUninit::uninit();
        // SAFETY: as for `add`; `square` fills `wide`.
        unsafe {
            P::square(wide.as_mut_ptr(), a);
            written(|result| reduce(result, wide.as_mut_ptr()))
        }
    }

    #[inline(never)]
    fn dot(a: &[Fp<P, Self>], b: &[Fp<P, Self>]) -> Limbs<P> {
        let [mut sum, mut term] = [MaybeUninit::<Double<P>>::uninit(); 2];
        let (sum, term) = (sum.as_mut_ptr(), term.as_mut_ptr());
        // The high half of k products is below p if k · p is at most 2^bits, and below 2p in any case.
        let top_byte = usize::from(P::MODULUS.as_ref()[P::Bytes::LEN - 1]);
        // SAFETY: as for `add`; each buffer is filled by `product` before it is read.
        unsafe {
            P::product(sum, &a[0].0, &b[0].0);
            for (a, b) in a.iter().zip(b).skip(1) {
                P::product(term, &a.0, &b.0);
                P::accumulate(sum, term);
            }
            if a.len() * (top_byte + 1) > 256 {
                let high = &raw mut (*sum)[1];
                P::add(high, high, &P::ZERO);
            }
            written(|result| reduce(result, sum))
        }
    }

    #[inline(always)]
    fn add_into(result: &mut Limbs<P>, a: &Limbs<P>, b: &Limbs<P>) {
        // SAFETY: as for `add`.
        unsafe { P::add(result, a, b) }
    }

    #[inline(always)]
    fn sub_into(result: &mut Limbs<P>, a: &Limbs<P>, b: &Limbs<P>) {
        // SAFETY: as for `add`.
        unsafe { P::sub(result, a, b) }
    }

    #[inline(always)]
    fn mul_into(result: &mut Limbs<P>, a: &Limbs<P>, b: &Limbs<P>) {
        // SAFETY: as for `add`.
        unsafe { mul(result, a, b) }
    }
}
