//! Where a case's secrets come from.

use velu_asm::ct::{Mask, classify};
use velu_core::Secret;
use velu_core::internal::hash::{Stream, Xof};
use velu_core::prf::Input;

/// Bytes that Memcheck treats as undefined, and that differ between two traced runs.
pub struct Secrets {
    stream: Stream,
    zeros: Mask,
}

impl Secrets {
    /// All zeros if the mask is set. Otherwise arbitrary odd bytes, so that each one differs.
    pub fn new(zeros: Mask) -> Self {
        Self { stream: Xof::new("secrets").stream(), zeros }
    }

    /// The next bytes.
    pub fn take<const N: usize>(&mut self) -> Secret<N> {
        let mut secret = self.stream.take::<N>();
        secret.expose_mut().iter_mut().for_each(|byte| *byte |= 1);
        self.zeros.copy(secret.expose_mut(), &[0; N]);
        classify(secret.expose_mut());
        secret
    }
}

/// A hash of what a case computed, which is still secret.
pub type Digest = Secret<32>;

/// Shortens a result.
pub fn digest(bytes: &[u8]) -> Digest {
    Xof::new("").and(bytes).finish()
}

/// A computation on secrets.
pub type Case = fn(&mut Secrets) -> Digest;

/// The shortest input there is. A longer one only repeats the same steps.
pub(crate) fn short_input(secrets: &mut Secrets) -> Input {
    let [byte] = *secrets.take().expose();
    Input::from_bits(&core::array::from_fn::<_, 4, _>(|i| byte >> i & 1 == 1)).expect("four bits")
}
