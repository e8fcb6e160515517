//! Secret conditions, and the one way to make something derived from a secret public.

use core::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Not};

/// A secret condition: a word of all ones or all zeros, which the optimiser cannot see through.
#[derive(Clone, Copy)]
pub struct Mask(usize);

impl Mask {
    /// The condition that holds: all ones.
    pub const TRUE: Self = Self(usize::MAX);
    /// The condition that does not hold: all zeros.
    pub const FALSE: Self = Self(0);

    /// Set if the lowest bit of `bit` is 1.
    #[inline(always)]
    pub fn from_bit(bit: u32) -> Self {
        Self(barrier((barrier(bit as usize) & 1).wrapping_neg()))
    }

    /// Set if `value < 0`.
    #[inline(always)]
    pub fn negative(value: i32) -> Self {
        Self::negative_word(value as isize)
    }

    /// The first barrier keeps a difference and its sign from becoming a comparison, which on
    /// Armv6-M is a branch.
    #[inline(always)]
    pub(crate) fn negative_word(value: isize) -> Self {
        Self(barrier((barrier(value as usize) as isize >> (usize::BITS - 1)) as usize))
    }

    /// Set if `a < b`. Both must be below 2^31.
    #[inline(always)]
    pub fn less(a: u32, b: u32) -> Self {
        Self::negative(a.wrapping_sub(b) as i32)
    }

    /// Set if `a == b`.
    #[inline(always)]
    pub fn equal(a: u32, b: u32) -> Self {
        Self::zero((a ^ b) as usize)
    }

    /// Set if `word == 0`.
    #[inline(always)]
    pub fn zero(word: usize) -> Self {
        let top = !word & barrier(word.wrapping_sub(1));
        Self(barrier((top as isize >> (usize::BITS - 1)) as usize))
    }

    /// Set if the slices, whose lengths are public, are equal.
    pub fn equal_bytes(a: &[u8], b: &[u8]) -> Self {
        let differences = a.iter().zip(b).map(|(a, b)| usize::from(a ^ b));
        Self::zero(differences.fold(a.len() ^ b.len(), |all, one| barrier(all | one)))
    }

    /// `set` if the mask is set, otherwise `clear`.
    #[inline(always)]
    pub fn select(self, set: u32, clear: u32) -> u32 {
        clear ^ (self.0 as u32 & (set ^ clear))
    }

    /// 1 if the mask is set, otherwise 0.
    #[inline(always)]
    pub fn bit(self) -> u32 {
        self.0 as u32 & 1
    }

    /// Copies `source` over `target` if the mask is set, and touches both either way.
    #[inline(never)]
    pub fn copy(self, target: &mut [u8], source: &[u8]) {
        debug_assert_eq!(target.len(), source.len());
        let ((words, rest), source) = (target.as_chunks_mut(), source.as_chunks());
        for (target, &source) in words.iter_mut().zip(source.0) {
            *target =
                self.select(u32::from_ne_bytes(source), u32::from_ne_bytes(*target)).to_ne_bytes();
        }
        for (target, source) in rest.iter_mut().zip(source.1) {
            *target ^= self.0 as u8 & (*target ^ source);
        }
    }

    /// Makes the condition public, for the stated reason.
    #[inline(always)]
    pub fn reveal(mut self, why: Public) -> bool {
        declassify(&mut self, why);
        self.0 != 0
    }

    #[inline(always)]
    pub(crate) fn word(self) -> usize {
        self.0
    }

    #[inline(always)]
    pub(crate) fn word64(self) -> u64 {
        self.0 as isize as u64
    }
}

impl Not for Mask {
    type Output = Self;
    #[inline(always)]
    fn not(self) -> Self {
        Self(!self.0)
    }
}

