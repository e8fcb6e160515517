//! What to do next with one message, without any I/O.

use core::time::Duration;

use velu_core::channel::MAX_DATA;
use velu_core::conversation::{FollowUp, Script};
use velu_core::opaque::{SessionKey, Ticket};
use velu_core::wire::FrameError;
use velu_core::{Context, Refusal};

use super::{Limits, Storage};
use crate::Error;

/// How long to believe that a server issues no tickets. Asking it again costs a login.
const TICKETS_OFF: Duration = Duration::from_secs(86_400);

/// A message that the server has answered.
#[derive(Debug)]
#[non_exhaustive]
pub struct Delivered<'a> {
    /// The answer.
    pub reply: &'a [u8],
    /// The key of the session that carried it.
    pub session_key: SessionKey,
    /// Whether a ticket opened that session, and not the password.
    pub resumed: bool,
}

/// Why a driver has stopped trying. The message may have arrived all the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Stopped<E> {
    /// Trying again would not mend this, as with a wrong password. A refusal can be forged, though.
    #[error(transparent)]
    Failed(Error<E>),
    /// This was the last of its tries, or the server asked for too long a wait.
    #[error("gave up for now: {0}")]
    GaveUp(Error<E>),
    /// It needs a login, and too many have failed. It will try one after this long.
    #[error("too many logins have failed; the next is due in {} s", .0.as_secs())]
    LoginsSpent(Duration),
    /// It needs a login, and could not store that it was about to try one.
    #[error("the count of logins cannot be stored")]
    NotStored,
}

/// One message on its way. It is also the script of each conversation that carries it.
pub(super) struct Delivery<'a, 'b, S> {
    request: &'a [u8],
    reply: &'b mut [u8],
    /// The reply's length, once it has come.
    replied: Option<usize>,
    storage: &'a mut S,
    limits: Limits,
    now: Duration,
    failures: u32,
    /// Whether the server has just refused the ticket.
    needs_login: bool,
    was_login: bool,
    /// The debt before this connection's login was counted, until that succeeds.
    debt_before: Option<Duration>,
    asks_ticket: bool,
    /// When the server last said that it issues none.
    tickets_were_off: &'a mut Option<Duration>,
}

impl<'a, 'b, S: Storage> Delivery<'a, 'b, S> {
    pub fn new<E>(
        (request, reply): (&'a [u8], &'b mut [u8]),
        (storage, tickets_were_off): (&'a mut S, &'a mut Option<Duration>),
        limits: Limits,
        now: Duration,
    ) -> Result<Self, Stopped<E>> {
        if request.len() > MAX_DATA {
            return Err(Stopped::Failed(velu_core::Error::TooLong("data").into()));
        }
        Ok(Self {
            request,
            reply,
            replied: None,
            storage,
            limits,
            now,
            failures: 0,
            needs_login: false,
            was_login: false,
            debt_before: None,
            asks_ticket: false,
            tickets_were_off,
        })
    }

    /// The ticket for the next connection. Without one, that is for a login, and there is room for it.
    pub fn plan<E>(&mut self) -> Result<Option<Ticket>, Stopped<E>> {
        // A refusal can be forged, so the ticket is tried again after any other failure.
        let ticket = self.storage.ticket().filter(|_| !self.needs_login);
        (self.was_login, self.needs_login, self.debt_before) = (ticket.is_none(), false, None);
        let is_recent = |time: Duration| time.abs_diff(self.now) < TICKETS_OFF;
        self.asks_ticket = self.was_login && !self.tickets_were_off.is_some_and(is_recent);
        if self.was_login {
            let debt = self.debt()?;
            let wait = self.limits.until_login(debt);
            if !wait.is_zero() {
                return Err(Stopped::LoginsSpent(wait));
            }
        }
        Ok(ticket)
    }

    fn debt<E>(&mut self) -> Result<Duration, Stopped<E>> {
        let end = self.storage.failures_end();
        let debt = self.limits.debt(end, self.now);
        if self.now.saturating_add(debt) < end {
            // The clock has gone back.
            self.store_debt(debt)?;
        }
        Ok(debt)
    }

