//! Every back end of the field, on its own instruction set, against `num-bigint`.

use std::env;
use std::process::Command as Process;

use num_bigint::BigUint;
use velu_asm::MAX_TERMS;
use velu_core::Outbox;
use velu_device::{Command, FieldOp, Query};
use velu_lab::Device;

use crate::support::*;

/// Runs every operation on values that make carries run, stop and coincide.
fn check(radix_bits: u32, mut compute: impl FnMut(Query) -> Vec<u8>) {
    let (p, one, mut cx) = (modulus(), BigUint::from(1u8), seeded(1));
    let mut values = vec![BigUint::ZERO, one.clone(), &p - 1u8, &p - 2u8, &p / 2u8, &p / 2u8 + 1u8];
    for bits in [32, 64, 192, 256, 352, 448, 510] {
        values.extend([&one << bits, (&one << bits) - 1u8, &p - (&one << bits)]);
    }
    let edges = values.len();
    for _ in 0..200 {
        let mut word = || {
            [0, 1, u32::MAX, u32::MAX, u32::MAX - 1, 1 << 31, u32::from_le_bytes(cx.nonce())]
                [below(7, &mut cx)]
        };
        let value = BigUint::new((0..16).map(|_| word()).collect());
        values.push(if value < p { value } else { value % (&one << 510) });
    }
    // The routines see x times their radix, so these are the inputs that give them the limbs above.
    let unscale = (&one << radix_bits).modinv(&p).unwrap();
    let values: Vec<_> = values.iter().map(|value| value * &unscale % &p).collect();

    let mut test = |op: FieldOp, pairs: &[(&BigUint, &BigUint)]| {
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
        assert_eq!(
            compute(Query::Field(op, 1, &operands)),
            encode(&(expected % &p)),
            "{op:?} {pairs:x?}"
        );
    };
    for a in &values[..edges] {
        for b in &values[..edges] {
            [FieldOp::Add, FieldOp::Sub, FieldOp::Mul]
                .into_iter()
                .for_each(|op| test(op, &[(a, b)]));
        }
        (1..=MAX_TERMS).for_each(|terms| test(FieldOp::Dot, &[(a, a); MAX_TERMS][..terms]));
    }
    for (i, a) in values.iter().enumerate() {
        let mut any = || &values[below(values.len(), &mut cx)];
        let pairs: Vec<_> = (0..=i % MAX_TERMS).map(|_| (any(), any())).collect();
        FieldOp::ALL.into_iter().for_each(|op| test(op, &[(a, pairs[0].1)]));
        test(FieldOp::Dot, &pairs);
    }
    // Nearly the largest sums, which need every final subtraction in turn.
    for i in 0..300u32 {
        let mut large = || (&p - 1u8 - BigUint::from_bytes_le(&cx.nonce::<62>())) * &unscale % &p;
        let operands: Vec<_> = (0..=i as usize % MAX_TERMS).map(|_| (large(), large())).collect();
        test(FieldOp::Dot, &operands.iter().map(|(a, b)| (a, b)).collect::<Vec<_>>());
    }
}

#[test]
fn on_this_processor() {
    let (mut outbox, mut cx) = (Outbox::new(), seeded(2));
    on_each_backend(|| {
        check(512, |query| {
            query.answer(&mut outbox, &mut cx).unwrap();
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
            check(if is_long { 544 } else { 512 }, |query| {
                let answer = device.run(&Command::Query { query, portable }).unwrap();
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
    struct Symbol([u8; 64]);
    impl velu_asm::p512::Job for Symbol {
        type Output = i8;
        fn run<F: velu_asm::Field<Bytes = [u8; 64]>>(self) -> i8 {
            F::from_bytes(&self.0).0.legendre_vartime()
        }
    }
    let (p, mut cx) = (modulus(), seeded(3));
    let unscale = (BigUint::from(1u8) << 512u32).modinv(&p).unwrap();
    let powers = (0..510).step_by(7).map(|bits| (&unscale << bits) % &p);
    for value in (0..100).map(|_| BigUint::from_bytes_le(&cx.nonce::<64>()) % &p).chain(powers) {
        let expected = if value.modpow(&(&p / 2u8), &p) == 1u8.into() { 1 } else { -1 };
        assert_eq!(velu_asm::p512::run(Symbol(encode(&value))), expected);
    }
    assert_eq!(velu_asm::p512::run(Symbol([0; 64])), 0);
}

/// Each lane gets other values, so a result that strays into a neighbour shows.
#[test]
fn eight_lanes_at_once() {
    use velu_asm::ct::{Mask, Public};
    use velu_asm::{Field, FieldVector, Masks, p512};

    struct Check;
    impl p512::WideJob for Check {
        fn run<F: FieldVector<Scalar: Field<Bytes = [u8; 64]>>>(self) {
            let (p, mut cx) = (modulus(), seeded(4));
            let unscale = (BigUint::from(1u8) << 520u32).modinv(&p).unwrap();
            let mut draw = || {
                let power = BigUint::from(1u8) << (52 * below(10, &mut cx));
                let any = BigUint::from_bytes_le(&cx.nonce::<64>());
                [BigUint::ZERO, &power - 1u8, &p - &power, power, any][below(5, &mut cx)].clone()
                    * &unscale
                    % &p
            };
            for round in 0..100 {
                let values: [[BigUint; 8]; 2] = [(); 2].map(|()| [(); 8].map(|()| draw()));
                let [a, b] = values
                    .each_ref()
                    .map(|values| F::gather(|lane| Field::from_bytes(&encode(&values[lane])).0));
                // Sums and differences are the largest values that products must take.
                let (sum, difference, terms) = (a.add(&b), a.sub(&b), 1 + round % MAX_TERMS);
                let odd = Masks::from_fn(|lane| Mask::from_bit(lane as u32));
                let (mut assigned, mut first, mut second) = (a, a, b);
                assigned.assign_if(&b, odd);
                first.swap_if(&mut second, odd);
                let dot = F::dot(&[sum; MAX_TERMS][..terms], &[difference; MAX_TERMS][..terms]);
                let results = [
                    sum,
                    difference,
                    sum.mul(&difference),
                    difference.square(),
                    dot,
                    assigned,
                    first,
                    second,
                ];
                for (lane, (x, y)) in values[0].iter().zip(&values[1]).enumerate() {
                    let (s, d, (one, other)) =
                        (x + y, x + &p - y, if lane % 2 == 1 { (y, x) } else { (x, y) });
                    let expected = [
                        s.clone(),
                        d.clone(),
                        &s * &d,
                        &d * &d,
                        s * d * terms,
                        one.clone(),
                        one.clone(),
                        other.clone(),
                    ];
                    for (result, expected) in results.iter().zip(expected.map(|value| value % &p)) {
                        assert_eq!(result.extract(lane).to_bytes(), encode(&expected));
                        assert_eq!(
                            result.is_zero().get(lane).reveal(Public::Wire),
                            expected == BigUint::ZERO
                        );
                    }
                }
            }
        }
    }
    p512::run_wide_twin(Check);
    if !x86_has!("avx512f", "avx512ifma") {
        skip_for_processor("AVX-512 IFMA, so vectors ran only on their portable twin");
    } else if env::var("VELU_IFMA").is_ok_and(|setting| setting == "off") {
        skip("VELU_IFMA is off");
    } else {
        assert!(p512::wide_is_quick(), "IFMA failed its self-test");
        p512::run_wide(Check);
    }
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
