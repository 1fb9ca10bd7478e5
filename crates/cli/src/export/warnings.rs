//! What to know before migrating.

use ack_batch_api::Kind;
use ack_batch_api::conditions::list;
use ack_batch_aws::{Observed, Phase, resource, secrets};

use super::Estate;
use crate::output;

const STACK_NAME: &str = "aws:cloudformation:stack-name";

pub(super) struct Warning {
    heading: &'static str,
    items: Vec<String>,
}

impl Warning {
    pub fn of(heading: &'static str, items: Vec<String>) -> Option<Self> {
        (!items.is_empty()).then_some(Self { heading, items })
    }

    pub fn report(&self) {
        output::report("");
        output::report(&format!("warning: {}", self.heading));
        for item in &self.items {
            output::report(&format!("  {item}"));
        }
    }
}

type Check = fn(Kind, &Observed) -> Option<String>;

const CHECKS: [(&str, Check); 6] = [
    (
        "Values that look like secrets. Move them to Secrets Manager before you commit:",
        |_, found| joined(&secrets::paths(found.full_spec())),
    ),
    (
        "CloudFormation still owns these. Have their stacks retain and forget them before you manage them:",
        |_, found| Some(format!("stack {}", found.tags.get(STACK_NAME)?)),
    ),
    (
        "An object in a cluster already owns these (cluster/namespace/name), and no other may manage them:",
        |_, found| found.owner().map(str::to_owned),
    ),
    (
        "These cannot be updated in place, but for their state, size and tags:",
        |kind, found| resource(kind).update_limit(found).map(str::to_owned),
    ),
    (
        "Fields that this version of ack-batch cannot carry. It registers no revision that would lose them:",
        |_, found| joined(&found.unsupported),
    ),
    (
        "AWS reports these as INVALID. Argo CD shows them as Degraded, and holds back later waves:",
        |_, found| {
            let reason = found.detail("statusReason").unwrap_or("no reason given");
            (found.phase == Phase::Invalid).then(|| reason.to_owned())
        },
    ),
];

fn joined(paths: &[String]) -> Option<String> {
    (!paths.is_empty()).then(|| list(paths))
}

pub(super) fn about(estate: &Estate) -> Vec<Warning> {
    let warning = |(heading, check): (&'static str, Check)| {
        let items = super::each(estate).filter_map(|(kind, found)| {
            let finding = check(kind, found)?;
            Some(format!("{kind} {}: {finding}", found.object_name(kind)))
        });
        Warning::of(heading, items.collect())
    };
    let mut warnings: Vec<_> = CHECKS.into_iter().filter_map(warning).collect();
    if super::each(estate).any(|(kind, _)| kind == Kind::Job) {
        warnings.push(Warning {
            heading: "AWS does not return a job's overrides, so a copy of a job's manifest would not run the same job.",
            items: Vec::new(),
        });
    }
    warnings
}
