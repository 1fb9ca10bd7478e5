//! Installing, starting and observing the controller.

use batch_sim::{Effect, Fault, Options, Simulator};
use lab::{Cluster, ControllerBuilder, eventually, repository_root};
use serde_json::{Value, json};

use crate::estate::definition;
use crate::jobs::job;
use crate::world::*;

/// What a controller that cannot start says.
pub async fn last_words(controller: ControllerBuilder<'_>) -> String {
    let mut controller = controller.spawn().await;
    assert!(!controller.wait_for_exit().await.success());
    let logs = controller.logs();
    let errors: Vec<_> = logs
        .lines()
        .filter(|line| line.starts_with("error: "))
        .collect();
    assert_eq!(errors.len(), 1, "{logs}");
    errors[0].to_owned()
}

#[tokio::test]
async fn a_bad_start_gives_one_message_that_says_what_to_do() {
    let (cluster, aws) = (Cluster::shared(), Simulator::start().await.unwrap());
    let ns = cluster.namespace("start").await;
    let base = || brisk(cluster, &aws.url()).watch(&[&ns]);
    let no_credentials = base()
        .without_env("AWS_ACCESS_KEY_ID")
        .without_env("AWS_SECRET_ACCESS_KEY");
    let no_region = base()
        .region("")
        .without_env("AWS_REGION")
        .without_env("AWS_DEFAULT_REGION");
    for (controller, words) in [
        (no_credentials, "use IRSA, EKS Pod Identity"),
        (no_region, "pass --aws-region"),
        (base().flag("--aws-region", "Oregon"), "such as eu-west-1"),
        (
            base().flag("--deletion-policy", "orphan"),
            "use delete or retain",
        ),
        (
            base().flag("--reconcile-resources", "Job,Bucket"),
            "use one of ComputeEnvironment",
        ),
        (base().flag("--aws-account-id", "1234"), "twelve digits"),
        (
            base().flag("--aws-account-id", "999999999999"),
            "but --aws-account-id is 999999999999",
        ),
        (
            base().flag("--roles-only", "true").watch(&[""]),
            "name them in --watch-namespace",
        ),
        (
            (base().flag("--roles-only", "true")).flag("--enable-crossplane-api", "true"),
            "needs a ClusterRole",
        ),
        (base().flag("--resource-tags", "team"), "is not key=value"),
        (
            base().flag("--resource-tags", "at=%NOW%"),
            "'--resource-tags <TAGS>': the tag \"at\" has the unknown placeholder",
        ),
        (
            base().flag("--watch-selectors", "a in b"),
            "--watch-selectors is not a label selector",
        ),
        (
            base().flag("--allow-unsafe-aws-endpoint-urls", "false"),
            "use https",
        ),
        (
            base().flag("--enable-leader-election", "true"),
            "check --leader-election-namespace",
        ),
    ] {
        let said = last_words(controller).await;
        assert!(said.contains(words), "{said}");
    }
    aws.inject(Fault::on("GetCallerIdentity").effect(Effect::AccessDenied));
    assert!(
        last_words(base())
            .await
            .contains("check the AWS credentials")
    );
}

