//! What users do during the run.

use std::collections::BTreeMap;
use std::time::Duration;

use batch_sim::Simulator;
use lab::{Cluster, Namespace};
use serde_json::{Value, json};

use super::item::{FRONT, Item, Origin};
use super::recipes::{RECIPES, Recipe, prepare};
use super::rewrites::{has_no_record_in_metadata, replace, restore};
use crate::world::*;

/// An edit that is yet to be undone.
struct Undo {
    step: u32,
    patch: Value,
    was_refused: bool,
}

pub struct Work<'a> {
    aws: &'a Simulator,
    client: kube::Client,
    ns: &'a Namespace,
    rng: fastrand::Rng,
    steps: u32,
    edits: u32,
    /// By the index of the item.
    undos: BTreeMap<usize, Undo>,
    pub items: Vec<Item>,
}

impl<'a> Work<'a> {
    pub async fn start(
        cluster: &Cluster,
        aws: &'a Simulator,
        ns: &'a Namespace,
        seed: u64,
    ) -> Self {
        prepare(aws, ns).await;
        aws.script_new_jobs(&[(Duration::from_secs(1), "RUNNING")], 0);
        let kinds: Vec<_> = RECIPES.iter().map(|recipe| recipe.kind).collect();
        let statuses = ["SUBMITTED", "RUNNABLE", "RUNNING", "SUCCEEDED"];
        let wanted = json!({"name": "set*", "jobStatuses": statuses});
        let spec = json!({"kinds": kinds, "match": wanted, "intervalSeconds": 3});
        ns.create(object("AdoptionSet", "all", spec)).await;
        Self {
            aws,
            client: cluster.client(),
            ns,
            rng: fastrand::Rng::with_seed(seed),
            steps: 0,
            edits: 100,
            undos: BTreeMap::new(),
            items: Vec::new(),
        }
    }

    pub async fn steps(&mut self, count: u32) {
        for _ in 0..count {
            self.steps += 1;
            self.undo_until(self.steps).await;
            self.step().await;
        }
    }

    pub async fn finish(&mut self) {
        self.undo_until(u32::MAX).await;
    }

    pub fn summary(&self) -> String {
        let count = |step: &str| {
            let all = self.items.iter().flat_map(|item| &item.history);
            all.filter(|taken| **taken == step).count()
        };
        format!(
            "{} resources, {} steps, {} cancels, {} replaces, {} restores, {} reverts ({} of refused edits)",
            self.items.len(),
            self.steps,
            count("cancel"),
            count("replace"),
            count("restore"),
            count("revert") + count("revert refused"),
            count("revert refused"),
        )
    }

    /// The items that a user may touch, newest first, so that steps fall on what is in progress.
    fn live(&self) -> impl Iterator<Item = usize> {
        let is_live = |item: &Item| !item.deleted && item.origin != Origin::AdoptedBySet;
        (0..self.items.len())
            .rev()
            .filter(move |index| is_live(&self.items[*index]))
    }

    async fn step(&mut self) {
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
        let picked = self.live().nth(pick);
        match picked {
            Some(index) if action % 2 == 0 && self.items[index].can_be_cancelled() => {
                self.cancel(index).await;
            }
            Some(index) if action >= 7 => self.delete(index).await,
            Some(index) if action >= 4 => drop(self.edit(index, false).await),
            _ => self.add_any().await,
        }
    }

    /// Replaces, restores or reverts. Half of the time that hits the object of the latest write to
    /// AWS, whose result the controller may not have recorded yet.
    pub async fn interfere(&mut self) {
        let (action, pick, aims) = (self.rng.u8(0..3), self.rng.usize(0..12), self.rng.bool());
        let latest = aims.then(|| self.aws.writes().pop()).flatten();
        let latest = latest.map(|it| it.body.to_string()).unwrap_or_default();
        let written = |index: &usize| latest.contains(&self.items[*index].name);
        let Some(index) = self.live().find(written).or(self.live().nth(pick)) else {
            return;
        };
        if action == 0 {
            return self.edit_and_revert(index).await;
        }
        let item = &mut self.items[index];
        if awaits_request(self.ns, item).await {
            return;
        }
        if action == 1 && replace(&self.client, self.ns, item).await {
            item.history.push("replace");
        } else if action == 2 && restore(&self.client, self.ns, item).await {
            item.history.push("restore");
        }
    }

    pub async fn add_job(&mut self) {
        let recipe = RECIPES.iter().find(|recipe| recipe.kind == "Job").unwrap();
        self.add(recipe, Origin::Created).await;
    }

    async fn add_any(&mut self) {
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
        self.add(recipe, origin).await;
    }

