//! The kinds of the two-party protocols' messages. `docs/two-party.md` specifies each.

/// A message's first byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    BfvKey = 0x60,
    BfvRequest = 0x61,
    BfvReply = 0x62,
    Columns = 0x63,
    Challenge = 0x64,
    Consistency = 0x65,
    Padded = 0x66,
    YaoHello = 0x68,
    Garbled = 0x69,
    Receipt = 0x6a,
    BatchStart = 0x6b,
    Finals = 0x6c,
    Labelled = 0x6d,
    UpdateStart = 0x6e,
}

impl From<Kind> for u8 {
    fn from(kind: Kind) -> Self {
        kind as Self
    }
}

#[test]
fn errors_carry_the_core_s_kind_of_the_same_name() {
    use Kind::*;
    for kind in [
        BfvKey,
        BfvRequest,
        BfvReply,
        Columns,
        Challenge,
        Consistency,
        Padded,
        YaoHello,
        Garbled,
        Receipt,
        BatchStart,
        Finals,
        Labelled,
        UpdateStart,
    ] {
        let deprecated = velu_core::wire::Kind::of(&[kind.into()]).unwrap();
        assert_eq!(format!("{deprecated:?}"), format!("{kind:?}"));
    }
}
