//! RFC 8785 text of a value, streamed in pieces so that it is never held whole.

use std::cmp::Ordering;

use super::{Limits, Object, Value};
use crate::args::escape::{push_escaped, push_quoted};
use crate::{Code, Error};

/// Small enough to stay in cache, large enough that a call to the host's hash costs little.
const PIECE: usize = 32 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Sorted,
    Proposed,
}

pub struct Writer<'w, 'a> {
    /// Text that has not gone to the sink yet.
    pub text: Vec<u8>,
    /// Where each member stood before sorting. With the sorted text, it gives the proposed order.
    pub positions: Vec<u8>,
    order: Order,
    limits: &'w Limits,
    sink: &'w mut dyn FnMut(&[u8]),
    sunk: usize,
    /// Where the arguments begin in the whole text.
    start: usize,
    /// The members of every object that is still open.
    members: Vec<Member<'a>>,
}

/// A key, its value, and where it stood.
pub(super) type Member<'a> = (&'a [u8], Value<'a>, u32);

pub(super) fn members(object: Object<'_>) -> impl Iterator<Item = Member<'_>> {
    object.zip(0..).map(|((key, value), position)| (key, value, position))
}

#[inline]
pub(super) fn sort(members: &mut [Member<'_>]) {
    members.sort_unstable_by(|a, b| utf16_order(a.0, b.0));
}

impl<'w, 'a> Writer<'w, 'a> {
    pub fn new(order: Order, limits: &'w Limits, sink: &'w mut dyn FnMut(&[u8])) -> Self {
        Self {
            text: Vec::with_capacity(512),
            positions: Vec::with_capacity(64),
            order,
            limits,
            sink,
            sunk: 0,
            start: 0,
            members: Vec::with_capacity(16),
        }
    }

    pub fn args(&mut self, value: Value<'a>) -> Result<(), Error> {
        self.start = self.text.len();
        self.value(value, 1)?;
        self.check_size()
    }

    fn check_size(&self) -> Result<(), Error> {
        let within = self.sunk + self.text.len() - self.start <= self.limits.bytes;
        if within { Ok(()) } else { Err(super::too_many_bytes(self.limits)) }
    }

    #[cold]
    fn flush(&mut self) -> Result<(), Error> {
        self.check_size()?;
        (self.sink)(&self.text);
        self.sunk += self.text.len();
        self.text.clear();
        Ok(())
    }

    #[inline(always)]
    fn value(&mut self, value: Value<'a>, level: usize) -> Result<(), Error> {
        match value {
            Value::Null => self.text.extend_from_slice(b"null"),
            Value::Bool(true) => self.text.extend_from_slice(b"true"),
            Value::Bool(false) => self.text.extend_from_slice(b"false"),
            Value::Number(number) => push_number(&mut self.text, number)?,
            Value::String(text) if text.len() <= PIECE => push_quoted(&mut self.text, text),
            Value::String(text) => self.long_string(text)?,
            _ if level > self.limits.depth => return Err(super::too_deep(self.limits)),
            Value::List(items) => self.list(items, level)?,
            Value::Object(object) => self.object(object, level)?,
        }
        if self.text.len() >= PIECE { self.flush() } else { Ok(()) }
    }

    fn long_string(&mut self, text: &[u8]) -> Result<(), Error> {
        self.text.push(b'"');
        for piece in text.chunks(PIECE) {
            push_escaped(&mut self.text, piece);
            self.flush()?;
        }
        self.text.push(b'"');
        Ok(())
    }

    fn list(&mut self, items: super::List<'a>, level: usize) -> Result<(), Error> {
        self.text.push(b'[');
        for (index, item) in items.enumerate() {
            if index > 0 {
                self.text.push(b',');
            }
            self.value(item, level + 1)?;
        }
        self.text.push(b']');
        Ok(())
    }

    fn object(&mut self, object: Object<'a>, level: usize) -> Result<(), Error> {
        let first = self.members.len();
        self.members.extend(members(object));
        if let (Order::Sorted, Some(members)) = (self.order, self.members.get_mut(first..)) {
            sort(members);
        }
        self.text.push(b'{');
        let mut index = first;
        while let Some(&(key, value, position)) = self.members.get(index) {
            if index > first {
                self.text.push(b',');
            }
            self.note_position(position);
            push_quoted(&mut self.text, key);
            self.text.push(b':');
            self.value(value, level + 1)?;
            index += 1;
        }
        self.text.push(b'}');
        self.members.truncate(first);
        Ok(())
    }

    /// LEB128.
    fn note_position(&mut self, mut position: u32) {
        while position >= 0x80 {
            self.positions.push(position as u8 | 0x80);
            position >>= 7;
        }
        self.positions.push(position as u8);
    }
}

pub fn to_string(value: Value<'_>, order: Order, limits: &Limits) -> Result<String, Error> {
    let mut whole = Vec::new();
    let mut sink = |piece: &[u8]| whole.extend_from_slice(piece);
    let mut writer = Writer::new(order, limits, &mut sink);
    writer.args(value)?;
    writer.flush()?;
    String::from_utf8(whole).map_err(|_| Error::new(Code::InvalidAction, "args holds text that is not UTF-8"))
}

fn push_number(out: &mut Vec<u8>, number: f64) -> Result<(), Error> {
    let whole = number as i32;
    if f64::from(whole) == number {
        out.extend_from_slice(itoa::Buffer::new().format(whole).as_bytes());
    } else if number.is_finite() {
        out.extend_from_slice(ryu_js::Buffer::new().format_finite(number).as_bytes());
    } else {
        return Err(Error::new(Code::InvalidAction, "args holds a number that is not finite"));
    }
    Ok(())
}

/// Orders UTF-8 strings by their UTF-16 code units. That is byte order, except that U+E000..U+FFFF
/// (first byte EE or EF) comes after the supplementary planes (F0..F4).
fn utf16_order(a: &[u8], b: &[u8]) -> Ordering {
    let rank = |byte: u8| if byte & 0xfe == 0xee { byte + 0x10 } else { byte };
    match a.iter().zip(b).find(|(x, y)| x != y) {
        Some((x, y)) => rank(*x).cmp(&rank(*y)),
        None => a.len().cmp(&b.len()),
    }
}
