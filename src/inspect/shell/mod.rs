//! The shell inspector, for a bash or zsh script, or an argv list.
//!
//! A read writes no file, changes no state, uses no network and runs no arbitrary program. The script
//! is walked with what is known of each word, and whatever is not understood needs confirmation.

mod added;
mod arg;
mod argv;
mod environment;
mod expand;
mod parse;
mod places;
mod programs;
mod protected;
mod redirects;
mod script;
mod secrets;
mod substitutions;
mod survey;
mod table;
mod variables;
mod zsh;

use std::borrow::Cow;

use wildmatch::WildMatch;

use self::added::Added;
use self::arg::Arg;
pub use self::protected::{Protected, steps};
use self::script::Walk;
pub use self::survey::{Access, Survey};
use super::{Common, ShellSurveyor, ShellWalker, Surroundings};
use crate::Error;
use crate::args::{Object, Value};
use crate::fields::{FieldReader, FieldWriter};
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

/// Why a call needs confirmation; or else the place of the strictest added command that it uses, if any.
pub type Walked = Result<Option<usize>, String>;

/// The first byte of each record in a recipe.
const ARG: u8 = 0;
const READ_COMMAND: u8 = 1;
const ALLOWED_COMMAND: u8 = 2;
const TRUSTED: u8 = 3;
const PROTECTED: u8 = 4;
const SECRET_VARIABLE: u8 = 5;
const GATE_HOME: u8 = 6;

/// The shell inspector of one tool.
pub struct Shell {
    /// The options as bytes, from which another wasm module makes the same inspector.
    recipe: Vec<u8>,
    arg: String,
    added: Vec<Added>,
    trusted: Vec<WildMatch>,
    secret_variables: Vec<String>,
    /// The gate's own directory, in lower case.
    home: Option<String>,
    /// The paths that a read may not name.
    pub protected: Protected,
    /// What the tool's commands may reach in the sandbox.
    pub sandbox: Sandbox,
    /// The side module has none, since it is the one that surveys.
    surveyor: Option<ShellSurveyor>,
}

impl Shell {
    pub(crate) fn compile(path: &str, source: &Tool, surroundings: &Surroundings) -> Result<Self, Error> {
        let mut recipe = Vec::new();
        let mut record = |kind, text: &str| _ = FieldWriter(&mut recipe).bytes([kind]).text(Some(text));
        record(ARG, source.arg.as_deref().unwrap_or("command"));
        // Where several match, the stricter is found first.
        for (wanted, kind) in [(Loosened::Allow, ALLOWED_COMMAND), (Loosened::Read, READ_COMMAND)] {
            let commands = source.commands.iter().flatten();
            commands.filter(|(_, lane)| **lane == wanted).for_each(|(command, _)| record(kind, command));
        }
        source.trusted_directories.iter().flatten().for_each(|directory| record(TRUSTED, directory));
        source
            .protected_paths
            .iter()
            .flatten()
            .map(String::as_str)
            .chain(surroundings.home.as_deref())
            .for_each(|path| record(PROTECTED, path));
        surroundings.home.iter().for_each(|home| record(GATE_HOME, home));
        surroundings.secret_variables.iter().for_each(|name| record(SECRET_VARIABLE, name));
        Ok(Self {
            sandbox: source.sandbox.clone().unwrap_or_default(),
            surveyor: Some(surroundings.survey.clone()),
            ..Self::follow(path, &recipe)?
        })
    }

    fn follow(path: &str, recipe: &[u8]) -> Result<Self, Error> {
        let mut arg = "";
        let mut added = Vec::new();
        let mut trusted = Vec::new();
        let mut protected = Vec::new();
        let mut secret_variables = Vec::new();
        let mut home = None;
        let mut fields = FieldReader(recipe);
        while let Some((kind, text)) = fields.byte().zip(fields.text()) {
            match kind {
                ARG => arg = text,
                READ_COMMAND => added.push(Added::compile(path, text, Lane::Read)?),
                ALLOWED_COMMAND => added.push(Added::compile(path, text, Lane::Allow)?),
                TRUSTED => trusted.push(WildMatch::new(&places::join(".", text))),
                SECRET_VARIABLE => secret_variables.push(text.into()),
                GATE_HOME => home = Some(text.to_ascii_lowercase()),
                _ => protected.push(text),
            }
        }
        let protected = Protected::new(protected.into_iter())
            .map_err(|problem| invalid(&format!("{path}.protectedPaths"), problem))?;
        Ok(Self {
            recipe: recipe.into(),
            arg: arg.into(),
            added,
            trusted,
            secret_variables,
            home,
            protected,
            sandbox: Sandbox::default(),
            surveyor: None,
        })
    }

    /// The options as bytes, for [`Shell::from_recipe`].
    pub fn recipe(&self) -> &[u8] {
        &self.recipe
    }

    /// Makes the same inspector in another wasm module.
    pub fn from_recipe(recipe: &[u8]) -> Option<Self> {
        Self::follow("", recipe).ok()
    }

    pub(crate) fn inspect(&self, common: &Common, args: Object<'_>, walk: &ShellWalker) -> Ruling {
        let walked = common
            .check_args(args, &[&DIRECTORY_ARGS, &HARMLESS_ARGS])
            .and_then(|()| walk(self, args.members()));
        match walked.map(|index| index.map(|index| self.added.get(index))) {
            Ok(None) => common.rule(Lane::Read, "every command only reads"),
            Ok(Some(Some(added))) => added.ruling.clone(),
            Ok(Some(None)) => common.ask(NOT_A_READ),
            Err(why) => common.ask(&why),
        }
    }

    pub(crate) fn survey(&self, command: &[String]) -> Option<Survey> {
        self.surveyor.as_ref()?(command)
    }

    /// Whether a path or a glob names a protected path.
    pub(crate) fn matches_protected(&self, glob: &str) -> bool {
        Walk::new(self).matches_protected(&Arg::known(glob))
    }

    /// Whether a directory is a home, or another that holds protected paths.
    pub(crate) fn holds_secrets(&self, directory: &str) -> bool {
        Walk::new(self).holds_secrets(&Arg::known(directory))
    }

    /// `members`: the tape of the members of a call's arguments.
    pub fn walk(&self, members: &[u8]) -> Walked {
        let mut walk = Walk::new(self);
        self.check(&mut walk, Object::from_members(members))?;
        walk.exposure.check()?;
        Ok(walk.added)
    }

    fn check(&self, walk: &mut Walk<'_>, args: Object<'_>) -> Checked {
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
        match args.get(&self.arg) {
            Some(Value::List(words)) if words.count() <= parse::MOST_TOKENS => {
                walk.run(&words.map(word).collect::<Checked<Vec<_>>>()?)
            }
            Some(script @ Value::String(_)) => walk.script(script.as_str().unwrap_or("\0")),
            _ => doubt(format!("`{}` is not a command", self.arg)),
        }
    }
}
