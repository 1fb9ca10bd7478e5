//! Makes the object for a new job, or finds the one that an earlier try has made.

use std::collections::BTreeSet;

use ack_batch_api::annotations::{REGION, Settings};
use ack_batch_api::conditions::list;
use ack_batch_api::{Kind, check_size, names};
use ack_batch_aws::diff::sort_unordered;
use anyhow::{bail, ensure};
use kube::api::{DynamicObject, ObjectMeta, PostParams};
use serde_json::{Value, json};

use crate::namespace::{FIELD_MANAGER, code_of, in_time, plain, resource};
use crate::{JobObject, Name, Namespace};

pub struct NewJob {
    pub kind: Kind,
    /// Of this, only what a user may set is used.
    pub metadata: ObjectMeta,
    pub spec: Value,
}

pub struct Started {
    pub job: JobObject,
    /// Whether the object was made just now.
    pub is_new: bool,
}

impl NewJob {
    pub async fn start(mut self, namespace: &Namespace) -> anyhow::Result<Started> {
        self.spec = self.kind.check_spec(&self.spec)?;
        self.check()?;
        let (kind, metadata) = (self.kind, self.metadata.clone());
        let object = DynamicObject {
            metadata: ObjectMeta {
                name: metadata.name,
                generate_name: metadata.generate_name,
                labels: metadata.labels,
                annotations: metadata.annotations,
                owner_references: metadata.owner_references,
                ..ObjectMeta::default()
            },
            ..DynamicObject::new("", &resource(kind)).data(json!({"spec": self.spec}))
        };
        let params = PostParams {
            field_manager: Some(FIELD_MANAGER.to_owned()),
            ..PostParams::default()
        };
        let made = in_time(namespace.api(kind).create(&params, &object)).await;
        let (job, is_new) = match (made, object.metadata.name) {
            (Ok(made), _) => (JobObject::new(kind, made)?, true),
            (Err(error), Some(name)) if code_of(&error) == Some(409) => {
                let kind = Some(kind);
                let existing = namespace.get(&Name { kind, name }).await?;
                self.check_same(&existing)?;
                (existing, false)
            }
            (Err(error), _) if code_of(&error) == Some(404) => {
                return Err(plain(error).context("the namespace or ack-batch's CRDs are missing"));
            }
            (Err(error), _) => return Err(plain(error)),
        };
        Ok(Started { job, is_new })
    }

    /// What the controller would refuse, said before there is an object to clean up.
    fn check(&self) -> anyhow::Result<()> {
        check_size(self.spec.to_string().len())?;
        let settings = Settings::parse(&self.metadata.annotations.clone().unwrap_or_default())?;
        ensure!(
            settings.job_id.is_none() && settings.submit_intent.is_none(),
            "the manifest is a copy of a job that was submitted; use `ack-batch rerun`, or remove its annotations"
        );
        ensure!(
            !settings.never_creates(),
            "the manifest's annotations make it adopt a job, and run none; use `kubectl apply`, or `ack-batch rerun`"
        );
        let name = self.spec["name"].as_str().or(self.metadata.name.as_deref());
        match name {
            Some(name) if !names::is_batch_name(name) => bail!(names::not_a_batch_name(name)),
            _ => Ok(()),
        }
    }

    fn check_same(&self, existing: &JobObject) -> anyhow::Result<()> {
        ensure!(
            existing.metadata.deletion_timestamp.is_none(),
            "{existing} is being deleted; wait until it is gone, or choose another name"
        );
        let mut fields = differences(self.kind, &self.spec, &existing.spec);
        let [ours, theirs] = [&self.metadata, &existing.metadata]
            .map(|it| Some(it.annotations.as_ref()?.get(REGION)?.trim()));
        if matches!((ours, existing.region().or(theirs)), (Some(ours), Some(theirs)) if ours != theirs)
        {
            fields.push("region".to_owned());
        }
        ensure!(
            fields.is_empty(),
            "{existing} exists with another {}; choose another name, or delete that object",
            list(fields)
        );
        Ok(())
    }
}

/// What may be edited afterwards does not make it another job.
fn differences(kind: Kind, ours: &Value, theirs: &Value) -> Vec<String> {
    let [ours, theirs] = [ours, theirs].map(|spec| {
        let mut spec = spec.clone();
        sort_unordered(&mut spec);
        spec
    });
    let fields = [&ours, &theirs].into_iter().filter_map(Value::as_object);
    let fields: BTreeSet<_> = fields.flat_map(|spec| spec.keys()).collect();
    let differs = |field: &&String| {
        ours[*field] != theirs[*field] && !kind.editable_once_submitted().contains(&field.as_str())
    };
    let differing = fields.into_iter().filter(differs);
    differing.map(|field| format!("spec.{field}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_same_job_is_one_that_would_run_the_same() {
        let overrides = |names: [&str; 2], command: [&str; 2]| {
            let environment = names.map(|name| json!({"name": name, "value": "1"}));
            json!({"containerOverrides": {"environment": environment, "command": command}})
        };
        let ours = overrides(["A", "B"], ["x", "y"]);
        let mut edited = ours.clone();
        (edited["tags"], edited["ttlSecondsAfterFinished"]) = (json!({"a": "1"}), json!(5));
        for (theirs, expected) in [
            (overrides(["B", "A"], ["x", "y"]), ""),
            (edited, ""),
            (overrides(["A", "B"], ["y", "x"]), "spec.containerOverrides"),
            (
                json!({"jobQueue": "q"}),
                "spec.containerOverrides spec.jobQueue",
            ),
        ] {
            assert_eq!(differences(Kind::Job, &ours, &theirs).join(" "), expected);
        }
    }
}
