//! What the sensor keeps across a reset.

use semihosting::fs::File;
use semihosting::io::{self, Read};
use velu_board_support::emulated::example::Page;
use velu_firmware::velu_core::opaque::Ticket;
use velu_firmware::velu_core::{Context, Secret};

const PAGE: Page = Page { file: c"sensor.flash", spare: c"sensor.flash.new" };

// Where each field is. A new page is all zeros.
const TASK: usize = 0;
const ATTEMPTS: usize = 1;
const IS_ENROLLED: usize = 2;
const TICKET_LENGTH: usize = 3;
const PASSWORD: usize = 4;
const NEW_PASSWORD: usize = PASSWORD + PASSWORD_BYTES;
const TICKET: usize = NEW_PASSWORD + PASSWORD_BYTES;
const PASSWORD_BYTES: usize = 16;

/// What the sensor is to do when it next wakes.
#[derive(Clone, Copy, PartialEq)]
pub enum Task {
    /// Give the server the new password: by enrolling, or else by changing the old one.
    Store,
    /// Find out whether the server has it.
    Settle,
    LogIn,
    Resume,
}

/// Changes last once they are [saved](Self::save).
pub struct Flash(Secret<{ TICKET + Ticket::MAX_BYTES }>);

impl Flash {
    /// The first boot makes a password. A device with a keypad would ask for one.
    pub fn load(cx: &mut Context) -> io::Result<Self> {
        let mut flash = Self(Secret::zero());
        if !PAGE.read(flash.0.expose_mut())? {
            flash.choose_password(cx);
        }
        Ok(flash)
    }

    pub fn save(&self) -> io::Result<()> {
        PAGE.write(self.0.expose())
    }

    pub fn task(&self) -> Task {
        [Task::Store, Task::Settle, Task::LogIn, Task::Resume]
            [usize::from(self.0.expose()[TASK] % 4)]
    }

    pub fn set_task(&mut self, task: Task) {
        self.0.expose_mut()[TASK] = task as u8;
    }

    /// How often a password has been used since one last succeeded, and beyond the limit the wakes of rest.
    pub fn attempts(&mut self) -> &mut u8 {
        &mut self.0.expose_mut()[ATTEMPTS]
    }

    /// The password that the server is known to have had, once there is one.
    pub fn password(&self) -> Option<&[u8]> {
        (self.0.expose()[IS_ENROLLED] != 0).then(|| &self.0.expose()[PASSWORD..NEW_PASSWORD])
    }

    pub fn new_password(&self) -> &[u8] {
        &self.0.expose()[NEW_PASSWORD..TICKET]
    }

    pub fn choose_password(&mut self, cx: &mut Context) {
        cx.fill(&mut self.0.expose_mut()[NEW_PASSWORD..TICKET]);
        self.set_task(Task::Store);
    }

    /// The server has the new password, so the old one can go.
    pub fn adopt_new_password(&mut self) {
        self.0.expose_mut().copy_within(NEW_PASSWORD..TICKET, PASSWORD);
        self.0.expose_mut()[IS_ENROLLED] = 1;
    }

    pub fn ticket(&self) -> Option<Ticket> {
        let page = self.0.expose();
        Ticket::from_bytes(page[TICKET..].get(..page[TICKET_LENGTH].into())?).ok()
    }

    pub fn set_ticket(&mut self, ticket: &Ticket) {
        let page = self.0.expose_mut();
        page[TICKET..][..Ticket::BYTES].copy_from_slice(ticket.to_bytes().expose());
        page[TICKET_LENGTH] = Ticket::BYTES as u8;
    }
}

/// The name and the invitation that the factory wrote: a row of `velu user invite --from`.
pub fn factory_row(buffer: &mut [u8]) -> io::Result<(&str, &str)> {
    let length = File::open(c"factory")?.read(buffer)?;
    let row = str::from_utf8(&buffer[..length]).ok().and_then(|row| row.trim().rsplit_once(','));
    row.ok_or(io::ErrorKind::InvalidData.into())
}
