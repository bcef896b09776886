//! JSON text to a tape, refusing what two parsers could read differently.

use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use super::{Limits, Object, Value, canonical, tape};
use crate::args::escape::{excerpt, member_path};
use crate::fields::{push_sized, split_sized};
use crate::{Code, Error};

/// Doubles hold every integer below this.
const EXACT_INTEGERS: f64 = 9_007_199_254_740_992.0;

/// Refuses a repeated key, an integer that a double would change, and text beyond `limits`.
pub fn to_tape(text: &str, limits: &Limits) -> Result<Vec<u8>, Error> {
    if text.len() > limits.bytes {
        return Err(super::too_many_bytes(limits));
    }
    let mut builder = Builder {
        tape: Vec::with_capacity(text.len()),
        limits,
        depth: 0,
        literals: NumberLiterals { rest: text, passed: 0 },
        path: Vec::new(),
    };
    let mut parser = serde_json::Deserializer::from_str(text);
    parser.disable_recursion_limit();
    match builder.deserialize(&mut parser).and_then(|()| parser.end()) {
        Ok(()) => Ok(builder.tape),
        Err(_) if builder.depth > limits.depth => Err(super::too_deep(limits)),
        Err(cause) => {
            let path: String = builder.path.into_iter().rev().collect();
            let kind = if cause.is_data() { "" } else { "is not valid JSON: " };
            Err(Error::new(Code::InvalidAction, format!("args{path} {kind}{cause}")))
        }
    }
}

fn repeated_key(object: Object<'_>) -> Option<&[u8]> {
    // Keys that differ in length or in a first or last byte need no sorting, and in most objects all do.
    let mut seen = [0u64; 4];
    let may_repeat = object.into_iter().any(|(key, _)| {
        let end = |byte: Option<&u8>| usize::from(byte.copied().unwrap_or(0));
        let mark = key.len() % 256 * 31 + end(key.first()) * 7 + end(key.last());
        let bit = 1 << (mark % 64);
        seen.get_mut(mark / 64 % 4).is_none_or(|word| std::mem::replace(word, *word | bit) & bit != 0)
    });
    let mut sorted: Vec<_> = may_repeat.then(|| canonical::members(object).collect())?;
    canonical::sort(&mut sorted);
    sorted.iter().zip(sorted.iter().skip(1)).find(|(a, b)| a.0 == b.0).map(|((key, ..), _)| *key)
}

/// The spelling of each number, which the parser does not keep. The text is scanned only as far as
/// a number whose spelling matters.
struct NumberLiterals<'t> {
    rest: &'t str,
    /// Numbers that were parsed and not scanned yet.
    passed: usize,
}

impl<'t> NumberLiterals<'t> {
    fn scan(&mut self) -> Option<&'t str> {
        let (mut in_string, mut escaped) = (false, false);
        let start = self.rest.bytes().position(|byte| {
            in_string ^= byte == b'"' && !escaped;
            escaped = byte == b'\\' && !escaped;
            !in_string && (byte == b'-' || byte.is_ascii_digit())
        })?;
        let from = self.rest.get(start..)?;
        let length = from.bytes().take_while(|b| b.is_ascii_digit() || b"+-.eE".contains(b)).count();
        let literal;
        (literal, self.rest) = from.split_at_checked(length)?;
        Some(literal)
    }

    /// Takes the next number, and says whether it is an integer that its double spells otherwise.
    fn changes(&mut self, number: f64) -> bool {
        self.passed += 1;
        if number.abs() < EXACT_INTEGERS {
            return false;
        }
        let mut literal = None;
        for _ in 0..std::mem::take(&mut self.passed) {
            literal = self.scan();
        }
        literal.is_none_or(|text| {
            !text.contains(['.', 'e', 'E']) && text != ryu_js::Buffer::new().format(number)
        })
    }
}

struct Builder<'t> {
    tape: Vec<u8>,
    limits: &'t Limits,
    depth: usize,
    literals: NumberLiterals<'t>,
    /// Where parsing failed, innermost step first.
    path: Vec<String>,
}

