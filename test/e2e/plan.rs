//! What `ack-batch plan` says will happen.

use batch_sim::{Effect, Fault, fixtures};
use lab::{Cli, Cluster, parse_manifests};
use serde_json::{Value, json};

use crate::account::Estate;
use crate::estate::{definition, fargate, queue_on};
use crate::specs::remove;
use crate::world::*;

/// The exit status, and the plan of each object.
async fn plan(cli: &Cli, objects: &[Value], flags: &[&str]) -> (i32, Vec<Value>) {
    let mut objects = objects.to_vec();
    for object in &mut objects {
        object["apiVersion"] = format!("{GROUP}/v1alpha1").into();
    }
    let args = [&["plan", "-f", "-", "--output", "json"], flags].concat();
    let output = cli.run_with_stdin(&args, json!(objects).to_string()).await;
    let plan: Value = serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    (
        output.status.code().unwrap(),
        items(&plan["objects"]).to_vec(),
    )
}

fn position(objects: &[Value], start: &str) -> usize {
    let is_it = |object: &Value| text_of(&object["metadata"]["name"]).starts_with(start);
    objects.iter().position(is_it).unwrap()
}

fn actions(planned: &[Value]) -> Vec<&str> {
    planned.iter().map(|one| text_of(&one["action"])).collect()
}

#[tokio::test]
async fn each_edit_to_an_export_has_its_meaning() {
    let estate = Estate::start().await;
    let (aws, cli) = (&estate.aws, estate.cli());
    let exported = parse_manifests(&estate.export(&["--kind=all"]).await);
    assert_eq!(plan(&cli, &exported, &[]).await.0, 0);

    let mut array = fixtures::job("array", "main", "align");
    array["arrayProperties"] = json!({"size": 3});
    let array = aws.create("SubmitJob", array);
    aws.set_job_status(&format!("{}:0", last_segment(&array)), "RUNNING");
    aws.set_job_status(&format!("{}:1", last_segment(&array)), "RUNNING");
    aws.set_job_status(
        &aws.create("SubmitJob", fixtures::job("one", "main", "align")),
        "RUNNING",
    );
    aws.create("SubmitJob", fixtures::job("waiting", "main", "align"));

    for (name, path, value, action) in [
        ("main", "tags.team", json!("other"), "tags-only"),
        ("align", "tags.team", json!("other"), "tags-only"),
        ("main", "priority", json!(9), "in-place"),
        ("pool", "computeResources.maxvCPUs", json!(64), "in-place"),
        (
            "align",
            "containerProperties.image",
            json!("new"),
            "new-revision",
        ),
        (
            "pool",
            "computeResources.instanceTypes",
            json!(["c7g"]),
            "replaces-instances",
        ),
        (
            "legacy",
            "computeResources.instanceTypes",
            json!(["c7g"]),
            "refused",
        ),
        ("second", "jobQueue", json!("Fair_Share"), "refused"),
    ] {
        let (mut objects, at) = (exported.clone(), position(&exported, name));
        *objects[at]["spec"]
            .pointer_mut(&format!("/{}", path.replace('.', "/")))
            .unwrap() = value.clone();
        let (status, mut planned) = plan(&cli, &objects, &[]).await;
        let edited = planned.remove(at);
        assert_eq!(
            (status, text_of(&edited["action"])),
            (1, action),
            "{edited}"
        );
        let [change] = items(&edited["changes"]) else {
            panic!("{edited}")
        };
        assert_eq!(
            (text_of(&change["path"]), &change["manifest"]),
            (path, &value)
        );
        assert_eq!(
            edited["runningJobsAtRisk"],
            json!((action == "replaces-instances").then_some(3))
        );
        assert!(
            actions(&planned).iter().all(|action| *action == "nothing"),
            "{planned:?}"
        );
    }
    assert_eq!(estate.writes(), [""; 0]);
}

#[tokio::test]
async fn values_found_only_in_aws_are_a_note() {
    let estate = Estate::start().await;
    let mut objects = parse_manifests(&estate.export(&["--name=align"]).await);
    remove(&mut objects[0], "/spec/timeout");
    remove(&mut objects[0], "/spec/tags/stage");
    let (status, planned) = plan(&estate.cli(), &objects, &[]).await;
    assert_eq!((status, actions(&planned)), (0, vec!["nothing"]));
    let expected = json!([
        {"path": "timeout", "aws": {"attemptDurationSeconds": 1200}, "manifest": null},
        {"path": "tags.stage", "aws": "prod", "manifest": null},
    ]);
    assert_eq!(planned[0]["onlyInAWS"], expected);
}

