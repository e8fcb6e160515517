//! `velu dh` and the `chs` query, against OpenSSL, PARI/GP and the emulated boards.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use base64ct::{Base64, Base64UrlUnpadded, Encoding};
use serde_json::json;
use tempfile::TempDir;

use crate::support::{
    Run, VELU, assert_says, bad_curves_at, boards, eval, expect_results, repository,
};

const SCHEMES: [&str; 4] = ["x25519", "chs", "csidh", "hybrid"];
const LARGE_SCHEMES: [&str; 4] = ["csidh-1024", "hybrid-1024", "csidh-2048", "hybrid-2048"];

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn run(&self, program: &str, arguments: &str) -> Run {
        Run::of(Command::new(program).args(arguments.split(' ')).current_dir(&self.0), "")
    }

    fn dh(&self, arguments: &str) -> Run {
        self.run(VELU, &format!("dh {arguments}"))
    }

    #[track_caller]
    fn openssl(&self, arguments: &str) -> String {
        let run = self.run("openssl", arguments);
        assert_eq!(run.status, 0, "{run:?}");
        run.stdout
    }

    fn keygen(&self, scheme: &str, name: &str) {
        let run = self.dh(&format!("keygen --scheme {scheme} --out {name}.key"));
        assert_eq!(run.status, 0, "{run:?}");
        self.write(&format!("{name}.pub"), run.stdout);
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }
}

#[test]
fn openssl_agrees_and_each_reads_the_others_files() {
    let folder = Folder::new();
    folder.keygen("x25519", "ours");
    folder.openssl("genpkey -algorithm X25519 -out theirs.key");
    folder.openssl("pkey -in theirs.key -pubout -out theirs.pub");
    assert_eq!(folder.openssl("pkey -in ours.key"), folder.text("ours.key"));
    assert_eq!(folder.openssl("pkey -in ours.key -pubout"), folder.text("ours.pub"));
    assert_eq!(folder.dh("public theirs.key").stdout, folder.text("theirs.pub"));

    folder.openssl("pkeyutl -derive -inkey theirs.key -peerkey ours.pub -out expected");
    assert_eq!(folder.dh("derive --key ours.key --peer theirs.pub --out secret").stdout, "");
    assert_eq!(folder.read("secret"), folder.read("expected"));
    let printed = folder.dh("derive --key theirs.key --peer ours.pub").stdout;
    assert_eq!(printed.trim(), hex::encode(folder.read("expected")));
}

/// These files and answers were made by the first version, and every later one must agree.
#[test]
fn stored_keys_give_the_same_secrets_from_both_sides_and_on_a_device() {
    let (folder, fixtures) = (Folder::new(), repository().join("tests/fixtures/dh-1"));
    for scheme in SCHEMES {
        let fixture = |name: &str| fs::read_to_string(fixtures.join(format!("{scheme}-{name}")));
        folder.write("a.key", fixture("a.key").unwrap());
        folder.write("b.key", fixture("b.key").unwrap());
        folder.write("a.pub", folder.dh("public a.key").stdout);
        folder.write("b.pub", folder.dh("public b.key").stdout);
        let expected = fixture("secret").unwrap();
        assert_eq!(folder.dh("derive --key a.key --peer b.pub").stdout, expected);
        let device =
            boards().last().map_or(String::new(), |board| format!(" --device {}", board.name));
        let report = folder.dh(&format!("derive --key b.key --peer a.pub --json{device}")).json();
        assert_eq!([&report["scheme"], &report["secret"]], [scheme, expected.trim()]);
    }
}

#[test]
fn stored_keys_of_the_larger_sizes_give_the_same_secrets() {
    let (folder, fixtures) = (Folder::new(), repository().join("tests/fixtures/large-1"));
    for scheme in LARGE_SCHEMES {
        let fixture =
            |name: &str| fs::read_to_string(fixtures.join(format!("{scheme}-{name}"))).unwrap();
        ["a.key", "b.key", "b.pub"].into_iter().for_each(|name| folder.write(name, fixture(name)));
        assert_eq!(folder.dh("public b.key").stdout, fixture("b.pub"));
        assert_eq!(folder.dh("derive --key a.key --peer b.pub").stdout, fixture("secret"));
        folder.write("a.pub", folder.dh("public a.key").stdout);
        let board = boards().first().filter(|_| scheme == "hybrid-1024");
        let device = board.map_or(String::new(), |board| format!(" --device {}", board.name));
        let report = folder.dh(&format!("derive --key b.key --peer a.pub --json{device}")).json();
        assert_eq!([&report["scheme"], &report["secret"]], [scheme, fixture("secret").trim()]);
    }
}

