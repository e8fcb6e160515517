use super::*;

#[test]
fn several_columns_and_cells_with_several_values() {
    let file = "Name,E-mail 1 - Value,E-mail 2 - Value\nZ,z@example.com ::: Zoë@example.com,\n\
        \"B ::: O\",,\"B ::: O <bo@example.org>\"\nC,none ::: cy@example.net,?\n";
    for names in [["e-mail 2 - value", "E-mail 1 - Value"], ["2", "E-mail 2 - Value"]] {
        let outcome = sifted(file, &columns(&names), Kind::Email, None);
        assert_eq!(outcome.items, ["z@example.com", CLEAN[0], CLEAN[1], "cy@example.net"]);
        assert_starts(&outcome.invalid, &["line 4: column 2: this is not", "line 4: column 3:"]);
    }
    let text = sifted("id\na ::: b", &columns(&["id"]), Kind::Text, None);
    assert_eq!(text.items, ["a ::: b"]);
    assert_starts(&text.warnings, &["line 2: this cell seems to hold several"]);
    assert!(refusal(file, &columns(&["Name", "Phone"])).contains("no column called \"Phone\""));
}

#[test]
fn a_column_by_its_number() {
    let cases: [(&str, &str, &[&str], &[&str]); 12] = [
        ("7,20\n9,30", "1", &["7", "9"], &[]),
        ("7;2,5\n9;3,5", "1", &["7", "9"], &["line 1: the cells are taken to be between ';'"]),
        ("a|7,20\nb|9,30", "1", &["a|7", "b|9"], &["line 1: the cells are taken"]),
        ("Report,Q3,\nname,1,2\nZ,7,x", "1", &["7"], &["line 2: this is taken for the header"]),
        ("Name,E-mail 1 - Value\nZ,a@b", "2", &["a@b"], &["line 1: this looks like a header"]),
        ("7\n9", "1", &["7", "9"], &[]),
        ("7,\n9,30", "1", &["7", "9"], &[]),
        // A cell below the first row is no header.
        ("7,20\n9,1\n11,5", "1", &["7", "9", "11"], &[]),
        ("id,1\n7,20", "1", &["20"], &["line 1: this is taken for the header"]),
        ("Sales\n\nid,2024\n7,20", "2024", &["20"], &[]),
        ("Sales\n7,20\n9,30", "2", &["20", "30"], &["line 1: this is taken for a title"]),
        ("name\tid\nZ\t7", "2", &["7"], &["line 1: this looks like a header, so it is left out"]),
    ];
    for (file, number, items, warnings) in cases {
        let outcome = sifted(file, &columns(&[number]), Kind::Text, None);
        assert_eq!(outcome.items, items, "{file:?}");
        assert_starts(&outcome.warnings, warnings);
    }
    let bare = Selection { no_header: true, ..columns(&["1"]) };
    assert_eq!(sifted("1,a\n2,b", &bare, Kind::Text, None).items, ["1", "2"]);
    let by_commas = Selection { delimiter: Some(','), ..columns(&["1"]) };
    assert_eq!(sifted("7,a;b\n9,c;d", &by_commas, Kind::Text, None).items, ["7", "9"]);
    for number in ["0", "3"] {
        assert!(refusal("7,20", &columns(&[number])).contains("the table has 2"));
    }
}

#[test]
fn a_first_line_that_looks_like_a_header() {
    let cases: [(&str, Kind, &[&str], &[&str]); 7] = [
        ("\nUser ID\n7", Kind::Text, &["7"], &["line 2: this looks like a header, so"]),
        ("Kunde\n7", Kind::Text, &["Kunde", "7"], &["line 1: this looks like a header, but"]),
        ("name\nbo", Kind::Text, &["name", "bo"], &["line 1: this looks like a header, but"]),
        ("al\nbo", Kind::Text, &["al", "bo"], &[]),
        ("id", Kind::Text, &["id"], &[]),
        ("E-mail 1 - Value\na@b", Kind::Email, &["a@b"], &["line 1: this looks like a header"]),
        ("Tél. 1\n+442079460018", Kind::Phone, &["+442079460018"], &["line 1: this looks"]),
    ];
    for (file, kind, items, warnings) in cases {
        let outcome = sifted(file, &Selection::default(), kind, None);
        assert_eq!(outcome.items, items, "{file:?}");
        assert_starts(&outcome.warnings, warnings);
    }
    let list = List::parse(b"id\n7", Layout::List).unwrap();
    assert_eq!(list.items(Kind::Text, None).unwrap().len(), 2);
    assert_eq!(list.sift(Kind::Text, None, Role::Server).unwrap().items.len(), 2);
    assert_eq!(sifted("id\n7", &Layout::Lines.into(), Kind::Text, None).items, ["id", "7"]);
}

