//! The values of `$name`, `${…}` and `$(…)`.

use brush_parser::ast::{Command, CommandPrefixOrSuffixItem as Item, IoFileRedirectKind, IoRedirect};

use super::arg::{Arg, Count, HOME};
use super::environment::leading_name;
use super::expand::is_plain;
use super::parse::{self, UNPARSED};
use super::script::Walk;
use super::variables::is_name;
use super::{Checked, doubt, zsh};

/// Values can double with each assignment. A longer one is taken as unknown.
const LONGEST_VALUE: usize = 256;

impl Walk<'_> {
    fn working_directory(&self, splits: bool) -> Arg {
        if self.has_moved() { split(Arg::starting("/"), splits) } else { Arg::starting("/") }
    }

    pub(super) fn substitute(&mut self, script: &str, splits: bool) -> Checked<Arg> {
        // With these, parsers differ on where a substitution ends.
        let has_comment = script
            .split([' ', '\t', '\n', ';', '|', '&', '(', ')', '<', '>'])
            .any(|word| word.starts_with('#') || word == "case");
        if has_comment || script.replace("<<<", "").contains("<<") || script.starts_with('(') {
            return doubt("a comment, `case` or heredoc inside a substitution is not understood");
        }
        self.subshell(|walk| walk.script(script))?;
        let counts = script.strip_prefix("seq ").is_some_and(|rest| {
            rest.contains(|c| c != ' ') && rest.bytes().all(|b| b.is_ascii_digit() || b == b' ')
        });
        Ok(match script {
            "pwd" => self.working_directory(splits),
            // Numbers, as a loop needs to know; but perhaps none, which would shift a command's words.
            _ if counts && splits => Arg { count: Count::Arbitrary, ..Arg::known("0") },
            _ if script.contains("wc ") && ends_in_count(script) => {
                split(Arg { counted: true, ..Arg::starting("") }, splits)
            }
            _ => split(Arg::starting(""), splits),
        })
    }

    /// `source` is `$name` or `${…}`.
    pub(super) fn parameter(&mut self, source: &str, splits: bool) -> Checked<Arg> {
        let inner = source
            .strip_prefix("${")
            .and_then(|rest| rest.strip_suffix('}'))
            .or(source.strip_prefix('$'))
            .ok_or(UNPARSED)?;
        if matches!(inner, "#" | "?" | "$" | "RANDOM" | "UID") || inner.strip_prefix('#').is_some_and(is_name)
        {
            return Ok(Arg::known("0"));
        }
        let length = inner.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
        let (name, operation) =
            inner.split_at_checked(if inner.starts_with(['@', '*']) { 1 } else { length }).ok_or(UNPARSED)?;
        // `${NAME:+text}` shows only whether it is set.
        if self.value_of(name).is_none() && !operation.trim_start_matches(':').starts_with('+') {
            self.check_variable(name)?;
        }
        for (at, _) in operation.match_indices('$') {
            let inner = operation.get(at + 1..).unwrap_or_default();
            let name =
                inner.get(..1).filter(|sign| "#?$!*-".contains(sign)).unwrap_or_else(|| leading_name(inner));
            let following = inner.get(name.len()..).unwrap_or_default();
            self.check_variable(name)?;
            following.chars().take(name.is_empty().into()).try_for_each(zsh::check_after_dollar)?;
            zsh::check_after_parameter(&format!("${name}"), following)?;
        }
        let subscript = ["[@]", "[*]"].iter().find_map(|all| operation.strip_prefix(all));
        let understood = match subscript.unwrap_or(operation) {
            _ if name.is_empty() => false,
            "" => true,
            // The text after an operator is itself expanded, by quoting rules of its own.
            rest if rest.contains(['`', '\'', '"', '(', '{', '}', '\n', '@'])
                || rest.contains("$[")
                || rest.ends_with('\\') =>
            {
                false
            }
            rest if rest.starts_with(['#', '%', '/', '^', ','])
                || rest.strip_prefix(':').unwrap_or(rest).starts_with(['-', '+', '?']) =>
            {
                self.check_path(&Arg::known(rest.trim_start_matches([':', '-', '+']))).map(|()| true)?
            }
            rest if rest.starts_with(':') && !rest.contains('=') => self.arithmetic(rest).map(|()| true)?,
            rest => rest
                .strip_prefix('[')
                .and_then(|rest| rest.strip_suffix(']'))
                .is_some_and(|index| self.arithmetic(index).is_ok()),
        };
        if !understood {
            return doubt("a `${…}` expansion may run a command or set a variable");
        }
        Ok(match (name, self.value_of(name).filter(|value| value.text.len() <= LONGEST_VALUE)) {
            _ if name == "@" || subscript.is_some() => split(Arg::starting(""), true),
            _ if !operation.is_empty() => split(Arg::starting(""), splits),
            ("HOME" | "USERPROFILE", None) => Arg::known(HOME),
            ("PWD", _) => self.working_directory(splits),
            (_, value) => split(value.cloned().unwrap_or_else(|| Arg::starting("")), splits),
        })
    }
}

/// Whether a script is one pipeline that ends in `wc` of its input, and so prints only numbers.
fn ends_in_count(script: &str) -> bool {
    let Ok(program) = parse::script(script) else { return false };
    let [list] = program.complete_commands.as_slice() else { return false };
    let [item] = list.0.as_slice() else { return false };
    let Some(Command::Simple(last)) = item.0.first.seq.last() else { return false };
    let only_counts = |item: &Item| match item {
        Item::Word(word) => matches!(word.value.as_str(), "-c" | "-l" | "-m" | "-w"),
        other => matches!(other, Item::IoRedirect(IoRedirect::File(None, IoFileRedirectKind::Read, _))),
    };
    item.0.additional.is_empty()
        && last.prefix.is_none()
        && last.word_or_name.as_ref().is_some_and(|name| name.value == "wc")
        && last.suffix.iter().flat_map(|items| &items.0).all(only_counts)
}

/// Outside quotes a value becomes any number of words, unless it is known to be one plain word.
pub fn split(value: Arg, splits: bool) -> Arg {
    let one_word = !value.text.is_empty() && value.text.bytes().all(is_plain);
    Arg { count: if splits && !one_word { Count::Arbitrary } else { Count::One }, ..value }
}
