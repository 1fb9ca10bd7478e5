use std::sync::Arc;

use serde_json::json;

use super::*;

const BATCH: &str = "arn:aws:batch:eu-west-1:111122223333";
const IAM: &str = "arn:aws:iam::111122223333";

fn permissions(specs: &[Value], labels: &Value, required: bool) -> Permissions {
    let read = |(index, spec)| Arc::new(Policy::read(&format!("p{index}"), spec));
    let all: Vec<_> = specs.iter().enumerate().map(read).collect();
    let labels = StringMap::deserialize(labels).unwrap();
    Permissions::of("onco", &labels, &all, required)
}

fn onco(mut spec: Value) -> Value {
    spec["namespaceSelector"] = json!({"names": ["onco"]});
    spec
}

fn only(spec: Value) -> Permissions {
    permissions(&[onco(spec)], &json!({}), false)
}

#[test]
fn a_namespace_may_do_what_the_policies_that_select_it_allow_together() {
    let queue = |name| json!({"use": {"JobQueue": [name]}});
    let selecting = |selector: Value, name| {
        let mut spec = queue(name);
        spec["namespaceSelector"] = selector;
        spec
    };
    let others = selecting(json!({"names": ["other"]}), "b");
    let gold = selecting(
        json!({"labelSelector": {"matchLabels": {"tier": "gold"}}}),
        "b",
    );
    let broken =
        json!({"namespaceSelector": {"names": ["onco"]}, "use": {"JobQueue": ["b"]}, "roles": 1});
    for (specs, tier, required, expected) in [
        (vec![], "", false, "a b"),
        (vec![], "", true, ""),
        (vec![others.clone()], "", false, "a b"),
        (vec![others.clone()], "", true, ""),
        (vec![onco(json!({}))], "", false, ""),
        (vec![onco(queue("a")), others], "", true, "a"),
        (vec![onco(queue("a")), gold.clone()], "", false, "a"),
        (vec![onco(queue("a")), gold], "gold", false, "a b"),
        (vec![selecting(json!({"names": []}), "b")], "", false, "b"),
        (vec![onco(queue("a")), broken], "", false, "a"),
        (vec![json!(null)], "", false, ""),
    ] {
        let permissions = permissions(&specs, &json!({"tier": tier}), required);
        let allows = |name: &&str| permissions.allows(Access::Use(Kind::JobQueue), name);
        let allowed: Vec<_> = ["a", "b"].into_iter().filter(allows).collect();
        assert_eq!(allowed.join(" "), expected, "{specs:?} {tier} {required}");
    }
}

#[test]
fn patterns_match_names_in_aws_however_those_are_written() {
    let permissions = only(json!({
        "manage": {"JobDefinition": ["onco-*"], "QuotaShare": ["onco"]},
        "use": {"JobQueue": ["onco-?", "shared"]},
        "adoptJobsFrom": ["onco-*"],
    }));
    let (queue, definition) = (Kind::JobQueue, Kind::JobDefinition);
    for (access, text, expected) in [
        (Access::Use(queue), "shared".to_owned(), true),
        (Access::Use(queue), "Shared".to_owned(), false),
        (Access::Use(queue), "shared-2".to_owned(), false),
        (Access::Use(queue), "onco-12".to_owned(), false),
        (
            Access::Use(queue),
            format!("{BATCH}:job-queue/onco-1"),
            true,
        ),
        (
            Access::Use(queue),
            format!("{BATCH}:job-queue/x/shared"),
            false,
        ),
        (
            Access::Use(queue),
            format!("{BATCH}:job-definition/shared"),
            false,
        ),
        (Access::Use(queue), "secret/shared".to_owned(), false),
        (Access::Manage(queue), "shared".to_owned(), false),
        (Access::Use(definition), "onco-a:3".to_owned(), true),
        (Access::Use(definition), "onco-a/../root".to_owned(), false),
        (
            Access::Manage(definition),
            format!("{BATCH}:job-definition/onco-a:3"),
            true,
        ),
        (
            Access::Use(Kind::ComputeEnvironment),
            "onco-a".to_owned(),
            false,
        ),
        (Access::AdoptJobs, "onco-a".to_owned(), true),
        (Access::AdoptJobs, "shared".to_owned(), false),
    ] {
        assert_eq!(
            permissions.allows(access, &text),
            expected,
            "{access:?} {text}"
        );
    }
    let share = |key| permissions.check_resource(Access::Manage(Kind::QuotaShare), key, "");
    let shares = ["shared/onco", "secret/onco", "shared/other"];
    assert_eq!(shares.map(|key| share(key).is_ok()), [true, false, false]);
    let pattern = |it| {
        permissions
            .check_pattern(Access::Use(queue), it, "")
            .is_ok()
    };
    let patterns = ["*", "o*", "sh*d", "shared", "other-*", "shared-*"];
    assert_eq!(
        patterns.map(pattern),
        [true, true, true, true, false, false]
    );
}

