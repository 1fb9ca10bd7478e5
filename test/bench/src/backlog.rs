//! Adopting a backlog of running jobs, and following them afterwards.

use std::time::{Duration, Instant};

use futures::StreamExt;
use kube::api::{Patch, PatchParams, PostParams};
use lab::Controller;
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::report::Report;
use crate::rig::{CLIENTS, GROUP, QUEUES, Rig, SYNCED, peak_memory, processor_time, reach};

const POLL: Duration = Duration::from_secs(10);
const ADOPTED: [&str; 2] = ["condition=\"ACK.Adopted\"", "status=\"True\""];

/// A shared machine changes speed by the minute, so each backlog is timed several times.
fn rounds_for(count: usize) -> usize {
    if count <= 2000 { 5 } else { 3 }
}

/// Seconds that one backlog took.
#[derive(Clone, Copy)]
struct Round {
    controller: f64,
    bare: f64,
    /// The controller's own processor time.
    busy: f64,
}

struct Adopted {
    rig: Rig,
    controller: Controller,
    seconds: f64,
    /// Kubernetes writes and GETs.
    requests: (f64, f64),
    calls: usize,
}

pub async fn measure(report: &mut Report, sizes: &[usize]) {
    let mut results = Vec::new();
    for &count in sizes {
        let (mut rounds, mut memory) = (Vec::new(), 0.0);
        for _ in 0..rounds_for(count) {
            let adopted = adopt(count).await;
            let (controller, busy) = (adopted.seconds, processor_time(adopted.controller.pid()));
            let sample = async |kind| adopted.rig.ns.get(kind, "job-0").await.expect("an object");
            let samples = [sample("Job").await, sample("AdoptedResource").await];
            if rounds.is_empty() {
                memory = examine(report, adopted, count).await;
            } else {
                drop(adopted);
            }
            let bare = with_bare_client(count, &samples).await;
            rounds.push(Round {
                controller,
                bare,
                busy,
            });
        }
        results.push((count, compare(report, count, &rounds), memory));
    }
    if let [(few, quick, small), .., (many, slow, large)] = results[..] {
        let (factor, memory) = (many as f64 / few as f64, large / small);
        let time = slow.controller / quick.controller;
        let result = format!(
            "{time:.1} times the time (bare client {:.1}), {:.1} times the controller's processor time, {memory:.1} times the memory",
            slow.bare / quick.bare,
            slow.busy / quick.busy,
        );
        report.row(
            &format!("From {few} to {many} jobs"),
            &result,
            &format!("at most {factor} times"),
            time <= factor && memory <= factor,
        );
    }
}

/// Reports the rounds, and gives their mean.
fn compare(report: &mut Report, count: usize, rounds: &[Round]) -> Round {
    let mean = |part: fn(&Round) -> f64| rounds.iter().map(part).sum::<f64>() / rounds.len() as f64;
    let (controller, bare) = (mean(|round| round.controller), mean(|round| round.bare));
    let mut ratios: Vec<_> = rounds
        .iter()
        .map(|round| round.controller / round.bare)
        .collect();
    ratios.sort_by(f64::total_cmp);
    let spread = match ratios[..] {
        [least, .., most] => format!(" (mean of {}, from {least:.2} to {most:.2})", rounds.len()),
        _ => String::new(),
    };
    report.row(
        &format!("Adopting {count} jobs, against a bare client"),
        &format!(
            "{controller:.1} s against {bare:.1} s: {:.2} times{spread}",
            controller / bare
        ),
        "at most 1.25 times",
        controller <= 1.25 * bare,
    );
    Round {
        controller,
        bare,
        busy: mean(|round| round.busy),
    }
}

async fn adopt(count: usize) -> Adopted {
    let rig = Rig::start().await;
    rig.create_all(rig.running_jobs(count)).await;
    let before = rig.requests().await;
    let controller = rig.controller().await;
    let start = Instant::now();
    reach(&controller, "ack_batch_objects", &SYNCED, count).await;
    reach(&controller, "ack_batch_objects", &ADOPTED, count).await;
    let (seconds, calls) = (start.elapsed().as_secs_f64(), rig.batch_calls());
    let after = rig.requests().await;
    Adopted {
        requests: (after.0 - before.0, after.1 - before.1),
        seconds,
        calls,
        rig,
        controller,
    }
}

