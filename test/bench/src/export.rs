//! `export` beside Terraform's import of the same job definitions.

use std::collections::HashMap;
use std::fmt::Write;
use std::time::{Duration, Instant};

use batch_sim::fixtures;
use lab::{Cli, Output, Terraform};

use crate::report::Report;
use crate::rig::{binary, peak_memory_if_alive, simulator};

const DEFINITIONS: usize = 1000;

pub async fn measure(report: &mut Report) {
    let aws = simulator().await;
    let mut imports = String::new();
    for number in 0..DEFINITIONS {
        let name = format!("def_{number}");
        let arn = aws.create(
            "RegisterJobDefinition",
            fixtures::container_definition(&name),
        );
        writeln!(
            imports,
            "import {{\n to = aws_batch_job_definition.{name}\n id = \"{arn}\"\n}}"
        )
        .expect("a string grows");
    }
    let calls = || {
        aws.requests()
            .iter()
            .filter(|request| request.is_batch())
            .count()
    };

    let cli = Cli::new(binary(), &aws.url());
    let (output, our_seconds, our_memory) = observe("ack-batch", cli.run(&["export"])).await;
    assert_eq!(
        output.succeeded().matches("kind: JobDefinition").count(),
        DEFINITIONS
    );
    let our_calls = calls();

    let terraform = Terraform::init(&aws.url(), &imports).await;
    let (output, seconds, memory) = observe(
        "terraform",
        terraform.run(&["plan", "-generate-config-out=generated.tf"]),
    )
    .await;
    assert!(
        output
            .succeeded()
            .contains(&format!("{DEFINITIONS} to import"))
    );
    let result = format!(
        "{our_seconds:.2} s, {our_memory:.0} MiB and {our_calls} calls against {seconds:.1} s, {memory:.0} MiB and {} calls: \
         {:.0} times as fast, in 1/{:.0} of the memory",
        calls() - our_calls,
        seconds / our_seconds,
        memory / our_memory
    );
    report.row(
        &format!("`export` of {DEFINITIONS} job definitions, against Terraform"),
        &result,
        "20 times as fast, in 1/10",
        seconds >= 20.0 * our_seconds && memory >= 10.0 * our_memory,
    );
}

/// Gives a command's output, its seconds, and the peak memory of its processes together.
pub async fn observe(program: &str, command: impl Future<Output = Output>) -> (Output, f64, f64) {
    let (start, mut peak) = (Instant::now(), 0.0_f64);
    let mut command = std::pin::pin!(command);
    loop {
        tokio::select! {
            output = &mut command => {
                assert!(peak > 0.0, "{program} was never seen running");
                return (output, start.elapsed().as_secs_f64(), peak);
            }
            () = tokio::time::sleep((start.elapsed() / 100).max(Duration::from_millis(5))) => {
                peak = peak.max(descendants(program).into_iter().filter_map(peak_memory_if_alive).sum());
            }
        }
    }
}

/// This program's descendants whose names begin with `program`.
fn descendants(program: &str) -> Vec<u32> {
    let describe = |entry: std::fs::DirEntry| {
        let stat = std::fs::read_to_string(entry.path().join("stat")).ok()?;
        let (pid, rest) = stat.split_once(" (")?;
        let (name, rest) = rest.rsplit_once(") ")?;
        Some((
            pid.parse().ok()?,
            (
                name.starts_with(program),
                rest.split(' ').nth(1)?.parse().ok()?,
            ),
        ))
    };
    let all: HashMap<u32, (bool, u32)> = std::fs::read_dir("/proc")
        .expect("Linux's /proc")
        .flatten()
        .filter_map(describe)
        .collect();
    let is_ours = |pid: u32| {
        std::iter::successors(Some(pid), |pid| Some(all.get(pid)?.1))
            .any(|pid| pid == std::process::id())
    };
    all.iter()
        .filter(|(pid, (named, _))| *named && is_ours(**pid))
        .map(|(pid, _)| *pid)
        .collect()
}
