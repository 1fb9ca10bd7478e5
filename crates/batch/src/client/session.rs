use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use ack_batch_api::{Kind, Lane};
use aws_sdk_batch::config::interceptors::{
    AfterDeserializationInterceptorContextRef, BeforeTransmitInterceptorContextRef,
};
use aws_sdk_batch::config::{ConfigBag, Intercept, RuntimeComponents};
use aws_sdk_batch::error::{BoxError, ProvideErrorMetadata, SdkError};
use parking_lot::Mutex;
use serde_json::Value;

use super::credentials::AssumedRole;
use super::limiter::Limiter;
use super::metrics::{Metrics, is_read};
use super::origin::is_from_aws;
use super::reader::Reader;
use super::{Error, Failure, WriteGate};
use crate::kinds::Placements;
use crate::{Observed, Sieve};

const READ_ATTEMPTS: u32 = 3;
const MEMORY: Duration = Duration::from_secs(10);
const MOST_REMEMBERED: usize = 500;

/// Batch in one account and region, as one role, for one lane.
pub struct Session {
    pub(crate) batch: aws_sdk_batch::Client,
    pub(super) partition: String,
    pub account: String,
    pub region: String,
    pub(super) lane: Lane,
    pub(super) assumed: Option<Arc<AssumedRole>>,
    pub(super) limiter: Arc<Limiter>,
    pub(super) metrics: Arc<Metrics>,
    pub(super) write_gate: WriteGate,
    /// Not shared among lanes, so that a read never waits for a slower lane's batch.
    pub(super) readers: Mutex<HashMap<Kind, Arc<Reader>>>,
    pub(super) recent: Arc<Mutex<HashMap<String, (Instant, Observed)>>>,
    /// The last search for the jobs on compute environments. It is locked while one is under way.
    pub(crate) placements: tokio::sync::Mutex<Option<Placements>>,
    /// How many pages the account's ACTIVE job definitions are known to fill.
    pub(crate) definition_pages: Arc<AtomicUsize>,
}

/// Sends one of the SDK's fluent builders through [`Session::send`]. `$config` overrides the client's.
macro_rules! call {
    ($aws:expr, $operation:literal, $request:expr) => {
        $crate::client::call!($aws, $operation, $request, false).parsed
    };
    ($aws:expr, $operation:literal, $request:expr, $keep_body:expr $(, $config:expr)?) => {{
        let request = $request;
        let customized = || request.clone().customize()$(.config_override($config.clone()))?;
        let send = |probe| Box::pin(customized().interceptor(probe).send());
        $aws.send($operation, $keep_body, send).await
    }};
}

pub(crate) use call;

pub(crate) struct Reply<T> {
    pub parsed: Result<T, Error>,
    /// The JSON as AWS sent it, if that was asked for.
    pub body: Value,
}

impl<T> Reply<T> {
    /// What `pick` takes from each item of a list in the body. If the SDK cannot parse the reply, no
    /// item may be passed over.
    pub fn items<I>(
        &self,
        list: &str,
        pick: impl Fn(&Value) -> Option<I>,
    ) -> Result<Vec<I>, Error> {
        let items = self.body[list].as_array();
        match &self.parsed {
            Ok(_) => Ok(items.into_iter().flatten().filter_map(pick).collect()),
            Err(error) => items
                .filter(|_| error.failure == Failure::Unreadable)
                .and_then(|items| items.iter().map(pick).collect())
                .ok_or_else(|| error.clone()),
        }
    }
}

impl Session {
    /// Reads a key in a batched call. It never joins a call in flight, whose reply could be stale.
    ///
    /// A job definition gives all its ACTIVE revisions, of which there can be thousands.
    pub async fn read(self: &Arc<Self>, kind: Kind, key: &str) -> Result<Vec<Observed>, Error> {
        self.read_sifted(kind, key, Sieve::new(|_| {})).await
    }

    /// The same, but of a job definition only the revisions that `sieve` keeps.
    pub async fn read_sifted(
        self: &Arc<Self>,
        kind: Kind,
        key: &str,
        sieve: Sieve,
    ) -> Result<Vec<Observed>, Error> {
        let reader = self.readers.lock().entry(kind).or_default().clone();
        reader.read(self, kind, key, sieve).await
    }

    pub(super) fn forget_stale_jobs(&self) {
        self.recent
            .lock()
            .retain(|_, (at, _)| at.elapsed() < MEMORY);
    }

    /// Keeps a job that was just read, for one [`recall`](Self::recall).
    pub fn remember(&self, job: &Observed) {
        self.forget_stale_jobs();
        let mut recent = self.recent.lock();
        if recent.len() < MOST_REMEMBERED {
            recent.insert(job.arn.clone(), (Instant::now(), job.clone()));
        }
    }

    /// Saves a second DescribeJobs for an adopted job's first status. It may be stale, so no write to
    /// AWS may rest on it.
    pub fn recall(&self, arn: &str) -> Option<Observed> {
        let (at, job) = self.recent.lock().remove(arn)?;
        (at.elapsed() < MEMORY).then_some(job)
    }

