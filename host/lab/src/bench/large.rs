//! Timing one run at CSIDH-1024 or CSIDH-2048.

use std::time::Instant;

use anyhow::Result;
use velu_bench::Sample;
use velu_core::large::{self, Curve, SecretKey};
use velu_device::{FieldOp, Size, Task};

use super::runner::{Bench, sample};
use crate::engine::Engine;

impl Bench {
    /// A random valid curve, which the host makes.
    fn curve_at(&mut self, size: Size) -> Result<Vec<u8>> {
        let mut host = Engine::new(None, self.engine.portable)?;
        Ok(host.act(&self.cx.nonce(), &vec![0; size.bits() / 8])?)
    }

    pub fn field_at(&mut self, size: Size, op: FieldOp) -> Result<Sample> {
        const TIMES: u16 = 5_000;
        // Both primes' top bytes are above this one.
        let operands = vec![0x0d; size.bits() / 4];
        let total = self.timed(|engine| engine.ask_at(size, Task::Field(op, TIMES, &operands)))?;
        Ok(Sample { cost: total.cost / f64::from(TIMES), ..Sample::default() })
    }

    pub fn validate_at(&mut self, size: Size) -> Result<Sample> {
        let curve = self.curve_at(size)?;
        self.timed(|engine| engine.ask_at(size, Task::Validate(&curve)))
    }

    pub fn dh_at(&mut self, size: Size) -> Result<Sample> {
        let (seed, curve) = (self.cx.nonce(), self.curve_at(size)?);
        self.timed(|engine| engine.act(&seed, &curve))
    }

    pub fn batch_at<S: large::Size>(&mut self) -> Result<Sample> {
        let (key, mut curves) = (SecretKey::<S>::random(&mut self.cx), vec![Curve::BASE; 8]);
        let start = Instant::now();
        key.act_on_each(&mut curves, &mut self.cx);
        let total = sample(start, None);
        Ok(Sample { cost: total.cost / curves.len() as f64, ..total })
    }
}
