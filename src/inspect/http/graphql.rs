//! GraphQL over HTTP: the documents in a request's query and body.

use super::{find_method, headers};
use crate::args::{Object, Value};
use crate::inspect::graphql::{REQUEST_FIELDS, UNSEEN, check_document, check_field};
use crate::{Args, Limits};

fn check_one(request: Value<'_>) -> Result<(), &'static str> {
    let mut request = request.as_object().ok_or(UNSEEN)?;
    check_field(request, "query")?;
    let is_known = |key: &[u8], value: Value<'_>| match (key, value) {
        (b"query", _) | (_, Value::Null) => true,
        // Apollo's clients name themselves here.
        (b"extensions", Value::Object(mut extensions)) => extensions.all(|(key, _)| key == b"clientLibrary"),
        _ => REQUEST_FIELDS.iter().any(|field| field.as_bytes() == key),
    };
    if request.all(|(key, value)| is_known(key, value)) { Ok(()) } else { Err(UNSEEN) }
}

/// One request, or a batch.
fn check_json(body: Value<'_>) -> Result<(), &'static str> {
    match body {
        Value::List(mut batch) if batch.clone().next().is_some() => batch.try_for_each(check_one),
        request => check_one(request),
    }
}

pub fn content_types(args: Object<'_>) -> Vec<&str> {
    let named = headers(args).into_iter().filter(|(name, _)| name.eq_ignore_ascii_case(b"content-type"));
    named.map(|(_, value)| value).collect()
}

fn check_body(args: Object<'_>, body: Value<'_>) -> Result<(), &'static str> {
    // The same bytes read as a form, or in another character set, could hold another document.
    let content_type = match content_types(args).as_slice() {
        [] => "application/json".into(),
        [one] => one.to_ascii_lowercase().replace(' ', ""),
        _ => String::new(),
    };
    match (content_type.strip_suffix(";charset=utf-8").unwrap_or(&content_type), body.as_str()) {
        // With no content type, some clients send text as a form.
        ("application/json", Some(text)) if text.contains("&query=") || text.contains("&%") => Err(UNSEEN),
        ("application/json", Some(text)) => {
            let json = Args::from_json(text, &Limits::default())
                .map_err(|_| "the GraphQL request is not valid JSON")?;
            check_json(json.value().map_err(|_| UNSEEN)?)
        }
        ("application/json", None) => check_json(body),
        ("application/graphql", Some(text)) => check_document(text),
        _ => Err("the GraphQL request has a content type that is not inspected"),
    }
}

/// A request to an endpoint that the policy marks as GraphQL.
pub fn check(method: &str, args: Object<'_>, query: &[(String, String)]) -> Result<(), &'static str> {
    find_method(&["GET", "HEAD", "OPTIONS", "POST"], method).ok_or("this method may change something")?;
    let body = args.get("body").filter(|body| !matches!(body, Value::Null | Value::String([])));
    for (name, value) in query {
        match name.as_str() {
            "query" => check_document(value)?,
            name if REQUEST_FIELDS.contains(&name) => {}
            _ => return Err(UNSEEN),
        }
    }
    // A bare GET asks for the playground.
    let is_complete = query.iter().any(|(name, _)| name == "query")
        || (query.is_empty() && !method.eq_ignore_ascii_case("POST"));
    body.map_or(if is_complete { Ok(()) } else { Err(UNSEEN) }, |body| check_body(args, body))
}

/// On any other endpoint, only what is plainly GraphQL counts.
pub fn check_unmarked(query: &[(String, String)]) -> Result<(), &'static str> {
    query.iter().try_for_each(|(name, value)| match name.as_str() {
        "query" if value.contains('{') && (value.contains("mutation") || value.contains("subscription")) => {
            check_document(value)
        }
        "extensions" if value.contains("persistedQuery") => Err(UNSEEN),
        _ => Ok(()),
    })
}
