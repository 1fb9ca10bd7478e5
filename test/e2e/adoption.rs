//! AdoptedResources that succeed.

use batch_sim::{DefinitionOrder, Options, fixtures};
use lab::{KubeRequest, eventually};
use serde_json::{Value, json};

use crate::world::*;

#[tokio::test]
async fn every_kind_is_adopted_by_name_and_by_arn_without_a_write() {
    let world = World::start().await;
    let (aws, ns) = (&world.aws, &world.ns);
    for way in ["name", "arn"] {
        let made = [
            (
                "ComputeEnvironment",
                aws.create(
                    "CreateComputeEnvironment",
                    fixtures::fargate_environment(way),
                ),
            ),
            (
                "SchedulingPolicy",
                aws.create("CreateSchedulingPolicy", fixtures::fair_share_policy(way)),
            ),
            (
                "JobQueue",
                aws.create("CreateJobQueue", fixtures::queue(way, way)),
            ),
            (
                "JobDefinition",
                aws.create("RegisterJobDefinition", fixtures::container_definition(way)),
            ),
            ("Job", aws.create("SubmitJob", fixtures::job(way, way, way))),
        ];
        for (kind, arn) in made {
            let identifiers = match (way, kind) {
                ("arn", _) => json!({"arn": format!(" {arn}\n")}),
                (_, "Job") => json!({"nameOrID": way, "additionalKeys": {"jobQueue": way}}),
                _ => json!({"nameOrID": " name "}),
            };
            let name = format!("{}-by-{way}", kind.to_lowercase());
            let target = ns.adopt(kind, &name, identifiers).await;
            let place = json!({"arn": arn, "ownerAccountID": batch_sim::ACCOUNT, "region": batch_sim::REGION});
            assert_eq!(target["status"]["ackResourceMetadata"], place);
            assert_eq!(target["spec"]["name"], way);
            let message = ns
                .because("AdoptedResource", &name, "Ready", "Adopted")
                .await;
            assert!(
                message.contains(&arn) && message.contains(&format!("{ns}/{name}")),
                "{message}"
            );
        }
    }
    assert_eq!(world.writes(), [""; 0]);
    world.assert_silent("JobQueue", 3).await;
}

#[tokio::test]
async fn awkward_resources_arrive_whole() {
    let options = Options {
        page_size: 3,
        definition_order: DefinitionOrder::OldestFirst,
        ..Options::default()
    };
    let world = World::start_with(options, json!({})).await;
    let (aws, ns) = (&world.aws, &world.ns);
    aws.create(
        "CreateComputeEnvironment",
        fixtures::unmanaged_environment("own"),
    );
    let spec = ns
        .adopt("ComputeEnvironment", "own", json!({"nameOrID": "own"}))
        .await["spec"]
        .take();
    assert_eq!(
        (
            &spec["type"],
            &spec["unmanagedvCPUs"],
            &spec["computeResources"]
        ),
        (&json!("UNMANAGED"), &json!(8), &Value::Null)
    );

    let queue = aws.create("CreateJobQueue", fixtures::queue("Night_Shift__2", "own"));
    aws.edit(&queue, |queue| queue["tags"] = json!({"aws:cloudformation:stack-name": "old", "services.k8s.aws/namespace": "x", "team": "a: b"}));
    let spec = ns
        .adopt("JobQueue", "night", json!({"nameOrID": "Night_Shift__2"}))
        .await["spec"]
        .take();
    assert_eq!(
        (&spec["name"], &spec["tags"]),
        (&json!("Night_Shift__2"), &json!({"team": "a: b"}))
    );

    for _ in 1..=8 {
        aws.create(
            "RegisterJobDefinition",
            fixtures::container_definition("def"),
        );
    }
    aws.call("DeregisterJobDefinition", json!({"jobDefinition": "def:8"}))
        .unwrap();
    assert_eq!(
        ns.adopt("JobDefinition", "def", json!({"nameOrID": "def"}))
            .await["status"]["revision"],
        7
    );
    for (name, identifiers, revision) in [
        ("colon", json!({"nameOrID": "def:2"}), 2),
        (
            "key",
            json!({"nameOrID": "def", "additionalKeys": {"revision": "3"}}),
            3,
        ),
    ] {
        let mut older = request("JobDefinition", name, identifiers);
        older["spec"]["kubernetes"]["metadata"] = json!({"annotations": {READ_ONLY: "true"}});
        ns.create(older).await;
        assert_eq!(
            ns.synced("JobDefinition", name).await["status"]["revision"],
            revision
        );
    }

    let mut array = fixtures::job("fan", "Night_Shift__2", "def");
    array["arrayProperties"] = json!({"size": 3});
    let parent = aws.create("SubmitJob", array);
    let id = format!("{}:1", last_segment(&parent));
    let child = ns.adopt("Job", "child", json!({"nameOrID": id})).await;
    assert_eq!(
        (
            &child["status"]["jobID"],
            &child["status"]["arrayProperties"]["index"]
        ),
        (&json!(id), &json!(1))
    );
    let parent = ns
        .adopt("Job", "parent", json!({"arn": parent, "nameOrID": "fan"}))
        .await;
    assert_eq!(parent["spec"]["arrayProperties"], json!({"size": 3}));
    assert_eq!(
        parent["status"]["arrayProperties"]["statusSummary"]["RUNNABLE"],
        3
    );
    assert_eq!(world.writes(), [""; 0]);
}

