//! The client's OPRFs, which lead from its password to that of CPaceOQUAKE+.
//!
//! The order matters. The isogeny OPRF's input comes from the curve OPRF's output, so a break of
//! the OT shows no bit of the password's own hash. It comes after stretching, so the bits that a
//! selective failure shows to a thief of the server are stretched ones.

use core::ops::ControlFlow;

use velu_asm::ct::{Public, declassify};

use super::handshake::{Evaluated, Velu};
use super::isogeny::Evaluation;
use super::request::Request;
use crate::hash::{Xof, kmac};
use crate::opaque::{Credentials, Key, Stretch};
use crate::oprf::Evaluator;
use crate::pake::Material;
use crate::prf::{Input, Length};
use crate::ristretto_oprf::{Blinded, Prehashed};
use crate::{Context, Error, Outbox, Party, Secret, Step};

/// What only this password and this server give.
pub struct Hardened {
    pub material: Material,
    pub export_key: Key,
}

/// Runs from the request, which its caller sends. Whoever drives it drops it after an error.
pub struct Hardening {
    /// p, the hash of the suite, the realm, the name and the password.
    hashed: Secret<64>,
    stretch: Stretch,
    stage: Stage,
    isogeny: Evaluation,
}

#[expect(clippy::large_enum_variant, reason = "there is no allocator")]
enum Stage {
    ExpectElement(Blinded),
    /// With y, the curve OPRF's output.
    Stretch(Secret<64>),
    /// With w, which is y stretched.
    Evaluate(Secret<64>),
}

impl Hardening {
    /// With no OTs prepared. `hashed` is the password of these credentials.
    pub fn new(
        credentials: &Credentials,
        hashed: &Secret<64>,
        evaluator: Evaluator,
        cx: &mut Context,
    ) -> Result<Self, Error> {
        let isogeny = |session, cx: &mut Context| match credentials.suite.prf_length() {
            Some(_) => Evaluation::new(evaluator, session, cx),
            None => Ok(Evaluation::Absent),
        };
        Self::with(hashed, credentials.stretch, isogeny, cx)
    }

    /// `isogeny` is given the blinded element, which is fresh, to name its session.
    #[inline(never)]
    pub fn with(
        hashed: &Secret<64>,
        stretch: Stretch,
        isogeny: impl FnOnce([u8; 32], &mut Context) -> Result<Evaluation, Error>,
        cx: &mut Context,
    ) -> Result<Self, Error> {
        let mut blinded = Blinded::new(&Prehashed::new(hashed.expose()), &cx.secret());
        declassify(&mut blinded.request, Public::Wire);
        let isogeny = isogeny(blinded.request, cx)?;
        Ok(Self { hashed: hashed.clone(), stretch, stage: Stage::ExpectElement(blinded), isogeny })
    }

    /// Ends a request. It must be called before the first step.
    pub fn append_request(&self, outbox: &mut Outbox) {
        if let Stage::ExpectElement(blinded) = &self.stage {
            Request { blinded: &blinded.request, method: self.isogeny.method() }.append(outbox);
        }
    }

    #[inline(never)]
    fn stretch_if_due(&mut self, cx: &mut Context) -> Result<bool, Error> {
        let Stage::Stretch(output) = &self.stage else { return Ok(false) };
        let stretched = self.stretch.apply(output)?;
        self.isogeny.begin(isogeny_input(&stretched));
        self.stage = Stage::Evaluate(stretched);
        cx.report_progress();
        Ok(true)
    }
}

#[inline(never)]
fn isogeny_input(stretched: &Secret<64>) -> Input {
    Input::from_bytes(
        Length::HYBRID,
        Xof::new("velu hybrid input").and(stretched.expose()).finish(),
    )
}

#[inline(never)]
fn harden(hashed: &Secret<64>, stretched: &Secret<64>, isogeny: Option<Secret<64>>) -> Hardened {
    let prs = Xof::new("velu pake prs").and(hashed.expose()).and(stretched.expose());
    let prs = prs.and(isogeny.as_ref().map_or(&[], |z| z.expose())).finish::<64>();
    Hardened {
        material: Material::new::<Velu>(prs.expose(), &[], [&[], &[]]),
        export_key: Key::new(&kmac::<32>(prs.expose(), "velu pake export key", &[])),
    }
}

impl Party for Hardening {
    type Output = Hardened;

    fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<Hardened>, Error> {
        self.stretch_if_due(cx)?;
        Ok(match (self.isogeny.next(outbox, cx)?.into_flow(), &self.stage) {
            (ControlFlow::Continue(step), _) => step,
            (ControlFlow::Break(value), Stage::Evaluate(stretched)) => {
                Step::Done(harden(&self.hashed, stretched, value.map(|value| value.output())))
            }
            (ControlFlow::Break(_), Stage::ExpectElement(_) | Stage::Stretch(_)) => Step::Receive,
        })
    }

    fn receive(&mut self, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        match &self.stage {
            Stage::ExpectElement(blinded) if !self.isogeny.is_preparing() => {
                self.stage = Stage::Stretch(blinded.finalize(Evaluated::read(message)?.element)?);
                cx.report_progress();
                Ok(())
            }
            Stage::ExpectElement(_) | Stage::Evaluate(_) => self.isogeny.receive(message, cx),
            Stage::Stretch(_) => Err(Error::OutOfTurn),
        }
    }

    fn work(&mut self, cx: &mut Context) -> Result<bool, Error> {
        Ok(self.stretch_if_due(cx)? || self.isogeny.work(cx)?)
    }
}
