use std::time::Duration;

use batch_sim::{Options, Simulator, fixtures};
use serde_json::{Value, json};

use crate::{TICK, estate, listed, ok, paused_with, refused, status, with};

async fn ready() -> Simulator {
    let sim = paused_with(Options {
        page_size: 2,
        ..Options::default()
    })
    .await;
    estate(&sim);
    sim
}

fn submit(sim: &Simulator, extra: Value) -> String {
    let reply = ok(
        sim,
        "SubmitJob",
        with(fixtures::job("job", "main", "hello"), extra),
    );
    reply["jobId"].as_str().unwrap().to_owned()
}

fn names(sim: &Simulator, request: Value) -> Vec<Value> {
    listed(sim, "ListJobs", request, "jobSummaryList", "jobName")
}

#[tokio::test]
async fn overrides_are_merged_and_not_returned() {
    let sim = ready().await;
    let overrides =
        json!({"command": ["true"], "environment": [{"name": "STAGE", "value": "live"}]});
    let job = sim
        .describe(&submit(&sim, json!({"containerOverrides": overrides})))
        .unwrap();
    assert_eq!(job["status"], "RUNNABLE");
    assert_eq!(job["container"]["command"], json!(["true"]));
    let merged = json!([{"name": "STAGE", "value": "live"}, {"name": "VERBOSE", "value": "1"}]);
    assert_eq!(job["container"]["environment"], merged);
    assert!(job["containerOverrides"].is_null() && job["startedAt"].is_null());
    let misfit = with(
        fixtures::job("job", "main", "hello"),
        json!({"nodeOverrides": {"numNodes": 2}}),
    );
    refused(&sim, "SubmitJob", misfit, "nodeOverrides is not applicable");
}

#[tokio::test]
async fn each_type_of_job_reports_its_exit_code_in_its_own_place() {
    let sim = ready().await;
    let cases = [
        (
            fixtures::container_definition("d"),
            "/container",
            "/attempts/0/container",
        ),
        (
            fixtures::ecs_definition("d"),
            "/ecsProperties/taskProperties/0/containers/0",
            "/attempts/0/taskProperties/0/containers/0",
        ),
        (
            fixtures::eks_definition("d"),
            "/eksProperties/podProperties/containers/0",
            "/eksAttempts/0/containers/0",
        ),
        (
            fixtures::multi_node_definition("d"),
            "/attempts/0/container",
            "/attempts/0/container",
        ),
    ];
    for (definition, current, attempt) in cases {
        let id = submit(
            &sim,
            json!({"jobDefinition": sim.create("RegisterJobDefinition", definition)}),
        );
        sim.finish_job(&id, 3);
        let job = sim.describe(&id).unwrap();
        assert_eq!(job["status"], "FAILED");
        assert_eq!(job.pointer(current).unwrap()["exitCode"], 3);
        assert_eq!(job.pointer(attempt).unwrap()["exitCode"], 3);
        assert!(job["startedAt"].is_i64() && job["stoppedAt"].is_i64());
    }
}

#[tokio::test]
async fn nodes_take_their_overrides_and_follow_the_main_one() {
    let sim = ready().await;
    let definition = sim.create(
        "RegisterJobDefinition",
        fixtures::multi_node_definition("nodes"),
    );
    let change = json!({"targetNodes": "2", "containerOverrides": {"command": ["worker"]}});
    let overrides = json!({"numNodes": 3, "nodePropertyOverrides": [change]});
    let id = submit(
        &sim,
        json!({"jobDefinition": definition, "nodeOverrides": overrides}),
    );
    let command =
        |node| sim.describe(&format!("{id}#{node}")).unwrap()["container"]["command"].take();
    assert_eq!((command(1), command(2)), (json!([]), json!(["worker"])));
    sim.finish_job(&format!("{id}#0"), 0);
    assert_eq!(status(&sim, &id), "SUCCEEDED");
    assert_eq!(
        names(
            &sim,
            json!({"multiNodeJobId": id, "jobStatus": "SUCCEEDED"})
        )
        .len(),
        3
    );
}

#[tokio::test]
async fn retries_follow_the_strategy() {
    let sim = ready().await;
    let strategy =
        json!({"attempts": 3, "evaluateOnExit": [{"onExitCode": "4*", "action": "exit"}]});
    for codes in [&[1, 1, 1][..], &[1, 42]] {
        let id = submit(&sim, json!({"retryStrategy": strategy}));
        for &code in codes {
            assert_eq!(status(&sim, &id), "RUNNABLE");
            sim.finish_job(&id, code);
        }
        assert_eq!(status(&sim, &id), "FAILED");
        assert_eq!(
            sim.describe(&id).unwrap()["attempts"]
                .as_array()
                .unwrap()
                .len(),
            codes.len()
        );
    }
}

