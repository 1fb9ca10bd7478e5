//! The fault run: random work on every kind, while everything around the controller fails.
//!
//! `SOAK_SEED` chooses the steps, `SOAK_KILLS` the length, and `SOAK_RATE` the limit on calls to
//! AWS. A seed repeats the steps, but not how they interleave with the controller.

mod chaos;
mod checks;
mod recipes;
mod work;

use std::time::Duration;

use batch_sim::{Options, Quirks, Simulator};
use lab::Cluster;

use self::chaos::Chaos;
use self::work::Work;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| {
        text.parse()
            .unwrap_or_else(|_| panic!("{name} must be a number"))
    })
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_promises_hold_through_faults() {
    let (seed, kills) = (setting("SOAK_SEED", 1), setting("SOAK_KILLS", 8));
    let options = Options {
        seed,
        latency: Duration::from_millis(20),
        definition_read_lag: Duration::from_millis(500),
        move_desired_vcpus: true,
        enforce_quotas: false,
        quirks: if seed % 2 == 0 {
            Quirks::opposite()
        } else {
            Quirks::default()
        },
        ..Options::default()
    };
    let (cluster, aws) = (
        Cluster::start().await,
        Simulator::start_with(options).await.unwrap(),
    );
    let ns = cluster.namespace_named("soak").await;
    let mut chaos = Chaos::start(&cluster, &aws, &ns, seed, setting("SOAK_RATE", 200)).await;
    let mut work = Work::start(&aws, &ns, seed).await;

    chaos.trouble_aws();
    let mut round = 0;
    while chaos.kills < kills {
        for _ in 0..8 {
            work.step().await;
        }
        chaos.strike(round).await;
        round += 1;
    }
    chaos.calm_down().await;
    checks::all(&aws, &ns, &work.items).await;
    println!(
        "Seed {seed}: {} resources, {} steps, {} writes to AWS. {}",
        work.items.len(),
        8 * round,
        aws.writes().len(),
        chaos.summary()
    );
}
