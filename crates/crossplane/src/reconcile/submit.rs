//! The reconcile of a front whose job has no ID yet.

use ack_batch_api::Kind;
use ack_batch_api::annotations::{SUBMIT_INTENT, SubmitIntent};
use ack_batch_api::conditions::{Note, Reason, SYNCED};
use ack_batch_api::crossplane::{self, EXTERNAL_NAME, Parameters};
use ack_batch_runtime::Place;
use serde_json::{Value, json};

use super::{Outcome, Reconcile};
use crate::native::{Native, merge_patch};
use crate::secrets;

impl Reconcile<'_> {
    pub(super) async fn submit(&mut self) -> Outcome {
        let open = match &self.native {
            Some(native) => native.intent(),
            None => self.intent()?,
        };
        let (place, parameters, spec) = match self.prepare(open.as_ref()) {
            Ok(prepared) => prepared,
            Err(note) => return self.halt(note).await,
        };
        self.store_parameters(parameters, Value::Null).await?;

        let mut desired = self.desired_job(&place.region);
        desired.spec = spec;
        let native = if let Some(native) = self.native.clone() {
            if open.is_some() {
                // It may be submitting this very spec.
                desired.spec = native.object.spec();
            }
            native
        } else {
            desired.inherit(open.as_ref());
            self.apply(&desired).await?
        };
        if self.policies.create {
            // On record before the native Job may submit, in case that is removed by force.
            self.store_intent(Some(&trace(&native, &desired.spec, &place)))
                .await?;
            desired.allow_submitting(self.policies);
        }
        let native = self.apply(&desired).await?;
        self.propagate_error(&native)?;
        // Create was taken away while an attempt was open, and the search has found nothing.
        let synced = native.status.condition(SYNCED);
        if !self.policies.create && synced.is_some_and(|c| c.is_because(Reason::NotAllowed)) {
            return Err(may_not_create().into());
        }
        Ok(())
    }

    /// Where to submit, the parameters with their references resolved, and the native spec.
    fn prepare(&self, open: Option<&SubmitIntent>) -> Result<(Place, Parameters, Value), Note> {
        let (front, given) = (self.front(), &self.spec.for_provider);
        // Whatever else is wrong, an attempt is settled, as long as nothing new could be submitted.
        let only_settles = self.native.is_some() || !self.policies.create;
        let (place, parameters) = if let Some(intent) = open.filter(|_| only_settles) {
            (self.place(&intent.region)?, given.clone())
        } else if self.policies.create {
            secrets::destinations(&self.spec, &self.fronts.home)?;
            let region = open.map_or_else(|| self.region(), |intent| Ok(intent.region.clone()));
            let place = self.place(&region?)?;
            let parameters = self.fronts.resolve(&front, given, &place)?;
            check(&parameters)?;
            (place, parameters)
        } else {
            return Err(may_not_create());
        };
        let mut spec = Value::from(parameters.to_native());
        spec["name"] = crossplane::job_name(front.key.name()).into();
        spec["tags"] = json!(parameters.tags.clone().unwrap_or_default());
        Ok((place, parameters, spec))
    }

    /// Writes what has changed in `spec.forProvider`, along with `patch`.
    pub(super) async fn store_parameters(
        &mut self,
        parameters: Parameters,
        mut patch: Value,
    ) -> Outcome {
        if parameters != self.spec.for_provider {
            patch["spec"]["forProvider"] =
                merge_patch(&json!(self.spec.for_provider), &json!(parameters));
            self.spec.for_provider = parameters;
        }
        self.patch(patch).await
    }

    pub(super) async fn store_intent(&mut self, intent: Option<&SubmitIntent>) -> Outcome {
        let text = intent.map(|intent| json!(intent).to_string());
        if self.front().annotations.get(SUBMIT_INTENT) == text.as_ref() {
            return Ok(());
        }
        self.patch(json!({"metadata": {"annotations": {SUBMIT_INTENT: text}}}))
            .await
    }
}

fn may_not_create() -> Note {
    Reason::NotAllowed.because(format!(
        "The external resource does not exist, and spec.managementPolicies does not allow Create. \
         Put a job's ID in the annotation {EXTERNAL_NAME}, or add Create."
    ))
}

fn check(parameters: &Parameters) -> Result<(), Note> {
    let spec = Value::from(parameters.to_native());
    if let Some(field) = ["jobQueue", "jobDefinition"]
        .into_iter()
        .find(|field| spec[field].is_null())
    {
        return Err(Reason::InvalidSpec.because(format!(
            "A job needs spec.forProvider.{field}, or a {field}Ref or {field}Selector that finds one."
        )));
    }
    Kind::Job.check_spec(&spec).map(drop).map_err(|error| {
        let path = error.path.replacen("spec", "spec.forProvider", 1);
        Reason::InvalidSpec.because(format!("{path}: {}.", error.problem))
    })
}

/// How to find whatever the native Job submits, or is searching for.
fn trace(native: &Native, spec: &Value, place: &Place) -> SubmitIntent {
    let text = |field: &str| spec[field].as_str().unwrap_or_default().to_owned();
    let inherited = native
        .intent()
        .filter(|intent| intent.uid != native.object.uid);
    inherited.unwrap_or_else(|| SubmitIntent {
        name: text("name"),
        queue: text("jobQueue"),
        uid: native.object.uid.clone(),
        account: place.account.clone(),
        region: place.region.clone(),
        at: native.object.created,
        abandoned: native.intent().is_some_and(|intent| intent.abandoned),
        ..SubmitIntent::default()
    })
}
