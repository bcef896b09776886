//! A request's body, in a form that is the same on every retry and that JSON can hold.

use base64::Engine as _;
use memchr::memmem;

use crate::crypto::bits::Bits;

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
