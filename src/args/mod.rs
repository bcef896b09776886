//! The arguments of a tool call: one immutable JSON value.

pub mod action;
pub mod canonical;
pub mod escape;
mod tape;
mod text;

use std::borrow::Cow;

pub use confirmgate_policy::Limits;
pub use tape::{List, Object, Value};

use crate::{Code, Error};

pub(crate) fn too_many_bytes(limits: &Limits) -> Error {
    Error::new(Code::TooLarge, format!("args is larger than the limit of {} bytes", limits.bytes))
}

pub(crate) fn too_deep(limits: &Limits) -> Error {
    Error::new(Code::TooLarge, format!("args is nested deeper than the limit of {} levels", limits.depth))
}

/// One JSON value, held as a tape.
#[derive(Clone, Debug)]
pub struct Args<'a>(Cow<'a, [u8]>);

impl<'a> Args<'a> {
    /// Parses JSON text. Duplicate keys and integers that a double would change are refused.
    pub fn from_json(text: &str, limits: &Limits) -> Result<Self, Error> {
        text::to_tape(text, limits).map(|tape| Self(Cow::Owned(tape)))
    }

    /// Takes a tape that a host has built from a value that it has checked.
    pub(crate) fn from_tape(tape: &'a [u8]) -> Self {
        Self(Cow::Borrowed(tape))
    }

    /// The form in which arguments are stored.
    pub fn tape(&self) -> &[u8] {
        &self.0
    }

    pub(crate) fn into_tape(self) -> Vec<u8> {
        self.0.into_owned()
    }

    /// The RFC 8785 text.
    pub fn to_canonical(&self, limits: &Limits) -> Result<String, Error> {
        canonical::to_string(self.value()?, canonical::Order::Sorted, limits)
    }

    /// JSON text with keys in the order in which they were proposed.
    pub(crate) fn to_json(&self) -> Result<String, Error> {
        canonical::to_string(self.value()?, canonical::Order::Proposed, &Limits::HIGHEST)
    }

    pub(crate) fn value(&self) -> Result<Value<'_>, Error> {
        match Value::split(&self.0) {
            Some((value, [])) => Ok(value),
            _ => Err(Error::new(Code::InvalidAction, "args is not a well-formed value")),
        }
    }

    pub(crate) fn check_size(&self, limits: &Limits) -> Result<(), Error> {
        // No byte of a tape becomes more than the six of `\u0000`.
        if self.0.len() > limits.bytes / 6 {
            canonical::Writer::new(canonical::Order::Proposed, limits, &mut |_| ()).args(self.value()?)?;
        }
        Ok(())
    }
}
