//! A glob on text that may be a path or a URL, and so may lead elsewhere than it seems to.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;
use wildmatch::WildMatch;

use super::path::has_drive;
use crate::args::escape::excerpt;

/// A pattern in which `*` is any text and `?` is one character.
pub struct Glob {
    exact: WildMatch,
    /// How many `..` segments the pattern spells itself. `None`: it matches any text at all.
    parents: Option<usize>,
    /// The pattern as a file system may read it.
    loose: Vec<WildMatch>,
    /// A relative pattern in any directory, for a path that does not start at the working directory.
    anywhere: Option<WildMatch>,
}

/// Also where the segment is the end of a word, a path parameter follows, or a shell would unquote it.
fn is_parent(segment: &str) -> bool {
    let rest = segment.trim_start_matches(['"', '\'']).strip_prefix("..");
    rest.is_some_and(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || "._-".contains(c)))
}

/// With one kind of separator, and without what a server decodes or a URL parser drops.
fn decode(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    // Twice, for a proxy in front of a server.
    for _ in 0..2 {
        if text.contains('%') {
            text = percent_decode_str(&text).decode_utf8_lossy().into_owned().into();
        }
    }
    if text.contains('\\') {
        text = text.replace('\\', "/").into();
    }
    if text.contains("://") && text.contains(['\t', '\n', '\r']) {
        text = text.replace(['\t', '\n', '\r'], "").into();
    }
    text
}

fn count_parents(decoded: &str) -> usize {
    decoded.split('/').filter(|segment| is_parent(segment)).count()
}

/// Without `.`, `..` and empty segments. A path that climbs above its start is given a root.
fn resolve(decoded: &str) -> String {
    let origin_end = match decoded.split_once("://") {
        Some((scheme, rest)) if !scheme.contains('/') => {
            scheme.len() + 3 + rest.find('/').unwrap_or(rest.len())
        }
        _ => 0,
    };
    let (origin, path) = decoded.split_at_checked(origin_end).unwrap_or_default();
    let mut is_rooted = path.starts_with('/');
    let mut resolved = String::with_capacity(path.len() + 1);
    for segment in path.split('/').filter(|segment| !matches!(*segment, "" | ".")) {
        if is_parent(segment) {
            is_rooted |= resolved.is_empty();
            resolved.truncate(resolved.rfind('/').unwrap_or(0));
        } else {
            resolved.extend(["/", segment]);
        }
    }
    [origin, if is_rooted { &resolved } else { resolved.trim_start_matches('/') }].concat()
}

/// Syntax of other kinds of pattern, which would be taken literally here.
fn foreign_syntax(pattern: &str) -> Option<&'static str> {
    let enclosed =
        |open, close| pattern.split(open).skip(1).filter_map(move |rest| Some(rest.split_once(close)?.0));
    let is_choice = |inside: &str, between| inside.contains(between) && !inside.contains([' ', '"', ':']);
    let is_range =
        |inside: &str| ["0-9", "a-z", "A-Z", "a-f", "1-9"].iter().any(|range| inside.contains(range));
    if enclosed('{', '}').any(|inside| is_choice(inside, ','))
        || enclosed('(', ')').any(|inside| is_choice(inside, '|'))
    {
        Some("a glob has no alternatives; give a list of globs")
    } else if enclosed('[', ']').any(is_range) {
        Some("a glob has no ranges; write ? for one character")
    } else if (pattern.starts_with('^') && pattern != "^*") || pattern.ends_with(".*$") {
        Some("a glob is no regular expression; it has only * and ?, and matches the whole text")
    } else {
        None
    }
}

impl Glob {
    /// Refuses a pattern that was written for another matcher.
    pub fn parse(pattern: &str) -> Result<Self, String> {
        if let Some(problem) = foreign_syntax(pattern) {
            return Err(format!("in {}, {problem}", excerpt(pattern)));
        }
        let names_something = pattern.contains(char::is_alphanumeric);
        let path = if names_something { pattern.replace('\\', "/") } else { pattern.into() };
        let path = path.strip_prefix("./").filter(|_| names_something).unwrap_or(&path);
        let matcher = if path.contains('/') { WildMatch::new_case_insensitive } else { WildMatch::new };
        let mut spellings = vec![path.to_string()];
        if names_something {
            // `**/.env` and `*/secrets/*` are also meant for the top directory.
            let shallow = path.replace("**/", "");
            spellings.push(shallow.strip_prefix("*/").unwrap_or(&shallow).into());
            spellings.push(shallow);
            spellings.dedup();
        }
        let is_relative = names_something && !path.starts_with(['/', '*']) && !has_drive(path);
        Ok(Self {
            exact: WildMatch::new(pattern),
            parents: pattern.contains(|c| c != '*').then(|| count_parents(&decode(pattern))),
            loose: spellings.iter().map(|spelling| matcher(spelling)).collect(),
            anywhere: is_relative.then(|| matcher(&format!("*/{}", path.replace("**/", "")))),
        })
    }

    /// `None` when the answer depends on whether the text is read as a path.
    pub fn matches(&self, text: &str) -> Option<bool> {
        let decoded = decode(text);
        if self.exact.matches(text) {
            return self.parents.is_none_or(|own| count_parents(&decoded) <= own).then_some(true);
        }
        let is_like = |path: &str| {
            let is_rooted = path.starts_with('/') || has_drive(path);
            self.loose.iter().chain(self.anywhere.iter().filter(|_| is_rooted)).any(|glob| glob.matches(path))
        };
        let may_match = is_like(&decoded) || (decoded.contains('/') && is_like(&resolve(&decoded)));
        (!may_match).then_some(false)
    }
}

#[cfg(test)]
mod tests {
    use super::Glob;

    fn answer(pattern: &str, text: &str) -> Option<bool> {
        Glob::parse(pattern).unwrap().matches(text)
    }

    #[test]
    fn a_path_that_can_leave_or_enter_the_pattern_is_in_doubt() {
        for text in
            ["docs/../a", "docs/..\\a", "docs/%2e%2e/a", "a/../docs/b", "./docs/a", "/x/docs/a", "Docs/a"]
        {
            assert_eq!(answer("docs/*", text), None, "{text}");
        }
        assert_eq!(answer("https://a.test/admin*", "https://a.test/../admin"), None);
        assert_eq!(answer("**/.env", ".env"), None);
    }

    #[test]
    fn plain_text_has_one_answer() {
        assert_eq!(answer("docs/*", "docs/a..b/..c/..."), Some(true));
        assert_eq!(answer("../shared/*", "../shared/a"), Some(true));
        assert_eq!(answer("*", "../a"), Some(true));
        assert_eq!(answer("docs/*", "../src/a"), Some(false));
        assert_eq!(answer("*\\*", "a/b"), Some(false));
        assert_eq!(answer("/*", "a/b"), Some(false));
    }
}
