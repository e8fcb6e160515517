//! The benchmarks of oblivious transfer, garbling and set intersection. Both parties run in this
//! process, and but for TCP's benchmark one after the other and without frames.

use std::fmt::Write;
use std::fs;
use std::hint::black_box;
use std::net::TcpListener;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use rustix::time::{ClockId, clock_gettime};
use velu_bench::Sample;
use velu_core::Context;
use velu_mpc::Routine;
use velu_mpc::internal::routine;
use velu_mpc::local::{self, Tally};
use velu_mpc::ot::{self, Batch, Offer, Selection, extension, ml_kem};
use velu_mpc::yao::{self, BaseOt, Circuit, Number};
use velu_net::Connection;
use velu_psi::internal::service_of_random_tags;
use velu_psi::{Item, Kind, Layout, List, Oprf, Policy, Prf, Service, Shard, Store, client};

use super::case::{Case, case};
use super::runner::Bench;

const fn on_host(
    name: &'static str,
    what: &'static str,
    run: fn(&mut Bench) -> Result<Sample>,
) -> Case {
    let mut case = case(name, what, run);
    (case.slow, case.host_only) = (true, true);
    case
}

pub static CASES: &[Case] = &[
    #[cfg(feature = "seal")]
    on_host(
        "ot-bfv-9",
        "512 OTs of 256 bits on BFV, with the set-up; the floor is the time in SEAL",
        |_| bfv(1 << 9),
    ),
    #[cfg(feature = "seal")]
    on_host("ot-bfv-20", "The same for 2^20 OTs", |_| bfv(1 << 20)),
    on_host("ot-extension-20", "2^20 OTs of 256 bits by extension, with the base OTs", |_| {
        transfer::<extension::Sender<ml_kem::Receiver>, extension::Receiver<ml_kem::Sender>>(
            1 << 20,
        )
    }),
    on_host(
        "garble-100",
        "The garbler of 100 circuits with AES's gate counts; the floor is its AES-256",
        |_| garble(100),
    ),
    on_host("garble-1000", "The same for 1,000", |_| garble(1000)),
    on_host(
        "garble-tcp-1000",
        "Both parties' processor time for those over TCP; the floor is the same without a link",
        |_| garble_over_tcp(1000),
    ),
    on_host("psi-setup-5", "Each item of a PSI set-up of 2^5, on every core", |_| {
        set_up(Prf::Isogeny, 1 << 5)
    }),
    on_host("psi-setup-10", "The same for 2^10", |_| set_up(Prf::Isogeny, 1 << 10)),
    on_host("psi-setup-ecnr-10", "The same for `ecnr`", |_| set_up(Prf::Ecnr, 1 << 10)),
    on_host("psi-ot-5", "Each item of a query of 2^5 over `ot`, against 2^10", |_| {
        query(Oprf::Ot, 1 << 5, 1 << 10)
    }),
    on_host("psi-ot-5-large", "The same against 2^20", |_| query(Oprf::Ot, 1 << 5, 1 << 20)),
    on_host("psi-ot-10", "The same for 2^10, against 2^10", |_| query(Oprf::Ot, 1 << 10, 1 << 10)),
    #[cfg(feature = "seal")]
    on_host("psi-ot-bfv-5", "The same for 2^5 over `ot-bfv`", |_| {
        query(Oprf::OtBfv, 1 << 5, 1 << 10)
    }),
    on_host("psi-opus-0", "The same for one item over `opus`", |_| query(Oprf::Opus, 1, 1 << 10)),
    on_host("psi-opus-5", "The same for 2^5 over `opus`", |_| query(Oprf::Opus, 1 << 5, 1 << 10)),
    on_host("psi-ecnr-10", "The same for 2^10 over `ecnr`", |_| {
        query(Oprf::Ecnr, 1 << 10, 1 << 10)
    }),
];

fn nanoseconds(time: Duration) -> f64 {
    time.as_nanos() as f64
}

/// Runs an exchange. The cost is both parties' time; the memory is measured only on Linux.
fn exchange<A, B>(
    first: Routine<A>,
    second: Routine<B>,
    cx: &mut Context,
) -> Result<(Sample, Tally)> {
    let reset = fs::write("/proc/self/clear_refs", "5");
    let start = Instant::now();
    let (.., tally) = local::run(first, second, cx)?;
    let cost = nanoseconds(start.elapsed());
    let status = reset.and_then(|()| fs::read_to_string("/proc/self/status")).unwrap_or_default();
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB")?.trim().parse().ok());
    let (link, memory_bytes) =
        (Some((tally.bytes, tally.round_trips)), peak.map(|kib: u64| kib << 10));
    Ok((Sample { cost, link, memory_bytes, ..Sample::default() }, tally))
}