    fn store_debt<E>(&mut self, debt: Duration) -> Result<(), Stopped<E>> {
        self.storage.store_failures_end(self.now.saturating_add(debt)).or(Err(Stopped::NotStored))
    }

    /// Counts a login, once it has a connection.
    pub fn count_login<E>(&mut self) -> Result<(), Stopped<E>> {
        let debt = self.debt()?;
        self.debt_before = Some(debt);
        self.store_debt(debt.saturating_add(self.limits.login_interval))
    }

    /// Takes back the count of a login whose server has proved itself. Earlier failures stay counted:
    /// whoever caused them can also let a login through.
    fn refund_login(&mut self) {
        if let Some(debt) = self.debt_before.take() {
            // If this is lost, the login is forgotten in time.
            let _ = self.store_debt::<()>(debt);
        }
    }

    /// How long to wait before the next connection.
    pub fn failed<E>(
        &mut self,
        error: Error<E>,
        retry_after: Option<Duration>,
        cx: &mut Context,
    ) -> Result<Duration, Stopped<E>> {
        let refusal = match error {
            Error::Protocol(velu_core::Error::Refused(refusal)) => Some(refusal),
            _ => None,
        };
        // Each of these changes the plan, and so cannot come twice in a row.
        if refusal == Some(Refusal::BadTicket) && !self.was_login {
            self.needs_login = true;
            return Ok(Duration::ZERO);
        }
        if refusal == Some(Refusal::TicketsOff) && self.asks_ticket {
            (self.needs_login, *self.tickets_were_off) = (true, Some(self.now));
            return Ok(Duration::ZERO);
        }
        if !may_pass(&error) {
            return Err(Stopped::Failed(error));
        }
        self.failures += 1;
        let asked = retry_after.filter(|_| refusal == Some(Refusal::Throttled)).unwrap_or_default();
        if self.failures >= self.limits.tries || asked > self.limits.longest_wait {
            return Err(Stopped::GaveUp(error));
        }
        let wait = self.limits.wait(self.failures, cx).max(asked);
        self.now = self.now.saturating_add(wait);
        Ok(wait)
    }

    pub fn done(self, session_key: SessionKey) -> Delivered<'b> {
        let reply = &self.reply[..self.replied.unwrap_or(0)];
        Delivered { reply, session_key, resumed: !self.was_login }
    }
}

/// Whether the link or the server's load may be the cause.
fn may_pass<E>(error: &Error<E>) -> bool {
    use velu_core::Error::{Denied, Memory, Refused, TooLong, Unsupported};

    match error {
        Error::Protocol(Refused(refusal)) => matches!(
            refusal,
            Refusal::BadMessage
                | Refusal::Busy
                | Refusal::Unavailable
                | Refusal::Throttled
                | Refusal::DatabaseLost
                | Refusal::BackendDown
                | Refusal::BackendSlow
                | Refusal::BackendFailed
        ),
        Error::Protocol(Denied | Memory | TooLong(_) | Unsupported(_))
        | Error::Frame(FrameError::Version(_)) => false,
        _ => true,
    }
}

impl<S: Storage> Script for Delivery<'_, '_, S> {
    fn follow_up(&mut self) -> FollowUp<'_> {
        // It is first asked when a login has succeeded.
        self.refund_login();
        match self.replied {
            Some(_) => FollowUp::End,
            None if self.asks_ticket => FollowUp::GetTicket,
            None => FollowUp::Send(self.request),
        }
    }

    fn has_follow_up(&self) -> bool {
        true
    }

    fn accept_reply(&mut self, reply: &[u8]) -> Result<(), velu_core::Error> {
        let kept = self.reply.get_mut(..reply.len()).ok_or(velu_core::Error::TooLong("reply"))?;
        kept.copy_from_slice(reply);
        self.replied = Some(reply.len());
        Ok(())
    }

    fn accept_ticket(&mut self, ticket: Ticket) -> Result<(), velu_core::Error> {
        // The message can go without it.
        let _ = self.storage.store_ticket(&ticket);
        self.asks_ticket = false;
        Ok(())
    }
}

/// A wait, as `embedded-hal` takes it.
pub(super) fn milliseconds(wait: Duration) -> u32 {
    wait.as_millis().try_into().unwrap_or(u32::MAX)
}
