//! Parsers for the values of flags. As in ACK, an empty value means that a flag is not set.

use std::net::{SocketAddr, ToSocketAddrs};
use std::time::Duration;

use ack_batch_api::{Kind, annotations, names};

/// A value that may be empty. clap would read a plain `Option` as a flag that may be absent.
#[derive(Clone, Debug)]
pub struct Maybe<T>(pub Option<T>);

/// A comma-separated list in one flag.
#[derive(Clone, Debug)]
pub struct List<T>(pub Vec<T>);

fn maybe<T>(text: &str, parse: impl Fn(&str) -> Result<T, String>) -> Result<Maybe<T>, String> {
    Some(text.trim())
        .filter(|text| !text.is_empty())
        .map(parse)
        .transpose()
        .map(Maybe)
}

fn list<T: Ord>(text: &str, parse: impl Fn(&str) -> Result<T, String>) -> Result<List<T>, String> {
    let mut items = annotations::items(text)
        .map(parse)
        .collect::<Result<Vec<_>, _>>()?;
    items.sort();
    items.dedup();
    Ok(List(items))
}

pub fn region(text: &str) -> Result<Maybe<String>, String> {
    maybe(text, annotations::region)
}

pub fn account(text: &str) -> Result<Maybe<String>, String> {
    maybe(text, annotations::account)
}

pub fn url(text: &str) -> Result<Maybe<url::Url>, String> {
    maybe(text, |text| match url::Url::parse(text) {
        Ok(url)
            if matches!(url.scheme(), "http" | "https")
                && url.query().is_none()
                && url.username().is_empty() =>
        {
            Ok(url)
        }
        _ => Err("use a URL such as https://batch.eu-west-1.amazonaws.com".to_owned()),
    })
}

pub fn namespace_name(text: &str) -> Result<String, String> {
    let advice = || format!("{text:?} is not the name of a namespace");
    names::is_namespace(text)
        .then(|| text.to_owned())
        .ok_or_else(advice)
}

pub fn namespace(text: &str) -> Result<Maybe<String>, String> {
    maybe(text, namespace_name)
}

pub fn namespaces(text: &str) -> Result<List<String>, String> {
    list(text, namespace_name)
}

pub fn kind(text: &str) -> Result<Kind, String> {
    let named = |kind: &Kind| {
        [kind.name(), kind.plural()]
            .iter()
            .any(|name| name.eq_ignore_ascii_case(text))
    };
    Kind::ALL
        .into_iter()
        .find(named)
        .map_or_else(|| text.parse(), Ok)
}

pub fn kinds(text: &str) -> Result<List<Kind>, String> {
    list(text, kind)
}

pub fn object_name(text: &str) -> Result<String, String> {
    let advice = || "use lower-case letters, digits, hyphens and dots".to_owned();
    names::is_object_name(text)
        .then(|| text.to_owned())
        .ok_or_else(advice)
}

/// The cluster name is the first segment of the owner tag, so it may not contain a slash.
pub fn cluster_name(text: &str) -> Result<String, String> {
    let legal = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    if (1..=100).contains(&text.len()) && text.chars().all(legal) {
        Ok(text.to_owned())
    } else {
        Err("use up to 100 letters, digits, hyphens, underscores and dots".to_owned())
    }
}

/// A length of time as kubectl takes it, such as `90s` or `1h30m`, and also in days.
pub fn duration(text: &str) -> Result<Duration, String> {
    let day = jiff::SpanRelativeTo::days_are_24_hours();
    let span = text.parse::<jiff::Span>().ok();
    let length = span.and_then(|span| span.to_duration(day).ok()?.try_into().ok());
    (length.or((text == "0").then_some(Duration::ZERO)))
        .ok_or_else(|| "use a length of time with its unit, such as 90s, 1h30m or 7d".to_owned())
}

pub fn key_and_value(text: &str) -> Result<(String, String), String> {
    match text.split_once('=') {
        Some((key, value)) if !key.is_empty() => Ok((key.to_owned(), value.to_owned())),
        _ => Err("use KEY=VALUE".to_owned()),
    }
}

/// As in ACK, `:8080` binds every interface, and `0` turns the listener off.
pub fn address(text: &str) -> Result<Maybe<SocketAddr>, String> {
    maybe(if text == "0" { "" } else { text }, |text| {
        let host = if text.starts_with(':') { "0.0.0.0" } else { "" };
        let found = format!("{host}{text}")
            .to_socket_addrs()
            .ok()
            .and_then(|mut all| all.next());
        found.ok_or_else(|| "use a host and port such as 0.0.0.0:8080, or 0 for none".to_owned())
    })
}
