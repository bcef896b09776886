//! Ways in which a request can ask a server to act on another method, host or path.

use percent_encoding::percent_decode;

use super::{READS, WRITES, find_method};
use crate::args::Value;

const METHOD_OVERRIDES: [&str; 6] = [
    "xhttpmethodoverride",
    "xhttpmethod",
    "xmethodoverride",
    "httpmethodoverride",
    "methodoverride",
    "httpmethod",
];
const TARGET_OVERRIDES: [&str; 3] = ["host", "xoriginalurl", "xrewriteurl"];

/// Servers fold case and punctuation in names, each in its own way.
fn is_any_of(name: impl Iterator<Item = u8> + Clone, folded_names: &[&str]) -> bool {
    let folded = name.filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase());
    folded_names.iter().any(|known| folded.clone().eq(known.bytes()))
}

fn may_override_method(name: impl Iterator<Item = u8> + Clone) -> bool {
    is_any_of(name.clone(), &METHOD_OVERRIDES) || is_any_of(name, &["method"])
}

fn overrides_method(name: &str, value: &str) -> bool {
    // Plain `method` is also an ordinary parameter, so it counts only when it holds a method.
    let is_method = || !name.eq_ignore_ascii_case("method") || find_method(&WRITES, value.trim()).is_some();
    may_override_method(name.bytes()) && is_method()
}

pub fn check(
    query: &[(String, String)],
    headers: Option<Value<'_>>,
    body: Option<Value<'_>>,
) -> Result<(), &'static str> {
    if query.iter().any(|(name, value)| overrides_method(name, value)) {
        return Err("the query overrides the method");
    }
    match headers {
        None | Some(Value::Null) => {}
        Some(Value::Object(mut headers)) => {
            headers.try_for_each(|(name, value)| check_header(Some(Value::String(name)), Some(value)))?;
        }
        Some(Value::List(mut pairs)) => pairs.try_for_each(|pair| match pair {
            Value::List(mut pair) if pair.count() == 2 => check_header(pair.next(), pair.next()),
            _ => check_header(None, None),
        })?,
        Some(_) => check_header(None, None)?,
    }
    if body.is_some_and(body_overrides) { Err("the body overrides the method") } else { Ok(()) }
}

fn check_header(name: Option<Value<'_>>, value: Option<Value<'_>>) -> Result<(), &'static str> {
    let one_line = |value: Value<'_>| match value {
        Value::String(text) => !text.iter().any(|byte| matches!(byte, b'\r' | b'\n' | 0)),
        Value::Number(_) | Value::Bool(_) | Value::Null => true,
        Value::List(_) | Value::Object(_) => false,
    };
    let is_token = |name: &&str| name.bytes().all(|byte| byte.is_ascii_graphic() && byte != b':');
    let name = name.and_then(Value::as_str).filter(is_token).filter(|_| value.is_some_and(one_line));
    match name.ok_or("`headers` is not a set of names and one-line values")? {
        name if overrides_method(name, value.and_then(Value::as_str).unwrap_or_default()) => {
            Err("a header overrides the method")
        }
        name if is_any_of(name.bytes(), &TARGET_OVERRIDES) => Err("a header overrides the host or path"),
        _ => Ok(()),
    }
}

/// Rails, Laravel and Express take `_method` from a form, multipart or JSON body.
fn body_overrides(body: Value<'_>) -> bool {
    match body {
        Value::String(text) => {
            let mut start = 0;
            let ends = memchr::memchr_iter(b'&', text).chain([text.len()]);
            let pairs = ends.filter_map(|end| text.get(std::mem::replace(&mut start, end + 1)..end));
            // Most bodies are not forms, and decoding all of one would cost more than hashing it.
            let suspects = pairs.filter(|pair| {
                let name = memchr::memchr(b'=', pair).and_then(|end| pair.get(..end)).unwrap_or(pair);
                may_override_method(percent_decode(name))
            });
            let in_form = suspects.flat_map(url::form_urlencoded::parse).any(|(name, value)| {
                overrides_method(&name, &value) && find_method(&READS, &value).is_none()
            });
            in_form || memchr::memmem::find(text, b"\"_method\"").is_some()
        }
        Value::Object(fields) => fields.get("_method").is_some(),
        _ => false,
    }
}
