//! Reduces the relation lattice with the `fplll` program (Debian: `fplll-tools`).

use std::io::{self, Write};
use std::process::{Command, Stdio};

use num_bigint::BigUint;

use crate::class_group::{self, COUNT};
use crate::lattice::{self, Lattice, SCALE};

fn fplll(arguments: &str, matrix: &str) -> io::Result<String> {
    let mut child = Command::new("fplll")
        .args(arguments.split(' '))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        // It calls reaching the limit on tours a failure, and still gives the basis.
        .stderr(Stdio::null())
        .spawn()
        .map_err(|error| {
            io::Error::other(format!("cannot run fplll ({error}); install fplll-tools"))
        })?;
    child.stdin.take().expect("a pipe").write_all(matrix.as_bytes())?;
    let output = child.wait_with_output()?.stdout;
    if output.is_empty() {
        return Err(io::Error::other(format!("fplll {arguments} gave no basis")));
    }
    Ok(String::from_utf8_lossy(&output).into_owned())
}

/// How many tours of the last block size are tried. Each leaves a basis a little better or worse.
const TOURS: usize = 24;

/// The reduced basis with the highest `score`.
pub fn reduce(weights: &[i64], score: impl Fn(&Lattice) -> f64) -> io::Result<Lattice> {
    // The relations are spanned by (order, 0, …) and by each ideal less its power of the first.
    let ((order, logarithms), forms) = (class_group::structure(), lattice::forms(weights));
    let row = |k: usize| {
        let first = if k == 0 { order.clone() } else { &order - &logarithms[k] };
        let entry = |form: &Vec<i64>| -> BigUint {
            &first * form[0] as u64 + if k == 0 { 0 } else { form[k] as u64 }
        };
        format!(
            "[{}]",
            forms.iter().map(|form| entry(form).to_string()).collect::<Vec<_>>().join(" ")
        )
    };
    let parse = |matrix: &str| {
        let words = matrix.split(['[', ']', ' ', '\n']).filter_map(|word| word.parse().ok());
        let entries: Vec<i64> = words.collect();
        let unweighted = |row: &[i64]| {
            row.iter().zip(weights).map(|(entry, weight)| entry / (SCALE * weight)).collect()
        };
        Lattice {
            weights: weights.to_vec(),
            basis: entries.chunks(forms.len()).map(unweighted).collect(),
        }
    };
    let bkz = |matrix: &str, block: usize, tours: usize| {
        fplll(&format!("-a bkz -b {block} -s default.json -bkzmaxloops {tours}"), matrix)
    };

    let mut matrix = fplll("-a lll", &format!("[{}]", (0..COUNT).map(row).collect::<String>()))?;
    for block in [20, 30, 40, 50, 56] {
        matrix = bkz(&matrix, block, 8)?;
    }
    let mut best = (0.0, parse(&matrix));
    for _ in 0..TOURS {
        matrix = bkz(&matrix, 62, 1)?;
        let lattice = parse(&matrix);
        let score = score(&lattice);
        eprintln!("{score:.4} of the candidates fit");
        if score > best.0 {
            best = (score, lattice);
        }
    }
    Ok(best.1)
}