    async fn add(&mut self, recipe: &'static Recipe, origin: Origin) {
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
            let (operation, mut body) = (recipe.outside)(&name);
            body["tags"] = json!({"team": "outside"});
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
                let bare = self.rng.choice([Value::Null, json!({"name": name})]);
                annotated(object(kind, &name, bare.unwrap()), &annotations)
            }
            Origin::AdoptedByRequest => {
                let mut asked = request(kind, &name, identifiers);
                asked["spec"]["kubernetes"] =
                    annotated(asked["spec"]["kubernetes"].take(), &annotations);
                asked
            }
        };
        let spec = manifest["spec"].clone();
        self.items
            .push(Item::new(recipe, name, origin, policy, spec));
        if !manifest.is_null() {
            self.ns.create(manifest).await;
        }
    }

    /// The object, unless its user is still waiting for the adoption.
    async fn ready(&self, item: &Item) -> Option<Value> {
        if awaits_request(self.ns, item).await {
            return None;
        }
        let object = self.ns.get(item.kind(), &item.name).await.unwrap();
        let mut fields = object["spec"].as_object().into_iter().flatten();
        let is_filled = object["metadata"]["annotations"][ADOPTED] == "true"
            && fields.any(|(field, _)| field != "name");
        (item.origin != Origin::AdoptedByAnnotation || is_filled).then_some(object)
    }

    async fn cancel(&mut self, index: usize) {
        if self.ready(&self.items[index]).await.is_some() {
            let item = &mut self.items[index];
            self.ns
                .annotate(item.kind(), &item.name, CANCEL, "Enough")
                .await;
            item.cancelled = true;
            item.history.push("cancel");
        }
    }

    async fn delete(&mut self, index: usize) {
        let object = self.ready(&self.items[index]).await;
        let item = &mut self.items[index];
        if object.is_some_and(|object| !has_no_record_in_metadata(item, &object)) {
            self.ns.delete(item.kind(), &item.name).await;
            item.deleted = true;
            item.history.push("delete");
            self.undos.remove(&index);
        }
    }

    /// Gives the patch that undoes the edit, if one was made.
    async fn edit(&mut self, index: usize, refused: bool) -> Option<Value> {
        let before = self.ready(&self.items[index]).await;
        let before = before.filter(|_| !self.undos.contains_key(&index))?;
        let item = &mut self.items[index];
        self.edits += 1;
        let mut spec = if refused {
            (item.recipe.refused)()
        } else {
            (item.recipe.edit)(self.edits).0
        };
        if item.kind() == FRONT {
            spec = json!({"forProvider": spec});
        }
        let patch = json!({"spec": spec});
        item.history
            .push(if refused { "refused edit" } else { "edit" });
        apply(self.ns, item, &patch, refused).await;
        Some(inverse(&patch, &before))
    }

    async fn edit_and_revert(&mut self, index: usize) {
        let was_refused = self.rng.bool();
        let step = self.steps + self.rng.choice([0, 1, 4, 12]).unwrap();
        if let Some(patch) = self.edit(index, was_refused).await {
            let undo = Undo {
                step,
                patch,
                was_refused,
            };
            self.undos.insert(index, undo);
            self.undo_until(self.steps).await;
        }
    }

    async fn undo_until(&mut self, step: u32) {
        let due = self.undos.extract_if(.., |_, undo| undo.step <= step);
        for (index, undo) in due.collect::<Vec<_>>() {
            let item = &mut self.items[index];
            item.reverts += usize::from(!undo.was_refused);
            item.history.push(if undo.was_refused {
                "revert refused"
            } else {
                "revert"
            });
            apply(self.ns, item, &undo.patch, undo.was_refused).await;
        }
    }
}

/// Whether the AdoptedResource that makes the item's object has yet to succeed.
async fn awaits_request(ns: &Namespace, item: &Item) -> bool {
    item.origin == Origin::AdoptedByRequest
        && !holds(
            &ns.get("AdoptedResource", &item.name).await.unwrap(),
            "ACK.Adopted",
        )
}

async fn apply(ns: &Namespace, item: &mut Item, patch: &Value, refused: bool) {
    ns.patch(item.kind(), &item.name, patch.clone()).await;
    item.edited = true;
    if !refused {
        // Such a patch sets one value.
        let nested = std::iter::successors(Some(patch), |it| it.as_object()?.values().next());
        item.expected = nested.last().cloned();
    }
}

/// The merge patch that undoes `patch`.
fn inverse(patch: &Value, before: &Value) -> Value {
    match patch.as_object() {
        Some(members) if before.is_object() => members
            .iter()
            .map(|(key, member)| (key.clone(), inverse(member, &before[key])))
            .collect(),
        _ => before.clone(),
    }
}
