//! What a computation needs from its surroundings.

use chacha20::ChaCha20Rng;
use rand_core::{CryptoRng, Rng, SeedableRng};
use velu_asm::Array;

use crate::Secret;
use crate::secret::SecretArray;

/// Randomness, and a progress hook that long computations call as they go.
pub struct Context<'a> {
    rng: ChaCha20Rng,
    /// A second stream, for the group action's points and coins, which change its time but not its
    /// result. So a seed gives the same messages however the action is tuned.
    coins: ChaCha20Rng,
    hook: Option<&'a mut (dyn FnMut() + Send)>,
    pub(crate) sliced: bool,
}

impl<'a> Context<'a> {
    /// Takes 32 bytes from `entropy` and stretches them with ChaCha20.
    pub fn new(entropy: &mut (impl CryptoRng + ?Sized)) -> Self {
        let mut seed = Secret::zero();
        entropy.fill_bytes(seed.expose_mut());
        Self::from_seed(&seed)
    }

    /// Stretches a seed, which must be unpredictable and never used again.
    pub fn from_seed(seed: &Secret<32>) -> Self {
        let [rng, mut coins] = [(); 2].map(|()| ChaCha20Rng::from_seed(*seed.expose()));
        coins.set_stream(1);
        Self { rng, coins, hook: None, sliced: false }
    }

    /// Has `hook` called between the pieces of every long computation, to feed a watchdog or
    /// show progress. When it is called does not depend on any secret.
    #[must_use]
    pub fn with_hook<'b>(self, hook: &'b mut (dyn FnMut() + Send)) -> Context<'b> {
        Context { rng: self.rng, coins: self.coins, hook: Some(hook), sliced: self.sliced }
    }

    /// Lets [`Party::receive`](crate::Party::receive) leave a message's long checks to
    /// [`Party::work`](crate::Party::work). Their errors then come from that, or from `next`.
    /// Returns the setting that it replaces.
    pub fn set_sliced(&mut self, sliced: bool) -> bool {
        core::mem::replace(&mut self.sliced, sliced)
    }

    /// An independent context without a hook, for another thread.
    pub fn fork<'b>(&mut self) -> Context<'b> {
        Context::from_seed(&self.secret())
    }

    /// Random bytes that are secret.
    pub fn secret<const N: usize>(&mut self) -> Secret<N> {
        let mut secret = Secret::zero();
        self.fill(secret.expose_mut());
        secret
    }

    /// Random bytes that will be made public.
    pub fn nonce<const N: usize>(&mut self) -> [u8; N] {
        *self.secret().expose()
    }

    pub(crate) fn coins<A: Array<u8>>(&mut self) -> SecretArray<u8, A> {
        let mut coins = SecretArray::default();
        self.coins.fill_bytes(&mut coins);
        coins
    }

    /// Fills a slice of any length with random bytes.
    pub fn fill(&mut self, bytes: &mut [u8]) {
        self.rng.fill_bytes(bytes);
    }

    /// Calls the progress hook, if there is one.
    pub(crate) fn report_progress(&mut self) {
        if let Some(hook) = &mut self.hook {
            velu_asm::clear_fpu();
            hook();
        }
    }
}

#[cfg(test)]
impl Context<'static> {
    pub(crate) fn seeded(seed: u64) -> Self {
        Self::new(&mut ChaCha20Rng::seed_from_u64(seed))
    }
}
