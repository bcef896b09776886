//! A browser does not tell a script where a redirect leads. It can only follow the redirect unseen, or stop.

use super::describe::get_passes;
use super::headers::is_credential;
use super::{HttpRequest, TOOL};
use crate::protocol::{Floor, FloorLane};
use crate::{Error, Lane, Policy};

const MOST_BYTES_TRIED: usize = 1 << 20;

/// Whether a browser may follow this request's redirects for as long as they stay at the page's origin. That gives
/// the server no power that it lacks over any GET, unless the policy or the query singles out another of its URLs.
pub fn follows_within_origin(policy: &Policy, request: &HttpRequest, page: &str) -> Result<bool, Error> {
    let url = request.parsed_url()?;
    if !request.has_read_method()
        || url.origin().ascii_serialization() != page
        || policy.strictest_for_get(TOOL, Some(&url)) >= Lane::Confirm
    {
        return Ok(false);
    }
    let mut base = url.clone();
    base.set_query(None);
    base.set_fragment(None);
    // Each value is tried against the whole path, so the work is bounded here.
    if url.query_pairs().count().saturating_mul(base.as_str().len()) > MOST_BYTES_TRIED {
        return Ok(false);
    }
    for (_, value) in url.query_pairs() {
        let Some(target) = base.join(&value).ok().filter(|target| target.origin() == url.origin()) else {
            continue;
        };
        if target.query().is_some() || !get_passes(policy, &target)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// What it takes to send `request` again, with the browser following its redirects to anywhere.
pub fn hidden_redirect_floor(policy: &Policy, request: &HttpRequest) -> Floor {
    // A browser itself keeps only `Authorization` from another origin.
    let has_credential =
        request.headers.iter().any(|(name, _)| name != "authorization" && is_credential(name));
    let (lane, consequence) = if !request.has_read_method() {
        (FloorLane::Deny, "following it would send the request again")
    } else if has_credential {
        (FloorLane::Deny, "a credential header would follow it")
    } else if policy.strictest_for_get(TOOL, None) == Lane::Deny {
        (FloorLane::Deny, "the policy denies some of the places where it could lead")
    } else {
        (FloorLane::Confirm, "this repeats the request and follows the redirect unchecked")
    };
    Floor { lane, reason: format!("a browser hides where a redirect leads, and {consequence}") }
}
