//! The server's keys, all derived from its seeds. Accounts depend on these maps, so they never change.

use std::sync::OnceLock;

use zeroize::Zeroizing;

use super::record::{Layout, Record};
use crate::csidh::Pace;
use crate::hash::kmac;
use crate::opaque::Suite;
use crate::opaque::record_header::fingerprint;
use crate::opaque::rfc9807::{self, Group};
use crate::opaque::suites::isogeny::handshake::{PUBLIC_KEY_BYTES, SecretKeys};
use crate::opaque::suites::pake::account::AccountKeys;
use crate::prf::{self, Length};
use crate::{Context, Error, Refusal, Secret, xwing};

/// A server's long-term secrets.
///
/// Each account's OPRF key comes from the seed that its record names, and new records name the
/// last seed. Everything that a stranger can see comes from the first, and so never changes: the
/// server's public keys, and its answers for unknown names.
pub struct Setup {
    seeds: Vec<([u8; 16], Secret<32>)>,
    pub(in crate::opaque) x_wing: KeyPair<xwing::SecretKey, { xwing::PUBLIC_KEY_BYTES }>,
    /// The client's key in the `default` suite's fake records.
    pub(in crate::opaque) fake_x_wing: xwing::PublicKey,
    /// The `isogeny` suite's keys take 33 actions, so they are made when first needed.
    isogeny: OnceLock<KeyPair<SecretKeys, PUBLIC_KEY_BYTES>>,
}

pub(in crate::opaque) struct KeyPair<S, const N: usize> {
    pub secret: S,
    pub public: [u8; N],
}

impl Setup {
    /// The seed must be random, and kept for as long as any account is.
    pub fn new(seed: Secret<32>) -> Self {
        let key = |label: &str| xwing::SecretKey(kmac(seed.expose(), label, &[]));
        let secret = key("velu server key 1");
        Self {
            x_wing: KeyPair { public: secret.public_key(), secret },
            fake_x_wing: key("velu fake client key 1").public_key(),
            isogeny: OnceLock::new(),
            seeds: vec![(fingerprint(&seed), seed)],
        }
    }

    /// Adds a seed, under which all new records are then made.
    #[must_use]
    pub fn rotated(mut self, seed: Secret<32>) -> Self {
        // Into a new vector, since growing this one would leave the seeds behind.
        let mut seeds = Vec::with_capacity(self.seeds.len() + 1);
        seeds.extend_from_slice(&self.seeds);
        seeds.push((fingerprint(&seed), seed));
        self.seeds = seeds;
        self
    }

    /// Its seeds' fingerprints, oldest first.
    pub fn seeds(&self) -> impl Iterator<Item = &[u8; 16]> {
        self.seeds.iter().map(|(fingerprint, _)| fingerprint)
    }

    pub(in crate::opaque) fn current_seed(&self) -> [u8; 16] {
        self.seeds[self.seeds.len() - 1].0
    }

    /// A key of the first seed, which therefore never changes.
    pub(crate) fn derive<const N: usize>(&self, label: &str, parts: &[&[u8]]) -> Secret<N> {
        kmac(self.seeds[0].1.expose(), label, parts)
    }

    /// A record may name a seed that this server has not been given.
    pub(super) fn seed(&self, name: &[u8; 16]) -> Result<&Secret<32>, Error> {
        let found = self.seeds.iter().find(|(fingerprint, _)| fingerprint == name);
        found.map(|(_, seed)| seed).ok_or(Error::Refused(Refusal::Unavailable))
    }

    pub(super) fn prf_key(
        &self,
        seed: &[u8; 16],
        user: &str,
        length: Length,
    ) -> Result<prf::Key, Error> {
        let seed = kmac(self.seed(seed)?.expose(), "velu user oprf seed 1", &[user.as_bytes()]);
        Ok(prf::Key::new(seed, length))
    }

    /// The keys of an account in a suite with a verifier. Without a seed's name, those of an unknown one.
    pub(super) fn account_keys(
        &self,
        seed: Option<&[u8; 16]>,
        suite: Suite,
        user: &str,
    ) -> Result<AccountKeys, Error> {
        Ok(AccountKeys::new(self.seed(seed.unwrap_or(&self.seeds[0].0))?, suite, user))
    }

    pub(in crate::opaque) fn rfc9807(
        &self,
        seed: &[u8; 16],
        suite: Suite,
        group: Group,
    ) -> Result<rfc9807::Server, Error> {
        let oprf_seed =
            kmac(self.seed(seed)?.expose(), "velu rfc9807 oprf seed 1", &[&[suite as u8]]);
        let private_key = self.derive("velu rfc9807 server key 1", &[&[suite as u8]]);
        Ok(rfc9807::Server::new(group, oprf_seed, private_key))
    }

    pub(in crate::opaque) fn isogeny(
        &self,
        cx: &mut Context,
    ) -> &KeyPair<SecretKeys, PUBLIC_KEY_BYTES> {
        self.isogeny.get_or_init(|| {
            Pace::surely(|pace| {
                let secret =
                    SecretKeys::new(&self.derive("velu isogeny server key 1", &[]), pace, cx)?;
                Ok(KeyPair { public: secret.public_keys(pace, cx)?, secret })
            })
        })
    }

    /// What stands in for the record of a name that has none in this suite.
    pub(super) fn fake_record(
        &self,
        suite: Suite,
        user: &str,
        public_key: &[u8],
    ) -> Result<Record, Error> {
        let layout = Layout::of(suite)?;
        let masking_key =
            self.derive::<64>("velu fake masking key 1", &[&[suite as u8], user.as_bytes()]);
        let mut upload = Zeroizing::new(vec![0; layout.upload]);
        upload[..layout.public_key].copy_from_slice(public_key);
        upload[layout.public_key..][..layout.masking_key]
            .copy_from_slice(&masking_key.expose()[..layout.masking_key]);
        Ok(Record { suite, seed: self.seeds[0].0, upload })
    }
}
