//! Curve25519's constant, which the routine `add_a24_times` has built in.

/// (A + 2) / 4 for Curve25519.
pub(super) const A24: u32 = 121_666;
