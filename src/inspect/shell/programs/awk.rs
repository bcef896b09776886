//! awk programs. Only `system`, pipes, redirections, `getline <` and gawk's `@` reach outside.

use crate::inspect::shell::arg::Arg;
use crate::inspect::shell::argv::Call;
use crate::inspect::shell::script::Walk;
use crate::inspect::shell::{Checked, doubt};

/// Names through which a program can run a command, or open a file that we have not seen.
const POWERFUL: [&str; 4] = ["system", "ARGV", "SYMTAB", "extension"];
/// After these, a slash begins a regular expression. After any other name it divides.
const BEFORE_REGEX: [&str; 7] = ["print", "printf", "return", "else", "do", "in", "exit"];
const UNCLEAR: &str = "the awk program is not understood";

pub fn check(walk: &Walk<'_>, call: &Call<'_>) -> Checked {
    let Some((program, files)) = call.operands.split_first() else { return doubt(UNCLEAR) };
    if files.iter().any(|file: &Arg| file.could_start("/inet")) {
        return doubt("a file of `awk` is not known, and gawk opens `/inet/…` on the network");
    }
    walk.check_program_environment(program, &["ENVIRON"])?;
    if program.text.contains("getline") {
        walk.check_path(program)?;
    }
    let program = program.literal().ok_or("the awk program is not known")?;
    if is_inert(program) { Ok(()) } else { scan(program) }
}

/// Harmless however it is split into tokens.
fn is_inert(text: &str) -> bool {
    !text.replace("||", "").contains(['|', '>', '@'])
        && !text.contains("getline")
        && !text.contains("\\\n")
        && !POWERFUL.iter().any(|name| text.contains(name))
}

/// What follows a string or regular expression whose opening has been read.
fn after_literal(text: &str, closing: char) -> Checked<&str> {
    let mut chars = text.chars();
    let mut in_brackets = false;
    loop {
        match chars.next().filter(|c| *c != '\n').ok_or(UNCLEAR)? {
            // Versions differ on whether a slash inside `[…]` ends it.
            '/' if closing == '/' && in_brackets => {
                return if is_inert(text) { Ok("") } else { doubt(UNCLEAR) };
            }
            c if c == closing => return Ok(chars.as_str()),
            '\\' => drop(chars.next()),
            '[' if in_brackets
                || chars.as_str().starts_with([']', '^'])
                    && chars.as_str().trim_start_matches('^').starts_with(']') =>
            {
                // A class or a leading `]`: the next `]` does not close the brackets.
                in_brackets = true;
                let (skipped, rest) = chars.as_str().split_once(']').ok_or(UNCLEAR)?;
                if closing == '/' && !skipped.contains(['/', '\\', '\n']) {
                    chars = rest.chars();
                }
            }
            '[' => in_brackets = true,
            ']' => in_brackets = false,
            _ => {}
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Last {
    Operator,
    Value,
    /// After it, versions differ on what a slash is.
    Either,
}

fn scan(program: &str) -> Checked {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '.';
    let mut rest = program;
    let mut last = Last::Operator;
    let mut last_word = "";
    let mut depth = 0_i32;
    let mut printing_at = None;
    let mut getting_line = false;
    // For each open parenthesis, whether a statement follows its end.
    let mut conditions = Vec::new();
    while let Some(c) = rest.chars().next() {
        let length = if is_word(c) { rest.find(|c| !is_word(c)).unwrap_or(rest.len()) } else { c.len_utf8() };
        let (token, after) = rest.split_at_checked(length).ok_or(UNCLEAR)?;
        rest = after;
        last = match c {
            ' ' | '\t' => continue,
            '#' => {
                rest = rest.trim_start_matches(|c| c != '\n');
                continue;
            }
            // A number can run into a name, as in `1system(…)`.
            _ if POWERFUL.iter().any(|name| token.contains(name)) => {
                return doubt("the awk program may run a command");
            }
            _ if is_word(c) => {
                printing_at = printing_at.or(token.contains("print").then_some(depth));
                getting_line |= token.contains("getline");
                match token {
                    _ if BEFORE_REGEX.contains(&token) => Last::Operator,
                    "length" | "case" | "getline" => Last::Either,
                    _ if token.contains(char::is_alphabetic)
                        && (token.contains('.') || c.is_ascii_digit()) =>
                    {
                        Last::Either
                    }
                    _ => Last::Value,
                }
            }
            '/' if last == Last::Either => {
                return if is_inert(rest) && !getting_line { Ok(()) } else { doubt(UNCLEAR) };
            }
            '/' if last == Last::Value => Last::Operator,
            '"' | '/' => {
                rest = after_literal(rest, c)?;
                Last::Value
            }
            '|' if rest.starts_with('|') => {
                rest = rest.get(1..).unwrap_or_default();
                Last::Operator
            }
            '|' => return doubt("`|` in an awk program runs a command"),
            '>' if printing_at.is_some_and(|at| depth <= at) => {
                let target = ["\"/dev/stderr\"", "\"/dev/stdout\""]
                    .iter()
                    .find_map(|stream| rest.trim_start().strip_prefix(stream));
                rest = target
                    .filter(|rest| rest.trim_start().starts_with([';', '}']))
                    .ok_or("`>` in an awk program writes a file")?;
                Last::Value
            }
            '<' if getting_line => {
                let file = rest.trim_start().strip_prefix('"').and_then(|quoted| quoted.split_once('"'));
                let is_local = |(name, after): &(&str, &str)| {
                    !name.starts_with("/inet")
                        && !name.contains(['\\', '\n'])
                        && after.trim_start().starts_with([')', ';', '}'])
                };
                (_, rest) =
                    file.filter(is_local).ok_or("`getline <` opens a file that may be on the network")?;
                Last::Value
            }
            '@' | '\\' | '\'' | '`' => return doubt(UNCLEAR),
            '(' => {
                conditions.push(matches!(last_word, "if" | "while" | "for"));
                depth += 1;
                Last::Operator
            }
            ')' => {
                depth -= 1;
                if conditions.pop() == Some(false) { Last::Value } else { Last::Either }
            }
            ']' => Last::Value,
            '}' => {
                printing_at = None;
                getting_line = false;
                Last::Operator
            }
            '+' | '-' | '$' if c == '$' || rest.trim_start().starts_with('/') => Last::Either,
            // After an operator or a comma, the statement goes on in the next line.
            ';' | '\n' if c == ';' || (last != Last::Operator && depth == 0) => {
                printing_at = None;
                getting_line = false;
                Last::Operator
            }
            _ => Last::Operator,
        };
        last_word = token;
    }
    Ok(())
}
