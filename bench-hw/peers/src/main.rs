//! Times Velu's Diffie-Hellman beside the X25519 of aws-lc-rs and graviola, and prints a table.
//!
//! Each round times every case once, so that all of them meet the same load and clock.

use std::hint::black_box;
use std::time::{Duration, Instant};

use aws_lc_rs::agreement;
use graviola::key_agreement::x25519;
use rustix::time::{ClockId, clock_gettime};
use velu_core::Context;
use velu_core::dh::{Scheme, StaticSecret};
use velu_core::internal::chs::Chain;
use velu_core::sidh::{Role, SecretKey};

const ROUNDS: usize = 2001;
const SIDH_ROUNDS: usize = 21;

/// Draws its inputs, and returns the seconds that its work on them took.
type Case = fn(&mut Context) -> f64;

const PEERS: usize = 2;
const CASES: [(&str, Case); 8] = [
    ("X25519, aws-lc-rs", aws_lc),
    ("X25519, graviola", graviola),
    ("X25519", |cx| agree(Scheme::X25519, cx)),
    ("Costello-Hisil-Smith key agreement", |cx| agree(Scheme::CHS, cx)),
    ("Its ladder", |cx| chain(Chain::Ladder, cx)),
    ("Bernstein's chain", |cx| chain(Chain::Bernstein, cx)),
    ("Azarderakhsh and Karabina's chain", |cx| chain(Chain::AkVartime, cx)),
    ("PRAC", |cx| chain(Chain::PracVartime, cx)),
];

fn seconds<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    black_box(work());
    start.elapsed().as_secs_f64()
}

fn aws_lc(cx: &mut Context) -> f64 {
    let own = agreement::PrivateKey::from_private_key(&agreement::X25519, &cx.nonce::<32>());
    let peer = agreement::UnparsedPublicKey::new(&agreement::X25519, cx.nonce::<32>());
    let own = own.expect("any 32 bytes are a key");
    seconds(|| agreement::agree(&own, peer, (), |secret| Ok(secret[0])).expect("a random point"))
}

fn graviola(cx: &mut Context) -> f64 {
    let own = x25519::StaticPrivateKey::from_array(&cx.nonce());
    let peer = x25519::PublicKey::from_array(&cx.nonce());
    seconds(|| own.diffie_hellman(&peer).expect("a random point"))
}

fn agree(scheme: Scheme, cx: &mut Context) -> f64 {
    let [own, peer] = [(); 2].map(|()| StaticSecret::random(scheme, cx));
    seconds(|| own.agree(peer.public_key(), cx).expect("an honest key"))
}

fn chain(chain: Chain, cx: &mut Context) -> f64 {
    let (pair, x) = (cx.secret(), cx.nonce().map(|byte| byte >> 1));
    seconds(|| chain.multiply(&pair, &x).expect("a random point"))
}

/// All four passes: three public keys, three shared keys and three j-invariants. They outlast a
/// scheduler's slice, so this counts only the time for which the thread ran.
fn sidh(cx: &mut Context) -> f64 {
    let [a, b, c] = [Role::A, Role::B, Role::C].map(|role| SecretKey::random(role, cx));
    let now = || Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).expect("a time");
    let start = now();
    let at_c = c.j_invariant(&b.shared_key(&a.public_key()));
    let at_a = a.j_invariant(&c.shared_key(&b.public_key()));
    let at_b = b.j_invariant(&a.shared_key(&c.public_key()));
    assert!(at_a.expose() == at_b.expose() && at_b.expose() == at_c.expose());
    (now() - start).as_secs_f64()
}

/// The length of a cycle, from a chain of multiplications and exclusive ors. They take three
/// cycles and one on x86-64, where a virtual machine has no cycle counter to read.
fn cycle() -> f64 {
    const LINKS: u32 = 10_000;
    let (start, noise) = black_box((3u64, 0x9e37_79b9_7f4a_7c15));
    let time = seconds(|| (0..LINKS).fold(start, |value, _| value.wrapping_mul(value) ^ noise));
    time / f64::from(4 * LINKS)
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn main() {
    let cx = &mut Context::from_seed(&[1; 32].into());
    // Each case runs twice, and the first run only warms the caches.
    let mut warm = |case: Case| [case(cx), case(cx)][1];
    let rounds: Vec<_> =
        (0..ROUNDS).map(|_| (CASES.map(|(_, case)| warm(case)), cycle())).collect();
    let cycles = |i: usize| median(rounds.iter().map(|(times, cycle)| times[i] / cycle));
    let peer = (0..PEERS).min_by(|&a, &b| cycles(a).total_cmp(&cycles(b))).expect("two peers");

    println!("| | Over the quicker peer | Kilocycles, estimated |\n| --- | --- | --- |");
    for (i, (name, _)) in CASES.iter().enumerate() {
        let ratio = median(rounds.iter().map(|(times, _)| times[i] / times[peer]));
        println!("| {name} | {ratio:.3} | {:.0} |", cycles(i) / 1e3);
    }
    let sidh = median((0..SIDH_ROUNDS).map(|_| sidh(cx) / median((0..9).map(|_| cycle()))));
    println!("| SIDH, all three parties | {:.0} | {:.0} |", sidh / cycles(peer), sidh / 1e3);
}
