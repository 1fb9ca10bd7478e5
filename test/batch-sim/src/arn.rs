/// The parts of an ARN.
pub(crate) struct Arn<'a> {
    pub partition: &'a str,
    pub service: &'a str,
    pub region: &'a str,
    pub account: &'a str,
    pub resource: &'a str,
}

impl<'a> Arn<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut parts = text.strip_prefix("arn:")?.splitn(5, ':');
        Some(Self {
            partition: parts.next()?,
            service: parts.next()?,
            region: parts.next()?,
            account: parts.next()?,
            resource: parts.next()?,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Environment,
    Queue,
    Policy,
    Definition,
    Consumable,
    ServiceEnvironment,
    QuotaShare,
    Job,
    ServiceJob,
}

impl Kind {
    pub fn of(arn: &str) -> Option<Self> {
        let (path, name) = Arn::parse(arn)?.resource.split_once('/')?;
        Some(match path {
            "compute-environment" => Self::Environment,
            "job-queue" if name.contains("/quota-share/") => Self::QuotaShare,
            "job-queue" => Self::Queue,
            "scheduling-policy" => Self::Policy,
            "job-definition" => Self::Definition,
            "consumable-resource" => Self::Consumable,
            "service-environment" => Self::ServiceEnvironment,
            "job" => Self::Job,
            "service-job" => Self::ServiceJob,
            _ => return None,
        })
    }

    /// How the resource part of its ARN begins.
    pub fn path(self) -> &'static str {
        match self {
            Self::Environment => "compute-environment",
            Self::Queue | Self::QuotaShare => "job-queue",
            Self::Policy => "scheduling-policy",
            Self::Definition => "job-definition",
            Self::Consumable => "consumable-resource",
            Self::ServiceEnvironment => "service-environment",
            Self::Job => "job",
            Self::ServiceJob => "service-job",
        }
    }

    /// Its name in messages.
    pub fn label(self) -> &'static str {
        match self {
            Self::Environment => "ComputeEnvironment",
            Self::Queue => "JobQueue",
            Self::Policy => "SchedulingPolicy",
            Self::Definition => "JobDefinition",
            Self::Consumable => "ConsumableResource",
            Self::ServiceEnvironment => "ServiceEnvironment",
            Self::QuotaShare => "QuotaShare",
            Self::Job => "Job",
            Self::ServiceJob => "ServiceJob",
        }
    }

    /// Whether it is created, updated and deleted asynchronously.
    pub fn has_status(self) -> bool {
        matches!(
            self,
            Self::Environment | Self::Queue | Self::ServiceEnvironment | Self::QuotaShare
        )
    }
}

pub(crate) fn partition(region: &str) -> &'static str {
    if region.starts_with("cn-") {
        "aws-cn"
    } else if region.starts_with("us-gov-") {
        "aws-us-gov"
    } else {
        "aws"
    }
}

/// What follows the last `/`, which for a name is the name itself.
pub(crate) fn last_segment(arn: &str) -> &str {
    arn.rsplit('/').next().unwrap_or(arn)
}

pub(crate) fn service_linked_role(partition: &str, account: &str) -> String {
    format!(
        "arn:{partition}:iam::{account}:role/aws-service-role/batch.amazonaws.com/AWSServiceRoleForBatch"
    )
}

pub(crate) fn uuid(rng: &mut fastrand::Rng) -> String {
    format!(
        "{:08x}-{:04x}-4{:03x}-{:04x}-{:012x}",
        rng.u32(..),
        rng.u16(..),
        rng.u16(..0x1000),
        rng.u16(0x8000..0xc000),
        rng.u64(..1 << 48),
    )
}
