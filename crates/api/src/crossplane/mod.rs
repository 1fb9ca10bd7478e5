//! Crossplane's Batch Job, with the schema that Crossplane gave it.

mod parameters;
mod spec;
mod status;

use serde_json::{Value, json};

pub use self::parameters::*;
pub use self::spec::*;
pub use self::status::*;
use crate::crd::{self, Column, schema};
use crate::{StringMap, names};

pub const GROUP: &str = "batch.aws.crossplane.io";
pub const FINALIZER: &str = "finalizer.managedresource.crossplane.io";

pub const EXTERNAL_NAME: &str = "crossplane.io/external-name";
pub const PAUSED: &str = "crossplane.io/paused";

/// The label by which an IAMRoleSelector stands in for a ProviderConfig.
pub const PROVIDER_CONFIG: &str = "batch.services.k8s.aws/provider-config";
/// The name of the ProviderConfig, and of the secret store, that need no setting up.
pub const DEFAULT_CONFIG: &str = "default";

/// The labels that choose the role of a ProviderConfig.
pub fn provider_labels(config: &str) -> StringMap {
    let label = (config != DEFAULT_CONFIG).then(|| (PROVIDER_CONFIG.to_owned(), config.to_owned()));
    label.into_iter().collect()
}

/// The name of the native Job that carries out a Crossplane Job. It goes into the job's owner
/// tag, so it must never change.
pub fn native_name(name: &str) -> String {
    let stem = name[..name.floor_char_boundary(200)].trim_end_matches(['.', '-']);
    format!("{stem}-{}", &names::digest(name)[..8])
}

/// The name in AWS, which allows no dots and 128 characters.
pub fn job_name(name: &str) -> String {
    let plain = name.replace('.', "_");
    if names::is_batch_name(&plain) {
        return plain;
    }
    let stem = &plain[..plain.floor_char_boundary(111)];
    format!("{stem}-{}", names::digest(name))
}

pub fn crd() -> Value {
    let mut spec = schema::<Spec>();
    add_defaults(&mut spec);
    let description = "An AWS Batch job in Crossplane's form, which runs once.";
    let mut root = crd::object(description, &spec, &schema::<Status>());
    root["required"] = json!(["spec"]);
    let columns = [
        Column::text("READY", ".status.conditions[?(@.type=='Ready')].status"),
        Column::text("SYNCED", ".status.conditions[?(@.type=='Synced')].status"),
        Column::text(
            "EXTERNAL-NAME",
            r".metadata.annotations.crossplane\.io/external-name",
        ),
        Column::new("AGE", "date", ".metadata.creationTimestamp"),
        Column::text("STATUS", ".status.atProvider.status").wide(),
    ];
    let mut crd = crd::crd(GROUP, "Job", "jobs", &root, &columns);
    crd["spec"]["scope"] = json!("Cluster");
    crd["spec"]["names"]["categories"] = json!(["crossplane", "managed", "aws"]);
    crd
}

/// No other schema of ours has defaults. In this one, a field's name decides its default.
fn add_defaults(schema: &mut Value) {
    if let Some(items) = schema.get_mut("items") {
        add_defaults(items);
    }
    let fields = schema.get_mut("properties").and_then(Value::as_object_mut);
    for (name, field) in fields.into_iter().flatten() {
        add_defaults(field);
        field["default"] = match name.as_str() {
            "deletionPolicy" => json!("Delete"),
            "managementPolicies" => json!(["*"]),
            "providerConfigRef" | "configRef" => json!({"name": DEFAULT_CONFIG}),
            "resolution" => json!("Required"),
            _ => continue,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_object_name_gives_legal_names_of_its_own() {
        let long = |end| format!("{}.{}{end}", "a".repeat(199), "b".repeat(52));
        let objects = ["a.b".to_owned(), "a-b".to_owned(), long('c'), long('d')];
        for (index, name) in objects.iter().enumerate() {
            assert!(names::is_batch_name(&job_name(name)), "{name}");
            assert!(names::is_object_name(&native_name(name)), "{name}");
            for other in &objects[..index] {
                assert_ne!(job_name(name), job_name(other));
                assert_ne!(native_name(name), native_name(other));
            }
        }
        assert_eq!(native_name("abc"), "abc-ba7816bf");
    }
}
