//! A place in a spec, and the checks that it has or lacks some fields.

use serde_json::Value;

use super::{Problems, items};
use crate::diff::{Path, rules};

/// A structure, and where it is.
#[derive(Clone)]
pub(super) struct At<'a>(pub Path, pub &'a Value);

impl<'a> At<'a> {
    pub(super) fn at(&self, field: &str) -> Self {
        Self(self.0.field(field), &self.1[field])
    }

    pub(super) fn items(&self, field: &str) -> Vec<Self> {
        let all = items(&self.1[field]).iter().enumerate();
        all.map(|(index, item)| Self(self.0.field(field).item_of(item, index), item))
            .collect()
    }

    pub(super) fn text(&self, field: &str) -> &'a str {
        self.1[field].as_str().unwrap_or_default()
    }

    pub(super) fn has(&self, field: &str) -> bool {
        !rules::is_blank("", &self.1[field])
    }
}

impl Problems {
    pub(super) fn require(&mut self, holder: &At, fields: &str, case: &str) {
        for field in fields.split(' ').filter(|field| !holder.has(field)) {
            self.add(&holder.0.field(field), &format!("is required {case}"));
        }
    }

    pub(super) fn forbid(&mut self, holder: &At, fields: &str, case: &str) {
        for field in fields.split(' ').filter(|field| holder.has(field)) {
            self.add(&holder.0.field(field), &format!("is not allowed {case}"));
        }
    }

    pub(super) fn require_one(&mut self, holder: &At, fields: &[&str]) {
        if fields.iter().filter(|field| holder.has(field)).count() != 1 {
            let paths: Vec<_> = fields
                .iter()
                .map(|it| holder.0.field(it).to_string())
                .collect();
            self.0
                .push(format!("exactly one of {} is required", paths.join(", ")));
        }
    }
}
