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
use velu_core::internal::opaque::{Block, argon2id_vartime};
use velu_core::opaque::Key;
use velu_core::wire::Kind;
use velu_core::{MAX_MESSAGE, Outbox};
use wycheproof::{TestResult, mac, mlkem, xdh};

use crate::support::{Run, boards, expect_results, seeded, skip_for_processor, x86_has};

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
    macro_rules! check {
        ($secret:ty, $public:ty, $decapsulations:ident, $encapsulations:ident) => {
            let load = |name| {
                let set = mlkem::TestSet::load(name).unwrap();
                assert!(set.number_of_tests > 100);
                set.test_groups.into_iter().flat_map(|group| group.tests)
            };
            let bytes = |field: &Option<wycheproof::ByteString>| field.as_ref().unwrap().to_vec();
            for test in load(mlkem::TestName::$decapsulations) {
                let ours = || {
                    let key = <$secret>::from_seed(bytes(&test.seed)[..].try_into().ok()?);
                    let shared = key.decapsulate(bytes(&test.ct)[..].try_into().ok()?);
                    Some([key.encapsulation_key().to_bytes().to_vec(), shared.to_vec()])
                };
                let valid = test.result == TestResult::Valid;
                let expected = valid.then(|| [&test.encaps_key, &test.shared_secret].map(bytes));
                assert_eq!(ours(), expected, "{}", test.tc_id);
            }
            for test in load(mlkem::TestName::$encapsulations) {
                let ours = || {
                    let key = <$public>::new(bytes(&test.encaps_key)[..].try_into().ok()?).ok()?;
                    let (ciphertext, shared) =
                        key.encapsulate_deterministic(bytes(&test.msg)[..].try_into().ok()?);
                    Some([ciphertext.to_vec(), shared.to_vec()])
                };
                let valid = test.result == TestResult::Valid;
                let expected = valid.then(|| [&test.ct, &test.shared_secret].map(bytes));
                assert_eq!(ours(), expected, "{}", test.tc_id);
            }
        };
    }
    check!(ml_kem::DecapsulationKey512, ml_kem::EncapsulationKey512, MlKem512, MlKem512Encaps);
    check!(ml_kem::DecapsulationKey768, ml_kem::EncapsulationKey768, MlKem768, MlKem768Encaps);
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

/// The presets' passes and lanes, in less memory but for the device's.
#[test]
fn argon2id_agrees_with_rust_argon2() {
    let input = seeded(3).secret::<64>();
    for (mem_cost, time_cost, lanes) in [(32, 8, 1), (1024, 2, 1), (1024, 3, 4), (4096, 1, 4)] {
        let memory = &mut vec![Block::new(); mem_cost as usize];
        let ours = argon2id_vartime(&input, memory, time_cost, lanes).unwrap();
        let config = rust_argon2::Config {
            variant: rust_argon2::Variant::Argon2id,
            version: rust_argon2::Version::Version13,
            hash_length: 64,
            mem_cost,
            time_cost,
            lanes,
            ..Default::default()
        };
        let theirs = rust_argon2::hash_raw(input.expose(), &[0; 16], &config).unwrap();
        assert_eq!(ours.expose()[..], theirs);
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
