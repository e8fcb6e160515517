//! The session after a login: one command, and its answer.

use velu_firmware::velu_core::channel::Channel;
use velu_firmware::velu_core::opaque::SessionKey;
use velu_firmware::velu_core::{Context, Error, Outbox, Party, Step};

/// Room for a command of 1,024 bytes, and its kind.
const BUFFER_BYTES: usize = 1025;

pub struct Door {
    channel: Channel,
    answer: Option<&'static [u8]>,
    done: bool,
}

impl Door {
    pub fn new(session_key: &SessionKey) -> Self {
        Self { channel: Channel::server(session_key), answer: None, done: false }
    }
}

impl Party for Door {
    type Output = ();

    fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<()>, Error> {
        let Some(answer) = self.answer.take() else {
            return Ok(if self.done { Step::Done(()) } else { Step::Receive });
        };
        self.done = true;
        self.channel.seal(answer, outbox, cx).map(|()| Step::Send)
    }

    fn receive(&mut self, message: &[u8], _: &mut Context) -> Result<(), Error> {
        self.answer = Some(match self.channel.open(message, &mut [0; BUFFER_BYTES])? {
            b"open" => b"the door is open",
            _ => b"the only command is `open`",
        });
        Ok(())
    }
}
