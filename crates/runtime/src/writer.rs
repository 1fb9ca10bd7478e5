//! Writes to one object. Each is conditional on the version that the writer has seen.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use ack_batch_api::annotations::IGNORE_FIELD_DRIFT;
use ack_batch_api::conditions::{Note, Reason};
use ack_batch_api::names;
use kube::Resource;
use kube::api::{DeleteParams, GetParams, Patch, PatchParams, PostParams, Preconditions};
use kube::core::Request;
use kube::runtime::events::EventType;
use serde_json::{Value, json};

use crate::raw_object::RawObject;
use crate::{Cache, Cluster, Key, MANAGER, Object, ReconcileContext};

const TIME_LIMIT: Duration = Duration::from_secs(15);
const ATTEMPTS: u32 = 5;

#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    #[error("the object has changed, or is gone")]
    Stale,
    #[error("{message}")]
    Refused { code: u16, message: String },
    #[error("cannot reach the API server: {0}")]
    Unreachable(String),
}

impl WriteError {
    pub fn note(&self) -> Note {
        Reason::KubernetesError.because(format!(
            "A request to Kubernetes failed, and is retried: {self}"
        ))
    }
}

impl From<kube::Error> for WriteError {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => Self::Refused {
                code: status.code,
                message: status.message,
            },
            other => Self::Unreachable(other.to_string()),
        }
    }
}

fn requests(cache: &Cache, key: &Key) -> Request {
    let namespace = Some(key.namespace()).filter(|namespace| !namespace.is_empty());
    Request::new(RawObject::url_path(&cache.resource, namespace))
}

impl Cluster {
    async fn send(
        &self,
        request: Result<axum::http::Request<Vec<u8>>, kube::core::request::Error>,
    ) -> Result<Arc<Object>, WriteError> {
        let request = request.map_err(kube::Error::BuildRequest)?;
        let reply =
            tokio::time::timeout(TIME_LIMIT, self.client.request::<RawObject>(request)).await;
        let reply =
            reply.map_err(|_| WriteError::Unreachable("the request timed out".to_owned()))?;
        Ok(Arc::new(reply?.into()))
    }

