//! Two replicas, and all that goes wrong around them.

use std::collections::BTreeMap;
use std::time::Duration;

use batch_sim::{Effect, Fault, FaultHandle, Simulator};
use lab::{Cluster, Controller, Namespace, eventually};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::work::Work;
use crate::world::{brisk, metric, object};

/// Longer than anything here hides or delays a write, as the default is for AWS.
pub const SETTLE_SECONDS: u64 = 6;

pub struct Chaos<'a> {
    cluster: &'a Cluster,
    aws: &'a Simulator,
    ns: &'a Namespace,
    replicas: [Controller; 2],
    rng: fastrand::Rng,
    faults: Vec<FaultHandle>,
    tally: BTreeMap<&'static str, u32>,
    pub kills: u64,
}

impl<'a> Chaos<'a> {
    pub async fn start(
        cluster: &'a Cluster,
        aws: &'a Simulator,
        ns: &'a Namespace,
        seed: u64,
        calls_a_second: u64,
    ) -> Self {
        let values = json!({
            "deployment": {"replicas": 2},
            "leaderElection": {"enabled": true},
            "submitSettleSeconds": SETTLE_SECONDS,
            "jobPollSeconds": 2,
            "aws": {"max_requests_per_second": calls_a_second},
            "crossplane": {"enabled": true, "namespace": ns.name()},
            "reconcile": {"defaultResyncPeriod": 10},
        });
        cluster
            .install_chart("ack", ns.name(), values.clone())
            .await;
        // Odd seeds run under a TenantPolicy, which must refuse nothing that it allows.
        if !seed.is_multiple_of(2) {
            let kinds = ack_batch_api::tenant_policy::kinds().into_iter();
            let all: Value = kinds.map(|kind| (kind, json!(["*"]))).collect();
            let spec = json!({"namespaceSelector": {"names": []}, "manage": all, "adoptJobsFrom": ["*"], "roles": ["*"]});
            ns.create(object("TenantPolicy", "all", spec)).await;
        }
        let replica = brisk(cluster, &aws.url())
            .release("ack", ns.name())
            .values(values);
        Self {
            cluster,
            aws,
            ns,
            replicas: [replica.clone().start().await, replica.start().await],
            rng: fastrand::Rng::with_seed(!seed),
            faults: Vec::new(),
            tally: BTreeMap::new(),
            kills: 0,
        }
    }

    pub fn trouble_aws(&mut self) {
        let second = Duration::from_secs(1);
        for (fault, chance, effect) in [
            (Fault::on_any(), 0.03, Effect::Throttle),
            (Fault::on_any(), 0.03, Effect::ServerError),
            (Fault::on_any(), 0.03, Effect::Delay(second)),
            (
                Fault::on_any(),
                0.01,
                Effect::Foreign(404, "Not Found".to_owned()),
            ),
            (Fault::on_any(), 0.01, Effect::Foreign(200, String::new())),
            (Fault::on_any(), 0.005, Effect::HangBefore),
            (Fault::on_any_write(), 0.06, Effect::LostReply),
            (Fault::on_any_write(), 0.06, Effect::ServerErrorAfterApply),
            (Fault::on_any_write(), 0.06, Effect::SlowReply(second)),
            (Fault::on_any_write(), 0.02, Effect::HangAfter),
        ] {
            self.faults
                .push(self.aws.inject(fault.probability(chance).effect(effect)));
        }
    }

    /// Restarts whichever replica has exited, as its pod would be, and finds the leader.
    async fn leader(&mut self) -> usize {
        let replicas = &mut self.replicas;
        eventually("a leader", async || {
            for (index, replica) in replicas.iter_mut().enumerate() {
                if !replica.is_running() {
                    replica.restart().await;
                }
                if replica
                    .try_metrics()
                    .await
                    .is_some_and(|text| metric(&text, "ack_batch_leader", "") == 1)
                {
                    return Some(index);
                }
            }
            None
        })
        .await
    }

