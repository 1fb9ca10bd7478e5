//! Makes a Crossplane Job for a job that was found.

use ack_batch_api::conditions::{Note, Reason};
use ack_batch_api::crossplane::{self, EXTERNAL_NAME, PROVIDER_CONFIG, Parameters};
use ack_batch_api::{Kind, StringMap};
use ack_batch_runtime::{Key, Object, ObjectWriter, Place, WriteError};
use serde_json::{Value, json};

use crate::find::Found;
use crate::materialise::kubernetes_error;
use crate::request::Request;
use crate::{Adopter, Blueprint};

/// The kind that a request for Crossplane's group means.
pub(crate) fn kind(name: &str) -> Result<Kind, String> {
    (name == Kind::Job.name())
        .then_some(Kind::Job)
        .ok_or(format!(
            "Of {}, only Job is served; adopt a {name:?} in the group {}",
            crossplane::GROUP,
            ack_batch_api::GROUP
        ))
}

fn provider_config(blueprint: &Blueprint) -> &str {
    let label = blueprint.labels.get(PROVIDER_CONFIG);
    label.map_or(crossplane::DEFAULT_CONFIG, String::as_str)
}

/// The labels that will choose the target's role.
pub(crate) fn role_labels(blueprint: &Blueprint) -> StringMap {
    crossplane::provider_labels(provider_config(blueprint))
}

/// A Crossplane Job has no namespace, so only `home`, whose credentials it gets, may ask for one.
pub(crate) fn check(request: &Object, blueprint: &Blueprint, home: &str) -> Result<(), Note> {
    if request.key.namespace() != home {
        return Err(Reason::NamespaceForbidden.because(format!(
            "A Job of {} is cluster-scoped, so only an AdoptedResource in the namespace {home} may ask for one. \
             Make the request there, or ask for the group {}.",
            crossplane::GROUP,
            ack_batch_api::GROUP
        )));
    }
    let problem = if blueprint.key.namespace() != home {
        "The Job is cluster-scoped; remove the namespace.".to_owned()
    } else if blueprint.annotations.contains_key(EXTERNAL_NAME) {
        format!("The controller sets the annotation {EXTERNAL_NAME}; remove it.")
    } else {
        return Ok(());
    };
    Err(Reason::InvalidTarget.because(format!("In spec.kubernetes.metadata: {problem}")))
}

fn manifest(blueprint: &Blueprint, place: &Place, found: &Found) -> Result<Value, Note> {
    let parameters = Parameters::from_reported(&found.resource.full_spec(), &place.region);
    let parameters = parameters.map_err(|error| {
        Reason::UnsupportedFields.because(format!(
            "The job does not fit spec.forProvider ({error}). Adopt it in the group {}.",
            ack_batch_api::GROUP
        ))
    })?;
    let mut annotations = blueprint.annotations.clone();
    annotations.insert(EXTERNAL_NAME.to_owned(), found.resource.key.clone());
    Ok(json!({
        "metadata": {
            "name": blueprint.key.name(),
            "generateName": blueprint.generate_name,
            "labels": blueprint.labels,
            "annotations": annotations,
            "ownerReferences": blueprint.owner_references,
            "finalizers": [crossplane::FINALIZER],
        },
        "spec": {
            "deletionPolicy": "Orphan",
            "providerConfigRef": {"name": provider_config(blueprint)},
            "forProvider": parameters,
        },
    }))
}

impl Adopter {
    /// The ID of the job, if the target stands for it already.
    pub(crate) fn adopted_by_crossplane(&self, request: &Request) -> Option<String> {
        let name = request.blueprint.key.name();
        let target = self.cluster.crossplane_jobs.get(&Key::new("", name))?;
        let (id, spec) = (target.annotations.get(EXTERNAL_NAME)?, target.spec());
        // A Crossplane Job does not hold its job's name.
        let job_name = request.job_name.as_ref().map(|(_, name)| name.as_str());
        let queue = spec["forProvider"]["jobQueue"].as_str();
        (!target.deleting && request.means(id, job_name, queue)).then(|| id.clone())
    }

    /// Creates the Job, unless one of that name stands for the same job already. Returns an advisory.
    pub(crate) async fn materialise_crossplane(
        &self,
        blueprint: &Blueprint,
        place: &Place,
        found: &Found,
    ) -> Result<Option<Note>, Note> {
        let (cache, name) = (&self.cluster.crossplane_jobs, blueprint.key.name());
        let (key, arn) = (Key::new("", name), &found.resource.arn);
        let stands_for_it =
            |job: &Object| job.annotations.get(EXTERNAL_NAME) == Some(&found.resource.key);
        let target = if let Some(existing) = cache.get(&key) {
            existing
        } else {
            let native = Key::new(blueprint.key.namespace(), &crossplane::native_name(name));
            // One that was made a moment ago has no native Job yet, to claim the job for it.
            let natives = self.cluster.objects(Kind::Job);
            let is_new = |job: &Object| {
                let own = crossplane::native_name(job.key.name());
                natives.get(&Key::new(native.namespace(), &own)).is_none()
            };
            let all = cache.all();
            if let Some(other) = all.iter().find(|job| stands_for_it(job) && is_new(job)) {
                return Err(Reason::AlreadyOwned.because(format!(
                    "The Crossplane Job {} already stands for {arn}. Use that object.",
                    other.key.name()
                )));
            }
            self.check_owner(Kind::Job, &native, place, found)?;
            let manifest = manifest(blueprint, place, found)?;
            match self.cluster.create(cache, &key, manifest).await {
                Err(WriteError::Refused { code: 409, .. }) => {
                    let existing = self.cluster.fetch(cache, &key).await;
                    existing.and_then(|found| found.ok_or(WriteError::Stale))
                }
                created => created,
            }
            .map_err(kubernetes_error)?
        };
        if target.deleting || !stands_for_it(&target) {
            return Err(Reason::TargetNameTaken.because(format!(
                "The Crossplane Job {name} exists, and is being deleted or does not stand for {arn}. \
                 Choose another name in spec.kubernetes.metadata."
            )));
        }
        let mut writer = ObjectWriter::new(&self.cluster, cache, target);
        writer
            .release_fields()
            .await
            .map_err(|error| error.note())?;
        Ok(self.out_of_sight(cache, &key))
    }
}
