//! `ack-batch controller`: start up, lead, and stop in good order.

use std::net::SocketAddr;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use ack_batch_api::Kind;
use ack_batch_aws::Aws;
use ack_batch_runtime::lease::{Elector, Term};
use ack_batch_runtime::{Cluster, TenancyOptions, Workers, server};
use anyhow::Context;
use prometheus_client::registry::Registry;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::controller_flags::{DEFAULT_RESYNC_SECONDS, Flags};
use crate::logging;

/// With the time to release the Lease and send Events, this stays inside the pod's grace period.
const TIME_TO_FINISH: Duration = Duration::from_secs(21);

struct Controller {
    flags: Flags,
    aws: Arc<Aws>,
    cluster: Arc<Cluster>,
    elector: Option<Elector>,
}

pub async fn run(flags: Flags) -> anyhow::Result<ExitCode> {
    logging::start(flags.log_level, flags.enable_development_logging);
    let shutdown = on_signal()?;
    if let Some(started) = shutdown
        .run_until_cancelled(Controller::start(flags, &shutdown))
        .await
    {
        started?.lead(&shutdown).await?;
    }
    Ok(ExitCode::SUCCESS)
}

fn on_signal() -> anyhow::Result<CancellationToken> {
    let shutdown = CancellationToken::new();
    for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
        let (mut signals, shutdown) = (signal(kind)?, shutdown.clone());
        tokio::spawn(async move {
            signals.recv().await;
            shutdown.cancel();
        });
    }
    Ok(shutdown)
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

async fn listen(flag: &str, address: Option<SocketAddr>) -> anyhow::Result<Option<TcpListener>> {
    let Some(address) = address else {
        return Ok(None);
    };
    let listener = TcpListener::bind(address).await;
    listener
        .map(Some)
        .with_context(|| format!("cannot listen on {address}; choose another {flag}"))
}

impl Controller {
    /// Connects and fills the caches, as a standby does too.
    async fn start(flags: Flags, shutdown: &CancellationToken) -> anyhow::Result<Self> {
        let health = listen("--healthz-addr", flags.healthz_addr.0).await?;
        let metrics = listen("--metrics-addr", flags.metrics_addr.0).await?;
        let term = Term::default();
        let (electing, gate) = (flags.enable_leader_election, term.clone());
        let aws = Arc::new(
            flags
                .aws
                .connect(Arc::new(move || !electing || gate.is_running()))
                .await?,
        );
        let (account, region) = (aws.account_of(None), aws.default_region());
        if let Some(stated) = &flags.aws_account_id.0 {
            anyhow::ensure!(
                stated == account,
                "the AWS credentials are for account {account}, but --aws-account-id is {stated}: correct one of them"
            );
        }
        let client = kube::Client::try_default().await.map_err(|error| {
            anyhow::anyhow!(
                "found no Kubernetes cluster: run in a pod, or set KUBECONFIG ({error})"
            )
        })?;

        let system_namespace =
            variable("ACK_SYSTEM_NAMESPACE").or_else(|| variable("K8S_NAMESPACE"));
        let system_namespace = system_namespace.unwrap_or_else(|| "ack-system".to_owned());
        let instance = variable("HOSTNAME").unwrap_or_else(|| "ack-batch".to_owned());
        let elector = electing.then(|| {
            let namespace = flags
                .leader_election_namespace
                .0
                .as_ref()
                .unwrap_or(&system_namespace);
            Elector::new(
                client.clone(),
                namespace,
                &flags.leader_election_id,
                &instance,
                term,
            )
        });
        let scope = flags.scope(&system_namespace)?;
        let tenancy = TenancyOptions {
            account: account.to_owned(),
            account_is_stated: flags.aws_account_id.0.is_some(),
            region: region.to_owned(),
            system_namespace,
            use_role_map: flags.enable_carm,
            cross_namespace: flags.enable_cross_namespace,
            deletion_policy: flags.deletion_policy,
            require_tenant_policy: flags.require_tenant_policy,
        };
        let cluster = Cluster::watch(client, scope, tenancy, &instance);

        if let Some(listener) = health {
            server::serve_health(listener, cluster.clone(), shutdown.clone());
        }
        if let Some(listener) = metrics {
            let mut registry = Registry::default();
            aws.register_metrics(&mut registry);
            cluster.metrics.register(&mut registry);
            server::serve_metrics(listener, cluster.clone(), registry);
        }
        cluster.loaded().await?;
        tracing::info!(
            version = env!("CARGO_PKG_VERSION"),
            account,
            region,
            cluster = flags.cluster_name,
            "started"
        );
        Ok(Self {
            flags,
            aws,
            cluster,
            elector,
        })
    }

    async fn lead(&self, shutdown: &CancellationToken) -> anyhow::Result<()> {
        let Some(elector) = &self.elector else {
            self.work(shutdown).await;
            return Ok(());
        };
        if shutdown
            .run_until_cancelled(elector.acquire())
            .await
            .transpose()?
            .is_some()
        {
            tracing::info!("this replica leads now");
            // The Lease is held until the last call in flight has ended.
            tokio::select! {
                lost = elector.hold() => return Err(lost.into()),
                () = async {
                    shutdown.run_until_cancelled(self.cluster.catch_up()).await;
                    self.work(shutdown).await;
                } => {}
            }
        }
        elector.release().await;
        Ok(())
    }

    async fn work(&self, shutdown: &CancellationToken) {
        let (flags, cluster) = (&self.flags, &self.cluster);
        let kinds = match &flags.reconcile_resources.0[..] {
            [] => Kind::ALL.to_vec(),
            chosen => chosen.to_vec(),
        };
        let seconds = |count: u32| Duration::from_secs(count.into());
        let resync = Some(flags.reconcile_default_resync_seconds).filter(|seconds| *seconds > 0);
        let concurrency = flags.reconcile_default_max_concurrent_syncs.into();
        let mut workers = Workers::new(cluster.clone(), concurrency, shutdown.clone());
        ack_batch_adoption::start(
            &mut workers,
            cluster,
            &self.aws,
            &flags.cluster_name,
            &kinds,
        );
        let options = ack_batch_service_controller::Options {
            cluster_name: flags.cluster_name.clone(),
            kinds,
            resource_tags: flags.resource_tags.clone(),
            resync: seconds(resync.unwrap_or(DEFAULT_RESYNC_SECONDS)),
            job_poll: seconds(flags.job_poll_seconds),
            settle: seconds(flags.submit_settle_seconds),
        };
        ack_batch_crossplane::start(&mut workers, cluster, &self.aws, options.resync);
        ack_batch_service_controller::start(&mut workers, cluster, &self.aws, options);
        cluster.metrics.set_leader(true);

        while timeout(Duration::from_mins(1), shutdown.cancelled())
            .await
            .is_err()
        {
            self.aws.forget_unused(Duration::from_mins(10));
            cluster.forget_old();
        }
        tracing::info!("finishing the calls in flight");
        if timeout(TIME_TO_FINISH, workers.finished()).await.is_err() {
            tracing::warn!("some calls did not finish in time; the next leader settles them");
        }
        cluster.metrics.set_leader(false);
        let _ = timeout(Duration::from_secs(1), cluster.flush_events()).await;
    }
}