    /// Every twelve rounds hold each kind of blow; only their timing is left to chance.
    pub async fn strike(&mut self, round: u64, work: &mut Work<'_>) {
        let leader = self.leader().await;
        let pause = self.rng.u64(0..2500);
        let early = self.rng.u64(0..=pause);
        sleep(Duration::from_millis(early)).await;
        work.interfere().await;
        sleep(Duration::from_millis(pause - early)).await;
        let blow = match round % 12 {
            1 => {
                self.replicas
                    .iter()
                    .for_each(|replica| replica.proxy().expire_watches());
                "expired watches"
            }
            3 => {
                self.replicas[leader].terminate().await;
                "hand-overs"
            }
            5 if round % 48 == 5 => {
                self.cluster.restart_api_server().await;
                "API server restarts"
            }
            7 => {
                self.replicas
                    .iter()
                    .for_each(|replica| replica.proxy().delay_watches(Duration::from_secs(1)));
                self.aws.hide_new_jobs(true);
                sleep(Duration::from_secs(1)).await;
                self.aws.hide_new_jobs(false);
                "spells of lag"
            }
            turn => {
                // Two in three kills come just when Kubernetes or AWS has applied a write.
                if turn % 2 == 0 && self.catch_a_write(leader, turn, work).await {
                    *self.tally.entry("kills in mid-write").or_default() += 1;
                }
                work.interfere().await;
                self.kill(leader, round % 48 == 23, work).await;
                "kills"
            }
        };
        if round % 12 == 10 {
            self.replicas
                .iter()
                .for_each(|replica| replica.proxy().delay_watches(Duration::ZERO));
        }
        *self.tally.entry(blow).or_default() += 1;
    }

    /// Withholds the reply to a write, and says whether one came. The user acts once the trap is
    /// set, so that there are writes to catch.
    async fn catch_a_write(&mut self, leader: usize, turn: u64, work: &mut Work<'_>) -> bool {
        let moment = Duration::from_secs(2);
        if turn.is_multiple_of(4) {
            let proxy = self.replicas[leader].proxy();
            let frozen = proxy.freeze_after_write(self.rng.usize(1..6));
            work.steps(4).await;
            return timeout(moment, frozen).await.is_ok();
        }
        // SubmitJob is a small share of the writes, and the one that must never be repeated.
        let submits = turn == 2;
        let fault = if submits {
            Fault::on("SubmitJob")
        } else {
            Fault::on_any_write()
        };
        let hang = self.aws.inject(fault.times(1).effect(Effect::HangAfter));
        if submits {
            work.add_job().await;
        } else {
            work.steps(4).await;
        }
        let caught = timeout(moment, hang.wait_for_hit()).await.is_ok();
        hang.remove();
        caught
    }

    async fn kill(&mut self, leader: usize, let_lease_expire: bool, work: &mut Work<'_>) {
        self.replicas[leader].kill();
        self.replicas[leader].proxy().reconnect();
        self.kills += 1;
        // Nobody leads until the Lease is vacated.
        work.interfere().await;
        // The holder is dead for certain, so mostly its fifteen seconds are not waited out.
        if !let_lease_expire {
            let vacate = json!({"spec": {"holderIdentity": null}});
            let lease = format!("ack-ack-batch.{}", self.ns);
            self.ns.patch("Lease", &lease, vacate).await;
        }
        self.replicas[leader].restart().await;
    }

    /// Ends the faults. The controller is not helped in any other way.
    pub async fn calm_down(&mut self) {
        self.aws.clear_faults();
        self.replicas
            .iter()
            .for_each(|replica| replica.proxy().delay_watches(Duration::ZERO));
        self.leader().await;
        for replica in &self.replicas {
            assert!(!replica.logs().contains("panicked"));
        }
    }

    /// Both replicas' log lines that hold `name`. Each starts with its time, so they sort.
    pub fn log_about(&self, name: &str) -> String {
        let logs = self.replicas.each_ref().map(Controller::logs).concat();
        let mut lines: Vec<_> = logs.lines().filter(|line| line.contains(name)).collect();
        lines.sort_unstable();
        lines.join("\n")
    }

    pub fn summary(&self) -> String {
        let faults: usize = self.faults.iter().map(FaultHandle::hits).sum();
        format!("{faults} AWS faults, {:?}", self.tally)
    }
}
