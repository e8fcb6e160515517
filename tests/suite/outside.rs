//! The standard primitives, as Velu calls them, against Wycheproof and against implementations that
//! share no code with the ones it uses. `tests/scripts/against_highctidh.py` does that for CSIDH.

use std::array::from_fn;
use std::process::Command;

use aws_lc_rs::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, Nonce, UnboundKey};
use aws_lc_rs::cipher::{AES_256, EncryptingKey, UnboundCipherKey};
use ml_kem::{Decapsulate, KeyExport};
use serde_json::json;
use tiny_keccak::{CShake, Hasher, Kmac};
use velu_core::channel::Channel;
use velu_core::internal::hash::{Xof, kmac};
use velu_core::internal::lattice::MlKem;
use velu_core::internal::opaque::{Block, argon2id_vartime, stretch};
use velu_core::opaque::{Key, Stretch};
use velu_core::wire::Kind;
use velu_core::{MAX_MESSAGE, Outbox, Secret};
use wycheproof::{TestResult, mac, mlkem, xdh};

use crate::support::{Run, below, boards, expect_results, seeded, skip_for_processor, x86_has};

/// The Cortex-M4 runs the M33's code.
#[test]
fn x25519_meets_wycheproof_on_every_back_end() {
    let set = xdh::TestSet::load(xdh::TestName::X25519).unwrap();
    let tests = || set.test_groups.iter().flat_map(|group| &group.tests);
    assert!(tests().count() > 500);
    let case = |test: &xdh::Test| {
        let [scalar, u] = [&test.private_key, &test.public_key].map(hex::encode);
        let shared = (test.shared_secret[..] != [0; 32]).then(|| hex::encode(&test.shared_secret));
        (json!({ "op": "x25519", "scalar": scalar, "u": u }), json!(shared))
    };
    let devices = boards().iter().filter(|board| board.name != "qemu-m4");
    [vec![], vec!["--backend", "portable"]]
        .into_iter()
        .chain(devices.map(|board| vec!["--device", board.name]))
        .for_each(|options| expect_results(&options, tests().map(case)));
}

#[test]
fn kmac256_meets_wycheproof() {
    let set = mac::TestSet::load(mac::TestName::Kmac256).unwrap();
    assert!(set.number_of_tests > 100);
    for test in set.test_groups.iter().flat_map(|group| &group.tests) {
        let ours = match test.tag.len() {
            16 => kmac::<16>(&test.key, "", &[&test.msg]).expose().to_vec(),
            32 => kmac::<32>(&test.key, "", &[&test.msg]).expose().to_vec(),
            _ => kmac::<64>(&test.key, "", &[&test.msg]).expose().to_vec(),
        };
        assert_eq!(ours == *test.tag, test.result == TestResult::Valid, "{test:?}");
    }
}

fn digest<const N: usize>(mut hasher: impl Hasher, message: &[u8]) -> [u8; N] {
    let mut output = [0; N];
    hasher.update(message);
    hasher.finalize(&mut output);
    output
}

/// Wycheproof's cases have no label. Keys of 131 and 267 bytes end exactly on a block.
#[test]
fn kmac256_with_a_label_agrees_with_openssl() {
    let bytes = seeded(5).nonce::<300>();
    for length in [4, 31, 32, 64, 130, 131, 132, 266, 267, 268] {
        let (key, rest) = bytes.split_at(length);
        let options =
            format!("mac -macopt hexkey:{} -macopt custom:velu -macopt size:32", hex::encode(key));
        let theirs =
            Run::of(Command::new("openssl").args(options.split(' ')).arg("KMAC256"), bytes);
        let ours = kmac::<32>(key, "velu", &[key, rest]);
        assert_eq!(hex::encode_upper(ours.expose()), theirs.text(), "{length}");
    }
}

/// The messages pass the ends of both rates' blocks.
#[test]
fn cshake_agrees_with_tiny_keccak() {
    let bytes = seeded(1).nonce::<300>();
    for (length, label) in (0..bytes.len()).zip(["", "velu", "velu channel key"].iter().cycle()) {
        let (head, custom) = (&bytes[..length], label.as_bytes());
        assert_eq!(
            Xof::new(label).and(head).finish::<200>().expose(),
            &digest(CShake::v256(b"", custom), head)
        );
        assert_eq!(
            Xof::<168>::with_rate(label).and(head).finish::<200>().expose(),
            &digest(CShake::v128(b"", custom), head)
        );
    }
}

