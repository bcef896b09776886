//! Finds the values that a caller passed as `secrets`, however they are escaped.

use std::fmt::Write as _;
use std::iter;
use std::ops::Range;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use memchr::memmem;

use super::with_masks;

/// A shorter secret would be found inside most words, so it counts only as a word of its own.
const SHORTEST_WITHIN_WORD: usize = 3;
/// From this length, a secret's other spellings are unlikely to occur by chance.
const SHORTEST_RESPELT: usize = 6;
const SHORTEST_CARD: usize = 12;

/// The secrets of one call.
#[derive(Default)]
pub struct KnownSecrets {
    plain: Vec<String>,
    decoded: Vec<Vec<u8>>,
}

fn hex_byte(bytes: &[u8]) -> Option<u8> {
    let [high, low] = bytes.first_chunk()?.map(|digit| char::from(digit).to_digit(16));
    Some((high? * 16 + low?) as u8)
}

/// Each byte that `text` stands for, with its place. Percent-encoding is undone to any depth. A backslash
/// stands for nothing and a line break for `n`, which makes escapes in JSON and in a shell disappear.
fn decode(text: &[u8]) -> impl Iterator<Item = (u8, Range<usize>)> {
    let mut end = 0;
    let units = iter::from_fn(move || {
        let start = end;
        let mut byte = *text.get(start)?;
        end += 1;
        while byte == b'%'
            && let Some(decoded) = text.get(end..).and_then(hex_byte)
        {
            byte = decoded;
            end += 2;
        }
        Some((byte, start..end))
    });
    units.filter_map(|(byte, place)| match byte {
        b'\\' => None,
        b'+' => Some((b' ', place)),
        b'\n' => Some((b'n', place)),
        b'\r' => Some((b'r', place)),
        b'\t' => Some((b't', place)),
        _ => Some((byte, place)),
    })
}

fn decoded(text: &[u8]) -> Vec<u8> {
    decode(text).map(|(byte, _)| byte).collect()
}

/// As JSON writers spell it that escape what is not ASCII, or what HTML gives a meaning.
fn with_unicode_escapes(secret: &str, is_escaped: fn(u16) -> bool) -> String {
    secret.encode_utf16().fold(String::new(), |mut text, unit| {
        match char::from_u32(unit.into()).filter(|_| !is_escaped(unit)) {
            Some(c) => text.push(c),
            None => _ = write!(text, "\\u{unit:04x}"),
        }
        text
    })
}

fn spellings(secret: &str) -> Vec<String> {
    let mut spellings = vec![
        secret.into(),
        with_unicode_escapes(secret, |unit| unit > 0x7f),
        with_unicode_escapes(secret, |unit| matches!(unit, 0x26 | 0x3c | 0x3e | 0xd800..=0xdfff)),
    ];
    if secret.trim().len() >= SHORTEST_RESPELT {
        // A URL's host is put in lower case.
        spellings.extend([secret.trim().into(), secret.to_lowercase(), STANDARD_NO_PAD.encode(secret)]);
    }
    // A page may send a card's number without the spaces that were typed.
    spellings.extend(Some(secret.replace([' ', '-'], "")).filter(|bare| bare.len() >= SHORTEST_CARD));
    spellings
}

/// For each byte of `text`, whether it is part of one of `secrets`. Empty if none is.
fn covered(text: &[u8], secrets: &[impl AsRef<[u8]>]) -> Vec<bool> {
    let is_in_word = |at: usize| text.get(at).is_some_and(u8::is_ascii_alphanumeric);
    let mut covered = Vec::new();
    for secret in secrets.iter().map(AsRef::as_ref).filter(|secret| secret.len() <= text.len()) {
        for start in memmem::find_iter(text, secret) {
            let end = start + secret.len();
            if secret.len() >= SHORTEST_WITHIN_WORD || !(is_in_word(start.wrapping_sub(1)) || is_in_word(end))
            {
                covered.resize(text.len(), false);
                covered.get_mut(start..end).unwrap_or_default().fill(true);
            }
        }
    }
    covered
}

fn spans(covered: &[bool]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    covered.chunk_by(|a, b| a == b).filter_map(move |run| {
        end += run.len();
        (run.first() == Some(&true)).then_some(end - run.len()..end)
    })
}

