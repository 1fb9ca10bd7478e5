//! `ack-batch export`: AWS as manifests that are ready for Git.

mod flags;
mod folder;
mod manifests;
mod warnings;

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::sync::Arc;

use ack_batch_api::selection::Filter;
use ack_batch_api::{Identity, Kind, Lane};
use ack_batch_aws::{Observed, Phase, Session, Sieve};
use anyhow::{Context, ensure};
use futures::StreamExt;
use futures::stream::FuturesUnordered;

pub use self::flags::{Flags, Style};
pub use self::manifests::Manifests;
use crate::output::{self, Progress};

/// What was found, in the order in which it is printed.
pub type Estate = BTreeMap<Kind, Vec<Observed>>;

pub async fn run(flags: Flags) -> anyhow::Result<ExitCode> {
    let (kinds, filter) = flags.selection()?;
    let arn = flags.arn.as_ref();
    let region = arn.and_then(|(_, identity)| identity.region.as_deref());
    let aws = flags.aws.connect_to_read(region).await?;
    let aws = aws.session(region.unwrap_or(aws.default_region()), None, Lane::Routine)?;
    let estate = match arn {
        Some((kind, identity)) => [(*kind, vec![look_up(&aws, *kind, identity).await?])].into(),
        None => read(&aws, &kinds, &filter).await?,
    };

    let mut manifests = Manifests::new(&flags.style, &aws.region, &estate);
    manifests.names_revision = arn.is_some_and(|(_, identity)| identity.revision.is_some());
    let mut warnings = warnings::about(&estate);
    match &flags.output_dir {
        Some(dir) => warnings.extend(folder::write(dir, manifests.iter(), flags.force)?),
        None => {
            for manifest in manifests.iter() {
                output::print(&output::documents(&[manifest.object])?)?;
            }
        }
    }
    output::report(&format!(
        "Exported {} from {}.",
        count(&estate),
        aws.place()
    ));
    warnings.iter().for_each(warnings::Warning::report);
    Ok(ExitCode::SUCCESS)
}

async fn read(aws: &Session, kinds: &[Kind], filter: &Filter) -> anyhow::Result<Estate> {
    let select = async |kind: &Kind| (*kind, aws.select(*kind, filter).await);
    let mut reads: FuturesUnordered<_> = kinds.iter().map(select).collect();
    let (mut estate, progress) = (Estate::new(), Progress::start());
    loop {
        let left = kinds.iter().filter(|kind| !estate.contains_key(kind));
        let left: Vec<_> = left.map(|kind| kind.plural()).collect();
        progress.show(&format!("Reading {}...", left.join(", ")));
        let Some((kind, found)) = reads.next().await else {
            return Ok(estate);
        };
        let found = found
            .with_context(|| format!("cannot read the {} of {}", kind.plural(), aws.place()))?;
        estate.insert(kind, found);
    }
}

async fn look_up(aws: &Arc<Session>, kind: Kind, identity: &Identity) -> anyhow::Result<Observed> {
    let account = identity.account.as_deref().unwrap_or_default();
    ensure!(
        account == aws.account,
        "the ARN is in account {account}, but the credentials are for account {}",
        aws.account
    );
    let key = identity.key.as_deref().unwrap_or_default();
    let mut found = aws
        .read_sifted(kind, key, Sieve::newest(identity.revision))
        .await?;
    found.retain(|found| {
        found.phase != Phase::Deleting
            && (identity.revision.is_none() || found.revision == identity.revision)
    });
    let highest = found.into_iter().max_by_key(|found| found.revision);
    highest.with_context(|| {
        let revision = identity.revision.map(|revision| format!(":{revision}"));
        format!(
            "there is no {kind} {key}{} in {}",
            revision.unwrap_or_default(),
            aws.place()
        )
    })
}

fn count(estate: &Estate) -> String {
    let counts = estate.iter().filter_map(|(kind, found)| match found.len() {
        0 => None,
        1 => Some(format!("1 {}", kind.name().to_lowercase())),
        many => Some(format!("{many} {}", kind.plural())),
    });
    let counts: Vec<_> = counts.collect();
    if counts.is_empty() {
        "nothing".to_owned()
    } else {
        counts.join(", ")
    }
}

pub fn each(estate: &Estate) -> impl Iterator<Item = (Kind, &Observed)> + Clone {
    estate
        .iter()
        .flat_map(|(kind, found)| found.iter().map(|found| (*kind, found)))
}
