//! What a test may find missing, and how it says so.

use std::io::Write;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, io, thread};

use serde_json::Value;
use velu_lab::find_image;
use velu_lab::internal::{BOARDS, EmulatedBoard};

/// Reports that a test, or part of it, did not run. `scripts/test` lists these at its end.
pub fn skip(why: &str) {
    record("missing", why);
}

/// Reports that a part did not run for lack of a processor's feature, which no installation mends.
pub fn skip_for_processor(feature: &str) {
    record("processor", &format!("this processor has no {feature}"));
}

fn record(kind: &str, why: &str) {
    let line = format!("{}: {why}\n", thread::current().name().unwrap_or("a test"));
    // Written past the test harness, which would hide it.
    io::stderr().write_all(format!("SKIPPED {line}").as_bytes()).unwrap();
    if let Some(path) = env::var_os("VELU_SKIPS") {
        let mut file = fs::File::options().append(true).create(true).open(path).unwrap();
        file.write_all(format!("{kind}\t{line}").as_bytes()).unwrap();
    }
}

/// The emulated boards, or none if QEMU or their firmware is missing.
pub fn boards() -> &'static [EmulatedBoard] {
    let runs = |program| Command::new(program).arg("--version").output().is_ok();
    if !BOARDS.iter().all(|board| find_image(board.name).is_ok()) {
        skip("the firmware has not been built; run scripts/firmware");
    } else if let Some(board) = BOARDS.iter().find(|board| !runs(board.program)) {
        skip(&format!("there is no {}", board.program));
    } else {
        return &BOARDS;
    }
    &[]
}

/// A published file, from the folder in `VELU_TEST_DATA`. A test that needs one is ignored and has
/// `published` in its name, which is how `scripts/test` finds it. Without the file it fails.
pub fn public_data(folder: &str, name: &str) -> PathBuf {
    let data = env::var_os("VELU_TEST_DATA").expect("VELU_TEST_DATA names the published files");
    let path = PathBuf::from(data).join(folder).join(name);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

/// A file of published vectors.
pub fn vectors(name: &str) -> Value {
    serde_json::from_slice(&fs::read(public_data("vectors", name)).unwrap()).unwrap()
}
