//! What a host and its device say to each other. `docs/protocol.md` specifies it.

mod agreement;
mod query;

pub use agreement::{Agreement, SpecialField, SpecialOp};
pub use query::{FieldOp, Query};

use crate::opaque::Suite;
use crate::oprf::Evaluator;
use crate::prf::{Input, Length};
use crate::wire::{Compose, Kind, Reader};
use crate::{Error, Outbox, Secret};

/// What a device's counter counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Unit {
    /// Executed instructions, which is all that an emulator can count.
    Instructions = 0,
    /// Clock cycles of real hardware.
    Cycles = 1,
}

/// A device's answer to a greeting. It also sends one at boot, with a nonce of zeros.
pub struct Info<'a> {
    pub nonce: [u8; 8],
    pub unit: Unit,
    pub board: &'a [u8],
}

impl<'a> Info<'a> {
    pub fn write(&self, outbox: &mut Outbox) {
        outbox.start(Kind::Info).put(&self.nonce).put(&[self.unit as u8]).put(self.board);
    }

    pub fn read(message: &'a [u8]) -> Result<Self, Error> {
        let mut reader = Reader::open(message, Kind::Info)?;
        let nonce = *reader.array()?;
        let unit = match reader.u8()? {
            0 => Unit::Instructions,
            1 => Unit::Cycles,
            _ => return Err(Error::Unsupported("unit of the device's counter")),
        };
        Ok(Self { nonce, unit, board: reader.rest() })
    }
}

/// The most bytes that [`Command::Send`] carries, and that its reply may have.
pub const MAX_SEND: usize = 1024;

/// A name and password from the host, which stands in for a keypad.
#[derive(Clone, Copy)]
pub struct Account<'a> {
    pub suite: Suite,
    pub evaluator: Evaluator,
    pub name: &'a str,
    pub password: &'a [u8],
}

/// Work for a device.
pub enum Command<'a> {
    /// Registers with an invitation, and answers with nothing.
    Register(Account<'a>, &'a [u8; 16]),
    /// Answers with the session key's fingerprint.
    Login(Account<'a>),
    /// Logs in and sends data through the channel. Answers with the fingerprint, then the reply.
    Send(Account<'a>, &'a [u8]),
    /// Logs in and sets a new password. Answers with the fingerprint.
    ChangePassword(Account<'a>, &'a [u8]),
    /// Runs the OPRF's client, and answers with the curve. The flag asks for the portable twin.
    Oprf(Evaluator, Input, bool),
    /// Answers a query. The flag asks for the portable twin.
    Query(Query<'a>, bool),
    /// Takes part in a key agreement. The flag asks for the portable twin.
    Agreement(Agreement<'a>, bool),
}

impl<'a> Command<'a> {
    pub fn account(&self) -> Option<&Account<'a>> {
        match self {
            Self::Register(account, _)
            | Self::Login(account)
            | Self::Send(account, _)
            | Self::ChangePassword(account, _) => Some(account),
            _ => None,
        }
    }

    /// Names, passwords and data must be within their limits.
    pub fn write(&self, outbox: &mut Outbox) {
        outbox.start(Kind::Command);
        let mut account = |code: u8, account: &Account, last: &[u8]| {
            let Account { suite, evaluator, name, password } = *account;
            outbox.put(&[code, evaluator.code(), suite as u8, name.len() as u8]);
            outbox.put(name.as_bytes()).put_u16(password.len()).put(password).put(last);
        };
        match self {
            Self::Register(details, invitation) => account(1, details, *invitation),
            Self::Login(details) => account(2, details, &[]),
            Self::Send(details, data) => account(5, details, data),
            Self::ChangePassword(details, password) => account(6, details, password),
            Self::Oprf(evaluator, input, portable) => {
                write_input(outbox.put(&[3, u8::from(*portable), evaluator.code()]), input);
            }
            Self::Query(query, portable) => query.write(outbox.put(&[4, u8::from(*portable)])),
            Self::Agreement(agreement, portable) => agreement.write(*portable, outbox),
        }
    }

    pub fn read(message: &'a [u8]) -> Result<Self, Error> {
        let mut reader = Reader::open(message, Kind::Command)?;
        let [code, option] = *reader.array()?;
        let mut account = || -> Result<Account<'a>, Error> {
            let [suite, length] = *reader.array()?;
            let name = crate::opaque::limits::check_name(reader.bytes(length.into())?)?;
            let length = reader.u16()?;
            let (suite, evaluator) = (Suite::from_code(suite)?, Evaluator::from_code(option)?);
            Ok(Account { suite, evaluator, name, password: reader.bytes(length)? })
        };
        match code {
            1 => Ok(Self::Register(account()?, reader.last()?)),
            2 => account().and_then(|account| reader.end().map(|()| Self::Login(account))),
            5 => Ok(Self::Send(account()?, reader.rest())),
            6 => Ok(Self::ChangePassword(account()?, reader.rest())),
            3 => Ok(Self::Oprf(
                Evaluator::from_code(reader.u8()?)?,
                read_input(reader)?,
                option != 0,
            )),
            4 => Ok(Self::Query(Query::read(reader)?, option != 0)),
            0x20..0x30 => Ok(Self::Agreement(Agreement::read(code, reader)?, option != 0)),
            _ => Err(Error::Unsupported("command")),
        }
    }
}

fn write_input<'o>(outbox: &'o mut Outbox, input: &Input) -> &'o mut Outbox {
    outbox.put_u16(input.length().bits()).put(input.bytes.expose())
}

fn read_input(mut reader: Reader) -> Result<Input, Error> {
    Ok(Input::from_bytes(Length::new(reader.u16()?)?, Secret::from(*reader.last()?)))
}

/// What a command cost. It ends an answer, after the result.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// In the device's [`Unit`], without time spent on the link.
    pub count: u64,
    pub stack_bytes: u32,
}

impl Cost {
    pub fn append(&self, answer: &mut Outbox) {
        answer.put(&self.count.to_le_bytes()).put(&self.stack_bytes.to_le_bytes());
    }

    /// Splits an answer into its result and its cost.
    pub fn split(answer: &[u8]) -> Result<(&[u8], Self), Error> {
        let short = Error::Length(Kind::Answer);
        let (rest, stack) =
            Reader::open(answer, Kind::Answer)?.rest().split_last_chunk().ok_or(short)?;
        let (result, count) = rest.split_last_chunk().ok_or(short)?;
        Ok((
            result,
            Self { count: u64::from_le_bytes(*count), stack_bytes: u32::from_le_bytes(*stack) },
        ))
    }
}
