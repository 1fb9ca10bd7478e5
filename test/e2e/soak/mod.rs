//! The fault run: random work on every kind, while everything around the controller fails.
//!
//! `SOAK_SEED` chooses the steps, `SOAK_KILLS` the length, and `SOAK_RATE` the limit on calls to
//! AWS. A seed repeats the steps, but not how they interleave with the controller.
//!
//! Each new leader reconciles every object, and the AdoptionSet lists every queue, so the time of
//! a run grows with the square of its length. A long one is therefore split among consecutive
//! seeds, each with its own cluster and AWS. They mostly wait, so `SOAK_PARALLEL` run at once.

mod capacity;
mod chaos;
mod checks;
mod convergence;
mod item;
pub mod recipes;
mod rewrites;
mod work;

use std::time::{Duration, Instant};

use batch_sim::{Options, Quirks, Simulator};
use futures::{StreamExt, stream};
use lab::Cluster;

use self::capacity::Capacity;
use self::chaos::Chaos;
use self::work::Work;

const KILLS_PER_SEED: u64 = 50;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| {
        text.parse()
            .unwrap_or_else(|_| panic!("{name} must be a number"))
    })
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_promises_hold_through_faults() {
    let (first, kills) = (setting("SOAK_SEED", 1), setting("SOAK_KILLS", 8));
    let seeds = kills.div_ceil(KILLS_PER_SEED);
    let at_once = usize::try_from(setting("SOAK_PARALLEL", 4)).unwrap();
    let broken = stream::iter(first..first + seeds)
        .map(|seed| Box::pin(run(seed, kills.div_ceil(seeds))))
        .buffer_unordered(at_once)
        .collect::<Vec<_>>()
        .await;
    assert_eq!(broken.iter().sum::<usize>(), 0, "promises were broken");
}

/// Prints the promises that were broken, and counts them.
async fn run(seed: u64, kills: u64) -> usize {
    let began = Instant::now();
    let options = Options {
        seed,
        latency: Duration::from_millis(20),
        definition_read_lag: Duration::from_millis(500),
        move_desired_vcpus: true,
        enforce_quotas: false,
        quirks: if seed.is_multiple_of(2) {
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
    let ns = cluster.namespace_named(&format!("soak-{seed}")).await;
    let mut chaos = Chaos::start(&cluster, &aws, &ns, seed, setting("SOAK_RATE", 200)).await;
    let mut work = Work::start(&cluster, &aws, &ns, seed).await;
    let mut capacity = Capacity::start(&cluster, &aws, &ns, seed).await;

    chaos.trouble_aws();
    let mut round = 0;
    while chaos.kills < kills {
        work.steps(7).await;
        capacity.step(round).await;
        chaos.strike(round, &mut work).await;
        round += 1;
    }
    work.finish().await;
    chaos.calm_down().await;
    let (mut broken, of_capacity) = tokio::join!(
        checks::all(&aws, &ns, &chaos, &work.items),
        capacity.check()
    );
    broken.extend(of_capacity);
    for problem in &broken {
        println!("{problem}\n");
    }
    println!(
        "Seed {seed}: {} broken in {} s. {}, {}, {} writes to AWS. {}",
        broken.len(),
        began.elapsed().as_secs(),
        work.summary(),
        capacity.summary(),
        aws.writes().len(),
        chaos.summary()
    );
    broken.len()
}
