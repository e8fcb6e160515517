//! A real client and a real server, with a link that spoils their messages. The first byte of input
//! picks the exchange, and each five after it make an edit: which message, how, where, and a value.

#![no_main]

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::{Arc, LazyLock};

use velu_core::conversation::{self, Application, FollowUp, Once, Resumption, WithTicket};
use velu_core::opaque::compact::{self, RECORD_BYTES, Storage};
use velu_core::opaque::server::{
    Accounts, AnswerBudget, Attempt, Exchange, Record, Session, Setup, StoredTicket,
};
use velu_core::opaque::{
    Credentials, Enrolment, EnrolmentCode, Invitation, Login, Preparation, Realm, Registration,
    Suite, Ticket,
};
use velu_core::oprf::{Evaluator, Window};
use velu_core::{Context, Error, MAX_MESSAGE, Outbox, Party, Refusal, Step};

const SEED: [u8; 32] = [9; 32];
const SUITES: [Suite; 4] = [Suite::Compact, Suite::Hybrid, Suite::Rfc9807, Suite::Default];
static SETUP: LazyLock<Arc<Setup>> = LazyLock::new(|| Setup::new(SEED.into()).into());
static RECORDS: LazyLock<[Vec<u8>; 4]> = LazyLock::new(|| {
    SUITES.map(|suite| {
        let (store, cx) = (Store::default(), &mut Context::from_seed(&[1; 32].into()));
        let client = Registration::new(&credentials(suite), Evaluator::Ot, cx).unwrap();
        Link::new(conversation::Server::new(&store), &[]).run(client, cx).unwrap();
        store.record.take()
    })
});

/// A ticket of the `compact` account, as each side keeps it.
static TICKET: LazyLock<(Ticket, StoredTicket)> = LazyLock::new(|| {
    let store = Store { record: RECORDS[0].clone().into(), ..Store::default() };
    let ticket =
        get_ticket(&credentials(SUITES[0]), &mut Link::new(conversation::Server::new(&store), &[]));
    (ticket.unwrap(), store.ticket.take().unwrap())
});

fn get_ticket(credentials: &Credentials, link: &mut Link<impl Party>) -> Option<Ticket> {
    let cx = &mut Context::from_seed(&[2; 32].into());
    let mut script = WithTicket::new(Once::new(FollowUp::End, &mut []));
    link.run(conversation::Client::new(credentials, Evaluator::Ot, &mut script, cx).unwrap(), cx);
    script.ticket
}

fn credentials(suite: Suite) -> Credentials {
    Credentials::for_suite(suite, "a", b"b").unwrap()
}

/// What is kept of the one account.
#[derive(Default)]
struct Store {
    /// Empty until it has one.
    record: RefCell<Vec<u8>>,
    invitation: Option<Vec<u8>>,
    ticket: RefCell<Option<StoredTicket>>,
}

impl Accounts for &Store {
    fn admit(&mut self, _: &Attempt) -> Result<(), Refusal> {
        Ok(())
    }

    fn find(&mut self, _: &str) -> Result<Option<Record>, Refusal> {
        Ok(Record::from_bytes(&self.record.borrow()))
    }

    fn create(&mut self, _: &Attempt, record: &Record) -> Result<(), Refusal> {
        assert!(self.record.replace(record.to_bytes().to_vec()).is_empty());
        Ok(())
    }

    fn replace(&mut self, _: &str, _: &Record, new: &Record) -> Result<bool, Refusal> {
        Ok(!self.record.replace(new.to_bytes().to_vec()).is_empty())
    }

    fn charge(&mut self, _: &Attempt) -> Result<(), Refusal> {
        Ok(())
    }

    fn refund(&mut self) {}

    fn answer_budget(&mut self) -> Option<&mut dyn AnswerBudget> {
        Some(self)
    }

    fn find_invitation(&mut self, _: &str) -> Result<Option<Vec<u8>>, Refusal> {
        Ok(self.invitation.clone())
    }

    fn enrol(&mut self, user: &str, _: &[u8], record: &Record) -> Result<(), Refusal> {
        assert!(user == "a" && self.record.replace(record.to_bytes().to_vec()).is_empty());
        Ok(())
    }

    fn store_ticket(&mut self, ticket: &StoredTicket, _: &Record) -> Result<bool, Refusal> {
        assert!(self.ticket.replace(Some(ticket.clone())).is_none(), "a second ticket");
        Ok(true)
    }

    fn find_ticket(&mut self, _: &[u8; 16]) -> Result<Option<StoredTicket>, Refusal> {
        Ok(self.ticket.borrow().clone())
    }
}

impl AnswerBudget for &Store {
    fn charge_answer(&mut self, _: &Attempt) -> Result<(), Refusal> {
        Ok(())
    }

    fn refund_answer(&mut self) {}
}

impl Application for &Store {
    type Accounts = Self;

    fn exchange(&mut self, _: Option<&Session>) -> Result<Exchange<Self>, Refusal> {
        Ok(Exchange::new(SETUP.clone(), *self, ()))
    }

    fn answer(&mut self, _: &Session, data: &[u8]) -> Result<Vec<u8>, Error> {
        Ok(data.into())
    }
}

impl Storage for Store {
    fn find(&mut self, _: &str) -> Result<Option<&[u8; RECORD_BYTES]>, Refusal> {
        Ok(self.record.get_mut().first_chunk())
    }

    fn admit_registration(&mut self, _: &str, _: Option<&Invitation>) -> Result<(), Refusal> {
        self.record.get_mut().is_empty().then_some(()).ok_or(Refusal::NameTaken)
    }

