use crate::annotations::{AdoptionFields, REGION, Settings};
use crate::arn::{Arn, is_arn};
use crate::conditions::{Note, Reason};
use crate::names::given;
use crate::status::Status;
use crate::{Kind, names};

/// Which resource somebody means, from all the ways in which they named it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Identity {
    /// The name, for a job the ID, and for what is in a queue `<queue>/<name>`.
    pub key: Option<String>,
    /// For what is in a queue, the parts of the key as far as they are known.
    pub queue: Option<String>,
    pub name_in_queue: Option<String>,
    pub revision: Option<i32>,
    pub account: Option<String>,
    pub region: Option<String>,
}

impl Identity {
    /// Reads identifiers, which must all agree. A job's name identifies nothing, and is ignored.
    pub fn new(kind: Kind, fields: &AdoptionFields) -> Result<Self, Note> {
        let mut identity = Self::default();
        identity.add(kind, fields).map_err(invalid)?;
        Ok(identity)
    }

    /// The same, with one more name or ID that must agree with the others.
    pub fn and(mut self, kind: Kind, key: &str) -> Result<Self, Note> {
        self.add_key(kind, key).map_err(invalid)?;
        Ok(self)
    }

    /// The resource that an object stands for. A job has no key until it has an ID, nor has what
    /// is in a queue until a reference to that queue has been followed.
    pub fn of_object(
        kind: Kind,
        name: &str,
        spec: &serde_json::Value,
        settings: &Settings,
        status: &Status,
    ) -> Result<Self, Note> {
        let mut identity = Self::new(kind, &settings.adoption_fields)?;
        let own_key = if kind.runs_once() {
            settings.job_id.as_deref()
        } else {
            spec["name"].as_str()
        };
        if let Some(key) = own_key {
            if !kind.runs_once() && !kind.allows_name(key) {
                return Err(invalid(names::not_a_batch_name(key)));
            }
            identity = identity.and(kind, key)?;
        }
        let refers = spec.get("jobQueueRef").is_some();
        if kind.is_in_queue()
            && !refers
            && let Some(queue) = spec["jobQueue"].as_str()
        {
            identity.add_queue(queue).map_err(invalid)?;
        }
        if let Some(bound) = Self::recorded(kind, status) {
            if let Some(other) = identity.key.filter(|key| Some(key) != bound.key.as_ref()) {
                return Err(invalid(format!(
                    "This object is bound to {}, and cannot move to {other:?}; undo the edit, or make a new object",
                    status.arn().unwrap_or_default()
                )));
            }
            identity.key = bound.key;
        }
        if identity.key.is_none() && identity.name_in_queue.is_none() && !kind.runs_once() {
            let advise = |note: Note| Reason::InvalidSpec.because(format!("{note} Set spec.name."));
            identity = identity.and(kind, name).map_err(advise)?;
        }
        if identity.key.is_none() && kind.is_in_queue() {
            if !refers {
                let message = format!("A {kind} needs spec.jobQueue or spec.jobQueueRef.");
                return Err(Reason::InvalidSpec.because(message));
            }
            if let Some(queue) = &status.referenced_queue {
                identity.add_queue(queue).map_err(invalid)?;
            }
        }
        Ok(identity)
    }

    /// The region, if anything names one. `recorded` and the annotation must agree with the ARN.
    pub fn agreed_region<'a>(
        &'a self,
        recorded: Option<&'a str>,
        settings: &'a Settings,
    ) -> Result<Option<&'a str>, Note> {
        let all = [recorded, self.region.as_deref(), settings.region.as_deref()];
        let mut regions = all.into_iter().flatten();
        let region = regions.next();
        match region.zip(regions.find(|other| Some(*other) != region)) {
            Some((region, other)) => Err(Reason::RegionMismatch.because(format!(
                "The resource is in {region}, and cannot move to {other}. Correct the annotation {REGION}, \
                 or make a new object."
            ))),
            None => Ok(region),
        }
    }

    /// The resource that an object's status says it is bound to.
    pub fn recorded(kind: Kind, status: &Status) -> Option<Self> {
        let mut identity = Self::default();
        match status.job_id() {
            Some(id) => identity.key = Some(id.to_owned()),
            None => identity.add_arn(kind, status.arn()?).ok()?,
        }
        // After a rollout the ARN is a successor's, and the object still goes by the first name.
        if kind == Kind::ComputeEnvironment && status.name.is_some() {
            identity.key.clone_from(&status.name);
        }
        Some(identity)
    }

    fn add(&mut self, kind: Kind, fields: &AdoptionFields) -> Result<(), String> {
        if let Some(text) = given(fields.arn.as_ref()) {
            self.add_arn(kind, text)?;
        }
        match given(fields.job_id.as_ref()) {
            Some(_) if !kind.runs_once() => return Err(format!("A {kind} has no jobID")),
            Some(id) => self.add_key(kind, id)?,
            None => {}
        }
        if let Some(name) = given(fields.name.as_ref()).filter(|_| !kind.runs_once()) {
            self.add_key(kind, name)?;
        }
        match given(fields.job_queue.as_ref()) {
            Some(_) if !kind.is_in_queue() => {
                return Err(format!("The key jobQueue is not for a {kind}"));
            }
            Some(queue) => self.add_queue(queue)?,
            None => {}
        }
        match given(fields.revision.as_ref()) {
            Some(_) if !kind.has_revisions() => Err(format!("A {kind} has no revision")),
            Some(revision) => self.add_revision(revision),
            None => Ok(()),
        }
    }

    fn add_arn(&mut self, kind: Kind, text: &str) -> Result<(), String> {
        let arn: Arn = text.parse()?;
        if arn.kind != kind {
            return Err(format!(
                "{text} is the ARN of a {}, not of a {kind}",
                arn.kind
            ));
        }
        agree("region", &mut self.region, arn.region)?;
        agree("account", &mut self.account, arn.account)?;
        match arn.tail.split_once('/') {
            Some((queue, name)) => self
                .add_queue(queue)
                .and_then(|()| self.add_key(kind, name)),
            None => self.add_key(kind, &arn.tail),
        }
    }

    fn add_queue(&mut self, text: &str) -> Result<(), String> {
        let mut queue = Self {
            account: self.account.take(),
            region: self.region.take(),
            ..Self::default()
        };
        queue.add_key(Kind::JobQueue, text)?;
        (self.account, self.region) = (queue.account, queue.region);
        agree("queue", &mut self.queue, queue.key.unwrap_or_default())?;
        self.join();
        Ok(())
    }

    fn join(&mut self) {
        let parts = self.queue.as_ref().zip(self.name_in_queue.as_ref());
        self.key = parts.map(|(queue, name)| format!("{queue}/{name}"));
    }

    fn add_key(&mut self, kind: Kind, text: &str) -> Result<(), String> {
        if is_arn(text) {
            return self.add_arn(kind, text);
        }
        let key = match text.split_once(':').filter(|_| kind.has_revisions()) {
            Some((name, revision)) => self.add_revision(revision).map(|()| name)?,
            None => text,
        };
        if kind.runs_once() {
            // An array's child is `<id>:<index>`, and a node `<id>#<index>`.
            if !key.splitn(2, [':', '#']).all(names::is_batch_name) {
                return Err(format!("{key:?} is not the ID of a job"));
            }
            agree("job ID", &mut self.key, key.to_owned())
        } else if !kind.allows_name(key) {
            Err(names::not_a_batch_name(key))
        } else if kind.is_in_queue() {
            agree("name", &mut self.name_in_queue, key.to_owned()).map(|()| self.join())
        } else {
            agree("name", &mut self.key, key.to_owned())
        }
    }

    fn add_revision(&mut self, text: &str) -> Result<(), String> {
        match text.parse() {
            Ok(revision @ 1..) => agree("revision", &mut self.revision, revision),
            _ => Err(format!(
                "{text:?} is not a revision, which is a whole number from 1 up"
            )),
        }
    }
}

