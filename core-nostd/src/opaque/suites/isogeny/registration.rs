//! The `isogeny` suite's registration, from the server's keys to the upload.

use core::ops::ControlFlow;

use super::handshake::{PUBLIC_KEY_BYTES, PublicKeys, SecretKeys};
use crate::csidh::{Extent, Memo};
use crate::opaque::envelope::{Password, Record, cleartext_credentials};
use crate::opaque::{Credentials, Key, Transcript};
use crate::prf::Value;
use crate::{Context, Error, Outbox, Party, Step, oprf};

/// The registration drops it after an error, and after its end.
pub struct Upload {
    oprf: oprf::Client,
    /// The server's keys, and in the end the client's.
    keys: [u8; PUBLIC_KEY_BYTES],
    stage: Stage,
    memo: Memo,
}

enum Stage {
    CheckKeys,
    Evaluate,
    MakeKeys(Record),
    Send(Record),
}

impl Upload {
    pub fn new(oprf: oprf::Client, server_keys: &[u8; PUBLIC_KEY_BYTES]) -> Self {
        Self { oprf, keys: *server_keys, stage: Stage::CheckKeys, memo: Memo::new() }
    }

    /// Goes on with a stage that computes keys. False if this is none.
    #[inline(never)]
    pub fn compute(&mut self, extent: Extent, cx: &mut Context) -> Result<bool, Error> {
        let Self { keys, stage, memo, .. } = self;
        match stage {
            Stage::CheckKeys => {
                let checked =
                    memo.run(extent, cx, |pace, _| PublicKeys::from_bytes(keys, pace).map(drop))?;
                checked.inspect(|()| *stage = Stage::Evaluate);
            }
            Stage::MakeKeys(record) => {
                let seed = &record.contents.seed;
                if let Some(own) = memo.run(extent, cx, |pace, cx| {
                    SecretKeys::new(seed, pace, cx)?.public_keys(pace, cx)
                })? {
                    (*keys, *stage) = (own, Stage::Send(record.clone()));
                }
            }
            Stage::Evaluate | Stage::Send(_) => return Ok(false),
        }
        Ok(true)
    }

    #[inline(never)]
    fn seal(
        &mut self,
        account: &Credentials,
        value: &Value,
        cx: &mut Context,
    ) -> Result<(), Error> {
        let password = Password::new(&value.output(), account.stretch)?;
        let credentials = cleartext_credentials(&self.keys, account.name());
        self.stage = Stage::MakeKeys(Record::new(&password, &credentials, cx));
        Ok(())
    }

    pub fn work(&mut self, account: &Credentials, cx: &mut Context) -> Result<bool, Error> {
        if self.compute(Extent::Slice, cx)? || self.oprf.work(cx)? {
            return Ok(true);
        }
        let Some(value) = self.oprf.take_value(cx) else { return Ok(false) };
        self.seal(account, &value, cx).map(|()| true)
    }

    /// It is done when the outbox holds the record, and gives the export key.
    #[inline(never)]
    pub fn next(
        &mut self,
        account: &Credentials,
        transcript: &mut Transcript,
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<Step<Key>, Error> {
        loop {
            while self.compute(Extent::Rest, cx)? {}
            if let Stage::Send(record) = &self.stage {
                return Ok(Step::Done(record.write(&self.keys, outbox)));
            }
            match transcript.next(&mut self.oprf, outbox, cx)? {
                ControlFlow::Continue(step) => return Ok(step),
                ControlFlow::Break(value) => self.seal(account, &value, cx)?,
            }
        }
    }

    pub fn receive(
        &mut self,
        transcript: &mut Transcript,
        message: &[u8],
        cx: &mut Context,
    ) -> Result<(), Error> {
        transcript.receive(&mut self.oprf, message, cx)
    }
}