#[test]
fn every_bad_line_is_named_and_costs_no_other() {
    let file =
        b"name,email\nZo\xeb,a@b\nPat,n/a\n\"Al,c@d\nSmith, Z,e@f\n\"Bo\",g@h\nx,zo\xeb@b\ny,i@j";
    let outcome = sifted(file, &columns(&["email"]), Kind::Email, None);
    assert_eq!(outcome.items, ["a@b", "g@h", "i@j"]);
    let faults = ["line 3: this is not one", "line 4: text follows", "line 5: the header has 2"];
    assert_starts(&outcome.invalid, &[&faults[..], &["line 7: this is not UTF-8"]].concat());
}

#[test]
fn text_that_a_spreadsheet_has_rewritten_is_named() {
    let outcome = sifted("1001.0\n1.23457E+15\n1.5\nE+1", &Layout::Lines.into(), Kind::Text, None);
    assert_eq!(outcome.items.len(), 4);
    assert_starts(&outcome.warnings, &["line 1: a spreadsheet seems", "line 2: a spreadsheet"]);
}

#[test]
fn vcards_of_each_version() {
    let file = "\nBEGIN:VCARD\nVERSION:2.1\nN;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:Zo=C3=\n=AB\n\
        TEL;CELL;PREF:020 7946 0018\nEMAIL;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:zo=C3=AB@example.com\n\
        PHOTO;ENCODING=BASE64;JPEG:/9j/\n 4AAQ\n\nEND:VCARD\n\
        begin:vcard\nversion:3.0\nitem1.email;type=INTERNET;type=pref:bo@exam\n ple.org\n\
        NOTE:see\n EMAIL:no@example.org\nEMAIL:none\nend:vcard\n\n\
        BEGIN:VCARD\nVERSION:4.0\nTEL;VALUE=uri;TYPE=\"voice,home\":tel:+1-202-555-0143;ext=5\nEND:VCARD";
    for bytes in encodings(file) {
        let outcome = sifted(&bytes, &Selection::default(), Kind::Email, None);
        assert_eq!(outcome.items, CLEAN);
        assert_starts(&outcome.invalid, &["line 18: this is not one email"]);
        for selection in [Selection::default(), columns(&["tel"])] {
            let outcome = sifted(&bytes, &selection, Kind::Phone, Some(44));
            assert_eq!(outcome.items, ["+442079460018", "+12025550143"]);
            assert_starts(&outcome.invalid, &[]);
        }
    }
    let damaged =
        "BEGIN:VCARD\nEMAIL:a@b\nBEGIN:VCARD\nEMAIL:c@d\nEND:VCARD\ne@f\nBEGIN:VCARD\nEMAIL:g@";
    let outcome = sifted(damaged, &Selection::default(), Kind::Email, None);
    assert_eq!(outcome.items, ["c@d"]);
    assert_starts(&outcome.invalid, &["line 1: this card has no", "line 6:", "line 7: this card"]);
}

#[test]
fn no_value_in_a_vcard_is_lost_without_a_word() {
    let file = "BEGIN:VCARD\nLABEL;ENCODING=QUOTED-PRINTABLE:Office=0D=0A=\nTel: 020 7946 0000\n\
        X-MS-TEL;VOICE:020 7946 0018\nTEL:\nTEL:tel:7946-0019;phone-context=+44-20\nTEL:none\n\
        TEL;TYPE=\"work:020 7946 0020\nEND:VCARD";
    let outcome = sifted(file, &Selection::default(), Kind::Phone, Some(44));
    assert_eq!(outcome.items, ["+442079460018", "+442079460019"]);
    assert_starts(
        &outcome.invalid,
        &["line 7: this is not one", "line 8: this property is damaged"],
    );
    let outcome = sifted(file, &columns(&["E-mail"]), Kind::Text, None);
    assert_starts(&outcome.warnings, &["line 1: no card has a property called"]);
}

#[test]
fn lines_that_a_failed_row_ran_over_are_read_once_more_each() {
    // Each quote closes on the next line, so the first row would go on to the end.
    let file = format!("a,b\n{}1,\"x\"y\n2,\"two\nlines\"\n3,z", "n\",\"u\n".repeat(3));
    let outcome = sifted(file, &columns(&["a"]), Kind::Text, None);
    assert_eq!((outcome.items, outcome.invalid.len()), (vec!["2".into(), "3".into()], 4));
}
