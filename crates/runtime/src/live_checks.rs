//! Asks the API server whether a cache is behind, before a step that must not rest on a stale one.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use ack_batch_api::Kind;
use ack_batch_api::conditions::{Note, Reason};
use kube::api::ListParams;

use crate::cache::{Cache, Load};
use crate::writer::in_time;
use crate::{Claim, Cluster, Key, Object, WriteError, watch};

fn behind() -> Note {
    Reason::RoleUnavailable.because(
        "The namespace, the IAMRoleSelectors or the TenantPolicies have changed, and are not loaded yet.",
    )
}

impl Cluster {
    /// While the CRD of IAMRoleSelectors is missing, its watch retries only now and then.
    pub async fn confirm_no_selectors(&self) -> Result<(), Note> {
        let selectors = &self.tenancy.selectors;
        if selectors.load() == Load::NoSuchKind {
            self.confirm(selectors, ListParams::default()).await?;
        }
        Ok(())
    }

    /// Brings the caches up to date for a namespace's role, region and policies. A selector or an
    /// annotation may be applied together with the objects that it is for, and come by a slower watch.
    pub async fn confirm_tenancy(&self, namespace: &str) -> Result<(), Note> {
        if self.scope.roles_only {
            // Nothing reaches into a namespace that is not watched.
            if self.scope.includes(namespace) {
                let read = watch::refresh(&self.client, &self.tenancy.namespaces, namespace);
                read.await.map_err(|error| error.note())?;
            }
            return Ok(());
        }
        let own = ListParams::default().fields(&format!("metadata.name={namespace}"));
        futures::try_join!(
            self.confirm(&self.tenancy.namespaces, own),
            self.confirm(&self.tenancy.selectors, ListParams::default()),
            self.confirm(&self.tenancy.policies.cache, ListParams::default())
        )?;
        Ok(())
    }

    /// The same, and fails if the object's account, region or role is then another.
    pub async fn confirm_place(&self, kind: Kind, claim: &Claim) -> Result<(), Note> {
        self.confirm_tenancy(claim.object.key.namespace()).await?;
        let now = self.claim(
            kind,
            &claim.object,
            claim.settings.clone(),
            claim.status.clone(),
        )?;
        if now.place == claim.place {
            Ok(())
        } else {
            Err(behind())
        }
    }

    /// Waits until the watches have brought all that an earlier leader recorded. A standby's cache
    /// that lacked a claim would give the resource a second writer.
    pub async fn catch_up(&self) {
        let watches = Kind::ALL.into_iter().flat_map(|kind| {
            self.scope
                .watched()
                .map(move |namespace| (self.objects(kind), namespace))
        });
        futures::future::join_all(watches.map(async |(cache, namespace)| {
            loop {
                // A watch delivers in order, so the newest object stands for all.
                match self.newest(cache, namespace).await {
                    Ok(None) => return,
                    Ok(Some((version, key))) => {
                        if cache.wait_for(&key, version, Duration::from_secs(2)).await {
                            return;
                        }
                    }
                    Err(error) => {
                        tracing::warn!(%error, "could not check that the caches are current");
                        tokio::time::sleep(Duration::from_secs(1)).await;
                    }
                }
            }
        }))
        .await;
    }

    async fn newest(
        &self,
        cache: &Cache,
        namespace: &str,
    ) -> Result<Option<(u64, Key)>, WriteError> {
        let api = watch::api(&self.client, cache, namespace);
        let mut params = ListParams::default()
            .labels(&self.scope.selector)
            .limit(watch::PAGE_SIZE);
        let mut newest = None;
        loop {
            let page = match in_time(api.list(&params)).await {
                Err(WriteError::Refused { code: 404, .. }) => return Ok(None),
                page => page?,
            };
            let objects = page.items.into_iter().map(Object::from);
            newest = objects
                .map(|object| (object.version, object.key))
                .max()
                .max(newest);
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                return Ok(newest);
            }
        }
    }

    /// Waits a moment for a cache to have all that a list has, and to lose what that lacks.
    async fn confirm(&self, cache: &Cache, params: ListParams) -> Result<(), Note> {
        let api = watch::api(&self.client, cache, "");
        // Taken first, so that an object which is made meanwhile does not pass for a deleted one.
        let before = params.field_selector.is_none().then(|| cache.all());
        let live: Vec<Object> =
            match tokio::time::timeout(Duration::from_secs(10), api.list(&params)).await {
                Ok(Ok(list)) => list.items.into_iter().map(Object::from).collect(),
                Ok(Err(kube::Error::Api(status))) if status.code == 404 => Vec::new(),
                _ => {
                    return Err(Reason::KubernetesError.because(format!(
                        "Listing {} failed, and is retried.",
                        cache.resource.plural
                    )));
                }
            };
        let listed: HashSet<_> = live.iter().map(|it| &it.uid).collect();
        let has_come = |it: &Object| cache.has(&it.key, it.version);
        let lingers = |it: &Arc<Object>| {
            !listed.contains(&it.uid) && cache.get(&it.key).is_some_and(|now| now.uid == it.uid)
        };
        let is_current = || live.iter().all(has_come) && !before.iter().flatten().any(lingers);
        let is_current = cache.wait_until(is_current, Duration::from_secs(1)).await;
        is_current.then_some(()).ok_or_else(behind)
    }
}
