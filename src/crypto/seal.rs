//! Encryption of rows for durable stores: XChaCha20-Poly1305, bound to the row's key and version.

use chacha20poly1305::{AeadInOut, KeyInit, XChaCha20Poly1305};

use crate::crypto::bits::Bits;
use crate::{Code, Error, KeyRing, RowKey};

const FORMAT: u8 = 1;

fn context(row: RowKey, version: u64) -> String {
    format!("confirmgate row {FORMAT} {row} {version}")
}

/// No row has this version, so arguments cannot pass for a row, nor a row for arguments.
pub const ARGS_VERSION: u64 = 0;
/// The tag, the nonce, the key id and the format.
const TRAILER_LENGTH: usize = 16 + 24 + 4 + 1;

pub fn seal(
    keys: &KeyRing,
    row: RowKey,
    version: u64,
    nonce: [u8; 24],
    value: &[u8],
) -> Result<Vec<u8>, Error> {
    let key = &keys.current;
    let mut sealed = Vec::with_capacity(value.len() + TRAILER_LENGTH);
    sealed.extend_from_slice(value);
    let tag = XChaCha20Poly1305::new(&key.seal.into())
        .encrypt_inout_detached(&nonce.into(), context(row, version).as_bytes(), sealed.as_mut_slice().into())
        .map_err(|_| Error::new(Code::CoreFailed, "a row could not be encrypted"))?;
    for part in [&tag[..], &nonce, &key.id.0, &[FORMAT]] {
        sealed.extend_from_slice(part);
    }
    Ok(sealed)
}

/// Gives nothing if the row was altered or moved, or its key is not in the ring.
pub fn open(keys: &KeyRing, row: RowKey, version: u64, mut sealed: Vec<u8>) -> Option<Vec<u8>> {
    let [rest @ .., FORMAT] = sealed.as_mut_slice() else { return None };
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
    sealed.truncate(sealed.len() - TRAILER_LENGTH);
    Some(sealed)
}
