//! `ack-batch check`.

use std::collections::BTreeSet;
use std::time::Duration;

use batch_sim::{ACCOUNT, Effect, Fault, Options, Simulator, fixtures};
use lab::{Cli, Cluster, Output, eventually};
use serde_json::{Value, json};

use crate::account::Estate;
use crate::newer_kinds::seed_sagemaker;
use crate::world::*;

const SECRET: &str = "hunter2";

/// Runs it for text and for JSON, neither of which may hold the secret.
async fn check(cli: &Cli, flags: &[&str], status: i32) -> (Output, Value) {
    let text = cli.run(&[&["check"], flags].concat()).await;
    let json = cli.run(&[&["check", "-o", "json"], flags].concat()).await;
    for output in [&text, &json] {
        assert_eq!(output.status.code(), Some(status), "{output:#?}");
        let printed = format!("{}{}", output.stdout, output.stderr);
        assert!(
            !printed.contains(SECRET) && !printed.contains('\u{1b}'),
            "{printed}"
        );
    }
    (text, json.stdout.parse().unwrap())
}

fn findings(report: &Value) -> Vec<String> {
    let line = |it: &Value| {
        let words = [&it["check"], &it["subject"], &it["reason"]].into_iter();
        words
            .chain(items(&it["fields"]))
            .map(text_of)
            .collect::<Vec<_>>()
            .join(" ")
    };
    items(&report["findings"]).iter().map(line).collect()
}

#[tokio::test]
async fn a_sound_account_passes_with_reads_alone_whoever_owns_it() {
    let estate = Estate::start().await;
    seed_sagemaker(&estate.aws);
    estate.aws.create(
        "CreateConsumableResource",
        fixtures::consumable_resource("licence"),
    );
    for owned in ["job-queue/main", "job-definition/align:2"] {
        estate.aws.edit(&arn(owned), |it| {
            it["tags"][OWNER_TAG] = "prod/team/it".into();
        });
    }
    let (text, report) = check(&estate.cli(), &[], 0).await;
    let caller = format!("arn:aws:iam::{ACCOUNT}:user/test");
    assert_eq!(
        report["caller"],
        json!({"arn": caller, "account": ACCOUNT, "region": lab::REGION})
    );
    assert_eq!(
        report["completed"],
        json!(["permissions", "round-trip", "fields"])
    );
    assert!(text.stdout.contains(&caller) && text.stdout.ends_with("All is well.\n"));
    assert_eq!(report["resources"]["JobDefinition"], 4);
    assert_eq!(report["resources"].as_object().unwrap().len(), 7);

    let (_, report) = check(&estate.cli(), &["--jobs"], 0).await;
    assert_eq!(report["resources"]["Job"], 2);
    assert_eq!(estate.writes(), [""; 0]);
}

#[tokio::test]
async fn each_denied_action_of_the_policy_is_named_even_in_an_empty_account() {
    let mut options = Options::default();
    options.quirks.other_wording = true;
    let aws = Simulator::start_with(options).await.unwrap();
    let cli = Cli::new(BINARY, &aws.url());
    check(&cli, &[], 0).await;

    aws.inject(Fault::on_any().effect(Effect::AccessDenied));
    let (text, report) = check(&cli, &[], 1).await;
    let denied = items(&report["findings"]).iter();
    let denied: BTreeSet<_> = denied
        .map(|it| text_of(&it["subject"]).to_owned())
        .collect();
    assert_eq!(denied, allowed_by("read-only.json"));
    assert_eq!(report["completed"], json!(["permissions"]));
    assert!(
        text.stdout
            .contains("Export and plan: not all could be read")
    );
}

#[tokio::test]
async fn a_denial_for_one_resource_hides_no_other_kind() {
    let estate = Estate::start().await;
    let denial = Fault::on("DescribeSchedulingPolicies").body_contains("shares");
    estate.aws.inject(denial.effect(Effect::AccessDenied));
    let (_, report) = check(&estate.cli(), &[], 1).await;
    assert_eq!(
        findings(&report),
        ["permissions batch:DescribeSchedulingPolicies AccessDenied"]
    );
    assert_eq!(report["resources"]["JobQueue"], 2);
}

