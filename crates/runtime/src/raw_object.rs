//! An object as the API server sends it. Every write comes back twice, as a reply and by the
//! watch, so only what is needed is parsed.

use std::borrow::Cow;
use std::collections::BTreeMap;

use ack_batch_api::{GROUP, Kind, StringMap, annotations};
use jiff::Timestamp;
use kube::core::{ApiResource, DynamicResourceScope, ObjectMeta};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::MANAGER;

#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Parts")]
pub(crate) struct RawObject {
    pub parts: Parts,
    /// Only the version, which is all that kube's watcher reads.
    meta: ObjectMeta,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Parts {
    #[serde(default)]
    api_version: String,
    #[serde(default)]
    kind: String,
    pub metadata: Metadata,
    /// A ConfigMap's data stands in for a spec.
    #[serde(alias = "data")]
    pub spec: Option<Box<RawValue>>,
    pub status: Option<Box<RawValue>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Metadata {
    pub name: String,
    pub namespace: String,
    pub uid: String,
    pub resource_version: String,
    pub generation: i64,
    pub creation_timestamp: Option<Timestamp>,
    pub deletion_timestamp: Option<IgnoredAny>,
    pub labels: Option<StringMap>,
    pub annotations: Option<StringMap>,
    pub finalizers: Option<Vec<String>>,
    owner_references: Option<Vec<Owner>>,
    managed_fields: Option<Vec<ManagedFields>>,
}

#[derive(Clone, Debug, Deserialize)]
struct Owner {
    uid: String,
    controller: Option<bool>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct ManagedFields {
    manager: String,
    subresource: Option<IgnoredAny>,
    fields_v1: Option<Fields>,
}

#[derive(Clone, Debug, Deserialize)]
struct Fields {
    #[serde(rename = "f:spec")]
    spec: Option<IgnoredAny>,
    #[serde(rename = "f:metadata", default)]
    metadata: MetadataFields,
}

#[derive(Clone, Debug, Default, Deserialize)]
struct MetadataFields {
    #[serde(rename = "f:labels")]
    labels: Option<IgnoredAny>,
    #[serde(rename = "f:annotations", default)]
    #[expect(
        clippy::zero_sized_map_values,
        reason = "only the keys of a JSON object are wanted"
    )]
    annotations: BTreeMap<String, IgnoredAny>,
}

impl From<Parts> for RawObject {
    fn from(parts: Parts) -> Self {
        let meta = ObjectMeta {
            resource_version: Some(parts.metadata.resource_version.clone()),
            ..ObjectMeta::default()
        };
        Self { parts, meta }
    }
}

impl Parts {
    /// While the controller owns a field, server-side apply does not remove it when Git does.
    ///
    /// Giving the fields up takes a write. Most jobs are never applied, so that of a job waits
    /// until somebody else has written to the object.
    pub fn borrowed_fields(&self) -> Vec<String> {
        let is_job = self.api_version.split('/').next() == Some(GROUP)
            && self.kind.parse().is_ok_and(Kind::runs_once);
        let mut managers = self.metadata.managed_fields.iter().flatten();
        if is_job && managers.all(|entry| entry.manager == MANAGER) {
            return Vec::new();
        }
        self.metadata.borrowed_fields()
    }
}

impl Metadata {
    /// The UID of the controlling owner.
    pub fn controller(&self) -> Option<&str> {
        let mut owners = self.owner_references.iter().flatten();
        Some(&owners.find(|owner| owner.controller == Some(true))?.uid)
    }

    pub fn spec_has_another_manager(&self) -> bool {
        let all = self.managed_fields.iter().flatten();
        let others = all.filter(|entry| entry.manager != MANAGER);
        let mut fields = others.filter_map(|entry| entry.fields_v1.as_ref());
        fields.any(|fields| fields.spec.is_some())
    }

    fn borrowed_fields(&self) -> Vec<String> {
        let mut pointers = Vec::new();
        for (index, entry) in self.managed_fields.iter().flatten().enumerate() {
            let ours = entry.manager == MANAGER && entry.subresource.is_none();
            let Some(Fields { spec, metadata }) = entry.fields_v1.as_ref().filter(|_| ours) else {
                continue;
            };
            let editable = (metadata.annotations.keys())
                .filter_map(|key| key.strip_prefix("f:"))
                .filter(|key| !annotations::IDENTIFYING.contains(key))
                .map(|key| key.replace('~', "~0").replace('/', "~1"))
                .map(|key| format!("/f:metadata/f:annotations/f:{key}"));
            let whole = [
                spec.map(|_| "/f:spec"),
                metadata.labels.map(|_| "/f:metadata/f:labels"),
            ];
            let whole = whole.into_iter().flatten().map(str::to_owned);
            let prefixed = |pointer| format!("/metadata/managedFields/{index}/fieldsV1{pointer}");
            pointers.extend(whole.chain(editable).map(prefixed));
        }
        pointers
    }
}

impl kube::Resource for RawObject {
    type DynamicType = ApiResource;
    type Scope = DynamicResourceScope;

    fn kind(resource: &ApiResource) -> Cow<'_, str> {
        resource.kind.as_str().into()
    }

    fn group(resource: &ApiResource) -> Cow<'_, str> {
        resource.group.as_str().into()
    }

    fn version(resource: &ApiResource) -> Cow<'_, str> {
        resource.version.as_str().into()
    }

    fn plural(resource: &ApiResource) -> Cow<'_, str> {
        resource.plural.as_str().into()
    }

    fn meta(&self) -> &ObjectMeta {
        &self.meta
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.meta
    }
}
