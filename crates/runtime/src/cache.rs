use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use ack_batch_api::references::external::ExternalKind;
use ack_batch_api::{GROUP, Kind, crossplane};
use kube::core::ApiResource;
use parking_lot::RwLock;
use tokio::sync::{Notify, watch};

use crate::packed::Packed;
use crate::{Key, Object, claims, remove_and_shrink};

/// Is called for each change, with the object before and after it, and with neither when the kind
/// has become readable or unreadable.
type Listener = Box<dyn Fn(Option<&Object>, Option<&Object>) + Send + Sync>;

/// A kind and its group, as in `Job.batch.services.k8s.aws`.
pub(crate) type GroupKind = Arc<str>;

pub(crate) fn group_kind(ApiResource { group, kind, .. }: &ApiResource) -> GroupKind {
    format!("{kind}.{group}").trim_end_matches('.').into()
}

/// The objects of one kind, as the watch and this controller's own writes have shown them.
pub struct Cache {
    pub(crate) resource: ApiResource,
    pub(crate) group_kind: GroupKind,
    /// The Batch kind, if it is one. Its objects are indexed by the resource that they stand for.
    kind: Option<Kind>,
    /// The other controller's kind, if it is one. Its objects are cut down to what references need.
    pub(crate) external: Option<ExternalKind>,
    contents: RwLock<Contents>,
    listeners: RwLock<Vec<Listener>>,
    changed: Notify,
    backlog: AtomicBool,
    /// How each watch is doing, by its namespace.
    pub(crate) loads: watch::Sender<HashMap<String, Load>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Load {
    Pending,
    Done,
    /// The CRD is not installed.
    NoSuchKind,
    Forbidden(String),
}

#[derive(Default)]
struct Contents {
    objects: HashMap<Key, Arc<Packed>>,
    by_resource: BTreeSet<(Arc<str>, Key)>,
}

impl Cache {
    pub(crate) fn new(resource: ApiResource) -> Arc<Self> {
        let ApiResource { group, kind, .. } = &resource;
        Arc::new(Self {
            group_kind: group_kind(&resource),
            kind: kind.parse().ok().filter(|_| group == GROUP),
            external: ExternalKind::find(group, kind),
            resource,
            contents: RwLock::default(),
            listeners: RwLock::default(),
            changed: Notify::new(),
            backlog: false.into(),
            loads: watch::Sender::default(),
        })
    }

    /// The kind as logs and metrics name it, where two groups have a Job.
    pub(crate) fn label(&self) -> String {
        match self.resource.group.as_str() {
            crossplane::GROUP => format!("Crossplane{}", self.resource.kind),
            _ => self.resource.kind.clone(),
        }
    }

    pub fn get(&self, key: &Key) -> Option<Arc<Object>> {
        Some(self.peek(key)?.unpack())
    }

    pub(crate) fn peek(&self, key: &Key) -> Option<Arc<Packed>> {
        self.contents.read().objects.get(key).cloned()
    }

    pub fn all(&self) -> Vec<Arc<Object>> {
        self.packed().iter().map(|packed| packed.unpack()).collect()
    }

    /// One namespace's objects, one at a time, because there may be too many to unpack at once.
    pub fn each_in(&self, namespace: &str) -> impl Iterator<Item = Arc<Object>> + use<> {
        let mut objects = self.packed();
        objects.retain(|packed| packed.bare.key.namespace() == namespace);
        objects.into_iter().map(|packed| packed.unpack())
    }

    pub(crate) fn packed(&self) -> Vec<Arc<Packed>> {
        self.contents.read().objects.values().cloned().collect()
    }

    /// The objects that stand for a resource of this name or ID, in any account and region, or
    /// the AdoptedResources that have this target.
    pub(crate) fn naming(&self, resource: &str) -> Vec<Arc<Object>> {
        let contents = self.contents.read();
        let from = (Arc::from(resource), Key::new("", ""));
        let entries = contents
            .by_resource
            .range(from..)
            .take_while(|(name, _)| **name == *resource);
        entries
            .filter_map(|(_, key)| Some(contents.objects.get(key)?.unpack()))
            .collect()
    }

    /// Whether new objects are coming faster than their reconciler can take them.
    pub fn has_backlog(&self) -> bool {
        self.backlog.load(Ordering::Relaxed)
    }

    pub(crate) fn set_backlog(&self, backlog: bool) {
        self.backlog.store(backlog, Ordering::Relaxed);
    }

    pub fn listen(
        &self,
        listener: impl Fn(Option<&Object>, Option<&Object>) + Send + Sync + 'static,
    ) {
        self.listeners.write().push(Box::new(listener));
    }

    /// Waits a while for the watch to bring an object at this version or later.
    pub(crate) async fn wait_for(&self, key: &Key, version: u64, longest: Duration) -> bool {
        self.wait_until(|| self.has(key, version), longest).await
    }

