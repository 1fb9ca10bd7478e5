//! ACK's AdoptedResource, with the schema that ACK gave it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::StringMap;
use crate::conditions::Condition;
use crate::shapes::shapes;

/// What to find in AWS, and what to make of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AdoptedResourceSpec {
    /// The resource to find.
    pub aws: AwsIdentifiers,
    /// The object to make.
    pub kubernetes: Target,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Target {
    /// The object's API group, such as batch.services.k8s.aws.
    pub group: String,
    /// The object's kind, such as JobQueue.
    pub kind: String,
    /// The object's metadata.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<TargetMetadata>,
}

shapes! {
    AwsIdentifiers {
        /// The resource's name or ID.
        #[serde(rename = "nameOrID")]
        name_or_id: String,
        /// The resource's ARN.
        arn: String,
        /// What else it takes to tell the resource from others.
        additional_keys: StringMap,
    }

    TargetMetadata {
        /// The object's name, if not this request's.
        name: String,
        /// A prefix from which to make the name.
        generate_name: String,
        /// The object's namespace, if not this request's.
        namespace: String,
        /// The object's labels.
        labels: StringMap,
        /// The object's annotations.
        annotations: StringMap,
        /// The objects whose deletion deletes this one.
        owner_references: Vec<OwnerReference>,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-map-type" = "atomic"))]
pub struct OwnerReference {
    /// The owner's group and version.
    pub api_version: String,
    /// The owner's kind.
    pub kind: String,
    /// The owner's name.
    pub name: String,
    /// The owner's UID.
    pub uid: String,
    /// Whether the owner manages the object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub controller: Option<bool>,
    /// Whether foreground deletion of the owner waits for the object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub block_owner_deletion: Option<bool>,
}

/// How the request went.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AdoptedResourceStatus {
    /// Only with the chart's `crds.waitForAdoptedResources`, which adds it to the schema.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub observed_generation: Option<i64>,
    /// The result, or what stands in its way.
    pub conditions: Vec<Condition>,
}
