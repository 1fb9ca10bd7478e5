//! What can be said of references to other ACK controllers' objects, whose values only the cluster has.

use std::collections::BTreeSet;

use ack_batch_api::conditions::list;
use ack_batch_api::references::external::ExternalLink;
use ack_batch_api::tenant_policy::Permissions;
use ack_batch_aws::Error;
use ack_batch_service_controller::{Facts, PlannedAction, preview_edit};

use crate::Outcome;
use crate::base::Earlier;
use crate::index::external_links_of;
use crate::subject::Subject;

fn fields<'a>(links: impl Iterator<Item = &'a ExternalLink>) -> String {
    list(
        links
            .map(ExternalLink::literal_path)
            .collect::<BTreeSet<_>>(),
    )
}

impl Outcome<'_> {
    /// A reference that is edited is taken to lead to another value, so that a gate errs on the safe side.
    pub(crate) async fn compare_external(
        &mut self,
        subject: &Subject,
        earlier: Option<&Earlier<'_>>,
        facts: &Facts,
    ) -> Result<(), Error> {
        let links = external_links_of(subject);
        if links.is_empty() {
            return Ok(());
        }
        self.note(format!(
            "plan cannot compare {}: only the cluster has the values of other ACK controllers' objects.",
            fields(links.iter())
        ));
        let old = earlier.and_then(|it| it.entry.admitted()?.facts.spec.as_ref().ok());
        let (Some(old), Ok(new), Ok(settings)) = (old, &facts.spec, &facts.settings) else {
            return Ok(());
        };
        let is_edited = |link: &ExternalLink| link.stated_in(old) != link.stated_in(new);
        let is_written = self.preview.current.is_some() && settings.may_update();
        let is_refused = matches!(self.preview.action, PlannedAction::Refused(_));
        if is_refused || !is_written || !links.iter().any(is_edited) {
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
        for (link, target) in links.iter().zip(targets).filter(|it| is_edited(it.0)) {
            if let Some(state) = target.as_mut().ok().and_then(|it| it.state.as_mut()) {
                state.value = Some(link.stand_in());
            }
        }
        let edited = fields(links.iter().filter(|it| is_edited(it)));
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
