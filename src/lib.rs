//! The core of confirmgate: it classifies a tool call, binds an approval to that exact call, and
//! keeps a keyed audit chain.
//!
//! The core does no I/O. A host gives an [`Engine`] a call and the time, performs the [effects](protocol::Effect)
//! that it gets back on its store, and in the end is given the call's [answer](protocol::Answer).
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
#![warn(missing_docs)]

mod address;
mod approval;
pub mod approver;
mod args;
mod audit;
#[doc(hidden)]
pub mod bindings;
mod clock;
mod crypto;
mod engine;
mod error;
mod fields;
pub mod http_message;
mod inspect;
mod memory;
mod policy;
pub mod protocol;
pub mod review;

pub use address::file_system::{FileSystem, PathResolver, StartDirectories};
pub use approval::{RequestId, RowKey};
pub use args::action::{Action, Digest, HostSha256};
pub use args::{Args, Limits};
pub use crypto::bits::Bits;
pub use crypto::keys::KeyRing;
pub use crypto::random::Entropy;
pub use engine::{Blob, Engine};
pub use error::{Code, Error};
pub use inspect::credentials;
pub use inspect::guard::{GuardAnswer, GuardFacts, guard};
pub use inspect::http::{Routes, UrlPattern};
pub use inspect::shell::{Access, Shell, Survey};
pub use inspect::{ShellSurveyor, ShellWalker, SqlInspector, Surroundings};
pub use memory::MemoryStore;
pub use policy::{Counterpart, KnownTools, Lane, Policy, PolicySource, Ruling, ToolContext, Verdict};
