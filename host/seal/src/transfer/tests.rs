use std::array::from_fn;

use super::*;

fn parties() -> (Chooser, Responder, Context<'static>) {
    let (chooser, key) = Chooser::new().unwrap();
    (chooser, Responder::new(&key).unwrap(), Context::from_seed(&[1; 32].into()))
}

fn limbs(cx: &mut Context) -> [u64; SLOTS] {
    from_fn(|_| u16::from_le_bytes(cx.nonce()).into())
}

fn transfer(choices: &[u64; SLOTS], messages: &[[u64; SLOTS]; 2]) -> Vec<u64> {
    let (chooser, mut responder, mut cx) = parties();
    let reply = responder.reply(&chooser.request(choices).unwrap(), messages, &mut cx).unwrap();
    chooser.open(choices, &reply).unwrap().to_vec()
}

#[test]
fn each_slot_gets_its_choice() {
    let cx = &mut Context::from_seed(&[2; 32].into());
    let choices = limbs(cx).map(|limb| limb & 1);
    for messages in [[limbs(cx), limbs(cx)], [[0; SLOTS]; 2], [[0xffff; SLOTS], [0; SLOTS]]] {
        let chosen: [u64; SLOTS] = from_fn(|i| messages[choices[i] as usize][i]);
        assert_eq!(transfer(&choices, &messages), chosen);
    }
}

/// A chooser gets m0 + b·(m1 − m0) for any b that it encrypts. Nothing can tell the responder.
#[test]
fn a_choice_that_is_not_a_bit_reveals_both_messages() {
    let cx = &mut Context::from_seed(&[3; 32].into());
    let messages = [(); 2].map(|()| limbs(cx).map(|limb| limb & 0x7f));
    let both = |slot: u64| {
        let signed = (slot + T / 2) % T;
        let signed = signed as i64 - (T / 2) as i64;
        let m0 = signed.rem_euclid(256);
        [m0 as u64, (m0 + signed.div_euclid(256)) as u64]
    };
    for (i, slot) in transfer(&[256; SLOTS], &messages).into_iter().enumerate() {
        assert_eq!(both(slot), [messages[0][i], messages[1][i]]);
    }
}

/// With b = 0 the other message is m0 + ρ + δ and δ is public, so whatever shows ρ shows it.
#[test]
fn the_noise_depends_on_the_other_message_unless_it_is_flooded() {
    let (chooser, mut responder, mut cx) = parties();
    let request = chooser.request(&[0; SLOTS]).unwrap();
    // In bits, for m0 = δ = 0.
    let mut noise = |other: &[u64; SLOTS], flooded: bool| {
        responder.mask.copy_from_slice(other);
        let mut cipher = responder.select(&request, &[0; SLOTS]).unwrap();
        if flooded {
            responder.flood(&mut cipher, &mut cx).unwrap();
        }
        assert_eq!(*chooser.seal.decrypt(&chooser.key, &cipher).unwrap(), [0; SLOTS]);
        chooser.seal.noise(&chooser.key, &cipher).unwrap().log2() + 104.0
    };
    let others = [[1; SLOTS], limbs(&mut Context::from_seed(&[4; 32].into()))];
    let [plain, busy] = others.each_ref().map(|other| noise(other, false));
    assert!(plain < 13.0 && (20.0..32.5).contains(&busy), "{plain} and {busy} bits");
    for other in &others {
        let flooded = noise(other, true);
        assert!((flooded - f64::from(FLOOD_BITS - 1)).abs() < 0.01, "{flooded} bits");
    }
}

#[test]
fn a_bad_key_request_or_reply_is_an_error() {
    let (chooser, key) = Chooser::new().unwrap();
    let (cx, zeros) = (&mut Context::from_seed(&[5; 32].into()), [[0; SLOTS]; 2]);
    let mut responder = Responder::new(&key).unwrap();
    let request = chooser.request(&zeros[0]).unwrap();
    let reply = responder.reply(&request, &zeros, cx).unwrap();
    assert_eq!([key.len(), request.len(), reply.len()], [KEY_BYTES, REQUEST_BYTES, REPLY_BYTES]);

    for (which, good) in [&key, &request, &reply].into_iter().enumerate() {
        let mut spoil = |start: usize, length: usize| {
            let mut bytes = good.clone();
            cx.fill(&mut bytes[start..][..length]);
            bytes
        };
        let mut at_the_prime = good.clone();
        at_the_prime[33..41].copy_from_slice(&PRIMES[0].to_le_bytes());
        let cases = [
            (good[..good.len() - 1].to_vec(), "wrong length"),
            (Vec::new(), "wrong length"),
            (spoil(0, good.len()), "other parameters"),
            (spoil(1, 32), "other parameters"),
            (spoil(33, good.len() - 33), "out of range"),
            (at_the_prime, "out of range"),
        ];
        for (bad, phrase) in cases {
            let error = match which {
                0 => Responder::new(&bad).err(),
                1 => responder.reply(&bad, &zeros, cx).err(),
                _ => chooser.open(&zeros[0], &bad).err(),
            };
            assert!(error.unwrap().to_string().contains(phrase), "{which}: {phrase}");
        }
    }
}

#[test]
fn what_seal_throws_is_an_error() {
    let (chooser, mut responder, _) = parties();
    responder.mask.fill(0);
    let request = chooser.request(&[0; SLOTS]).unwrap();
    assert!(responder.select(&request, &[0; SLOTS]).err().unwrap().to_string().contains("SEAL"));
}

#[test]
fn residues_match_wide_arithmetic() {
    let cx = &mut Context::from_seed(&[6; 32].into());
    let mut bits = |count: u32| u64::from_le_bytes(cx.nonce()) >> (64 - count);
    let extremes = [[0; 3], [(1 << 60) - 1, (1 << 42) - 1, (1 << 60) - 1], [PRIMES[0], 0, 0]];
    for [low, high, addend] in (0..1000).map(|_| [bits(60), bits(42), bits(60)]).chain(extremes) {
        let sum = u128::from(low) + (u128::from(high) << 60) + u128::from(addend);
        for prime in PRIMES {
            assert_eq!(u128::from(residue(low, high, addend, prime)), sum % u128::from(prime));
        }
    }
}
