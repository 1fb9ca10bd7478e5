//! Specs with long lists, and input for `plan` that is all small maps.

use std::time::Instant;

use batch_sim::{Simulator, fixtures};
use lab::Cli;
use serde_json::{Value, json};

use crate::export::observe;
use crate::report::Report;
use crate::rig::{GROUP, Rig, binary, peak_memory, processor_time, reach, simulator};

/// Ten times this many is just within the limit on a spec.
const VARIABLES: usize = 700;
const PAST_THE_LIMIT: usize = 25_000;
const REVISIONS: usize = 2000;
const WAITING_JOBS: usize = 20;

fn variables(count: usize, value: &str) -> Value {
    let variable = |number| json!({"name": format!("V{number}"), "value": value});
    (0..count).map(variable).collect()
}

/// What AWS has, and an object that changes every variable of it.
fn definition(name: &str, count: usize) -> (Value, Value) {
    let mut request = fixtures::container_definition(name);
    request["containerProperties"]["environment"] = variables(count, "old");
    let object = json!({
        "apiVersion": format!("{GROUP}/v1alpha1"),
        "kind": "JobDefinition",
        "metadata": {"name": name, "annotations": {"services.k8s.aws/adoption-policy": "adopt-or-create"}},
        "spec": {"containerProperties": {"environment": variables(count, "new")}},
    });
    (request, object)
}

pub async fn measure(report: &mut Report) {
    let mut first = None;
    for count in [VARIABLES, 10 * VARIABLES] {
        let seconds = plan(count).await;
        let first = *first.get_or_insert(seconds);
        report.row(
            &format!("`plan` of 10 definitions with {count} changed variables each"),
            &format!("{seconds:.2} s"),
            if count == VARIABLES {
                "under 1 s"
            } else {
                "at most 15 times that"
            },
            seconds
                < if count == VARIABLES {
                    1.0
                } else {
                    15.0 * first
                },
        );
    }
    for count in [VARIABLES, 10 * VARIABLES, PAST_THE_LIMIT] {
        let (seconds, own_seconds, memory) = reconcile(count).await;
        report.row(
            &format!("Editing 2 definitions beside {WAITING_JOBS} waiting Jobs, with {count} variables each"),
            &format!("{seconds:.1} s, of which the controller works {own_seconds:.1} s; {memory:.0} MiB at the peak"),
            "under 5 s of work, and 256 MiB",
            own_seconds < 5.0 && memory < 256.0,
        );
    }
    let (short, long) = (
        against_history(1).await,
        against_history(10 * VARIABLES).await,
    );
    report.row(
        &format!(
            "`plan` against {REVISIONS} revisions, with 1 and with {} variables",
            10 * VARIABLES
        ),
        &format!("{short:.2} s and {long:.2} s"),
        "at most twice as long",
        long <= 2.0 * short,
    );
    let aws = simulator().await;
    let input = format!("kind: ConfigMap\ndata:\n{}", "- {a: 1}\n".repeat(1_000_000));
    let cli = Cli::new(binary(), &aws.url());
    let (output, seconds, memory) =
        observe("ack-batch", cli.run_with_stdin(&["plan", "-f-"], input)).await;
    assert!(output.failed().contains("past the limit"));
    report.row(
        "`plan` refusing 9 MB of small maps",
        &format!("{seconds:.1} s, {memory:.0} MiB at the peak"),
        "under 256 MiB",
        memory < 256.0,
    );
}

async fn plan(count: usize) -> f64 {
    let aws = simulator().await;
    let objects = (0..10).map(|number| {
        let (request, object) = definition(&format!("long-{number}"), count);
        aws.create("RegisterJobDefinition", request);
        object
    });
    time_plan(&aws, objects.collect(), "10 new revision").await
}

async fn against_history(count: usize) -> f64 {
    let aws = simulator().await;
    for _ in 0..REVISIONS {
        aws.create("RegisterJobDefinition", definition("built", 1).0);
    }
    time_plan(&aws, definition("built", count).1, "1 new revision").await
}

async fn time_plan(aws: &Simulator, objects: Value, summary: &str) -> f64 {
    let input = objects.to_string();
    let (cli, start) = (Cli::new(binary(), &aws.url()), Instant::now());
    let output = cli.run_with_stdin(&["plan", "-f-"], input).await;
    assert!(output.stdout.contains(summary), "{}", output.stderr);
    start.elapsed().as_secs_f64()
}

/// The seconds until each object has its last word, the controller's processor time, and its peak memory.
async fn reconcile(count: usize) -> (f64, f64, f64) {
    let rig = Rig::start().await;
    for name in ["long-0", "long-1"] {
        let (request, object) = definition(name, count);
        rig.aws.create("RegisterJobDefinition", request);
        rig.ns.create(object).await;
    }
    let spec = json!({
        "jobQueueRef": {"from": {"name": "missing"}},
        "jobDefinition": "def",
        "containerOverrides": {"environment": variables(count, "new")},
    });
    let job = |number| json!({"kind": "Job", "metadata": {"name": format!("job-{number}")}, "spec": spec});
    rig.create_all((0..WAITING_JOBS).map(job)).await;

    let (controller, start) = (rig.controller().await, Instant::now());
    let end = if count == PAST_THE_LIMIT {
        "ACK.Terminal"
    } else {
        "Ready"
    };
    let (ended, holds) = (format!("condition=\"{end}\""), "status=\"True\"");
    reach(
        &controller,
        "ack_batch_objects",
        &["kind=\"JobDefinition\"", &ended, holds],
        2,
    )
    .await;
    reach(
        &controller,
        "ack_batch_objects",
        &["kind=\"Job\"", &ended],
        WAITING_JOBS,
    )
    .await;
    let pid = controller.pid();
    (
        start.elapsed().as_secs_f64(),
        processor_time(pid),
        peak_memory(pid),
    )
}
