//! One job in all the detail that the commands need, which is more than the controller keeps.

use std::sync::Arc;

use ack_batch_api::Kind;
use serde_json::Value;

use super::job::observe;
use super::job_overrides::{items, overrides};
use super::job_status::target_nodes;
use crate::client::call;
use crate::{Error, Observed, Session, short_name};

pub struct Inspection {
    pub observed: Observed,
    /// The description as AWS sent it. A service job has none.
    reply: Value,
}

impl Session {
    /// Nothing if AWS does not have the job.
    pub async fn inspect(
        self: &Arc<Self>,
        kind: Kind,
        id: &str,
    ) -> Result<Option<Inspection>, Error> {
        if kind != Kind::Job {
            let observed = self.read(kind, id).await?.pop();
            let reply = Value::Null;
            return Ok(observed.map(|observed| Inspection { observed, reply }));
        }
        // A node's log options are its parent's.
        let parent = id.split_once('#').map(|(parent, _)| parent);
        let ids = [id].into_iter().chain(parent).map(str::to_owned).collect();
        let request = self.batch.describe_jobs().set_jobs(Some(ids));
        let reply = call!(self, "DescribeJobs", request, true);
        let jobs = reply.parsed?.jobs.unwrap_or_default();
        let find = |id| jobs.iter().find(|job| job.job_id() == Some(id));
        let Some(mut job) = find(id).cloned() else {
            return Ok(None);
        };
        if let Some(parent) = parent.and_then(find) {
            job.node_properties.clone_from(&parent.node_properties);
        }
        let reply = items(&reply.body["jobs"])
            .iter()
            .find(|it| it["jobId"] == id);
        let reply = reply.cloned().unwrap_or_default();
        Ok(observe(self, job).map(|observed| Inspection { observed, reply }))
    }

    /// The fields of a spec that make its definition run as the job ran. Nothing if that revision is
    /// no longer ACTIVE.
    pub async fn overrides_of(&self, job: &Inspection) -> Result<Option<Value>, Error> {
        let arn = job.reply["jobDefinition"].as_str().unwrap_or_default();
        let request = self.batch.describe_job_definitions().job_definitions(arn);
        let reply = call!(self, "DescribeJobDefinitions", request, true);
        let active = |it: &Value| (it["status"] == "ACTIVE").then(|| it.clone());
        let definition = reply.items("jobDefinitions", active)?.pop();
        Ok(definition.map(|definition| overrides(&job.reply, &definition)))
    }
}

impl Inspection {
    /// The vCPUs that must be free at once, for the job or for one child of it.
    pub fn vcpus(&self) -> Option<f64> {
        Some(vcpus(&self.reply)).filter(|count| *count > 0.0)
    }

    /// Each consumable resource that the job asks for, by name, and how much of it.
    pub fn consumables(&self) -> Vec<(String, i64)> {
        let wanted = items(&self.reply["consumableResourceProperties"]["consumableResourceList"]);
        let one = |it: &Value| {
            let name = short_name(it["consumableResource"].as_str()?);
            Some((name.to_owned(), it["quantity"].as_i64()?))
        };
        wanted.iter().filter_map(one).collect()
    }
}

/// Of a job, or of one node of a range.
fn vcpus(job: &Value) -> f64 {
    let nodes = &job["nodeProperties"];
    if let Some(count) = nodes["numNodes"].as_i64() {
        let range_of = |node| {
            let covers = |range: &&Value| {
                target_nodes(range["targetNodes"].as_str().unwrap_or(":")).contains(&node)
            };
            items(&nodes["nodeRangeProperties"]).iter().rfind(covers)
        };
        let indexes = 0..count.try_into().unwrap_or(0);
        return indexes.filter_map(range_of).map(vcpus).sum();
    }
    let tasks = items(&job["ecsProperties"]["taskProperties"]).iter();
    let holders = tasks.chain([&job["eksProperties"]["podProperties"]]);
    let containers = holders.flat_map(|it| items(&it["containers"]));
    let of_one = |container: &Value| {
        let mut needs = items(&container["resourceRequirements"]).iter();
        let on_ecs = needs.find(|it| it["type"] == "VCPU").map(|it| &it["value"]);
        let in_pod = ["requests", "limits"].map(|it| &container["resources"][it]["cpu"]);
        let stated = on_ecs.into_iter().chain(in_pod).find_map(Value::as_str);
        let stated = stated.and_then(|text| text.parse().ok());
        stated.or(container["vcpus"].as_f64())
    };
    containers
        .chain([&job["container"]])
        .filter_map(of_one)
        .sum()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn vcpus_are_counted_wherever_a_job_states_them() {
        let one = |count| json!({"resourceRequirements": [{"type": "MEMORY", "value": "9"}, {"type": "VCPU", "value": count}]});
        let pod = json!({"containers": [{"resources": {"limits": {"cpu": "2"}}}, {"resources": {"requests": {"cpu": "0.5"}, "limits": {"cpu": "4"}}}]});
        let ranges = json!([{"targetNodes": "0:", "container": one("4")}, {"targetNodes": "2", "container": one("1")}]);
        for (job, expected) in [
            (json!({"container": one("0.25")}), "0.25"),
            (json!({"container": {"vcpus": 3}}), "3"),
            (
                json!({"ecsProperties": {"taskProperties": [{"containers": [one("1"), one("2")]}]}}),
                "3",
            ),
            (json!({"eksProperties": {"podProperties": pod}}), "2.5"),
            (
                json!({"nodeProperties": {"numNodes": 3, "nodeRangeProperties": ranges}}),
                "9",
            ),
        ] {
            assert_eq!(vcpus(&job).to_string(), expected, "{job}");
        }
    }
}
