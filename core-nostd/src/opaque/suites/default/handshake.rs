//! The messages and the key schedule that both sides share.

use crate::Secret;
use crate::hash::kmac;
use crate::opaque::envelope::Envelope;
use crate::opaque::messages::message;
use crate::opaque::{KeySchedule, Transcript};
use crate::xwing::{Ciphertext, PublicKey};

message!(Response {
    server_key: PublicKey,
    masking_nonce: [u8; 32],
    masked_envelope: Envelope,
    to_ephemeral: Ciphertext,
    to_client: Ciphertext,
});
message!(ClientProof { to_server: Ciphertext, mac: [u8; 32] });

/// Derives a login's keys.
///
/// `shared` are the secrets sent to the ephemeral key, the client's and the server's.
/// `transcript` ends with the response; `to_server` is all that follows it but the MACs.
pub fn key_schedule(
    shared: [&Secret<32>; 3],
    transcript: &Transcript,
    to_server: &Ciphertext,
) -> KeySchedule {
    let key = Secret::<96>::concat(&shared.map(|secret| &secret.expose()[..]));
    let parts = [&transcript.hash()[..], to_server];
    KeySchedule::new(kmac(key.expose(), "velu opaque handshake", &parts).expose())
}
