//! Set-ups and queries in one process. Most use `ecnr`, whose set-up is quick.

use std::fs;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use tempfile::tempdir;
use velu_mpc::internal::routine;
use velu_mpc::internal::run_through;

use super::*;
use crate::message::Kind as Message;

fn items(numbers: Range<u32>) -> Vec<Item> {
    let text: String = numbers.map(|number| format!("{number}\n")).collect();
    List::parse(text.as_bytes(), Layout::List).unwrap().items(Kind::Text, None).unwrap()
}

fn serve(folder: &Path, set: Range<u32>, oprf: Oprf) -> (Service, Progress) {
    let (cx, items) = (&mut seeded(0), items(set));
    let mut store = Store::open(folder, cx).unwrap();
    let progress = store.evaluate_vartime(oprf.prf(), &items, Shard::WHOLE, |_| {}, cx).unwrap();
    let policy = Policy { oprfs: vec![oprf], max_items: 2000, ..Policy::default() };
    (Service::new(&mut store, &items, policy, cx).unwrap(), progress)
}

struct Answer {
    common: Vec<u32>,
    fetched: usize,
}

fn ask_through(
    service: &Service,
    oprf: Oprf,
    set: Range<u32>,
    cache: &Path,
    meddler: &mut dyn FnMut(&mut Vec<u8>),
) -> Result<Answer, velu_core::Error> {
    let (cx, items) = (&mut seeded(1), items(set));
    let client = routine(cx, async |link| {
        let cx = &mut link.cx.fork();
        let terms = link.run(client::greet(oprf, cx)).await?;
        let cache = Cache::new(cache, "host", &terms);
        let (snapshot, fetched) = link.run(client::fetch(cache.load(), cx)).await?;
        cache.store(&snapshot).unwrap();
        let common = link.run(client::query(&terms, &snapshot, &items, cx)).await?;
        Ok(Answer {
            common: common.iter().map(|item| item.written().parse().unwrap()).collect(),
            fetched,
        })
    });
    let (answer, served, _) =
        run_through(client, service.answer([192, 0, 2, 1].into(), cx), meddler, cx)?;
    assert_eq!(served, Served { oprf, items: items.len() });
    Ok(answer)
}

fn ask(
    service: &Service,
    oprf: Oprf,
    set: Range<u32>,
    cache: &Path,
) -> Result<Answer, velu_core::Error> {
    ask_through(service, oprf, set, cache, &mut |_| {})
}

fn finds_the_common_items(oprf: Oprf) {
    let folder = tempdir().unwrap();
    let (service, _) = serve(folder.path(), 0..3, oprf);
    assert_eq!(ask(&service, oprf, 2..4, folder.path()).unwrap().common, [2]);
    assert_eq!(ask(&service, oprf, 0..0, folder.path()).unwrap().common, []);
}

#[test]
fn ot_finds_the_common_items() {
    finds_the_common_items(Oprf::Ot);
}

#[test]
#[ignore = "650 actions"]
fn opus_finds_the_common_items() {
    finds_the_common_items(Oprf::Opus);
}

#[test]
fn a_change_costs_the_server_and_a_client_only_the_items_that_changed() {
    let (data, cache) = (tempdir().unwrap(), tempdir().unwrap());
    let step = |set: Range<u32>, asks: bool| {
        let (service, progress) = serve(data.path(), set.clone(), Oprf::Ecnr);
        let answer = asks.then(|| ask(&service, Oprf::Ecnr, 0..270, cache.path()).unwrap());
        assert!(answer.iter().all(|answer| answer.common.iter().copied().eq(set.clone())));
        (progress.evaluated, answer.map(|answer| answer.fetched))
    };
    assert_eq!(step(0..200, true), (200, Some(59 * 28)));
    assert_eq!(step(0..200, true), (0, Some(0)));
    assert_eq!(step(5..203, false), (3, None));
    assert_eq!(step(4..203, true), (0, Some(9 * 16)));
    // The filter has had to grow.
    assert_eq!(step(4..270, true), (67, Some(77 * 28)));
    assert_eq!(step(0..0, true), (0, Some(4 * 28)));
    // That mistake has lost nothing, but items 0 to 3 went two changes ago.
    assert_eq!(step(0..270, false), (4, None));
}

