//! The reconcile of a front that stands for a job.

use ack_batch_api::conditions::{Note, Reason, list};
use ack_batch_api::crossplane::{EXTERNAL_NAME, Parameters, Report};
use ack_batch_api::{Kind, StringMap};
use ack_batch_aws::{Error, Observed, tags};
use ack_batch_runtime::Place;
use serde_json::{Value, json};

use super::{Outcome, Reconcile, Stop};
use crate::native::Native;
use crate::record::{self, Record, late_initialize};
use crate::secrets;

impl Reconcile<'_> {
    pub(super) async fn follow(&mut self, id: &str) -> Outcome {
        let place = match self.region().and_then(|region| self.place(&region)) {
            Ok(place) => place,
            Err(note) => return self.halt(note).await,
        };
        self.patch(Value::Null).await?;
        let mut desired = self.desired_job(&place.region);
        desired.bind(self.native.as_ref(), id, self.report.job_arn.as_deref());
        let native = self.apply(&desired).await?;

        let propagated = self.propagate_error(&native);
        if let Err(Stop::Quiet(_)) = propagated {
            return propagated;
        }
        let record = self.catch_up(&native, id, &place).await?;
        let published = self.publish(&record, &place).await;
        propagated?;
        self.check_edits(&record, id, &place)?;
        Ok(published?)
    }

    /// Reads the job from AWS if the native Job has changed, or the spec has values not yet compared.
    async fn catch_up(&mut self, native: &Native, id: &str, place: &Place) -> Outcome<Record> {
        let (summary, fills) = (native.summary(), self.policies.late_initialize);
        let (before, mut parameters) = (self.record(), self.spec.for_provider.clone());
        let has_changed = is_behind(&self.report, &summary);
        let was_seen = summary.status.is_some() || self.report.status.is_some();
        if !was_seen || (!has_changed && before.has_compared(&parameters, fills)) {
            return Ok(before);
        }
        let mut job = self.read(id, place).await.map_err(|error| error.note())?;
        if let Some(job) = &job {
            self.check_policy(job)?;
        }
        match job.as_mut().and_then(|job| job.report.take()) {
            Some(report) => self.report = *report,
            None if has_changed => self.report = summary,
            None => {}
        }
        if let Some(job) = job.as_ref().filter(|_| fills)
            && let Ok(reported) = Parameters::from_reported(&job.spec, &place.region)
        {
            parameters = late_initialize(&parameters, reported);
        }
        let mut record = before.clone();
        record.compare(&parameters, fills, job.as_ref());
        record.name = job
            .map(|job| job.name)
            .or(record.name)
            .or(native.status.name.clone());
        let mut patch = Value::Null;
        if record != before {
            patch["metadata"]["annotations"][record::ANNOTATION] = json!(record).to_string().into();
        }
        self.store_parameters(parameters, patch).await?;
        Ok(record)
    }

    async fn read(&self, id: &str, place: &Place) -> Result<Option<Observed>, Error> {
        let aws =
            self.fronts
                .aws
                .session(&place.region, place.role.as_deref(), self.context.lane())?;
        Ok(aws.read(Kind::Job, id).await?.pop())
    }

    /// What a TenantPolicy keeps from the native Job is not read in here instead.
    fn check_policy(&self, job: &Observed) -> Result<(), Note> {
        let permissions = self.fronts.cluster.tenancy.permissions(&self.fronts.home)?;
        let queue = job.detail("jobQueue").unwrap_or_default();
        let namespace = job.owner().and_then(|owner| owner.split('/').nth(1));
        let is_own = namespace == Some(&self.fronts.home) && job.tags.contains_key(tags::UID);
        permissions.check_job(queue, is_own, "this object")
    }

    fn check_edits(&self, record: &Record, id: &str, place: &Place) -> Result<(), Note> {
        if let Some(name) = self.external_name().filter(|name| name != id) {
            return Err(Reason::ImmutableField.because(format!(
                "This object stands for the job {id}, and cannot move to {name:?}. Undo the edit to the annotation \
                 {EXTERNAL_NAME}, or make a new object."
            )));
        }
        let parameters = &self.spec.for_provider;
        // As in Crossplane, a difference is no problem to an object that may not update.
        let mut fields = record.edits(parameters, &self.native_spec());
        fields.retain(|_| self.policies.update);
        fields.extend((parameters.region.as_ref() != Some(&place.region)).then_some("region"));
        if fields.is_empty() {
            return Ok(());
        }
        Err(Reason::ImmutableField.because(format!(
            "The job {id} was submitted with another {}, and only its tags can change. Undo the edit, or make a new \
             object to run it again.",
            list(fields.iter().map(|field| format!("spec.forProvider.{field}")))
        )))
    }

    async fn publish(&self, record: &Record, place: &Place) -> Result<(), Note> {
        let destinations = secrets::destinations(&self.spec, &self.fronts.home)?;
        let (Some(id), Some(arn), Some(name)) =
            (&self.report.job_id, &self.report.job_arn, &record.name)
        else {
            return Ok(());
        };
        let details = [
            ("jobId", id),
            ("jobArn", arn),
            ("jobName", name),
            ("region", &place.region),
        ];
        let details: StringMap = details
            .map(|(key, value)| (key.to_owned(), value.clone()))
            .into();
        let mut result = Ok(());
        for destination in destinations {
            let client = self.fronts.cluster.client();
            result = result.and(destination.publish(client, &self.front(), &details).await);
        }
        result
    }
}

/// Whether the native Job has seen something that the front's report lacks.
fn is_behind(report: &Report, native: &Report) -> bool {
    let attempts = |report: &Report| report.attempts.as_ref().map_or(0, Vec::len);
    let differs = report.status != native.status
        || report.status_reason != native.status_reason
        || report.array_properties != native.array_properties
        || attempts(report) != attempts(native);
    differs && native.status.is_some() && (native.has_ended() || !report.has_ended())
}
