//! Two replicas, of which the leader fails.

use std::time::Duration;

use batch_sim::{Effect, Fault, Simulator};
use lab::{Cluster, Controller, Namespace, eventually};
use serde_json::{Value, json};

use crate::jobs::job;
use crate::world::*;

const JOBS: usize = 30;

struct Pair {
    aws: Simulator,
    ns: Namespace,
    leader: Controller,
    standby: Controller,
}

async fn leads(controller: &Controller) -> bool {
    metric(&controller.metrics().await, "ack_batch_leader", "") == 1
}

impl Pair {
    async fn start(calls_a_second: u32) -> Self {
        let (cluster, aws) = (Cluster::shared(), Simulator::start().await.unwrap());
        let ns = cluster.namespace("pair").await;
        let values = json!({
            "crds": {"install": false, "installShared": false},
            "deployment": {"replicas": 2},
            "leaderElection": {"enabled": true},
            "installScope": "namespace",
            "aws": {"max_requests_per_second": calls_a_second},
            "reconcile": {"defaultMaxConcurrentSyncs": 4},
        });
        cluster
            .install_chart("ack", ns.name(), values.clone())
            .await;
        let replica = brisk(cluster, &aws.url())
            .release("ack", ns.name())
            .values(values);
        let leader = replica.clone().start().await;
        eventually("a leader", async || leads(&leader).await.then_some(())).await;
        // Starting waits for /readyz, so a standby is ready too.
        let standby = replica.start().await;
        assert!(!leads(&standby).await);
        Self {
            aws,
            ns,
            leader,
            standby,
        }
    }

    /// Returns while the leader has calls in flight, and more jobs to submit.
    async fn submitting(calls_a_second: u32) -> Self {
        let pair = Self::start(calls_a_second).await;
        let (aws, ns) = (&pair.aws, &pair.ns);
        seed(aws);
        let slow = aws.inject(
            Fault::on("SubmitJob")
                .after(3)
                .times(8)
                .effect(Effect::SlowReply(Duration::from_secs(2))),
        );
        futures::future::join_all((0..JOBS).map(|number| ns.create(job(&format!("job-{number}")))))
            .await;
        slow.wait_for_hits(2).await;
        pair
    }

    async fn assert_each_job_ran_once(&self) {
        for number in 0..JOBS {
            self.ns.synced("Job", &format!("job-{number}")).await;
        }
        assert!(leads(&self.standby).await);
        assert_eq!(
            (self.aws.count("SubmitJob"), self.aws.jobs().len()),
            (JOBS, JOBS)
        );
    }
}

#[tokio::test]
async fn a_killed_leader_loses_nothing() {
    let mut pair = Pair::submitting(200).await;
    pair.leader.kill();
    pair.assert_each_job_ran_once().await;
}

#[tokio::test]
async fn a_leader_that_is_cut_off_stops_before_the_next_starts() {
    let mut pair = Pair::submitting(200).await;
    pair.leader.proxy().freeze();
    eventually("a new leader", async || {
        leads(&pair.standby).await.then_some(())
    })
    .await;
    assert!(!pair.leader.is_running());
    assert!(
        pair.leader
            .logs()
            .contains("could not renew the Lease in time")
    );
    pair.assert_each_job_ran_once().await;
}

#[tokio::test]
async fn a_leader_that_wakes_from_a_stall_writes_no_more() {
    // At this rate, some calls have their intent recorded and still wait for their turn.
    let mut pair = Pair::submitting(4).await;
    pair.leader.signal("STOP");
    pair.assert_each_job_ran_once().await;
    pair.leader.signal("CONT");
    assert!(!pair.leader.wait_for_exit().await.success());
    pair.assert_each_job_ran_once().await;
}

#[tokio::test]
async fn sigterm_finishes_the_calls_in_flight_and_hands_over() {
    let mut pair = Pair::submitting(200).await;
    let holder = async || pair.ns.list("Lease").await[0]["spec"]["holderIdentity"].take();
    let first = holder().await;
    assert!(pair.leader.terminate().await.success());
    assert_ne!(holder().await, first);
    pair.assert_each_job_ran_once().await;
    // No submission was left unclear, so none had to be searched for.
    assert_eq!(pair.aws.count("ListJobs"), 0);
}

#[tokio::test]
async fn a_new_leader_waits_until_its_cache_has_every_claim() {
    const KIND: &str = "SchedulingPolicy";
    let mut pair = Pair::start(200).await;
    let (ns, standby) = (&pair.ns, &pair.standby);
    let proxy = standby.proxy();
    proxy.delay_watches_of("schedulingpolicies", Duration::from_hours(1));
    ns.create(object(KIND, "claim", Value::Null)).await;
    ns.synced(KIND, "claim").await;
    proxy.clear_log();
    assert!(pair.leader.terminate().await.success());

    // Its kind's watch is not delayed, so only the wait keeps it from being reconciled.
    let spec = json!({"totalQuantity": 1});
    ns.create(object("ConsumableResource", "next", spec)).await;
    eventually("a second check of the cache", async || {
        let mut lists = proxy.requests();
        lists.retain(|it| it.path.ends_with("/schedulingpolicies") && !it.is_watch());
        (lists.len() >= 2).then_some(())
    })
    .await;
    assert_eq!(pair.aws.count("CreateConsumableResource"), 0);
    proxy.delay_watches(Duration::ZERO);
    ns.synced("ConsumableResource", "next").await;
}
