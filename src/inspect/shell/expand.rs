//! Expanding a word as far as its value is known, and checking every command inside it.

use brush_parser::word::{TildeExpr, WordPiece, WordPieceWithSource};

use super::arg::{ANY, Arg, Count, HOME, ONE, RELATIVE};
use super::parse::{self, UNPARSED};
use super::script::Walk;
use super::substitutions::split;
use super::variables::is_name;
use super::{Checked, doubt, zsh};

/// Text outside quotes that is a pattern for the shell, marked until the word is whole.
const BRACE: char = '\u{2}';
const BRACKET: char = '\u{3}';

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// A word of a command, which the shell splits and globs.
    Word,
    /// An assignment, a here-string or an operand of `[[`, where it does neither.
    Value,
    Heredoc,
}

pub fn is_plain(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-_./=:,+%@^".contains(&byte)
}

/// Decodes the common escapes of `$'…'`.
fn ansi_c(text: &str, out: &mut String) -> Checked {
    // A NUL ends the string.
    let mut chars = if text == "\\0" { "" } else { text }.chars();
    while let Some(c) = chars.next() {
        out.push(match (c == '\\').then(|| chars.next()) {
            None => c,
            Some(Some('t')) => '\t',
            Some(Some('n')) => '\n',
            Some(Some('r')) => '\r',
            Some(Some(same @ ('\\' | '"'))) => same,
            Some(_) => return doubt("an escape in `$'…'` is not understood"),
        });
    }
    Ok(())
}

