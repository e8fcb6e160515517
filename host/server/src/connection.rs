//! One connection: it drives a conversation, times its client, and reports how it went.

use std::net::SocketAddr;
use std::task::Poll;
use std::time::{Duration, Instant};

use velu_core::conversation::{self, Application, Phase};
use velu_core::opaque::server::{Attempt, Exchange, Outcome, Request, Session};
use velu_core::wire::Kind;
use velu_core::{Outbox, Party, Refusal, Step};
use velu_net::internal::{COMPUTING, Seat, on_many_cores, seat};
use velu_net::listener::{self, AsyncConnection, Handler, InProgress, Incoming, block_in_place};
use velu_net::{Security, refusal_with_wait};

use crate::throttle::RETRY;
use crate::{Error, Event, ExchangeAccounts, Result, Service};

const FIRST_MESSAGE_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_IDLE_TIMEOUT: Duration = Duration::from_secs(86_400);
/// What a failed exchange costs beyond the work that is timed: its socket, its log line, and a share
/// of the curves that were made for it in advance.
const OVERHEAD: Duration = Duration::from_millis(10);

/// The widest step of OPUS makes its 16 actions in five waves.
const OPUS_CORES: u32 = 3;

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
    seat: Seat,
    security: Security,
    /// Why no exchange could be made. The client is told only [`Refusal::Unavailable`].
    failure: Option<Error>,
}

type Conversation<'a> = conversation::Server<Connection<'a>>;

impl Handler for Logins {
    async fn serve(&self, incoming: Incoming) {
        let (peer, accepted, seat) = (incoming.peer(), incoming.accepted(), seat(&incoming));
        let identity = self.service.policy.settings.tls.as_ref();
        match incoming.plain_or_tls(identity, self.first_timeout()).await {
            Ok(Some(link)) => {
                let security = link.security();
                let connection =
                    Connection { logins: self, peer, accepted, seat, security, failure: None };
                // Boxed, so that a silent connection takes little memory.
                Box::pin(self.serve_messages(Conversation::new(connection), link)).await;
            }
            // A connection that says nothing, such as a health check, leaves no event.
            Ok(None) => {}
            Err(error) => self.report((peer, accepted), None, Err(&error.into())),
        }
    }

    fn turned_away(&self, peer: SocketAddr) {
        self.rejected(peer, Refusal::Busy.into());
    }

    fn rejected(&self, peer: SocketAddr, error: velu_net::Error) {
        self.report((peer, Instant::now()), None, Err(&error.into()));
    }
}

impl Logins {
    fn idle_timeout(&self) -> Duration {
        self.service.policy.settings.idle_timeout.min(MAX_IDLE_TIMEOUT)
    }

    fn first_timeout(&self) -> Duration {
        self.idle_timeout().min(FIRST_MESSAGE_TIMEOUT)
    }

    fn report(
        &self,
        (peer, accepted): (SocketAddr, Instant),
        attempt: Option<&Attempt>,
        result: Result<&Outcome, &Error>,
    ) {
        let elapsed = accepted.elapsed();
        block_in_place(|| (self.report)(Event { peer, attempt, result, elapsed }));
    }

    async fn serve_messages(&self, mut party: Conversation<'_>, mut link: AsyncConnection) {
        let mut in_progress = None;
        let Err(error) = self.drive(&mut party, &mut link, &mut in_progress).await else { return };
        let wait = report_failure(&party, &error);
        // The client may take seconds to leave, and holds no place meanwhile.
        drop((party, in_progress));
        let told = match error {
            Error::Protocol(error) => error.into(),
            Error::Net(error) => error,
            _ => error.refusal().unwrap_or(Refusal::Unavailable).into(),
        };
        Box::pin(link.close_with(&refusal_with_wait(&told, wait))).await;
    }

    /// Runs the conversation until it is done, or is idle with a client that has left.
    async fn drive(
        &self,
        party: &mut Conversation<'_>,
        link: &mut AsyncConnection,
        in_progress: &mut Option<InProgress>,
    ) -> Result<()> {
        link.set_pace(self.idle_timeout());
        link.set_timeout(self.first_timeout());
        let mut message = link.receive().await?;
        // A resumption costs little, and must not suffer for its neighbours.
        let is_exempt = Kind::of(&message) == Some(Kind::Resume);
        if let Some(wait) = party.application().seat.meter.overdraft().filter(|_| !is_exempt) {
            return Err(Error::WorkSpent(wait));
        }
        link.set_timeout(self.idle_timeout());
        loop {
            in_progress.get_or_insert_with(|| self.listener.begin_exchange());
            party.application().seat.eviction.set_in_use(true);
            // Boxed, so that a session that waits has no buffers.
            let answered = Box::pin(self.answer(party, link, message)).await?;
            party.application().seat.eviction.set_in_use(party.phase() != Phase::Idle);
            let next = match answered {
                Answered::Done => None,
                _ if party.phase() == Phase::Prepared => {
                    *in_progress = None;
                    self.await_login(link).await?
                }
                _ if party.phase() != Phase::Idle => Some(link.receive().await?),
                answered => {
                    *in_progress = None;
                    party.application().seat.meter.forgive();
                    if answered == Answered::Data && self.listener.is_stopping() {
                        return Ok(());
                    }
                    link.set_timeout(self.idle_timeout());
                    link.receive_unless_over().await?
                }
            };
            let Some(next) = next else { return Ok(()) };
            message = next;
        }
    }

