//! The ARNs of Batch resources.

use std::str::FromStr;

use crate::{Kind, names};

/// The ARN of a Batch resource.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Arn {
    pub region: String,
    pub account: String,
    pub kind: Kind,
    /// The name or ID, with the revision if there is one.
    pub tail: String,
}

impl FromStr for Arn {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let ["arn", _, service, region, account, path] =
            text.splitn(6, ':').collect::<Vec<_>>()[..]
        else {
            return Err(format!("{text:?} is not an ARN"));
        };
        if service != "batch" {
            return Err(format!(
                "{text:?} is an ARN of {service:?}, not of AWS Batch"
            ));
        }
        if !names::is_region(region) || !names::is_account(account) {
            return Err(format!("{text:?} does not hold a valid region and account"));
        }
        let of_kind = |kind: Kind| Some((kind, (kind.definition().key_in_arn)(path)?));
        let Some((kind, tail)) = Kind::ALL.into_iter().find_map(of_kind) else {
            return Err(format!(
                "{text:?} is not the ARN of a kind that ack-batch manages"
            ));
        };
        Ok(Self {
            region: region.to_owned(),
            account: account.to_owned(),
            kind,
            tail,
        })
    }
}

/// Tells an ARN from a name. `arn:1` is the first revision of a definition called `arn`.
pub fn is_arn(text: &str) -> bool {
    text.starts_with("arn:") && text.contains('/')
}

/// The name at the end of an ARN, or the text itself if it is a name already.
pub fn short_name(name_or_arn: &str) -> &str {
    name_or_arn.rsplit('/').next().unwrap_or(name_or_arn)
}

/// What follows `prefix/`, if that is a single segment.
pub(crate) fn segment_after(prefix: &str, path: &str) -> Option<String> {
    let rest = path.strip_prefix(prefix)?.strip_prefix('/')?;
    (!rest.is_empty() && !rest.contains('/')).then(|| rest.to_owned())
}
