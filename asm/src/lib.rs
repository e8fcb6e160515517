//! Velu's lowest layer: field arithmetic in assembly, a portable twin of it, the inner loops of
//! hashes and of ML-KEM, and the few constant-time tools that need a compiler barrier.
//!
//! This crate serves `velu-core` and has no stable interface of its own.

#![no_std]
#![expect(unsafe_code, reason = "this crate is where the assembly is called")]

#[cfg(all(velu_assembly, target_arch = "arm"))]
#[macro_use]
mod cortex_m;

mod array;
mod backend;
pub mod blake;
pub mod ct;
pub mod dots;
mod field;
pub mod keccak;
#[macro_use]
mod montgomery;
#[cfg(feature = "csidh-1024")]
mod p1024;
#[cfg(feature = "csidh-2048")]
mod p2048;
mod p512;
mod processor;
pub mod ring;
pub mod sha256;
pub mod special;
mod word;

pub use array::Array;
pub use backend::{Backend, backend, select};
pub use field::{Arithmetic, Field, FieldVector, MAX_TERMS, Masks};
pub use montgomery::{Characteristic, Job, Prime, SIMD_LANES, WideJob};
pub use p512::P512;
#[cfg(feature = "csidh-1024")]
pub use p1024::P1024;
#[cfg(feature = "csidh-2048")]
pub use p2048::P2048;
pub use processor::{Guard, clear_fpu};