/// The three calls that X-Wing and the OT make: a key from a seed, and both operations.
#[test]
fn ml_kem_meets_wycheproof() {
    use mlkem::TestName::{MlKem512, MlKem512Encaps, MlKem768, MlKem768Encaps};

    let load = |name| {
        let set = mlkem::TestSet::load(name).unwrap();
        assert!(set.number_of_tests > 100);
        set.test_groups.into_iter().flat_map(|group| group.tests)
    };
    let bytes = |field: &Option<wycheproof::ByteString>| field.as_ref().unwrap().to_vec();
    // The protocols' readers refuse a wrong length before it gets here.
    let sized = |field, length| Some(bytes(&field)).filter(|bytes| bytes.len() == length);
    for (kem, decapsulations, encapsulations) in
        [(MlKem::BITS_512, MlKem512, MlKem512Encaps), (MlKem::BITS_768, MlKem768, MlKem768Encaps)]
    {
        for test in load(decapsulations) {
            let ours = || {
                let seed = <[u8; 64]>::try_from(bytes(&test.seed)).ok()?.into();
                let shared =
                    kem.decapsulate(&seed, &sized(test.ct.clone(), kem.ciphertext_bytes())?);
                Some([public_key(&kem, &seed), shared.expose().to_vec()])
            };
            let valid = test.result == TestResult::Valid;
            let expected = valid.then(|| [&test.encaps_key, &test.shared_secret].map(bytes));
            assert_eq!(ours(), expected, "{}", test.tc_id);
        }
        for test in load(encapsulations) {
            let ours = || {
                let key = sized(test.encaps_key.clone(), kem.key_bytes())?;
                encapsulate(&kem, &key, &bytes(&test.msg).try_into().ok()?)
            };
            let valid = test.result == TestResult::Valid;
            let expected = valid.then(|| [&test.ct, &test.shared_secret].map(bytes));
            assert_eq!(ours(), expected, "{}", test.tc_id);
        }
    }
}

fn public_key(kem: &MlKem, seed: &Secret<64>) -> Vec<u8> {
    let mut key = vec![0; kem.key_bytes()];
    kem.public_key(seed, &mut key);
    key
}

/// The ciphertext and the secret.
fn encapsulate(kem: &MlKem, key: &[u8], m: &[u8; 32]) -> Option<[Vec<u8>; 2]> {
    let mut ciphertext = vec![0; kem.ciphertext_bytes()];
    let shared = kem.encapsulate(key, m, &mut ciphertext).ok()?;
    Some([ciphertext, shared.expose().to_vec()])
}

/// On right ciphertexts, on ones with a flipped bit, and on noise.
#[test]
fn ml_kem_agrees_with_the_ml_kem_and_fips203_crates() {
    use fips203::traits::{Decaps, Encaps, KeyGen, SerDes};

    let cx = &mut seeded(4);
    macro_rules! check {
        ($kem:expr, $first:ident, $second:ident) => {
            for round in 0..60 {
                let (kem, d, z, m) = ($kem, cx.nonce::<32>(), cx.nonce::<32>(), cx.nonce());
                let seed: [u8; 64] = [d, z].concat().try_into().unwrap();
                let first = ml_kem::$first::from_seed(seed.into());
                let (second_key, second) = fips203::$second::KG::keygen_from_seed(d, z);
                let key = public_key(&kem, &seed.into());
                assert_eq!(key, first.encapsulation_key().to_bytes()[..]);
                assert_eq!(key, second_key.clone().into_bytes());

                let ours = encapsulate(&kem, &key, &m).unwrap();
                let theirs = first.encapsulation_key().encapsulate_deterministic(&m.into());
                assert_eq!(ours, [theirs.0.to_vec(), theirs.1.to_vec()]);
                let (shared, ciphertext) = second_key.encaps_from_seed(&m);
                let mut ciphertext = ciphertext.into_bytes();
                assert_eq!(ours, [ciphertext.to_vec(), shared.into_bytes().to_vec()]);

                match round % 3 {
                    1 => ciphertext[below(kem.ciphertext_bytes(), cx)] ^= 1 << (round % 8),
                    2 => cx.fill(&mut ciphertext),
                    _ => {}
                }
                let shared = *kem.decapsulate(&seed.into(), &ciphertext).expose();
                assert_eq!(shared[..] == ours[1], round % 3 == 0);
                assert_eq!(shared, first.decapsulate(&ciphertext.into())[..]);
                let ciphertext = fips203::$second::CipherText::try_from_bytes(ciphertext).unwrap();
                assert_eq!(shared, second.try_decaps(&ciphertext).unwrap().into_bytes());
            }
        };
    }
    check!(MlKem::BITS_512, DecapsulationKey512, ml_kem_512);
    check!(MlKem::BITS_768, DecapsulationKey768, ml_kem_768);
}

