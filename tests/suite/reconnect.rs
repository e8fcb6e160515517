//! The reconnecting driver against a real server, blocking and async; and the trigger pin.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::convert::Infallible;
use std::net::TcpStream;
use std::pin::pin;
use std::task::{Poll, Waker};
use std::time::Duration;

use embedded_io::{ErrorKind, ErrorType};
use velu_core::channel::MAX_DATA;
use velu_core::internal::Compose;
use velu_core::opaque::Ticket;
use velu_core::oprf::Evaluator;
use velu_core::wire::{Encoder, Kind};
use velu_core::{Outbox, Refusal};
use velu_firmware::reconnect::{
    Connect, ConnectAsync, Driver, InMemory, NotStored, Stopped, Storage,
};
use velu_firmware::{Buffers, Error, Trigger};

use crate::support::{Backend, Served, admin, quick};

/// What becomes of a connection.
#[derive(Clone)]
enum Fate {
    Unreachable,
    /// It closes before the server has said anything.
    Cut,
    /// Someone on the link answers with this.
    Forged(Vec<u8>),
}

fn forged(refusal: Refusal, rest: &[u8]) -> Fate {
    let mut outbox = Outbox::new();
    outbox.start(Kind::Refusal).put(&[refusal as u8]).put(rest);
    Fate::Forged(Encoder::new().encode(outbox.message()).unwrap().into())
}

/// Reaches the server once its fates are used up.
struct Network {
    address: String,
    fates: VecDeque<Fate>,
    connections: usize,
}

enum Stream {
    Real(TcpStream),
    Played(VecDeque<u8>),
}

impl Network {
    fn open(&mut self) -> Result<Stream, ErrorKind> {
        self.connections += 1;
        Ok(match self.fates.pop_front() {
            Some(Fate::Unreachable) => return Err(ErrorKind::ConnectionRefused),
            Some(Fate::Cut) => Stream::Played([].into()),
            Some(Fate::Forged(bytes)) => Stream::Played(bytes.into()),
            None => Stream::Real(TcpStream::connect(&self.address).unwrap()),
        })
    }
}

impl Connect for Network {
    type Error = ErrorKind;

    fn connect(
        &mut self,
    ) -> Result<impl embedded_io::Read + embedded_io::Write<Error = ErrorKind>, ErrorKind> {
        self.open()
    }
}

impl ConnectAsync for Network {
    type Error = ErrorKind;

    async fn connect(
        &mut self,
    ) -> Result<impl embedded_io_async::Read + embedded_io_async::Write<Error = ErrorKind>, ErrorKind>
    {
        self.open()
    }
}

impl ErrorType for Stream {
    type Error = ErrorKind;
}

impl embedded_io::Read for Stream {
    fn read(&mut self, bytes: &mut [u8]) -> Result<usize, ErrorKind> {
        match self {
            Self::Real(socket) => std::io::Read::read(socket, bytes),
            Self::Played(played) => std::io::Read::read(played, bytes),
        }
        .or(Err(ErrorKind::Other))
    }
}

impl embedded_io::Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        let Self::Real(socket) = self else { return Ok(bytes.len()) };
        std::io::Write::write(socket, bytes).or(Err(ErrorKind::Other))
    }

    fn flush(&mut self) -> Result<(), ErrorKind> {
        Ok(())
    }
}

impl embedded_io_async::Read for Stream {
    async fn read(&mut self, bytes: &mut [u8]) -> Result<usize, ErrorKind> {
        embedded_io::Read::read(self, bytes)
    }
}

impl embedded_io_async::Write for Stream {
    async fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        embedded_io::Write::write(self, bytes)
    }

    async fn flush(&mut self) -> Result<(), ErrorKind> {
        Ok(())
    }
}

/// The waits in milliseconds, none of which is really waited.
#[derive(Default)]
struct Waits(Vec<u32>);

impl embedded_hal::delay::DelayNs for Waits {
    fn delay_ns(&mut self, _: u32) {
        unreachable!()
    }

    fn delay_ms(&mut self, ms: u32) {
        self.0.extend((ms > 0).then_some(ms));
    }
}

impl embedded_hal_async::delay::DelayNs for Waits {
    async fn delay_ns(&mut self, _: u32) {
        unreachable!()
    }

