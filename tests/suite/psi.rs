//! `velu psi`, and `ot-bfv` with and without SEAL.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::support::*;

const USERS: &str = "Users\nname;EMAIL\n\"Smith; Z\";Zoe\u{308}@example.com\nBo;bo@example.org\nCy;cy@example.net\n";
const CONTACTS: &str = "CY@example.net\nnobody@example.com\n\nzoë@example.com\ncy@example.net\n";
const COMMON: &str = "CY@example.net\nzoë@example.com\n";

#[test]
fn a_server_offers_only_the_oprfs_that_it_lists() {
    let folder = PsiFolder::with(&[("set", "a\nb\n")]);
    folder.query(&folder.serve("set --oprfs opus"), "set").fails(2, "does not offer that OPRF");
    let served = folder.serve("set --oprfs ot,ecnr");
    folder.query(&served, "set --oprf opus").fails(2, "does not offer that OPRF");
    assert_eq!(folder.query(&served, "set --oprf ecnr").stdout, "a\nb\n");
}

#[test]
fn a_client_follows_the_servers_kind_offer_and_limit() {
    let folder =
        PsiFolder::with(&[("users.csv", USERS), ("contacts", CONTACTS), ("bad", "a@b\nc")]);
    let served = folder.serve("users.csv --column email --kind email --max-items 7");
    assert_eq!(folder.query(&served, "contacts").stdout, COMMON);
    let event = served.event();
    assert_eq!(
        [&event["ok"], &event["oprf"], &event["items"]],
        [&json!(true), &json!("ot"), &json!(3)]
    );
    let again = folder.query(&served, "contacts --json").json();
    assert_eq!(again["common"], json!(COMMON.lines().collect::<Vec<_>>()));
    assert_eq!(again["filter_bytes"], 0);

    folder.query(&served, "contacts").fails(2, "about 1 more today");
    folder.query(&served, "contacts --oprf ecnr").fails(2, "does not offer");
    folder.query(&served, "bad").fails(2, "bad: line 2: this is not one email address");
    folder.query(&served, "users.csv").fails(2, "users.csv: line 2: this looks like a table");
}

#[test]
fn shards_leave_the_server_nothing_to_evaluate() {
    let folder = PsiFolder::with(&[("set", "a\nb\nc\nd\n"), ("mine", "d\ne\na\n")]);
    folder.run("setup set --data one --shard 1/2").fails(2, "all shards need one key");
    assert_eq!(folder.run("init --data data").stdout, "data/psi-key\n");
    for line in ["setup set --data one --shard 1/2", "setup set --data two --shard 2/2"] {
        assert_eq!(folder.run(&format!("{line} --key data/psi-key --offer ecnr")).status, 0);
    }
    assert_eq!(folder.run("merge one two --data data").status, 0);
    // One start with the wrong file must not lose that work.
    drop(folder.serve("mine"));
    assert_says(folder.run("setup set --data data").stderr, "0 items evaluated, 4 already known");
    assert_eq!(
        folder.query(&folder.serve("set --offer ecnr"), "mine --oprf ecnr").stdout,
        "d\na\n"
    );
}

/// Never regenerate this fixture: it stands for the folders and caches that users already have.
#[test]
fn a_folder_and_a_cache_of_format_1_still_work() {
    let folder = PsiFolder::with(&[("users.csv", USERS), ("contacts", CONTACTS)]);
    folder.copy_fixture("psi-1/data", "data");
    folder.copy_fixture("psi-1/cache", "cache");
    let set = "users.csv --column email --offer ecnr"; // The folder remembers its kind.
    let notes = folder.run(&format!("setup --data data {set}")).stderr;
    assert_eq!(notes.matches("0 items evaluated, 3 already known").count(), 2, "{notes}");
    let served = folder.serve(set);
    for oprf in ["ot", "ecnr"] {
        let report =
            folder.query(&served, &format!("contacts --cache cache --json --oprf {oprf}")).json();
        assert_eq!(report["common"], json!(COMMON.lines().collect::<Vec<_>>()));
        // The cache is from before Cy was added.
        assert_eq!(report["filter_bytes"], 16);
    }
}

#[test]
fn ot_bfv_needs_seal_and_an_offer() {
    let prf = |via: &str| json!({ "op": "prf", "seed": "22".repeat(32), "bits": "0110".repeat(32), "via": via });
    let answers = eval(&[], &[prf("plain"), prf("ot-bfv")]);
    let folder = PsiFolder::with(&[("set", "a\nb\n"), ("mine", "c\nb\n")]);
    let unoffered = folder.query(&folder.serve("set"), "mine --oprf ot-bfv");
    if cfg!(feature = "seal") {
        assert!(answers[0]["result"].is_string() && answers[0] == answers[1]);
        unoffered.fails(2, "does not offer");
        assert_eq!(
            folder.query(&folder.serve("set --offer ot-bfv"), "mine --oprf ot-bfv").stdout,
            "b\n"
        );
    } else {
        assert_says(&answers[1]["error"], "--features seal");
        unoffered.fails(2, "--features seal");
    }
    velu(&["login", "alice", "--server", "127.0.0.1:0", "--oprf", "ot-bfv"], "").fails(2, "ot-bfv");
}

