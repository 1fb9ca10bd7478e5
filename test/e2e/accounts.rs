//! Several accounts and regions.

use std::time::Duration;

use batch_sim::{Effect, Fault, Options, REGION, Simulator, fixtures};
use lab::{Cluster, Controller, Moto, Namespace, eventually};
use serde_json::{Value, json};

use crate::world::*;

const ACCOUNT_ID: &str = "services.k8s.aws/owner-account-id";
const ACCOUNTS: [&str; 2] = ["222222222222", "333333333333"];

fn role(account: &str) -> String {
    format!("arn:aws:iam::{account}:role/ack-batch")
}

/// The map is one a release, so each test installs its own. Gives that release's namespace.
async fn release(cluster: &Cluster) -> Namespace {
    let system = cluster.namespace("system").await;
    cluster
        .install_chart(
            "ack",
            system.name(),
            json!({"crds": {"install": false, "installShared": false}}),
        )
        .await;
    system
}

async fn map(system: &Namespace, data: Value) {
    system.apply(json!({"kind": "ConfigMap", "metadata": {"name": "ack-role-account-map"}, "data": data})).await;
}

fn selector(name: &str, account: &str, namespace: &Namespace) -> Value {
    let spec = json!({"arn": role(account), "namespaceSelector": {"names": [namespace.name()]}});
    object("IAMRoleSelector", &format!("{namespace}-{name}"), spec)
}

/// One tenant is mapped by the ConfigMap, and the other by a selector. Each account has a queue
/// named after it, and an environment that is called `env` in both.
async fn assert_tenants_stay_apart(aws_url: &str) -> ([Namespace; 2], Controller) {
    let cluster = Cluster::shared();
    let system = release(cluster).await;
    let tenants = [
        cluster.namespace("blue").await,
        cluster.namespace("green").await,
    ];
    map(&system, json!({ACCOUNTS[0]: role(ACCOUNTS[0])})).await;
    tenants[0].annotate_namespace(ACCOUNT_ID, ACCOUNTS[0]).await;
    tenants[1]
        .create(selector("role", ACCOUNTS[1], &tenants[1]))
        .await;
    let mut controller = brisk(cluster, aws_url)
        .release("ack", system.name())
        .watch(&tenants)
        .start()
        .await;

    for round in ["before", "after"] {
        for (own, ns) in tenants.iter().enumerate() {
            let (ours, theirs) = (ACCOUNTS[own], ACCOUNTS[1 - own]);
            let foreign = format!("arn:aws:batch:{REGION}:{theirs}:job-queue/of-{theirs}");
            for (name, identifiers, reason) in [
                (
                    "by-name",
                    json!({"nameOrID": format!("of-{theirs}")}),
                    "NotFound",
                ),
                ("by-arn", json!({"arn": foreign}), "AccountMismatch"),
            ] {
                let name = format!("{name}-{round}");
                ns.create(request("JobQueue", &name, identifiers)).await;
                ns.because("AdoptedResource", &name, "ACK.Adopted", reason)
                    .await;
            }
            let annotations = [
                (ADOPTION_POLICY, "adopt"),
                (ADOPTION_FIELDS, &json!({"arn": foreign}).to_string()),
            ];
            ns.create(annotated(
                object("JobQueue", round, Value::Null),
                &annotations,
            ))
            .await;
            ns.because("JobQueue", round, "ACK.Terminal", "AccountMismatch")
                .await;

            let kind = if round == "before" {
                "JobQueue"
            } else {
                "JobDefinition"
            };
            let adopted = ns
                .adopt(
                    kind,
                    &format!("own-{round}"),
                    json!({"nameOrID": format!("of-{ours}")}),
                )
                .await;
            ns.create(object(
                "SchedulingPolicy",
                round,
                json!({"fairsharePolicy": {}}),
            ))
            .await;
            for object in [adopted, ns.synced("SchedulingPolicy", round).await] {
                assert!(
                    text_of(&object["status"]["ackResourceMetadata"]["arn"]).contains(ours),
                    "{object}"
                );
            }
        }
        controller.restart().await;
    }
    (tenants, controller)
}

#[tokio::test]
async fn two_tenants_stay_apart_in_the_simulator_and_their_credentials_are_renewed() {
    let options = Options {
        credential_lifetime: Duration::from_secs(8),
        ..Options::default()
    };
    let aws = Simulator::start_with(options).await.unwrap();
    for account in ACCOUNTS {
        let (scope, name) = (aws.at(account, REGION), format!("of-{account}"));
        scope.create(
            "CreateComputeEnvironment",
            fixtures::fargate_environment("env"),
        );
        scope.create("CreateJobQueue", fixtures::queue(&name, "env"));
        scope.create(
            "RegisterJobDefinition",
            fixtures::container_definition(&name),
        );
    }
    let _running = assert_tenants_stay_apart(&aws.url()).await;
    assert!(
        aws.requests()
            .iter()
            .all(|request| !request.is_batch() || request.role.is_some())
    );

    aws.clear_log();
    eventually("two renewals for each role", async || {
        (aws.count("AssumeRole") >= 6).then_some(())
    })
    .await;
    let requests = aws.requests();
    assert!(requests.iter().all(|request| request.status == Some(200)));
    assert!(
        requests.len() > 4 * aws.count("AssumeRole"),
        "credentials are not reused"
    );
}

#[tokio::test]
async fn two_tenants_stay_apart_in_moto() {
    let moto = Moto::start().await;
    for account in ACCOUNTS {
        crate::moto::fill(
            &moto.account(account, REGION).await,
            &format!("of-{account}"),
        )
        .await;
    }
    assert_tenants_stay_apart(moto.url()).await;
    assert_eq!(
        moto.call("ListSchedulingPolicies", json!({})).await["schedulingPolicies"],
        json!([])
    );
}

