//! Fields that AWS's requests have and a spec does not: its own spellings, and what the SDK lacks.
//!
//! The API server silently drops an unknown field, unless the client asks it not to. So the CRDs
//! declare these, with a rule that refuses any value.

use serde_json::{Map, Value, json};

use crate::Kind;

/// ACK writes initialisms in capitals. Each is here with AWS's spelling.
const INITIALISMS: [(&str, &str); 6] = [
    ("ARN", "Arn"),
    ("CPU", "Cpu"),
    ("IAM", "Iam"),
    ("ID", "Id"),
    ("IP", "Ip"),
    ("s3Files", "s3files"),
];

/// What AWS adds when it describes a resource, besides the ARN that is named for the kind.
const REPORTED: [&str; 13] = [
    "arn",
    "availableQuantity",
    "batchImageStatus",
    "containerOrchestrationType",
    "createdAt",
    "ecsClusterArn",
    "inUseQuantity",
    "interfaceConfigurations",
    "jobQueueArn",
    "revision",
    "status",
    "statusReason",
    "uuid",
];

/// Whether only AWS's descriptions have this field. Nothing is lost with it, so no CRD declares it.
pub(crate) fn is_reported(kind: Kind, field: &str) -> bool {
    REPORTED.contains(&field) || field.eq_ignore_ascii_case(&format!("{kind}Arn"))
}

pub(crate) struct ForeignField {
    pub name: String,
    pub problem: String,
    r#type: Value,
}

/// The foreign fields of a structure, which has this schema and is the field `holder`.
pub(crate) fn of(kind: Kind, holder: &str, schema: &Value) -> Vec<ForeignField> {
    let mut all = Vec::new();
    for (ours, inner) in schema["properties"].as_object().into_iter().flatten() {
        let respell = |name: String, (ours, theirs): &(&str, &str)| name.replace(ours, theirs);
        let name = match (holder, ours.as_str()) {
            ("spec", "name") => name_member(kind),
            _ => INITIALISMS.iter().fold(ours.clone(), respell),
        };
        all.extend((name != *ours).then(|| ForeignField {
            name,
            problem: format!("this is AWS's spelling; write {ours}"),
            r#type: inner["type"].clone(),
        }));
    }
    let unsupported: &[&str] = match holder {
        "podProperties" if kind.has_revisions() => &["securityContext"],
        "securityContext" => &["capabilities", "seccompProfile"],
        _ => &[],
    };
    all.extend(unsupported.iter().map(|name| ForeignField {
        name: (*name).to_owned(),
        problem: "ack-batch cannot send this field to AWS; remove it, or register the definition with another tool".to_owned(),
        r#type: json!("object"),
    }));
    all
}

/// What the kind's create call has for `spec.name`.
fn name_member(kind: Kind) -> String {
    let (initial, rest) = kind.name().split_at(1);
    match kind {
        Kind::SchedulingPolicy => "name".to_owned(),
        _ if kind.runs_once() => "jobName".to_owned(),
        _ => format!("{}{rest}Name", initial.to_lowercase()),
    }
}

/// Adds the foreign fields to the schema of the field `holder`, and of all that is in it.
pub(crate) fn declare(kind: Kind, holder: &str, schema: &mut Value) {
    if let Some(items) = schema.get_mut("items") {
        return declare(kind, holder, items);
    }
    let foreign = of(kind, holder, schema);
    let Some(Value::Object(fields)) = schema.get_mut("properties") else {
        return;
    };
    for (field, inner) in fields.iter_mut() {
        declare(kind, field, inner);
    }
    fields.extend(foreign.into_iter().map(refusing).collect::<Map<_, _>>());
}

fn refusing(field: ForeignField) -> (String, Value) {
    let mut schema = json!({
        "type": field.r#type,
        "description": format!("Refused: {}.", field.problem),
        "x-kubernetes-validations": [{"rule": "false", "message": field.problem}],
    });
    match field.r#type.as_str() {
        Some("object") => schema["x-kubernetes-preserve-unknown-fields"] = true.into(),
        Some("array") => schema["items"] = json!({"type": "string"}),
        _ => {}
    }
    (field.name, schema)
}
