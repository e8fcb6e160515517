use rlibphonenumber::{PHONE_NUMBER_UTIL as LIBRARY, PhoneNumberFormat, PhoneNumberType};

use super::*;

fn phones(file: &str, code: Option<u16>) -> Outcome {
    sifted(file, &Layout::Lines.into(), Kind::Phone, code)
}

#[test]
fn spellings_of_a_number_are_one_item() {
    let cases = [
        (
            "+44 20 7946 0018\n0044 (0)20-7946.0018\ntel:+4402079460018\n'＋44 2079460018\n\
             +44 20 7946 0018 ext. 12\ntel:+44-20-7946-0018;ext=3\n\u{202a}+44\u{a0}20 7946 0018\u{202c}",
            None,
            "+442079460018",
        ),
        (
            "020 7946 0018\n(020) 7946 0018\n(0)20 7946 0018\n2079460018\n442079460018\n\
             2079460018.0\nWork: 020 7946 0018 x7",
            Some(44),
            "+442079460018",
        ),
        ("(202) 555-0143\n1-202-555-0143\n011 1 202 555 0143", Some(1), "+12025550143"),
        ("06 1234 5678\n+39 (0)6 1234 5678\n612345678.0", Some(39), "+390612345678"),
        ("393 555 0142\n393935550142", Some(39), "+393935550142"),
        ("011 15-5555-0142\n+54 11 15 5555 0142\n+54 9 11 5555 0142", Some(54), "+5491155550142"),
        ("0 21 11 95555-0142\n(11) 95555-0142", Some(55), "+5511955550142"),
        ("91555 50142\n091555 50142\n919155550142", Some(91), "+919155550142"),
        ("+٢٠ ١٠٠ ٥٥٥ ٠١٤٢\n٠٠٢٠ ١٠٠ ٥٥٥ ٠١٤٢\n+۲۰ ۱۰۰ ۵۵۵ ۰۱۴۲", None, "+201005550142"),
        ("0011 44 20 7946 0018\n0044 20 7946 0018", Some(61), "+442079460018"),
        ("8 029 491-19-11", Some(375), "+375294911911"),
        ("0151 12345678\n+49 (0)151 12345678", Some(49), "+4915112345678"),
    ];
    for (file, code, number) in cases {
        let outcome = phones(file, code);
        assert_eq!(outcome.items, [number], "{file}");
        assert!(outcome.invalid.is_empty() && outcome.warnings.is_empty(), "{file}: {outcome:?}");
    }
}

#[test]
fn whatever_could_miss_is_named() {
    let refused = [
        ("020 7946 0018", None, "--country-code"),
        ("442079460018.0", None, "--country-code"),
        ("14155550100", Some(44), "may or may not"),
        ("4921123456", Some(49), "may or may not"),
        ("020 7946 0018/19", Some(44), "not one phone number"),
        ("2025550143;2025550144", Some(1), "not one phone number"),
        ("030 123456 (home)", Some(49), "not one phone number"),
        ("555-0143", Some(1), "area code"),
        ("4.42079E+11", Some(44), "spreadsheet"),
        ("+12", None, "not one phone number"),
        ("n/a", Some(1), "not one phone number"),
    ];
    for (file, code, phrase) in refused {
        let Outcome { items, invalid, .. } = phones(file, code);
        assert!(items.is_empty() && invalid[0].contains(phrase), "{file}: {items:?} {invalid:?}");
    }
    let ambiguous = phones("4532123456", Some(49));
    assert_eq!(ambiguous.items, ["+494532123456"]);
    assert_starts(&ambiguous.warnings, &["line 1: this phone number may or may not"]);
    // Version 1 took these, so they still match themselves.
    for (file, code, form) in
        [("7946 0018", Some(44), "+4479460018"), ("+999 12345", None, "+99912345")]
    {
        let outcome = phones(file, code);
        assert_eq!(outcome.items, [form]);
        assert_starts(&outcome.warnings, &["line 1: no such phone number"]);
    }
}

#[test]
fn every_regions_numbers_match_in_both_forms() {
    use PhoneNumberType::*;
    let mut checked = 0;
    for region in LIBRARY.get_supported_regions() {
        for kind in [FixedLine, Mobile, TollFree, PremiumRate, SharedCost, VoIP, UAN, Pager] {
            let Ok(number) = LIBRARY.get_example_number_for_type_and_region(region, kind) else {
                continue;
            };
            let forms = [PhoneNumberFormat::National, PhoneNumberFormat::International];
            let file = forms.map(|format| number.format_as(format)).join("\n");
            let outcome = phones(&file, Some(number.country_code as u16));
            assert_eq!(outcome.items, [number.format_as(PhoneNumberFormat::E164)], "{file}");
            assert!(outcome.invalid.is_empty(), "{file}: {outcome:?}");
            checked += 1;
        }
    }
    assert!(checked > 900);
}

#[test]
fn an_item_keeps_the_forms_that_version_1_gave_its_spellings() {
    let file = "+54 9 11 5555 0142\n011 15-5555-0142\n+54 11 15 5555 0142\n+44 20 7946 0018";
    let items = List::parse(file.as_bytes(), Layout::List).unwrap().items(Kind::Phone, Some(54));
    let items = items.unwrap();
    let forms: Vec<Vec<_>> = items.iter().map(|item| item.forms().collect()).collect();
    assert_eq!(forms, [&["+5491155550142", "+54111555550142"][..], &["+442079460018"]]);
}