impl Builder<'_> {
    /// Writes a container around whatever `fill` writes, and gives it back as a value.
    fn container<E: de::Error>(
        &mut self,
        tag: u8,
        fill: impl FnOnce(&mut Self) -> Result<(), E>,
    ) -> Result<Option<Value<'_>>, E> {
        self.depth += 1;
        if self.depth > self.limits.depth {
            return Err(E::custom("is too deep"));
        }
        let start = self.tape.len();
        self.tape.extend_from_slice(&[tag, 0, 0, 0, 0]);
        fill(self)?;
        self.depth -= 1;
        let Some([_, a, b, c, d, content @ ..]) = self.tape.get_mut(start..) else { return Ok(None) };
        [*a, *b, *c, *d] = (content.len() as u32).to_le_bytes();
        Ok(self.tape.get(start..).and_then(Value::split).map(|(value, _)| value))
    }
}

/// Writes a key straight to the tape, and gives its place.
struct Key<'t>(&'t mut Vec<u8>);

impl<'de> DeserializeSeed<'de> for Key<'_> {
    type Value = usize;

    fn deserialize<D: de::Deserializer<'de>>(self, parser: D) -> Result<usize, D::Error> {
        parser.deserialize_str(self)
    }
}

impl Visitor<'_> for Key<'_> {
    type Value = usize;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E>(self, key: &str) -> Result<usize, E> {
        let at = self.0.len();
        push_sized(self.0, key.as_bytes());
        Ok(at)
    }
}

impl<'de> DeserializeSeed<'de> for &mut Builder<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Builder<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.tape.push(tape::NULL);
        Ok(())
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.tape.push(if value { tape::TRUE } else { tape::FALSE });
        Ok(())
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<(), E> {
        self.visit_f64(number as f64)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<(), E> {
        self.visit_f64(number as f64)
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<(), E> {
        if self.literals.changes(number) {
            return Err(E::custom("is an integer that a double cannot hold; pass it as a string"));
        }
        self.tape.push(tape::DOUBLE);
        self.tape.extend_from_slice(&number.to_le_bytes());
        Ok(())
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.tape.push(tape::STRING);
        push_sized(&mut self.tape, text.as_bytes());
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let fill = |this: &mut Builder<'_>| {
            let mut index = 0;
            while items
                .next_element_seed(&mut *this)
                .inspect_err(|_| this.path.push(format!("[{index}]")))?
                .is_some()
            {
                index += 1;
            }
            Ok(())
        };
        self.container(tape::LIST, fill).map(drop)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        let fill = |this: &mut Builder<'_>| {
            while let Some(key_at) = members.next_key_seed(Key(&mut this.tape))? {
                members.next_value_seed(&mut *this).inspect_err(|_| {
                    let (key, _) = this.tape.get(key_at..).and_then(split_sized).unwrap_or_default();
                    this.path.push(member_path("", &String::from_utf8_lossy(key)));
                })?;
            }
            Ok::<_, A::Error>(())
        };
        let object = self.container(tape::OBJECT, fill)?.and_then(Value::as_object);
        match repeated_key(object.unwrap_or_default()) {
            Some(key) => {
                let key = excerpt(&String::from_utf8_lossy(key));
                Err(de::Error::custom(format!("has the key {key} twice; pass it once")))
            }
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn problem(text: &str) -> String {
        to_tape(text, &Limits::default()).err().map(|error| error.message).unwrap_or_default()
    }

    #[test]
    fn what_parsers_read_differently_is_refused_with_its_path() {
        assert!(problem(r#"{"a":[{"b":1,"b":2}]}"#).starts_with("args.a[0] has the key \"b\" twice"));
        assert!(problem(r#"{"a":"1","b":9007199254740993}"#).starts_with("args.b is an integer"));
        assert_eq!(problem("[9007199254740992, 1e300]"), "");
    }
}
