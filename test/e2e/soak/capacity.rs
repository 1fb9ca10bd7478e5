//! Rollouts and refreshes, of two environments that last the whole run, while jobs keep arriving.

use std::time::Duration;

use batch_sim::{ACCOUNT, Scope, Simulator, fixtures};
use lab::{Cluster, Namespace, PATIENCE, eventually_within};
use serde_json::{Value, json};

use super::item::{Item, Origin};
use super::recipes::RECIPES;
use super::rewrites::{replace, restore};
use crate::capacity::{REFRESH, REPLACEMENT, environments, order_of, pool};
use crate::estate::queue_on;
use crate::world::*;

const KIND: &str = "ComputeEnvironment";
/// The blue-green environment, its queue and its jobs.
const ROLLED: &str = "rolled";
const IN_PLACE: &str = "refreshed";
/// In the region of the other work, a search through all the queues would seldom outlast the faults.
const REGION: &str = "eu-west-1";
const GONE: &str = "subnet-gone";

pub struct Capacity<'a> {
    aws: &'a Simulator,
    region: Scope,
    client: kube::Client,
    ns: &'a Namespace,
    rng: fastrand::Rng,
    item: Item,
    /// The subnets of the edits so far that can work, but for those that were reverted.
    subnets: Vec<String>,
    refreshes: usize,
}

impl<'a> Capacity<'a> {
    pub async fn start(
        cluster: &Cluster,
        aws: &'a Simulator,
        ns: &'a Namespace,
        seed: u64,
    ) -> Self {
        let region = aws.at(ACCOUNT, REGION);
        region.delete_subnet(GONE);
        region.create(
            "RegisterJobDefinition",
            fixtures::container_definition("def"),
        );
        region.script_new_jobs(&[(Duration::from_secs(1), "RUNNING")], 0);
        let annotations = [(REPLACEMENT, "blue-green"), (DELETION_POLICY, "delete")];
        let spec = pool("subnet-first");
        for object in [
            annotated(object(KIND, ROLLED, spec.clone()), &annotations),
            object(KIND, IN_PLACE, spec.clone()),
            object("JobQueue", ROLLED, queue_on(ROLLED)),
        ] {
            ns.create(annotated(object, &[("services.k8s.aws/region", REGION)]))
                .await;
        }
        ns.synced("JobQueue", ROLLED).await;
        Self {
            aws,
            region,
            client: cluster.client(),
            ns,
            rng: fastrand::Rng::with_seed(seed),
            item: Item::new(&RECIPES[0], ROLLED.to_owned(), Origin::Created, None, spec),
            subnets: vec!["subnet-first".to_owned()],
            refreshes: 0,
        }
    }

    /// Edits come more slowly than kills, so that many rollouts reach their later steps.
    pub async fn step(&mut self, round: u64) {
        self.region
            .call("SubmitJob", fixtures::job(ROLLED, ROLLED, "def"))
            .unwrap();
        self.finish_jobs(3);
        let value = round.to_string();
        if round.is_multiple_of(3) {
            self.refreshes += 1;
            self.ns.annotate(KIND, IN_PLACE, REFRESH, &*value).await;
        }
        let step = match self.rng.u8(0..24) {
            chance if chance < 2 || round == 0 => {
                self.subnets.push(format!("subnet-{round}"));
                self.apply_last().await;
                "edit"
            }
            2 if self.subnets.len() > 1 => {
                self.subnets.pop();
                self.apply_last().await;
                "revert"
            }
            3 => {
                self.ns
                    .patch(KIND, ROLLED, json!({"spec": pool(GONE)}))
                    .await;
                "invalid edit"
            }
            4 => {
                self.apply_last().await;
                self.ns.annotate(KIND, ROLLED, REFRESH, value).await;
                "refresh"
            }
            5 | 6 if restore(&self.client, self.ns, &mut self.item).await => "restore",
            7 if replace(&self.client, self.ns, &mut self.item).await => "replace",
            _ => return,
        };
        self.item.history.push(step);
    }

    async fn apply_last(&self) {
        let spec = pool(self.subnets.last().unwrap());
        self.ns.patch(KIND, ROLLED, json!({"spec": spec})).await;
    }

    fn jobs(&self, status: &str) -> Vec<Value> {
        let mut jobs = self.region.jobs();
        jobs.retain(|job| job["jobName"] == ROLLED && job["status"] == status);
        jobs
    }

    fn finish_jobs(&self, but_newest: usize) {
        for job in self.jobs("RUNNING").iter().rev().skip(but_newest) {
            self.region.finish_job(text_of(&job["jobId"]), 0);
        }
    }

    /// Waits for the last rollout to end, and describes each broken promise.
    pub async fn check(&self) -> Vec<String> {
        self.apply_last().await;
        let own = || {
            let mut all = environments(&self.region);
            all.retain(|name| name.starts_with(ROLLED));
            all
        };
        eventually_within(2 * PATIENCE, "the last rollout to end", async || {
            self.finish_jobs(0);
            let object = self.ns.get(KIND, ROLLED).await.unwrap();
            let [asked, done] = [
                &object["metadata"]["annotations"][REFRESH],
                &object["status"]["refresh"]["value"],
            ];
            let is_over =
                object["status"]["rollout"].is_null() && (asked.is_null() || asked == done);
            (is_synced(&object) && is_over && own().len() == 1).then_some(())
        })
        .await;
        let left = self.region.call(
            "DescribeComputeEnvironments",
            json!({"computeEnvironments": own()}),
        );
        let left = left.unwrap()["computeEnvironments"][0].take();
        let is_right = left["state"] == "ENABLED"
            && left["computeResources"]["subnets"] == json!([self.subnets.last()]);
        let problems = [
            (!is_right, "the environment that is left is not the spec's"),
            (
                order_of(&self.region, ROLLED) != own(),
                "the queue is elsewhere",
            ),
            (!self.jobs("FAILED").is_empty(), "a job was lost"),
            (
                self.has_deleted_one_in_use(),
                "an environment was deleted under its queue",
            ),
            (
                self.applied("UpdateComputeEnvironment", IN_PLACE) > self.refreshes,
                "a refresh was repeated",
            ),
        ];
        let broken = problems.into_iter().filter(|it| it.0);
        broken
            .map(|it| format!("{} (steps {:?}): {left}", it.1, self.item.history))
            .collect()
    }

    fn applied(&self, operation: &str, name: &str) -> usize {
        let writes = self.aws.writes().into_iter();
        let applied = writes.filter(|it| it.applied && it.operation == operation);
        applied
            .filter(|it| it.body.to_string().contains(name))
            .count()
    }

    /// AWS refuses that, so only the log can tell.
    fn has_deleted_one_in_use(&self) -> bool {
        let mut in_use = json!(format!(
            "arn:aws:batch:{REGION}:{ACCOUNT}:compute-environment/{ROLLED}"
        ));
        self.aws.writes().into_iter().any(|mut write| {
            if write.applied && write.body["jobQueue"] == ROLLED {
                in_use = write.body["computeEnvironmentOrder"][0]["computeEnvironment"].take();
            }
            write.operation == "DeleteComputeEnvironment"
                && write.body["computeEnvironment"] == in_use
        })
    }

    pub fn summary(&self) -> String {
        format!(
            "{} successors, {} moves of the queue, {} deletions, {} of {} refreshes applied in place",
            self.applied("CreateComputeEnvironment", ROLLED) - 1,
            self.applied("UpdateJobQueue", ROLLED),
            self.applied("DeleteComputeEnvironment", ROLLED),
            self.applied("UpdateComputeEnvironment", IN_PLACE),
            self.refreshes
        )
    }
}