#[tokio::test]
async fn a_doubtful_mapping_is_a_condition_and_never_the_controllers_own_role() {
    let (cluster, aws) = (Cluster::shared(), Simulator::start().await.unwrap());
    let (system, ns) = (release(cluster).await, cluster.namespace("tenant").await);
    ns.annotate_namespace(ACCOUNT_ID, ACCOUNTS[0]).await;
    let _controller = brisk(cluster, &aws.url())
        .release("ack", system.name())
        .watch(&[&ns])
        .start()
        .await;
    ns.create(object("SchedulingPolicy", "it", Value::Null))
        .await;
    let says = async |words: &str| {
        let fits = |it: &Value| {
            !is_synced(it) && text_of(&condition(it, "Ready")["message"]).contains(words)
        };
        ns.wait_for("SchedulingPolicy", "it", words, fits).await;
    };
    says("gives no role for it").await;
    map(&system, json!({ACCOUNTS[0]: "admin"})).await;
    says("is not the ARN of an IAM role").await;
    map(&system, json!({ACCOUNTS[0]: role(ACCOUNTS[1])})).await;
    says("gives a role in account 333333333333").await;
    let denial = aws.inject(Fault::on("AssumeRole").effect(Effect::AccessDenied));
    map(&system, json!({ACCOUNTS[0]: role(ACCOUNTS[0])})).await;
    says("AssumeRole failed").await;
    for name in ["a", "b"] {
        ns.create(selector(name, ACCOUNTS[0], &ns)).await;
    }
    says("Several IAMRoleSelectors match").await;
    assert!(!aws.requests().iter().any(batch_sim::Request::is_batch));

    denial.remove();
    for name in ["a", "b"] {
        ns.delete("IAMRoleSelector", &format!("{ns}-{name}")).await;
    }
    ns.synced("SchedulingPolicy", "it").await;
    // Once bound, losing the mapping does not move the object to the controller's account.
    ns.annotate("Namespace", ns.name(), ACCOUNT_ID, Value::Null)
        .await;
    says("The resource is in account 222222222222").await;
    assert_eq!(
        (
            aws.live_resources().len(),
            aws.at(ACCOUNTS[0], REGION).live_resources().len()
        ),
        (0, 1)
    );
}

#[tokio::test]
async fn a_region_is_chosen_in_order_and_then_pinned() {
    const OWN: &str = "services.k8s.aws/region";
    const DEFAULT: &str = "services.k8s.aws/default-region";
    let world = World::start().await;
    let (ns, kind) = (&world.ns, "SchedulingPolicy");
    let region_of = async |name: &str, annotations: &[(&str, &str)]| {
        ns.create(annotated(object(kind, name, Value::Null), annotations))
            .await;
        ns.synced(kind, name).await["status"]["ackResourceMetadata"]["region"].take()
    };
    assert_eq!(region_of("by-flag", &[]).await, REGION);
    ns.annotate_namespace(DEFAULT, "eu-west-1").await;
    // Endpoints come from flags alone.
    ns.annotate_namespace("services.k8s.aws/endpoint-url", "not a URL")
        .await;
    world.resyncs(kind, 2).await;
    assert_eq!(region_of("by-namespace", &[]).await, "eu-west-1");
    assert_eq!(
        region_of("by-object", &[(OWN, "ap-south-1")]).await,
        "ap-south-1"
    );
    let far = world
        .aws
        .at(batch_sim::ACCOUNT, "sa-east-1")
        .create("CreateSchedulingPolicy", fixtures::fair_share_policy("far"));
    assert_eq!(
        ns.adopt(kind, "by-arn", json!({"arn": far})).await["status"]["ackResourceMetadata"]["region"],
        "sa-east-1"
    );

    ns.annotate(kind, "by-flag", OWN, "eu-west-1").await;
    ns.because(kind, "by-flag", "ACK.Terminal", "RegionMismatch")
        .await;
    ns.create(annotated(
        object(kind, "bad", Value::Null),
        &[(OWN, "not a region")],
    ))
    .await;
    ns.because(kind, "bad", "ACK.Terminal", "InvalidAnnotation")
        .await;
    assert_eq!(world.writes().len(), 3);
    ns.remove(kind, "by-flag").await;
    assert_eq!(world.aws.live_resources(), [""; 0]);
}

#[tokio::test]
async fn nothing_is_created_by_a_namespace_that_the_watch_is_behind_on() {
    let world = World::start().await;
    let (ns, proxy) = (&world.ns, world.controller.proxy());
    let outage = world
        .aws
        .inject(Fault::on_any().effect(Effect::AccessDenied));
    let policy = object("SchedulingPolicy", "policy", json!({"fairsharePolicy": {}}));
    ns.create(policy).await;
    ns.because(
        "SchedulingPolicy",
        "policy",
        "ACK.Recoverable",
        "AccessDenied",
    )
    .await;

    proxy.delay_watches(Duration::from_hours(1));
    ns.annotate_namespace("services.k8s.aws/default-region", "eu-north-1")
        .await;
    outage.remove();
    ns.because(
        "SchedulingPolicy",
        "policy",
        "ACK.Recoverable",
        "RoleUnavailable",
    )
    .await;
    proxy.delay_watches(Duration::ZERO);
    ns.synced("SchedulingPolicy", "policy").await;
    let regions: Vec<_> = world
        .aws
        .writes()
        .into_iter()
        .map(|write| write.region)
        .collect();
    assert_eq!(regions, ["eu-north-1"]);
}
