//! Whether the caller may read the account, and whether what it holds would be adopted as it is.

use ack_batch_api::selection::Filter;
use ack_batch_api::{Kind, Lane};
use ack_batch_aws::{Aws, ConnectError, Error, Failure, Listing, Observed, Session};
use ack_batch_export::{self as export, Estate, Manifests, Style, yaml};
use ack_batch_service_controller::{PlannedAction, Preview};
use anyhow::{anyhow, bail};
use futures::future::join_all;

use super::report::{Caller, Check, Report};
use crate::aws_flags::AwsFlags;
use crate::plan;

pub(super) async fn check(flags: &AwsFlags, jobs: bool, report: &mut Report) -> anyhow::Result<()> {
    let aws = flags.connect_to_read(None).await.map_err(without_quotes)?;
    let session = aws.session(aws.default_region(), None, Lane::Routine)?;
    report.caller = Some(Caller {
        arn: aws.caller().to_owned(),
        account: session.account.clone(),
        region: session.region.clone(),
    });
    let reads = session.try_reads().await;
    let is_outage = |read: &Option<Error>| {
        read.as_ref()
            .is_some_and(|it| it.failure != Failure::Denied)
    };
    if let Some(Some(first)) = reads.first().filter(|_| reads.iter().all(is_outage)) {
        bail!("no read was answered: {first}");
    }
    for error in reads.iter().flatten() {
        call_failed(error, report);
    }
    if report.errors.is_empty() {
        report.completed.insert(Check::Permissions);
    }

    let kinds: Vec<_> = Kind::ALL
        .into_iter()
        .filter(|kind| jobs || !kind.runs_once())
        .collect();
    let estate = read(&session, &kinds, report).await;
    for (kind, found) in export::each(&estate).filter(|(_, it)| !it.unsupported.is_empty()) {
        let (subject, fields) = (format!("{kind} {}", found.key), found.unsupported.clone());
        report.found(Check::Fields, subject, "Unsupported", fields);
    }
    if let Err(error) = round_trip(&aws, &estate, report).await {
        call_failed(
            error.downcast_ref().ok_or_else(|| anyhow!("{error:#}"))?,
            report,
        );
    } else if estate.len() == kinds.len() {
        report.completed.extend([Check::RoundTrip, Check::Fields]);
    }
    Ok(())
}

/// The SDK's own words can quote a credentials file, or the output of a credential process.
fn without_quotes(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref() {
        Some(ConnectError::NoCredentials(_)) => {
            ConnectError::NoCredentials("`ack-batch export` says why".to_owned()).into()
        }
        _ => error,
    }
}

fn call_failed(error: &Error, report: &mut Report) {
    if error.failure == Failure::Denied {
        let action = format!("batch:{}", error.operation);
        report.found(Check::Permissions, action, "AccessDenied", Vec::new());
    } else {
        report.errors.insert(error.to_string());
    }
}

/// Leaves out the kinds that cannot be listed.
async fn read(aws: &Session, kinds: &[Kind], report: &mut Report) -> Estate {
    let (all, mut estate) = (Filter::default(), Estate::new());
    let listings = join_all(kinds.iter().map(|kind| aws.select_readable(*kind, &all))).await;
    for (kind, listing) in kinds.iter().zip(listings) {
        match listing {
            Ok(Listing { found, unreadable }) => {
                for key in unreadable.keys() {
                    let subject = format!("{kind} {key}");
                    report.found(Check::RoundTrip, subject, "Unreadable", Vec::new());
                }
                estate.insert(*kind, found);
            }
            Err(error) => call_failed(&error, report),
        }
    }
    estate
}

/// Goes by way of the text, as `ack-batch export | ack-batch plan -f -` does.
async fn round_trip(aws: &Aws, estate: &Estate, report: &mut Report) -> anyhow::Result<()> {
    let style = Style::default();
    let manifests = Manifests::new(&style, aws.default_region(), estate);
    let documents = manifests.iter().map(|it| yaml::text(&it.object));
    let previews = ack_batch_plan::each(aws, documents).await?;
    for ((kind, found), preview) in export::each(estate).zip(previews) {
        if let Some((reason, fields)) = change(kind, found, preview.as_ref()) {
            let subject = format!("{kind} {}", found.key);
            report.found(Check::RoundTrip, subject, reason, fields);
        }
    }
    let counts = estate
        .iter()
        .map(|(kind, found)| (kind.name(), found.len()));
    report.resources = counts.collect();
    Ok(())
}

/// What `plan` would do to a resource that was just exported, and to which fields.
fn change(
    kind: Kind,
    found: &Observed,
    preview: Option<&Preview>,
) -> Option<(&'static str, Vec<String>)> {
    let Some(preview) = preview else {
        let problems = kind.spec_problems(&found.full_spec()).into_iter();
        return Some(("InvalidSpec", problems.map(|it| it.path).collect()));
    };
    let changes = preview.changes.iter().chain(&preview.only_in_aws);
    let fields: Vec<_> = changes.map(|change| change.path.to_string()).collect();
    match &preview.action {
        PlannedAction::Nothing if fields.is_empty() => None,
        PlannedAction::Nothing => Some(("Differs", fields)),
        PlannedAction::Refused(note) => Some((note.reason.word(), fields)),
        action => Some((plan::Action::of(action).name(), fields)),
    }
}
