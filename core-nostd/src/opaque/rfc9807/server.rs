//! The server's functions of RFC 9807, sections 5 and 6.

use super::primitives::{Keys, Password, PrivateKey, Sha2};
use super::{
    Config, Group, KE1_BYTES, KE2_BYTES, KE3_BYTES, RECORD_BYTES, REQUEST_BYTES, RESPONSE_BYTES,
};
use crate::opaque::Key;
use crate::opaque::envelope::Kdf;
use crate::ristretto_oprf::{derive_scalar, multiply};
use crate::secret::field;
use crate::{Context, Error, Secret};

/// A server's long-term secrets.
pub struct Server {
    oprf_seed: Secret<64>,
    private_key: PrivateKey,
    public_key: [u8; 32],
}

/// A login that waits for `KE3`.
pub struct PendingLogin(Keys);

impl Server {
    /// A server with the RFC's `oprf_seed` and `server_private_key`. For a new one, both are random.
    pub fn new(group: Group, oprf_seed: Secret<64>, private_key: Secret<32>) -> Self {
        let private_key = PrivateKey(group, private_key);
        Self { oprf_seed, public_key: private_key.public_key(), private_key }
    }

    /// `server_public_key`.
    pub fn public_key(&self) -> &[u8; 32] {
        &self.public_key
    }

    fn evaluate(
        &self,
        credential_identifier: &[u8],
        blinded: &[u8; 32],
    ) -> Result<Secret<32>, Error> {
        let seed = Sha2::expand(self.oprf_seed.expose(), credential_identifier, "OprfKey");
        multiply(&derive_scalar(&seed, b"OPAQUE-DeriveKeyPair"), blinded)
    }

    /// `CreateRegistrationResponse`. It evaluates the same key as a login, so it must not be
    /// called for an account that exists, unless its owner has logged in.
    pub fn registration_response(
        &self,
        credential_identifier: &[u8],
        request: &[u8; REQUEST_BYTES],
    ) -> Result<[u8; RESPONSE_BYTES], Error> {
        let evaluated = self.evaluate(credential_identifier, request)?;
        Ok(*Secret::concat(&[evaluated.expose(), &self.public_key]).expose())
    }

    /// Checks the public key in an uploaded record.
    pub fn check_record(&self, record: &[u8; RECORD_BYTES]) -> Result<(), Error> {
        self.private_key.diffie_hellman(field(record, 0)).map(drop)
    }

    /// A record to pass in place of any that is missing. Make it once, ahead of time.
    pub fn fake_record(&self, cx: &mut Context) -> Secret<RECORD_BYTES> {
        let public_key = PrivateKey::derive(self.private_key.0, &cx.secret()).public_key();
        Secret::concat(&[&public_key, cx.secret::<64>().expose(), &[0; 96]])
    }

    /// `GenerateKE2`.
    pub fn start_login(
        &self,
        config: &Config,
        credential_identifier: &[u8],
        record: &[u8; RECORD_BYTES],
        ke1: &[u8; KE1_BYTES],
        cx: &mut Context,
    ) -> Result<([u8; KE2_BYTES], PendingLogin), Error> {
        let randomness = [cx.secret(), cx.secret(), cx.secret()];
        start_login_with(self, config, credential_identifier, record, ke1, randomness)
    }
}

/// `GenerateKE2` with a given masking nonce, nonce and keyshare seed, as a test vector has them.
pub fn start_login_with(
    server: &Server,
    config: &Config,
    credential_identifier: &[u8],
    record: &[u8; RECORD_BYTES],
    ke1: &[u8; KE1_BYTES],
    [masking_nonce, nonce, seed]: [Secret<32>; 3],
) -> Result<([u8; KE2_BYTES], PendingLogin), Error> {
    config.check()?;
    let (client_key, masking_key, envelope) = (field(record, 0), &record[32..96], &record[96..]);
    let credentials = Secret::<128>::concat(&[&server.public_key, envelope]);
    let keyshare = PrivateKey::derive(server.private_key.0, &seed);
    let unauthenticated = Secret::<256>::concat(&[
        server.evaluate(credential_identifier, field(ke1, 0))?.expose(),
        masking_nonce.expose(),
        Password::mask::<128>(masking_key, masking_nonce.expose(), credentials.expose()).expose(),
        nonce.expose(),
        &keyshare.public_key(),
    ]);

    let client_keyshare = field(ke1, 64);
    let shared = [
        keyshare.diffie_hellman(client_keyshare)?,
        server.private_key.diffie_hellman(client_keyshare)?,
        keyshare.diffie_hellman(client_key)?,
    ];
    let public_keys = [client_key, &server.public_key];
    let keys = Keys::derive(config, shared, public_keys, ke1, unauthenticated.expose());
    let ke2 = Secret::concat(&[unauthenticated.expose(), keys.server_mac.expose()]);
    Ok((*ke2.expose(), PendingLogin(keys)))
}

impl PendingLogin {
    /// `ServerFinish`: the session key, or [`Error::Denied`].
    pub fn finish(self, ke3: &[u8; KE3_BYTES]) -> Result<Key, Error> {
        self.0.client_mac.check_tag(ke3).map(|()| self.0.session_key)
    }
}
