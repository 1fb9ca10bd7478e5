use ack_batch_api::Kind;
use ack_batch_api::selection::{self, Filter};

use crate::{Error, Observed, Phase, Session, resource};

impl Session {
    /// The resources that pass a filter, in the order of their keys. A job definition is its
    /// highest ACTIVE revision, and what AWS is deleting is left out.
    pub async fn select(&self, kind: Kind, filter: &Filter) -> Result<Vec<Observed>, Error> {
        let mut found = resource(kind).list(self, filter).await?;
        found.retain(|found| {
            found.phase != Phase::Deleting
                && filter.takes_name(&found.name)
                && filter.takes_tags(&found.tags)
                && (!kind.runs_once()
                    || filter.takes_status(found.detail("status").unwrap_or_default()))
        });
        found.sort_by(|a, b| a.key.cmp(&b.key));
        found.dedup_by(|a, b| a.key == b.key);
        Ok(found)
    }

    /// What exists under any number of keys, in as few calls as the kind allows.
    pub async fn read_all(&self, kind: Kind, keys: &[String]) -> Result<Vec<Observed>, Error> {
        let mut found = Vec::new();
        for batch in keys.chunks(resource(kind).batch_size()) {
            found.extend(resource(kind).read(self, batch).await?);
        }
        Ok(found)
    }
}

impl Observed {
    /// What an object for this resource is called, unless somebody chooses a name.
    pub fn object_name(&self, kind: Kind) -> String {
        selection::object_name(kind, &self.key, &self.name)
    }
}
