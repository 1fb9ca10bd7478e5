//! Kubernetes Events. They are sent in the background, and losing one fails nothing.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ack_batch_api::conditions::shorten;
use k8s_openapi::api::core::v1::ObjectReference;
use k8s_openapi::api::events::v1::Event;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::api::{ApiResource, ObjectMeta, PostParams};
use kube::runtime::events::EventType;
use kube::{Api, Client};
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio_util::task::TaskTracker;

use crate::{MANAGER, Object};

const MOST_WAITING: usize = 2000;
const MOST_SENDING: usize = 4;
const LONGEST_NOTE: usize = 1024;
const REPEAT_AFTER: Duration = Duration::from_mins(10);

pub(crate) struct Events {
    client: Client,
    instance: String,
    tasks: TaskTracker,
    sending: Arc<Semaphore>,
    /// When each object, by UID, last had an Event that every retry would repeat.
    repeated: Mutex<HashMap<String, Instant>>,
}

impl Events {
    pub fn new(client: Client, instance: &str) -> Self {
        Self {
            client,
            instance: shorten(instance, 128),
            tasks: TaskTracker::new(),
            sending: Semaphore::new(MOST_SENDING).into(),
            repeated: Mutex::default(),
        }
    }

    /// Whether it is time for an Event that every retry would repeat. Asking starts the next pause.
    pub fn is_due(&self, uid: &str) -> bool {
        let mut repeated = self.repeated.lock();
        let is_due = repeated
            .get(uid)
            .is_none_or(|at| at.elapsed() >= REPEAT_AFTER);
        if is_due {
            repeated.insert(uid.to_owned(), Instant::now());
        }
        is_due
    }

    pub fn forget_old(&self) {
        let mut repeated = self.repeated.lock();
        repeated.retain(|_, at| at.elapsed() < REPEAT_AFTER);
        repeated.shrink_to_fit();
    }

    pub fn publish(
        &self,
        resource: &ApiResource,
        object: &Object,
        r#type: EventType,
        reason: &str,
        message: &str,
    ) {
        let note = shorten(message, LONGEST_NOTE);
        let warning = r#type == EventType::Warning;
        if warning {
            tracing::warn!(reason, "{note}");
        } else {
            tracing::info!(reason, "{note}");
        }
        if self.tasks.len() >= MOST_WAITING {
            return;
        }
        let name = object.key.name();
        let namespace = Some(object.key.namespace()).filter(|namespace| !namespace.is_empty());
        let stem = name[..name.floor_char_boundary(200)].trim_end_matches(['.', '-']);
        let event = Box::new(Event {
            metadata: ObjectMeta {
                name: Some(format!("{stem}.{:016x}", fastrand::u64(..))),
                ..ObjectMeta::default()
            },
            regarding: Some(ObjectReference {
                api_version: Some(resource.api_version.clone()),
                kind: Some(resource.kind.clone()),
                namespace: namespace.map(str::to_owned),
                name: Some(name.to_owned()),
                uid: Some(object.uid.clone()),
                ..ObjectReference::default()
            }),
            type_: Some(if warning { "Warning" } else { "Normal" }.to_owned()),
            action: Some("Reconcile".to_owned()),
            reason: Some(reason.to_owned()),
            note: Some(note),
            event_time: Some(MicroTime(jiff::Timestamp::now())),
            reporting_controller: Some(MANAGER.to_owned()),
            reporting_instance: Some(self.instance.clone()),
            ..Event::default()
        });
        let (api, sending) = (
            // Events about cluster-scoped objects go to the default namespace.
            Api::namespaced(self.client.clone(), namespace.unwrap_or("default")),
            self.sending.clone(),
        );
        self.tasks.spawn(async move {
            let _place = sending.acquire().await;
            let params = PostParams::default();
            let sent = tokio::time::timeout(
                Duration::from_secs(10),
                Box::pin(api.create(&params, &*event)),
            );
            if let Ok(Err(error)) = sent.await {
                tracing::debug!(%error, "could not record an event");
            }
        });
    }

    pub async fn flush(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_object_is_forgotten_once_its_pause_is_over() {
        // Nothing is sent.
        let config = kube::Config::new("http://127.0.0.1:0".parse().unwrap());
        let events = Events::new(config.try_into().unwrap(), "test");
        assert!(events.is_due("gone") && events.is_due("recent"));
        *events.repeated.lock().get_mut("gone").unwrap() -= REPEAT_AFTER;
        events.forget_old();
        assert_eq!(events.repeated.lock().len(), 1);
        assert!(!events.is_due("recent"));
    }
}