#[test]
fn keys_of_another_size_and_bad_curves_are_named() {
    let folder = Folder::new();
    ["csidh", "csidh-1024", "csidh-2048"]
        .into_iter()
        .for_each(|scheme| folder.keygen(scheme, scheme));
    for (ours, theirs) in
        [("csidh", "csidh-1024"), ("csidh-1024", "csidh-2048"), ("csidh-2048", "csidh")]
    {
        let derive = format!("derive --key {ours}.key --peer");
        folder
            .dh(&format!("{derive} {theirs}.pub"))
            .fails(2, &format!("for {ours}, and the peer's is for {theirs}"));
        folder.write("peer", folder.dh(&format!("public {theirs}.key --format highctidh")).stdout);
        folder
            .dh(&format!("{derive} peer --format highctidh"))
            .fails(2, &format!("needs a secret key for {theirs}"));
    }
    for (bits, code) in [(1024, 5), (2048, 7)] {
        let derive = format!("derive --key csidh-{bits}.key --peer peer");
        folder.write("peer", vec![0; bits / 8]);
        folder.dh(&format!("{derive} --format highctidh")).fails(2, "has small order");
        let others = [(vec![0; bits / 8], "has small order"), (vec![0; 65], "wrong length")];
        for (curve, cause) in bad_curves_at(bits).into_iter().chain(others) {
            let body = Base64::encode_string(&[&[1, code], &curve[..]].concat());
            folder.write(
                "peer",
                format!(
                    "-----BEGIN VELU DH PUBLIC KEY-----\n{body}\n-----END VELU DH PUBLIC KEY-----"
                ),
            );
            folder.dh(&derive).fails(2, cause);
        }
    }
}

#[test]
fn a_device_makes_its_own_key_and_agrees() {
    let Some(board) = boards().first() else { return };
    let folder = Folder::new();
    for scheme in ["x25519", "chs"] {
        let command =
            format!("exchange --device {} --scheme {scheme} --out {scheme} --json", board.name);
        let secret = folder.dh(&command).json()["fingerprint"].clone();
        let expected =
            velu_core::internal::hash::kmac::<32>(&folder.read(scheme), "velu dh fingerprint", &[]);
        assert_eq!(secret, hex::encode(expected.expose()));
    }
}

#[test]
fn secret_files_are_private_and_never_replaced() {
    let folder = Folder::new();
    folder.keygen("chs", "a");
    assert_eq!(folder.dh("derive --key a.key --peer a.pub --out secret").status, 0);
    std::os::unix::fs::symlink("nowhere", folder.0.path().join("link")).unwrap();
    for name in ["a.key", "secret"] {
        let mode = fs::metadata(folder.0.path().join(name)).unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o600);
    }
    let before = folder.read("a.key");
    folder.dh("keygen --out a.key").fails(2, "a.key exists");
    folder.dh("keygen --out link").fails(2, "link exists");
    folder.dh("derive --key a.key --peer a.pub --out a.key").fails(2, "a.key exists");
    folder.dh("keygen --out missing/a.key").fails(2, "cannot write missing/a.key");
    assert_eq!(folder.read("a.key"), before);
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 4);
}

