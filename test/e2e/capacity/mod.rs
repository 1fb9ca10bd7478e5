//! Changing capacity: refreshes, and blue-green rollouts.

mod finding;
mod refresh;
mod rollout;
mod turning_back;

use batch_sim::{Options, fixtures};
use serde_json::{Value, json};

use crate::estate::queue_on;
use crate::world::*;

pub const REFRESH: &str = "batch.services.k8s.aws/refresh";
pub const REPLACEMENT: &str = "batch.services.k8s.aws/replacement";
const KIND: &str = "ComputeEnvironment";

/// An EC2 environment whose instances AWS can replace.
pub fn pool(subnet: &str) -> Value {
    json!({"computeResources": {
        "type": "EC2", "allocationStrategy": "BEST_FIT_PROGRESSIVE", "maxvCPUs": 8, "instanceTypes": ["m5"],
        "instanceRole": "node", "subnets": [subnet], "securityGroupIDs": ["sg-a"],
    }})
}

/// A world in which the queue `main` refers to the environment `pool`, and the definition `def` exists.
async fn with_environment(environment: Value) -> World {
    // Each step of a rollout waits for as long as AWS may take to show the last.
    let world = World::start_with(Options::default(), json!({"submitSettleSeconds": 1})).await;
    let definition = fixtures::container_definition("def");
    world.aws.create("RegisterJobDefinition", definition);
    world.ns.create(environment).await;
    let queue = object("JobQueue", "main", queue_on("pool"));
    world.ns.create(queue).await;
    world.ns.synced("JobQueue", "main").await;
    world.clear_logs();
    world
}

fn blue_green(spec: Value) -> Value {
    annotated(object(KIND, "pool", spec), &[(REPLACEMENT, "blue-green")])
}

/// The names of the environments that AWS has.
pub fn environments(aws: &batch_sim::Scope) -> Vec<String> {
    let all = aws.live_resources();
    let all = all.iter().filter(|it| it.contains(":compute-environment/"));
    all.map(|it| last_segment(it).to_owned()).collect()
}

/// The names of a queue's environments, in their order.
pub fn order_of(aws: &batch_sim::Scope, queue: &str) -> Vec<String> {
    let found = aws.call("DescribeJobQueues", json!({"jobQueues": [queue]}));
    let mut order = items(&found.unwrap()["jobQueues"][0]["computeEnvironmentOrder"]).to_vec();
    order.sort_by_key(|entry| entry["order"].as_i64());
    let name = |entry: &Value| last_segment(text_of(&entry["computeEnvironment"])).to_owned();
    order.iter().map(name).collect()
}

impl World {
    fn environment(&self, name: &str) -> Value {
        let arn = arn(&format!("compute-environment/{name}"));
        self.aws.describe(&arn).unwrap()
    }

    /// Starts a job on the first environment of `main`.
    fn run_job(&self, definition: &str) -> String {
        let job = self
            .aws
            .create("SubmitJob", fixtures::job("job", "main", definition));
        self.aws.set_job_status(&job, "RUNNING");
        job
    }

    async fn move_to(&self, subnet: &str) {
        self.ns
            .patch(KIND, "pool", json!({"spec": pool(subnet)}))
            .await;
    }

    /// Waits until the object is Ready, and so many jobs are left on the way to the environment that is given.
    async fn drains(&self, jobs: u32) -> String {
        let is_draining =
            |it: &Value| is_synced(it) && it["status"]["rollout"]["remainingJobs"] == jobs;
        let object = self
            .ns
            .wait_for(KIND, "pool", "draining", is_draining)
            .await;
        text_of(&object["status"]["rollout"]["to"]).to_owned()
    }

    /// Waits until the object is Ready and has no rollout, and gives the name of its environment.
    async fn comes_to_rest(&self) -> String {
        let is_over = |it: &Value| is_synced(it) && it["status"]["rollout"].is_null();
        let object = self.ns.wait_for(KIND, "pool", "at rest", is_over).await;
        last_segment(text_of(&object["status"]["ackResourceMetadata"]["arn"])).to_owned()
    }

    /// The same, and it must be AWS's only one, enabled, in this subnet and in the queue.
    async fn ends_in(&self, subnet: &str) -> String {
        let name = self.comes_to_rest().await;
        assert_eq!(environments(&self.aws), [&*name]);
        assert_eq!(order_of(&self.aws, "main"), [&*name]);
        let record = self.environment(&name);
        assert_eq!(record["computeResources"]["subnets"], json!([subnet]));
        assert_eq!(record["state"], "ENABLED");
        assert!(self.aws.jobs().iter().all(|job| job["status"] != "FAILED"));
        name
    }
}
