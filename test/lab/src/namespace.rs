//! One test's namespace, with objects as plain JSON so that tests share no types with the product.

use std::fmt;

use kube::api::{Api, DeleteParams, DynamicObject, ListParams, Patch, PatchParams, PostParams};
use kube::core::Status;
use serde_json::{Value, json};

use crate::kinds;
use crate::wait::Poll;

/// An administrator's handle to a namespace. It also serves cluster-scoped kinds.
///
/// Objects passed in may leave out `apiVersion` and `metadata.namespace`.
#[derive(Clone)]
pub struct Namespace {
    client: kube::Client,
    name: String,
}

impl Namespace {
    /// The field manager of every write made through this handle.
    pub const FIELD_MANAGER: &str = "lab";

    pub(crate) fn new(client: kube::Client, name: &str) -> Self {
        Self {
            client,
            name: name.to_owned(),
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub async fn create(&self, object: Value) -> Value {
        must("create", self.try_create(object).await)
    }

    /// Gives the API server's refusal instead of panicking.
    pub async fn try_create(&self, object: Value) -> Result<Value, Box<Status>> {
        let (api, object) = self.complete(object);
        let params = PostParams {
            field_manager: Some(Self::FIELD_MANAGER.to_owned()),
            ..PostParams::default()
        };
        answer(api.create(&params, &object).await)
    }

    /// Applies on the server side, taking over fields that others own, as Argo CD does.
    pub async fn apply(&self, object: Value) -> Value {
        must("apply", self.try_apply(object).await)
    }

    /// Gives the API server's refusal instead of panicking.
    pub async fn try_apply(&self, object: Value) -> Result<Value, Box<Status>> {
        let (api, object) = self.complete(object);
        let name = object.metadata.name.as_deref().expect("metadata.name");
        let params = PatchParams::apply(Self::FIELD_MANAGER).force();
        answer(api.patch(name, &params, &Patch::Apply(&object)).await)
    }

    pub async fn get(&self, kind: &str, name: &str) -> Option<Value> {
        match answer(self.api(kind).get(name).await) {
            Err(status) if status.code == 404 => None,
            result => Some(must("get", result)),
        }
    }

    pub async fn list(&self, kind: &str) -> Vec<Value> {
        self.list_with(kind, &ListParams::default()).await
    }

    /// Applies a JSON merge patch.
    pub async fn patch(&self, kind: &str, name: &str, patch: Value) -> Value {
        must("patch", self.try_patch(kind, name, patch).await)
    }

    /// Gives the API server's refusal instead of panicking.
    pub async fn try_patch(
        &self,
        kind: &str,
        name: &str,
        patch: Value,
    ) -> Result<Value, Box<Status>> {
        let patch = Patch::Merge(patch);
        answer(self.api(kind).patch(name, &merge_params(), &patch).await)
    }

    /// Applies a JSON merge patch of the whole object, `{"status": ...}`, to its status.
    pub async fn patch_status(&self, kind: &str, name: &str, patch: Value) -> Value {
        let patch = Patch::Merge(patch);
        let result = self
            .api(kind)
            .patch_status(name, &merge_params(), &patch)
            .await;
        must("patch status", answer(result))
    }

    /// Asks for deletion, and does not wait for finalizers.
    pub async fn delete(&self, kind: &str, name: &str) {
        if let Err(error) = self.api(kind).delete(name, &DeleteParams::default()).await {
            panic!("cannot delete {kind} {self}/{name}: {error}");
        }
    }

    pub async fn annotate_namespace(&self, key: &str, value: &str) {
        let patch = json!({"metadata": {"annotations": {key: value}}});
        self.patch("Namespace", &self.name, patch).await;
    }

    /// The Events about objects of this name, in their core form: `type`, `reason` and `message`.
    pub async fn events(&self, name: &str) -> Vec<Value> {
        let about = ListParams::default().fields(&format!("involvedObject.name={name}"));
        self.list_with("Event", &about).await
    }

    /// Waits until the object exists and satisfies `check`, and gives it.
    pub async fn wait_for(
        &self,
        kind: &str,
        name: &str,
        what: &str,
        mut check: impl FnMut(&Value) -> bool,
    ) -> Value {
        let mut poll = Poll::new();
        loop {
            let last = match self.get(kind, name).await {
                Some(object) if check(&object) => return object,
                other => other,
            };
            assert!(
                poll.again().await,
                "waited in vain for {kind} {self}/{name}: {what}. Last seen: {}",
                show(last)
            );
        }
    }

    pub async fn wait_gone(&self, kind: &str, name: &str) {
        let mut poll = Poll::new();
        while let Some(object) = self.get(kind, name).await {
            assert!(
                poll.again().await,
                "{kind} {self}/{name} is still there: {}",
                show(Some(object))
            );
        }
    }

    fn api(&self, kind: &str) -> Api<DynamicObject> {
        kinds::api(self.client.clone(), &self.name, kind)
    }

    async fn list_with(&self, kind: &str, params: &ListParams) -> Vec<Value> {
        match self.api(kind).list(params).await {
            Ok(list) => list.iter().map(|object| json!(object)).collect(),
            Err(error) => panic!("cannot list {kind} in {self}: {error}"),
        }
    }

    fn complete(&self, mut object: Value) -> (Api<DynamicObject>, DynamicObject) {
        let kind = object["kind"].as_str().expect("a kind").to_owned();
        if object["apiVersion"].is_null() {
            let resource = kinds::resource(&kind);
            object["apiVersion"] = resource.api_version.into();
            object["kind"] = resource.kind.into();
        }
        let object = serde_json::from_value(object).expect("an object with valid metadata");
        (self.api(&kind), object)
    }
}

impl fmt::Display for Namespace {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}

impl AsRef<str> for Namespace {
    fn as_ref(&self) -> &str {
        &self.name
    }
}

fn merge_params() -> PatchParams {
    PatchParams {
        field_manager: Some(Namespace::FIELD_MANAGER.to_owned()),
        ..PatchParams::default()
    }
}

fn answer(result: kube::Result<DynamicObject>) -> Result<Value, Box<Status>> {
    match result {
        Ok(object) => Ok(json!(object)),
        Err(kube::Error::Api(status)) => Err(status),
        Err(error) => panic!("no answer from the API server: {error}"),
    }
}

fn must(verb: &str, result: Result<Value, Box<Status>>) -> Value {
    result.unwrap_or_else(|status| panic!("the API server refused to {verb}: {}", status.message))
}

fn show(object: Option<Value>) -> String {
    let Some(mut object) = object else {
        return "no such object".to_owned();
    };
    if let Some(metadata) = object["metadata"].as_object_mut() {
        metadata.remove("managedFields");
    }
    format!("{object:#}")
}
