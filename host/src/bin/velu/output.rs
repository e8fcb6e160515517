//! What commands print.

use serde_json::{Map, Value};
use velu_device::{Cost, Unit};
pub use velu_server::internal::output::{failure_with, line, note};

pub fn unit_name(unit: Unit) -> &'static str {
    match unit {
        Unit::Instructions => "instructions",
        Unit::Cycles => "cycles",
    }
}

/// Adds a device's cost to a JSON object, under the name of its unit.
pub fn add_cost(object: &mut Map<String, Value>, cost: Option<(Unit, Cost)>) {
    if let Some((unit, cost)) = cost {
        object.insert(unit_name(unit).into(), cost.count.into());
        object.insert("stack_bytes".into(), cost.stack_bytes.into());
    }
}
