//! Which values are masked until the approver reveals them. Only names and the caller decide: an
//! account number that merely looks like a card's is just what the approver has to see.

use super::{Field, Kind};
use crate::args::{List, Object, Value};
use crate::inspect::http::words;

pub const MASK: &str = "••••••••";

/// A word of a name, or two words joined.
const SECRETS: [&str; 22] = [
    "accesskey",
    "apikey",
    "authorization",
    "cardnumber",
    "ccnumber",
    "cookie",
    "creditcard",
    "csc",
    "cvc",
    "cvv",
    "otp",
    "passcode",
    "passphrase",
    "passwd",
    "password",
    "passwords",
    "pin",
    "privatekey",
    "pwd",
    "secret",
    "secrets",
    "totp",
];
/// `secret_name` is about a secret, and is not one.
const DESCRIPTIONS: [&str; 13] = [
    "count", "file", "hint", "id", "length", "name", "path", "policy", "reason", "type", "uri", "url",
    "version",
];
/// A short `token` is more likely a currency, which must be seen.
const SHORTEST_TOKEN: usize = 16;
const SHORTEST_CARD: usize = 12;
const LONGEST_NAME: usize = 100;

fn is_among(list: &[&str], word: &str) -> bool {
    list.iter().any(|known| known.eq_ignore_ascii_case(word))
}

pub fn names_secret(name: &str, value: &[u8]) -> bool {
    if !(3..=LONGEST_NAME).contains(&name.len()) {
        return false;
    }
    let words = words(name);
    let Some(last) = words.last().filter(|last| !is_among(&DESCRIPTIONS, last)) else { return false };
    words.iter().any(|word| is_among(&SECRETS, word))
        || words.windows(2).any(|pair| is_among(&SECRETS, &pair.concat()))
        || last.eq_ignore_ascii_case("pass")
        || (last.eq_ignore_ascii_case("token") && value.len() >= SHORTEST_TOKEN && !value.starts_with(b"0x"))
}

/// Also for the `value` of `{ name: "password", value }`, as tools that fill in forms have it.
pub fn is_secret(key: &str, value: Value<'_>, siblings: Object<'_>) -> bool {
    let text = if let Value::String(text) = value { text } else { &[] };
    let label = |key: &&str| siblings.get(key).and_then(Value::as_str);
    let mut labels = ["name", "key", "field", "label", "selector", "element"].iter().filter_map(label);
    names_secret(key, text)
        || (matches!(key, "value" | "text") && labels.any(|name| names_secret(name, text)))
}

/// A header as `["authorization", "…"]`.
pub fn is_secret_pair(mut items: List<'_>) -> bool {
    match [items.next(), items.next(), items.next()].map(|item| item.map(Value::as_str)) {
        [Some(Some(name)), Some(Some(value)), None] => {
            !name.contains([' ', '@']) && names_secret(name, value.as_bytes())
        }
        _ => false,
    }
}

pub fn holds_secret(value: Value<'_>) -> bool {
    match value {
        Value::List(mut items) => is_secret_pair(items) || items.any(holds_secret),
        Value::Object(object) => object.clone().any(|(key, member)| {
            is_secret(&String::from_utf8_lossy(key), member, object) || holds_secret(member)
        }),
        _ => value.as_str().and_then(mask_url).is_some(),
    }
}

/// For a body that could not be read as fields.
pub fn mentions_secret(text: &str) -> bool {
    let mut pieces = text.split_inclusive(['=', ':', '>']).filter(|piece| piece.ends_with(['=', ':', '>']));
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    pieces.any(|piece| {
        let name = piece.trim_end_matches(['=', ':', '>', '"', ' ']).rsplit(|c| !is_in_name(c)).next();
        name.is_some_and(|name| names_secret(name, &[]))
    })
}

/// A page may send a card's number without the spaces that were typed, or a password percent-encoded.
pub fn mask_known(fields: &mut [Field], known: &[&str]) {
    let spellings = known.iter().flat_map(|&secret| {
        let encoded: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
        let bare = Some(secret.replace([' ', '-'], "")).filter(|bare| bare.len() >= SHORTEST_CARD);
        [secret.into(), encoded.replace('+', "%20"), encoded].into_iter().chain(bare)
    });
    let spellings: Vec<String> = spellings.collect();
    let without =
        |text: &str| spellings.iter().fold(text.into(), |text: String, secret| text.replace(secret, MASK));
    for field in fields.iter_mut() {
        let shown = field.shown();
        // Only its query, so that a secret cannot hide where a request goes.
        let start = if field.path == "url" { shown.find(['?', '#']).unwrap_or(shown.len()) } else { 0 };
        let (kept, rest) = shown.split_at_checked(start).unwrap_or_default();
        if field.path != "method"
            && field.kind != Kind::Binary
            && spellings.iter().any(|secret| rest.contains(secret))
        {
            field.masked = Some([kept, &without(rest)].concat());
        }
    }
    if fields.iter().any(|field| field.masked.is_some()) {
        fields
            .iter_mut()
            .filter(|field| field.kind == Kind::Raw)
            .for_each(|field| field.masked = Some(MASK.into()));
    }
}

/// What to show in place of `text`, if anything in it is secret.
pub fn mask(text: &str, is_secret: bool) -> Option<String> {
    // `gate.fetch` has already replaced a credential header with its hash.
    let is_concealed = text.len() == 41 && text.starts_with("[hidden ");
    if is_secret { (!text.is_empty() && !is_concealed).then(|| MASK.into()) } else { mask_url(text) }
}

/// A URL without its password and secret parameters. Its host and path are never masked.
fn mask_url(text: &str) -> Option<String> {
    let scheme_end = text.bytes().take(16).position(|byte| byte == b':')?;
    let (scheme, rest) = text.split_at_checked(scheme_end)?;
    let rest =
        rest.strip_prefix("://").filter(|rest| !rest.contains(|c: char| c.is_whitespace() || c == '\\'))?;
    let (authority, rest) = rest.split_at_checked(rest.find(['/', '?', '#']).unwrap_or(rest.len()))?;
    let mut masked =
        match authority.rsplit_once('@').and_then(|(user, host)| Some((user.split_once(':')?.0, host))) {
            Some((user, host)) => format!("{scheme}://{user}:{MASK}@{host}"),
            None => format!("{scheme}://{authority}"),
        };
    let (path, parameters) = rest.split_at_checked(rest.find(['?', '#']).unwrap_or(rest.len()))?;
    masked.push_str(path);
    for piece in parameters.split_inclusive(['?', '&', '#']) {
        let (pair, end) = piece.split_at_checked(piece.trim_end_matches(['?', '&', '#']).len())?;
        match pair.split_once('=') {
            Some((name, value)) if names_secret(name, value.as_bytes()) => {
                masked.extend([name, "=", MASK, end])
            }
            _ => masked.push_str(piece),
        }
    }
    (masked != text).then_some(masked)
}
