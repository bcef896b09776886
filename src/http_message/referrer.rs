//! How much of the referrer a request may tell, by the Referrer Policy standard.

use url::{Host, Url};

const POLICIES: [&str; 8] = [
    "no-referrer",
    "no-referrer-when-downgrade",
    "origin",
    "origin-when-cross-origin",
    "same-origin",
    "strict-origin",
    "strict-origin-when-cross-origin",
    "unsafe-url",
];
/// A longer referrer is cut back to its origin.
const LONGEST: usize = 4096;

fn is_trustworthy(url: &Url) -> bool {
    url.scheme() == "https"
        || match url.host() {
            Some(Host::Domain(name)) => name.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        }
}

/// The last policy that a `Referrer-Policy` header names.
pub fn named_policy(header: &str) -> Option<&'static str> {
    header
        .rsplit(',')
        .find_map(|word| POLICIES.into_iter().find(|known| known.eq_ignore_ascii_case(word.trim())))
}

/// The `Referer` of a request to `target`.
pub fn referrer_for(source: &str, policy: Option<&str>, target: &Url) -> Option<String> {
    let mut source = Url::parse(source).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    source.set_fragment(None);
    source.set_username("").and(source.set_password(None)).ok()?;
    let origin = format!("{}/", source.origin().ascii_serialization());
    let whole = if source.as_str().len() > LONGEST { origin.clone() } else { source.to_string() };
    let is_own = source.origin() == target.origin();
    let is_downgrade = source.scheme() == "https" && !is_trustworthy(target);
    match policy.unwrap_or_default() {
        "no-referrer" => None,
        "no-referrer-when-downgrade" => (!is_downgrade).then_some(whole),
        "origin" => Some(origin),
        "origin-when-cross-origin" => Some(if is_own { whole } else { origin }),
        "same-origin" => is_own.then_some(whole),
        "strict-origin" => (!is_downgrade).then_some(origin),
        "unsafe-url" => Some(whole),
        _ if is_own => Some(whole),
        _ => (!is_downgrade).then_some(origin),
    }
}

/// The `Referer` of the last of `urls`, each of which redirected to the next. What one was not told, no later one is.
pub fn referrer_along(source: &str, policy: Option<&str>, urls: &[String]) -> Option<String> {
    urls.iter().try_fold(source.to_owned(), |left, url| referrer_for(&left, policy, &Url::parse(url).ok()?))
}
