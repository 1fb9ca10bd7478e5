//! The other objects of the input, as the cluster will have them once all is applied.

use std::collections::HashMap;

use ack_batch_api::conditions::Note;
use ack_batch_api::references::external::{ExternalLink, external_links};
use ack_batch_api::references::{Link, Referent, links};
use ack_batch_api::{Kind, Standing};
use ack_batch_runtime::{Key, check_allow_from};
use ack_batch_service_controller::{
    Facts, ObjectId, Rival, Target, TargetState, Targets, referent_key, target_key,
};
use jiff::Timestamp;

use crate::removal::Removal;
use crate::subject::{Entry, Subject};

/// A kind, a region, and a name or ID in AWS.
type Resource<'a> = (Kind, &'a str, &'a str);

#[derive(Default)]
pub(crate) struct Index<'a> {
    by_name: HashMap<(Kind, &'a Key), &'a Subject>,
    first_writers: HashMap<Resource<'a>, &'a Subject>,
    /// For each removed object, its ARN if it stays until its resource is deleted.
    removed: HashMap<(Kind, Key), Option<&'a str>>,
    deleted: Vec<Resource<'a>>,
}

/// The resource that an object would write to.
fn claim(subject: &Subject) -> Option<Resource<'_>> {
    let writes = subject
        .facts
        .settings
        .as_ref()
        .is_ok_and(|it| !it.read_only);
    subject.resource().filter(|_| writes)
}

impl<'a> Index<'a> {
    pub fn of(entries: &'a [Entry], removals: &'a [Removal]) -> Self {
        let mut index = Self::default();
        for subject in entries.iter().filter_map(Entry::admitted) {
            index
                .by_name
                .insert((subject.facts.kind, &subject.facts.key), subject);
            if let Some(claim) = claim(subject) {
                let first = index.first_writers.entry(claim).or_insert(subject);
                if subject.record.arn().is_some() && first.record.arn().is_none() {
                    *first = subject;
                }
            }
        }
        for removal in removals {
            let (manifest, deleted) = (removal.outcome.manifest, removal.deleted());
            let current = removal
                .outcome
                .preview
                .current
                .as_ref()
                .filter(|_| deleted.is_some());
            index
                .removed
                .insert((manifest.kind, manifest.key()), current.map(|it| &*it.arn));
            index.deleted.extend(deleted);
        }
        index
    }

    /// An object's facts, with those about the other objects.
    pub fn facts(&self, subject: &Subject) -> Facts {
        let mut facts = subject.facts.clone();
        let home = subject.facts.key.namespace();
        let reach = |to: &Referent, field: &str| {
            let key = referent_key(to, field, home)?;
            let to = key.namespace();
            if let Some(allow_from) = subject.allow_from.get(to).filter(|_| to != home) {
                check_allow_from(home, to, allow_from)?;
            }
            Ok::<_, Note>(key)
        };
        // Only the cluster has the status of another controller's object.
        let external = |link: &ExternalLink| {
            let key = reach(&link.to, link.field.reference)?;
            Ok(unknown(link.field.target, key))
        };
        let target = |link: &Link| {
            let (kind, key) = (link.field.target, reach(&link.to, link.field.reference)?);
            let state = self.state(kind, &key);
            let id = object_id(kind, key);
            Ok(Target { id, state })
        };
        facts.seen.targets = Some(Targets {
            links: links_of(subject).iter().map(target).collect(),
            external: external_links_of(subject).iter().map(external).collect(),
            ..Targets::default()
        });
        facts.seen.rivals = Some(self.rival(subject).into_iter().collect());
        facts
    }

