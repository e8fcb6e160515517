//! RFC 9807's suites against its vectors and against the `opaque-ke` crate.

use opaque_ke::rand::{self, CryptoRng, RngCore};
use opaque_ke::{self as peer, argon2};
use serde_json::Value;
use velu::link::Transport;
use velu::opaque::rfc9807::Server;
use velu_core::Secret;
use velu_core::internal::opaque::Transcript;
use velu_core::internal::opaque::{login_with, read_request, registration_with, start_login_with};
use velu_core::opaque::rfc9807::{ClientLogin, Config, Group};
use velu_core::opaque::{Key, Stretch, Suite};
use velu_core::wire::Kind;
use velu_device::Command;
use velu_lab::Device;

use crate::support::*;

fn bytes(value: &Value) -> Option<Vec<u8>> {
    value.as_str().map(|text| hex::decode(text).unwrap())
}

fn array<const N: usize>(value: &Value) -> [u8; N] {
    bytes(value).unwrap().try_into().unwrap()
}

#[test]
#[ignore = "needs the published files"]
fn the_published_vectors_byte_for_byte() {
    let vectors = vectors("opaque-rfc9807.json");
    let mut checked = [0, 0];
    for vector in vectors.as_array().unwrap() {
        let (input, is_fake) = (&vector["inputs"], vector["config"]["Fake"] == "True");
        let expect = |name: &str, ours: &[u8]| {
            assert_eq!(hex::encode(ours), vector["outputs"][name], "{name}")
        };
        let group = match vector["config"]["Group"].as_str().unwrap() {
            "ristretto255" => Group::Ristretto255,
            "curve25519" => Group::Curve25519,
            _ => continue,
        };
        let [context, client, server, account, password] = [
            &vector["config"]["Context"],
            &input["client_identity"],
            &input["server_identity"],
            &input["credential_identifier"],
            &input["password"],
        ]
        .map(bytes);
        let (mut config, account) = (Config::new(group), account.unwrap());
        (config.context, config.stretch) = (context.as_ref().unwrap(), Stretch::NONE);
        (config.client_identity, config.server_identity) = (client.as_deref(), server.as_deref());

        let server = Server::new(
            group,
            array(&input["oprf_seed"]).into(),
            array(&input["server_private_key"]).into(),
        );
        assert_eq!(hex::encode(server.public_key()), input["server_public_key"]);
        let respond = |record: &Secret<192>, ke1: &[u8; 96]| {
            let randomness = ["masking_nonce", "server_nonce", "server_keyshare_seed"]
                .map(|name| array(&input[name]).into());
            let (ke2, pending) =
                start_login_with(&server, &config, &account, record.expose(), ke1, randomness)
                    .unwrap();
            expect("KE2", &ke2);
            (ke2, pending)
        };
        checked[usize::from(is_fake)] += 1;
        if is_fake {
            let (key, masking_key) =
                (array::<32>(&input["client_public_key"]), array::<64>(&input["masking_key"]));
            respond(
                &<[u8; 192]>::try_from([&key[..], &masking_key, &[0; 96]].concat()).unwrap().into(),
                &array(&input["KE1"]),
            );
            continue;
        }

        let (password, randomness) = (password.unwrap(), ["blind_registration", "envelope_nonce"]);
        let registration =
            registration_with(&password, randomness.map(|name| array(&input[name]))).unwrap();
        expect("registration_request", registration.request());
        let response = server.registration_response(&account, registration.request()).unwrap();
        expect("registration_response", &response);
        let (record, export_key) = registration.finish(&config, &response).unwrap();
        expect("registration_upload", record.expose());
        expect("export_key", export_key.expose());

        let randomness =
            ["blind_login", "client_nonce", "client_keyshare_seed"].map(|name| array(&input[name]));
        let login = login_with(group, &password, randomness).unwrap();
        expect("KE1", login.ke1());
        let (ke2, pending) = respond(&record, login.ke1());
        let (ke3, logged_in) = login.finish(&config, &ke2).unwrap();
        expect("KE3", &ke3);
        expect("export_key", logged_in.export_key.expose());
        expect("session_key", logged_in.session_key.expose());
        expect("session_key", pending.finish(&ke3).unwrap().expose());
    }
    assert_eq!(checked, [4, 2]);
}

#[test]
fn a_fake_record_is_answered_and_denied() {
    let (cx, config) = (&mut seeded(1), Config::new(Group::Curve25519));
    let server = Server::new(config.group, cx.secret(), cx.secret());
    let (fake, login) =
        (server.fake_record(cx), ClientLogin::new(config.group, b"secret", cx).unwrap());
    let (ke2, _) = server.start_login(&config, b"nobody", fake.expose(), login.ke1(), cx).unwrap();
    assert_eq!(login.finish(&config, &ke2).unwrap_err(), velu_core::Error::Denied);
}

/// The system's generator, under the peer's version of the trait.
struct OsRng;

