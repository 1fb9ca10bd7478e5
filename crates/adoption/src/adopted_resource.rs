//! The reconciler of AdoptedResources.

use std::sync::Arc;
use std::time::Duration;

use ack_batch_api::adopted_resource::{AdoptedResourceSpec, AdoptedResourceStatus};
use ack_batch_api::annotations::READ_ONLY;
use ack_batch_api::conditions::{
    ADOPTED, ADVISORY, Condition, Note, READY, RECOVERABLE, Reason, TERMINAL, with_stalled,
};
use ack_batch_api::{GROUP, Kind, StringMap, names};
use ack_batch_runtime::{Key, Object, ObjectWriter, Place, ReconcileContext, Reconciler, Requeue};
use serde_json::Value;

use crate::find::find;
use crate::request::Request;
use crate::{Adopter, crossplane};

const LONGEST_BACKOFF: Duration = Duration::from_mins(1);

pub(crate) struct AdoptedResources(pub Arc<Adopter>);

impl Reconciler for AdoptedResources {
    async fn reconcile(&self, key: &Key, context: &mut ReconcileContext) -> Requeue {
        let Some(object) = self.0.cluster.adopted_resources.get(key) else {
            return Requeue::Never;
        };
        context.seen = object.version;
        let spec = object.spec();
        let before: AdoptedResourceStatus = object.status_as().unwrap_or_default();
        let target = &spec["kubernetes"];
        let name = target["kind"].as_str().unwrap_or_default();
        let kind = match self.crossplane_home(target["group"].as_str().unwrap_or_default()) {
            Some(_) => crossplane::kind(name),
            None if target["group"] == GROUP => name.parse(),
            None => return Requeue::Never,
        };
        let anothers = kind.as_ref().is_ok_and(|kind| !self.0.kinds.contains(kind));
        if anothers || object.deleting {
            return Requeue::Never;
        }
        // ACK's schema has nothing but conditions, so this one is the request's record.
        let mut all = before.conditions.iter();
        let (conditions, next) = match all.find(|it| it.r#type == ADOPTED && it.is_true()) {
            Some(adopted) => (
                afterwards(&before.conditions, adopted, &spec),
                Requeue::Never,
            ),
            None => match Box::pin(self.adopt(&object, kind, context)).await {
                Ok(Some((done, advisory))) => (succeeded(&done, advisory.as_ref()), Requeue::Never),
                Ok(None) => return Requeue::Never,
                Err(problem) => {
                    context.failed = !is_terminal(problem.reason);
                    context.set_problem(problem.reason);
                    failed(&problem)
                }
            },
        };
        let cluster = &self.0.cluster;
        let status = AdoptedResourceStatus {
            // Where the schema lacks it, it would be pruned, and written again by every reconcile.
            observed_generation: before.observed_generation.and(Some(object.generation)),
            conditions,
        };
        let mut writer = ObjectWriter::new(cluster, &cluster.adopted_resources, object);
        writer
            .finish(context, &before, status, &[])
            .await
            .err()
            .unwrap_or(next)
    }
}

impl AdoptedResources {
    /// The namespace behind Crossplane's API, if `group` is that API and it is served.
    fn crossplane_home(&self, group: &str) -> Option<&str> {
        let home = self.0.cluster.scope.crossplane_namespace.as_deref();
        home.filter(|_| group == ack_batch_api::crossplane::GROUP)
    }

    /// Returns the result and an advisory, or nothing if the controller is shutting down.
    async fn adopt(
        &self,
        object: &Object,
        kind: Result<Kind, String>,
        context: &mut ReconcileContext,
    ) -> Result<Option<(Note, Option<Note>)>, Note> {
        let kind = kind.map_err(|problem| Reason::UnknownKind.because(problem + "."))?;
        let spec: AdoptedResourceSpec = object.spec_as().map_err(|error| {
            Reason::InvalidSpec.because(format!("The spec cannot be read: {error}."))
        })?;
        let request = Request::new(object, &spec, kind)?;
        self.0.cluster.confirm_no_selectors().await?;
        let (home, away) = (object.key.namespace(), request.blueprint.key.namespace());
        if home != away {
            self.0.cluster.confirm_tenancy(home).await?;
            self.0.cluster.confirm_tenancy(away).await?;
        }
        let crossplane_home = self.crossplane_home(&spec.kubernetes.group);
        let place = if let Some(home) = crossplane_home {
            crossplane::check(object, &request.blueprint, home)?;
            let labels = crossplane::role_labels(&request.blueprint);
            self.place(object, &request, &labels)?
        } else {
            self.place(object, &request, &request.blueprint.labels)?
        };
        let aws = self
            .0
            .aws
            .session(&place.region, place.role.as_deref(), context.lane())
            .map_err(|error| error.note())?;
        let blueprint = &request.blueprint;
        let adopted = |arn: &str| {
            let target = match crossplane_home {
                Some(_) => format!("Crossplane Job {}", blueprint.key.name()),
                None => format!("{kind} {}", blueprint.key),
            };
            let message = format!("Adopted {arn} as the {target} {}.", stamp(&object.spec()));
            tracing::info!("{message}");
            Reason::Adopted.because(message)
        };
        // The object is to be allowed where it is made, and lends the request nothing.
        let read_only = blueprint.check()?.read_only;
        let allowance = |key| self.0.allowance(key, kind, read_only);
        let allowances = [allowance(&object.key)?, allowance(&blueprint.key)?];
        let found = match find(&aws, &request, &allowances).await {
            Ok(found) => found,
            // A request that was restored without its status may have been applied long ago.
            Err(problem) if matches!(problem.reason, Reason::NotFound | Reason::AmbiguousName) => {
                let earlier = match crossplane_home {
                    Some(_) => self.0.adopted_by_crossplane(&request),
                    None => self.0.adopted_earlier(&request, &place),
                };
                return Ok(Some((adopted(&earlier.ok_or(problem)?), None)));
            }
            Err(problem) => return Err(problem),
        };

        let _lock = self.0.cluster.lock(kind, &place, &found.resource.key).await;
        if context.begin_writing().await.is_err() {
            return Ok(None);
        }
        // The wait for a write permit can be long, and the request may have been withdrawn meanwhile.
        if self
            .0
            .cluster
            .adopted_resources
            .get(&object.key)
            .is_none_or(|now| now.needs_attention_after(object))
        {
            return Ok(None);
        }
        let advisory = if crossplane_home.is_some() {
            self.0
                .materialise_crossplane(blueprint, &place, &found)
                .await?
        } else {
            if kind.runs_once() {
                aws.remember(&found.resource);
            }
            self.0.materialise(blueprint, home, &place, &found).await?
        };
        Ok(Some((adopted(&found.resource.arn), advisory)))
    }

