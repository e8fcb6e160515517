//! The work that a host can give a device.

use velu_core::internal::Compose;
use velu_core::internal::opaque::{check_name, realm_bytes, realm_from_bytes};
use velu_core::internal::oprf::{evaluator_code, evaluator_from_code};
use velu_core::opaque::{Realm, Suite};
use velu_core::oprf::Evaluator;
use velu_core::prf::Input;
use velu_core::wire::Reader;
use velu_core::{Error, Outbox};

use crate::input::{read_input, write_input};
use crate::{Agreement, Kind, Query, Size, Task};

/// The most bytes that [`Command::Send`] carries, and that its reply may have.
pub const MAX_SEND: usize = 1024;

/// A name and password from the host, which stands in for a keypad.
#[derive(Clone, Copy)]
pub struct Account<'a> {
    /// The account's suite.
    pub suite: Suite,
    /// How to evaluate the OPRF.
    pub evaluator: Evaluator,
    /// The user's name, in Unicode's normal form C.
    pub name: &'a str,
    /// The password, which is used byte for byte.
    pub password: &'a [u8],
    /// The service, in a suite that has a realm.
    pub realm: Realm,
    /// Whether a `hybrid` login is to use the OTs of the [`Command::Prepare`] just before it.
    pub prepared: bool,
    /// Whether its Argon2id preset is the small one.
    pub small: bool,
}

/// Set beside an account's evaluator for the small preset. Firmware without that refuses the command.
const SMALL: u8 = 0x80;

impl<'a> Account<'a> {
    /// An account in the empty realm, with no OTs prepared.
    pub fn new(suite: Suite, evaluator: Evaluator, name: &'a str, password: &'a [u8]) -> Self {
        Self {
            suite,
            evaluator,
            name,
            password,
            realm: Realm::default(),
            prepared: false,
            small: false,
        }
    }
}

/// Work for a device.
pub enum Command<'a> {
    /// Registers with an invitation, and answers with nothing.
    Register(Account<'a>, &'a [u8; 16]),
    /// Logs in, and answers with the session key's fingerprint.
    Login(Account<'a>),
    /// Logs in and sends data through the channel. Answers with the fingerprint, then the reply.
    Send(Account<'a>, &'a [u8]),
    /// Logs in and sets a new password. Answers with the fingerprint.
    ChangePassword(Account<'a>, &'a [u8]),
    /// Enrols with the random part of a code, and answers with nothing.
    Enrol(Account<'a>, &'a [u8; 24]),
    /// Logs in, sends any data and gets a ticket. Answers with the fingerprint, the ticket after its
    /// length, and the reply.
    GetTicket(Account<'a>, Option<&'a [u8]>),
    /// Resumes and sends any data. Answers with the fingerprint, the name after its length, and the reply.
    Resume {
        /// The ticket's encoding.
        ticket: &'a [u8],
        /// Whether to ask for the account's name, which is otherwise empty.
        asks_name: bool,
        /// What to send.
        data: Option<&'a [u8]>,
    },
    /// Prepares the OTs of a `hybrid` login, and answers with nothing. Only the next command has them.
    Prepare,
    /// Runs the OPRF's client, and answers with the curve.
    Oprf {
        /// How to evaluate the PRF.
        evaluator: Evaluator,
        /// The client's input.
        input: Input,
        /// Whether to compute with the portable twin, rather than the assembly.
        portable: bool,
    },
    /// Answers a query.
    Query {
        /// What is asked.
        query: Query<'a>,
        /// Whether to compute with the portable twin, rather than the assembly.
        portable: bool,
    },
    /// Takes part in a key agreement.
    Agreement {
        /// The device's part.
        agreement: Agreement<'a>,
        /// Whether to compute with the portable twin, rather than the assembly.
        portable: bool,
    },
    /// Works at CSIDH-1024 or CSIDH-2048.
    Large {
        /// Which of the two.
        size: Size,
        /// What to do.
        task: Task<'a>,
        /// Whether to compute with the portable twin, rather than the assembly.
        portable: bool,
    },
}

/// Ends a command with whether it has data, and then that data.
fn write_data(data: Option<&[u8]>, outbox: &mut Outbox) {
    outbox.put(&[data.is_some().into()]).put(data.unwrap_or_default());
}

fn read_data(mut reader: Reader<'_>) -> Result<Option<&[u8]>, Error> {
    Ok((reader.u8()? != 0).then(|| reader.rest()))
}

