//! The tables of `velu-core`'s group action, as Rust source.

use std::fmt::Display;

use num_bigint::BigUint;

use crate::class_group::{self, COUNT};
use crate::csidh::{Csidh, Limits};
use crate::files::{File, HEADER};
use crate::lattice::{BRANCHES, Lattice};
use crate::plan::Plan;
use crate::strategy::Strategy;
use crate::{chains, keys};

/// CSIDH-512's tables.
pub fn with_class_group(keys: &Plan, elements: &Plan, lattice: &Lattice) -> [File; 2] {
    let doc = format!("The plan for reduced class-group elements: {}.", summary(elements));
    let imports = "use crypto_bigint::U320;\nuse velu_asm::dots::Octet;";
    [
        action(keys, &plan("ELEMENT_PLAN", &doc, elements)),
        file("class_group", imports, &(class_group() + &reduction(lattice))),
    ]
}

/// A larger prime's tables.
pub fn without_class_group(keys: &Plan) -> File {
    let doc = "The plan for public exponents, which has every prime.";
    action(keys, &plan("PUBLIC_PLAN", doc, &Plan::for_every_prime(keys.csidh)))
}

fn action(keys: &Plan, other_plan: &str) -> File {
    let imports = "use super::prime::Prime;\nuse crate::csidh::plan::{Batch, Bounds, Plan};";
    let key_plan = plan("KEY_PLAN", &format!("The plan for fresh keys: {}.", summary(keys)), keys);
    let items = limits(keys.csidh) + &primes(keys.csidh) + &key_plan + &sampler(keys) + other_plan;
    file(&format!("csidh{}", keys.csidh.bits), imports, &items)
}

fn file(name: &str, imports: &str, items: &str) -> File {
    let text = format!("// {HEADER}\n\n{imports}\n\n{}\n", items.trim_end());
    File::new(&format!("core-nostd/src/csidh/tables/{name}.rs"), text)
}

fn inline(items: impl IntoIterator<Item = impl Display>) -> String {
    format!("[{}]", items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", "))
}

fn lines(indent: &str, items: impl IntoIterator<Item = impl Display>) -> String {
    format!(
        "[\n{}{indent}]",
        items.into_iter().map(|item| format!("{indent}    {item},\n")).collect::<String>()
    )
}

fn item(doc: &str, declaration: &str, value: impl Display) -> String {
    let doc: String = doc.lines().map(|line| format!("/// {line}\n")).collect();
    format!("{doc}pub(in crate::csidh) {declaration} = {value};\n\n")
}

fn limits(csidh: &Csidh) -> String {
    let Limits { batches, babies, giants } = csidh.limits;
    item("How many small primes there are.", "const COUNT: usize", csidh.primes.len())
        + &item("The most batches in a plan.", "const BATCHES: usize", batches)
        + &item("The most baby steps of √élu.", "const BABIES: usize", babies)
        + &item("The most giant steps of √élu.", "const GIANTS: usize", giants)
}

fn primes(csidh: &Csidh) -> String {
    let prime = |(value, chain): (&usize, &chains::Chain)| {
        format!("Prime {{ value: {value}, chain: {:#x}, length: {} }}", chain.bits, chain.length)
    };
    item(
        "The degrees of the isogenies, each with its shortest differential addition chain.",
        "static PRIMES: [Prime; COUNT]",
        lines("", csidh.primes.iter().zip(&csidh.chains).map(prime)),
    )
}

fn summary(plan: &Plan) -> String {
    let (isogenies, thousands) = (2 * plan.steps(), plan.cost(2048) / 1000.0);
    format!("{isogenies} isogenies, and about {thousands:.0},000 multiplications by the model")
}

