//! Secrets that follow their name: in a variable, a setting, a header, a parameter or an element.

use std::ops::Range;

use super::{Scan, is_in_word};
use crate::review::secrets::literal::{self, is_mixed, looks_random};
use crate::review::secrets::names::{Hint, hint, is_among, names_secret};

/// After a colon, these are a type or a setting in source code.
const KEYWORDS: &str = "any bool boolean false none null number optional required str string true undefined";
const SCHEMES: &str = "bearer basic token bot apikey";

/// Whether `value` is no plain word or identifier.
fn is_unusual(value: &str) -> bool {
    value.contains(|c: char| !c.is_alphabetic() && !"_.?".contains(c))
}

impl Scan<'_> {
    /// `NAME=SECRET`, `"name": "SECRET"`, a header, or `<name>SECRET</name>`.
    pub(super) fn assignment(&mut self, place: &Range<usize>) -> Option<usize> {
        let rest = self.from(place.end);
        let closing = rest.bytes().take(3).take_while(|byte| b"\\\"']".contains(byte)).count();
        let sign_start = self.after_spaces(place.end + closing);
        if !matches!(self.text.as_bytes().get(sign_start), Some(b'=' | b':' | b'>')) {
            return None;
        }
        let sign = ["==", "::", ":=", "=>", "=", ":", ">"]
            .into_iter()
            .find(|s| self.from(sign_start).starts_with(s))?;
        let name = self.at(place);
        let before = self.until(place.start);
        let sign_end = sign_start + sign.len();
        if self.is_data && sign == "=" && before.ends_with(['?', '&', '#']) {
            return self.parameter(name, sign_end);
        }
        let hint = hint(name)?;
        let is_secret = |value: &str| hint == Hint::Strong || looks_random(value);
        let start = self.after_spaces(sign_end);
        match sign {
            "==" | "::" => None,
            ">" => {
                let inside = self.from(sign_end).split(['<', '>', '\n']).next()?;
                let is_element =
                    before.ends_with('<') && self.from(sign_end + inside.len()).starts_with("</");
                is_element.then(|| self.value(sign_end, is_secret))?
            }
            // In `NAME= word` the word is a command.
            "=" if sign_start == place.end => {
                let is_argument =
                    before.trim_end().ends_with(['(', ',']) && !self.from(start).starts_with(['"', '\'']);
                let count = self.found.len();
                let end =
                    self.value(sign_end, |value| is_secret(value) && (!is_argument || is_unusual(value)));
                self.found.iter_mut().skip(count).for_each(|(_, variable)| *variable = Some(name));
                end
            }
            _ if is_among("cookie set-cookie", name) && closing == 0 => self.cookies(start),
            _ if name.to_ascii_lowercase().ends_with("authorization") => self.authorization(start),
            _ if self.from(start).starts_with(['"', '\'', '\\']) => self.value(start, is_secret),
            // A plain word is a secret on a line of settings or in a header, and not in a sentence.
            _ => {
                let after = self.from(literal::bare(self.text, start).end);
                let before = before.trim_end_matches([' ', '\t', '-']);
                let is_alone = (before.is_empty() || before.ends_with(['\n', '"', '\'']))
                    && (after.is_empty() || after.starts_with(['\r', '\n', '"', '\'']));
                let is_setting = |value: &str| is_alone && !is_among(KEYWORDS, value) && !value.contains('.');
                self.value(start, |value| is_secret(value) && (is_unusual(value) || is_setting(value)))
            }
        }
    }

    /// A parameter of a URL or a form, which is a secret where a field of that name would be.
    fn parameter(&mut self, name: &str, start: usize) -> Option<usize> {
        let hint = hint(name);
        if hint.is_none() && !names_secret(name, &[]) {
            return None;
        }
        let value = self.from(start).split(['&', '#']).next()?;
        let is_secret =
            hint == Some(Hint::Strong) || looks_random(value) || names_secret(name, value.as_bytes());
        let is_masked = is_secret && !value.is_empty() && !literal::runs_code(value);
        Some(if is_masked { self.keep(start..start + value.len()) } else { start + value.len() })
    }

    /// The value of an `Authorization` header, after its scheme.
    fn authorization(&mut self, start: usize) -> Option<usize> {
        let scheme =
            literal::bare(self.text, literal::quoted(self.text, start).map_or(start, |inside| inside.start));
        if is_among(SCHEMES, self.at(&scheme)) {
            return self.value(self.after_spaces(scheme.end), |value| value.contains(char::is_alphabetic));
        }
        self.value(start, looks_random)
    }

    /// The values of `a=1; b=2`. After a shell's own `;` such a pair would be an assignment, and not a cookie.
    fn cookies(&mut self, mut start: usize) -> Option<usize> {
        loop {
            let name = self.from(start).bytes().take_while(|byte| is_in_word(*byte)).count();
            if name == 0 || !self.from(start + name).starts_with('=') {
                return Some(start);
            }
            let end = self.value(start + name + 1, |value| is_mixed(value) || value.len() >= 8)?;
            if !self.from(end).starts_with(';') {
                return Some(end);
            }
            start = self.after_spaces(end + 1);
        }
    }
}
