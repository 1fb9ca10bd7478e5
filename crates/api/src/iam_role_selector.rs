//! ACK's IAMRoleSelector, with the schema that ACK gave it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{GROUP, Kind, StringMap, VERSION};

/// A role, and the objects that use it; every part that is given must match.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct IamRoleSelectorSpec {
    /// The IAM role to assume.
    #[schemars(extend("x-kubernetes-validations" = [
        {"rule": "self == oldSelf", "message": "spec.arn cannot change; make a new selector"}
    ]))]
    pub arn: String,
    /// The namespaces whose objects match.
    #[serde(default)]
    pub namespace_selector: NamespaceSelector,
    /// The kinds that match; one entry is enough.
    #[serde(default)]
    pub resource_type_selector: Vec<TypeSelector>,
    /// The labels that an object must have.
    #[serde(default)]
    pub resource_label_selector: LabelSelector,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("required" = ["names"]))]
pub struct NamespaceSelector {
    /// The namespaces' names; an empty list matches all.
    #[serde(default)]
    pub names: Vec<String>,
    /// The labels that a namespace must have.
    #[serde(default)]
    pub label_selector: LabelSelector,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LabelSelector {
    /// Labels that must all be there, with these values.
    #[serde(default)]
    pub match_labels: StringMap,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TypeSelector {
    /// An API group, or empty for any.
    pub group: String,
    /// An API version, or empty for any.
    pub version: String,
    /// A kind, or empty for any.
    pub kind: String,
}

impl IamRoleSelectorSpec {
    pub fn matches(
        &self,
        namespace: &str,
        namespace_labels: &StringMap,
        kind: Kind,
        labels: &StringMap,
    ) -> bool {
        let types = &self.resource_type_selector;
        self.namespace_selector.matches(namespace, namespace_labels)
            && (types.is_empty() || types.iter().any(|selector| selector.matches(kind)))
            && self.resource_label_selector.matches(labels)
    }
}

impl NamespaceSelector {
    pub(crate) fn matches(&self, namespace: &str, labels: &StringMap) -> bool {
        (self.names.is_empty() || self.names.iter().any(|name| name == namespace))
            && self.label_selector.matches(labels)
    }
}

impl LabelSelector {
    fn matches(&self, labels: &StringMap) -> bool {
        let mut wanted = self.match_labels.iter();
        wanted.all(|(key, value)| labels.get(key) == Some(value))
    }
}

impl TypeSelector {
    fn matches(&self, kind: Kind) -> bool {
        let fits = |wanted: &str, actual: &str| wanted.is_empty() || wanted == actual;
        fits(&self.group, GROUP) && fits(&self.version, VERSION) && fits(&self.kind, kind.name())
    }
}
