//! One connection: it drives a conversation, times its client, and reports how it went.

use std::net::SocketAddr;
use std::task::Poll;
use std::time::{Duration, Instant};

use velu_core::conversation::{self, Application, Phase};
use velu_core::opaque::server::{Attempt, Exchange, Outcome, Request, Session};
use velu_core::{Outbox, Party, Refusal, Step};
use velu_net::listener::{self, AsyncConnection, Handler, InProgress, Incoming, block_in_place};
use velu_net::{Security, refusal_with_wait};

use crate::throttle::RETRY;
use crate::{Error, Event, ExchangeAccounts, Result, Service};

const FIRST_MESSAGE_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_IDLE_TIMEOUT: Duration = Duration::from_secs(86_400);

pub(crate) type OnData = dyn Fn(&Session, &[u8]) -> Result<Vec<u8>, Refusal> + Send + Sync;

/// What every connection shares.
pub(crate) struct Logins {
    pub service: Service,
    pub listener: listener::Control,
    pub report: Box<dyn Fn(Event) + Send + Sync>,
    pub on_data: Option<Box<OnData>>,
}

/// One connection, as its conversation sees it.
struct Connection<'a> {
    logins: &'a Logins,
    peer: SocketAddr,
    accepted: Instant,
    security: Security,
    /// Why no exchange could be made. The client is told only [`Refusal::Unavailable`].
    failure: Option<Error>,
}

type Conversation<'a> = conversation::Server<Connection<'a>>;

impl Handler for Logins {
    async fn serve(&self, incoming: Incoming) {
        let mut connection = Connection::new(self, incoming.peer(), incoming.accepted());
        let identity = self.service.policy.settings.tls.as_ref();
        match incoming.plain_or_tls(identity, self.first_timeout()).await {
            Ok(Some(link)) => {
                connection.security = link.security();
                // Boxed, so that a silent connection takes little memory.
                Box::pin(self.serve_messages(Conversation::new(connection), link)).await;
            }
            // A connection that says nothing, such as a health check, leaves no event.
            Ok(None) => {}
            Err(error) => connection.report(None, Err(&error.into())),
        }
    }

    fn turned_away(&self, peer: SocketAddr) {
        Connection::new(self, peer, Instant::now()).report(None, Err(&Refusal::Busy.into()));
    }
}

impl Logins {
    fn idle_timeout(&self) -> Duration {
        self.service.policy.settings.idle_timeout.min(MAX_IDLE_TIMEOUT)
    }

    fn first_timeout(&self) -> Duration {
        self.idle_timeout().min(FIRST_MESSAGE_TIMEOUT)
    }

    async fn serve_messages(&self, mut party: Conversation<'_>, mut link: AsyncConnection) {
        let mut in_progress = None;
        let Err(error) = self.drive(&mut party, &mut link, &mut in_progress).await else { return };
        let (connection, exchange) = (party.application(), party.exchange());
        let hidden = exchange.and_then(|exchange| exchange.accounts().failure());
        let cause = hidden.or(connection.failure.as_ref()).unwrap_or(&error);
        connection.report(exchange.and_then(Exchange::attempt), Err(cause));
        let wait =
            (error.refusal() == Some(Refusal::Throttled)).then(|| party.retry_after()).flatten();
        // The client may take seconds to leave, and holds no place meanwhile.
        drop((party, in_progress));
        let told = match error {
            Error::Protocol(error) => error.into(),
            Error::Net(error) => error,
            _ => Refusal::Unavailable.into(),
        };
        link.close_with(&refusal_with_wait(&told, wait)).await;
    }

