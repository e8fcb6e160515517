//! What is left of the operator's commands when they are killed, and of a database that is cut short.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;

use velu::store::Store;

use crate::support::*;

/// Runs a command that is killed as it enters its `nth` sync, link or rename. Tells whether it got so far.
fn killed_at(nth: usize, call: &str, data: &Path, arguments: &[&str]) -> Option<bool> {
    let mut strace = program("strace")?;
    strace.args(["-o", "/dev/null", "-e", &format!("inject={call}:signal=KILL:when={nth}"), VELU]);
    let output = strace.args(arguments).arg("--data").arg(data).output().unwrap();
    assert!(output.status.success() || output.status.signal() == Some(9), "{output:?}");
    Some(!output.status.success())
}

fn users(data: &Path) -> Run {
    admin(data, &["user", "list"])
}

#[test]
fn a_killed_copy_is_whole_or_opens_for_nobody_and_can_be_run_again() {
    let ((_, original), folder) = (Served::quick(&[]), tempfile::tempdir().unwrap());
    let whole = folder.path().join("whole");
    admin(original.path(), &["backup", whole.to_str().unwrap()]).text();
    for command in ["restore", "backup"] {
        let mut unfinished = 0;
        for nth in 1.. {
            let target = folder.path().join(format!("{command}-{nth}"));
            let (data, backup) =
                if command == "restore" { (&*target, &whole) } else { (original.path(), &target) };
            let arguments = [command, backup.to_str().unwrap()];
            let Some(was_killed) = killed_at(nth, "fsync,fdatasync", data, &arguments) else {
                return;
            };
            let restore =
                |to: &str| admin(&folder.path().join(to), &["restore", target.to_str().unwrap()]);
            // Before the first sync there is only an empty folder.
            if users(&target).stdout != "alice\n" && nth > 1 {
                unfinished += 1;
                refuses_to_serve(&target, &[], "never finished");
                admin(&target, &["user", "invite", "alice"]).fails(2, "never finished");
                assert!(users(&target).status == 2 && restore("nowhere").status == 2);
                admin(data, &arguments).text();
                assert_eq!(users(&target).text(), "alice");
            }
            if !was_killed {
                assert!(unfinished > 5 && !target.join("unfinished").exists());
                break;
            }
        }
    }
}

#[test]
fn a_killed_rotation_leaves_no_copy_of_the_seeds_for_long() {
    let (_, folder) = Served::quick(&[]);
    let data = folder.path();
    let copies = || {
        let files =
            fs::read_dir(data).unwrap().map(|entry| fs::read(entry.unwrap().path()).unwrap());
        files.filter(|bytes| bytes.starts_with(b"velu-seed-1")).count() - 1
    };
    // Only between its last two calls has the new file a name of its own.
    for (call, left) in [("fsync", 0), ("linkat", 0), ("/^rename", 1)] {
        let Some(was_killed) = killed_at(1, call, data, &["seed", "rotate"]) else { return };
        assert!(was_killed);
        assert_eq!(copies(), left);
        users(data).text();
        assert_eq!(copies(), 0);
    }
    // As the first release left them, beside a file that is not ours.
    fs::copy(data.join("seed"), data.join(".tmpAb3dE9")).unwrap();
    fs::write(data.join(".tmpOthers"), "notes").unwrap();
    Store::create_seed_file(&data.join(".tmpOther2")).unwrap();
    assert!(
        Served::start(data, &[]).opens("alice")
            && copies() == 1
            && [".tmpOthers", ".tmpOther2"].iter().all(|name| data.join(name).exists())
    );
}

#[test]
fn a_database_that_lacks_its_end_is_refused() {
    let (_, folder) = Served::quick(&[]);
    let (data, elsewhere) = (folder.path(), tempfile::tempdir().unwrap());
    let whole = fs::read(data.join("accounts.sqlite")).unwrap();
    for lost in [1, 1000, 4096, 5000] {
        fs::write(data.join("accounts.sqlite"), &whole[..whole.len() - lost]).unwrap();
        let phrase = if lost < 4096 {
            format!("short of its last {lost} bytes")
        } else {
            "malformed".into()
        };
        refuses_to_serve(data, &[], &phrase);
        admin(elsewhere.path(), &["restore", data.to_str().unwrap()]).fails(2, &phrase);
    }
}

#[test]
fn a_count_of_guesses_that_lacks_its_end_is_logged() {
    let (_, folder) = Served::quick(&[]);
    // This moves its journal into it.
    users(folder.path()).text();
    let file = fs::File::options().write(true).open(folder.path().join("guesses.sqlite")).unwrap();
    file.set_len(file.metadata().unwrap().len() - 1000).unwrap();
    let served = Served::start(folder.path(), &[]);
    assert_says(&served.event_of("guesses")["error"], "short of its last 1000 bytes");
    assert!(served.opens("alice"));
}

#[test]
fn a_restore_that_is_refused_leaves_its_target_usable() {
    let ((_, backup), target) = (Served::quick(&[]), tempfile::tempdir().unwrap());
    Store::create_seed_file(&target.path().join("seed")).unwrap();
    admin(target.path(), &["restore", backup.path().to_str().unwrap()]).fails(2, "seed");
    assert!(!Served::start(target.path(), &[]).opens("alice"));
}
