use serde_json::{Map, Value};

/// Accessors that treat a missing or mistyped member as empty, since tests may store anything.
pub(crate) trait Json {
    fn text(&self, key: &str) -> &str;
    fn int(&self, key: &str) -> Option<i64>;
    fn list(&self, key: &str) -> &[Value];
    fn texts(&self, key: &str) -> impl Iterator<Item = &str>;
    fn members(&self) -> impl Iterator<Item = (&str, &Value)>;
    /// Whether the member is there at all, even if empty.
    fn mentions(&self, key: &str) -> bool;
    /// Whether the member is there and is not an empty string, list or map.
    fn has(&self, key: &str) -> bool;
    /// A new object with only these members.
    fn pick(&self, keys: &[&str]) -> Value;
    fn each(&mut self, key: &str) -> std::slice::IterMut<'_, Value>;
    fn remove(&mut self, key: &str) -> Option<Value>;
    /// Sets a member unless it is there.
    fn fill(&mut self, key: &str, default: impl Into<Value>);
    /// Sets each member that `other` has, replacing it whole.
    fn overlay(&mut self, other: &Value);
    fn push(&mut self, key: &str, item: Value);
    fn without_nulls(self) -> Value;
}

impl Json for Value {
    fn text(&self, key: &str) -> &str {
        self[key].as_str().unwrap_or_default()
    }

    fn int(&self, key: &str) -> Option<i64> {
        self[key].as_i64()
    }

    fn list(&self, key: &str) -> &[Value] {
        self[key].as_array().map_or(&[], Vec::as_slice)
    }

    fn texts(&self, key: &str) -> impl Iterator<Item = &str> {
        self.list(key).iter().filter_map(Value::as_str)
    }

    fn members(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.as_object()
            .into_iter()
            .flatten()
            .map(|(key, value)| (key.as_str(), value))
    }

    fn mentions(&self, key: &str) -> bool {
        !self[key].is_null()
    }

    fn has(&self, key: &str) -> bool {
        match &self[key] {
            Value::Null => false,
            Value::String(text) => !text.is_empty(),
            Value::Array(items) => !items.is_empty(),
            Value::Object(members) => !members.is_empty(),
            Value::Bool(_) | Value::Number(_) => true,
        }
    }

    fn pick(&self, keys: &[&str]) -> Value {
        let present = keys.iter().filter(|key| self.mentions(key));
        Value::Object(
            present
                .map(|&key| (key.to_owned(), self[key].clone()))
                .collect(),
        )
    }

    fn each(&mut self, key: &str) -> std::slice::IterMut<'_, Value> {
        let items = self.get_mut(key).and_then(Value::as_array_mut);
        items.map(|items| items.iter_mut()).unwrap_or_default()
    }

    fn remove(&mut self, key: &str) -> Option<Value> {
        self.as_object_mut()?.remove(key)
    }

    fn fill(&mut self, key: &str, default: impl Into<Value>) {
        if !self.mentions(key) {
            self[key] = default.into();
        }
    }

    fn overlay(&mut self, other: &Value) {
        for (key, value) in other.members() {
            self[key] = value.clone();
        }
    }

    fn push(&mut self, key: &str, item: Value) {
        match &mut self[key] {
            Value::Array(items) => items.push(item),
            other => *other = Value::Array(vec![item]),
        }
    }

    fn without_nulls(mut self) -> Value {
        drop_nulls(&mut self);
        self
    }
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        Value::Object(members) => members.retain(|_, member| {
            drop_nulls(member);
            !member.is_null()
        }),
        _ => {}
    }
}

pub(crate) fn empty_map() -> Value {
    Value::Object(Map::new())
}

pub(crate) fn empty_list() -> Value {
    Value::Array(Vec::new())
}
