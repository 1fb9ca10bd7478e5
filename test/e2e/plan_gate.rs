//! What makes `ack-batch plan` fit to gate a pull request: its checks, its status and its comment.

use std::fs;

use batch_sim::fixtures;
use lab::{GitRepo, parse_manifests, repository_root};
use serde_json::{Value, json};

use crate::account::Estate;
use crate::estate::{definition, fargate};
use crate::plan_base::{Change, actions};
use crate::world::*;

fn environment(field: &str, value: Value) -> Value {
    let mut spec = fargate();
    spec["computeResources"][field] = value;
    spec
}

fn queue(environments: &[&str]) -> Value {
    let entry = |(order, name)| json!({"order": order, "computeEnvironment": name});
    let order: Value = environments.iter().enumerate().map(entry).collect();
    json!({"priority": 1, "computeEnvironmentOrder": order})
}

#[tokio::test]
async fn what_aws_is_sure_to_refuse_is_refused_and_what_it_may_refuse_gets_a_note() {
    let estate = Estate::start().await;
    let mut on_fargate = definition("a");
    on_fargate["platformCapabilities"] = json!(["FARGATE"]);
    let mut odd_size = on_fargate.clone();
    odd_size["containerProperties"]["resourceRequirements"][1]["value"] = json!("1000");
    let job =
        |queue: &str, definition: &str| json!({"jobQueue": queue, "jobDefinition": definition});
    let (env, def) = ("ComputeEnvironment", "JobDefinition");
    let cases = [
        (env, fargate(), "create", ""),
        (
            env,
            environment("type", json!("FARGAET")),
            "create",
            "Did you mean FARGATE?",
        ),
        (
            env,
            environment("maxvCPUs", json!(-4)),
            "refused",
            "maxvCPUs is -4",
        ),
        (
            def,
            Value::Null,
            "refused",
            "exactly one of containerProperties",
        ),
        (def, on_fargate, "refused", "executionRoleARN is required"),
        (def, odd_size, "refused", "no size of Fargate's"),
        ("JobQueue", queue(&["pool", "legacy"]), "create", ""),
        (
            "JobQueue",
            queue(&["pool", "case-0"]),
            "refused",
            "both EC2 and Fargate",
        ),
        (
            "JobQueue",
            queue(&["poool"]),
            "create",
            "poool, which is neither",
        ),
        ("Job", job("main", "align:1"), "submits-job", ""),
        (
            "Job",
            job("main", "align:9"),
            "submits-job",
            "align:9, which is neither",
        ),
        (
            "Job",
            job("Fair_Share", "align"),
            "refused",
            "shareIdentifier is required",
        ),
    ];
    let made = |(number, case): (usize, &(&str, Value, &str, &str))| {
        object(case.0, &format!("case-{number}"), case.1.clone())
    };
    let objects: Vec<_> = cases.iter().enumerate().map(made).collect();
    let plan = Change::of(&[], &objects).json(&estate.cli(), &[]).await;
    for ((.., action, words), planned) in cases.iter().zip(items(&plan["objects"])) {
        let said = [&planned["refusal"]["message"], &planned["notes"][0]]
            .map(text_of)
            .concat();
        assert_eq!(
            (text_of(&planned["action"]), said.is_empty()),
            (*action, words.is_empty()),
            "{planned}"
        );
        assert!(said.contains(words), "{planned}");
    }
    let field = json!({"path": "computeResources.maxvCPUs", "aws": null, "manifest": 16});
    assert_eq!(plan["objects"][0]["changes"][0], field);
    let text = Change::of(&[], &objects[..1])
        .plan(&estate.cli(), &[])
        .await
        .stdout;
    assert!(
        text.contains("case-0: create\n    computeResources.maxvCPUs: 16\n"),
        "{text}"
    );
}

#[tokio::test]
async fn only_the_chosen_actions_fail() {
    let estate = Estate::start().await;
    let old = parse_manifests(&estate.export(&["--manage", "--name=pool"]).await);
    let edited = |fields: Value| {
        let mut new = old.clone();
        for (field, value) in fields.as_object().unwrap() {
            new[0]["spec"]["computeResources"][field] = value.clone();
        }
        Change::of(&old, &new)
    };
    let gate = "--fail-on=refused,replaces-instances,deletes";
    for (change, flag, status) in [
        (edited(json!({"maxvCPUs": 64})), "--quiet", 1),
        (edited(json!({"maxvCPUs": 64})), gate, 0),
        (edited(json!({"maxvCPUs": -4})), gate, 1),
        (edited(json!({"ec2KeyPair": "a"})), gate, 1),
        (edited(json!({"ec2KeyPair": "a"})), "--fail-on=deletes", 0),
        // The size goes in a second call, so the instances are replaced before AWS refuses it.
        (
            edited(json!({"ec2KeyPair": "a", "maxvCPUs": -4})),
            "--fail-on=replaces-instances",
            1,
        ),
        (
            edited(json!({"ec2KeyPair": "a", "bidPercentage": 101})),
            "--fail-on=replaces-instances",
            0,
        ),
        (Change::of(&old, &[]), gate, 0),
        (Change::of(&old, &[]), "--quiet", 1),
        (Change::of(&old, &old), "--fail-on=delete", 2),
        (Change::of(&old, &old), "--fail-on=", 2),
    ] {
        let output = change.plan(&estate.cli(), &[flag]).await;
        assert_eq!(output.status.code(), Some(status), "{output:?}");
    }
}