fn plan(name: &str, doc: &str, plan: &Plan) -> String {
    let strategy = Strategy::best(plan.csidh, &plan.batches);
    let batches = plan.batches.iter().enumerate().map(|(k, batch)| {
        let (first, last, steps, babies) =
            (batch.first, batch.last, batch.steps, strategy.step(k).1);
        format!("Batch {{ first: {first}, last: {last}, steps: {steps}, babies: {babies} }}")
    });
    let all_bounds = plan.bounds().into_iter().map(|bounds| {
        format!(
            "Bounds {{ floor: {}, ceiling: {}, most: {} }}",
            bounds.floor, bounds.ceiling, bounds.most
        )
    });
    item(
        doc,
        &format!("static {name}: Plan"),
        format!(
            "Plan {{\n    batches: &{},\n    splits: &{},\n    bounds: &{},\n}}",
            lines("    ", batches),
            inline(&strategy.splits),
            lines("    ", all_bounds)
        ),
    )
}

fn sampler(plan: &Plan) -> String {
    let sampler = keys::Sampler::new(plan);
    let quality = sampler.quality();
    assert!(quality.collision_entropy >= plan.csidh.key_bits);
    item(
        &format!(
            "The key sampler's odds for each position from a prime's floor to its ceiling.\n\
             There are 2^{:.1} keys; the sampler has {:.1} bits of collision entropy and {:.1} of min-entropy.",
            keys::bits(plan),
            quality.collision_entropy,
            quality.min_entropy
        ),
        "static KEY_WEIGHTS: [&[u32]; COUNT]",
        lines("", sampler.weights.iter().map(|weights| format!("&{}", inline(weights)))),
    )
}

fn wide(value: &BigUint) -> String {
    format!("U320::from_be_hex(\"{value:080x}\")")
}

fn class_group() -> String {
    let (order, logarithms) = class_group::structure();
    item("The class number (CSI-FiSh).", "const ORDER: U320", wide(&order))
        + &item(
            "The logarithm of each prime's ideal to the base of the first (CSI-FiSh).",
            &format!("static LOGARITHMS: [U320; {COUNT}]"),
            lines("", logarithms.iter().map(wide)),
        )
}

fn reduction(lattice: &Lattice) -> String {
    let (mu, orthogonal) = lattice.orthogonalise();
    // The reduction works modulo 256, so no candidate may have an exponent outside an i8. Its
    // part along an orthogonal vector is at most 1/2, or 1 at a branch, plus a rounding error.
    let part = |j: usize| if j < COUNT - BRANCHES { 0.6 } else { 1.1 };
    let reach = |i: usize| (0..COUNT).map(|j| part(j) * orthogonal[j][i].abs()).sum::<f64>();
    assert!((0..COUNT).all(|i| reach(i) < 127.0));
    let fixed =
        |value: f64| i16::try_from((value * 32768.0).round() as i64).expect("a size-reduced basis");
    // The decisions take the basis from its last row to its first, and so do the tables.
    let column = |j: usize| {
        let mut entries: Vec<_> = (j + 1..COUNT).rev().map(|k| fixed(mu[k][j])).collect();
        entries.resize(entries.len().next_multiple_of(8), 0);
        format!("&{}", inline(entries.chunks(8).map(|octet| format!("Octet({})", inline(octet)))))
    };
    item(
        "How many decisions of the reduction take either of two planes.",
        "const BRANCHES: usize",
        BRANCHES,
    ) + &item(
        "A reduced basis of the relation lattice, from its last row to its first.",
        &format!("const BASIS: [[i8; {COUNT}]; {COUNT}]"),
        lines("", lattice.basis.iter().rev().map(inline)),
    ) + &item(
        "For each row, the parts of the rows above it along its Gram-Schmidt vector, times 2^15; then zeros.",
        &format!("static PROJECTIONS: [&[Octet]; {COUNT}]"),
        lines("", (0..COUNT).rev().map(column)),
    ) + &item(
        "The first ideal's coordinates in the basis, modulo 1, times 2^320.",
        &format!("static GENERATOR: [U320; {COUNT}]"),
        lines("", lattice.generator_coordinates(320).iter().rev().map(wide)),
    )
}
