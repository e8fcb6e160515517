//! The command loop: a host supplies the keypad and the network, and the device does the rest.

use core::fmt::Display;

use velu_core::internal::Compose;
use velu_core::wire::{MAX_FRAME, Reader};
use velu_core::{Context, Secret};
use velu_device::{Command, Cost, Info, Kind, Query};

use crate::blocking::{Link, Pacing};
use crate::board::Metered;
use crate::exchanges::{Exchange, Relay};
use crate::log::Event;
use crate::{Board, Buffers, Error};

/// Serves a host's commands until the link closes.
///
/// Whatever goes wrong is reported and ends only the current command. A greeting is answered at
/// any time, and puts both ends back in step.
pub fn serve<B: Board>(board: &mut B, buffers: &mut Buffers) {
    Event::Booted(B::NAME).log();
    let mut device = Device(Link { stream: &mut Metered::new(board), buffers });
    let mut outcome = device.greet([0; 8]);
    loop {
        outcome = match outcome {
            Ok(()) => device.0.receive().and_then(|()| device.dispatch()),
            Err(Error::Closed) => return,
            Err(Error::Protocol(velu_core::Error::Unexpected { got, .. }))
                if got == Kind::Hello as u8 =>
            {
                device.dispatch()
            }
            Err(error) => {
                let code =
                    if let Error::Protocol(error) = error { error.refusal_code() } else { 0 };
                device.report(code, &error).or(Ok(()))
            }
        };
    }
}

struct Device<'a, 'b, B>(Link<'a, Metered<'b, B>>);

type Outcome<B, T = ()> = Result<T, Error<<B as embedded_io::ErrorType>::Error>>;

impl<B: Board> Device<'_, '_, B> {
    fn greet(&mut self, nonce: [u8; 8]) -> Outcome<B> {
        Info { nonce, unit: B::UNIT, board: B::NAME.as_bytes() }.write(&mut self.0.buffers.outbox);
        self.0.send()
    }

    fn report(&mut self, code: u8, cause: &dyn Display) -> Outcome<B> {
        Event::Failed(cause).log();
        self.0.buffers.outbox.start(Kind::Failure).put(&[code]).put_text(cause);
        self.0.send()
    }

    /// Acts on the message in the inbox.
    fn dispatch(&mut self) -> Outcome<B> {
        if let Ok(hello) = Reader::open(self.0.buffers.inbox.message(), Kind::Hello) {
            let nonce = *hello.last()?;
            Event::Greeted.log();
            return self.greet(nonce);
        }
        let mut seed = Secret::zero();
        if self.0.stream.board.entropy(seed.expose_mut()).is_err() {
            return self
                .report(0, &"the board has no entropy, or its generator failed a health check");
        }
        self.0.stream.board.take_stack_peak();
        self.0.stream.take_count();
        let outcome = self.execute(&seed);
        let cost = Cost {
            count: self.0.stream.take_count(),
            stack_bytes: self.0.stream.board.take_stack_peak(),
        };
        outcome?;
        Event::Done(cost, B::UNIT).log();
        cost.append(&mut self.0.buffers.outbox);
        self.0.send()
    }

    /// Carries out the command in the inbox, and leaves the start of an answer in the outbox.
    #[inline(never)]
    fn execute(&mut self, seed: &Secret<32>) -> Outcome<B> {
        let cx = &mut Context::from_seed(seed);
        let command = Command::read(self.0.buffers.inbox.message())?;
        Event::starting(&command).log();
        Query::select_backend(matches!(
            command,
            Command::Oprf { portable: true, .. } | Command::Query { portable: true, .. }
        ))?;
        if let Command::Agreement { .. } = command {
            return crate::agreement::dispatch(&mut self.0, cx);
        }
        if let Command::Query { query, .. } = command {
            if !cfg!(feature = "queries") {
                return Err(velu_core::Error::Unsupported("`queries` feature").into());
            }
            return Ok(query.answer(&mut self.0.buffers.outbox, cx)?);
        }
        let pacing =
            if B::RECEIVE_BUFFER >= MAX_FRAME { Pacing::OneAhead } else { Pacing::OnRequest };
        // The exchange stays in its result: moving it out would take its size in stack again.
        let mut exchange = Exchange::new(command);
        exchange.as_mut().map_err(|error| *error)?.run(&mut Relay { link: &mut self.0, pacing, cx })
    }
}
