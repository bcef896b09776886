//! A JSON value as a flat run of tagged, length-prefixed bytes (see `docs/formats.md`).
//!
//! A host can write a tape several times faster than JSON text, and the core reads it in place:
//! strings need no unescaping, and a container is skipped in one step.

use crate::fields::{split_long, split_sized};

pub const NULL: u8 = 0;
pub const FALSE: u8 = 1;
pub const TRUE: u8 = 2;
pub const INTEGER: u8 = 3;
pub const DOUBLE: u8 = 4;
pub const STRING: u8 = 5;
pub const LIST: u8 = 6;
pub const OBJECT: u8 = 7;

#[derive(Clone, Copy, Debug)]
pub enum Value<'a> {
    Null,
    Bool(bool),
    Number(f64),
    String(&'a [u8]),
    List(List<'a>),
    Object(Object<'a>),
}

impl<'a> Value<'a> {
    /// The first value on `tape`, and what follows it.
    #[inline(always)]
    pub fn split(tape: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let (&tag, rest) = tape.split_first()?;
        match tag {
            NULL => Some((Self::Null, rest)),
            FALSE | TRUE => Some((Self::Bool(tag == TRUE), rest)),
            INTEGER => {
                rest.split_first_chunk().map(|(n, rest)| (Self::Number(i32::from_le_bytes(*n).into()), rest))
            }
            DOUBLE => rest.split_first_chunk().map(|(n, rest)| (Self::Number(f64::from_le_bytes(*n)), rest)),
            STRING => split_sized(rest).map(|(text, rest)| (Self::String(text), rest)),
            LIST => split_long(rest).map(|(items, rest)| (Self::List(List(items)), rest)),
            OBJECT => split_long(rest).map(|(members, rest)| (Self::Object(Object(members)), rest)),
            _ => None,
        }
    }

    pub fn as_str(self) -> Option<&'a str> {
        match self {
            Self::String(bytes) => str::from_utf8(bytes).ok(),
            _ => None,
        }
    }

    pub fn as_object(self) -> Option<Object<'a>> {
        match self {
            Self::Object(object) => Some(object),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct List<'a>(&'a [u8]);

impl<'a> Iterator for List<'a> {
    type Item = Value<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Value<'a>> {
        let (item, rest) = Value::split(self.0)?;
        self.0 = rest;
        Some(item)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Object<'a>(&'a [u8]);

impl<'a> Object<'a> {
    pub fn from_members(members: &'a [u8]) -> Self {
        Self(members)
    }

    pub fn members(self) -> &'a [u8] {
        self.0
    }

    pub fn get(mut self, name: &str) -> Option<Value<'a>> {
        self.find(|(key, _)| *key == name.as_bytes()).map(|(_, value)| value)
    }
}

impl<'a> Iterator for Object<'a> {
    type Item = (&'a [u8], Value<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (key, rest) = split_sized(self.0)?;
        let (value, rest) = Value::split(rest)?;
        self.0 = rest;
        Some((key, value))
    }
}
