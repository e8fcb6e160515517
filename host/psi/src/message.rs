//! The kinds of PSI's messages. `docs/psi.md` specifies each.

/// A message's first byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    /// The same byte as `velu-mpc`'s receipt.
    Receipt = 0x6a,
    PsiHello = 0x70,
    PsiTerms = 0x71,
    PsiFetch = 0x72,
    PsiUpdate = 0x73,
    PsiFilter = 0x74,
    PsiQuery = 0x75,
}

impl From<Kind> for u8 {
    fn from(kind: Kind) -> Self {
        kind as Self
    }
}

#[test]
fn errors_carry_the_core_s_kind_of_the_same_name() {
    use Kind::*;
    for kind in [Receipt, PsiHello, PsiTerms, PsiFetch, PsiUpdate, PsiFilter, PsiQuery] {
        let deprecated = velu_core::wire::Kind::of(&[kind.into()]).unwrap();
        assert_eq!(format!("{deprecated:?}"), format!("{kind:?}"));
    }
}
