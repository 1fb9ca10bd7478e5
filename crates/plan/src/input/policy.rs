//! Reads a TenantPolicy, checked as the API server would check it.

use std::sync::Arc;

use ack_batch_api::InvalidSpec;
use ack_batch_api::tenant_policy::{self, KIND, Policy, TenantPolicySpec};
use serde_json::Value;

use super::manifest::typed_spec;
use super::node::Node;
use super::{invalid, metadata};

/// A TenantPolicy of the input.
pub(super) struct StatedPolicy {
    pub file: String,
    pub is_local: bool,
    pub policy: Arc<Policy>,
}

pub(super) fn read(object: &Node, problems: &mut Vec<InvalidSpec>) -> Arc<Policy> {
    let given: Value = object.json("spec").parse().unwrap_or_default();
    if let Some(spec) = typed_spec::<TenantPolicySpec>(&given, KIND, problems) {
        for (field, kinds) in [("manage", spec.manage), ("use", spec.r#use)] {
            let unknown = kinds
                .keys()
                .filter(|it| !tenant_policy::kinds().contains(&it.as_str()));
            let problem = |kind| {
                invalid(
                    format!("spec.{field}.{kind}"),
                    tenant_policy::unknown_kind(),
                )
            };
            problems.extend(unknown.map(problem));
        }
        let selector = &given["namespaceSelector"];
        if selector["names"].is_null() && selector["labelSelector"]["matchLabels"].is_null() {
            let problem = "give names, or labelSelector.matchLabels";
            problems.push(invalid("spec.namespaceSelector", problem));
        }
    }
    let name = metadata::read(object, problems).map(|it| it.name);
    Policy::read(&name.unwrap_or_default(), &given).into()
}
