//! Everything that passes between a host and the core, defined once.
//!
//! `npm run generate` writes the TypeScript and Python types from these. What a host sends is tagged by its one
//! key, as in `{ "withdraw": { … } }`, and what the core sends by a field, as in `{ "status": "pending", … }`.
//! A call's arguments are no part of it: they cross beside it, as one blob.

mod answer;
mod bytes;
mod call;
mod query;
mod store;

use serde::{Deserialize, Serialize};

pub use self::answer::*;
pub use self::bytes::Bytes;
pub use self::call::*;
pub use self::query::*;
pub use self::store::*;

/// What a gate is made from.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Config {
    /// The policy as JSON text.
    pub policy: String,
    /// The key ring, newest first.
    pub secrets: Vec<Bytes>,
    /// What the core has to know of the store.
    pub store: StoreTraits,
    /// The gate's own directory, which is a protected path.
    pub home: Option<String>,
    /// The variables of the environment that hold the gate's secrets.
    #[serde(default)]
    pub secret_variables: Vec<String>,
    /// From this size of arguments, the host's SHA-256 is the faster one.
    pub host_hash_from: Option<usize>,
    /// What the host knows of the tools that the gate guards.
    pub tools: Option<crate::ToolContext>,
}

/// How a store and its host differ from others.
#[derive(Clone, Copy, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct StoreTraits {
    /// It never leaves the process, so nothing in it is encrypted.
    pub volatile: bool,
    /// A commit may hold only keys that begin with the same digit.
    pub sharded: bool,
    /// The result of a read may wait for the next commit, because the host will act on [`Effect::FlushLater`].
    pub defers_results: bool,
}

/// What the core asks of its host.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Effect {
    /// A call has ended.
    Answer {
        /// The number that the host gave the call.
        call: u32,
        /// How it ended.
        answer: Answer,
    },
    /// Do this on the store, and give the core the [`StoreReply`].
    Store {
        /// The number to reply to.
        id: u32,
        /// What to do.
        request: StoreRequest,
    },
    /// Calls are waiting behind a commit. Make the call `wake` after this long, if the process is still alive.
    WakeLater {
        /// The delay.
        milliseconds: u32,
    },
    /// Results are waiting to be stored. Make the call `flush` after this long.
    FlushLater {
        /// The delay.
        milliseconds: u32,
        /// The store has failed, so the timer should not keep the process alive.
        is_retry: bool,
    },
}

/// The names of the modules that a host loads on demand.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum SideModule {
    /// Builds reviews and checks signatures.
    Review,
    /// Inspects shell commands.
    Shell,
    /// Inspects SQL.
    Sql,
}

impl SideModule {
    /// The name of its file, without `.wasm`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Review => "review",
            Self::Shell => "shell",
            Self::Sql => "sql",
        }
    }
}

/// One message to the JSON binding. The JavaScript binding has a method for each.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum Message {
    /// Makes the gate. It comes first.
    Configure(Config),
    /// Begins a call, and gives a list of [`Effect`].
    Call {
        /// Any number that no call under way has.
        id: u32,
        /// The call.
        call: Box<Call>,
        /// Unix time in milliseconds.
        now: u64,
    },
    /// Answers an [`Effect::Store`], and gives a list of [`Effect`].
    Reply {
        /// The effect's number.
        id: u32,
        /// What the store gave.
        reply: StoreReply,
        /// Unix time in milliseconds.
        now: u64,
    },
    /// Gives a [`QueryReply`].
    Query(Query),
}
