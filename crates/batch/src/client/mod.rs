//! Clients for each account and region. Their endpoints come from [`Options`] alone.

mod credentials;
mod error;
mod http;
mod limiter;
mod metrics;
mod origin;
mod paging;
mod reader;
mod session;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ack_batch_api::{Lane, PerLane, names};
use aws_config::timeout::TimeoutConfig;
use aws_config::{AppName, BehaviorVersion, Region, SdkConfig};
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use aws_sdk_batch::config::IdentityCache;
use aws_sdk_batch::config::retry::RetryConfig;
use parking_lot::Mutex;
use prometheus_client::registry::Registry;

use self::credentials::AssumedRole;
pub(crate) use self::error::steady;
pub use self::error::{Error, Failure};
use self::limiter::Limiter;
use self::metrics::Metrics;
pub(crate) use self::paging::{Cursor, json_pages, pages};
pub use self::session::Session;
pub(crate) use self::session::call;
use crate::logs::LogGroup;

/// Says whether this process may write to AWS at this moment.
pub type WriteGate = Arc<dyn Fn() -> bool + Send + Sync>;

type RegionAndRole = (String, Option<String>);
/// A session, and when it was last asked for.
type Opened = (PerLane<Arc<Session>>, Instant);

pub struct Options {
    /// The default region; without one, the SDK's configuration is asked.
    pub region: Option<String>,
    pub endpoint: Option<String>,
    pub identity_endpoint: Option<String>,
    /// For each account and region.
    pub requests_per_second: u32,
    pub write_gate: WriteGate,
}

pub struct Aws {
    options: Options,
    /// For the controller's own credentials.
    config: SdkConfig,
    region: String,
    caller: String,
    account: String,
    metrics: Arc<Metrics>,
    limiters: Mutex<HashMap<(String, String), Arc<Limiter>>>,
    sessions: Mutex<HashMap<RegionAndRole, Opened>>,
}

#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error("no AWS region is set: pass --aws-region (the chart's aws.region), or set AWS_REGION")]
    NoRegion,
    #[error("{0:?} is not an AWS region: pass --aws-region with a name such as eu-west-1")]
    BadRegion(String),
    #[error(
        "found no AWS credentials ({0}): in a cluster use IRSA, EKS Pod Identity or the chart's \
         aws.credentials.secretName; elsewhere set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
    )]
    NoCredentials(String),
    #[error(
        "{0}: check the AWS credentials, and that STS can be reached (see --aws-identity-endpoint-url)"
    )]
    Identity(Error),
    #[error(
        "AWS_CA_BUNDLE names {path}, which cannot be used ({problem}): give a file of PEM certificates"
    )]
    BadCaBundle { path: String, problem: String },
}

impl Aws {
    /// Loads credentials by the SDK's default chain, and asks STS whose they are.
    pub async fn connect(options: Options) -> Result<Self, ConnectError> {
        let mut chain =
            aws_config::defaults(BehaviorVersion::latest()).http_client(http::client()?);
        if let Some(region) = &options.region {
            chain = chain.region(Region::new(region.clone()));
        }
        let loaded = chain.load().await;
        let region = loaded.region().ok_or(ConnectError::NoRegion)?.to_string();
        if !names::is_region(&region) {
            return Err(ConnectError::BadRegion(region));
        }
        if let Some(provider) = loaded.credentials_provider() {
            let found = provider.provide_credentials().await;
            found.map_err(|error| {
                ConnectError::NoCredentials(error::root_cause(&error).to_string())
            })?;
        }

        let mut aws = Self {
            options,
            config: base_config(&loaded),
            region,
            caller: String::new(),
            account: String::new(),
            metrics: Arc::new(Metrics::new()),
            limiters: Mutex::default(),
            sessions: Mutex::default(),
        };
        let caller = credentials::caller(&aws.sts(&aws.region)).await;
        (aws.caller, aws.account) = caller.map_err(ConnectError::Identity)?;
        Ok(aws)
    }

    /// The ARN of the user or the session that the credentials belong to.
    pub fn caller(&self) -> &str {
        &self.caller
    }

    pub fn default_region(&self) -> &str {
        &self.region
    }

    /// The account that a role is in, or without one the controller's own.
    pub fn account_of<'a>(&'a self, role: Option<&'a str>) -> &'a str {
        role.map_or(&self.account, |role| {
            names::account_of_role(role).unwrap_or_default()
        })
    }

    pub fn register_metrics(&self, registry: &mut Registry) {
        self.metrics.register(registry);
    }

