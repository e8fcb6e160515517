//! Where queries are computed: in this process, or on a device.

use velu::Result;
use velu::link::{self, Loopback, Transport};
use velu::oprf::{Pool, Server};
use velu_core::internal::aborted;
use velu_core::oprf::{Client, Evaluator};
use velu_core::prf::{Input, Key};
use velu_core::{Context, Outbox, Secret};
use velu_device::{Agreement, Command, Cost, Query, Unit};
use velu_lab::Device;
use velu_mpc::local;
use velu_mpc::oprf::{self, Method};

pub struct Engine {
    pub device: Option<Device>,
    portable: bool,
    cx: Context<'static>,
    spent: Option<Cost>,
}

impl Engine {
    pub fn new(device: Option<Device>, portable: bool) -> Result<Self> {
        Query::select_backend(portable)?;
        Ok(Self { device, portable, cx: velu::context()?, spent: None })
    }

    pub fn ask(&mut self, query: Query) -> Result<Vec<u8>> {
        if let Some(device) = &mut self.device {
            return run(
                device,
                &Command::Query { query, portable: self.portable },
                None,
                &mut self.spent,
            );
        }
        let mut outbox = Outbox::new();
        query.answer(&mut outbox, &mut self.cx)?;
        Ok(outbox.message()[1..].to_vec())
    }

    pub fn agree(&mut self, agreement: Agreement) -> Result<Vec<u8>> {
        if let Some(device) = &mut self.device {
            let command = Command::Agreement { agreement, portable: self.portable };
            return run(device, &command, None, &mut self.spent);
        }
        let mut outbox = Outbox::new();
        agreement.answer(&mut outbox, &mut self.cx)?;
        Ok(outbox.message()[1..].to_vec())
    }

    /// Runs both halves of an OPRF. The server's is always in this process.
    pub fn evaluate_obliviously(
        &mut self,
        seed: Secret<32>,
        input: Input,
        evaluator: Evaluator,
    ) -> Result<Vec<u8>> {
        let mut server = Loopback::new(
            Server::new(Key::new(seed, input.length()), Pool::empty()),
            self.cx.fork(),
        );
        if let Some(device) = &mut self.device {
            return run(
                device,
                &Command::Oprf { evaluator, input, portable: self.portable },
                Some(&mut server),
                &mut self.spent,
            );
        }
        let mut client = Client::new(input, evaluator, &mut self.cx)?;
        Ok(link::run(&mut client, &mut server, &mut self.cx)?.curve().as_bytes().to_vec())
    }

    /// Runs both halves of NR-OT on BFV, which no device can.
    pub fn evaluate_over_bfv(&mut self, seed: Secret<32>, input: Input) -> Result<Vec<u8>> {
        if self.device.is_some() {
            return Err(aborted("`ot-bfv` runs only on a host").into());
        }
        let (key, inputs, cx) = (Key::new(seed, input.length()), [input], &mut self.cx);
        let client = oprf::client(Method::OtBfv, &inputs, cx);
        let (values, ..) = local::run(client, oprf::server(Method::OtBfv, &key, 1, cx), cx)?;
        Ok(values[0].curve().as_bytes().to_vec())
    }

    /// The device's work since the last call, and its peak stack.
    pub fn take_cost(&mut self) -> Option<(Unit, Cost)> {
        self.device.as_ref().map(Device::unit).zip(self.spent.take())
    }
}

fn run(
    device: &mut Device,
    command: &Command,
    server: Option<&mut dyn Transport>,
    spent: &mut Option<Cost>,
) -> Result<Vec<u8>> {
    let answer = match server {
        Some(server) => device.relay(command, server)?,
        None => device.run(command)?,
    };
    let spent = spent.get_or_insert_default();
    spent.count = spent.count.saturating_add(answer.cost.count);
    spent.stack_bytes = spent.stack_bytes.max(answer.cost.stack_bytes);
    Ok(answer.result)
}
