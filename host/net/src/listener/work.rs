//! Each client's share of the machine's time, and its budget for work that leads to nothing.
//!
//! Work is the processor's time that a connection's polls take. Both accounts hold the time by which
//! their client will have paid (the generic cell rate algorithm).

use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::Notify;
use tokio::time::timeout;

use super::cpu;
use crate::by_client::ByClient;
use crate::client::Client;

/// Beside a light client, a heavy one gets one part in this many of the cores' time.
const PARTS: u32 = 4;
/// A client that has used more than its part of this much time, beyond its due, is heavy.
const HEAVY: Duration = Duration::from_secs(2);
/// Beyond its part of this much, it must pause for light ones.
const BURST: Duration = Duration::from_secs(4);
/// How long a client is taken to want the machine after its last message.
const ACTIVE: Duration = Duration::from_millis(250);
/// A poll cannot be stopped for a newcomer, so a heavy client with longer ones leaves a core free.
const LONG_POLL: Duration = Duration::from_millis(200);
/// The time between two looks at whether a pause is over.
const TICK: Duration = Duration::from_millis(10);
/// The time in which a spent budget of wasted work recovers.
const RECOVERY: Duration = Duration::from_secs(300);
/// However much a client has wasted, it is heard again this long after it has stopped.
const LONGEST_WAIT: Duration = Duration::from_secs(86_400);
/// A poll's wait counts against its client's share, since it may be holding the database. Beyond
/// this the fault is the database's.
const FAIR_WAIT: Duration = Duration::from_millis(50);
/// What a poll costs outside itself, in the network's thread and in handing it over.
const POLL: Duration = Duration::from_micros(100);
/// The same for a connection: accepting it, its line in the log, and closing it.
const CONNECTION: Duration = Duration::from_micros(300);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The accounts of a listener's clients.
pub(super) struct Ledger {
    cores: u32,
    budget: Duration,
    accounts: Mutex<ByClient<Arc<Account>>>,
    speakers: Mutex<Speakers>,
    light_speakers: Mutex<Speakers>,
}

/// The last two clients that sent a message, and when.
#[derive(Default)]
struct Speakers([Option<(Client, Instant)>; 2]);

impl Speakers {
    fn note(&mut self, client: Client) {
        if self.0[0].is_some_and(|(last, _)| last != client) {
            self.0[1] = self.0[0];
        }
        self.0[0] = Some((client, Instant::now()));
    }

    fn has_other_than(&self, client: Client) -> bool {
        self.0.iter().flatten().any(|&(other, at)| other != client && at.elapsed() < ACTIVE)
    }
}

struct Account {
    /// Keeps a client's waiting polls in order.
    queue: tokio::sync::Mutex<()>,
    poll_ended: Notify,
    balance: Mutex<Balance>,
}

struct Balance {
    running: u32,
    last_long_poll: Option<Instant>,
    work_paid: Instant,
    waste_paid: Instant,
}

impl Balance {
    fn owed(&self) -> Duration {
        self.work_paid.saturating_duration_since(Instant::now())
    }
}

/// One connection's work. Whatever has not been found useful when it is dropped counts as wasted.
pub struct Meter {
    ledger: Arc<Ledger>,
    account: Arc<Account>,
    client: Client,
    /// The work since the last useful poll, and whether the poll in progress is one.
    unproven: Mutex<(Duration, bool)>,
}

/// Leave to run one poll, which is charged when this is dropped.
pub(super) struct Shift {
    meter: Arc<Meter>,
    /// When the poll began, and how much its thread had used.
    start: Option<(Instant, Duration)>,
}

impl Ledger {
    pub fn new(cores: usize, budget: Duration) -> Arc<Self> {
        let (accounts, speakers, light_speakers) = Default::default();
        Arc::new(Self { cores: cores as u32, budget, accounts, speakers, light_speakers })
    }

