use serde_json::{Value, json};

use crate::error::{Result, require};
use crate::json::Json;
use crate::wording::Refusal;
use crate::{ApiError, Options, shapes};

/// One page of a listing. Its token is the position of its last item rather than a count, so
/// that what changes between two pages does not shift the rest.
pub(crate) struct Page {
    size: usize,
    pub after: Option<String>,
}

const TOKEN_PREFIX: &str = "after/";

impl Page {
    pub fn new(options: &Options, request: &Value, most: u16) -> Result<Self> {
        shapes::in_range(request, "maxResults", 1..=most.into())?;
        let asked = request
            .int("maxResults")
            .and_then(|size| usize::try_from(size).ok());
        let token = request["nextToken"].as_str();
        let after = token.map(|token| token.strip_prefix(TOKEN_PREFIX).ok_or_else(bad_token));
        Ok(Self {
            size: asked.unwrap_or(most.into()).min(options.page_size).max(1),
            after: after.transpose()?.map(str::to_owned),
        })
    }

    /// Takes this page from all items, each paired with its position.
    pub fn of_all<T>(&self, mut items: Vec<(String, T)>) -> (Vec<T>, Value) {
        items.retain(|(position, _)| self.after.as_ref().is_none_or(|after| position > after));
        items.sort_by(|a, b| a.0.cmp(&b.0));
        self.of_rest(items.into_iter())
    }

    /// Takes this page from the items, in order, that follow the token.
    pub fn of_rest<T>(&self, mut rest: impl Iterator<Item = (String, T)>) -> (Vec<T>, Value) {
        let (positions, items): (Vec<_>, Vec<_>) = rest.by_ref().take(self.size).unzip();
        let last = rest.next().and(positions.last());
        (
            items,
            json!(last.map(|last| format!("{TOKEN_PREFIX}{last}"))),
        )
    }
}

pub(crate) fn bad_token() -> ApiError {
    ApiError::invalid("nextToken is not valid")
}

/// The distinct IDs in `request[key]`, of which there may be 100.
pub(crate) fn ids<'a>(request: &'a Value, key: &str) -> Result<Vec<&'a str>> {
    let fits = request.list(key).len() <= 100;
    Refusal::TooManyJobIds.unless(fits || key != "jobs")?;
    require(
        fits,
        format_args!("Maximum number of {key} supported is  100 ."),
    )?;
    let mut ids: Vec<_> = request.list(key).iter().filter_map(Value::as_str).collect();
    ids.sort_unstable();
    ids.dedup();
    Ok(ids)
}

/// Whether `text` equals `pattern`, or starts with it if the pattern ends in `*`.
pub(crate) fn matches(pattern: &str, text: &str) -> bool {
    pattern
        .strip_suffix('*')
        .map_or(pattern == text, |prefix| text.starts_with(prefix))
}

pub(crate) fn matches_any_case(pattern: &str, text: &str) -> bool {
    matches(&pattern.to_ascii_lowercase(), &text.to_ascii_lowercase())
}
