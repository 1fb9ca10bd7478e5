//! Reads what may be in a job's way.

use std::fmt::Display;
use std::sync::Arc;

use ack_batch_api::Kind;
use ack_batch_api::arn::short_name;
use ack_batch_api::kinds::job::JobStatus;
use ack_batch_api::selection::Filter;
use ack_batch_aws::{Inspection, Observed, Session};
use serde_json::Value;

use super::findings::{Consumable, Environment, Findings, OtherJob, Place};
use crate::{Account, JobObject, Name, Namespace};

/// Each takes a call.
const MOST_RIVALS: usize = 10;

pub(super) struct Gatherer<'a> {
    namespace: &'a Namespace,
    object: &'a JobObject,
    found: Findings,
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The kind of a queue's environments, and the field of its spec that lists them.
fn environments_for(kind: Kind) -> (Kind, &'static str) {
    match kind {
        Kind::ServiceJob => (Kind::ServiceEnvironment, "serviceEnvironment"),
        _ => (Kind::ComputeEnvironment, "computeEnvironment"),
    }
}

fn environment_names(kind: Kind, queue: &Value) -> Vec<String> {
    let (_, field) = environments_for(kind);
    let order = items(&queue[format!("{field}Order")]);
    let names = order.filter_map(|it| it[field].as_str().map(short_name));
    names.map(str::to_owned).collect()
}

fn environment(name: &str, spec: &Value, status: &Value) -> Environment {
    let reason = status["statusReason"]
        .as_str()
        .unwrap_or("AWS gives no reason");
    Environment {
        name: name.to_owned(),
        is_disabled: status["state"] == "DISABLED",
        invalid: (status["status"] == "INVALID").then(|| reason.to_owned()),
        max_vcpus: spec["computeResources"]["maxvCPUs"].as_f64(),
        desired_vcpus: None,
    }
}

fn other_job(job: &Observed) -> OtherJob {
    OtherJob {
        name: format!("{} {}", job.name, job.key),
        job: JobStatus::of(&job.details),
    }
}

impl<'a> Gatherer<'a> {
    pub async fn run(
        namespace: &'a Namespace,
        object: &'a JobObject,
        account: Option<&Account>,
    ) -> Findings {
        let mut gatherer = Self {
            namespace,
            object,
            found: Findings {
                job: object.job.clone(),
                ..Findings::default()
            },
        };
        let id = object.job.job_id.as_deref().unwrap_or_default();
        let live = match account {
            Some(account) => gatherer
                .or_gap(account.batch.inspect(object.kind, id).await)
                .flatten(),
            None => None,
        };
        match account.zip(live) {
            Some((account, live)) => gatherer.ask_aws(&account.batch, &live).await,
            None => gatherer.ask_cluster().await,
        }
        gatherer.found
    }

    fn or_gap<T>(&mut self, read: Result<T, impl Display>) -> Option<T> {
        let gap = |error| format!("Not checked: {error:#}");
        read.map_err(|error| self.found.gaps.push(gap(error))).ok()
    }

    async fn ask_aws(&mut self, aws: &Arc<Session>, live: &Inspection) {
        let (kept, job) = (&self.object.job, &live.observed);
        self.found.job = JobStatus {
            runnable_since: kept.runnable_since.clone(),
            blocked_reason: kept.blocked_reason.clone(),
            failed_children: kept.failed_children.clone(),
            ..JobStatus::of(&job.details)
        };
        let status = self.found.job.clone();
        if status.array_size().is_some()
            && (status.children_in("FAILED") > 0 || status.is("FAILED"))
        {
            let children = self.or_gap(aws.failed_children(&job.key).await);
            self.found.job.failed_children = children.or(status.failed_children.clone());
        }
        let ids = items(&job.spec["dependsOn"]).filter_map(|it| it["jobID"].as_str());
        let ids: Vec<_> = ids.filter(|id| *id != job.key).map(str::to_owned).collect();
        if status.is("PENDING") || status.is("FAILED") {
            let others = self.or_gap(aws.read_all(Kind::Job, &ids).await);
            self.found.dependencies = others.iter().flatten().map(other_job).collect();
            self.found.dependencies.sort_by(|a, b| a.name.cmp(&b.name));
        }
        if let Some(queue) = status.job_queue.as_ref().filter(|_| status.is_runnable()) {
            self.found.vcpus = live.vcpus();
            self.read_place(aws, job, queue).await;
            self.read_environments(aws, queue).await;
            self.read_consumables(aws, live).await;
        }
    }

    async fn read_place(&mut self, aws: &Arc<Session>, job: &Observed, queue: &str) {
        let snapshot = aws
            .queue_snapshot(queue, job.detail("quotaShareName"))
            .await;
        let Some(snapshot) = self.or_gap(snapshot) else {
            return;
        };
        let is_own = |id: &String| *id == job.key || id.split(':').next() == Some(&job.key);
        let head = match snapshot.front.first().filter(|id| !is_own(id)) {
            Some(id) => self.or_gap(aws.read(self.object.kind, id).await),
            None => None,
        };
        self.found.vcpus_in_use = snapshot.vcpus_in_use;
        self.found.place = Some(Place {
            jobs_ahead: snapshot.front.iter().position(is_own),
            shown: snapshot.front.len(),
            head: head.iter().flatten().next().map(other_job),
        });
    }