#[tokio::test]
async fn what_does_not_survive_is_named_by_its_fields_and_never_by_its_values() {
    let estate = Estate::start().await;
    let aws = &estate.aws;
    let variable = |name: &str, value: &str| json!([{"name": name, "value": value}]);
    aws.edit(&arn("job-definition/align:2"), |it| {
        it["containerProperties"]["novel\u{1b}[2J"] = SECRET.into();
        it["containerProperties"]["environment"] = variable("PASSWORD", SECRET);
    });
    aws.edit(&arn("job-queue/main"), |it| it["priority"] = SECRET.into());
    let huge = aws.create(
        "RegisterJobDefinition",
        fixtures::container_definition("huge"),
    );
    aws.edit(&huge, |it| {
        it["parameters"] = json!({"all": SECRET.repeat(50_000)});
    });
    let (text, report) = check(&estate.cli(), &[], 1).await;
    let expected = [
        "round-trip JobDefinition huge InvalidSpec",
        "round-trip JobQueue main Unreadable",
        "fields JobDefinition align Unsupported containerProperties.novel\u{1b}[2J",
    ];
    assert_eq!(findings(&report), expected);
    assert!(text.stdout.ends_with("3 findings.\n"), "{}", text.stdout);
}

#[tokio::test]
async fn a_resource_that_plan_would_change_is_a_finding() {
    let estate = Estate::start().await;
    let aws = &estate.aws;
    // Only plan asks for this queue by name, so AWS changes between the export and the plan.
    let slow = Fault::on("DescribeJobQueues")
        .body_contains("main")
        .times(1);
    let slow = aws.inject(slow.effect(Effect::Delay(Duration::from_secs(5))));
    let edit = async {
        slow.wait_for_hit().await;
        aws.edit(&arn("job-queue/main"), |it| {
            it["tags"]["team"] = SECRET.into();
        });
    };
    let cli = estate.cli();
    let (output, ()) = tokio::join!(cli.run(&["check", "-o", "json"]), edit);
    assert_eq!(output.status.code(), Some(1));
    let expected = "round-trip JobQueue main tags-only tags.team";
    assert_eq!(findings(&output.stdout.parse().unwrap()), [expected]);
    assert!(!output.stdout.contains(SECRET));
}

#[tokio::test]
async fn an_error_is_status_two_and_quotes_no_credentials() {
    let (aws, dir) = (
        Simulator::start().await.unwrap(),
        tempfile::tempdir().unwrap(),
    );
    let file = |name: &str, text: String| {
        let path = dir.path().join(name);
        std::fs::write(&path, text).unwrap();
        path.display().to_string()
    };
    let process = format!("[default]\ncredential_process = echo {SECRET} >&2; exit 1\n");
    let cli = Cli::new(BINARY, &aws.url())
        .env("AWS_ACCESS_KEY_ID", "")
        .env("PATH", "/bin")
        .env("AWS_CONFIG_FILE", &file("config", process));
    let kubeconfig = file("kubeconfig", format!("users: [{{user: {{token: {SECRET}]"));
    let (text, report) = check(&cli, &["--cluster", "--kubeconfig", &kubeconfig], 2).await;
    assert_eq!(items(&report["errors"]).len(), 2);
    for words in [
        "error: found no AWS credentials",
        "error: found no usable kubeconfig",
    ] {
        assert!(text.stderr.contains(words), "{}", text.stderr);
    }

    aws.inject(Fault::on("ListJobs").effect(Effect::Foreign(404, SECRET.to_owned())));
    let (text, report) = check(&Cli::new(BINARY, &aws.url()), &[], 2).await;
    assert!(
        text.stderr.contains("error: ListJobs failed"),
        "{}",
        text.stderr
    );
    assert_eq!(report["completed"], json!(["round-trip", "fields"]));

    aws.inject(Fault::on_any().effect(Effect::Foreign(404, String::new())));
    let (_, report) = check(&Cli::new(BINARY, &aws.url()), &[], 2).await;
    assert_eq!(items(&report["errors"]).len(), 1, "{report}");

    let alone = cli.run(&["check", "--context", "prod"]).await;
    assert!(alone.failed().contains("--cluster"));
}

