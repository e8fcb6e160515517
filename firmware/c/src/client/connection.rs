//! One connection to the server: its link, its keys, and the operation that is under way.

use core::mem::MaybeUninit;

use velu_core::channel::Channel;
use velu_core::internal::{Duplex, session};
use velu_core::opaque::{Key, Suite};
use velu_core::oprf::Evaluator;
use velu_core::wire::retry_after;
use velu_core::{Context, Error, Party, Secret, Step};
use zeroize::Zeroize;

use super::stack::{VELU_SMALL_STACK_BYTES, erase_stack};
use crate::status::Status;

/// What the connection has done, and so what it may do next.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    Fresh,
    /// The slot holds the prepared OTs.
    #[cfg(all(feature = "hybrid", feature = "ot"))]
    Prepared,
    LoggedIn(Suite),
    Resumed,
    /// A record has been stored, and the server expects no more.
    Finished,
}

/// What the link's buffer holds for the caller.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Held {
    Nothing,
    Reply,
    Ticket,
}

/// A party that a connection can run. It is called through a table, so that the linker drops those
/// that a firmware never starts.
pub(super) trait Operation: Party + 'static {
    /// Keeps the result. The slot has been erased by now.
    fn finish(output: Self::Output, connection: &mut Connection) -> Result<(), Error>;
}

#[derive(Clone, Copy, PartialEq)]
enum Turn {
    Work,
    Next,
    Receive,
}

/// The functions of the operation in the slot.
struct Table {
    advance: unsafe fn(&mut Connection) -> Result<(), Error>,
    outcome_is_unknown: unsafe fn(&mut Slot) -> bool,
}

/// Room for any operation, or for prepared OTs. What it holds is erased, and never dropped.
#[repr(C, align(8))]
pub(super) struct Slot([MaybeUninit<u8>; SLOT_BYTES + SLACK]);

const SLOT_BYTES: usize = {
    use velu_core::opaque as parties;
    let sizes = [
        size_of::<Result<parties::Login, Error>>(),
        size_of::<Result<parties::Registration, Error>>(),
        size_of::<Result<session::Opening, Error>>(),
        #[cfg(feature = "compact")]
        size_of::<Result<velu_core::internal::opaque::Introduction, Error>>(),
        #[cfg(all(feature = "hybrid", feature = "ot"))]
        size_of::<Result<parties::Preparation, Error>>(),
    ];
    let (mut rest, mut most) = (sizes.as_slice(), 0);
    while let [size, others @ ..] = rest {
        (rest, most) = (others, if *size > most { *size } else { most });
    }
    most
};

/// On some hosts a party is aligned further than a `velu_client`.
const SLACK: usize = align_of::<velu_core::opaque::Login>().saturating_sub(8);

impl Slot {
    pub fn place<T>(&mut self) -> &mut MaybeUninit<T> {
        const { assert!(size_of::<T>() <= SLOT_BYTES && align_of::<T>() <= 8 + SLACK) }
        // SAFETY: it fits, and is aligned.
        unsafe { &mut *self.0.as_mut_ptr().map_addr(|start| (start + SLACK) & !SLACK).cast() }
    }

    /// # Safety
    /// `begin` has started a `P`, which has not ended.
    unsafe fn party<P>(&mut self) -> &mut P {
        // SAFETY: the caller's promise.
        unsafe { self.place::<Result<P, Error>>().assume_init_mut().as_mut().unwrap_unchecked() }
    }

    #[inline(never)]
    fn erase(&mut self) {
        self.0.zeroize();
    }
}

pub(super) struct Connection {
    table: Option<&'static Table>,
    turn: Turn,
    pub phase: Phase,
    pub held: Held,
    /// How much stack its calls have been promised.
    pub stack: usize,
    /// What the operation in the slot is to lead to.
    pub goal: Phase,
    /// Whether the caller has promised a message straight after the login or the resumption.
    pub more: bool,
    /// That of an enrolment's registration.
    pub evaluator: Evaluator,
    pub session_key: Option<Key>,
    pub export_key: Option<Key>,
    pub channel: Option<Channel>,
    pub cx: Context<'static>,
    pub link: Duplex,
    pub slot: Slot,
}

fn sliced(mut cx: Context) -> Context {
    cx.set_sliced(true);
    cx
}

impl Connection {
    /// Makes one in place, since unoptimised code would keep several copies of it on the stack.
    pub fn open(place: &mut MaybeUninit<Self>, seed: &Secret<32>) {
        let this = place.as_mut_ptr();
        /// Writes every field but the slot, which may hold anything. The pattern says that none is missed.
        macro_rules! write_fields {
            ($($field:ident: $value:expr,)*) => {
                let _ = |Self { $($field: _,)* slot: _ }| ();
                // SAFETY: the field lies within `place`.
                $(let (field, value) = (unsafe { &raw mut (*this).$field }, $value);
                // SAFETY: as above.
                unsafe { field.write(value) };)*
            };
        }
        write_fields! {
            table: None,
            turn: Turn::Work,
            phase: Phase::Fresh,
            held: Held::Nothing,
            stack: VELU_SMALL_STACK_BYTES,
            goal: Phase::Fresh,
            more: false,
            evaluator: Evaluator::Ot,
            session_key: None,
            export_key: None,
            channel: None,
            cx: sliced(Context::from_seed(seed)),
            link: Duplex::default(),
        }
    }

