use num_bigint::BigUint;
use velu_asm::ct::Public;
use velu_asm::{P512, Prime};

use super::plan::Plan;
use super::tables::csidh512::KEY_PLAN;
use super::tables::{BASIS, BRANCHES, ELEMENT_PLAN, ORDER};
use super::*;
use crate::Context;

fn order() -> BigUint {
    BigUint::from_bytes_le(&ORDER.to_le_bytes())
}

fn value(element: &Element) -> BigUint {
    BigUint::from_bytes_le(element.to_bytes().expose())
}

fn holds(plan: &Plan, exponents: &Exponents<i8>) -> bool {
    plan.holds(exponents).reveal(Public::Wire)
}

/// How many of an element's candidates fit, after checking that each is that element.
fn fitting_candidates(element: &Element, check: bool) -> usize {
    let mut bytes = [0; 40];
    bytes[..Element::BYTES].copy_from_slice(element.to_bytes().expose());
    let mut count = 0;
    reduction::each_candidate(&crypto_bigint::U320::from_le_slice(&bytes), |candidate| {
        assert!(!check || value(&Element::from_exponents(candidate)) == value(element));
        count += usize::from(holds(&ELEMENT_PLAN, candidate));
    });
    count
}

/// Pushes one exponent after another as far as the plan allows, in a random order.
fn extreme(plan: &Plan, cx: &mut Context) -> Exponents<i8> {
    let mut exponents = [0; PRIME_COUNT];
    for _ in 0..400 {
        let [index, sign] = cx.nonce();
        let mut next = exponents;
        while holds(plan, &next) {
            exponents = next;
            let exponent = &mut next[usize::from(index) % PRIME_COUNT];
            *exponent +=
                if *exponent == 0 { [1, -1][usize::from(sign & 1)] } else { exponent.signum() };
        }
    }
    exponents
}

#[test]
fn elements_are_integers_modulo_the_class_number() {
    let mut cx = Context::seeded(1);
    for length in 0..=100 {
        for bytes in [&cx.nonce::<100>()[..length], &[0xff; 100][..length]] {
            assert_eq!(value(&Element::from_bytes(bytes)), BigUint::from_bytes_le(bytes) % order());
        }
    }
    for exponent in [i32::MIN, -1, 0, 1, i32::MAX] {
        let magnitude =
            value(&Element::from_exponents(&[1; PRIME_COUNT])) * exponent.unsigned_abs() % order();
        let expected = if exponent < 0 { order() - magnitude } else { magnitude };
        assert_eq!(value(&Element::from_exponents(&[exponent; PRIME_COUNT])), expected);
    }
}

#[test]
fn every_basis_row_acts_trivially() {
    let mut cx = Context::seeded(2);
    for mut rest in BASIS {
        // Without the reduction, which would trust the row: in as many pieces as it takes.
        let mut curve = Curve::BASE;
        while rest != [0; PRIME_COUNT] {
            let mut piece = [0; PRIME_COUNT];
            for i in 0..PRIME_COUNT {
                piece[i] = rest[i];
                while !holds(&ELEMENT_PLAN, &piece) {
                    piece[i] -= rest[i].signum();
                }
                rest[i] -= piece[i];
            }
            curve = action::act::<Csidh512>(&ELEMENT_PLAN, &piece, &curve, &mut cx);
        }
        assert_eq!(curve.as_bytes(), Curve::BASE.as_bytes());
    }
}

#[test]
fn every_candidate_is_the_element() {
    let mut cx = Context::seeded(3);
    let edges = [BigUint::ZERO, 1u8.into(), order() - 1u8, order() / 2u8]
        .map(|edge| Element::from_bytes(&edge.to_bytes_le()));
    for element in edges.into_iter().chain((0..8).map(|_| Element::random(&mut cx))) {
        assert!(fitting_candidates(&element, true) > 0);
    }
}

/// A miss is too rare to observe, so this fits a negative binomial (or, if the counts are no
/// wider than that, a Poisson) distribution to the number of candidates that fit, and reads off
/// its chance of zero.
#[test]
fn the_reduction_misses_less_than_once_in_a_billion() {
    let mut cx = Context::seeded(4);
    let counts: Vec<f64> =
        (0..2000).map(|_| fitting_candidates(&Element::random(&mut cx), false) as f64).collect();
    let mean = counts.iter().sum::<f64>() / counts.len() as f64;
    let variance =
        counts.iter().map(|count| (count - mean).powi(2)).sum::<f64>() / (counts.len() - 1) as f64;
    let spread = (variance / mean).max(1.0 + 1e-6);
    let bits = mean * spread.log2() / (spread - 1.0);
    println!("{mean:.1} of {} fit, variance {variance:.1}: a miss in 2^{bits:.1}", 1 << BRANCHES);
    assert!(bits > 30.0);
}