    async fn delay_ms(&mut self, ms: u32) {
        embedded_hal::delay::DelayNs::delay_ms(self, ms);
    }
}

#[derive(Default)]
struct Flash {
    memory: InMemory,
    is_worn_out: bool,
    writes: usize,
}

impl Flash {
    fn write(&mut self) -> Result<&mut InMemory, NotStored> {
        self.writes += 1;
        if self.is_worn_out { Err(NotStored) } else { Ok(&mut self.memory) }
    }
}

impl Storage for Flash {
    fn ticket(&mut self) -> Option<Ticket> {
        self.memory.ticket()
    }

    fn store_ticket(&mut self, ticket: &Ticket) -> Result<(), NotStored> {
        self.write()?.store_ticket(ticket)
    }

    fn failures_end(&mut self) -> Duration {
        self.memory.failures_end()
    }

    fn store_failures_end(&mut self, time: Duration) -> Result<(), NotStored> {
        self.write()?.store_failures_end(time)
    }
}

struct Device {
    driver: Driver<Network, Waits, Flash>,
    is_async: bool,
    now: Duration,
}

impl Device {
    /// Says whether it resumed. The count of connections and the waits start afresh.
    fn send(&mut self, request: &[u8], fates: &[Fate]) -> Result<bool, Stopped<ErrorKind>> {
        let Self { driver, now, .. } = self;
        (driver.network.fates, driver.network.connections) = (fates.to_vec().into(), 0);
        driver.delay.0.clear();
        let (reply, buffers, cx) =
            (&mut [0; 64], &mut Buffers::new(), &mut velu::context().unwrap());
        let delivered = if self.is_async {
            let mut future = pin!(driver.send_async(request, reply, *now, buffers, cx));
            loop {
                let task = &mut std::task::Context::from_waker(Waker::noop());
                if let Poll::Ready(result) = future.as_mut().poll(task) {
                    break result;
                }
            }
        } else {
            driver.send(request, reply, *now, buffers, cx)
        };
        assert!(!cx.set_sliced(false));
        delivered.map(|delivered| {
            assert_eq!(delivered.reply, request);
            delivered.resumed
        })
    }

    fn report(&mut self, fates: &[Fate]) -> (Result<bool, Stopped<ErrorKind>>, usize) {
        (self.send(b"21.5", fates), self.driver.network.connections)
    }
}

fn with_each_driver(options: &[&str], test: impl Fn(&mut Device, &std::path::Path)) {
    let backend = Backend::start(&[]);
    let url = format!("http://127.0.0.1:{}/", backend.1);
    for is_async in [false, true] {
        let (served, folder) = Served::quick(&[&["--forward", &url], options].concat());
        let network = Network { address: served.address.clone(), fates: [].into(), connections: 0 };
        let (waits, flash) = Default::default();
        let driver = Driver::new(network, waits, flash, quick("alice", "secret"), Evaluator::Ot);
        test(&mut Device { driver, is_async, now: HOUR * 1000 }, folder.path());
    }
}

const HOUR: Duration = Duration::from_secs(3600);

#[test]
fn it_resumes_until_its_ticket_ends() {
    with_each_driver(&[], |device, data| {
        assert_eq!(device.report(&[]), (Ok(false), 1));
        let writes = device.driver.storage.writes;
        assert_eq!(device.report(&[]), (Ok(true), 1));
        assert_eq!(device.driver.storage.writes, writes);

        admin(data, &["user", "revoke", "alice"]).text();
        assert_eq!(device.report(&[]), (Ok(false), 2));
        assert!(device.driver.delay.0.is_empty());
        assert_eq!(device.report(&[]), (Ok(true), 1));
        // A forged refusal and a login that is cut do not cost it the ticket.
        assert_eq!(device.report(&[forged(Refusal::BadTicket, &[]), Fate::Cut]), (Ok(true), 3));
    });
}

#[test]
fn it_does_without_tickets_where_there_are_none() {
    with_each_driver(&["--ticket-lifetime", "0s"], |device, _| {
        for _ in 0..2 {
            assert_eq!(device.report(&[]), (Ok(false), 2));
            (0..6).for_each(|_| assert_eq!(device.report(&[]), (Ok(false), 1)));
            device.now += HOUR * 24;
        }
    });
}

