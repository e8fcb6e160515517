//! The client's functions of RFC 9807, sections 5 and 6.

use velu_asm::ct::{Public, declassify};

use super::primitives::{Keys, Password, PrivateKey};
use super::{
    Config, Group, KE1_BYTES, KE2_BYTES, KE3_BYTES, RECORD_BYTES, REQUEST_BYTES, RESPONSE_BYTES,
};
use crate::opaque::limits::check_password;
use crate::opaque::{Key, LoggedIn, Stretch};
use crate::ristretto_oprf::{Blinded, Prehashed, length};
use crate::secret::field;
use crate::{Context, Error, Secret};

fn prehash(password: &[u8]) -> Result<Prehashed, Error> {
    check_password(password).map(Prehashed::new)
}

/// The OPRF's output, on its way to being the randomized password. Stretching is a slice of its own.
pub(in crate::opaque) enum Output {
    Unblinded(Secret<64>),
    Stretched(Password),
}

impl Output {
    fn new(blinded: &Blinded, config: &Config, evaluated: &[u8; 32]) -> Result<Self, Error> {
        config.check()?;
        blinded.finalize(evaluated).map(Self::Unblinded)
    }

    /// False if that has been done.
    pub fn stretch(&mut self, stretch: Stretch) -> Result<bool, Error> {
        let Self::Unblinded(output) = self else { return Ok(false) };
        *self = Self::Stretched(Password::new(output, stretch)?);
        Ok(true)
    }

    fn into_password(self, stretch: Stretch) -> Result<Password, Error> {
        match self {
            Self::Unblinded(output) => Password::new(&output, stretch),
            Self::Stretched(password) => Ok(password),
        }
    }
}

/// What an envelope with a given nonce holds.
struct Opened {
    private_key: PrivateKey,
    public_key: [u8; 32],
    tag: Secret<64>,
    export_key: Key,
}

impl Opened {
    #[inline(never)]
    fn new(password: &Password, config: &Config, nonce: &[u8; 32], server_key: &[u8; 32]) -> Self {
        let contents = password.contents(nonce);
        let private_key = PrivateKey::derive(config.group, &contents.seed);
        let public_key = private_key.public_key();
        let [client, server] = config.identities([&public_key, server_key]);
        let tag =
            password.tag(&[nonce, server_key, &length(server), server, &length(client), client]);
        Self { private_key, public_key, tag, export_key: contents.export_key }
    }
}

/// A registration that waits for the server's response.
pub struct ClientRegistration {
    blinded: Blinded,
    nonce: [u8; 32],
}

impl ClientRegistration {
    /// `CreateRegistrationRequest`. A password has 1 to 1,024 bytes.
    pub fn new(password: &[u8], cx: &mut Context) -> Result<Self, Error> {
        Ok(Self::start(&prehash(password)?, cx))
    }

    pub(in crate::opaque) fn start(password: &Prehashed, cx: &mut Context) -> Self {
        Self { blinded: Blinded::new(password, &cx.secret()), nonce: cx.nonce() }
    }

    /// The `RegistrationRequest` to send.
    pub fn request(&self) -> &[u8; REQUEST_BYTES] {
        &self.blinded.request
    }

    /// `FinalizeRegistrationRequest`: the record to upload, and the export key.
    pub fn finish(
        self,
        config: &Config,
        response: &[u8; RESPONSE_BYTES],
    ) -> Result<(Secret<RECORD_BYTES>, Key), Error> {
        self.conclude(config, response, self.unblind(config, response)?)
    }

    /// The first part of that.
    pub(in crate::opaque) fn unblind(
        &self,
        config: &Config,
        response: &[u8; RESPONSE_BYTES],
    ) -> Result<Output, Error> {
        Output::new(&self.blinded, config, field(response, 0))
    }

    /// The rest.
    pub(in crate::opaque) fn conclude(
        &self,
        config: &Config,
        response: &[u8; RESPONSE_BYTES],
        output: Output,
    ) -> Result<(Secret<RECORD_BYTES>, Key), Error> {
        let password = output.into_password(config.stretch)?;
        let opened = Opened::new(&password, config, &self.nonce, field(response, 32));
        // An account under a key that no login could use would be lost.
        opened.private_key.diffie_hellman(field(response, 32))?;
        let masking_key = password.masking_key();
        let parts =
            [&opened.public_key[..], masking_key.expose(), &self.nonce, opened.tag.expose()];
        Ok((Secret::concat(&parts), opened.export_key))
    }
}