#[tokio::test]
async fn crds_may_be_missing_late_or_old_and_the_api_server_may_restart() {
    let (cluster, aws) = (Cluster::start().await, Simulator::start().await.unwrap());
    seed(&aws);
    let ns = cluster.namespace_named("ack-system").await;
    let values = |own: bool, shared: bool| json!({"installScope": "namespace", "crds": {"install": own, "installShared": shared}});
    let install = async |own, shared| {
        cluster
            .install_chart("ack-batch", ns.name(), values(own, shared))
            .await;
    };
    let builder = brisk(&cluster, &aws.url()).values(values(false, false));
    install(false, false).await;
    assert!(
        last_words(builder.clone())
            .await
            .contains("ack-batch crds | kubectl apply")
    );

    install(true, false).await;
    let said = last_words(builder.clone().flag("--watch-namespace", "default")).await;
    assert!(
        said.contains("is forbidden") && said.contains("give the controller the roles"),
        "{said}"
    );
    let controller = builder.start().await;
    ns.create(job("early")).await;
    ns.synced("Job", "early").await;

    // As an older release's CRD would, this one lacks a field.
    install(true, true).await;
    let field = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/containerProperties/properties/command";
    let in_list = field.replace("command", "resourceRequirements/items/properties/value");
    let patch =
        json!([{"op": "remove", "path": field}, {"op": "remove", "path": in_list}]).to_string();
    cluster
        .kubectl(&[
            "patch",
            "crd",
            &format!("jobdefinitions.{GROUP}"),
            "--type=json",
            "-p",
            &patch,
        ])
        .await
        .succeeded();
    cluster.restart_api_server().await;
    ns.adopt("JobDefinition", "def", json!({"nameOrID": "def"}))
        .await;
    let message = ns
        .because(
            "AdoptedResource",
            "def",
            "ACK.Advisory",
            "UnsupportedFields",
        )
        .await;
    assert!(message.contains("containerProperties.command"), "{message}");
    assert_eq!(aws.count("RegisterJobDefinition"), 0);
    ns.patch(
        "JobDefinition",
        "def",
        json!({"spec": {"containerProperties": {"image": "new"}}}),
    )
    .await;
    ns.synced("JobDefinition", "def").await;
    assert_eq!(
        aws.describe(&arn("job-definition/def:2")).unwrap()["containerProperties"]["command"],
        json!(["echo", "hello"])
    );

    controller.proxy().cut_off();
    let probe = async |path, wanted| {
        eventually(path, async || {
            (controller.probe(path).await?.0 == wanted).then_some(())
        })
        .await;
    };
    probe("/readyz", 503).await;
    probe("/healthz", 200).await;
    controller.proxy().reconnect();
    probe("/readyz", 200).await;

    a_selector_counts_at_once(&cluster, &ns, &controller).await;

    let printed = std::process::Command::new(BINARY)
        .arg("crds")
        .output()
        .unwrap()
        .stdout;
    cluster
        .kubectl_with_stdin(&["apply", "-f", "-"], &String::from_utf8(printed).unwrap())
        .await
        .succeeded();
}

/// The other shared CRD arrives together with a selector and an object that it matches.
async fn a_selector_counts_at_once(
    cluster: &Cluster,
    ns: &lab::Namespace,
    controller: &lab::Controller,
) {
    // A watch that is still backing off would sleep through both the CRD's coming and its going.
    let is_watch = |it: &lab::KubeRequest| {
        it.path.ends_with("/iamroleselectors")
            && it.query.contains("watch=true")
            && it.status == 200
    };
    eventually("the controller to watch the selectors", async || {
        controller.proxy().requests().into_iter().find(is_watch)
    })
    .await;
    cluster
        .kubectl(&["delete", "crd", "iamroleselectors.services.k8s.aws"])
        .await
        .succeeded();
    let logged = || {
        controller
            .logs()
            .matches("this CRD is not installed")
            .count()
    };
    eventually("the controller to miss the CRD again", async || {
        (logged() >= 3).then_some(())
    })
    .await;
    let crd = repository_root().join("config/crd/common/services.k8s.aws_iamroleselectors.yaml");
    cluster
        .kubectl(&["apply", "-f", crd.to_str().unwrap()])
        .await
        .succeeded();
    let selector = object(
        "IAMRoleSelector",
        "all",
        json!({"arn": "arn:aws:iam::222222222222:role/ack-batch"}),
    );
    eventually("the CRD to be served", async || {
        ns.try_create(selector.clone()).await.ok()
    })
    .await;
    ns.create(object("SchedulingPolicy", "tenant", Value::Null))
        .await;
    let place =
        ns.synced("SchedulingPolicy", "tenant").await["status"]["ackResourceMetadata"].take();
    assert_eq!(place["ownerAccountID"], "222222222222");
}

#[tokio::test]
async fn selectors_and_kinds_split_an_estate() {
    let world = World::start_with(Options::default(), json!({"watchSelectors": "shard=a"})).await;
    let ns = &world.ns;
    world.seed();
    let in_shard = |mut object: Value, shard: &str| {
        object["metadata"]["labels"] = json!({"shard": shard});
        object
    };
    ns.create(in_shard(
        object("JobDefinition", "of-b", definition("busybox")),
        "b",
    ))
    .await;
    ns.create(in_shard(job("of-b"), "b")).await;
    let spec = json!({"jobQueue": "queue", "jobDefinitionRef": reference("of-b")});
    ns.create(in_shard(object("Job", "of-a", spec), "a")).await;
    ns.because("Job", "of-a", "ACK.ReferencesResolved", "ReferenceNotReady")
        .await;

    let values =
        json!({"watchSelectors": "shard=b", "reconcile": {"resources": ["JobDefinition"]}});
    let _other = brisk(Cluster::shared(), &world.aws.url())
        .values(values)
        .watch(&[ns])
        .start()
        .await;
    ns.synced("Job", "of-a").await;
    let unwritten = json!({"observedGeneration": -1});
    assert_eq!(ns.get("Job", "of-b").await.unwrap()["status"], unwritten);
    assert_eq!(world.writes(), ["RegisterJobDefinition", "SubmitJob"]);
}

