//! The rows of a store. The first byte of a key is its shard: all rows of one change share it.

use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

use serde::{Serialize, Serializer};

use super::RequestId;
use crate::Digest;
use crate::crypto::bits::Bits;
use crate::crypto::keys::Key;
use crate::fields::FieldWriter;
use crate::protocol::List;

/// The first byte of every row.
pub const FORMAT: u8 = 1;

/// A request's key is its id. Every other key ends in a letter for its kind.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(
    feature = "schema",
    derive(schemars::JsonSchema),
    schemars(with = "String", inline, description = "")
)]
pub struct RowKey {
    name: Bits<16>,
    kind: Option<u8>,
}

/// A scope, or the lack of one, with the shard that its rows lie in.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub name: Option<&'a str>,
    pub shard: u8,
}

impl<'a> Scope<'a> {
    pub fn named(name: Option<&'a str>) -> Self {
        Self { name, shard: name.map_or(0, |name| blake3::hash(name.as_bytes()).as_bytes()[0]) }
    }

    fn key(self, name: &[u8], kind: u8, key: Option<&Key>) -> RowKey {
        let mut bytes = Vec::with_capacity(128);
        FieldWriter(&mut bytes).text(self.name).0.extend_from_slice(name);
        let mut name = key.map_or_else(|| Bits::of(blake3::hash(&bytes).into()), |key| key.index.tag(&bytes));
        name.0[0] = self.shard;
        RowKey { name, kind: Some(kind) }
    }

    /// Points at the request of a call id.
    pub fn call(self, call_id: &str) -> RowKey {
        self.key(call_id.as_bytes(), b'k', None)
    }

    /// Points at the latest request for an action. Keyed, since a digest could confirm a guessed password.
    pub fn action(self, key: &Key, digest: Digest) -> RowKey {
        self.key(&digest.0, b'm', Some(key))
    }

    /// Points at the request that an action had under a call id, before another action took the id.
    pub fn earlier_call(self, key: &Key, call_id: &str, digest: Digest) -> RowKey {
        self.key(&[&digest.0, call_id.as_bytes()].concat(), b'c', Some(key))
    }

    /// Points at the latest request for an action that was rejected.
    pub fn rejection(self, key: &Key, digest: Digest) -> RowKey {
        self.key(&digest.0, b'r', Some(key))
    }

    /// Counts a tool's allowed calls.
    pub fn quota(self, tool: &str) -> RowKey {
        self.key(tool.as_bytes(), b'q', None)
    }

    /// Counts the pending requests.
    pub fn waiting(self) -> RowKey {
        self.key(b"", b'p', None)
    }

    /// Holds the latest decisions on a tool.
    pub fn past_decisions(self, tool: &str) -> RowKey {
        self.key(tool.as_bytes(), b'l', None)
    }
}

/// The rows that a call with no claim looks at. Hashing their keys anew in each step would cost more than the step.
pub struct CallRows {
    pub call: Option<RowKey>,
    /// Under each key of the ring, the current one first. Empty if the action is not remembered.
    pub actions: Vec<RowKey>,
    /// Likewise. Empty if the call has no scope.
    pub rejections: Vec<RowKey>,
    /// Of a call in the allow lane.
    pub quota: Option<RowKey>,
    /// Of a call in the confirm lane, if pending requests have a cap.
    pub waiting: Option<RowKey>,
}

impl RowKey {
    /// The row of the store's own settings.
    pub(crate) const SETTINGS: Self = Self { name: Bits::ZERO, kind: Some(b's') };

    pub(crate) fn request(id: RequestId) -> Self {
        Self { name: id, kind: None }
    }

    pub(crate) fn is_request(&self) -> bool {
        self.kind.is_none()
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        match text.as_bytes().split_at_checked(32)? {
            (name, kind @ ([] | [_])) => Some(Self { name: Bits::parse(name)?, kind: kind.first().copied() }),
            _ => None,
        }
    }
}

impl fmt::Display for RowKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(f)?;
        self.kind.map_or(Ok(()), |kind| char::from(kind).fmt(f))
    }
}

impl Serialize for RowKey {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.is_request() { self.name.serialize(serializer) } else { serializer.collect_str(self) }
    }
}

/// A row in the clear.
#[derive(Default)]
pub struct Row {
    /// It is zero when the row is absent.
    pub version: u64,
    /// It is empty when the row is absent, or failed to decrypt.
    pub value: Vec<u8>,
    /// They are here only once they have been asked for, and are then empty if they cannot be had.
    pub args: Option<Rc<Vec<u8>>>,
    /// The store may have lost later versions, as when it has failed over since this one was written.
    pub doubted: bool,
    pub epoch: Option<String>,
}

/// The next version of a row, with what [`crate::protocol::Write`] tells a store about it.
#[derive(Default)]
pub struct Write {
    pub row: Row,
    pub keep_until: u64,
    pub args_until: u64,
    pub is_open: bool,
    pub list: Option<List>,
    pub labels: Vec<String>,
    pub target: Option<RowKey>,
}

impl Write {
    pub fn new(version: u64, keep_until: u64, fill: impl FnOnce(&mut FieldWriter<'_>)) -> Self {
        let mut value = Vec::with_capacity(384);
        fill(FieldWriter(&mut value).bytes([FORMAT]));
        Self { row: Row { version, value, ..Row::default() }, keep_until, ..Self::default() }
    }
}

/// The rows that a call can see: those that were loaded, under what earlier calls of its commit have written.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub loaded: &'a BTreeMap<RowKey, Row>,
    /// Each with its place among the commit's writes.
    pub written: &'a BTreeMap<RowKey, (usize, Write)>,
}

impl<'a> Rows<'a> {
    pub fn get(self, key: RowKey) -> Option<&'a Row> {
        self.written.get(&key).map(|(_, write)| &write.row).or_else(|| self.loaded.get(&key))
    }

    pub fn args(self, key: RowKey) -> Option<&'a [u8]> {
        let args = match self.written.get(&key) {
            Some((_, write)) if write.args_until == 0 => return Some(&[]),
            Some((_, write)) if write.row.args.is_some() => &write.row.args,
            _ => &self.loaded.get(&key)?.args,
        };
        args.as_deref().map(Vec::as_slice)
    }
}
