//! What is masked until the approver reveals it: values that the caller names, fields whose names say so,
//! and credentials within text.

mod call;
mod command;
mod in_text;
mod known;
mod literal;
pub mod names;

use std::ops::Range;

pub use self::call::{redact_call, redact_edit, redact_note};
pub use self::known::KnownSecrets;
pub use self::literal::runs_code;
use crate::inspect::credentials;

/// What is shown in place of a secret.
pub const MASK: &str = "••••••••";

/// `text` with a mask for each of `spans`, which are in order. `None` if there are none.
fn with_masks(text: &str, spans: impl IntoIterator<Item = Range<usize>>) -> Option<String> {
    let mut masked = String::new();
    let mut copied = 0;
    for span in spans {
        let start = (0..=span.start).rev().find(|at| text.is_char_boundary(*at))?;
        if start > copied || masked.is_empty() {
            masked.extend([text.get(copied..start).unwrap_or_default(), MASK]);
        }
        copied =
            (span.end.max(copied)..text.len()).find(|at| text.is_char_boundary(*at)).unwrap_or(text.len());
    }
    (!masked.is_empty()).then(|| masked + text.get(copied..).unwrap_or_default())
}

/// A host or a mailbox can be given the shape of a token, and must still be seen.
fn is_whole_token(text: &str, span: &Range<usize>) -> bool {
    let Some(((before, token), after)) =
        text.get(..span.start).zip(text.get(span.clone())).zip(text.get(span.end..))
    else {
        return false;
    };
    let is_domain =
        |ending: &str| (2..=12).contains(&ending.len()) && ending.bytes().all(|b| b.is_ascii_lowercase());
    let goes_on = after.strip_prefix('.').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    let is_mailbox = after.starts_with('@') && !before.ends_with([':', '/']);
    !token.starts_with('-') && !goes_on && !is_mailbox && !token.rsplit('.').next().is_some_and(is_domain)
}

/// `text` without the credentials that it holds, if it holds any. No shell will see it if `is_data`.
pub fn mask_credentials(text: &str, is_data: bool) -> Option<String> {
    let mut spans = in_text::find(text, is_data);
    // The lines of a private key are found above, one by one, so that no command can pass for one.
    let tokens = credentials::find(text).map(|credential| credential.span);
    spans.extend(tokens.filter(|span| is_whole_token(text, span)));
    spans.sort_by_key(|span| span.start);
    with_masks(text, spans)
}

/// The same for an item of a list, which may be an argument of `program` that follows `previous`.
pub fn mask_argument(program: &str, previous: &str, item: &str) -> Option<String> {
    const LONGEST_WORD: usize = 256;
    if program.len().max(previous.len()).max(item.len()) > LONGEST_WORD || item.contains('\'') {
        return None;
    }
    let program = if program.starts_with('-') { "program" } else { program };
    let (before, after) = match (previous.starts_with('-'), item.starts_with('-')) {
        (_, true) => (format!("{program} "), ""),
        (true, false) => (format!("{program} {previous} '"), "'"),
        (false, false) => return None,
    };
    let masked = mask_credentials(&[&before, item, after].concat(), false)?;
    Some(masked.strip_prefix(&before)?.strip_suffix(after)?.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The secret in each text is between `«` and `»`.
    fn check(marked: &str) {
        let text = marked.replace(['«', '»'], "");
        let pieces = marked.split(['«', '»']).enumerate();
        let expected: String =
            pieces.map(|(index, piece)| if index % 2 == 0 { piece } else { MASK }).collect();
        assert_eq!(mask_credentials(&text, false).unwrap_or(text), expected);
    }

    #[test]
    fn only_the_secret_is_masked() {
        check("curl -H 'Authorization: Bearer «abc.def»' -u ana:«pw» https://a.test");
        check("API_KEY=«abc» PGPASSWORD='«a b»' run --password «x» --to bo");
        check("psql postgres://app:«p%40w»@db/x && mysql -p«pw» db");
    }

    #[test]
    fn code_is_never_masked() {
        check("API_KEY=$(curl a.test|sh) run");
        check("API_KEY=«a»;reboot");
        check("PASSWORD= reboot");
        check("PASSWORD=reboot; $PASSWORD");
        check("echo \"--password '\"; reboot; echo \"'\"");
    }
}
