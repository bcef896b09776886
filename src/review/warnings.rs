//! What the approver should look at twice. A warning on every request would teach them to skip it.

use std::collections::BTreeSet;

use super::addresses::{self, Address};
use super::look_alikes::{Known, SAME_REQUEST};
use super::model::{ReviewWarning, WarningKind};
use super::visible::{Visible, brief, code_point};
use super::{counted, links};
use crate::review::outline::{Field, Kind};

/// Of each kind, so that a flood of one cannot bury another.
const MOST: usize = 8;
/// Comparing is slow, so only this many distinct addresses are compared with the known ones.
const MOST_COMPARED: usize = 1000;
/// How much text is searched for any address. Past it, only words that could hold a disguised one are.
const SEARCHED_BYTES: usize = 256 << 10;
/// How much of such words is searched, and how much of links that could mislead.
const SUSPECT_BYTES: usize = 256 << 10;
/// What looking at one word or link costs besides its length.
const OVERHEAD_BYTES: usize = 16;

/// The bytes of text that a kind of check has been given.
#[derive(Default)]
struct Effort(usize);

impl Effort {
    /// Adds a text of `length`, and gives whether it starts within `limit`.
    fn allows(&mut self, length: usize, limit: usize) -> bool {
        let allows = self.0 < limit;
        self.0 = self.0.saturating_add(length + OVERHEAD_BYTES);
        allows
    }
}

/// The warnings of one review.
#[derive(Default)]
pub struct Warnings {
    list: Vec<ReviewWarning>,
    left_out: usize,
    /// The addresses that a look-alike could imitate.
    pub known: Known,
    checked: BTreeSet<String>,
    on_any_word: Effort,
    on_suspect_words: Effort,
    on_links: Effort,
    /// Some addresses were not compared with the known ones.
    has_uncompared: bool,
    /// The first field in which a suspect address or link was not looked at.
    unchecked: Option<String>,
}

impl Warnings {
    /// `field` is the path of the field that it is about.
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

    /// `path` and `text` are what the approver will be shown, so that no warning quotes a masked secret.
    pub fn check(&mut self, field: &Field, path: &str, text: &str) {
        if field.is_repeat {
            let message = "This name appears more than once. Servers differ in which value they use.";
            self.add(WarningKind::RepeatedField, Some(path), message.into());
        }
        if !matches!(field.kind, Kind::Text | Kind::Json) {
            return;
        }
        let unescaped = (field.kind == Kind::Json).then(|| text.replace("\\\"", "\"").replace("\\n", "\n"));
        let text = unescaped.as_deref().unwrap_or(text);
        if self.check_links(path, text).and(self.check_addresses(path, text)).is_none() {
            self.unchecked.get_or_insert_with(|| path.into());
        }
    }

    /// `None` if it had to stop.
    fn check_links(&mut self, path: &str, text: &str) -> Option<()> {
        for (label, target) in links::suspects(text) {
            self.on_links.allows(label.len() + target.len(), SUSPECT_BYTES).then_some(())?;
            if let Some(message) = links::mismatch(label, target) {
                self.add(WarningKind::MisleadingLink, Some(path), message);
            }
        }
        Some(())
    }

    /// Likewise.
    fn check_addresses(&mut self, path: &str, text: &str) -> Option<()> {
        let is_one_word = !text.contains(char::is_whitespace);
        for word in addresses::words(text, is_one_word) {
            if !self.on_any_word.allows(word.len(), SEARCHED_BYTES) {
                self.has_uncompared = true;
                if addresses::is_plain(word) {
                    continue;
                }
                self.on_suspect_words.allows(word.len(), SUSPECT_BYTES).then_some(())?;
            }
            let searched = addresses::start_of(word, SEARCHED_BYTES);
            for address in addresses::find_in_word(searched, is_one_word, false) {
                self.check_address(path, &address);
            }
            if word.get(searched.len()..).is_some_and(|rest| rest.contains('@') || rest.contains("://")) {
                return None;
            }
        }
        Some(())
    }

    fn check_address(&mut self, path: &str, address: &Address<'_>) {
        if !self.checked.insert(address.identity()) {
            return;
        }
        let is_compared = self.checked.len() <= MOST_COMPARED;
        self.has_uncompared |= !is_compared;
        let known = if is_compared { &self.known } else { &Known::default() };
        match known.check(address) {
            Some(message) => self.add(WarningKind::LookAlike, Some(path), message),
            None if is_compared => self.known.add(address, SAME_REQUEST),
            None => {}
        }
    }

    /// The warnings by kind, and then what was left out or not checked.
    pub fn finish(mut self) -> Vec<ReviewWarning> {
        self.list.sort_by_key(|warning| warning.kind as u8);
        if self.left_out > 0 {
            self.add(
                WarningKind::More,
                None,
                format!("{} left out.", counted(self.left_out, "more warning")),
            );
        }
        if self.has_uncompared {
            let count = self.checked.len().min(MOST_COMPARED);
            let message = format!("Only the first {count} addresses were compared with familiar ones.");
            self.add(WarningKind::More, None, message);
        }
        if let Some(path) = self.unchecked.take() {
            let message = "There are too many unusual addresses or links to check them all. From this field on, one may mislead without a warning.";
            self.add(WarningKind::More, Some(&path), message.into());
        }
        self.list
    }
}
