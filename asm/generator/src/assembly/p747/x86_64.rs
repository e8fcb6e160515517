//! The operations of a [`Machine`] with MULX, ADCX and ADOX, under the System V convention.

use super::machine::{Base, FRAME, Machine, N, Op, Place, word};
use crate::assembly::listing::Listing;
use crate::assembly::x86_64::{ACCUMULATOR, add_row, chain, enter, first_row, restore, store};

pub(super) struct X86_64;

fn address((base, word): Place) -> String {
    let base = match base {
        Base::Result => "rdi",
        Base::A => "rsi",
        Base::B => "rcx",
        Base::Frame => "rsp",
        Base::Constants => "rip + 9f",
    };
    format!("{base} + {}", 8 * word)
}

fn at(place: Place) -> String {
    format!("qword ptr [{}]", address(place))
}

impl Machine for X86_64 {
    fn enter(s: &mut Listing) {
        enter(s);
        emit!(s, "sub rsp, {}", 8 * FRAME);
        emit!(s, "mov rcx, rdx");
    }

    fn leave(s: &mut Listing) {
        emit!(s, "add rsp, {}", 8 * FRAME);
        restore(s);
        emit!(s, "mov rax, rdi");
        emit!(s, "ret");
    }

    fn link(s: &mut Listing, op: Op, first: bool, out: Place, a: Place, b: Option<Place>) {
        let op = [["adc", "add"], ["sbb", "sub"]][op as usize][usize::from(first)];
        emit!(s, "mov rax, {}", at(a));
        emit!(s, "{op} rax, {}", b.map_or("0".into(), at));
        emit!(s, "mov {}, rax", at(out));
    }

    fn select(s: &mut Listing, _: Op, out: Place, then: Place, or: Place) {
        emit!(s, "mov rax, {}", at(or));
        emit!(s, "cmovc rax, {}", at(then));
        emit!(s, "mov {}, rax", at(out));
    }

    fn pass(
        s: &mut Listing,
        out: Place,
        start: Option<Place>,
        streamed: Place,
        held: Place,
        width: usize,
    ) {
        let mut t = ACCUMULATOR[..=width].to_vec();
        if let Some(start) = start {
            chain(s, "mov", "mov", &t[..width], &address(start));
        }
        for i in 0..N {
            emit!(s, "mov rdx, {}", at(word(streamed, i)));
            if i == 0 && start.is_none() {
                first_row(s, &t, &address(held), width);
            } else {
                emit!(s, "xor {0}, {0}", t[width]);
                add_row(s, &t, &address(held), width);
            }
            emit!(s, "mov {}, {}", at(word(out, i)), t[0]);
            t.rotate_left(1);
        }
        store(s, &address(word(out, N)), &t[..width]);
    }
}
