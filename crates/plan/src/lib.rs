//! What the controller would do with some manifests, by its own decisions and with no cluster.
//!
//! The input stands in for the cluster. A base, which is the input as it was, stands in for what
//! the cluster remembers.

mod base;
mod edits;
mod external;
mod index;
mod input;
mod outcome;
mod owner_tags;
mod removal;
mod rollouts;
mod subject;
mod switches;
mod vetting;

use ack_batch_api::annotations::DeletionPolicy;
use ack_batch_aws::{Aws, Observed, tags};
use ack_batch_service_controller::Preview;
use futures::future::try_join_all;

use crate::base::Before;
use crate::index::Index;
pub use crate::input::{Base, Errors, Input, Manifest, Namespaces, Skipped, Warnings, read_job};
pub use crate::outcome::Outcome;
use crate::subject::{Entry, Site};

/// The controller's flags that a plan depends on.
pub struct Controller {
    /// Without it, each object stands in for the one that owns its resource now.
    pub cluster_name: Option<String>,
    pub deletion_policy: DeletionPolicy,
    pub cross_namespace: bool,
}

/// The outcome of each object in the order of the input, and then of each that was removed.
pub async fn plan<'a>(
    aws: &Aws,
    controller: &Controller,
    input: &'a Input,
) -> anyhow::Result<Vec<Outcome<'a>>> {
    let before = match &input.base {
        Some(base) => Some(Before::load(&Site::new(aws, controller, base), base).await?),
        None => None,
    };
    let removals = match &before {
        Some(before) => before.removals(&input.objects).await?,
        None => Vec::new(),
    };

    let site = Site::new(aws, controller, &input.objects);
    let earlier = |manifest| before.as_ref().and_then(|it| it.of(manifest));
    let mut entries: Vec<_> = input
        .objects
        .iter()
        .map(|it| site.entry(it, earlier(it)))
        .collect();
    subject::read(&mut entries).await?;
    let subjects = entries.iter_mut().filter_map(Entry::admitted_mut);
    let mut subjects: Vec<_> = subjects.collect();
    removal::take_effect(&removals, &mut subjects);
    for subject in subjects
        .into_iter()
        .filter(|_| controller.cluster_name.is_none())
    {
        if let Some(owner) = tags::tagged(subject.found()).and_then(Observed::owner) {
            subject.facts.owner = owner.to_owned();
        }
    }

    let index = Index::of(&entries, &removals);
    let outcomes = entries
        .iter()
        .map(|entry| Outcome::of(entry, earlier(entry.manifest), before.is_some(), &index));
    let mut outcomes = try_join_all(outcomes).await?;
    outcomes.extend(removals.into_iter().map(|removal| removal.outcome));
    Ok(outcomes)
}

/// Plans documents of one object each, whoever owns their resources. One that is refused as input
/// gives `None`.
pub async fn each(
    aws: &Aws,
    documents: impl Iterator<Item = anyhow::Result<String>>,
) -> anyhow::Result<Vec<Option<Preview>>> {
    let (mut input, mut were_read) = (Input::default(), Vec::new());
    for document in documents {
        let object = input::only_object(document?);
        were_read.push(object.is_some());
        input.objects.extend(object);
    }
    let controller = Controller {
        cluster_name: None,
        deletion_policy: DeletionPolicy::Delete,
        cross_namespace: true,
    };
    let outcomes = plan(aws, &controller, &input).await?;
    let mut previews = outcomes.into_iter().map(|outcome| outcome.preview);
    let preview = |was_read: bool| was_read.then(|| previews.next()).flatten();
    Ok(were_read.into_iter().map(preview).collect())
}
