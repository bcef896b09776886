//! What the approver should look at twice. A warning on every request would teach them to skip it.

use std::collections::BTreeSet;

use super::addresses::{self, Known};
use super::model::{ReviewWarning, WarningKind};
use super::visible::{Visible, brief, code_point};
use super::{counted, links};
use crate::review::outline::{Field, Kind};

/// Of each kind, so that a flood of one cannot bury another.
const MOST: usize = 8;
/// Comparing is slow, so only this many distinct addresses are compared with the known ones.
const MOST_COMPARED: usize = 1000;

#[derive(Default)]
pub struct Warnings {
    list: Vec<ReviewWarning>,
    left_out: usize,
    pub known: Known,
    checked: BTreeSet<String>,
}

impl Warnings {
    pub fn add(&mut self, kind: WarningKind, field: Option<&str>, message: String) {
        if self.list.iter().filter(|other| other.kind == kind).count() == MOST {
            self.left_out += 1;
            return;
        }
        let warning = ReviewWarning { kind, field: field.map(|path| brief(path, 200)), message };
        if !self.list.contains(&warning) {
            self.list.push(warning);
        }
    }

    /// `place` names the text in a sentence.
    pub fn hidden(&mut self, field: Option<&str>, place: &str, visible: &Visible, is_secret: bool) {
        if visible.count == 0 {
            return;
        }
        let codes: Vec<_> = visible.suspects.iter().copied().map(code_point).collect();
        let count = counted(visible.count, "hidden character");
        let mut message = format!("{place} has {count} ({}).", codes.join(", "));
        if !visible.smuggled.is_empty() && !is_secret {
            message += &format!(" They spell \"{}\".", brief(&visible.smuggled, 200));
        }
        self.add(WarningKind::HiddenCharacters, field, message);
    }

    /// `text` is what the approver will be shown of the field, so that no warning quotes a masked secret.
    pub fn check(&mut self, field: &Field, text: &str) {
        let path = Some(field.path.as_str());
        if field.is_repeat {
            let message = "This name appears more than once. Servers differ in which value they use.";
            self.add(WarningKind::RepeatedField, path, message.into());
        }
        if !matches!(field.kind, Kind::Text | Kind::Json) {
            return;
        }
        let unescaped = (field.kind == Kind::Json).then(|| text.replace("\\\"", "\"").replace("\\n", "\n"));
        let text = unescaped.as_deref().unwrap_or(text);
        for message in links::misleading(text) {
            self.add(WarningKind::MisleadingLink, path, message);
        }
        for address in addresses::find(text, false) {
            if !self.checked.insert(address.identity()) {
                continue;
            }
            let is_compared = self.checked.len() <= MOST_COMPARED;
            let known = if is_compared { &self.known } else { &Known::default() };
            match known.check(&address) {
                Some(message) => self.add(WarningKind::LookAlike, path, message),
                None if is_compared => self.known.add(&address, addresses::SAME_REQUEST),
                None => {}
            }
        }
    }

    pub fn finish(mut self) -> Vec<ReviewWarning> {
        self.list.sort_by_key(|warning| warning.kind as u8);
        if self.left_out > 0 {
            self.add(
                WarningKind::More,
                None,
                format!("{} left out.", counted(self.left_out, "more warning")),
            );
        }
        if self.checked.len() > MOST_COMPARED {
            let message =
                format!("Only the first {MOST_COMPARED} addresses were compared with familiar ones.");
            self.add(WarningKind::More, None, message);
        }
        self.list
    }
}
