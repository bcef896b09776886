//! What belongs to a store and not to any one gate: its keys, its retention and its time (see `docs/formats.md`).
//!
//! The row is not encrypted, since a gate with another secret has to be able to see that it is in the wrong place.

use super::timeline::Timeline;
use crate::KeyRing;
use crate::approval::FORMAT;
use crate::crypto::keys::KeyId;
use crate::fields::{FieldReader, FieldWriter};

/// How long audit entries are kept.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Retention {
    /// No gate has run an action here yet. The first that does sets it from its policy.
    Unset,
    ForEver,
    Milliseconds(u64),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// Every key that has been in a ring together with one of the others.
    pub key_ids: Vec<KeyId>,
    pub retention: Retention,
    pub timeline: Timeline,
}

impl Settings {
    pub fn encode(&self, keys: &KeyRing) -> Vec<u8> {
        let mut bytes = Vec::new();
        let retention = match self.retention {
            Retention::Unset => 0,
            Retention::ForEver => 1,
            Retention::Milliseconds(milliseconds) => milliseconds,
        };
        let Timeline { last, doubt, since } = self.timeline;
        FieldWriter(&mut bytes).numbers([retention, last, doubt, since]);
        // Whoever could shorten the retention could have the gates cut the audit.
        let tags: Vec<_> = keys.iter().flat_map(|key| key.settings.tag(&bytes).0).collect();
        let key_ids: Vec<_> = self.key_ids.iter().flat_map(|id| id.0).collect();
        let mut row = vec![FORMAT];
        FieldWriter(&mut row).sized(&key_ids).sized(&bytes).sized(&tags);
        row
    }

    /// Gives the key ids, and the settings if a key of the ring vouches for them.
    pub fn decode(keys: &KeyRing, row: &[u8]) -> Option<(Vec<KeyId>, Option<Self>)> {
        let mut fields = FieldReader(row.strip_prefix(&[FORMAT])?);
        let key_ids: Vec<_> = fields.sized()?.as_chunks().0.iter().map(|id| crate::Bits(*id)).collect();
        let bytes = fields.sized()?;
        let tags = fields.sized()?.as_chunks().0;
        let is_authentic = keys
            .iter()
            .any(|key| tags.iter().any(|tag| key.settings.tag(bytes).verifies(&crate::Bits(*tag))));
        let mut fields = FieldReader(bytes);
        let retention = match fields.number()? {
            0 => Retention::Unset,
            1 => Retention::ForEver,
            milliseconds => Retention::Milliseconds(milliseconds),
        };
        let timeline = Timeline { last: fields.number()?, doubt: fields.number()?, since: fields.number()? };
        let settings = is_authentic.then(|| Self { key_ids: key_ids.clone(), retention, timeline });
        Some((key_ids, settings))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_altered_retention_or_time_is_believed() {
        let keys = KeyRing::new(["a secret that is only used in tests"]).unwrap();
        let retention = Retention::Milliseconds(5000);
        let settings =
            Settings { key_ids: vec![keys.current.id], retention, timeline: Timeline::starting_at(7) };
        let row = settings.encode(&keys);
        assert_eq!(Settings::decode(&keys, &row).unwrap().1.as_ref(), Some(&settings));
        for place in 6..row.len() {
            let mut altered = row.clone();
            altered[place] ^= 1;
            assert_eq!(
                Settings::decode(&keys, &altered).and_then(|(_, settings)| settings),
                None,
                "byte {place}"
            );
        }
    }
}
