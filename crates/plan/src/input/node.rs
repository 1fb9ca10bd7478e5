//! A parsed value with its line. It takes far less memory than JSON's maps do, so that only
//! one object at a time need be made of those.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_saphyr::Spanned;

pub(super) struct Node {
    /// Where the value starts, or its key if it has one.
    pub line: u64,
    pub content: Content,
}

pub(super) enum Content {
    Scalar(Value),
    List(Box<[Node]>),
    Map(Box<[(Box<str>, Node)]>),
}

impl Node {
    pub fn placed(spanned: Spanned<Self>) -> Self {
        Self {
            line: spanned.referenced.line(),
            ..spanned.value
        }
    }

    pub fn members(&self) -> &[(Box<str>, Self)] {
        match &self.content {
            Content::Map(members) => members,
            _ => &[],
        }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        let member = self.members().iter().rfind(|(name, _)| **name == *key);
        member.map(|(_, node)| node)
    }

    pub fn annotations(&self) -> Option<&Self> {
        self.get("metadata")?.get("annotations")
    }

    /// The text of a member, or none.
    pub fn text(&self, key: &str) -> &str {
        match self.get(key).map(|node| &node.content) {
            Some(Content::Scalar(Value::String(text))) => text,
            _ => "",
        }
    }

    /// A member as JSON, which takes far less memory than its parts.
    pub fn json(&self, key: &str) -> String {
        serde_json::to_string(&self.get(key)).unwrap_or_default()
    }

    /// The line of a path such as `spec.items[2].name`, or of as much of it as there is.
    pub fn line_of(&self, path: &str) -> u64 {
        let step = if let Content::List(items) = &self.content {
            let index = path.strip_prefix('[').and_then(|it| it.split_once(']'));
            index.and_then(|(index, rest)| Some((items.get(index.parse::<usize>().ok()?)?, rest)))
        } else {
            let steps = self.members().iter().filter_map(|(key, inner)| {
                let rest = path.strip_prefix(&**key)?;
                (rest.is_empty() || rest.starts_with(['.', '['])).then_some((inner, rest))
            });
            // A key may hold a dot itself, so the longest one that fits is meant.
            steps.min_by_key(|(_, rest)| rest.len())
        };
        step.map_or(self.line, |(inner, rest)| {
            inner.line_of(rest.strip_prefix('.').unwrap_or(rest))
        })
    }

    pub fn shift(&mut self, by: u64) {
        self.line += by;
        match &mut self.content {
            Content::Scalar(_) => {}
            Content::List(items) => items.iter_mut().for_each(|item| item.shift(by)),
            Content::Map(members) => members.iter_mut().for_each(|(_, it)| it.shift(by)),
        }
    }
}

impl Serialize for Node {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.content {
            Content::Scalar(value) => value.serialize(serializer),
            Content::List(items) => serializer.collect_seq(items),
            Content::Map(members) => serializer.collect_map(members.iter().map(|(k, v)| (k, v))),
        }
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let content = deserializer.deserialize_any(Builder)?;
        Ok(Self { line: 0, content })
    }
}

struct Builder;

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Content, E> {
            Ok(Content::Scalar(value.into()))
        }
    )*};
}

impl<'de> Visitor<'de> for Builder {
    type Value = Content;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_str: &str);

    /// As in kubectl, a whole float such as 1.0 is read as an integer.
    fn visit_f64<E>(self, value: f64) -> Result<Content, E> {
        let whole = value.to_string().parse::<i64>();
        Ok(Content::Scalar(
            whole.map_or(Value::from(value), Value::from),
        ))
    }

    fn visit_unit<E>(self) -> Result<Content, E> {
        Ok(Content::Scalar(Value::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Content, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = seq.next_element()? {
            items.push(Node::placed(item));
        }
        Ok(Content::List(items.into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Content, A::Error> {
        let mut members = Vec::new();
        while let Some((key, member)) = map.next_entry::<Spanned<String>, Node>()? {
            let line = key.referenced.line();
            members.push((key.value.into(), Node { line, ..member }));
        }
        Ok(Content::Map(members.into()))
    }
}
