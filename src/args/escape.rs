//! JSON strings, spelt as RFC 8785 spells them.

use std::borrow::Cow;

const ONES: u64 = u64::MAX / 255;

fn needs_escape(byte: u8) -> bool {
    byte < 0x20 || byte == b'"' || byte == b'\\'
}

/// How many bytes at the start of `word` need no escape. All eight are tested at once, since texts can be megabytes.
fn plain_length(word: [u8; 8]) -> usize {
    let word = u64::from_le_bytes(word);
    let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit);
    let found = below(word, 0x20) | below(word ^ (ONES * 0x22), 1) | below(word ^ (ONES * 0x5c), 1);
    (found & !word & (ONES << 7)).trailing_zeros() as usize / 8
}

fn push_escape(out: &mut Vec<u8>, byte: u8) {
    let short = match byte {
        b'"' | b'\\' => byte,
        0x08 => b'b',
        b'\t' => b't',
        b'\n' => b'n',
        0x0c => b'f',
        b'\r' => b'r',
        _ => {
            out.extend_from_slice(b"\\u00");
            return out.extend_from_slice(const_hex::const_encode::<1, false>(&[byte]).as_bytes());
        }
    };
    out.extend_from_slice(&[b'\\', short]);
}

/// Appends `text` as the inside of a JSON string.
pub fn push_escaped(out: &mut Vec<u8>, mut text: &[u8]) {
    while let Some((word, rest)) = text.split_first_chunk() {
        // In wasm a copy of varying length calls out to the host, so the whole word is written and then cut.
        out.extend_from_slice(word);
        let plain = plain_length(*word);
        match word.get(plain) {
            None => text = rest,
            Some(byte) => {
                out.truncate(out.len() - word.len() + plain);
                push_escape(out, *byte);
                text = text.get(plain + 1..).unwrap_or_default();
            }
        }
    }
    for &byte in text {
        if needs_escape(byte) { push_escape(out, byte) } else { out.push(byte) }
    }
}

/// `text` as the inside of a JSON string.
pub fn escaped(text: &str) -> Cow<'_, str> {
    if !text.bytes().any(needs_escape) {
        return text.into();
    }
    let mut out = Vec::new();
    push_escaped(&mut out, text.as_bytes());
    String::from_utf8_lossy(&out).into_owned().into()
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
    format!("\"{}\"{}", escaped(&kept), if kept.len() < text.len() { "…" } else { "" })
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
