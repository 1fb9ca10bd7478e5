//! Makes the object for a resource that was found.

use std::sync::Arc;

use ack_batch_api::adopted_resource::OwnerReference;
use ack_batch_api::annotations::{
    self, ADOPTED, ADOPTION_FIELDS, CANCEL, DELETION_POLICY, JOB_ID, READ_ONLY, REGION,
    RESOURCE_ID, SUBMIT_INTENT, Settings,
};
use ack_batch_api::conditions::{Note, READY, Reason, list};
use ack_batch_api::{Kind, Standing, StringMap};
use ack_batch_aws::{Observed, missing_fields, tags};
use ack_batch_runtime::{Cache, Key, Object, ObjectWriter, Place, WriteError};
use serde_json::{Value, json};

use crate::Adopter;
use crate::find::Found;
use crate::request::Request;

/// The object to make, less what comes from AWS.
pub struct Blueprint {
    pub kind: Kind,
    pub key: Key,
    pub generate_name: Option<String>,
    pub labels: StringMap,
    pub annotations: StringMap,
    pub owner_references: Vec<OwnerReference>,
}

/// What the annotations that a request asks for in `field` say, if they are in order.
pub(crate) fn check_annotations(annotations: &StringMap, field: &str) -> Result<Settings, Note> {
    let in_request = |message| Reason::InvalidTarget.because(format!("In {field}: {message}"));
    let reserved = [ADOPTION_FIELDS, SUBMIT_INTENT, JOB_ID, RESOURCE_ID];
    if let Some(key) = reserved
        .into_iter()
        .find(|key| annotations.contains_key(*key))
    {
        return Err(in_request(format!(
            "The controller sets the annotation {key}; remove it."
        )));
    }
    if annotations.contains_key(CANCEL) {
        return Err(in_request(format!(
            "Adoption stops no job. Put the annotation {CANCEL} on the object, once that is there."
        )));
    }
    Settings::parse(annotations).map_err(|note| in_request(note.message))
}

impl Blueprint {
    /// What the requested annotations say, if they are in order.
    pub(crate) fn check(&self) -> Result<Settings, Note> {
        check_annotations(&self.annotations, "spec.kubernetes.metadata")
    }

    /// The requested annotations, and those that keep the object from ever creating its resource.
    fn annotations_for(&self, resource: &Observed, region: &str) -> StringMap {
        let mut all = self.annotations.clone();
        all.entry(DELETION_POLICY.to_owned())
            .or_insert("retain".to_owned());
        all.insert(ADOPTED.to_owned(), "true".to_owned());
        all.insert(REGION.to_owned(), region.to_owned());
        all.insert(
            ADOPTION_FIELDS.to_owned(),
            json!(resource.adoption_fields(self.kind)).to_string(),
        );
        // An object that only watches follows whichever resource has the name.
        if let Some(id) = resource
            .unique_id
            .clone()
            .filter(|_| !annotations::is_set(&all, READ_ONLY))
        {
            all.insert(RESOURCE_ID.to_owned(), id);
        }
        all
    }

    fn manifest(&self, resource: &Observed, region: &str) -> Value {
        json!({
            "metadata": {
                "name": self.key.name(),
                "namespace": self.key.namespace(),
                "generateName": self.generate_name,
                "labels": self.labels,
                "annotations": self.annotations_for(resource, region),
                "ownerReferences": self.owner_references,
                "finalizers": [self.kind.finalizer()],
            },
            "spec": resource.full_spec(),
        })
    }
}

pub(crate) fn kubernetes_error(error: WriteError) -> Note {
    match error {
        WriteError::Refused {
            code: 400 | 422,
            message,
        } => Reason::InvalidTarget.because(format!("Kubernetes refuses the object: {message}")),
        other => other.note(),
    }
}

