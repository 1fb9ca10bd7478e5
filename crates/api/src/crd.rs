//! Builds the CustomResourceDefinitions.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use crate::adopted_resource::{AdoptedResourceSpec, AdoptedResourceStatus};
use crate::adoption_set::{self, AdoptionSetSpec, AdoptionSetStatus};
use crate::iam_role_selector::IamRoleSelectorSpec;
use crate::selection::JOB_STATUSES;
use crate::status::{Status, UNOBSERVED};
use crate::tenant_policy::{self, TenantPolicySpec};
use crate::{GROUP, InvalidSpec, Kind, SHARED_GROUP, VERSION, foreign_fields};

/// All that Kubernetes needs to know of a Batch kind.
pub(crate) struct Definition {
    pub name: &'static str,
    pub plural: &'static str,
    pub short_names: &'static [&'static str],
    pub description: &'static str,
    pub nature: Nature,
    pub wave: u8,
    /// The name or ID in the last part of an ARN, if the ARN is of this kind.
    pub key_in_arn: fn(&str) -> Option<String>,
    pub columns: &'static [Column],
    /// Rules for the whole object, given the spec's fields but for references and what stays editable.
    pub rules: fn(&[&str]) -> Vec<Rule>,
    pub spec: fn() -> Value,
    /// The fields that the kind has beside those of [`Status`].
    pub status: fn() -> Value,
    pub reread: fn(&Value) -> Result<Value, InvalidSpec>,
}

/// How a kind's resources are known, and how they change.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Nature {
    Named,
    /// By a name for which AWS documents no rule.
    FreelyNamed,
    /// By a name that is unique only within a job queue.
    InQueue,
    /// By name, and a change makes a new revision.
    Revised,
    /// By an ID that comes with submission, after which only some fields can change.
    Submitted {
        editable: &'static [&'static str],
        /// The columns that follow those which all kinds have.
        last_columns: &'static [Column],
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Column {
    name: &'static str,
    r#type: &'static str,
    path: &'static str,
    priority: u8,
}

