//! Tags: those that the controller sets, and changes to those in a spec.

use ack_batch_api::conditions::{Note, Reason};
use ack_batch_api::{StringMap, names};
use serde::Deserialize;
use serde_json::Value;

use crate::Observed;
use crate::client::{Error, Session, call};
use crate::diff::{Change, FieldOwnership, Path};

/// Names the object that may write to the resource.
pub const OWNER: &str = "batch.services.k8s.aws/owner";
/// The UID of the object that created the resource.
pub const UID: &str = "batch.services.k8s.aws/uid";
/// A compute environment's place among those that have replaced one another.
pub const LINEAGE: &str = "batch.services.k8s.aws/lineage";
/// The keys that only the controller may set.
pub const RESERVED: [&str; 3] = [OWNER, UID, LINEAGE];

const LONGEST_VALUE: usize = 256;
/// How many tags AWS allows on a resource.
pub const MOST: usize = 50;

/// The value of the owner tag for an object.
pub fn owner(cluster: &str, namespace: &str, name: &str) -> String {
    let mut owner = format!("{cluster}/{namespace}/{name}");
    if owner.len() > LONGEST_VALUE {
        let digest = names::digest(&owner);
        owner.truncate(owner.floor_char_boundary(LONGEST_VALUE - digest.len()));
        owner.push_str(&digest);
    }
    owner
}

/// Whether the resource was made by an object in the same cluster and namespace as `owner`.
pub fn was_made_beside(found: &Observed, owner: &str) -> bool {
    let home = |owner| str::rsplit_once(owner, '/').map(|(home, _)| home);
    found.tags.contains_key(UID) && found.owner().is_some_and(|it| home(it) == home(owner))
}

/// The resource that bears the owner tag. Of a job definition's revisions, the newest one does.
pub fn tagged(found: &[Observed]) -> Option<&Observed> {
    let tagged = found.iter().filter(|found| found.owner().is_some());
    tagged.max_by_key(|found| found.revision)
}

/// The problem of a resource that has another owner's tag, for the object that would be `ours`.
pub fn conflict(tagged: &Observed, ours: &str) -> Note {
    let (arn, theirs) = (&tagged.arn, tagged.owner().unwrap_or_default());
    Reason::AlreadyOwned.because(format!(
        "{arn} is owned by {theirs:?} (cluster/namespace/name). To take it over, delete that object with the \
         deletion policy retain if it still exists, and run: aws batch tag-resource --resource-arn {arn} --tags {OWNER}={ours}"
    ))
}

/// Whether AWS put the tag there itself, so that it cannot be sent back.
pub fn is_from_aws(key: &str, value: &str, arn: &str) -> bool {
    key.starts_with("aws:") || (key == "resourceArn" && value == arn)
}

/// The tags that belong in a spec: not AWS's, and not a controller's.
pub fn of_users(observed: &Observed) -> StringMap {
    let ours = |key: &str| {
        key.starts_with("batch.services.k8s.aws/") || key.starts_with("services.k8s.aws/")
    };
    let mut tags = observed.tags.clone();
    tags.retain(|key, value| !ours(key) && !is_from_aws(key, value, &observed.arn));
    tags
}

pub fn in_spec(spec: &Value) -> StringMap {
    StringMap::deserialize(&spec["tags"]).unwrap_or_default()
}

/// How the tags in AWS differ from the spec's. Only a key that the spec once held is removed.
pub fn changes(observed: &Observed, spec: &Value, ownership: &FieldOwnership) -> Vec<Change> {
    let tags = Path::default().field("tags");
    if ownership.ignores(&tags) {
        return Vec::new();
    }
    let desired = in_spec(spec);
    let dropped = observed.tags.iter().filter(|(key, value)| {
        !desired.contains_key(*key)
            && ownership.owned_exactly(&tags.field(key))
            && !is_from_aws(key, value, &observed.arn)
    });
    let keys = desired.keys().chain(dropped.map(|(key, _)| key));
    let value = |tags: &StringMap, key: &str| tags.get(key).map(|value| value.as_str().into());
    keys.map(|key| Change {
        path: tags.field(key),
        from: value(&observed.tags, key),
        to: value(&desired, key),
    })
    .filter(|change| change.from != change.to && !ownership.ignores(&change.path))
    .collect()
}

/// The tags that `changes` set, and the keys that they remove.
pub fn split(changes: &[Change]) -> (StringMap, Vec<String>) {
    let (mut set, mut removed) = (StringMap::new(), Vec::new());
    for change in changes {
        let key = change.path.last_field().to_owned();
        match change.to.as_ref().and_then(Value::as_str) {
            Some(value) => drop(set.insert(key, value.to_owned())),
            None => removed.push(key),
        }
    }
    (set, removed)
}

impl Session {
    pub async fn tag(&self, arn: &str, tags: &StringMap) -> Result<(), Error> {
        let tags = tags.clone().into_iter().collect();
        let request = self
            .batch
            .tag_resource()
            .resource_arn(arn)
            .set_tags(Some(tags));
        call!(self, "TagResource", request).map(drop)
    }

    pub async fn untag(&self, arn: &str, keys: &[String]) -> Result<(), Error> {
        let request = self.batch.untag_resource().resource_arn(arn);
        call!(
            self,
            "UntagResource",
            request.set_tag_keys(Some(keys.to_vec()))
        )
        .map(drop)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_keys_that_the_spec_held_are_removed() {
        let tags = [
            ("team", "a"),
            ("old.key", "x"),
            ("old", "theirs"),
            ("other", "y"),
        ];
        let observed = Observed {
            tags: tags.map(|(k, v)| (k.to_owned(), v.to_owned())).into(),
            ..Observed::default()
        };
        let owned = ["tags.team", "tags.old.key"].map(str::to_owned);
        let spec = json!({"tags": {"team": "b"}});
        let (set, removed) = split(&changes(&observed, &spec, &FieldOwnership::new(&owned, [])));
        assert_eq!(json!(set), json!({"team": "b"}));
        assert_eq!(removed, ["old.key"]);
    }

    #[test]
    fn long_owners_fit_in_a_tag_and_stay_apart() {
        let [a, b] = ["a", "b"].map(|end| owner("cluster", "namespace", &("n".repeat(250) + end)));
        assert_eq!(a.len(), LONGEST_VALUE);
        assert_ne!(a, b);
    }
}
