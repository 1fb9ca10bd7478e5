use serde_json::{Value, json};

use super::removal::Removal;
use super::state::parse;

const SECRET: &str = "hunter2";

fn arn(path: &str) -> String {
    format!("arn:aws:batch:eu-west-1:111122223333:{path}")
}

fn stored(r#type: &str, instances: &Value) -> Value {
    json!({"mode": "managed", "type": r#type, "name": "it", "instances": instances})
}

fn state_file(resources: &[Value]) -> String {
    json!({"version": 4, "resources": resources}).to_string()
}

#[test]
fn each_type_of_both_providers_is_found_by_its_own_attribute() {
    let (share, definition) = ("job-queue/q/quota-share/a", "job-definition/a:3");
    for (r#type, attributes, expected) in [
        (
            "aws_batch_compute_environment",
            json!({"id": "x", "arn": arn("compute-environment/a")}),
            "a",
        ),
        (
            "aws_batch_job_definition",
            json!({"arn": arn(definition)}),
            "a:3",
        ),
        (
            "awscc_batch_job_queue",
            json!({"id": arn("job-queue/a")}),
            "a",
        ),
        ("awscc_batch_quota_share", json!({"id": arn(share)}), "q/a"),
        ("awscc_batch_job_definition", json!({"id": "a"}), "a"),
        (
            "awscc_batch_job_definition",
            json!({"id": "a", "job_definition_arn": arn(definition)}),
            "a:3",
        ),
        (
            "aws_db_instance",
            json!({"id": {"nested": 1}, "arn": 7}),
            "",
        ),
    ] {
        let text = state_file(&[stored(r#type, &json!([{"attributes": attributes}]))]);
        let found = parse(&text).unwrap().pop().map(|it| {
            let revision = it.identity.revision.map(|it| format!(":{it}"));
            it.identity.key.unwrap() + &revision.unwrap_or_default()
        });
        assert_eq!(found.unwrap_or_default(), expected, "{attributes}");
    }
}

#[test]
fn both_forms_give_the_same_addresses_without_data_or_deposed_objects() {
    const QUEUE: &str = "aws_batch_job_queue";
    let values = json!({"arn": arn("job-queue/a")});
    let instances = json!([
        {"index_key": "a\"]${b}", "attributes": values},
        {"index_key": "old", "deposed": "0a", "attributes": values},
    ]);
    let (mut managed, mut data) = (stored(QUEUE, &instances), stored(QUEUE, &instances));
    (managed["module"], data["mode"]) = (json!("module.team[0].module.inner"), json!("data"));
    let address = r#"module.team[0].module.inner.aws_batch_job_queue.it["a\"]$${b}"]"#;
    let shown = json!({"address": address, "mode": "managed", "type": QUEUE, "values": values});
    let mut deposed = shown.clone();
    deposed["deposed_key"] = json!("0a");
    let root = json!({"child_modules": [{"child_modules": [{"resources": [shown, deposed]}]}]});
    let output = json!({"format_version": "1.0", "values": {"root_module": root}});
    for text in [state_file(&[managed, data]), output.to_string()] {
        let found = parse(&text).unwrap();
        let found: Vec<_> = found.iter().map(|it| (&*it.address, &*it.block)).collect();
        assert_eq!(
            found,
            [(address, "module.team.module.inner.aws_batch_job_queue.it")]
        );
    }
    assert!(parse(r#"{"format_version": "1.0"}"#).unwrap().is_empty());
}

#[test]
fn no_error_quotes_the_state() {
    let queue = |attributes| stored("aws_batch_job_queue", &json!([{"attributes": attributes}]));
    let mut injecting = queue(json!({"arn": arn("job-queue/a")}));
    injecting["name"] = json!(format!("a\n}}\n{SECRET}"));
    for (text, expected) in [
        (
            format!("password = {SECRET}"),
            "line 1, column 1, this is not whole JSON",
        ),
        (
            json!({"version": SECRET}).to_string(),
            "a state has nothing like this",
        ),
        (json!({"encrypted_data": SECRET}).to_string(), "encrypted"),
        (
            json!({"format_version": "1.2", "planned_values": {}}).to_string(),
            "it is a plan",
        ),
        (json!({"version": 3}).to_string(), "version 4"),
        (json!({"format_version": SECRET}).to_string(), "version 4"),
        (
            state_file(&[queue(json!({"arn": SECRET, "id": SECRET}))]),
            "aws_batch_job_queue.it has no ARN",
        ),
        (state_file(&[injecting]), "not one that Terraform writes"),
    ] {
        let error = format!("{:#}", parse(&text).unwrap_err());
        assert!(
            error.contains(expected) && !error.contains(SECRET),
            "{error}"
        );
    }
}

#[test]
fn a_block_is_written_only_if_all_its_instances_are_exported() {
    let instance = |key: &str| json!({"index_key": key, "attributes": {"arn": arn("job-queue/a")}});
    let text = state_file(&[stored(
        "aws_batch_job_queue",
        &json!([instance("it's"), instance("z")]),
    )]);
    let command = r#"terraform state rm 'aws_batch_job_queue.it["it'\''s"]'"#;
    for (exported, blocks, commands) in [(0, 0, &[][..]), (1, 0, &[command]), (2, 1, &[])] {
        let mut instances = parse(&text).unwrap();
        instances[..exported]
            .iter_mut()
            .for_each(|it| it.is_exported = true);
        let removal = Removal::of(&instances);
        assert_eq!(removal.blocks.len(), blocks);
        assert_eq!(removal.commands, commands);
    }
}

#[test]
fn another_call_of_what_may_be_the_same_module_is_named() {
    let call = |module: Value| {
        let mut queue = stored(
            "aws_batch_job_queue",
            &json!([{"attributes": {"arn": arn("job-queue/a")}}]),
        );
        queue["module"] = module;
        queue
    };
    let text = state_file(&[Value::Null, json!("module.a"), json!("module.b")].map(call));
    for (exported, expected) in [(0, &[][..]), (1, &["module.b.aws_batch_job_queue.it"])] {
        let mut instances = parse(&text).unwrap();
        instances[exported].is_exported = true;
        assert_eq!(Removal::of(&instances).namesakes, expected);
    }
}

#[test]
fn a_name_with_a_combining_mark_and_no_mode_is_read() {
    let instances = json!([{"attributes": {"arn": arn("job-queue/a")}}]);
    let queue =
        json!({"type": "aws_batch_job_queue", "name": "cafe\u{301}", "instances": instances});
    let instances = parse(&state_file(&[queue])).unwrap();
    assert_eq!(instances[0].block, "aws_batch_job_queue.cafe\u{301}");
}
