//! The short forms of a policy, read so that an error still names its full path.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{self, Deserialize, Deserializer, MapAccess, Visitor};

/// A word such as `"confirm"`, or the full object.
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(untagged, inline))]
pub enum WordOr<Word, Full> {
    /// The short form.
    Word(Word),
    /// The long form.
    Full(Full),
}

impl<Word, Full> WordOr<Word, Full> {
    /// The object, if it is one.
    pub fn full(&self) -> Option<&Full> {
        if let Self::Full(full) = self { Some(full) } else { None }
    }
}

/// A word that can stand for an object.
pub trait Keyword {
    /// An object that could stand in its place, for an error.
    const EXAMPLE: &str;
}

impl<'de, Word: Keyword + Deserialize<'de>, Full: Deserialize<'de>> Deserialize<'de> for WordOr<Word, Full> {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        source.deserialize_any(WordOrVisitor(PhantomData))
    }
}

struct WordOrVisitor<Word, Full>(PhantomData<(Word, Full)>);

impl<'de, Word: Keyword + Deserialize<'de>, Full: Deserialize<'de>> Visitor<'de>
    for WordOrVisitor<Word, Full>
{
    type Value = WordOr<Word, Full>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a keyword or an object")
    }

    fn visit_str<E: de::Error>(self, word: &str) -> Result<Self::Value, E> {
        let parsed = Word::deserialize(StrDeserializer::<E>::new(word));
        parsed
            .map(WordOr::Word)
            .map_err(|cause| E::custom(format!("{cause}, or an object such as {}", Word::EXAMPLE)))
    }

    fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<Self::Value, A::Error> {
        Full::deserialize(MapAccessDeserializer::new(members)).map(WordOr::Full)
    }
}

/// A string, or a list of them.
#[derive(serde::Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[serde(untagged, expecting = "expected a string or a list of strings")]
pub enum OneOrMany {
    /// One string.
    One(String),
    /// A list of strings.
    Many(Vec<String>),
}

impl OneOrMany {
    /// Either form as a list.
    pub fn as_slice(&self) -> &[String] {
        match self {
            Self::One(one) => std::slice::from_ref(one),
            Self::Many(many) => many,
        }
    }
}

/// Refuses null where leaving the key out would loosen the policy: `max: undefined` is a mistake.
pub fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(source: D) -> Result<Option<T>, D::Error> {
    T::deserialize(source).map(Some)
}

impl Keyword for crate::Lane {
    const EXAMPLE: &str = "{ lane, rules }";
}

impl Keyword for crate::Any {
    const EXAMPLE: &str = "{ equals: VALUE }";
}
