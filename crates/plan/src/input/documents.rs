//! Picks our objects out of the documents.

use std::collections::HashMap;
use std::fmt;

use ack_batch_api::annotations::DeletionPolicy;
use ack_batch_api::annotations::namespace::{ALLOW_FROM, DELETION_POLICY};
use ack_batch_api::tenant_policy::Permissions;
use ack_batch_api::{
    GROUP, InvalidSpec, Kind, SHARED_GROUP, StringMap, VERSION, adoption_set, crossplane,
    tenant_policy,
};
use serde_json::Value;

use super::files::Text;
use super::kustomize::is_local;
use super::node::{Content, Node};
use super::policy::{self, StatedPolicy};
use super::yaml::{self, Budget, Failure};
use super::{Errors, Manifest, Namespaces, invalid};

/// An object that is about AWS Batch, and that cannot be planned.
pub struct Skipped {
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub file: String,
    pub line: u64,
    /// Whether only the base has it.
    pub is_removed: bool,
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}.{} {}",
            self.kind,
            group(&self.api_version),
            self.name
        )
    }
}

pub(super) struct Namespace {
    pub file: String,
    pub deletion_policy: Option<DeletionPolicy>,
    pub is_policy_invalid: bool,
    pub allow_from: String,
    pub labels: StringMap,
    pub is_local: bool,
}

#[derive(Default)]
pub(super) struct Documents {
    pub objects: Vec<Manifest>,
    /// How many objects were of other kinds.
    pub others: usize,
    /// Those of the others that are about Batch.
    pub skipped: Vec<Skipped>,
    /// Those that are Namespaces, by name.
    pub namespaces: HashMap<String, Namespace>,
    pub policies: Vec<StatedPolicy>,
}

enum Sort {
    Native(Kind),
    CrossplaneJob,
    AboutBatch,
    Namespace,
    TenantPolicy,
    Other,
}

impl Documents {
    /// Reads all that it can, and adds what is wrong to `errors`.
    pub fn read(texts: &[Text], namespaces: &Namespaces, errors: &mut Errors) -> Self {
        let (mut all, mut budget) = (Self::default(), Budget::WHOLE);
        for text in texts {
            match yaml::documents(text, &mut budget) {
                Ok(documents) => documents
                    .into_iter()
                    .for_each(|node| all.add(&text.file, &node, namespaces, errors)),
                Err(Failure::Malformed(error)) => errors.add(error),
                Err(Failure::OverBudget(error)) => {
                    errors.add_last(error);
                    break;
                }
            }
        }
        let mut seen = HashMap::new();
        for object in all.objects.iter().filter(|object| !object.generated) {
            if let Some(first) = seen.insert(object.to_string(), object) {
                errors.add(format_args!(
                    "{}:{}: {object} is already in {}:{}",
                    object.file, object.line, first.file, first.line
                ));
            }
        }
        all
    }

    pub fn is_empty(&self) -> bool {
        self.objects.is_empty() && self.others == 0
    }

    /// A Namespace that the input lacks has only the label that Kubernetes gives all.
    pub fn grant_permissions(&mut self) {
        let policies: Vec<_> = self.policies.iter().map(|it| it.policy.clone()).collect();
        for object in &mut self.objects {
            let name = &object.namespace;
            let labels = self.namespaces.get(name).map(|it| it.labels.clone());
            let mut labels = labels.unwrap_or_default();
            labels.insert("kubernetes.io/metadata.name".to_owned(), name.clone());
            object.permissions = Permissions::of(name, &labels, &policies, false);
        }
    }

