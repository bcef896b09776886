//! The fields of a stored row: fixed-size bytes, little-endian numbers and sized strings.

use crate::crypto::bits::Bits;

/// A length below this takes one byte. Any other is this byte, and four more.
const LONG: u8 = 0xff;

pub fn push_sized(out: &mut Vec<u8>, bytes: &[u8]) {
    match u8::try_from(bytes.len()) {
        Ok(length) if length < LONG => out.push(length),
        _ => {
            out.push(LONG);
            out.extend_from_slice(&(bytes.len() as u32).to_le_bytes());
        }
    }
    out.extend_from_slice(bytes);
}

#[inline(always)]
pub fn split_long(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    rest.split_at_checked(u32::from_le_bytes(*length) as usize)
}

#[inline(always)]
pub fn split_sized(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    match bytes.split_first()? {
        (&LONG, rest) => split_long(rest),
        (&length, rest) => rest.split_at_checked(length.into()),
    }
}

pub struct FieldWriter<'o>(pub &'o mut Vec<u8>);

impl FieldWriter<'_> {
    pub fn bytes<const N: usize>(&mut self, bytes: [u8; N]) -> &mut Self {
        self.0.extend_from_slice(&bytes);
        self
    }

    pub fn number(&mut self, number: u64) -> &mut Self {
        self.bytes(number.to_le_bytes())
    }

    pub fn numbers<const N: usize>(&mut self, numbers: [u64; N]) -> &mut Self {
        self.0.extend_from_slice(numbers.map(u64::to_le_bytes).as_flattened());
        self
    }

    pub fn sized(&mut self, bytes: &[u8]) -> &mut Self {
        push_sized(self.0, bytes);
        self
    }

    /// The empty string stands for none.
    pub fn text(&mut self, text: Option<&str>) -> &mut Self {
        match text {
            Some(text) => push_sized(self.0, text.as_bytes()),
            None => self.0.push(0),
        }
        self
    }
}

pub struct FieldReader<'a>(pub &'a [u8]);

impl<'a> FieldReader<'a> {
    pub fn bits<const N: usize>(&mut self) -> Option<Bits<N>> {
        let (bytes, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(Bits(*bytes))
    }

    pub fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    /// Below 2^53, so that sums cannot overflow and every host can hold it.
    pub fn number(&mut self) -> Option<u64> {
        Some(u64::from_le_bytes(self.bits()?.0)).filter(|number| *number < 1 << 53)
    }

    pub fn sized(&mut self) -> Option<&'a [u8]> {
        let bytes;
        (bytes, self.0) = split_sized(self.0)?;
        Some(bytes)
    }

    pub fn optional(&mut self) -> Option<Option<&'a str>> {
        let text = self.sized()?;
        if text.is_empty() { Some(None) } else { str::from_utf8(text).ok().map(Some) }
    }

    pub fn text(&mut self) -> Option<&'a str> {
        self.optional().map(Option::unwrap_or_default)
    }
}
