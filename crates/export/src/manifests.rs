//! The object for each resource.

use std::collections::HashMap;

use ack_batch_api::annotations::{
    ADOPTION_FIELDS, ADOPTION_POLICY, AdoptionFields, DELETION_POLICY, READ_ONLY, REGION,
};
use ack_batch_api::{GROUP, Kind, SHARED_GROUP, VERSION, references};
use ack_batch_aws::{Observed, diff};
use serde_json::{Value, json};

use crate::Estate;

const SYNC_WAVE: &str = "argocd.argoproj.io/sync-wave";

/// How a manifest looks.
#[derive(Default)]
pub struct Style {
    pub namespace: Option<String>,
    /// What goes before the name of each object.
    pub name_prefix: String,
    /// Whether to leave out `read-only`.
    pub manage: bool,
    /// Whether each is an AdoptedResource, and not the object itself.
    pub as_requests: bool,
}

impl Style {
    pub(crate) fn name(&self, kind: Kind, found: &Observed) -> String {
        format!("{}{}", self.name_prefix, found.object_name(kind))
    }
}

pub struct Manifest {
    /// Where it goes in a folder.
    pub path: String,
    pub object: Value,
}

pub struct Manifests<'a> {
    style: &'a Style,
    /// Whether `--arn` named a revision. Otherwise none is named, because the first edit makes a new one.
    pub names_revision: bool,
    region: &'a str,
    estate: &'a Estate,
    /// What a reference can stand for, by ARN and by key.
    targets: HashMap<(Kind, &'a str), &'a Observed>,
}

impl<'a> Manifests<'a> {
    pub fn new(style: &'a Style, region: &'a str, estate: &'a Estate) -> Self {
        let mut targets = HashMap::new();
        for (kind, found) in crate::each(estate) {
            targets.extend([&found.arn, &found.key].map(|id| ((kind, id.as_str()), found)));
        }
        Self {
            style,
            names_revision: false,
            region,
            estate,
            targets,
        }
    }

    /// Builds the manifests lazily, so that a large estate is not in memory twice.
    pub fn iter(&self) -> impl Iterator<Item = Manifest> + Clone {
        crate::each(self.estate).map(|(kind, found)| {
            let name = self.style.name(kind, found);
            let mut object = if self.style.as_requests {
                self.request(kind, found, &name)
            } else {
                self.object(kind, found, &name)
            };
            object["metadata"]["annotations"][SYNC_WAVE] = kind.wave().to_string().into();
            if let Some(namespace) = &self.style.namespace {
                object["metadata"]["namespace"] = namespace.as_str().into();
            }
            // Both forms have the same path, so that exporting one over the other replaces it.
            let path = format!("{}/{name}.yaml", kind.plural());
            Manifest { path, object }
        })
    }

    fn object(&self, kind: Kind, found: &Observed, name: &str) -> Value {
        let mut spec = found.full_spec();
        diff::sort_unordered(&mut spec);
        // A job keeps literal ARNs: it must not depend on queue or definition objects that may go.
        if !kind.runs_once() {
            references::refer(kind, &mut spec, &|target, id| {
                Some(self.style.name(target, self.targets.get(&(target, id))?))
            });
        }
        let mut annotations = self.safeguards();
        annotations[ADOPTION_POLICY] = "adopt".into();
        annotations[ADOPTION_FIELDS] = json!(self.identity(kind, found)).to_string().into();
        annotations[REGION] = self.region.into();
        json!({
            "apiVersion": format!("{GROUP}/{VERSION}"),
            "kind": kind.name(),
            "metadata": {"name": name, "annotations": annotations},
            "spec": spec,
        })
    }

    fn request(&self, kind: Kind, found: &Observed, name: &str) -> Value {
        json!({
            "apiVersion": format!("{SHARED_GROUP}/{VERSION}"),
            "kind": "AdoptedResource",
            "metadata": {"name": format!("{}-{name}", kind.name().to_lowercase())},
            "spec": {
                "aws": {"arn": self.identity(kind, found).arn},
                "kubernetes": {
                    "group": GROUP,
                    "kind": kind.name(),
                    "metadata": {"name": name, "annotations": self.safeguards()},
                },
            },
        })
    }

    fn safeguards(&self) -> Value {
        let mut annotations = json!({DELETION_POLICY: "retain"});
        if !self.style.manage {
            annotations[READ_ONLY] = "true".into();
        }
        annotations
    }

    fn identity(&self, kind: Kind, found: &Observed) -> AdoptionFields {
        let mut fields = found.adoption_fields(kind);
        if let Some(revision) = fields.revision.take_if(|_| !self.names_revision) {
            fields.arn = found
                .arn
                .strip_suffix(&format!(":{revision}"))
                .map(str::to_owned);
        }
        fields
    }
}