#[test]
fn a_damaged_cache_is_fetched_again() {
    let (data, cache) = (tempdir().unwrap(), tempdir().unwrap());
    let (service, _) = serve(data.path(), 0..9, Oprf::Ecnr);
    let whole = ask(&service, Oprf::Ecnr, 0..0, cache.path()).unwrap().fetched;
    let file = fs::read_dir(&cache).unwrap().next().unwrap().unwrap().path();
    let mut bytes = fs::read(&file).unwrap();
    bytes[60] ^= 1;
    fs::write(&file, bytes).unwrap();
    assert_eq!(ask(&service, Oprf::Ecnr, 0..0, cache.path()).unwrap().fetched, whole);
}

#[test]
fn no_change_to_a_download_outlasts_its_query() {
    let (data, mut cx) = (tempdir().unwrap(), seeded(5));
    let [older, newer] = [0..40, 2..41].map(|set| serve(data.path(), set, Oprf::Ecnr).0);
    for round in 0..40 {
        let cache = tempdir().unwrap();
        // The changes, or the whole filter; its header, or its body.
        if round % 2 == 0 {
            ask(&older, Oprf::Ecnr, 0..0, cache.path()).unwrap();
        }
        let (kind, [at, bit]) =
            ([Message::PsiUpdate, Message::PsiFilter][round / 2 % 2], cx.nonce());
        let mut meddler = |message: &mut Vec<u8>| {
            if message[0] == kind as u8 {
                let at = 1 + usize::from(at) % (message.len() - 1);
                message[at] ^= 1 << (bit % 8);
            }
        };
        let _ = ask_through(&newer, Oprf::Ecnr, 0..0, cache.path(), &mut meddler);
        let common = ask(&newer, Oprf::Ecnr, 0..42, cache.path()).unwrap().common;
        assert!(common.into_iter().eq(2..41), "round {round}");
    }
}

#[test]
fn a_false_filter_under_a_true_name_is_replaced() {
    let (data, cache) = (tempdir().unwrap(), tempdir().unwrap());
    let ((service, _), cx) = (serve(data.path(), 0..9, Oprf::Ecnr), &mut seeded(6));
    let mut blank = |message: &mut Vec<u8>| {
        if message[0] == Message::PsiFilter as u8 {
            message[1..].fill(0);
        }
    };
    let error = ask_through(&service, Oprf::Ecnr, 0..1, cache.path(), &mut blank).err().unwrap();
    assert!(error.to_string().contains("changed on its way"), "{error}");

    // An earlier client would have kept it.
    let earlier = routine(cx, async |link| {
        let cx = &mut link.cx.fork();
        let terms = link.run(client::greet(Oprf::Ecnr, cx)).await?;
        let (mut snapshot, _) = link.run(client::fetch(None, cx)).await?;
        snapshot.filter =
            filter::Filter::from_bytes(vec![0; snapshot.filter.as_bytes().len()]).unwrap();
        Cache::new(cache.path(), "host", &terms).store(&snapshot).unwrap();
        link.run(client::query(&terms, &snapshot, &[], cx)).await.map(drop)
    });
    run_through(earlier, service.answer([192, 0, 2, 1].into(), cx), &mut |_| {}, cx).unwrap();
    assert_eq!(ask(&service, Oprf::Ecnr, 7..11, cache.path()).unwrap().common, [7, 8]);
}

#[test]
fn an_interrupted_set_up_resumes() {
    let (folder, cx, items) = (tempdir().unwrap(), &mut seeded(2), items(0..33));
    let one_core = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let mut set_up = |report: fn(Progress)| {
        let mut store = Store::open(folder.path(), cx).unwrap();
        one_core.install(|| store.evaluate_vartime(Prf::Isogeny, &items, Shard::WHOLE, report, cx))
    };
    let interrupt = |progress: Progress| assert_eq!(progress.evaluated, 0, "interrupted");
    assert!(catch_unwind(AssertUnwindSafe(|| set_up(interrupt))).is_err());
    assert_eq!(set_up(|_| {}).unwrap(), Progress { reused: 32, evaluated: 1, remaining: 0 });
}

