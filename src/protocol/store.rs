//! What the core asks of a store. `js/stores/store.ts` states the contract.

use serde::{Deserialize, Serialize};

use super::Bytes;
use crate::RowKey;

/// One operation on the store.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "method", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum StoreRequest {
    /// The reply is `rows`.
    Load {
        /// The rows to load.
        keys: Vec<RowKey>,
        /// Whether their arguments are wanted.
        with_args: bool,
    },
    /// The reply is `stored`, `conflict` or `moved`.
    Commit {
        /// What to store.
        commit: Commit,
    },
    /// The reply is `found`.
    Recent {
        /// What to look for.
        search: Search,
    },
    /// The reply is `pruned`.
    Prune {
        /// Whatever is due by this time may go.
        due_by: u64,
    },
    /// The reply is `oldest`.
    Oldest {
        /// Which entries to give.
        page: OldestPage,
    },
    /// The reply is `stored`.
    Cut {
        /// The shard whose entries `oldest` gave.
        shard: u8,
        /// How far to cut each chain.
        cuts: Vec<Cut>,
    },
}

/// What a store gave.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum StoreReply {
    /// One for each key, and null for a row that is absent.
    Rows(#[cfg_attr(feature = "schema", schemars(with = "Vec<MaybeRow>"))] Vec<Option<Row>>),
    /// The change is durable.
    Stored,
    /// A check failed, or the database gave up on the transaction. Nothing was stored.
    Conflict,
    /// The audit entries cannot be appended where the commit says. Nothing was stored.
    Moved(ChainEnd),
    /// Audit entries, newest first.
    Found(Vec<String>),
    /// Whether more is due than was dropped.
    Pruned(bool),
    /// Audit entries, oldest first.
    Oldest(Vec<OldEntry>),
    /// The store threw this message. Nobody knows whether a commit was stored.
    Failed(String),
}

#[cfg(feature = "schema")]
#[derive(schemars::JsonSchema)]
#[schemars(inline, extend("tsType" = "(Row | undefined)", "nullable" = true))]
struct MaybeRow(#[allow(dead_code)] Row);

/// A row as a store holds it.
#[derive(Clone, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Row {
    /// It grows with every write. A row that is absent has version 0.
    pub version: u64,
    /// The value of its last write.
    pub value: Bytes,
    /// A request's arguments. They may be left out unless they were asked for.
    pub args: Option<Bytes>,
    /// Only a store whose server can lose writes, as in a failover, gives this: a name for the time since it last could have.
    pub epoch: Option<String>,
    /// The row was written as `open` in an earlier epoch, so a later version may be lost. The gate then spends nothing.
    pub doubted: Option<bool>,
    /// The row under its write's `target`. Giving it is optional, and saves a round trip.
    pub next: Option<Box<NextRow>>,
}

/// The row that another one points at.
#[derive(Clone, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct NextRow {
    /// Its key.
    pub key: String,
    /// The row.
    pub row: Row,
}

/// A change to store whole or not at all. It may be that of several calls.
#[derive(Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Commit {
    /// For a sharded store, the digit with which every key begins. Otherwise 0.
    pub shard: u8,
    /// Every row that was read or is written, in the order of their keys.
    pub checks: Vec<Check>,
    /// At most one for each key. Those that join a list do so in this order.
    pub writes: Vec<Write>,
    /// The audit entries, if there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub audit: Option<Append>,
}

/// A condition of a commit.
#[derive(Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Check {
    /// The row.
    pub key: RowKey,
    /// The row must still have this version, or be absent if it is 0.
    pub version: u64,
    /// The server must still be in the epoch in which the row was loaded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub epoch: Option<String>,
}

/// The next version of a row.
#[derive(Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Write {
    /// Hexadecimal digits, and perhaps a letter.
    pub key: RowKey,
    /// It is greater than the version that was checked.
    pub version: u64,
    /// The value, encrypted unless the store is volatile.
    pub value: Bytes,
    /// The time from which `prune` may drop the row.
    pub keep_until: u64,
    /// Arguments to keep beside the row. Without them, those that it has stay.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub args: Option<Bytes>,
    /// The time from which `prune` may drop the arguments. With 0, this write drops them.
    pub args_until: u64,
    /// The row could let an action start, so it is `doubted` if it is loaded in a later epoch.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub open: bool,
    /// The list that the row is in until its next write.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub list: Option<List>,
    /// Hexadecimal words by which a list can be filtered. They are keyed hashes, and so reveal nothing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
    /// The key of the row that is wanted after this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<RowKey>,
}

/// The name of a list. A store should treat it as any lower-case word, since a later release may add lists.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum List {
    /// Requests that wait for a decision.
    Pending,
    /// Requests that have started, and whose outcome is not known.
    Started,
}

/// Audit entries for the end of a chain.
#[derive(Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Append {
    /// The chain's name.
    pub chain: String,
    /// The head that the chain must have now. Without it, the chain must be new.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Bytes>,
    /// The chain's next head.
    pub head: Bytes,
    /// Lines of JSON, without line feeds.
    pub entries: Vec<String>,
    /// The place of the last of them in the chain, counted from 1.
    pub seq: u64,
    /// Unix time in milliseconds.
    pub at: u64,
}

/// A chain that a gate may append to.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ChainEnd {
    /// 1 to 64 letters, digits and hyphens.
    pub chain: String,
    /// Its head, unless it is new.
    pub head: Option<Bytes>,
}

/// A chain as a store holds it.
#[derive(Clone, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Chain {
    /// Its name.
    pub name: String,
    /// Marks its last entry.
    pub head: Bytes,
    /// Marks the last entry that was cut, if any was.
    pub cut: Option<Bytes>,
}

/// A search of the audit, from the newest entry back.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Search {
    /// Lower-case ASCII. An entry matches if it holds this text, in either letter case.
    pub contains: String,
    /// Stop after this many matches.
    pub limit: u32,
    /// Stop after looking at about this many entries.
    pub scan: u32,
    /// Where an earlier search stopped. It has come by way of a client, and so may be any text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
}

/// Asks for the entries that would be cut first.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct OldestPage {
    /// The shard that they were committed to.
    pub shard: u8,
    /// Begin after the entry with this id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    /// How many to give.
    pub limit: u32,
}

/// An audit entry with its place in the store. A store that keeps a commit's entries together gives only the last.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct OldEntry {
    /// Any text by which the store finds it again.
    pub id: String,
    /// The line of JSON.
    pub entry: String,
}

/// Removes the start of a chain. If that entry is gone already, another gate has cut further, and nothing changes.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Cut {
    /// The chain's name.
    pub chain: String,
    /// The id of its last entry to go.
    pub through: String,
    /// The chain's `cut` from now on.
    pub mark: Bytes,
}
