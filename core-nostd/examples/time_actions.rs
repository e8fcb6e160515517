//! For each line of its input, validates a curve, acts on it with a new key, and prints the
//! nanoseconds. `scripts/against-release` runs two builds of it by turns.

use std::io;
use std::time::Instant;

use velu_core::csidh::{Curve, SecretKey};
use velu_core::{Context, Secret};

fn main() -> io::Result<()> {
    // A fixed seed makes every run of a build the same. Real keys need a random one.
    let (mut cx, mut curve) = (Context::from_seed(&Secret::from([0; 32])), Curve::BASE);
    for line in io::stdin().lines() {
        line?;
        let (key, start) = (SecretKey::random(&mut cx), Instant::now());
        let checked = Curve::validate(curve.as_bytes()).expect("an action gives a valid curve");
        curve = key.act(&checked, &mut cx);
        println!("{}", start.elapsed().as_nanos());
    }
    Ok(())
}
