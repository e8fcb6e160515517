//! Where firmware images are kept.

use std::env;
use std::path::PathBuf;

use crate::{Error, Result};

/// A board's ELF file, from `$VELU_FIRMWARE` if that is set, and otherwise from the folder
/// `firmware` beside this program (a release archive) or above it (Cargo's target folder).
pub fn find_image(board: &str) -> Result<PathBuf> {
    let program = env::current_exe().unwrap_or_default();
    let folders: Vec<PathBuf> = match env::var_os("VELU_FIRMWARE") {
        Some(folder) => vec![folder.into()],
        None => program.ancestors().skip(1).take(3).map(|folder| folder.join("firmware")).collect(),
    };
    let found = folders
        .iter()
        .map(|folder| folder.join(format!("{board}.elf")))
        .find(|image| image.is_file());
    found.ok_or_else(|| {
        Error::Image(format!(
            "there is no firmware image {board}.elf; build it with `scripts/firmware` in Velu's source, or set VELU_FIRMWARE to a folder that has it"
        ))
    })
}
