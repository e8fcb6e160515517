//! What both sides of an enrolment's handshake share. It is `Noise_NNpsk0`, whose second message
//! carries an ephemeral X-Wing key, and then a ciphertext for that key.

use crate::noise::Handshake;
use crate::opaque::Key;
use crate::opaque::messages::message;
use crate::{Secret, xwing};

message!(EnrolCiphertext { ciphertext: xwing::Ciphertext });

/// The key of the session that carries the registration. Without X-Wing's secret, a recording would
/// open to a quantum computer and the spent code.
pub fn session_key(handshake: &Handshake, shared: &Secret<32>) -> Key {
    Key::new(&handshake.key("velu enrolment session key 1", shared.expose()))
}
