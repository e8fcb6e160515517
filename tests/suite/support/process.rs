//! The `velu` program, as scripts use it.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use serde_json::Value;

use super::http_get;

pub const VELU: &str = env!("CARGO_BIN_EXE_velu");

#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command, stdin: impl AsRef<[u8]>) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let (mut pipe, input) = (child.stdin.take().unwrap(), stdin.as_ref().to_vec());
        thread::spawn(move || pipe.write_all(&input));
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(self.text()).unwrap()
    }

    #[track_caller]
    pub fn text(&self) -> &str {
        assert_eq!(self.status, 0, "{self:?}");
        self.stdout.trim_end()
    }

    #[track_caller]
    pub fn fails(&self, status: i32, phrase: &str) {
        assert!(
            self.status == status && self.stderr.contains(phrase),
            "{self:?} is not {status}, {phrase:?}"
        );
    }
}

/// The options of the quick suite.
pub const QUICK: [&str; 2] = ["--suite", "rfc9807"];

/// A command that takes `--data`.
pub fn admin(data: &Path, arguments: &[&str]) -> Run {
    Run::of(Command::new(VELU).args(arguments).arg("--data").arg(data), "")
}

/// Why `velu serve` does not start.
#[track_caller]
pub fn refuses_to_serve(data: &Path, options: &[&str], phrase: &str) {
    admin(data, &[&["serve", "--listen", "127.0.0.1:0"], options].concat()).fails(2, phrase);
}

/// A self-signed certificate for `localhost`, and its key, made as docs/server.md says.
pub fn certificate(folder: &Path, name: &str) -> [String; 2] {
    certificate_by(Command::new("openssl"), folder, name)
}

pub fn certificate_by(mut openssl: Command, folder: &Path, name: &str) -> [String; 2] {
    let paths = ["crt", "key"].map(|end| format!("{}/{name}.{end}", folder.display()));
    let options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=velu \
        -addext subjectAltName=DNS:localhost -addext basicConstraints=critical,CA:FALSE";
    Run::of(openssl.args(options.split(' ')).args(["-out", &paths[0], "-keyout", &paths[1]]), "")
        .text();
    paths
}

pub fn velu(arguments: &[&str], stdin: impl AsRef<[u8]>) -> Run {
    Run::of(Command::new(VELU).args(arguments).env_remove("VELU_SUITE"), stdin)
}

/// The program in so many MiB of address space. `None`, with a note, if that cannot be limited.
pub fn velu_within(mib: usize) -> Option<Command> {
    if Command::new("prlimit").arg("--version").output().is_err() {
        super::skip("there is no prlimit");
        return None;
    }
    let mut command = Command::new("prlimit");
    command.arg(format!("--as={}", mib << 20)).arg(VELU);
    Some(command)
}

/// The answer to each query.
pub fn eval(options: &[&str], queries: &[Value]) -> Vec<Value> {
    let run = velu(
        &[&["eval"], options].concat(),
        queries.iter().map(|query| format!("{query}\n")).collect::<String>(),
    );
    assert_eq!((run.status, run.stdout.lines().count()), (0, queries.len()), "{run:?}");
    run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Checks each query's result.
pub fn expect_results(options: &[&str], cases: impl IntoIterator<Item = (Value, Value)>) {
    let (queries, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    assert!(!queries.is_empty());
    for ((query, expected), answer) in queries.iter().zip(expected).zip(eval(options, &queries)) {
        assert_eq!(answer["result"], expected, "{options:?} {query} gave {answer}");
    }
}

/// `velu serve` on a free port.
pub struct Served {
    pub child: Child,
    events: mpsc::Receiver<Value>,
    pub address: String,
    pub listening: Value,
}

impl Served {
    pub fn start(data: &Path, options: &[&str]) -> Self {
        Self::start_by(Command::new(VELU), data, options)
    }

    pub fn start_by(mut command: Command, data: &Path, options: &[&str]) -> Self {
        command.args(["serve", "--listen", "127.0.0.1:0", "--data"]).arg(data).args(options);
        Self::spawn(&mut command)
    }

    /// Any command that listens.
    pub fn spawn(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let (lines, (sender, events)) =
            (BufReader::new(child.stdout.take().unwrap()).lines(), mpsc::channel());
        thread::spawn(move || {
            lines
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(serde_json::from_str(&line).unwrap()))
        });
        let mut served = Self { child, events, address: String::new(), listening: Value::Null };
        let listening = served.event();
        assert_eq!(listening["event"], "listening");
        served.address = listening["address"].as_str().unwrap().to_owned();
        served.listening = listening;
        served
    }

    /// A server in a folder of its own, where alice's password is "secret".
    pub fn with_alice() -> (Self, tempfile::TempDir) {
        let folder = tempfile::tempdir().unwrap();
        let served = Self::start(&folder.path().join("data"), &["--open-registration"]);
        served.client("register", "alice", "secret", &[]).json();
        assert_eq!(served.event()["ok"], true);
        (served, folder)
    }

    /// A server with open registration, where alice has that password in the quick suite.
    pub fn quick(options: &[&str]) -> (Self, tempfile::TempDir) {
        let folder = tempfile::tempdir().unwrap();
        let served = Self::start(folder.path(), &[&["--open-registration"], options].concat());
        super::quick_register(&mut served.connect(), "alice").unwrap();
        assert_eq!(served.event()["ok"], true);
        (served, folder)
    }

    pub fn connect(&self) -> velu::link::Connection {
        velu::link::Connection::open(&self.address).unwrap()
    }

    /// Whether a user's password is "secret" in the quick suite. Any other failure panics.
    #[track_caller]
    pub fn opens(&self, user: &str) -> bool {
        let result = super::quick_login(&mut self.connect(), user, "secret");
        assert!(result.as_ref().err().is_none_or(velu::Error::is_denied), "{result:?}");
        result.is_ok()
    }

    /// Waits for a command that ends by itself.
    pub fn status(&mut self) -> i32 {
        self.child.wait().unwrap().code().unwrap()
    }

    /// The page that `--metrics` serves.
    pub fn metrics(&self) -> String {
        http_get(self.listening["metrics"].as_str().unwrap(), "/metrics")
    }

    fn next_where(&self, wanted: impl Fn(&Value) -> bool) -> Value {
        let next = || self.events.recv_timeout(Duration::from_secs(120)).expect("an event");
        std::iter::repeat_with(next).find(wanted).unwrap()
    }

    /// The next event, but for the watchers' reports, which may fall between any two.
    pub fn event(&self) -> Value {
        self.next_where(|event| event["event"] != "guesses" && event["event"] != "tls")
    }

    /// The next event of this kind.
    pub fn event_of(&self, kind: &str) -> Value {
        self.next_where(|event| event["event"] == kind)
    }

    pub fn client(
        &self,
        command: &str,
        user: &str,
        password: impl AsRef<[u8]>,
        options: &[&str],
    ) -> Run {
        velu(
            &[&[command, user, "--server", &self.address, "--password-stdin", "--json"], options]
                .concat(),
            password,
        )
    }

    /// Logs alice in, checks that the server has the same session, and returns the client's report.
    #[track_caller]
    pub fn log_in(&self, options: &[&str]) -> Value {
        let report = self.client("login", "alice", "secret", options).json();
        let event = std::iter::repeat_with(|| self.event())
            .find(|event| event["event"] == "login" && event["ok"] == true)
            .unwrap();
        assert_eq!((&event["user"], &event["session"]), (&"alice".into(), &report["session"]));
        assert_eq!(report["session"].as_str().unwrap().len(), 32);
        report
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}