    async fn read_environments(&mut self, aws: &Arc<Session>, queue: &str) {
        let kind = self.object.kind;
        let queues = aws
            .select_readable(Kind::JobQueue, &Filter::default())
            .await;
        let queues = self.or_gap(queues).map(|it| it.found).unwrap_or_default();
        let Some(own) = queues.iter().find(|it| it.name == queue) else {
            return;
        };
        let mut names = environment_names(kind, &own.spec);
        names.sort();
        for name in &names {
            let found = self.or_gap(aws.read(environments_for(kind).0, name).await);
            for found in found.into_iter().flatten() {
                let mut environment = environment(name, &found.spec, &found.details.into());
                if environment.max_vcpus.is_some() {
                    let desired = self.or_gap(aws.desired_vcpus(name).await).flatten();
                    environment.desired_vcpus = desired.map(f64::from);
                }
                self.found.environments.push(environment);
            }
        }
        let goes_first = |other: &&Observed| {
            other.spec["priority"].as_i64() > own.spec["priority"].as_i64()
                && environment_names(kind, &other.spec)
                    .iter()
                    .any(|it| names.contains(it))
        };
        // Without the right to see its own queue's snapshot, the caller has been told already.
        for rival in queues.iter().filter(goes_first).take(MOST_RIVALS) {
            let snapshot = aws.queue_snapshot(&rival.name, None).await;
            if snapshot.is_ok_and(|it| !it.front.is_empty()) {
                self.found.rival_queues.push(rival.name.clone());
            }
        }
    }

    async fn read_consumables(&mut self, aws: &Arc<Session>, live: &Inspection) {
        for (name, wanted) in live.consumables() {
            let found = self.or_gap(aws.read(Kind::ConsumableResource, &name).await);
            let quantity = |field| found.as_ref()?.first()?.details.get(field)?.as_i64();
            if let Some((available, total)) =
                quantity("availableQuantity").zip(quantity("totalQuantity"))
            {
                let consumable = Consumable {
                    name,
                    wanted,
                    available,
                    total,
                };
                self.found.consumables.push(consumable);
            }
        }
    }

    /// Only this namespace is looked at. A caller who may not read its other objects misses nothing
    /// that was promised, so that is not said.
    async fn ask_cluster(&mut self) {
        let (object, namespace) = (self.object, self.namespace);
        if object.job.is("PENDING") || object.job.is("FAILED") {
            for dependency in items(&object.spec["dependsOn"]) {
                let from = &dependency["jobRef"]["from"];
                let is_near = from["namespace"]
                    .as_str()
                    .is_none_or(|it| it == namespace.name);
                let Some(name) = from["name"].as_str().or(dependency["jobID"].as_str()) else {
                    continue;
                };
                let other = match format!("job/{name}").parse::<Name>() {
                    Ok(name) if is_near && from.is_object() => namespace.get(&name).await.ok(),
                    _ => None,
                };
                self.found.dependencies.push(OtherJob {
                    name: name.to_owned(),
                    job: other.map(|it| it.job).unwrap_or_default(),
                });
            }
        }
        if !object.job.is_runnable() {
            return;
        }
        let (kind, field) = environments_for(object.kind);
        let is_there = |it: &kube::api::DynamicObject| {
            let place = &it.data["status"]["ackResourceMetadata"];
            object
                .status
                .ack_resource_metadata
                .as_ref()
                .is_some_and(|own| {
                    place["region"] == own.region && place["ownerAccountID"] == own.owner_account_id
                })
        };
        let queues = namespace.list(Kind::JobQueue).await.unwrap_or_default();
        let mut queues = queues.iter().filter(|it| is_there(it));
        let queue = object.job.job_queue.as_deref();
        let Some(queue) = queues.find(|it| it.data["status"]["name"].as_str() == queue) else {
            return;
        };
        let queue = &queue.data["spec"];
        let named = environment_names(object.kind, queue);
        let order = items(&queue[format!("{field}Order")]);
        let referred: Vec<_> = order.map(|it| &it[format!("{field}Ref")]["from"]).collect();
        for it in namespace.list(kind).await.unwrap_or_default() {
            let (spec, status) = (&it.data["spec"], &it.data["status"]);
            let name = status["name"].as_str().unwrap_or_default();
            let is_referred = referred.iter().any(|from| {
                from["name"].as_str() == it.metadata.name.as_deref()
                    && from["namespace"]
                        .as_str()
                        .is_none_or(|it| it == namespace.name)
            });
            if is_there(&it) && (is_referred || named.iter().any(|it| it == name)) {
                self.found
                    .environments
                    .push(environment(name, spec, status));
            }
        }
    }
}
