//! How `export` and `plan` grow with the number of job definitions.

use batch_sim::fixtures;
use lab::Cli;

use crate::export::observe;
use crate::report::Report;
use crate::rig::{binary, simulator};

const SIZES: [usize; 2] = [1000, 10_000];

pub async fn measure(report: &mut Report) {
    let [few, many] = SIZES;
    let (small, large) = (run(few).await, run(many).await);
    for ((command, small), large) in ["export", "plan"].into_iter().zip(small).zip(large) {
        let (time, memory) = (large.0 / small.0, large.1 / small.1);
        report.row(
            &format!("`{command}` of {few} and of {many} job definitions"),
            &format!(
                "{:.1} and {:.1} s ({time:.1} times), {:.0} and {:.0} MiB ({memory:.1} times)",
                small.0, large.0, small.1, large.1
            ),
            "linear: at most a quarter more for each",
            time.max(memory) <= 1.25 * (many / few) as f64,
        );
    }
}

/// The seconds and the peak memory of an export, and of a plan of what it wrote.
async fn run(count: usize) -> [(f64, f64); 2] {
    let aws = simulator().await;
    for number in 0..count {
        let definition = fixtures::container_definition(&format!("def-{number}"));
        aws.create("RegisterJobDefinition", definition);
    }
    let cli = Cli::new(binary(), &aws.url());
    let (output, seconds, memory) = observe("ack-batch", cli.run(&["export"])).await;
    let plan = cli.run_with_stdin(&["plan", "-f-"], output.succeeded());
    let (output, plan_seconds, plan_memory) = observe("ack-batch", plan).await;
    let summary = format!("Plan for {count} objects: no changes");
    assert!(output.succeeded().contains(&summary));
    [(seconds, memory), (plan_seconds, plan_memory)]
}
