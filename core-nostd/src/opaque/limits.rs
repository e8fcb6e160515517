//! What a name and a password may be.

use crate::Error;

/// The most bytes in a user name.
pub const MAX_NAME: usize = 255;
/// The most bytes in a password.
pub const MAX_PASSWORD: usize = 1024;

/// A name as text, if it is within the limits.
pub fn check_name(name: &[u8]) -> Result<&str, Error> {
    let allowed =
        |name: &&str| (1..=MAX_NAME).contains(&name.len()) && !name.contains(char::is_control);
    str::from_utf8(name).ok().filter(allowed).ok_or(Error::UserName)
}

/// The password, if it is within the limits.
pub fn check_password(password: &[u8]) -> Result<&[u8], Error> {
    (1..=MAX_PASSWORD).contains(&password.len()).then_some(password).ok_or(Error::Password)
}

/// A name as people type it, brought to Unicode's normal form C and checked.
#[cfg(feature = "server")]
pub fn normal_name(name: &str) -> Result<String, Error> {
    let name: String = unicode_normalization::UnicodeNormalization::nfc(name).collect();
    check_name(name.as_bytes())?;
    Ok(name)
}
