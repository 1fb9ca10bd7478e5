//! A destructive step does not trust a cache.

use std::time::Duration;

use lab::eventually;
use serde_json::Value;

use crate::estate::definition;
use crate::jobs::job;
use crate::world::*;

#[tokio::test]
async fn a_namespace_that_says_retain_is_obeyed_while_its_watch_lags() {
    let world = World::start().await;
    let (ns, proxy) = (&world.ns, world.controller.proxy());
    world.seed();
    let kinds = ["SchedulingPolicy", "JobDefinition", "Job"];
    ns.create(object(kinds[0], "it", Value::Null)).await;
    ns.create(object(kinds[1], "it", definition("busybox")))
        .await;
    ns.create(job("it")).await;
    for kind in kinds {
        ns.synced(kind, "it").await;
    }
    world.clear_logs();

    proxy.delay_watches_of("namespaces", Duration::from_hours(1));
    ns.annotate_namespace("batch.services.k8s.aws/deletion-policy", "retain")
        .await;
    for kind in kinds {
        ns.delete(kind, "it").await;
        // The controller may go by a live read, or wait for its cache. Deleting raises the generation.
        let is_seen =
            |it: Value| it["status"]["observedGeneration"] == it["metadata"]["generation"];
        eventually("a reconcile of the deletion", async || {
            ns.get(kind, "it").await.is_none_or(is_seen).then_some(())
        })
        .await;
    }
    proxy.delay_watches(Duration::ZERO);
    for kind in kinds {
        ns.wait_gone(kind, "it").await;
    }
    assert_eq!(world.writes(), ["UntagResource"; 2]);
}
