//! The core of confirmgate: it classifies a tool call, binds an approval to that exact call, and
//! keeps a keyed audit chain.
//!
//! The core does no I/O. A host hands [`Core::step`] the time and the stored rows that it asks for,
//! commits the writes and audit entries that come of it, and only then acts on the [`Outcome`].
//!
//! Classifying needs no store:
//!
//! ```
//! use confirmgate::{Action, Args, Lane, Policy};
//!
//! let policy = Policy::from_json(r#"{ "tools": { "run": { "inspect": "shell" } } }"#, &Default::default())?;
//! let args = Args::from_json(r#"{ "command": "git status; rm -r src" }"#, &policy.limits)?;
//! assert_eq!(policy.classify(&Action { tool: "run", args })?.ruling.lane, Lane::Confirm);
//! # Ok::<(), confirmgate::Error>(())
//! ```
//!
//! This is `examples/in_memory.rs`, a whole cycle of request, approval and run:
//!
//! ```
#![doc = include_str!("../examples/in_memory.rs")]
//! ```
#![cfg_attr(
    not(test),
    deny(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing)
)]

mod address;
mod append;
mod approval;
pub mod approver;
mod args;
pub mod audit;
mod clock;
mod crypto;
mod error;
mod fields;
pub mod http_message;
mod inspect;
mod policy;
pub mod review;
#[cfg(all(target_arch = "wasm32", feature = "core-module"))]
mod wasm;
#[cfg(all(
    target_arch = "wasm32",
    any(feature = "review-module", feature = "shell-module", feature = "sql-module")
))]
mod wasm_side;

pub use address::file_system::{FileSystem, PathResolver, StartDirectories};
pub use approval::{
    Ballot, Call, Caller, Claim, Core, Ending, Outcome, Proposal, Random, Request, RequestId, Role, Row,
    RowKey, Step, Subject, Write, Writes,
};
pub use args::action::{Action, Digest, Fault, HostSha256};
pub use args::{Args, Limits};
pub use crypto::bits::Bits;
pub use crypto::keys::KeyRing;
pub use crypto::seal;
pub use crypto::token::Token;
pub use error::{Code, Error};
pub use inspect::credentials;
pub use inspect::shell::Shell;
pub use inspect::{ShellWalker, SqlInspector, Surroundings};
pub use policy::{KnownTools, Lane, Policy, PolicySource, Ruling, Verdict};
