//! The few moves from which the larger fields' routines are made, on any architecture.
//!
//! A pass holds some words of one operand, and streams the other past them, a row for each word. Its
//! window is as many columns as it holds words. A row adds the streamed word times the held ones
//! to the window, and one more word to its lowest column. That never overflows: the lowest column is
//! then finished, and the rest is the next window.

use crate::assembly::listing::Listing;

/// The words of the frame that hold the three arguments, two loops' counters and a sign.
pub const ARGUMENTS: usize = 3;
pub const ROW_COUNTER: usize = 3;
pub const PASS_COUNTER: usize = 4;
pub const SIGN: usize = 5;
/// Where the routine's own part of the frame begins.
pub const SCRATCH: usize = 6;

#[derive(Clone, Copy)]
pub enum Base {
    Argument(usize),
    Frame,
    Modulus,
}

/// A number of words past a base.
#[derive(Clone, Copy)]
pub struct Address(pub Base, pub usize);

impl Address {
    pub fn plus(self, words: usize) -> Self {
        Self(self.0, self.1 + words)
    }
}

/// The two pointers of a pass.
#[derive(Clone, Copy)]
pub enum Pointer {
    Columns,
    Streamed,
}

/// One row. Its places are words past the pass's pointers.
#[derive(Clone, Copy)]
pub struct Row {
    pub width: usize,
    pub streamed: usize,
    pub addend: Option<usize>,
    pub finished: usize,
}

/// What a chain of carries does to its first operand. The mask and the top are registers.
#[derive(Clone, Copy)]
pub enum Link {
    Add(Address),
    Subtract(Address),
    /// Adds this if the mask is set.
    AddIf(Address),
    /// Adds this, or its two's complement if the mask is set.
    AddSigned(Address),
    /// Adds the top, which is one word.
    AddTop,
}

impl Link {
    pub fn operand(self) -> Option<Address> {
        match self {
            Self::Add(at) | Self::Subtract(at) | Self::AddIf(at) | Self::AddSigned(at) => Some(at),
            Self::AddTop => None,
        }
    }
}

/// `result = first + link`, in `words` words. Without a first operand, that is zero.
#[derive(Clone, Copy)]
pub struct Chain {
    pub result: Address,
    pub first: Option<Address>,
    pub link: Link,
    pub words: usize,
}

pub trait Machine {
    /// The folder of its listings.
    const NAME: &str;
    const WORD_BITS: usize;
    /// The most words that a pass holds.
    const WIDTH: usize;
    /// How many rows a loop should have. A pass that is itself in a loop is `repeated`.
    fn rows_in_loop(rows: usize, repeated: bool) -> usize;

    /// Makes a frame of this many words, and saves the arguments in it.
    fn enter(s: &mut Listing, frame: usize);
    fn leave(s: &mut Listing, frame: usize);
    /// Runs `body` several times, and counts in a word of the frame. It may lose the flags.
    fn repeat(s: &mut Listing, counter: usize, times: usize, body: impl FnOnce(&mut Listing));

    fn point(s: &mut Listing, pointer: Pointer, at: Address);
    fn advance(s: &mut Listing, pointer: Pointer, words: usize);
    fn advance_argument(s: &mut Listing, argument: usize, words: usize);

    fn hold(s: &mut Listing, at: Address, width: usize);
    fn clear_window(s: &mut Listing, width: usize);
    /// Loads the window from the first columns.
    fn load_window(s: &mut Listing, width: usize);
    fn store_window(s: &mut Listing, width: usize, column: usize);
    fn row(s: &mut Listing, row: Row);
    /// With p's lowest words held, takes the rows that clear as many columns, and leaves their
    /// multipliers in the scratch words. It may lose the streamed pointer.
    fn clearing_rows(s: &mut Listing, width: usize, modulus_words: usize);
    /// Doubles the columns, and adds each streamed word's square to two of them.
    fn add_squares(s: &mut Listing, words: usize);

    /// It loses the pass's registers. The result may be an operand.
    fn chain(s: &mut Listing, chain: Chain);
    /// Sets the mask if the chain before it borrowed, and otherwise clears it.
    fn mask_from_borrow(s: &mut Listing);
}

/// The label of the loop that counts in this word of the frame.
pub fn loop_label(counter: usize) -> u32 {
    counter as u32
}
