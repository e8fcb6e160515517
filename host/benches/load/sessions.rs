//! Many idle sessions: their memory, and a login beside them.

use anyhow::{Result, ensure};
use velu::link::{self, Connection};
use velu_core::conversation::{FollowUp, Once, Resumption};
use velu_core::opaque::Suite;

use crate::resumptions::get_ticket;
use crate::served::{Served, quartiles};

const SESSIONS: usize = 15_000;

/// Logins take turns between a server that has the sessions and one that has none.
pub fn table() -> Result<()> {
    let options = ["--max-connections", "16000", "--idle-timeout", "600"];
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let (empty, full) =
        (Served::with(folder.path(), &options)?, Served::with(folder.path(), &options)?);
    empty.register(Suite::Hybrid, "alice")?;
    let (ticket, cx) = (get_ticket(&full, "device")?, &mut velu::context()?);
    let open = |_| {
        let mut connection = Connection::open(&full.address)?;
        let resumption = &mut Resumption::new(&ticket, Once::new(FollowUp::End, &mut []));
        link::run(resumption, &mut connection, cx).map(|_| connection)
    };
    let _held = (0..SESSIONS).map(open).collect::<Result<Vec<_>, _>>()?;

    let rounds: Vec<_> = (0..101)
        .map(|_| [&empty, &full].map(|served| served.time(Suite::Hybrid, "alice", "secret")))
        .collect();
    ensure!(full.open_files()? > SESSIONS, "some sessions have ended");
    println!(
        "\n| Idle sessions | Peak memory, MiB | A `hybrid` login's median, ms | Middle half |"
    );
    println!("| ---: | ---: | ---: | ---: |");
    for (column, (sessions, served)) in [(0, &empty), (SESSIONS, &full)].into_iter().enumerate() {
        let [low, median, high] = quartiles(rounds.iter().map(|round| round[column]));
        println!(
            "| {sessions} | {} | {median:.0} | {low:.0} to {high:.0} |",
            served.peak_mebibytes()?
        );
    }
    Ok(())
}
