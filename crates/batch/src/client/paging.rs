//! Follows `nextToken`, and only as long as that leads somewhere.

use std::collections::HashSet;

use super::Error;

/// AWS allows a million SUBMITTED jobs, which at 100 a page fill half of these.
const MOST_PAGES: usize = 20_000;

pub(crate) struct Cursor {
    operation: &'static str,
    /// What to send for the next page.
    pub token: Option<String>,
    seen: HashSet<String>,
}

impl Cursor {
    pub fn new(operation: &'static str) -> Self {
        Self {
            operation,
            token: None,
            seen: HashSet::new(),
        }
    }

    /// Takes a page's token, and says whether another page follows.
    pub fn advance(&mut self, token: Option<&str>) -> Result<bool, Error> {
        let Some(token) = token.filter(|token| !token.is_empty()) else {
            return Ok(false);
        };
        if !self.seen.insert(ack_batch_api::names::digest(token)) {
            let message = "the reply repeats a nextToken, so its pages would never end";
            return Err(Error::unclear(self.operation, message));
        }
        if self.seen.len() >= MOST_PAGES {
            let message = format!("the reply is past the limit of {MOST_PAGES} pages");
            return Err(Error::unclear(self.operation, message));
        }
        self.token = Some(token.to_owned());
        Ok(true)
    }
}

/// Collects a list from every page of a reply.
macro_rules! pages {
    ($aws:expr, $operation:literal, $request:expr, $list:ident) => {{
        let (first, mut items) = ($request, Vec::new());
        let mut cursor = $crate::client::Cursor::new($operation);
        loop {
            let request = first.clone().set_next_token(cursor.token.take());
            let page = $crate::client::call!($aws, $operation, request)?;
            items.extend(page.$list.into_iter().flatten());
            if !cursor.advance(page.next_token.as_deref())? {
                break items;
            }
        }
    }};
}

/// The same from the JSON itself, so that a field which the SDK cannot parse, and which `$pick` does
/// not look at, spoils nothing.
macro_rules! json_pages {
    ($aws:expr, $operation:literal, $request:expr, $list:literal, $pick:expr) => {{
        let (first, mut items) = ($request, Vec::new());
        let mut cursor = $crate::client::Cursor::new($operation);
        loop {
            let request = first.clone().set_next_token(cursor.token.take());
            let reply = $crate::client::call!($aws, $operation, request, true);
            items.extend(reply.items($list, &$pick)?);
            if !cursor.advance(reply.body["nextToken"].as_str())? {
                break items;
            }
        }
    }};
}

pub(crate) use {json_pages, pages};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_end_at_the_last_at_a_repeat_and_at_the_limit() {
        let mut cursor = Cursor::new("ListJobs");
        let steps = [None, Some(""), Some("a"), Some("b"), Some("a")];
        let more = steps.map(|token| cursor.advance(token).ok());
        assert_eq!(
            more,
            [Some(false), Some(false), Some(true), Some(true), None]
        );

        let mut cursor = Cursor::new("ListJobs");
        let end = (1..=MOST_PAGES).find(|page| cursor.advance(Some(&format!("{page}"))).is_err());
        assert_eq!(end, Some(MOST_PAGES));
    }
}
