//! A job runs once.

use std::time::Duration;

use batch_sim::{Effect, Fault, Options, Quirks, fixtures};
use lab::{Cluster, eventually};
use serde_json::{Value, json};

use crate::estate::definition;
use crate::ownership::{lose, restored};
use crate::world::*;

pub fn job(name: &str) -> Value {
    object(
        "Job",
        name,
        json!({"jobQueue": "queue", "jobDefinition": "def"}),
    )
}

fn runs(world: &World, name: &str) -> Vec<Value> {
    world
        .aws
        .jobs()
        .into_iter()
        .filter(|job| job["jobName"] == name)
        .collect()
}

async fn assert_ran_once(world: &World, name: &str) {
    let object = world.ns.synced("Job", name).await;
    let ids: Vec<_> = runs(world, name)
        .iter()
        .map(|job| job["jobId"].clone())
        .collect();
    assert_eq!(ids, [object["status"]["jobID"].clone()], "{name}");
    assert_eq!(object["metadata"]["annotations"][JOB_ID], ids[0]);
    assert_eq!(object["metadata"]["annotations"][ADOPTED], Value::Null);
}

fn fault_on(name: &str, effect: Effect) -> Fault {
    Fault::on("SubmitJob")
        .body_contains(&format!("\"{name}\""))
        .times(1)
        .effect(effect)
}

#[tokio::test]
async fn one_job_results_from_each_fault() {
    for quirks in [Quirks::default(), Quirks::opposite()] {
        let mut world = World::start_with(
            Options {
                quirks,
                ..Options::default()
            },
            json!({}),
        )
        .await;
        world.seed();
        let effects = [
            Effect::LostReply,
            Effect::ServerErrorAfterApply,
            Effect::ServerError,
            Effect::Throttle,
            Effect::AccessDenied,
            Effect::HangBefore,
            Effect::HangAfter,
        ];
        let names = effects
            .each_ref()
            .map(|effect| format!("{effect:?}").to_lowercase());
        let mut faults = Vec::new();
        for (effect, name) in effects.into_iter().zip(&names) {
            faults.push(world.aws.inject(fault_on(name, effect)));
            world.ns.create(job(name)).await;
        }
        for name in &names[..5] {
            assert_ran_once(&world, name).await;
        }
        futures::future::join_all(faults.iter().map(batch_sim::FaultHandle::wait_for_hit)).await;
        world.controller.restart().await;
        for name in &names {
            assert_ran_once(&world, name).await;
        }
    }
}

#[tokio::test]
async fn one_job_results_from_a_kill_at_each_write() {
    let mut world = World::start().await;
    world.seed();
    for nth in 1..=5 {
        let name = format!("kill-{nth}");
        let frozen = world.controller.proxy().freeze_after_write(nth);
        world.ns.create(job(&name)).await;
        frozen.await;
        world.controller.kill();
        world.controller.proxy().reconnect();
        world.controller.restart().await;
        assert_ran_once(&world, &name).await;
    }
}

#[tokio::test]
async fn a_job_that_is_invisible_for_a_while_is_waited_for() {
    let world = World::start_with(Options::default(), json!({"submitSettleSeconds": 300})).await;
    world.seed();
    world.aws.hide_new_jobs(true);
    world.aws.inject(fault_on("unanswered", Effect::LostReply));
    for (name, reason) in [("answered", "Submitted"), ("unanswered", "Submitting")] {
        world.ns.create(job(name)).await;
        world.ns.because("Job", name, "Ready", reason).await;
    }
    // As `kubectl replace` would.
    world
        .ns
        .annotate("Job", "unanswered", SUBMIT_INTENT, Value::Null)
        .await;
    world
        .ns
        .annotate("Job", "answered", JOB_ID, Value::Null)
        .await;
    world.resyncs("Job", 4).await;
    world.aws.hide_new_jobs(false);
    assert_ran_once(&world, "answered").await;
    assert_ran_once(&world, "unanswered").await;
}

