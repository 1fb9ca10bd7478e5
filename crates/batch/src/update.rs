use serde_json::{Value, json};

use crate::diff::{Change, Diff};

/// How disruptive an update is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    #[default]
    InPlace,
    NewRevision,
    ReplacesInstances,
}

/// What it takes to make AWS match a spec, tags aside.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Update {
    /// The differences that `request` removes.
    pub changes: Vec<Change>,
    /// A partial spec, or for a new revision a whole one.
    pub request: Value,
    pub effect: Effect,
    /// Differences that take a call of their own, once AWS has finished with this one.
    pub deferred: Vec<Change>,
    /// Differences that AWS would refuse, each with the reason.
    pub refused: Vec<(Change, &'static str)>,
    /// Fields that left the spec, and that AWS cannot clear.
    pub uncleared: Vec<Change>,
}

/// How AWS takes a change to one member of its update call.
pub(crate) enum Rule {
    /// `cleared` is the value that unsets the member, if there is one.
    Send {
        effect: Effect,
        cleared: Option<Value>,
    },
    Never(&'static str),
}

pub(crate) const FIXED: Rule = Rule::Never("AWS fixes it at creation");

impl Rule {
    pub const IN_PLACE: Self = Self::Send {
        effect: Effect::InPlace,
        cleared: None,
    };

    pub fn cleared_by(value: Value) -> Self {
        Self::Send {
            effect: Effect::InPlace,
            cleared: Some(value),
        }
    }
}

impl Update {
    /// Plans a call that carries only the members that changed, each of them whole.
    /// The fields of a structure in `open` count as members themselves.
    pub(crate) fn of_members(
        diff: Diff,
        open: &[&str],
        rule: impl Fn(&[&str], &Change) -> Rule,
    ) -> Self {
        let mut update = Self {
            request: json!({}),
            ..Self::default()
        };
        for change in diff.changes {
            let fields = change.path.fields();
            let depth = if open.contains(&fields[0]) { 2 } else { 1 };
            let member = &fields[..depth.min(fields.len())];
            let target = member
                .iter()
                .fold(&diff.target, |value, field| &value[field]);
            let emptied = change.path.depth() == member.len() && change.empties();
            let (effect, value) = match rule(member, &change) {
                Rule::Send { effect, .. } if !emptied => (effect, target.clone()),
                Rule::Send {
                    effect,
                    cleared: Some(value),
                } => (effect, value),
                _ if change.to.is_none() && change.path.ends_in_field() => {
                    update.uncleared.push(change);
                    continue;
                }
                Rule::Send { .. } => {
                    update.refused.push((change, "AWS cannot empty it"));
                    continue;
                }
                Rule::Never(why) => {
                    update.refused.push((change, why));
                    continue;
                }
            };
            *member
                .iter()
                .fold(&mut update.request, |request, field| &mut request[field]) = value;
            update.effect = update.effect.max(effect);
            update.changes.push(change);
        }
        update
    }

    /// Every difference, whatever can be done about it.
    pub fn differences(&self) -> impl Iterator<Item = &Change> {
        let refused = self.refused.iter().map(|(change, _)| change);
        let due = self.changes.iter().chain(&self.deferred);
        due.chain(refused).chain(&self.uncleared)
    }
}

/// Sets the members of `defaults` that a structure in a request lacks. Whether AWS merges such a
/// structure or replaces it, a field that left the spec is then cleared.
pub(crate) fn spell_out(request: &mut Value, member: &str, defaults: Value) {
    if let (Some(Value::Object(given)), Value::Object(defaults)) =
        (request.get_mut(member), defaults)
    {
        for (field, default) in defaults {
            given.entry(field).or_insert(default);
        }
    }
}
