//! The order of the objects in a cluster that name one resource.

use jiff::Timestamp;

use crate::annotations::Settings;
use crate::status::Status;

/// How strong an object's claim to a resource is. The stronger sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// The controller has recorded the object as the writer. No user can write that.
    Writer,
    /// Its annotations say that it has the resource, as after an adoption or a restore.
    Annotated(Timestamp),
    /// It asks to adopt, and has not been reconciled yet.
    Applicant(Timestamp),
    /// It only watches, or has had its chance, and so is in nobody's way.
    Bystander,
}

impl Standing {
    /// The standing of an object that was made at `created`, towards a resource's name or ID.
    pub fn of(resource: &str, settings: &Settings, status: &Status, created: Timestamp) -> Self {
        if status.writer_of.as_deref() == Some(resource) {
            Self::Writer
        } else if settings.read_only || status.excluded {
            Self::Bystander
        } else if settings.adopted || settings.job_id.is_some() {
            Self::Annotated(created)
        } else if settings.adoption_policy.is_some() && status.observed_generation.is_none() {
            Self::Applicant(created)
        } else {
            Self::Bystander
        }
    }
}
