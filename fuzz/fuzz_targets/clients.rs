//! A false server answers a client. Each six bytes of input make a message: its kind, its length
//! from among the real ones, its number, and a pattern to fill it with.

#![no_main]

use velu_core::opaque::{Credentials, Login, Registration, Suite};
use velu_core::oprf::{Client, Evaluator, Window};
use velu_core::prf::Input;
use velu_core::{Context, Outbox, Party, Step};

const LENGTHS: [usize; 19] = [
    0, 1, 2, 33, 65, 131, 259, 321, 1027, 1091, 1185, 1217, 1302, 1323, 2113, 2209, 3207, 3553,
    4096,
];

fn feed(mut client: impl Party, script: &[u8], cx: &mut Context) {
    let mut outbox = Outbox::new();
    for &[kind, length, number, a, b, c] in script.as_chunks().0 {
        while let Ok(Step::Send) = client.next(&mut outbox, cx) {}
        let bytes = [kind, number, 0].into_iter().chain([a, b, c].into_iter().cycle());
        let message: Vec<u8> = bytes.take(LENGTHS[usize::from(length) % LENGTHS.len()]).collect();
        let _ = client.receive(&message, cx);
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((party, script)) = data.split_first() else { return };
    let cx = &mut Context::from_seed(&[0; 32].into());
    let suite = Suite::ALL[usize::from(party / 4) % Suite::ALL.len()];
    let (credentials, input) =
        (Credentials::for_suite(suite, "a", b"b").unwrap(), Input::from_bits(&[true; 4]).unwrap());
    match party % 4 {
        0 => feed(Login::new(&credentials, Evaluator::Ot, cx).unwrap(), script, cx),
        1 => feed(Registration::new(&credentials, Evaluator::Ot, cx).unwrap(), script, cx),
        2 => feed(Client::new(input, Evaluator::Ot, cx).unwrap(), script, cx),
        _ => feed(Client::new(input, Evaluator::Opus(Window::Four), cx).unwrap(), script, cx),
    }
});
