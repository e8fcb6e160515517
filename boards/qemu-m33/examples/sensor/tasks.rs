//! What the sensor does with its one connection. Neither a lost message nor a cut in the power can
//! leave it without a password that the server has.

use embedded_io::ErrorKind;
use semihosting::{eprintln, io};
use velu_board_support::emulated::example::Radio;
use velu_firmware::velu_core::conversation::{Client, FollowUp, Once, Resumption, WithTicket};
use velu_firmware::velu_core::opaque::{Credentials, Enrolment, EnrolmentCode, Realm, Ticket};
use velu_firmware::velu_core::oprf::Evaluator;
use velu_firmware::velu_core::{Context, Error, Party, Refusal};
use velu_firmware::{Buffers, Error::Protocol};

use crate::flash::{Flash, Task};

const REALM: &str = "sensors.example.com";
const READING: &[u8] = b"21.5";
/// A false server tests one password in each attempt, and nobody else counts those.
const MAX_ATTEMPTS: u8 = 20;
/// After that, the wakes between two attempts. An outage spends attempts too, so they must come back.
const REST: u8 = 5;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Velu(#[from] velu_firmware::Error<ErrorKind>),
    #[error("the hardware failed: {0}")]
    Hardware(#[from] io::Error),
    #[error("it has made too many attempts, and rests")]
    Resting,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Velu(error.into())
    }
}

pub struct Sensor<'a> {
    pub name: &'a str,
    pub code: EnrolmentCode,
    pub flash: Flash,
    pub radio: Radio,
    pub buffers: &'a mut Buffers,
    pub cx: &'a mut Context<'static>,
}

// The tasks are never inlined, so that one party at a time takes stack.
impl Sensor<'_> {
    pub fn work(&mut self) -> Result<(), Failure> {
        let (task, may_try) = (self.flash.task(), *self.flash.attempts() < MAX_ATTEMPTS);
        if !may_try {
            let attempts = self.flash.attempts();
            *attempts =
                if *attempts < MAX_ATTEMPTS + REST - 1 { *attempts + 1 } else { MAX_ATTEMPTS - 1 };
            self.flash.save()?;
        }
        let result = match (task, self.flash.ticket()) {
            // Even a ticket that was refused may be good, since anyone can forge a refusal.
            (_, Some(ticket)) if task == Task::Resume || !may_try => self.resume(&ticket),
            _ if !may_try => Err(Failure::Resting),
            (Task::Store, _) => self.store_password(),
            (Task::Settle | Task::LogIn | Task::Resume, _) => self.log_in(),
        };
        if let Some(wait) = self.buffers.retry_after() {
            eprintln!("sensor: a real one would now sleep for {} seconds", wait.as_secs());
        }
        result
    }

    fn run<P: Party>(&mut self, party: &mut P) -> Result<P::Output, Failure> {
        Ok(velu_firmware::run(party, &mut self.radio, self.buffers, self.cx)?)
    }

    fn credentials(&self, password: &[u8]) -> Result<Credentials, Error> {
        Credentials::in_realm(self.code.suite(), Realm::new(REALM)?, self.name, password)
    }

    /// Counts the attempt, and notes what to do if it is never heard of again.
    fn begin_attempt(&mut self, next: Task) -> io::Result<()> {
        *self.flash.attempts() += 1;
        self.flash.set_task(next);
        self.flash.save()
    }

    #[inline(never)]
    fn resume(&mut self, ticket: &Ticket) -> Result<(), Failure> {
        let mut buffer = [0; 64];
        let mut script = Once::new(FollowUp::Send(READING), &mut buffer);
        let result = self.run(&mut Resumption::new(ticket, &mut script));
        if let Err(Failure::Velu(Protocol(Error::Refused(Refusal::BadTicket)))) = result
            && self.flash.task() == Task::Resume
        {
            self.flash.set_task(Task::LogIn);
            self.flash.save()?;
        }
        result?;
        eprintln!("sensor: resumed, and the backend says: {}", script.reply().escape_ascii());
        Ok(())
    }

    /// Gets a ticket. While settling, that also shows that the server has the new password.
    #[inline(never)]
    fn log_in(&mut self) -> Result<(), Failure> {
        let task = self.flash.task();
        let password = self.flash.password().filter(|_| task != Task::Settle);
        let credentials = self.credentials(password.unwrap_or(self.flash.new_password()))?;
        self.begin_attempt(task)?;
        let mut script = WithTicket::new(Once::new(FollowUp::End, &mut []));
        let result = {
            let mut client = Client::new(&credentials, Evaluator::Ot, &mut script, self.cx);
            self.run(client.as_mut().map_err(|error| *error)?)
        };
        if let Some(ticket) = &script.ticket {
            if task == Task::Settle {
                self.flash.adopt_new_password();
            }
            self.flash.set_ticket(ticket);
            self.flash.set_task(Task::Resume);
            *self.flash.attempts() = 0;
        } else if let (Task::Settle, Err(Failure::Velu(Protocol(Error::Denied)))) = (task, &result)
        {
            self.flash.set_task(Task::Store);
        }
        self.flash.save()?;
        result?;
        eprintln!("sensor: logged in, and kept a ticket");
        Ok(())
    }

    fn store_password(&mut self) -> Result<(), Failure> {
        self.begin_attempt(Task::Settle)?;
        let result =
            if self.flash.password().is_some() { self.change_password() } else { self.enrol() };
        match result {
            Ok(()) => {
                self.flash.adopt_new_password();
                self.flash.set_task(Task::Resume);
                *self.flash.attempts() = 0;
            }
            // The last two are what it hears if an earlier upload has arrived late.
            Err(Failure::Velu(Protocol(
                Error::OutcomeUnknown | Error::Denied | Error::Refused(Refusal::BadInvitation),
            ))) => {}
            Err(_) => self.flash.set_task(Task::Store),
        }
        self.flash.save()?;
        result
    }

    #[inline(never)]
    fn enrol(&mut self) -> Result<(), Failure> {
        let credentials = self.credentials(self.flash.new_password())?;
        let mut enrolment = Enrolment::new(&credentials, &self.code, Evaluator::Ot, self.cx);
        self.run(enrolment.as_mut().map_err(|error| *error)?)?;
        eprintln!("sensor: enrolled as {}", self.name);
        Ok(())
    }

    #[inline(never)]
    fn change_password(&mut self) -> Result<(), Failure> {
        let old = self.credentials(self.flash.password().unwrap_or_default())?;
        let new = self.credentials(self.flash.new_password())?;
        let script = Once::new(FollowUp::ChangePassword(&new), &mut []);
        let mut client = Client::new(&old, Evaluator::Ot, script, self.cx);
        self.run(client.as_mut().map_err(|error| *error)?)?;
        eprintln!("sensor: changed its password");
        Ok(())
    }
}
