//! Refuses the text that a word processor, a chat or a web page leaves in a pasted policy.
//!
//! A name or a value with such a character matches nothing, so a rule that denies it would do nothing.

use super::invalid;
use crate::Error;
use crate::args::Value;
use crate::args::escape::{excerpt, member_path};

/// Members of these objects are named by the policy's author.
const NAMED_BY_AUTHOR: [&str; 3] = ["tools", "when", "approvers"];
/// These values are only read by people.
const PROSE: [&str; 2] = ["reason", "$schema"];

fn is_curly_quote(c: char) -> bool {
    matches!(c, '\u{2018}'..='\u{201f}' | '«' | '»' | '‹' | '›' | '′' | '″' | '´' | '＂' | '＇')
}

fn is_invisible(c: char) -> bool {
    (c.is_control() && !matches!(c, '\t' | '\n' | '\r'))
        || matches!(
            c,
            '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}'
                | '\u{2060}'..='\u{206f}' | '\u{2800}' | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}'
                | '\u{fffc}' | '\u{fffd}' | '\u{e0000}'..='\u{e007f}'
        )
}

/// What is wrong with `c` between its neighbours, if anything.
fn fault_of(c: char, before: Option<char>, after: Option<char>) -> Option<&'static str> {
    let is_within_ascii = [before, after].into_iter().flatten().all(|other| other.is_ascii() || other == c);
    let is_by_ascii_letter = [before, after].into_iter().flatten().any(|other| other.is_ascii_alphabetic());
    let is_in_ascii_word = is_within_ascii
        && (is_by_ascii_letter || [before, after].into_iter().flatten().any(|other| "*_/".contains(other)));
    match c {
        // Emoji, and Persian and Indic words, need these.
        '\u{200c}' | '\u{200d}' | '\u{fe0e}' | '\u{fe0f}' | '\u{e0020}'..='\u{e007f}'
            if before.is_some_and(|before| !before.is_ascii()) || after == Some('\u{20e3}') =>
        {
            None
        }
        _ if is_invisible(c) => Some("an invisible character"),
        '\u{a0}' | '\u{202f}' => Some("a no-break space"),
        '\u{3000}' if before.is_some_and(|before| !before.is_ascii()) => None,
        _ if c.is_whitespace() && !c.is_ascii() => Some("a space that is not a plain one"),
        '\u{2010}' | '\u{2011}' => Some("a typographic hyphen"),
        '\u{2012}'..='\u{2015}' | '\u{2212}' if is_in_ascii_word => Some("a typographic dash"),
        '…' | '∗' | '\u{fb00}'..='\u{fb06}' | '\u{ff01}'..='\u{ff5e}' if is_in_ascii_word => {
            Some("a typographic form of a plain character")
        }
        '\u{400}'..='\u{4ff}' if is_by_ascii_letter => Some("a Cyrillic letter among Latin ones"),
        _ => None,
    }
}

/// Why `text` was probably not typed as its author meant it.
fn problem_with(text: &str) -> Option<String> {
    let chars: Vec<char> = text.chars().collect();
    // A pattern such as `*\u200b*` looks for that one character on purpose.
    if let ['*', _, '*'] = *chars {
        return None;
    }
    let quoted = || excerpt(text);
    let bare = text.trim_matches('*');
    let closes_alone = bare.ends_with(is_curly_quote) && bare.matches(is_curly_quote).count() == 1;
    if bare.starts_with(is_curly_quote) || closes_alone {
        return Some(format!(
            "{} is in curly quotes, which are taken as part of it; use straight ones",
            quoted()
        ));
    }
    for (index, &c) in chars.iter().enumerate() {
        let before = index.checked_sub(1).and_then(|index| chars.get(index)).copied();
        if let Some(fault) = fault_of(c, before, chars.get(index + 1).copied()) {
            return Some(format!("{} has {fault} (U+{:04X}); type it again", quoted(), u32::from(c)));
        }
    }
    match text.trim() {
        "" => None,
        _ if text.ends_with(['\n', '\r']) => Some(format!(
            "{} ends in a line break, as it does after > or | in YAML; write it on one line, in quotes",
            quoted()
        )),
        trimmed if trimmed != text => Some(format!("{} begins or ends with white space", quoted())),
        _ => None,
    }
}

/// Checks every name and value below `value`, which is at `path` under the key `parent`.
pub fn check(path: &str, parent: &str, value: Value<'_>) -> Result<(), Error> {
    let check_text = |path: &str, text: &str| match problem_with(text) {
        Some(problem) => Err(invalid(path.trim_start_matches('.'), problem)),
        None => Ok(()),
    };
    match value {
        Value::Object(members) => {
            let is_named_by_author = NAMED_BY_AUTHOR.contains(&parent);
            for (key, member) in members {
                let key = String::from_utf8_lossy(key);
                let path = member_path(path, &key);
                check_text(&path, &key)?;
                if is_named_by_author {
                    check(&path, "", member)?;
                } else if !PROSE.contains(&&*key) {
                    check(&path, &key, member)?;
                }
            }
            Ok(())
        }
        Value::List(items) => {
            items.enumerate().try_for_each(|(index, item)| check(&format!("{path}[{index}]"), "", item))
        }
        _ => value.as_str().map_or(Ok(()), |text| check_text(path, text)),
    }
}

#[cfg(test)]
mod tests {
    use super::problem_with;

    #[test]
    fn pasted_characters_are_named() {
        for (text, cause) in [
            ("“prod-*”", "curly quotes"),
            ("b’", "curly quotes"),
            ("rm\u{a0}", "no-break space"),
            ("r\u{200b}m", "invisible"),
            ("*–force*", "dash"),
            ("write_ﬁle", "typographic form"),
            ("Bаsh", "Cyrillic"),
            ("prod-*\n", "line break"),
            (" prod", "white space"),
        ] {
            assert!(problem_with(text).is_some_and(|problem| problem.contains(cause)), "{text:?}");
        }
    }

    #[test]
    fn real_words_pass() {
        for text in [
            "O’Brien",
            "Say “hi”",
            "2020–2021",
            "a – b",
            "Москва",
            "山田　太郎",
            "👩‍💻",
            "*\u{202e}*",
            "*\n*",
            " ",
            "",
        ] {
            assert_eq!(problem_with(text), None, "{text:?}");
        }
    }
}
