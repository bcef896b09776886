//! A keyed note of a place in a chain. A head marks the last entry, so that none can be taken off the
//! end; a checkpoint marks the last entry that was cut, so that none can be taken off the start.

use super::entry::UnverifiedEntry;
use crate::append::join;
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

    pub fn to_bytes(self) -> [u8; 24] {
        join([&self.seq.to_le_bytes(), &self.mac.0]).0
    }
}

#[derive(Clone, Copy)]
pub enum Kind {
    Head,
    Checkpoint,
}

impl Kind {
    fn tag(self, key: &Key, chain: &str, place: Position) -> Tag {
        let (message, length) = join::<{ 24 + LONGEST_CHAIN }, _>([&place.to_bytes(), chain.as_bytes()]);
        let key = if let Self::Head = self { &key.head } else { &key.checkpoint };
        key.tag(message.get(..length).unwrap_or_default())
    }

    pub fn write(self, keys: &KeyRing, chain: &str, place: Position) -> Mark {
        let key = &keys.current;
        Bits(join([&place.to_bytes(), &key.id.0, &self.tag(key, chain, place).0]).0)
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

/// A checkpoint behind which `entry` and all before it may be cut, if it is ours and old enough.
pub fn checkpoint(keys: &KeyRing, entry: &str, written_by: u64) -> Option<Mark> {
    let entry =
        UnverifiedEntry::parse(entry).filter(|entry| entry.at <= written_by && entry.check(keys).is_ok())?;
    Some(Kind::Checkpoint.write(keys, entry.chain, Position { seq: entry.seq, mac: entry.mac }))
}
