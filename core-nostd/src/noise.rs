//! The handshakes `Noise_KNpsk0` and `Noise_NNpsk0`, both `_25519_ChaChaPoly_SHA256`: the
//! `noise-protocol` crate, on this crate's X25519 and with keys that are zeroed.

use chacha20poly1305::{AeadInOut, ChaCha20Poly1305, KeyInit, Nonce};
use noise_protocol::patterns::{HandshakePattern, noise_kn_psk0, noise_nn_psk0};
use noise_protocol::{Cipher, DH, ErrorKind, HandshakeState, Hash, U8Array};
use sha2::Digest;
use velu_asm::ct::{Mask, Public, declassify};

use crate::hash::kmac;
use crate::secret::field;
use crate::sha256::Sha256;
use crate::x25519::{self, contributory, x25519};
use crate::{Context, Error, Outbox, Secret};

const TAG_BYTES: usize = 16;
/// What either message has besides its payload: an ephemeral key and a tag.
const OVERHEAD: usize = 32 + TAG_BYTES;

/// An X25519 scalar and then its public key, which a handshake so need not compute again.
pub type KeyPair = Secret<64>;

/// A fresh key pair.
pub fn key_pair(cx: &mut Context) -> KeyPair {
    let scalar = cx.secret();
    Secret::concat(&[scalar.expose(), &x25519::public_key(&scalar)])
}

/// The public half of a pair.
pub fn public_key(pair: &KeyPair) -> &[u8; 32] {
    field(pair.expose(), 32)
}

/// One side of a handshake. The initiator writes and then reads, and the responder does the reverse.
pub struct Handshake(HandshakeState<X25519, ChaChaPoly, Sha2>);

fn pattern(initiator_is_known: bool) -> HandshakePattern {
    if initiator_is_known { noise_kn_psk0() } else { noise_nn_psk0() }
}

impl Handshake {
    /// `KNpsk0` with a static key, and `NNpsk0` without.
    #[inline(never)]
    pub fn initiator(
        prologue: &[u8],
        psk: &Secret<32>,
        own_key: Option<&KeyPair>,
        cx: &mut Context,
    ) -> Self {
        let (s, e) = (own_key.cloned().map(Bytes), Some(Bytes(key_pair(cx))));
        let mut state = HandshakeState::new(pattern(s.is_some()), true, prologue, s, e, None, None);
        state.push_psk(psk.expose());
        Self(state)
    }

    /// `KNpsk0` with the initiator's static key, and `NNpsk0` without.
    #[cfg(feature = "server")]
    pub fn responder(
        prologue: &[u8],
        psk: &Secret<32>,
        peer_key: Option<[u8; 32]>,
        cx: &mut Context,
    ) -> Self {
        let (pattern, e) = (pattern(peer_key.is_some()), Some(Bytes(key_pair(cx))));
        let mut state = HandshakeState::new(pattern, false, prologue, None, e, peer_key, None);
        state.push_psk(psk.expose());
        Self(state)
    }

    /// Appends this side's message to the one in the outbox.
    #[inline(never)]
    pub fn write(&mut self, payload: &[u8], outbox: &mut Outbox) -> Result<(), Error> {
        let message = outbox.extend(OVERHEAD + payload.len());
        let written = self.0.write_message(payload, message);
        declassify(message, Public::Wire);
        self.end_step(written)
    }

    /// Takes the other side's message, which is the end of one of this kind, and gives its payload.
    #[inline(never)]
    pub fn read<'b>(
        &mut self,
        (kind, message): (impl Into<u8>, &[u8]),
        buffer: &'b mut [u8],
    ) -> Result<&'b [u8], Error> {
        let length = message.len().checked_sub(OVERHEAD);
        let payload = length.and_then(|length| buffer.get_mut(..length));
        let payload = payload.ok_or(Error::length(kind.into()))?;
        let read = self.0.read_message(message, payload);
        declassify(payload, Public::Wire);
        self.end_step(read).map(|()| &*payload)
    }

    fn end_step(&mut self, result: Result<(), noise_protocol::Error>) -> Result<(), Error> {
        // The crate leaves the pre-shared key in its queue's memory, which this overwrites.
        self.0.push_psk(&[0; 32]);
        core::hint::black_box(&mut self.0);
        result.map_err(|error| match error.kind() {
            ErrorKind::DH => Error::SmallOrder,
            _ => Error::DecryptionFailed,
        })
    }

    /// A key of the finished handshake, and of a further secret if there is one.
    #[inline(never)]
    pub fn key(&self, label: &str, further: &[u8]) -> Secret<32> {
        let (first, second) = self.0.get_ciphers();
        let keys =
            Secret::<64>::concat(&[first.extract().0.as_slice(), second.extract().0.as_slice()]);
        kmac(keys.expose(), label, &[self.0.get_hash(), further])
    }
}

