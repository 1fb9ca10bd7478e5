//! The lifecycle of a job: finding the one that an object stands for, or submitting it exactly once.

use std::time::Duration;

use ack_batch_api::annotations::{AdoptionPolicy, JOB_ID, SubmitIntent};
use ack_batch_api::arn::short_name;
use ack_batch_api::conditions::{Reason, list, whole_seconds};
use ack_batch_api::references::links;
use ack_batch_api::status::SyncState;
use ack_batch_api::{StringMap, names};
use ack_batch_aws::{Observed, Phase};
use ack_batch_runtime::Requeue;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::action::{Action, Query, Write};
use super::deletion::{DONE, awaiting_creation};
use super::drift::Drift;
use super::facts::Wait;
use super::lifecycle::Lifecycle;
use super::references::Need;
use super::subject::{Flow, Subject};
use crate::{Health, Verdict};

/// AWS remembers a finished job for at least this long, so until then an empty search is proof.
const SHORTEST_MEMORY: SignedDuration = SignedDuration::from_hours(24);
/// How far AWS's clock may be behind ours.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_hours(1);

pub(super) struct Job;

impl Lifecycle for Job {
    fn manage(&self, subject: &mut Subject) -> Flow {
        // The end is in the stored status by now, so whoever watches the object has seen it.
        if subject.time_left(subject.record) == Some(Duration::ZERO) {
            return Ok(Action::RemoveObject);
        }
        let flow = run(subject);
        subject.await_ttl();
        flow
    }

    fn delete(&self, subject: &mut Subject) -> Flow {
        let record = subject.record;
        let found = match (subject.key(), &record.intent) {
            (None, Some(intent)) => search(subject, intent)?,
            _ => subject.read()?.first(),
        };
        let Some(job) = found else {
            let submitted = record.intent.is_some() || record.job_id().is_some();
            let unseen = submitted && record.detail("status").is_none() && !is_given_up(subject);
            let may_appear =
                unseen && subject.elapsed_in(Wait::Absent) < subject.facts.periods.settle;
            return Ok(if may_appear {
                awaiting_creation()
            } else {
                DONE
            });
        };
        subject.found = std::slice::from_ref(job);
        if job.phase != Phase::Finished && subject.may_destroy(job)? {
            subject.destroy(job)
        } else {
            self.retain(subject)
        }
    }

    /// A job keeps its tags, by which a rebuilt cluster finds it again.
    fn retain(&self, _: &mut Subject) -> Flow {
        Ok(DONE)
    }

    /// Once an object has its job, little of the job is the spec's to change.
    fn drift(&self, subject: &Subject, job: &Observed) -> Drift {
        if !(subject.has_job() || subject.is_adopted() || subject.is_ours(job)) {
            return subject.drift(job, &subject.spec);
        }
        let editable = subject.facts.kind.editable_once_submitted();
        let mut fields = subject.spec.as_object().cloned().unwrap_or_default();
        fields.retain(|field, _| editable.contains(&field.as_str()));
        subject.drift(job, &fields.into())
    }
}

pub(super) fn kept() -> Action {
    let message = "The status holds the job's result.";
    Health::Synced.because(Reason::Synced, message).into()
}

fn run(subject: &mut Subject) -> Flow {
    let record = subject.record;
    report_late_edits(subject);
    let is_at_rest = record.is_synced(subject.facts.generation)
        && record.sync_state == SyncState::Synced
        && record.job_id().is_some();
    match (subject.key(), &record.intent) {
        _ if record.has_ended() && is_at_rest => Err(kept()),
        (None, _) if record.has_ended() => Err(kept()),
        (None, Some(intent)) => settle(subject, intent),
        (None, None) => find_or_submit(subject),
        (Some(_), _) => match subject.read()?.first() {
            Some(job) => follow(subject, job),
            None if record.has_ended() => Err(kept()),
            None => Err(absent(subject).into()),
        },
    }
}

