//! TenantPolicy, with which a platform says what a namespace may do in a shared account.

mod mentions;
mod permissions;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::mentions::{Mention, mentions};
pub use self::permissions::{Access, Permissions};
use crate::iam_role_selector::NamespaceSelector;
use crate::{Kind, StringMap};

pub const KIND: &str = "TenantPolicy";
pub const PLURAL: &str = "tenantpolicies";

/// What the selected namespaces may do. In a pattern, * is any text and ? is one character.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TenantPolicySpec {
    /// The namespaces that this policy is for.
    pub namespace_selector: NamespaceSelector,
    /// By kind, patterns for the names in AWS that may be created, adopted, changed, deleted and used.
    #[serde(default)]
    pub manage: BTreeMap<String, Vec<String>>,
    /// By kind, patterns for the names in AWS that may be submitted to, named in a spec and watched read-only.
    #[serde(default)]
    pub r#use: BTreeMap<String, Vec<String>>,
    /// Patterns for the queues in which jobs that others submitted may be adopted, watched and stopped.
    #[serde(default)]
    pub adopt_jobs_from: Vec<String>,
    /// Patterns for the ARNs of the IAM roles and instance profiles that specs may name.
    #[serde(default)]
    pub roles: Vec<String>,
}

/// The kinds that `manage` and `use` take. A job goes by its queue.
pub fn kinds() -> Vec<&'static str> {
    let named = Kind::ALL.into_iter().filter(|kind| !kind.runs_once());
    named.map(Kind::name).collect()
}

pub fn unknown_kind() -> String {
    format!(
        "the keys are {}; a job goes by its queue, in use.JobQueue or adoptJobsFrom",
        kinds().join(", ")
    )
}

/// A TenantPolicy as it was read.
#[derive(Debug)]
pub struct Policy {
    name: String,
    spec: TenantPolicySpec,
    /// Why it cannot be read, as a sentence. It then allows nothing.
    problem: Option<String>,
}

impl Policy {
    pub fn read(name: &str, spec: &Value) -> Self {
        let (spec, problem) = match TenantPolicySpec::deserialize(spec) {
            Ok(spec) => (spec, None),
            Err(error) => {
                // Without a selector it might be meant for any namespace.
                let selector = NamespaceSelector::deserialize(&spec["namespaceSelector"]);
                let spec = TenantPolicySpec {
                    namespace_selector: selector.unwrap_or_default(),
                    ..TenantPolicySpec::default()
                };
                let problem = format!("The {KIND} {name} cannot be read ({error}). Correct it.");
                (spec, Some(problem))
            }
        };
        Self {
            name: name.to_owned(),
            spec,
            problem,
        }
    }

    /// Stands for all policies, while they cannot be listed.
    pub fn unlisted() -> Self {
        Self {
            name: String::new(),
            spec: TenantPolicySpec::default(),
            problem: Some(format!(
                "The controller cannot list {PLURAL}. Check its RBAC."
            )),
        }
    }

    /// The only namespaces that it can select, or none if that may be any.
    pub fn namespaces(&self) -> &[String] {
        &self.spec.namespace_selector.names
    }

    fn selects(&self, namespace: &str, labels: &StringMap) -> bool {
        self.spec.namespace_selector.matches(namespace, labels)
    }
}