#[test]
fn a_wildcard_stays_within_its_part_of_a_roles_arn() {
    let permissions = only(json!({"roles": ["arn:aws:iam::*:role/onco/*", "node"]}));
    for (role, expected) in [
        (format!("{IAM}:role/onco/a/b"), true),
        (format!("{IAM}:role/admin"), false),
        (format!("{IAM}:role/x:role/onco/admin"), false),
        (format!("{IAM}:role/onco/../admin"), false),
        (format!("{IAM}:instance-profile/onco/a"), false),
        (format!("{IAM}:instance-profile/node"), false),
        ("node".to_owned(), true),
        ("onco/a".to_owned(), false),
    ] {
        assert_eq!(permissions.allows(Access::Role, &role), expected, "{role}");
    }
    let linked = format!("{IAM}:role/aws-service-role/batch.amazonaws.com/AWSServiceRoleForBatch");
    for (field, expected) in [("serviceRole", true), ("jobRoleARN", false)] {
        let mention = Mention::new(format!("spec.{field}"), field, &linked).unwrap();
        assert_eq!(permissions.check_mention(&mention).is_ok(), expected);
    }
}

fn named(kind: Kind, spec: &Value) -> Vec<String> {
    let all = mentions(kind, spec).into_iter();
    all.map(|it| format!("{}={}", it.path, it.value)).collect()
}

#[test]
fn what_a_spec_names_is_found_at_any_depth_but_not_among_users_keys() {
    let task = json!({"taskRoleARN": "a", "executionRoleARN": "lost", "executionRoleRef": {}});
    let range =
        json!({"container": {"jobRoleARN": ""}, "ecsProperties": {"taskProperties": [task]}});
    let definition = json!({
        "nodeProperties": {"nodeRangeProperties": [{}, range]},
        "parameters": {"jobRoleARN": "x"},
        "tags": {"jobQueue": "x"},
    });
    assert_eq!(
        named(Kind::JobDefinition, &definition),
        [
            "spec.nodeProperties.nodeRangeProperties[1].ecsProperties.taskProperties[0].taskRoleARN=a"
        ]
    );
    let needs = json!({"consumableResourceList": [{"consumableResource": "c"}]});
    let job = json!({
        "dependsOn": [{"jobID": "1"}],
        "nodeOverrides": {"nodePropertyOverrides": [{"consumableResourcePropertiesOverride": needs}]},
    });
    assert_eq!(named(Kind::Job, &job).len(), 1);
}

#[test]
fn every_role_in_a_payload_is_found() {
    for (payload, expected) in [
        (r#"{"RoleArn": "a", "Other": "b"}"#, &["a"][..]),
        (r#"{"RoleArn": "a", "RoleArn": "b"}"#, &["a", "b"]),
        (
            r#"{"x": [{"ExecutionRole\u0041rn" : "\u0061"}], "rolearn":"b"}"#,
            &["a", "b"],
        ),
        (
            r#"{"Note": "\"RoleArn\": \"a\"", "List": ["RoleArn", "b"]}"#,
            &[],
        ),
        (r#"{"RoleArn": "a"} {"#, &["in text that is not JSON"]),
    ] {
        let found = mentions(Kind::ServiceJob, &json!({"serviceRequestPayload": payload}));
        let found: Vec<_> = found.iter().map(|it| &it.value).collect();
        assert_eq!(found, expected, "{payload}");
    }
}

#[test]
fn no_field_for_a_role_is_left_out_of_the_rule() {
    let (mut due, mut fields) = (Kind::ALL.map(Kind::spec_schema).to_vec(), Vec::new());
    while let Some(schema) = due.pop() {
        let schema = schema.get("items").unwrap_or(schema);
        for (field, inner) in schema["properties"].as_object().into_iter().flatten() {
            let is_role = field.contains("Role") || field.contains("Profile");
            fields.extend((is_role && !field.ends_with("Ref")).then_some(field));
            due.push(inner);
        }
    }
    fields.sort();
    fields.dedup();
    assert_eq!(fields, mentions::ROLE_FIELDS);
}

#[test]
fn a_refusal_names_the_policies_and_both_fields() {
    let two = permissions(&[onco(json!({})), onco(json!({}))], &json!({}), false);
    let refusal = two.check(Access::Use(Kind::JobQueue), "q", "spec.jobQueue");
    assert_eq!(
        refusal.unwrap_err().message,
        "This namespace may not use the JobQueue \"q\", which spec.jobQueue names. No pattern in \
         spec.use.JobQueue of the TenantPolicy p0, p1 matches. Name another, or have that widened."
    );
    let of_job = two
        .check_job("secret", false, "spec.aws")
        .unwrap_err()
        .message;
    assert!(
        of_job.contains("adoptJobsFrom") && !of_job.contains("secret"),
        "{of_job}"
    );
}
