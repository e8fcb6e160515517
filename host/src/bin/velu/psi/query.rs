//! `velu psi query`.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use serde_json::json;
use velu::link::{self, Connection};
use velu_psi::internal::{check_memory, count_forms, version};
use velu_psi::{Cache, Oprf, Role, client};

use super::options::{SetFile, oprf_among};
use crate::{listen, output};

/// More than a query holds for each item.
const BYTES_PER_ITEM: usize = 640;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    file: SetFile,
    /// The server, as HOST:PORT
    #[arg(long, value_name = "ADDR")]
    server: String,
    /// How to evaluate the PRF. opus needs no lattices and is slow; ecnr is not post-quantum
    #[arg(long, default_value_t, value_parser = oprf_among(&Oprf::ALL))]
    oprf: Oprf,
    /// Where to keep servers' filters [default: $XDG_CACHE_HOME/velu/psi, or ~/.cache/velu/psi]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Fetch the whole filter, and keep nothing
    #[arg(long, conflicts_with = "cache")]
    no_cache: bool,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

impl Arguments {
    fn cache_folder(&self) -> Option<PathBuf> {
        let chosen =
            env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
        let usual = chosen
            .or_else(|| Some(env::home_dir()?.join(".cache")))
            .map(|path| path.join("velu/psi"));
        self.cache.clone().or(usual).filter(|_| !self.no_cache)
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let &Arguments { ref file, ref server, oprf, .. } = arguments;
    let (list, cx) = (file.read()?, &mut velu::context()?);
    let connection = &mut Connection::open(server)?;
    let terms = link::run(&mut client::greet(oprf, cx), connection, cx)?;
    let items = file.items(list, terms.kind, Role::Client)?;
    let (count, most, allowance) = (count_forms(&items), oprf.max_items(), terms.allowance);
    let size = match items.len() {
        distinct if distinct == count => format!("has {count} items"),
        distinct => format!("has {distinct} items in {count} forms"),
    };
    ensure!(count <= most, "the file {size}, and a query over {oprf} takes at most {most}");
    ensure!(
        count <= allowance,
        "the file {size}, and the server's limit lets you ask about {allowance} more today"
    );

    check_memory(count, BYTES_PER_ITEM).context("the query is too large")?;

    let host = server.rsplit_once(':').map_or(&**server, |(host, _)| host);
    let cache = arguments.cache_folder().map(|folder| Cache::new(&folder, host, &terms));
    let cached = cache.as_ref().and_then(Cache::load);
    let had = cached.as_ref().map(version);
    let (snapshot, filter_bytes) = link::run(&mut client::fetch(cached, cx), connection, cx)?;
    let is_new = filter_bytes > 0 || had != Some(version(&snapshot));
    if let Some(Err(error)) = cache.filter(|_| is_new).map(|cache| cache.store(&snapshot)) {
        output::note(format_args!("warning: {error}; the next query will fetch the filter again"));
    }

    if oprf == Oprf::Ecnr {
        output::note("warning: ecnr is not post-quantum");
    }
    let spinner =
        ProgressBar::new_spinner().with_message(format!("asking about {count} items over {oprf}"));
    spinner.enable_steady_tick(Duration::from_millis(200));
    let common = link::run(&mut client::query(&terms, &snapshot, &items, cx), connection, cx);
    spinner.finish_and_clear();
    let common: Vec<_> = common?.into_iter().map(|item| item.written()).collect();
    if arguments.json {
        let result = json!({ "ok": true, "common": common, "items": items.len(), "filter_bytes": filter_bytes });
        return listen::print_json(result, connection.traffic());
    }
    common.into_iter().try_for_each(output::line)
}
