//! JSON strings, spelt as RFC 8785 spells them.

use crate::append::first_word;

const ONES: u64 = u64::MAX / 255;

/// Sets the top bit of the first byte in `word` that needs an escape. Later bits may be wrong.
fn first_special(word: u64) -> u64 {
    let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit);
    let (quote, backslash) = (word ^ (ONES * 0x22), word ^ (ONES * 0x5c));
    (below(word, 0x20) | below(quote, 1) | below(backslash, 1)) & !word & (ONES << 7)
}

#[inline(always)]
fn push_special(out: &mut Vec<u8>, byte: u8) {
    let short = match byte {
        b'"' | b'\\' => byte,
        0x08 => b'b',
        b'\t' => b't',
        b'\n' => b'n',
        0x0c => b'f',
        b'\r' => b'r',
        _ => {
            let low = char::from_digit(u32::from(byte & 15), 16).unwrap_or('0') as u8;
            return out.extend_from_slice(&[b'\\', b'u', b'0', b'0', b'0' + (byte >> 4), low]);
        }
    };
    out.extend_from_slice(&[b'\\', short]);
}

/// Appends `text` as the inside of a JSON string.
#[inline(always)]
pub fn push_escaped(out: &mut Vec<u8>, mut text: &[u8]) {
    while !text.is_empty() {
        let word = first_word(text, b' ');
        out.extend_from_slice(&word.to_le_bytes());
        let special = first_special(word);
        if let (0, Some(rest)) = (special, text.get(8..)) {
            text = rest;
            continue;
        }
        let clean = text.len().min(special.trailing_zeros() as usize / 8);
        out.truncate(out.len() - 8 + clean);
        let Some([byte, rest @ ..]) = text.get(clean..) else { return };
        push_special(out, *byte);
        text = rest;
    }
}

pub fn push_quoted(out: &mut Vec<u8>, text: &[u8]) {
    out.push(b'"');
    push_escaped(out, text);
    out.push(b'"');
}

/// Someone else's text for use in a message: quoted, escaped and cut to a readable length.
pub fn excerpt(text: &str) -> String {
    const LONGEST: usize = 60;
    let kept: String = text.chars().take(LONGEST).collect();
    let mut out = Vec::new();
    push_quoted(&mut out, kept.as_bytes());
    format!("{}{}", String::from_utf8_lossy(&out), if kept.len() < text.len() { "…" } else { "" })
}

/// `parent.key`, or `parent["key"]` where the key is not a plain word.
pub fn member_path(parent: &str, key: &str) -> String {
    let plain = |b: u8| b.is_ascii_alphanumeric() || b == b'_' || b == b'-';
    if (1..=60).contains(&key.len()) && key.bytes().all(plain) {
        format!("{parent}.{key}")
    } else {
        format!("{parent}[{}]", excerpt(key))
    }
}