fn invalid(problem: String) -> Note {
    Reason::InvalidIdentifier.because(problem + ".")
}

fn agree<T: PartialEq + std::fmt::Debug>(
    what: &str,
    known: &mut Option<T>,
    new: T,
) -> Result<(), String> {
    match known {
        Some(old) if *old != new => Err(format!(
            "The identifiers disagree on the {what}, {old:?} or {new:?}; correct or remove one"
        )),
        _ => {
            *known = Some(new);
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PREFIX: &str = "arn:aws:batch:eu-west-1:111122223333";

    fn identity(kind: Kind, arn: &str, name: &str) -> Result<Identity, Note> {
        let fields = AdoptionFields {
            arn: Some(arn.to_owned()),
            name: Some(name.to_owned()),
            ..AdoptionFields::default()
        };
        Identity::new(kind, &fields)
    }

    #[test]
    fn an_arn_and_a_name_add_up() {
        let arn = format!(" {PREFIX}:job-definition/render ");
        let found = identity(Kind::JobDefinition, &arn, "render:7").unwrap();
        assert_eq!(found.key.as_deref(), Some("render"));
        assert_eq!(found.revision, Some(7));
        assert_eq!(found.region.as_deref(), Some("eu-west-1"));
    }

    #[test]
    fn an_array_child_keeps_its_index() {
        let found = identity(Kind::Job, &format!("{PREFIX}:job/ab-12:3"), "").unwrap();
        assert_eq!(found.key.as_deref(), Some("ab-12:3"));
    }

    #[test]
    fn a_quota_share_is_known_by_its_queue_and_its_name() {
        let arn = format!("{PREFIX}:job-queue/q/quota-share/team");
        let found = identity(Kind::QuotaShare, &arn, "team").unwrap();
        assert_eq!(found.key.as_deref(), Some("q/team"));

        let key = |spec, referenced: Option<&str>| {
            let status = Status {
                referenced_queue: referenced.map(str::to_owned),
                ..Status::default()
            };
            Identity::of_object(
                Kind::QuotaShare,
                "team",
                &spec,
                &Settings::default(),
                &status,
            )
            .map(|identity| identity.key)
        };
        let literal = serde_json::json!({"jobQueue": format!("{PREFIX}:job-queue/q")});
        assert_eq!(key(literal, Some("old")), Ok(Some("q/team".to_owned())));
        let both = serde_json::json!({"jobQueue": "q", "jobQueueRef": {}});
        assert_eq!(key(both.clone(), None), Ok(None));
        assert_eq!(key(both, Some("r")), Ok(Some("r/team".to_owned())));
        assert!(key(serde_json::Value::Null, None).is_err());
    }

    #[test]
    fn bad_identifiers_say_what_is_wrong() {
        for (arn, name, expected) in [
            (format!("{PREFIX}:job-queue/a"), "b", "disagree on the name"),
            (
                format!("{PREFIX}:compute-environment/a"),
                "",
                "of a ComputeEnvironment",
            ),
            (
                "arn:aws:batch:x.example:111122223333:job-queue/a".to_owned(),
                "",
                "valid region",
            ),
            ("arn:aws:s3:::bucket".to_owned(), "", "not of AWS Batch"),
            ("queue".to_owned(), "", "is not an ARN"),
            (String::new(), "a.b", "not a name that AWS Batch allows"),
        ] {
            let note = identity(Kind::JobQueue, &arn, name).unwrap_err();
            assert!(note.message.contains(expected), "{note}");
        }
    }
}
