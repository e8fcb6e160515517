//! Final curves for NR-OT, made before any client asks.

use std::sync::mpsc::{Receiver, sync_channel};
use std::sync::{Arc, Mutex};
use std::thread;

use velu_core::oprf::{FinalCurve, Stock};

use crate::Result;

/// A stock of the one group action that NR-OT needs from a server. Each is handed out once, and
/// lives only in memory. Clones share the stock.
#[derive(Clone)]
pub struct Pool(Option<Arc<Mutex<Receiver<Box<FinalCurve>>>>>);

impl Pool {
    /// A pool that is always empty: each evaluation does its own action.
    pub fn empty() -> Self {
        Self(None)
    }

    /// A pool that a thread keeps filled to about `size` curves. On Linux that thread has the lowest
    /// priority, so it takes only idle time. It ends with the last clone of the pool.
    pub fn refilled(size: u16) -> Result<Self> {
        let (stock, curves) = sync_channel(size.saturating_sub(1).into());
        let mut cx = velu_net::context()?;
        let refill = move || {
            // Elsewhere this would slow the whole process. Failing only costs the courtesy.
            if cfg!(target_os = "linux") {
                let _ = rustix::process::nice(19);
            }
            while FinalCurve::several(&mut cx).all(|curve| stock.send(curve).is_ok()) {}
        };
        let thread = thread::Builder::new().name("velu-pool".into()).spawn(refill);
        thread.map_err(velu_net::Error::Thread)?;
        Ok(Self(Some(Arc::new(Mutex::new(curves)))))
    }
}

impl Stock for Pool {
    fn take(&self) -> Option<Box<FinalCurve>> {
        self.0.as_ref()?.lock().ok()?.try_recv().ok()
    }
}

#[test]
fn a_pool_refills_beyond_its_size() {
    assert!(Pool::empty().take().is_none());
    let pool = Pool::refilled(2).unwrap();
    let pause = || thread::sleep(std::time::Duration::from_millis(20));
    let takes = (0..30_000).map(|_| pool.clone().take()).inspect(|_| pause());
    assert_eq!(takes.flatten().take(20).count(), 20);
}
