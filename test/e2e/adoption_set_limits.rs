//! AdoptionSets that meet what they cannot read, or may not make.

use batch_sim::{Options, fixtures};
use lab::{Cli, Cluster};
use serde_json::{Value, json};

use crate::adoption_sets::{SET, counted, set, submit};
use crate::world::*;

fn jobs_set(name: &str) -> Value {
    set(name, json!({"kinds": ["Job"]}))
}

#[tokio::test]
async fn a_queue_with_a_typo_is_named() {
    let world = World::start().await;
    world.seed();
    let spec = json!({"kinds": ["Job"], "match": {"jobQueues": ["qeueu"]}});
    world.ns.create(set("typo", spec)).await;
    let by_name = json!({"nameOrID": "job", "additionalKeys": {"jobQueue": "qeueu"}});
    world.ns.create(request("Job", "typo", by_name)).await;
    for kind in [SET, "AdoptedResource"] {
        let message = world.ns.because(kind, "typo", "Ready", "NotFound").await;
        assert!(message.contains("There is no job queue qeueu"), "{message}");
    }
    let cli = Cli::new(BINARY, &world.aws.url());
    let error = cli.run(&["export", "--job-queue=qeueu"]).await.failed();
    assert!(
        error.contains("the job queue qeueu does not exist"),
        "{error}"
    );
}

#[tokio::test]
async fn what_the_sdk_cannot_parse_holds_up_nothing_else() {
    let world = World::start().await;
    world.seed();
    let (aws, ns) = (&world.aws, &world.ns);
    let ids: Vec<_> = (0..10)
        .map(|_| submit(&world, "job", "queue", "a"))
        .collect();
    // The first is in the job's description only, and the second in its listing too.
    let broken = [
        (ids[3].clone(), "timeout"),
        (ids[7].clone(), "startedAt"),
        (
            aws.create("CreateJobQueue", fixtures::queue("odd", "env")),
            "priority",
        ),
        (
            aws.create(
                "RegisterJobDefinition",
                fixtures::container_definition("odd"),
            ),
            "timeout",
        ),
    ];
    for (id, field) in &broken {
        aws.edit(id, |record| record[field] = json!("soon"));
    }
    ns.create(set(
        "all",
        json!({"kinds": ["Job", "JobQueue", "JobDefinition"]}),
    ))
    .await;
    let status = counted(&world, "all", [14, 10, 0, 0, 4]).await["status"].take();
    for cause in items(&status["causes"]) {
        assert!([&ids[3], &ids[7], "odd"].contains(&text_of(&cause["resource"])));
        assert!(
            text_of(&cause["message"]).contains("cannot parse"),
            "{cause}"
        );
    }

    // An export is whole or fails, and says what to leave out.
    let cli = Cli::new(BINARY, &aws.url());
    let error = cli.run(&["export", "--kind=JobQueue"]).await.failed();
    assert!(error.contains("for odd: the SDK cannot parse"), "{error}");
    assert!(
        cli.run(&["export", "--name=q*"])
            .await
            .succeeded()
            .contains("name: queue")
    );

    for (id, field) in &broken {
        aws.edit(id, |record| record[field] = Value::Null);
    }
    counted(&world, "all", [14, 14, 0, 0, 0]).await;
}

#[tokio::test]
async fn an_array_is_aged_from_its_end_though_no_listing_has_that() {
    let world = World::start().await;
    world.seed();
    let mut request = fixtures::job("array", "queue", "def");
    request["arrayProperties"] = json!({"size": 2});
    let array = world.aws.create("SubmitJob", request);
    world.aws.finish_job(&array, 0);
    world.aws.edit(&array, |job| job["createdAt"] = json!(1000));
    let finished = json!({"jobStatuses": ["SUCCEEDED"]});
    let spec = json!({"kinds": ["Job"], "match": finished, "ttlSecondsAfterFinished": 3600});
    world.ns.create(set("ended", spec)).await;
    counted(&world, "ended", [1, 1, 0, 0, 0]).await;
}

#[tokio::test]
async fn a_template_outside_the_selector_makes_nothing() {
    let values = json!({"watchSelectors": "team in (red, blue)"});
    let world = World::start_with(Options::default(), values).await;
    world.seed();
    for _ in 0..5 {
        submit(&world, "job", "queue", "a");
    }
    let mut outside = jobs_set("it");
    outside["metadata"]["labels"] = json!({"team": "red"});
    outside["spec"]["maxObjects"] = json!(2);
    world.ns.create(outside).await;
    let message = world
        .ns
        .because(SET, "it", "ACK.Terminal", "InvalidTarget")
        .await;
    assert!(message.contains("--watch-selectors"), "{message}");
    assert_eq!(world.ns.list("Job").await.len(), 0);

    let template = json!({"spec": {"template": {"labels": {"team": "blue"}}}});
    world.ns.patch(SET, "it", template).await;
    counted(&world, "it", [5, 2, 3, 0, 0]).await;
    world.resyncs(SET, 2).await;
    assert_eq!(world.ns.list("Job").await.len(), 2);
}

#[tokio::test]
async fn a_full_quota_costs_a_few_creates_a_scan() {
    const JOBS: usize = 80;
    let options = Options {
        enforce_quotas: false,
        ..Options::default()
    };
    let world = World::start_with(options, json!({})).await;
    world.seed();
    for _ in 0..JOBS {
        submit(&world, "job", "queue", "a");
    }
    let kubectl = async |args: &[&str]| {
        let args = [args, &["--namespace", world.ns.name()]].concat();
        Cluster::shared().kubectl(&args).await.succeeded();
    };
    // No controller fills in a quota's status here.
    let count = format!("count/jobs.{GROUP}");
    kubectl(&["create", "quota", "jobs", &format!("--hard={count}=0")]).await;
    let full = json!({"status": {"hard": {&count: "0"}, "used": {&count: "0"}}}).to_string();
    kubectl(&[
        "patch",
        "quota",
        "jobs",
        "--subresource=status",
        "--type=merge",
        "-p",
        &full,
    ])
    .await;

    let mut limited = jobs_set("it");
    limited["spec"]["maxObjects"] = json!(JOBS - 10);
    world.ns.create(limited).await;
    let status = counted(&world, "it", [80, 0, 75, 0, 5]).await["status"].take();
    assert!(
        text_of(&status["causes"][0]["message"]).contains("exceeded quota"),
        "{status}"
    );
    world.clear_logs();
    world.resyncs(SET, 3).await;
    let writes = world.controller.proxy().writes();
    let creates = writes
        .iter()
        .filter(|it| it.path.ends_with("/jobs"))
        .count();
    assert!(
        (1..JOBS).contains(&creates),
        "{creates} creates in three scans"
    );
    assert!(writes.iter().all(|it| !it.path.ends_with("/status")));

    kubectl(&["delete", "quota", "jobs"]).await;
    counted(&world, "it", [80, 70, 10, 0, 0]).await;
    world.ns.because(SET, "it", "Ready", "LimitReached").await;
}
