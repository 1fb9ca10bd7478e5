//! An upgrade from the last release to the working tree. `make test-upgrade` builds that release,
//! and runs these.

#![allow(
    clippy::unwrap_used,
    clippy::panic,
    reason = "a test fails by panicking"
)]
#![allow(clippy::wildcard_imports, reason = "every test uses much of `world`")]

#[allow(dead_code, reason = "shared with other test programs")]
#[path = "../e2e/world.rs"]
mod world;

mod after;
mod before;
mod interfaces;
mod recipes;

use std::path::PathBuf;

use batch_sim::{Effect, Fault, Simulator};
use lab::{Cluster, Release, repository_root};
use serde_json::json;

use crate::world::{World, brisk};

/// A file or folder of the last release.
fn released(path: &str) -> PathBuf {
    let path = repository_root().join(".peers/release").join(path);
    assert!(
        path.exists(),
        "{} is missing: run `make test-upgrade`",
        path.display()
    );
    path
}

fn old_release() -> Release {
    Release {
        chart: released("source/helm"),
        ..Release::default()
    }
}

#[tokio::test]
async fn an_upgrade_carries_on_where_the_release_stopped() {
    let cluster = Cluster::start().await;
    let aws = Simulator::start().await.unwrap();
    let ns = cluster.namespace("estate").await;
    let values = json!({"crossplane": {"enabled": true, "namespace": ns.name()}});
    let new = brisk(&cluster, &aws.url()).values(values.clone());
    let old = new.clone().version(&released("ack-batch"), &old_release());

    cluster.install(&old_release(), &values).await;
    let controller = old.start().await;
    let mut world = World {
        aws,
        ns,
        controller,
    };
    before::make_lasting_states(&world).await;
    let old_metrics = all_metrics(&world).await;
    let states = after::states(&world).await;
    before::kill_in_mid_write(&mut world).await;
    world.clear_logs();

    cluster.install(&Release::default(), &values).await;
    world.controller = new.start().await;

    after::only_interrupted_writes_are_made(&world).await;
    after::falls_silent(&mut world).await;
    after::states_are_kept(&world, &states).await;
    let new_metrics = all_metrics(&world).await;
    interfaces::assert_kept(
        &interfaces::metrics(&old_metrics),
        &interfaces::metrics(&new_metrics),
    );
    after::unfinished_work_goes_on(&world).await;
    after::edits_and_deletions_work(&world).await;
    after::no_job_ran_again(&world);
}

/// `--reuse-values` keeps the old chart's defaults, so every value added since is missing.
#[tokio::test]
async fn values_that_the_release_lacks_take_their_defaults() {
    let cluster = Cluster::start().await;
    cluster.install(&old_release(), &json!({})).await;
    let new = Release::default();
    let chart = new.chart.display().to_string();

    let mut manifests = Vec::new();
    for values in ["--reuse-values", "--reset-values"] {
        let upgrade = ["upgrade", &new.name, &chart, "-n", &new.namespace, values];
        cluster.helm(&upgrade).await.succeeded();
        let get = ["get", "manifest", &new.name, "-n", &new.namespace];
        manifests.push(cluster.helm(&get).await.succeeded());
    }
    assert_eq!(manifests[0], manifests[1]);
}

/// The text of `/metrics`, after a throttled call: some metrics have no series until then.
async fn all_metrics(world: &World) -> String {
    let throttle = Fault::on("DescribeServiceEnvironments").effect(Effect::Throttle);
    let throttle = world.aws.inject(throttle.times(1));
    throttle.wait_for_hit().await;
    world.resyncs("ServiceEnvironment", 3).await;
    world.controller.metrics().await
}