impl Column {
    pub const AGE: Self = Self::new("Age", "date", ".metadata.creationTimestamp");
    pub const REASON: Self =
        Self::text("Reason", r#".status.conditions[?(@.type=="Ready")].reason"#);
    pub const DURATION: Self = Self::text("Duration", ".status.duration");
    pub const STARTED: Self = Self::new("Started", "date", ".status.startedAt").wide();

    pub const fn new(name: &'static str, r#type: &'static str, path: &'static str) -> Self {
        Self {
            name,
            r#type,
            path,
            priority: 0,
        }
    }

    pub const fn text(name: &'static str, path: &'static str) -> Self {
        Self::new(name, "string", path)
    }

    pub const fn number(name: &'static str, path: &'static str) -> Self {
        Self::new(name, "integer", path)
    }

    /// Shown only by `kubectl get -o wide`.
    pub const fn wide(mut self) -> Self {
        self.priority = 1;
        self
    }

    fn to_json(self) -> Value {
        let mut column = json!({"name": self.name, "type": self.r#type, "jsonPath": self.path});
        // The API server drops a zero, and Argo CD would show the CRD as OutOfSync for ever.
        if self.priority > 0 {
            column["priority"] = self.priority.into();
        }
        column
    }
}

/// A CEL transition rule. It is on the root, because a rule on a field misses adding or removing it.
pub(crate) struct Rule {
    allowed: String,
    message: String,
}

/// Whether `object` has a field. Optional values would read better, but the API server cannot
/// bound the cost of comparing them.
pub(crate) fn has(object: &str, path: &str) -> String {
    let (parent, _) = path.split_once('.').unwrap_or_default();
    format!("(has({object}.{parent}) && has({object}.{path}))")
}

/// A name may be spelled out, or left to default, as long as it stays the same.
fn same_name() -> String {
    let (new, old) = (has("self", "spec.name"), has("oldSelf", "spec.name"));
    let bound = has("oldSelf", "status.name");
    format!(
        "{old} ? ({new} ? self.spec.name : self.metadata.name) == oldSelf.spec.name \
         : !{new} || !{bound} || self.spec.name == oldSelf.status.name"
    )
}

pub(crate) fn name_rules(_fields: &[&str]) -> Vec<Rule> {
    vec![Rule {
        allowed: same_name(),
        message: "spec.name cannot change, because AWS cannot rename; make a new object".to_owned(),
    }]
}

impl Rule {
    fn once_submitted(field: &str, allowed: &str) -> Self {
        Self {
            allowed: format!("!{} || ({allowed})", has("oldSelf", "status.jobID")),
            message: format!(
                "spec.{field} cannot change once the job is submitted; make a new object to run it again"
            ),
        }
    }

    pub fn submitted(field: &str) -> Self {
        let path = format!("spec.{field}");
        let (new, old) = (has("self", &path), has("oldSelf", &path));
        Self::once_submitted(
            field,
            &format!("{old} ? {new} && self.{path} == oldSelf.{path} : !{new}"),
        )
    }

    pub fn submitted_name() -> Self {
        Self::once_submitted("name", &same_name())
    }

    /// For a literal that may give way to a reference, or be written as a name or as an ARN.
    pub fn submitted_target(field: &str) -> Self {
        let path = format!("spec.{field}");
        let (new, old) = (format!("self.{path}"), format!("oldSelf.{path}"));
        let allowed = format!(
            "!{} || !{} || {new} == {old} || {old}.endsWith('/' + {new}) || {new}.endsWith('/' + {old})",
            has("self", &path),
            has("oldSelf", &path)
        );
        Self::once_submitted(field, &allowed)
    }

    pub fn or(mut self, exception: &str) -> Self {
        self.allowed = format!("{} || {exception}", self.allowed);
        self
    }
}

/// The structural schema of a type.
pub(crate) fn schema<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings
        .into_generator()
        .into_root_schema_for::<T>()
        .to_value();
    tidy(&mut schema);
    schema
}

/// Nothing is nullable, so the API server drops a null, as an empty YAML key gives.
fn tidy(schema: &mut Value) {
    let Some(members) = schema.as_object_mut() else {
        return;
    };
    members.remove("title");
    members.remove("default");
    if let Some(first) = members.get("type").and_then(|types| types.get(0)).cloned() {
        members.insert("type".to_owned(), first);
    }
    for (key, member) in members {
        match (key.as_str(), member) {
            ("properties", Value::Object(properties)) => properties.values_mut().for_each(tidy),
            ("items" | "additionalProperties", inner) => tidy(inner),
            _ => {}
        }
    }
}

/// Makes an object count as in progress until a reconcile has ended. The field has a default of its
/// own, because the record of a write can be stored before that.
fn in_progress(mut status: Value) -> Value {
    status["default"] = json!({"observedGeneration": UNOBSERVED});
    status["properties"]["observedGeneration"]["default"] = UNOBSERVED.into();
    status
}

/// The CRD of a Batch kind.
pub fn for_kind(kind: Kind) -> Value {
    let definition = kind.definition();
    let mut spec = (definition.spec)();
    let fields = spec["properties"].as_object().into_iter().flatten();
    let mut fields: Vec<_> = fields.map(|(name, _)| name.as_str()).collect();
    fields
        .retain(|field| !field.ends_with("Ref") && !kind.editable_once_submitted().contains(field));
    let rules = (definition.rules)(&fields).into_iter();
    let rules = rules.map(|rule| json!({"rule": rule.allowed, "message": rule.message}));

    foreign_fields::declare(kind, "spec", &mut spec);

    let mut status = schema::<Status>();
    if let Value::Object(details) = (definition.status)()["properties"].take() {
        for (name, field) in details {
            status["properties"][name] = field;
        }
    }
    let mut root = object(definition.description, &spec, &in_progress(status));
    root["x-kubernetes-validations"] = rules.collect();

    let synced = r#".status.conditions[?(@.type=="ACK.ResourceSynced")].status"#;
    let common = [
        Column::text("Synced", synced),
        Column::REASON,
        Column::AGE,
        Column::text("ARN", ".status.ackResourceMetadata.arn").wide(),
        // Scripts count columns, so new ones go last.
        Column::text("Mode", ".status.mode"),
        Column::new("Drifted", "boolean", ".status.drifted"),
        Column::text("Region", ".status.ackResourceMetadata.region").wide(),
    ];
    let last = match definition.nature {
        Nature::Submitted { last_columns, .. } => last_columns,
        _ => &[],
    };
    let columns = [definition.columns, &common, last].concat();
    let mut crd = crd(GROUP, definition.name, definition.plural, &root, &columns);
    if kind.runs_once() {
        crd["spec"]["versions"][0]["selectableFields"] =
            json!([{"jsonPath": ".status.status"}, {"jsonPath": ".status.jobQueue"}]);
    }
    crd["spec"]["names"]["categories"] = json!(["awsbatch"]);
    if !definition.short_names.is_empty() {
        crd["spec"]["names"]["shortNames"] = json!(definition.short_names);
    }
    crd
}

/// The CRDs that only this controller serves.
pub fn own() -> Vec<Value> {
    let kinds = Kind::ALL.into_iter().map(for_kind);
    kinds.chain([adoption_set(), tenant_policy()]).collect()
}

/// The CRDs that other ACK controllers serve too.
pub fn shared() -> Vec<Value> {
    vec![adopted_resource(), iam_role_selector()]
}

fn adoption_set() -> Value {
    let mut spec = schema::<AdoptionSetSpec>();
    let fields = &mut spec["properties"];
    fields["kinds"]["items"]["enum"] = json!(Kind::ALL.map(Kind::name));
    fields["match"]["properties"]["jobStatuses"]["items"]["enum"] = json!(JOB_STATUSES);
    let mut root = object(
        "A standing request to make an object for each AWS Batch resource that matches.",
        &spec,
        &in_progress(schema::<AdoptionSetStatus>()),
    );
    root["required"] = json!(["spec"]);
    root["x-kubernetes-validations"] = json!([{
        "rule": "size(self.metadata.name) <= 63",
        "message": "the name becomes a label's value, so it can have 63 characters at most",
    }]);
    let columns = [
        Column::number("Matched", ".status.matched"),
        Column::number("Adopted", ".status.adopted"),
        Column::number("Pending", ".status.pending"),
        Column::number("Skipped", ".status.skipped"),
        Column::number("Failed", ".status.failed"),
        Column::REASON,
        Column::AGE,
        Column::number("Objects", ".status.objects").wide(),
    ];
    let mut crd = crd(
        GROUP,
        adoption_set::KIND,
        adoption_set::PLURAL,
        &root,
        &columns,
    );
    crd["spec"]["names"]["categories"] = json!(["awsbatch"]);
    crd
}

fn tenant_policy() -> Value {
    let mut spec = schema::<TenantPolicySpec>();
    let fields = &mut spec["properties"];
    for field in ["manage", "use"] {
        let rule = format!("self.all(kind, kind in {:?})", tenant_policy::kinds());
        fields[field]["maxProperties"] = Kind::ALL.len().into();
        fields[field]["x-kubernetes-validations"] =
            json!([{"rule": rule, "message": tenant_policy::unknown_kind()}]);
    }
    // The API server may drop a mistyped field, and what is left must not select every namespace.
    let selector = &mut fields["namespaceSelector"];
    selector.as_object_mut().map(|it| it.remove("required"));
    selector["minProperties"] = 1.into();
    selector["properties"]["labelSelector"]["required"] = json!(["matchLabels"]);
    let mut root = object(
        "What the namespaces that it selects may do in AWS Batch.",
        &spec,
        &json!({"type": "object"}),
    );
    root["required"] = json!(["spec"]);
    let columns = [
        Column::text("Namespaces", ".spec.namespaceSelector.names"),
        Column::AGE,
    ];
    let (kind, plural) = (tenant_policy::KIND, tenant_policy::PLURAL);
    let mut crd = crd(GROUP, kind, plural, &root, &columns);
    crd["spec"]["scope"] = json!("Cluster");
    crd
}

fn adopted_resource() -> Value {
    let root = object(
        "A request to make an object for an AWS resource that exists.",
        &schema::<AdoptedResourceSpec>(),
        &schema::<AdoptedResourceStatus>(),
    );
    let adopted = r#".status.conditions[?(@.type=="ACK.Adopted")].status"#;
    let columns = [
        Column::text("Kind", ".spec.kubernetes.kind"),
        Column::text("Adopted", adopted),
        Column::REASON,
        Column::AGE,
    ];
    let (kind, plural) = ("AdoptedResource", "adoptedresources");
    crd(SHARED_GROUP, kind, plural, &root, &columns)
}

fn iam_role_selector() -> Value {
    let root = object(
        "Chooses the IAM role for the objects that it matches.",
        &schema::<IamRoleSelectorSpec>(),
        &json!({"type": "object"}),
    );
    let columns = [Column::text("Role", ".spec.arn"), Column::AGE];
    let (kind, plural) = ("IAMRoleSelector", "iamroleselectors");
    let mut crd = crd(SHARED_GROUP, kind, plural, &root, &columns);
    crd["spec"]["scope"] = json!("Cluster");
    crd
}

pub(crate) fn object(description: &str, spec: &Value, status: &Value) -> Value {
    json!({
        "type": "object",
        "description": description,
        "properties": {
            "apiVersion": {"type": "string"},
            "kind": {"type": "string"},
            "metadata": {"type": "object"},
            "spec": spec,
            "status": status,
        },
    })
}

pub(crate) fn crd(
    group: &str,
    kind: &str,
    plural: &str,
    root: &Value,
    columns: &[Column],
) -> Value {
    let columns: Value = columns.iter().map(|column| column.to_json()).collect();
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {
                "kind": kind,
                "listKind": format!("{kind}List"),
                "plural": plural,
                "singular": kind.to_lowercase(),
            },
            "versions": [{
                "name": VERSION,
                "served": true,
                "storage": true,
                "subresources": {"status": {}},
                "additionalPrinterColumns": columns,
                "schema": {"openAPIV3Schema": root},
            }],
        },
    })
}