impl BitAnd for Mask {
    type Output = Self;
    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Mask {
    type Output = Self;
    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAndAssign for Mask {
    #[inline(always)]
    fn bitand_assign(&mut self, other: Self) {
        self.0 &= other.0;
    }
}

impl BitOrAssign for Mask {
    #[inline(always)]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// Hides a value's origin, so that masking is not compiled back into a branch.
#[inline(always)]
pub(crate) fn barrier(mut word: usize) -> usize {
    core::cfg_select! {
        any(
            target_arch = "aarch64", target_arch = "arm", target_arch = "loongarch64",
            target_arch = "riscv32", target_arch = "riscv64", target_arch = "s390x",
            target_arch = "x86", target_arch = "x86_64",
        ) => {
            // SAFETY: the template is a comment; it leaves the register as it is.
            unsafe {
                core::arch::asm!("/* {0} */", inout(reg) word, options(pure, nomem, nostack, preserves_flags));
            }
        }
        // The compiler must make a volatile read, and may assume nothing about what it gives.
        _ => {
            // SAFETY: the pointer comes from a reference.
            word = unsafe { core::ptr::read_volatile(&word) };
        }
    }
    word
}

/// Every kind of value that is computed from secrets and then treated as public, with the reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Public {
    /// A random draw was out of range and is discarded. It says nothing about the draw that is kept.
    RejectedDraw,
    /// A curve's equation at a secret random x, times a secret random square. It is uniform
    /// whatever the curve, because a supersingular curve and its twist have equally many points.
    BlindedSide,
    /// Whether a step of the action found its kernel. A coin makes the chance the same for every
    /// prime that the step could have used.
    StepOutcome,
    /// Whether a class-group element missed the action's bounds, in `vartime` callers only.
    ReductionMiss,
    /// Bytes that are about to be sent, or that were received and are checked in the open.
    Wire,
    /// Whether the peer's message authenticates it, which is the exchange's result.
    Verdict,
    /// The OPRF's output, as Argon2id sees it. It stays secret, but Argon2id's addresses depend on
    /// it by design, and help to test passwords for someone who has the server's key or poses as it.
    StretchInput,
    /// The seed ρ of an ML-KEM matrix, which is sampled by rejection. It is part of the public key,
    /// though a client's static key is not sent at login.
    MatrixSeed,
    /// A peer's signature, once unmasked. It shows no more than the verdict: it is either a
    /// signature of the transcript, or noise.
    PeerSignature,
    /// Anything that an addition chain named `vartime` computes. No protocol calls one.
    VartimeChain,
}

/// Marks a value as public from here on. It emits code only for the constant-time checks, with
/// the `valgrind` or `replay` feature.
///
/// The value must be plain integers without padding, because `replay` reads and writes its bytes.
#[inline(always)]
pub fn declassify<T: ?Sized>(value: &mut T, _why: Public) {
    memcheck(MAKE_DEFINED, value);
    #[cfg(all(feature = "replay", target_os = "none"))]
    {
        unsafe extern "C" {
            fn velu_declassified(bytes: *mut u8, length: usize);
        }
        let length = size_of_val(value);
        // SAFETY: the bytes are ours to change, and the test image replaces them only with those
        // of a value that was declassified at the same point of an earlier run.
        unsafe { velu_declassified(core::ptr::from_mut(value).cast(), length) };
    }
}

/// Marks a value as secret. It emits code only with the `valgrind` feature.
#[inline(always)]
pub fn classify<T: ?Sized>(value: &mut T) {
    memcheck(MAKE_UNDEFINED, value);
}

// Request numbers from Valgrind's memcheck.h.
const MAKE_UNDEFINED: usize = 0x4d43_0001;
const MAKE_DEFINED: usize = 0x4d43_0002;

#[cfg(all(feature = "valgrind", target_arch = "x86_64"))]
#[inline(always)]
fn memcheck<T: ?Sized>(request: usize, value: &mut T) {
    let length = size_of_val(value);
    let address = core::ptr::from_mut(value).cast::<u8>().expose_provenance();
    let arguments = [request, address, length, 0, 0, 0];
    // SAFETY: Valgrind's request sequence. The rotations add up to 128 bits, so on a real
    // processor it changes only the flags.
    unsafe {
        core::arch::asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") &arguments, inout("rdx") 0usize => _, options(nostack),
        );
    }
}

#[cfg(not(all(feature = "valgrind", target_arch = "x86_64")))]
#[inline(always)]
fn memcheck<T: ?Sized>(_request: usize, _value: &mut T) {}