    /// Where to look. The request's namespace and the target's must reach the same account.
    fn place(&self, object: &Object, request: &Request, labels: &StringMap) -> Result<Place, Note> {
        let (cluster, target) = (&self.0.cluster, &request.blueprint);
        let (home, away) = (object.key.namespace(), target.key.namespace());
        cluster.tenancy.check_reach(home, away)?;
        if !cluster.scope.includes(away) {
            return Err(Reason::NamespaceForbidden.because(format!(
                "This controller does not watch the namespace {away}. Add it to --watch-namespace."
            )));
        }
        let place = |namespace| {
            cluster
                .tenancy
                .place(namespace, target.kind, labels, request.region.as_deref())
        };
        let (ours, theirs) = (place(home)?, place(away)?);
        if let Some(account) = request
            .identity
            .account
            .as_ref()
            .filter(|account| **account != ours.account)
        {
            return Err(ours.lacks(account, home));
        }
        if theirs.account != ours.account {
            return Err(theirs.lacks(&ours.account, away));
        }
        if theirs.role != ours.role && !target.check()?.read_only {
            return Err(Reason::NamespaceForbidden.because(format!(
                "The namespace {away} has another IAM role than {home}, and a request cannot borrow it. \
                 Ask for the annotation {READ_ONLY}: \"true\", or make the request in {away}."
            )));
        }
        Ok(ours)
    }
}

/// ACK's schema has no room for a generation, so the message records which request was applied.
fn stamp(spec: &Value) -> String {
    format!("(request {})", &names::digest(&spec.to_string())[..8])
}

fn succeeded(done: &Note, advisory: Option<&Note>) -> Vec<Condition> {
    let results = [ADOPTED, READY].map(|name| Condition::new(name, true, done));
    results
        .into_iter()
        .chain(advisory.map(|note| Condition::new(ADVISORY, true, note)))
        .collect()
}

/// Whether only an edit to the request can help.
fn is_terminal(reason: Reason) -> bool {
    use Reason::{
        InvalidAnnotation, InvalidIdentifier, InvalidSpec, InvalidTarget, RegionMismatch,
        UnknownKind,
    };
    matches!(
        reason,
        InvalidAnnotation
            | InvalidIdentifier
            | InvalidSpec
            | InvalidTarget
            | RegionMismatch
            | UnknownKind
    )
}

fn failed(problem: &Note) -> (Vec<Condition>, Requeue) {
    use Reason::{
        AWSRefused, AccountMismatch, AlreadyOwned, AmbiguousName, NamespaceForbidden, PolicyDenied,
        TargetNameTaken,
    };
    let terminal = is_terminal(problem.reason);
    // These need a person too, but one who may act elsewhere, so they are tried again.
    let conflict = matches!(
        problem.reason,
        AWSRefused
            | AccountMismatch
            | AlreadyOwned
            | AmbiguousName
            | NamespaceForbidden
            | PolicyDenied
            | TargetNameTaken
    );
    let all = vec![
        Condition::new(
            if terminal || conflict {
                TERMINAL
            } else {
                RECOVERABLE
            },
            true,
            problem,
        ),
        Condition::new(ADOPTED, false, problem),
        Condition::new(READY, false, problem),
    ];
    (
        with_stalled(all),
        if terminal {
            Requeue::Every(LONGEST_BACKOFF * 5)
        } else {
            Requeue::Backoff(LONGEST_BACKOFF)
        },
    )
}

/// A request applies once. After that, only an edit to it is reported.
fn afterwards(before: &[Condition], adopted: &Condition, spec: &Value) -> Vec<Condition> {
    let mut all = before.to_vec();
    all.retain(|condition| !condition.is_because(Reason::RequestChanged));
    if let Some((done, _)) = adopted.message.rsplit_once(" (request ")
        && !adopted.message.contains(&stamp(spec))
    {
        let target = done
            .rsplit_once(" as ")
            .map_or("the target", |(_, target)| target);
        let note = Reason::RequestChanged.because(format!(
            "This request was edited after it had been applied, which changes nothing. Edit {target} instead."
        ));
        all.retain(|condition| condition.r#type != ADVISORY);
        all.push(Condition::new(ADVISORY, true, &note));
    }
    all
}