    /// Whether it has the object at this version or a later one.
    pub(crate) fn has(&self, key: &Key, version: u64) -> bool {
        self.peek(key).is_some_and(|it| it.bare.version >= version)
    }

    pub(crate) async fn wait_until(&self, holds: impl Fn() -> bool, longest: Duration) -> bool {
        let arrived = async {
            loop {
                let changed = self.changed.notified();
                if holds() {
                    return;
                }
                changed.await;
            }
        };
        tokio::time::timeout(longest, arrived).await.is_ok()
    }

    /// An object that is outside this controller's selector never comes.
    pub(crate) async fn wait_for_created(&self, created: &Object) {
        self.wait_for(&created.key, created.version, Duration::from_secs(2))
            .await;
    }

    /// Takes an object from a list, whose word is final even if etcd was restored meanwhile.
    pub(crate) fn listed(&self, object: &Arc<Object>) {
        self.store(object, |old, new| {
            old.is_none_or(|old| old.version != new.version)
        });
    }

    pub(crate) fn watched(&self, object: &Arc<Object>) {
        self.store(object, |old, new| {
            old.is_none_or(|old| old.version < new.version)
        });
    }

    /// Takes the reply to a request. That never adds an object, which may be deleted by now.
    pub(crate) fn learned(&self, object: &Arc<Object>) {
        self.store(object, |old, new| {
            old.is_some_and(|old| old.version < new.version)
        });
    }

    fn store(&self, new: &Arc<Object>, accept: fn(Option<&Object>, &Object) -> bool) {
        if !accept(self.peek(&new.key).as_ref().map(|old| &old.bare), new) {
            return;
        }
        let reduced = self.external.map(|kind| Arc::new(new.reduced(kind)));
        let new = reduced.as_ref().unwrap_or(new);
        let resource = match self.kind {
            Some(kind) => claims::resource_key(kind, new),
            None if self.resource.kind == "AdoptedResource" => claims::target_key(new),
            None => None,
        };
        let packed = Packed::new(new, resource.map(Arc::from));
        let old = {
            let mut contents = self.contents.write();
            if !accept(contents.objects.get(&new.key).map(|old| &old.bare), new) {
                return;
            }
            let old = contents.remove(&new.key);
            let entry = packed.resource.clone().map(|it| (it, new.key.clone()));
            contents.by_resource.extend(entry);
            contents.objects.insert(new.key.clone(), packed);
            old
        };
        self.notify(old.map(|old| old.unpack()).as_deref(), Some(new));
    }

    pub(crate) fn deleted(&self, gone: &Object) {
        let old = {
            let mut contents = self.contents.write();
            let same = contents
                .objects
                .get(&gone.key)
                .is_some_and(|old| old.bare.uid == gone.uid);
            same.then(|| contents.remove(&gone.key)).flatten()
        };
        if let Some(old) = old {
            self.notify(Some(&old.unpack()), None);
        }
    }

    /// Drops what a complete list of a namespace, or of all if that is empty, did not hold.
    pub(crate) fn keep_only(&self, namespace: &str, listed: &HashSet<Key>) {
        for object in self.packed().iter().map(|it| &it.bare) {
            if (namespace.is_empty() || object.key.namespace() == namespace)
                && !listed.contains(&object.key)
            {
                self.deleted(object);
            }
        }
    }

    pub(crate) fn notify(&self, old: Option<&Object>, new: Option<&Object>) {
        for listener in self.listeners.read().iter() {
            listener(old, new);
        }
        self.changed.notify_waiters();
    }

    /// The worst state among this cache's watches.
    pub(crate) fn load(&self) -> Load {
        let loads = self.loads.borrow();
        loads
            .values()
            .find(|load| **load != Load::Done)
            .cloned()
            .unwrap_or(Load::Done)
    }

    /// Waits until every watch has had an answer, good or bad.
    pub(crate) async fn settled(&self) -> Load {
        let answered = |loads: &HashMap<_, _>| loads.values().all(|load| *load != Load::Pending);
        drop(self.loads.subscribe().wait_for(answered).await);
        self.load()
    }

    /// The same, for the one watch that has this namespace.
    pub(crate) async fn settled_in(&self, namespace: &str) -> Load {
        let of = |loads: &HashMap<String, Load>| {
            let load = loads.get(namespace).or(loads.get(""));
            load.cloned().unwrap_or(Load::Pending)
        };
        let mut loads = self.loads.subscribe();
        let answered = loads.wait_for(|loads| of(loads) != Load::Pending).await;
        answered.map_or(Load::Pending, |loads| of(&loads))
    }
}

impl Contents {
    fn remove(&mut self, key: &Key) -> Option<Arc<Packed>> {
        let object = remove_and_shrink(&mut self.objects, key)?;
        if let Some(resource) = object.resource.clone() {
            self.by_resource.remove(&(resource, key.clone()));
        }
        Some(object)
    }
}
