//! What a check found, as JSON for programs and as text for people.

use std::collections::{BTreeMap, BTreeSet};

use ack_batch_api::Kind;
use ack_batch_api::conditions::list;
use serde::Serialize;

use crate::output::plain;

/// Of one check, in the text.
const MOST_FINDINGS: usize = 20;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Report {
    version: &'static str,
    pub caller: Option<Caller>,
    /// How many of each kind were exported and planned.
    pub resources: BTreeMap<&'static str, usize>,
    pub cluster: Option<Cluster>,
    /// The checks that ran to their end.
    pub completed: BTreeSet<Check>,
    pub findings: BTreeSet<Finding>,
    pub errors: BTreeSet<String>,
}

#[derive(Serialize)]
pub(super) struct Caller {
    pub arn: String,
    pub account: String,
    pub region: String,
}

#[derive(Default, Serialize)]
pub(super) struct Cluster {
    pub version: String,
    /// The API versions that each installed CRD serves.
    pub crds: BTreeMap<String, Vec<String>>,
    pub controllers: Vec<Controller>,
    pub objects: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Controller {
    pub name: String,
    pub version: String,
    pub replicas: i32,
    pub ready_replicas: i32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Check {
    Permissions,
    RoundTrip,
    Fields,
    Crds,
    Controller,
    Objects,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(super) struct Finding {
    check: Check,
    /// An IAM action, a CRD, or a kind and a name.
    subject: String,
    /// One fixed word.
    reason: String,
    /// Paths in the spec or the schema.
    fields: Vec<String>,
}

impl Check {
    /// Its title, and the way out of its findings.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Permissions => (
                "Read actions",
                "Allow these to the caller, as config/iam/read-only.json does.",
            ),
            Self::RoundTrip => (
                "Export and plan",
                "Unless they were edited meanwhile, keep these read-only, and report them as a bug.",
            ),
            Self::Fields => (
                "Fields",
                "This version cannot carry these, so it adopts the definitions but will not revise them.",
            ),
            Self::Crds => (
                "CRDs",
                "Install this version's chart, or check with the version of ack-batch that the cluster runs.",
            ),
            Self::Controller => (
                "Controller",
                "Install the chart if it is missing. Otherwise `kubectl logs` gives the cause.",
            ),
            Self::Objects => (
                "Objects",
                "`kubectl describe` gives each cause and the way out. NotReconciled means that no controller watches it.",
            ),
        }
    }
}

impl Default for Report {
    fn default() -> Self {
        Self {
            version: env!("CARGO_PKG_VERSION"),
            caller: None,
            resources: BTreeMap::new(),
            cluster: None,
            completed: BTreeSet::new(),
            findings: BTreeSet::new(),
            errors: BTreeSet::new(),
        }
    }
}

impl Report {
    pub fn found(&mut self, check: Check, subject: String, reason: &str, fields: Vec<String>) {
        self.findings.insert(Finding {
            check,
            subject,
            reason: reason.to_owned(),
            fields,
        });
    }

    pub fn failed(&mut self, error: &anyhow::Error) {
        self.errors.insert(format!("{error:#}"));
    }

    pub fn text(&self) -> String {
        let mut lines = vec![format!("ack-batch {}", self.version)];
        if let Some(Caller { arn, region, .. }) = &self.caller {
            lines.push(format!("AWS: {arn}, in {region}"));
            let counts = self.resources.iter();
            let counts = list(counts.map(|(kind, count)| format!("{count} {kind}")));
            let has_jobs = self.resources.contains_key(Kind::Job.name());
            let jobs = if has_jobs { "" } else { "; --jobs adds jobs" };
            lines.extend(self.section(Check::Permissions, "all are allowed"));
            lines.extend(self.section(Check::RoundTrip, &format!("no change to {counts}{jobs}")));
            lines.extend(self.section(Check::Fields, "all can be carried"));
        }
        if let Some(cluster) = &self.cluster {
            lines.push(format!("Kubernetes: {}", cluster.version));
            let versions: BTreeSet<_> = cluster.crds.values().flatten().collect();
            let crds = format!(
                "{} at {}, as this version has them",
                cluster.crds.len(),
                list(versions)
            );
            let controllers = cluster.controllers.iter().map(|it| {
                let Controller {
                    name,
                    version,
                    replicas,
                    ready_replicas,
                } = it;
                format!("{name} {version}, {ready_replicas} of {replicas} ready")
            });
            lines.extend(self.section(Check::Crds, &crds));
            lines.extend(self.section(Check::Controller, &list(controllers)));
            lines.extend(self.section(
                Check::Objects,
                &format!("none of {} is in trouble", cluster.objects),
            ));
        }
        lines.push(match (self.findings.len(), self.errors.is_empty()) {
            (_, false) => "The check is incomplete.".to_owned(),
            (0, _) => "All is well.".to_owned(),
            (1, _) => "1 finding.".to_owned(),
            (many, _) => format!("{many} findings."),
        });
        lines.iter().map(|line| plain(line) + "\n").collect()
    }

    fn section(&self, check: Check, all_is_well: &str) -> Vec<String> {
        let (title, advice) = check.words();
        let findings: Vec<_> = self
            .findings
            .iter()
            .filter(|it| it.check == check)
            .collect();
        if findings.is_empty() {
            return vec![if self.completed.contains(&check) {
                format!("  ok    {title}: {all_is_well}")
            } else {
                format!("  ?     {title}: not all could be read")
            }];
        }
        let mut lines = vec![format!("  FAIL  {title}: {advice}")];
        for finding in findings.iter().take(MOST_FINDINGS) {
            let Finding {
                subject,
                reason,
                fields,
                ..
            } = finding;
            let fields = (!fields.is_empty()).then(|| format!(" ({})", list(fields)));
            lines.push(format!(
                "          {subject}: {reason}{}",
                fields.unwrap_or_default()
            ));
        }
        if let Some(more @ 1..) = findings.len().checked_sub(MOST_FINDINGS) {
            lines.push(format!("          and {more} more, which -o json lists"));
        }
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_counts_the_findings_that_it_leaves_out() {
        for (findings, last) in [
            (MOST_FINDINGS, "JobQueue q19: Differs"),
            (MOST_FINDINGS + 3, "and 3 more, which -o json lists"),
        ] {
            let mut report = Report::default();
            for n in 0..findings {
                let subject = format!("JobQueue q{n:02}");
                report.found(Check::RoundTrip, subject, "Differs", Vec::new());
            }
            let lines = report.section(Check::RoundTrip, "");
            assert_eq!(lines[MOST_FINDINGS].trim(), "JobQueue q19: Differs");
            assert_eq!(lines.last().unwrap().trim(), last);
        }
    }
}
