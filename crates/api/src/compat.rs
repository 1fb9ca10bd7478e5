//! Names that earlier releases made public.

use crate::annotations::{ADOPTED, ADOPTION_FIELDS, JOB_ID, REGION, SUBMIT_INTENT};
use crate::conditions::Reason;

#[deprecated(note = "use `IDENTIFYING`, which has the newer annotations too")]
pub const IDENTITY: [&str; 5] = [REGION, ADOPTION_FIELDS, ADOPTED, SUBMIT_INTENT, JOB_ID];

impl Reason {
    #[deprecated(note = "renamed to `is_transient`")]
    pub fn is_passing(self) -> bool {
        self.is_transient()
    }
}