    /// The phase, unless an operation is under way.
    pub fn idle(&self) -> Result<Phase, Status> {
        if self.table.is_none() { Ok(self.phase) } else { Err(Status::WrongOrder) }
    }

    /// Starts an operation, which leads to `goal`.
    #[inline(always)]
    pub fn begin<P: Operation>(
        &mut self,
        goal: Phase,
        make: impl FnOnce(&mut Context) -> Result<P, Error>,
    ) -> Result<&mut P, Error> {
        /// A party is large, so it is made in a frame of its own, and never moved out of its result.
        #[inline(never)]
        fn fill<'a, T>(
            place: &'a mut MaybeUninit<T>,
            cx: &mut Context,
            make: impl FnOnce(&mut Context) -> T,
        ) -> &'a mut T {
            place.write(make(cx))
        }
        let party = fill(self.slot.place(), &mut self.cx, make).as_mut().map_err(|error| *error)?;
        self.table = Some(&Table { advance: advance::<P>, outcome_is_unknown: is_unknown::<P> });
        (self.turn, self.goal, self.held) = (Turn::Work, goal, Held::Nothing);
        Ok(party)
    }

    #[inline(never)]
    pub fn open_session(&mut self, session_key: &Key) {
        self.channel = Some(Channel::client(session_key));
        self.session_key = Some(session_key.clone());
    }

    /// Fails if no operation has ever been started, which must not pass for one that has succeeded.
    pub fn check_started(&self) -> Result<(), Status> {
        if self.idle() == Ok(Phase::Fresh) { Err(Status::WrongOrder) } else { Ok(()) }
    }

    /// What the caller is to do next.
    pub fn need(&self) -> Status {
        match self.table {
            None => Status::Ok,
            Some(_) if self.link.is_sending() => Status::WantWrite,
            Some(_) if self.link.wanted() > 0 => Status::WantRead,
            Some(_) => Status::Again,
        }
    }

    /// Computes one slice, if there is one to compute.
    #[inline(always)]
    pub fn step(&mut self) -> Result<(), Status> {
        if let (Some(table), Status::Again) = (self.table, self.need()) {
            // SAFETY: `begin` set the table for what it put in the slot.
            let result = unsafe { (table.advance)(self) };
            erase_stack(self.stack);
            result.map_err(Status::detailed)?;
        }
        Ok(())
    }

    pub fn outcome_is_unknown(&mut self) -> bool {
        // SAFETY: as in `step`.
        self.table.is_some_and(|table| unsafe { (table.outcome_is_unknown)(&mut self.slot) })
    }

    /// In seconds, if the last message was a refusal that says so.
    pub fn retry_after(&self) -> u32 {
        retry_after(self.link.message.message()).map_or(0, |wait| wait.as_secs() as u32)
    }

    #[inline(never)]
    fn send(&mut self) -> Result<(), Error> {
        if let Some(channel) = &mut self.channel {
            session::seal(channel, &mut self.link.message, &mut self.cx)?;
        }
        self.link.send();
        Ok(())
    }

    #[inline(never)]
    fn unseal(&mut self) -> Result<(), Error> {
        let Some(channel) = &mut self.channel else { return Ok(()) };
        session::open(channel, &mut self.link.message)
    }

    /// Forgets the operation, and the seed from which its secrets could be drawn again.
    #[inline(never)]
    fn end_operation(&mut self) {
        self.slot.erase();
        self.cx = sliced(self.cx.fork());
        (self.table, self.phase) = (None, self.goal);
    }
}

/// # Safety
/// As for `Slot::party`.
#[inline(never)]
unsafe fn advance<P: Operation>(connection: &mut Connection) -> Result<(), Error> {
    let turn = core::mem::replace(&mut connection.turn, Turn::Work);
    // SAFETY: the caller's promise.
    unsafe {
        match turn {
            Turn::Work if work::<P>(connection)? => {}
            Turn::Work => connection.turn = Turn::Next,
            Turn::Next => next::<P>(connection)?,
            Turn::Receive => receive::<P>(connection)?,
        }
    }
    Ok(())
}

// These three have the same condition. They are never inlined, so that none lies on another's frame.

#[inline(never)]
unsafe fn work<P: Party>(connection: &mut Connection) -> Result<bool, Error> {
    // SAFETY: the caller's promise.
    unsafe { connection.slot.party::<P>() }.work(&mut connection.cx)
}

#[inline(never)]
unsafe fn receive<P: Party>(connection: &mut Connection) -> Result<(), Error> {
    connection.unseal()?;
    let Connection { slot, link, cx, .. } = connection;
    // SAFETY: the caller's promise.
    unsafe { slot.party::<P>() }.receive(link.message.message(), cx)
}

#[inline(never)]
unsafe fn next<P: Operation>(connection: &mut Connection) -> Result<(), Error> {
    let Connection { slot, link, cx, turn, .. } = connection;
    // SAFETY: the caller's promise.
    match unsafe { slot.party::<P>() }.next(&mut link.message, cx) {
        Ok(Step::Send) => connection.send(),
        Ok(Step::Receive) => {
            *turn = Turn::Receive;
            link.receive();
            Ok(())
        }
        Ok(Step::Done(output)) => {
            connection.end_operation();
            P::finish(output, connection)
        }
        Err(error) => Err(error),
    }
}

/// # Safety
/// As for `Slot::party`.
unsafe fn is_unknown<P: Party>(slot: &mut Slot) -> bool {
    // SAFETY: the caller's promise.
    unsafe { slot.party::<P>() }.outcome_is_unknown()
}