    /// Takes one message, and sends all that follows from it.
    async fn answer(
        &self,
        party: &mut Conversation<'_>,
        link: &mut AsyncConnection,
        message: Vec<u8>,
    ) -> Result<Answered> {
        let (cx, mut outbox) = (&mut velu_net::context()?, Outbox::new());
        let kind = Kind::of(&message);
        compute(kind, || party.receive(&message, cx))?;
        settle_charges(party, link).await?;
        let answered = if party.exchange().is_none() { Answered::Data } else { Answered::Exchange };
        // An OPUS client computes its first curves after it has named its evaluator.
        if kind == Some(Kind::OprfStart) {
            link.set_timeout(self.idle_timeout() * COMPUTING);
        }
        loop {
            match compute(kind, || party.next(&mut outbox, cx))? {
                Step::Send => self.send(party, link, outbox.message()).await?,
                Step::Receive => return Ok(answered),
                Step::Done(_) => return Ok(Answered::Done),
            }
        }
    }

    /// Waits for the login that is to use prepared OTs, unless the client leaves.
    async fn await_login(&self, link: &mut AsyncConnection) -> Result<Option<Vec<u8>>> {
        // The OTs expire by the clock, however much is still on its way.
        link.set_pace(self.idle_timeout());
        link.set_timeout(self.service.policy.terms.prepared_timeout.min(MAX_IDLE_TIMEOUT));
        let request = link.receive().await;
        link.set_timeout(self.idle_timeout());
        match request {
            Err(velu_net::Error::Closed(_)) => Ok(None),
            Err(velu_net::Error::TimedOut { .. }) => Err(Refusal::NotPrepared.into()),
            request => Ok(Some(request?)),
        }
    }

    /// An exchange's first answer leaves only once it has been paid for, and only then does its
    /// client get the time to compute.
    async fn send(
        &self,
        party: &mut Conversation<'_>,
        link: &mut AsyncConnection,
        message: &[u8],
    ) -> Result<()> {
        settle_charges(party, link).await?;
        let factor = match party.exchange().map(Exchange::attempt) {
            None | Some(Some(Attempt { request: Request::Resume, .. })) => 1,
            Some(None) => COMPUTING,
            Some(Some(attempt)) => attempt.suite.timeout_factor().max(COMPUTING),
        };
        link.set_timeout(self.idle_timeout() * factor);
        Ok(link.send(message).await?)
    }
}

/// Does what a message of this kind calls for. Only OPUS spreads that over the cores.
fn compute<T>(kind: Option<Kind>, work: impl FnOnce() -> T) -> T {
    if kind == Some(Kind::OpusCurve) { on_many_cores(OPUS_CORES, work) } else { work() }
}

/// Reports and charges a failure, and tells how long a throttled client should wait.
fn report_failure(party: &Conversation<'_>, error: &Error) -> Option<Duration> {
    let (connection, exchange) = (party.application(), party.exchange());
    let attempt = exchange.and_then(Exchange::attempt);
    let is_resumption = attempt.is_some_and(|attempt| attempt.request == Request::Resume);
    if exchange.is_some() && !is_resumption && error.refusal().is_none() {
        connection.seat.meter.add(OVERHEAD);
    }
    let hidden = exchange.and_then(|exchange| exchange.accounts().failure());
    connection.report(attempt, Err(hidden.or(connection.failure.as_ref()).unwrap_or(error)));
    match *error {
        Error::WorkSpent(wait) => Some(wait),
        _ if error.refusal() == Some(Refusal::Throttled) => party.retry_after(),
        _ => None,
    }
}

/// What a message has been part of.
#[derive(PartialEq)]
enum Answered {
    Data,
    Exchange,
    /// The last exchange of its connection.
    Done,
}

/// Waits, without a thread, until the exchange has paid what it owes.
async fn settle_charges(party: &mut Conversation<'_>, link: &mut AsyncConnection) -> Result<()> {
    let charge = |exchange: &Exchange<ExchangeAccounts>| exchange.accounts().poll_charge();
    while party.exchange().map(charge).transpose()? == Some(Poll::Pending) {
        link.pause(RETRY).await?;
    }
    Ok(())
}

impl Connection<'_> {
    fn report(&self, attempt: Option<&Attempt>, result: Result<&Outcome, &Error>) {
        self.logins.report((self.peer, self.accepted), attempt, result);
    }
}

impl Application for Connection<'_> {
    type Accounts = ExchangeAccounts;

    fn exchange(&mut self, _: Option<&Session>) -> Result<Exchange<Self::Accounts>, Refusal> {
        let (service, holder) =
            (&self.logins.service, (self.seat.client, self.seat.eviction.clone()));
        let exchange =
            service.exchange_for(holder, self.security, ExchangeAccounts::deferring_charge);
        exchange.map_err(|error| {
            self.failure = Some(error);
            Refusal::Unavailable
        })
    }

    fn succeeded(&mut self, exchange: &Exchange<Self::Accounts>, outcome: &Outcome) {
        self.seat.meter.forgive();
        self.report(exchange.attempt(), Ok(outcome));
    }

    fn answer(&mut self, session: &Session, data: &[u8]) -> Result<Vec<u8>, velu_core::Error> {
        let unsupported = velu_core::Error::Unsupported("sending of data to this server");
        let on_data = self.logins.on_data.as_ref().ok_or(unsupported)?;
        block_in_place(|| on_data(session, data)).map_err(velu_core::Error::Refused)
    }
}
