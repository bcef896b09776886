//! JSON strings, spelt as RFC 8785 spells them.

use std::borrow::Cow;

/// So many bytes are tested at once, which the compiler does in one vector.
const BLOCK: usize = 16;

fn needs_escape(byte: u8) -> bool {
    byte < 0x20 || byte == b'"' || byte == b'\\'
}

/// How many bytes at the start of `text` need no escape.
fn plain_length(text: &[u8]) -> usize {
    let is_plain = |block: &&[u8; BLOCK]| !block.iter().fold(false, |any, byte| any | needs_escape(*byte));
    let blocks = text.as_chunks().0.iter().take_while(is_plain).count() * BLOCK;
    blocks + text.iter().skip(blocks).take_while(|byte| !needs_escape(**byte)).count()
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
    loop {
        let (plain, rest) = text.split_at(plain_length(text));
        out.extend_from_slice(plain);
        let Some((byte, rest)) = rest.split_first() else { return };
        push_escape(out, *byte);
        text = rest;
    }
}

/// `text` as the inside of a JSON string.
pub fn escaped(text: &str) -> Cow<'_, str> {
    if plain_length(text.as_bytes()) == text.len() {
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