#[tokio::test]
async fn expired_and_restored_jobs_are_never_submitted_again() {
    let mut world = World::start().await;
    world.seed();
    for name in ["finished", "running", "restored", "restored-expired"] {
        world.ns.create(job(name)).await;
        world.ns.synced("Job", name).await;
    }
    for name in ["adopted", "adopted-expired"] {
        let arn = world
            .aws
            .create("SubmitJob", fixtures::job(name, "queue", "def"));
        world.ns.adopt("Job", name, json!({"arn": arn})).await;
    }
    let id = |world: &World, name| text_of(&runs(world, name)[0]["jobId"]).to_owned();
    world.aws.finish_job(&id(&world, "finished"), 0);
    world
        .ns
        .because("Job", "finished", "Complete", "Succeeded")
        .await;

    for name in ["restored", "restored-expired", "adopted", "adopted-expired"] {
        let last = lose(&mut world, "Job", name).await;
        world.ns.create(restored(&last)).await;
    }
    for name in ["finished", "running", "restored-expired", "adopted-expired"] {
        world.aws.expire_job(&id(&world, name));
    }
    let stale = json!({
        "name": "ancient", "queue": "queue", "uid": "lost", "account": batch_sim::ACCOUNT, "region": batch_sim::REGION,
        "at": "2020-01-01T00:00:00Z",
    });
    world
        .ns
        .create(annotated(
            job("ancient"),
            &[(SUBMIT_INTENT, &stale.to_string())],
        ))
        .await;
    let in_git = [
        (ADOPTION_POLICY, "adopt"),
        (
            ADOPTION_FIELDS,
            r#"{"jobID": "00000000-0000-0000-0000-000000000000"}"#,
        ),
    ];
    world.ns.create(annotated(job("in-git"), &in_git)).await;
    let mut chained = annotated(job("chained"), &in_git[..1]);
    chained["spec"]["dependsOn"] = json!([{"jobRef": reference("in-git")}]);
    world.ns.create(chained).await;
    world
        .ns
        .patch(
            "Job",
            "finished",
            json!({"spec": {"tags": {"late": "edit"}}}),
        )
        .await;
    world.clear_logs();
    world.controller.restart().await;

    let ns = &world.ns;
    for name in ["running", "restored-expired", "ancient"] {
        ns.because("Job", name, "ACK.Terminal", "OutcomeUnknown")
            .await;
    }
    for name in ["adopted-expired", "in-git", "chained"] {
        ns.because("Job", name, "Ready", "Expired").await;
        let job = ns.synced("Job", name).await;
        assert!(holds(&job, "Ready") && !holds(&job, "Complete"));
    }
    for name in ["restored", "adopted"] {
        assert_eq!(
            ns.synced("Job", name).await["status"]["jobID"],
            id(&world, name)
        );
    }
    assert!(holds(&ns.synced("Job", "finished").await, "Complete"));
    for job in ns.list("Job").await {
        ns.remove("Job", text_of(&job["metadata"]["name"])).await;
    }
    assert_eq!(world.writes(), [""; 0]);
}

#[tokio::test]
async fn deleting_settles_an_open_intent_and_terminates_the_job() {
    let world = World::start_with(Options::default(), json!({"submitSettleSeconds": 300})).await;
    world.seed();
    world.aws.hide_new_jobs(true);
    world.aws.inject(fault_on("job", Effect::LostReply));
    world.ns.create(job("job")).await;
    world.ns.because("Job", "job", "Ready", "Submitting").await;
    world.ns.delete("Job", "job").await;
    world.ns.because("Job", "job", "Ready", "Deleting").await;
    world.aws.hide_new_jobs(false);
    world.ns.wait_gone("Job", "job").await;
    assert_eq!(world.writes(), ["SubmitJob", "TerminateJob"]);
    assert_eq!(runs(&world, "job")[0]["status"], "FAILED");
}

