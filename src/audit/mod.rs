//! The audit: lines of JSON, each carrying a keyed hash of itself and the hash of the one before.

mod entry;
mod log;
mod mark;
mod verify;

pub(crate) use entry::{Entry, UnverifiedEntry};
pub use log::Log;
pub use mark::{Mark, checkpoint};
pub use verify::{Problem, Verifier};
