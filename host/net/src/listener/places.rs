//! Something of which a server has only so many, shared fairly among its clients.
//!
//! A client may use whatever is spare. When nothing is, a newcomer takes a place from the client that
//! holds most, so no address can shut another out.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::future::poll_fn;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Poll;

use tokio::sync::Notify;

use crate::client::Client;

/// How a holder learns that its place has gone to another client.
#[derive(Default)]
pub struct Eviction {
    has_happened: AtomicBool,
    is_in_use: AtomicBool,
    wake: Notify,
}

impl Eviction {
    /// Whether the place has gone.
    pub fn has_happened(&self) -> bool {
        self.has_happened.load(Ordering::SeqCst)
    }

    /// While an exchange is in progress, its client's other places go first.
    pub fn set_in_use(&self, is_in_use: bool) {
        self.is_in_use.store(is_in_use, Ordering::SeqCst);
    }

    /// The future's output, or `None` as soon as the place has gone.
    pub async fn unless<T>(&self, future: impl Future<Output = T>) -> Option<T> {
        let (mut future, mut woken) = (pin!(future), pin!(self.wake.notified()));
        poll_fn(|cx| {
            if woken.as_mut().poll(cx).is_ready() || self.has_happened() {
                return Poll::Ready(None);
            }
            future.as_mut().poll(cx).map(Some)
        })
        .await
    }

    fn happen(&self) {
        self.has_happened.store(true, Ordering::SeqCst);
        self.wake.notify_waiters();
    }
}

/// The places that are taken. Clones share them.
#[derive(Clone, Default)]
pub struct Places(Arc<Mutex<Table>>);

#[derive(Default)]
struct Table {
    taken: usize,
    next_number: u64,
    /// Each client's places, oldest first.
    by_client: HashMap<Client, BTreeMap<u64, Arc<Eviction>>>,
    /// The clients, by how many they hold.
    ranking: BTreeSet<(usize, Client)>,
}

/// A place, given up on drop.
pub struct Place {
    places: Places,
    client: Client,
    number: u64,
}

impl Table {
    fn change<T>(
        &mut self,
        client: Client,
        change: impl FnOnce(&mut BTreeMap<u64, Arc<Eviction>>) -> T,
    ) -> T {
        let mut held = self.by_client.remove(&client).unwrap_or_default();
        let before = held.len();
        let result = change(&mut held);
        self.taken = self.taken - before + held.len();
        self.ranking.remove(&(before, client));
        if !held.is_empty() {
            self.ranking.insert((held.len(), client));
            self.by_client.insert(client, held);
        }
        result
    }
}

/// Removes the oldest place that is not in use, or else the oldest.
fn least_missed(held: &mut BTreeMap<u64, Arc<Eviction>>) -> Option<Arc<Eviction>> {
    let idle = held.iter().find(|(_, place)| !place.is_in_use.load(Ordering::SeqCst));
    let (&number, _) = idle.or(held.first_key_value())?;
    held.remove(&number)
}

impl Places {
    /// How many are taken.
    pub fn taken(&self) -> usize {
        self.table().taken
    }

    /// One of `limit` places, for a client that may hold `share` of them. If all are taken, the
    /// client that holds most loses one, unless it would then hold fewer than this one.
    pub fn take(
        &self,
        client: Client,
        (limit, share): (usize, usize),
        eviction: Arc<Eviction>,
    ) -> Option<Place> {
        let mut table = self.table();
        let held = table.by_client.get(&client).map_or(0, BTreeMap::len);
        if held >= share {
            return None;
        }
        if table.taken >= limit {
            let &(_, greediest) = table.ranking.last().filter(|&&(most, _)| most > held + 1)?;
            table.change(greediest, least_missed)?.happen();
        }
        let number = table.next_number;
        table.next_number += 1;
        table.change(client, |held| held.insert(number, eviction));
        Some(Place { places: self.clone(), client, number })
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.places.table().change(self.client, |held| held.remove(&self.number));
    }
}

#[test]
fn newcomers_take_places_from_whoever_holds_most_until_all_hold_alike() {
    let places = Places::default();
    let take_all = |address: &str, share| -> Vec<_> {
        let take = |_| {
            let (client, eviction) = (Client::of(address.parse().unwrap()), Arc::default());
            places.take(client, (9, share), Arc::clone(&eviction)).zip(Some(eviction))
        };
        (0..12).filter_map(take).collect()
    };
    let held = [("127.0.0.1", 9), ("192.0.2.1", 9), ("192.0.2.2", 2), ("192.0.2.3", 9)]
        .map(|(address, share)| take_all(address, share));
    let kept = |held: &Vec<(Place, Arc<Eviction>)>| {
        held.iter().skip_while(|(_, eviction)| eviction.has_happened()).count()
    };
    assert_eq!(held.each_ref().map(Vec::len), [9, 4, 2, 2]);
    assert_eq!((held.each_ref().map(kept), places.taken()), ([3, 2, 2, 2], 9));
    drop(held);
    let table = places.table();
    assert!(table.taken == 0 && table.by_client.is_empty() && table.ranking.is_empty());
}
