//! Phone numbers, by libphonenumber's rules and data.
//!
//! That library always picks one reading, and a wrong one would miss without a word. So each way to
//! read a number is tried here, and one that has two, or none, is named.

mod released;

use rlibphonenumber::{
    NumberLengthType, PHONE_NUMBER_UTIL as LIBRARY, PhoneNumber, PhoneNumberFormat, Region,
};
use unicode_normalization::UnicodeNormalization;

use super::item::Reading;
use super::padding::is_padding;

const NOT_A_NUMBER: &str = "this is not one phone number";
const NO_COUNTRY: &str =
    "this phone number has no + and country code; give one with --country-code";
const AMBIGUOUS: &str =
    "this phone number may or may not start with a country code; write it with +";
const WRONG_LENGTH: &str =
    "this phone number is too long or too short for its country; does it lack its area code?";
const QUANTITY: &str =
    "a spreadsheet has turned this phone number into a quantity; export the column as text";
const UNKNOWN: &str = "no such phone number is known, so its other spellings may not match it";

/// More than the library takes for its data, and for the patterns that one more number can need.
pub const LIBRARY_BYTES: usize = 24 << 20;

/// An extension with this many digits is a second number.
const SECOND_NUMBER: usize = 7;

/// `is_quantity` says that a spreadsheet held it as a number, and so has dropped any `+` or `0`.
pub fn read(
    entry: &str,
    is_quantity: bool,
    country_code: Option<u16>,
) -> Result<Reading, &'static str> {
    // The compatibility form has no full-width digits. A spreadsheet marks text with an apostrophe.
    let entry = entry.nfkc().collect::<String>().to_lowercase();
    let entry = entry.trim_start_matches('\'').trim_start_matches("tel:");
    // RFC 3966 may put the country and the area last.
    let reordered =
        entry.split_once(";phone-context=+").map(|(local, area)| format!("+{area} {local}"));
    let entry = reordered.as_deref().unwrap_or(entry);
    // A short ending after a slash, as in 0018/19, stands for a second number.
    if entry.rsplit_once('/').is_some_and(|(_, last)| last.trim().len() < 4) {
        return Err(NOT_A_NUMBER);
    }
    let whole = entry.strip_suffix(".0").unwrap_or(entry);
    if whole.contains("e+") && whole.starts_with(|c: char| c.is_ascii_digit()) {
        return Err(QUANTITY);
    }
    let is_quantity = is_quantity || whole.len() < entry.len();
    if is_quantity && !whole.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(QUANTITY);
    }

    let released = released::form(entry, country_code).filter(|_| !is_quantity);
    let candidates = Candidates::of(&whole.replace(is_padding, " "), country_code);
    let chosen = if is_quantity { candidates.quantity() } else { candidates.text(&released) };
    match (chosen, released) {
        (Ok((number, doubt)), released) => {
            let canonical = number.format_as(PhoneNumberFormat::E164).into_owned();
            Ok(Reading { released: released.filter(|form| *form != canonical), canonical, doubt })
        }
        (Err(_), Some(canonical)) => {
            Ok(Reading { canonical, released: None, doubt: Some(UNKNOWN) })
        }
        (Err(cause), None) => Err(cause),
    }
}

/// A number, and any doubt about it.
type Chosen<'a> = Result<(&'a PhoneNumber, Option<&'static str>), &'static str>;

/// The ways to read one entry.
struct Candidates {
    country_code: Option<u16>,
    digits: String,
    has_plus: bool,
    /// As it would be dialled in the file's country.
    dialled: Option<PhoneNumber>,
    /// With `+` before it, or in place of `00`.
    abroad: Option<PhoneNumber>,
    /// With a `0` before it.
    with_zero: Option<PhoneNumber>,
}

