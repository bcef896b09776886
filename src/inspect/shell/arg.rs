//! What is known of a word once the shell has expanded it.

use wildmatch::WildMatchPattern;

/// Stand for any text and any one character. No script that is inspected holds them.
pub const ANY: char = '\0';
pub const ONE: char = '\u{1}';

/// One word that begins with neither a dash nor a slash.
pub const RELATIVE: &str = "_\0";

/// A home directory. Only its first character is sure, and the rest lets it be recognised.
pub const HOME: &str = "/home/\0";

#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Eq, Ord)]
pub enum Count {
    #[default]
    One,
    /// Several words, each of which fits the text: a glob or braces.
    Alike,
    /// Any words at all: an unknown value outside quotes.
    Arbitrary,
}

#[derive(Clone, Default, PartialEq)]
pub struct Arg {
    pub text: String,
    pub count: Count,
    /// It is the output of a command that counts.
    pub counted: bool,
}

pub fn fits(pattern: &str, text: &str) -> bool {
    WildMatchPattern::<ANY, ONE>::new(pattern).matches(text)
}

impl Arg {
    pub fn known(text: &str) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// One word of which only the start is known.
    pub fn starting(prefix: &str) -> Self {
        Self { text: format!("{prefix}{ANY}"), ..Self::default() }
    }

    /// The text before the first thing that is unknown.
    pub fn prefix(&self) -> &str {
        if self.count == Count::Arbitrary {
            ""
        } else {
            self.text.split([ANY, ONE]).next().unwrap_or_default()
        }
    }

    pub fn literal(&self) -> Option<&str> {
        (self.count == Count::One && !self.text.bytes().any(|byte| byte <= 1)).then_some(&self.text)
    }

    pub fn could_be(&self, word: &str) -> bool {
        self.literal()
            .map_or_else(|| self.count == Count::Arbitrary || fits(&self.text, word), |text| text == word)
    }

    /// Whether a word of it could be a path that begins with `start`.
    pub fn could_start(&self, start: &str) -> bool {
        let prefix = self.prefix();
        prefix.starts_with(start) || (self.literal().is_none() && start.starts_with(prefix))
    }

    pub fn could_be_flag(&self) -> bool {
        self.could_start("-") && self.literal() != Some("-")
    }

    /// Whether evaluating it as arithmetic can do no more than give a number.
    pub fn is_numeric(&self) -> bool {
        (self.counted && self.text == "\0")
            || self.text.bytes().all(|byte| byte.is_ascii_digit() || b"+-. ".contains(&byte))
    }

    pub fn is_number(&self) -> bool {
        !self.text.is_empty() && self.text.bytes().all(|byte| byte.is_ascii_digit())
    }
}
