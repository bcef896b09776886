//! Requests that would hand a credential to a host that did not issue it.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use percent_encoding::percent_decode_str;

use super::Request;
use crate::args::Object;
use crate::inspect::credentials::{self, API_KEY, AWS_KEY_ID, Credential, Issuer};
use crate::inspect::words::is_listed;

/// No credential is shorter than this in base64.
const SHORTEST_ENCODED: usize = 24;

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// The texts that `text` holds in base64.
fn unwrapped(text: &str) -> impl Iterator<Item = String> {
    let runs = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_');
    runs.filter(|run| run.len() >= SHORTEST_ENCODED)
        .filter_map(|run| String::from_utf8(URL_SAFE_NO_PAD.decode(run).ok()?).ok())
}

/// A presigned URL shows the id of its key, and not the key.
fn is_presigned(request: &Request<'_>, id: &str) -> bool {
    let signer = request.query.iter().find(|(name, _)| is_listed("X-Amz-Credential AWSAccessKeyId", name));
    let is_signed = request.query.iter().any(|(name, _)| is_listed("X-Amz-Signature Signature", name));
    let is_at_aws = request.host().ends_with(".amazonaws.com");
    signer.is_some_and(|(_, value)| value.starts_with(id)) && (is_signed || is_at_aws)
}

/// Whether a parameter holds a URL such as `postgres://app:PASSWORD@db`.
fn holds_password(value: &str) -> bool {
    value.split("://").skip(1).any(|rest| {
        let authority = rest.split(['/', ' ', '?', '#']).next().unwrap_or_default();
        let user = authority.rsplit_once('@').and_then(|(user, _)| user.split_once(':'));
        user.is_some_and(|(_, password)| !password.is_empty() && !is_listed("pass password", password))
    })
}

fn objection(place: &str, kind: &str) -> Result<(), String> {
    Err(format!("{place} carries {kind} to a host that is not known to have issued it"))
}

/// `is_named`: the policy names this host, so it may be sent credentials whose issuer cannot be told.
pub(super) fn check(request: &Request<'_>, args: Object<'_>, is_named: bool) -> Result<(), String> {
    let host = request.host();
    let is_generic = |found: &Credential| found.kind == API_KEY || found.issuer == Issuer::Claims;
    let is_foreign = |text: &str, found: &Credential| found.is_issued_by(text, host) != Some(true);
    // The text as given, since parsing changes the letter case of a host. A link inside a link is encoded twice.
    let url = decode(&decode(request.given_url));
    for text in unwrapped(&url).chain([url.clone()]) {
        let is_expected = |found: &Credential| {
            (is_named && is_generic(found))
                || (found.kind == AWS_KEY_ID
                    && text.get(found.span.clone()).is_some_and(|id| is_presigned(request, id)))
        };
        if let Some(found) =
            credentials::find(&text).find(|found| is_foreign(&text, found) && !is_expected(found))
        {
            return objection("the URL", found.kind);
        }
    }
    if request.query.iter().any(|(name, value)| holds_password(name) || holds_password(value)) {
        return objection("the URL", "a password");
    }
    // A header is where a service expects its own key, so only one that is plainly another's counts.
    for (_, value) in super::headers(args).into_iter().filter(|_| !is_named) {
        let mut found =
            credentials::find(value).filter(|found| !is_generic(found) && found.kind != AWS_KEY_ID);
        if let Some(found) = found.find(|found| is_foreign(value, found)) {
            return objection("a header", found.kind);
        }
    }
    Ok(())
}
