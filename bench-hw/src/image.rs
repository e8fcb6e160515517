//! The memory that a firmware image takes.

use object::elf::{SHF_ALLOC, SHF_WRITE};
use object::{Object, ObjectSection, SectionFlags};
use serde::{Deserialize, Serialize};

/// An image's sizes, without its stack.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Sizes {
    /// Code, constants and initial values.
    pub flash_bytes: u64,
    /// The RAM that static variables take.
    pub static_ram_bytes: u64,
}

impl Sizes {
    /// Adds up an ELF file's sections.
    pub fn of(elf: &[u8]) -> object::Result<Self> {
        let mut sizes = Self::default();
        for section in object::File::parse(elf)?.sections() {
            let has = |flag: u32| matches!(section.flags(), SectionFlags::Elf { sh_flags } if sh_flags & u64::from(flag) != 0);
            if has(SHF_ALLOC) {
                sizes.flash_bytes += section.file_range().map_or(0, |(_, length)| length);
                sizes.static_ram_bytes += if has(SHF_WRITE) { section.size() } else { 0 };
            }
        }
        Ok(sizes)
    }
}