impl Adopter {
    /// The ARN of the resource, if the request's target has adopted it already.
    pub(crate) fn adopted_earlier(&self, request: &Request, place: &Place) -> Option<String> {
        let Blueprint { kind, key, .. } = &request.blueprint;
        let target = self.cluster.objects(*kind).get(key)?;
        let (claim, spec) = (self.cluster.claim_of(*kind, &target)?, target.spec_names());
        let resource = claim.identity.key.as_deref()?;
        let has_it = (claim.settings.adopted || claim.status.adopted)
            && !target.deleting
            && claim.place.is_same_as(place)
            && request.means(resource, spec["name"].as_str(), spec["jobQueue"].as_str());
        let arn = claim
            .settings
            .adoption_fields
            .arn
            .as_deref()
            .or(claim.status.arn());
        let is_other_revision = request
            .identity
            .revision
            .is_some_and(|asked| claim.identity.revision != Some(asked));
        (has_it && !is_other_revision).then(|| arn.unwrap_or(resource).to_owned())
    }

    /// Creates the object, or binds the one that is there, for the namespace `requester`, whose
    /// place this is. Returns what its spec had to leave out.
    pub(crate) async fn materialise(
        &self,
        blueprint: &Blueprint,
        requester: &str,
        place: &Place,
        found: &Found,
    ) -> Result<Option<Note>, Note> {
        let (resource, key) = (&found.resource, &blueprint.key);
        let cache = self.cluster.objects(blueprint.kind);
        let mut pruned = Vec::new();
        let target = if let Some(existing) = cache.get(key) {
            self.bind(blueprint, requester, place, found, existing)
                .await?
        } else {
            if !blueprint.check()?.read_only {
                self.check_owner(blueprint.kind, key, place, found)?;
            }
            let manifest = blueprint.manifest(resource, &place.region);
            match self
                .cluster
                .create_whole(cache, key, manifest, missing_fields)
                .await
            {
                Ok((created, lost)) => {
                    pruned = lost;
                    created
                }
                Err(WriteError::Refused { code: 409, .. }) => {
                    let existing = self
                        .cluster
                        .fetch(cache, key)
                        .await
                        .and_then(|found| found.ok_or(WriteError::Stale));
                    self.bind(
                        blueprint,
                        requester,
                        place,
                        found,
                        existing.map_err(kubernetes_error)?,
                    )
                    .await?
                }
                Err(error) => return Err(kubernetes_error(error)),
            }
        };
        let mut writer = ObjectWriter::new(&self.cluster, cache, target);
        writer
            .release_fields()
            .await
            .map_err(|error| error.note())?;
        if let Some(advisory) = self.out_of_sight(cache, key) {
            return Ok(Some(advisory));
        }
        let lost = [&resource.unsupported[..], &pruned].concat();
        Ok((!lost.is_empty()).then(|| {
            Reason::UnsupportedFields.because(format!(
                "AWS has {}, which this version of ack-batch or its installed CRD cannot carry. \
                 No revision is registered without it.",
                list(&lost)
            ))
        }))
    }

    /// The advisory for a target that was made, and that the watch does not bring.
    pub(crate) fn out_of_sight(&self, cache: &Cache, key: &Key) -> Option<Note> {
        let selector = &self.cluster.scope.selector;
        (!selector.is_empty() && cache.get(key).is_none()).then(|| {
            Reason::InvalidTarget.because(format!(
                "{} does not match --watch-selectors ({selector}), so this controller does not manage it. Give it the \
                 labels, unless another release does.",
                key.to_string().trim_start_matches('/')
            ))
        })
    }

    /// Checks that the object `key` may become the resource's writer.
    pub(crate) fn check_owner(
        &self,
        kind: Kind,
        key: &Key,
        place: &Place,
        found: &Found,
    ) -> Result<(), Note> {
        let ours = tags::owner(&self.cluster_name, key.namespace(), key.name());
        if let Some(tagged) = &found.tagged {
            return if tagged.owner() == Some(&ours) {
                Ok(())
            } else {
                Err(tags::conflict(tagged, &ours))
            };
        }
        let writers = self.cluster.writers(kind, place, &found.resource.key, key);
        match writers.iter().find(|writer| writer.standing() != Standing::Bystander) {
            Some(writer) => Err(Reason::AlreadyOwned.because(format!(
                "The {kind} {} already manages {}. Use that object, or ask for the annotation {READ_ONLY}: \"true\".",
                writer.object.key, found.resource.arn
            ))),
            None => Ok(()),
        }
    }

