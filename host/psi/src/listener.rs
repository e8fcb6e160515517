//! A service on `velu-net`'s listener: one query on each connection.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use velu_core::Refusal;
use velu_mpc::internal::Driver;
use velu_net::internal::{Seat, seat};
use velu_net::listener::{Handler, Incoming, Limits, block_in_place};
use velu_net::refusal_with_wait;

use crate::{Served, Service};

/// A step of a query takes a core about 3 s, and its client waits for 60. Further clients are told
/// that the server is busy.
const CONNECTIONS_PER_CORE: usize = 16;
const FIRST_BYTE: Duration = Duration::from_secs(60);

/// The limits of a listener that answers queries.
pub fn limits() -> Limits {
    let mut limits = Limits::default();
    limits.max_connections = CONNECTIONS_PER_CORE * rayon::current_num_threads().max(2);
    limits.share_by_client = true;
    limits
}

/// Answers a listener's connections.
pub struct Responder<R> {
    /// The published set.
    pub service: Arc<Service>,
    /// Hears how each connection ended.
    pub report: R,
}

impl<R: Fn(SocketAddr, velu_net::Result<Served>) + Send + Sync + 'static> Handler for Responder<R> {
    async fn serve(&self, incoming: Incoming) {
        let (peer, Seat { meter, eviction, .. }) = (incoming.peer(), seat(&incoming));
        let report = |result| block_in_place(|| (self.report)(peer, result));
        let mut connection = match incoming.plain_or_tls(None, FIRST_BYTE).await {
            Ok(Some(connection)) => connection,
            // A connection that says nothing, such as a health check, leaves no line.
            Ok(None) => return,
            Err(error) => return report(Err(error)),
        };
        eviction.set_in_use(true);
        let wait = meter.overdraft();
        let answer = async {
            if wait.is_some() {
                return Err(Refusal::Throttled.into());
            }
            let (cx, paid) = (&mut velu_net::context()?, || meter.forgive());
            let protocol =
                |mut link| async move { self.service.serve(peer.ip(), &mut link, paid).await };
            connection.run(&mut Driver::new(cx, protocol), cx).await
        };
        let result = answer.await;
        match &result {
            Ok(_) => meter.forgive(),
            Err(error) => connection.close_with(&refusal_with_wait(error, wait)).await,
        }
        report(result);
    }

    fn turned_away(&self, peer: SocketAddr) {
        self.rejected(peer, Refusal::Busy.into());
    }

    fn rejected(&self, peer: SocketAddr, error: velu_net::Error) {
        (self.report)(peer, Err(error));
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::thread;

    use velu_net::internal::{Client, take_place};
    use velu_net::listener::{Control, Listener};
    use velu_net::{Connection, Transport, refusal, run};

    use super::*;
    use crate::server::service_of_random_tags;
    use crate::{Oprf, Policy, client, seeded};

    fn start(limits: Limits) -> (String, Control, mpsc::Receiver<velu_net::Result<Served>>) {
        let listener = Listener::bind("127.0.0.1:0", limits).unwrap();
        let (address, control) = (listener.address().to_string(), listener.control());
        let service = service_of_random_tags(4, Policy::default(), &mut seeded(1)).unwrap().into();
        let (sender, results) = mpsc::channel();
        let report = move |_, result| drop(sender.send(result));
        thread::spawn(|| listener.run(Responder { service, report }));
        (address, control, results)
    }

    #[test]
    fn another_machine_gets_a_quarter_of_the_connections() {
        let ((address, control, results), most) = (start(limits()), limits().max_connections);
        // No test can connect from these addresses, so it takes places as their connections would.
        let take_all = |address: &str| -> Vec<_> {
            let client = Client::of(address.parse().unwrap());
            (0..most).filter_map(|_| take_place(&control, client, &limits())).collect()
        };
        let mut held = Vec::from(
            ["192.0.2.1", "::ffff:192.0.2.1", "2001:db8::1", "2001:db8::2"].map(take_all),
        );
        assert_eq!(held.iter().map(Vec::len).collect::<Vec<_>>(), [most / 4, 0, most / 4, 0]);

        // This machine may have all the rest, and then takes nobody's.
        let (cx, mut admitted) = (&mut seeded(2), Connection::open(&address).unwrap());
        run(&mut client::greet(Oprf::Ot, cx), &mut admitted, cx).unwrap();
        held.push(take_all("127.0.0.1"));
        assert_eq!(held[4].len(), most / 2 - 1);
        let reply = Connection::open(&address).unwrap().receive().unwrap();
        assert_eq!(reply, refusal(&Refusal::Busy.into()));
        assert!(results.recv().unwrap().unwrap_err().to_string().contains("busy"));
        control.stop();
    }

    #[test]
    fn idle_clients_hold_no_thread() {
        let mut limits = limits();
        limits.max_threads = 1;
        let ((address, control, results), cx) = (start(limits), &mut seeded(2));
        let [_silent, mut idle, mut active] = [(); 3].map(|()| Connection::open(&address).unwrap());
        run(&mut client::greet(Oprf::Ot, cx), &mut idle, cx).unwrap();
        let terms = run(&mut client::greet(Oprf::Ot, cx), &mut active, cx).unwrap();
        let (snapshot, _) = run(&mut client::fetch(None, cx), &mut active, cx).unwrap();
        run(&mut client::query(&terms, &snapshot, &[], cx), &mut active, cx).unwrap();
        assert_eq!(results.recv().unwrap().unwrap(), Served { oprf: Oprf::Ot, items: 0 });
        control.stop();
    }
}
