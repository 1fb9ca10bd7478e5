use batch_sim::{DefinitionOrder, Options, fixtures};
use serde_json::json;

use crate::{
    TICK, estate, listed, ok, paused, paused_with, paused_with_opposite_quirks, refused, with,
};

const REGISTER: &str = "RegisterJobDefinition";
const DESCRIBE: &str = "DescribeJobDefinitions";

#[tokio::test]
async fn revisions_are_listed_in_the_chosen_order() {
    let orders = [
        (DefinitionOrder::OldestFirst, [1, 3, 4]),
        (DefinitionOrder::NewestFirst, [4, 3, 1]),
    ];
    for (definition_order, expected) in orders {
        let sim = paused_with(Options {
            definition_order,
            page_size: 2,
            ..Options::default()
        })
        .await;
        for name in ["a", "a", "ab", "a", "a"] {
            sim.create(REGISTER, fixtures::container_definition(name));
        }
        refused(
            &sim,
            "DeregisterJobDefinition",
            json!({"jobDefinition": "a"}),
            "revision",
        );
        ok(
            &sim,
            "DeregisterJobDefinition",
            json!({"jobDefinition": "a:2"}),
        );
        let request = json!({"jobDefinitionName": "a", "status": "ACTIVE"});
        assert_eq!(
            listed(&sim, DESCRIBE, request, "jobDefinitions", "revision"),
            expected
        );
        let by_id = json!({"jobDefinitions": ["a:2", "a:9"]});
        assert_eq!(
            listed(&sim, DESCRIBE, by_id.clone(), "jobDefinitions", "status"),
            ["INACTIVE"]
        );
        refused(
            &sim,
            DESCRIBE,
            with(by_id, json!({"status": "ACTIVE"})),
            "not applicable",
        );
    }
}

#[tokio::test]
async fn a_job_runs_the_latest_active_revision() {
    let sim = paused().await;
    estate(&sim);
    let second = sim.create(REGISTER, fixtures::container_definition("hello"));
    let third = sim.create(REGISTER, fixtures::container_definition("hello"));
    ok(
        &sim,
        "DeregisterJobDefinition",
        json!({"jobDefinition": third}),
    );
    refused(
        &sim,
        "SubmitJob",
        fixtures::job("j", "main", &third),
        "job-definition/hello:3 not found.",
    );
    ok(
        &sim,
        "SubmitJob",
        fixtures::job("j", "main", third.trim_end_matches(":3")),
    );
    assert_eq!(sim.jobs()[0]["jobDefinition"], second);
}

#[tokio::test]
async fn a_definition_comes_back_reshaped() {
    let retry = json!({"attempts": 2, "evaluateOnExit": [{"onExitCode": "1", "action": "RETRY"}]});
    let mut request = with(
        fixtures::container_definition("a"),
        json!({"retryStrategy": retry}),
    );
    request["containerProperties"]["environment"] = json!([{"name": "EMPTY", "value": ""}]);
    for (sim, action, vcpus) in [
        (paused().await, "retry", "1"),
        (paused_with_opposite_quirks().await, "RETRY", "1.0"),
    ] {
        let stored = sim
            .describe(&sim.create(REGISTER, request.clone()))
            .unwrap();
        assert_eq!(
            stored["retryStrategy"]["evaluateOnExit"][0]["action"],
            action
        );
        assert_eq!(
            stored["containerProperties"]["resourceRequirements"][0]["value"],
            vcpus
        );
        assert_eq!(stored["containerProperties"]["environment"], json!([]));
        assert_eq!(stored["parameters"], json!({}));
    }
}

#[tokio::test]
async fn all_property_kinds_together_are_stored_only_on_request() {
    let parts = [
        fixtures::ecs_definition,
        fixtures::eks_definition,
        fixtures::multi_node_definition,
    ];
    let request = parts
        .iter()
        .fold(fixtures::container_definition("a"), |all, part| {
            with(all, part("a"))
        });
    refused(
        &*paused().await,
        REGISTER,
        request.clone(),
        "not applicable",
    );

    let options = Options {
        check_combinations: false,
        reshape: false,
        ..Options::default()
    };
    let sim = paused_with(options).await;
    let stored = sim
        .describe(&sim.create(REGISTER, request.clone()))
        .unwrap();
    assert_eq!(with(stored.clone(), request), stored);
}

#[tokio::test]
async fn a_new_revision_can_lag() {
    let sim = paused_with(Options {
        definition_read_lag: TICK,
        ..Options::default()
    })
    .await;
    ok(&sim, REGISTER, fixtures::container_definition("a"));
    assert!(listed(&sim, DESCRIBE, json!({}), "jobDefinitions", "revision").is_empty());
    sim.advance(TICK);
    assert_eq!(
        listed(&sim, DESCRIBE, json!({}), "jobDefinitions", "revision"),
        [1]
    );
}
