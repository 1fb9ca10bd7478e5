use std::fmt;

use serde_json::Value;

use super::rules;

/// A place in a spec, such as `containerProperties.environment[HOME].value`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Path(Vec<Segment>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Segment {
    Field(String),
    /// An item of a list, by its key or else its index.
    Item(String),
}

impl Path {
    /// The place in a spec that a JSON pointer leads to.
    pub fn of(spec: &Value, pointer: &str) -> Self {
        let (mut path, mut value) = (Self::default(), spec);
        for step in pointer.split('/').skip(1) {
            (path, value) = match step.parse::<usize>() {
                Ok(index) => (path.item_of(&value[index], index), &value[index]),
                Err(_) => (path.field(step), &value[step]),
            };
        }
        path
    }

    #[must_use]
    pub fn field(&self, name: &str) -> Self {
        self.with(Segment::Field(name.to_owned()))
    }

    #[must_use]
    pub fn item(&self, key: String) -> Self {
        self.with(Segment::Item(key))
    }

    /// The place of an item in this list.
    pub(crate) fn item_of(&self, item: &Value, index: usize) -> Self {
        self.item(rules::items(self.last_field()).key_or_index(item, index))
    }

    fn with(&self, segment: Segment) -> Self {
        Self(self.0.iter().cloned().chain([segment]).collect())
    }

    /// The names along the path, without the items of lists.
    pub fn fields(&self) -> Vec<&str> {
        self.0.iter().filter_map(Segment::name).collect()
    }

    pub fn last_field(&self) -> &str {
        self.0
            .iter()
            .rev()
            .find_map(Segment::name)
            .unwrap_or_default()
    }

    /// What the value is called: its field, or for a variable's value, the variable.
    pub(crate) fn label(&self) -> &str {
        match &self.0[..] {
            [.., Segment::Item(variable), Segment::Field(last)] if last == "value" => variable,
            _ => self.last_field(),
        }
    }

    pub fn ends_in_field(&self) -> bool {
        matches!(self.0.last(), Some(Segment::Field(_)))
    }

    /// The list, if this is one of its items.
    pub fn list(&self) -> Option<Self> {
        let (end, list) = self.0.split_last()?;
        matches!(end, Segment::Item(_)).then(|| Self(list.to_vec()))
    }

    /// Each list along the path, with the key of the item that the path goes through.
    pub fn items(&self) -> impl Iterator<Item = (Self, &str)> {
        self.0
            .iter()
            .enumerate()
            .filter_map(|(index, segment)| match segment {
                Segment::Item(key) => Some((Self(self.0[..index].to_vec()), key.as_str())),
                Segment::Field(_) => None,
            })
    }

    pub fn depth(&self) -> usize {
        self.0.len()
    }
}

impl Segment {
    fn name(&self) -> Option<&str> {
        match self {
            Self::Field(name) => Some(name),
            Self::Item(_) => None,
        }
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, segment) in self.0.iter().enumerate() {
            match segment {
                Segment::Field(name) if index == 0 => f.write_str(name)?,
                Segment::Field(name) => write!(f, ".{name}")?,
                Segment::Item(key) => write!(f, "[{key}]")?,
            }
        }
        Ok(())
    }
}
