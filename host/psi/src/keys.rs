//! A server's two keys, and their file: one line, `velu-psi-key-1` and two seeds in hex.

use std::io::{self, ErrorKind};
use std::path::Path;

use velu_core::internal::hash::Xof;
use velu_core::{Context, Secret, prf};
use velu_mpc::oprf::{self, ecnr};
use velu_net::internal::{Client, file, text};
use zeroize::Zeroizing;

use crate::filter::Tag;
use crate::oprf::{LENGTH, input, tag};
use crate::{Error, Prf, Result};

const PREFIX: &str = "velu-psi-key-1 ";
const MAX_FILE_BYTES: u64 = 1 << 16;

/// A name for an item, by which its result is found again. It shows nothing without the key.
pub type Id = [u8; 16];

/// The seeds of both PRFs, which are independent.
#[derive(Clone)]
pub struct Keys(Secret<64>);

impl Keys {
    pub fn random(cx: &mut Context) -> Self {
        Self(cx.secret())
    }

    pub fn read(path: &Path) -> Result<Option<Self>> {
        let text = match text::read(path, MAX_FILE_BYTES) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            result => result.map_err(|error| Error::cannot("read", path, error))?,
        };
        let digits = text.trim_ascii().strip_prefix(PREFIX);
        let mut keys = Self(Secret::zero());
        let decoded =
            digits.and_then(|digits| hex::decode_to_slice(digits, keys.0.expose_mut()).ok());
        let damaged = || Error::cannot("read", path, "it is not a PSI key that this version knows");
        decoded.map(|()| Some(keys)).ok_or_else(damaged)
    }

    /// Writes the key file, unless it exists.
    pub fn create(&self, path: &Path) -> io::Result<()> {
        let digits = Zeroizing::new(hex::encode(self.0.expose()));
        file::create_if_missing(path, &[PREFIX, &digits, "\n"].map(str::as_bytes))
    }

    fn seed(&self, prf: Prf) -> Secret<32> {
        self.0.expose().as_chunks().0[usize::from(prf == Prf::Ecnr)].into()
    }

    pub fn isogeny(&self) -> prf::Key {
        prf::Key::new(self.seed(Prf::Isogeny), LENGTH)
    }

    pub fn ecnr(&self) -> ecnr::Key {
        ecnr::Key::new(&self.seed(Prf::Ecnr))
    }

    /// A public name for the keys.
    pub fn fingerprint(&self) -> [u8; 16] {
        *Xof::new("velu psi key name").and(self.0.expose()).finish().expose()
    }

    pub fn id(&self, form: &str) -> Id {
        *Xof::new("velu psi item").and(self.0.expose()).and(form.as_bytes()).finish().expose()
    }

    /// A name for a client, which shows nothing of its address without the key.
    pub fn client_id(&self, client: Client) -> Id {
        *Xof::new("velu psi client 1").and(self.0.expose()).and(&client.octets()).finish().expose()
    }

    /// Computes each form's tag, on every core.
    pub fn evaluate_vartime(&self, prf: Prf, forms: &[&str], cx: &mut Context) -> Result<Vec<Tag>> {
        let inputs: Vec<_> = forms.iter().map(|form| input(form)).collect();
        Ok(match prf {
            Prf::Isogeny => {
                let values = oprf::evaluate_each_vartime(&self.isogeny(), &inputs, cx)?;
                values.iter().map(|value| tag(&value.output())).collect()
            }
            Prf::Ecnr => self.ecnr().evaluate_each(&inputs, cx)?.iter().map(tag).collect(),
        })
    }
}
