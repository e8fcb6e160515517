//! The values that servers' and clients' options have in common.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use velu_core::opaque::Suite;
use velu_core::oprf::Evaluator;

/// Parses a suite's name.
pub fn suite() -> impl TypedValueParser<Value = Suite> {
    let names = Suite::ALL.iter().map(|suite| suite.name()).chain(["xwing"]);
    PossibleValuesParser::new(names).try_map(|name| name.parse())
}

/// Parses an evaluator's name, where `opus` stands for every window.
pub fn evaluators() -> impl TypedValueParser<Value = Vec<Evaluator>> {
    PossibleValuesParser::new(["ot", "opus", "opus-1", "opus-2", "opus-4"]).map(|name| {
        let named = |evaluator: &Evaluator| evaluator.to_string().starts_with(&name);
        Evaluator::ALL.iter().copied().filter(named).collect()
    })
}
