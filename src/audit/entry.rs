//! The text of one entry.

use super::mark::Position;
use crate::args::escape::escaped;
use crate::crypto::bits::Bits;
use crate::crypto::keys::{Key, KeyId, KeyRing, Tag};

const START: &str = r#"{"v":1,"chain":""#;
const SEQ: &str = r#"","seq":"#;
const AT: &str = r#","at":"#;
const KEY: &str = r#","key":""#;
const PREV: &str = r#"","prev":""#;
const MAC: &str = r#"","mac":""#;
const END: &str = r#""}"#;
/// Enough for most entries, so that their text is allocated once.
const USUAL_LENGTH: usize = 320;

/// What an entry says. It has no place in a chain until it is committed.
#[must_use = "an entry counts only once it is recorded"]
pub struct Entry(String);

impl Entry {
    pub fn new(at: u64, event: &str) -> Self {
        let mut text = String::with_capacity(USUAL_LENGTH);
        text.extend([AT, itoa::Buffer::new().format(at)]);
        Self(text).text("event", event)
    }

    pub fn text<'t>(mut self, name: &str, text: impl Into<Option<&'t str>>) -> Self {
        if let Some(text) = text.into() {
            self.0.extend([",\"", name, "\":\"", &escaped(text), "\""]);
        }
        self
    }

    pub fn hex<const BYTES: usize>(mut self, name: &str, bits: Option<Bits<BYTES>>) -> Self {
        if let Some(bits) = bits {
            self.0.extend([",\"", name, "\":\"", bits.hex().as_str(), "\""]);
        }
        self
    }

    /// The entry's line at the place after `last`, which it moves on.
    pub(super) fn link(&self, key: &Key, chain: &str, last: &mut Position) -> String {
        let seq = last.seq + 1;
        let mut line = String::with_capacity(self.0.len() + USUAL_LENGTH);
        line.extend([START, chain, SEQ, itoa::Buffer::new().format(seq), &self.0]);
        line.extend([KEY, key.id.hex().as_str(), PREV, last.mac.hex().as_str()]);
        let mac = key.entry.tag(line.as_bytes());
        line.extend([MAC, mac.hex().as_str(), END]);
        *last = Position { seq, mac };
        line
    }
}

/// An entry that has the right shape. Only [`Self::check`] says whether it is ours.
pub struct UnverifiedEntry<'a> {
    pub chain: &'a str,
    pub seq: u64,
    pub at: u64,
    pub prev: Tag,
    pub mac: Tag,
    /// What happened, without its place in a chain.
    content: &'a str,
    pub key: KeyId,
    signed: &'a str,
}

impl<'a> UnverifiedEntry<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        fn last<'t, const BYTES: usize>(text: &'t str, label: &str) -> Option<(&'t str, Bits<BYTES>)> {
            let (rest, hex) = text.split_at_checked(text.len().checked_sub(2 * BYTES)?)?;
            Some((rest.strip_suffix(label)?, Bits::parse(hex)?))
        }
        let (signed, mac) = last(line.strip_suffix(END)?, MAC)?;
        let (rest, prev) = last(signed, PREV)?;
        let (rest, key) = last(rest, KEY)?;
        let rest = rest.strip_prefix(START)?;
        let (chain, rest) = rest.split_at_checked(rest.find('"')?)?;
        let rest = rest.strip_prefix(SEQ)?;
        let (seq, content) = rest.split_at_checked(rest.find(',')?)?;
        let (at, _) = content.strip_prefix(AT)?.split_once(',')?;
        Some(Self { chain, seq: seq.parse().ok()?, at: at.parse().ok()?, content, prev, mac, key, signed })
    }

    pub fn check(&self, keys: &KeyRing) -> Result<(), String> {
        let key =
            keys.find(self.key).ok_or_else(|| format!("its key {} is not in the key ring", self.key))?;
        let intact = key.entry.tag(self.signed.as_bytes()).verifies(&self.mac);
        if intact { Ok(()) } else { Err("it was altered".into()) }
    }

    /// What happened, such as `started`.
    pub fn event(&self) -> Option<&'a str> {
        let (_, rest) = self.content.split_once(r#""event":""#)?;
        Some(rest.split_once('"')?.0)
    }

    /// The request that it is about. A quotation mark inside a value is escaped, so none can pass for this.
    pub fn request(&self) -> Option<Bits<16>> {
        Bits::parse(self.content.split_once(r#","request":""#)?.1.get(..32)?)
    }

    /// The head that a `resumed` entry was appended to, in hex.
    pub fn resumed_head(&self) -> Option<&'a str> {
        let (_, event) = self.content.strip_prefix(AT)?.split_once(',')?;
        event.strip_prefix(r#""event":"resumed","head":""#)?.strip_suffix('"')
    }
}
