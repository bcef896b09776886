//! The bytes that cross the boundary.
//!
//! An input is a run of little-endian doubles and length-prefixed byte strings. An answer is a list of
//! doubles, one text and one run of bytes, so that the host decodes once, copies once, and slices. The
//! list gives the length of each slice, in UTF-16 units for the text.

use crate::append::push_bytes;
use crate::{Code, Error, RowKey};

pub struct Input<'a>(&'a mut [u8]);

pub fn malformed() -> Error {
    Error::new(Code::CoreFailed, "the host sent a malformed call")
}

impl<'a> Input<'a> {
    pub fn new(bytes: &'a mut [u8]) -> Self {
        Self(bytes)
    }

    pub fn is_done(&self) -> bool {
        self.0.is_empty()
    }

    fn take(&mut self, length: usize) -> Result<&'a mut [u8], Error> {
        self.0.split_off_mut(..length).ok_or_else(malformed)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        (&*self.take(N)?).try_into().map_err(|_| malformed())
    }

    pub fn number(&mut self) -> Result<u64, Error> {
        self.array().map(|bytes| f64::from_le_bytes(bytes) as u64)
    }

    pub fn flag(&mut self) -> Result<bool, Error> {
        self.number().map(|number| number != 0)
    }

    #[inline(always)]
    pub fn optional_bytes(&mut self) -> Result<Option<&'a mut [u8]>, Error> {
        match u32::from_le_bytes(self.array()?) {
            u32::MAX => Ok(None),
            length => self.take(length as usize).map(Some),
        }
    }

    pub fn bytes(&mut self) -> Result<&'a mut [u8], Error> {
        self.optional_bytes()?.ok_or_else(malformed)
    }

    pub fn optional_text(&mut self) -> Result<Option<&'a str>, Error> {
        self.optional_bytes()?.map(|bytes| str::from_utf8(bytes).map_err(|_| malformed())).transpose()
    }

    pub fn text(&mut self) -> Result<&'a str, Error> {
        self.optional_text()?.ok_or_else(malformed)
    }
}

pub struct Output {
    numbers: Vec<f64>,
    text: Vec<u8>,
    bytes: Vec<u8>,
    pub known_keys: Vec<RowKey>,
    /// The start of the head that a log follows, and its own head.
    pub marks: ([u8; 24], [u8; 44]),
}

impl Default for Output {
    fn default() -> Self {
        Self {
            numbers: Vec::new(),
            text: Vec::new(),
            bytes: Vec::new(),
            known_keys: Vec::new(),
            marks: ([0; _], [0; _]),
        }
    }
}

pub fn address<T>(items: &[T]) -> usize {
    items.as_ptr().expose_provenance()
}

impl Output {
    /// Gives the address of these numbers: the address and length of the text, the same of the bytes,
    /// 1 for an error, then what `fill` wrote.
    pub fn answer(&mut self, fill: impl FnOnce(&mut Self) -> Result<(), Error>) -> usize {
        self.restart(false);
        if let Err(error) = fill(self) {
            self.restart(true);
            self.error(&error);
        }
        if let Some(header) = self.numbers.first_chunk_mut() {
            *header = [address(&self.text), self.text.len(), address(&self.bytes), self.bytes.len()]
                .map(|n| n as f64);
        }
        address(&self.numbers)
    }

    fn restart(&mut self, failed: bool) {
        self.bytes.clear();
        self.text.clear();
        self.numbers.clear();
        self.numbers.extend([0.0, 0.0, 0.0, 0.0, u8::from(failed).into()]);
    }

    #[inline(always)]
    pub fn number(&mut self, number: u64) -> &mut Self {
        self.numbers.push(number as i64 as f64);
        self
    }

    pub fn ascii(&mut self, push: impl FnOnce(&mut Vec<u8>)) -> &mut Self {
        let start = self.text.len();
        push(&mut self.text);
        self.number((self.text.len() - start) as u64)
    }

    pub fn text(&mut self, text: &str) -> &mut Self {
        push_bytes(&mut self.text, text.as_bytes());
        self.number(if text.is_ascii() { text.len() } else { text.encode_utf16().count() } as u64)
    }

    pub fn optional(&mut self, text: Option<&str>) -> &mut Self {
        match text {
            Some(text) => _ = self.text(text),
            None => self.numbers.push(-1.0),
        }
        self
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        push_bytes(&mut self.bytes, bytes);
        self.number(bytes.len() as u64)
    }

    /// Bytes that stay where they are until the next call, by address and length.
    pub fn in_place(&mut self, bytes: &[u8]) -> &mut Self {
        self.number(address(bytes) as u64).number(bytes.len() as u64)
    }

    pub fn error(&mut self, error: &Error) -> &mut Self {
        self.text(error.code.as_str()).text(&error.message)
    }
}
