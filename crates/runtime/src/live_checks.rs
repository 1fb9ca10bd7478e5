//! Makes sure that the caches which choose an account are not behind. A selector or an annotation
//! may arrive together with the objects that it is for, and by a slower watch.

use std::time::Duration;

use ack_batch_api::Kind;
use ack_batch_api::conditions::{Note, Reason};
use kube::api::{Api, ListParams};

use crate::cache::{Cache, Load};
use crate::raw_object::RawObject;
use crate::{Claim, Cluster, Object};

fn behind() -> Note {
    Reason::RoleUnavailable
        .because("The namespace or the IAMRoleSelectors have changed, and are not loaded yet.")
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

    /// Asks the API server, before something is created where it could not be moved from.
    pub async fn confirm_place(&self, kind: Kind, claim: &Claim) -> Result<(), Note> {
        let own = ListParams::default()
            .fields(&format!("metadata.name={}", claim.object.key.namespace()));
        futures::try_join!(
            self.confirm(&self.tenancy.namespaces, own),
            self.confirm(&self.tenancy.selectors, ListParams::default())
        )?;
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

    /// Waits a moment for a cache to have all that a list has.
    async fn confirm(&self, cache: &Cache, params: ListParams) -> Result<(), Note> {
        let api = Api::<RawObject>::all_with(self.client.clone(), &cache.resource);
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
        for object in live {
            if !cache
                .wait_for(&object.key, object.version, Duration::from_secs(1))
                .await
            {
                return Err(behind());
            }
        }
        Ok(())
    }
}
