//! CSIDH-512's constants, whose values are all written by `velu-generator`.

#[rustfmt::skip]
mod action;
#[rustfmt::skip]
mod class_group;
mod prime;

pub(super) use action::*;
pub(super) use class_group::*;
