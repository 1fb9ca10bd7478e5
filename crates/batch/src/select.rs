//! Reads many resources at once, where one that is unreadable must not hide the others.

use std::collections::BTreeMap;

use ack_batch_api::Kind;
use ack_batch_api::conditions::list;
use ack_batch_api::selection::{self, Filter};
use parking_lot::Mutex;

use crate::{Error, Failure, Observed, Phase, Session, Sink, lineage, resource};

/// What could be read, and the key of each resource that could not.
#[derive(Default)]
pub struct Listing {
    pub found: Vec<Observed>,
    pub unreadable: BTreeMap<String, Error>,
}

/// Whether one key may be to blame for a failed call.
fn may_be_one_key(error: &Error) -> bool {
    matches!(error.failure, Failure::Unreadable | Failure::Refused)
}

impl Session {
    /// The resources that pass a filter, in the order of their keys. A job definition is its
    /// highest ACTIVE revision, an environment the current one of its lineage, and what AWS is
    /// deleting is left out.
    pub async fn select(&self, kind: Kind, filter: &Filter) -> Result<Vec<Observed>, Error> {
        let Listing { found, unreadable } = self.select_readable(kind, filter).await?;
        match unreadable.values().next() {
            None => Ok(found),
            Some(error) => Err(Error {
                message: format!("for {}: {}", list(unreadable.keys()), error.message),
                ..error.clone()
            }),
        }
    }

    /// The same, where one that cannot be read is no error.
    pub async fn select_readable(&self, kind: Kind, filter: &Filter) -> Result<Listing, Error> {
        let mut listing;
        if kind == Kind::ComputeEnvironment {
            // The filter is for the first name of a lineage, which a successor does not have.
            listing = self.list_readable(kind, &Filter::default()).await?;
            listing.found = lineage::fold(listing.found);
            listing.unreadable.retain(|name, _| filter.takes_name(name));
        } else {
            listing = self.list_readable(kind, filter).await?;
        }
        let found = &mut listing.found;
        found.retain(|found| {
            found.phase != Phase::Deleting
                && filter.takes_name(&found.name)
                && filter.takes_tags(&found.tags)
                && (!kind.runs_once()
                    || filter.takes_status(found.detail("status").unwrap_or_default()))
        });
        found.sort_by(|a, b| a.key.cmp(&b.key));
        found.dedup_by(|a, b| a.key == b.key);
        Ok(listing)
    }

    /// All that may pass a filter, as AWS has it.
    pub(crate) async fn list_readable(
        &self,
        kind: Kind,
        filter: &Filter,
    ) -> Result<Listing, Error> {
        match resource(kind).list(self, filter).await {
            Err(error) if error.failure == Failure::Unreadable => {
                let keys = resource(kind).keys(self, filter).await?;
                self.read_readable(kind, &keys).await
            }
            found => Ok(Listing {
                found: found?,
                ..Listing::default()
            }),
        }
    }

    /// What exists under any number of keys, in as few calls as the kind allows.
    pub async fn read_all(&self, kind: Kind, keys: &[String]) -> Result<Vec<Observed>, Error> {
        resource(kind).read_all(self, keys).await
    }

    /// The same, where one that cannot be read is no error. A job definition is its highest revision.
    pub async fn read_readable(&self, kind: Kind, keys: &[String]) -> Result<Listing, Error> {
        let (highest, mut unreadable) = (Highest::default(), BTreeMap::new());
        for batch in keys.chunks(resource(kind).batch_size()) {
            let sink = |page| highest.add(page);
            for (key, error) in self.read_apart(kind, batch.to_vec(), &sink).await {
                if !may_be_one_key(&error) {
                    return Err(error);
                }
                unreadable.insert(key, error);
            }
        }
        let mut found = highest.into_vec();
        found.retain(|found| !unreadable.contains_key(&found.key));
        Ok(Listing { found, unreadable })
    }

    /// Reads one batch, and gives the keys that failed. One bad key fails a whole call, so a batch
    /// is halved until that key is alone.
    pub(crate) async fn read_apart(
        &self,
        kind: Kind,
        keys: Vec<String>,
        sink: &Sink<'_>,
    ) -> BTreeMap<String, Error> {
        let (mut groups, mut failures) = (vec![keys], BTreeMap::new());
        while let Some(mut keys) = groups.pop() {
            match resource(kind).read_pages(self, &keys, sink).await {
                Ok(()) => {}
                Err(error) if keys.len() > 1 && may_be_one_key(&error) => {
                    groups.push(keys.split_off(keys.len() / 2));
                    groups.push(keys);
                }
                Err(error) => failures.extend(keys.into_iter().map(|key| (key, error.clone()))),
            }
        }
        failures
    }
}

/// The highest revision of each key, of the pages so far.
#[derive(Default)]
pub(crate) struct Highest(Mutex<BTreeMap<String, Observed>>);

impl Highest {
    pub fn add(&self, page: Vec<Observed>) {
        let mut highest = self.0.lock();
        for found in page {
            let known = highest.get(&found.key);
            if known.is_none_or(|known| known.revision < found.revision) {
                highest.insert(found.key.clone(), found);
            }
        }
    }

    pub fn into_vec(self) -> Vec<Observed> {
        self.0.into_inner().into_values().collect()
    }
}

impl Observed {
    /// What an object for this resource is called, unless somebody chooses a name.
    pub fn object_name(&self, kind: Kind) -> String {
        selection::object_name(kind, &self.key, &self.name)
    }
}
