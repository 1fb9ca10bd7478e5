//! AWS, with the caller's own credentials.

use std::sync::Arc;

use ack_batch_api::Lane;
use ack_batch_aws::logs::LogGroup;
use ack_batch_aws::{Aws, Error, Session};
use anyhow::{Context, ensure};

use crate::JobObject;

/// The account and region of one job.
pub struct Account {
    aws: Aws,
    pub(crate) batch: Arc<Session>,
    logs_endpoint: Option<String>,
}

impl Account {
    /// In another account the job and its log would only seem to be gone.
    pub fn of(job: &JobObject, aws: Aws, logs_endpoint: Option<String>) -> anyhow::Result<Self> {
        let place = job.status.ack_resource_metadata.as_ref();
        let place = place.context("the job has not been submitted")?;
        let (theirs, ours) = (&place.owner_account_id, aws.account_of(None));
        ensure!(
            theirs == ours,
            "the job is in account {theirs}, but your AWS credentials are for account {ours}; set AWS_PROFILE"
        );
        Ok(Self {
            batch: aws.session(&place.region, None, Lane::Edit)?,
            aws,
            logs_endpoint,
        })
    }

    pub(crate) fn log_group(&self, region: Option<&str>, name: &str) -> Result<LogGroup, Error> {
        let region = region.unwrap_or(&self.batch.region);
        self.aws
            .log_group(region, name, self.logs_endpoint.as_deref())
    }
}
