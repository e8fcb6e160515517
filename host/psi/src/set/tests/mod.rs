mod address_books;
mod phones;
mod sheets;

use unicode_normalization::UnicodeNormalization;

use super::*;

const COLUMN: Layout = Layout::Column("E-Mail");
const CLEAN: [&str; 2] = ["zoë@example.com", "bo@example.org"];

fn read(
    bytes: impl AsRef<[u8]>,
    layout: Layout,
    kind: Kind,
    code: Option<u16>,
) -> Result<Vec<String>> {
    let items = List::parse(bytes.as_ref(), layout)?.items(kind, code)?;
    Ok(items.iter().map(|item| item.canonical().to_owned()).collect())
}

fn text(bytes: impl AsRef<[u8]>, layout: Layout) -> Result<Vec<String>> {
    read(bytes, layout, Kind::Text, None)
}

/// What a client makes of a file: its items, the lines that are none, and the warnings.
#[derive(Debug)]
struct Outcome {
    items: Vec<String>,
    invalid: Vec<String>,
    warnings: Vec<String>,
}

fn sifted(
    bytes: impl AsRef<[u8]>,
    selection: &Selection,
    kind: Kind,
    code: Option<u16>,
) -> Outcome {
    let list = List::parse_selection(bytes.as_ref(), selection).unwrap();
    let Sifted { items, invalid, warnings } = list.sift(kind, code, Role::Client).unwrap();
    let [invalid, warnings] =
        [invalid, warnings].map(|findings| findings.iter().map(Finding::to_string).collect());
    Outcome { items: items.iter().map(|item| item.canonical().into()).collect(), invalid, warnings }
}

fn refusal(bytes: impl AsRef<[u8]>, selection: &Selection) -> String {
    List::parse_selection(bytes.as_ref(), selection).err().unwrap().to_string()
}

fn columns<'a>(names: &[&'a str]) -> Selection<'a> {
    Selection { columns: names.into(), ..Selection::default() }
}

#[track_caller]
fn assert_starts(findings: &[String], starts: &[&str]) {
    let agree = findings.iter().zip(starts).all(|(finding, start)| finding.starts_with(start));
    assert!(agree && findings.len() == starts.len(), "{findings:#?} are not {starts:#?}");
}

/// The same text as different systems save it.
fn encodings(text: &str) -> [Vec<u8>; 7] {
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
    };
    [
        text.into(),
        format!("\u{feff}{text}\n\n").into(),
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
        text.nfd().collect::<String>().into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ]
}

#[test]
fn untidy_files_give_the_clean_files_items() {
    let files = [
        (Layout::List, "$1\n$2"),
        (Layout::List, "\n  $1\u{a0}\n\t\n\"$2\"\n$1\n\u{200b}$2"),
        (COLUMN, "e-mail\n$1\n\n$2"),
        (COLUMN, "name,E-MAIL\n\"Smith, \"\"Z\"\"\nand co\",$1\n5\" Bo, \"$2\" \nnone,"),
        (COLUMN, "sep=;\nE-Mail\n;;\n \"e-mail\" ;name;\n$1;Smith, Z;\n;;\n$2;;;;"),
        (COLUMN, "Our \"best\" users\n\nid\te-mail\n1\t$1\nid\te-mail\n\t=\"$2\"\n3\t$1"),
        (COLUMN, "E-mail,,\nid,e-mail,note\n1,$1,x;y\n2,$2,"),
    ];
    for (layout, file) in files {
        let file = file.replace("$1", CLEAN[0]).replace("$2", CLEAN[1]);
        for bytes in encodings(&file) {
            assert_eq!(text(bytes, layout).unwrap(), CLEAN, "{file:?}");
        }
    }
    assert_eq!(text("a,b\n\"c\"\nd;e", Layout::Lines).unwrap(), ["a,b", "\"c\"", "d;e"]);
    assert_eq!(text("a,b\n\"c\" d\n\"e,f\"", Layout::List).unwrap(), ["a,b", "\"c\" d", "e,f"]);
}

#[test]
fn whatever_is_uncertain_names_its_line() {
    let long = [b"a\n".as_slice(), &[b'x'; MAX_ITEM_BYTES + 1]].concat();
    let cases: [(Layout, &[u8], &str); 17] = [
        (Layout::List, b"a@b,c@d", "line 1: this looks like a table"),
        (Layout::List, b"Contacts\nToday\nid,e-mail\n1,a", "line 3: this looks like a table"),
        (Layout::List, b"\"a\nb", "line 1: a quote is never closed"),
        (COLUMN, b"name,e-mail,note\nSmith, Z,a,", "line 2: the header has 3 cells"),
        (
            COLUMN,
            b"By,E-mail,\n,,\nE-mail,name,city\na,Z,Rome",
            "line 3: either this line or line 1",
        ),
        (Layout::List, b"a\nzo\xeb", "line 2: this is not UTF-8"),
        (Layout::List, b"a\0\n\0", "line 1: this is not UTF-8"),
        (Layout::List, b"Title\nid,e-mail\n1,a", "line 2: this looks like a table"),
        (Layout::List, b"a\n\x1b[2J", "line 2: the item has a line break or a control"),
        (Layout::List, &long, "line 2: an item has at most"),
        (COLUMN, b"id,mail\n1,a", "line 1: neither this line"),
        (COLUMN, b"\ne-mail,E-mail\na,b", "line 2: 2 columns are called"),
        (COLUMN, b"name,e-mail\n\"x\ny\",a\nSmith, Z,b", "line 4: the header has 2 cells"),
        (COLUMN, b"id,e-mail,name\na,Z", "line 2: the header has 3 cells"),
        (COLUMN, b"e-mail,name\na,\"Z\nb,Bo", "line 2: a quote is never closed"),
        (COLUMN, b"e-mail,name\na,\"Z\nb,\"Bo", "line 2: text follows a closing quote"),
        (COLUMN, b"e-mail\n\"a\nb\"", "line 2: the item has a line break"),
    ];
    for (layout, bytes, message) in cases {
        let error = text(bytes, layout).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn spellings_of_an_address_are_one_item() {
    let file = "ZOË@Example.COM\nmailto:zoë@example.com.\n\"Smith, Z\" <zoë@example.com>\nBo@example.org\n'bo@example.org'\nmailto:bo@example.org?subject=hi";
    assert_eq!(read(file, Layout::List, Kind::Email, None).unwrap(), CLEAN);
    for bad in ["email", "a@", "a@b?c", "a b@c", "a@b, c@d", "a@b, C <c@d>", "A <a@b>, C <c@d>"] {
        assert!(read(bad, Layout::Lines, Kind::Email, None).is_err(), "{bad}");
    }
}

#[test]
fn any_cells_survive_quoting_and_any_text_is_survived() {
    let cx = &mut crate::seeded(1);
    let mut word = |alphabet: &[u8]| -> String {
        cx.nonce::<9>()
            .iter()
            .map(|&byte| char::from(alphabet[usize::from(byte) % alphabet.len()]))
            .collect()
    };
    for delimiter in [',', ';', '\t'].repeat(100) {
        let (other, item) = (word(b"a,;\t\"\n "), word(b"a,;\"="));
        let [quoted_other, quoted] =
            [&other, &item].map(|cell| format!("\"{}\"", cell.replace('"', "\"\"")));
        let file = format!("x{delimiter}e-mail\n{quoted_other}{delimiter}{quoted}\n");
        assert_eq!(text(&file, COLUMN).unwrap(), [item]);
        let damaged = text(file + &other, COLUMN);
        assert!(matches!(damaged, Ok(_) | Err(Error::Line { line: 3.., .. })));
    }
}
