//! Every back end of the special fields, on its own instruction set, against `num-bigint`.

use num_bigint::BigUint;
use velu_core::Outbox;
use velu_device::{Agreement, Command, SpecialField, SpecialOp};
use velu_lab::Device;

use crate::support::{below, boards, on_each_backend, seeded};

/// An element has `parts` coordinates of `bytes` bytes, each at most `largest`.
struct Shape {
    p: BigUint,
    largest: BigUint,
    parts: usize,
    bytes: usize,
}

fn shape(field: SpecialField) -> Shape {
    let power = |base: u8, exponent| BigUint::from(base).pow(exponent);
    let (p, parts, bytes) = match field {
        SpecialField::P25519 => (power(2, 255) - 19u8, 1, 32),
        SpecialField::P127 => (power(2, 127) - 1u8, 2, 16),
        SpecialField::P747 => (power(2, 260) * power(3, 153) * power(5, 105) - 1u8, 1, 96),
    };
    let largest = [power(2, 256) - 1u8, p.clone(), &p - 1u8][field as usize].clone();
    Shape { p, largest, parts, bytes }
}

/// Runs every operation on values that make carries run, stop and coincide.
fn check(field: SpecialField, random: usize, mut compute: impl FnMut(Agreement) -> Vec<u8>) {
    let (Shape { p, largest, parts, bytes }, mut cx) = (shape(field), seeded(1));
    let half = BigUint::from(1u8) << (largest.bits() - 1);
    let mut values = vec![0u8.into(), 1u8.into(), 38u8.into(), &half - 1u8, half, &p - 1u8];
    values.extend([0u8, 1, 37].map(|less| &largest - less));
    let edges = values.len();
    values.extend((0..100).map(|_| {
        let mut word = || {
            [0, 1, u32::MAX, u32::MAX, u32::MAX - 1, 1 << 31, u32::from_le_bytes(cx.nonce())]
                [below(7, &mut cx)]
        };
        let value = BigUint::new((0..bytes / 4).map(|_| word()).collect());
        value % (BigUint::from(1u8) << largest.bits()) % (&largest + 1u8)
    }));
    if field == SpecialField::P747 {
        // The routines see x · 2^768, so these are the inputs that give them the limbs above.
        let unscale = (BigUint::from(1u8) << 768u32).modinv(&p).unwrap();
        values.iter_mut().for_each(|value| *value = &*value * &unscale % &p);
    }

    let encode = |coordinates: [&BigUint; 2]| {
        let padded = coordinates.map(|value| value.to_bytes_le().into_iter().chain([0; 96]));
        padded.into_iter().take(parts).flat_map(|value| value.take(bytes)).collect::<Vec<_>>()
    };
    let pairs = (0..edges * edges).map(|i| [i / edges, i / edges, i % edges, i % edges]);
    let bounds = [edges, values.len()].into_iter().cycle().take(random);
    for indices in pairs.chain(bounds.map(|bound| [(); 4].map(|()| below(bound, &mut cx)))) {
        let zero = BigUint::ZERO;
        let [a, b, c, d] =
            [0, 1, 2, 3].map(|i| if i % 2 < parts { &values[indices[i]] } else { &zero });
        let operands = [encode([a, b]), encode([c, d])].concat();
        let minus = |value: BigUint| &p - value % &p;
        for op in SpecialOp::ALL {
            let [re, im] = match op {
                SpecialOp::Add | SpecialOp::AddProducts => [a + c, b + d],
                SpecialOp::Sub | SpecialOp::SubProducts => {
                    [a + minus(c.clone()), b + minus(d.clone())]
                }
                SpecialOp::Mul => [a * c + minus(b * d), a * d + b * c],
                SpecialOp::Square => [a * a + minus(b * b), a * b * 2u8],
                SpecialOp::Invert => {
                    let scale = (a * a + b * b).modinv(&p).unwrap_or_default();
                    [a * &scale, minus(b * &scale)]
                }
            };
            let result = compute(Agreement::Field(field, op, &operands));
            assert_eq!(result, encode([&(re % &p), &(im % &p)]), "{op:?} {:x?}", [a, b, c, d]);
        }
    }
}

#[test]
fn on_this_processor() {
    let (mut outbox, mut cx) = (Outbox::new(), seeded(2));
    on_each_backend(|| {
        for field in SpecialField::ALL {
            check(field, 1000, |agreement| {
                agreement.answer(&mut outbox, &mut cx).unwrap();
                outbox.message()[1..].to_vec()
            });
        }
    });
}

/// The Cortex-M4 runs the M33's code. Each twin runs with 32-bit and with 64-bit registers.
#[test]
fn on_each_instruction_set() {
    for board in boards().iter().filter(|board| board.name != "qemu-m4") {
        let mut device = Device::open(board.name).unwrap();
        for field in SpecialField::ALL {
            for (portable, random) in [(false, 100), (true, 10)] {
                check(field, random, |agreement| {
                    device.run(&Command::Agreement { agreement, portable }).unwrap().result
                });
            }
        }
    }
}
