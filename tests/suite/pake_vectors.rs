//! CPaceOQUAKE+ and X-Wing against their drafts' vectors.

use std::process::Command;

use ml_kem::{Decapsulate, DecapsulationKey1024, EncapsulationKey1024, KeyExport};
use num_bigint::BigUint;
use serde_json::Value;
use velu_core::internal::pake::{self, Configuration, Initiator, Material, Randomness, Responder};
use velu_core::internal::xwing;
use velu_core::{Error, Secret};

use crate::support::{Run, vectors};

fn bytes(value: &Value) -> Vec<u8> {
    hex::decode(value.as_str().unwrap()).unwrap()
}

fn secret<const N: usize>(value: &Value) -> Secret<N> {
    <[u8; N]>::try_from(bytes(value)).unwrap().into()
}

/// `cpaceoquakeplus-x25519-mlbuaskem1024-xwing`.
enum Draft {}

impl Configuration for Draft {
    const DST: [u8; 32] = *b"\x7d\xe1\x62\xc3\x87\xba\x1b\xad\x9c\x79\x0e\x7e\x56\xbd\x24\x5d\
                             \x67\x53\xd0\x45\x18\x5c\xbc\x39\x72\xeb\xa3\x4d\xda\xc1\xa9\xdb";
    const RANK: usize = 4;
    const CIPHERTEXT_BYTES: usize = 1568;

    fn public_key(seed: &Secret<64>, key: &mut [u8]) {
        let pair = DecapsulationKey1024::from_seed((*seed.expose()).into());
        key.copy_from_slice(&pair.encapsulation_key().to_bytes());
    }

    fn encapsulate(key: &[u8], m: &Secret<32>, ciphertext: &mut [u8]) -> Result<Secret<32>, Error> {
        let key = EncapsulationKey1024::new(key.try_into().unwrap()).unwrap();
        let (bytes, shared) = key.encapsulate_deterministic(m.expose().into());
        ciphertext.copy_from_slice(&bytes);
        Ok(shared.0.into())
    }

    fn decapsulate(seed: &Secret<64>, ciphertext: &[u8]) -> Secret<32> {
        let key = DecapsulationKey1024::from_seed((*seed.expose()).into());
        key.decapsulate(ciphertext.try_into().unwrap()).0.into()
    }

    fn stretch(message: &[&[u8]], salt: &[u8]) -> Secret<64> {
        let (password, salt) = (hex::encode(message.concat()), hex::encode(salt));
        let options =
            format!("hexpass:{password} hexsalt:{salt} n:32768 r:8 p:1 maxmem_bytes:99999999");
        let mut openssl = Command::new("openssl");
        openssl.args(["kdf", "-keylen", "64"]);
        openssl.args(options.split(' ').flat_map(|option| ["-kdfopt", option])).arg("SCRYPT");
        secret(&Run::of(&mut openssl, "").text().replace(':', "").into())
    }
}

#[test]
#[ignore = "needs the published files"]
fn published_cpaceoquake_plus() {
    let file = vectors("cpaceoquake-plus.json");
    let (input, random) = (|name| bytes(&file["inputs"][name]), &file["randomness"]);
    let check =
        |name: &str, ours: &[u8]| assert_eq!(hex::encode(ours), file["values"][name], "{name}");
    assert_eq!((bytes(&file["DST"]), input("secret_context")), (Draft::DST.into(), vec![]));

    let material =
        Material::new::<Draft>(&input("PRS"), &input("salt"), [&input("U"), &input("S")]);
    check("v", material.v.expose());
    check("seed", material.seed.expose());
    let (verifier, context) =
        (material.verifier::<Draft>(&secret(&random["kem_blind"])), input("public_context"));

    let client = Initiator::new(material.v.clone(), &context, secret(&random["cpace_ya"]));
    check("Ya", &client.share);
    let multiples = std::array::from_fn(|i| {
        let m: BigUint = random["kemeleon_m"][i].as_str().unwrap().parse().unwrap();
        let digits = m.to_bytes_le();
        std::array::from_fn(|i| digits.get(i).copied().unwrap_or(0)).into()
    });
    let randomness = Randomness {
        seed: secret(&random["keygen_seed"]),
        multiples,
        r: secret(&random["oquake_r"]),
    };
    let (mut yb, mut init) = ([0; 32], [0; pake::init_bytes::<Draft>()]);
    let randomness = (&secret(&random["cpace_yb"]), &randomness);
    let server = Responder::new::<Draft>(
        verifier.v(),
        &context,
        &client.share,
        randomness,
        (&mut yb, &mut init),
    );

    let (m, mut response) = (secret(&random["encaps_m"]), [0; pake::response_bytes::<Draft>()]);
    let at_client = client.finish::<Draft>(&context, (&yb, &init), &m, &mut response).unwrap();
    let at_server = server.unwrap().finish::<Draft>(&response).unwrap();
    for agreed in [&at_client, &at_server] {
        check("cpaceoquake_key", agreed.key.expose());
        check("oquake_th", &agreed.th);
    }

    let eseed = secret(&random["kem_encaps_eseed"]);
    let (pending, challenge) = pake::challenge::<Draft>(&at_server, &verifier, &eseed).unwrap();
    let confirmed =
        pake::answer_challenge::<Draft>(&at_client, &material.seed, challenge.expose()).unwrap();
    check("msg5", confirmed.server_confirm.expose());
    for agreed in [pending.verify(confirmed.server_confirm.expose()).unwrap(), confirmed.agreed] {
        check("key", agreed.key.expose());
        check("th", &agreed.th);
    }
}

#[test]
#[ignore = "needs the published files"]
fn published_x_wing() {
    let file = vectors("x-wing.json");
    assert_eq!(file.as_array().unwrap().len(), 3);
    for case in file.as_array().unwrap() {
        let key = xwing::SecretKey(secret(&case["seed"]));
        assert_eq!(key.public_key()[..], bytes(&case["pk"]));
        let (ciphertext, shared) =
            xwing::encapsulate_with(&key.public_key(), &secret(&case["eseed"])).unwrap();
        assert_eq!(ciphertext[..], bytes(&case["ct"]));
        assert_eq!(
            [&shared.expose()[..], key.decapsulate(&ciphertext).expose()],
            [&bytes(&case["ss"]); 2]
        );
    }
}
