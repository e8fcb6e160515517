//! The server's side of a query.

use std::net::IpAddr;
use std::path::PathBuf;

use velu_core::internal::aborted;
use velu_core::wire::Reader;
use velu_core::{Context, Error, prf};
use velu_mpc::Routine;
use velu_mpc::internal::{Link, routine};
use velu_mpc::oprf::ecnr;

use crate::edition::{Edition, Snapshot};
use crate::filter::Filter;
use crate::keys::Keys;
use crate::message::Kind as Message;
use crate::oprf::VERSION;
use crate::quota::{Quota, now};
use crate::{Item, Kind, Oprf, Prf, Store};

const TOO_MANY: Error = aborted("the client asked about more items than it may");

/// What a server offers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Policy {
    /// What its items are. They must have been read as this kind.
    pub kind: Kind,
    /// The OPRFs on offer: by default `ot` and `opus`, to which no attack by a cheating or quantum client is known.
    pub oprfs: Vec<Oprf>,
    /// How many items one client may ask about in a day. An item counts once it is answered.
    pub max_items: u32,
}

impl Default for Policy {
    fn default() -> Self {
        Self { kind: Kind::Text, oprfs: vec![Oprf::Ot, Oprf::Opus], max_items: 100_000 }
    }
}

impl Policy {
    /// The PRFs that a set-up must evaluate.
    pub fn prfs(&self) -> impl Iterator<Item = Prf> {
        [Prf::Isogeny, Prf::Ecnr]
            .into_iter()
            .filter(|&prf| self.oprfs.iter().any(|oprf| oprf.prf() == prf))
    }
}

/// All that a server learns from a query.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Served {
    /// How the client asked.
    pub oprf: Oprf,
    /// How many items it asked about.
    pub items: usize,
}

/// A published set, which any number of threads can answer queries about.
pub struct Service {
    policy: Policy,
    name: [u8; 16],
    isogeny: prf::Key,
    ecnr: ecnr::Key,
    editions: Vec<(Prf, Edition)>,
    quota: Quota,
}

impl Service {
    /// Publishes `items`, at which `store` must have evaluated each of [`Policy::prfs`].
    pub fn new(
        store: &mut Store,
        items: &[Item],
        policy: Policy,
        _cx: &mut Context,
    ) -> crate::Result<Self> {
        let editions = policy.prfs().map(|prf| Ok((prf, store.publish(prf, items)?)));
        let editions = editions.collect::<crate::Result<_>>()?;
        Ok(Self::of(&store.keys, editions, policy, Some(store.allowances_file())))
    }

    fn of(
        keys: &Keys,
        editions: Vec<(Prf, Edition)>,
        policy: Policy,
        allowances: Option<PathBuf>,
    ) -> Self {
        let quota = Quota::new(policy.max_items as usize, keys.clone(), allowances);
        Self {
            name: keys.fingerprint(),
            isogeny: keys.isogeny(),
            ecnr: keys.ecnr(),
            editions,
            quota,
            policy,
        }
    }

    /// The party that answers one query from the client at `address`. It listens first.
    pub fn answer(&self, address: IpAddr, cx: &mut Context) -> Routine<'_, Served> {
        routine(cx, async move |link| self.serve(address, link, || ()).await)
    }

    /// It calls `paid` whenever the client is about to get answers.
    pub(crate) async fn serve(
        &self,
        address: IpAddr,
        link: &mut Link,
        paid: impl Fn() + Sync,
    ) -> Result<Served, Error> {
        let (oprf, edition) = self.admit(&link.receive().await)?;
        let allowance = self.quota.left(address, now()) as u32;
        let kind = [self.policy.kind as u8];
        link.send(Message::PsiTerms, &[&kind, &allowance.to_le_bytes(), &self.name]).await;

        // A client whose copy has no room for the changes asks a second time.
        let mut message = link.receive().await;
        for _ in 0..2 {
            if message.first() == Some(&Message::PsiFetch.into()) {
                send_filter(edition, &message, link).await?;
                message = link.receive().await;
            }
        }
        let items =
            u32::from_le_bytes(*Reader::open(&message, Message::PsiQuery)?.last()?) as usize;
        let room = self.quota.reserve(address, items, now()).filter(|_| items <= oprf.max_items());
        let room = room.ok_or(TOO_MANY)?;
        let pay = |items| room.spend(items, now()).map(|()| paid()).ok_or(TOO_MANY);
        link.send(Message::Receipt, &[]).await;
        let items = match oprf.method() {
            Some(method) => {
                velu_mpc::internal::serve_oprf(method, &self.isogeny, (items, &pay), link).await?
            }
            None => velu_mpc::internal::serve_ecnr(&self.ecnr, (items, &pay), link).await?,
        };
        Ok(Served { oprf, items })
    }

    fn admit(&self, hello: &[u8]) -> Result<(Oprf, &Edition), Error> {
        let mut hello = Reader::open(hello, Message::PsiHello)?;
        if hello.u8()? != VERSION {
            return Err(aborted("the two sides run different versions of PSI; upgrade the older"));
        }
        let [code] = *hello.last()?;
        let oprf = self.policy.oprfs.iter().find(|&&oprf| oprf as u8 == code);
        let edition = |&oprf: &Oprf| {
            Some((oprf, &self.editions.iter().find(|(prf, _)| *prf == oprf.prf())?.1))
        };
        let refusal = aborted(
            "this server does not offer that OPRF; its operator can, with --offer or --oprfs",
        );
        oprf.and_then(edition).ok_or(refusal)
    }
}

/// Why allowances are counted in memory, if they are.
pub fn quota_fault(service: &Service) -> Option<String> {
    service.quota.fault()
}

/// A service for benchmarks, whose filters have `count` random tags and cost no set-up.
pub fn service_of_random_tags(count: usize, policy: Policy, cx: &mut Context) -> Option<Service> {
    let filter = Filter::of(&(0..count).map(|_| cx.nonce()).collect::<Vec<_>>())?;
    let current = Snapshot::of(filter);
    let edition =
        |prf| (prf, Edition { current: current.clone(), changes: Vec::new(), earlier: Vec::new() });
    Some(Service::of(&Keys::random(cx), policy.prfs().map(edition).collect(), policy, None))
}

async fn send_filter(edition: &Edition, fetch: &[u8], link: &mut Link) -> Result<(), Error> {
    let Snapshot { version, filter } = &edition.current;
    let (is_whole, count, bytes) =
        match edition.changes_since(Reader::open(fetch, Message::PsiFetch)?.last()?) {
            Some(changes) => (false, changes.len(), changes.as_flattened()),
            None => (true, filter.buckets(), filter.as_bytes()),
        };
    link.send(Message::PsiUpdate, &[&[is_whole.into()], &(count as u32).to_le_bytes(), version])
        .await;
    link.send_long(Message::PsiFilter, bytes).await;
    Ok(())
}