#[test]
fn key_files_survive_editors_and_bad_ones_are_named() {
    let folder = Folder::new();
    folder.keygen("x25519", "a");
    folder.keygen("chs", "b");
    let (key, public) = (folder.text("a.key"), folder.text("a.pub"));
    let utf16 = format!("\u{feff}{key}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let indented = format!("my key:\r\n  {}", key.replace('\n', " \r\n  "));
    for variant in [utf16, indented.into_bytes(), format!("{public}{key}").into_bytes()] {
        folder.write("variant", variant);
        assert_eq!(folder.dh("public variant").stdout, public);
    }

    let ed25519 = folder.openssl("genpkey -algorithm ED25519");
    let encrypted = folder.openssl("pkey -in a.key -aes128 -passout pass:word");
    let pem = |body| {
        format!("-----BEGIN VELU DH PRIVATE KEY-----\n{body}\n-----END VELU DH PRIVATE KEY-----")
    };
    for (contents, cause) in [
        (String::new(), "not a PEM file"),
        (public, "it is a public key"),
        (ed25519, "its algorithm is Ed25519"),
        (encrypted, "it is encrypted"),
        (key[..60].to_owned(), "cut short"),
        (key.repeat(2), "more than one"),
        (key.repeat(1000), "longer than 65536 bytes"),
        (pem("A?=="), "base64 is damaged"),
        (pem("AgIA"), "later version"),
        (pem("AQkA"), "scheme is not supported"),
        (pem("AQIA"), "wrong length"),
    ] {
        folder.write("bad", contents);
        folder.dh("public bad").fails(2, cause);
    }
    folder.dh("derive --key a.key --peer a.key").fails(2, "it is a secret key");
    folder.dh("derive --key a.key --peer b.pub").fails(2, "for x25519, and the peer's is for chs");
    let zero = format!("MCowBQYDK2VuAyEA{}=", "A".repeat(43));
    folder.write("zero", format!("-----BEGIN PUBLIC KEY-----\n{zero}\n-----END PUBLIC KEY-----\n"));
    folder.dh("derive --key a.key --peer zero").fails(2, "has small order");
}

/// The keys and the secret are those of RFC 7748's section 6.1.
#[test]
fn x25519_keys_are_read_in_every_layout() {
    const SECRET: &str = "77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a";
    const PEER: &str = "de9edb7d7b7dc1b4d35b61c2ece435373f8343c85b78674dadfc7e146f882b4f";
    const SHARED: &str = "4a5d9d5ba4ce2de1728e3bf480350f25e07e21c947d19e3376f09b3c1e161742";
    // What comes before the key: in RFC 8410's DER, in Java 11's, and bare.
    let secrets = ["302e020100300506032b656e04220420", "302e020100300706032b656e05000420", ""];
    let publics = ["302a300506032b656e032100", "302c300706032b656e0500032100", ""];
    let layouts = |starts: [&str; 3], key: &str, label: &str| {
        let mut files = Vec::new();
        for start in starts {
            let digits = format!("{start}{key}");
            let bytes = hex::decode(&digits).unwrap();
            let base64 = Base64::encode_string(&bytes);
            let texts = [
                format!("\u{feff}0x{}\r\n", digits.to_uppercase()),
                format!("{base64}\n"),
                Base64UrlUnpadded::encode_string(&bytes),
                digits,
            ];
            files.extend(texts.map(String::into_bytes));
            if !start.is_empty() {
                let pem = format!("-----BEGIN {label}-----\n{base64}\n-----END {label}-----\n");
                files.extend([bytes, pem.into_bytes()]);
            }
        }
        files
    };
    let folder = Folder::new();
    let keys = layouts(secrets, SECRET, "PRIVATE KEY");
    for (key, peer) in keys.into_iter().zip(layouts(publics, PEER, "PUBLIC KEY")) {
        folder.write("key", key);
        folder.write("peer", peer);
        assert_eq!(folder.dh("derive --key key --peer peer").text(), SHARED);
    }
    for (text, cause) in [(&SECRET[2..], "holds 31 bytes"), (&SECRET[1..], "not a PEM file")] {
        folder.write("key", text);
        folder.dh("public key").fails(2, cause);
    }
}

#[test]
fn a_key_of_another_algorithm_is_refused_by_name() {
    let folder = Folder::new();
    folder.keygen("x25519", "a");
    let kinds = [
        ("ED25519", "Ed25519"),
        ("ED448", "Ed448"),
        ("X448", "X448"),
        ("DH -pkeyopt group:ffdhe2048", "DH over a prime field"),
        ("RSA -pkeyopt rsa_keygen_bits:1024", "RSA"),
        ("EC -pkeyopt ec_paramgen_curve:P-256", "EC"),
    ];
    for (algorithm, name) in kinds {
        folder.openssl(&format!("genpkey -algorithm {algorithm} -out theirs"));
        let cause = format!("its algorithm is {name}");
        let has_older_form = ["RSA", "EC"].contains(&name).then_some("-traditional");
        for form in ["-outform PEM", "-outform DER"].into_iter().chain(has_older_form) {
            folder.openssl(&format!("pkey -in theirs {form} -out key"));
            folder.dh("public key").fails(2, &cause);
        }
        folder.openssl("pkey -in theirs -pubout -outform DER -out peer");
        folder.dh("derive --key a.key --peer peer").fails(2, &cause);
    }
    folder.write("peer", "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5 me@example.com\n");
    folder.dh("derive --key a.key --peer peer").fails(2, "its algorithm is Ed25519");
    folder.openssl("pkey -in a.key -outform DER -out key");
    folder.dh("derive --key key --peer key").fails(2, "it is a secret key");
}

/// The check `highctidh` has the live exchange.
#[test]
fn a_curve_in_highctidh_s_form_is_named_once() {
    let folder = Folder::new();
    folder.write("a.key", fs::read(repository().join("tests/fixtures/dh-1/csidh-a.key")).unwrap());
    folder.keygen("hybrid", "b");
    let theirs = folder.dh("public a.key --format highctidh").text().to_owned();
    let pem = |curve: &[u8]| {
        let body = Base64::encode_string(&[&[1, 3], curve].concat());
        format!("-----BEGIN VELU DH PUBLIC KEY-----\n{body}\n-----END VELU DH PUBLIC KEY-----")
    };
    let mut ordinary = [0; 64];
    ordinary[0] = 1;
    for (peer, format, cause) in [
        (theirs.clone(), "", "looks like a public key of highctidh"),
        (pem(&hex::decode(&theirs).unwrap()), "", "looks like a key of highctidh"),
        (pem(&ordinary), "", "ordinary, not supersingular"),
        (hex::encode(ordinary), " --format highctidh", "ordinary, not supersingular"),
        ("00".repeat(64), " --format highctidh", "has small order"),
        ("ff".repeat(64), " --format highctidh", "not canonical"),
        (theirs.repeat(2), " --format highctidh", "it has 128 bytes"),
        (pem(&ordinary), " --format highctidh", "leave out --format"),
    ] {
        folder.write("peer", peer);
        let run = folder.dh(&format!("derive --key a.key --peer peer{format}"));
        assert_eq!((run.status, run.stderr.matches(cause).count()), (2, 1), "{run:?}");
    }
    folder.dh("public b.key --format highctidh").fails(2, "keygen --scheme csidh");

    let query = |curve| json!({ "op": "csidh-dh", "seed": "00".repeat(32), "curve": curve });
    let answers = eval(&[], &[query(theirs), query(hex::encode(ordinary))]);
    assert_says(answers[0]["error"].as_str().unwrap(), "looks like a key of highctidh");
    assert_eq!(answers[1]["error"], "the curve is ordinary, not supersingular");
}

/// Each back end on this processor, and each board's assembly. The M4 runs the M33's.
fn engines() -> impl Iterator<Item = Vec<&'static str>> {
    let devices = boards()
        .iter()
        .filter(|board| board.name != "qemu-m4")
        .map(|board| vec!["--device", board.name]);
    [vec![], vec!["--backend", "portable"]].into_iter().chain(devices)
}