    /// A log group, as the caller itself. Its region comes from a job's definition, and so is checked.
    pub fn log_group(
        &self,
        region: &str,
        name: &str,
        endpoint: Option<&str>,
    ) -> Result<LogGroup, Error> {
        check_region(region)?;
        let mut config = aws_sdk_cloudwatchlogs::config::Builder::from(&self.config)
            .region(Region::new(region.to_owned()))
            // The whole account shares a quota of 10 to 30 calls a second.
            .retry_config(RetryConfig::standard().with_max_attempts(5));
        config.set_endpoint_url(endpoint.map(str::to_owned));
        Ok(LogGroup {
            client: aws_sdk_cloudwatchlogs::Client::from_conf(config.build()),
            name: name.to_owned(),
        })
    }

    /// The session for a region, as `role` or as the controller itself.
    pub fn session(
        &self,
        region: &str,
        role: Option<&str>,
        lane: Lane,
    ) -> Result<Arc<Session>, Error> {
        check_region(region)?;
        let mut sessions = self.sessions.lock();
        let session = sessions.entry((region.to_owned(), role.map(str::to_owned)));
        let (lanes, used) = session.or_insert_with(|| (self.open(region, role), Instant::now()));
        *used = Instant::now();
        Ok(lanes[lane].clone())
    }

    /// Drops the sessions that nothing has used for `idle`, and what the others no longer need.
    pub fn forget_unused(&self, idle: Duration) {
        self.sessions.lock().retain(|_, (lanes, used)| {
            lanes[Lane::Routine].forget_stale_jobs();
            let is_held = Lane::ALL
                .iter()
                .any(|lane| Arc::strong_count(&lanes[*lane]) > 1);
            is_held || used.elapsed() < idle
        });
        let mut limiters = self.limiters.lock();
        limiters.retain(|_, limiter| Arc::strong_count(limiter) > 1);
    }

    fn open(&self, region: &str, role: Option<&str>) -> PerLane<Arc<Session>> {
        let account = self.account_of(role).to_owned();
        let assumed = role.map(|role| Arc::new(AssumedRole::new(self.sts(region), role)));
        let mut config = aws_sdk_batch::config::Builder::from(&self.config)
            .region(Region::new(region.to_owned()))
            // A retry by the SDK could submit a job twice.
            .retry_config(RetryConfig::disabled());
        config.set_endpoint_url(self.options.endpoint.clone());
        if let Some(assumed) = assumed.clone() {
            let provider: Arc<dyn ProvideCredentials> = assumed;
            config = config
                .credentials_provider(SharedCredentialsProvider::from(provider))
                .identity_cache(IdentityCache::no_cache());
        }
        let mut limiters = self.limiters.lock();
        let limiter = limiters.entry((account.clone(), region.to_owned()));
        let limiter =
            limiter.or_insert_with(|| Arc::new(Limiter::new(self.options.requests_per_second)));
        let batch = aws_sdk_batch::Client::from_conf(config.build());
        let (recent, definition_pages) = (Arc::default(), Arc::default());
        PerLane::new(|lane| {
            Arc::new(Session {
                batch: batch.clone(),
                partition: self.caller.split(':').nth(1).unwrap_or("aws").to_owned(),
                account: account.clone(),
                region: region.to_owned(),
                lane,
                assumed: assumed.clone(),
                limiter: limiter.clone(),
                metrics: self.metrics.clone(),
                write_gate: self.options.write_gate.clone(),
                readers: Mutex::default(),
                recent: Arc::clone(&recent),
                placements: tokio::sync::Mutex::default(),
                definition_pages: Arc::clone(&definition_pages),
            })
        })
    }

    fn sts(&self, region: &str) -> aws_sdk_sts::Client {
        let mut config = aws_sdk_sts::config::Builder::from(&self.config)
            .region(Region::new(region.to_owned()))
            .retry_config(RetryConfig::standard());
        config.set_endpoint_url(self.options.identity_endpoint.clone());
        aws_sdk_sts::Client::from_conf(config.build())
    }
}

fn check_region(region: &str) -> Result<(), Error> {
    if names::is_region(region) {
        return Ok(());
    }
    let message = format!("{region:?} is not an AWS region");
    Err(Error::refused("Choosing a region", message))
}

