//! Keeps a cache in step with the API server.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use kube::runtime::watcher::{self, Event, watcher};
use kube::{Api, Client};

use crate::cache::{Cache, Load};
use crate::object::Object;
use crate::raw_object::RawObject;

pub(crate) const PAGE_SIZE: u32 = 200;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);

/// Watches one namespace, or all if it is empty, for as long as the process runs.
pub(crate) fn run(
    client: &Client,
    cache: &Arc<Cache>,
    namespace: &str,
    config: watcher::Config,
) -> impl Future<Output = ()> + use<> {
    let api = api(client, cache, namespace);
    let watch = Watch {
        cache: cache.clone(),
        namespace: namespace.to_owned(),
    };
    watch.report(Load::Pending);
    watch.run(api, config.page_size(PAGE_SIZE))
}

pub(crate) fn api(client: &Client, cache: &Cache, namespace: &str) -> Api<RawObject> {
    match namespace {
        "" => Api::all_with(client.clone(), &cache.resource),
        _ => Api::namespaced_with(client.clone(), namespace, &cache.resource),
    }
}

struct Watch {
    cache: Arc<Cache>,
    namespace: String,
}

impl Watch {
    async fn run(self, api: Api<RawObject>, config: watcher::Config) {
        let start = || watcher(api.clone(), config.clone()).boxed();
        let (mut events, mut listed, mut pause) = (start(), HashSet::new(), FIRST_PAUSE);
        while let Some(event) = events.next().await {
            match event {
                Ok(Event::Init) => listed.clear(),
                Ok(Event::InitApply(raw)) => {
                    let object = Arc::new(Object::from(raw));
                    listed.insert(object.key.clone());
                    self.cache.listed(&object);
                }
                Ok(Event::InitDone) => {
                    self.cache
                        .keep_only(&self.namespace, &std::mem::take(&mut listed));
                    self.report(Load::Done);
                    pause = FIRST_PAUSE;
                }
                Ok(Event::Apply(raw)) => self.cache.watched(&Arc::new(raw.into())),
                Ok(Event::Delete(raw)) => self.cache.deleted(&raw.into()),
                Err(error) => {
                    if self.is_lasting(&error) {
                        // A fresh list shows when the cause is gone, which a quiet watch would not.
                        events = start();
                    }
                    tokio::time::sleep(pause.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
                    pause = (pause * 2).min(LONGEST_PAUSE);
                }
            }
        }
    }

    fn is_lasting(&self, error: &watcher::Error) -> bool {
        let kind = &self.cache.resource.kind;
        let status = match error {
            watcher::Error::InitialListFailed(kube::Error::Api(status))
            | watcher::Error::WatchStartFailed(kube::Error::Api(status))
            | watcher::Error::WatchFailed(kube::Error::Api(status))
            | watcher::Error::WatchError(status) => Some(status),
            _ => None,
        };
        match status.map(|status| (status.code, &status.message)) {
            Some((404, _)) => {
                self.cache.keep_only(&self.namespace, &HashSet::new());
                if self.report(Load::NoSuchKind) {
                    tracing::info!(kind, "this CRD is not installed");
                }
                true
            }
            Some((401 | 403, message)) => {
                if self.report(Load::Forbidden(message.clone())) {
                    tracing::warn!(kind, cause = message, "not allowed to watch");
                }
                true
            }
            Some((410, _)) => false,
            _ => {
                tracing::warn!(kind, %error, "the watch failed, and is retried");
                false
            }
        }
    }

    /// Returns whether the state has changed.
    fn report(&self, load: Load) -> bool {
        let record = |loads: &mut std::collections::HashMap<_, _>| {
            loads.insert(self.namespace.clone(), load.clone()) != Some(load)
        };
        self.cache.loads.send_if_modified(record)
    }
}