#[tokio::test]
async fn the_target_gets_what_was_asked_for_and_inherits_nothing() {
    let world = World::start().await;
    let ns = &world.ns;
    world.seed();
    let parent = ns
        .create(json!({"kind": "ConfigMap", "metadata": {"name": "parent"}}))
        .await;
    let owners = json!([{"apiVersion": "v1", "kind": "ConfigMap", "name": "parent", "uid": parent["metadata"]["uid"]}]);
    let mut asked = annotated(
        request("JobQueue", "ask", json!({"nameOrID": "queue"})),
        &[("argocd.argoproj.io/tracking-id", "x")],
    );
    asked["metadata"]["labels"] = json!({"app.kubernetes.io/instance": "estate"});
    asked["spec"]["kubernetes"]["metadata"] = json!({"name": "given", "labels": {"team": "a"}, "annotations": {"note": "b"}, "ownerReferences": owners});
    ns.create(asked).await;

    let metadata = ns.synced("JobQueue", "given").await["metadata"].take();
    assert_eq!(metadata["labels"], json!({"team": "a"}));
    assert_eq!(metadata["ownerReferences"], owners);
    assert_eq!(
        metadata["finalizers"],
        json!(["finalizers.batch.services.k8s.aws/JobQueue"])
    );
    let fields = json!({"arn": arn("job-queue/queue"), "name": "queue"}).to_string();
    let annotations = json!({
        "note": "b", ADOPTED: "true", ADOPTION_FIELDS: fields, DELETION_POLICY: "retain", "services.k8s.aws/region": batch_sim::REGION,
    });
    assert_eq!(metadata["annotations"], annotations);

    // What Git takes over and later drops is dropped, and the identity stays.
    let order = json!([{"order": 1, "computeEnvironment": "env"}]);
    let mut manifest = annotated(
        object(
            "JobQueue",
            "given",
            json!({"priority": 1, "state": "ENABLED", "computeEnvironmentOrder": order}),
        ),
        &[("note", "b")],
    );
    manifest["metadata"]["labels"] = json!({"team": "a"});
    ns.apply(manifest).await;
    let after = ns
        .apply(object(
            "JobQueue",
            "given",
            json!({"priority": 1, "computeEnvironmentOrder": order}),
        ))
        .await;
    for dropped in [
        "/spec/state",
        "/metadata/labels/team",
        "/metadata/annotations/note",
    ] {
        assert_eq!(after.pointer(dropped), None, "{dropped}");
    }
    assert_eq!(after["metadata"]["annotations"][ADOPTED], "true");
    ns.synced("JobQueue", "given").await;
    assert_eq!(world.writes(), [""; 0]);
}

