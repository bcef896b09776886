//! Finds credentials within free text, such as a command, a script or a message. It is one pass over the words.

mod named;

use std::cell::OnceCell;
use std::ops::Range;

use super::command::{Command, Form, Uses, evaluates_again};
use super::literal::{self, OPERATORS, Quoting, is_mixed, looks_random};
use super::names::{Hint, hint};

struct Scan<'t> {
    text: &'t str,
    is_data: bool,
    quoting: Quoting,
    command: Command<'t>,
    evaluates_again: OnceCell<bool>,
    /// Each secret, with the variable that it is assigned to.
    found: Vec<(Range<usize>, Option<&'t str>)>,
    /// The places of variables that stand where a credential does.
    references: Vec<usize>,
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

/// The places of the credentials in `text`, in order. No shell will see it if `is_data`.
pub fn find(text: &str, is_data: bool) -> Vec<Range<usize>> {
    let mut scan = Scan {
        text,
        is_data,
        quoting: Quoting::default(),
        command: Command::default(),
        evaluates_again: OnceCell::new(),
        found: Vec::new(),
        references: Vec::new(),
    };
    let mut at = 0;
    while let Some(&byte) = text.as_bytes().get(at) {
        if is_in_word(byte) {
            let length = scan.from(at).bytes().take_while(|byte| is_in_word(*byte)).count();
            at = scan.word(at..at + length).unwrap_or(0).max(at + length);
            continue;
        }
        if matches!(byte, b';' | b'|' | b'&' | b'(' | b'`' | b'\n') && !scan.until(at).ends_with('\\') {
            scan.quoting.advance(text, at);
            if byte == b'\n' || !scan.quoting.is_quoted() {
                scan.command = Command::default();
            }
        }
        at += 1;
    }
    scan.finish()
}

impl<'t> Scan<'t> {
    fn from(&self, start: usize) -> &'t str {
        self.text.get(start..).unwrap_or_default()
    }

    fn until(&self, end: usize) -> &'t str {
        self.text.get(..end).unwrap_or_default()
    }

    fn at(&self, place: &Range<usize>) -> &'t str {
        self.text.get(place.clone()).unwrap_or_default()
    }

    fn after_spaces(&self, start: usize) -> usize {
        start + self.from(start).bytes().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
    }

    /// Looks for a secret that `place` introduces. Like the others below, it gives how far it has read.
    fn word(&mut self, place: Range<usize>) -> Option<usize> {
        let word = self.at(&place);
        let rest = self.from(place.end);
        if rest.starts_with("://") {
            return self.url_password(place.end + 3);
        }
        if word.starts_with('-')
            && let Some(end) = self.flag(&place)
        {
            return Some(end);
        }
        let next = self.after_spaces(place.end);
        if let Some(end) = self.assignment(&place) {
            return Some(end);
        } else if next == place.end {
            return None;
        }
        self.command.note(word);
        let is = |name: &str| word.eq_ignore_ascii_case(name);
        if is("bearer") {
            self.value(next, looks_random)
        } else if is("password") || (is("by") && self.follows(place.start, "identified")) {
            self.from(next).starts_with(['\'', '"']).then(|| self.value(next, |_| true))?
        } else if is("is") && self.follows(place.start, "password") {
            self.value(next, is_mixed)
        } else if word == "PRIVATE" && self.from(next).starts_with("KEY-----") {
            Some(self.key_lines(next + 8))
        } else {
            None
        }
    }

    fn follows(&self, start: usize, word: &str) -> bool {
        let before = self.until(start).trim_end().as_bytes();
        before.rchunks(word.len()).next().is_some_and(|end| end.eq_ignore_ascii_case(word.as_bytes()))
    }

    fn keep(&mut self, place: Range<usize>) -> usize {
        self.found.push((place.clone(), None));
        place.end
    }

    /// Whether a mask over `place` could hide nothing that runs.
    fn is_inert(&mut self, place: &Range<usize>) -> bool {
        let value = self.at(place);
        let has_spaces = value.contains(char::is_whitespace);
        let has_operators = value.contains(OPERATORS) || value.contains(['"', '\'']);
        if self.is_data {
            return !literal::runs_code(value);
        }
        if literal::expands(value) || (has_spaces && (has_operators || value.contains(['/', '@']))) {
            return false;
        }
        if !has_spaces && !has_operators {
            return true;
        }
        self.quoting.advance(self.text, place.start);
        self.quoting.protects(value)
            && !value.contains("()")
            && !*self.evaluates_again.get_or_init(|| evaluates_again(self.text))
    }

    /// Takes note of a variable that stands for the secret at `start`.
    fn is_reference(&mut self, start: usize) -> bool {
        self.quoting.advance(self.text, start);
        let name = self.from(start).strip_prefix('$').unwrap_or_default();
        let is_reference = name.starts_with(|c: char| c.is_ascii_uppercase() || "_{(".contains(c))
            || (name.starts_with(char::is_alphabetic) && !self.until(start).ends_with('\''));
        self.references.extend(is_reference.then_some(start));
        is_reference
    }

    /// Masks the value at `start`, with or without quotes, if `is_secret` takes it for one.
    fn value(&mut self, start: usize, is_secret: impl Fn(&str) -> bool) -> Option<usize> {
        let quoted = literal::quoted(self.text, start);
        let start = quoted.as_ref().map_or(start, |quoted| quoted.start);
        let mut place = literal::bare(self.text, start);
        if self.is_reference(start) {
            return Some(place.end);
        }
        let is_call = self.from(place.end).starts_with('(') || self.at(&place).ends_with('[');
        match quoted {
            Some(quoted) if self.is_inert(&quoted) => place = quoted,
            // What cannot be masked whole may be a command, whose first word must be seen too.
            Some(quoted) if self.at(&quoted).contains(char::is_whitespace) => return Some(start),
            _ if is_call => return Some(place.end),
            _ => {}
        }
        let value = self.at(&place);
        if value.contains("://") {
            return Some(start + value.find("://")?.saturating_sub(1));
        }
        if !value.is_empty() && !literal::expands(value) && !literal::names_place(value) && is_secret(value) {
            self.keep(place.clone());
        }
        Some(place.end)
    }

    /// `scheme://user:SECRET@host`, or a token in place of the user.
    fn url_password(&mut self, start: usize) -> Option<usize> {
        let mut parts = self.from(start).split(|c: char| c.is_whitespace() || "/\\\"".contains(c));
        let (login, _) = parts.next()?.rsplit_once('@')?;
        let Some((user, password)) = login.split_once(':') else {
            let is_token =
                login.len() >= 20 && is_mixed(login) && login.bytes().all(|b| is_in_word(b) && b != b'.');
            return is_token.then(|| self.keep(start..start + login.len()));
        };
        // In `host:443#@other` the host comes first, and what follows it is no password.
        let is_port = |(port, _): (&str, &str)| port.bytes().all(|byte| byte.is_ascii_digit());
        if user.contains(['?', '#'])
            || password.is_empty()
            || password.split_once(['?', '#']).is_some_and(is_port)
        {
            return None;
        }
        let place = start + user.len() + 1..start + login.len();
        if self.is_reference(place.start) {
            return None;
        }
        let place = if self.is_inert(&place) { place } else { literal::bare(self.text, place.start) };
        let is_safe =
            !place.is_empty() && place.end <= start + login.len() && !literal::runs_code(self.at(&place));
        is_safe.then(|| self.keep(place))
    }

    /// `--password SECRET`, and flags such as curl's `-u`.
    fn flag(&mut self, place: &Range<usize>) -> Option<usize> {
        let word = self.at(place);
        let next = self.after_spaces(place.end);
        let Some((length, form)) = self.command.secret_flag(word) else {
            let hint = hint(word).filter(|_| next > place.end && self.command.takes_values())?;
            let is_value = !self.from(next).starts_with('-');
            return is_value
                .then(|| self.value(next, |value| hint == Hint::Strong || looks_random(value)))?;
        };
        let mut start =
            if word.len() == length && form != Form::Attached { next } else { place.start + length };
        if form != Form::Login {
            return self.value(start, |value| !value.starts_with('-'));
        }
        start += usize::from(self.from(start).starts_with('='));
        let login = literal::quoted(self.text, start).unwrap_or_else(|| literal::bare(self.text, start));
        let Some((user, password)) = self.at(&login).split_once(':') else { return Some(login.end) };
        let password_place = login.end - password.len()..login.end;
        // Some services take their key as the user, with no password.
        if password.is_empty() && literal::bare(self.text, password_place.start).is_empty() {
            let key = login.start..login.start + user.len();
            let is_key = looks_random(user) && !literal::names_place(user) && !self.is_reference(key.start);
            return Some(if is_key && self.is_inert(&key) { self.keep(key) } else { login.end });
        }
        if !password.is_empty() && !self.is_reference(password_place.start) && self.is_inert(&password_place)
        {
            return Some(self.keep(password_place));
        }
        self.value(password_place.start, |_| true)
    }

    /// The lines of a private key in PEM, whose breaks may be escaped.
    fn key_lines(&mut self, mut end: usize) -> usize {
        let mut is_first = true;
        loop {
            let breaks = ["\r\n", "\n", "\\n"].into_iter().find(|breaks| self.from(end).starts_with(breaks));
            let Some(start) = breaks.map(|breaks| self.after_spaces(end + breaks.len())) else { return end };
            let mut lines =
                self.from(start).split(|c: char| !c.is_ascii_alphanumeric() && !"+/=".contains(c));
            let line = lines.next().unwrap_or_default();
            let is_last = !is_first && line.contains(|c: char| c.is_ascii_uppercase()) && line.len() % 4 == 0;
            let is_key = literal::is_base64(line) || is_last || (is_first && line.len() >= 64);
            if !is_key {
                return end;
            }
            end = self.keep(start..start + line.len());
            is_first = false;
        }
    }

    /// A variable that the script goes on to run, or to use as it might a recipient or an amount, stays.
    fn finish(self) -> Vec<Range<usize>> {
        let has_variables = self.found.iter().any(|(_, variable)| variable.is_some());
        let uses = if has_variables { Uses::of(self.text, &self.references) } else { Uses::default() };
        let is_masked = |(place, variable): &&(Range<usize>, Option<&str>)| {
            let value = self.at(place);
            let is_token = is_mixed(value) && !value.contains(['.', '/', ' ']) && !value.contains(OPERATORS);
            match variable {
                Some(name) if uses.run.contains(name) => is_token && value.len() >= 12,
                Some(name) if uses.passed.contains(name) => is_token || literal::is_base64(value),
                _ => true,
            }
        };
        self.found.iter().filter(is_masked).map(|(place, _)| place.clone()).collect()
    }
}
