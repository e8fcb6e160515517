//! The type that the assembly is written for.

/// p = 4 · 3 · 5 ⋯ 373 · 587 − 1.
#[derive(Clone, Copy)]
pub struct P512;
