//! What a server offers.

use std::time::Duration;

use crate::opaque::rfc9807::Profile;
use crate::opaque::{Realm, Suite};
use crate::oprf::Evaluator;

const DAY: u64 = 86_400;

/// What an [`Exchange`](super::Exchange) offers its client. Start from [`Default`], which offers
/// everything, and change the fields that you need.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Terms {
    /// The service's name, in the `hybrid` and `compact` suites. Their accounts open under no other.
    pub realm: Realm,
    /// The context and the identities, in RFC 9807's suites.
    pub rfc9807: Profile,
    /// The suites in which clients may register, log in or change a password.
    pub suites: Vec<Suite>,
    /// The ways in which they may evaluate the isogeny OPRF. An account answers every one of these,
    /// whichever its owner uses.
    pub evaluators: Vec<Evaluator>,
    /// How long prepared OTs wait for their login. The default is five minutes.
    pub prepared_timeout: Duration,
    /// How long a new ticket lasts, from its login, up to [`MAX_TICKET_LIFETIME`](Self::MAX_TICKET_LIFETIME).
    /// The default is 30 days. With zero, no ticket is issued or accepted.
    pub ticket_lifetime: Duration,
}

impl Terms {
    /// A hundred years.
    pub const MAX_TICKET_LIFETIME: Duration = Duration::from_secs(36_525 * DAY);
}

impl Default for Terms {
    fn default() -> Self {
        Self {
            realm: Realm::default(),
            rfc9807: Profile::DEFAULT,
            suites: Suite::ALL.into(),
            evaluators: Evaluator::ALL.into(),
            prepared_timeout: Duration::from_secs(300),
            ticket_lifetime: Duration::from_secs(30 * DAY),
        }
    }
}