/// Messages and choices that take no memory. Each delivery is checked.
struct Pattern {
    salt: u64,
    delivered: usize,
}

impl Offer for Pattern {
    fn message(&self, transfer: usize, choice: u32, message: &mut [u8]) {
        let word = self.salt ^ (2 * transfer as u64 + u64::from(choice));
        message.copy_from_slice([word.to_le_bytes(); 4].as_flattened());
    }
}

impl Selection for Pattern {
    fn choice(&self, transfer: usize) -> u32 {
        (self.salt.wrapping_mul(transfer as u64) >> 63) as u32
    }

    fn accept(&mut self, transfer: usize, message: &[u8]) {
        let mut expected = [0; 32];
        self.message(transfer, self.choice(transfer), &mut expected);
        self.delivered += usize::from(message.first_chunk() == Some(&expected));
    }
}

fn transfer<S: ot::Sender, R: ot::Receiver>(transfers: usize) -> Result<Sample> {
    let cx = &mut velu_net::context()?;
    let (batch, salt) = (
        Batch { session: cx.nonce(), transfers, message_bytes: 32 },
        u64::from_le_bytes(cx.nonce()),
    );
    let [offer, mut selection] = [(); 2].map(|()| Pattern { salt, delivered: 0 });
    let (sample, _) = exchange(
        ot::receiver::<R>(batch, &mut selection, cx),
        ot::sender::<S>(batch, &offer, cx),
        cx,
    )?;
    (selection.delivered == transfers)
        .then_some(sample)
        .context("an OT delivered the wrong message")
}

#[cfg(feature = "seal")]
fn bfv(transfers: usize) -> Result<Sample> {
    let before = velu_mpc::internal::time_inside();
    let sample = transfer::<ot::bfv::Sender, ot::bfv::Receiver>(transfers)?;
    Ok(Sample { floor: Some(nanoseconds(velu_mpc::internal::time_inside() - before)), ..sample })
}

/// The gates of the paper's AES-128 circuit.
const GATES: [(&str, usize); 3] = [("AND", 6800), ("XOR", 25_124), ("INV", 1692)];

/// A circuit of [`GATES`] in a random order, each on two of the last 1,000 wires.
fn circuit(cx: &mut Context) -> Result<Circuit> {
    let mut names: Vec<_> = GATES.iter().flat_map(|&(name, count)| [name].repeat(count)).collect();
    names.sort_by_cached_key(|_| cx.nonce::<8>());
    let mut text = format!("{} {}\n2 128 128\n1 128\n", names.len(), 256 + names.len());
    for (out, name) in (256..).zip(names) {
        let [a, b] = [(); 2].map(|()| out - 1 - usize::from_le_bytes(cx.nonce()) % out.min(1000));
        match name {
            "INV" => writeln!(text, "1 1 {a} {out} {name}")?,
            _ => writeln!(text, "2 1 {a} {b} {out} {name}")?,
        }
    }
    Ok(text.parse()?)
}

fn inputs(instances: usize, cx: &mut Context) -> Vec<Number> {
    let number = |_| Number::from_bits(cx.nonce::<128>().into_iter().map(|byte| byte < 128));
    (0..instances).map(number).collect()
}

/// The time that the work takes of all this process's threads, the kernel's share included.
fn processor_time(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let now = || Duration::try_from(clock_gettime(ClockId::ProcessCPUTime));
    let start = now()?;
    work()?;
    Ok(nanoseconds(now()? - start))
}

