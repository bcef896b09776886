//! The core of confirmgate: it classifies a tool call, binds an approval to that exact call, and
//! keeps a keyed audit chain.
//!
//! The core does no I/O. A host hands [`Core::step`] the time and the stored rows that it asks for,
//! commits the writes and audit entries that come of it, and only then acts on the [`Outcome`].
#![cfg_attr(
    not(test),
    deny(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing)
)]

mod action;
mod address;
mod append;
mod approval;
pub mod approver;
mod args;
pub mod audit;
mod bits;
mod clock;
mod error;
mod escape;
mod fields;
pub mod http_message;
mod inspect;
mod keys;
mod outline;
mod policy;
pub mod review;
pub mod seal;
mod token;
#[cfg(all(target_arch = "wasm32", feature = "core-module"))]
pub mod wasm;
#[cfg(all(target_arch = "wasm32", feature = "review-module"))]
pub mod wasm_review;

pub use action::{Action, Digest, Fault, HostSha256};
pub use approval::{
    Ballot, Call, Caller, Claim, Core, Ending, Outcome, Proposal, Random, Request, RequestId, Role, Row,
    RowKey, Step, Subject, Write, Writes,
};
pub use args::{Args, Limits};
pub use bits::Bits;
pub use error::{Code, Error};
pub use inspect::shell::Shell;
pub use inspect::{SqlInspector, Surroundings};
pub use keys::KeyRing;
pub use policy::{Lane, Policy, PolicySource, Ruling, Verdict};
pub use token::Token;
