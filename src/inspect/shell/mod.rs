//! The shell inspector, for a bash script or an argv list.
//!
//! A read writes no file, changes no state, uses no network and runs no arbitrary program. The script
//! is walked with what is known of each word, and whatever is not understood needs confirmation.

mod arg;
mod argv;
mod expand;
mod parse;
mod places;
mod programs;
mod script;
mod table;
mod variables;

use std::borrow::Cow;

use wildmatch::WildMatch;

use self::arg::Arg;
pub use self::places::Protected;
use self::script::Walk;
use super::Common;
use crate::Error;
use crate::args::{Object, Value};
use crate::escape::member_path;
use crate::policy::source::{Loosened, Sandbox, Tool};
use crate::policy::{Lane, Ruling, invalid};

/// Why a script is not shown to be a read.
type Doubt = Cow<'static, str>;
type Checked<T = ()> = Result<T, Doubt>;

fn doubt<T>(why: impl Into<Doubt>) -> Checked<T> {
    Err(why.into())
}

const NOT_A_READ: &str = "is not known to only read";

fn unlisted(command: &str) -> Doubt {
    format!("{} {NOT_A_READ}", super::code(command)).into()
}

const DIRECTORY_ARGS: [&str; 2] = ["cwd", "workdir"];
const HARMLESS_ARGS: [&str; 3] = ["description", "timeout", "timeout_ms"];

/// A command that the policy adds.
struct Added {
    words: Vec<WildMatch>,
    /// It ends in `*`, so any arguments may follow.
    open: bool,
    ruling: Ruling,
}

impl Added {
    fn matches(&self, args: &[Arg]) -> bool {
        // Only that last `*` can stand for a flag, or for a word that is not known.
        let fits = |(word, arg): (&WildMatch, &Arg)| {
            arg.literal().is_some_and(|text| {
                word.matches(text) && (!text.starts_with('-') || word.pattern().starts_with('-'))
            })
        };
        (args.len() == self.words.len() || (self.open && args.len() > self.words.len()))
            && self.words.iter().zip(args).all(fits)
    }
}

pub struct Shell {
    common: Common,
    added: Vec<Added>,
    trusted: Vec<WildMatch>,
    pub protected: Protected,
    pub sandbox: Sandbox,
}

impl Shell {
    pub(crate) fn compile(
        path: &str,
        source: &Tool,
        common: Common,
        home: Option<&str>,
    ) -> Result<Self, Error> {
        let mut added = Vec::new();
        for (command, lane) in source.commands.iter().flatten() {
            let rule = member_path(&format!("{path}.commands"), command);
            let mut words: Vec<_> = command.split_whitespace().collect();
            let open = words.pop_if(|last| *last == "*").is_some();
            if words.first().is_none_or(|name| name.contains(['*', '?']))
                || command.contains(['\'', '"', '\\', ';', '|', '&', '>', '<', '$'])
            {
                return Err(invalid(
                    &rule,
                    "expected a command's name and plain words, such as \"npm test *\"",
                ));
            }
            let lane = if *lane == Loosened::Read { Lane::Read } else { Lane::Allow };
            added.push(Added {
                words: words.into_iter().map(WildMatch::new).collect(),
                open,
                ruling: Ruling::new(lane, &rule, None),
            });
        }
        // Where several match, the stricter is found first.
        added.sort_by_key(|added| added.ruling.lane == Lane::Read);
        let trusted = source.trusted_directories.iter().flatten();
        Ok(Self {
            common,
            added,
            trusted: trusted.map(|directory| WildMatch::new(&places::join(".", directory))).collect(),
            protected: Protected::new(
                source.protected_paths.iter().flatten().map(String::as_str).chain(home),
            )
            .map_err(|problem| invalid(&format!("{path}.protectedPaths"), problem))?,
            sandbox: source.sandbox.clone().unwrap_or_default(),
        })
    }

    pub(crate) fn inspect(&self, args: Object<'_>) -> Ruling {
        let mut walk = Walk::new(self);
        match self.walk(&mut walk, args) {
            Ok(()) => walk
                .added
                .map_or_else(|| self.common.rule(Lane::Read, "every command only reads"), Ruling::clone),
            Err(why) => self.common.ask(&why),
        }
    }

    fn walk(&self, walk: &mut Walk<'_>, args: Object<'_>) -> Checked {
        self.common.check_args(args, &[&DIRECTORY_ARGS, &HARMLESS_ARGS])?;
        let word = |value: Value<'_>| {
            parse::check_text(value.as_str().ok_or("a word of the command is not a string")?).map(Arg::known)
        };
        for directory in DIRECTORY_ARGS
            .iter()
            .filter_map(|name| args.get(name))
            .filter(|value| !matches!(value, Value::Null))
        {
            let directory = word(directory)?;
            walk.check_path(&directory)?;
            walk.move_to(&directory);
        }
        match args.get(&self.common.arg) {
            Some(Value::List(words)) if words.count() <= parse::MOST_TOKENS => {
                walk.run(&words.map(word).collect::<Checked<Vec<_>>>()?)
            }
            Some(script @ Value::String(_)) => walk.script(script.as_str().unwrap_or("\0")),
            _ => doubt(format!("`{}` is not a command", self.common.arg)),
        }
    }
}
