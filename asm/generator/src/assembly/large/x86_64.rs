//! x86-64 with MULX, ADCX and ADOX, under the System V convention. Held words stay in memory.

use super::karatsuba::{Flag, Karatsuba};
use super::machine::{
    ARGUMENTS, Address, Base, Chain, Link, Machine, Pointer, Row, SCRATCH, SIGN, loop_label,
};
use crate::assembly::listing::{Listing, MODULUS};
use crate::assembly::x86_64::{at, chain, enter, mulx, restore, store};

pub struct X86_64;

const PASSED: [&str; ARGUMENTS] = ["rdi", "rsi", "rdx"];
const WINDOW: [&str; 8] = ["r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15"];
const COLUMNS: &str = "rdi";
const STREAMED: &str = "rsi";
const HELD: &str = "rcx";
/// These two are a row's finished column and its zero, and a chain's mask and top.
const FINISHED: &str = "rbx";
const ZERO: &str = "rbp";
const MASK: &str = "rbx";
const TOP: &str = "rbp";

fn register(pointer: Pointer) -> &'static str {
    match pointer {
        Pointer::Columns => COLUMNS,
        Pointer::Streamed => STREAMED,
    }
}

/// It keeps the flags.
fn address(s: &mut Listing, register: &str, Address(base, word): Address) {
    match base {
        Base::Argument(argument) => {
            emit!(s, "mov {register}, {}", at("rsp", argument));
            if word > 0 {
                emit!(s, "lea {register}, [{register} + {}]", 8 * word);
            }
        }
        Base::Frame => emit!(s, "lea {register}, [rsp + {}]", 8 * word),
        Base::Modulus => emit!(s, "lea {register}, [rip + {MODULUS}f + {}]", 8 * word),
    }
}

/// The row of rdx. Each high half replaces a column that has just moved down.
fn multiply(s: &mut Listing, width: usize, addend: Option<usize>) {
    emit!(s, "xor ebp, ebp");
    emit!(s, "mov {FINISHED}, {}", WINDOW[0]);
    addend.into_iter().for_each(|word| emit!(s, "adox {FINISHED}, {}", at(COLUMNS, word)));
    for (i, column) in WINDOW[..width].iter().enumerate() {
        mulx(s, column, &at(HELD, i));
        emit!(s, "adcx {}, rax", if i == 0 { FINISHED } else { WINDOW[i - 1] });
        emit!(s, "adox {column}, {}", WINDOW[..width].get(i + 1).unwrap_or(&ZERO));
    }
    emit!(s, "adcx {}, {ZERO}", WINDOW[width - 1]);
}

/// `[rdi] = first op second`, word by word.
fn plain_chain(
    s: &mut Listing,
    ops: [&str; 2],
    first: &[String],
    second: impl Fn(usize) -> String,
) {
    for (i, first) in first.iter().enumerate() {
        emit!(s, "mov rax, {first}");
        emit!(s, "{} rax, {}", ops[i.min(1)], second(i));
        emit!(s, "mov {}, rax", at("rdi", i));
    }
}

/// `[rdi] = first + ([rdx] op mask) + carry`. Masking loses the carry, which meanwhile waits in rax
/// as 0 or −1.
fn masked_chain(s: &mut Listing, op: &str, carry: &str, first: &[String]) {
    emit!(s, "mov rax, {carry}");
    for start in (0..first.len()).step_by(WINDOW.len()) {
        if start > 0 {
            emit!(s, "sbb rax, rax");
        }
        for (i, word) in (start..).zip(WINDOW) {
            emit!(s, "mov {word}, {}", at("rdx", i));
            emit!(s, "{op} {word}, {MASK}");
        }
        emit!(s, "add rax, rax");
        for (i, word) in (start..).zip(WINDOW) {
            emit!(s, "adc {word}, {}", first[i]);
            emit!(s, "mov {}, {word}", at("rdi", i));
        }
    }
}

impl Machine for X86_64 {
    const NAME: &str = "x86_64";
    const WORD_BITS: usize = 64;
    const WIDTH: usize = WINDOW.len();

    fn rows_in_loop(_: usize, _: bool) -> usize {
        4
    }

    fn enter(s: &mut Listing, frame: usize) {
        enter(s);
        emit!(s, "sub rsp, {}", 8 * frame);
        store(s, "rsp", &PASSED);
    }

    fn leave(s: &mut Listing, frame: usize) {
        emit!(s, "add rsp, {}", 8 * frame);
        restore(s);
        emit!(s, "ret");
    }

