use serde_json::Value;

use crate::error::Result;
use crate::jobs::{listing, service, stopping, submit};
use crate::json::Json;
use crate::resources::{
    consumables, definitions, environment_updates, environments, policies, queues, quota_shares,
    service_environments, tags,
};
use crate::store::Store;
use crate::{ApiError, Options, Wording, cloudwatch, reshape, shapes, sts};

type Handler = fn(&mut Store, &Value) -> Result;

const OPERATIONS: [(&str, Handler); 48] = [
    ("CreateComputeEnvironment", environments::create),
    ("DescribeComputeEnvironments", environments::describe),
    ("UpdateComputeEnvironment", environment_updates::update),
    ("DeleteComputeEnvironment", environments::delete),
    ("CreateJobQueue", queues::create),
    ("DescribeJobQueues", queues::describe),
    ("UpdateJobQueue", queues::update),
    ("DeleteJobQueue", queues::delete),
    ("GetJobQueueSnapshot", listing::snapshot),
    ("CreateSchedulingPolicy", policies::create),
    ("DescribeSchedulingPolicies", policies::describe),
    ("ListSchedulingPolicies", policies::list),
    ("UpdateSchedulingPolicy", policies::update),
    ("DeleteSchedulingPolicy", policies::delete),
    ("RegisterJobDefinition", definitions::register),
    ("DescribeJobDefinitions", definitions::describe),
    ("DeregisterJobDefinition", definitions::deregister),
    ("SubmitJob", submit::submit),
    ("DescribeJobs", listing::describe),
    ("ListJobs", listing::list),
    ("CancelJob", stopping::cancel),
    ("CancelJobs", stopping::cancel_many),
    ("TerminateJob", stopping::terminate),
    ("TerminateJobs", stopping::terminate_many),
    ("CreateConsumableResource", consumables::create),
    ("DescribeConsumableResource", consumables::describe),
    ("ListConsumableResources", consumables::list),
    ("ListJobsByConsumableResource", listing::list_consumers),
    ("UpdateConsumableResource", consumables::update),
    ("DeleteConsumableResource", consumables::delete),
    ("CreateServiceEnvironment", service_environments::create),
    (
        "DescribeServiceEnvironments",
        service_environments::describe,
    ),
    ("UpdateServiceEnvironment", service_environments::update),
    ("DeleteServiceEnvironment", service_environments::delete),
    ("SubmitServiceJob", service::submit),
    ("DescribeServiceJob", service::describe),
    ("ListServiceJobs", listing::list_service_jobs),
    ("UpdateServiceJob", service::update),
    ("TerminateServiceJob", stopping::terminate_service_job),
    ("TerminateServiceJobs", stopping::terminate_service_jobs),
    ("CreateQuotaShare", quota_shares::create),
    ("DescribeQuotaShare", quota_shares::describe),
    ("ListQuotaShares", quota_shares::list),
    ("UpdateQuotaShare", quota_shares::update),
    ("DeleteQuotaShare", quota_shares::delete),
    ("TagResource", tags::tag),
    ("UntagResource", tags::untag),
    ("ListTagsForResource", tags::list),
];

/// The operation that is posted to `/v1/<path>`.
pub(crate) fn at_path(path: &str) -> Option<&'static str> {
    let mut names = OPERATIONS.iter().map(|(name, _)| *name);
    names.find(|name| name.eq_ignore_ascii_case(path))
}

/// Catches a misspelling, which would otherwise make a test pass by matching nothing.
pub(crate) fn assert_known(operation: &str) {
    assert!(
        at_path(operation) == Some(operation)
            || sts::OPERATIONS.contains(&operation)
            || cloudwatch::OPERATIONS.contains(&operation),
        "{operation} is not an operation that the simulator has"
    );
}

pub(crate) fn run(store: &mut Store, operation: &str, request: Value) -> Result {
    carry_out(store, operation, request).map_err(|error| {
        let Options {
            reword_all, quirks, ..
        } = &*store.options;
        if *reword_all || (quirks.other_wording && error.wording == Wording::Unverified) {
            error.reworded()
        } else {
            error
        }
    })
}

fn carry_out(store: &mut Store, operation: &str, request: Value) -> Result {
    let known = OPERATIONS.iter().find(|(name, _)| *name == operation);
    let (_, handler) = known.ok_or_else(|| unknown(operation))?;
    let mut request = request.without_nulls();
    shapes::check(operation, &mut request, store.options.check_combinations)?;
    tags::check(&store.options, &request["tags"])?;
    let mut reply = handler(store, &request)?.without_nulls();
    if store.options.reshape {
        reshape::on_the_wire(&mut reply, &store.options.quirks);
    }
    if store.options.shuffle {
        reshape::shuffle(&mut reply, &mut store.read_rng);
    }
    Ok(reply)
}

pub(crate) fn unknown(operation: &str) -> ApiError {
    ApiError::unverified(
        404,
        "UnknownOperationException",
        format_args!("Unknown operation {operation}"),
    )
}
