//! What a set's items are, and so which spellings are the same item.

use unicode_normalization::UnicodeNormalization;

use super::padding::{is_padding, unpadded};

/// What a set's items are. The server chooses, and its clients follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// Any text, compared exactly.
    #[default]
    Text = 0,
    /// Addresses, in lower case and without `mailto:` or a display name.
    Email = 1,
    /// Phone numbers, as `+` and digits.
    Phone = 2,
}

impl Kind {
    pub(crate) fn from_code(code: u8) -> Option<Self> {
        [Self::Text, Self::Email, Self::Phone].into_iter().find(|&kind| kind as u8 == code)
    }

    /// The form in which an entry is compared. Stored results depend on it, so it never changes.
    pub(super) fn canonical(
        self,
        entry: &str,
        country_code: Option<u16>,
    ) -> Result<Option<String>, &'static str> {
        match self {
            Self::Text => Ok(None),
            Self::Email => email(entry).map(Some),
            Self::Phone => phone(entry, country_code).map(Some),
        }
    }
}

fn email(entry: &str) -> Result<String, &'static str> {
    let entry: String = entry.to_lowercase().nfc().collect();
    let bracketed = entry.strip_suffix('>').and_then(|entry| entry.split_once('<'));
    let address = unpadded(bracketed.map_or(&*entry, |(_, address)| address));
    // Outlook puts an address between apostrophes.
    let address =
        address.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')).unwrap_or(address);
    let address =
        address.strip_prefix("mailto:").and_then(|link| link.split('?').next()).unwrap_or(address);
    let is_domain =
        |part: &str| !part.contains(|c: char| c.is_ascii_punctuation() && !".-_".contains(c));
    let is_part = |part: &str| {
        !part.is_empty() && !part.contains(|c| is_padding(c) || "@<>,;:\"|".contains(c))
    };
    // A display name with an address of its own may be a second recipient.
    let is_alone = bracketed.is_none_or(|(name, _)| {
        !name.contains('@') || name.matches('@').count() == 1 && name.contains(address)
    });
    match address.split_once('@') {
        Some((user, domain))
            if is_alone && is_part(user) && is_part(domain) && is_domain(domain) =>
        {
            Ok(format!("{user}@{}", domain.trim_end_matches('.')))
        }
        _ => Err("this is not one email address; if it is a header, name it with --column"),
    }
}

fn phone(entry: &str, country_code: Option<u16>) -> Result<String, &'static str> {
    const NOT_A_NUMBER: &str =
        "this is not one phone number; if it is a header, name it with --column";
    // The compatibility form has no full-width digits. A spreadsheet marks text with an apostrophe.
    let entry = entry.nfkc().collect::<String>().to_lowercase();
    let entry = entry.trim_start_matches('\'').trim_start_matches("tel:");
    if entry.contains("e+") || entry.ends_with(".0") {
        return Err(
            "a spreadsheet has turned this phone number into a quantity; export the column as text",
        );
    }
    // A short ending after a slash, as in 0018/19, stands for a second number.
    if entry.rsplit_once('/').is_some_and(|(_, last)| last.trim().len() < 4) {
        return Err(NOT_A_NUMBER);
    }
    let is_separator = |c| {
        is_padding(c)
            || matches!(c, '-' | '.' | '/' | '(' | ')' | '\u{2010}'..='\u{2015}' | '\u{2212}')
    };
    let number = entry.replace(is_separator, "");
    let international = number.strip_prefix('+').or(number.strip_prefix("00"));
    let international =
        international.or(number.strip_prefix("011").filter(|_| country_code == Some(1)));
    let digits = international.unwrap_or(&number);
    if digits.len() < 4 || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(NOT_A_NUMBER);
    }
    let (code, rest) = match (international, country_code) {
        (Some(_), _) => split_country_code(digits).ok_or(NOT_A_NUMBER)?,
        (None, Some(code)) => (code, without_trunk_prefix(digits, code)?),
        (None, None) => {
            return Err(
                "this phone number has no + and country code; give one with --country-code",
            );
        }
    };
    if code == 1 && rest.len() != 10 {
        return Err("this phone number does not have an area code and seven digits");
    }
    let canonical = format!("+{code}{rest}");
    (8..=16).contains(&canonical.len()).then_some(canonical).ok_or(NOT_A_NUMBER)
}

/// Whether a leading zero is dialled from abroad too.
fn keeps_zero(code: u16) -> bool {
    matches!(code, 39 | 225 | 229 | 241 | 242 | 378)
}

/// Splits off the country code, of which none is the start of another. A zero after it, as in
/// +44 (0)20, is dropped.
fn split_country_code(digits: &str) -> Option<(u16, &str)> {
    let length = match digits[..2].parse().ok()? {
        0..=9u8 => return None,
        10..=19 | 70..=79 => 1,
        20 | 27 | 30..=34 | 36 | 39..=41 | 43..=49 | 51..=58 | 60..=66 => 2,
        81 | 82 | 84 | 86 | 90..=95 | 98 => 2,
        _ => 3,
    };
    let (code, rest) = (digits[..length].parse().ok()?, &digits[length..]);
    Some((code, rest.strip_prefix('0').filter(|_| !keeps_zero(code)).unwrap_or(rest)))
}

/// Drops what is dialled only within the country.
fn without_trunk_prefix(national: &str, code: u16) -> Result<&str, &'static str> {
    let trunk = match code {
        1 => "1",
        7 if national.len() == 11 => "8",
        36 => "06",
        _ => "0",
    };
    let rest = match national.strip_prefix(trunk).filter(|_| !keeps_zero(code)) {
        Some(rest) => rest,
        // Only Brazil's and China's numbers are this long without a zero before them.
        None if national.starts_with(&code.to_string())
            || national.len() > 10
                && !national.starts_with('0')
                && !matches!(code, 7 | 55 | 86) =>
        {
            return Err(
                "this phone number may or may not start with a country code; write it with +",
            );
        }
        None => national,
    };
    Ok(rest)
}
