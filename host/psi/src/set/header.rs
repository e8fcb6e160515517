//! Telling whether a first line is a header that nobody has named.

use super::entries::Entry;

/// Words of headers, and hardly of an item among numbers or addresses.
const USUAL_WORDS: [&str; 22] = [
    "account",
    "address",
    "code",
    "contact",
    "customer",
    "email",
    "id",
    "identifier",
    "item",
    "key",
    "login",
    "mail",
    "mobile",
    "name",
    "number",
    "phone",
    "serial",
    "tel",
    "user",
    "userid",
    "username",
    "uuid",
];

#[derive(PartialEq, Eq)]
pub enum Likeness {
    None,
    /// It has a header's words, or else it alone has no digit and no `@`.
    Some,
    /// Both.
    Strong,
}

/// Whether it has an `@` or digits, other than a small number among words as in `Phone 1`.
fn is_data(text: &str) -> bool {
    let is_small_number = |part: &str| part.len() <= 2 && part.chars().all(char::is_numeric);
    let is_code = |part: &str| part.contains(char::is_numeric) && !is_small_number(part);
    text.contains('@') || text.split(' ').any(is_code) || words(text).next().is_none()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphabetic()).filter(|word| !word.is_empty())
}

/// For any text, where a header is as good an item as any. `rest` is its column.
pub fn likeness<'a>(first: &str, rest: impl Iterator<Item = &'a Entry>) -> Likeness {
    let first = first.to_lowercase();
    let is_usual = |word: &str| USUAL_WORDS.contains(&word.strip_suffix('s').unwrap_or(word));
    let has_words = words(&first).any(|word| is_usual(word) || USUAL_WORDS.contains(&word));
    let mut rest = rest.filter_map(|entry| entry.text.as_ref().ok()).peekable();
    if is_data(&first) || rest.peek().is_none() {
        return Likeness::None;
    }
    match (has_words, rest.all(|text| is_data(text))) {
        (true, true) => Likeness::Strong,
        (false, false) => Likeness::None,
        _ => Likeness::Some,
    }
}

/// For what has failed as an address or a phone number: whether it is words, like `E-mail 1 - Value`.
pub fn is_words(text: &str) -> bool {
    let could_be_address = text.trim_end_matches('.').replace(". ", "").contains('.');
    let digits = text.chars().filter(|character| character.is_numeric()).count();
    digits <= 2
        && !text.contains('@')
        && !could_be_address
        && words(text).any(|word| word.chars().count() > 1)
}
