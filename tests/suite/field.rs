//! Every back end of CSIDH's fields, on its own instruction set, against `num-bigint`.

use std::env;
use std::process::Command as Process;

use num_bigint::BigUint;
use velu_asm::ct::{Mask, Public};
use velu_asm::{
    Array, Field, FieldVector, Job, MAX_TERMS, Masks, P512, P1024, P2048, Prime, WideJob,
};
use velu_core::{Context, Outbox};
use velu_device::{Command, FieldOp, Query, Size, Task};
use velu_lab::Device;

use crate::support::*;

fn any_below(bound: &BigUint, cx: &mut Context) -> BigUint {
    BigUint::from_bytes_le(&cx.nonce::<272>()) % bound
}

fn element<F: Field>(value: &BigUint) -> F {
    F::from_bytes(Array::from_slice(&encode_at(8 * F::Bytes::LEN, value)).unwrap()).0
}

/// Runs every operation on values that make carries run, stop and coincide: one case in `every`.
fn check<P: Prime>(
    radix_bits: u32,
    every: usize,
    mut compute: impl FnMut(FieldOp, &[u8]) -> Vec<u8>,
) {
    let bits = 8 * P::Bytes::LEN;
    let (p, one, mut cx) = (prime(bits), BigUint::from(1u8), seeded(1));
    let (top, encode) = (p.bits() - 1, |value: &BigUint| encode_at(bits, value));
    let mut values = vec![BigUint::ZERO, one.clone(), &p - 1u8, &p - 2u8, &p / 2u8, &p / 2u8 + 1u8];
    for at in [32, 64, 192, bits / 2, bits / 2 + 96, bits - 64, top as usize] {
        values.extend([&one << at, (&one << at) - 1u8, &p - (&one << at)]);
    }
    // Karatsuba's method subtracts halves, and these are equal.
    values.push((&one << (bits / 2)) + 1u8);
    let edges = values.len();
    for _ in 0..200 {
        let mut word = || {
            [0, 1, u32::MAX, u32::MAX, u32::MAX - 1, 1 << 31, u32::from_le_bytes(cx.nonce())]
                [below(7, &mut cx)]
        };
        let value = BigUint::new((0..bits / 32).map(|_| word()).collect());
        values.push(if value < p { value } else { value % (&one << top) });
    }
    // The routines see x times their radix, so these are the inputs that give them the limbs above.
    let unscale = (&one << radix_bits).modinv(&p).unwrap();
    let values: Vec<_> = values.iter().map(|value| value * &unscale % &p).collect();

    let mut turns = (0..every).cycle();
    let mut test = |op: FieldOp, pairs: &[(&BigUint, &BigUint)]| {
        if turns.next() != Some(0) {
            return;
        }
        let (a, b) = pairs[0];
        let expected = match op {
            FieldOp::Add => a + b,
            FieldOp::Sub => a + &p - b,
            FieldOp::Square => a * a,
            FieldOp::Mul | FieldOp::MulAssign | FieldOp::Dot => {
                pairs.iter().map(|&(a, b)| a * b).sum()
            }
        };
        let operands: Vec<u8> =
            pairs.iter().flat_map(|(a, b)| [encode(a), encode(b)]).flatten().collect();
        assert_eq!(compute(op, &operands), encode(&(expected % &p)), "{op:?} {pairs:x?}");
    };
    for a in &values[..edges] {
        for b in &values[..edges] {
            [FieldOp::Add, FieldOp::Sub, FieldOp::Mul]
                .into_iter()
                .for_each(|op| test(op, &[(a, b)]));
        }
        (1..=P::MAX_TERMS).for_each(|terms| test(FieldOp::Dot, &[(a, a); MAX_TERMS][..terms]));
    }
    for (i, a) in values.iter().enumerate() {
        let mut any = || &values[below(values.len(), &mut cx)];
        let pairs: Vec<_> = (0..=i % P::MAX_TERMS).map(|_| (any(), any())).collect();
        FieldOp::ALL.into_iter().for_each(|op| test(op, &[(a, pairs[0].1)]));
        test(FieldOp::Dot, &pairs);
    }
    // Nearly the largest sums, which need every final subtraction in turn.
    for i in 0..300 {
        let mut large = || (&p - 1u8 - any_below(&(&one << (bits - 16)), &mut cx)) * &unscale % &p;
        let operands: Vec<_> = (0..=i % P::MAX_TERMS).map(|_| (large(), large())).collect();
        test(FieldOp::Dot, &operands.iter().map(|(a, b)| (a, b)).collect::<Vec<_>>());
    }
}

/// Checks each field. CSIDH-512's radix differs between back ends. The larger fields get one case
/// in `every`, since their operands are slow to cross a link.
fn check_each(
    radix_bits_512: u32,
    every: usize,
    portable: bool,
    mut run: impl FnMut(Command) -> Vec<u8>,
) {
    check::<P512>(radix_bits_512, 1, |op, operands| {
        run(Command::Query { query: Query::Field(op, 1, operands), portable })
    });
    let mut at = |size, op, operands: &[u8]| {
        run(Command::Large { size, task: Task::Field(op, 1, operands), portable })
    };
    check::<P1024>(1024, every, |op, operands| at(Size::Bits1024, op, operands));
    check::<P2048>(2048, every, |op, operands| at(Size::Bits2048, op, operands));
}

#[test]
fn on_this_processor() {
    let (mut outbox, mut cx) = (Outbox::new(), seeded(2));
    on_each_backend(|| {
        check_each(512, 1, false, |command| {
            match command {
                Command::Query { query, .. } => query.answer(&mut outbox, &mut cx).unwrap(),
                Command::Large { size, task, .. } => {
                    task.answer(size, &mut outbox, &mut cx).unwrap()
                }
                _ => unreachable!(),
            }
            outbox.message()[1..].to_vec()
        });
    });
}

