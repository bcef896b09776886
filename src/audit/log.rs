//! New entries, linked to the end of a chain.

use super::entry::{Entry, SEQ, START, UnverifiedEntry};
use super::mark::{Kind, LONGEST_CHAIN, Mark, Position};
use crate::crypto::bits::Bits;
use crate::{Code, Error, KeyRing};

pub struct Log {
    chain: String,
    /// How every entry of this chain begins.
    pub(super) opening: Vec<u8>,
    pub(super) lines: Vec<u8>,
    /// What the first line follows.
    pub(super) base: Position,
    pub(super) last: Position,
}

impl Log {
    pub(crate) fn new(chain: &str) -> Self {
        let opening = [START, chain, SEQ].concat().into_bytes();
        Self { chain: chain.into(), opening, lines: Vec::new(), base: Position::START, last: Position::START }
    }

    /// The entries as UTF-8, each ended by a line feed.
    pub fn lines(&self) -> &[u8] {
        &self.lines
    }

    /// The sequence number of the last entry.
    pub fn seq(&self) -> u64 {
        self.last.seq
    }

    /// How the head that these entries follow begins.
    pub fn follows(&self) -> [u8; 24] {
        self.base.to_bytes()
    }

    pub fn head(&self, keys: &KeyRing) -> Mark {
        Kind::Head.write(keys, &self.chain, self.last)
    }

    /// Starts the entries of the next change, on the guess that the last ones were stored.
    pub(crate) fn next_change(&mut self) {
        self.base = self.last;
        self.lines.clear();
    }

    pub(crate) fn abandon_change(&mut self) {
        self.last = self.base;
    }

    /// Moves entries that were never stored to the end of the chain whose stored head is `head`.
    pub(crate) fn relink(
        keys: &KeyRing,
        chain: &str,
        head: Option<&[u8]>,
        lines: &str,
    ) -> Result<Self, Error> {
        if !(1..=LONGEST_CHAIN).contains(&chain.len())
            || !chain.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-')
        {
            return Err(Error::new(
                Code::InvalidOption,
                "a chain's name is 1 to 64 letters, digits and hyphens",
            ));
        }
        let malformed =
            |what| Error::new(Code::StoreCorrupt, format!("{what} of the audit chain {chain} is malformed"));
        let mut log = Self::new(chain);
        let mut doubted = None;
        if let Some(head) = head {
            let (last, authentic) =
                Kind::Head.read(keys, chain, head).ok_or_else(|| malformed("the head"))?;
            (log.base, log.last) = (last, last);
            doubted = head.try_into().ok().filter(|_| !authentic).map(Bits);
        }
        for line in lines.split_terminator('\n') {
            let entry = UnverifiedEntry::parse(line).ok_or_else(|| malformed("a new entry"))?;
            // Appending to a forged head would hide the forgery, and refusing would stop a gate that only
            // lacks a newer key. So the head goes into the chain, for a verifier that has every key.
            if let head @ Some::<Mark>(_) = doubted.take() {
                Entry::new(&mut log, &keys.current, entry.at, "resumed").hex("head", head).end();
            }
            Entry::copy(&mut log, &keys.current, &entry);
        }
        Ok(log)
    }
}
