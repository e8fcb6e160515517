//! Reading a password.

use std::io::{self, BufRead, Read};

use anyhow::{Context, Result, anyhow, ensure};
use velu_core::opaque::MAX_PASSWORD;
use velu_net::internal::text;
use zeroize::Zeroizing;

/// Normalising can shorten a password to a third, so this much may still be within the limit.
const MAX_LINE: usize = 4 * MAX_PASSWORD;

/// The next line of stdin, without its LF or CRLF.
pub fn from_stdin() -> Result<Zeroizing<String>> {
    let mut line = Zeroizing::new(Vec::with_capacity(MAX_LINE));
    io::stdin()
        .lock()
        .take(MAX_LINE as u64)
        .read_until(b'\n', &mut line)
        .context("cannot read the password from stdin")?;
    ensure!(line.len() < MAX_LINE, velu_core::Error::Password);
    // Nobody types a zero byte: it is a sign of UTF-16.
    let text = text::decode_line(&line).filter(|text| !text.contains('\0'));
    let text = text.ok_or_else(|| anyhow!("the password on stdin is not UTF-8 text"))?;
    let text = text.strip_suffix('\n').unwrap_or(&text);
    Ok(Zeroizing::new(text.strip_suffix('\r').unwrap_or(text).to_owned()))
}

/// Asks on the terminal, without echo.
pub fn from_prompt(prompt: &str, confirm: bool) -> Result<Zeroizing<String>> {
    let ask = |prompt: &str| {
        let typed = rpassword::prompt_password(prompt).map(Zeroizing::new);
        typed.context(
            "cannot ask for the password; without a terminal, pipe it in with --password-stdin",
        )
    };
    let password = ask(&format!("{prompt}: "))?;
    ensure!(!confirm || ask("Again: ")? == password, "the two passwords differ");
    Ok(password)
}