/// A login that waits for `KE2`.
pub struct ClientLogin {
    blinded: Blinded,
    keyshare: PrivateKey,
    ke1: [u8; KE1_BYTES],
}

impl ClientLogin {
    /// `GenerateKE1`. A password has 1 to 1,024 bytes.
    pub fn new(group: Group, password: &[u8], cx: &mut Context) -> Result<Self, Error> {
        Ok(Self::start(group, &prehash(password)?, cx))
    }

    pub(in crate::opaque) fn start(group: Group, password: &Prehashed, cx: &mut Context) -> Self {
        Self::with(group, Blinded::new(password, &cx.secret()), &cx.nonce(), &cx.secret())
    }

    fn with(group: Group, blinded: Blinded, nonce: &[u8; 32], seed: &Secret<32>) -> Self {
        let keyshare = PrivateKey::derive(group, seed);
        let ke1 = *Secret::concat(&[&blinded.request, nonce, &keyshare.public_key()]).expose();
        Self { blinded, keyshare, ke1 }
    }

    /// The `KE1` to send.
    pub fn ke1(&self) -> &[u8; KE1_BYTES] {
        &self.ke1
    }

    /// `GenerateKE3`: the message to send, and the keys. A wrong password is [`Error::Denied`].
    pub fn finish(
        self,
        config: &Config,
        ke2: &[u8; KE2_BYTES],
    ) -> Result<([u8; KE3_BYTES], LoggedIn), Error> {
        self.conclude(config, ke2, self.unblind(config, ke2)?)
    }

    /// The first part of that: the ephemeral keys' secret, and the OPRF's output.
    pub(in crate::opaque) fn unblind(
        &self,
        config: &Config,
        ke2: &[u8; KE2_BYTES],
    ) -> Result<(Secret<32>, Output), Error> {
        let ephemeral = self.keyshare.diffie_hellman(field(ke2, 224))?;
        Ok((ephemeral, Output::new(&self.blinded, config, field(ke2, 0))?))
    }

    /// The rest.
    pub(in crate::opaque) fn conclude(
        &self,
        config: &Config,
        ke2: &[u8; KE2_BYTES],
        (ephemeral, output): (Secret<32>, Output),
    ) -> Result<([u8; KE3_BYTES], LoggedIn), Error> {
        let (masking_nonce, masked, server_keyshare) =
            (&ke2[32..64], &ke2[64..192], field(ke2, 224));
        let (unauthenticated, server_mac) = ke2.split_at(256);
        let password = output.into_password(config.stretch)?;

        let unmasked =
            Password::mask::<128>(password.masking_key().expose(), masking_nonce, masked);
        let (mut server_key, envelope) = (*field(unmasked.expose(), 0), &unmasked.expose()[32..]);
        let opened = Opened::new(&password, config, field(envelope, 0), &server_key);
        opened.tag.check_tag(&envelope[32..])?;
        declassify(&mut server_key, Public::Wire);

        let shared = [
            ephemeral,
            self.keyshare.diffie_hellman(&server_key)?,
            opened.private_key.diffie_hellman(server_keyshare)?,
        ];
        let public_keys = [&opened.public_key, &server_key];
        let keys = Keys::derive(config, shared, public_keys, &self.ke1, unauthenticated);
        keys.server_mac.check_tag(server_mac)?;
        let logged_in = LoggedIn { session_key: keys.session_key, export_key: opened.export_key };
        Ok((*keys.client_mac.expose(), logged_in))
    }
}

/// A registration with a test vector's blind and envelope nonce.
pub fn registration_with(
    password: &[u8],
    [blind, nonce]: [[u8; 32]; 2],
) -> Result<ClientRegistration, Error> {
    let blinded = Blinded::new(&prehash(password)?, &Secret::concat(&[&blind, &[0; 32]]));
    Ok(ClientRegistration { blinded, nonce })
}

/// A login with a test vector's blind, nonce and keyshare seed.
pub fn login_with(
    group: Group,
    password: &[u8],
    [blind, nonce, seed]: [[u8; 32]; 3],
) -> Result<ClientLogin, Error> {
    let blinded = registration_with(password, [blind, nonce])?.blinded;
    Ok(ClientLogin::with(group, blinded, &nonce, &seed.into()))
}