    fn store(&mut self, _: &str, record: &[u8; RECORD_BYTES]) -> Result<(), Refusal> {
        self.record.replace(record.into());
        Ok(())
    }

    fn charge_answer(&mut self, _: &str) -> Result<(), Refusal> {
        Ok(())
    }

    fn charge_guess(&mut self, _: &str) -> Result<(), Refusal> {
        Ok(())
    }

    fn refund_guess(&mut self, _: &str) {}

    fn refund_answer(&mut self, _: &str) {}
}

struct Link<'a, S> {
    server: S,
    edits: &'a [[u8; 5]],
    /// Every message so far, as it was sent.
    history: Vec<Vec<u8>>,
    replies: VecDeque<Vec<u8>>,
}

impl<'a, S: Party> Link<'a, S> {
    fn new(server: S, edits: &'a [[u8; 5]]) -> Self {
        Self { server, edits, history: Vec::new(), replies: VecDeque::new() }
    }

    fn carry(&mut self, message: &[u8]) -> Vec<u8> {
        let (number, mut message) = (self.history.len(), message.to_vec());
        self.history.push(message.clone());
        for &[_, how, low, high, value] in
            self.edits.iter().filter(|edit| usize::from(edit[0]) == number)
        {
            let at = usize::from(u16::from_le_bytes([low, high]));
            let tail = message.iter_mut().skip(at);
            match how % 4 {
                0 => tail.take(1).for_each(|byte| *byte ^= value),
                1 => tail.take(usize::from(how)).for_each(|byte| *byte = value),
                2 => message.resize(at % (MAX_MESSAGE + 1), value),
                _ => message.clone_from(&self.history[at % self.history.len()]),
            }
        }
        message
    }

    /// The server is stepped even after an error, as a careless transport would.
    fn run<C: Party>(&mut self, mut client: C, cx: &mut Context) -> Option<C::Output> {
        let mut outbox = Outbox::new();
        loop {
            match client.next(&mut outbox, cx).ok()? {
                Step::Send => {
                    let message = self.carry(outbox.message());
                    let _ = self.server.receive(&message, cx);
                    while let Ok(Step::Send) = self.server.next(&mut outbox, cx) {
                        let reply = self.carry(outbox.message());
                        self.replies.push_back(reply);
                    }
                }
                Step::Receive => client.receive(&self.replies.pop_front()?, cx).ok()?,
                Step::Done(output) => return Some(output),
            }
        }
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&choice, edits)) = data.split_first() else { return };
    let (index, what, edits) = (usize::from(choice % 4), choice / 4 % 11, edits.as_chunks().0);
    let (credentials, cx) = (credentials(SUITES[index]), &mut Context::from_seed(&[0; 32].into()));
    let before = if matches!(what, 0 | 1 | 8) { Vec::new() } else { RECORDS[index].clone() };
    let code = EnrolmentCode::random(SUITES[index], cx).ok();
    let mut store = Store {
        record: before.clone().into(),
        invitation: code.as_ref().map(|code| SETUP.seal_invitation("a", code, cx).unwrap()),
        ticket: (what == 10).then(|| TICKET.1.clone()).into(),
    };
    let registration = Registration::new(&credentials, Evaluator::Ot, cx).unwrap();
    let login = Login::new(&credentials, Evaluator::Ot, cx).unwrap();
    let (seed, mut buffer) = (SEED.into(), [0; 8]);
    if let 1 | 2 = what {
        let mut link = Link::new(compact::Server::new(&seed, Realm::default(), &mut store), edits);
        let _ = if what == 1 {
            link.run(registration, cx).is_some()
        } else {
            link.run(login, cx).is_some()
        };
    } else {
        let mut link = Link::new(conversation::Server::new(&store), edits);
        let mut converse = |follow_up, link: &mut Link<_>, cx: &mut Context| {
            let client = conversation::Client::new(
                &credentials,
                Evaluator::Ot,
                Once::new(follow_up, &mut buffer),
                cx,
            );
            link.run(client.unwrap(), cx).is_some()
        };
        let _ = match what {
            0 => link.run(registration, cx).is_some(),
            3 => converse(FollowUp::Send(b"data"), &mut link, cx),
            4 => converse(FollowUp::ChangePassword(&credentials), &mut link, cx),
            5 => link
                .run(Preparation::new(cx), cx)
                .and_then(|prepared| Login::prepared(&credentials, prepared, cx).ok())
                .is_some_and(|login| link.run(login, cx).is_some()),
            // OPUS takes seconds, so its link is cut in the second round.
            6 => {
                let edits = [edits, &[[5, 2, 0, 0, 0]]].concat();
                let login = Login::new(&credentials, Evaluator::Opus(Window::One), cx).unwrap();
                Link::new(conversation::Server::new(&store), &edits).run(login, cx).is_some()
            }
            8 => code.is_some_and(|code| {
                let enrolment = Enrolment::new(&credentials, &code, Evaluator::Ot, cx).unwrap();
                link.run(enrolment, cx).is_some()
            }),
            9 => get_ticket(&credentials, &mut link).is_some(),
            10 => {
                let script = Once::new(FollowUp::Send(b"data"), &mut buffer);
                let resumed = link.run(Resumption::new(&TICKET.0, script).asking_name(), cx);
                assert!(index == 0 || resumed.is_none(), "a ticket opened beside another record");
                resumed.is_some()
            }
            _ => link.run(login, cx).is_some(),
        };
    }
    assert!(
        matches!(what, 0 | 1 | 4 | 8) || *store.record.borrow() == before,
        "a login touched the account"
    );
});
