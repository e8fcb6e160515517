//! Each size's constants, whose values are all written by `velu-generator`.

#[rustfmt::skip]
mod class_group;
#[cfg(feature = "csidh-1024")]
#[rustfmt::skip]
pub(super) mod csidh1024;
#[cfg(feature = "csidh-2048")]
#[rustfmt::skip]
pub(super) mod csidh2048;
#[rustfmt::skip]
pub(super) mod csidh512;
mod prime;

pub(super) use class_group::*;
pub(super) use csidh512::ELEMENT_PLAN;
pub(super) use prime::Prime;