#[tokio::test]
async fn a_request_applies_once() {
    let mut world = World::start().await;
    world.seed();
    let ns = &world.ns;
    ns.adopt("JobQueue", "queue", json!({"nameOrID": "queue"}))
        .await;
    ns.adopt("JobDefinition", "def", json!({"nameOrID": "def"}))
        .await;

    ns.patch(
        "AdoptedResource",
        "queue",
        json!({"spec": {"aws": {"nameOrID": "other"}}}),
    )
    .await;
    let message = ns
        .because("AdoptedResource", "queue", "ACK.Advisory", "RequestChanged")
        .await;
    assert!(
        message.contains(&format!("JobQueue {ns}/queue")),
        "{message}"
    );
    ns.patch(
        "AdoptedResource",
        "queue",
        json!({"spec": {"aws": {"nameOrID": "queue"}}}),
    )
    .await;
    ns.wait_for("AdoptedResource", "queue", "no advisory", |request| {
        !holds(request, "ACK.Advisory")
    })
    .await;

    ns.remove("JobQueue", "queue").await;
    ns.remove("AdoptedResource", "def").await;
    world.controller.restart().await;
    world.resyncs("JobDefinition", 2).await;
    assert_eq!(world.ns.get("JobQueue", "queue").await, None);
    assert_eq!(world.writes(), [""; 0]);
    assert_eq!(world.aws.live_resources().len(), 3);
}

#[tokio::test]
async fn an_existing_object_for_the_same_resource_is_bound_and_keeps_its_spec() {
    let world = World::start().await;
    let ns = &world.ns;
    world.seed();
    let uid = ns
        .create(object("JobQueue", "queue", json!({"priority": 1})))
        .await["metadata"]["uid"]
        .take();
    ns.because("JobQueue", "queue", "ACK.Terminal", "AlreadyExists")
        .await;
    let bound = ns
        .adopt("JobQueue", "queue", json!({"nameOrID": "queue"}))
        .await;
    assert_eq!(
        (&bound["metadata"]["uid"], &bound["spec"]),
        (&uid, &json!({"priority": 1}))
    );
    assert_eq!(bound["status"]["adopted"], true);
    assert_eq!(world.writes(), [""; 0]);
}

#[tokio::test]
async fn jobs_are_read_in_batches_and_only_until_they_end() {
    let options = Options {
        enforce_quotas: false,
        ..Options::default()
    };
    let world = World::start_with(options, json!({})).await;
    let (aws, ns) = (&world.aws, &world.ns);
    world.seed();
    let jobs: Vec<_> = (0..120)
        .map(|_| aws.create("SubmitJob", fixtures::job("many", "queue", "def")))
        .collect();
    for (number, arn) in jobs.iter().enumerate() {
        ns.create(request(
            "Job",
            &format!("job-{number}"),
            json!({"arn": arn}),
        ))
        .await;
    }
    let all = async |test: fn(&Value) -> bool| {
        (ns.list("Job").await.iter().filter(|job| test(job)).count() == 120).then_some(())
    };
    eventually("all jobs to be synced", async || all(is_synced).await).await;
    let is_get = |request: &KubeRequest| !request.is_write() && request.path.contains("/job-");
    assert!(!world.controller.proxy().requests().iter().any(is_get));
    assert!(world.controller.proxy().writes().len() <= 3 * 120);

    world.clear_logs();
    world.resyncs("Job", 5).await;
    let sizes: Vec<_> = world
        .bodies("DescribeJobs")
        .iter()
        .map(|body| items(&body["jobs"]).len())
        .collect();
    assert!(
        sizes.iter().sum::<usize>() / sizes.len() >= 30 && sizes.iter().all(|size| *size <= 100),
        "{sizes:?}"
    );

    aws.finish_job(&jobs[0], 3);
    jobs[1..].iter().for_each(|job| aws.finish_job(job, 0));
    eventually("all jobs to end", async || {
        all(|job| holds(job, "Complete") || holds(job, "Failed")).await
    })
    .await;
    let failed = ns.synced("Job", "job-0").await;
    assert!(holds(&failed, "ACK.Terminal") && !holds(&failed, "Ready"));
    let status = &failed["status"];
    assert_eq!(
        (
            &status["exitCode"],
            &status["attempts"][0]["exitCode"],
            &status["command"]
        ),
        (&json!(3), &json!(3), &json!(["echo", "hello"]))
    );
    assert!(
        [
            "logStreamName",
            "image",
            "createdAt",
            "startedAt",
            "stoppedAt"
        ]
        .iter()
        .all(|field| status[field].is_string()),
        "{status}"
    );

    let mut world = world;
    world
        .ns
        .adopt("JobQueue", "queue", json!({"nameOrID": "queue"}))
        .await;
    world.clear_logs();
    world.controller.restart().await;
    world.resyncs("JobQueue", 3).await;
    assert_eq!(world.aws.count("DescribeJobs"), 0);
}

