use num_bigint::BigUint;

use super::*;
use crate::Context;

const U: u128 = 1_466_100_457_131_508_421;
const V: u128 = (1 << 126) - 1;
const W: u128 = 1 << 125;
const P: u128 = u128::MAX >> 1;

fn pair(first: u128, second: u128) -> [u8; 32] {
    [first, second].map(u128::to_le_bytes).as_flattened().try_into().unwrap()
}

fn multiply(chain: Chain, scalars: [u8; 32], x: &[u8; 32]) -> Option<[u8; 32]> {
    chain.multiply(&scalars.into(), x).unwrap().map(|x| *x.expose())
}

fn ladder(scalar: &BigUint, x: &[u8; 32]) -> Option<[u8; 32]> {
    let mut bytes = scalar.to_bytes_le();
    bytes.resize(32, 0);
    multiply(Chain::Ladder, bytes.try_into().unwrap(), x)
}

/// The subgroup of prime order on the curve or on its twist.
struct Subgroup {
    generator: [u8; 32],
    order: BigUint,
    eigenvalue: BigUint,
}

fn subgroups() -> [Subgroup; 2] {
    let [u, v, w] = [U, V, W].map(BigUint::from);
    let subgroup = |generator, order: BigUint, numerator: BigUint| {
        let eigenvalue = (&order - numerator) * u.modinv(&order).unwrap() % &order;
        Subgroup { generator, order, eigenvalue }
    };
    [
        subgroup(BASE_POINT, &v * &v + &u * &u * 2u8, v.clone()),
        subgroup(pair(2, P - 1), &w * &w * 2u8 - &u * &u, &w * 2u8),
    ]
}

fn random_half(cx: &mut Context) -> u128 {
    u128::from_le_bytes(cx.nonce()) >> 1
}

/// Scalars that are edge cases: small ones, the largest, long runs of equal bits, and the parts
/// of vectors that give infinity.
const EDGES: [u128; 18] =
    [0, 1, 2, 3, 4, 6, 9, 1 << 64, U, 2 * U, W - U, W, 2 * W - U, V, V + 1, P / 3, P - 1, P];

#[test]
fn the_generators_have_the_stated_orders() {
    for Subgroup { generator, order, .. } in subgroups() {
        assert_eq!(ladder(&order, &generator), None);
        assert_eq!(ladder(&(order + 1u8), &generator), Some(generator));
    }
}

#[test]
fn every_chain_agrees_with_the_ladder_on_the_curve_and_the_twist() {
    let mut cx = Context::seeded(127);
    for Subgroup { generator, order, eigenvalue } in subgroups() {
        let edges = EDGES.into_iter().flat_map(|m| EDGES.map(|n| (m, n)));
        let random: Vec<_> = (0..200)
            .map(|i| (random_half(&mut cx) >> (i / 100 * i % 127), random_half(&mut cx)))
            .collect();
        let (mut x, mut infinities) = (generator, 0);
        for (m, n) in edges.chain(random) {
            let expected = ladder(&((m + n * &eigenvalue) % &order), &x);
            for chain in &Chain::ALL[1..] {
                assert_eq!(multiply(*chain, pair(m, n), &x), expected, "{chain:?}, {m}, {n}");
            }
            infinities += usize::from(expected.is_none());
            x = expected.unwrap_or(generator);
        }
        assert!(infinities >= 2, "the edges include (0, 0) and a vector of the lattice");
    }
}

/// Outside the subgroups no one eigenvalue describes ψ, and a difference can be the point (0, 0).
#[test]
fn the_chains_agree_outside_the_subgroups() {
    let mut cx = Context::seeded(128);
    for m in EDGES {
        for n in EDGES {
            let x = pair(random_half(&mut cx), random_half(&mut cx));
            let [_, results @ ..] = Chain::ALL.map(|chain| multiply(chain, pair(m, n), &x));
            assert_eq!(results, [results[0]; 3], "{m}, {n}");
        }
    }
}

#[test]
fn an_exchange_lands_in_a_subgroup_whatever_the_input() {
    let (mut cx, subgroups) = (Context::seeded(129), subgroups());
    let mut seen = [0; 2];
    for _ in 0..64 {
        let x = pair(random_half(&mut cx), random_half(&mut cx));
        let result = diffie_hellman(&cx.secret(), &x).unwrap();
        let kills = |subgroup: &Subgroup| ladder(&subgroup.order, result.expose()).is_none();
        seen[subgroups.iter().position(kills).expect("a cofactor is left")] += 1;
    }
    assert!(seen.iter().all(|&count| count > 16), "{seen:?}");
}

#[test]
fn small_orders_and_other_encodings_are_refused() {
    let (mut cx, subgroups) = (Context::seeded(130), subgroups());
    let mut small = std::collections::BTreeSet::new();
    for _ in 0..200 {
        let x = pair(random_half(&mut cx), random_half(&mut cx));
        let parts = subgroups.each_ref().map(|subgroup| ladder(&subgroup.order, &x));
        let is_small = |x: &[u8; 32]| diffie_hellman(&[1; 32].into(), x).is_err();
        small.extend(parts.into_iter().flatten().filter(is_small));
    }
    // Three points of order 2, and the twist's two pairs of order 4.
    assert_eq!(small.len(), 5);
    let refusal = |x: &[u8; 32]| diffie_hellman(&[1; 32].into(), x).err();
    assert!(small.iter().all(|x| refusal(x) == Some(KeyFault::SmallOrder)));
    for x in [pair(P, 0), pair(2, P), pair(2 + (1 << 127), 0), [0xff; 32]] {
        assert_eq!(refusal(&x), Some(KeyFault::NotCanonical));
    }
}
