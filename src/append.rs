//! Appending a few bytes to a buffer.
//!
//! In wasm a copy of varying length is a call out to the host, and every append checks the capacity. So
//! these write whole words, join constant parts first, and take back what is too much.

/// The first eight bytes of `bytes` as a word, with `padding` for any that it lacks.
#[inline(always)]
pub fn first_word(bytes: &[u8], padding: u8) -> u64 {
    if let Some(word) = bytes.first_chunk() {
        return u64::from_le_bytes(*word);
    }
    let length = bytes.len() as u32;
    let word = match (bytes.first_chunk(), bytes.last_chunk()) {
        (Some(first), Some(last)) => {
            u64::from(u32::from_le_bytes(*first)) | u64::from(u32::from_le_bytes(*last)) << (8 * (length - 4))
        }
        _ => bytes.iter().rfold(0, |word, byte| word << 8 | u64::from(*byte)),
    };
    word | u64::from_le_bytes([padding; 8]) << (8 * length)
}

#[inline]
pub fn push_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    if bytes.len() > 48 {
        return out.extend_from_slice(bytes);
    }
    let length = out.len() + bytes.len();
    for chunk in bytes.chunks(8) {
        out.extend_from_slice(&first_word(chunk, 0).to_le_bytes());
    }
    out.truncate(length);
}

/// Parts of constant length, one after another at the start of an array, and their total length.
#[inline(always)]
pub fn join<const SIZE: usize, const PARTS: usize>(parts: [&[u8]; PARTS]) -> ([u8; SIZE], usize) {
    let (mut joined, mut length) = ([0; SIZE], 0);
    for part in parts {
        if let Some(place) = joined.get_mut(length..length + part.len()) {
            place.copy_from_slice(part);
        }
        length += part.len();
    }
    debug_assert!(length <= SIZE);
    (joined, length)
}

pub fn push_integer(out: &mut Vec<u8>, number: impl itoa::Integer) {
    push_bytes(out, itoa::Buffer::new().format(number).as_bytes());
}