#[test]
fn an_allowance_is_spent_by_answers_and_outlasts_the_server() {
    let folder = PsiFolder::with(&[("set", "a\nb\nc\n")]);
    let line = "set --max-items 4 --offer ecnr";
    let served = folder.serve(line);
    let cuts: [(_, Fate); 3] = [
        ("ot", |message| (message.len() < 1000).then(|| message.into())),
        ("ecnr", |message| (message.len() < 1000).then(|| message.into())),
        ("opus", |message| (message.len() < 200).then(|| message.into())),
    ];
    for (oprf, cut) in cuts {
        let proxy = Proxy::start(&served.address, cut);
        assert_eq!(
            folder.run(&format!("query set --oprf {oprf} --server {}", proxy.address)).status,
            2
        );
        assert_eq!(served.event()["ok"], false);
    }
    assert_eq!(folder.query(&served, "set").stdout, "a\nb\nc\n");
    drop(served);
    folder.query(&folder.serve(line), "set").fails(2, "about 1 more today");
}

/// Never regenerate this fixture. In it 127.0.0.1 has asked about 3 items, at a time in 2126.
#[test]
fn allowances_and_a_version_s_name_of_format_1_are_read() {
    let folder = PsiFolder::with(&[("users.csv", USERS), ("contacts", CONTACTS)]);
    folder.copy_fixture("psi-1/data", "data");
    folder.copy_fixture("psi-allowances-1", "data");
    let served = folder.serve("users.csv --column email --max-items 5");
    folder.query(&served, "contacts").fails(2, "about 2 more today");
    let cx = &mut seeded(1);
    let mut connection = served.connect();
    velu::link::run(&mut velu_psi::client::greet(Default::default(), cx), &mut connection, cx)
        .unwrap();
    let fetched = velu::link::run(&mut velu_psi::client::fetch(None, cx), &mut connection, cx);
    assert_eq!(
        hex::encode(velu_psi::internal::version(&fetched.unwrap().0)),
        "76310400000095db7e7ee1def2eb7d88"
    );
}

#[test]
fn a_server_restarts_on_a_full_disk_and_counts_in_memory() {
    let folder = PsiFolder::with(&[("users.csv", USERS), ("contacts", CONTACTS)]);
    // This folder's filter is still to be renamed, and it has no file of allowances yet.
    folder.copy_fixture("psi-1/data", "data");
    let line = "users.csv --column email --max-items 7";
    let on_full_disk = || {
        let mut full = Command::new("bash");
        full.args(["-c", r#"ulimit -f 0 && exec "$0" "$@" 2>/dev/null"#, VELU, "psi", "serve"]);
        full.args(["--listen", "127.0.0.1:0", "--data", "data"]).args(line.split(' '));
        Served::spawn(full.current_dir(&folder.0))
    };
    let served = on_full_disk();
    assert_says(&served.event()["error"], "allowances are counted in memory");
    assert!((0..2).all(|_| folder.query(&served, "contacts").stdout == COMMON));
    folder.query(&served, "contacts").fails(2, "about 1 more today");

    folder.query(&folder.serve(line), "contacts").text();
    let served = on_full_disk();
    assert_eq!(folder.query(&served, "contacts --json").json()["filter_bytes"], 0);
    folder.query(&served, "contacts").fails(2, "about 1 more today");
}

#[test]
fn a_server_outlasts_its_log_and_takes_a_file_of_settings() {
    let settings = "listen = '127.0.0.1:0'\ndata = 'data'\noprfs = ['ecnr']";
    let folder = PsiFolder::with(&[("set", "a\n"), ("psi.toml", settings)]);
    crate::machine::outlasts_its_log(
        &mut folder.command("serve set --config psi.toml"),
        |listening| {
            let server = listening["address"].as_str().unwrap();
            assert_eq!(
                folder.run(&format!("query set --oprf ecnr --server {server}")).stdout,
                "a\n"
            );
        },
    );
}

#[test]
fn behind_haproxy_each_client_has_its_own_allowance_and_its_own_budget_of_work() {
    let folder = PsiFolder::with(&[("set", "a\nb\n")]);
    let served = folder.serve("set --max-items 3 --trusted-proxy 127.0.0.9 --address-work 1");
    let Some((_haproxy, front)) = crate::proxies::haproxy(&served.address, "", "send-proxy-v2")
    else {
        return;
    };
    folder.run(&format!("query set --server {front}")).text();
    let greet = |link: &mut Link| {
        let cx = &mut seeded(1);
        velu::link::run(&mut velu_psi::client::greet(Default::default(), cx), link, cx)
    };
    let allowance = |last| greet(&mut Link::from(last, &front)).map(|terms| terms.allowance);
    assert_eq!([1, 2].map(|last| allowance(last).unwrap()), [1, 3]);

    let cut = Proxy::start(&front, |message| (message.len() < 200).then(|| message.into()));
    fs::write(folder.0.path().join("set"), "c\n").unwrap();
    eventually(|| {
        let run = folder.run(&format!("query set --oprf opus --server {}", cut.address));
        assert_eq!(run.status, 2);
        run.stderr.contains("too many")
    });
    assert_eq!(allowance(2).unwrap(), 3);
}
