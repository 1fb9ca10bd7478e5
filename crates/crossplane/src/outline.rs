//! A front as one native Job that acts as it would, for `plan`.

use ack_batch_api::StringMap;
use ack_batch_api::annotations::{
    self, ADOPTED, ADOPTION_FIELDS, DELETION_POLICY, IGNORE_FIELD_DRIFT, MANAGEMENT_POLICIES,
    PAUSED, READ_ONLY, REGION,
};
use ack_batch_api::conditions::Note;
use ack_batch_api::crossplane::{self, EXTERNAL_NAME, FIXED_FIELDS, Parameters, Reference, Spec};
use serde_json::{Value, json};

use crate::policies::Policies;

/// What a selector refers to. Only the cluster knows all the objects that it could match.
const SELECTED: &str = "chosen-by-selector";

/// The annotations and the spec of that Job, whose name is [`crossplane::native_name`].
pub fn outline(name: &str, given: &StringMap, spec: &Spec) -> Result<(StringMap, Value), Note> {
    let policies = Policies::of(spec)?;
    let is_paused = policies.is_none() || annotations::is_set(given, crossplane::PAUSED);
    let policies = policies.unwrap_or_default();
    let actions = [
        ("Create", policies.create),
        ("Update", policies.update),
        ("Delete", policies.delete),
    ];
    let actions: Vec<_> = actions.iter().filter(|it| it.1).map(|it| it.0).collect();
    let id = given
        .get(EXTERNAL_NAME)
        .map(|id| id.trim())
        .filter(|id| !id.is_empty());
    let set = |is_set: bool| is_set.then(|| "true".to_owned());
    // An import keeps its name, and only an object that may update is told of other differences.
    let mut ignored = vec!["name"];
    ignored.extend(FIXED_FIELDS.iter().filter(|_| !policies.update));
    let all = [
        (
            REGION,
            Some(spec.for_provider.region.clone().unwrap_or_default()),
        ),
        (
            DELETION_POLICY,
            Some(if policies.delete { "delete" } else { "retain" }.to_owned()),
        ),
        (MANAGEMENT_POLICIES, Some(actions.join(","))),
        (READ_ONLY, set(policies.only_observes())),
        (PAUSED, set(is_paused)),
        (ADOPTED, set(id.is_some())),
        (
            ADOPTION_FIELDS,
            id.map(|id| json!({"jobID": id}).to_string()),
        ),
        (IGNORE_FIELD_DRIFT, Some(ignored.join(","))),
    ];
    let all = all
        .into_iter()
        .filter_map(|(key, value)| Some((key.to_owned(), value?)));
    let mut native = with_references(&spec.for_provider);
    native["name"] = crossplane::job_name(name).into();
    native["tags"] = json!(spec.for_provider.tags.clone().unwrap_or_default());
    Ok((all.collect(), native))
}

/// The native spec, with a reference for each value that one is to fill in.
fn with_references(given: &Parameters) -> Value {
    let mut spec = Value::from(given.to_native());
    let target = |it: &Option<Reference>| {
        it.as_ref()
            .map_or(SELECTED.to_owned(), |it| it.name.clone())
    };
    for (field, reference, selector) in [
        ("jobQueue", &given.job_queue_ref, &given.job_queue_selector),
        (
            "jobDefinition",
            &given.job_definition_ref,
            &given.job_definition_selector,
        ),
    ] {
        if spec[field].is_null() && (reference.is_some() || selector.is_some()) {
            spec[format!("{field}Ref")] = json!({"from": {"name": target(reference)}});
        }
    }
    let dependencies = given.depends_on.iter().flatten();
    let mut all = spec["dependsOn"].as_array().cloned().unwrap_or_default();
    all.extend(dependencies.filter(|it| it.is_unresolved()).map(|it| {
        let name = crossplane::native_name(&target(&it.job_id_ref));
        json!({"jobRef": {"from": {"name": name}}, "type": it.r#type})
    }));
    if !all.is_empty() {
        spec["dependsOn"] = all.into();
    }
    spec
}
