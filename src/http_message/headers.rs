//! Which headers are credentials, and what is shown in their place.

use crate::KeyRing;

const CREDENTIAL_WORDS: [&str; 11] = [
    "auth",
    "cookie",
    "credential",
    "csrf",
    "jwt",
    "key",
    "passw",
    "secret",
    "session",
    "signature",
    "token",
];

/// The parameters of digest authentication that change with every attempt (RFC 7616).
const CHANGING_PARAMETERS: [&str; 5] = ["cnonce", "nc", "nonce", "opaque", "response"];

pub fn is_credential(name: &str) -> bool {
    name != "idempotency-key" && CREDENTIAL_WORDS.iter().any(|word| name.contains(word))
}

/// Splits at the commas that are not inside a quoted string.
fn parameters(list: &str) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    let mut is_escaped = false;
    list.split(move |letter| {
        is_quoted ^= letter == '"' && !is_escaped;
        is_escaped = is_quoted && letter == '\\' && !is_escaped;
        letter == ',' && !is_quoted
    })
}

/// Who signs in and where, if this is an answer to a digest challenge. No retry could match all of it.
pub fn digest_identity(name: &str, value: &str) -> Option<String> {
    let (scheme, list) = value.split_once(' ')?;
    let stays = |parameter: &&str| {
        let key = parameter.split('=').next().unwrap_or_default().trim();
        !CHANGING_PARAMETERS.iter().any(|changing| changing.eq_ignore_ascii_case(key))
    };
    (name == "authorization" && scheme.eq_ignore_ascii_case("digest"))
        .then(|| format!("digest\n{}", parameters(list).filter(stays).collect::<Vec<_>>().join(",")))
}

/// A credential is shown as a keyed hash, which binds its value and gives no way to guess it.
pub fn shown(keys: &KeyRing, name: &str, value: &str) -> String {
    if !is_credential(name) {
        return value.into();
    }
    let identity = digest_identity(name, value);
    let bound = format!("{name}:{}", identity.as_deref().unwrap_or(value));
    // The oldest key, so that a new secret in front leaves the digests of waiting requests alone.
    format!("[hidden {}]", keys.oldest().credential.tag(bound.as_bytes()))
}