fn follow<'a>(subject: &mut Subject<'a>, job: &'a Observed) -> Flow {
    subject.found = std::slice::from_ref(job);
    // A submitted job needs no references, so those that are not resolved are not compared.
    let links = links(&subject.spec);
    let fields = links.iter().map(|link| link.top_level_field().to_owned());
    subject.unresolved.extend(fields);
    let drift = Job.drift(subject, job);
    subject.bind(job, &drift)?;
    subject.record_history(job)?;
    if subject.record.intent.is_some() && subject.record.job_id().is_none() {
        // The ID freezes the spec. Only after that can it be compared with what was submitted.
        return Err(Action::Store);
    }
    subject.stop_if_cancelled(job)?;
    subject.record_drift(job, &json!({"tags": subject.spec["tags"]}), &drift);
    Ok(subject.converge(job, drift, Vec::new(), None)?.into())
}

/// The jobs of a queue that have this name.
fn named<'a>(
    subject: &Subject<'a>,
    queue: &str,
    name: &str,
    since: Option<Timestamp>,
) -> Flow<&'a [Observed]> {
    let answer = subject
        .facts
        .seen
        .named
        .as_ref()
        .ok_or_else(|| Query::JobsNamed {
            queue: queue.to_owned(),
            name: name.to_owned(),
            since,
        });
    match answer? {
        Ok(jobs) => Ok(jobs),
        Err(error) if error.says_missing() && !queue_exists(subject, queue)? => Ok(&[]),
        Err(error) => Err(error.clone().into()),
    }
}

/// AWS lists a queue that does not exist as empty, so only describing it tells.
fn queue_exists(subject: &Subject, queue: &str) -> Flow<bool> {
    let answer = subject.facts.seen.queue_exists.clone();
    Ok(answer.ok_or_else(|| Query::Queue(short_name(queue).to_owned()))??)
}

/// The job that an intent led to, if AWS shows it.
fn search<'a>(subject: &Subject<'a>, intent: &SubmitIntent) -> Flow<Option<&'a Observed>> {
    let since = intent.since().checked_sub(CLOCK_SLACK).ok();
    let jobs = named(subject, &intent.queue, &intent.name, since)?;
    Ok(jobs.iter().find(|job| job.was_made_by(&intent.uid)))
}

/// For a job that may have been submitted. It is submitted again only on proof that it was not.
fn settle(subject: &mut Subject, intent: &SubmitIntent) -> Flow {
    if let Some(job) = search(subject, intent)? {
        return follow(subject, job);
    }
    // The job may have run on a queue that is gone, whatever has that name later.
    if !intent.abandoned && queue_exists(subject, &intent.queue)? {
        if subject.elapsed_in(Wait::Search(intent.at)) < subject.facts.periods.settle {
            return Err(Health::Settling.because(
                Reason::Submitting,
                "It is not known whether AWS took the job. It is submitted again only if searches keep finding nothing.",
            ).into());
        }
        if subject.facts.now.duration_since(intent.since()) < SHORTEST_MEMORY
            && !subject.never_creates()
        {
            let blocked = subject.resolve(Need::Synced)?;
            return submit(subject, blocked);
        }
    }
    subject.decision.record.intent = Some(SubmitIntent {
        abandoned: true,
        ..intent.clone()
    });
    Err(Reason::OutcomeUnknown.because(format!(
        "The job may have been submitted, and AWS may have forgotten it since, so it is not submitted again. \
         If you know its ID, put that in the annotation {JOB_ID}; to run it, make a new object."
    )).into())
}