    fn repeat(s: &mut Listing, counter: usize, times: usize, body: impl FnOnce(&mut Listing)) {
        emit!(s, "mov {}, {times}", at("rsp", counter));
        s.label(loop_label(counter));
        body(s);
        emit!(s, "sub {}, 1", at("rsp", counter));
        emit!(s, "jnz {}b", loop_label(counter));
    }

    fn point(s: &mut Listing, pointer: Pointer, at: Address) {
        address(s, register(pointer), at);
    }

    fn advance(s: &mut Listing, pointer: Pointer, words: usize) {
        emit!(s, "add {}, {}", register(pointer), 8 * words);
    }

    fn advance_argument(s: &mut Listing, argument: usize, words: usize) {
        emit!(s, "add {}, {}", at("rsp", argument), 8 * words);
    }

    fn hold(s: &mut Listing, at: Address, _: usize) {
        address(s, HELD, at);
    }

    fn clear_window(s: &mut Listing, width: usize) {
        WINDOW[..width].iter().for_each(|column| emit!(s, "xor {column}d, {column}d"));
    }

    fn load_window(s: &mut Listing, width: usize) {
        chain(s, "mov", "mov", &WINDOW[..width], COLUMNS);
    }

    fn store_window(s: &mut Listing, width: usize, column: usize) {
        store(s, &format!("{COLUMNS} + {}", 8 * column), &WINDOW[..width]);
    }

    fn row(s: &mut Listing, Row { width, streamed, addend, finished }: Row) {
        emit!(s, "mov rdx, {}", at(STREAMED, streamed));
        multiply(s, width, addend);
        emit!(s, "mov {}, {FINISHED}", at(COLUMNS, finished));
    }

    fn clearing_rows(s: &mut Listing, width: usize, modulus_words: usize) {
        for i in 0..width {
            emit!(s, "mov rdx, {}", WINDOW[0]);
            emit!(s, "imul rdx, {}", at(HELD, modulus_words));
            emit!(s, "mov {}, rdx", at("rsp", SCRATCH + i));
            multiply(s, width, None);
        }
    }

    fn add_squares(s: &mut Listing, words: usize) {
        emit!(s, "xor eax, eax");
        for i in 0..words {
            emit!(s, "mov rdx, {}", at(STREAMED, i));
            emit!(s, "mulx rbx, rax, rdx");
            for (column, half) in [(2 * i, "rax"), (2 * i + 1, "rbx")] {
                emit!(s, "mov r8, {}", at(COLUMNS, column));
                emit!(s, "adcx r8, r8");
                emit!(s, "adox r8, {half}");
                emit!(s, "mov {}, r8", at(COLUMNS, column));
            }
        }
    }

    fn chain(s: &mut Listing, Chain { result, first, link, words }: Chain) {
        address(s, "rdi", result);
        first.into_iter().for_each(|first| address(s, "rsi", first));
        link.operand().into_iter().for_each(|second| address(s, "rdx", second));
        let first: Vec<_> =
            (0..words).map(|i| first.map_or("0".into(), |_| at("rsi", i))).collect();
        match link {
            Link::Add(_) => plain_chain(s, ["add", "adc"], &first, |i| at("rdx", i)),
            Link::Subtract(_) => plain_chain(s, ["sub", "sbb"], &first, |i| at("rdx", i)),
            Link::AddTop => plain_chain(s, ["add", "adc"], &first, |i| [TOP, "0"][i.min(1)].into()),
            Link::AddIf(_) => masked_chain(s, "and", "0", &first),
            Link::AddSigned(_) => masked_chain(s, "xor", MASK, &first),
        }
    }

    fn mask_from_borrow(s: &mut Listing) {
        emit!(s, "sbb {MASK}, {MASK}");
    }
}

impl Karatsuba for X86_64 {
    fn call(s: &mut Listing, label: u32, arguments: [Address; 3]) {
        PASSED.iter().zip(arguments).for_each(|(register, at)| address(s, register, at));
        emit!(s, "call {label}f");
    }

    fn flag(s: &mut Listing, flag: Flag) {
        match flag {
            Flag::SaveSign => emit!(s, "mov {}, {MASK}", at("rsp", SIGN)),
            Flag::FlipSign => emit!(s, "xor {}, {MASK}", at("rsp", SIGN)),
            Flag::LoadSign => {
                emit!(s, "mov {MASK}, {}", at("rsp", SIGN));
                emit!(s, "mov {TOP}, {MASK}");
            }
            Flag::AddCarryToTop => emit!(s, "adc {TOP}, 0"),
        }
    }
}
