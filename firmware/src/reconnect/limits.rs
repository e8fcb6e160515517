//! How often a driver tries.

use core::time::Duration;

use velu_core::Context;

/// Change the fields of [`default`](Self::default) to suit your link.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// How often one message is tried, which is at least once: 6.
    pub tries: u32,
    /// The wait after the first failure: 2 seconds. It doubles after each, and up to half of it is
    /// left out at random, so that a fleet does not come back in step.
    pub first_wait: Duration,
    /// The longest wait: 5 minutes. If a server asks for more, the driver stops instead.
    pub longest_wait: Duration,
    /// How many failed logins it takes to stop further ones: 5. Each gives a false server one guess at the password.
    pub logins: u32,
    /// How long it takes for one of those to be forgotten: an hour.
    pub login_interval: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            tries: 6,
            first_wait: Duration::from_secs(2),
            longest_wait: Duration::from_secs(300),
            logins: 5,
            login_interval: Duration::from_secs(3600),
        }
    }
}

impl Limits {
    /// How long to wait after this many failures.
    pub(super) fn wait(&self, failures: u32, cx: &mut Context) -> Duration {
        let whole = self.first_wait.saturating_mul(2u32.saturating_pow(failures - 1));
        let (whole, [draw]) = (whole.min(self.longest_wait), cx.nonce());
        whole - whole / 512 * draw.into()
    }

    /// How long from now it takes until every failed login is forgotten. A clock that has gone back
    /// cannot make that more than the limit's worth.
    pub(super) fn debt(&self, forgotten_at: Duration, now: Duration) -> Duration {
        forgotten_at.saturating_sub(now).min(self.login_interval.saturating_mul(self.logins))
    }

    /// How long it takes until such a debt leaves room for a login.
    pub(super) fn until_login(&self, debt: Duration) -> Duration {
        let room = self.logins.checked_sub(1).map(|rest| self.login_interval.saturating_mul(rest));
        room.map_or(Duration::MAX, |room| debt.saturating_sub(room))
    }
}
