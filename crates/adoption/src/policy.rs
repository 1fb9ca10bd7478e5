//! Holds an adoption against the TenantPolicies, before anything is copied from AWS.

use ack_batch_api::Kind;
use ack_batch_api::conditions::Note;
use ack_batch_api::tenant_policy::{Access, Permissions, mentions};
use ack_batch_aws::{Observed, tags};
use ack_batch_runtime::Key;

use crate::Adopter;
use crate::request::Request;

/// What one namespace may adopt of a kind.
pub(crate) struct Allowance {
    pub permissions: Permissions,
    pub access: Access,
    kind: Kind,
    /// The owner tag of an object in that namespace.
    owner: String,
}

impl Adopter {
    pub(crate) fn allowance(
        &self,
        key: &Key,
        kind: Kind,
        read_only: bool,
    ) -> Result<Allowance, Note> {
        Ok(Allowance {
            permissions: self.cluster.tenancy.permissions(key.namespace())?,
            access: Access::to_adopt(kind, read_only),
            kind,
            owner: tags::owner(&self.cluster_name, key.namespace(), key.name()),
        })
    }
}

impl Allowance {
    /// Goes by the request alone, so that a refusal does not even tell whether the resource exists.
    pub fn check_request(&self, request: &Request) -> Result<(), Note> {
        let (permissions, access) = (&self.permissions, self.access);
        match (&request.identity.key, &request.job_name) {
            (Some(key), _) if !self.kind.runs_once() => {
                permissions.check_resource(access, key, "spec.aws")
            }
            (None, Some((queue, _))) => {
                permissions.check(access, queue, "spec.aws.additionalKeys.jobQueue")
            }
            _ => Ok(()),
        }
    }

    /// `field` is what led to the resource.
    pub fn check_found(&self, found: &Observed, field: &str) -> Result<(), Note> {
        let permissions = &self.permissions;
        if self.kind.runs_once() {
            let queue = found.detail("jobQueue").unwrap_or_default();
            return permissions.check_job(queue, tags::was_made_beside(found, &self.owner), field);
        }
        permissions.check_resource(self.access, &found.key, field)?;
        if permissions.is_free() || self.access == Access::Use(self.kind) {
            return Ok(());
        }
        permissions.check_inherited(&mentions(self.kind, &found.spec))
    }
}
