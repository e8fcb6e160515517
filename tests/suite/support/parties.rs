//! Both halves of OPAQUE in one process, with someone on the link.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use velu::link::{self, Loopback, Transport};
use velu::opaque::{Accounts, AnswerBudget, Attempt, Exchange, Outcome, Record, Setup};
use velu::oprf::Pool;
use velu_core::opaque::{Credentials, LoggedIn, Login, Registered, Registration, Suite};
use velu_core::oprf::Evaluator;
use velu_core::{Context, Error, Party, Refusal};

use super::seeded;

/// Sees, and may change, each message in either direction.
pub type Meddler<'a> = &'a mut dyn FnMut(&mut Vec<u8>);

pub struct Meddled<'a, T> {
    pub transport: T,
    pub meddler: Meddler<'a>,
    /// The kind and length of each message, as the client saw it.
    pub trace: Vec<(u8, usize)>,
}

impl<T: Transport> Transport for Meddled<'_, T> {
    fn send(&mut self, message: &[u8]) -> velu::Result<()> {
        self.trace.push((message[0], message.len()));
        let mut message = message.to_vec();
        (self.meddler)(&mut message);
        self.transport.send(&message)
    }

    fn receive(&mut self) -> velu::Result<Vec<u8>> {
        let mut message = self.transport.receive()?;
        (self.meddler)(&mut message);
        self.trace.push((message.first().copied().unwrap_or(0), message.len()));
        Ok(message)
    }
}

/// How both sides ended.
pub struct Ending<C, S> {
    pub client: velu::Result<C>,
    pub server: Option<Result<S, Error>>,
    pub trace: Vec<(u8, usize)>,
}

pub fn run_both<C: Party, S: Party>(
    mut client: C,
    server: S,
    meddler: Meddler,
    cx: &mut Context,
) -> Ending<C::Output, S::Output> {
    let mut link =
        Meddled { transport: Loopback::new(server, cx.fork()), meddler, trace: Vec::new() };
    let client = link::run(&mut client, &mut link, cx);
    Ending { client, server: link.transport.outcome(), trace: link.trace }
}

/// A transport that ignores what it is sent, and plays back a list.
pub struct Playback(pub std::vec::IntoIter<Vec<u8>>);

impl Transport for Playback {
    fn send(&mut self, _: &[u8]) -> velu::Result<()> {
        Ok(())
    }

    fn receive(&mut self) -> velu::Result<Vec<u8>> {
        self.0.next().ok_or(velu::Error::Io("the recording is over".into()))
    }
}

pub struct World {
    pub setup: Arc<Setup>,
    pub suite: Suite,
    pub records: Mutex<HashMap<String, Record>>,
    /// Her export key.
    pub alice: Vec<u8>,
}

impl Accounts for &World {
    fn admit(&mut self, _: &Attempt) -> Result<(), Refusal> {
        Ok(())
    }

    fn find(&mut self, user: &str) -> Result<Option<Record>, Refusal> {
        Ok(self.records.lock().unwrap().get(user).cloned())
    }

    fn create(&mut self, attempt: &Attempt, record: &Record) -> Result<(), Refusal> {
        assert!(
            self.records.lock().unwrap().insert(attempt.user.clone(), record.clone()).is_none()
        );
        Ok(())
    }

    fn replace(&mut self, _: &str, _: &Record, _: &Record) -> Result<bool, Refusal> {
        Err(Refusal::Unavailable)
    }

    fn charge(&mut self, _: &Attempt) -> Result<(), Refusal> {
        Ok(())
    }

    fn refund(&mut self) {}

    fn answer_budget(&mut self) -> Option<&mut dyn AnswerBudget> {
        Some(self)
    }
}

impl AnswerBudget for &World {
    fn charge_answer(&mut self, _: &Attempt) -> Result<(), Refusal> {
        Ok(())
    }

    fn refund_answer(&mut self) {}
}

impl World {
    pub const SEED: [u8; 32] = [9; 32];

    /// A server where alice's password is "secret".
    pub fn new() -> Self {
        Self::of(Suite::Default, &mut |_| {})
    }

    /// The same in any suite, with someone watching her registration.
    pub fn of(suite: Suite, meddler: Meddler) -> Self {
        let setup = Arc::new(Setup::new(Self::SEED.into()));
        let mut world = Self { setup, suite, records: Mutex::default(), alice: Vec::new() };
        let registered = world.register("alice", Evaluator::Ot, meddler).client.unwrap();
        world.alice = registered.export_key.expose().into();
        world
    }

    pub fn exchange(&self) -> Exchange<&Self> {
        Exchange::new(self.setup.clone(), self, Pool::empty())
    }

    pub fn register(
        &self,
        user: &str,
        evaluator: Evaluator,
        meddler: Meddler,
    ) -> Ending<Registered, Outcome> {
        let (cx, credentials) =
            (&mut seeded(1), Credentials::for_suite(self.suite, user, b"secret"));
        let client = Registration::new(&credentials.unwrap(), evaluator, cx).unwrap();
        run_both(client, self.exchange(), meddler, cx)
    }

    pub fn login(
        &self,
        user: &str,
        password: &str,
        evaluator: Evaluator,
        meddler: Meddler,
    ) -> Ending<LoggedIn, Outcome> {
        let (cx, credentials) =
            (&mut seeded(2), Credentials::for_suite(self.suite, user, password.as_bytes()));
        let client = Login::new(&credentials.unwrap(), evaluator, cx).unwrap();
        run_both(client, self.exchange(), meddler, cx)
    }
}

/// For tests of the server, where the suite does not matter and this one is quick.
pub fn quick(user: &str, password: &str) -> Credentials {
    Credentials::for_suite(Suite::Rfc9807, user, password.as_bytes()).unwrap()
}

pub fn quick_register(server: &mut dyn Transport, user: &str) -> velu::Result<Registered> {
    let cx = &mut velu::context()?;
    link::run(&mut Registration::new(&quick(user, "secret"), Evaluator::Ot, cx)?, server, cx)
}

pub fn quick_login(
    server: &mut dyn Transport,
    user: &str,
    password: &str,
) -> velu::Result<LoggedIn> {
    let cx = &mut velu::context()?;
    link::run(&mut Login::new(&quick(user, password), Evaluator::Ot, cx)?, server, cx)
}

/// Alice's account, as a command to a device names it.
pub fn alice(suite: Suite, password: &str) -> velu_device::Account<'_> {
    velu_device::Account::new(suite, Evaluator::Ot, "alice", password.as_bytes())
}
