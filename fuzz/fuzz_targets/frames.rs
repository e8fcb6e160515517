//! Any bytes go to a decoder, which must then still take a greeting; and any message must survive.

#![no_main]

use velu_core::wire::{Decoder, Encoder};
use velu_device::Kind;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let (mut encoder, mut decoder) = (Encoder::new(), Decoder::new());
    let mut noise = &[data, &[0]].concat()[..];
    while decoder.feed(&mut noise).is_some() {}

    for message in [&[Kind::Hello as u8][..], data] {
        if let Ok(mut frame) = encoder.encode(message) {
            assert_eq!(decoder.feed(&mut frame), Some(Ok(())));
            assert_eq!(decoder.message(), message);
        }
    }
});
