//! Leader election on a Lease.
//!
//! A leader stops writing ten seconds after it began its last successful renewal. Another process
//! takes over only when it has seen the Lease stand still for fifteen. Each measures on its own
//! monotonic clock, so their clocks need not agree.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::api::{ObjectMeta, PostParams};
use kube::{Api, Client};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep, timeout, timeout_at};

const LEASE_SECONDS: u8 = 15;
const TERM: Duration = Duration::from_secs(10);
const RENEW_EVERY: Duration = Duration::from_secs(2);
const TRY_EVERY: Duration = Duration::from_secs(1);
const TIME_LIMIT: Duration = Duration::from_secs(3);
const MOST_REFUSALS: u32 = 5;

/// Until when this process leads.
#[derive(Clone, Default)]
pub struct Term(Arc<Mutex<Option<Instant>>>);

impl Term {
    pub fn is_running(&self) -> bool {
        self.end().is_some_and(|end| Instant::now() < end)
    }

    fn end(&self) -> Option<Instant> {
        *self.0.lock()
    }

    fn set(&self, end: Option<Instant>) {
        *self.0.lock() = end;
    }
}

#[derive(Debug, thiserror::Error)]
pub enum LeaseError {
    #[error(
        "cannot use the Lease: {0}; check --leader-election-namespace, and that the controller may get, create and update the Lease there"
    )]
    Unusable(String),
    #[error("could not renew the Lease in time, so another replica may lead now")]
    Lost,
}

pub struct Elector {
    api: Api<Lease>,
    name: String,
    identity: String,
    term: Term,
}

impl Elector {
    pub fn new(client: Client, namespace: &str, name: &str, instance: &str, term: Term) -> Self {
        Self {
            api: Api::namespaced(client, namespace),
            name: name.to_owned(),
            identity: format!("{instance}_{:016x}", fastrand::u64(..)),
            term,
        }
    }

    /// Waits until this process leads.
    pub async fn acquire(&self) -> Result<(), LeaseError> {
        let (mut unchanged_since, mut refusals) = (None, 0);
        loop {
            let start = Instant::now();
            match timeout(TIME_LIMIT, self.try_acquire(&mut unchanged_since)).await {
                Ok(Ok(true)) => {
                    self.term.set(Some(start + TERM));
                    return Ok(());
                }
                Ok(Err(kube::Error::Api(status))) if matches!(status.code, 403 | 404 | 422) => {
                    // An API server that is starting may refuse what it later allows.
                    refusals += 1;
                    if refusals == MOST_REFUSALS {
                        return Err(LeaseError::Unusable(status.message));
                    }
                }
                Ok(Err(error)) => tracing::debug!(%error, "could not take the Lease"),
                Ok(Ok(false)) | Err(_) => refusals = 0,
            }
            sleep(TRY_EVERY).await;
        }
    }

    async fn try_acquire(
        &self,
        unchanged_since: &mut Option<(Option<String>, Instant)>,
    ) -> kube::Result<bool> {
        let Some(mut lease) = self.api.get_opt(&self.name).await? else {
            // Somebody may have deleted it under a leader, who is then given its time to stop.
            if unchanged_since.is_some() && still_for(unchanged_since, None) < lease_duration(None)
            {
                return Ok(false);
            }
            let mut lease = Lease {
                metadata: ObjectMeta {
                    name: Some(self.name.clone()),
                    ..ObjectMeta::default()
                },
                spec: None,
            };
            self.sign(&mut lease);
            return self
                .api
                .create(&PostParams::default(), &lease)
                .await
                .map(|_| true);
        };
        let still = still_for(unchanged_since, lease.metadata.resource_version.clone());
        let held = holder(&lease).is_some_and(|holder| holder != self.identity);
        if held && still < lease_duration(Some(&lease)) {
            return Ok(false);
        }
        self.sign(&mut lease);
        self.replace(&lease).await.map(|()| true)
    }

    /// Renews the Lease, and returns only when that has failed for a whole term.
    pub async fn hold(&self) -> LeaseError {
        while let Some(end) = self.term.end().filter(|_| self.term.is_running()) {
            let attempt = async {
                sleep(RENEW_EVERY).await;
                (
                    Instant::now(),
                    timeout(TIME_LIMIT, self.change(|lease| self.sign(lease))).await,
                )
            };
            match timeout_at(end, attempt).await {
                Ok((start, Ok(Ok(true)))) if self.term.is_running() => {
                    self.term.set(Some(start + TERM));
                }
                Ok((_, Ok(Ok(_)))) | Err(_) => break,
                Ok((_, Ok(Err(error)))) => tracing::warn!(%error, "could not renew the Lease"),
                Ok((_, Err(_))) => tracing::warn!("renewing the Lease timed out"),
            }
        }
        self.term.set(None);
        LeaseError::Lost
    }

    /// Lets another replica take over at once.
    pub async fn release(&self) {
        self.term.set(None);
        let vacate = |lease: &mut Lease| lease.spec.get_or_insert_default().holder_identity = None;
        // A renewal that was cut short may still land, and make the first attempt conflict.
        let twice =
            async { self.change(vacate).await.is_ok() || self.change(vacate).await.is_ok() };
        if timeout(TIME_LIMIT, twice).await != Ok(true) {
            tracing::warn!("could not release the Lease, so it has to expire");
        }
    }

    /// Edits the Lease if this process still holds it, and says whether it did.
    async fn change(&self, edit: impl Fn(&mut Lease)) -> kube::Result<bool> {
        match self.api.get_opt(&self.name).await? {
            Some(mut lease) if holder(&lease) == Some(&self.identity) => {
                edit(&mut lease);
                self.replace(&lease).await.map(|()| true)
            }
            _ => Ok(false),
        }
    }

    /// The Lease holds the version that was read, so of two writers one fails.
    async fn replace(&self, lease: &Lease) -> kube::Result<()> {
        self.api
            .replace(&self.name, &PostParams::default(), lease)
            .await
            .map(drop)
    }

    fn sign(&self, lease: &mut Lease) {
        let now = Some(MicroTime(jiff::Timestamp::now()));
        let spec = lease.spec.get_or_insert_default();
        if spec.holder_identity.as_ref() != Some(&self.identity) {
            spec.holder_identity = Some(self.identity.clone());
            spec.acquire_time.clone_from(&now);
            spec.lease_transitions = Some(
                spec.lease_transitions
                    .map_or(0, |count| count.saturating_add(1)),
            );
        }
        spec.renew_time = now;
        spec.lease_duration_seconds = Some(LEASE_SECONDS.into());
    }
}

fn holder(lease: &Lease) -> Option<&str> {
    lease
        .spec
        .as_ref()?
        .holder_identity
        .as_deref()
        .filter(|holder| !holder.is_empty())
}

fn lease_duration(lease: Option<&Lease>) -> Duration {
    let stated =
        lease.and_then(|lease| lease.spec.as_ref()?.lease_duration_seconds?.try_into().ok());
    Duration::from_secs(stated.unwrap_or(LEASE_SECONDS.into()))
}

/// How long the Lease has been seen at this version.
fn still_for(seen: &mut Option<(Option<String>, Instant)>, version: Option<String>) -> Duration {
    seen.take_if(|(old, _)| *old != version);
    seen.get_or_insert((version, Instant::now())).1.elapsed()
}
