//! `velu psi` on files as people have them. The library's own tests have each format's details.

use std::fs;

use velu_mpc::internal::routine;
use velu_psi::{Kind, Layout, List, Oprf, Policy, Service, Store, client};

use crate::support::*;

#[test]
fn all_bad_lines_are_named_at_once_and_can_be_skipped() {
    let book = "name,work,home\nA,n/a,a@example.com\nB,x@example.com ::: b@example.com,\nC,?,-\n";
    let folder =
        PsiFolder::with(&[("set", "email\na@example.com\nb@example.com\n"), ("book", book)]);
    let served = folder.serve("set --kind email");
    let places = ["book: line 2: column 2:", "book: line 4: column 2:", "book: line 4: column 3:"];
    let refused = folder.query(&served, "book --column work --column 3");
    refused.fails(2, "--skip-invalid");
    let skipped = folder.query(&served, "book --column work --column 3 --skip-invalid");
    assert_eq!(skipped.text(), "a@example.com\nb@example.com");
    skipped.fails(0, "skipped 3 entries");
    for place in places {
        refused.fails(2, place);
        skipped.fails(0, place);
    }
}

#[test]
fn a_header_is_not_reported_as_common() {
    let folder = PsiFolder::with(&[("set", "id\n1001\n1003\n"), ("mine", "id\n7\n1001\n")]);
    let served = folder.serve("set");
    let run = folder.query(&served, "mine");
    assert_eq!(run.text(), "1001");
    run.fails(0, "warning: mine: line 1: this looks like a header");
    assert_eq!(folder.query(&served, "mine --no-header").text(), "id\n1001");
}

/// Velu's own rules made the fixture from `PHONES`, with `--country-code 54`.
#[test]
fn phone_numbers_in_a_folder_of_version_1_still_match() {
    const PHONES: &str = "011 15-5555-0142\n+44 20 7946 0018\n+999 12345\n";
    let folder = PsiFolder::with(&[("set", PHONES), ("mine", "+54 9 11 5555 0142\n")]);
    folder.copy_fixture("psi-phones-1", "data");

    // Without a set-up, the folder has only what a server of that version has.
    let stored = "+54111555550142\n+442079460018\n+99912345\n";
    let (mut store, cx) =
        (Store::open_existing(&folder.0.path().join("data")).unwrap(), &mut seeded(1));
    let items = |text: &str, kind| {
        List::parse(text.as_bytes(), Layout::List).unwrap().items(kind, Some(54)).unwrap()
    };
    let service =
        Service::new(&mut store, &items(stored, Kind::Text), Policy::default(), cx).unwrap();
    let mine = items(PHONES, Kind::Phone);
    let client = routine(cx, async |link| {
        let cx = &mut link.cx.fork();
        let terms = link.run(client::greet(Oprf::Ot, cx)).await?;
        let (snapshot, _) = link.run(client::fetch(None, cx)).await?;
        Ok(link.run(client::query(&terms, &snapshot, &mine, cx)).await?.len())
    });
    let server = service.answer([127, 0, 0, 1].into(), cx);
    assert_eq!(velu_mpc::local::run(client, server, cx).unwrap().0, 3);

    folder
        .run("setup set --country-code 54 --data data")
        .fails(0, "1 items evaluated, 3 already known");
    let served = folder.serve("set --country-code 54");
    assert_eq!(folder.query(&served, "set --country-code 54").stdout, PHONES);
    assert_eq!(folder.query(&served, "mine").text(), "+54 9 11 5555 0142");
}

#[test]
fn a_set_that_memory_cannot_hold_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("lines"), "a\n".repeat(4 << 20)).unwrap();
    fs::File::create(folder.path().join("bytes")).unwrap().set_len(1 << 30).unwrap();
    for name in ["lines", "bytes"] {
        let Some(mut command) = velu_within(200) else { return };
        command.args(["psi", "setup", name, "--lines", "--data", "data"]).current_dir(&folder);
        Run::of(&mut command, "").fails(2, "more memory");
    }
}