fn garble_over_tcp(instances: usize) -> Result<Sample> {
    // The two ways take turns, so that a machine whose speed drifts affects both alike.
    const TURNS: usize = 10;
    let cx = &mut velu_net::context()?;
    let (circuit, inputs) = (circuit(cx)?, inputs(instances / TURNS, cx));
    let garbler = |cx: &mut Context| yao::garbler(&circuit, &inputs, BaseOt::MlKem, cx);
    let evaluator = |cx: &mut Context| yao::evaluator(&circuit, &inputs, BaseOt::MlKem, cx);
    let (listener, mut floor, mut cost) = (TcpListener::bind("127.0.0.1:0")?, 0.0, 0.0);
    for _ in 0..TURNS {
        floor += processor_time(|| Ok(local::run(evaluator(cx), garbler(cx), cx).map(drop)?))?;

        let near = Connection::open(&listener.local_addr()?.to_string())?;
        let (far, mut far_cx) = (Connection::accept(listener.accept()?.0)?, cx.fork());
        let garble = move || run_batched(garbler(&mut far_cx), far, &mut far_cx);
        cost += processor_time(|| {
            thread::scope(|scope| {
                let garbling = scope.spawn(garble);
                run_batched(evaluator(cx), near, cx)?;
                garbling.join().ok().context("the garbler failed")?
            })
        })?;
    }
    Ok(Sample { cost, floor: Some(floor), ..Sample::default() })
}

fn run_batched<T>(mut party: Routine<T>, mut link: Connection, cx: &mut Context) -> Result<()> {
    link.batch();
    velu_net::run(&mut party, &mut link, cx)?;
    Ok(link.flush()?)
}

fn garble(instances: usize) -> Result<Sample> {
    let cx = &mut velu_net::context()?;
    let (circuit, inputs) = (circuit(cx)?, inputs(instances, cx));
    let evaluator = yao::evaluator(&circuit, &inputs, BaseOt::MlKem, cx);
    let (sample, tally) =
        exchange(evaluator, yao::garbler(&circuit, &inputs, BaseOt::MlKem, cx), cx)?;

    // Each table takes four key schedules, four blocks under each, and two blocks for a new label.
    let (keys, tables) = ([(); 4].map(|()| cx.nonce()), instances * (GATES[0].1 + GATES[1].1));
    let (mut blocks, mut labels) = ([[[0; 16]; 4]; 4], [[0; 16]; 64]);
    let (mut generator, start) = (velu_aes::Generator::new(&keys[0]), Instant::now());
    velu_aes::accelerated(
        #[inline(always)]
        || {
            for _ in 0..tables / 32 {
                generator.fill(black_box(&mut labels));
                (0..32).for_each(|_| {
                    velu_aes::encrypt_under_each(black_box(keys.each_ref()), black_box(&mut blocks))
                });
            }
        },
    );
    Ok(Sample {
        cost: nanoseconds(tally.times[1]),
        floor: Some(nanoseconds(start.elapsed())),
        ..sample
    })
}

fn items(count: usize, cx: &mut Context) -> Result<Vec<Item>> {
    let text: String = (0..count).map(|_| hex::encode(cx.nonce::<10>()) + "\n").collect();
    Ok(List::parse(text.as_bytes(), Layout::List)?.items(Kind::Text, None)?)
}

fn offering(oprf: Oprf) -> Policy {
    let mut policy = Policy::default();
    policy.oprfs = vec![oprf];
    policy
}

/// Times a set-up, from a new folder to a filter.
fn set_up(prf: Prf, count: usize) -> Result<Sample> {
    let (cx, folder) = (&mut velu_net::context()?, tempfile::tempdir()?);
    let (items, start) = (items(count, cx)?, Instant::now());
    let mut store = Store::open(folder.path(), cx)?;
    store.evaluate_vartime(prf, &items, Shard::WHOLE, |_| {}, cx)?;
    Service::new(
        &mut store,
        &items,
        offering(if prf == Prf::Ecnr { Oprf::Ecnr } else { Oprf::Ot }),
        cx,
    )?;
    Ok(Sample { cost: nanoseconds(start.elapsed()) / count as f64, ..Sample::default() })
}

/// Times a query by a client that has the filter from an earlier, empty query.
fn query(oprf: Oprf, count: usize, tags: usize) -> Result<Sample> {
    let cx = &mut velu_net::context()?;
    let service =
        service_of_random_tags(tags, offering(oprf), cx).context("the filter is too large")?;
    let (items, mut cached, mut sample) = (items(count, cx)?, None, Sample::default());
    for items in [&[], &items[..]] {
        let client = routine(cx, async |link| {
            let cx = &mut link.cx.fork();
            let terms = link.run(client::greet(oprf, cx)).await?;
            let (snapshot, _) = link.run(client::fetch(cached.take(), cx)).await?;
            link.run(client::query(&terms, cached.insert(snapshot), items, cx)).await.map(drop)
        });
        (sample, _) = exchange(client, service.answer([127, 0, 0, 1].into(), cx), cx)?;
    }
    Ok(Sample { cost: sample.cost / count as f64, ..sample })
}
