//! The refusals whose words are AWS's, by its manuals and by public reports and recordings.
//! Any text that is not in this file is marked as unverified.

use crate::error::{Result, with_request_id};
use crate::{ApiError, Wording};

#[derive(Clone, Copy)]
pub(crate) enum Refusal<'a> {
    Throttled,
    ExpiredToken,
    /// Of a queue that names one which is absent.
    NoComputeEnvironment,
    NoServiceEnvironment,
    /// With the queue's ARN.
    QueueDisabled(&'a str),
    /// Of a job, with the queue as the request has it.
    NoQueue(&'a str),
    /// Of a job, with the ARN of the revision that it names.
    NoRevision(&'a str),
    /// Of a job that names no revision.
    NoDefinition(&'a str),
    /// With the ARN of what was to be described or updated.
    DoesNotExist(&'a str),
    /// With the HTTP status.
    AlreadyExists(u16),
    DeleteWhileBusy,
    DeleteWhileAttached,
    DeleteConsumableInUse,
    ScaleDown,
    PolicyOnFifoQueue,
    TooManyJobIds,
    FargateConfigurationOnEc2,
}

impl Refusal<'_> {
    pub fn unless(self, holds: bool) -> Result<()> {
        if holds { Ok(()) } else { Err(self.into()) }
    }

    fn text(self) -> String {
        let attaching = "must be created and valid before attaching them to a job queue";
        match self {
            Self::Throttled => "Too Many Requests".into(),
            Self::ExpiredToken => "The security token included in the request is expired".into(),
            Self::NoComputeEnvironment => format!("Compute Environments {attaching}"),
            Self::NoServiceEnvironment => format!("Service environments {attaching}."),
            Self::QueueDisabled(arn) => format!("JobQueue {arn} not ENABLED."),
            Self::NoQueue(id) => format!("JobQueue {id} not found."),
            Self::NoRevision(arn) => format!("JobDefinition {arn} not found."),
            Self::NoDefinition(name) => {
                format!("JobDefinition name {name} does not exist or is not in ACTIVE status")
            }
            Self::DoesNotExist(arn) => format!("{arn} does not exist"),
            Self::AlreadyExists(_) => "Object already exists".into(),
            Self::DeleteWhileBusy => "Cannot delete, resource is being modified".into(),
            Self::DeleteWhileAttached => {
                "Cannot delete, found existing JobQueue relationship".into()
            }
            Self::DeleteConsumableInUse => {
                "Consumable resource cannot be deleted when in use".into()
            }
            Self::ScaleDown => "Manually scaling down compute environment is not supported. Disconnecting job queues \
                                from compute environment will cause it to scale-down to minvCpus."
                .into(),
            Self::PolicyOnFifoQueue => {
                with_request_id("Only fairshare queue can have scheduling policy")
            }
            Self::TooManyJobIds => with_request_id("Maximum number of jobs supported is  100 ."),
            Self::FargateConfigurationOnEc2 => {
                with_request_id("fargatePlatformConfiguration not applicable for EC2.")
            }
        }
    }
}

impl From<Refusal<'_>> for ApiError {
    fn from(refusal: Refusal) -> Self {
        let (status, code) = match refusal {
            Refusal::Throttled => (429, "TooManyRequestsException"),
            Refusal::ExpiredToken => (403, "ExpiredTokenException"),
            Refusal::AlreadyExists(status) => (status, "ClientException"),
            _ => (400, "ClientException"),
        };
        Self {
            status,
            code: code.to_owned(),
            message: refusal.text(),
            wording: Wording::Aws,
        }
    }
}
