//! Checks a request against the API's structures, which are listed in `shapes.txt`.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde_json::Value;

use crate::ApiError;
use crate::error::{Result, require};
use crate::json::Json;

struct Member {
    name: &'static str,
    required: bool,
    shape: &'static str,
}

static STRUCTURES: LazyLock<HashMap<&str, Vec<Member>>> = LazyLock::new(|| {
    let member = |text: &'static str| {
        let (name, shape) = text.split_once(':')?;
        Some(Member {
            name: name.trim_end_matches('!'),
            required: name.ends_with('!'),
            shape,
        })
    };
    include_str!("shapes.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
        .filter_map(|line| line.split_once(' '))
        .map(|(name, members)| (name, members.split(' ').filter_map(member).collect()))
        .collect()
});

/// Every member of an operation's request, as its path of names and the values that it takes if it
/// is an enum.
pub fn request_members(operation: &str) -> Vec<(Vec<&'static str>, Vec<&'static str>)> {
    let values = |member: &Member| {
        let values = member
            .bare_shape()
            .strip_prefix('<')
            .and_then(|it| it.strip_suffix('>'));
        values
            .into_iter()
            .flat_map(|values| values.split('|'))
            .collect()
    };
    let all = members(operation).into_iter();
    all.map(|(path, member)| (path, values(member))).collect()
}

/// The paths of the members that their structures cannot do without.
pub fn required_members(operation: &str) -> Vec<Vec<&'static str>> {
    let all = members(operation).into_iter();
    all.filter_map(|(path, member)| member.required.then_some(path))
        .collect()
}

fn members(operation: &str) -> Vec<(Vec<&'static str>, &'static Member)> {
    fn walk(shape: &str, path: &[&'static str]) -> Vec<(Vec<&'static str>, &'static Member)> {
        let mut found = Vec::new();
        for member in STRUCTURES.get(shape).into_iter().flatten() {
            let path = [path, &[member.name]].concat();
            found.push((path.clone(), member));
            found.extend(walk(member.bare_shape(), &path));
        }
        found
    }
    crate::operations::assert_known(operation);
    walk(&format!("{operation}Request"), &[])
}

impl Member {
    /// Its shape without bounds, or for a list, that of the items.
    fn bare_shape(&self) -> &'static str {
        split_bounds(self.shape).0.trim_matches(['[', ']'])
    }
}

/// Checks members and types and, if `strict`, enums and bounds. AWS skips an unknown member; it is
/// refused here because it can only be a mistake. An enum's value is taken in any case, and respelled.
pub(crate) fn check(operation: &str, request: &mut Value, strict: bool) -> Result<()> {
    check_value(&format!("{operation}Request"), request, "request", strict)
}

fn check_value(shape: &str, value: &mut Value, path: &str, strict: bool) -> Result<()> {
    let (shape, bounds) = split_bounds(shape);
    let inner = &shape[1..shape.len() - 1];
    let size = match (shape, &mut *value) {
        ("string", Value::String(text)) => count(text.chars().count()),
        ("int", Value::Number(number)) => number.as_i64().filter(|n| i32::try_from(*n).is_ok()),
        ("long", Value::Number(number)) => number.as_i64(),
        ("float", Value::Number(_)) | ("bool", Value::Bool(_)) => Some(0),
        (_, Value::String(text)) if shape.starts_with('<') => {
            let known = inner
                .split('|')
                .find(|name| name.eq_ignore_ascii_case(text));
            require(
                known.is_some() || !strict,
                format_args!("{path} must be one of {inner}, but is {text}"),
            )?;
            // What becomes of an exit action is a quirk.
            if let Some(known) = known.filter(|_| inner != "RETRY|EXIT") {
                known.clone_into(text);
            }
            Some(0)
        }
        (_, Value::Array(items)) if shape.starts_with('[') => {
            for (index, item) in items.iter_mut().enumerate() {
                check_value(inner, item, &format!("{path}[{index}]"), strict)?;
            }
            count(items.len())
        }
        (_, Value::Object(entries)) if shape.starts_with('{') => {
            for (key, entry) in entries.iter_mut() {
                check_value(inner, entry, &format!("{path}.{key}"), strict)?;
            }
            count(entries.len())
        }
        (_, Value::Object(_)) if STRUCTURES.contains_key(shape) => {
            check_structure(&STRUCTURES[shape], value, path, strict)?;
            Some(0)
        }
        _ => None,
    };
    let size =
        size.ok_or_else(|| ApiError::invalid(format_args!("{path} is not of type {shape}")))?;
    match bounds {
        Some((min, max)) if strict => require(
            (min..=max).contains(&size),
            format_args!("the size of {path} must be between {min} and {max}"),
        ),
        _ => Ok(()),
    }
}

fn check_structure(members: &[Member], value: &mut Value, path: &str, strict: bool) -> Result<()> {
    for (key, given) in value.as_object_mut().into_iter().flatten() {
        let path = format!("{path}.{key}");
        let member = members.iter().find(|member| member.name == key);
        let member =
            member.ok_or_else(|| ApiError::invalid(format_args!("{path} is not a known field")))?;
        check_value(member.shape, given, &path, strict)?;
    }
    match members
        .iter()
        .find(|member| member.required && !value.mentions(member.name))
    {
        Some(member) => Err(ApiError::invalid(format_args!(
            "{path}.{} is required",
            member.name
        ))),
        None => Ok(()),
    }
}

fn split_bounds(shape: &str) -> (&str, Option<(i64, i64)>) {
    let bounded = || {
        let (shape, bounds) = shape.strip_suffix(')')?.rsplit_once('(')?;
        let (min, max) = bounds.split_once("..")?;
        Some((shape, Some((min.parse().ok()?, max.parse().ok()?))))
    };
    bounded().unwrap_or((shape, None))
}

fn count(length: usize) -> Option<i64> {
    i64::try_from(length).ok()
}

/// Refuses a whole number that is present and outside `range`.
pub(crate) fn in_range(
    value: &Value,
    key: &str,
    range: std::ops::RangeInclusive<i64>,
) -> Result<()> {
    require(
        value.int(key).is_none_or(|number| range.contains(&number)),
        format_args!(
            "{key} must be between {} and {}",
            range.start(),
            range.end()
        ),
    )
}

/// Refuses the first of `keys` that has a value.
pub(crate) fn forbid(value: &Value, keys: &[&str], context: &str) -> Result<()> {
    keys.iter().try_for_each(|key| {
        require(
            !value.has(key),
            format_args!("{key} is not applicable for {context}."),
        )
    })
}

/// Refuses the first of `keys` that has no value.
pub(crate) fn demand(value: &Value, keys: &[&str], context: &str) -> Result<()> {
    keys.iter().try_for_each(|key| {
        require(
            value.has(key),
            format_args!("{key} is required for {context}."),
        )
    })
}

/// Checks the name in `request[key]`, and returns it.
pub(crate) fn name<'a>(
    request: &'a Value,
    key: &str,
    starts_alphanumeric: bool,
) -> Result<&'a str> {
    let name = request.text(key);
    let valid = (1..=128).contains(&name.len())
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
        && !(starts_alphanumeric && name.starts_with(['-', '_']));
    require(valid, format_args!("{key} should match a valid pattern."))?;
    Ok(name)
}
