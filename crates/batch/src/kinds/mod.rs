//! One module a kind, each behind [`Resource`].

mod compute_environment;
mod consumable_resource;
mod environment_jobs;
mod environment_updates;
mod job;
mod job_children;
mod job_definition;
mod job_fingerprints;
mod job_inspection;
mod job_listing;
mod job_overrides;
mod job_queue;
mod job_report;
mod job_status;
mod queue_listing;
mod queue_snapshot;
mod quota_share;
mod scheduling_policy;
mod service_environment;
mod service_job;

use ack_batch_api::Kind;
use ack_batch_api::conditions::{Reason, list};
use ack_batch_api::selection::Filter;
use serde_json::Value;

pub use self::environment_jobs::Placement;
pub(crate) use self::environment_jobs::Placements;
pub use self::environment_updates::{has_images, needs_successor};
use self::job::Jobs;
pub use self::job_children::MOST_FAILED_CHILDREN;
pub use self::job_fingerprints::{Fingerprint, JobList};
pub use self::job_inspection::Inspection;
pub use self::job_listing::{JobLister, JobQuery, JobSummary};
pub use self::queue_snapshot::QueueSnapshot;
use self::service_job::ServiceJobs;
use crate::{Error, Observed, Phase, Removal, Resource};

pub fn resource(kind: Kind) -> &'static dyn Resource {
    match kind {
        Kind::ComputeEnvironment => &compute_environment::ComputeEnvironments,
        Kind::SchedulingPolicy => &scheduling_policy::SchedulingPolicies,
        Kind::JobQueue => &job_queue::JobQueues,
        Kind::JobDefinition => &job_definition::JobDefinitions,
        Kind::Job => &Jobs,
        Kind::ConsumableResource => &consumable_resource::ConsumableResources,
        Kind::ServiceEnvironment => &service_environment::ServiceEnvironments,
        Kind::QuotaShare => &quota_share::QuotaShares,
        Kind::ServiceJob => &ServiceJobs,
    }
}

/// Turns "not found" into `None`. AWS fails a call for one missing resource, where a batch omits it.
fn unless_missing<T>(reply: Result<T, Error>) -> Result<Option<T>, Error> {
    match reply {
        Err(error) if error.says_missing() => Ok(None),
        reply => reply.map(Some),
    }
}

/// The same, and after a refusal in other words, `names` says whether the resource exists.
async fn unless_unlisted<T>(
    reply: Result<T, Error>,
    name: &str,
    names: impl Future<Output = Result<Vec<String>, Error>>,
) -> Result<Option<T>, Error> {
    match unless_missing(reply) {
        Err(error) if error.is_refusal() && names.await?.iter().all(|it| it != name) => Ok(None),
        reply => reply,
    }
}

/// Picks a member's text from an item of a reply.
fn text(member: &str) -> impl Fn(&Value) -> Option<String> {
    move |item| Some(item[member].as_str()?.to_owned())
}

fn matching(mut names: Vec<String>, filter: &Filter) -> Vec<String> {
    names.retain(|name| filter.takes_name(name));
    names.sort();
    names.dedup();
    names
}

/// AWS deletes only a resource that is DISABLED and not in transition. Gives the step to get there.
fn before_deletion(observed: &Observed) -> Option<Removal> {
    match observed.phase {
        Phase::Deleting => Some(
            Reason::Deleting
                .because("AWS is deleting the resource.")
                .into(),
        ),
        Phase::Creating | Phase::Updating => Some(
            Reason::Deleting
                .because("Deletion goes on when AWS has finished a change.")
                .into(),
        ),
        _ if observed.is_disabled() => None,
        _ => Some(Removal::Disable),
    }
}

/// Blocks deletion while any of these queues still uses the resource.
fn used_by(mut queues: Vec<String>) -> Option<Removal> {
    queues.sort();
    let message = format!(
        "The job queue {} still uses this resource, so it is left as it is. Change or delete that queue.",
        list(&queues)
    );
    (!queues.is_empty()).then(|| Reason::InUse.because(message).into())
}

#[cfg(test)]
mod tests {
    use aws_sdk_batch::operation as op;

    use super::*;
    use crate::convert::sdk_fields;

    /// Fails if a request has a field that the kind's spec lacks. `identifier` is how the request
    /// names the resource. The shapes inside a request are checked by the conversion tables.
    fn covers(kind: Kind, identifier: &str, request: &impl std::fmt::Debug) {
        let crd = ack_batch_api::crd::for_kind(kind);
        let schema = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
        let spec = schema["properties"]["spec"]["properties"]
            .as_object()
            .unwrap();
        let fields = sdk_fields(request);
        assert!(fields.contains(identifier), "{fields:?}");
        // The controller fills these in. An update's quantity is the spec's totalQuantity.
        let derived = [identifier, "client_token", "operation", "quantity"];
        for field in fields
            .iter()
            .filter(|field| !derived.contains(&field.as_str()))
        {
            let same = |ours: &String| ours.eq_ignore_ascii_case(&field.replace('_', ""));
            assert!(spec.keys().any(same), "{kind} lacks {field}");
        }
    }

    #[test]
    fn specs_have_every_field_that_the_sdk_can_send() {
        macro_rules! requests {
            ($($kind:ident $identifier:ident $module:ident::$input:ident)*) => {$(
                let request = op::$module::$input::builder().build().unwrap();
                covers(Kind::$kind, stringify!($identifier), &request);
            )*};
        }
        requests! {
            ComputeEnvironment compute_environment_name create_compute_environment::CreateComputeEnvironmentInput
            ComputeEnvironment compute_environment update_compute_environment::UpdateComputeEnvironmentInput
            JobQueue job_queue_name create_job_queue::CreateJobQueueInput
            JobQueue job_queue update_job_queue::UpdateJobQueueInput
            SchedulingPolicy name create_scheduling_policy::CreateSchedulingPolicyInput
            SchedulingPolicy arn update_scheduling_policy::UpdateSchedulingPolicyInput
            JobDefinition job_definition_name register_job_definition::RegisterJobDefinitionInput
            Job job_name submit_job::SubmitJobInput
            ConsumableResource consumable_resource_name create_consumable_resource::CreateConsumableResourceInput
            ConsumableResource consumable_resource update_consumable_resource::UpdateConsumableResourceInput
            ServiceEnvironment service_environment_name create_service_environment::CreateServiceEnvironmentInput
            ServiceEnvironment service_environment update_service_environment::UpdateServiceEnvironmentInput
            QuotaShare quota_share_name create_quota_share::CreateQuotaShareInput
            QuotaShare quota_share_arn update_quota_share::UpdateQuotaShareInput
            ServiceJob job_name submit_service_job::SubmitServiceJobInput
            ServiceJob job_id update_service_job::UpdateServiceJobInput
        }
    }
}
