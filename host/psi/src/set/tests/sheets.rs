use std::io::{Cursor, Write};

use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::*;

/// LibreOffice made both from one CSV file, and took whatever it could for a number.
const BY_LIBREOFFICE: [&[u8]; 2] =
    [include_bytes!("contacts.xlsx"), include_bytes!("contacts.ods")];

fn ods(rows: &str) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in [
        ("mimetype", "application/vnd.oasis.opendocument.spreadsheet"),
        ("META-INF/manifest.xml", "<manifest:manifest/>"),
        ("content.xml", &format!("<table:table table:name=\"A\">{rows}</table:table>")),
    ] {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn numbers_that_a_spreadsheet_has_changed_are_matched_or_named() {
    for file in BY_LIBREOFFICE {
        assert_eq!(sifted(file, &columns(&["email"]), Kind::Email, None).items, CLEAN);
        let phones = sifted(file, &columns(&["Phone"]), Kind::Phone, Some(44));
        assert_eq!(phones.items, ["+442079460018", "+442079460019", "+442079460020"]);
        assert_starts(&phones.invalid, &["line 7: this phone number may or may not"]);
        let ids = sifted(file, &columns(&["id"]), Kind::Text, None);
        assert_eq!(ids.items, ["1001", "7"]);
        assert_starts(
            &ids.invalid,
            &["line 6: the spreadsheet has", "line 7: the spreadsheet has"],
        );
        assert_starts(&ids.warnings, &["line 4: the spreadsheet holds this as a number"]);
        assert!(ids.warnings[0].ends_with("so is each to line 5"));
        assert!(refusal(file, &Selection::default()).contains("looks like a table"));
    }
}

#[test]
fn the_sheet_with_the_column_is_read_and_others_are_named() {
    let mut book = Workbook::new();
    book.add_worksheet().set_name("Cover").unwrap().write(2, 1, "Our users").unwrap();
    book.add_worksheet().set_name("Empty").unwrap();
    let (date, format) =
        (ExcelDateTime::from_ymd(2024, 3, 1), Format::new().set_num_format("d-mmm"));
    let users = book.add_worksheet().set_name("Users").unwrap();
    users.write_column(0, 0, ["id", "a"]).unwrap();
    users.write_with_format(2, 0, date.unwrap(), &format).unwrap();
    users.write(3, 0, Formula::new("=A2&\"b\"").set_result("ab")).unwrap();
    users.write(4, 0, Formula::new("=1/0").set_result("#DIV/0!")).unwrap();
    // Held densely, this sheet would take 500 GiB.
    users.write(1_048_575, 16_383, "far").unwrap();
    let file = book.save_to_buffer().unwrap();

    let outcome = sifted(&file, &columns(&["ID"]), Kind::Text, None);
    assert_eq!(outcome.items, ["a", "ab"]);
    assert_starts(&outcome.invalid, &["line 3: the spreadsheet has turned", "line 5: this cell's"]);
    assert_starts(&outcome.warnings, &["line 1: the sheet \"Users\" is read, and not [\"Cover\"]"]);
    let named = |sheet| Selection { sheet: Some(sheet), ..Selection::default() };
    assert_eq!(sifted(&file, &named("cover"), Kind::Text, None).items, ["Our users"]);
    assert!(refusal(&file, &named("Guests")).contains("only [\"Cover\", \"Empty\", \"Users\"]"));
}

/// openpyxl wrote it.
#[test]
fn a_formula_without_its_result_is_named() {
    let outcome =
        sifted(include_bytes!("uncomputed.xlsx"), &Selection::default(), Kind::Text, None);
    assert_eq!(outcome.items, ["a"]);
    assert_starts(&outcome.invalid, &["line 2: this formula has no stored result"]);
}

#[test]
fn a_spreadsheet_that_unpacks_too_far_is_refused() {
    let row = |rows: u32, columns: u32, text: &str| {
        format!(
            "<table:table-row table:number-rows-repeated=\"{rows}\"><table:table-cell \
             table:number-columns-repeated=\"{columns}\" office:value-type=\"string\">\
             <text:p>{text}</text:p></table:table-cell></table:table-row>"
        )
    };
    // Every real file ends in empty rows and cells.
    let blank = "<table:table-row table:number-rows-repeated=\"1048000\">\
        <table:table-cell table:number-columns-repeated=\"16384\"/></table:table-row>";
    let small = ods(&(row(3, 1, "a") + blank));
    assert_eq!(text(&small, Layout::List).unwrap(), ["a"]);
    for (rows, limit) in [
        (row(5000, 5000, "a"), "2^24 cells"),
        (row(1, 16_384, "a") + blank + &row(1, 1, "a"), "2^24 cells"),
        (row(1_000_000, 1, "<text:s text:c=\"30000\"/>"), "1 GiB"),
    ] {
        assert!(refusal(ods(&rows), &Selection::default()).contains(limit));
    }

    // The last entry of the directory states the content's size.
    let size = small.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap() + 24;
    for (stated, cause) in [((1 << 30) + 1, "1 GiB"), (10u32, "not a whole xlsx or ods")] {
        let mut file = small.clone();
        file[size..size + 4].copy_from_slice(&stated.to_le_bytes());
        assert!(refusal(file, &Selection::default()).contains(cause));
    }
}

#[test]
fn other_and_damaged_files_are_named() {
    assert!(refusal(b"\xd0\xcf\x11\xe0\xa1\xb1", &Selection::default()).contains("an xls file"));
    for file in BY_LIBREOFFICE {
        let cut = &file[..file.len() / 2];
        assert!(refusal(cut, &Selection::default()).contains("not a whole xlsx or ods"));
    }
}
