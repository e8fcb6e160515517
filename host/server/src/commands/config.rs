//! `--config FILE`: a TOML file whose keys are a command's flags. Each becomes that flag, unless the
//! command line or the environment has given it, so the two are checked and explained alike.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command, Parser, ValueHint};
use toml_span::Value;
use toml_span::value::ValueInner;
use velu_net::internal::text;

use super::output;

const MAX_BYTES: u64 = 1 << 20;

/// The flag, which [`parse`] has acted on by the time that a command runs.
#[derive(clap::Args)]
#[group(skip)]
pub struct File {
    /// Take the flags that are not given here from this TOML file
    #[arg(id = "config", long, value_name = "FILE")]
    _path: Option<PathBuf>,
}

/// As [`Parser::parse`], with the settings of the command's file.
pub fn parse<P: Parser>() -> P {
    let mut arguments: Vec<_> = env::args_os().collect();
    let end = arguments.iter().position(|argument| argument == "--").unwrap_or(arguments.len());
    match flags_from_file(P::command(), &arguments) {
        Ok(flags) => drop(arguments.splice(end..end, flags)),
        Err(error) => {
            output::failure(&error, arguments[..end].iter().any(|argument| argument == "--json"));
            std::process::exit(2);
        }
    }
    P::parse_from(arguments)
}

fn flags_from_file(program: Command, arguments: &[OsString]) -> Result<Vec<OsString>> {
    let Ok(matches) = program.clone().ignore_errors(true).try_get_matches_from(arguments) else {
        return Ok(Vec::new());
    };
    let (mut command, mut matches) = (&program, &matches);
    while let Some((name, inner)) = matches.subcommand()
        && let Some(subcommand) = command.find_subcommand(name)
    {
        (command, matches) = (subcommand, inner);
    }
    let Ok(Some(path)) = matches.try_get_one::<PathBuf>("config") else { return Ok(Vec::new()) };
    // The operator's commands take the server's file, and use only the part that is about its store.
    let server = program.find_subcommand("serve").filter(|_| command.get_name() != "serve");
    read(path, (command, matches), server)
}

fn find<'a>(command: &'a Command, name: &str) -> Option<&'a Arg> {
    command.get_arguments().find(|flag| flag.get_long() == Some(name) && name != "config")
}

fn read(
    path: &Path,
    (command, given): (&Command, &ArgMatches),
    server: Option<&Command>,
) -> Result<Vec<OsString>> {
    let text =
        text::read(path, MAX_BYTES).with_context(|| format!("cannot read {}", path.display()))?;
    let place = |at: usize| {
        let line = text.bytes().take(at).filter(|&byte| byte == b'\n').count() + 1;
        format!("{}, line {line}", path.display())
    };
    let document = toml_span::parse(&text)
        .map_err(|error| anyhow!("{}: this is not TOML: {error}", place(error.span.start)))?;

    let mut flags = Vec::new();
    for (key, value) in document.as_table().into_iter().flatten() {
        let (name, place) = (key.name.replace('_', "-"), place(key.span.start));
        ensure!(
            value.as_table().is_none(),
            "{place}: the file has no sections; put every key at its top"
        );
        let Some(flag) = find(server.unwrap_or(command), &name) else {
            bail!(
                "{place}: there is no setting {:?}; the keys are the flags of `serve --help`",
                key.name
            );
        };
        let made =
            flags_for(flag, &name, value, path).with_context(|| format!("{place}: {name}"))?;
        let Some(own) = find(command, &name) else { continue };
        if given
            .value_source(own.get_id().as_str())
            .is_none_or(|it| it == ValueSource::DefaultValue)
        {
            flags.extend(made);
        }
    }
    Ok(flags)
}

fn flags_for(flag: &Arg, name: &str, value: &Value, file: &Path) -> Result<Vec<OsString>> {
    if matches!(flag.get_action(), ArgAction::SetTrue) {
        let is_set = value.as_bool().context("write true or false")?;
        return Ok(is_set.then(|| format!("--{name}").into()).into_iter().collect());
    }
    let values = match value.as_array() {
        Some(values) if matches!(flag.get_action(), ArgAction::Append) => &values[..],
        _ => std::slice::from_ref(value),
    };
    // No flag would mean the default, and that of these lists is everything.
    ensure!(!values.is_empty() || name == "trusted-proxy", "the list is empty");
    let flag_for = |value: &Value| {
        let word: OsString = match value.as_ref() {
            ValueInner::String(path) if flag.get_value_hint() == ValueHint::AnyPath => {
                file.with_file_name(&**path).into()
            }
            ValueInner::String(text) => text.as_ref().into(),
            ValueInner::Integer(number) => number.to_string().into(),
            _ => bail!("write a string in quotes, or a whole number"),
        };
        check(flag, &word)?;
        Ok([format!("--{name}=").into(), word].into_iter().collect())
    };
    values.iter().map(flag_for).collect()
}

/// Tries a value alone, so that its fault can be told with its line.
fn check(flag: &Arg, word: &OsString) -> Result<()> {
    let alone = Arg::new("value").value_parser(flag.get_value_parser().clone());
    let command = Command::new("").arg(alone.value_delimiter(flag.get_value_delimiter()));
    let Err(error) = command.try_get_matches_from([&"".into(), &"--".into(), word]) else {
        return Ok(());
    };
    let message = error.to_string().replace(" for '[value]'", "");
    let first_paragraph = message.split("\n\n").next().unwrap_or_default();
    bail!("{}", first_paragraph.trim_start_matches("error: ").replace("\n ", ""))
}
