//! An object as a cache holds it.

use std::sync::Arc;

use crate::Object;

/// Labels, annotations and finalizers take four times as much room in collections as in JSON, and
/// would be nearly half of a cached Job.
pub(crate) struct Packed {
    /// The object without those three.
    pub bare: Object,
    metadata: Box<str>,
    /// What the cache has indexed it by.
    pub resource: Option<Arc<str>>,
}

impl Packed {
    pub fn new(object: &Object, resource: Option<Arc<str>>) -> Arc<Self> {
        let metadata = (&object.labels, &object.annotations, &object.finalizers);
        let metadata = serde_json::to_string(&metadata).unwrap_or_default();
        Arc::new(Self {
            bare: object.bare(),
            // A copy, because a string that shrinks in place leaves a gap behind it.
            metadata: metadata.as_str().into(),
            resource,
        })
    }

    pub fn unpack(&self) -> Arc<Object> {
        let mut object = self.bare.bare();
        (object.labels, object.annotations, object.finalizers) =
            serde_json::from_str(&self.metadata).unwrap_or_default();
        Arc::new(object)
    }
}
