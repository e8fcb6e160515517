//! Named Argon2id presets. A login must use the one that its registration used.

use velu_core::internal::opaque::Block;
use velu_core::internal::opaque::argon2id_vartime;
use velu_core::opaque::Stretch;
use velu_core::{Error, Secret};
use zeroize::Zeroizing;

/// 8 KiB and 32 passes, for the smallest parts: as slow as [`DEVICE`], and not memory-hard.
pub const SMALL: Stretch = Stretch::SMALL;
/// 32 KiB and 8 passes: barely memory-hard, but a device can open the account.
pub const DEVICE: Stretch = Stretch::DEVICE;
/// 19 MiB and 2 passes: OWASP's minimum.
pub const STANDARD: Stretch = Stretch::new(on_the_heap_vartime::<19, 2, 1>);
/// 64 MiB, 3 passes and 4 lanes: RFC 9106's second recommendation.
pub const STRONG: Stretch = Stretch::new(on_the_heap_vartime::<64, 3, 4>);
/// 2 GiB, 1 pass and 4 lanes: RFC 9106's first recommendation, and RFC 9807's.
pub const MAXIMUM: Stretch = Stretch::new(on_the_heap_vartime::<2048, 1, 4>);

fn on_the_heap_vartime<const MIB: usize, const PASSES: u32, const LANES: u32>(
    oprf_output: &Secret<64>,
) -> Result<Secret<64>, Error> {
    let mut memory = Zeroizing::new(Vec::new());
    memory.try_reserve_exact(1024 * MIB).or(Err(Error::Memory))?;
    memory.resize(1024 * MIB, Block::new());
    argon2id_vartime(oprf_output, &mut memory, PASSES, LANES)
}