#[test]
fn on_each_board() {
    for board in boards() {
        let mut device = Device::open(board.name).unwrap();
        let [assembly, portable] = [false, true].map(|portable| {
            let mut instructions = 0;
            let is_long = !portable && board.name.starts_with("qemu-m");
            check_each(if is_long { 544 } else { 512 }, 13, portable, |command| {
                let answer = device.run(&command).unwrap();
                instructions += answer.cost.count;
                answer.result
            });
            instructions
        });
        assert!(assembly < portable, "{}: the two back ends are not both there", board.name);
    }
}

#[test]
fn legendre_symbols_obey_eulers_criterion() {
    struct Check;
    impl<P: Prime> Job<P> for Check {
        type Output = ();

        fn run<F: Field>(self) {
            let bits = 8 * F::Bytes::LEN;
            let (p, mut cx) = (prime(bits), seeded(3));
            let unscale = (BigUint::from(1u8) << bits).modinv(&p).unwrap();
            let powers = (0..p.bits()).step_by(bits / 73).map(|bits| (&unscale << bits) % &p);
            for value in (0..100).map(|_| any_below(&p, &mut cx)).chain(powers) {
                let expected = if value.modpow(&(&p / 2u8), &p) == 1u8.into() { 1 } else { -1 };
                assert_eq!(element::<F>(&value).legendre_vartime(), expected);
            }
            assert_eq!(F::ZERO.legendre_vartime(), 0);
        }
    }
    P512::run(Check);
    P1024::run(Check);
    P2048::run(Check);
}

/// Each lane gets other values, so a result that strays into a neighbour shows.
struct Lanes;

impl<P: Prime> WideJob<P> for Lanes {
    fn run<F: FieldVector<Scalar: Field<Bytes = P::Bytes>>>(self) {
        let bits = 8 * P::Bytes::LEN;
        let (p, limbs, mut cx) = (prime(bits), bits.div_ceil(52), seeded(4));
        let unscale = (BigUint::from(1u8) << (52 * limbs)).modinv(&p).unwrap();
        let mut draw = || {
            let power = BigUint::from(1u8) << (52 * below(limbs, &mut cx));
            let any = any_below(&p, &mut cx);
            let kinds = [BigUint::ZERO, &power - 1u8, &p - &power, power, any];
            &kinds[below(5, &mut cx)] * &unscale % &p
        };
        for round in 0..100 {
            let values: [[BigUint; 8]; 2] = [(); 2].map(|()| [(); 8].map(|()| draw()));
            let [a, b] = values.each_ref().map(|values| F::gather(|lane| element(&values[lane])));
            // Sums and differences are the largest values that products must take.
            let (sum, difference, terms) = (a.add(&b), a.sub(&b), 1 + round % P::MAX_TERMS);
            let odd = Masks::from_fn(|lane| Mask::from_bit(lane as u32));
            let (mut assigned, mut first, mut second) = (a, a, b);
            assigned.assign_if(&b, odd);
            first.swap_if(&mut second, odd);
            let dot = F::dot(&[sum; MAX_TERMS][..terms], &[difference; MAX_TERMS][..terms]);
            let (product, square) = (sum.mul(&difference), difference.square());
            let results = [sum, difference, product, square, dot, assigned, first, second];
            for (lane, (x, y)) in values[0].iter().zip(&values[1]).enumerate() {
                let (s, d) = (x + y, x + &p - y);
                let (one, other) = if lane % 2 == 1 { (y, x) } else { (x, y) };
                let expected =
                    [&s, &d, &(&s * &d), &(&d * &d), &(&s * &d * terms), one, one, other];
                for (result, expected) in results.iter().zip(expected.map(|value| value % &p)) {
                    assert_eq!(
                        result.extract(lane).to_bytes().as_ref(),
                        encode_at(bits, &expected)
                    );
                    let is_zero = result.is_zero().get(lane).reveal(Public::Wire);
                    assert_eq!(is_zero, expected == BigUint::ZERO);
                }
            }
        }
    }
}

#[test]
fn eight_lanes_at_once() {
    fn check<P: Prime>() {
        P::run_wide_twin(Lanes);
        if !x86_has!("avx512f", "avx512ifma") {
            skip_for_processor("AVX-512 IFMA, so vectors ran only on their portable twin");
        } else if env::var("VELU_IFMA").is_ok_and(|setting| setting == "off") {
            skip("VELU_IFMA is off");
        } else {
            assert!(P::wide_is_quick(), "IFMA failed its self-test");
            P::run_wide(Lanes);
        }
    }
    check::<P512>();
    check::<P1024>();
    check::<P2048>();
}

#[test]
fn a_variable_turns_ifma_off() {
    let has_ifma = x86_has!("avx512f", "avx512ifma");
    for (setting, is_on, warnings) in [("on", true, 0), ("off", false, 0), ("no", false, 1)] {
        let arguments = ["bench", "field-add", "--runs", "1", "--json"];
        let run = Run::of(Process::new(VELU).args(arguments).env("VELU_IFMA", setting), "");
        let said = if is_on && has_ifma { "with AVX-512 IFMA" } else { "without AVX-512 IFMA" };
        assert_says(&run.json()["target"], said);
        assert_eq!(run.stderr.matches("IFMA stays off").count(), warnings * usize::from(has_ifma));
    }
    if !has_ifma {
        skip_for_processor("AVX-512 IFMA to turn off");
    }
}
