//! What each of the core's parties leaves in a connection.

use velu_core::internal::Compose;
use velu_core::internal::session::{Opening, Order};
use velu_core::opaque::{
    Credentials, LoggedIn, Login, Registered, Registration, SessionKey, Ticket,
};
use velu_core::oprf::Evaluator;
use velu_core::wire::{Kind, Reader};
use velu_core::{Context, Error, Outbox, Party, Step};

use super::connection::{Connection, Held, Operation, Phase};

impl Operation for Login {
    #[inline(never)]
    fn finish(keys: LoggedIn, connection: &mut Connection) -> Result<(), Error> {
        connection.open_session(&keys.session_key);
        connection.export_key = Some(keys.export_key);
        Ok(())
    }
}

impl Operation for Registration {
    #[inline(never)]
    fn finish(registered: Registered, connection: &mut Connection) -> Result<(), Error> {
        connection.export_key = Some(registered.export_key);
        Ok(())
    }
}

#[cfg(feature = "compact")]
impl Operation for velu_core::internal::opaque::Introduction {
    #[inline(never)]
    fn finish(
        (channel, credentials): Self::Output,
        connection: &mut Connection,
    ) -> Result<(), Error> {
        connection.channel = Some(channel);
        register(&credentials, connection.evaluator, connection).map(drop)
    }
}

/// Starts a registration, which goes through the connection's channel if it has one.
#[inline(never)]
pub(super) fn register<'a>(
    credentials: &Credentials,
    evaluator: Evaluator,
    connection: &'a mut Connection,
) -> Result<&'a mut Registration, Error> {
    connection.begin(Phase::Finished, |cx| Registration::new(credentials, evaluator, cx))
}

#[cfg(all(feature = "hybrid", feature = "ot"))]
impl Operation for velu_core::opaque::Preparation {
    #[inline(never)]
    fn finish(prepared: Self::Output, connection: &mut Connection) -> Result<(), Error> {
        connection.slot.place().write(prepared);
        Ok(())
    }
}

impl Operation for Opening {
    #[inline(never)]
    fn finish(session_key: SessionKey, connection: &mut Connection) -> Result<(), Error> {
        connection.open_session(&session_key);
        // Only a sealed message proves the client to the server.
        if !connection.more {
            Call::begin(Kind::Ping, &[], Phase::Resumed, connection)?;
        }
        Ok(())
    }
}

impl Operation for Order {
    #[inline(never)]
    fn finish(ticket: Ticket, connection: &mut Connection) -> Result<(), Error> {
        connection.link.message.start(Kind::TicketIssued).put(ticket.to_bytes().expose());
        connection.held = Held::Ticket;
        Ok(())
    }
}

/// Sends the message in the link's buffer, and leaves there a reply of the same kind.
pub(super) struct Call {
    kind: Kind,
    step: Option<Step<Kind>>,
}

impl Call {
    /// The data is known to fit.
    pub fn begin(
        kind: Kind,
        data: &[u8],
        phase: Phase,
        connection: &mut Connection,
    ) -> Result<(), Error> {
        connection.link.message.start(kind).put(data);
        connection.begin(phase, |_| Ok(Self { kind, step: Some(Step::Send) })).map(drop)
    }
}

impl Party for Call {
    type Output = Kind;

    fn next(&mut self, _: &mut Outbox, _: &mut Context) -> Result<Step<Kind>, Error> {
        Ok(self.step.take().unwrap_or(Step::Receive))
    }

    fn receive(&mut self, message: &[u8], _: &mut Context) -> Result<(), Error> {
        Reader::open(message, self.kind)?;
        self.step = Some(Step::Done(self.kind));
        Ok(())
    }
}

impl Operation for Call {
    fn finish(kind: Kind, connection: &mut Connection) -> Result<(), Error> {
        connection.held = if kind == Kind::Data { Held::Reply } else { Held::Nothing };
        Ok(())
    }
}
