use std::sync::Arc;

use ack_batch_aws::{Aws, Options, WriteGate};
use anyhow::ensure;
use clap::{ArgAction, Args};
use url::Url;

use crate::flag_values::{self, Maybe};

#[derive(Args)]
#[command(next_help_heading = "AWS")]
pub struct AwsFlags {
    /// The default region [default: AWS_REGION, or the profile's]
    #[arg(long, value_name = "REGION", default_value = "", hide_default_value = true, value_parser = flag_values::region)]
    aws_region: Maybe<String>,

    /// Where to reach Batch, in place of AWS's endpoint
    #[arg(long, value_name = "URL", default_value = "", hide_default_value = true, value_parser = flag_values::url)]
    aws_endpoint_url: Maybe<Url>,

    /// Where to reach STS, in place of AWS's endpoint
    #[arg(long, value_name = "URL", default_value = "", hide_default_value = true, value_parser = flag_values::url)]
    aws_identity_endpoint_url: Maybe<Url>,

    /// Allow endpoints that use plain HTTP
    #[arg(long, value_name = "BOOL", action = ArgAction::Set, num_args = 0..=1, default_value_t = false, default_missing_value = "true")]
    allow_unsafe_aws_endpoint_urls: bool,

    /// The most calls to Batch a second, for each account and region
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    aws_max_requests_per_second: u32,
}

impl AwsFlags {
    pub async fn connect(&self, write_gate: WriteGate) -> anyhow::Result<Aws> {
        self.connect_in(self.aws_region.0.clone(), write_gate).await
    }

    /// A connection that refuses to write. `region` is for when the input says where to look.
    pub async fn connect_to_read(&self, region: Option<&str>) -> anyhow::Result<Aws> {
        let region = self.aws_region.0.as_deref().or(region);
        self.connect_in(region.map(str::to_owned), Arc::new(|| false))
            .await
    }

    /// The same for a job's region, which no flag can change.
    pub async fn connect_to_read_in(&self, region: &str) -> anyhow::Result<Aws> {
        self.connect_in(Some(region.to_owned()), Arc::new(|| false))
            .await
    }

    async fn connect_in(
        &self,
        region: Option<String>,
        write_gate: WriteGate,
    ) -> anyhow::Result<Aws> {
        let options = Options {
            region,
            endpoint: self.endpoint("--aws-endpoint-url", &self.aws_endpoint_url)?,
            identity_endpoint: self.endpoint(
                "--aws-identity-endpoint-url",
                &self.aws_identity_endpoint_url,
            )?,
            requests_per_second: self.aws_max_requests_per_second,
            write_gate,
        };
        Ok(Box::pin(Aws::connect(options)).await?)
    }

    pub fn endpoint(&self, flag: &str, Maybe(url): &Maybe<Url>) -> anyhow::Result<Option<String>> {
        ensure!(
            self.allow_unsafe_aws_endpoint_urls
                || url.as_ref().is_none_or(|url| url.scheme() == "https"),
            "{flag} uses plain HTTP: use https, or pass --allow-unsafe-aws-endpoint-urls"
        );
        Ok(url
            .as_ref()
            .map(|url| url.as_str().trim_end_matches('/').to_owned()))
    }
}
