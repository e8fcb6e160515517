//! Rewrites a Cortex-M routine so that words of the stack stand in for the floating-point
//! registers, which it uses only to keep operands. A move becomes one load or store.
//!
//! s0 to s15 lie above the routine's frame. A routine must use no others, and have r4 to r12 free
//! at each VLDM, and the same stack pointer at a branch and its target.

use super::listing::Listing;

const BANK_BYTES: usize = 64;

struct Stack {
    /// Bytes from the stack pointer up to s0.
    depth: usize,
}

impl Stack {
    fn offset(&self, register: &str) -> usize {
        let bytes = 4 * number(register);
        assert!(bytes < BANK_BYTES, "no room for {register}");
        self.depth + bytes
    }
}

fn number(operand: &str) -> usize {
    operand[1..].parse().expect("a numbered register, or an immediate")
}

/// How many registers there are in `r4` or in `r4-r11`.
fn count(range: &str) -> usize {
    range.split_once('-').map_or(1, |(first, last)| number(last) + 1 - number(first))
}

pub(super) fn rewrite(listing: Listing) -> Listing {
    if !listing.0.contains("vmov") {
        return listing;
    }
    let (header, body) = listing.0.split_at(listing.0.find("    ").expect("an instruction"));
    let (mut s, mut stack) = (Listing(header.into()), Stack { depth: 0 });
    emit!(s, "sub sp, sp, #{BANK_BYTES}");
    for line in body.lines() {
        let words: Vec<_> = line.split([' ', ',', '{', '}']).filter(|w| !w.is_empty()).collect();
        let float = |register: &str| register.starts_with('s');
        match words[..] {
            ["vmov", to, from] if float(to) => emit!(s, "str {from}, [sp, #{}]", stack.offset(to)),
            ["vmov", to, from] => emit!(s, "ldr {to}, [sp, #{}]", stack.offset(from)),
            ["vmov", to, _, a, b] if float(to) => {
                emit!(s, "strd {a}, {b}, [sp, #{}]", stack.offset(to));
            }
            ["vmov", a, b, from, _] => emit!(s, "ldrd {a}, {b}, [sp, #{}]", stack.offset(from)),
            ["vldm", base, range] => {
                let (first, _) = range.split_once('-').expect("a range");
                emit!(s, "add r12, sp, #{}", stack.offset(first));
                assert_eq!(count(range), 8);
                emit!(s, "ldm {base}, {{r4-r11}}");
                emit!(s, "stm r12, {{r4-r11}}");
            }
            ["pop", range, "pc"] => {
                assert_eq!(stack.depth, 4 * count(range) + 4);
                emit!(s, "pop {{{range}, lr}}");
                emit!(s, "add sp, sp, #{BANK_BYTES}");
                emit!(s, "bx lr");
            }
            _ => {
                match words[..] {
                    ["push", ref ranges @ ..] => {
                        stack.depth += 4 * ranges.iter().copied().map(count).sum::<usize>();
                    }
                    ["sub", "sp", "sp", bytes] => stack.depth += number(bytes),
                    ["add", "sp", "sp", bytes] | ["ldr", _, "[sp]", bytes] => {
                        stack.depth -= number(bytes);
                    }
                    _ => assert!(!line.starts_with("    v"), "no rule for {line}"),
                }
                s.0 += &format!("{line}\n");
            }
        }
    }
    s
}
