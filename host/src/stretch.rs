//! Argon2id's costs. A login must use those that its registration used.

use velu_core::internal::aborted;
use velu_core::internal::opaque::on_the_heap;
use velu_core::opaque::Stretch;

use crate::Result;

/// 8 KiB and 32 passes, for the smallest parts: as slow as [`DEVICE`], and not memory-hard.
pub const SMALL: Stretch = Stretch::SMALL;
/// 32 KiB and 8 passes: barely memory-hard, but a device can open the account.
pub const DEVICE: Stretch = Stretch::DEVICE;
/// 19 MiB and 2 passes: OWASP's minimum.
pub const STANDARD: Stretch = on_the_heap(19 << 10, 2, 1);
/// 64 MiB, 3 passes and 4 lanes: RFC 9106's second recommendation.
pub const STRONG: Stretch = on_the_heap(64 << 10, 3, 4);
/// 2 GiB, 1 pass and 4 lanes: RFC 9106's first recommendation, and RFC 9807's.
pub const MAXIMUM: Stretch = on_the_heap(2048 << 10, 1, 4);

/// Argon2id with any costs, as another library may have made an account with. It takes 1 to 255 lanes,
/// 1 to 1,000 passes, and from 8 KiB for each lane to 16 GiB.
pub fn argon2id(kib: u32, passes: u32, lanes: u32) -> Result<Stretch> {
    let is_allowed = (1..=255).contains(&lanes)
        && (1..=1000).contains(&passes)
        && (8 * lanes..=16 << 20).contains(&kib);
    let refusal =
        "Argon2id takes 1 to 255 lanes, 1 to 1,000 passes, and from 8 KiB for each lane to 16 GiB";
    is_allowed.then(|| on_the_heap(kib, passes, lanes)).ok_or(aborted(refusal).into())
}
