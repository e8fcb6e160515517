use std::cell::RefCell;

use super::*;
use crate::channel::{Channel, MAX_DATA};
use crate::opaque::server::{
    Accounts, Attempt, Exchange, Outcome, PasswordChange, Record, Request, Session, Setup,
};
use crate::opaque::{Credentials, Login, Registration, Suite};
use crate::oprf::Evaluator;
use crate::wire::Kind;
use crate::{Context, Error, Outbox, Party, Refusal, Step};

/// A server with room for one account, which answers data with the data twice over.
#[derive(Default)]
struct World {
    record: RefCell<Option<Record>>,
    successes: RefCell<Vec<Request>>,
}

impl Accounts for &World {
    fn admit(&mut self, _: &Attempt) -> Result<(), Refusal> {
        Ok(())
    }

    fn find(&mut self, _: &str) -> Result<Option<Record>, Refusal> {
        Ok(self.record.borrow().clone())
    }

    fn create(&mut self, _: &Attempt, record: &Record) -> Result<(), Refusal> {
        self.record.replace(Some(record.clone()));
        Ok(())
    }

    fn replace(&mut self, _: &str, _: &Record, new: &Record) -> Result<bool, Refusal> {
        Ok(self.record.replace(Some(new.clone())).is_some())
    }

    fn charge(&mut self, _: &Attempt) -> Result<(), Refusal> {
        Ok(())
    }

    fn refund(&mut self) {}
}

impl Application for &World {
    type Accounts = Self;

    fn exchange(&mut self, _: Option<&Session>) -> Result<Exchange<Self>, Refusal> {
        Ok(Exchange::new(Setup::new([9; 32].into()).into(), *self, ()))
    }

    fn succeeded(&mut self, exchange: &Exchange<Self>, _: &Outcome) {
        self.successes.borrow_mut().push(exchange.attempt().unwrap().request);
    }

    fn answer(&mut self, _: &Session, data: &[u8]) -> Result<Vec<u8>, Error> {
        Ok(data.repeat(2))
    }
}

/// Sends each request, and then does `last`.
struct Requests<'a> {
    requests: &'a [&'a [u8]],
    last: FollowUp<'a>,
    replies: Vec<Vec<u8>>,
}

impl Script for Requests<'_> {
    fn follow_up(&mut self) -> FollowUp<'_> {
        self.requests.get(self.replies.len()).map_or(self.last, |data| FollowUp::Send(data))
    }

    fn accept_reply(&mut self, reply: &[u8]) -> Result<(), Error> {
        self.replies.push(reply.into());
        Ok(())
    }
}

fn alice(password: &str) -> Credentials {
    Credentials::for_suite(Suite::Rfc9807, "alice", password.as_bytes()).unwrap()
}

fn client<S: Script>(password: &str, script: S) -> Client<S> {
    Client::new(&alice(password), Evaluator::Ot, script, &mut Context::seeded(1)).unwrap()
}

fn registered() -> World {
    let world = World::default();
    let registration = Registration::new(&alice("old"), Evaluator::Ot, &mut Context::seeded(2));
    run(&mut registration.unwrap(), &mut Server::new(&world), usize::MAX).0.unwrap();
    world
}

fn assert_over(party: &mut impl Party, message: &[u8]) {
    let cx = &mut Context::seeded(3);
    assert_eq!(party.next(&mut Outbox::new(), cx).err(), Some(Error::OutOfTurn));
    assert_eq!(party.receive(message, cx), Err(Error::OutOfTurn));
}

/// Runs the client to its end, and cuts the last byte from the message numbered `spoil`. Checks that
/// the side that fails then refuses even the whole message. Also returns the number of messages.
fn run<C: Party, S: Party>(
    client: &mut C,
    server: &mut S,
    spoil: usize,
) -> (Result<C::Output, Error>, usize) {
    fn deliver(to: &mut impl Party, message: &[u8], spoiled: bool) -> Result<(), Error> {
        let arrived = &message[..message.len() - usize::from(spoiled)];
        to.receive(arrived, &mut Context::seeded(4)).inspect_err(|_| assert_over(to, message))
    }
    let (cx, mut outboxes) = (&mut Context::seeded(5), [Outbox::new(), Outbox::new()]);
    for count in 0.. {
        let steps = client
            .next(&mut outboxes[0], cx)
            .and_then(|step| Ok((step, server.next(&mut outboxes[1], cx)?)));
        let delivered = match steps {
            Ok((Step::Done(output), _)) => return (Ok(output), count),
            Ok((Step::Send, _)) => deliver(server, outboxes[0].message(), count == spoil),
            Ok((Step::Receive, _)) => deliver(client, outboxes[1].message(), count == spoil),
            Err(error) => Err(error),
        };
        if let Err(error) = delivered {
            return (Err(error), count);
        }
    }
    unreachable!()
}

