//! The one comparison of a spec with AWS.
//!
//! A field that the spec leaves unset is left to AWS, unless the spec once set it. A list that the
//! spec sets has exactly its items.

mod conflicts;
mod enums;
mod order;
mod ownership;
mod path;
#[cfg(test)]
mod properties;
pub(crate) mod rules;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};

pub(crate) use self::conflicts::drop_conflicts;
pub(crate) use self::enums::{nearest_known, respelled};
pub use self::order::sort_unordered;
pub use self::ownership::{FieldOwnership, changed_fields, leaves, owned_fields};
pub use self::path::Path;
use self::rules::Items;
#[expect(deprecated, reason = "this is the released name")]
pub use crate::compat::Memory;

#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub path: Path,
    /// What AWS has.
    pub from: Option<Value>,
    /// What the spec has; nothing if the field or item was removed.
    pub to: Option<Value>,
}

impl Change {
    /// Whether the field is removed, or set to an empty value.
    pub(crate) fn empties(&self) -> bool {
        match &self.to {
            None => true,
            Some(Value::Array(items)) => items.is_empty(),
            Some(value) => value == "",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Diff {
    /// What AWS has, with the changes made.
    pub target: Value,
    pub changes: Vec<Change>,
}

/// Compares two specs, except for `spec.tags`, which has its own comparison.
pub fn compare(observed: &Value, desired: &Value, ownership: &FieldOwnership) -> Diff {
    let mut merge = Merge {
        ownership,
        changes: Vec::new(),
    };
    let members = |spec| match respelled(spec) {
        Value::Object(members) => members,
        _ => Members::new(),
    };
    let (observed, mut desired) = (members(observed), members(desired));
    desired.remove("tags");
    let target = merge.structure(&Path::default(), &observed, &desired, true);
    Diff {
        target,
        changes: merge.changes,
    }
}

type Members = Map<String, Value>;

struct Merge<'a> {
    ownership: &'a FieldOwnership<'a>,
    changes: Vec<Change>,
}

impl Merge<'_> {
    fn record(&mut self, path: &Path, from: Option<&Value>, to: Option<&Value>) {
        self.changes.push(Change {
            path: path.clone(),
            from: from.cloned(),
            to: to.cloned(),
        });
    }

    /// Whether adding or removing this structure would change nothing but ignored paths.
    fn holds_only_ignored(&self, path: &Path, value: &Value) -> bool {
        let rest = self.without_ignored(path, value);
        rest != *value && rules::is_blank(path.last_field(), &rest)
    }

    fn without_ignored(&self, path: &Path, value: &Value) -> Value {
        let Value::Object(members) = value else {
            return value.clone();
        };
        let kept = members.iter().filter_map(|(field, member)| {
            let here = path.field(field);
            (!self.ownership.ignores(&here)).then(|| (field, self.without_ignored(&here, member)))
        });
        kept.collect()
    }

    /// In an `open` structure, what the spec never set carries over.
    fn structure(
        &mut self,
        path: &Path,
        observed: &Members,
        desired: &Members,
        open: bool,
    ) -> Value {
        let mut target = observed.clone();
        // What the structure will hold, for the rules that depend on a neighbouring field.
        let mut holder = observed.clone();
        holder.extend(desired.clone());
        // Nothing carries over that belonged to a value which the spec replaces.
        let is_open = |field: &str| {
            let is_replaced = |it: &&str| {
                let differs = |new| {
                    observed
                        .get(*it)
                        .is_none_or(|old| !rules::same(it, &holder, old, new))
                };
                desired.get(*it).is_some_and(differs) && !self.ownership.ignores(&path.field(it))
            };
            open && !rules::belongs_to(field).iter().any(is_replaced)
        };
        let closed: Vec<_> = observed.keys().filter(|field| !is_open(field)).collect();

        for (field, wanted) in desired {
            let here = path.field(field);
            let adds_only_ignored =
                !observed.contains_key(field) && self.holds_only_ignored(&here, wanted);
            if self.ownership.ignores(&here) || adds_only_ignored {
                continue;
            }
            let (before, open) = (self.changes.len(), open && !closed.contains(&field));
            let value = self.member(&here, &holder, observed.get(field), wanted, open);
            target.insert(field.clone(), value);
            if self.changes.len() > before {
                let rivals = rules::rivals(field).iter();
                for rival in rivals.filter(|rival| !desired.contains_key(**rival)) {
                    target.remove(*rival);
                }
            }
        }
        for (field, value) in observed
            .iter()
            .filter(|(field, _)| !desired.contains_key(*field))
        {
            let here = path.field(field);
            if self.ownership.ignores(&here)
                || rules::is_blank(field, value)
                || self.holds_only_ignored(&here, value)
            {
                continue;
            }
            let open = !closed.contains(&field);
            if open && rules::is_free_map(field) {
                target.insert(
                    field.clone(),
                    self.free_map(&here, value, &Value::Null, open),
                );
            } else if !open || self.ownership.owned(&here) {
                self.record(&here, Some(value), None);
                target.remove(field);
            }
        }
        target.into()
    }

    fn member(
        &mut self,
        path: &Path,
        holder: &Members,
        observed: Option<&Value>,
        desired: &Value,
        open: bool,
    ) -> Value {
        let field = path.last_field();
        let Some(observed) = observed else {
            if !rules::is_blank(field, desired) {
                self.record(path, None, Some(desired));
            }
            return desired.clone();
        };
        let same = match (observed, desired) {
            (Value::Object(_), _) if rules::is_free_map(field) => {
                return self.free_map(path, observed, desired, open);
            }
            (Value::Object(observed), Value::Object(desired)) => {
                return self.structure(path, observed, desired, open);
            }
            (Value::Array(have), Value::Array(want)) if want.iter().any(Value::is_object) => {
                return self.list(path, have, want);
            }
            (Value::Array(have), Value::Array(want)) if rules::is_set(field, holder) => {
                have.iter().collect::<HashSet<_>>() == want.iter().collect()
            }
            _ => rules::same(field, holder, observed, desired),
        };
        if same || (rules::is_blank(field, observed) && rules::is_blank(field, desired)) {
            return observed.clone();
        }
        self.record(path, Some(observed), Some(desired));
        desired.clone()
    }

    fn free_map(&mut self, path: &Path, observed: &Value, desired: &Value, open: bool) -> Value {
        let mut target = observed.as_object().cloned().unwrap_or_default();
        let dropped = target.keys().filter(|key| desired.get(key).is_none());
        let dropped = dropped.filter(|key| !open || self.ownership.owned_exactly(&path.field(key)));
        let wanted = desired.as_object().into_iter().flat_map(Map::keys);
        for key in wanted.chain(dropped).cloned().collect::<Vec<_>>() {
            let (here, from, to) = (path.field(&key), observed.get(&key), desired.get(&key));
            if from != to && !self.ownership.ignores(&here) {
                self.record(&here, from, to);
                match to {
                    Some(value) => target.insert(key, value.clone()),
                    None => target.remove(&key),
                };
            }
        }
        target.into()
    }

    fn list(&mut self, path: &Path, observed: &[Value], desired: &[Value]) -> Value {
        let field = path.last_field();
        let items = rules::items(field);
        let place = |item, index: usize| path.item(items.key_or_index(item, index));
        let partners = pair(field, items, observed, desired);
        if items.ordered && !partners.iter().flatten().is_sorted() {
            self.record(path, Some(&observed.into()), Some(&desired.into()));
        }

        let mut target = Vec::new();
        for (index, (wanted, partner)) in desired.iter().zip(&partners).enumerate() {
            let existing = partner.map(|partner| &observed[partner]);
            // A renamed item goes by its old key, under which its fields are remembered.
            let keyed = existing.filter(|_| items.key(wanted).is_some());
            let here = place(keyed.unwrap_or(wanted), index);
            match (existing, wanted) {
                _ if self.ownership.ignores(&here) => target.extend(existing.cloned()),
                (Some(Value::Object(existing)), Value::Object(wanted)) => {
                    target.push(self.structure(&here, existing, wanted, items.open));
                }
                _ => {
                    if !rules::is_dropped(field, wanted) {
                        self.record(&here, None, Some(wanted));
                    }
                    target.push(wanted.clone());
                }
            }
        }
        let paired: HashSet<_> = partners.iter().flatten().collect();
        for (index, surplus) in observed.iter().enumerate() {
            if paired.contains(&index) {
                continue;
            }
            let here = place(surplus, index);
            if self.ownership.ignores(&here) || rules::is_dropped(field, surplus) {
                target.push(surplus.clone());
            } else {
                self.record(&here, Some(surplus), None);
            }
        }
        target.into()
    }
}

/// For each desired item, the index of the observed one that it is a version of.
fn pair(field: &str, items: Items, observed: &[Value], desired: &[Value]) -> Vec<Option<usize>> {
    let (mut partners, mut taken) = (vec![None; desired.len()], vec![false; observed.len()]);
    // Gives each item that is `eligible` and still single the first free one with the same mark.
    let mut assign = |mark: &dyn Fn(&Value) -> Option<String>,
                      eligible: &dyn Fn(&Value) -> bool| {
        let mut free = HashMap::<_, Vec<_>>::new();
        for (index, existing) in observed.iter().enumerate().rev() {
            if !taken[index] {
                free.entry(mark(existing)).or_default().push(index);
            }
        }
        for (wanted, partner) in desired.iter().zip(&mut partners) {
            if partner.is_none() && eligible(wanted) {
                *partner = free.get_mut(&mark(wanted)).and_then(Vec::pop);
                partner.inspect(|index| taken[*index] = true);
            }
        }
    };
    if !items.keys.is_empty() {
        // Equal items go first, so that two with one key do not swap when AWS reorders them.
        assign(&|item| Some(item.to_string()), &|_| true);
        assign(&|item| items.identity(item), &|item| {
            !rules::is_dropped(field, item)
        });
    }
    // A resized node range, or a single container whose name changed, goes by position too.
    if items.keys.is_empty()
        || field == "nodeRangeProperties"
        || (field == "containers" && observed.len() == 1 && desired.len() == 1)
    {
        assign(&|_| None, &|_| true);
    }
    partners
}
