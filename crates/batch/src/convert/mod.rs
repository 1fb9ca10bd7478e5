//! Conversion between the API's types and the SDK's.

mod tables;

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::Error;
use crate::diff::{respelled, rules};

pub(crate) trait ToSdk<Sdk> {
    fn to_sdk(self) -> Sdk;
}

pub(crate) trait FromSdk<Sdk>: Sized {
    /// `None` for the empty lists and maps with which AWS pads its replies.
    fn from_sdk(sdk: Sdk) -> Option<Self>;
}

/// Converts a field of a reply.
pub(crate) fn ours<Ours: FromSdk<Sdk>, Sdk>(field: Option<Sdk>) -> Option<Ours> {
    field.and_then(Ours::from_sdk)
}

impl<Ours: ToSdk<Sdk>, Sdk> ToSdk<Option<Sdk>> for Option<Ours> {
    fn to_sdk(self) -> Option<Sdk> {
        self.map(Ours::to_sdk)
    }
}

impl<Ours: ToSdk<Sdk>, Sdk> ToSdk<Vec<Sdk>> for Vec<Ours> {
    fn to_sdk(self) -> Vec<Sdk> {
        self.into_iter().map(Ours::to_sdk).collect()
    }
}

impl<Ours: FromSdk<Sdk>, Sdk> FromSdk<Vec<Sdk>> for Vec<Ours> {
    fn from_sdk(sdk: Vec<Sdk>) -> Option<Self> {
        (!sdk.is_empty()).then(|| sdk.into_iter().filter_map(Ours::from_sdk).collect())
    }
}

impl<T> ToSdk<HashMap<String, T>> for BTreeMap<String, T> {
    fn to_sdk(self) -> HashMap<String, T> {
        self.into_iter().collect()
    }
}

impl<T> FromSdk<HashMap<String, T>> for BTreeMap<String, T> {
    fn from_sdk(sdk: HashMap<String, T>) -> Option<Self> {
        (!sdk.is_empty()).then(|| sdk.into_iter().collect())
    }
}

macro_rules! unchanged {
    ($($type:ty),*) => {$(
        impl ToSdk<$type> for $type {
            fn to_sdk(self) -> $type {
                self
            }
        }

        impl FromSdk<$type> for $type {
            fn from_sdk(sdk: $type) -> Option<Self> {
                Some(sdk)
            }
        }
    )*};
}

unchanged!(String, bool, i32, i64);

impl ToSdk<f32> for f64 {
    fn to_sdk(self) -> f32 {
        rules::narrow(self)
    }
}

impl FromSdk<f32> for f64 {
    /// Goes by way of text, so that 0.1 does not become 0.10000000149.
    fn from_sdk(sdk: f32) -> Option<Self> {
        sdk.to_string().parse().ok()
    }
}

/// The SDK's spelling of an enum's value, where AWS's reply differs from it only in case.
fn spelled(value: &str, known: &[&str]) -> Option<String> {
    // The SDK puts this in a required field that a reply lacks.
    const MISSING: &str = "no value was set";
    let known = known.iter().find(|known| known.eq_ignore_ascii_case(value));
    (value != MISSING).then(|| known.map_or(value, |known| known).to_owned())
}

/// Reads a spec as its Rust type, with enumerated values as AWS spells them.
pub(crate) fn typed<T: DeserializeOwned>(spec: &Value) -> Result<T, Error> {
    T::deserialize(respelled(spec))
        .map_err(|error| Error::refused("Reading the spec", error.to_string()))
}

/// One of the API's structures, as JSON.
pub(crate) fn members(value: impl Serialize) -> Map<String, Value> {
    match serde_json::to_value(value) {
        Ok(Value::Object(members)) => members,
        _ => Map::new(),
    }
}

/// A map that AWS accepts only if it has an entry.
pub(crate) fn non_empty(map: Option<BTreeMap<String, String>>) -> Option<HashMap<String, String>> {
    map.filter(|map| !map.is_empty()).to_sdk()
}

/// A time in a reply. The SDK gives zero for one that is missing.
pub(crate) fn time(milliseconds: Option<i64>) -> Option<String> {
    let seconds = milliseconds.filter(|time| *time > 0)? / 1000;
    Some(jiff::Timestamp::from_second(seconds).ok()?.to_string())
}

/// The paths of the values in `whole` that `carried` lacks. Names are matched in any case, which
/// is all that sets the CRDs' names apart from AWS's.
pub fn missing_fields(whole: &Value, carried: &Value) -> Vec<String> {
    let mut found = Vec::new();
    collect_missing("", whole, carried, &mut found);
    found
}

fn collect_missing(path: &str, whole: &Value, carried: &Value, found: &mut Vec<String>) {
    match whole {
        Value::Object(members) => {
            for (field, member) in members {
                let here = format!("{path}{}{field}", if path.is_empty() { "" } else { "." });
                let mut candidates = carried.as_object().into_iter().flatten();
                let in_other_case = || {
                    let found = candidates.find(|(name, _)| name.eq_ignore_ascii_case(field));
                    found.map(|(_, counterpart)| counterpart)
                };
                match carried.get(field).or_else(in_other_case) {
                    Some(counterpart) => collect_missing(&here, member, counterpart, found),
                    None if rules::is_blank("", member) => {}
                    None => found.push(here),
                }
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                collect_missing(&format!("{path}[{index}]"), item, &carried[index], found);
            }
        }
        _ => {}
    }
}

/// A structure's field names, parsed from its `Debug` output. The SDK's structures are
/// non-exhaustive, so the compiler cannot say when one has gained a field.
#[cfg(test)]
pub(crate) fn sdk_fields(empty: &impl std::fmt::Debug) -> std::collections::BTreeSet<String> {
    let printed = format!("{empty:#?}");
    let fields = printed
        .lines()
        .filter_map(|line| line.trim().split_once(": "));
    fields
        .map(|(name, _)| name.trim_start_matches("r#").to_owned())
        .collect()
}
