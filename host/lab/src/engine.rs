//! Where queries are computed: in this process, or on a device.

use velu_core::internal::aborted;
use velu_core::oprf::{Client, Evaluator, Server};
use velu_core::prf::{Input, Key};
use velu_core::{Context, Outbox, Secret};
use velu_device::{Agreement, Command, Cost, Query, Unit};
use velu_mpc::local;
use velu_mpc::oprf::{self, Method};
use velu_net::Loopback;

use crate::relay::Relay;
use crate::{Answer, Device, Error, Result};

/// Computes queries on a device if it has one, and adds up what they cost there.
pub struct Engine {
    pub(crate) device: Option<Device>,
    portable: bool,
    cx: Context<'static>,
    spent: Option<Cost>,
}

impl Engine {
    /// With `portable`, the field arithmetic is the portable twin and not the assembly.
    pub fn new(device: Option<Device>, portable: bool) -> Result<Self> {
        Query::select_backend(portable)?;
        Ok(Self { device, portable, cx: velu_net::context()?, spent: None })
    }

    /// The bytes of a query's answer.
    pub fn ask(&mut self, query: Query) -> Result<Vec<u8>> {
        if let Some(device) = &mut self.device {
            let answer = device.run(&Command::Query { query, portable: self.portable })?;
            return Ok(self.count(answer));
        }
        let mut outbox = Outbox::new();
        query.answer(&mut outbox, &mut self.cx)?;
        Ok(outbox.message()[1..].to_vec())
    }

    pub(crate) fn agree(&mut self, agreement: Agreement) -> Result<Vec<u8>> {
        if let Some(device) = &mut self.device {
            let answer = device.run(&Command::Agreement { agreement, portable: self.portable })?;
            return Ok(self.count(answer));
        }
        let mut outbox = Outbox::new();
        agreement.answer(&mut outbox, &mut self.cx)?;
        Ok(outbox.message()[1..].to_vec())
    }

    /// Runs both halves of an OPRF. The server's is always in this process.
    pub(crate) fn evaluate_obliviously(
        &mut self,
        seed: Secret<32>,
        input: Input,
        evaluator: Evaluator,
    ) -> Result<Vec<u8>> {
        let mut server =
            Loopback::new(Server::new(Key::new(seed, input.length()), ()), self.cx.fork());
        if let Some(device) = &mut self.device {
            let command = Command::Oprf { evaluator, input, portable: self.portable };
            let answer = device.relay(&command, &mut Relay(&mut server))?;
            return Ok(self.count(answer));
        }
        let mut client = Client::new(input, evaluator, &mut self.cx)?;
        Ok(velu_net::run(&mut client, &mut server, &mut self.cx)?.curve().as_bytes().to_vec())
    }

    /// Runs both halves of NR-OT on BFV, which no device can.
    pub(crate) fn evaluate_over_bfv(&mut self, seed: Secret<32>, input: Input) -> Result<Vec<u8>> {
        if self.device.is_some() {
            return Err(aborted("`ot-bfv` runs only on a host").into());
        }
        let (key, inputs, cx) = (Key::new(seed, input.length()), [input], &mut self.cx);
        let client = oprf::client(Method::OtBfv, &inputs, cx);
        let (values, ..) = local::run(client, oprf::server(Method::OtBfv, &key, 1, cx), cx)?;
        Ok(values[0].curve().as_bytes().to_vec())
    }

    pub(crate) fn device(&mut self) -> Result<&mut Device> {
        self.device.as_mut().ok_or_else(|| Error::Request("this needs a device".into()))
    }

    /// The device's work since the last call, and its peak stack.
    pub fn take_cost(&mut self) -> Option<(Unit, Cost)> {
        self.device.as_ref().map(Device::unit).zip(self.spent.take())
    }

    /// Adds an answer's cost to what has been spent, and gives its result.
    pub(crate) fn count(&mut self, answer: Answer) -> Vec<u8> {
        let spent = self.spent.get_or_insert_default();
        spent.count = spent.count.saturating_add(answer.cost.count);
        spent.stack_bytes = spent.stack_bytes.max(answer.cost.stack_bytes);
        answer.result
    }
}
