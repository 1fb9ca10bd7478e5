//! `rerun`.

use batch_sim::fixtures;
use lab::Cli;

use super::*;
use crate::newer_kinds::{seed_sagemaker, service_job};

/// Reruns a job, and gives the new object's name and what was submitted for it.
async fn rerun(world: &World, cli: &Cli, args: &[&str]) -> (String, Value) {
    let name = cli.run(&[&["rerun"], args].concat()).await.succeeded();
    world.id_of("Job", name.trim_end()).await;
    (
        name.trim_end().to_owned(),
        world.bodies("SubmitJob").pop().unwrap(),
    )
}

#[tokio::test]
async fn a_job_runs_again_as_a_new_object_that_nothing_ties_to_the_old() {
    let world = seeded().await;
    let cli = world.user().await.env("AWS_ACCESS_KEY_ID", "");
    let mut old = job_with(
        "it",
        &json!({"containerOverrides": {"command": ["x"]}, "parameters": {"a": "1"}}),
    );
    old["metadata"]["labels"] = json!({"team": "a", "app.kubernetes.io/instance": "app"});
    world
        .submitted(annotated(
            old.clone(),
            &[("argocd.argoproj.io/tracking-id", "app")],
        ))
        .await;
    assert_fails(cli.run(&["rerun", "it"]).await, 125, "has not ended");
    cli.run(&["cancel", "it"]).await.succeeded();
    world.in_status("Job", "it", "FAILED").await;

    let (name, _) = rerun(&world, &cli, &["it"]).await;
    let new = world.in_status("Job", &name, "RUNNABLE").await;
    assert!(
        name.starts_with("it-") && new["spec"] == old["spec"],
        "{new}"
    );
    assert_eq!(new["metadata"]["labels"], json!({"team": "a"}));
    assert!(
        !new["metadata"]["annotations"]
            .to_string()
            .contains("argocd")
    );

    assert_fails(
        cli.run(&["rerun", "it", "--as=it"]).await,
        125,
        "another name",
    );
    assert_eq!(rerun(&world, &cli, &["it", "--as=again"]).await.0, "again");
    let repeat = cli.run(&["rerun", "it", "--as=again"]).await;
    assert_says(&repeat.stderr, &["no new job is run"]);
    assert_eq!(repeat.succeeded(), "again\n");

    let mut copy = crate::ownership::restored(&new);
    copy["metadata"]["name"] = json!("copy");
    world.ns.create(copy).await;
    world
        .ns
        .because("Job", "copy", "ACK.Terminal", "AlreadyOwned")
        .await;
    assert_fails(
        cli.run(&["rerun", "copy", "--force"]).await,
        125,
        "another object's",
    );
    assert_eq!(world.aws.jobs().len(), 3);
}

#[tokio::test]
async fn an_adopted_job_s_overrides_are_rebuilt_from_what_aws_reports() {
    let world = seeded().await;
    let cli = world.user().await;
    let changes = json!({
        "command": ["align", "x"],
        "environment": [{"name": "STAGE", "value": "live"}],
        "resourceRequirements": [{"type": "MEMORY", "value": "4096"}],
    });
    let mut named = changes.clone();
    named["name"] = json!("sidecar");
    let on_nodes = json!({"numNodes": 3, "nodePropertyOverrides": [{"targetNodes": "1:2", "containerOverrides": changes}]});
    let in_pod = json!({"name": "main", "args": ["x"], "env": [{"name": "A", "value": "1"}]});
    for (definition, field, overrides) in [
        (
            fixtures::container_definition("plain"),
            "containerOverrides",
            changes,
        ),
        (
            fixtures::ecs_definition("task"),
            "ecsPropertiesOverride",
            json!({"taskProperties": [{"containers": [named]}]}),
        ),
        (
            fixtures::multi_node_definition("mpi"),
            "nodeOverrides",
            on_nodes,
        ),
        (
            fixtures::eks_definition("pod"),
            "eksPropertiesOverride",
            json!({"podProperties": {"containers": [in_pod]}}),
        ),
    ] {
        let name = text_of(&definition["jobDefinitionName"]).to_owned();
        let revision = world
            .aws
            .create("RegisterJobDefinition", definition.clone());
        let mut request = fixtures::job("Their_Job", "queue", &name);
        request[field] = overrides.clone();
        let arn = world.aws.create("SubmitJob", request);
        world.aws.finish_job(&arn, 1);
        world.aws.create("RegisterJobDefinition", definition);
        world.ns.adopt("Job", &name, json!({"arn": arn})).await;

        let (_, sent) = rerun(&world, &cli, &[&name]).await;
        assert_eq!(sent[field], overrides, "{name}");
        assert_eq!(
            [&sent["jobName"], &sent["jobDefinition"]],
            ["Their_Job", &revision]
        );
    }

    world
        .aws
        .call(
            "DeregisterJobDefinition",
            json!({"jobDefinition": "task:1"}),
        )
        .unwrap();
    assert_fails(
        cli.run(&["rerun", "task"]).await,
        125,
        "task:1 is deregistered",
    );
    world.aws.expire_job(&world.id_of("Job", "plain").await);
    let lost = "not the environment, resources or other settings that it may have had: AWS has forgotten the job";
    assert_fails(cli.run(&["rerun", "plain"]).await, 125, lost);
    let (_, sent) = rerun(&world, &cli, &["plain", "--force"]).await;
    assert_eq!(
        sent["containerOverrides"],
        json!({"command": ["align", "x"]})
    );
}