#[tokio::test]
async fn markdown_keeps_text_as_text_hides_secrets_and_fits_a_comment() {
    let estate = Estate::start().await;
    let mut in_aws = fixtures::container_definition("login");
    in_aws["containerProperties"]["environment"] =
        json!([{"name": "DB_PASSWORD", "value": "hunter2"}]);
    in_aws["parameters"] = json!({"apiKey": "hunter3"});
    estate.aws.create("RegisterJobDefinition", in_aws);
    let old = parse_manifests(&estate.export(&["--manage"]).await);
    let mut new = old.clone();
    let login = new
        .iter_mut()
        .find(|it| it["metadata"]["name"] == "login")
        .unwrap();
    let hostile = "a\n```\r\n# @team <img src=x> | [b](c)";
    login["spec"]["containerProperties"]["environment"][0]["value"] = json!("hunter4");
    login["spec"]["parameters"] = json!({hostile: hostile});
    let page = Change::of(&old, &new)
        .plan(&estate.cli(), &["-o", "markdown"])
        .await
        .stdout;
    let outside: Vec<_> = page.split("\n```").step_by(2).map(str::trim).collect();
    let expected = [
        "### Plan for 10 objects: 1 new revision.",
        "<details><summary>9 unchanged objects</summary>",
        "</details>",
    ];
    assert_eq!(outside, expected, "{page}");
    assert!(
        page.contains(r#"[DB_PASSWORD].value: "(hidden)" -> "(hidden)""#),
        "{page}"
    );
    assert!(
        page.contains("@team") && !page.contains("hunter") && !page.contains('\r'),
        "{page}"
    );

    let long = |end: &str| {
        let mut align = old
            .iter()
            .find(|it| it["metadata"]["name"] == "align")
            .unwrap()
            .clone();
        align["spec"]["containerProperties"]["command"] = json!(["é".repeat(400), end]);
        [align]
    };
    estate.aws.edit(&arn("job-definition/align:2"), |align| {
        align["containerProperties"]["command"] = json!(["é".repeat(400), "list"]);
    });
    let page = Change::of(&long("list"), &long("wipe"))
        .plan(&estate.cli(), &["-omarkdown"])
        .await
        .stdout;
    assert!(
        page.contains(r#"é","list"] -> ...é"#) && page.contains("wipe"),
        "{page}"
    );

    let mut large = definition("a");
    large["parameters"] = (0..100)
        .map(|it| (it.to_string(), "x".repeat(100)))
        .collect();
    new.extend((0..40).map(|it| object("JobDefinition", &format!("large-{it}"), large.clone())));
    new.push(object("JobQueue", "empty", Value::Null));
    let page = Change::of(&old, &new)
        .plan(&estate.cli(), &["-qo", "markdown"])
        .await
        .stdout;
    assert!(
        page.len() < 65_536 && page.contains("There is no room here"),
        "{}",
        page.len()
    );
    assert!(
        page.contains("```diff\nx JobQueue default/empty: refused\n"),
        "{page}"
    );
}

#[tokio::test]
async fn the_sample_workflow_fails_on_a_deletion_and_has_a_comment_for_it() {
    let (estate, repo) = (Estate::start().await, GitRepo::init().await);
    let workflow = fs::read_to_string(repository_root().join("config/github/plan.yaml")).unwrap();
    let steps = parse_manifests(&workflow).remove(0)["jobs"]["plan"]["steps"].take();
    let step = items(&steps)
        .iter()
        .find(|it| it["name"] == "Plan")
        .unwrap();
    let scratch = tempfile::tempdir().unwrap();
    let cli = estate
        .cli()
        .env("RUNNER_TEMP", scratch.path().to_str().unwrap());
    cli.shell(repo.path(), "ack-batch export --manage --output-dir batch")
        .await
        .succeeded();
    repo.commit().await;
    for (edit, status, comment) in [
        (
            "sed -i s/retain/delete/ batch/*/mpi.yaml",
            0,
            "from retain to delete",
        ),
        (
            "rm batch/*/mpi.yaml; sed -i /mpi.yaml/d batch/kustomization.yaml",
            1,
            "- JobDefinition batch/mpi: deletes",
        ),
    ] {
        cli.shell(repo.path(), edit).await.succeeded();
        repo.commit().await;
        let output = cli.shell(repo.path(), text_of(&step["run"])).await;
        let page = fs::read_to_string(scratch.path().join("plan.md")).unwrap();
        assert!(
            output.status.code() == Some(status) && page.contains(comment),
            "{output:?}\n{page}"
        );
    }
}

#[tokio::test]
async fn a_kustomization_that_disagrees_with_its_folder_is_a_warning() {
    let estate = Estate::start().await;
    for (edit, expected) in [
        (":", ""),
        (
            "echo 'namespace: batch' >>$k; sed -i 's|- jobq|- ./jobq|' $k; echo '{kind: ConfigMap}' >b/other.yaml",
            "",
        ),
        (
            "mv $k b/Kustomization; rm b/jobqueues/main.yaml",
            "lists jobqueues/main.yaml, which does not exist",
        ),
        (
            "sed -i /main.yaml/d $k",
            "does not list b/jobqueues/main.yaml",
        ),
        (
            "mkdir b/x; mv b/job* b/comp* b/sched* $k b/x; echo 'resources: [x]' >$k",
            "",
        ),
        (
            "mkdir b/x; mv b/job* b/comp* b/sched* $k b/x; echo 'resources: []' >$k",
            "does not list b/x/",
        ),
        (
            "mkdir c; echo '- ../c' >>$k",
            "lists ../c, which is not among",
        ),
        (
            "echo 'namePrefix: a-' >>$k",
            "has namePrefix, which plan does not apply",
        ),
        (
            "echo 'namespace: other' >>$k",
            "has namespace, which plan does not apply",
        ),
    ] {
        let dir = tempfile::tempdir().unwrap();
        let commands = format!(
            "ack-batch export -n batch --output-dir b; k=b/kustomization.yaml; {edit}; ack-batch plan -f b -ojson"
        );
        let plan: Value = estate
            .cli()
            .shell(dir.path(), &commands)
            .await
            .succeeded()
            .parse()
            .unwrap();
        let warnings = &plan["warnings"];
        assert_eq!(
            items(warnings).len(),
            usize::from(!expected.is_empty()),
            "{edit}: {warnings}"
        );
        assert!(text_of(&warnings[0]).contains(expected), "{warnings}");
    }
}

#[tokio::test]
async fn other_batch_objects_are_named_when_they_are_skipped() {
    let estate = Estate::start().await;
    let mut objects = parse_manifests(
        &estate
            .export(&["--name=main", "--as=adopted-resources"])
            .await,
    );
    for (version, kind) in [
        ("batch.aws.crossplane.io/v1alpha1", "JobQueue"),
        ("batch.aws.upbound.io/v1beta1", "JobDefinition"),
        ("batch.services.k8s.aws/v1alpha1", "AdoptionSet"),
        ("batch/v1", "Job"),
    ] {
        objects.push(json!({"apiVersion": version, "kind": kind, "metadata": {"name": "it"}}));
    }
    let change = Change::of(&objects, &objects[1..]);
    let expected = "? JobQueue.batch.aws.crossplane.io it: not planned
? JobDefinition.batch.aws.upbound.io it: not planned
? AdoptionSet.batch.services.k8s.aws it: not planned
? AdoptedResource.services.k8s.aws jobqueue-main: removed, and not planned

Plan for 0 objects: no changes. Skipped 4 objects of other kinds.
";
    assert_eq!(change.plan(&estate.cli(), &[]).await.succeeded(), expected);
    let removed = Change::of(&objects, &objects[2..])
        .plan(&estate.cli(), &["--fail-on=uncertain"])
        .await;
    assert!(
        removed
            .stdout
            .contains("cannot tell what removing JobQueue.batch")
            && !removed.status.success(),
        "{removed:?}"
    );
    let plan = change.json(&estate.cli(), &[]).await;
    assert_eq!(
        (items(&plan["skippedBatchObjects"]).len(), actions(&plan)),
        (4, String::new())
    );
}

#[tokio::test]
async fn a_job_is_held_against_the_revision_that_it_runs() {
    let estate = Estate::start().await;
    let containers = json!([definition("a")["containerProperties"]]);
    let spec = json!({"ecsProperties": {"taskProperties": [{"containers": containers}]}});
    let edited = annotated(
        object("JobDefinition", "mpi", spec),
        &[("services.k8s.aws/adopted", "true")],
    );
    for (field, value, expected) in [
        ("jobDefinition", json!("mpi:1"), "submits-job"),
        ("jobDefinition", json!("mpi"), "refused"),
        ("jobDefinitionRef", reference("mpi"), "refused"),
    ] {
        let spec = json!({"jobQueue": "main", field: value, "nodeOverrides": {"numNodes": 2}});
        let new = [object("Job", "run", spec), edited.clone()];
        let plan = Change::of(&[], &new).json(&estate.cli(), &[]).await;
        assert_eq!(plan["objects"][0]["action"], expected, "{plan}");
    }
}