#[test]
fn a_miss_does_the_same_work_and_gives_zero_exponents() {
    // The plan for keys is too small for almost any element.
    let element = ORDER.wrapping_div_vartime(
        &crypto_bigint::NonZero::<crypto_bigint::U320>::new_unwrap(1_234_567u32.into()),
    );
    let [hit, miss] = [&ELEMENT_PLAN, &KEY_PLAN].map(|plan| {
        let mut calls = 0;
        let (exponents, found) = reduction::reduce(
            plan,
            &element,
            &mut Context::seeded(8).fork().with_hook(&mut || calls += 1),
        );
        (*exponents == [0; PRIME_COUNT], found.reveal(Public::Wire), calls)
    });
    assert_eq!([hit, miss], [(false, true, 1 << BRANCHES), (true, false, 1 << BRANCHES)]);
}

#[test]
fn sampled_keys_fit_and_reach_every_exponent() {
    let mut cx = Context::seeded(5);
    let keys: Vec<_> = (0..4000).map(|_| *SecretKey::random(&mut cx).exponents()).collect();
    assert!(keys.iter().all(|key| holds(&KEY_PLAN, key)));
    // The entropy of each exponent on its own, summed, bounds the key's from above.
    let entropy = |i: usize| -> f64 {
        let share =
            |e: i8| keys.iter().filter(|key| key[i] == e).count() as f64 / keys.len() as f64;
        (-20..=20).map(share).filter(|&p| p > 0.0).map(|p| -p * p.log2()).sum()
    };
    assert!((0..PRIME_COUNT).map(entropy).sum::<f64>() > 256.0);
    for i in 0..PRIME_COUNT {
        let mean = keys.iter().map(|key| f64::from(key[i])).sum::<f64>() / keys.len() as f64;
        assert!(mean.abs() < 0.35, "exponent {i} leans to {mean}");
    }
}

#[test]
fn both_plans_agree_at_their_edges() {
    let mut cx = Context::seeded(6);
    for plan in [&KEY_PLAN, &ELEMENT_PLAN] {
        let mut cases = vec![[0; PRIME_COUNT]];
        cases.extend((0..12).map(|_| extreme(plan, &mut cx)));
        for exponents in cases {
            let direct = action::act::<Csidh512>(plan, &exponents, &Curve::BASE, &mut cx);
            let reduced = Element::from_exponents(&exponents).act_vartime(&Curve::BASE, &mut cx);
            assert_eq!(direct.as_bytes(), reduced.as_bytes(), "{exponents:?}");
        }
    }
}

#[test]
fn the_schedule_has_the_same_distribution_for_every_key() {
    // The hook is called for each multiplication by a cofactor prime and for each isogeny.
    let mut cx = Context::seeded(7);
    let smallest_primes =
        core::array::from_fn(|i| if i == 0 { KEY_PLAN.bounds[0].most as i8 } else { 0 });
    let [a, b, c] =
        [[0; PRIME_COUNT], smallest_primes, extreme(&KEY_PLAN, &mut cx)].map(|exponents| {
            let mut calls = 0u32;
            let mut count = || calls += 1;
            let mut cx = cx.fork().with_hook(&mut count);
            (0..40).for_each(|_| {
                drop(action::act::<Csidh512>(&KEY_PLAN, &exponents, &Curve::BASE, &mut cx))
            });
            drop(cx);
            f64::from(calls)
        });
    assert!((a / b - 1.0).abs() < 0.05 && (a / c - 1.0).abs() < 0.05, "{a} {b} {c}");
}

/// Runs on the portable twin of the vector instructions everywhere, and on IFMA where there is one.
#[test]
fn actions_side_by_side_are_the_single_ones() {
    let mut cx = Context::seeded(9);
    for (plan, count) in [(&KEY_PLAN, 8), (&ELEMENT_PLAN, 5)] {
        let mut exponents: Vec<_> = (0..count).map(|_| extreme(plan, &mut cx)).collect();
        exponents[1] = [0; PRIME_COUNT];
        let starts: Vec<_> =
            (0..count).map(|_| SecretKey::random(&mut cx).act(&Curve::BASE, &mut cx)).collect();
        for twin in [true, false].into_iter().filter(|&twin| twin || P512::wide_is_quick()) {
            let mut curves = starts.clone();
            let layouts = core::array::from_fn(|lane| {
                exponents.get(lane).map(|exponents| plan.lay_out(exponents))
            });
            let job =
                action::Actions::<Csidh512, _> { plan, layouts, curves: &mut curves, cx: &mut cx };
            if twin {
                P512::run_wide_twin(job)
            } else {
                P512::run_wide(job)
            }
            for ((exponents, start), curve) in exponents.iter().zip(&starts).zip(curves) {
                assert_eq!(
                    curve.as_bytes(),
                    action::act::<Csidh512>(plan, exponents, start, &mut cx).as_bytes()
                );
            }
        }
    }
}

#[test]
fn chunks_of_any_length_are_the_single_actions() {
    let mut cx = Context::seeded(10);
    let key = SecretKey::random(&mut cx);
    for count in [0, 1, 9] {
        let elements: Vec<_> = (0..count).map(|_| Element::random(&mut cx)).collect();
        let mut curves = vec![Curve::BASE; count];
        Element::act_each_vartime(&elements, &mut curves, &mut cx);
        key.act_on_each(&mut curves, &mut cx);
        for (mut element, curve) in elements.into_iter().zip(curves) {
            element += &Element::from(&key);
            assert_eq!(curve.as_bytes(), element.act_vartime(&Curve::BASE, &mut cx).as_bytes());
        }
    }
}
