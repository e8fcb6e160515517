//! The command loop: a host supplies the keypad and the network, and the device does the rest.

use core::fmt::Display;

use velu_core::internal::Compose;
use velu_core::wire::{MAX_FRAME, Reader};
use velu_core::{Context, Secret};
use velu_device::{Command, Cost, Info, Kind, Query};

use crate::blocking::{Link, Pacing};
use crate::board::Metered;
use crate::exchanges::{Exchange, Held, Relay};
use crate::log::Event;
use crate::{Board, Buffers, Error};

/// Serves a host's commands until the link closes.
///
/// Whatever goes wrong is reported and ends only the current command. A greeting is answered at
/// any time, and puts both ends back in step.
pub fn serve<B: Board>(board: &mut B, buffers: &mut Buffers) {
    Event::Booted(B::NAME).log();
    let mut device =
        Device { link: Link { stream: &mut Metered::new(board), buffers }, held: None };
    let mut outcome = device.greet([0; 8]);
    loop {
        outcome = match outcome {
            Ok(()) => device.link.receive().and_then(|()| device.dispatch()),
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

struct Device<'a, 'b, B> {
    link: Link<'a, Metered<'b, B>>,
    held: Held,
}

type Outcome<B, T = ()> = Result<T, Error<<B as embedded_io::ErrorType>::Error>>;

impl<B: Board> Device<'_, '_, B> {
    fn greet(&mut self, nonce: [u8; 8]) -> Outcome<B> {
        Info { nonce, unit: B::UNIT, board: B::NAME.as_bytes() }
            .write(&mut self.link.buffers.outbox);
        self.link.send()
    }

    fn report(&mut self, code: u8, cause: &dyn Display) -> Outcome<B> {
        Event::Failed(cause).log();
        self.link.buffers.outbox.start(Kind::Failure).put(&[code]).put_text(cause);
        self.link.send()
    }

    /// Acts on the message in the inbox.
    fn dispatch(&mut self) -> Outcome<B> {
        if let Ok(hello) = Reader::open(self.link.buffers.inbox.message(), Kind::Hello) {
            let nonce = *hello.last()?;
            Event::Greeted.log();
            self.held = None;
            return self.greet(nonce);
        }
        let mut seed = Secret::zero();
        if self.link.stream.board.entropy(seed.expose_mut()).is_err() {
            return self
                .report(0, &"the board has no entropy, or its generator failed a health check");
        }
        self.link.stream.board.take_stack_peak();
        self.link.stream.start();
        let outcome = self.execute(&seed);
        let cost = Cost {
            count: self.link.stream.stop(),
            stack_bytes: self.link.stream.board.take_stack_peak(),
        };
        outcome?;
        Event::Done(cost, B::UNIT).log();
        cost.append(&mut self.link.buffers.outbox);
        self.link.send()
    }

    /// Carries out the command in the inbox, and leaves the start of an answer in the outbox.
    #[inline(never)]
    fn execute(&mut self, seed: &Secret<32>) -> Outcome<B> {
        let cx = &mut Context::from_seed(seed);
        let command = Command::read(self.link.buffers.inbox.message())?;
        Event::starting(&command).log();
        if !command.account().is_some_and(|account| account.prepared) {
            self.held = None;
        }
        Query::select_backend(matches!(
            command,
            Command::Oprf { portable: true, .. }
                | Command::Query { portable: true, .. }
                | Command::Large { portable: true, .. }
        ))?;
        if let Command::Agreement { .. } = command {
            return crate::agreement::dispatch(&mut self.link, cx);
        }
        #[cfg(any(feature = "csidh-1024", feature = "csidh-2048"))]
        if let Command::Large { .. } = command {
            return crate::large::dispatch(&mut self.link, cx);
        }
        if let Command::Large { size, .. } = command {
            return Err(size.unsupported().into());
        }
        if let Command::Query { query, .. } = command {
            if !cfg!(feature = "queries") {
                return Err(velu_core::Error::Unsupported("`queries` feature").into());
            }
            return Ok(query.answer(&mut self.link.buffers.outbox, cx)?);
        }
        let pacing =
            if B::RECEIVE_BUFFER >= MAX_FRAME { Pacing::OneAhead } else { Pacing::OnRequest };
        // The exchange stays in its result: moving it out would take its size in stack again.
        let mut exchange = Exchange::new(command);
        exchange.as_mut().map_err(|error| *error)?.run(&mut Relay {
            link: &mut self.link,
            pacing,
            held: &mut self.held,
            cx,
        })
    }
}
