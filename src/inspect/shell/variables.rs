//! Shell variables: which may be set, what they are known to hold, and arithmetic on them.

use super::arg::Arg;
use super::script::Walk;
use super::{Checked, doubt, zsh};
use crate::inspect::code;

const MOST_KNOWN_VALUES: usize = 16;

pub const NOT_A_NUMBER: &str = "arithmetic on a value that is not known to be a number can run commands";

/// Variables that the shell reads, or that a program may have been handed in its environment.
const POWERFUL: &str = "IFS ENV PS0 PS1 PS2 PS3 PS4 PWD OLDPWD SHELL SHELLOPTS RANDOM SRANDOM SECONDS LINENO OPTIND HISTCMD \
    PIPESTATUS DIRSTACK GROUPS FUNCNAME UID EUID PPID TAPE GZIP BZIP BZIP2 UNZIP ZIPINFO MAGIC VISUAL TMP TEMP TMPDIR TMOUT FUNCNEST MORE";
const POWERFUL_STARTS: &str = "BASH LD_ DYLD_ GIT LESS MAN PYTHON PIP NODE NPM npm_ PERL RUBY RUST CARGO XDG_ XZ ZSTD GO JAVA _ HIST PROMPT POSIX GLOB EXEC MAIL COMP AWK GAWK GREP TAR_ CONFIRMGATE ZSH_ dis_ zsh_";
const POWERFUL_ENDS: &str = "PATH HOME PAGER EDITOR OPT OPTS OPTIONS CONFIG ENV PREFIX PROGRAM _functions";

/// Variables that only change how a program presents its output.
const PRESENTATION: &str = "LANG LANGUAGE TZ TERM COLUMNS LINES NO_COLOR FORCE_COLOR CLICOLOR CI GIT_OPTIONAL_LOCKS GIT_TERMINAL_PROMPT";

fn listed(list: &str, test: impl Fn(&str) -> bool) -> bool {
    list.split_whitespace().any(test)
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
}

/// Checks a variable that a command gets in its environment.
pub fn check_exported(name: &str, value: &Arg) -> Checked {
    let is_pager = matches!(name, "PAGER" | "GIT_PAGER") && matches!(value.literal(), Some("" | "cat"));
    let is_plain = value.literal().is_some_and(|text| !text.starts_with(['/', '.']) && !text.contains(".."))
        // zsh evaluates these two as arithmetic.
        && (value.is_numeric() || !matches!(name, "COLUMNS" | "LINES"));
    if is_pager
        || (is_plain
            && is_name(name)
            && (name.starts_with("LC_") || listed(PRESENTATION, |known| known == name)))
    {
        return Ok(());
    }
    doubt(format!("setting {} may change what a program runs", code(name)))
}

impl Walk<'_> {
    pub(super) fn value_of(&self, name: &str) -> Option<&Arg> {
        self.state.values.iter().find(|(known, _)| known == name).map(|(_, value)| value)
    }

    /// Sets a shell variable, to a value that is unknown if `None`.
    pub(super) fn assign(&mut self, name: &str, value: Option<Arg>) -> Checked {
        let powerful = listed(POWERFUL, |known| known == name)
            || listed(zsh::POWERFUL, |known| known == name)
            || (name != "_" && listed(POWERFUL_STARTS, |start| name.starts_with(start)))
            || listed(POWERFUL_ENDS, |end| name.ends_with(end));
        if !is_name(name) || powerful {
            return doubt(format!("setting {} may change what the shell runs", code(name)));
        }
        if !value.as_ref().is_some_and(Arg::is_numeric) {
            self.given_text.insert(name.into());
        }
        self.check_counter(name)?;
        // All numbers are alike to us, so a counter stays known through a loop.
        let value = value.map(|value| if value.is_number() { Arg::known("0") } else { value });
        if self.value_of(name).is_some_and(|known| Some(known) != value.as_ref())
            && !self.state.changed.iter().any(|known| known == name)
        {
            self.state.changed.push(name.into());
        }
        let values = &mut self.state.values;
        values.retain(|(known, _)| known != name);
        // Bash itself sets `_` after every command.
        values.extend(
            value
                .filter(|_| {
                    name != "_" && !zsh::SET_BY_MATCHING.contains(&name) && values.len() < MOST_KNOWN_VALUES
                })
                .map(|value| (name.into(), value)),
        );
        Ok(())
    }

    /// zsh makes the counter of `for ((…))` an integer, and evaluates whatever it is given later.
    pub(super) fn check_counter(&self, name: &str) -> Checked {
        if self.counters.contains(name) && self.given_text.contains(name) {
            doubt(NOT_A_NUMBER)
        } else {
            Ok(())
        }
    }

    /// Bash evaluates a variable in arithmetic as an expression, whose subscripts can run commands.
    /// So every variable in it must be known to hold a number, and it then keeps holding one.
    pub(super) fn arithmetic(&self, expression: &str) -> Checked {
        let expression = expression.replace("$#", "0").replace("$?", "0");
        let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let is_number = |word: &str| {
            word.is_empty()
                || word.starts_with(|c: char| c.is_ascii_digit())
                || word == "RANDOM"
                || self.value_of(word).is_some_and(Arg::is_number)
        };
        // `$` is allowed only before a whole name, so that no name is put together from parts.
        let plain_dollars = expression.match_indices('$').all(|(at, _)| {
            let (before, after) = expression.split_at_checked(at).unwrap_or_default();
            !before.ends_with(is_word)
                && after.get(1..).is_some_and(|name| name.starts_with(|c: char| c.is_ascii_alphabetic()))
        });
        let operators = expression.chars().all(|c| is_word(c) || " \t\n+-*/%()<>=!&|^~?:,$".contains(c));
        // With a `)` too early, bash runs the text as commands.
        let depth = expression
            .chars()
            .try_fold(0_u32, |depth, c| (depth + u32::from(c == '(')).checked_sub((c == ')').into()));
        if depth == Some(0) && operators && plain_dollars && expression.split(|c| !is_word(c)).all(is_number)
        {
            return Ok(());
        }
        doubt(NOT_A_NUMBER)
    }
}
