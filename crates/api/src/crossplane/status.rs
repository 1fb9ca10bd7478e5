//! The status of a Crossplane Job.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::shapes::shapes;

shapes! {
    /// What AWS reports, and how the controller is doing.
    Status {
        /// The job as AWS last reported it.
        at_provider: Report,
        /// Ready and Synced.
        #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
        conditions: Vec<Condition>,
        /// The generation of the object that this status is about.
        observed_generation: i64,
    }

    Report {
        /// The job's ARN.
        job_arn: String,
        /// The ID that AWS gave the job.
        job_id: String,
        /// SUBMITTED, PENDING, RUNNABLE, STARTING, RUNNING, SUCCEEDED or FAILED.
        status: String,
        /// AWS's explanation of the status.
        status_reason: String,
        /// When the job was submitted, in milliseconds since 1970.
        created_at: i64,
        /// When the job began to run, in milliseconds since 1970.
        started_at: i64,
        /// When the job ended, in milliseconds since 1970.
        stopped_at: i64,
        /// The job's place in an array, or its children.
        array_properties: ArrayReport,
        /// The attempts so far.
        attempts: Vec<AttemptReport>,
    }

    ArrayReport {
        /// The index of this child.
        index: i64,
        /// The number of children.
        size: i64,
        /// The number of children in each status.
        status_summary: BTreeMap<String, i64>,
    }

    AttemptReport {
        /// When the attempt began, in milliseconds since 1970.
        started_at: i64,
        /// When the attempt ended, in milliseconds since 1970.
        stopped_at: i64,
        /// AWS's explanation of how it ended.
        status_reason: String,
        /// Its main container, or the first that failed.
        container: ContainerReport,
    }

    ContainerReport {
        /// The ECS container instance that it ran on.
        container_instance_arn: String,
        /// The ECS task that it was part of.
        task_arn: String,
        /// Its exit code.
        exit_code: i64,
        /// Why it stopped.
        reason: String,
        /// Its CloudWatch log stream.
        log_stream_name: String,
        /// Its network interfaces.
        network_interfaces: Vec<InterfaceReport>,
    }

    InterfaceReport {
        /// The ID of the interface's attachment.
        attachment_id: String,
        /// Its IPv6 address.
        ipv6_address: String,
        /// Its private IPv4 address.
        private_ipv4_address: String,
    }
}

impl Report {
    pub fn has_ended(&self) -> bool {
        matches!(self.status.as_deref(), Some("SUCCEEDED" | "FAILED"))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    /// What the condition is about.
    pub r#type: String,
    /// True, False or Unknown.
    pub status: String,
    /// The cause, as one fixed word.
    pub reason: String,
    /// The cause in full, and the way out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// When the status last changed.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub last_transition_time: Timestamp,
    /// The generation of the object that the condition is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
}
