//! What the lock keeps across a reset: its seed, one account, and its counts.
//!
//! It has no clock, so a budget does not recover with time. A login clears the counts,
//! and so does a new registration, which takes the button on the inside of the door.

use semihosting::io;
use velu_board_support::emulated::example::Page;
use velu_firmware::velu_core::opaque::Invitation;
use velu_firmware::velu_core::opaque::compact::{RECORD_BYTES, Storage};
use velu_firmware::velu_core::{Context, Refusal, Secret};

const PAGE: Page = Page { file: c"lock.flash", spare: c"lock.flash.new" };
const MAX_GUESSES: u8 = 5;
const MAX_ANSWERS: u8 = 100;
const OWNER: &str = "owner";

// Where each field is. The record is all zeros until there is one.
const GUESSES: usize = 32;
const ANSWERS: usize = 33;
const RECORD: usize = 34;

pub struct Flash {
    page: Secret<{ RECORD + RECORD_BYTES }>,
    button: bool,
}

impl Flash {
    /// The first boot makes the seed.
    pub fn load(button: bool, cx: &mut Context) -> io::Result<Self> {
        let mut flash = Self { page: Secret::zero(), button };
        if !PAGE.read(flash.page.expose_mut())? {
            cx.fill(&mut flash.page.expose_mut()[..32]);
        }
        Ok(flash)
    }

    pub fn seed(&self) -> Secret<32> {
        core::array::from_fn(|i| self.page.expose()[i]).into()
    }

    /// Real flash needs a log for the counts, which change four times in a login.
    fn save(&self) -> Result<(), Refusal> {
        PAGE.write(self.page.expose()).or(Err(Refusal::Unavailable))
    }

    /// The count is stored before the lock answers, so pulling its battery saves no guess.
    fn charge(&mut self, offset: usize, limit: u8) -> Result<(), Refusal> {
        if self.page.expose()[offset] >= limit {
            return Err(Refusal::Throttled);
        }
        self.page.expose_mut()[offset] += 1;
        self.save()
    }

    fn clear(&mut self, offset: usize) {
        self.page.expose_mut()[offset] = 0;
        // If this fails, the count stays.
        let _ = self.save();
    }
}

impl Storage for Flash {
    fn find(&mut self, user: &str) -> Result<Option<&[u8; RECORD_BYTES]>, Refusal> {
        Ok(self.page.expose().last_chunk().filter(|record| user == OWNER && record[0] != 0))
    }

    fn admit_registration(&mut self, user: &str, _: Option<&Invitation>) -> Result<(), Refusal> {
        (self.button && user == OWNER).then_some(()).ok_or(Refusal::RegistrationClosed)
    }

    fn store(&mut self, _: &str, record: &[u8; RECORD_BYTES]) -> Result<(), Refusal> {
        self.page.expose_mut()[RECORD..].copy_from_slice(record);
        self.page.expose_mut()[GUESSES..RECORD].fill(0);
        self.save()
    }

    fn charge_answer(&mut self, _: &str) -> Result<(), Refusal> {
        self.charge(ANSWERS, MAX_ANSWERS)
    }

    fn charge_guess(&mut self, _: &str) -> Result<(), Refusal> {
        self.charge(GUESSES, MAX_GUESSES)
    }

    fn refund_guess(&mut self, _: &str) {
        self.clear(GUESSES);
    }

    fn refund_answer(&mut self, _: &str) {
        self.clear(ANSWERS);
    }
}
