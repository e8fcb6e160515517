//! What an exchange gave and what it cost, for scripts and for people.

use std::time::Duration;

use indicatif::HumanCount;
use serde_json::{Map, Value};
use velu::link::Traffic;
use velu_core::opaque::Suite;
use velu_core::oprf::Evaluator;
use velu_device::{Cost, Unit};
use zeroize::Zeroizing;

use crate::output;

pub struct Report {
    /// The session key's fingerprint, in hex; empty after a registration.
    pub session: String,
    /// The answer to what was sent through the channel.
    pub reply: Option<String>,
    /// The ticket that a login has got, or the name that a resumption was told.
    pub attachment: Zeroizing<Vec<u8>>,
    pub traffic: Traffic,
    pub cost: Option<(Unit, Cost)>,
    pub elapsed: Duration,
    /// The bytes that are left once the OTs are prepared. Only a session has this.
    pub bytes_after_password: Option<u64>,
    /// The part of a device's count that went into preparing them.
    pub preparation_count: u64,
}

impl Report {
    /// A resumption has no evaluator.
    pub fn to_json(
        &self,
        (user, suite): (&str, Suite),
        evaluator: Option<Evaluator>,
    ) -> Map<String, Value> {
        let mut object = Map::from_iter([("ok".into(), true.into())]);
        object.insert("user".into(), user.into());
        object.insert("suite".into(), suite.name().into());
        if suite.prf_length().is_some() {
            object.insert("oprf".into(), evaluator.map(|evaluator| evaluator.to_string()).into());
        }
        object.extend(self.reply.clone().map(|reply| ("reply".into(), reply.into())));
        if !self.session.is_empty() {
            object.insert("session".into(), self.session.clone().into());
        }
        object.insert("bytes_sent".into(), self.traffic.bytes_sent.into());
        object.insert("bytes_received".into(), self.traffic.bytes_received.into());
        object.insert("round_trips".into(), self.traffic.round_trips.into());
        output::add_cost(&mut object, self.cost);
        if let Some(bytes) = self.bytes_after_password {
            object.insert("bytes_after_password".into(), bytes.into());
            object.extend(self.cost.map(|(unit, cost)| {
                let name = format!("{}_after_password", output::unit_name(unit));
                (name, (cost.count - self.preparation_count).into())
            }));
        }
        object
    }

    /// The session, any reply and the costs, as indented lines for people.
    pub fn session_and_costs(&self) -> String {
        let reply = self.reply.as_ref().map(|reply| format!("  reply    {reply:?}\n"));
        format!("  session  {}\n{}{}", self.session, reply.unwrap_or_default(), self.costs())
    }

    /// The costs, as indented lines for people.
    pub fn costs(&self) -> String {
        let Traffic { bytes_sent, bytes_received, round_trips, .. } = self.traffic;
        let mut text = format!(
            "  link     {} bytes sent, {} received, {round_trips} round trips\n  time     {:.2} s",
            HumanCount(bytes_sent),
            HumanCount(bytes_received),
            self.elapsed.as_secs_f64()
        );
        if let Some((unit, cost)) = self.cost {
            let emulated =
                if unit == Unit::Instructions { " (emulated; these are not cycles)" } else { "" };
            text += &format!(
                "\n  work     {} {}{emulated}",
                HumanCount(cost.count),
                output::unit_name(unit)
            );
            text += &format!("\n  stack    {} bytes", HumanCount(cost.stack_bytes.into()));
        }
        if let Some(bytes) =
            self.bytes_after_password.filter(|&bytes| bytes < bytes_sent + bytes_received)
        {
            text +=
                &format!("\nOnce the password is known, that leaves {} bytes", HumanCount(bytes));
            if let Some((unit, cost)) = self.cost {
                let count = HumanCount(cost.count - self.preparation_count);
                text += &format!(" and {count} {}", output::unit_name(unit));
            }
            text += ".";
        }
        text
    }
}
