//! The text of one entry.

use super::Log;
use super::mark::Position;
use crate::append::{join, push_bytes, push_integer};
use crate::args::escape::push_escaped;
use crate::crypto::bits::Bits;
use crate::crypto::keys::{Key, KeyId, KeyRing, Tag};

pub(super) const START: &str = r#"{"v":1,"chain":""#;
pub(super) const SEQ: &str = r#"","seq":"#;
const AT: &str = r#","at":"#;
const KEY: &str = r#","key":""#;
const PREV: &str = r#"","prev":""#;
const MAC: &str = r#"","mac":""#;
const END: &str = r#""}"#;

fn push_rest(line: &mut Vec<u8>, text: &str) {
    push_escaped(line, text.as_bytes());
    line.push(b'"');
}

/// An entry that is being written at the end of a log.
#[must_use = "an entry counts only once it is ended"]
pub struct Entry<'l> {
    log: &'l mut Log,
    key: &'l Key,
    start: usize,
}

impl<'l> Entry<'l> {
    fn begin(log: &'l mut Log, key: &'l Key) -> Self {
        let start = log.lines.len();
        push_bytes(&mut log.lines, &log.opening);
        push_integer(&mut log.lines, log.last.seq + 1);
        Self { log, key, start }
    }

    pub fn new(log: &'l mut Log, key: &'l Key, at: u64, event: &str) -> Self {
        let entry = Self::begin(log, key);
        entry.log.lines.extend_from_slice(AT.as_bytes());
        push_integer(&mut entry.log.lines, at);
        entry.text("event", event)
    }

    /// Writes what `entry` says, in a new place.
    pub fn copy(log: &'l mut Log, key: &'l Key, entry: &UnverifiedEntry<'_>) {
        let copy = Self::begin(log, key);
        copy.log.lines.extend_from_slice(entry.content.as_bytes());
        copy.end();
    }

    #[inline(always)]
    fn name(&mut self, name: &'static str) -> &mut Vec<u8> {
        let line = &mut self.log.lines;
        let (opening, length) = join::<24, _>([b",\"", name.as_bytes(), b"\":\""]);
        line.extend_from_slice(&opening);
        line.truncate(line.len() - opening.len() + length);
        line
    }

    #[inline(always)]
    pub fn text<'t>(mut self, name: &'static str, text: impl Into<Option<&'t str>>) -> Self {
        if let Some(text) = text.into() {
            push_rest(self.name(name), text);
        }
        self
    }

    #[inline(always)]
    pub fn hex<const BYTES: usize>(mut self, name: &'static str, bits: Option<Bits<BYTES>>) -> Self {
        if let Some(bits) = bits {
            let line = self.name(name);
            bits.push_hex(line);
            line.push(b'"');
        }
        self
    }

    pub fn end(self) {
        let Log { lines, last, .. } = self.log;
        lines.extend_from_slice(KEY.as_bytes());
        self.key.id.push_hex(lines);
        lines.extend_from_slice(PREV.as_bytes());
        last.mac.push_hex(lines);
        let mac = self.key.entry.tag(lines.get(self.start..).unwrap_or_default());
        lines.extend_from_slice(MAC.as_bytes());
        mac.push_hex(lines);
        lines.extend_from_slice(b"\"}\n");
        *last = Position { seq: last.seq + 1, mac };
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
    key: KeyId,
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

    /// The head that a `resumed` entry was appended to, in hex.
    pub fn resumed_head(&self) -> Option<&'a str> {
        let (_, event) = self.content.strip_prefix(AT)?.split_once(',')?;
        event.strip_prefix(r#""event":"resumed","head":""#)?.strip_suffix('"')
    }
}
