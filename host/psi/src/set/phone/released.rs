//! The form in which version 1 compared phone numbers. It is wrong for some countries, but data
//! folders and peers of that version hold it, so it is still compared. It must never change.

use crate::set::padding::is_padding;

/// `entry` is in lower case and the compatibility form, without `tel:`. `None` if it was refused.
pub fn form(entry: &str, country_code: Option<u16>) -> Option<String> {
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
        return None;
    }
    let (code, rest) = match international {
        Some(_) => split_country_code(digits)?,
        None => (country_code?, without_trunk_prefix(digits, country_code?)?),
    };
    let form = format!("+{code}{rest}");
    ((code != 1 || rest.len() == 10) && (8..=16).contains(&form.len())).then_some(form)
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
fn without_trunk_prefix(national: &str, code: u16) -> Option<&str> {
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
            return None;
        }
        None => national,
    };
    Some(rest)
}
