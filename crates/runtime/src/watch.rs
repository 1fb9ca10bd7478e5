//! Keeps a cache in step with the API server.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use kube::runtime::watcher::{self, Event, watcher};
use kube::{Api, Client};

use crate::cache::{Cache, Load};
use crate::raw_object::RawObject;
use crate::writer::in_time;
use crate::{Key, Object, WriteError};

pub(crate) const PAGE_SIZE: u32 = 200;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);
const POLL: Duration = Duration::from_secs(5);

/// Watches one namespace, or all if it is empty, for as long as the process runs.
pub(crate) fn run(
    client: &Client,
    cache: &Arc<Cache>,
    namespace: &str,
    config: watcher::Config,
) -> impl Future<Output = ()> + use<> {
    let api = api(client, cache, namespace);
    Watch::pending(cache, namespace).run(api, config.page_size(PAGE_SIZE))
}

/// Follows one Namespace by polling. A Role in it can allow reading it, but not a watch.
pub(crate) fn poll(
    client: &Client,
    cache: &Arc<Cache>,
    name: &str,
) -> impl Future<Output = ()> + use<> {
    let (client, watch) = (client.clone(), Watch::pending(cache, name));
    async move {
        loop {
            match refresh(&client, &watch.cache, &watch.namespace).await {
                Ok(()) => drop(watch.report(Load::Done)),
                Err(WriteError::Refused {
                    code: 401 | 403,
                    message,
                }) => watch.forbidden(&message),
                Err(error) => tracing::warn!(%error, "reading a Namespace failed, and is retried"),
            }
            tokio::time::sleep(POLL).await;
        }
    }
}

/// Reads a cluster-scoped object into a cache that no watch fills.
pub(crate) async fn refresh(client: &Client, cache: &Cache, name: &str) -> Result<(), WriteError> {
    let cached = || cache.get(&Key::new("", name)).map(|object| object.version);
    let before = cached();
    let live = Arc::new(in_time(api(client, cache, "").get(name)).await?.into());
    // A slow reply must not undo what another read has brought meanwhile.
    if cached() == before {
        cache.listed(&live);
    } else {
        cache.watched(&live);
    }
    Ok(())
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
    fn pending(cache: &Arc<Cache>, namespace: &str) -> Self {
        let watch = Self {
            cache: cache.clone(),
            namespace: namespace.to_owned(),
        };
        watch.report(Load::Pending);
        watch
    }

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
                self.forbidden(message);
                true
            }
            Some((410, _)) => false,
            _ => {
                tracing::warn!(kind, %error, "the watch failed, and is retried");
                false
            }
        }
    }

    fn forbidden(&self, cause: &str) {
        if self.report(Load::Forbidden(cause.to_owned())) {
            let kind = &self.cache.resource.kind;
            tracing::warn!(kind, cause, "not allowed to watch");
        }
    }

    /// Returns whether the state has changed.
    fn report(&self, load: Load) -> bool {
        let record = |loads: &mut std::collections::HashMap<_, _>| {
            loads.insert(self.namespace.clone(), load.clone()) != Some(load)
        };
        let has_changed = self.cache.loads.send_if_modified(record);
        if has_changed {
            self.cache.notify(None, None);
        }
        has_changed
    }
}
