//! Names that earlier releases made public.

use crate::Error;
use crate::diff::FieldOwnership;

#[deprecated(note = "renamed to `FieldOwnership`")]
pub type Memory<'a> = FieldOwnership<'a>;

impl Error {
    #[deprecated(note = "renamed to `is_transient`")]
    pub fn is_passing(&self) -> bool {
        self.is_transient()
    }
}
