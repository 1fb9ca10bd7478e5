//! Every cache, by group and kind, and the tasks that the process cannot work without.

use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};

use futures::FutureExt;
use kube::Client;
use kube::core::{ApiResource, GroupVersionKind};
use kube::runtime::watcher::Config;
use parking_lot::Mutex;

use crate::cache::{GroupKind, group_kind};
use crate::{Cache, Dependents, watch};

pub(crate) struct Registry {
    client: Client,
    caches: Mutex<BTreeMap<GroupKind, Arc<Cache>>>,
    pub dependents: Arc<Dependents>,
    /// The first supervised task that has ended.
    ended: Arc<OnceLock<String>>,
}

pub(crate) fn resource(group: &str, version: &str, kind: &str, plural: &str) -> ApiResource {
    ApiResource::from_gvk_with_plural(&GroupVersionKind::gvk(group, version, kind), plural)
}

impl Registry {
    pub fn new(client: Client) -> Self {
        Self {
            client,
            caches: Mutex::default(),
            dependents: Arc::default(),
            ended: Arc::default(),
        }
    }

    /// The cache of a kind. The first call starts a watch for each namespace, where "" is all.
    pub fn watch(&self, resource: ApiResource, namespaces: &[&str], config: &Config) -> Arc<Cache> {
        let mut caches = self.caches.lock();
        let cache = caches.entry(group_kind(&resource)).or_insert_with(|| {
            let cache = Cache::new(resource);
            let (dependents, kind) = (self.dependents.clone(), cache.group_kind.clone());
            cache.listen(move |old, new| dependents.wake(&kind, old, new));
            for namespace in namespaces {
                let task = watch::run(&self.client, &cache, namespace, config.clone());
                tokio::spawn(self.supervise(format!("the watch of {}", cache.group_kind), task));
            }
            cache
        });
        cache.clone()
    }

    /// A cache of just these objects of a cluster-scoped kind, which are polled.
    pub fn poll(&self, resource: ApiResource, names: &[String]) -> Arc<Cache> {
        let cache = self.watch(resource, &[], &Config::default());
        for name in names {
            let task = watch::poll(&self.client, &cache, name);
            tokio::spawn(self.supervise(format!("the poll of {}", cache.group_kind), task));
        }
        cache
    }

    pub fn caches(&self) -> Vec<Arc<Cache>> {
        self.caches.lock().values().cloned().collect()
    }

    /// Wraps a task whose end, by a panic or otherwise, must fail the liveness probe.
    pub fn supervise<F: Future>(&self, name: String, task: F) -> impl Future<Output = ()> + use<F> {
        let ended = self.ended.clone();
        AssertUnwindSafe(task)
            .catch_unwind()
            .map(move |_| drop(ended.set(name)))
    }

    pub fn ended(&self) -> Option<&str> {
        self.ended.get().map(String::as_str)
    }
}
