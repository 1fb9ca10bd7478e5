//! The flags that the commands for one job share.

use std::time::Duration;

use ack_batch_jobs::{Account, JobObject, Name, Namespace};
use anyhow::Context;
use clap::Args;
use url::Url;

use crate::aws_flags::AwsFlags;
use crate::flag_values::{self, Maybe};
use crate::kube_flags::KubeFlags;

#[derive(Args)]
pub struct ClusterFlags {
    /// The namespace [default: the context's, or the pod's own]
    #[arg(long, short, value_name = "NAME", help_heading = "Kubernetes", value_parser = flag_values::namespace_name)]
    pub namespace: Option<String>,

    #[command(flatten)]
    kube: KubeFlags,
}

impl ClusterFlags {
    pub async fn connect(&self) -> anyhow::Result<Namespace> {
        let client = self.kube.connect().await;
        let client = client.context("cannot tell how to reach a cluster; see --kubeconfig")?;
        let default = || client.default_namespace().to_owned();
        let name = self.namespace.clone().unwrap_or_else(default);
        Ok(Namespace { client, name })
    }
}

/// An object that exists.
#[derive(Args)]
pub struct Target {
    /// The Job or ServiceJob; if both have the name, write servicejob/NAME for that one
    name: Name,

    #[command(flatten)]
    cluster: ClusterFlags,
}

impl Target {
    pub async fn get(&self) -> anyhow::Result<(Namespace, JobObject)> {
        let namespace = self.cluster.connect().await?;
        let job = namespace.get(&self.name).await?;
        Ok((namespace, job))
    }
}

#[derive(Args)]
pub struct AccountFlags {
    #[command(flatten)]
    aws: AwsFlags,

    /// Where to reach CloudWatch Logs, in place of AWS's endpoint
    #[arg(long, value_name = "URL", help_heading = "AWS", default_value = "", hide_default_value = true, value_parser = flag_values::url)]
    aws_logs_endpoint_url: Maybe<Url>,
}

impl AccountFlags {
    pub async fn connect(&self, job: &JobObject) -> anyhow::Result<Account> {
        let logs = (self.aws).endpoint("--aws-logs-endpoint-url", &self.aws_logs_endpoint_url)?;
        let region = job.region().context("the job has not been submitted")?;
        let aws = self.aws.connect_to_read_in(region).await;
        // The rest of that error is advice for the controller.
        let aws = aws.map_err(|error| match error.downcast_ref() {
            Some(ack_batch_aws::ConnectError::NoCredentials(_)) => anyhow::anyhow!(
                "found no AWS credentials; set AWS_PROFILE, or give the pod's ServiceAccount an IAM role"
            ),
            _ => error,
        });
        Account::of(job, aws?, logs)
    }
}

/// What to do once the object is there.
#[derive(Args)]
#[command(group = clap::ArgGroup::new("waits").args(["wait", "follow"]).multiple(true))]
pub struct WaitFlags {
    /// Wait until the job has ended, and exit with its code
    #[arg(long)]
    pub wait: bool,

    /// The same, and print its log meanwhile
    #[arg(long)]
    pub follow: bool,

    /// Stop waiting after this long, such as 2h; the job goes on
    #[arg(long, value_name = "DURATION", requires = "waits", value_parser = flag_values::duration)]
    pub timeout: Option<Duration>,
}
