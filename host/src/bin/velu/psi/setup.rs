//! `velu psi init`, `setup` and `merge`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressStyle};
use velu_psi::{Item, Kind, Oprf, Policy, Prf, Progress, Role, Shard, Store};

use super::options::{SetFile, oprf_among};
use crate::output;

#[derive(clap::Args)]
pub struct Folder {
    /// The folder for the key and the results; it is created on first use
    #[arg(long, value_name = "DIR")]
    pub data: PathBuf,
}

/// What `serve` and `setup` must agree on.
#[derive(clap::Args)]
pub struct Set {
    #[command(flatten)]
    file: SetFile,
    #[command(flatten)]
    pub folder: Folder,
    /// What the items are, so that different spellings match; clients follow this [default: the folder's last, or text]
    #[arg(long, value_parser = PossibleValuesParser::new(["text", "email", "phone"]).map(kind))]
    kind: Option<Kind>,
    /// Offer this OPRF too. A cheating client can break ot-bfv, and a quantum one ecnr
    #[arg(long, value_name = "OPRF", value_delimiter = ',', value_parser = oprf_among(&Oprf::ALL))]
    offer: Vec<Oprf>,
    /// Offer only these OPRFs, separated by commas; one key answers all but ecnr [default: ot,opus]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = oprf_among(&Oprf::ALL), conflicts_with = "offer")]
    oprfs: Option<Vec<Oprf>>,
}

fn kind(name: String) -> Kind {
    match &*name {
        "email" => Kind::Email,
        "phone" => Kind::Phone,
        _ => Kind::Text,
    }
}

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    set: Set,
    /// Evaluate only the I-th of N parts, counting from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Use the key in this file, which `velu psi init` made; all shards need the same
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Merge {
    /// The data folder of each shard
    #[arg(value_name = "SHARD_DIR", required = true)]
    shards: Vec<PathBuf>,
    #[command(flatten)]
    folder: Folder,
}

impl Set {
    /// The items, and the policy that they were read under.
    pub fn read(&self) -> Result<(Vec<Item>, Policy)> {
        let mut policy = Policy::default();
        // A folder that cannot be opened is reported when it is needed.
        let remembered =
            || Store::open_existing(&self.folder.data).and_then(|store| store.kind()).ok()?;
        policy.kind = self.kind.or_else(remembered).unwrap_or_default();
        policy.oprfs = self.oprfs.clone().unwrap_or(policy.oprfs);
        policy.oprfs.extend(&self.offer);
        Ok((self.file.items(self.file.read()?, policy.kind, Role::Server)?, policy))
    }

    pub fn evaluate(
        store: &mut Store,
        items: &[Item],
        policy: &Policy,
        shard: Shard,
    ) -> Result<()> {
        store.remember_kind(policy.kind)?;
        let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}, {eta} left")?;
        for prf in policy.prfs() {
            let name = if prf == Prf::Ecnr {
                "set-up for ecnr, which is not post-quantum"
            } else {
                "set-up"
            };
            let bar = ProgressBar::no_length().with_style(style.clone()).with_message(name);
            let report = |progress: Progress| {
                bar.set_length((progress.evaluated + progress.remaining) as u64);
                bar.set_position(progress.evaluated as u64);
            };
            let done = store.evaluate_vartime(prf, items, shard, report, &mut velu::context()?);
            bar.finish_and_clear();
            let Progress { evaluated, reused, .. } = done?;
            output::note(format_args!(
                "{name}: {evaluated} items evaluated, {reused} already known"
            ));
        }
        Ok(())
    }
}

pub fn init(folder: &Folder) -> Result<()> {
    output::line(Store::open(&folder.data, &mut velu::context()?)?.key_file().display())
}

pub fn run(Arguments { set, shard, key }: &Arguments) -> Result<()> {
    let ((items, policy), data) = (set.read()?, &set.folder.data);
    let mut store = match (key, shard) {
        (Some(key), _) => Store::open_with_key(data, key)?,
        // A new key for each shard would waste all their work.
        (None, Some(_)) => Store::open_existing(data).context(
            "all shards need one key; make it with `velu psi init`, and give it with --key",
        )?,
        (None, None) => Store::open(data, &mut velu::context()?)?,
    };
    Set::evaluate(&mut store, &items, &policy, shard.unwrap_or(Shard::WHOLE))
}

pub fn merge(arguments: &Merge) -> Result<()> {
    for path in &arguments.shards {
        let shard = Store::open_existing(path)?;
        let store = Store::open_with_key(&arguments.folder.data, &shard.key_file());
        let added =
            store.with_context(|| format!("cannot merge {}", path.display()))?.merge(&shard)?;
        output::note(format_args!("{}: {added} new results", path.display()));
    }
    Ok(())
}