#[tokio::test]
async fn dependants_and_array_parents_follow() {
    let sim = ready().await;
    let array = submit(&sim, json!({"arrayProperties": {"size": 2}}));
    let pairs =
        json!({"arrayProperties": {"size": 2}, "dependsOn": [{"jobId": array, "type": "N_TO_N"}]});
    let paired = submit(&sim, pairs);
    let after = submit(&sim, json!({"dependsOn": [{"jobId": array}]}));
    sim.finish_job(&format!("{array}:0"), 0);
    assert_eq!(status(&sim, &format!("{paired}:0")), "RUNNABLE");
    for waiting in [&array, &after, &format!("{paired}:1")] {
        assert_eq!(status(&sim, waiting), "PENDING");
    }
    sim.finish_job(&format!("{array}:1"), 1);
    let summary = &sim.describe(&array).unwrap()["arrayProperties"]["statusSummary"];
    assert_eq!(
        [
            &summary["SUCCEEDED"],
            &summary["FAILED"],
            &summary["RUNNABLE"]
        ],
        [1, 1, 0]
    );
    assert_eq!(status(&sim, &array), "FAILED");
    assert_eq!(
        sim.describe(&after).unwrap()["statusReason"],
        "Dependent Job failed"
    );
    assert_eq!(sim.jobs().len(), 3);
}

#[tokio::test]
async fn a_failure_runs_down_the_longest_chain() {
    let sim = ready().await;
    let id = submit(
        &sim,
        json!({"arrayProperties": {"size": 10_000}, "dependsOn": [{"type": "SEQUENTIAL"}]}),
    );
    sim.finish_job(&format!("{id}:0"), 1);
    assert_eq!(status(&sim, &id), "FAILED");
}

#[tokio::test]
async fn cancel_spares_a_running_job_and_a_pending_one_waits() {
    let sim = ready().await;
    let running = submit(&sim, json!({}));
    let pending = submit(&sim, json!({"dependsOn": [{"jobId": running}]}));
    sim.set_job_status(&running, "RUNNING");
    let reply = ok(
        &sim,
        "CancelJobs",
        json!({"jobs": [running, pending, "unknown"], "reason": "no need"}),
    );
    assert_eq!(reply["successful"].as_array().unwrap().len(), 3);
    assert_eq!(
        [status(&sim, &running), status(&sim, &pending)],
        ["RUNNING", "PENDING"]
    );
    ok(
        &sim,
        "TerminateJob",
        json!({"jobId": running, "reason": "stop"}),
    );
    let jobs = sim.jobs();
    assert_eq!(
        [&jobs[0]["statusReason"], &jobs[1]["statusReason"]],
        ["stop", "no need"]
    );
    assert_eq!(
        [&jobs[0]["isTerminated"], &jobs[1]["isCancelled"]],
        [true, true]
    );
}

#[tokio::test]
async fn listing_shows_running_jobs_unless_told_otherwise() {
    let sim = ready().await;
    let ids =
        ["Etl-1", "etl-2", "etl-3", "other"].map(|name| submit(&sim, json!({"jobName": name})));
    sim.set_job_status(&ids[1], "RUNNING");
    assert_eq!(names(&sim, json!({"jobQueue": "main"})), ["etl-2"]);
    let runnable = json!({"jobQueue": "main", "jobStatus": "RUNNABLE"});
    assert_eq!(names(&sim, runnable.clone()), ["Etl-1", "etl-3", "other"]);
    let filtered = with(
        runnable,
        json!({"filters": [{"name": "JOB_NAME", "values": ["ETL*"]}]}),
    );
    assert_eq!(names(&sim, filtered), ["etl-3", "etl-2", "Etl-1"]);
    let front = ok(&sim, "GetJobQueueSnapshot", json!({"jobQueue": "main"}));
    assert_eq!(front["frontOfQueue"]["jobs"].as_array().unwrap().len(), 3);
    refused(&sim, "ListJobs", json!({}), "Exactly one");
    refused(
        &sim,
        "DescribeJobs",
        json!({"jobs": vec!["x"; 101]}),
        "supported is  100 ., RequestId: ",
    );
}

#[tokio::test]
async fn jobs_can_be_too_new_or_too_old_to_see() {
    let sim = ready().await;
    let old = submit(&sim, json!({"jobName": "old"}));
    sim.hide_new_jobs(true);
    let new = submit(&sim, json!({"jobName": "new"}));
    let seen = || {
        listed(
            &sim,
            "DescribeJobs",
            json!({"jobs": [old, new]}),
            "jobs",
            "jobName",
        )
    };
    assert_eq!(seen(), ["old"]);
    assert_eq!(
        names(&sim, json!({"jobQueue": "main", "jobStatus": "RUNNABLE"})),
        ["old"]
    );
    sim.hide_new_jobs(false);
    sim.expire_job(&old);
    assert_eq!(seen(), ["new"]);
    sim.finish_job(&new, 0);
    sim.advance(Duration::from_hours(8 * 24));
    assert!(seen().is_empty());
    assert_eq!(sim.jobs().len(), 2);
}

#[tokio::test]
async fn scripted_jobs_move_on_the_clock() {
    let sim = ready().await;
    sim.script_new_jobs(&[(TICK, "RUNNING"), (TICK, "SUCCEEDED")], 0);
    let first = submit(&sim, json!({}));
    let second = submit(&sim, json!({"dependsOn": [{"jobId": first}]}));
    let third = submit(&sim, json!({}));
    sim.script_job(&third, &[(2 * TICK, "FAILED")], 7);
    sim.advance(3 * TICK);
    let statuses = [&first, &second, &third].map(|id| status(&sim, id));
    assert_eq!(statuses, ["SUCCEEDED", "RUNNING", "FAILED"]);
}
