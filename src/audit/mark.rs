//! A keyed note of a place in a chain. A head marks the last entry, so that none can be taken off the
//! end; a cut mark names the last entry that was cut, so that none can be taken off the start.

use std::fmt;

use super::entry::UnverifiedEntry;
use crate::crypto::bits::Bits;
use crate::crypto::keys::{Key, KeyRing, Tag};
use crate::fields::FieldReader;

/// A sequence number, that entry's MAC, a key id, and a tag over the first two and the chain's name.
pub type Mark = Bits<44>;

pub const LONGEST_CHAIN: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub struct Position {
    pub seq: u64,
    pub mac: Tag,
}

impl Position {
    pub const START: Self = Self { seq: 0, mac: Tag::ZERO };
}

#[derive(Clone, Copy)]
pub enum Kind {
    Head,
    Cut,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if let Self::Head = self { "head" } else { "cut mark" })
    }
}

impl Kind {
    fn tag(self, key: &Key, chain: &str, place: Position) -> Tag {
        let key = if let Self::Head = self { &key.head } else { &key.cut };
        key.tag(&[&place.seq.to_le_bytes()[..], &place.mac.0, chain.as_bytes()].concat())
    }

    pub fn write(self, keys: &KeyRing, chain: &str, place: Position) -> Mark {
        let key = &keys.current;
        let mut mark = Mark::ZERO;
        mark.0[..8].copy_from_slice(&place.seq.to_le_bytes());
        mark.0[8..24].copy_from_slice(&place.mac.0);
        mark.0[24..28].copy_from_slice(&key.id.0);
        mark.0[28..].copy_from_slice(&self.tag(key, chain, place).0);
        mark
    }

    /// The place that `mark` claims, and whether the claim is authentic.
    pub fn read(self, keys: &KeyRing, chain: &str, mark: &[u8]) -> Option<(Position, bool)> {
        let mut fields = FieldReader(Some(mark).filter(|_| chain.len() <= LONGEST_CHAIN)?);
        let place = Position { seq: fields.number()?, mac: fields.bits()? };
        let (key, tag) = (keys.find(fields.bits()?), fields.bits()?);
        let authentic = key.is_some_and(|key| self.tag(key, chain, place).verifies(&tag));
        fields.0.is_empty().then_some((place, authentic))
    }
}

/// The mark behind which `entry` and all before it may be cut, if it is ours.
pub fn cut_mark(keys: &KeyRing, entry: &UnverifiedEntry<'_>) -> Option<Mark> {
    entry.check(keys).ok()?;
    Some(Kind::Cut.write(keys, entry.chain, Position { seq: entry.seq, mac: entry.mac }))
}
