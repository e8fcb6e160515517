//! Writes Velu's assembly and tables from `parameters/`, and runs the searches that fill that folder.

mod assembly;
mod batch;
mod chains;
mod class_group;
mod cost;
mod csidh;
mod files;
mod keys;
mod lattice;
mod plan;
mod ratios;
mod search;
mod sidh;
mod strategy;
mod tables;

use std::process::ExitCode;
use std::{env, fs, io};

use csidh::{CSIDH_512, CSIDH_1024, CSIDH_2048, Csidh};
use files::{File, parameters};
use lattice::Lattice;
use plan::Plan;

const USAGE: &str =
    "usage: velu-generator [search key-batches 512|1024|2048] [search lattice|element-batches]";

fn element_plan() -> io::Result<Plan> {
    Ok(Plan::parse(&CSIDH_512, &parameters("element-batches.txt")?))
}

fn key_plan(csidh: &'static Csidh) -> io::Result<Plan> {
    Ok(Plan::parse(csidh, &parameters(&csidh.key_batches())?))
}

fn basis() -> io::Result<Lattice> {
    Ok(Lattice::parse(&parameters("lattice.txt")?))
}

fn generated() -> io::Result<Vec<File>> {
    let mut files = assembly::files();
    files.extend(tables::with_class_group(&key_plan(&CSIDH_512)?, &element_plan()?, &basis()?));
    for csidh in csidh::larger() {
        files.push(tables::without_class_group(&key_plan(csidh)?));
    }
    files.push(sidh::tables());
    Ok(files)
}

fn run(arguments: &[&str]) -> io::Result<()> {
    let files = match arguments {
        [] => generated()?,
        ["search", "key-batches", "512"] => vec![search::key_batches(&CSIDH_512)],
        ["search", "key-batches", "1024"] => vec![search::key_batches(&CSIDH_1024)],
        ["search", "key-batches", "2048"] => vec![search::key_batches(&CSIDH_2048)],
        ["search", "lattice"] => vec![search::lattice(&basis()?, &element_plan()?)?],
        ["search", "element-batches"] => vec![search::element_batches(&basis()?)],
        _ => return Err(io::Error::other(USAGE)),
    };
    files.iter().try_for_each(|file| {
        file.path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(&file.path, &file.text)
    })
}

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match run(&arguments.iter().map(String::as_str).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

#[test]
fn committed_files_are_current() {
    for file in generated().unwrap() {
        let current = fs::read_to_string(&file.path).unwrap() == file.text;
        assert!(current, "{} is stale: run `cargo run -p velu-generator`", file.path.display());
    }
}