fn find_or_submit(subject: &mut Subject) -> Flow {
    let follows_edits =
        subject.spec.get("jobDefinitionRef").is_some() || subject.targets()?.definition.is_some();
    let hold = follows_edits.then(|| {
        let elapsed = subject.elapsed_in(Wait::Definition);
        subject.facts.periods.hold.saturating_sub(elapsed)
    });
    let only_adopts = subject.never_creates();
    let blocked = subject.resolve(if only_adopts {
        Need::Identity
    } else {
        Need::Synced
    })?;
    // Finding a job takes only its queue. What it depended on may have expired long ago.
    let has_queue = !subject.unresolved.iter().any(|field| field == "jobQueue");
    if only_adopts && (has_queue || blocked.is_none()) {
        subject.decision.references = None;
        return adopt_by_name(subject, has_queue);
    }
    let may_adopt = subject.settings.adoption_policy == Some(AdoptionPolicy::AdoptOrCreate);
    if has_queue && may_adopt {
        let jobs = named(subject, &queue(subject)?, &job_name(subject), None)?;
        let ours = jobs
            .iter()
            .filter(|job| job.owner() == Some(&subject.facts.owner));
        if let Some(job) = ours.max_by_key(|job| (job.detail("createdAt"), &job.key)) {
            return follow(subject, job);
        }
    }
    // An object that adopts may have a job, until its queue is known and has been searched.
    let is_unsure = only_adopts || (may_adopt && !has_queue);
    if subject.settings.cancel.is_some() && !is_unsure && subject.targets()?.request.is_none() {
        subject.end_if_cancelled()?;
    }
    if let Some(blocked) = blocked {
        return Err(blocked.into());
    }
    subject.check_may_create()?;
    match hold.filter(|hold| !hold.is_zero()) {
        Some(hold) => Err(Action::Requeue(Requeue::After(hold))),
        None => submit(subject, None),
    }
}

fn adopt_by_name(subject: &mut Subject, has_queue: bool) -> Flow {
    let Some(queue) = subject.spec["jobQueue"].as_str() else {
        let message = "To adopt a job, put its jobID or arn in the annotation adoption-fields, or set spec.jobQueue.";
        return Err(Reason::InvalidIdentifier.because(message).into());
    };
    let jobs = if has_queue {
        named(subject, queue, &job_name(subject), None)?
    } else {
        &[]
    };
    match jobs {
        [] => Err(absent(subject).into()),
        [job] => follow(subject, job),
        several => {
            let mut ids: Vec<_> = several.iter().map(|job| &job.key).collect();
            ids.sort();
            Err(Reason::AmbiguousName.because(format!(
                "Several jobs have this name: {}. Put the jobID of one in the annotation adoption-fields.",
                list(ids)
            )).into())
        }
    }
}

fn submit(subject: &mut Subject, blocked: Option<Verdict>) -> Flow {
    subject.check_may_create()?;
    let name = job_name(subject);
    if !names::is_batch_name(&name) {
        let problem = names::not_a_batch_name(&name);
        return Err(Reason::InvalidSpec
            .because(format!("{problem}. Set spec.name."))
            .into());
    }
    if let Some(request) = &subject.targets()?.request {
        return Err(Health::Settling.because(
            Reason::ReferenceNotReady,
            format!("The AdoptedResource {request} names this object, so it waits for that job. Delete that request to submit a new one."),
        ).into());
    }
    subject.end_if_cancelled()?;
    subject.await_named_definition()?;
    if let Some(blocked) = blocked {
        return Err(blocked.into());
    }
    let first = subject.record.intent.as_ref().map(SubmitIntent::since);
    let intent = Some(SubmitIntent {
        name: name.clone(),
        queue: queue(subject)?,
        uid: subject.facts.uid.clone(),
        account: subject.location.account.clone(),
        region: subject.location.region.clone(),
        at: whole_seconds(subject.facts.now),
        first,
        abandoned: false,
        fields: digests(subject),
    });
    // The object may once have waited in vain for a job to adopt.
    subject.decision.record.expired = false;
    if first.is_some() {
        // A refusal says nothing of the earlier attempt, so it must not undo the intent.
        subject.decision.record.intent.clone_from(&intent);
    }
    subject.record_first().intent = intent;
    let spec = subject.spec.clone().into_owned();
    Ok(Write::Create { name, spec }.into())
}

fn job_name(subject: &Subject) -> String {
    let stated = subject.spec["name"].as_str();
    let name = stated.or(subject.settings.adoption_fields.name.as_deref());
    name.unwrap_or(subject.facts.key.name()).to_owned()
}

