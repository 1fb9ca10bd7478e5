//! The one index of who waits for what. It requeues an object when its dependency changes.

use std::collections::HashMap;
use std::sync::Arc;

use ack_batch_api::Lane;
use parking_lot::Mutex;

use crate::cache::GroupKind;
use crate::{Cache, Key, Object, Queue, remove_and_shrink};

type Dependent = (GroupKind, Key);
type Target = (GroupKind, Option<Key>);
type Filter = fn(&Object, &Object) -> bool;

/// What an object waits for.
#[derive(Clone, Copy)]
pub struct Dependency<'a> {
    pub cache: &'a Cache,
    /// One object, or else any of the kind.
    pub key: Option<&'a Key>,
    /// Whether an update, from old to new, matters. A creation or a deletion always does.
    pub matters: Filter,
}

#[derive(Default)]
pub struct Dependents(Mutex<State>);

#[derive(Default)]
struct State {
    queues: HashMap<GroupKind, Arc<Queue>>,
    by_target: HashMap<Target, HashMap<Dependent, Filter>>,
    targets: HashMap<Dependent, Target>,
}

impl Dependents {
    /// An object has one dependency at a time, until that changes or the object is next reconciled.
    pub fn add(&self, cache: &Cache, key: &Key, dependency: Dependency) {
        let dependent = (cache.group_kind.clone(), key.clone());
        let target = (dependency.cache.group_kind.clone(), dependency.key.cloned());
        let mut state = self.0.lock();
        state.remove(&dependent);
        let dependents = state.by_target.entry(target.clone()).or_default();
        dependents.insert(dependent.clone(), dependency.matters);
        state.targets.insert(dependent, target);
    }

    pub fn remove(&self, cache: &Cache, key: &Key) {
        self.0
            .lock()
            .remove(&(cache.group_kind.clone(), key.clone()));
    }

    /// Has an object reconciled now, if this process reconciles its kind.
    pub fn enqueue(&self, cache: &Cache, key: &Key) {
        if let Some(queue) = self.0.lock().queues.get(&cache.group_kind) {
            queue.enqueue(key, Lane::New);
        }
    }

    pub(crate) fn set_queue(&self, cache: &Cache, queue: Arc<Queue>) {
        self.0.lock().queues.insert(cache.group_kind.clone(), queue);
    }

    pub(crate) fn wake(&self, kind: &GroupKind, old: Option<&Object>, new: Option<&Object>) {
        let Some(changed) = new.or(old).map(|object| (kind.clone(), object.key.clone())) else {
            return;
        };
        let mut state = self.0.lock();
        let targets = [Some(changed.1.clone()), None].map(|key| (kind.clone(), key));
        let all = targets
            .iter()
            .filter_map(|target| state.by_target.get(target))
            .flatten();
        // An object that depends on itself would wake itself with every status write.
        let woken: Vec<_> = all
            .filter(|(dependent, matters)| {
                **dependent != changed && old.zip(new).is_none_or(|(old, new)| matters(old, new))
            })
            .map(|(dependent, _)| dependent.clone())
            .collect();
        for dependent in woken {
            state.remove(&dependent);
            if let Some(queue) = state.queues.get(&dependent.0) {
                queue.enqueue(&dependent.1, Lane::New);
            }
        }
    }
}

impl State {
    fn remove(&mut self, dependent: &Dependent) {
        if let Some(target) = remove_and_shrink(&mut self.targets, dependent)
            && let Some(dependents) = self.by_target.get_mut(&target)
        {
            dependents.remove(dependent);
            if dependents.is_empty() {
                remove_and_shrink(&mut self.by_target, &target);
            }
        }
    }
}