    fn state(&self, kind: Kind, key: &Key) -> Option<TargetState> {
        if let Some(it) = self.by_name.get(&(kind, key)) {
            let arn = it.found().last().map(|found| &*found.arn);
            let kin = it.found().iter().flat_map(|found| &found.kin);
            let kin = kin.filter(|other| other.owner() == Some(&it.facts.owner));
            return Some(TargetState {
                name: it.key.clone().filter(|_| kind == Kind::ComputeEnvironment),
                replaces: kin.map(|other| other.own_name().to_owned()).collect(),
                resource: it.facts.location.as_ref().ok().map(|at| at.metadata(arn)),
                // What is still to be created has no ARN, and its name stands in.
                ..synced(arn.or(it.key.as_deref()))
            });
        }
        match self.removed.get(&(kind, key.clone())) {
            Some(arn) => Some(TargetState {
                deleting: true,
                ..synced(Some((*arn)?))
            }),
            None => Some(synced(None)),
        }
    }

    /// Each reference whose target the input lacks, with a note.
    pub fn missing_targets(&self, subject: &Subject) -> Vec<(Link, String)> {
        let note = |link: &Link| {
            let (kind, key) = (
                link.field.target,
                target_key(link, subject.facts.key.namespace()).ok()?,
            );
            let field = link.top_level_field();
            if self.by_name.contains_key(&(kind, &key)) {
                None
            } else if self.removed.contains_key(&(kind, key.clone())) {
                Some(format!(
                    "{field} refers to the {kind} {key}, whose manifest is removed."
                ))
            } else {
                Some(format!(
                    "{field} is not compared, because the input has no valid {kind} {key}. \
                     Unless the cluster has one, this object waits for it."
                ))
            }
        };
        let entry = |link: &Link| Some((link.clone(), note(link)?));
        links_of(subject).iter().filter_map(entry).collect()
    }

    pub fn writer_of<'s>(&'s self, resource: Resource<'s>) -> Option<&'s Subject> {
        let writers: &HashMap<Resource<'s>, &Subject> = &self.first_writers;
        writers.get(&resource).copied()
    }

    pub fn deletes(&self, resource: Resource) -> bool {
        self.deleted.contains(&resource)
    }

    /// The object before this one that would take the same resource, or create it.
    fn rival(&self, subject: &Subject) -> Option<Rival> {
        let first = self.writer_of(claim(subject)?)?;
        let settings = first.facts.settings.as_ref().ok()?;
        let takes_it =
            settings.adopted || settings.adoption_policy.is_some() || first.found().is_empty();
        (takes_it && !std::ptr::eq(first, subject)).then(|| Rival {
            id: object_id(first.facts.kind, first.facts.key.clone()),
            standing: Standing::Writer,
            created: Timestamp::MIN,
        })
    }
}

/// The same facts, where a reference that is refused is only not compared. An object may have
/// bound its resource before it got one.
pub(crate) fn lenient(mut facts: Facts) -> Facts {
    let Some(targets) = &mut facts.seen.targets else {
        return facts;
    };
    let stated = facts.spec.as_ref().map(external_links).unwrap_or_default();
    let unknown_of = |link: &ExternalLink| Ok(unknown(link.field.target, facts.key.clone()));
    targets.external = stated.iter().map(unknown_of).collect();
    for link in &mut targets.links {
        match link {
            Ok(Target {
                state: Some(state), ..
            }) => state.resource = None,
            Ok(_) => {}
            Err(_) => *link = Ok(unknown(facts.kind, facts.key.clone())),
        }
    }
    facts
}

fn links_of(subject: &Subject) -> Vec<Link> {
    subject.facts.spec.as_ref().map(links).unwrap_or_default()
}

fn external_links_of(subject: &Subject) -> Vec<ExternalLink> {
    let spec = subject.facts.spec.as_ref();
    spec.map(external_links).unwrap_or_default()
}

fn unknown<K>(kind: K, key: Key) -> Target<K> {
    let (id, state) = (object_id(kind, key), Some(synced(None)));
    Target { id, state }
}

fn object_id<K>(kind: K, key: Key) -> ObjectId<K> {
    let version = None;
    ObjectId { kind, key, version }
}

/// Without a value, the field that refers to it is not compared.
fn synced(value: Option<&str>) -> TargetState {
    TargetState {
        synced: true,
        value: Some(value.unwrap_or_default().to_owned()),
        ..TargetState::default()
    }
}