    pub fn meter(self: &Arc<Self>, client: Client) -> Arc<Meter> {
        let (mut accounts, now) = (lock(&self.accounts), Instant::now());
        let is_needed = |account: &Arc<Account>| {
            let Balance { work_paid, waste_paid, .. } = *lock(&account.balance);
            Arc::strong_count(account) > 1 || work_paid.max(waste_paid) > now
        };
        let account = accounts.entry(client, is_needed).or_insert_with(|| {
            let balance =
                Balance { running: 0, last_long_poll: None, work_paid: now, waste_paid: now }
                    .into();
            Arc::new(Account { queue: Default::default(), poll_ended: Notify::new(), balance })
        });
        let (ledger, account) = (self.clone(), account.clone());
        Arc::new(Meter { ledger, account, client, unproven: Mutex::default() })
    }
}

impl Meter {
    /// Whether its client has lately used more than its part of the machine.
    pub fn is_heavy(&self) -> bool {
        lock(&self.account.balance).owed() > HEAVY
    }

    /// Takes the work so far, and that of this poll, to have been useful.
    pub fn forgive(&self) {
        *lock(&self.unproven) = (Duration::ZERO, true);
    }

    /// Adds work that no poll shows.
    pub fn add(&self, work: Duration) {
        lock(&self.unproven).0 += work;
    }

    /// If its client has spent the budget of wasted work: how long until there is some again.
    pub fn overdraft(&self) -> Option<Duration> {
        lock(&self.account.balance).waste_paid.checked_duration_since(Instant::now() + RECOVERY)
    }

    /// Notes a message. A connection without any, such as a health check, holds no other client back,
    /// and nor does a client that has spent its budget.
    pub(super) fn note_message(&self) {
        if self.overdraft().is_some() {
            return;
        }
        lock(&self.ledger.speakers).note(self.client);
        if !self.is_heavy() {
            lock(&self.ledger.light_speakers).note(self.client);
        }
    }

    /// Waits until the client may run another poll.
    pub(super) async fn shift(self: &Arc<Self>) -> Shift {
        let _first_in_line = self.account.queue.lock().await;
        loop {
            let poll_ended = self.account.poll_ended.notified();
            if let Some(shift) = self.try_shift() {
                return shift;
            }
            let _ = timeout(TICK, poll_ended).await;
        }
    }

    fn try_shift(self: &Arc<Self>) -> Option<Shift> {
        let (Ledger { cores, speakers, light_speakers, .. }, client) = (&*self.ledger, self.client);
        let [beside_any, beside_light] =
            [speakers, light_speakers].map(|speakers| lock(speakers).has_other_than(client));
        let mut balance = lock(&self.account.balance);
        if !beside_light {
            // Time that nobody else wanted is not owed.
            balance.work_paid = balance.work_paid.min(Instant::now() + BURST);
        }
        let has_long_polls = balance.last_long_poll.is_some_and(|at| at.elapsed() < BURST);
        let polls = match balance.owed() {
            owed if owed > BURST => 0,
            owed if owed > HEAVY && beside_light => cores.div_ceil(PARTS),
            owed if owed > HEAVY && beside_any => cores.div_ceil(2),
            owed if owed > HEAVY && has_long_polls => (cores - 1).max(1),
            owed if owed > HEAVY => *cores,
            _ if beside_any => *cores,
            // Some of them wait for the database.
            _ => 4 * cores,
        };
        (balance.running < polls).then(|| {
            balance.running += 1;
            Shift { meter: self.clone(), start: None }
        })
    }
}

impl Shift {
    /// Starts the poll, on the thread that will drop this.
    pub fn begin(&mut self) {
        self.start = Some((Instant::now(), cpu::used()));
    }

    /// Whether a light client now wants the time that this heavy one has.
    pub fn is_in_the_way(&self) -> bool {
        let Meter { ledger, client, .. } = &*self.meter;
        self.meter.is_heavy() && lock(&ledger.light_speakers).has_other_than(*client)
    }
}

