//! How a host's own `fetch` turns a request into arguments that are stable and safe to show.

use base64::Engine as _;
use memchr::memmem;

use crate::KeyRing;
use crate::crypto::bits::Bits;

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

/// What stands for a credential header's value: a keyed hash, so that it cannot be guessed from.
/// `None` for an ordinary header.
pub fn conceal_header(keys: &KeyRing, name: &str, value: &str) -> Option<String> {
    let name = name.to_ascii_lowercase();
    let is_credential = name != "idempotency-key" && CREDENTIAL_WORDS.iter().any(|word| name.contains(word));
    // The oldest key, so that a new secret in front leaves the digests of waiting requests alone.
    is_credential
        .then(|| format!("[hidden {}]", keys.oldest().credential.tag(format!("{name}:{value}").as_bytes())))
}

/// Replaces a random multipart boundary with one that depends only on the parts. No part can
/// contain it, since it is their hash.
pub fn settle_boundary(body: &[u8], random: &str) -> (Vec<u8>, String) {
    let mut start = 0;
    let ends = memmem::find_iter(body, random).chain([body.len()]);
    let parts: Vec<&[u8]> =
        ends.filter_map(|end| body.get(std::mem::replace(&mut start, end + random.len())..end)).collect();
    let mut hash = blake3::Hasher::new();
    for part in &parts {
        hash.update(&(part.len() as u64).to_le_bytes()).update(part);
    }
    let boundary = format!("confirmgate-{}", Bits::<20>::of(hash.finalize().into()));
    (parts.join(boundary.as_bytes()), boundary)
}

/// Base64 of a body that is not text.
pub fn binary_body(body: &[u8]) -> Option<String> {
    let is_text = memchr::memchr(0, body).is_none() && str::from_utf8(body).is_ok();
    (!is_text).then(|| base64::engine::general_purpose::STANDARD.encode(body))
}
