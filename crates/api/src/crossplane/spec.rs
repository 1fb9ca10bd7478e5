//! What every Crossplane resource has in its spec.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DEFAULT_CONFIG, Parameters};
use crate::StringMap;
use crate::shapes::shapes;

/// What to submit, and how to manage it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Spec {
    /// What to submit; only tags can change afterwards.
    pub for_provider: Parameters,
    /// Whether deleting the object terminates the job, if managementPolicies is *.
    #[schemars(extend("enum" = ["Orphan", "Delete"]))]
    pub deletion_policy: Option<String>,
    /// What the controller may do; an empty list pauses it.
    #[schemars(extend("items" = {
        "type": "string",
        "enum": ["Observe", "Create", "Update", "Delete", "LateInitialize", "*"],
    }))]
    pub management_policies: Option<Vec<String>>,
    /// The credentials: default, or a name that an IAMRoleSelector matches.
    pub provider_config_ref: Option<Reference>,
    /// A Secret to hold the job's ID, ARN, name and region.
    pub write_connection_secret_to_ref: Option<SecretReference>,
    /// The same, with metadata, in the namespace of the native Jobs.
    pub publish_connection_details_to: Option<Publication>,
}

impl Spec {
    pub fn provider_config(&self) -> &str {
        let reference = self.provider_config_ref.as_ref();
        reference.map_or(DEFAULT_CONFIG, |reference| &reference.name)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reference {
    /// The name of what is meant.
    pub name: String,
    /// When to look it up, and whether it must exist.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy: Option<Policy>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SecretReference {
    /// The Secret's name.
    pub name: String,
    /// The Secret's namespace.
    pub namespace: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Publication {
    /// The Secret's name.
    pub name: String,
    /// The store; only default, which is Kubernetes, is served.
    pub config_ref: Option<Reference>,
    /// What else the Secret gets.
    pub metadata: Option<SecretMetadata>,
}

shapes! {
    Selector {
        /// Labels that the object must have.
        match_labels: StringMap,
        /// Whether the object must have the same controlling owner as this one.
        match_controller_ref: bool,
        /// When to select, and whether something must match.
        policy: Policy,
    }

    Policy {
        /// Required waits for the object; Optional goes on if there is none.
        #[schemars(extend("enum" = ["Required", "Optional"]))]
        resolution: String,
        /// IfNotPresent fills an empty value; Always replaces it until the job is submitted.
        #[schemars(extend("enum" = ["Always", "IfNotPresent"]))]
        resolve: String,
    }

    SecretMetadata {
        /// The Secret's labels.
        labels: StringMap,
        /// The Secret's annotations.
        annotations: StringMap,
        /// The Secret's type.
        r#type: String,
    }
}