#[test]
fn it_backs_off_and_gives_up() {
    with_each_driver(&[], |device, _| {
        device.driver.limits.longest_wait = Duration::from_secs(20);
        let unreachable = Stopped::GaveUp(Error::Io(ErrorKind::ConnectionRefused));
        assert_eq!(device.report(&vec![Fate::Unreachable; 6]), (Err(unreachable), 6));
        let waits = &device.driver.delay.0;
        let wholes = [2000, 4000, 8000, 16_000, 20_000];
        assert!(waits.len() == 5 && *waits != wholes, "{waits:?}");
        assert!(waits.iter().zip(wholes).all(|(wait, whole)| (whole / 2..=whole).contains(wait)));
        // No login was begun.
        assert_eq!(device.driver.storage.writes, 0);

        let throttled = |seconds: u32| [forged(Refusal::Throttled, &seconds.to_le_bytes())];
        assert_eq!(device.report(&throttled(20)), (Ok(false), 2));
        assert_eq!(device.driver.delay.0, [20_000]);
        assert!(matches!(device.report(&throttled(21)), (Err(Stopped::GaveUp(_)), 1)));
    });
}

#[test]
fn it_stops_at_what_no_retry_would_mend() {
    let failed = |error: velu_core::Error| Err(Stopped::Failed(error.into()));
    with_each_driver(&[], |device, _| {
        assert_eq!(device.send(&[0; MAX_DATA + 1], &[]), failed(velu_core::Error::TooLong("data")));
        assert_eq!(device.driver.network.connections, 0);
        let locked = velu_core::Error::Refused(Refusal::Locked);
        assert_eq!(device.report(&[forged(Refusal::Locked, &[])]), (failed(locked), 1));

        device.driver.credentials = quick("alice", "wrong");
        assert_eq!(device.report(&[]), (failed(velu_core::Error::Denied), 1));
        device.driver.credentials = quick("alice", "secret");
        device.driver.storage.is_worn_out = true;
        assert_eq!(device.report(&[]), (Err(Stopped::NotStored), 1));
        device.driver.storage.is_worn_out = false;
        assert_eq!(device.send(&[0; 65], &[]), failed(velu_core::Error::TooLong("reply")));
    });
}

#[test]
fn a_false_server_gets_five_logins_and_then_one_an_hour() {
    with_each_driver(&[], |device, _| {
        assert_eq!(device.report(&[]), (Ok(false), 1));
        let trap: Vec<_> =
            (0..9).flat_map(|_| [forged(Refusal::BadTicket, &[]), Fate::Cut]).collect();
        let spring = |device: &mut Device| {
            let (Err(Stopped::LoginsSpent(wait)), connections) = device.report(&trap) else {
                panic!()
            };
            assert!(wait <= HOUR);
            connections / 2
        };
        assert_eq!([spring(device), spring(device)], [5, 0]);
        assert_eq!(device.report(&[]), (Ok(true), 1));
        device.now += HOUR * 2;
        assert_eq!(spring(device), 2);

        // A clock that starts again does not lift the limit, and takes one interval to recover.
        device.now = Duration::ZERO;
        assert_eq!(spring(device), 0);
        device.now = HOUR;
        assert_eq!(device.report(&trap[..1]), (Ok(false), 2));
        // Letting a login through wins back no guess.
        assert_eq!(spring(device), 1);
    });
}

#[test]
fn the_trigger_is_high_only_around_the_operation() {
    struct Pin<'a>(&'a RefCell<String>);

    impl embedded_hal::digital::ErrorType for Pin<'_> {
        type Error = Infallible;
    }

    impl embedded_hal::digital::OutputPin for Pin<'_> {
        fn set_low(&mut self) -> Result<(), Infallible> {
            self.0.borrow_mut().push('_');
            Ok(())
        }

        fn set_high(&mut self) -> Result<(), Infallible> {
            self.0.borrow_mut().push('^');
            Ok(())
        }
    }

    let trace = RefCell::new(String::new());
    let mut trigger = Trigger::new(Pin(&trace)).unwrap();
    assert_eq!(trigger.around(|| trace.borrow().clone()).as_deref(), Ok("_^"));
    assert_eq!(*trace.borrow(), "_^_");
}
