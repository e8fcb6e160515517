//! An OT written with the public interface alone can be the extension's base.

use velu_core::wire::Reader;
use velu_core::{Context, Error, MAX_MESSAGE, Outbox, Step};
use velu_mpc::internal::run_through;
use velu_mpc::ot::{self, Batch, Chosen, Offer, Pairs, Receiver, Selection, Sender, extension};

const BOTH_MESSAGES: u8 = 0x80;

/// Either side of an OT that hides nothing: each transfer sends both of its messages. It also
/// goes on after an error, which the traits forbid and the extension must not rely on.
struct Open {
    batch: Batch,
    done: usize,
}

impl Sender for Open {
    const CHOICE_BITS: usize = 1;

    fn new(batch: Batch, _: &mut Context) -> Result<Self, Error> {
        Ok(Self { batch, done: 0 })
    }

    fn next(
        &mut self,
        offer: &dyn Offer,
        outbox: &mut Outbox,
        _: &mut Context,
    ) -> Result<Step<()>, Error> {
        if self.done == self.batch.transfers {
            return Ok(Step::Done(()));
        }
        let [first, second] = [0, 1].map(|choice| {
            let mut message = vec![0; self.batch.message_bytes];
            offer.message(self.done, choice, &mut message);
            message
        });
        outbox.write(BOTH_MESSAGES, &[&(self.done as u16).to_le_bytes(), &first, &second])?;
        self.done += 1;
        Ok(Step::Send)
    }

    fn receive(&mut self, _: &dyn Offer, _: &[u8], _: &mut Context) -> Result<(), Error> {
        Err(Error::Aborted("this sender never listens"))
    }
}

impl Receiver for Open {
    const CHOICE_BITS: usize = 1;

    fn new(batch: Batch, _: &mut Context) -> Result<Self, Error> {
        Ok(Self { batch, done: 0 })
    }

    fn next(
        &mut self,
        _: &dyn Selection,
        _: &mut Outbox,
        _: &mut Context,
    ) -> Result<Step<()>, Error> {
        Ok(if self.done == self.batch.transfers { Step::Done(()) } else { Step::Receive })
    }

    fn receive(
        &mut self,
        selection: &mut dyn Selection,
        message: &[u8],
        _: &mut Context,
    ) -> Result<(), Error> {
        let mut reader = Reader::open_numbered(message, BOTH_MESSAGES, self.done)?;
        let both =
            [reader.bytes(self.batch.message_bytes)?, reader.bytes(self.batch.message_bytes)?];
        reader.end()?;
        selection.accept(self.done, both[selection.choice(self.done) as usize]);
        self.done += 1;
        Ok(())
    }
}

fn transfer(meddler: &mut dyn FnMut(&mut Vec<u8>)) -> Result<Vec<u8>, String> {
    let cx = &mut Context::from_seed(&[1; 32].into());
    let batch = Batch { session: cx.nonce(), transfers: 2, message_bytes: 3 };
    let (offer, mut chosen) = (Pairs([b"onetwo", b"ONETWO"]), Chosen::new(&[true, false], 3));
    let sender = ot::sender::<extension::Sender<Open>>(batch, &offer, cx);
    let receiver = ot::receiver::<extension::Receiver<Open>>(batch, &mut chosen, cx);
    run_through(sender, receiver, meddler, cx).map_err(|error| error.to_string())?;
    Ok(chosen.messages().into())
}

#[test]
fn an_outside_ot_runs_under_the_extension() {
    assert_eq!(transfer(&mut |_| {}).unwrap(), b"ONEtwo");
}

#[test]
fn faults_in_an_outside_kind_of_message_are_named() {
    let says = |meddler: &mut dyn FnMut(&mut Vec<u8>)| transfer(meddler).unwrap_err();
    assert_eq!(says(&mut |message| message.push(0)), "a message of kind 128 has the wrong length");
    assert_eq!(says(&mut |message| message[1] = 9), "a message of kind 128 is out of order");
    let other = says(&mut |message| message[0] = 0x81);
    assert_eq!(other, "a message of kind 128 was due, and another arrived");
}

#[test]
fn an_error_in_the_base_ot_ends_the_extension() {
    let (cx, outbox) = (&mut Context::from_seed(&[1; 32].into()), &mut Outbox::new());
    let batch = Batch { session: cx.nonce(), transfers: 1, message_bytes: 3 };
    let (offer, mut chosen) = (Pairs([b"one", b"ONE"]), Chosen::new(&[true], 3));
    let mut sender = extension::Sender::<Open>::new(batch, cx).unwrap();
    sender.receive(&offer, &[0x81], cx).unwrap_err();
    assert_eq!(sender.next(&offer, outbox, cx).err(), Some(Error::OutOfTurn));
    let mut receiver = extension::Receiver::<Open>::new(batch, cx).unwrap();
    receiver.receive(&mut chosen, &[0x81], cx).unwrap_err();
    assert_eq!(receiver.next(&chosen, outbox, cx).err(), Some(Error::OutOfTurn));
}

#[test]
fn a_message_that_does_not_fit_is_an_error() {
    let (mut outbox, body) = (Outbox::new(), [7; MAX_MESSAGE - 1]);
    assert_eq!(outbox.write(BOTH_MESSAGES, &[&body, &[0]]), Err(Error::TooLong("message")));
    outbox.write(BOTH_MESSAGES, &[&body]).unwrap();
    assert_eq!(outbox.message().len(), MAX_MESSAGE);
}
