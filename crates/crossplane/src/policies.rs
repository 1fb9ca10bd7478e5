//! What `managementPolicies` and `deletionPolicy` allow.

use ack_batch_api::conditions::{Note, Reason};
use ack_batch_api::crossplane::Spec;

const ACTIONS: [&str; 5] = ["Observe", "Create", "Update", "Delete", "LateInitialize"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(clippy::struct_excessive_bools, reason = "each is a policy")]
pub(crate) struct Policies {
    pub create: bool,
    pub update: bool,
    /// Whether deleting the object terminates the job.
    pub delete: bool,
    pub late_initialize: bool,
}

impl Policies {
    /// `None` for the empty list, which pauses.
    pub fn of(spec: &Spec) -> Result<Option<Self>, Note> {
        let everything = ["*".to_owned()];
        let listed = spec.management_policies.as_deref().unwrap_or(&everything);
        if listed.is_empty() {
            return Ok(None);
        }
        if listed.iter().all(|action| action == "*") {
            return Ok(Some(Self {
                create: true,
                update: true,
                delete: spec.deletion_policy.as_deref() != Some("Orphan"),
                late_initialize: true,
            }));
        }
        let [observe, create, update, delete, late_initialize] =
            ACTIONS.map(|action| listed.iter().any(|listed| listed == action));
        let advice = if listed.iter().any(|action| !ACTIONS.contains(&&**action)) {
            "Use * alone, or list the actions"
        } else if !observe {
            "Add Observe"
        } else if delete && !create && (update || late_initialize) {
            "Add Create, or remove Delete, or use only Observe and Delete"
        } else {
            return Ok(Some(Self {
                create,
                update,
                delete,
                late_initialize,
            }));
        };
        Err(Reason::InvalidSpec.because(format!(
            "spec.managementPolicies is [{}], which Crossplane does not accept, so nothing is done. {advice}.",
            listed.join(", ")
        )))
    }

    pub fn only_observes(self) -> bool {
        !(self.create || self.update || self.delete)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exactly_crossplanes_sets_are_accepted() {
        let names = [&ACTIONS[..], &["*"]].concat();
        let mut accepted = Vec::new();
        for bits in 0..1 << names.len() {
            let chosen = (0..names.len()).filter(|index| bits >> index & 1 == 1);
            let listed: Vec<_> = chosen.map(|index| names[index].to_owned()).collect();
            let letters: String = listed.iter().map(|name| &name[..1]).collect();
            let spec = Spec {
                management_policies: Some(listed),
                ..Spec::default()
            };
            accepted.extend(Policies::of(&spec).is_ok().then_some(letters));
        }
        accepted.sort();
        assert_eq!(
            accepted.join(" "),
            " * O OC OCD OCDL OCL OCU OCUD OCUDL OCUL OD OL OU OUL"
        );
    }
}
