//! The self-test's known answers.

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use crate::engine::Engine;
use crate::eval;

/// `tests/scripts/against_highctidh.py` holds those that name highctidh to it.
const CASES: &str = include_str!("answers.jsonl");

/// A query of `velu eval`.
#[derive(Deserialize)]
pub struct Case {
    pub name: String,
    /// The benchmark that does the same work.
    pub benchmark: Option<String>,
    /// Whose result it must have.
    source: String,
    query: Value,
    /// Without one, the host's.
    result: Option<Value>,
}

pub fn cases() -> Vec<Case> {
    CASES.lines().map(|line| serde_json::from_str(line).expect("a test reads each")).collect()
}

impl Case {
    pub fn check(&self, engine: &mut Engine) -> Result<String> {
        let query = self.query.to_string();
        let got = eval::answer(query.as_bytes(), engine)?;
        let expected = match &self.result {
            Some(result) => result.clone(),
            None => eval::answer(query.as_bytes(), &mut Engine::new(None, false)?)?,
        };
        ensure!(got == expected, "the board gives {got}, and {} gives {expected}", self.source);
        Ok(format!("as {} gives", self.source))
    }
}

#[test]
fn the_host_gives_each_answer_and_each_benchmark_exists() {
    for case in cases() {
        case.check(&mut Engine::new(None, false).unwrap()).unwrap();
        assert!(case.benchmark.is_none_or(|name| crate::bench::cases().any(|it| it.name == name)));
    }
}
