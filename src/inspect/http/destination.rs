//! Where a request goes, as the audit keeps it.

use crate::address::web::WebUrl;
use crate::inspect::words::{is_listed, is_name, words};

const LONGEST: usize = 256;

/// After a segment that ends in one of these, even a segment that reads as a word may be the secret.
const BEFORE_SECRET: &str = "apikey code confirm hook hooks invitation invitations invite invites key magic password \
    reset secret share token unsubscribe verify webhook webhooks";

/// The origin and the path. A webhook's secret is a segment of its path, so a segment that is not plainly a
/// name or a small number becomes `*`.
pub fn of(url: &WebUrl) -> String {
    let mut out = url.url.origin().ascii_serialization();
    let mut may_be_secret = url.url.host_str().is_some_and(super::triggers::is_hook_host);
    for segment in url.url.path().split('/').skip(1).take(LONGEST) {
        let is_small_number = segment.len() <= 4 && segment.bytes().all(|byte| byte.is_ascii_digit());
        let is_kept = match segment.len() {
            0..=2 => true,
            _ if may_be_secret => is_listed(BEFORE_SECRET, segment),
            _ => is_small_number || is_name(segment),
        };
        out.push('/');
        out.push_str(if is_kept { segment } else { "*" });
        may_be_secret |= is_kept && words(segment).last().is_some_and(|word| is_listed(BEFORE_SECRET, word));
    }
    // A serialized URL is ASCII, so any cut is at a character boundary.
    out.truncate(LONGEST);
    out
}
