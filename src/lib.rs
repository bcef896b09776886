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
mod policy;
pub mod seal;
mod token;
#[cfg(target_arch = "wasm32")]
pub mod wasm;

pub use action::{Action, Digest, Fault, HostSha256};
pub use approval::{
    Call, Caller, Claim, Core, Ending, Outcome, Proposal, Random, Request, RequestId, Row, RowKey, Step,
    Subject, Write, Writes,
};
pub use args::{Args, Limits};
pub use bits::Bits;
pub use error::{Code, Error};
pub use inspect::shell::Shell;
pub use inspect::{SqlInspector, Surroundings};
pub use keys::KeyRing;
pub use policy::{Lane, Policy, PolicySource, Ruling, Verdict};
pub use token::Token;
