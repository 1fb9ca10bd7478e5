//! One object of ours, checked as the API server would check it.

use std::fmt;
use std::sync::Arc;

use ack_batch_api::annotations::DeletionPolicy;
use ack_batch_api::conditions::Note;
use ack_batch_api::tenant_policy::Permissions;
use ack_batch_api::{InvalidSpec, Kind, LARGEST_SPEC, StringMap, check_size, crossplane};
use ack_batch_aws::missing_fields;
use ack_batch_runtime::Key;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::kustomize::{Listing, is_local};
use super::node::Node;
use super::{Namespaces, invalid, metadata};

/// The annotation `allow-from` of each Namespace in the input.
pub(crate) type AllowFrom = Arc<StringMap>;

pub struct Manifest {
    pub kind: Kind,
    pub namespace: String,
    pub name: String,
    /// The name of the Crossplane Job, if this is the native Job that stands for one.
    pub front: Option<String>,
    pub file: String,
    pub line: u64,
    /// The flag that gave it its namespace, if the manifest has none.
    pub(crate) namespace_flag: Option<&'static str>,
    /// Whether it uses `generateName`, so that each `kubectl create` is a new object.
    pub(crate) generated: bool,
    pub(crate) listing: Listing,
    /// Whether it asks kustomize to leave it out.
    pub(super) is_local: bool,
    /// The deletion policy of its Namespace, if the input has that.
    pub(crate) default_policy: Option<DeletionPolicy>,
    pub(crate) allow_from: AllowFrom,
    /// What the TenantPolicies of the input allow its namespace.
    pub(crate) permissions: Permissions,
    pub(crate) annotations: StringMap,
    /// As JSON, which takes far less memory than its parts.
    spec: Result<String, Note>,
}

impl fmt::Display for Manifest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.front {
            Some(front) => write!(f, "Job.{} {front}", crossplane::GROUP),
            None => write!(f, "{} {}/{}", self.kind, self.namespace, self.name),
        }
    }
}

impl Manifest {
    /// Gives nothing if the object cannot even be named.
    pub(super) fn read(
        kind: Kind,
        is_front: bool,
        file: &str,
        object: &Node,
        namespaces: &Namespaces,
        problems: &mut Vec<InvalidSpec>,
    ) -> Option<Self> {
        let known = ["apiVersion", "kind", "metadata", "spec", "status"];
        let unknown = (object.members().iter()).filter(|(key, _)| !known.contains(&&**key));
        problems
            .extend(unknown.map(|(key, _)| invalid(&**key, format!("a {kind} has no such field"))));
        let spec = object.json("spec");
        let mut front = None;
        // One that is larger is refused in the plan, as it would be in a condition.
        if spec.len() <= LARGEST_SPEC {
            let spec = spec.parse().unwrap_or_default();
            if is_front {
                front = typed_spec(&spec, "Crossplane Job", problems);
            } else {
                problems.extend(kind.spec_problems(&spec));
            }
        }
        let metadata = metadata::read(object, problems)?;
        let mut manifest = Self {
            kind,
            namespace_flag: metadata.namespace.is_none().then_some("--namespace"),
            namespace: metadata
                .namespace
                .unwrap_or_else(|| namespaces.default.clone()),
            name: metadata.name,
            front: None,
            file: file.to_owned(),
            line: object.line,
            generated: metadata.generated,
            listing: Listing::Unknown,
            is_local: is_local(object),
            allow_from: AllowFrom::default(),
            permissions: Permissions::default(),
            default_policy: None,
            annotations: metadata.annotations,
            spec: check_size(spec.len()).map(|()| spec),
        };
        if is_front {
            manifest.stand_for_front(front.as_ref(), namespaces);
        }
        Some(manifest)
    }

    fn stand_for_front(&mut self, spec: Option<&crossplane::Spec>, namespaces: &Namespaces) {
        match spec.map(|it| ack_batch_crossplane::outline(&self.name, &self.annotations, it)) {
            Some(Ok((annotations, spec))) => {
                (self.annotations, self.spec) = (annotations, Ok(spec.to_string()));
            }
            Some(Err(problem)) => self.spec = Err(problem),
            None => {}
        }
        let native = crossplane::native_name(&self.name);
        self.front = Some(std::mem::replace(&mut self.name, native));
        self.namespace.clone_from(&namespaces.crossplane);
        self.namespace_flag = Some("--crossplane-namespace");
    }

    pub(crate) fn key(&self) -> Key {
        Key::new(&self.namespace, &self.name)
    }

    pub(crate) fn spec(&self) -> Result<Value, Note> {
        let text = self.spec.as_ref().map_err(Note::clone)?;
        Ok(text.parse().unwrap_or_default())
    }

    pub(crate) fn has_spec_of(&self, other: &Self) -> bool {
        self.spec == other.spec || self.spec() == other.spec()
    }

    pub(crate) fn is_like(&self, other: &Self) -> bool {
        self.annotations == other.annotations && self.has_spec_of(other)
    }
}

/// The spec of an object that is of no Batch kind, but of this one.
pub(super) fn typed_spec<T: Serialize + DeserializeOwned>(
    given: &Value,
    kind: &str,
    problems: &mut Vec<InvalidSpec>,
) -> Option<T> {
    let spec = serde_path_to_error::deserialize(given).map_err(|error| {
        let path = format!("spec.{}", error.path());
        problems.push(invalid(
            path.trim_end_matches('.'),
            error.inner().to_string(),
        ));
    });
    let spec: T = spec.ok()?;
    let unknown = missing_fields(given, &json!(spec)).into_iter();
    problems.extend(unknown.map(|path| {
        invalid(
            format!("spec.{path}"),
            format!("a {kind} has no such field"),
        )
    }));
    Some(spec)
}