impl CryptoRng for OsRng {}

impl RngCore for OsRng {
    fn next_u32(&mut self) -> u32 {
        getrandom::u32().unwrap()
    }

    fn next_u64(&mut self) -> u64 {
        getrandom::u64().unwrap()
    }

    fn fill_bytes(&mut self, bytes: &mut [u8]) {
        getrandom::fill(bytes).unwrap();
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), rand::Error> {
        self.fill_bytes(bytes);
        Ok(())
    }
}

/// `Stretch::DEVICE`, in the peer's words.
fn stretching() -> argon2::Argon2<'static> {
    argon2::Params::new(32, 8, 1, None).unwrap().into()
}

fn fingerprint(session_key: &[u8]) -> [u8; 16] {
    Key::new(&Secret::<64>::from(<[u8; 64]>::try_from(session_key).unwrap())).fingerprint()
}

fn message(kind: Kind, parts: &[&[u8]]) -> Vec<u8> {
    [&[kind as u8][..], &parts.concat()].concat()
}

const ALICE: peer::Identifiers = peer::Identifiers { client: Some(b"alice"), server: None };

macro_rules! against_the_peer {
    ($module:ident, $group:ty, $suite:expr) => {
        mod $module {
            use super::*;

            struct Theirs;

            impl peer::CipherSuite for Theirs {
                type OprfCs = peer::Ristretto255;
                type KeyExchange = peer::TripleDh<$group, sha2_for_opaque_ke::Sha512>;
                type Ksf = argon2::Argon2<'static>;
            }

            /// A server on `opaque-ke`, with one account.
            struct TheirServer {
                setup: peer::ServerSetup<Theirs>,
                record: Option<peer::ServerRegistration<Theirs>>,
                login: Option<peer::ServerLogin<Theirs>>,
                session: Option<[u8; 16]>,
                reply: Vec<u8>,
            }

            impl Transport for TheirServer {
                fn send(&mut self, sent: &[u8]) -> velu::Result<()> {
                    let parameters =
                        peer::ServerLoginParameters { context: None, identifiers: ALICE };
                    self.reply = match Kind::of(sent).unwrap() {
                        Kind::Register => {
                            let request = &read_request(sent, Kind::Register)?.2.rest()[16..];
                            let request = peer::RegistrationRequest::deserialize(request).unwrap();
                            let started =
                                peer::ServerRegistration::start(&self.setup, request, b"alice");
                            message(Kind::ServerKey, &[&started.unwrap().message.serialize()])
                        }
                        Kind::Upload => {
                            self.record = peer::ServerRegistration::deserialize(&sent[1..193]).ok();
                            message(Kind::Registered, &[])
                        }
                        Kind::Login => {
                            let ke1 = peer::CredentialRequest::deserialize(
                                read_request(sent, Kind::Login)?.2.rest(),
                            )
                            .unwrap();
                            let record = self.record.clone();
                            let started = peer::ServerLogin::start(
                                &mut OsRng,
                                &self.setup,
                                record,
                                ke1,
                                b"alice",
                                parameters,
                            )
                            .unwrap();
                            self.login = Some(started.state);
                            message(Kind::Response, &[&started.message.serialize()])
                        }
                        _ => {
                            let ke3 =
                                peer::CredentialFinalization::deserialize(&sent[1..]).unwrap();
                            let finished = self.login.take().unwrap().finish(ke3, parameters);
                            self.session =
                                finished.ok().map(|finished| fingerprint(&finished.session_key));
                            self.session.map_or(message(Kind::Refusal, &[&[1]]), |_| {
                                message(Kind::ServerProof, &[])
                            })
                        }
                    };
                    Ok(())
                }

                fn receive(&mut self) -> velu::Result<Vec<u8>> {
                    Ok(self.reply.clone())
                }
            }

            #[test]
            fn our_firmware_logs_in_to_their_server() {
                for board in boards() {
                    let (setup, mut device) =
                        (peer::ServerSetup::new(&mut OsRng), Device::open(board.name).unwrap());
                    let server = &mut TheirServer {
                        setup,
                        record: None,
                        login: None,
                        session: None,
                        reply: Vec::new(),
                    };

                    let [right, wrong] =
                        ["secret", "wrong"].map(|password| alice($suite, password));
                    device
                        .relay(&Command::Register(right, &[0; 16]), server as &mut dyn Transport)
                        .unwrap();
                    let answer =
                        device.relay(&Command::Login(right), server as &mut dyn Transport).unwrap();
                    assert_eq!(answer.result, server.session.unwrap());
                    assert!(
                        device
                            .relay(&Command::Login(wrong), server as &mut dyn Transport)
                            .err()
                            .unwrap()
                            .is_denied()
                    );
                }
            }

            #[test]
            fn their_client_logs_in_to_our_server() {
                meet_their_client(&[], (None, ALICE), ("device", stretching()));
            }

            #[test]
            fn the_context_the_identities_and_the_costs_are_settings() {
                let flags =
                    "--context app --server-identity example.com --client-identity public-key";
                let identifiers = peer::Identifiers { client: None, server: Some(b"example.com") };
                let stretching = argon2::Params::new(99, 2, 3, None).unwrap().into();
                meet_their_client(
                    &flags.split(' ').collect::<Vec<_>>(),
                    (Some(b"app"), identifiers),
                    ("p=3,m=99,t=2", stretching),
                );
            }

            /// Each pair has the same in their words as `flags` and `costs` have in ours.
            fn meet_their_client(
                flags: &[&str],
                (context, identifiers): (Option<&[u8]>, peer::Identifiers),
                (costs, stretching): (&str, argon2::Argon2<'static>),
            ) {
                let folder = tempfile::tempdir().unwrap();
                let served =
                    Served::start(folder.path(), &[&["--open-registration"], flags].concat());
                let head = &[$suite as u8, 5, b'a', b'l', b'i', b'c', b'e'];
                let ask = |server: &mut dyn Transport, sent: &[u8]| {
                    server.send(sent).and_then(|()| server.receive()).unwrap()
                };

                let (server, mut transcript) = (&mut served.connect(), Transcript::default());
                let started =
                    peer::ClientRegistration::<Theirs>::start(&mut OsRng, b"secret").unwrap();
                let request =
                    message(Kind::Register, &[head, &[0; 16], &started.message.serialize()]);
                let reply = ask(server, &request);
                [&request, &reply].iter().for_each(|message| transcript.add(message));
                let response = peer::RegistrationResponse::deserialize(&reply[1..]).unwrap();
                let parameters =
                    peer::ClientRegistrationFinishParameters::new(identifiers, Some(&stretching));
                let record =
                    started.state.finish(&mut OsRng, b"secret", response, parameters).unwrap();
                ask(
                    server,
                    &message(Kind::Upload, &[&record.message.serialize(), &transcript.hash()]),
                );
                assert_eq!(served.event()["ok"], true);

                let (server, started) = (
                    &mut served.connect(),
                    peer::ClientLogin::<Theirs>::start(&mut OsRng, b"secret").unwrap(),
                );
                let reply =
                    ask(server, &message(Kind::Login, &[head, &started.message.serialize()]));
                let ke2 = peer::CredentialResponse::deserialize(&reply[1..]).unwrap();
                let parameters =
                    peer::ClientLoginFinishParameters::new(context, identifiers, Some(&stretching));
                let finished =
                    started.state.finish(&mut OsRng, b"secret", ke2, parameters).unwrap();
                ask(server, &message(Kind::ClientProof, &[&finished.message.serialize()]));
                assert_eq!(
                    served.event()["session"],
                    hex::encode(fingerprint(&finished.session_key))
                );

                // Our client opens the account that theirs made.
                let account = ["--suite", $suite.name(), "--argon2", costs];
                served.log_in(&[&account, flags].concat());
                // Each setting counts.
                for omitted in (0..flags.len()).step_by(2) {
                    let options = [&account, &flags[..omitted], &flags[omitted + 2..]].concat();
                    served.client("login", "alice", "secret", &options).fails(1, "both identities");
                }
            }
        }
    };
}

against_the_peer!(ristretto255, peer::Ristretto255, Suite::Rfc9807);
against_the_peer!(curve25519, peer::Curve25519, Suite::Rfc9807Curve25519);

#[test]
fn settings_that_cannot_work_are_refused_before_the_password() {
    for (options, cause) in [
        ("--context app", "only for the rfc9807 suites"),
        ("--suite rfc9807 --context app --device qemu-m33", "cannot go with --device"),
        ("--argon2 m=64,t=1,p=1 --device qemu-m33", "a device has memory only"),
        ("--argon2 m=31,t=1,p=4", "8 KiB for each lane"),
        ("--argon2 m=64,t=0,p=1", "1 to 1,000 passes"),
        ("--argon2 m=64,m=64,t=1", "such as m=65536,t=3,p=4"),
    ] {
        let line = format!("login alice --server 127.0.0.1:0 {options}");
        velu(&line.split(' ').collect::<Vec<_>>(), "").fails(2, cause);
    }
}

#[test]
fn no_account_moves_to_a_record_that_could_not_open() {
    let (folder, keyed) = (tempfile::tempdir().unwrap(), ["--client-identity", "public-key"]);
    let served = Served::start(folder.path(), &[&["--open-registration"], &keyed[..]].concat());
    let (old, moving) = (["--suite", "compact"], ["--suite", "compact", "--new-suite", "rfc9807"]);
    served.client("register", "alice", "secret", &old).json();
    served.client("passwd", "alice", "secret\nnew", &moving).fails(2, "identities of its own");
    let flagged = [&moving[..], &keyed].concat();
    served.client("passwd", "alice", "secret\nnew", &flagged).fails(2, "the default identities");
    served.client("login", "alice", "secret", &old).json();
}