fn queue(subject: &Subject) -> Flow<String> {
    let is_referenced = subject.unresolved.iter().any(|field| field == "jobQueue");
    let queue = subject.spec["jobQueue"]
        .as_str()
        .filter(|queue| is_referenced || !queue.is_empty());
    let lack = || Reason::InvalidSpec.because("A job needs spec.jobQueue or spec.jobQueueRef.");
    Ok(queue.ok_or_else(lack)?.to_owned())
}

/// A digest of each field of the stated spec that cannot change once AWS has the job.
fn digests(subject: &Subject) -> StringMap {
    let stated = subject.facts.spec.as_ref().ok().and_then(Value::as_object);
    let editable = subject.facts.kind.editable_once_submitted();
    let name = ("name".to_owned(), Value::from(job_name(subject)));
    let fields = stated.into_iter().flatten().chain([(&name.0, &name.1)]);
    fields
        .filter(|(field, _)| !editable.contains(&field.as_str()))
        .map(|(field, value)| {
            (
                field.clone(),
                names::digest(&value.to_string())[..8].to_owned(),
            )
        })
        .collect()
}

/// The spec is open to edits until the ID is in status. The intent stays for as long as it differs.
fn report_late_edits(subject: &mut Subject) {
    let record = subject.record;
    let Some(intent) = record.intent.as_ref().filter(|_| record.job_id().is_some()) else {
        return;
    };
    let (sent, now) = (&intent.fields, digests(subject));
    let edited = sent
        .keys()
        .chain(now.keys())
        .filter(|field| sent.get(*field) != now.get(*field));
    let edited: std::collections::BTreeSet<_> =
        edited.map(|field| format!("spec.{field}")).collect();
    // An earlier release, or a Crossplane Job, keeps no digests.
    if edited.is_empty() || sent.is_empty() {
        subject.decision.record.intent = None;
    } else {
        subject
            .decision
            .advisories
            .push(Reason::EditIgnored.because(format!(
                "The edit to {} came after the job was sent to AWS, which runs it as it was sent. \
             To run the new values, make a new object.",
                list(edited)
            )));
    }
}

/// Whether the wait for AWS to show the job is over for good.
fn is_given_up(subject: &Subject) -> bool {
    let Subject { facts, record, .. } = subject;
    // An intent is abandoned as soon as its queue is gone, when the call may still be on its way.
    let is_past = |intent: &SubmitIntent| {
        intent.abandoned
            && facts.now.duration_since(intent.at).unsigned_abs() >= facts.periods.settle
    };
    record.expired || record.intent.as_ref().is_some_and(is_past)
}

/// For a job that has an ID, or that is only to be adopted. It is never submitted.
fn absent(subject: &mut Subject) -> Verdict {
    let (record, place) = (subject.record, subject.location);
    let job = subject
        .key()
        .map_or("the job".to_owned(), |id| format!("the job {id}"));
    let from_elsewhere = subject.is_adopted()
        || subject.settings.adoption_policy == Some(AdoptionPolicy::Adopt)
        || !subject.has_job();
    if subject.elapsed_in(Wait::Absent) < subject.facts.periods.settle && !is_given_up(subject) {
        let reason = if from_elsewhere {
            Reason::NotFound
        } else {
            Reason::Submitted
        };
        return Health::Settling
            .because(reason, format!("Waiting for AWS to show {job} in {place}."));
    }
    subject.decision.record.expired = true;
    if from_elsewhere && record.detail("status").is_none() {
        Health::Synced.because(
            Reason::Expired,
            format!("AWS has no record of {job} in {place}. It is not submitted again."),
        )
    } else {
        let advice = subject.advice_for_copy().unwrap_or_default();
        Health::Terminal.because(
            Reason::OutcomeUnknown,
            format!(
                "AWS no longer has {job} in {place}, and its end was not seen. It is not submitted again: \
                 check its logs, and make a new object if it has to run.{advice}"
            ),
        )
    }
}
