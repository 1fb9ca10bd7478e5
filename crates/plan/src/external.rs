//! What can be said of references to other ACK controllers' objects, whose values only the cluster has.

use std::collections::{BTreeMap, BTreeSet};

use ack_batch_api::conditions::list;
use ack_batch_api::references::external::{ExternalLink, external_links};
use ack_batch_api::tenant_policy::Permissions;
use ack_batch_aws::Error;
use ack_batch_aws::diff::Path;
use ack_batch_runtime::Key;
use ack_batch_service_controller::{Facts, PlannedAction, preview_edit, referent_key};
use serde_json::Value;

use crate::Outcome;
use crate::base::Earlier;
use crate::subject::Subject;

/// The objects that a spec refers to, by the field that they stand for. Their order means nothing.
type Referents = BTreeMap<String, BTreeSet<Result<Key, String>>>;

fn field(spec: &Value, link: &ExternalLink) -> String {
    Path::of(spec, &link.literal_pointer()).to_string()
}

fn referents(spec: &Value, home: &str) -> Referents {
    let mut all = Referents::new();
    for link in external_links(spec) {
        let key = referent_key(&link.to, "", home).map_err(|it| it.message);
        all.entry(field(spec, &link)).or_default().insert(key);
    }
    all
}

impl Outcome<'_> {
    /// A reference that is edited is taken to lead to another value, so that a gate errs on the safe side.
    pub(crate) async fn compare_external(
        &mut self,
        subject: &Subject,
        earlier: Option<&Earlier<'_>>,
        facts: &Facts,
    ) -> Result<(), Error> {
        let (Ok(spec), Ok(settings)) = (&facts.spec, &facts.settings) else {
            return Ok(());
        };
        let new = referents(spec, facts.key.namespace());
        if new.is_empty() {
            return Ok(());
        }
        self.note(format!(
            "plan cannot compare {}: only the cluster has the values of other ACK controllers' objects.",
            list(new.keys())
        ));
        let Some(old) = earlier.and_then(|it| it.entry.admitted()?.facts.spec.as_ref().ok()) else {
            return Ok(());
        };
        let old = referents(old, facts.key.namespace());
        let is_edited = |field: &String| old.get(field) != new.get(field);
        let edited = list(new.keys().filter(|it| is_edited(it)));
        let is_refused = matches!(self.preview.action, PlannedAction::Refused(_));
        if edited.is_empty()
            || is_refused
            || self.preview.current.is_none()
            || !settings.may_update()
        {
            return Ok(());
        }
        // A policy has allowed all that is known, and would refuse any stand-in for a role.
        let mut changed = Facts {
            permissions: Permissions::default(),
            ..facts.clone()
        };
        let targets = changed
            .seen
            .targets
            .iter_mut()
            .flat_map(|it| &mut it.external);
        let links = external_links(spec).into_iter().zip(targets);
        for (link, target) in links.filter(|it| is_edited(&field(spec, &it.0))) {
            if let Some(state) = target.as_mut().ok().and_then(|it| it.state.as_mut()) {
                state.value = Some(link.stand_in());
            }
        }
        let ask = |facts: &Facts| preview_edit(facts, &subject.record);
        let preview = subject.ask(&mut changed, ask).await?;
        if let PlannedAction::Refused(refusal) = &preview.action {
            self.doubt(format!(
                "The reference for {edited} is edited. If it leads to another value, that is refused: {refusal}"
            ));
        } else {
            (self.preview.action, self.preview.write) = (preview.action, preview.write);
            self.preview.changes = preview.changes;
            self.doubt(format!(
                "The reference for {edited} is edited, and is taken to lead to another value than AWS has."
            ));
        }
        Ok(())
    }
}
