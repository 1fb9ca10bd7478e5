//! Which objects stand for which resource, so that each resource has one writer.

use std::sync::Arc;

use ack_batch_api::adopted_resource::AdoptedResourceSpec;
use ack_batch_api::annotations::{self, READ_ONLY, Settings};
use ack_batch_api::conditions::{ADOPTED, Note, Reason};
use ack_batch_api::status::Status;
use ack_batch_api::tenant_policy::Permissions;
use ack_batch_api::{GROUP, Identity, Kind, Standing};
use jiff::Timestamp;

use crate::locks::Guard;
use crate::{Cluster, Key, Object, Place};

/// An object's claim to a resource.
pub struct Claim {
    pub object: Arc<Object>,
    pub settings: Settings,
    pub status: Status,
    pub identity: Identity,
    pub place: Place,
    pub permissions: Permissions,
}

impl Claim {
    pub fn standing(&self) -> Standing {
        let resource = self.identity.key.as_deref().unwrap_or_default();
        let object = &self.object;
        // A tenant's annotations hold a resource only while its first reconcile is still to come.
        // Otherwise one that is denied or paused could keep a resource from those who may have it.
        let has_had_its_turn = object.has_status() || object.deleting;
        match Standing::of(resource, &self.settings, &self.status, object.created) {
            Standing::Writer => Standing::Writer,
            _ if has_had_its_turn && !self.permissions.is_free() => Standing::Bystander,
            standing => standing,
        }
    }

    pub(crate) fn rank(&self) -> (Standing, Timestamp, Key) {
        (
            self.standing(),
            self.object.created,
            self.object.key.clone(),
        )
    }
}

/// The name or ID of the resource that an object stands for.
pub(crate) fn resource_key(kind: Kind, object: &Object) -> Option<String> {
    let status = object.status().ok()?;
    if let Some(recorded) = Identity::recorded(kind, &status) {
        return recorded.key;
    }
    let settings = Settings::parse(&object.annotations).ok()?;
    Identity::of_object(
        kind,
        object.key.name(),
        &object.spec_names(),
        &settings,
        &status,
    )
    .ok()?
    .key
}

/// An object with a problem, such as a mistyped annotation, keeps what it is bound to.
fn recorded_claim(kind: Kind, object: &Arc<Object>) -> Option<Claim> {
    let status = object.batch_status(kind).ok()?;
    let at = status.ack_resource_metadata.clone()?;
    Some(Claim {
        object: object.clone(),
        settings: Settings {
            read_only: annotations::is_set(&object.annotations, READ_ONLY),
            ..Settings::default()
        },
        identity: Identity::recorded(kind, &status)?,
        status,
        place: Place {
            account: at.owner_account_id,
            region: at.region,
            role: None,
        },
        permissions: Permissions::default(),
    })
}

/// The object that an AdoptedResource is still to make or bind, if it names one.
pub(crate) fn target_key(request: &Object) -> Option<String> {
    if request.status().ok()?.holds(ADOPTED) {
        return None;
    }
    let target = request.spec_as::<AdoptedResourceSpec>().ok()?.kubernetes;
    let metadata = target.metadata.unwrap_or_default();
    let own_name = metadata.generate_name.is_none().then(|| request.key.name());
    let name = metadata.name.as_deref().or(own_name)?;
    let namespace = metadata
        .namespace
        .as_deref()
        .unwrap_or(request.key.namespace());
    Some(format!(
        "{}/{} {namespace}/{name}",
        target.group, target.kind
    ))
}

impl Cluster {
    /// An AdoptedResource that is about to bind this object.
    pub fn pending_request(&self, kind: Kind, target: &Key) -> Option<Arc<Object>> {
        let mut requests = self
            .adopted_resources
            .naming(&format!("{GROUP}/{kind} {target}"))
            .into_iter();
        requests.find(|request| {
            self.tenancy
                .check_reach(request.key.namespace(), target.namespace())
                .is_ok()
        })
    }

    /// Works out what an object stands for, and where.
    pub fn claim(
        &self,
        kind: Kind,
        object: &Arc<Object>,
        settings: Settings,
        status: Status,
    ) -> Result<Claim, Note> {
        let identity = match Identity::recorded(kind, &status) {
            // Deletion goes by the record, whatever has been edited since.
            Some(recorded) if object.deleting => recorded,
            _ => Identity::of_object(
                kind,
                object.key.name(),
                &object.spec_names(),
                &settings,
                &status,
            )?,
        };
        let pinned = status
            .ack_resource_metadata
            .as_ref()
            .map(|at| (&at.owner_account_id, &at.region));
        let pinned = pinned.or(settings
            .submit_intent
            .as_ref()
            .map(|intent| (&intent.account, &intent.region)));
        let (account, region) = pinned.unzip();
        let recorded = region.map(String::as_str);
        let region = match identity.agreed_region(recorded, &settings) {
            Err(_) if object.deleting => recorded.or(identity.region.as_deref()),
            region => region?,
        };
        let namespace = object.key.namespace();
        let place = self
            .tenancy
            .place(namespace, kind, &object.labels, region)?;
        let accounts = [account, identity.account.as_ref()];
        if let Some(account) = accounts
            .into_iter()
            .flatten()
            .find(|account| **account != place.account)
        {
            return Err(place.lacks(account, namespace));
        }
        Ok(Claim {
            object: object.clone(),
            settings,
            status,
            identity,
            place,
            permissions: self.tenancy.permissions(namespace)?,
        })
    }

    /// The claim of an object that is in order.
    pub fn claim_of(&self, kind: Kind, object: &Arc<Object>) -> Option<Claim> {
        let settings = Settings::parse(&object.annotations).ok()?;
        self.claim(kind, object, settings, object.batch_status(kind).ok()?)
            .ok()
    }

    /// The objects that stand for a resource.
    pub fn claims_to(&self, kind: Kind, place: &Place, resource: &str) -> Vec<Claim> {
        let objects = self.objects(kind).naming(resource);
        let claims = objects
            .iter()
            .filter_map(|object| self.claim_of(kind, object));
        claims
            .filter(|claim| claim.place.is_same_as(place))
            .collect()
    }

    /// The objects that stand for a resource and do not only watch it, strongest claim first.
    pub fn writers(&self, kind: Kind, place: &Place, resource: &str, except: &Key) -> Vec<Claim> {
        let objects = self.objects(kind).naming(resource);
        let others = objects.iter().filter(|object| object.key != *except);
        let claims = others.filter_map(|object| {
            self.claim_of(kind, object)
                .or_else(|| recorded_claim(kind, object))
        });
        let mut writers: Vec<_> = claims
            .filter(|claim| !claim.settings.read_only || claim.standing() == Standing::Writer)
            .filter(|claim| claim.place.is_same_as(place))
            .collect();
        writers.sort_by_key(Claim::rank);
        writers
    }

    /// Keeps every other reconciler in this process away from a resource.
    pub async fn lock(&self, kind: Kind, place: &Place, resource: &str) -> Guard<'_> {
        self.locks
            .lock(format!(
                "{kind} {} {} {resource}",
                place.account, place.region
            ))
            .await
    }
}

impl Place {
    /// The problem of a resource that is in another account than a namespace's.
    pub fn lacks(&self, account: &str, namespace: &str) -> Note {
        Reason::AccountMismatch.because(format!(
            "The resource is in account {account}, but the credentials of the namespace {namespace} reach \
             account {}. Use a namespace that is mapped to that account.",
            self.account
        ))
    }
}
