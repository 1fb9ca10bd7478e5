//! The TenantPolicies, each parsed once.

use std::collections::BTreeSet;
use std::sync::Arc;

use ack_batch_api::tenant_policy::{KIND, PLURAL, Permissions, Policy};
use ack_batch_api::{GROUP, VERSION};
use kube::runtime::watcher::Config;
use parking_lot::Mutex;

use crate::Object;
use crate::cache::{Cache, Load};
use crate::registry::{Registry, resource};

/// How many policies there are, and the newest one's version. Every change moves one of the two.
type Stamp = (usize, u64);

pub(crate) struct Policies {
    pub cache: Arc<Cache>,
    required: bool,
    parsed: Mutex<(Stamp, Arc<[Arc<Policy>]>)>,
}

fn parse(object: &Object) -> Policy {
    Policy::read(object.key.name(), &object.spec())
}

impl Policies {
    /// With no `namespaces` to watch in, there are none.
    pub fn watch(registry: &Registry, namespaces: &[&str], required: bool) -> Self {
        let resource = resource(GROUP, VERSION, KIND, PLURAL);
        Self {
            cache: registry.watch(resource, namespaces, &Config::default()),
            required,
            parsed: Mutex::default(),
        }
    }

    /// Calls `listener` with each namespace whose permissions may have changed, or `None` for all.
    pub fn listen(&self, listener: impl Fn(Option<&str>) + Send + Sync + 'static) {
        self.cache.listen(move |old, new| {
            let both: Vec<_> = old.into_iter().chain(new).map(parse).collect();
            if both.is_empty() || both.iter().any(|it| it.namespaces().is_empty()) {
                return listener(None);
            }
            // Each call goes through every object, and an edit mostly keeps its namespaces.
            let namespaces: BTreeSet<_> = both.iter().flat_map(Policy::namespaces).collect();
            for namespace in namespaces {
                listener(Some(namespace));
            }
        });
    }

    pub fn permissions(&self, namespace: &Object) -> Permissions {
        let all = match self.cache.load() {
            Load::Done | Load::NoSuchKind => self.all(),
            Load::Pending | Load::Forbidden(_) => [Policy::unlisted().into()].into(),
        };
        Permissions::of(namespace.key.name(), &namespace.labels, &all, self.required)
    }

    fn all(&self) -> Arc<[Arc<Policy>]> {
        let mut parsed = self.parsed.lock();
        let objects = self.cache.all();
        let newest = objects.iter().map(|it| it.version).max();
        let stamp = (objects.len(), newest.unwrap_or_default());
        if parsed.0 != stamp {
            *parsed = (stamp, objects.iter().map(|it| parse(it).into()).collect());
        }
        parsed.1.clone()
    }
}