#[tokio::test]
async fn what_the_controller_would_refuse_is_refused() {
    let estate = Estate::start().await;
    let cli = estate.cli();
    let tag = json!({"resourceArn": arn("job-queue/main"), "tags": {OWNER_TAG: "prod/batch/main"}});
    estate.aws.call("TagResource", tag).unwrap();
    let adopt =
        |kind, name, spec| annotated(object(kind, name, spec), &[(ADOPTION_POLICY, "adopt")]);
    let elsewhere =
        json!({"arn": arn("job-definition/mpi").replace(batch_sim::ACCOUNT, "999988887777")})
            .to_string();
    let cases = [
        (adopt("JobQueue", "main", Value::Null), "AlreadyOwned"),
        (adopt("JobQueue", "gone", Value::Null), "NotFound"),
        (
            object("ComputeEnvironment", "pool", fargate()),
            "AlreadyExists",
        ),
        (adopt("JobDefinition", "align", Value::Null), ""),
        (
            adopt("JobDefinition", "twin", json!({"name": "align"})),
            "AlreadyOwned",
        ),
        (
            annotated(
                object("JobQueue", "typo", Value::Null),
                &[(DELETION_POLICY, "keep")],
            ),
            "InvalidAnnotation",
        ),
        (
            annotated(
                object("JobDefinition", "mpi", Value::Null),
                &[(ADOPTION_FIELDS, &elsewhere)],
            ),
            "AccountMismatch",
        ),
    ];
    let (objects, reasons): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    let (status, planned) = plan(&cli, &objects, &[]).await;
    let given: Vec<_> = planned
        .iter()
        .map(|one| text_of(&one["refusal"]["reason"]))
        .collect();
    assert_eq!((status, given), (1, reasons));
    let as_owner = ["--cluster-name=prod", "--namespace=batch"];
    assert_eq!(plan(&cli, &objects[..1], &as_owner).await.0, 0);
}

#[tokio::test]
async fn an_expired_job_is_not_submitted_and_a_missing_target_is_not_guessed() {
    let estate = Estate::start().await;
    let mut objects = parse_manifests(&estate.export(&["--kind=all"]).await);
    objects.remove(position(&objects, "pool"));
    estate.aws.expire_job(&estate.jobs[0]);
    let (status, planned) = plan(&estate.cli(), &objects, &[]).await;
    assert_eq!(status, 0);
    let note = |name| text_of(&planned[position(&objects, name)]["notes"][0]);
    assert!(note("first-run").contains("It is not submitted again"));
    assert!(note("main").contains("computeEnvironmentOrder is not compared"));
}

#[tokio::test]
async fn the_controller_does_what_was_planned_and_its_objects_plan_as_nothing() {
    let world = World::start().await;
    let cli = Cli::new(BINARY, &world.aws.url());
    let job = json!({"jobQueueRef": reference("queue"), "jobDefinitionRef": reference("def")});
    let objects = [
        object(
            "ComputeEnvironment",
            "env",
            json!({"type": "UNMANAGED", "serviceRole": "batch"}),
        ),
        object("JobQueue", "queue", queue_on("env")),
        object("JobDefinition", "def", definition("busybox")),
        object("Job", "once", job),
    ];
    let flags = ["--namespace", world.ns.name()];
    let (status, planned) = plan(&cli, &objects, &flags).await;
    assert_eq!(
        (status, actions(&planned)),
        (1, vec!["create", "create", "create", "submits-job"])
    );

    for object in &objects {
        world.ns.create(object.clone()).await;
    }
    world.ns.synced("Job", "once").await;
    let (status, planned) = plan(&cli, &objects, &flags).await;
    assert_eq!(status, 0, "{planned:?}");
    assert!(text_of(&planned[3]["notes"][0]).contains("submits it again"));

    for format in ["--output=yaml", "--output=json"] {
        let get = [
            "get",
            "awsbatch",
            "--show-managed-fields",
            format,
            flags[0],
            flags[1],
        ];
        let live = Cluster::shared().kubectl(&get).await.succeeded();
        let plan = cli.run_with_stdin(&["plan", "-f-"], live).await.succeeded();
        assert!(
            plan.ends_with("Plan for 4 objects: no changes.\n"),
            "{plan}"
        );
    }
}

#[tokio::test]
async fn text_is_coloured_only_on_a_terminal_and_stays_text() {
    let estate = Estate::start().await;
    let mut queue = parse_manifests(&estate.export(&["--name=main", "--manage"]).await).remove(0);
    queue["spec"]["priority"] = json!(2);
    queue["spec"]["tags"]["a\u{1b}[2J"] = json!("b\u{9b}\n");
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, queue.to_string()).unwrap();
    let args = ["plan", "-f", file.path().to_str().unwrap()];

    let expected = r#"~ JobQueue default/main: in place
    priority: 1 -> 2
    tags.a\u{1b}[2J: (unset) -> "b\u{9b}\n"

Without --base or --base-ref, this plan cannot see a field or an object that was removed.
Plan for 1 object: 1 in place.
"#;
    assert_eq!(estate.cli().run(&args).await.stdout, expected);
    let coloured = estate.cli().on_terminal().run(&args).await.stdout;
    assert!(
        coloured.contains("\u{1b}[33m~ JobQueue") && !coloured.contains("\u{1b}[2J"),
        "{coloured:?}"
    );
    let declined = estate
        .cli()
        .on_terminal()
        .env("NO_COLOR", "1")
        .run(&args)
        .await
        .stdout;
    assert!(
        declined.contains("~ JobQueue") && !declined.contains("\u{1b}[33m"),
        "{declined:?}"
    );

    estate
        .aws
        .inject(Fault::on("DescribeJobQueues").effect(Effect::AccessDenied));
    let denied = estate.cli().run(&args).await;
    assert_eq!(
        (denied.status.code(), denied.stdout.as_str()),
        (Some(2), "")
    );
    assert!(
        denied
            .stderr
            .contains("cannot read the jobqueues of account"),
        "{}",
        denied.stderr
    );
}
