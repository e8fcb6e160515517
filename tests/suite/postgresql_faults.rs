//! PostgreSQL as operators run it, and as it fails: few rights, checked TLS, a pooler, frozen backends.

use std::fs;
use std::process::Command;

use rustix::process::{Pid, Signal, kill_process};
use velu_core::Refusal;
use velu_sql::Database;

use crate::support::*;

#[test]
fn a_role_without_create_opens_a_store_over_checked_tls() {
    let Some(cluster) = Cluster::start() else { return };
    let folder = tempfile::tempdir().unwrap();
    drop(Served::start(folder.path(), &["--database", &cluster.url()]));
    cluster.sql(
        "CREATE ROLE humble LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC;
        GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO humble",
    );
    let url = |host: &str, mode: &str, authority: &str| {
        format!(
            "postgres://humble@{host}:{}/postgres?sslmode={mode}&sslrootcert={authority}",
            cluster.port
        )
    };
    let checked = url("localhost", "verify-full", &cluster.certificate);
    let served = Served::start(
        folder.path(),
        &["--database", &checked, "--open-registration", "--max-failures", "1"],
    );
    quick_register(&mut served.connect(), "alice").unwrap();
    assert!(served.opens("alice") && !served.opens("bob"));
    eventually(|| {
        quick_login(&mut served.connect(), "bob", "guess")
            .unwrap_err()
            .to_string()
            .contains("locked")
    });
    admin(folder.path(), &["user", "unlock", "bob", "--database", &checked]).text();
    assert!(!served.opens("bob"));
    assert_eq!(cluster.sql("SELECT bool_and(ssl) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE usename = 'humble'"), "t");

    let [stranger, _] = certificate(folder.path(), "stranger");
    for wrong in [
        url("127.0.0.1", "verify-full", &cluster.certificate),
        url("localhost", "verify-ca", &stranger),
    ] {
        refuses_to_serve(folder.path(), &["--database", &wrong], "certificate");
    }
}

#[test]
fn nothing_leaks_through_pgbouncer() {
    let (Some(cluster), Some(pgbouncer)) = (Cluster::start(), program("pgbouncer")) else { return };
    let (port, settings) = (free_port(), cluster.folder.path().join("pgbouncer.ini"));
    let text = format!(
        "[databases]\npostgres = host=127.0.0.1 port={} user=velu\n[pgbouncer]\nlisten_addr = 127.0.0.1\n\
         listen_port = {port}\nunix_socket_dir =\nauth_type = any\npool_mode = transaction\ndefault_pool_size = 1\n",
        cluster.port
    );
    fs::write(&settings, text).unwrap();
    let _pgbouncer = Daemon::start(unprivileged(pgbouncer).arg("-q").arg(settings), port);
    let (url, folder) =
        (format!("postgres://velu@127.0.0.1:{port}/postgres"), tempfile::tempdir().unwrap());
    let served = Served::start(folder.path(), &["--database", &url, "--open-registration"]);
    let address = &served.address;
    std::thread::scope(|scope| {
        for user in ["a", "b", "c", "d", "e", "f"] {
            scope.spawn(move || {
                quick_register(&mut Link::from(1, address), user).unwrap();
                get_ticket(&mut Link::from(1, address), &quick(user, "secret")).unwrap();
            });
        }
    });
    assert_eq!(
        admin(folder.path(), &["user", "tickets", "--database", &url]).text().lines().count(),
        6
    );
    // There is only the one backend.
    let left = "SELECT current_setting('statement_timeout'), current_setting('idle_in_transaction_session_timeout'),
        (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'), (SELECT count(*) FROM pg_prepared_statements)";
    assert_eq!(cluster.sql_at(&url, left), "0|0|0|0");
}

#[test]
fn frozen_backends_leave_the_pool() {
    let Some(cluster) = Cluster::start() else { return };
    let (served, _folder) =
        Served::quick(&["--database", &cluster.url(), "--account-guesses", "99"]);
    let address = &served.address;
    let crowd = || {
        std::thread::scope(|scope| {
            let log_in = || quick_login(&mut Link::from(1, address), "alice", "secret");
            [(); 16].map(|()| scope.spawn(log_in)).map(|login| login.join().unwrap())
        })
    };
    assert!(crowd().iter().all(Result::is_ok));
    let backends = cluster.sql(
        "SELECT pid FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()",
    );
    let signal_all = |signal| {
        let pids = backends.lines().map(|pid| Pid::from_raw(pid.parse().unwrap()).unwrap());
        pids.for_each(|pid| kill_process(pid, signal).unwrap());
    };
    signal_all(Signal::STOP);
    let (during, afterwards) = (crowd(), crowd());
    signal_all(Signal::CONT);
    during
        .into_iter()
        .filter(Result::is_err)
        .for_each(|login| assert_refused(login, Refusal::Unavailable));
    assert!(afterwards.iter().all(Result::is_ok), "{afterwards:?}");
}

#[test]
fn a_peer_that_is_lost_in_a_transaction_gives_up_its_lock() {
    let Some(cluster) = Cluster::start() else { return };
    let (served, _folder) = Served::quick(&["--database", &cluster.url()]);
    let peer = Database::postgresql(&cluster.url()).unwrap();
    let lost = peer.begin().unwrap();
    assert!(served.opens("alice"));
    quick_register(&mut served.connect(), "bob").unwrap();
    assert!(lost.commit().is_err());
}

#[test]
fn a_restore_that_is_cut_short_is_no_store_for_any_server() {
    let Some(cluster) = Cluster::start() else { return };
    let ((_, backup), folder, url) =
        (Served::quick(&[]), tempfile::tempdir().unwrap(), cluster.url());
    let seed = backup.path().join("seed");
    let options = ["--database", &url, "--seed-file", seed.to_str().unwrap()];
    drop(Served::start(&folder.path().join("first"), &options));
    let restore = || {
        let mut command = Command::new(VELU);
        Run::of(
            command
                .arg("restore")
                .arg(backup.path())
                .arg("--data")
                .arg(folder.path())
                .args(options),
            "",
        )
    };
    cluster.sql("ALTER TABLE velu_accounts ADD CONSTRAINT fault CHECK (name <> 'alice')");
    restore().fails(2, "fault");
    refuses_to_serve(&folder.path().join("second"), &options, "never finished");
    cluster.sql("ALTER TABLE velu_accounts DROP CONSTRAINT fault");
    restore().text();
    assert!(Served::start(&folder.path().join("second"), &options).opens("alice"));
}
