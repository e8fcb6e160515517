//! What a resumption costs the server, with few tickets stored and with many.

use std::path::Path;

use anyhow::Result;
use velu::link::{self, Connection};
use velu_bench::Peer;
use velu_core::conversation::{Client, FollowUp, Once, Resumption, WithTicket};
use velu_core::opaque::{Credentials, Suite, Ticket};
use velu_core::oprf::Evaluator;
use velu_sql::{Database, Parameter};

use crate::served::{Served, name};

/// The accounts whose tickets are real. They lie evenly among the others, and take turns.
const DEVICES: usize = 1000;
const FLEET: usize = 1_000_000;

pub fn get_ticket(served: &Served, user: &str) -> velu::Result<Ticket> {
    served.register(Suite::Compact, user)?;
    let credentials = Credentials::for_suite(Suite::Compact, user, b"secret")?;
    let (cx, mut script) =
        (&mut velu::context()?, WithTicket::new(Once::new(FollowUp::End, &mut [])));
    let mut client = Client::new(&credentials, Evaluator::Ot, &mut script, cx)?;
    link::run(&mut client, &mut Connection::open(&served.address)?, cx)?;
    drop(client);
    Ok(script.ticket.expect("the login has succeeded"))
}

fn resume(served: &Served, ticket: &Ticket) -> velu::Result<()> {
    let resumption = &mut Resumption::new(ticket, Once::new(FollowUp::End, &mut []));
    link::run(resumption, &mut Connection::open(&served.address)?, &mut velu::context()?).map(drop)
}

/// Gives each other name copies of a record and of a ticket. The real rows are written again in their
/// turn, so that no two share a page.
fn fill(data: &Path) -> velu::Result<()> {
    let database = Database::sqlite(&data.join("accounts.sqlite"), true)?;
    let mut transaction = database.begin()?;
    for table in ["accounts", "tickets"] {
        transaction.execute(
            &format!("CREATE TEMP TABLE {table} AS SELECT * FROM velu_{table} ORDER BY name"),
            &[],
        )?;
        transaction.execute(&format!("DELETE FROM velu_{table}"), &[])?;
    }
    for account in 0..FLEET {
        let (name, model) = (name(account), (1 + account / (FLEET / DEVICES)) as i64);
        for statement in [
            "INSERT INTO velu_accounts SELECT $1, record FROM accounts WHERE rowid = $2",
            "INSERT INTO velu_tickets SELECT iif(name = $1, id, randomblob(16)), $1, issued, expires, sealed
                FROM tickets WHERE rowid = $2",
        ] {
            transaction.execute(statement, &[Parameter::Text(&name), Parameter::Integer(model)])?;
        }
    }
    Ok(transaction.commit()?)
}

fn row(data: &Path, tickets: &[Ticket], peer: &mut Peer) -> Result<()> {
    let database = Database::sqlite_read_only(&data.join("accounts.sqlite"))?;
    let stored = database.query("SELECT count(*) FROM velu_tickets", &[])?[0].integer(0)?;
    let (served, mut turns) = (Served::start(data)?, tickets.iter().cycle());
    let (seconds, ratio) =
        served.cost(20, peer, || resume(&served, turns.next().expect("there are tickets")))?;
    println!("| {stored} | {:.2} | {ratio:.4} |", seconds * 1e3);
    Ok(())
}

pub fn table(peer: &mut Peer) -> Result<()> {
    println!(
        "\n| Accounts, each with a ticket | Server's processor time for a resumption, ms | Over {} |",
        peer.name
    );
    println!("| ---: | ---: | ---: |");
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let served = Served::start(folder.path())?;
    let users = (0..FLEET).step_by(FLEET / DEVICES).map(name);
    let tickets = users.map(|user| get_ticket(&served, &user)).collect::<Result<Vec<_>, _>>()?;
    drop(served);
    row(folder.path(), &tickets, peer)?;
    fill(folder.path())?;
    row(folder.path(), &tickets, peer)
}