impl Drop for Shift {
    fn drop(&mut self) {
        let Meter { ledger, account, unproven, .. } = &*self.meter;
        let (start, used) = self.start.unwrap_or_else(|| (Instant::now(), cpu::used()));
        let work = cpu::used().saturating_sub(used);
        let (unproven, is_useful) = &mut *lock(unproven);
        if !mem::take(is_useful) {
            *unproven += work;
        }
        let mut balance = lock(&account.balance);
        balance.running -= 1;
        if work > LONG_POLL {
            balance.last_long_poll = Some(Instant::now());
        }
        let share = POLL + work.max(start.elapsed().min(FAIR_WAIT));
        balance.work_paid = balance.work_paid.max(start) + share * PARTS / ledger.cores;
        account.poll_ended.notify_waiters();
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        let budgets = lock(&self.unproven).0.div_duration_f64(self.ledger.budget);
        let (mut balance, now) = (lock(&self.account.balance), Instant::now());
        let most = RECOVERY + LONGEST_WAIT;
        let cost = RECOVERY.mul_f64(budgets.min(most.div_duration_f64(RECOVERY)));
        balance.waste_paid = (balance.waste_paid.max(now) + cost).min(now + most);
        balance.work_paid = balance.work_paid.max(now) + CONNECTION * PARTS / self.ledger.cores;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn meters<const N: usize>(ledger: &Arc<Ledger>, last: [u8; N]) -> [Arc<Meter>; N] {
        last.map(|last| ledger.meter(Client::of([192, 0, 2, last].into())))
    }

    fn work(meter: &Arc<Meter>, seconds: u64) {
        let start = Instant::now();
        lock(&meter.account.balance).work_paid = start + Duration::from_secs(seconds);
    }

    /// As if it did not stop, however long the test is kept waiting.
    fn speak(meter: &Meter) {
        meter.note_message();
        for speakers in [&meter.ledger.speakers, &meter.ledger.light_speakers] {
            lock(speakers).0.iter_mut().flatten().for_each(|(_, at)| *at += RECOVERY);
        }
    }

    fn width(meter: &Arc<Meter>) -> usize {
        std::iter::from_fn(|| meter.try_shift()).collect::<Vec<_>>().len()
    }

    #[test]
    fn a_heavy_client_has_the_machine_until_another_wants_it() {
        let [heavy, other] = meters(&Ledger::new(8, Duration::MAX), [1, 2]);
        speak(&heavy);
        assert_eq!((width(&heavy), width(&other)), (32, 8));
        work(&heavy, 1000);
        assert_eq!(width(&heavy), 8);
        lock(&heavy.account.balance).last_long_poll = Some(Instant::now() + RECOVERY);
        assert_eq!(width(&heavy), 7);

        work(&other, 1000);
        speak(&other);
        assert_eq!(width(&heavy), 4);

        work(&other, 0);
        speak(&other);
        work(&heavy, 4);
        assert_eq!(width(&heavy), 2);
        work(&heavy, 1000);
        assert_eq!((width(&heavy), width(&other)), (0, 8));
    }

    #[test]
    fn a_stalled_database_costs_its_clients_next_to_nothing() {
        let ledger = Ledger::new(2, Duration::from_secs(1));
        for _ in 0..3 {
            let [meter] = meters(&ledger, [1]);
            let began = Instant::now().checked_sub(Duration::from_secs(10));
            meter.try_shift().unwrap().start = began.zip(Some(cpu::used()));
            assert!(!meter.is_heavy() && meter.overdraft().is_none());
        }
    }

    #[test]
    fn only_work_that_led_to_nothing_spends_the_budget() {
        let ledger = Ledger::new(2, Duration::from_secs(30));
        let overdraft_after = |seconds, is_useful| {
            let [meter] = meters(&ledger, [1]);
            meter.add(Duration::from_secs(seconds));
            if is_useful {
                meter.forgive();
            }
            drop(meter);
            // Enough other clients for several sweeps.
            for last in 2..=255 {
                drop(meters(&ledger, [last]));
                std::thread::sleep(CONNECTION);
            }
            let [meter, other] = meters(&ledger, [1, 2]);
            assert!(other.overdraft().is_none() && lock(&ledger.accounts).len() < 100);
            meter.overdraft().map(|wait| ((wait.as_secs() + 30) / 60).min(160))
        };
        let cases = [(29, false), (1000, true), (13, false), (1000, false)];
        let minutes = cases.map(|(seconds, is_useful)| overdraft_after(seconds, is_useful));
        assert_eq!(minutes, [None, None, Some(2), Some(160)]);
    }
}
