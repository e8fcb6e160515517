//! The nRF52840's settings in its UICR, which unlocking erases. The addresses and values are those
//! of Nordic's product specification.

use anyhow::{Result, ensure};
use probe_rs::{Core, MemoryInterface};

const VARIANT: u64 = 0x1000_0104;
const PSELRESET: [u64; 2] = [0x1000_1200, 0x1000_1204];
const APPROTECT: u64 = 0x1000_1208;
const NVMC_READY: u64 = 0x4001_e400;
const NVMC_CONFIG: u64 = 0x4001_e504;

const ERASED: u32 = u32::MAX;
/// P0.18, which the DK's RESET button is wired to.
const RESET_PIN: u32 = 18;
/// Lets the firmware open the chip to probes. An older chip could take this value for a lock.
const HW_DISABLED: u32 = 0x5a;
/// The first build code that locks at every power-up.
const FIRST_LOCKING_BUILD: u8 = b'F';
/// A write takes 41 µs, which is less than one read through a probe.
const POLLS: usize = 1000;

pub trait Words {
    fn get(&mut self, address: u64) -> Result<u32>;
    fn set(&mut self, address: u64, value: u32) -> Result<()>;
}

impl Words for Core<'_> {
    fn get(&mut self, address: u64) -> Result<u32> {
        Ok(self.read_word_32(address)?)
    }

    fn set(&mut self, address: u64, value: u32) -> Result<()> {
        self.write_word_32(address, value)?;
        Ok(self.flush()?)
    }
}

/// Connects the RESET pin and, with `keep_open`, lets the chip stay open to probes. A setting that
/// has a value is left as it is. Both take effect at the next reset.
pub fn restore(chip: &mut impl Words, keep_open: bool) -> Result<()> {
    if [chip.get(PSELRESET[0])?, chip.get(PSELRESET[1])?] == [ERASED; 2] {
        PSELRESET.into_iter().try_for_each(|address| program(chip, address, RESET_PIN))?;
    }
    // A variant is four letters or digits, such as AAF0, of which the third is the build code.
    let locks = (FIRST_LOCKING_BUILD..=b'Z').contains(&chip.get(VARIANT)?.to_be_bytes()[2]);
    if keep_open && locks && chip.get(APPROTECT)? == ERASED {
        program(chip, APPROTECT, HW_DISABLED)?;
    }
    Ok(())
}

fn program(chip: &mut impl Words, address: u64, value: u32) -> Result<()> {
    chip.set(NVMC_CONFIG, 1)?;
    chip.set(address, value)?;
    for _ in 0..POLLS {
        if chip.get(NVMC_READY)? & 1 == 1 {
            break;
        }
    }
    chip.set(NVMC_CONFIG, 0)?;
    ensure!(chip.get(address)? == value, "the word at {address:#010x} did not take its value");
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    /// Flash that takes a write only while the NVMC allows it, and then only clears bits.
    struct Chip(HashMap<u64, u32>);

    impl Words for Chip {
        fn get(&mut self, address: u64) -> Result<u32> {
            Ok(self.0.get(&address).copied().unwrap_or(ERASED))
        }

        fn set(&mut self, address: u64, value: u32) -> Result<()> {
            if address == NVMC_CONFIG {
                self.0.insert(address, value);
            } else if self.0[&NVMC_CONFIG] == 1 {
                *self.0.entry(address).or_insert(ERASED) &= value;
            }
            Ok(())
        }
    }

    fn settings(variant: &[u8; 4], before: &[(u64, u32)], keep_open: bool) -> [u32; 3] {
        let fixed = [(VARIANT, u32::from_be_bytes(*variant)), (NVMC_CONFIG, 0)];
        let mut chip = Chip(fixed.iter().chain(before).copied().collect());
        restore(&mut chip, keep_open).unwrap();
        assert_eq!(chip.0[&NVMC_CONFIG], 0);
        [PSELRESET[0], PSELRESET[1], APPROTECT].map(|address| chip.get(address).unwrap())
    }

    #[test]
    fn only_a_chip_that_locks_itself_is_kept_open_and_only_on_request() {
        assert_eq!(settings(b"AAF0", &[], true), [18, 18, 0x5a]);
        assert_eq!(settings(b"AAF0", &[], false), [18, 18, ERASED]);
        assert_eq!(settings(b"AAD0", &[], true), [18, 18, ERASED]);
        assert_eq!(settings(&[0xff; 4], &[], true), [18, 18, ERASED]);
    }

    #[test]
    fn a_users_settings_stay() {
        let theirs = [(PSELRESET[0], 1 << 31), (APPROTECT, 0)];
        assert_eq!(settings(b"AAF0", &theirs, true), [1 << 31, ERASED, 0]);
    }
}