#[tokio::test]
async fn an_adopted_job_runs_again_as_it_ran_whatever_its_spec_says() {
    let world = seeded().await;
    seed_sagemaker(&world.aws);
    let cli = world.user().await;
    let ran = json!({
        "arrayProperties": {"size": 3},
        "parameters": {"sample": "x"},
        "containerOverrides": {"command": ["align", "--dry-run"]},
    });
    let mut request = fixtures::job("theirs", "queue", "def");
    for (field, value) in ran.as_object().unwrap() {
        request[field] = value.clone();
    }
    let theirs = world.aws.create("SubmitJob", request);
    world.aws.finish_job(&theirs, 1);
    world.aws.create(
        "RegisterJobDefinition",
        fixtures::container_definition("def"),
    );
    let stated =
        json!({"containerOverrides": {"command": ["align"]}, "ttlSecondsAfterFinished": 9000});
    let adopting = annotated(job_with("theirs", &stated), &[(ADOPTION_POLICY, "adopt")]);
    world.submitted(adopting).await;

    let (name, sent) = rerun(&world, &cli, &["theirs"]).await;
    assert_eq!(sent["jobDefinition"], arn("job-definition/def:1"));
    assert_eq!(sent["parameters"]["sample"], "x");
    for field in ["arrayProperties", "containerOverrides"] {
        assert_eq!(sent[field], ran[field]);
    }
    let new = world.ns.get("Job", &name).await.unwrap();
    assert_eq!(new["spec"]["ttlSecondsAfterFinished"], 9000);

    let id = world.submitted(service_job("model")).await;
    cli.run(&["cancel", "model"]).await.succeeded();
    world.in_status("ServiceJob", "model", "FAILED").await;
    let marks = [(READ_ONLY, "true"), (JOB_ID, &*id)];
    let mut view = annotated(service_job("view"), &marks);
    view["spec"]["serviceRequestPayload"] = json!("{}");
    world.submitted(view).await;
    let name = cli.run(&["rerun", "view"]).await.succeeded();
    world.id_of("ServiceJob", name.trim_end()).await;
    let sent = world.bodies("SubmitServiceJob");
    assert_eq!(
        sent[1]["serviceRequestPayload"],
        sent[0]["serviceRequestPayload"]
    );
}

#[tokio::test]
async fn a_job_whose_dependency_failed_runs_again_only_without_it() {
    let world = seeded().await;
    let cli = world.user().await;
    let first = world.submitted(job("first")).await;
    world.submitted(job_after("second", "first")).await;
    world.aws.finish_job(&first, 1);
    world.in_status("Job", "second", "FAILED").await;

    assert_fails(
        cli.run(&["rerun", "second"]).await,
        125,
        "only without its dependencies",
    );
    let (name, _) = rerun(&world, &cli, &["second", "--force"]).await;
    world.in_status("Job", &name, "RUNNABLE").await;
}
