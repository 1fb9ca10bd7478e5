//! Keeps states small and steps cheap: equal JSON is held once, and pure results are reused.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use ahash::HashMap;
use parking_lot::RwLock;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub struct Memo<K, V>(LazyLock<RwLock<HashMap<K, V>>>);

impl<K: Eq + Hash, V: Copy> Memo<K, V> {
    pub const fn new() -> Self {
        Self(LazyLock::new(RwLock::default))
    }

    pub fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        if let Some(known) = self.0.read().get(&key) {
            return *known;
        }
        let value = compute();
        *self.0.write().entry(key).or_insert(value)
    }
}

/// A JSON value that is compared by its address.
#[derive(Clone, Copy)]
pub struct Json(pub &'static Value);

impl Json {
    pub fn of(value: impl Serialize) -> Self {
        static ALL: Memo<String, Json> = Memo::new();
        let value = json!(value);
        ALL.get(value.to_string(), || Self(Box::leak(value.into())))
    }

    pub fn empty() -> Self {
        static EMPTY: LazyLock<Json> = LazyLock::new(|| Json::of(json!({})));
        *EMPTY
    }

    pub fn parse<T: DeserializeOwned>(self) -> T {
        T::deserialize(self.0).unwrap()
    }

    /// With a top-level member set, or removed by null.
    pub fn with(self, key: &'static str, value: Self) -> Self {
        static ALL: Memo<(Json, &str, Json), Json> = Memo::new();
        ALL.get((self, key, value), || {
            let mut members = self.0.as_object().cloned().unwrap_or_default();
            members.insert(key.to_owned(), value.0.clone());
            members.retain(|_, member| !member.is_null());
            Self::of(members)
        })
    }

    /// With one piece of text for another, at any depth.
    pub fn replacing(self, old: &'static str, new: &'static str) -> Self {
        static ALL: Memo<(Json, &str, &str), Json> = Memo::new();
        ALL.get((self, old, new), || {
            Self::of(
                self.0
                    .to_string()
                    .replace(old, new)
                    .parse::<Value>()
                    .unwrap(),
            )
        })
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Json {}

impl Hash for Json {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0)
    }
}