impl Walk<'_> {
    /// Expands the operand of `-n` or `-z`, which tells only whether a variable is set.
    pub(super) fn expand_tested(&mut self, raw: &str, place: Place) -> Checked<Arg> {
        let unquoted = raw.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        let inner =
            unquoted.or((place == Place::Value).then_some(raw)).and_then(|word| word.strip_prefix('$'));
        let name = inner.map(|inner| {
            inner
                .strip_prefix('{')
                .and_then(|rest| rest.strip_suffix(":-}").or(rest.strip_suffix('}')))
                .unwrap_or(inner)
        });
        if name.is_some_and(|name| is_name(name) && self.check_variable(name).is_err()) {
            self.exposure.tests_secret = true;
            return Ok(Arg::starting(""));
        }
        self.expand(raw, place)
    }

    pub(super) fn expand(&mut self, raw: &str, place: Place) -> Checked<Arg> {
        if raw.bytes().all(is_plain) {
            return Ok(Arg::known(raw));
        }
        if let Some(quoted) = raw
            .strip_prefix('\'')
            .and_then(|rest| rest.strip_suffix('\''))
            .filter(|text| place != Place::Heredoc && !text.contains('\''))
        {
            return Ok(Arg::known(quoted));
        }
        // Bash drops the backslashes of `C:\Users\me\.ssh`, and the shells of Windows do not.
        if place == Place::Word
            && (raw.get(1..3) == Some(":\\")
                || ["%", "~\\", ".\\", "..\\"].iter().any(|start| raw.starts_with(start)))
        {
            self.check_path(&Arg::known(raw))?;
        }
        let mut arg = Arg::default();
        self.pieces(
            raw,
            &parse::word(raw, place == Place::Heredoc)?,
            place == Place::Heredoc,
            place == Place::Word,
            &mut arg,
        )?;
        if arg.text.contains([BRACE, BRACKET]) {
            self.settle_patterns(&mut arg)?;
        }
        Ok(arg)
    }

    fn settle_patterns(&self, arg: &mut Arg) -> Checked {
        let as_text = |text: &str| text.replace(BRACE, "{").replace(BRACKET, "[");
        if let Some((before, rest)) = arg.text.split_once(BRACE)
            && let Some((inside, after)) =
                rest.rsplit_once('}').filter(|(inside, _)| inside.contains(',') || inside.contains(".."))
        {
            // Braces are expanded first, so they could put together the name of a variable.
            if arg.text.contains('$')
                || inside.contains(BRACE)
                || (inside.contains("..") && inside.contains(char::is_alphabetic))
            {
                return doubt("these braces are not understood");
            }
            for choice in inside.split(',') {
                self.check_path(&Arg::known(&[before, choice, after].concat().replace(BRACKET, "\0")))?;
            }
            let numbers = inside.split([',', '.']).all(|part| part.bytes().all(|byte| byte.is_ascii_digit()));
            let middle = if numbers && !inside.split(',').any(str::is_empty) { "0" } else { "\0" };
            *arg = Arg {
                text: [before, middle, after].concat(),
                count: arg.count.max(Count::Alike),
                counted: false,
            };
        }
        if let Some((before, (_, after))) =
            arg.text.split_once(BRACKET).and_then(|(before, rest)| Some((before, rest.rsplit_once(']')?)))
        {
            *arg = Arg {
                text: [before, "\0", after].concat(),
                count: arg.count.max(Count::Alike),
                counted: false,
            };
        }
        arg.text = as_text(&arg.text);
        Ok(())
    }

    /// `splits`: the shell splits and globs what these pieces give.
    fn pieces(
        &mut self,
        raw: &str,
        pieces: &[WordPieceWithSource],
        quoted: bool,
        splits: bool,
        arg: &mut Arg,
    ) -> Checked {
        for WordPieceWithSource { piece, start_index, end_index } in pieces {
            let source = raw.get(*start_index..*end_index).ok_or(UNPARSED)?;
            let value = match piece {
                WordPiece::Text(text) => {
                    push_text(text, raw.get(*end_index..).unwrap_or_default(), quoted, splits, arg)?;
                    continue;
                }
                WordPiece::SingleQuotedText(text) => {
                    arg.text.push_str(text);
                    continue;
                }
                WordPiece::EscapeSequence(text) => {
                    arg.text.extend(text.chars().skip(1).filter(|c| *c != '\n'));
                    continue;
                }
                WordPiece::AnsiCQuotedText(text) => {
                    ansi_c(text, &mut arg.text)?;
                    continue;
                }
                WordPiece::DoubleQuotedSequence(inner) => {
                    self.pieces(raw, inner, true, false, arg)?;
                    continue;
                }
                WordPiece::GettextDoubleQuotedSequence(_) => return doubt("`$\"…\"` is not understood"),
                WordPiece::TildeExpansion(tilde) => {
                    arg.text.push_str(match tilde {
                        TildeExpr::Home => HOME,
                        // With no such user it stays as it is, which is no flag either.
                        TildeExpr::UserHome(_) => HOME,
                        _ => "\0",
                    });
                    continue;
                }
                WordPiece::ParameterExpansion(_) => {
                    let value = self.parameter(source, splits)?;
                    let following = raw.get(*end_index..).unwrap_or_default();
                    let is_modified =
                        !source.starts_with("${") && zsh::check_after_parameter(source, following)?;
                    // A modifier can leave any part of the value, and only one that has a dash can give a flag.
                    let is_harmless = value.literal().is_some_and(|text| !text.contains('-'))
                        && !following.contains(['-', '$', '`']);
                    match (is_modified, is_harmless) {
                        (false, _) => value,
                        (true, true) => Arg { count: value.count, ..Arg::known(RELATIVE) },
                        (true, false) => split(Arg::starting(""), splits),
                    }
                }
                WordPiece::CommandSubstitution(script) => self.substitute(script, splits)?,
                WordPiece::BackquotedCommandSubstitution(_) => {
                    let script =
                        source.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')).ok_or(UNPARSED)?;
                    if script.contains('`')
                        || ["\\$", "\\\\", "\\\""].iter().any(|escape| script.contains(escape))
                    {
                        return doubt("an escape inside backquotes is not understood");
                    }
                    self.substitute(script, splits)?
                }
                WordPiece::ArithmeticExpression(expression) => {
                    self.arithmetic(&expression.value).map(|()| Arg::known("0"))?
                }
            };
            arg.text.push_str(if arg.text.is_empty() {
                &value.text
            } else {
                value.text.trim_start_matches(RELATIVE)
            });
            arg.text.extend(value.text.starts_with(RELATIVE).then_some(ANY));
            arg.count = arg.count.max(value.count);
            arg.counted = value.counted;
        }
        Ok(())
    }
}

/// The parser hands back as text whatever it cannot read, so text must hold nothing that bash would act on.
fn push_text(text: &str, following: &str, quoted: bool, globs: bool, arg: &mut Arg) -> Checked {
    let mut chars = text.chars().chain(following.chars().take(1)).peekable();
    for _ in text.chars() {
        let Some(c) = chars.next() else { break };
        let expands = |next: &char| {
            next.is_ascii_alphanumeric()
                || "({[_@*#?!$-".contains(*next)
                || (!quoted && "'\"".contains(*next))
        };
        if c == '`'
            || (c == '$' && chars.peek().is_some_and(expands))
            || (!quoted && " \t\n;&|<>()'\"\\".contains(c))
        {
            return doubt(UNPARSED);
        }
        if c == '$' {
            chars.peek().copied().map_or(Ok(()), zsh::check_after_dollar)?;
        }
        arg.text.push(match c {
            '*' | '?' if globs => {
                arg.count = arg.count.max(Count::Alike);
                if c == '*' { ANY } else { ONE }
            }
            '{' if globs => BRACE,
            '[' if globs => BRACKET,
            _ => c,
        });
    }
    Ok(())
}