/// Reports what the backlog cost, and what follows it. Gives the peak memory.
async fn examine(report: &mut Report, adopted: Adopted, count: usize) -> f64 {
    let Adopted {
        rig,
        mut controller,
        requests: (writes, gets),
        calls,
        ..
    } = adopted;
    let each = count as f64;
    let writes = writes / each;
    let result = format!("{writes:.2} writes each, {gets} GETs");
    report.row(
        &format!("Kubernetes requests for {count} adoptions"),
        &result,
        "at most 3 each, no GET",
        writes <= 3.0 && gets < 1.0,
    );
    let result = format!("{calls}: 1 for {:.0} jobs", each / calls as f64);
    report.row(
        &format!("AWS calls for {count} adoptions, polls included"),
        &result,
        "at most 1 for 20",
        calls * 20 <= count,
    );

    at_rest(report, &rig, count, count).await;
    let adopting = peak_memory(controller.pid());
    controller.restart().await;
    reach(&controller, "ack_batch_reconciles_total", &[], 2 * count).await;
    let restarted = peak_memory(controller.pid());
    let finishing = finish_half(report, &rig, &controller, count).await;
    let memory = adopting.max(finishing);
    let result = format!(
        "{adopting:.0} MiB adopting, {restarted:.0} MiB restarting, {finishing:.0} MiB as half of them end"
    );
    report.row(
        &format!("Peak memory with {count} Jobs and their AdoptedResources"),
        &result,
        "under 128 MiB",
        memory < 128.0,
    );
    memory
}

async fn finish_half(report: &mut Report, rig: &Rig, controller: &Controller, count: usize) -> f64 {
    for job in rig.aws.jobs().iter().step_by(2) {
        rig.aws.finish_job(job["jobId"].as_str().expect("an ID"), 0);
    }
    reach(
        controller,
        "ack_batch_jobs",
        &["SUCCEEDED"],
        count.div_ceil(2),
    )
    .await;
    at_rest(report, rig, count, count / 2).await;
    peak_memory(controller.pid())
}

/// The calls to AWS in each of several polls, counted from a quiet moment between two.
pub async fn calls_in_polls(rig: &Rig, polls: u32) -> Vec<usize> {
    let mut calls = usize::MAX;
    while std::mem::replace(&mut calls, rig.batch_calls()) != calls {
        sleep(Duration::from_secs(1)).await;
    }
    let start = Instant::now();
    let mut counts = Vec::new();
    for poll in 1..=polls {
        rig.aws.clear_log();
        tokio::time::sleep_until((start + poll * POLL).into()).await;
        assert!(rig.aws.writes().is_empty(), "a poll wrote to AWS");
        counts.push(rig.batch_calls());
    }
    counts
}

async fn at_rest(report: &mut Report, rig: &Rig, count: usize, unfinished: usize) {
    sleep(POLL).await;
    let before = rig.requests().await.0;
    let calls = calls_in_polls(rig, 3).await.into_iter().max().unwrap_or(0);
    let writes = rig.requests().await.0 - before;
    let most = unfinished.div_ceil(100).min(20);
    report.row(
        &format!(
            "At rest with {count} jobs in {} queues, {unfinished} unfinished",
            QUEUES.len()
        ),
        &format!("{calls} calls a poll, {writes} writes"),
        &format!("at most {most} calls, no write"),
        (1..=most).contains(&calls) && writes < 1.0,
    );
}

/// The three writes that no adoption can avoid, with the very objects that the controller made.
async fn with_bare_client(count: usize, [job, request]: &[Value; 2]) -> f64 {
    let rig = Rig::start().await;
    rig.create_all(rig.running_jobs(count)).await;
    let (jobs, requests) = (
        rig.api(GROUP, "Job"),
        rig.api("services.k8s.aws", "AdoptedResource"),
    );
    let adopt = async |number| {
        let name = format!("job-{number}");
        let metadata = json!({"name": name, "annotations": job["metadata"]["annotations"], "finalizers": job["metadata"]["finalizers"]});
        let manifest = json!({"apiVersion": job["apiVersion"], "kind": "Job", "metadata": metadata, "spec": job["spec"]});
        let manifest = serde_json::from_value(manifest).expect("a manifest");
        jobs.create(&PostParams::default(), &manifest)
            .await
            .expect("a created Job");
        for (api, sample) in [(&jobs, job), (&requests, request)] {
            let patch = Patch::Merge(json!({"status": sample["status"]}));
            api.patch_status(&name, &PatchParams::default(), &patch)
                .await
                .expect("a written status");
        }
    };
    let start = Instant::now();
    futures::stream::iter(0..count)
        .for_each_concurrent(CLIENTS, adopt)
        .await;
    start.elapsed().as_secs_f64()
}