#[test]
fn one_party_logs_in_sends_data_and_changes_the_password() {
    let (world, new) = (&registered(), alice("new"));
    let last = FollowUp::ChangePassword(&new);
    let mut script = Requests { requests: &[b"a", b"", b"bc"], last, replies: Vec::new() };
    let (mut talking, mut server) = (client("old", &mut script), Server::new(world));
    assert_eq!(server.phase(), Phase::Start);
    let changed = run(&mut talking, &mut server, usize::MAX).0.unwrap().changed.unwrap();
    assert_over(&mut talking, &[]);
    assert_eq!(script.replies, [&b"aa"[..], b"", b"bcbc"]);
    assert_eq!(server.phase(), Phase::Over);
    let successes = [Request::Register, Request::Login, Request::ChangePassword];
    assert_eq!(*world.successes.borrow(), successes);

    let log_in = |password| {
        let (script, mut server) = (Once::new(FollowUp::End, &mut []), Server::new(world));
        let result = run(&mut client(password, script), &mut server, usize::MAX).0;
        (result, server.phase(), server.exchange().is_some())
    };
    let (finished, Phase::Idle, false) = log_in("new") else { panic!("no idle session") };
    assert_eq!(finished.unwrap().logged_in.export_key.expose(), changed.export_key.expose());
    assert!(matches!(log_in("old"), (Err(Error::Denied), Phase::Over, true)));
}

#[test]
fn a_fault_in_any_message_ends_the_side_that_sees_it() {
    let new = alice("new");
    let attempt = |spoil| {
        let last = FollowUp::ChangePassword(&new);
        let script = Requests { requests: &[b"a"], last, replies: Vec::new() };
        run(&mut client("old", script), &mut Server::new(&registered()), spoil)
    };
    let (whole, messages) = attempt(usize::MAX);
    assert!(whole.is_ok() && messages == 10);
    for spoil in 0..messages {
        let (result, ended_at) = attempt(spoil);
        assert!(result.is_err() && ended_at == spoil, "message {spoil}");
    }
}

#[test]
fn data_and_replies_beyond_their_limits_are_errors() {
    let world = &registered();
    let send = |data: &[u8], capacity: usize| {
        let mut buffer = vec![0; capacity];
        let mut script = Once::new(FollowUp::Send(data), &mut buffer);
        let result = run(&mut client("old", &mut script), &mut Server::new(world), usize::MAX).0;
        result.map(|_| script.reply().to_vec())
    };
    assert_eq!(send(b"ab", 4), Ok(b"abab".to_vec()));
    assert_eq!(send(b"ab", 3), Err(Error::TooLong("sealed message")));
    assert_eq!(send(&[0; MAX_DATA + 1], 0), Err(Error::TooLong("data")));
    assert_eq!(send(&[0; MAX_DATA / 2 + 1], 0), Err(Error::TooLong("data")));
}

#[test]
fn a_failed_decryption_ends_a_tunnel_and_a_change_of_password() {
    let (mut world, cx) = (&registered(), &mut Context::seeded(6));
    let (mut exchange, outbox) = (world.exchange(None).unwrap(), &mut Outbox::new());
    let mut login = Login::new(&alice("old"), Evaluator::Ot, cx).unwrap();
    while !matches!(Kind::of(outbox.message()), Some(Kind::ServerProof)) {
        login.next(outbox, cx).unwrap();
        exchange.receive(outbox.message(), cx).unwrap();
        exchange.next(outbox, cx).unwrap();
        login.receive(outbox.message(), cx).unwrap();
    }
    let Ok(Step::Done(Outcome::LoggedIn(session))) = exchange.next(outbox, cx) else { panic!() };

    // Each of the four messages goes to a `Tunnel` or to a `PasswordChange`.
    for spoil in 0..4 {
        let (mut channel, key) = (Channel::client(session.key()), session.key());
        let mut registration = Registration::new(&alice("new"), Evaluator::Ot, cx).unwrap();
        let exchange = world.exchange(Some(&session)).unwrap();
        let mut change = PasswordChange::new(exchange, &session, Channel::server(key));
        let (result, _) = run(&mut channel.tunnel(&mut registration), &mut change, spoil);
        assert!(matches!(result, Err(Error::DecryptionFailed | Error::Length(Kind::Sealed))));
    }
}
