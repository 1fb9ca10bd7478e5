//! `ack-batch export`: AWS as manifests that are ready for Git.

mod flags;

use std::process::ExitCode;
use std::sync::Arc;

use ack_batch_api::selection::Filter;
use ack_batch_api::{Identity, Kind, Lane};
use ack_batch_aws::Session;
use ack_batch_export::terraform::State;
use ack_batch_export::{Estate, Folder, Manifests, Warning, look_up, warnings, yaml};
use anyhow::{Context, ensure};
use futures::StreamExt;
use futures::stream::FuturesUnordered;

pub use self::flags::Flags;
use crate::output::{self, Progress};

pub async fn run(flags: Flags) -> anyhow::Result<ExitCode> {
    let ((kinds, filter), style, arn) = (flags.selection()?, flags.style(), flags.arn.as_ref());
    let mut state = flags
        .from_terraform
        .as_deref()
        .map(State::read)
        .transpose()?;
    let region = arn.and_then(|(_, identity)| identity.region.as_deref());
    let implied = region.or(state.as_ref().and_then(State::region));
    let aws = flags.aws.connect_to_read(implied).await?;
    let aws = aws.session(region.unwrap_or(aws.default_region()), None, Lane::Routine)?;
    let (estate, mut all_warnings) = match (arn, &mut state) {
        (Some((kind, identity)), _) => (read_one(&aws, *kind, identity).await?, Vec::new()),
        (None, Some(state)) => state.select(&aws, &kinds, &filter).await?,
        (None, None) => (read(&aws, &kinds, &filter).await?, Vec::new()),
    };

    let mut manifests = Manifests::new(&style, &aws.region, &estate);
    manifests.names_revision = arn.is_some_and(|(_, identity)| identity.revision.is_some());
    all_warnings.extend(warnings(&estate, &style));
    all_warnings.extend(write(
        &flags,
        &manifests,
        state.filter(|_| !estate.is_empty()),
    )?);
    output::report(&format!(
        "Exported {} from {}.",
        count(&estate),
        aws.place()
    ));
    for Warning { heading, items } in all_warnings {
        output::report("");
        output::report(&format!("warning: {heading}"));
        for item in items {
            output::report(&format!("  {item}"));
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Terraform is told to forget only once the manifests are there.
fn write(
    flags: &Flags,
    manifests: &Manifests,
    state: Option<State>,
) -> anyhow::Result<Vec<Warning>> {
    let (&Flags { force, merge, .. }, mut warnings) = (flags, Vec::new());
    let mut blocks = None;
    if let Some((state, path)) = state.zip(flags.removed_blocks.as_ref()) {
        let removal = state.removal();
        blocks = Some((removal.stage(path, force, merge)?, path));
        warnings.extend(removal.warnings());
    }
    match &flags.output_dir {
        Some(dir) => warnings.extend(Folder { dir, force, merge }.write(manifests.iter())?),
        None => {
            for manifest in manifests.iter() {
                output::print(&yaml::documents(&[manifest.object])?)?;
            }
        }
    }
    if let Some((staged, path)) = blocks {
        staged
            .persist(path)
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(warnings)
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

async fn read_one(aws: &Arc<Session>, kind: Kind, identity: &Identity) -> anyhow::Result<Estate> {
    let account = identity.account.as_deref().unwrap_or_default();
    ensure!(
        account == aws.account,
        "the ARN is in account {account}, but the credentials are for account {}",
        aws.account
    );
    let found = look_up(aws, kind, identity).await?.0.with_context(|| {
        let key = identity.key.as_deref().unwrap_or_default();
        let revision = identity.revision.map(|revision| format!(":{revision}"));
        format!(
            "there is no {kind} {key}{} in {}",
            revision.unwrap_or_default(),
            aws.place()
        )
    })?;
    Ok([(kind, vec![found])].into())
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
