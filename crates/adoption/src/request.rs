//! Reads and checks an AdoptedResource, before anything is asked of AWS.

use ack_batch_api::adopted_resource::{AdoptedResourceSpec, AwsIdentifiers, TargetMetadata};
use ack_batch_api::annotations::{self, AdoptionFields, REGION};
use ack_batch_api::arn::short_name;
use ack_batch_api::conditions::{Note, Reason};
use ack_batch_api::names::given;
use ack_batch_api::{Identity, Kind, names};
use ack_batch_runtime::{Key, Object};

use crate::Blueprint;

pub(crate) struct Request {
    pub identity: Identity,
    /// For a job: its queue, which may be empty, and its name or ID.
    pub job_name: Option<(String, String)>,
    pub region: Option<String>,
    pub blueprint: Blueprint,
}

fn bad_identifier(message: String) -> Note {
    Reason::InvalidIdentifier.because(message)
}

impl Request {
    pub fn new(object: &Object, spec: &AdoptedResourceSpec, kind: Kind) -> Result<Self, Note> {
        let (identity, job_name) = identify(kind, &spec.aws)?;
        let metadata = spec.kubernetes.metadata.clone().unwrap_or_default();
        let blueprint = Blueprint {
            kind,
            key: target_key(object, &metadata)?,
            generate_name: metadata.generate_name.filter(|prefix| !prefix.is_empty()),
            labels: metadata.labels.unwrap_or_default(),
            annotations: metadata.annotations.unwrap_or_default(),
            owner_references: metadata.owner_references.unwrap_or_default(),
        };
        let requested = blueprint.check()?.region;
        let own = annotations::read(&object.annotations, REGION, annotations::region)?;
        if let Some((actual, other)) = identity
            .region
            .as_ref()
            .or(own.as_ref())
            .zip(requested.as_ref())
            && actual != other
        {
            return Err(Reason::RegionMismatch.because(format!(
                "The resource is sought in {actual}, but the requested annotation {REGION} says {other}. Remove it."
            )));
        }
        Ok(Self {
            region: identity.region.clone().or(own).or(requested),
            identity,
            job_name,
            blueprint,
        })
    }

    /// Whether this is the resource that is asked for, as far as an object can tell.
    pub fn means(&self, key: &str, name: Option<&str>, queue: Option<&str>) -> bool {
        match (&self.identity.key, &self.job_name) {
            (Some(asked), _) => asked == key,
            (None, Some((in_queue, asked))) => {
                asked == key
                    || (Some(asked.as_str()) == name
                        && queue.map(short_name) == Some(short_name(in_queue)))
            }
            (None, None) => false,
        }
    }
}

fn identify(
    kind: Kind,
    aws: &AwsIdentifiers,
) -> Result<(Identity, Option<(String, String)>), Note> {
    let keys = aws.additional_keys.clone().unwrap_or_default();
    let known = if kind.runs_once() || kind.is_in_queue() {
        Some("jobQueue")
    } else {
        kind.has_revisions().then_some("revision")
    };
    if let Some(key) = keys.keys().find(|key| Some(key.as_str()) != known) {
        let advice = known.map_or("takes none".to_owned(), |known| {
            format!("takes only {known}")
        });
        return Err(bad_identifier(format!(
            "spec.aws.additionalKeys has {key:?}, but a {kind} {advice}."
        )));
    }
    let fields = AdoptionFields {
        arn: aws.arn.clone(),
        revision: keys.get("revision").cloned(),
        job_queue: keys.get("jobQueue").filter(|_| kind.is_in_queue()).cloned(),
        ..AdoptionFields::default()
    };
    let identity = Identity::new(kind, &fields)?;
    let (name, queue) = (given(aws.name_or_id.as_ref()), given(keys.get("jobQueue")));
    match name {
        None if identity.key.is_none() => Err(bad_identifier(
            "Set spec.aws.nameOrID or spec.aws.arn.".to_owned(),
        )),
        // Whether that is the job's ID or its name, only AWS can tell.
        Some(name)
            if kind.runs_once()
                && names::is_batch_name(name)
                && (queue.is_some() || identity.key.is_some()) =>
        {
            Ok((
                identity,
                Some((queue.unwrap_or_default().to_owned(), name.to_owned())),
            ))
        }
        name => {
            let identity = match name {
                Some(name) => identity.and(kind, name)?,
                None => identity,
            };
            if identity.key.is_none() {
                return Err(bad_identifier(format!(
                    "The name of a {kind} is unique only within its queue. Add spec.aws.additionalKeys.jobQueue, or use the ARN."
                )));
            }
            let queue = queue.filter(|_| kind.runs_once());
            let in_queue = queue.map(str::to_owned).zip(identity.key.clone());
            Ok((identity, in_queue))
        }
    }
}

fn target_key(object: &Object, metadata: &TargetMetadata) -> Result<Key, Note> {
    let stated = |text: &Option<String>| text.clone().filter(|text| !text.is_empty());
    let namespace =
        stated(&metadata.namespace).unwrap_or_else(|| object.key.namespace().to_owned());
    // The same request always gets the same suffix, so no retry can make a second object.
    let generated = stated(&metadata.generate_name).map(|prefix| {
        let suffix = &names::digest(&object.key.to_string())[..8];
        format!("{}{suffix}", &prefix[..prefix.floor_char_boundary(245)])
    });
    let name = stated(&metadata.name)
        .or(generated)
        .unwrap_or_else(|| object.key.name().to_owned());
    let illegal = |what, text| {
        Reason::InvalidTarget.because(format!(
            "{text:?} is not a legal {what}: use lower-case letters, digits and hyphens in spec.kubernetes.metadata."
        ))
    };
    if !names::is_namespace(&namespace) {
        Err(illegal("namespace", &namespace))
    } else if !names::is_object_name(&name) {
        Err(illegal("name for an object", &name))
    } else {
        Ok(Key::new(&namespace, &name))
    }
}
