//! The Batch resources in a Terraform state, and how to make Terraform forget them.
//!
//! A state holds secrets in the clear. Nothing of it is shown but addresses, names and ARNs.

mod removal;
mod state;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use ack_batch_api::arn::short_name;
use ack_batch_api::selection::Filter;
use ack_batch_api::{Identity, Kind};
use ack_batch_aws::{Observed, Session};
use anyhow::Context;
use futures::future::try_join_all;

pub use self::removal::Removal;
use crate::{Estate, Warning, look_up};

/// One instance of a `resource` block.
#[derive(Debug)]
struct Instance {
    address: String,
    /// The address without the keys of the instance and of its modules.
    block: String,
    kind: Kind,
    identity: Identity,
    is_exported: bool,
}

pub struct State(Vec<Instance>);

/// Why an instance is not exported.
enum Absence {
    Filtered,
    Elsewhere,
    Gone,
}

impl State {
    /// Reads a state file, or what `terraform show -json` prints. `-` is standard input.
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let instances = state::read(path)
            .with_context(|| format!("cannot take {} as a Terraform state", path.display()));
        instances.map(Self)
    }

    /// The region of the resources, if they have just one.
    pub fn region(&self) -> Option<&str> {
        let mut regions = self.0.iter().filter_map(|it| it.identity.region.as_deref());
        regions
            .next()
            .filter(|first| regions.all(|it| it == *first))
    }

    /// Reads those of its resources that pass the filter, and warns of any that cannot be had.
    pub async fn select(
        &mut self,
        aws: &Arc<Session>,
        kinds: &[Kind],
        filter: &Filter,
    ) -> anyhow::Result<(Estate, Vec<Warning>)> {
        let all = try_join_all(self.0.iter().map(|it| it.find(aws, kinds, filter))).await?;
        let (mut chosen, mut elsewhere, mut gone) = (BTreeMap::new(), Vec::new(), Vec::new());
        let mut superseded = Vec::new();
        for (instance, found) in self.0.iter_mut().zip(all) {
            instance.is_exported = found.is_ok();
            let Instance {
                address, identity, ..
            } = &*instance;
            let region = identity.region.as_deref().unwrap_or(&aws.region);
            let account = identity.account.as_deref().unwrap_or(&aws.account);
            match found {
                Ok((found, newest)) => {
                    superseded.extend(newest.map(|it| format!("{address}: AWS has revision {it}")));
                    chosen.insert((instance.kind, found.key.clone(), found.revision), found);
                }
                Err(Absence::Filtered) => {}
                Err(Absence::Elsewhere) => {
                    elsewhere.push(format!("{address}: account {account}, region {region}"));
                }
                Err(Absence::Gone) => gone.push(address.clone()),
            }
        }
        let mut estate = Estate::new();
        for ((kind, ..), found) in chosen {
            // One object stands for all the revisions of a name, and takes the highest.
            let all = estate.entry(kind).or_default();
            all.pop_if(|it| it.key == found.key);
            all.push(found);
        }
        let warnings = [
            Warning::of(
                "These are in another account or region, and are left out. Export them in a run of their own:",
                elsewhere,
            ),
            Warning::of(
                "AWS does not have these as the state has them, so they are left out. Take the state afresh, or export them by --name:",
                gone,
            ),
            Warning::of(
                "These are exported at the state's revision, and a later edit would undo what a newer one changed. Take the state afresh, or export them by --name:",
                superseded,
            ),
        ];
        Ok((estate, warnings.into_iter().flatten().collect()))
    }

    /// What makes Terraform forget all that [`select`](Self::select) took, and nothing else.
    pub fn removal(&self) -> Removal {
        Removal::of(&self.0)
    }
}

impl Instance {
    /// With the highest revision, if that is not the state's.
    async fn find(
        &self,
        aws: &Arc<Session>,
        kinds: &[Kind],
        filter: &Filter,
    ) -> anyhow::Result<Result<(Observed, Option<i32>), Absence>> {
        let Identity {
            key,
            account,
            region,
            ..
        } = &self.identity;
        if !kinds.contains(&self.kind)
            || !filter.takes_name(short_name(key.as_deref().unwrap_or_default()))
        {
            return Ok(Err(Absence::Filtered));
        }
        let differs =
            |stated: &Option<String>, actual: &str| stated.as_ref().is_some_and(|it| it != actual);
        if differs(account, &aws.account) || differs(region, &aws.region) {
            return Ok(Err(Absence::Elsewhere));
        }
        let found = look_up(aws, self.kind, &self.identity).await;
        let found =
            found.with_context(|| format!("cannot read {} in {}", self.address, aws.place()))?;
        Ok(match found {
            (Some(found), highest) if filter.takes_tags(&found.tags) => {
                let newer = highest.filter(|_| highest > found.revision);
                Ok((found, newer))
            }
            (Some(_), _) => Err(Absence::Filtered),
            (None, _) => Err(Absence::Gone),
        })
    }
}