impl<'a> Command<'a> {
    /// The account that the command is for, if it has one.
    pub fn account(&self) -> Option<&Account<'a>> {
        match self {
            Self::Register(account, _)
            | Self::Enrol(account, _)
            | Self::Login(account)
            | Self::GetTicket(account, _)
            | Self::Send(account, _)
            | Self::ChangePassword(account, _) => Some(account),
            _ => None,
        }
    }

    /// Leaves the message in the outbox. Names, passwords and data must be within their limits.
    pub fn write(&self, outbox: &mut Outbox) {
        outbox.start(Kind::Command);
        let mut account = |code: u8, account: &Account, last: &[u8]| {
            let Account { suite, evaluator, name, password, realm, prepared, small } = *account;
            let option = evaluator_code(evaluator) | if small { SMALL } else { 0 };
            outbox.put(&[code, option, suite as u8, name.len() as u8]);
            outbox.put(name.as_bytes()).put_u16(password.len()).put(password);
            if suite.has_realm() {
                outbox.put(realm_bytes(&realm)).put(&[prepared.into()]);
            }
            outbox.put(last);
        };
        match self {
            Self::Register(details, invitation) => account(1, details, *invitation),
            Self::Login(details) => account(2, details, &[]),
            Self::Send(details, data) => account(5, details, data),
            Self::ChangePassword(details, password) => account(6, details, password),
            Self::Enrol(details, code) => account(8, details, *code),
            Self::GetTicket(details, data) => {
                account(9, details, &[]);
                write_data(*data, outbox);
            }
            Self::Resume { ticket, asks_name, data } => {
                write_data(
                    *data,
                    outbox.put(&[10, (*asks_name).into(), ticket.len() as u8]).put(ticket),
                );
            }
            Self::Prepare => {
                outbox.put(&[7, 0]);
            }
            Self::Oprf { evaluator, input, portable } => {
                write_input(
                    outbox.put(&[3, u8::from(*portable), evaluator_code(*evaluator)]),
                    input,
                );
            }
            Self::Query { query, portable } => query.write(outbox.put(&[4, u8::from(*portable)])),
            Self::Agreement { agreement, portable } => agreement.write(*portable, outbox),
            Self::Large { size, task, portable } => {
                task.write(outbox.put(&[0x30, u8::from(*portable), *size as u8]))
            }
        }
    }

    /// Checks and decodes the message.
    pub fn read(message: &'a [u8]) -> Result<Self, Error> {
        let mut reader = Reader::open(message, Kind::Command)?;
        // The option is an account's evaluator, or else whether a name or the portable twin is wanted.
        let [code, option] = *reader.array()?;
        let portable = option != 0;
        let mut account = || -> Result<Account<'a>, Error> {
            let [suite, length] = *reader.array()?;
            let name = check_name(reader.bytes(length.into())?)?;
            let length = reader.u16()?;
            let (suite, evaluator) =
                (Suite::from_code(suite)?, evaluator_from_code(option & !SMALL)?);
            let account = Account::new(suite, evaluator, name, reader.bytes(length)?);
            let account = Account { small: option & SMALL != 0, ..account };
            if !suite.has_realm() {
                return Ok(account);
            }
            Ok(Account {
                realm: realm_from_bytes(*reader.array()?),
                prepared: reader.u8()? != 0,
                ..account
            })
        };
        match code {
            1 => Ok(Self::Register(account()?, reader.last()?)),
            2 => account().and_then(|account| reader.end().map(|()| Self::Login(account))),
            5 => Ok(Self::Send(account()?, reader.rest())),
            6 => Ok(Self::ChangePassword(account()?, reader.rest())),
            7 => reader.end().map(|()| Self::Prepare),
            8 => Ok(Self::Enrol(account()?, reader.last()?)),
            9 => Ok(Self::GetTicket(account()?, read_data(reader)?)),
            10 => {
                let ticket = reader.u8().and_then(|length| reader.bytes(length.into()))?;
                Ok(Self::Resume { ticket, asks_name: option != 0, data: read_data(reader)? })
            }
            3 => Ok(Self::Oprf {
                evaluator: evaluator_from_code(reader.u8()?)?,
                input: read_input(reader)?,
                portable,
            }),
            4 => Ok(Self::Query { query: Query::read(reader)?, portable }),
            0x20..0x30 => {
                Ok(Self::Agreement { agreement: Agreement::read(code, reader)?, portable })
            }
            0x30 => Task::read(reader).map(|(size, task)| Self::Large { size, task, portable }),
            _ => Err(Error::Unsupported("command")),
        }
    }
}