/// A sealed message is its kind, the encrypted message, the nonce and the tag.
#[test]
fn the_channel_talks_to_the_chacha20_poly1305_of_aws_lc() {
    let (cx, outbox, buffer) = (&mut seeded(2), &mut Outbox::new(), &mut [0; MAX_MESSAGE]);
    let session_key = Key::new(&cx.secret::<32>());
    let [from_client, from_server] = [b"c", b"s"].map(|sender| {
        let key = digest::<32>(Kmac::v256(session_key.expose(), b"velu channel key"), sender);
        LessSafeKey::new(UnboundKey::new(&CHACHA20_POLY1305, &key).unwrap())
    });
    let (mut client, data) = (Channel::client(&session_key), cx.nonce::<200>());
    for count in 0..data.len() {
        let (data, aad) = (&data[..count], || Aad::from((count as u32).to_le_bytes()));
        let mut plain = [&[Kind::Data as u8], data].concat();

        client.seal(data, outbox, cx).unwrap();
        let (body, rest) = outbox.message()[1..].split_at(plain.len());
        let nonce = Nonce::try_assume_unique_for_key(&rest[..12]).unwrap();
        let mut sealed = [body, &rest[12..]].concat();
        assert_eq!(from_client.open_in_place(nonce, aad(), &mut sealed).unwrap(), plain);

        let nonce = cx.nonce();
        let tag = from_server
            .seal_in_place_separate_tag(Nonce::assume_unique_for_key(nonce), aad(), &mut plain)
            .unwrap();
        let reply = [&[Kind::Sealed as u8][..], &plain, &nonce, tag.as_ref()].concat();
        assert_eq!(client.open(&reply, buffer).unwrap(), data);
    }
}

fn rust_argon2id(input: &Secret<64>, mem_cost: u32, time_cost: u32, lanes: u32) -> Vec<u8> {
    let config = rust_argon2::Config {
        variant: rust_argon2::Variant::Argon2id,
        version: rust_argon2::Version::Version13,
        hash_length: 64,
        mem_cost,
        time_cost,
        lanes,
        ..Default::default()
    };
    rust_argon2::hash_raw(input.expose(), &[0; 16], &config).unwrap()
}

/// The hosts' presets' passes and lanes, in less memory.
#[test]
fn argon2id_agrees_with_rust_argon2() {
    let input = seeded(3).secret::<64>();
    for (kib, passes, lanes) in [(1024, 2, 1), (1024, 3, 4), (4096, 1, 4)] {
        let ours = argon2id_vartime(&input, &mut vec![Block::new(); kib as usize], passes, lanes);
        assert_eq!(ours.unwrap().expose()[..], rust_argon2id(&input, kib, passes, lanes));
    }
}

#[test]
fn the_devices_presets_agree_with_the_argon2_and_rust_argon2_crates() {
    let cx = &mut seeded(3);
    for (preset, kib, passes) in [(Stretch::DEVICE, 32, 8), (Stretch::SMALL, 8, 32)].repeat(10) {
        let input = cx.secret();
        let ours = stretch(preset, &input).unwrap();
        let first = argon2id_vartime(&input, &mut vec![Block::new(); kib as usize], passes, 1);
        assert_eq!(ours.expose(), first.unwrap().expose());
        assert_eq!(ours.expose()[..], rust_argon2id(&input, kib, passes, 1));
    }
}

#[test]
fn aes_agrees_with_aws_lc() {
    let theirs = |key: &[u8; 32], blocks: &[[u8; 16]]| {
        let mut bytes = blocks.concat();
        let key = EncryptingKey::ecb(UnboundCipherKey::new(&AES_256, key).unwrap()).unwrap();
        key.encrypt(&mut bytes).unwrap();
        bytes
    };
    let cx = &mut seeded(4);
    for _ in 0..100 {
        let keys: [[u8; 32]; 4] = from_fn(|_| cx.nonce());
        let plain: [[[u8; 16]; 3]; 4] = from_fn(|_| from_fn(|_| cx.nonce()));
        let mut ours = plain;
        velu_aes::encrypt_under_each(keys.each_ref(), &mut ours);
        (0..4).for_each(|i| assert_eq!(ours[i].concat(), theirs(&keys[i], &plain[i])));

        let mut stream = [[0; 16]; 20];
        velu_aes::Generator::new(&keys[0]).fill(&mut stream);
        let counters = from_fn::<_, 20, _>(|counter| (counter as u128).to_le_bytes());
        assert_eq!(stream.concat(), theirs(&keys[0], &counters));
    }
    if !x86_has!("aes", "avx2") {
        skip_for_processor("AES-NI and AVX2, so the key schedule for them did not run");
    }
}