    /// Runs the conversation until it is done, or is idle with a client that has left.
    async fn drive(
        &self,
        party: &mut Conversation<'_>,
        link: &mut AsyncConnection,
        in_progress: &mut Option<InProgress>,
    ) -> Result<()> {
        link.set_timeout(self.first_timeout());
        let mut message = link.receive().await?;
        link.set_timeout(self.idle_timeout());
        let (cx, mut outbox) = (&mut velu_net::context()?, Outbox::new());
        loop {
            in_progress.get_or_insert_with(|| self.listener.begin_exchange());
            party.receive(&message, cx)?;
            settle_charges(party).await?;
            let was_data = party.exchange().is_none();
            loop {
                match party.next(&mut outbox, cx)? {
                    Step::Send => self.send(party, link, outbox.message()).await?,
                    Step::Receive => break,
                    Step::Done(_) => return Ok(()),
                }
            }
            if party.phase() == Phase::Prepared {
                *in_progress = None;
                let Some(request) = self.await_login(link).await? else { return Ok(()) };
                message = request;
                continue;
            }
            if party.phase() != Phase::Idle {
                message = link.receive().await?;
                continue;
            }
            *in_progress = None;
            if was_data && self.listener.is_stopping() {
                return Ok(());
            }
            link.set_timeout(self.idle_timeout());
            let Some(sealed) = link.receive_unless_over().await? else { return Ok(()) };
            message = sealed;
        }
    }

    /// Waits for the login that is to use prepared OTs, unless the client leaves.
    async fn await_login(&self, link: &mut AsyncConnection) -> Result<Option<Vec<u8>>> {
        link.set_timeout(self.service.policy.terms.prepared_timeout.min(MAX_IDLE_TIMEOUT));
        let request = link.receive().await;
        link.set_timeout(self.idle_timeout());
        match request {
            Err(velu_net::Error::Closed(_)) => Ok(None),
            Err(velu_net::Error::TimedOut { .. }) => Err(Refusal::NotPrepared.into()),
            request => Ok(Some(request?)),
        }
    }

    /// An exchange's first answer leaves only once it has been paid for, and only
    /// then does a slow suite get its longer timeout.
    async fn send(
        &self,
        party: &mut Conversation<'_>,
        link: &mut AsyncConnection,
        message: &[u8],
    ) -> Result<()> {
        settle_charges(party).await?;
        let attempt = party.exchange().and_then(Exchange::attempt);
        if let Some(attempt) = attempt.filter(|attempt| attempt.request != Request::Resume) {
            link.set_timeout(self.idle_timeout() * attempt.suite.timeout_factor());
        }
        Ok(link.send(message).await?)
    }
}

/// Waits, without a thread, until the exchange has paid what it owes.
async fn settle_charges(party: &mut Conversation<'_>) -> Result<()> {
    let charge = |exchange: &Exchange<ExchangeAccounts>| exchange.accounts().poll_charge();
    while party.exchange().map(charge).transpose()? == Some(Poll::Pending) {
        tokio::time::sleep(RETRY).await;
    }
    Ok(())
}

impl<'a> Connection<'a> {
    fn new(logins: &'a Logins, peer: SocketAddr, accepted: Instant) -> Self {
        Self { logins, peer, accepted, security: Security::Plain, failure: None }
    }

    fn report(&self, attempt: Option<&Attempt>, result: Result<&Outcome, &Error>) {
        let (peer, elapsed) = (self.peer, self.accepted.elapsed());
        block_in_place(|| (self.logins.report)(Event { peer, attempt, result, elapsed }));
    }
}

impl Application for Connection<'_> {
    type Accounts = ExchangeAccounts;

    fn exchange(&mut self, _: Option<&Session>) -> Result<Exchange<Self::Accounts>, Refusal> {
        let (service, peer) = (&self.logins.service, self.peer.ip());
        service.exchange_with(peer, self.security, ExchangeAccounts::deferring_charge).map_err(
            |error| {
                self.failure = Some(error);
                Refusal::Unavailable
            },
        )
    }

    fn succeeded(&mut self, exchange: &Exchange<Self::Accounts>, outcome: &Outcome) {
        self.report(exchange.attempt(), Ok(outcome));
    }

    fn answer(&mut self, session: &Session, data: &[u8]) -> Result<Vec<u8>, velu_core::Error> {
        let unsupported = velu_core::Error::Unsupported("sending of data to this server");
        let on_data = self.logins.on_data.as_ref().ok_or(unsupported)?;
        block_in_place(|| on_data(session, data)).map_err(velu_core::Error::Refused)
    }
}