    fn add(&mut self, file: &str, node: &Node, namespaces: &Namespaces, errors: &mut Errors) {
        if let Some(items) = node
            .get("items")
            .filter(|_| node.text("kind").ends_with("List"))
        {
            return self.add(file, items, namespaces, errors);
        }
        let mut problems = Vec::new();
        let mut read =
            |kind, is_front| Manifest::read(kind, is_front, file, node, namespaces, &mut problems);
        match (&node.content, sort_of(node)) {
            (Content::List(items), _) => {
                for item in items {
                    self.add(file, item, namespaces, errors);
                }
            }
            (Content::Scalar(Value::Null), _) => {}
            (Content::Scalar(_), _) => errors.add(format_args!(
                "{file}:{}: this is no Kubernetes object, which has an apiVersion and a kind",
                node.line
            )),
            (_, Err(problem)) => problems.push(problem),
            (_, Ok(Sort::Native(kind))) => self.objects.extend(read(kind, false)),
            (_, Ok(Sort::CrossplaneJob)) => self.objects.extend(read(Kind::Job, true)),
            (_, Ok(Sort::Other)) => self.others += 1,
            (_, Ok(Sort::Namespace)) => {
                self.others += 1;
                let annotation = |key| node.annotations().map_or("", |it| it.text(key).trim());
                let policy = annotation(DELETION_POLICY);
                let deletion_policy = policy.parse().ok();
                let namespace = Namespace {
                    file: file.to_owned(),
                    deletion_policy,
                    is_policy_invalid: deletion_policy.is_none() && !policy.is_empty(),
                    allow_from: annotation(ALLOW_FROM).to_owned(),
                    labels: labels_of(node),
                    is_local: is_local(node),
                };
                self.namespaces.insert(name_of(node), namespace);
            }
            (_, Ok(Sort::TenantPolicy)) => {
                self.others += 1;
                self.policies.push(StatedPolicy {
                    file: file.to_owned(),
                    is_local: is_local(node),
                    policy: policy::read(node, &mut problems),
                });
            }
            (_, Ok(Sort::AboutBatch)) => {
                self.others += 1;
                self.skipped.push(Skipped {
                    api_version: node.text("apiVersion").to_owned(),
                    kind: node.text("kind").to_owned(),
                    name: name_of(node),
                    file: file.to_owned(),
                    line: node.line,
                    is_removed: false,
                });
            }
        }
        errors.add_located(file, problems, |path| node.line_of(path));
    }
}

fn name_of(object: &Node) -> String {
    object
        .get("metadata")
        .map_or("", |it| it.text("name"))
        .to_owned()
}

fn labels_of(object: &Node) -> StringMap {
    let labels = object.get("metadata").map(|it| it.json("labels"));
    let labels = labels.and_then(|it| serde_json::from_str(&it).ok());
    labels.unwrap_or_default()
}

fn group(api_version: &str) -> &str {
    api_version.split('/').next().unwrap_or_default()
}

/// A likely typo in `apiVersion` or `kind` is an error, and not skipped.
fn sort_of(object: &Node) -> Result<Sort, InvalidSpec> {
    let (version, name) = (object.text("apiVersion"), object.text("kind"));
    let (group, kind) = (group(version), name.parse::<Kind>());
    let expect = |group| {
        let expected = format!("{group}/{VERSION}");
        (version == expected)
            .then_some(())
            .ok_or_else(|| invalid("apiVersion", format!("expected {expected}")))
    };
    // Other groups have a Job too, ACK's Glue among them.
    let near = group.is_empty() || group == SHARED_GROUP || group.starts_with("batch.service");
    let target = object.get("spec").and_then(|spec| spec.get("kubernetes"));
    let adopts = name == "AdoptedResource"
        && target.is_some_and(|it| it.text("group").starts_with("batch."));
    if group == GROUP || ((kind.is_ok() || name == tenant_policy::KIND) && near) {
        expect(GROUP)?;
        match kind {
            Err(_) if name == adoption_set::KIND => Ok(Sort::AboutBatch),
            Err(_) if name == tenant_policy::KIND => Ok(Sort::TenantPolicy),
            kind => kind
                .map(Sort::Native)
                .map_err(|problem| invalid("kind", problem)),
        }
    } else if group == crossplane::GROUP && name == "Job" {
        expect(crossplane::GROUP).map(|()| Sort::CrossplaneJob)
    } else if adopts || group.starts_with("batch.aws.") {
        Ok(Sort::AboutBatch)
    } else if (version, name) == ("v1", "Namespace") {
        Ok(Sort::Namespace)
    } else {
        Ok(Sort::Other)
    }
}
