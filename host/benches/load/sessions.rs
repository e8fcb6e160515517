//! Many idle sessions: their memory, and a login beside them.

use std::thread;

use anyhow::{Result, ensure};
use velu::link::{self, Connection};
use velu_core::conversation::{FollowUp, Once, Resumption};
use velu_core::opaque::Suite;

use crate::resumptions::get_ticket;
use crate::served::{PACE, Served, quartiles};

const SESSIONS: usize = 15_000;

/// Logins take turns between a server that has the sessions and one that has none. They come from
/// another address, since at the sessions' own the kernel searches long for a free port.
pub fn table() -> Result<()> {
    let options = ["--max-connections", "16000", "--idle-timeout", "600"];
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let (empty, full) =
        (Served::with(folder.path(), &options)?, Served::with(folder.path(), &options)?);
    empty.register(Suite::Hybrid, Suite::Hybrid.name())?;
    let (ticket, cx) = (get_ticket(&full, "device")?, &mut velu::context()?);
    let open = |_| {
        let mut connection = Connection::open(&full.address)?;
        let resumption = &mut Resumption::new(&ticket, Once::new(FollowUp::End, &mut []));
        link::run(resumption, &mut connection, cx).map(|_| connection)
    };
    let _held = (0..SESSIONS).map(open).collect::<Result<Vec<_>, _>>()?;

    let milliseconds = |served: &Served| {
        thread::sleep(PACE);
        served.time_another(Suite::Hybrid).map(|seconds| seconds * 1e3)
    };
    let rounds = (0..301)
        .map(|_| Ok([milliseconds(&empty)?, milliseconds(&full)?]))
        .collect::<Result<Vec<_>>>()?;
    ensure!(full.open_files()? > SESSIONS, "some sessions have ended");
    println!(
        "\n| Idle sessions | Peak memory, MiB | A `hybrid` login's median, ms | Middle half |"
    );
    println!("| ---: | ---: | ---: | ---: |");
    for (column, (sessions, served)) in [(0, &empty), (SESSIONS, &full)].into_iter().enumerate() {
        let [low, median, high] = quartiles(rounds.iter().map(|round| round[column]));
        println!(
            "| {sessions} | {} | {median:.1} | {low:.1} to {high:.1} |",
            served.peak_mebibytes()?
        );
    }
    Ok(())
}
