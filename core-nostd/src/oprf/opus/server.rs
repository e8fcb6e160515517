//! OPUS's server.

use rayon::prelude::*;

use crate::csidh::{self, Curve, Element, Parameters, SecretKey, chunk_size_of};
use crate::oprf::Window;
use crate::prf::Key;
use crate::wire::{Compose, Kind, Reader};
use crate::{Context, Error, Outbox, Step};

/// The server's rounds of one evaluation.
pub struct Rounds {
    /// k0 … kn.
    keys: Vec<SecretKey>,
    window: Window,
    round: usize,
    /// E_blinded, until it has been answered.
    curve: Option<Curve>,
    /// r_s, the negated sum of the blinds.
    unblinding: Element,
}

impl Rounds {
    /// Waits for the first curve.
    pub fn new(key: &Key, window: Window) -> Self {
        Self { keys: key.collect_parts(), window, round: 0, curve: None, unblinding: Element::ZERO }
    }

    /// Validates the client's curve.
    pub fn receive(mut self, message: &[u8]) -> Result<Self, Error> {
        if self.curve.is_some() {
            return Err(Error::OutOfTurn);
        }
        self.curve = Some(Curve::validate(
            Reader::open_numbered(message, Kind::OpusCurve, self.round)?.last()?,
        )?);
        Ok(self)
    }

    /// Answers with a table or, after the last window, ends with the final curve E_s.
    pub fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Step<Curve> {
        let Some(curve) = self.curve.take() else { return Step::Receive };
        let Some(keys) = self.keys[1..].chunks(self.window.bits()).nth(self.round) else {
            // The client has no say in this element, and a retry shows nothing but the blinds' luck.
            self.unblinding += &Element::from(&self.keys[0]);
            return Step::Done(self.unblinding.act_vartime(&curve, cx));
        };
        let blind = SecretKey::random(cx);
        self.unblinding -= &Element::from(&blind);
        outbox.start(Kind::OpusTable).put_u16(self.round);
        for entry in subset_actions(blind.act(&curve, cx), keys.iter().map(|key| key.0.clone()), cx)
        {
            outbox.put(entry.as_bytes());
        }
        self.round += 1;
        Step::Send
    }
}

/// The curve under every subset of the keys, with one action for each new entry, on every core.
/// Entry j has the keys that j's bits select.
pub(crate) fn subset_actions<P: Parameters>(
    curve: P::Curve,
    keys: impl Iterator<Item = csidh::Key<P>>,
    cx: &mut Context,
) -> Vec<P::Curve> {
    let mut table = vec![curve];
    for key in keys {
        let mut moved = table.clone();
        let chunks =
            moved.chunks_mut(chunk_size_of::<P>(table.len())).map(|chunk| (chunk, cx.fork()));
        chunks
            .collect::<Vec<_>>()
            .into_par_iter()
            .for_each(|(chunk, mut cx)| key.act_on_each(chunk, &mut cx));
        table.extend(moved);
    }
    table
}
