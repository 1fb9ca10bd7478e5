//! Reads the objects of other ACK controllers that references lead to.

use std::sync::Arc;
use std::time::Duration;

use ack_batch_api::VERSION;
use ack_batch_api::conditions::{Note, Reason};
use ack_batch_api::references::external::ExternalKind;

use crate::cache::{Cache, Load};
use crate::registry::resource;
use crate::{Cluster, Key, Object};

const FIRST_LIST: Duration = Duration::from_secs(5);

impl Cluster {
    /// The kind is watched from the first call on.
    pub fn external_objects(&self, kind: ExternalKind) -> Arc<Cache> {
        self.watch_kind(
            resource(&kind.group(), VERSION, kind.name, kind.plural),
            true,
        )
    }

    /// The object, whose status is an `ExternalStatus`. `live` asks the API server.
    pub async fn external_object(
        &self,
        kind: ExternalKind,
        key: &Key,
        live: bool,
    ) -> Result<Option<Arc<Object>>, Note> {
        let (cache, group) = (self.external_objects(kind), kind.group());
        let load = tokio::time::timeout(FIRST_LIST, cache.settled_in(key.namespace()));
        let cause = match load.await.unwrap_or(Load::Pending) {
            Load::Done if live => {
                let object = self.fetch(&cache, key).await.map_err(|it| it.note())?;
                return Ok(object.map(|it| it.reduced(kind).into()));
            }
            Load::Done => return Ok(cache.get(key)),
            Load::Pending => "the API server has not listed that kind yet".to_owned(),
            Load::NoSuchKind => format!(
                "the CRD {}.{group} is not installed. Install ACK's {} controller, or use the literal field",
                kind.plural, kind.service
            ),
            Load::Forbidden(_) => format!(
                "the controller may not watch {}.{group}. Set the chart's rbac.ackReferences to true",
                kind.plural
            ),
        };
        let message = format!("The {kind} {key} cannot be read, because {cause}.");
        Err(Reason::ReferenceUnavailable.because(message))
    }
}
