//! Turning a file's entries into the distinct items of one kind.

use std::collections::HashMap;

use velu_net::internal::memory::{self, BLOCK, Headroom};

use super::entries::{Entries, Entry, Source};
use super::finding::Finding;
use super::header::{self, Likeness};
use super::item::{Item, Reading};
use super::kind::Kind;
use super::padding::unpadded;
use super::{email, phone};
use crate::{Error, Result};

/// What Google Contacts puts between the values in one cell.
const SEPARATOR: &str = ":::";

const LEFT_OUT: &str =
    "this looks like a header, so it is left out; if it is an item, add --no-header";
const KEPT: &str =
    "this looks like a header, but is taken as an item; if it is a header, name it with --column";
const SEVERAL: &str = "this cell seems to hold several values, which are split only in sets of the kinds email and phone";
const ROUNDED: &str =
    "a spreadsheet seems to have turned this into a quantity, which matches only the same text";

/// Whose set a file is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A first line of text that looks like a header stays in the set, where it does no harm.
    Server,
    /// Such a line is left out, so that it is not reported as common.
    Client,
}

/// What a file holds as one kind of item. Each list is in the file's order.
#[derive(Default)]
#[non_exhaustive]
pub struct Sifted {
    /// The distinct items.
    pub items: Vec<Item>,
    /// Every line or cell that is not an item.
    pub invalid: Vec<Finding>,
    /// Whatever was guessed, or might miss.
    pub warnings: Vec<Finding>,
}

struct Sieve {
    kind: Kind,
    country_code: Option<u16>,
    sifted: Sifted,
    headroom: Headroom,
}

/// Without a role, no line is taken for a header.
pub fn sift(
    entries: &Entries,
    kind: Kind,
    country_code: Option<u16>,
    role: Option<Role>,
) -> Result<Sifted> {
    let sifted = Sifted { warnings: entries.warnings.clone(), ..Sifted::default() };
    let headroom = Headroom::default();
    let mut sieve = Sieve { kind, country_code, sifted, headroom };
    let first_line = entries.all.first().filter(|_| entries.may_have_header).map(|e| e.place.line);
    for (index, entry) in entries.all.iter().enumerate() {
        let is_header = match role.filter(|_| Some(entry.place.line) == first_line) {
            Some(role) => sieve.is_header(entry, &entries.all[index + 1..], role),
            None => false,
        };
        if !is_header {
            sieve.take(entry).map_err(Error::too_large)?;
        }
    }
    let Sieve { mut sifted, mut headroom, .. } = sieve;
    for run in quantities(&entries.all).filter(|_| kind == Kind::Text) {
        let bytes = 2 * run.cause.len();
        headroom.push(&mut sifted.warnings, run, bytes).map_err(Error::too_large)?;
    }
    // Sorting takes a copy.
    headroom.take(size_of_val(&sifted.warnings[..])).map_err(Error::too_large)?;
    sifted.warnings.sort_by_key(Finding::line);
    merge_spellings(&mut sifted.items)?;
    Ok(sifted)
}

impl Sieve {
    fn is_header(&mut self, entry: &Entry, rest: &[Entry], role: Role) -> bool {
        let Ok(text) = &entry.text else { return false };
        let mut column = rest.iter().filter(|other| other.place.column == entry.place.column);
        let cause = match self.kind {
            Kind::Text => match header::likeness(text, column) {
                Likeness::None => return false,
                Likeness::Strong if role == Role::Client => LEFT_OUT,
                _ => KEPT,
            },
            _ if header::is_words(text) && column.next().is_some() => {
                "this looks like a header, so it is left out"
            }
            _ => return false,
        };
        self.sifted.warnings.push(Finding::new(entry.place, cause));
        cause != KEPT
    }

