//! One connection, from its first byte to the end of its session.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use velu_core::channel::Channel;
use velu_core::wire::{Kind, Reader};
use velu_core::{Context, MAX_MESSAGE, Outbox, Party, Refusal, Secret, Step};
use velu_net::listener::{AsyncConnection as Connection, Handler, Incoming};
use velu_net::{Error as LinkError, Security};

use super::{Control, Desk, Event};
use crate::Error;
use crate::opaque::{Attempt, Exchange, Outcome, Session};

const FIRST_MESSAGE_PATIENCE: Duration = Duration::from_secs(10);
const MAX_PATIENCE: Duration = Duration::from_secs(86_400);

pub(super) type Application = dyn Fn(&Session, &[u8]) -> Vec<u8> + Send + Sync;

/// What every connection shares.
pub(super) struct Hooks {
    pub control: Control,
    pub report: Box<dyn Fn(Event) + Send + Sync>,
    pub application: Option<Box<Application>>,
}

impl Handler for Hooks {
    async fn serve(&self, incoming: Incoming) {
        let visit = Visit { hooks: self, peer: incoming.peer(), start: incoming.accepted() };
        let timeout = visit.idle_timeout().min(FIRST_MESSAGE_PATIENCE);
        let identity = self.control.service.settings().tls.as_ref().map(|identity| &identity.0);
        // A connection that says nothing, such as a health check, leaves no event.
        if let Ok(Some(connection)) = visit.noted(incoming.plain_or_tls(identity, timeout).await) {
            Box::pin(visit.serve(connection, timeout)).await;
        }
    }

    fn turned_away(&self, peer: SocketAddr) {
        Visit { hooks: self, peer, start: Instant::now() }.report(None, Err(&Refusal::Busy.into()));
    }
}

type Result<T, E = LinkError> = std::result::Result<T, E>;

struct Visit<'a> {
    hooks: &'a Hooks,
    peer: SocketAddr,
    start: Instant,
}

impl Visit<'_> {
    pub fn report(&self, attempt: Option<&Attempt>, result: Result<&Outcome, &Error>) {
        (self.hooks.report)(Event {
            peer: self.peer,
            attempt,
            result,
            elapsed: self.start.elapsed(),
        });
    }

    /// Reports an error that belongs to no exchange.
    fn noted<T>(&self, result: Result<T>) -> Result<T> {
        result.inspect_err(|error| self.report(None, Err(&error.into())))
    }

    fn idle_timeout(&self) -> Duration {
        self.hooks.control.service.settings().idle_timeout.min(MAX_PATIENCE)
    }

    async fn serve(&self, mut connection: Connection, timeout: Duration) {
        connection.set_timeout(timeout);
        let over_tls = connection.security() == Security::Authenticated;
        let result = async {
            let request = self.noted(connection.receive().await)?;
            let cx = &mut self.noted(velu_net::context())?;
            match self.exchange(&request, &mut connection, over_tls, None, cx).await? {
                Outcome::LoggedIn(session) => self.attend(&session, &mut connection, cx).await,
                _ => Ok(()),
            }
        };
        if let Err(error) = result.await {
            connection.refuse(&error).await;
        }
    }

    /// Runs the exchange that `request` begins, and reports it. In a session, it changes the password.
    async fn exchange(
        &self,
        request: &[u8],
        connection: &mut Connection,
        authenticated: bool,
        session: Option<(&Session, &mut Channel)>,
        cx: &mut Context<'_>,
    ) -> Result<Outcome> {
        let _busy = self.hooks.control.listener.begin_exchange();
        let exchange = self.hooks.control.service.exchange(self.peer.ip(), authenticated);
        let mut exchange = exchange
            .inspect_err(|error| self.report(None, Err(error)))
            .or(Err(Refusal::Unavailable))?;
        if let Some((session, _)) = &session {
            exchange = velu_core::internal::session_loop::owned_by(exchange, session);
        }
        let result = self
            .run(&mut exchange, request, connection, session.map(|(_, channel)| channel), cx)
            .await;
        let failure = exchange.accounts().failure();
        let reported = result.as_ref().map_err(Error::from);
        self.report(
            exchange.attempt(),
            reported.as_ref().copied().map_err(|error| failure.unwrap_or(error)),
        );
        result
    }

    async fn run(
        &self,
        exchange: &mut Exchange<Desk>,
        request: &[u8],
        connection: &mut Connection,
        mut channel: Option<&mut Channel>,
        cx: &mut Context<'_>,
    ) -> Result<Outcome> {
        exchange.receive(request, cx)?;
        let slowness = exchange
            .attempt()
            .map_or(1, |attempt| velu_net::internal::timeout_factor(attempt.suite));
        connection.set_timeout(self.idle_timeout());
        let mut outbox = Outbox::new();
        loop {
            let step = match &mut channel {
                Some(channel) => channel.tunnel(exchange).next(&mut outbox, cx),
                None => exchange.next(&mut outbox, cx),
            };
            match step? {
                Step::Send => {
                    // It has been answered, and so has paid with a guess.
                    connection.set_timeout(self.idle_timeout() * slowness);
                    connection.send(outbox.message()).await?;
                }
                Step::Receive => {
                    let message = connection.receive().await?;
                    match &mut channel {
                        Some(channel) => channel.tunnel(exchange).receive(&message, cx)?,
                        None => exchange.receive(&message, cx)?,
                    }
                }
                Step::Done(outcome) => return Ok(outcome),
            }
        }
    }

    /// Answers sealed messages until the client leaves, goes quiet or changes its password.
    async fn attend(
        &self,
        session: &Session,
        connection: &mut Connection,
        cx: &mut Context<'_>,
    ) -> Result<()> {
        let (mut channel, mut buffer) =
            (Channel::server(session.key()), Secret::<MAX_MESSAGE>::zero());
        connection.set_timeout(self.idle_timeout());
        while let Some(sealed) = self.noted(connection.receive_unless_over().await)? {
            let _busy = self.hooks.control.listener.begin_exchange();
            let message = self.noted(
                velu_core::internal::session_loop::open(&mut channel, &sealed, buffer.expose_mut())
                    .map_err(LinkError::from),
            )?;
            if Kind::of(message) == Some(Kind::Register) {
                return self
                    .exchange(message, connection, true, Some((session, &mut channel)), cx)
                    .await
                    .map(drop);
            }
            self.noted(self.answer(session, message, &mut channel, connection, cx).await)?;
            if self.hooks.control.listener.is_stopping() {
                break;
            }
        }
        Ok(())
    }

    async fn answer(
        &self,
        session: &Session,
        message: &[u8],
        channel: &mut Channel,
        connection: &mut Connection,
        cx: &mut Context<'_>,
    ) -> Result<()> {
        let data = Reader::open(message, Kind::Data)?.rest();
        let unsupported = velu_core::Error::Unsupported("sending of data to this server");
        let application = self.hooks.application.as_ref().ok_or(unsupported)?;
        let mut outbox = Outbox::new();
        channel.seal(&zeroize::Zeroizing::new(application(session, data)), &mut outbox, cx)?;
        connection.send(outbox.message()).await
    }
}