/// Kills the controller after its `nth` write, and lets another finish the adoption.
pub async fn adopt_through_a_kill(world: &mut World, asked: Value, nth: usize) {
    let frozen = world.controller.proxy().freeze_after_write(nth);
    let asked = world.ns.create(asked).await;
    frozen.await;
    world.controller.kill();
    world.controller.proxy().reconnect();
    world.controller.restart().await;
    let name = text_of(&asked["metadata"]["name"]);
    world
        .ns
        .because("AdoptedResource", name, "ACK.Adopted", "Adopted")
        .await;
}

#[tokio::test]
async fn a_kill_after_any_write_leaves_one_whole_target() {
    let mut world = World::start().await;
    world.seed();
    for generated in [false, true] {
        for nth in 1..=3 {
            let name = format!("kill-{generated}-{nth}");
            let arn = world
                .aws
                .create("SubmitJob", fixtures::job(&name, "queue", "def"));
            let mut asked = request("Job", &name, json!({"arn": arn}));
            if generated {
                asked["spec"]["kubernetes"]["metadata"] = json!({"generateName": "run-"});
            }
            adopt_through_a_kill(&mut world, asked, nth).await;
            let mut targets = world.ns.list("Job").await;
            targets.retain(|job| job["spec"]["name"] == name);
            assert_eq!(targets.len(), 1, "{name}");
            let target = text_of(&targets[0]["metadata"]["name"]);
            assert_eq!(target.starts_with("run-"), generated);
            assert_eq!(
                world.ns.synced("Job", target).await["status"]["jobID"],
                last_segment(&arn)
            );
        }
    }
    assert_eq!(world.writes(), [""; 0]);
}

#[tokio::test]
async fn one_job_that_cannot_be_parsed_does_not_blind_its_batch() {
    let world = World::start().await;
    world.seed();
    let jobs: Vec<_> = (0..6)
        .map(|_| {
            world
                .aws
                .create("SubmitJob", fixtures::job("some", "queue", "def"))
        })
        .collect();
    for (number, arn) in jobs.iter().enumerate() {
        world
            .ns
            .adopt("Job", &format!("job-{number}"), json!({"arn": arn}))
            .await;
    }
    world
        .aws
        .edit(&jobs[0], |job| job["container"]["vcpus"] = json!(0.25));
    world
        .ns
        .because("Job", "job-0", "ACK.Recoverable", "AWSUnavailable")
        .await;
    for (number, arn) in jobs.iter().enumerate().skip(1) {
        world.aws.finish_job(arn, 0);
        world
            .ns
            .because("Job", &format!("job-{number}"), "Complete", "Succeeded")
            .await;
    }
}