/// What the crate keeps its keys and hashes in.
struct Bytes<const N: usize>(Secret<N>);

impl<const N: usize> U8Array for Bytes<N> {
    fn new() -> Self {
        Self(Secret::zero())
    }

    fn new_with(byte: u8) -> Self {
        Self([byte; N].into())
    }

    fn from_slice(bytes: &[u8]) -> Self {
        let mut new = Self::new();
        new.as_mut().copy_from_slice(bytes);
        new
    }

    fn len() -> usize {
        N
    }

    fn as_slice(&self) -> &[u8] {
        self.0.expose()
    }

    fn as_mut(&mut self) -> &mut [u8] {
        self.0.expose_mut()
    }
}

enum X25519 {}

impl DH for X25519 {
    type Key = Bytes<64>;
    type Pubkey = [u8; 32];
    type Output = Bytes<32>;

    fn name() -> &'static str {
        "25519"
    }

    fn genkey() -> Bytes<64> {
        unreachable!("every handshake is given its ephemeral key")
    }

    fn pubkey(pair: &Bytes<64>) -> [u8; 32] {
        *public_key(&pair.0)
    }

    fn dh(pair: &Bytes<64>, peer: &[u8; 32]) -> Result<Bytes<32>, ()> {
        contributory(x25519(&Secret::from(*field(pair.as_slice(), 0)), peer)).map(Bytes).or(Err(()))
    }
}

enum ChaChaPoly {}

fn keyed(key: &Bytes<32>, count: u64) -> (ChaCha20Poly1305, Nonce) {
    let mut nonce = Nonce::default();
    nonce[4..].copy_from_slice(&count.to_le_bytes());
    (ChaCha20Poly1305::new(key.0.expose().into()), nonce)
}

fn open(key: &Bytes<32>, count: u64, ad: &[u8], body: &mut [u8], tag: &[u8]) -> Result<(), ()> {
    let ((cipher, nonce), tag) = (keyed(key, count), field::<TAG_BYTES>(tag, 0));
    let opened = cipher.decrypt_inout_detached(&nonce, ad, body.into(), tag.into()).is_ok();
    if Mask::from_bit(opened.into()).reveal(Public::Verdict) { Ok(()) } else { Err(()) }
}

impl Cipher for ChaChaPoly {
    type Key = Bytes<32>;

    fn name() -> &'static str {
        "ChaChaPoly"
    }

    fn encrypt(key: &Bytes<32>, count: u64, ad: &[u8], plaintext: &[u8], out: &mut [u8]) {
        out[..plaintext.len()].copy_from_slice(plaintext);
        Self::encrypt_in_place(key, count, ad, out, plaintext.len());
    }

    fn encrypt_in_place(
        key: &Bytes<32>,
        count: u64,
        ad: &[u8],
        out: &mut [u8],
        length: usize,
    ) -> usize {
        let ((cipher, nonce), (body, rest)) = (keyed(key, count), out.split_at_mut(length));
        let tag = cipher.encrypt_inout_detached(&nonce, ad, body.into());
        rest[..TAG_BYTES].copy_from_slice(&tag.expect("a message is far below the cipher's limit"));
        length + TAG_BYTES
    }

    fn decrypt(
        key: &Bytes<32>,
        count: u64,
        ad: &[u8],
        sealed: &[u8],
        out: &mut [u8],
    ) -> Result<(), ()> {
        let (body, tag) = sealed.split_at(out.len());
        out.copy_from_slice(body);
        open(key, count, ad, out, tag)
    }

    fn decrypt_in_place(
        key: &Bytes<32>,
        count: u64,
        ad: &[u8],
        sealed: &mut [u8],
        length: usize,
    ) -> Result<usize, ()> {
        let (body, tag) = sealed.split_at_mut(length - TAG_BYTES);
        open(key, count, ad, body, tag).map(|()| body.len())
    }
}

#[derive(Default)]
struct Sha2(Sha256);

impl Hash for Sha2 {
    type Block = Bytes<64>;
    type Output = Bytes<32>;

    fn name() -> &'static str {
        "SHA256"
    }

    #[inline(never)]
    fn input(&mut self, data: &[u8]) {
        self.0.update(data);
    }

    #[inline(never)]
    fn result(&mut self) -> Bytes<32> {
        let mut hash = Bytes::new();
        core::mem::take(&mut self.0).finalize_into(hash.0.expose_mut().into());
        hash
    }
}
