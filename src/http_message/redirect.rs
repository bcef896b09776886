//! What a redirect does to a request. It follows the Fetch standard, and keeps every credential from another origin.

use serde::{Deserialize, Serialize};
use url::Url;

use super::HttpRequest;
use super::headers::is_credential;
use super::referrer::{named_policy, referrer_for};
use crate::Error;

const MOST_REDIRECTS: u32 = 20;
const BODY_HEADERS: [&str; 5] =
    ["content-encoding", "content-language", "content-length", "content-location", "content-type"];

/// The parts of a reply that can redirect.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct HttpReply {
    /// The status code.
    pub status: u16,
    /// The `Location` header, either decoded or with one character for each byte.
    pub location: Option<String>,
    /// The `Referrer-Policy` header.
    pub referrer_policy: Option<String>,
}

/// What follows a reply.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum HttpRedirect {
    /// The reply is no redirect.
    None,
    /// It is one that must not be followed.
    Refused {
        /// Why not.
        reason: String,
    },
    /// It leads to another request.
    Next {
        /// That request.
        request: Box<HttpRequest>,
        /// Whether it has the same body, or none.
        keeps_body: bool,
    },
}

/// Most runtimes give a header's bytes as Latin-1, and servers write a `Location` in UTF-8.
fn decoded(location: &str) -> String {
    let bytes: Option<Vec<u8>> = location.chars().map(|letter| u8::try_from(letter).ok()).collect();
    bytes.and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or_else(|| location.into())
}

fn target(request: &HttpRequest, from: &Url, location: &str) -> Result<Url, &'static str> {
    let mut url = from.join(&decoded(location)).map_err(|_| "the redirect's location is not a URL")?;
    if !matches!(url.scheme(), "http" | "https") || !url.username().is_empty() || url.password().is_some() {
        return Err("the redirect is not to a plain HTTP URL");
    }
    if request.redirects >= MOST_REDIRECTS {
        return Err("too many redirects");
    }
    if request.mode.as_deref() == Some("same-origin") && url.origin() != from.origin() {
        return Err("the redirect leaves the origin, and the mode is same-origin");
    }
    if url.fragment().is_none() {
        url.set_fragment(from.fragment());
    }
    Ok(url)
}

/// What is to be done after `reply` has answered `request`.
pub fn redirect(mut request: HttpRequest, reply: &HttpReply) -> Result<HttpRedirect, Error> {
    let (301..=303 | 307 | 308, Some(location)) = (reply.status, &reply.location) else {
        return Ok(HttpRedirect::None);
    };
    let from = request.parsed_url()?;
    let url = match target(&request, &from, location) {
        Ok(url) => url,
        Err(reason) => return Ok(HttpRedirect::Refused { reason: reason.into() }),
    };
    let becomes_get = match reply.status {
        301 | 302 => request.method == "POST",
        303 => request.method != "HEAD",
        _ => false,
    };
    if becomes_get {
        request.method = "GET".into();
        request.headers.retain(|(name, _)| !BODY_HEADERS.contains(&&**name));
    }
    if url.origin() != from.origin() {
        request.headers.retain(|(name, _)| name != "host" && name != "referer" && !is_credential(name));
    }
    request.referrer =
        request.referrer.and_then(|source| referrer_for(&source, request.referrer_policy.as_deref(), &from));
    if let Some(policy) = reply.referrer_policy.as_deref().and_then(named_policy) {
        request.referrer_policy = Some(policy.into());
    }
    request.url = url.into();
    request.redirects += 1;
    Ok(HttpRedirect::Next { request: Box::new(request), keeps_body: !becomes_get })
}