    /// The jobs of a queue that have this name. One that AWS lists but cannot describe yet is an
    /// error, because it may be the very one that is sought.
    pub async fn jobs_named(
        self: &Arc<Self>,
        kind: Kind,
        queue: &str,
        name: &str,
        since: Option<jiff::Timestamp>,
    ) -> Result<Vec<Observed>, Error> {
        let ids = crate::resource(kind)
            .ids_named(self, queue, name, since)
            .await?;
        let found = futures::future::try_join_all(ids.iter().map(|id| self.read(kind, id))).await?;
        if let Some((id, _)) = ids.iter().zip(&found).find(|(_, found)| found.is_empty()) {
            let message = format!("AWS lists {id}, but does not describe it yet");
            return Err(Error::unclear("Searching for the job", message));
        }
        Ok(found.into_iter().flatten().collect())
    }

    /// The account and region, as a message names them.
    pub fn place(&self) -> String {
        format!("account {}, region {}", self.account, self.region)
    }

    pub(crate) fn arn(&self, path: &str) -> String {
        format!(
            "arn:{}:batch:{}:{}:{path}",
            self.partition, self.region, self.account
        )
    }

    /// Makes a call within the rate limit. A read is retried; a write is sent at most once.
    pub(crate) async fn send<T, E, F>(
        &self,
        operation: &'static str,
        keep_body: bool,
        send: impl Fn(Probe) -> F,
    ) -> Reply<T>
    where
        E: ProvideErrorMetadata + std::error::Error + 'static,
        F: Future<Output = Result<T, SdkError<E>>>,
    {
        let read = is_read(operation);
        let mut attempt = 1;
        loop {
            if let Some(role) = &self.assumed
                && let Err(error) = role.credentials().await
            {
                return Reply {
                    parsed: Err(unusable_role(error)),
                    body: Value::Null,
                };
            }
            self.limiter.wait(self.lane).await;
            let probe = Probe(Arc::new(Observations {
                operation,
                gate: (!read).then(|| self.write_gate.clone()),
                transmitted: false.into(),
                body: keep_body.then(Mutex::default),
            }));
            let start = Instant::now();
            let result = send(probe.clone()).await;
            let transmitted = probe.0.transmitted.load(Ordering::Relaxed);
            // Whatever has answered in AWS's place will say the same a moment later.
            let reply = result.as_ref().err().and_then(SdkError::raw_response);
            let is_final = reply.is_some_and(|reply| {
                !reply.status().is_server_error() && !is_from_aws(operation, reply)
            });
            let result = result.map_err(|error| Error::from_sdk(operation, &error, transmitted));

            let failure = result.as_ref().err().map(|error| error.failure);
            self.metrics.record(operation, start.elapsed(), failure);
            self.limiter.record(failure == Some(Failure::Throttled));
            tracing::debug!(
                operation,
                account = self.account,
                region = self.region,
                ?failure,
                "called AWS"
            );
            let transient = result.as_ref().is_err_and(Error::is_transient);
            if !read || !transient || is_final || attempt == READ_ATTEMPTS {
                let body = probe.0.body.as_ref().map(|body| body.lock().take());
                return Reply {
                    parsed: result,
                    body: body.unwrap_or_default(),
                };
            }
            tokio::time::sleep(Duration::from_millis(fastrand::u64(50..150) << attempt)).await;
            attempt += 1;
        }
    }
}

/// When AssumeRole fails, Batch was not called: the error must not count as unclear or as a refusal.
fn unusable_role(mut error: Error) -> Error {
    if !matches!(
        error.failure,
        Failure::Denied | Failure::Unauthenticated | Failure::Throttled
    ) {
        error.failure = Failure::NotSent;
    }
    error
}

/// An SDK interceptor that checks the write gate and who has answered, and records whether the request was sent.
#[derive(Clone)]
pub(crate) struct Probe(Arc<Observations>);

struct Observations {
    operation: &'static str,
    gate: Option<WriteGate>,
    transmitted: AtomicBool,
    body: Option<Mutex<Value>>,
}

impl fmt::Debug for Probe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Probe")
    }
}

impl Intercept for Probe {
    fn name(&self) -> &'static str {
        "Probe"
    }

    /// Check the gate here: the Lease may be lost while a call waits for the rate limit or credentials.
    fn read_before_transmit(
        &self,
        _: &BeforeTransmitInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        if self.0.gate.as_ref().is_some_and(|is_open| !is_open()) {
            return Err("this process may not write to AWS now".into());
        }
        self.0.transmitted.store(true, Ordering::Relaxed);
        Ok(())
    }

    fn read_after_deserialization(
        &self,
        context: &AfterDeserializationInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        // The SDK would read an empty page as "nothing exists", and any page as a write's success.
        if !is_from_aws(self.0.operation, context.response()) {
            return Err("the reply is not AWS's".into());
        }
        if let (Some(body), Some(bytes)) = (&self.0.body, context.response().body().bytes()) {
            *body.lock() = serde_json::from_slice(bytes).unwrap_or_default();
        }
        Ok(())
    }
}
