//! The edits that the CRDs' rules refuse, for somebody who has no API server to ask.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::Kind;
use crate::references::links;
use crate::status::Status;

impl Kind {
    /// The fields that may not go from `old` to `new`, in the object of this name and status.
    pub fn frozen_edits(
        self,
        name: &str,
        old: &Value,
        new: &Value,
        status: &Status,
    ) -> Vec<String> {
        let is_submitted = status.job_id().is_some();
        let referring = [links(old), links(new)].concat();
        let is_allowed = |field: &str| match (field, &old[field], &new[field]) {
            (_, old, new) if old == new => true,
            _ if self.runs_once() && !is_submitted => true,
            ("name", Value::Null, new) => status.name.as_deref().is_none_or(|it| new == it),
            ("name", old, Value::Null) => old == name,
            ("name", ..) => false,
            _ if !is_submitted || field.ends_with("Ref") => true,
            ("jobQueue" | "jobDefinition" | "quotaShareName", old, new) => {
                let ends_in = |arn: &str, name| arn.ends_with(&format!("/{name}"));
                let both = old.as_str().zip(new.as_str());
                both.is_none_or(|(old, new)| ends_in(old, new) || ends_in(new, old))
            }
            _ => {
                self.editable_once_submitted().contains(&field)
                    || referring.iter().any(|link| link.top_level_field() == field)
            }
        };
        let fields = [old, new].into_iter().filter_map(Value::as_object);
        let fields: BTreeSet<_> = fields.flat_map(|it| it.keys()).collect();
        fields
            .into_iter()
            .filter(|it| !is_allowed(it))
            .cloned()
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_name_is_frozen_and_so_is_most_of_a_submitted_job() {
        let (new, bound) = (json!({}), json!({"name": "it"}));
        let submitted = json!({"name": "it", "jobID": "1"});
        let job = json!({"jobQueue": "q", "parameters": {"a": "1"}, "tags": {"a": "1"}});
        let by_arn = json!({"jobQueue": "arn:job-queue/q", "parameters": {"a": "1"}});
        let by_reference =
            json!({"jobQueueRef": {}, "dependsOn": [{"jobRef": {"from": {"name": "a"}}}]});
        let named = |name: &str| json!({"name": name});
        for (kind, status, old, edited, expected) in [
            (Kind::JobQueue, &new, &named("a"), &named("b"), "name"),
            (Kind::JobQueue, &new, &new, &named("b"), ""),
            (Kind::JobQueue, &bound, &new, &named("b"), "name"),
            (Kind::JobQueue, &bound, &new, &named("it"), ""),
            (
                Kind::JobQueue,
                &bound,
                &named("it"),
                &json!({"priority": 2}),
                "",
            ),
            (Kind::JobQueue, &bound, &named("a"), &new, "name"),
            (Kind::Job, &new, &job, &named("b"), ""),
            (Kind::Job, &submitted, &job, &by_arn, ""),
            (Kind::Job, &submitted, &job, &by_reference, "parameters"),
            (
                Kind::Job,
                &submitted,
                &job,
                &json!({"jobQueue": "r"}),
                "jobQueue parameters",
            ),
        ] {
            let status = serde_json::from_value(status.clone()).unwrap();
            assert_eq!(
                kind.frozen_edits("it", old, edited, &status).join(" "),
                expected,
                "{old} {edited}"
            );
        }
    }
}
