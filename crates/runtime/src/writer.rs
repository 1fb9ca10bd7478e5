//! Writes to one object. Each is conditional on the version that the writer has seen.

use std::sync::Arc;
use std::time::Duration;

use ack_batch_api::conditions::{Note, Reason};
use kube::Resource;
use kube::api::{DeleteParams, GetParams, Patch, PatchParams, PostParams, Preconditions};
use kube::core::Request;
use kube::runtime::events::EventType;
use serde_json::{Value, json};

use crate::raw_object::RawObject;
use crate::{Cache, Cluster, Key, MANAGER, Object};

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

pub(crate) type HttpRequest = Result<axum::http::Request<Vec<u8>>, kube::core::request::Error>;

fn requests(cache: &Cache, key: &Key) -> Request {
    let namespace = Some(key.namespace()).filter(|namespace| !namespace.is_empty());
    Request::new(RawObject::url_path(&cache.resource, namespace))
}

pub(crate) async fn in_time<T>(
    reply: impl Future<Output = kube::Result<T>>,
) -> Result<T, WriteError> {
    let reply = tokio::time::timeout(TIME_LIMIT, reply).await;
    Ok(reply.map_err(|_| WriteError::Unreachable("the request timed out".to_owned()))??)
}

pub(crate) fn create_request(cache: &Cache, key: &Key, mut manifest: Value) -> HttpRequest {
    manifest["apiVersion"] = cache.resource.api_version.as_str().into();
    manifest["kind"] = cache.resource.kind.as_str().into();
    let params = PostParams {
        field_manager: Some(MANAGER.to_owned()),
        ..PostParams::default()
    };
    requests(cache, key).create(&params, manifest.to_string().into())
}

fn patch_params() -> PatchParams {
    PatchParams {
        field_manager: Some(MANAGER.to_owned()),
        ..PatchParams::default()
    }
}

impl Cluster {
    pub(crate) async fn send(&self, request: HttpRequest) -> Result<Arc<Object>, WriteError> {
        let request = request.map_err(kube::Error::BuildRequest)?;
        Ok(Arc::new(
            in_time(self.client.request::<RawObject>(request))
                .await?
                .into(),
        ))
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
        manifest: Value,
    ) -> Result<Arc<Object>, WriteError> {
        let created = self.send(create_request(cache, key, manifest)).await?;
        cache.wait_for_created(&created).await;
        Ok(created)
    }
}

pub struct ObjectWriter<'a> {
    pub(crate) cluster: &'a Cluster,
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
    pub async fn patch(&mut self, patch: Value) -> Result<(), WriteError> {
        let reply = self.cluster.send(self.patch_request(patch)).await;
        self.take(reply).await
    }

    pub(crate) fn patch_request(&self, mut patch: Value) -> HttpRequest {
        patch["metadata"]["resourceVersion"] = self.object.version.to_string().into();
        let key = &self.object.key;
        requests(self.cache, key).patch(key.name(), &patch_params(), &Patch::Merge(patch))
    }

    pub async fn remove_finalizer(&mut self, finalizer: &str) -> Result<(), WriteError> {
        let mut rest = self.object.finalizers.clone();
        rest.retain(|name| name != finalizer);
        self.patch(json!({"metadata": {"finalizers": rest}})).await
    }

    /// Sets or removes annotations that record a fact, whatever else was edited meanwhile.
    pub async fn annotate(&mut self, annotations: &Value) -> Result<(), WriteError> {
        for _ in 0..ATTEMPTS {
            match self
                .patch(json!({"metadata": {"annotations": annotations}}))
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

    pub async fn set_status_strictly(&mut self, status: &Value) -> Result<(), WriteError> {
        let add = json!({"op": "add", "path": "/status", "value": status});
        self.json_patch(Some("status"), [add]).await
    }

    /// Asks for the deletion of an object that has a finalizer.
    pub async fn delete(&mut self) -> Result<(), WriteError> {
        let reply = self.cluster.send(self.delete_request()).await;
        self.take(reply).await
    }

    /// The same for any object. The reply may be no object, so the cache learns by its watch.
    pub async fn remove(&self) -> Result<(), WriteError> {
        let request = self.delete_request().map_err(kube::Error::BuildRequest)?;
        match in_time(self.cluster.client.request_text(request)).await {
            Err(WriteError::Refused {
                code: 404 | 409, ..
            }) => Err(WriteError::Stale),
            reply => reply.map(drop),
        }
    }

    fn delete_request(&self) -> HttpRequest {
        let params = DeleteParams::default().preconditions(Preconditions {
            resource_version: Some(self.object.version.to_string()),
            uid: Some(self.object.uid.clone()),
        });
        let key = &self.object.key;
        requests(self.cache, key).delete(key.name(), &params)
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
        let (patch, params) = (&Patch::<()>::Json(patch), patch_params());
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

    pub(crate) async fn take(
        &mut self,
        reply: Result<Arc<Object>, WriteError>,
    ) -> Result<(), WriteError> {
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
