//! The audit: lines of JSON, each carrying a keyed hash of itself and the hash of the one before.

mod chain;
pub(crate) mod checkpoint;
mod entry;
mod mark;
mod verify;

pub(crate) use chain::OpenChain;
pub(crate) use entry::{Entry, UnverifiedEntry};
pub(crate) use mark::cut_mark;
pub(crate) use verify::Verifier;
