//! Ids, digests and MACs: a fixed number of bytes, shown as lower-case hex.

use std::fmt;

use serde::{Serialize, Serializer};
use subtle::ConstantTimeEq;

/// A fixed number of bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bits<const BYTES: usize>(pub [u8; BYTES]);

impl<const BYTES: usize> Bits<BYTES> {
    /// Every byte is zero.
    pub const ZERO: Self = Self([0; BYTES]);

    /// The first bytes of a hash.
    pub(crate) fn of(hash: [u8; 32]) -> Self {
        const { assert!(BYTES <= 32) };
        hash.first_chunk().map_or(Self::ZERO, |bytes| Self(*bytes))
    }

    /// Reads lower-case hex. Upper case is refused, so that a value has only one spelling.
    pub fn parse(hex: impl AsRef<[u8]>) -> Option<Self> {
        let hex = hex.as_ref();
        if hex.len() != 2 * BYTES || hex.iter().any(u8::is_ascii_uppercase) {
            return None;
        }
        const_hex::decode_to_array(hex).ok().map(Self)
    }

    pub(crate) fn hex(&self) -> const_hex::Buffer<BYTES> {
        const_hex::const_encode(&self.0)
    }

    /// Equality in constant time, for MACs.
    pub(crate) fn verifies(&self, other: &Self) -> bool {
        self.0.ct_eq(&other.0).into()
    }
}

impl<const BYTES: usize> fmt::Display for Bits<BYTES> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.hex().as_str())
    }
}

impl<const BYTES: usize> fmt::Debug for Bits<BYTES> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl<const BYTES: usize> Serialize for Bits<BYTES> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.hex().as_str())
    }
}

#[cfg(feature = "schema")]
impl<const BYTES: usize> schemars::JsonSchema for Bits<BYTES> {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Hex".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        String::json_schema(generator)
    }
}
