use velu_asm::Prime;
use velu_asm::ct::Public;

use super::{Csidh1024, Csidh2048, Curve, SecretKey, Size};
use crate::Context;

fn holds<S: Size>(exponents: &[i8]) -> bool {
    S::KEY_PLAN.holds(exponents).reveal(Public::Wire)
}

#[test]
fn sampled_keys_fit_and_reach_every_exponent() {
    fn check<S: Size>(key_bits: f64) {
        let mut cx = Context::seeded(1);
        let keys: Vec<_> = (0..2000).map(|_| SecretKey::<S>::random(&mut cx)).collect();
        assert!(keys.iter().all(|key| holds::<S>(key.exponents())));
        let column = |i: usize| keys.iter().map(move |key| key.exponents()[i]);
        // The entropy of each exponent on its own, summed, bounds the key's from above.
        let entropy = |i: usize| -> f64 {
            let share = |e: i8| column(i).filter(|&x| x == e).count() as f64 / keys.len() as f64;
            (-20..=20).map(share).filter(|&p| p > 0.0).map(|p| -p * p.log2()).sum()
        };
        assert!((0..S::PRIME_COUNT).map(entropy).sum::<f64>() > key_bits);
        for i in 0..S::PRIME_COUNT {
            let mean = column(i).map(f64::from).sum::<f64>() / keys.len() as f64;
            assert!(mean.abs() < 0.25, "exponent {i} leans to {mean}");
        }
    }
    check::<Csidh1024>(256.0);
    check::<Csidh2048>(220.0);
}

/// The published vectors reach only the action of public exponents. This ties that of keys to it.
#[test]
fn keys_act_as_their_exponents_do() {
    fn check<S: Size>() {
        let mut cx = Context::seeded(2);
        let mut curve = Curve::<S>::BASE;
        for _ in 0..4 {
            let key = SecretKey::<S>::random(&mut cx);
            let next = key.act(&curve, &mut cx);
            let public = curve.act_by_exponents_vartime(|i| key.exponents()[i], &mut cx);
            assert_eq!(next.as_bytes(), public.as_bytes());
            assert_eq!(
                key.0.map(i8::wrapping_neg).act(&next, &mut cx).as_bytes(),
                curve.as_bytes()
            );
            curve = Curve::validate(next.as_bytes()).unwrap();
        }
    }
    check::<Csidh1024>();
    check::<Csidh2048>();
}

/// Every degree of every batch is taken once, so each shape of √élu meets each degree that it hides.
#[test]
fn each_batch_takes_each_of_its_primes() {
    fn check<S: Size>() {
        let (mut cx, batches) = (Context::seeded(3), S::KEY_PLAN.batches);
        let mut left: Vec<Vec<usize>> =
            batches.iter().map(|batch| batch.primes().collect()).collect();
        let (mut total, mut curve) = (vec![0i8; S::PRIME_COUNT], Curve::<S>::BASE);
        while left.iter().any(|primes| !primes.is_empty()) {
            let mut exponents = vec![0i8; S::PRIME_COUNT];
            for primes in &mut left {
                let Some(&i) = primes.first() else { continue };
                for sign in [1, -1] {
                    exponents[i] += sign;
                    if exponents[i].signum() == sign && holds::<S>(&exponents) {
                        (total[i], _) = (total[i] + sign, primes.remove(0));
                        break;
                    }
                    exponents[i] -= sign;
                }
            }
            curve =
                crate::csidh::Walking::<S>::new(S::KEY_PLAN, &exponents, &curve).finish(&mut cx);
        }
        let back = curve.act_by_exponents_vartime(|i| -total[i], &mut cx);
        assert_eq!(back.as_bytes(), Curve::<S>::BASE.as_bytes());
    }
    check::<Csidh1024>();
    check::<Csidh2048>();
}

/// Where there is no IFMA, both sides are the scalar action.
#[test]
fn actions_side_by_side_are_the_single_ones() {
    fn check<S: Size>() {
        let mut cx = Context::seeded(4);
        let count = if S::Field::wide_is_quick() { 9 } else { 2 };
        let [key, step] = [(); 2].map(|()| SecretKey::<S>::random(&mut cx));
        let next = |curve: &Curve<S>| Some(step.act(curve, &mut Context::seeded(5)));
        let starts: Vec<_> = core::iter::successors(Some(Curve::BASE), next).take(count).collect();
        let mut curves = starts.clone();
        key.act_on_each(&mut curves, &mut cx);
        for (start, curve) in starts.iter().zip(curves) {
            assert_eq!(curve.as_bytes(), key.act(start, &mut cx).as_bytes());
        }
    }
    check::<Csidh1024>();
    check::<Csidh2048>();
}