    fn take(&mut self, entry: &Entry) -> std::io::Result<()> {
        match (&entry.text, entry.source) {
            (_, Source::Property(kind)) if ![Kind::Text, kind].contains(&self.kind) => Ok(()),
            (Err(cause), _) => {
                let finding = Finding::new(entry.place, cause.clone());
                self.headroom.push(&mut self.sifted.invalid, finding, cause.len() + BLOCK)
            }
            (Ok(text), _) if self.kind == Kind::Text => self.take_value(entry, text),
            // A display name may have anything in it.
            (Ok(text), _) if text.matches('@').count() == 1 && text.ends_with('>') => {
                self.take_value(entry, text)
            }
            (Ok(text), _) => {
                let mut values = text.split(SEPARATOR).map(unpadded).filter(|v| !v.is_empty());
                values.try_for_each(|value| self.take_value(entry, value))
            }
        }
    }

    fn take_value(&mut self, entry: &Entry, value: &str) -> std::io::Result<()> {
        let is_quantity = entry.source == Source::Quantity;
        let plain = |canonical, doubt| Reading { canonical, released: None, doubt };
        let reading = match self.kind {
            Kind::Text => Ok(plain(value.into(), doubt_about_text(value, entry.source))),
            Kind::Email => email::canonical(value).map(|address| plain(address, None)),
            Kind::Phone => {
                memory::check(phone::LIBRARY_BYTES)?;
                phone::read(value, is_quantity, self.country_code)
            }
        };
        let (Sifted { items, invalid, warnings }, headroom) =
            (&mut self.sifted, &mut self.headroom);
        match reading {
            Err(cause) => headroom.push(invalid, Finding::new(entry.place, cause), 0),
            Ok(reading) => {
                if let Some(doubt) = reading.doubt {
                    headroom.push(warnings, Finding::new(entry.place, doubt), 0)?;
                }
                let bytes = value.len() + reading.canonical.len() + 4 * BLOCK;
                headroom.push(items, Item::new(value, &reading), bytes)
            }
        }
    }
}

fn doubt_about_text(text: &str, source: Source) -> Option<&'static str> {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit());
    let is_scientific =
        text.split_once("E+").or(text.split_once("e+")).is_some_and(|(mantissa, exponent)| {
            mantissa.split(['.', ',']).all(is_digits) && is_digits(exponent)
        });
    if is_scientific || text.strip_suffix(".0").is_some_and(is_digits) {
        Some(ROUNDED)
    } else {
        (source == Source::Cell && text.contains(" ::: ")).then_some(SEVERAL)
    }
}

/// One warning for each run of lines that a spreadsheet holds as numbers.
fn quantities(entries: &[Entry]) -> impl Iterator<Item = Finding> {
    let mut lines =
        entries.iter().filter(|e| e.source == Source::Quantity).map(|e| e.place.line).peekable();
    std::iter::from_fn(move || {
        let first = lines.next()?;
        let mut last = first;
        while let Some(next) = lines.next_if(|&next| next <= last + 1) {
            last = next;
        }
        let cause =
            "the spreadsheet holds this as a number, so it is compared without any leading zeros";
        Some(match last - first {
            0 => Finding::new(first, cause),
            _ => Finding::new(first, format!("{cause}; so is each to line {last}")),
        })
    })
}

/// Leaves the first spelling of each item.
fn merge_spellings(items: &mut Vec<Item>) -> Result<()> {
    // A hash table may be less than half full.
    memory::check(items.len() * 3 * size_of::<(&str, usize)>()).map_err(Error::too_large)?;
    let mut seen = HashMap::with_capacity(items.len());
    let firsts: Vec<usize> = (items.iter().enumerate())
        .map(|(index, item)| *seen.entry(item.canonical()).or_insert(index))
        .collect();
    for (index, &first) in firsts.iter().enumerate() {
        if let Ok([first, repeat]) = items.get_disjoint_mut([first, index]) {
            first.absorb(repeat);
        }
    }
    let mut is_first = firsts.iter().enumerate().map(|(index, &first)| index == first);
    items.retain(|_| is_first.next() == Some(true));
    Ok(())
}
