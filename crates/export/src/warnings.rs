//! What to know before migrating.

use ack_batch_api::Kind;
use ack_batch_api::conditions::list;
use ack_batch_api::selection::Filter;
use ack_batch_aws::{Observed, Phase, resource, secrets};

use crate::{Estate, Style};

const STACK_NAME: &str = "aws:cloudformation:stack-name";
const CROSSPLANE_KIND: &str = "crossplane-kind";
const CROSSPLANE_NAME: &str = "crossplane-name";

/// The names that workflow engines give to what they make for themselves.
const ENGINES: [(&str, &str, &[Kind]); 5] = [
    ("Cromwell", "cromwell_*", &[Kind::JobDefinition]),
    ("Metaflow", "metaflow_*", &[Kind::JobDefinition]),
    ("Nextflow", "nf-*", &[Kind::JobDefinition]),
    (
        "Seqera Platform",
        "TowerForge-*",
        &[Kind::ComputeEnvironment, Kind::JobQueue],
    ),
    ("Snakemake", "snakejob-def-*", &[Kind::JobDefinition]),
];

pub struct Warning {
    pub heading: &'static str,
    pub items: Vec<String>,
}

impl Warning {
    pub(crate) fn of(heading: &'static str, items: Vec<String>) -> Option<Self> {
        (!items.is_empty()).then_some(Self { heading, items })
    }
}

type Check = fn(Kind, &Observed) -> Option<String>;

const CHECKS: [(&str, Check); 8] = [
    (
        "Values that look like secrets. Move them to Secrets Manager before you commit:",
        |_, found| joined(&secrets::paths(found.full_spec())),
    ),
    (
        "CloudFormation still owns these. Have their stacks retain and forget them before you manage them:",
        |_, found| Some(format!("stack {}", found.tags.get(STACK_NAME)?)),
    ),
    (
        "Crossplane's tags say that it still owns these. Have it orphan them before you manage them:",
        |_, found| {
            let tags = [CROSSPLANE_KIND, CROSSPLANE_NAME].map(|key| found.tags.get(key));
            let tags: Vec<_> = tags.into_iter().flatten().map(String::as_str).collect();
            (!tags.is_empty()).then(|| tags.join("/"))
        },
    ),
    (
        "An object in a cluster already owns these (cluster/namespace/name), and no other may manage them:",
        |_, found| found.owner().map(str::to_owned),
    ),
    (
        "A rollout has replaced these, or is about to. Each is exported as its current environment, under its first name:",
        |_, found| {
            let (name, others) = (
                found.own_name(),
                list(found.kin.iter().map(Observed::own_name)),
            );
            (!others.is_empty()).then(|| format!("{name} is current; left out: {others}"))
        },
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

fn made_by_engines(estate: &Estate) -> Option<Warning> {
    let item = |(engine, pattern, kinds): (&str, &str, &[Kind])| {
        let filter = Filter {
            names: vec![pattern.to_owned()],
            ..Filter::default()
        };
        let all = crate::each(estate)
            .filter(|(kind, it)| kinds.contains(kind) && filter.takes_name(&it.name));
        let names: Vec<_> = all.map(|(_, found)| &found.name).collect();
        (!names.is_empty()).then(|| format!("{engine}, --exclude '{pattern}': {}", list(names)))
    };
    Warning::of(
        "A workflow engine seems to have made these, and will go on changing them. Leave them out:",
        ENGINES.into_iter().filter_map(item).collect(),
    )
}

pub fn warnings(estate: &Estate, style: &Style) -> Vec<Warning> {
    let warning = |(heading, check): (&'static str, Check)| {
        let items = crate::each(estate).filter_map(|(kind, found)| {
            let finding = check(kind, found)?;
            Some(format!("{kind} {}: {finding}", style.name(kind, found)))
        });
        Warning::of(heading, items.collect())
    };
    let mut warnings: Vec<_> = CHECKS.into_iter().filter_map(warning).collect();
    warnings.extend(made_by_engines(estate));
    if crate::each(estate).any(|(kind, _)| kind == Kind::Job) {
        warnings.push(Warning {
            heading: "AWS does not return a job's overrides, so a copy of a job's manifest would not run the same job.",
            items: Vec::new(),
        });
    }
    warnings
}