#[tokio::test]
async fn metrics_count_the_work_and_logs_hold_no_secret() {
    let (cluster, aws) = (Cluster::shared(), Simulator::start().await.unwrap());
    let ns = cluster.namespace("metrics").await;
    let builder = brisk(cluster, &aws.url())
        .values(json!({"log": {"level": "debug"}}))
        .watch(&[&ns]);
    let controller = builder
        .env("AWS_SECRET_ACCESS_KEY", "hunter2-key")
        .env("AWS_SESSION_TOKEN", "hunter2-token")
        .start()
        .await;
    seed(&aws);
    aws.inject(Fault::on("SubmitJob").times(1).effect(Effect::Throttle));
    ns.create(job("job")).await;
    for value in ["hunter2-old", "hunter2-new"] {
        let mut spec = definition("busybox");
        spec["containerProperties"]["environment"] = json!([{"name": "PASSWORD", "value": value}]);
        ns.apply(object("JobDefinition", "secretive", spec)).await;
        ns.synced("JobDefinition", "secretive").await;
    }
    ns.wait_for("Job", "job", "a place in the queue", |job| {
        job["status"]["status"] == "RUNNABLE"
    })
    .await;

    let expected = [
        (
            "ack_outbound_api_requests_total",
            r#"service="batch",op_type="CREATE",op_id="SubmitJob""#,
            2,
        ),
        (
            "ack_outbound_api_requests_error_total",
            r#"op_id="SubmitJob",status_code="2""#,
            1,
        ),
        ("ack_batch_aws_throttled_total", "SubmitJob", 1),
        (
            "ack_batch_aws_request_duration_seconds_count",
            "RegisterJobDefinition",
            2,
        ),
        (
            "ack_batch_reconciles_total",
            r#"kind="Job",result="error""#,
            1,
        ),
        (
            "ack_batch_objects",
            r#"condition="ACK.ResourceSynced",status="True""#,
            2,
        ),
        ("ack_batch_jobs", "RUNNABLE", 1),
    ];
    let counted = async || {
        Some(controller.metrics().await).filter(|text| {
            expected
                .iter()
                .all(|(name, label, n)| metric(text, name, label) == *n)
        })
    };
    let metrics = eventually("the metrics", counted).await;
    assert!(!metrics.contains("secretive"));
    let read = |path: &str| std::fs::read_to_string(repository_root().join(path)).unwrap();
    let (used, manual) = (
        read("helm/files/alerts.yaml") + &read("helm/files/dashboard.json"),
        read("docs/reference/metrics.md"),
    );
    let words = used.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    for name in words.filter(|word| word.starts_with("ack_")) {
        assert!(metrics.contains(name), "the chart uses {name}");
    }
    for name in metrics
        .lines()
        .filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next())
    {
        assert!(
            manual.contains(name),
            "docs/reference/metrics.md lacks {name}"
        );
    }

    let logs = controller.logs();
    assert!(
        logs.contains("environment[PASSWORD]") && !logs.contains("hunter2"),
        "{logs}"
    );
    assert!(logs.lines().all(|line| {
        serde_json::from_str::<Value>(line).is_ok_and(|entry| entry["level"].is_string())
    }));
}

#[tokio::test]
async fn every_flag_has_a_value_and_the_manual_lists_flags_and_reasons() {
    let read = |path: &str| std::fs::read_to_string(repository_root().join(path)).unwrap();
    let help = std::process::Command::new(BINARY)
        .args(["controller", "--help"])
        .output()
        .unwrap()
        .stdout;
    let help = String::from_utf8(help).unwrap();
    let flags: Vec<_> = help
        .lines()
        .filter_map(|line| {
            line.split_whitespace()
                .next()
                .filter(|word| word.starts_with("--"))
        })
        .collect();
    assert!(flags.len() > 20);
    let (manual, deployment) = (
        read("docs/reference/flags.md"),
        read("helm/templates/deployment.yaml"),
    );
    for flag in flags {
        assert!(
            manual.contains(&format!("`{flag}")),
            "docs/reference/flags.md lacks {flag}"
        );
        assert!(deployment.contains(flag), "the chart does not set {flag}");
    }
    let manual = read("docs/reference/conditions.md");
    for reason in ack_batch_api::conditions::Reason::ALL {
        assert!(
            manual.contains(&format!("`{reason}`")),
            "docs/reference/conditions.md lacks {reason}"
        );
    }
}