impl Candidates {
    fn of(entry: &str, country_code: Option<u16>) -> Self {
        let region = country_code.and_then(|code| LIBRARY.get_region_for_country_code(code.into()));
        let (label, number) = entry.split_at(entry.find(char::is_numeric).unwrap_or(entry.len()));
        let (digits, has_plus) = (LIBRARY.normalize_digits_only(number), label.contains('+'));
        let abroad = match number.char_indices().filter(|(_, c)| c.is_numeric()).nth(2) {
            Some((third, _)) if digits.starts_with("00") => &number[third..],
            _ => number,
        };
        let is_bare = !has_plus && !digits.starts_with('0');
        Self {
            dialled: parse(entry, number, region),
            abroad: (!has_plus).then(|| parse(&format!("+{abroad}"), number, None)).flatten(),
            with_zero: is_bare.then(|| parse(&format!("0{number}"), number, region)).flatten(),
            country_code,
            digits,
            has_plus,
        }
    }

    /// Whether it says by itself that it starts with a country code.
    fn is_international(&self) -> bool {
        self.has_plus || self.digits.starts_with("00")
    }

    /// Whether these are the very digits with which its country writes a valid number.
    fn is_as_usual(&self) -> bool {
        self.dialled.as_ref().filter(|number| number.is_valid()).is_some_and(|number| {
            let national = number.format_as(PhoneNumberFormat::National);
            LIBRARY.normalize_digits_only(&national) == self.digits
        })
    }

    fn text(&self, released: &Option<String>) -> Chosen<'_> {
        let readings = || self.dialled.iter().chain(&self.abroad);
        if self.is_international() {
            let valid = readings().find(|number| number.is_valid());
            let possible = || readings().find(|number| is_possible(number));
            let number = valid.or_else(possible).ok_or(self.failure())?;
            return Ok((number, (valid.is_none() && !self.has_plus).then_some(UNKNOWN)));
        }
        let abroad = self.abroad.as_ref().filter(|_| !self.is_as_usual());
        match (self.only_valid([self.dialled.as_ref(), abroad]), &self.dialled) {
            (Ok(Some(number)), _) => return Ok((number, None)),
            (Ok(None), _) => {}
            // What version 1 took is still taken, in the same way.
            (Err(cause), Some(dialled)) if released.is_some() => return Ok((dialled, Some(cause))),
            (Err(cause), _) => return Err(cause),
        }
        let possible = self.dialled.as_ref().filter(|number| is_possible(number));
        Ok((possible.ok_or(self.failure())?, Some(UNKNOWN)))
    }

    fn quantity(&self) -> Chosen<'_> {
        let readings = [&self.dialled, &self.with_zero, &self.abroad].map(Option::as_ref);
        Ok((self.only_valid(readings)?.ok_or(QUANTITY)?, None))
    }

    /// The one valid reading of a number without `+`. If it takes an added `+` to make it valid, it
    /// must be of the file's country.
    fn only_valid<'a, const N: usize>(
        &self,
        readings: [Option<&'a PhoneNumber>; N],
    ) -> Result<Option<&'a PhoneNumber>, &'static str> {
        let code = self.country_code.ok_or(self.failure())?;
        let mut valid = readings.into_iter().flatten().filter(|number| number.is_valid());
        let Some(first) = valid.next() else { return Ok(None) };
        let is_foreign = first.country_code != code.into() && self.dialled.as_ref() != Some(first);
        if is_foreign || valid.any(|other| other != first) {
            Err(AMBIGUOUS)
        } else {
            Ok(Some(first))
        }
    }

    /// Why no reading will do.
    fn failure(&self) -> &'static str {
        match (&self.dialled, self.country_code) {
            _ if self.digits.len() < 4 => NOT_A_NUMBER,
            (Some(_), _) => WRONG_LENGTH,
            (None, None) if !self.is_international() => NO_COUNTRY,
            (None, _) => NOT_A_NUMBER,
        }
    }
}

/// One number, with a short extension at most. The library would dial any other letters in `written`.
fn parse(text: &str, written: &str, region: Option<Region>) -> Option<PhoneNumber> {
    LIBRARY.parse(text, region).ok().filter(|number| match number.extension() {
        "" => !written.contains(char::is_alphabetic),
        extension => extension.len() < SECOND_NUMBER,
    })
}

fn is_possible(number: &PhoneNumber) -> bool {
    number.is_possible_with_reason() == Ok(NumberLengthType::IsPossible)
}
