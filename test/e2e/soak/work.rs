//! What users do during the run, and a record of what they asked for.

use std::time::Duration;

use batch_sim::Simulator;
use lab::Namespace;
use serde_json::{Value, json};

use super::recipes::{RECIPES, Recipe};
use crate::estate::{fargate, queue_on};
use crate::newer_kinds::seed_sagemaker;
use crate::world::*;

/// The kind by which the lab knows Crossplane's Job.
const FRONT: &str = "CrossplaneJob";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Created,
    AdoptedByRequest,
    AdoptedByAnnotation,
    /// Made outside, under a name that the AdoptionSet matches.
    AdoptedBySet,
    /// A job that is submitted through Crossplane's API.
    Crossplane,
    /// Declared under a name that somebody else's resource has, with no right to it.
    Squatting,
}

pub struct Item {
    pub recipe: &'static Recipe,
    /// The object's and the resource's. No name is used twice.
    pub name: String,
    pub origin: Origin,
    /// Whether deleting the object is to delete the resource.
    pub deletes: bool,
    pub last_edit: Option<u32>,
    pub deleted: bool,
}

impl Item {
    /// The kind of the object that its user made.
    pub fn kind(&self) -> &'static str {
        match self.origin {
            Origin::Crossplane => FRONT,
            _ => self.recipe.kind,
        }
    }

    pub fn is_created(&self) -> bool {
        matches!(self.origin, Origin::Created | Origin::Crossplane)
    }
}

pub struct Work<'a> {
    aws: &'a Simulator,
    ns: &'a Namespace,
    rng: fastrand::Rng,
    edits: u32,
    pub items: Vec<Item>,
}

impl<'a> Work<'a> {
    pub async fn start(aws: &'a Simulator, ns: &'a Namespace, seed: u64) -> Self {
        crate::world::seed(aws);
        seed_sagemaker(aws);
        ns.adopt("JobQueue", "training", json!({"nameOrID": "training"}))
            .await;
        aws.script_new_jobs(&[(Duration::from_secs(1), "RUNNING")], 0);
        ns.create(object("ComputeEnvironment", "home", fargate()))
            .await;
        ns.create(object("JobQueue", "home", queue_on("home")))
            .await;
        ns.synced("JobQueue", "home").await;
        let kinds: Vec<_> = RECIPES.iter().map(|recipe| recipe.kind).collect();
        let statuses = ["SUBMITTED", "RUNNABLE", "RUNNING", "SUCCEEDED"];
        let wanted = json!({"name": "set*", "jobStatuses": statuses});
        let spec = json!({"kinds": kinds, "match": wanted, "intervalSeconds": 3});
        ns.create(object("AdoptionSet", "all", spec)).await;
        Self {
            aws,
            ns,
            rng: fastrand::Rng::with_seed(seed),
            edits: 100,
            items: Vec::new(),
        }
    }

    pub async fn step(&mut self) {
        let (action, pick) = (self.rng.u8(0..10), self.rng.usize(0..12));
        // Most jobs never end by themselves, so that one that should have been terminated shows.
        if action == 0
            && let Some(job) = self
                .aws
                .jobs()
                .iter()
                .rfind(|job| job["status"] == "RUNNING")
        {
            self.aws.finish_job(text_of(&job["jobId"]), 0);
        }
        // The newest items are picked, so that steps fall on what is still in progress.
        let live = self
            .items
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, item)| !item.deleted && item.origin != Origin::AdoptedBySet);
        match live.map(|(index, _)| index).nth(pick) {
            Some(index) if action >= 4 => self.change(index, action >= 7).await,
            _ => self.add().await,
        }
    }

    async fn add(&mut self) {
        // Definitions and jobs are where a repeated call does harm, so they come up more often.
        let weighted = RECIPES
            .iter()
            .chain(RECIPES.iter().filter(|recipe| recipe.kind.contains("Job")));
        let recipe = self.rng.choice(weighted.collect::<Vec<_>>()).unwrap();
        let origin = match self.rng.u8(0..11) {
            0 | 1 => Origin::AdoptedByRequest,
            2 => Origin::AdoptedByAnnotation,
            3 if !recipe.prefix.is_empty() => Origin::Squatting,
            4 => Origin::AdoptedBySet,
            5..8 if recipe.kind == "Job" => Origin::Crossplane,
            _ => Origin::Created,
        };
        let prefix = if origin == Origin::AdoptedBySet {
            "set"
        } else {
            "n"
        };
        let (kind, name) = (recipe.kind, format!("{prefix}{}x", self.items.len()));
        let is_created = matches!(origin, Origin::Created | Origin::Crossplane);
        let policy = self
            .rng
            .choice([None, None, Some("delete"), Some("retain")])
            .unwrap();
        let mut annotations = Vec::from_iter(policy.map(|policy| (DELETION_POLICY, policy)));
        let arn = (!is_created).then(|| {
            let (operation, body) = (recipe.outside)(&name);
            self.aws.create(operation, body)
        });
        let identifiers = json!({"arn": arn});
        let fields = identifiers.to_string();
        let manifest = match origin {
            Origin::Created | Origin::Squatting => {
                annotated(object(kind, &name, (recipe.spec)()), &annotations)
            }
            Origin::AdoptedBySet => Value::Null,
            Origin::Crossplane => {
                let parameters = json!({"region": lab::REGION, "jobQueueRef": {"name": "home"}, "jobDefinition": "def"});
                let policy = if policy == Some("retain") {
                    "Orphan"
                } else {
                    "Delete"
                };
                object(
                    FRONT,
                    &name,
                    json!({"forProvider": parameters, "deletionPolicy": policy}),
                )
            }
            Origin::AdoptedByAnnotation => {
                annotations.extend([(ADOPTION_POLICY, "adopt"), (ADOPTION_FIELDS, &fields)]);
                annotated(object(kind, &name, Value::Null), &annotations)
            }
            Origin::AdoptedByRequest => {
                let mut asked = request(kind, &name, identifiers);
                asked["spec"]["kubernetes"] =
                    annotated(asked["spec"]["kubernetes"].take(), &annotations);
                asked
            }
        };
        if !manifest.is_null() {
            self.ns.create(manifest).await;
        }
        let deletes =
            origin != Origin::Squatting && policy.map_or(is_created, |policy| policy == "delete");
        self.items.push(Item {
            recipe,
            name,
            origin,
            deletes,
            last_edit: None,
            deleted: false,
        });
    }

    async fn change(&mut self, index: usize, delete: bool) {
        let Item {
            recipe,
            name,
            origin,
            ..
        } = &self.items[index];
        let kind = self.items[index].kind();
        // A user waits for an adoption before going on.
        let ready = match origin {
            Origin::AdoptedByRequest => self
                .ns
                .get("AdoptedResource", name)
                .await
                .is_some_and(|it| holds(&it, "ACK.Adopted")),
            Origin::AdoptedByAnnotation => self
                .ns
                .get(kind, name)
                .await
                .is_some_and(|it| it["metadata"]["annotations"][ADOPTED] == "true"),
            _ => true,
        };
        if ready && delete {
            self.ns.delete(kind, name).await;
            self.items[index].deleted = true;
        } else if ready {
            self.edits += 1;
            let edit = (recipe.edit)(self.edits).0;
            let spec = if kind == FRONT {
                json!({"forProvider": edit})
            } else {
                edit
            };
            self.ns.patch(kind, name, json!({"spec": spec})).await;
            self.items[index].last_edit = Some(self.edits);
        }
    }
}
