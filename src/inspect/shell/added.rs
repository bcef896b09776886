//! The commands that a policy adds.

use percent_encoding::percent_decode_str;
use wildmatch::WildMatch;

use super::arg::Arg;
use crate::Error;
use crate::args::escape::member_path;
use crate::policy::{Lane, Ruling, invalid};

/// A pattern such as `npm test *`, and its lane.
pub struct Added {
    words: Vec<WildMatch>,
    /// It ends in `*`, so any arguments may follow.
    open: bool,
    pub ruling: Ruling,
}

/// How many steps of a word are `..`, in any spelling that a program may resolve.
pub fn steps_up(word: &str) -> usize {
    let decoded = percent_decode_str(word).decode_utf8_lossy();
    let steps = decoded.split(['/', '\\', '=', ':', ',', ';', '{', '}', '@', ' ']);
    steps.filter(|step| *step == "..").count()
}

/// A glob such as `scripts/*` or `*.js` names a place, which its wildcards may not lead out of.
fn stays_within(pattern: &str, word: &str) -> bool {
    let is_rooted = word.starts_with(['/', '\\', '~']) || word.contains(":/") || word.contains(":\\");
    pattern == "*" || (steps_up(word) <= steps_up(pattern) && !(is_rooted && pattern.starts_with(['*', '?'])))
}

impl Added {
    pub fn compile(path: &str, command: &str, lane: Lane) -> Result<Self, Error> {
        let rule = member_path(&format!("{path}.commands"), command);
        let mut words: Vec<_> = command.split_whitespace().collect();
        let open = words.pop_if(|last| *last == "*").is_some();
        if words.first().is_none_or(|name| name.contains(['*', '?']))
            || command.contains(['\'', '"', '\\', ';', '|', '&', '>', '<', '$'])
        {
            return Err(invalid(&rule, "expected a command's name and plain words, such as \"npm test *\""));
        }
        Ok(Self {
            words: words.into_iter().map(WildMatch::new).collect(),
            open,
            ruling: Ruling::new(lane, &rule, None),
        })
    }

    pub fn matches(&self, args: &[Arg]) -> bool {
        // Only that last `*` can stand for a flag, or for a word that is not known.
        let fits = |(word, arg): (&WildMatch, &Arg)| {
            arg.literal().is_some_and(|text| {
                word.matches(text)
                    && (!text.starts_with('-') || word.pattern().starts_with('-'))
                    && stays_within(&word.pattern(), text)
            })
        };
        (args.len() == self.words.len() || (self.open && args.len() > self.words.len()))
            && self.words.iter().zip(args).all(fits)
    }
}