#[tokio::test]
async fn a_job_applied_with_an_edit_to_its_definition_runs_the_new_revision() {
    let world = World::start().await;
    let ns = &world.ns;
    world.seed();
    ns.create(object("JobDefinition", "render", definition("old")))
        .await;
    ns.synced("JobDefinition", "render").await;
    world
        .aws
        .script_new_jobs(&[(Duration::ZERO, "SUCCEEDED")], 0);
    world
        .aws
        .inject(Fault::on("RegisterJobDefinition").effect(Effect::Delay(Duration::from_secs(3))));

    let mut list = [
        object(
            "Job",
            "by-reference",
            json!({"jobQueue": "queue", "jobDefinitionRef": reference("render")}),
        ),
        object(
            "Job",
            "by-name",
            json!({"jobQueue": "queue", "jobDefinition": "render"}),
        ),
        object("JobDefinition", "render", definition("new")),
    ];
    for item in &mut list {
        item["apiVersion"] = json!(format!("{GROUP}/v1alpha1"));
    }
    let list = json!({"apiVersion": "v1", "kind": "List", "items": list}).to_string();
    let cluster = Cluster::shared();
    cluster
        .kubectl_with_stdin(&["apply", "-n", ns.name(), "-f", "-"], &list)
        .await
        .succeeded();
    for name in ["by-reference", "by-name"] {
        let wait = [
            "wait",
            "--for=condition=Complete",
            &format!("batchjob/{name}"),
            "-n",
            ns.name(),
            "--timeout=90s",
        ];
        cluster.kubectl(&wait).await.succeeded();
        let status = ns.synced("Job", name).await["status"].take();
        assert_eq!(
            (&status["jobDefinition"], &status["image"]),
            (&json!("render:2"), &json!("new"))
        );
    }
}

#[tokio::test]
async fn a_submitted_job_takes_only_tags_and_needs_no_references() {
    let world = World::start().await;
    let ns = &world.ns;
    world.seed();
    // An object that is not allowed to manage the definition holds up no job that names it.
    ns.create(object("JobDefinition", "def", definition("other")))
        .await;
    ns.create(object(
        "Job",
        "job",
        json!({"jobQueueRef": reference("queue"), "jobDefinition": "typo"}),
    ))
    .await;
    ns.because("Job", "job", "ACK.ReferencesResolved", "ReferenceNotReady")
        .await;
    ns.adopt("JobQueue", "queue", json!({"nameOrID": "queue"}))
        .await;
    ns.because("Job", "job", "ACK.Recoverable", "DependencyNotReady")
        .await;
    ns.patch(
        "Job",
        "job",
        json!({"spec": {"jobDefinition": "def", "parameters": {"a": "1"}}}),
    )
    .await;
    assert_ran_once(&world, "job").await;

    for (field, value) in [
        ("jobDefinition", json!("other")),
        ("parameters", Value::Null),
        ("containerOverrides", json!({"command": ["x"]})),
        ("dependsOn", json!([{"jobID": "1"}])),
        ("name", json!("other")),
    ] {
        let refusal = ns
            .try_patch("Job", "job", json!({"spec": {field: value}}))
            .await
            .unwrap_err();
        assert!(
            refusal
                .message
                .contains(&format!("spec.{field} cannot change")),
            "{}",
            refusal.message
        );
    }
    ns.remove("JobQueue", "queue").await;
    ns.patch(
        "Job",
        "job",
        json!({"spec": {"name": "job", "jobQueue": "queue", "tags": {"late": "tag"}}}),
    )
    .await;
    ns.synced("Job", "job").await;
    eventually("the tag", async || {
        (runs(&world, "job")[0]["tags"]["late"] == "tag").then_some(())
    })
    .await;
    assert_ran_once(&world, "job").await;
}

#[tokio::test]
async fn a_job_is_adopted_by_annotation_only_if_its_spec_agrees() {
    let world = World::start().await;
    let ns = &world.ns;
    world.seed();
    let arns = ["named", "bare", "other"].map(|name| {
        world
            .aws
            .create("SubmitJob", fixtures::job(name, "queue", "def"))
    });
    let adopt = (ADOPTION_POLICY, "adopt");
    let fields = arns.each_ref().map(|arn| json!({"arn": arn}).to_string());
    ns.create(annotated(job("named"), &[adopt])).await;
    ns.create(annotated(
        object("Job", "bare", Value::Null),
        &[adopt, (ADOPTION_FIELDS, &fields[1])],
    ))
    .await;
    let wrong = object("Job", "other", json!({"jobQueue": "elsewhere"}));
    ns.create(annotated(wrong, &[adopt, (ADOPTION_FIELDS, &fields[2])]))
        .await;
    assert_eq!(
        ns.synced("Job", "named").await["metadata"]["annotations"][JOB_ID],
        last_segment(&arns[0])
    );
    assert_eq!(
        ns.synced("Job", "bare").await["spec"]["jobQueue"],
        arn("job-queue/queue")
    );
    ns.because("Job", "other", "ACK.Terminal", "SpecMismatch")
        .await;
    assert_eq!(world.writes(), [""; 0]);
}

