//! Lists of names: reading one as people save it, and writing a name into CSV.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use csv_core::{ReadFieldResult, Reader, Writer};
use velu_core::internal::opaque::normal_name;
use velu_net::internal::text;

use super::output;

/// All are stored in one transaction, during which servers can store nothing.
const MAX_NAMES: usize = 100_000;
const MAX_BYTES: u64 = 64 << 20;
/// What a spreadsheet's column of names is likely to be headed with.
const HEADERS: [&str; 12] = [
    "user",
    "users",
    "username",
    "usernames",
    "user name",
    "name",
    "names",
    "device",
    "devices",
    "serial",
    "id",
    "email",
];
const SEPARATORS: [char; 2] = [',', ';'];

/// The names, in order and once each, in Unicode's normal form C.
pub fn read(path: &Path) -> Result<Vec<String>> {
    let text =
        text::read(path, MAX_BYTES).with_context(|| format!("cannot read {}", path.display()))?;
    let list = parse(&text)
        .with_context(|| format!("cannot use {}, and nobody was invited", path.display()))?;
    list.notes.iter().for_each(|note| output::note(format_args!("note: {note}.")));
    Ok(list.names)
}

#[derive(Debug, Default)]
struct List {
    names: Vec<String>,
    /// What may not be as the operator meant it.
    notes: Vec<String>,
}

/// The lines that hold something, with their numbers, and without what a spreadsheet adds to one
/// column: Excel's line `sep=`, and the separators of empty columns.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = (1..).zip(text.lines().flat_map(|line| line.split('\r')).map(str::trim));
    let is_hint = |line: &str| line.strip_prefix("sep=").is_some_and(|rest| rest.len() <= 1);
    let lines =
        lines.filter(move |&(number, line)| !(line.is_empty() || number == 1 && is_hint(line)));
    let is_padded = lines.clone().all(|(_, line)| line.ends_with(SEPARATORS));
    lines.map(move |(number, line)| {
        (number, if is_padded { line.trim_end_matches(SEPARATORS).trim_end() } else { line })
    })
}

fn parse(text: &str) -> Result<List> {
    let (mut list, mut seen) = (List::default(), HashSet::new());
    let (mut repeats, mut late_header, mut separated) = (0, None, None);
    for (number, line) in lines(text) {
        let Some(name) = parse_line(line).with_context(|| format!("line {number}"))? else {
            continue;
        };
        let is_header =
            name.to_lowercase().split(SEPARATORS).any(|it| HEADERS.contains(&it.trim()));
        if is_header && list.names.is_empty() && list.notes.is_empty() {
            ensure!(
                !name.contains(SEPARATORS),
                "line {number} heads more than one column; give one name on each line"
            );
            list.notes.push(format!("line {number}, {name:?}, was taken as a header"));
            continue;
        }
        late_header = late_header.or(is_header.then_some(number));
        separated =
            separated.or((!line.starts_with('"') && line.contains(SEPARATORS)).then_some(number));
        if seen.insert(name.clone()) {
            list.names.push(name);
        } else {
            repeats += 1;
        }
        ensure!(list.names.len() <= MAX_NAMES, "it has more than {MAX_NAMES} names; split it");
    }
    ensure!(!list.names.is_empty(), "it has no names");
    list.notes.extend(late_header.map(|number| {
        format!(
            "line {number} looks like a header, but it and the lines above it were taken as names"
        )
    }));
    list.notes.extend(separated.map(|number| {
        format!(
            "line {number} has a comma or a semicolon, but each line was taken whole as one name"
        )
    }));
    list.notes.extend((repeats > 0).then(|| {
        format!("a name that is repeated gets one invitation. Lines passed over: {repeats}")
    }));
    Ok(list)
}

/// A line is one name, which a spreadsheet may have put in quotes.
fn parse_line(line: &str) -> Result<Option<String>> {
    if line.contains(['\u{fffd}', '\0']) {
        bail!("it is not UTF-8 text; save the file as UTF-8");
    }
    let mut field = vec![0; line.len()];
    let name = match Reader::new().read_field(line.as_bytes(), &mut field) {
        _ if !line.starts_with('"') => line,
        (ReadFieldResult::InputEmpty, _, length) if line.ends_with('"') => {
            str::from_utf8(&field[..length])?.trim()
        }
        _ => bail!("it has more than one column, or a stray quote; give one name on each line"),
    };
    Ok(Some(name).filter(|name| !name.is_empty()).map(normal_name).transpose()?)
}

/// A name as a cell of CSV. One that a spreadsheet would run as a formula gets an apostrophe first,
/// and so does one that would look as if it had been given that. A signed number is no formula.
pub fn cell(name: &str) -> String {
    let bare = name.trim_start_matches('\'');
    let is_number = bare
        .strip_prefix(['+', '-'])
        .is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_digit()));
    let is_formula = bare.starts_with(['=', '+', '-', '@']) && !is_number;
    let text = [if is_formula { "'" } else { "" }, name].concat();
    let (mut writer, mut cell) = (Writer::new(), vec![0; 2 * text.len() + 3]);
    let (_, _, length) = writer.field(text.as_bytes(), &mut cell);
    let (_, closing) = writer.delimiter(&mut cell[length..]);
    String::from_utf8_lossy(&cell[..length + closing - 1]).into()
}

#[test]
fn a_list_gives_the_same_names_however_it_was_saved() {
    for text in [
        "zo\u{eb}\nSmith, J\na \"b\"\n",
        "\r\n  zoe\u{308}\t\r\n\r\nSmith, J\u{a0}\r\nzo\u{eb}\r\na \"b\"",
        "User\r\"zo\u{eb}\"\r\"\"\r\"Smith, J\"\r\"a \"\"b\"\"\"\r",
        "sep=;\nname;;\nzo\u{eb};;\n;;\nSmith, J;;\n\"a \"\"b\"\"\";;\n",
    ] {
        assert_eq!(parse(text).unwrap().names, ["zo\u{eb}", "Smith, J", "a \"b\""], "{text:?}");
    }
    for (text, names, phrase) in [
        ("Report\n\nuser\na", &["Report", "user", "a"][..], "line 3 looks like a header"),
        ("\"a,1\"\nb,", &["a,1", "b,"], "line 2 has a comma"),
    ] {
        let list = parse(text).unwrap();
        assert!(list.names == names && matches!(&list.notes[..], [note] if note.contains(phrase)));
    }
    for (text, phrase) in [
        ("a\r\n\r\nzo\u{fffd}", "line 3: it is not UTF-8"),
        ("a\tb", "line 1: a user name must be"),
        ("\"a\",\"b\"", "line 1: it has more than one column"),
        ("id;User\n1;a", "line 1 heads more than one column"),
        ("name\n \n", "no names"),
    ] {
        let error = format!("{:#}", parse(text).unwrap_err());
        assert!(error.contains(phrase), "{error}");
    }
}

#[test]
fn a_name_stays_text_in_a_cell() {
    for (name, expected) in [
        ("zo\u{eb} o'neil", "zo\u{eb} o'neil"),
        ("a,\"b\"", "\"a,\"\"b\"\"\""),
        ("=1+1", "'=1+1"),
        ("'=1+1", "''=1+1"),
        ("@a,b", "\"'@a,b\""),
        ("+4930123", "+4930123"),
        ("-1+cmd", "'-1+cmd"),
    ] {
        assert_eq!(cell(name), expected);
    }
}
