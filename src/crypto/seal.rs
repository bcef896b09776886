//! Encryption of rows for durable stores: XChaCha20-Poly1305, bound to the row's key and version.

use chacha20poly1305::{AeadInOut, KeyInit, XChaCha20Poly1305};

use crate::crypto::bits::Bits;
use crate::{Code, Error, KeyRing};

const FORMAT: u8 = 1;

fn context(row: &str, version: u64) -> String {
    format!("confirmgate row {FORMAT} {row} {version}")
}

/// Encrypts `value` in place, and gives the trailer to store after it.
pub fn seal(
    keys: &KeyRing,
    row: &str,
    version: u64,
    nonce: [u8; 24],
    value: &mut [u8],
) -> Result<Vec<u8>, Error> {
    let key = &keys.current;
    let tag = XChaCha20Poly1305::new(&key.seal.into())
        .encrypt_inout_detached(&nonce.into(), context(row, version).as_bytes(), value.into())
        .map_err(|_| Error::new(Code::CoreFailed, "a row could not be encrypted"))?;
    Ok([&tag[..], &nonce, &key.id.0, &[FORMAT]].concat())
}

/// Decrypts in place. `None`: the row was altered or moved, or its key is not in the ring.
pub fn open<'v>(keys: &KeyRing, row: &str, version: u64, sealed: &'v mut [u8]) -> Option<&'v [u8]> {
    let [rest @ .., FORMAT] = sealed else { return None };
    let (rest, id) = rest.split_last_chunk_mut::<4>()?;
    let (rest, nonce) = rest.split_last_chunk_mut::<24>()?;
    let (value, tag) = rest.split_last_chunk_mut::<16>()?;
    XChaCha20Poly1305::new(&keys.find(Bits(*id))?.seal.into())
        .decrypt_inout_detached(
            &(*nonce).into(),
            context(row, version).as_bytes(),
            value.into(),
            &(*tag).into(),
        )
        .ok()?;
    Some(value)
}