#[tokio::test]
async fn it_follows_a_cluster_from_empty_to_sound_to_troubled() {
    let (cluster, aws) = (Cluster::start().await, Simulator::start().await.unwrap());
    let kubeconfig = cluster.kubeconfig().display().to_string();
    let cli = Cli::new(BINARY, &aws.url()).env("KUBECONFIG", &kubeconfig);
    let found = async |status| findings(&check(&cli, &["--cluster"], status).await.1);
    let empty = found(1).await;
    assert_eq!(empty.len(), 12);
    assert!(empty.contains(&format!("crds jobqueues.{GROUP} Missing")));
    assert_eq!(empty[11], "controller Deployment Missing");

    let values = json!({"nameOverride": "renamed"});
    // There is no kubelet, so the test says how the pod is.
    cluster
        .install_chart("ack-batch", "ack-system", values.clone())
        .await;
    let (system, name) = (
        cluster.existing_namespace("ack-system"),
        "ack-batch-renamed",
    );
    let deployment = format!("controller Deployment ack-system/{name}");
    assert_eq!(found(1).await, [format!("{deployment} NotReady")]);
    let mut pod = system.get("Deployment", name).await.unwrap()["spec"]["template"].take();
    (pod["kind"], pod["metadata"]["name"]) = ("Pod".into(), "pod".into());
    system.create(pod).await;
    let waiting = json!({"waiting": {"reason": "ImagePullBackOff", "message": SECRET}});
    let container = json!({"name": "controller", "state": waiting});
    system
        .patch_status(
            "Pod",
            "pod",
            json!({"status": {"containerStatuses": [container]}}),
        )
        .await;
    assert_eq!(found(1).await, [format!("{deployment} ImagePullBackOff")]);
    let ready = json!({"status": {"replicas": 1, "readyReplicas": 1}});
    system.patch_status("Deployment", name, ready).await;
    let (text, report) = check(&cli, &["--cluster", "--context", "lab"], 0).await;
    assert!(
        text.stdout.contains("CRDs: 13 at v1alpha1"),
        "{}",
        text.stdout
    );
    assert_eq!(
        report["cluster"]["controllers"][0]["version"],
        report["version"]
    );

    let (ns, away) = (
        cluster.namespace_named("team").await,
        cluster.namespace_named("away").await,
    );
    let _controller = brisk(&cluster, &aws.url())
        .values(values)
        .watch(&[&ns])
        .start()
        .await;
    aws.inject(Fault::on_any_write().effect(Effect::ClientError(SECRET.to_owned())));
    for ns in [&ns, &away] {
        ns.create(object(
            "SchedulingPolicy",
            "it",
            json!({"fairsharePolicy": {}}),
        ))
        .await;
    }
    ns.create(request("JobQueue", "it", json!({"nameOrID": "absent"})))
        .await;
    ns.create(object(
        "AdoptionSet",
        "well",
        json!({"kinds": ["JobQueue"]}),
    ))
    .await;
    let spec = json!({"kinds": ["JobQueue"], "template": {"annotations": {READ_ONLY: "maybe"}}});
    ns.create(object("AdoptionSet", "wrong", spec)).await;
    let mut foreign = request("Bucket", "foreign", json!({"nameOrID": "it"}));
    foreign["spec"]["kubernetes"]["group"] = "s3.services.k8s.aws".into();
    ns.create(foreign).await;
    let default = "/spec/versions/0/schema/openAPIV3Schema/properties/status/default";
    let patch = format!("-p={}", json!([{"op": "remove", "path": default}]));
    let crd = format!("quotashares.{GROUP}");
    cluster
        .kubectl(&["patch", "crd", &crd, "--type=json", &patch])
        .await
        .succeeded();
    ns.because("SchedulingPolicy", "it", "Ready", "AWSRefused")
        .await;
    let expected = [
        &format!("crds {crd} Older status"),
        "objects AdoptedResource team/it NotFound",
        "objects AdoptionSet team/wrong InvalidTarget",
        "objects SchedulingPolicy away/it NotReconciled",
        "objects SchedulingPolicy team/it AWSRefused",
    ];
    eventually("the findings", async || {
        (found(1).await == expected).then_some(())
    })
    .await;
}
