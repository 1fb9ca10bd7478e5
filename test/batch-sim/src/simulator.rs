use std::collections::BTreeMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::runtime::{Builder, Runtime};

use crate::clock::Clock;
use crate::faults::Faults;
use crate::store::Store;
use crate::sts::Sessions;
use crate::throttle::Throttle;
use crate::{ACCOUNT, Fault, FaultHandle, Options, REGION, Request, Scope, server};

/// A running simulator. It stops, and cuts its connections, when dropped.
///
/// It dereferences to the [`Scope`] of [`ACCOUNT`] and [`REGION`]. The clock, the log and the
/// faults are common to all accounts and regions.
pub struct Simulator {
    home: Scope,
    cloud: Arc<Cloud>,
    address: SocketAddr,
    runtime: Option<Runtime>,
}

/// All that the server and the controls share.
pub(crate) struct Cloud {
    pub options: Arc<Options>,
    pub log: Mutex<Vec<Request>>,
    pub faults: Mutex<Faults>,
    pub sessions: Mutex<Sessions>,
    pub throttle: Mutex<Throttle>,
    clock: Mutex<Clock>,
    stores: Mutex<BTreeMap<(String, String), Store>>,
}

impl Cloud {
    /// Runs `act` on one account and region, after catching it up with the clock.
    pub fn with_store<T>(
        &self,
        account: &str,
        region: &str,
        act: impl FnOnce(&mut Store) -> T,
    ) -> T {
        let mut stores = self.stores.lock();
        let store = stores
            .entry((account.to_owned(), region.to_owned()))
            .or_insert_with(|| Store::new(account, region, self.options.clone()));
        store.catch_up(self.clock.lock().now());
        act(store)
    }
}

impl Simulator {
    /// Starts a simulator with the default [`Options`] on a free loopback port.
    pub async fn start() -> io::Result<Self> {
        Self::start_with(Options::default()).await
    }

    /// Starts a simulator on a free loopback port.
    pub async fn start_with(options: Options) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let cloud = Arc::new(Cloud {
            log: Mutex::default(),
            faults: Mutex::new(Faults::new(options.seed)),
            sessions: Mutex::default(),
            throttle: Mutex::default(),
            clock: Mutex::new(Clock::start()),
            stores: Mutex::default(),
            options: Arc::new(options),
        });
        // With a runtime of its own, it keeps answering while a test blocks on a child process.
        let runtime = Builder::new_multi_thread()
            .worker_threads(1)
            .thread_name("batch-sim")
            .enable_all()
            .build()?;
        let listening = runtime.spawn(server::listen(listener, cloud.clone()));
        let simulator = Self {
            home: Scope::new(cloud.clone(), ACCOUNT, REGION),
            cloud,
            address,
            runtime: Some(runtime),
        };
        listening.await??;
        Ok(simulator)
    }

    /// The endpoint of Batch, STS and CloudWatch Logs.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The calls and controls of another account or region.
    pub fn at(&self, account: &str, region: &str) -> Scope {
        Scope::new(self.cloud.clone(), account, region)
    }

    /// Stops the clock, so that only [`advance`](Self::advance) and [`settle`](Self::settle) end
    /// a transition.
    pub fn pause_clock(&self) {
        self.cloud.clock.lock().pause();
    }

    /// Lets the clock follow real time again.
    pub fn resume_clock(&self) {
        self.cloud.clock.lock().resume();
    }

    /// Moves the clock forward, paused or not. Credentials expire in real time regardless.
    pub fn advance(&self, by: Duration) {
        self.cloud.clock.lock().advance(by);
    }

    /// Finishes every pending transition and read lag now, in all accounts and regions. Jobs and
    /// held environment links stay as they are.
    pub fn settle(&self) {
        self.cloud
            .stores
            .lock()
            .values_mut()
            .for_each(Store::settle);
    }

    /// Every HTTP request so far, in the order in which each was applied or refused.
    pub fn requests(&self) -> Vec<Request> {
        self.cloud.log.lock().clone()
    }

    /// The Batch requests that are not reads, refused ones included.
    pub fn writes(&self) -> Vec<Request> {
        let log = self.cloud.log.lock();
        log.iter()
            .filter(|request| request.is_write())
            .cloned()
            .collect()
    }

    /// How many requests there were for an operation, refused ones included.
    pub fn count(&self, operation: &str) -> usize {
        crate::operations::assert_known(operation);
        let log = self.cloud.log.lock();
        log.iter()
            .filter(|request| request.operation == operation)
            .count()
    }

    /// Forgets the requests so far.
    pub fn clear_log(&self) {
        self.cloud.log.lock().clear();
    }

    /// Adds a fault. Of several that match a request, the oldest acts. Dropping the handle leaves
    /// the fault in place.
    pub fn inject(&self, fault: Fault) -> FaultHandle {
        self.cloud.faults.lock().add(fault)
    }

    /// Removes all faults. Requests that already hang go on hanging.
    pub fn clear_faults(&self) {
        self.cloud.faults.lock().clear();
    }
}

impl Deref for Simulator {
    type Target = Scope;

    fn deref(&self) -> &Scope {
        &self.home
    }
}

impl Drop for Simulator {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
