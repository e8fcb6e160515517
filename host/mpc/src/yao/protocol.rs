//! The two parties, for a batch of instances of one circuit.

use velu_core::internal::aborted;
use velu_core::wire::Reader;
use velu_core::{Context, Error};
use zeroize::Zeroizing;

use super::label::{Label, Wire};
use super::tables::{Evaluator, Garbler, RUN, Table};
use super::{Circuit, Number};
use crate::kind::Kind;
use crate::ot::{self, Batch, Chosen, Offer, Receiver as _, Renew, Sender as _, extension, ml_kem};
use crate::routine::piece;
use crate::{Link, Routine};

/// The most instances in a batch.
pub const MAX_INSTANCES: usize = 1 << 24;

const VERSION: u8 = 1;
/// Instances go in groups with about this many of the evaluator's input bits, and one OT batch.
const GROUP_BITS: usize = 1 << 12;

/// What the OT extension starts from. Both parties must name the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum BaseOt {
    /// ML-KEM-512.
    #[default]
    MlKem = 1,
    /// SEAL's BFV, which needs the feature `seal`.
    Bfv = 2,
}

/// One party's circuit and inputs, and its choice of base OT.
#[derive(Clone, Copy)]
struct Job<'a> {
    circuit: &'a Circuit,
    inputs: &'a [Number],
    base: BaseOt,
}

/// The garbler of one instance for each of `inputs`, which are the circuit's first input. It
/// listens first, and learns nothing.
pub fn garbler<'a>(
    circuit: &'a Circuit,
    inputs: &'a [Number],
    base: BaseOt,
    cx: &mut Context,
) -> Routine<'a, ()> {
    let job = Job { circuit, inputs, base };
    Routine::new(cx, async move |link| {
        job.check(0)?;
        let session = job.compare(&link.receive().await)?;
        link.send(Kind::Receipt, &[]).await;
        match base {
            BaseOt::MlKem => job.garble::<ml_kem::Receiver>(session, link).await?,
            #[cfg(feature = "seal")]
            BaseOt::Bfv => job.garble::<ot::bfv::Receiver>(session, link).await?,
            #[cfg(not(feature = "seal"))]
            BaseOt::Bfv => return Err(ot::NO_SEAL),
        }
        link.expect::<0>(Kind::Receipt).await.map(drop)
    })
}

/// The evaluator of one instance for each of `inputs`, which are the circuit's second input. It
/// learns every output of every instance.
pub fn evaluator<'a>(
    circuit: &'a Circuit,
    inputs: &'a [Number],
    base: BaseOt,
    cx: &mut Context,
) -> Routine<'a, Vec<Vec<Number>>> {
    let job = Job { circuit, inputs, base };
    Routine::new(cx, async move |link| {
        job.check(1)?;
        let (session, instances) = (link.cx.nonce(), (inputs.len() as u32).to_le_bytes());
        link.send(Kind::YaoHello, &[&[VERSION, base as u8], &instances, &circuit.digest, &session])
            .await;
        link.expect::<0>(Kind::Receipt).await?;
        let outputs = match base {
            BaseOt::MlKem => job.evaluate::<ml_kem::Sender>(session, link).await?,
            #[cfg(feature = "seal")]
            BaseOt::Bfv => job.evaluate::<ot::bfv::Sender>(session, link).await?,
            #[cfg(not(feature = "seal"))]
            BaseOt::Bfv => return Err(ot::NO_SEAL),
        };
        link.send(Kind::Receipt, &[]).await;
        Ok(outputs)
    })
}

/// More than either party holds for a circuit's labels, beside the circuit and a batch's numbers.
pub fn working_bytes(circuit: &Circuit) -> usize {
    let inputs = circuit.input_widths().iter().sum::<usize>() + GROUP_BITS;
    (circuit.slots + inputs) * size_of::<Wire>() + 2 * circuit.outputs.len()
}

struct Labels<'a>(&'a [Wire]);

impl Offer for Labels<'_> {
    fn message(&self, transfer: usize, choice: u32, message: &mut [u8]) {
        message.copy_from_slice(self.0[transfer].label(choice as u8).as_bytes());
    }
}

impl<'a> Job<'a> {
    fn check(self, party: usize) -> Result<(), Error> {
        let width = self.circuit.input_widths()[party];
        if self.inputs.iter().any(|input| input.bits().len() != width) {
            return Err(aborted("an input is not as wide as the circuit's"));
        }
        let within = self.inputs.len() <= MAX_INSTANCES;
        within.then_some(()).ok_or(aborted("a batch has at most 2^24 instances"))
    }

