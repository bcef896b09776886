//! Ids, digests and MACs: a fixed number of bytes, shown as lower-case hex.

use std::fmt;

use subtle::ConstantTimeEq;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Bits<const BYTES: usize>(pub [u8; BYTES]);

/// The eight hex digits of four bytes, worked out side by side in one word.
#[inline(always)]
fn digits(bytes: [u8; 4]) -> [u8; 8] {
    let word = u64::from(u32::from_le_bytes(bytes));
    let word = (word | word << 16) & 0x0000_ffff_0000_ffff;
    let word = (word | word << 8) & 0x00ff_00ff_00ff_00ff;
    let nibbles = (word >> 4 | word << 8) & 0x0f0f_0f0f_0f0f_0f0f;
    let letters = ((nibbles + 0x0606_0606_0606_0606) >> 4) & 0x0101_0101_0101_0101;
    (nibbles + 0x3030_3030_3030_3030 + letters * u64::from(b'a' - b'0' - 10)).to_le_bytes()
}

/// The reverse of [`digits`], if `text` is hex.
#[inline(always)]
fn undigits(text: [u8; 8]) -> [u8; 4] {
    let word = u64::from_le_bytes(text);
    let nibbles =
        ((word & 0x0f0f_0f0f_0f0f_0f0f) + ((word >> 6) & 0x0101_0101_0101_0101) * 9) & 0x0f0f_0f0f_0f0f_0f0f;
    let word = (nibbles << 4 | nibbles >> 8) & 0x00ff_00ff_00ff_00ff;
    let word = (word | word >> 8) & 0x0000_ffff_0000_ffff;
    ((word | word >> 16) as u32).to_le_bytes()
}

impl<const BYTES: usize> Bits<BYTES> {
    pub const ZERO: Self = {
        assert!(BYTES.is_multiple_of(4));
        Self([0; BYTES])
    };

    /// The first bytes of a hash.
    pub(crate) fn of(hash: [u8; 32]) -> Self {
        const { assert!(BYTES <= 32) };
        hash.first_chunk().map_or(Self::ZERO, |bytes| Self(*bytes))
    }

    pub fn parse(hex: impl AsRef<[u8]>) -> Option<Self> {
        let (hex, mut bits) = (hex.as_ref(), Self::ZERO);
        let mut valid = hex.len() == 2 * BYTES;
        for (bytes, text) in bits.0.as_chunks_mut().0.iter_mut().zip(hex.as_chunks().0) {
            *bytes = undigits(*text);
            valid &= digits(*bytes) == *text;
        }
        valid.then_some(bits)
    }

    #[inline(always)]
    pub(crate) fn push_hex(&self, out: &mut Vec<u8>) {
        let (fours, rest) = self.0.as_chunks().0.as_chunks();
        for [a, b, c, d] in fours {
            out.extend_from_slice([digits(*a), digits(*b), digits(*c), digits(*d)].as_flattened());
        }
        for bytes in rest {
            out.extend_from_slice(&digits(*bytes));
        }
    }

    /// Equality in constant time, for MACs.
    pub(crate) fn verifies(&self, other: &Self) -> bool {
        let words = self.0.as_chunks().0.iter().zip(other.0.as_chunks().0);
        let difference =
            words.fold(0, |so_far, (a, b)| so_far | (u32::from_ne_bytes(*a) ^ u32::from_ne_bytes(*b)));
        difference.ct_eq(&0).into()
    }
}

impl<const BYTES: usize> fmt::Display for Bits<BYTES> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl<const BYTES: usize> fmt::Debug for Bits<BYTES> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