/// The answers are PARI/GP's `ellmul` by m + nλ, on the curve and on its twist.
#[test]
fn chs_on_every_back_end() {
    let (m, n) =
        ("123456789012345678901234567890123456789", "98765432109876543210987654321098765432");
    let answers = [
        (
            ["2", "0"],
            ["122982753205729465721665206211517695182", "131407409505017191745590840916038797453"],
        ),
        (
            ["2", "170141183460469231731687303715884105726"],
            ["67951786746255934442167167773425962970", "135035249430707175172519826970120678725"],
        ),
    ];
    let query = |x, chain, m, n| json!({ "op": "chs", "x": x, "m": m, "n": n, "chain": chain });
    let mut cases = Vec::new();
    for (x, answer) in answers {
        cases.extend(
            ["bernstein", "ak", "prac"].map(|chain| (query(x, chain, m, n), json!(answer))),
        );
        let plain = eval(&[], &[query(x, "prac", m, "0")]).remove(0)["result"].take();
        assert!(plain.is_array());
        cases.push((query(x, "ladder", m, "0"), plain));
    }
    engines().for_each(|options| expect_results(&options, cases.clone()));
}

#[test]
fn bad_chs_queries_are_named() {
    let (p, too_large) = ((u128::MAX >> 1).to_string(), (1u128 << 127).to_string());
    let cases = [
        ("x", json!(["0", "0"]), "small order"),
        ("x", json!([p, "1"]), "not canonical"),
        ("x", json!(["2"]), "`x`"),
        ("m", json!(too_large), "`m` must be in decimal, from 0 to 2^127 - 1"),
        ("n", json!("-1"), "`n` must be in decimal"),
        ("n", json!(0), "point at infinity"),
        ("chain", json!("ladder"), "needs `n` to be 0"),
        ("chain", json!("naf"), "there is no `chain`"),
    ];
    let queries = cases.clone().map(|(field, value, _)| {
        let mut query = json!({ "op": "chs", "x": [2, 0], "m": "0", "n": "1", "chain": "ak" });
        query[field] = value;
        query
    });
    for (answer, (.., cause)) in eval(&[], &queries).iter().zip(cases) {
        assert_says(&answer["error"], cause);
    }
}