/// The scheme of a URL, and the last two labels of its host with the port.
fn site(url: &str) -> Option<[Range<usize>; 2]> {
    let start = url.find("://")? + 3;
    let authority = url.get(start..)?.split(['/', '\\', '?', '#']).next()?;
    let host = authority.rsplit('@').next()?;
    let is_address = !host.contains(char::is_alphabetic);
    let labels = host.trim_end_matches('.').rmatch_indices('.').nth(1).filter(|_| !is_address);
    let end = start + authority.len();
    Some([0..start, end - host.len() + labels.map_or(0, |(dot, _)| dot)..end])
}

impl KnownSecrets {
    /// An empty value is no secret.
    pub fn new(secrets: &[impl AsRef<str>]) -> Self {
        let given = secrets.iter().map(AsRef::as_ref).filter(|secret| !secret.is_empty());
        let mut plain: Vec<String> = given.flat_map(spellings).collect();
        plain.sort();
        plain.dedup();
        let decoded = plain.iter().map(|secret| decoded(secret.as_bytes()));
        Self { decoded: decoded.filter(|secret| !secret.is_empty()).collect(), plain }
    }

    /// Whether the caller named none.
    pub fn is_empty(&self) -> bool {
        self.plain.is_empty()
    }

    fn find(&self, text: &[u8]) -> Vec<bool> {
        if self.is_empty() {
            return Vec::new();
        }
        let mut found = covered(text, &self.plain);
        let mut previous_end = None;
        for ((_, place), is_covered) in decode(text).zip(covered(&decoded(text), &self.decoded)) {
            if is_covered {
                found.resize(text.len(), false);
                // From the previous byte on, so that no backslash is left between two masks.
                found.get_mut(previous_end.unwrap_or(place.start)..place.end).unwrap_or_default().fill(true);
            }
            previous_end = is_covered.then_some(place.end);
        }
        found
    }

    /// Whether `bytes` hold one of the secrets.
    pub fn occur_in(&self, bytes: &[u8]) -> bool {
        !self.find(bytes).is_empty()
    }

    /// `text` without the secrets, if it holds any.
    pub fn mask(&self, text: &str) -> Option<String> {
        with_masks(text, spans(&self.find(text.as_bytes())))
    }

    /// The same for a URL. Its site stays, or a page could name its own host as a secret to hide where a
    /// request goes.
    pub fn mask_url(&self, url: &str) -> Option<String> {
        let mut found = self.find(url.as_bytes());
        for kept in site(url).into_iter().flatten() {
            found.get_mut(kept).unwrap_or_default().fill(false);
        }
        with_masks(url, spans(&found))
    }

    /// `text` without the start of a secret at its end, where it was cut short.
    pub fn mask_end(&self, text: &str) -> Option<String> {
        let starts = decode(text.as_bytes()).map(|(_, place)| place.start);
        let whole = decoded(text.as_bytes());
        let (_, start) = starts.enumerate().find(|(index, _)| {
            let end = whole.get(*index..).unwrap_or_default();
            end.len() >= SHORTEST_RESPELT && self.decoded.iter().any(|secret| secret.starts_with(end))
        })?;
        with_masks(text, iter::once(start..text.len()))
    }
}

#[cfg(test)]
mod tests {
    use super::KnownSecrets;
    use crate::review::secrets::MASK;

    fn masked(secret: &str, text: &str) -> String {
        KnownSecrets::new(&[secret]).mask(text).unwrap_or(text.into()).replace(MASK, "#")
    }

    #[test]
    fn every_encoding_is_found() {
        for text in ["a/é \"b", "a%2F%c3%A9+%22b", "%61%252F%25C3%25A9%2520\"b", r#"a\/\u00e9 \"b"#] {
            assert_eq!(masked("a/é \"b", &format!("x={text}&y")), "x=#&y", "{text}");
        }
        assert_eq!(masked("abcdef", "100%abcdef"), "100%#");
    }

    #[test]
    fn a_short_secret_is_a_word_of_its_own() {
        assert_eq!(masked("42", "pin=42&amount=1420"), "pin=#&amount=1420");
    }

    #[test]
    fn a_url_keeps_its_site() {
        let known = KnownSecrets::new(&["k3y", "evil.test"]);
        let masked = known.mask_url("https://k3y.evil.test/k3y").unwrap();
        assert_eq!(masked.replace(MASK, "#"), "https://#.evil.test/#");
    }
}