#[tokio::test]
async fn a_job_that_a_request_is_about_to_bind_is_not_submitted() {
    let mut world = World::start().await;
    world.seed();
    let arn = world
        .aws
        .create("SubmitJob", fixtures::job("job", "queue", "def"));
    world.controller.kill();
    world.ns.create(job("job")).await;
    world
        .ns
        .create(request("Job", "job", json!({"arn": arn})))
        .await;
    world.controller.restart().await;
    assert_eq!(
        world.ns.synced("Job", "job").await["status"]["jobID"],
        last_segment(&arn)
    );
    assert_eq!(world.writes(), [""; 0]);
}

#[tokio::test]
async fn a_queue_that_is_gone_proves_nothing_about_an_unclear_job() {
    let mut world = World::start().await;
    world.seed();
    let hang = world.aws.inject(fault_on("job", Effect::HangAfter));
    world.ns.create(job("job")).await;
    hang.wait_for_hit().await;
    world.controller.kill();
    for (operation, body) in [
        (
            "UpdateJobQueue",
            json!({"jobQueue": "queue", "state": "DISABLED"}),
        ),
        ("DeleteJobQueue", json!({"jobQueue": "queue"})),
    ] {
        world.aws.call(operation, body).unwrap();
        world.aws.settle();
    }
    world.controller.restart().await;
    world
        .ns
        .because("Job", "job", "ACK.Terminal", "OutcomeUnknown")
        .await;
    assert_eq!(world.writes(), ["SubmitJob"]);
}

#[tokio::test]
async fn a_refusal_of_the_second_attempt_leaves_the_first_on_record() {
    let world = World::start().await;
    world.seed();
    let (aws, ns) = (&world.aws, &world.ns);
    aws.inject(fault_on("doubtful", Effect::ServerError));
    let denial = aws.inject(Fault::on("SubmitJob").effect(Effect::AccessDenied));
    ns.create(job("doubtful")).await;
    ns.event("doubtful", "AccessDenied").await;

    let object = ns.get("Job", "doubtful").await.unwrap();
    let intent = text_of(&object["metadata"]["annotations"][SUBMIT_INTENT]);
    let intent: Value = serde_json::from_str(intent).unwrap();
    assert!(
        text_of(&intent["first"]) < text_of(&intent["at"]),
        "{intent}"
    );
    assert!(intent["first"].is_string(), "{intent}");
    denial.remove();
    assert_ran_once(&world, "doubtful").await;
}

#[tokio::test]
async fn a_slow_search_is_no_proof_that_a_job_is_missing() {
    let world = World::start().await;
    world.seed();
    world.aws.hide_new_jobs(true);
    let lost = Fault::on("SubmitJob").times(1);
    world.aws.inject(lost.effect(Effect::LostReply));
    // It is too early to show the job, and comes when the settle time is over.
    let slow = Fault::on("ListJobs").after(1).times(1);
    let four_seconds = std::time::Duration::from_secs(4);
    world
        .aws
        .inject(slow.effect(Effect::SlowReply(four_seconds)));
    world.ns.create(job("once")).await;
    let searched = async || {
        let calls = world.aws.requests().into_iter();
        calls
            .filter(|call| call.operation == "ListJobs" && call.applied)
            .nth(1)
    };
    lab::eventually("the slow search", searched).await;
    world.aws.hide_new_jobs(false);
    world.ns.synced("Job", "once").await;
    assert_eq!(world.aws.count("SubmitJob"), 1);
}
