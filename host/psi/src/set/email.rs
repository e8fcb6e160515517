//! The form in which email addresses are compared. Stored results depend on it, so it never changes.

use unicode_normalization::UnicodeNormalization;

use super::padding::{is_padding, unpadded};

pub fn canonical(entry: &str) -> Result<String, &'static str> {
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
        _ => Err("this is not one email address"),
    }
}
