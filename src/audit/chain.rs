//! Linking new entries to the end of a chain.

use super::entry::Entry;
use super::mark::{Kind, LONGEST_CHAIN, Mark, Position};
use crate::crypto::bits::Bits;
use crate::protocol::{Append, Bytes, ChainEnd};
use crate::{Code, Error, KeyRing};

/// The chain that a gate appends to, as it last knew it.
#[derive(Clone)]
pub struct OpenChain {
    name: String,
    last: Position,
    head: Option<Mark>,
    /// No key of the ring vouches for the head.
    is_foreign: bool,
}

/// A gate first tries the chain that a new embedded store would have. Any other store names another.
impl Default for OpenChain {
    fn default() -> Self {
        Self { name: "main".into(), last: Position::START, head: None, is_foreign: false }
    }
}

impl OpenChain {
    /// The chain that a store has offered.
    pub fn offered(keys: &KeyRing, ChainEnd { chain: name, head }: ChainEnd) -> Result<Self, Error> {
        let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        if !is_plain || !(1..=LONGEST_CHAIN).contains(&name.len()) {
            return Err(Error::new(
                Code::InvalidOption,
                "a chain's name is 1 to 64 letters, digits and hyphens",
            ));
        }
        let Some(Bytes(head)) = head else { return Ok(Self { name, ..Self::default() }) };
        let (last, is_authentic) = Kind::Head.read(keys, &name, &head).ok_or_else(|| {
            Error::new(Code::StoreCorrupt, format!("the head of the audit chain {name} is malformed"))
        })?;
        Ok(Self { name, last, head: head.try_into().ok().map(Bits), is_foreign: !is_authentic })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn last_seq(&self) -> u64 {
        self.last.seq
    }

    /// Gives what to commit, and the chain as it will be once that is stored.
    pub fn append(&self, keys: &KeyRing, new: &[Entry], at: u64) -> (Append, Self) {
        // Appending to a forged head would hide the forgery, and refusing would stop a gate that only
        // lacks a newer key. So the head goes into the chain, for a verifier that has every key.
        let resumed = self.is_foreign.then(|| Entry::new(at, "resumed").hex("head", self.head));
        let mut last = self.last;
        let entries = resumed.iter().chain(new).map(|entry| entry.link(&keys.current, &self.name, &mut last));
        let entries = entries.collect();
        let head = Kind::Head.write(keys, &self.name, last);
        let append = Append {
            chain: self.name.clone(),
            after: self.head.map(|head| Bytes(head.0.into())),
            head: Bytes(head.0.into()),
            entries,
            seq: last.seq,
            at,
        };
        (append, Self { name: self.name.clone(), last, head: Some(head), is_foreign: false })
    }
}