    /// Whatever another namespace adds to an object, that object's role carries out.
    fn check_same_role(
        &self,
        blueprint: &Blueprint,
        existing: &Object,
        requesters: &Place,
    ) -> Result<(), Note> {
        let Blueprint { kind, key, .. } = blueprint;
        let mut labels = blueprint.labels.clone();
        labels.extend(existing.labels.clone());
        let own = self
            .cluster
            .tenancy
            .place(key.namespace(), *kind, &labels, None)?;
        if own.role == requesters.role {
            return Ok(());
        }
        Err(Reason::NamespaceForbidden.because(format!(
            "The {kind} {key} exists, and has another IAM role than this request, which cannot borrow it. \
             Choose another name, or make the request in {}.",
            key.namespace()
        )))
    }

    /// An existing object keeps its spec and all that it says. It only gains what it lacks.
    async fn bind(
        &self,
        blueprint: &Blueprint,
        requester: &str,
        place: &Place,
        found: &Found,
        existing: Arc<Object>,
    ) -> Result<Arc<Object>, Note> {
        let (kind, resource) = (blueprint.kind, &found.resource);
        let taken = |why: &str| {
            Reason::TargetNameTaken.because(format!(
                "The {kind} {} exists, and {why}. Choose another name in spec.kubernetes.metadata.",
                blueprint.key
            ))
        };
        if existing.deleting {
            return Err(taken("is being deleted"));
        }
        let claim = self
            .cluster
            .claim_of(kind, &existing)
            .ok_or_else(|| taken("has a problem of its own"))?;
        let unsubmitted = kind.runs_once()
            && claim.identity.key.is_none()
            && claim.settings.submit_intent.is_none()
            && claim.settings.cancel.is_none()
            && claim.status.submit_intent.is_none();
        let bound = claim
            .status
            .resource_id
            .as_ref()
            .filter(|_| !claim.settings.read_only);
        let is_namesake = bound
            .zip(resource.unique_id.as_ref())
            .is_some_and(|(bound, id)| bound != id);
        let same =
            unsubmitted || (claim.identity.key.as_ref() == Some(&resource.key) && !is_namesake);
        if !same || !claim.place.is_same_as(place) {
            return Err(taken(&format!("does not stand for {}", resource.arn)));
        }
        let has_it =
            claim.settings.adopted || claim.status.adopted || resource.was_made_by(&existing.uid);
        if has_it {
            return Ok(existing);
        }
        if requester != blueprint.key.namespace() {
            self.check_same_role(blueprint, &existing, place)?;
        }
        let stays_read_only = claim.settings.read_only
            || (!existing.annotations.contains_key(READ_ONLY) && blueprint.check()?.read_only);
        if !stays_read_only {
            self.check_owner(kind, &blueprint.key, place, found)?;
        }

        let mut annotations = blueprint.annotations_for(resource, &place.region);
        // An object with a policy of its own binds by that, which under `adopt` checks its spec first.
        if claim.settings.adoption_policy.is_some() {
            annotations.retain(|key, _| {
                blueprint.annotations.contains_key(key) || (unsubmitted && key == ADOPTION_FIELDS)
            });
            annotations.remove(ADOPTED);
        }
        annotations.retain(|key, _| !existing.annotations.contains_key(key));
        let mut labels = blueprint.labels.clone();
        labels.retain(|key, _| !existing.labels.contains_key(key));
        // The request has not succeeded until such an object has bound.
        let unbound = (claim.settings.adoption_policy.is_some() && claim.status.arn().is_none())
            .then(|| {
                let why = claim
                    .status
                    .condition(READY)
                    .map_or("", |ready| &ready.message);
                let message = format!(
                    "Waiting for the {kind} {} to bind by its own adoption-policy. {why}",
                    blueprint.key
                );
                Reason::ReferenceNotReady.because(message.trim_end())
            });
        if annotations.is_empty() && labels.is_empty() {
            return unbound.map_or(Ok(existing), Err);
        }
        let mut finalizers = existing.finalizers.clone();
        finalizers
            .extend(Some(kind.finalizer()).filter(|ours| !existing.finalizers.contains(ours)));
        let mut writer = ObjectWriter::new(&self.cluster, self.cluster.objects(kind), existing);
        let patch = json!({"metadata": {"annotations": annotations, "labels": labels, "finalizers": finalizers}});
        writer.patch(patch).await.map_err(kubernetes_error)?;
        unbound.map_or(Ok(writer.object().clone()), Err)
    }
}
