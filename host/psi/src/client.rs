//! The client's side of a query: [`greet`], [`fetch`] and [`query`], in that order on one link.

use velu_core::internal::aborted;
use velu_core::wire::Reader;
use velu_core::{Context, Error};
use velu_mpc::Routine;
use velu_mpc::internal::routine;
use velu_mpc::oprf::{self, ecnr};

use crate::edition::{Change, Snapshot, Version, stated_buckets};
use crate::filter::{BUCKET_BYTES, Filter, MAX_BUCKETS};
use crate::message::Kind as Message;
use crate::oprf::{VERSION, input, tag};
use crate::set::count_forms;
use crate::{Item, Kind, Oprf};

const BAD_FILTER: Error = aborted("the server's filter is malformed");
const CHANGED_FILTER: Error = aborted("the server's filter was changed on its way; ask again");

/// What a server says when it is greeted.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Terms {
    /// The OPRF that it has agreed to.
    pub oprf: Oprf,
    /// What the client must read its items as.
    pub kind: Kind,
    /// How many more items this client may ask about today.
    pub allowance: usize,
    pub(crate) service: [u8; 16],
}

/// Asks a server for its terms.
pub fn greet(oprf: Oprf, cx: &mut Context) -> Routine<'static, Terms> {
    routine(cx, async move |link| {
        link.send(Message::PsiHello, &[&[VERSION, oprf as u8]]).await;
        let message = link.receive().await;
        let mut reader = Reader::open(&message, Message::PsiTerms)?;
        let kind =
            Kind::from_code(reader.u8()?).ok_or(Error::Unsupported("server's kind of item"))?;
        let allowance = u32::from_le_bytes(*reader.array()?) as usize;
        Ok(Terms { oprf, kind, allowance, service: *reader.last()? })
    })
}

/// Gets the server's filter, or only what has changed since `cached`. Also gives how many bytes of
/// filter or changes that took. A copy that is not what the server has is replaced.
pub fn fetch(
    mut cached: Option<Snapshot>,
    cx: &mut Context,
) -> Routine<'static, (Snapshot, usize)> {
    routine(cx, async move |link| {
        let mut fetched = 0;
        loop {
            let have = cached.as_ref().map_or(Version::default(), |cached| cached.version);
            link.send(Message::PsiFetch, &[&have]).await;
            let [is_whole, a, b, c, d, version @ ..] =
                link.expect::<21>(Message::PsiUpdate).await?;
            let count = u32::from_le_bytes([a, b, c, d]) as usize;
            let length = count.saturating_mul(if is_whole == 0 {
                size_of::<Change>()
            } else {
                BUCKET_BYTES
            });
            if length > MAX_BUCKETS * BUCKET_BYTES {
                return Err(BAD_FILTER);
            }
            let bytes = link.receive_long(Message::PsiFilter, length).await?;
            fetched += length;
            let snapshot = match is_whole {
                0 => cached.take().ok_or(BAD_FILTER)?.updated(version, bytes.as_chunks().0),
                _ => {
                    let whole =
                        Snapshot { version, filter: Filter::from_bytes(bytes).ok_or(BAD_FILTER)? };
                    // A random name may have the mark, but hardly the right size as well.
                    if stated_buckets(&version) == Some(count) && !whole.is_proved() {
                        return Err(CHANGED_FILTER);
                    }
                    Some(whole)
                }
            };
            if let Some(snapshot) = snapshot {
                return Ok((snapshot, fetched));
            }
        }
    })
}

/// Finds which of `items` the server has, in their order. They must have been read as the terms' kind.
pub fn query<'a>(
    terms: &Terms,
    snapshot: &'a Snapshot,
    items: &'a [Item],
    cx: &mut Context,
) -> Routine<'a, Vec<&'a Item>> {
    let method = terms.oprf.method();
    routine(cx, async move |link| {
        let count = u32::try_from(count_forms(items)).unwrap_or(u32::MAX);
        link.send(Message::PsiQuery, &[&count.to_le_bytes()]).await;
        link.expect::<0>(Message::Receipt).await?;
        let inputs: Vec<_> = items.iter().flat_map(Item::forms).map(input).collect();
        let outputs = match method {
            Some(method) => {
                let party = oprf::client(method, &inputs, &mut link.cx);
                link.run(party).await?.iter().map(|value| value.output()).collect()
            }
            None => {
                let party = ecnr::client(&inputs, &mut link.cx);
                link.run(party).await?
            }
        };
        let mut found = outputs.iter().map(|output| snapshot.filter.contains_vartime(&tag(output)));
        let is_common =
            |item: &&Item| item.forms().zip(&mut found).filter(|both| both.1).count() > 0;
        Ok(items.iter().filter(is_common).collect())
    })
}
