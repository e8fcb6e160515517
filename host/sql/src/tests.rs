use crate::Parameter::{Bytes, Integer, Null};
use crate::{Database, ErrorKind};

#[test]
fn a_locked_file_is_worth_another_try_and_a_bad_statement_is_not() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    let [first, second] =
        [(); 2].map(|()| Database::sqlite_with(&path, "PRAGMA busy_timeout = 0").unwrap());
    let lock = first.begin().unwrap();
    let error = second.begin().err().unwrap();
    assert_eq!((error.kind(), error.is_retryable()), (ErrorKind::Busy, true));
    assert_eq!(error.to_string(), format!("cannot use {}: database is locked", path.display()));
    drop(lock);
    assert!(!second.begin().unwrap().run("SELECT * FROM missing").unwrap_err().is_retryable());
}

#[test]
fn rows_of_different_shapes_arrive_one_at_a_time() {
    let database = Database::in_memory().unwrap();
    let mut transaction = database.begin().unwrap();
    transaction.run("CREATE TABLE t (n BIGINT PRIMARY KEY, value BYTEA)").unwrap();
    let values = [Bytes(b"ab"), Bytes(b"cd"), Null, Bytes(b"e"), Null];
    let changed = [0, 1, 2, 3, 3].into_iter().zip(values).map(|(n, value)| {
        transaction.execute("INSERT OR IGNORE INTO t VALUES ($1, $2)", &[Integer(n), value])
    });
    assert_eq!(changed.map(Result::unwrap).collect::<Vec<_>>(), [1, 1, 1, 1, 0]);
    let mut seen = Vec::new();
    let visited = transaction.for_each("SELECT value FROM t ORDER BY n", &[], |row| {
        seen.push(if row.is_null(0) { *b"--" } else { row.array(0)? });
        Ok(())
    });
    assert_eq!(seen, [*b"ab", *b"cd", *b"--"]);
    assert!(visited.unwrap_err().reason().contains("wrong type"));
}

#[cfg(feature = "postgresql")]
#[test]
fn a_server_that_hangs_up_is_worth_another_try() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("postgres://velu:hunter2@{}/velu", listener.local_addr().unwrap());
    std::thread::spawn(move || drop(listener.accept()));
    let error = Database::postgresql(&url).unwrap().begin().err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Disconnected, "{error}");
    assert!(!format!("{error:?}").contains("hunter2"));
    assert!(!Database::postgresql("postgres://?sslmode=no").err().unwrap().is_retryable());
}

#[cfg(not(feature = "postgresql"))]
#[test]
fn a_url_names_the_missing_feature() {
    let error = Database::postgresql("postgres://velu").err().unwrap();
    assert!(error.to_string().contains("--features postgresql"));
}

#[test]
fn a_file_that_has_lost_its_end_does_not_open() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    let migration = "CREATE TABLE t (value BYTEA); INSERT INTO t VALUES (randomblob(9000));";
    Database::sqlite(&path, true).unwrap().migrate("t", &[migration]).unwrap();
    let whole = std::fs::read(&path).unwrap();
    for (lost, phrase) in [(1, "last 1 bytes"), (1000, "last 1000 bytes"), (5000, "malformed")] {
        std::fs::write(&path, &whole[..whole.len() - lost]).unwrap();
        for opened in [Database::sqlite(&path, true), Database::sqlite_read_only(&path)] {
            let error = opened.err().unwrap();
            assert!(error.reason().contains(phrase), "{error}");
        }
    }
}
