//! Finding the entries in vCards of versions 2.1, 3 and 4.

use calcard::vcard::VCardValue;
use calcard::{Entry, Parser};
use velu_net::internal::memory::Headroom;

use super::entries::{Entries, Source};
use super::finding::Finding;
use super::kind::Kind;
use super::padding::{is_padding, unpadded};
use super::selection::Selection;
use crate::{Error, Result};

/// More than the parser keeps for one property, parameter or value, beside its text.
const PART_BYTES: usize = 512;

fn is(line: &str, marker: &str) -> bool {
    unpadded(line).eq_ignore_ascii_case(marker)
}

pub fn is_vcard(text: &str) -> bool {
    unpadded(text).lines().next().is_some_and(|line| is(line, "BEGIN:VCARD"))
}

/// Each card goes to the parser by itself, so that a damaged one is named and takes no other with it.
pub fn read(text: &str, selection: &Selection, entries: &mut Entries) -> Result<()> {
    let properties: Vec<_> = match &selection.columns[..] {
        [] => [("EMAIL", Kind::Email), ("TEL", Kind::Phone), ("X-MS-TEL", Kind::Phone)]
            .map(|(name, kind)| (name, Source::Property(kind)))
            .into(),
        names => names.iter().map(|name| (unpadded(name), Source::Cell)).collect(),
    };
    entries.may_have_header = false;
    for name in &selection.columns {
        if !property_lines(text, 1).any(|(_, found, _)| found.eq_ignore_ascii_case(unpadded(name)))
        {
            entries.warn(1, format!("no card has a property called {name:?}"));
        }
    }
    let cut_short = |(line, _)| Finding::new(line, "this card has no END:VCARD");
    let (mut open, mut end, mut headroom) = (None, 0, Headroom::default());
    for (line, content) in (1..).zip(text.split_inclusive('\n')) {
        end += content.len();
        if is(content, "BEGIN:VCARD") {
            let earlier = open.replace((line, end - content.trim_start_matches(is_padding).len()));
            earlier.into_iter().try_for_each(|card| entries.refuse(cut_short(card)))?;
        } else if let Some((first, start)) = open.take_if(|_| is(content, "END:VCARD")) {
            let card = &text[start..end];
            let parts = card.matches(['\n', ',', ';']).count();
            headroom.take(PART_BYTES * parts + 4 * card.len()).map_err(Error::too_large)?;
            read_card(card, first, &properties, entries)?;
        } else if open.is_none() && !unpadded(content).is_empty() {
            entries.refuse(Finding::new(line, "this is outside any card"))?;
        }
    }
    open.into_iter().try_for_each(|card| entries.refuse(cut_short(card)))
}

fn read_card(
    text: &str,
    first: usize,
    properties: &[(&str, Source)],
    entries: &mut Entries,
) -> Result<()> {
    let Entry::VCard(card) = Parser::new(text).entry() else {
        return entries.refuse(Finding::new(first, "this card is damaged"));
    };
    let source = |name: &str| {
        properties.iter().find(|(wanted, _)| wanted.eq_ignore_ascii_case(name)).map(|found| found.1)
    };
    let mut lines = property_lines(text, first).filter(|(_, name, _)| source(name).is_some());
    let damaged = |line| Finding::new(line, "this property is damaged");
    for property in &card.entries {
        let Some(source) = source(property.name.as_str()) else { continue };
        let (line, _, content) = lines.next().unwrap_or((first, "", ""));
        let is_blank = |value: &VCardValue| value.as_text().is_some_and(str::is_empty);
        if property.values.iter().all(is_blank) && !content.trim_end().ends_with([':', ';']) {
            entries.refuse(damaged(line))?;
        }
        for value in &property.values {
            match value {
                VCardValue::Text(text) => entries.add(line, source, text)?,
                _ => entries.refuse(Finding::new(line, "this property is not text"))?,
            }
        }
    }
    lines.try_for_each(|(line, ..)| entries.refuse(damaged(line)))
}

/// The line, the name and the text of each property's start, which the parser does not tell.
fn property_lines(text: &str, first: usize) -> impl Iterator<Item = (usize, &str, &str)> {
    // A value in quoted-printable goes on after a line that ends in `=`.
    let mut goes_on = false;
    (first..).zip(text.lines()).filter_map(move |(line, content)| {
        let was_going_on = goes_on;
        let head = content.split(':').next().unwrap_or_default();
        let is_quoted = head.split([';', '=']).any(|part| is(part, "QUOTED-PRINTABLE"));
        goes_on = (was_going_on || is_quoted) && content.ends_with('=');
        // The name follows any group, and ends at its parameters.
        let name = content.split_once([':', ';'])?.0.rsplit('.').next()?;
        (!was_going_on && !content.starts_with([' ', '\t'])).then_some((line, name, content))
    })
}