    /// Reads an object from the API server, for when the cache may be behind.
    pub async fn fetch(&self, cache: &Cache, key: &Key) -> Result<Option<Arc<Object>>, WriteError> {
        match self
            .send(requests(cache, key).get(key.name(), &GetParams::default()))
            .await
        {
            Ok(object) => {
                cache.learned(&object);
                Ok(Some(object))
            }
            Err(WriteError::Refused { code: 404, .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Creates an object, and lets the cache catch up, so that the next caller finds it there.
    pub async fn create(
        &self,
        cache: &Cache,
        key: &Key,
        mut manifest: Value,
    ) -> Result<Arc<Object>, WriteError> {
        manifest["apiVersion"] = cache.resource.api_version.as_str().into();
        manifest["kind"] = cache.resource.kind.as_str().into();
        let params = PostParams {
            field_manager: Some(MANAGER.to_owned()),
            ..PostParams::default()
        };
        let created = self
            .send(requests(cache, key).create(&params, manifest.to_string().into()))
            .await?;
        // One that is outside this controller's selector never comes.
        cache
            .wait_for(key, created.version, Duration::from_secs(2))
            .await;
        Ok(created)
    }
}

pub struct ObjectWriter<'a> {
    cluster: &'a Cluster,
    cache: &'a Cache,
    object: Arc<Object>,
    /// The version up to which every change was seen by the writer, or made by it.
    seen: u64,
}

impl<'a> ObjectWriter<'a> {
    pub fn new(cluster: &'a Cluster, cache: &'a Cache, object: Arc<Object>) -> Self {
        Self {
            cluster,
            cache,
            seen: object.version,
            object,
        }
    }

    pub fn object(&self) -> &Arc<Object> {
        &self.object
    }

    pub fn seen(&self) -> u64 {
        self.seen
    }

    pub fn event(&self, r#type: EventType, reason: &str, message: &str) {
        self.cluster
            .events
            .publish(&self.cache.resource, &self.object, r#type, reason, message);
    }

    /// Fails unless the API server has the object just as it is here.
    pub async fn confirm(&self) -> Result<(), WriteError> {
        match self.cluster.fetch(self.cache, &self.object.key).await? {
            Some(live) if live.version == self.seen => Ok(()),
            _ => Err(WriteError::Stale),
        }
    }

    /// Applies a merge patch.
    pub async fn patch(&mut self, mut patch: Value) -> Result<(), WriteError> {
        patch["metadata"]["resourceVersion"] = self.object.version.to_string().into();
        self.write(None, &Patch::Merge(patch)).await
    }

    /// Sets or removes an annotation that records a fact, whatever else was edited meanwhile.
    pub async fn record(
        &mut self,
        annotation: &str,
        value: Option<&str>,
    ) -> Result<(), WriteError> {
        for _ in 0..ATTEMPTS {
            match self
                .patch(json!({"metadata": {"annotations": {annotation: value}}}))
                .await
            {
                Err(WriteError::Stale) => self.catch_up()?,
                result => return result,
            }
        }
        Err(WriteError::Stale)
    }

    /// Replaces the status. An edit to the rest of the object does not stop this, because the
    /// status may be the only record of a write to AWS.
    pub async fn set_status(&mut self, status: &Value) -> Result<(), WriteError> {
        for _ in 0..ATTEMPTS {
            match self.set_status_strictly(status).await {
                Err(WriteError::Stale) => self.catch_up()?,
                result => return result,
            }
        }
        Err(WriteError::Stale)
    }

    /// Ends a reconcile with a new status, and says whether that was written.
    pub async fn report(&mut self, status: &Value, context: &mut ReconcileContext) -> bool {
        if context.begin_writing().await.is_err() {
            return false;
        }
        let written = self.set_status(status).await;
        context.seen = self.seen;
        if let Err(error) = &written
            && !matches!(error, WriteError::Stale)
        {
            tracing::warn!(%error, "could not write the status");
            context.failed = true;
        }
        written.is_ok()
    }

    pub async fn set_status_strictly(&mut self, status: &Value) -> Result<(), WriteError> {
        let add = json!({"op": "add", "path": "/status", "value": status});
        self.json_patch(Some("status"), [add]).await
    }

    /// Leaves to AWS what the installed CRD has pruned from the items of lists, where a missing
    /// field would otherwise count as removed.
    pub async fn ignore_pruned(&mut self, pruned: &[String]) -> Result<(), WriteError> {
        let in_lists = pruned.iter().filter(|path| path.contains('['));
        let mut paths: BTreeSet<_> = in_lists
            .map(|path| format!("spec.{}", names::without_items(path)))
            .collect();
        if paths.is_empty() {
            return Ok(());
        }
        paths.extend(self.object.annotations.get(IGNORE_FIELD_DRIFT).cloned());
        self.record(IGNORE_FIELD_DRIFT, Some(&Vec::from_iter(paths).join(",")))
            .await
    }

    /// Asks for the deletion of an object that has a finalizer.
    pub async fn delete(&mut self) -> Result<(), WriteError> {
        let params = DeleteParams::default().preconditions(Preconditions {
            resource_version: Some(self.object.version.to_string()),
            uid: Some(self.object.uid.clone()),
        });
        let key = &self.object.key;
        let request = requests(self.cache, key).delete(key.name(), &params);
        let reply = self.cluster.send(request).await;
        self.take(reply).await
    }

    pub fn borrows_fields(&self) -> bool {
        !self.object.borrowed_fields.is_empty() && !self.object.deleting
    }

    /// Gives up ownership of the fields that this controller wrote for the user.
    pub async fn release_fields(&mut self) -> Result<(), WriteError> {
        if !self.borrows_fields() {
            return Ok(());
        }
        let pointers = self.object.borrowed_fields.clone();
        let removals = pointers
            .iter()
            .map(|path| json!({"op": "remove", "path": path}));
        match self.json_patch(None, removals).await {
            // The pointers hold indexes, so on a changed object the patch may not even apply.
            Err(error @ WriteError::Refused { code: 422, .. }) => {
                self.confirm().await.and(Err(error))
            }
            result => result,
        }
    }

    async fn json_patch(
        &mut self,
        subresource: Option<&str>,
        operations: impl IntoIterator<Item = Value>,
    ) -> Result<(), WriteError> {
        let version = self.object.version.to_string();
        let condition =
            json!({"op": "replace", "path": "/metadata/resourceVersion", "value": version});
        let patch = serde_json::from_value(operations.into_iter().chain([condition]).collect());
        let patch = patch.map_err(kube::Error::SerdeError)?;
        self.write(subresource, &Patch::Json(patch)).await
    }

    async fn write(
        &mut self,
        subresource: Option<&str>,
        patch: &Patch<Value>,
    ) -> Result<(), WriteError> {
        let params = PatchParams {
            field_manager: Some(MANAGER.to_owned()),
            ..PatchParams::default()
        };
        let key = &self.object.key;
        let request = match subresource {
            Some(subresource) => {
                requests(self.cache, key).patch_subresource(subresource, key.name(), &params, patch)
            }
            None => requests(self.cache, key).patch(key.name(), &params, patch),
        };
        let reply = self.cluster.send(request).await;
        self.take(reply).await
    }

    async fn take(&mut self, reply: Result<Arc<Object>, WriteError>) -> Result<(), WriteError> {
        let key = &self.object.key;
        match reply {
            Ok(written) => {
                if self.seen == self.object.version {
                    self.seen = written.version;
                }
                self.cache.learned(&written);
                self.object = written;
                Ok(())
            }
            Err(WriteError::Refused {
                code: 404 | 409, ..
            }) => {
                if self.cluster.fetch(self.cache, key).await?.is_none() {
                    self.cache.deleted(&self.object);
                }
                Err(WriteError::Stale)
            }
            Err(error) => Err(error),
        }
    }

    /// Moves on to the newest version, if it is the same object and nobody else wrote its status.
    fn catch_up(&mut self) -> Result<(), WriteError> {
        let same = |new: &Arc<Object>| {
            new.uid == self.object.uid && new.raw_status() == self.object.raw_status()
        };
        self.object = self
            .cache
            .get(&self.object.key)
            .filter(same)
            .ok_or(WriteError::Stale)?;
        Ok(())
    }
}
