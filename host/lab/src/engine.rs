//! Where queries are computed: in this process, or on a device.

use velu_core::internal::aborted;
use velu_core::large::{self, Csidh1024, Csidh2048, opus};
use velu_core::oprf::{Client, Evaluator, Server, Window};
use velu_core::prf::{Input, Key};
use velu_core::{Context, KeyFault, Outbox, Secret};
use velu_device::{Agreement, Command, Cost, Query, Size, Task, Unit};
use velu_mpc::local;
use velu_mpc::oprf::{self, Method};
use velu_net::Loopback;

use crate::relay::Relay;
use crate::{Answer, Device, Error, Result};

/// Computes queries on a device if it has one, and adds up what they cost there.
pub struct Engine {
    pub(crate) device: Option<Device>,
    pub(crate) portable: bool,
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
        let command = Command::Query { query: query.clone(), portable: self.portable };
        self.compute(&command, |outbox, cx| query.answer(outbox, cx))
    }

    pub(crate) fn agree(&mut self, agreement: Agreement) -> Result<Vec<u8>> {
        let command = Command::Agreement { agreement, portable: self.portable };
        self.compute(&command, |outbox, cx| agreement.answer(outbox, cx))
    }

    /// The same for a task at a larger size.
    pub fn ask_at(&mut self, size: Size, task: Task) -> Result<Vec<u8>> {
        let command = Command::Large { size, task: task.clone(), portable: self.portable };
        self.compute(&command, |outbox, cx| task.answer(size, outbox, cx))
    }

    /// Sends the command to the device. Without one, `here` answers it in this process.
    fn compute(
        &mut self,
        command: &Command,
        here: impl FnOnce(&mut Outbox, &mut Context) -> Result<(), velu_core::Error>,
    ) -> Result<Vec<u8>> {
        if let Some(device) = &mut self.device {
            let answer = device.run(command)?;
            return Ok(self.count(answer));
        }
        let mut outbox = Outbox::new();
        here(&mut outbox, &mut self.cx)?;
        Ok(outbox.message()[1..].to_vec())
    }

    /// Validates a curve and acts on it with a seed's key, at the size that its length says.
    pub fn act(&mut self, seed: &[u8; 32], curve: &[u8]) -> Result<Vec<u8>> {
        match Size::from_bits(8 * curve.len()) {
            Some(size) => self.ask_at(size, Task::Dh(seed, curve)),
            None => {
                let curve = curve.try_into().or(Err(velu_core::Error::from(KeyFault::Length)))?;
                self.ask(Query::Dh(seed, curve))
            }
        }
    }

    /// Runs both halves of OPUS at a larger size. The server's is always in this process.
    pub(crate) fn opus_at(
        &mut self,
        size: Size,
        seed: Secret<32>,
        input: Input,
        window: Window,
    ) -> Result<Vec<u8>> {
        match size {
            Size::Bits1024 => self.opus::<Csidh1024>(size, seed, input, window),
            Size::Bits2048 => self.opus::<Csidh2048>(size, seed, input, window),
        }
    }

    fn opus<S: large::Size>(
        &mut self,
        size: Size,
        seed: Secret<32>,
        input: Input,
        window: Window,
    ) -> Result<Vec<u8>> {
        let server = opus::Server::<S>::new(large::prf::Key::new(seed, input.length()));
        let mut server = Loopback::new(server, self.cx.fork());
        if let Some(device) = &mut self.device {
            let command =
                Command::Large { size, task: Task::Opus(window, input), portable: self.portable };
            let answer = device.relay(&command, &mut Relay(&mut server))?;
            return Ok(self.count(answer));
        }
        let mut client = opus::Client::<S>::new(input, window, &mut self.cx);
        Ok(velu_net::run(&mut client, &mut server, &mut self.cx)?.curve().as_bytes().to_vec())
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
