//! The rows of a store. The first byte of a key is its shard: all rows of one change share it.

use std::fmt;
use std::ops::Range;

use super::RequestId;
use crate::Digest;
use crate::append::push_bytes;
use crate::crypto::bits::Bits;
use crate::crypto::keys::Key;
use crate::fields::FieldWriter;

/// The first byte of every row.
pub(super) const FORMAT: u8 = 1;

/// A request's key is its id. Every other key ends in a letter for its kind.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct RowKey {
    pub(super) name: Bits<16>,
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
        push_bytes(FieldWriter(&mut bytes).text(self.name).0, name);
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
    /// Of a call in the allow lane.
    pub quota: Option<RowKey>,
    /// Of any other call, if pending requests have a cap.
    pub waiting: Option<RowKey>,
}

impl RowKey {
    pub fn request(id: RequestId) -> Self {
        Self { name: id, kind: None }
    }

    pub fn parse(text: &[u8]) -> Option<Self> {
        match text.split_at_checked(32)? {
            (name, kind @ ([] | [_])) => Some(Self { name: Bits::parse(name)?, kind: kind.first().copied() }),
            _ => None,
        }
    }

    /// Appends the key's text, which is ASCII.
    pub fn push_text(&self, out: &mut Vec<u8>) {
        self.name.push_hex(out);
        out.extend(self.kind);
    }
}

impl fmt::Display for RowKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.name)?;
        self.kind.iter().try_for_each(|kind| write!(f, "{}", char::from(*kind)))
    }
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub key: RowKey,
    /// Zero when absent.
    pub version: u64,
    /// Empty when absent, or when it failed to decrypt.
    pub value: &'a [u8],
    /// Only after [`Step::NeedArgs`](super::Step::NeedArgs), and then empty if they cannot be had.
    pub args: Option<&'a [u8]>,
    /// The store may have lost later versions, as when it has failed over since this one was written.
    pub doubted: bool,
}

/// What a store may know of a row that it cannot read.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Plain,
    /// A request that waits for a decision.
    Pending,
    /// A request that has started, and whose outcome is not known.
    Started,
    /// Whoever loads this row will want that one next.
    Pointer(RowKey),
}

pub struct Write {
    pub key: RowKey,
    /// Valid only if the stored version is one less.
    pub version: u64,
    pub(super) value: Range<usize>,
    /// When the store may drop the row.
    pub keep_until: u64,
    pub role: Role,
    /// When the store may drop the arguments beside the row; zero for now. If this is not zero in a
    /// row's first version, the host stores the tape of the proposal's arguments there.
    pub args_until: u64,
}

/// The writes of one change. The buffers are kept from one change to the next.
#[derive(Default)]
pub struct Writes {
    pub(super) list: Vec<Write>,
    pub(super) values: Vec<u8>,
}

impl Writes {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Write, &[u8])> {
        self.list.iter().map(|write| (write, self.values.get(write.value.clone()).unwrap_or_default()))
    }

    pub(super) fn clear(&mut self) {
        self.list.clear();
        self.values.clear();
    }

    pub(super) fn value(&mut self, fill: impl FnOnce(&mut FieldWriter<'_>)) -> Range<usize> {
        let start = self.values.len();
        fill(FieldWriter(&mut self.values).bytes([FORMAT]));
        start..self.values.len()
    }
}
