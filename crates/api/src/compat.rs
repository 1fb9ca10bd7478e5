//! Names that earlier releases made public.

use crate::conditions::Reason;

impl Reason {
    #[deprecated(note = "renamed to `is_transient`")]
    pub fn is_passing(self) -> bool {
        self.is_transient()
    }
}