    /// Checks the evaluator's greeting, and gives its session.
    fn compare(self, hello: &[u8]) -> Result<[u8; 32], Error> {
        let agree = |same: bool, otherwise| same.then_some(()).ok_or(aborted(otherwise));
        let mut hello = Reader::open(hello, Kind::YaoHello)?;
        agree(hello.u8()? == VERSION, "the two parties run different versions; upgrade the older")?;
        agree(hello.u8()? == self.base as u8, "the two parties chose different base OTs")?;
        let instances = u32::from_le_bytes(*hello.array()?) as usize;
        agree(
            *hello.array()? == self.circuit.digest,
            "the two parties hold different circuits, or differ in their bits' order or inputs' owners",
        )?;
        agree(instances == self.inputs.len(), "the two parties have different numbers of inputs")?;
        hello.last().copied()
    }

    fn groups(self) -> impl Iterator<Item = &'a [Number]> {
        self.inputs.chunks(GROUP_BITS.div_ceil(self.circuit.input_widths()[1].max(1)))
    }

    /// How many tables each message of an instance has. A circuit without tables has one empty message.
    fn runs(self) -> impl Iterator<Item = usize> {
        let tables = self.circuit.tables;
        (0..tables.max(1)).step_by(RUN).map(move |first| RUN.min(tables - first))
    }

    async fn garble<B: ot::Receiver>(
        self,
        session: [u8; 32],
        link: &mut Link,
    ) -> Result<(), Error> {
        let (circuit, [ours, theirs]) = (self.circuit, self.circuit.input_widths());
        let batch = Batch { session, transfers: 0, message_bytes: size_of::<Label>() };
        let mut sender = extension::Sender::<B>::new(batch, &mut link.cx)?;
        let (mut garbler, mut tables) =
            (Garbler::new(circuit, &mut link.cx), [Table::default(); RUN]);
        for group in self.groups() {
            let offered = (0..group.len() * theirs).map(|_| garbler.random_wire());
            let offered = Zeroizing::new(offered.collect::<Vec<_>>());
            sender.renew(offered.len())?;
            ot::send(&mut sender, &Labels(&offered), link).await?;

            for (instance, input) in group.iter().enumerate() {
                garbler.start(circuit);
                garbler.wires[ours..][..theirs]
                    .copy_from_slice(&offered[instance * theirs..][..theirs]);
                let label = |(slot, bit): (usize, bool)| {
                    garbler.wires[slot] = garbler.random_wire();
                    *garbler.wires[slot].label(bit.into()).as_bytes()
                };
                let labels: Vec<_> = input.bits().enumerate().map(label).collect();
                link.send_long(Kind::Garbled, labels.as_flattened()).await;
                for run in self.runs() {
                    garbler.garble(&mut tables[..run]);
                    link.send(Kind::Garbled, &[tables[..run].as_flattened().as_flattened()]).await;
                }
                let flips = circuit.outputs.iter().map(|&slot| garbler.wires[slot as usize].flip);
                link.send_long(Kind::Garbled, &flips.collect::<Vec<_>>()).await;
            }
        }
        Ok(())
    }

    async fn evaluate<B: ot::Sender>(
        self,
        session: [u8; 32],
        link: &mut Link,
    ) -> Result<Vec<Vec<Number>>, Error> {
        let (circuit, [theirs, ours]) = (self.circuit, self.circuit.input_widths());
        let batch = Batch { session, transfers: 0, message_bytes: size_of::<Label>() };
        let mut receiver = extension::Receiver::<B>::new(batch, &mut link.cx)?;
        let (mut evaluator, mut outputs) =
            (Evaluator::new(circuit), Vec::with_capacity(self.inputs.len()));
        for group in self.groups() {
            let mut choices = Zeroizing::new(Vec::with_capacity(group.len() * ours));
            choices.extend(group.iter().flat_map(Number::bits));
            let mut chosen = Chosen::new(&choices, size_of::<Label>());
            receiver.renew(choices.len())?;
            ot::receive(&mut receiver, &mut chosen, link).await?;

            for instance in 0..group.len() {
                evaluator.start(circuit);
                let labels = link.receive_long(Kind::Garbled, theirs * size_of::<Label>()).await?;
                let own = &chosen.messages().as_chunks().0[instance * ours..][..ours];
                for (slot, bytes) in
                    evaluator.labels.iter_mut().zip(labels.as_chunks().0.iter().chain(own))
                {
                    *slot = Label::from_bytes(bytes);
                }
                for run in self.runs() {
                    let message = link.receive().await;
                    let tables = piece(&message, Kind::Garbled, run * size_of::<Table>())?;
                    evaluator.evaluate(tables.as_chunks().0.as_chunks().0);
                }
                let flips = link.receive_long(Kind::Garbled, circuit.outputs.len()).await?;
                let bit = |(&slot, flip): (&u32, u8)| {
                    (evaluator.labels[slot as usize].signal() ^ flip) & 1 == 1
                };
                let mut bits = circuit.outputs.iter().zip(flips).map(bit);
                let number = |&width: &usize| Number::from_bits(bits.by_ref().take(width));
                outputs.push(circuit.output_widths().iter().map(number).collect());
            }
        }
        Ok(outputs)
    }
}