#[test]
fn shards_merge_into_the_whole_set_and_only_under_one_key() {
    let (root, cx) = (tempdir().unwrap(), &mut seeded(3));
    let (data, stranger) = (root.path().join("data"), root.path().join("stranger"));
    let mut store = Store::open(&data, cx).unwrap();
    let mut evaluated = 0;
    for index in 1..=3 {
        let mut shard =
            Store::open_with_key(&root.path().join(index.to_string()), &store.key_file()).unwrap();
        let part = format!("{index}/3").parse().unwrap();
        let count =
            shard.evaluate_vartime(Prf::Ecnr, &items(0..90), part, |_| {}, cx).unwrap().evaluated;
        assert!(
            count < 45
                && [store.merge(&shard).unwrap(), store.merge(&shard).unwrap()] == [count, 0]
        );
        evaluated += count;
    }
    let (service, progress) = serve(&data, 0..90, Oprf::Ecnr);
    assert_eq!((evaluated, progress.evaluated), (90, 0));
    assert_eq!(ask(&service, Oprf::Ecnr, 88..92, root.path()).unwrap().common, [88, 89]);

    let error = store.merge(&Store::open(&stranger, cx).unwrap()).unwrap_err();
    assert!(error.to_string().contains("another key"));
    assert!(Store::open_with_key(&stranger, &store.key_file()).is_err());
    assert!(["0/3", "4/3", "1", "1/0"].iter().all(|text| text.parse::<Shard>().is_err()));
}

#[test]
fn a_folder_that_is_damaged_or_newer_is_refused() {
    let cases: [(fn(&Path), _); 5] = [
        (|folder| fs::remove_file(folder.join("psi-key")).unwrap(), "no file `psi-key`"),
        (|folder| fs::write(folder.join("psi-key"), "velu-psi-key-2 00").unwrap(), "not a PSI key"),
        (
            |folder| {
                fs::write(folder.join("psi-key"), format!("velu-psi-key-1 {:0128}", 0)).unwrap()
            },
            "another key",
        ),
        (|folder| fs::write(folder.join("psi.sqlite"), [1; 4096]).unwrap(), "not a database"),
        (
            |folder| {
                let database =
                    velu_sql::Database::sqlite_with(&folder.join("psi.sqlite"), "").unwrap();
                database.query("PRAGMA user_version = 2", &[]).unwrap();
            },
            "later version",
        ),
    ];
    for (damage, phrase) in cases {
        let folder = tempdir().unwrap();
        serve(folder.path(), 0..2, Oprf::Ecnr);
        damage(folder.path());
        let error = Store::open(folder.path(), &mut seeded(4)).err().unwrap().to_string();
        assert!(error.contains(phrase), "{error}");
    }
}

#[test]
fn the_server_holds_a_client_to_its_offer_and_its_quota() {
    let folder = tempdir().unwrap();
    let (service, _) = serve(folder.path(), 0..2, Oprf::Ecnr);
    let refusal = |oprf, set, meddler: &mut dyn FnMut(&mut Vec<u8>)| {
        ask_through(&service, oprf, set, folder.path(), meddler).err().unwrap().to_string()
    };
    assert!(refusal(Oprf::Ot, 0..1, &mut |_| {}).contains("does not offer"));
    let mut declare_one = |message: &mut Vec<u8>| {
        if message[0] == Message::PsiQuery as u8 {
            message[1] = 1;
        }
    };
    assert!(refusal(Oprf::Ecnr, 0..2, &mut declare_one).contains("more items"));
    assert!(refusal(Oprf::Ecnr, 0..2001, &mut |_| {}).contains("more items"));
    assert_eq!(Policy::default().oprfs, [Oprf::Ot, Oprf::Opus]);
}

#[test]
fn a_filter_that_is_empty_or_huge_is_an_error() {
    let folder = tempdir().unwrap();
    let (service, _) = serve(folder.path(), 0..2, Oprf::Ecnr);
    for header in [[1, 0, 0, 0, 0], [1, 255, 255, 255, 255], [0, 0, 0, 0, 0]] {
        let mut meddler = |message: &mut Vec<u8>| {
            if message[0] == Message::PsiUpdate as u8 {
                message[1..6].copy_from_slice(&header);
            }
        };
        let error =
            ask_through(&service, Oprf::Ecnr, 0..1, folder.path(), &mut meddler).err().unwrap();
        assert!(error.to_string().contains("malformed"), "{error}");
    }
}