/// Takes the credentials and the HTTP client from what the SDK loaded, and none of its endpoints.
fn base_config(loaded: &SdkConfig) -> SdkConfig {
    let timeouts = TimeoutConfig::builder()
        .connect_timeout(Duration::from_secs(4))
        .operation_timeout(Duration::from_secs(20));
    let mut config = SdkConfig::builder()
        .behavior_version(BehaviorVersion::latest())
        .timeout_config(timeouts.build())
        .identity_cache(IdentityCache::lazy().build());
    config
        .set_credentials_provider(loaded.credentials_provider())
        .set_http_client(loaded.http_client())
        .set_use_fips(loaded.use_fips())
        .set_use_dual_stack(loaded.use_dual_stack())
        .set_app_name(AppName::new(concat!("ack-batch-", env!("CARGO_PKG_VERSION"))).ok());
    config.build()
}

#[cfg(test)]
mod tests {
    use ack_batch_api::Kind;
    use aws_credential_types::Credentials;
    use batch_sim::{Simulator, fixtures};
    use serde_json::json;

    use super::*;

    fn with_a_closed_gate(endpoint: String) -> Aws {
        let keys = Credentials::new("AKIDEXAMPLE", "dummy", None, None, "test");
        let loaded =
            SdkConfig::builder().credentials_provider(SharedCredentialsProvider::new(keys));
        Aws {
            options: Options {
                region: None,
                endpoint: Some(endpoint.clone()),
                identity_endpoint: Some(endpoint),
                requests_per_second: 100,
                write_gate: Arc::new(|| false),
            },
            config: base_config(&loaded.build()),
            region: batch_sim::REGION.to_owned(),
            caller: String::new(),
            account: batch_sim::ACCOUNT.to_owned(),
            metrics: Arc::new(Metrics::new()),
            limiters: Mutex::default(),
            sessions: Mutex::default(),
        }
    }

    #[tokio::test]
    async fn a_session_that_nothing_uses_is_forgotten_with_its_limiter() {
        let simulator = Simulator::start().await.unwrap();
        let aws = with_a_closed_gate(simulator.url());
        let open = |region| aws.session(region, None, Lane::New).unwrap();
        let (held, dropped) = (open("eu-west-1"), Arc::downgrade(&open("eu-west-2")));
        aws.forget_unused(Duration::from_hours(1));
        assert!(dropped.upgrade().is_some());
        aws.forget_unused(Duration::ZERO);
        assert!(dropped.upgrade().is_none());
        assert!(Arc::ptr_eq(&held, &open("eu-west-1")));
        assert_eq!(aws.limiters.lock().len(), 1);
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn joined_reads_share_a_call_though_their_thread_is_held_up() {
        let simulator = Simulator::start().await.unwrap();
        let aws = with_a_closed_gate(simulator.url());
        let session = aws.session(batch_sim::REGION, None, Lane::Edit).unwrap();
        // Above 30 futures, joining polls them in another way.
        for count in [3, 40] {
            simulator.clear_log();
            let reads = (0..count).map(async |number| {
                std::thread::sleep(Duration::from_millis(20));
                session.read(Kind::JobQueue, &format!("q{number}")).await
            });
            futures::future::try_join_all(reads).await.unwrap();
            assert_eq!(simulator.count("DescribeJobQueues"), 1);
            session.readers.lock().clear();
        }
    }

    #[tokio::test]
    async fn what_is_remembered_and_never_recalled_is_forgotten() {
        let simulator = Simulator::start().await.unwrap();
        simulator.create("CreateSchedulingPolicy", fixtures::fair_share_policy("it"));
        let aws = with_a_closed_gate(simulator.url());
        let session = aws.session(batch_sim::REGION, None, Lane::Edit).unwrap();
        let found = session.read(Kind::SchedulingPolicy, "it").await.unwrap();
        session.remember(&found[0]);
        let remembered = || {
            aws.forget_unused(Duration::from_hours(1));
            session.recent.lock().len()
        };
        assert_eq!(remembered(), 1);
        for (at, _) in session.recent.lock().values_mut() {
            *at -= Duration::from_secs(10);
        }
        assert_eq!(remembered(), 0);
    }

    #[tokio::test]
    async fn a_closed_gate_stops_writes_unsent_and_lets_reads_through() {
        let simulator = Simulator::start().await.unwrap();
        simulator.create("CreateSchedulingPolicy", fixtures::fair_share_policy("old"));
        let aws = with_a_closed_gate(simulator.url());
        let session = aws.session(batch_sim::REGION, None, Lane::Edit).unwrap();

        let (kind, spec) = (Kind::SchedulingPolicy, json!({"name": "new"}));
        let refused = crate::resource(kind).create(&session, &spec).await.err();
        assert_eq!(refused.map(|error| error.failure), Some(Failure::NotSent));
        assert_eq!(session.read(kind, "old").await.unwrap().len(), 1);
        assert!(simulator.writes().is_empty());
    }
}
