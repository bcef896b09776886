//! The paths that a call names, and how they compare with the gate's own.

use wildmatch::WildMatch;

use crate::args::Value;
use crate::inspect::shell::steps;
use crate::inspect::words::is_listed;

/// An argument holds a path if its name has one of the first in it, or is one of the second.
const IN_PATH_NAMES: [&str; 4] = ["path", "file", "director", "folder"];
const PATH_NAMES: &str = "destination glob include include_pattern source";

/// The hook adds this argument to say where a call runs, which is no path that the call acts on.
const WHERE_IT_RUNS: &[u8] = b"hostDirectory";

/// How Codex's `apply_patch` names a file.
const PATCH_HEADERS: [&str; 4] = ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];

const LONGEST_PATH: usize = 4096;

/// Adds the paths in a tool's arguments to `found`. `is_path`: the name of `value` says that it is one.
pub fn in_arguments<'a>(value: Value<'a>, is_path: bool, found: &mut Vec<&'a str>) {
    match value {
        Value::List(items) => items.for_each(|item| in_arguments(item, is_path, found)),
        Value::Object(members) => {
            for (key, member) in members.filter(|(key, _)| *key != WHERE_IT_RUNS) {
                let key = String::from_utf8_lossy(key).to_ascii_lowercase();
                let is_path =
                    IN_PATH_NAMES.iter().any(|part| key.contains(part)) || is_listed(PATH_NAMES, &key);
                in_arguments(member, is_path, found);
            }
        }
        _ => found.extend(value.as_str().filter(|text| is_path && text.len() < LONGEST_PATH)),
    }
}

pub fn in_patch(patch: &str) -> impl Iterator<Item = &str> {
    patch
        .lines()
        .filter_map(|line| PATCH_HEADERS.iter().find_map(|header| line.trim().strip_prefix(header)))
        .map(str::trim)
}

/// `path` as seen from `directory`, with `~` and `$HOME` as `home`.
pub fn absolute(directory: &str, home: &str, path: &str) -> String {
    let (first, rest) =
        path.split_at_checked(path.find(['/', '\\']).unwrap_or(path.len())).unwrap_or_default();
    let is_own_name = first.strip_prefix('~').is_some_and(|user| steps(home).last() == Some(&user));
    match first {
        _ if is_own_name || matches!(first, "~" | "$HOME" | "${HOME}") => [home, rest].concat(),
        _ if first.is_empty() || (first.len() == 2 && first.ends_with(':')) => path.into(),
        _ => [directory, "/", path].concat(),
    }
}

/// `path` with each `..` taken before any link is followed, as many programs do.
pub fn tidy(path: &str) -> String {
    [if path.starts_with('/') { "/" } else { "" }, &steps(path).join("/")].concat()
}

/// The steps of an absolute path, in lower case since a file system may ignore case. A step may be a glob.
pub struct Place(Vec<String>);

fn may_be(step: &str, name: &str) -> bool {
    if !step.contains(['*', '?', '[']) {
        return step == name;
    }
    let glob = match step.split_once('[').zip(step.rsplit_once(']')) {
        Some(((before, _), (_, after))) => [before, "*", after].concat(),
        None => step.into(),
    };
    // A wildcard at the start matches no hidden file.
    (step.starts_with('.') || !name.starts_with('.')) && WildMatch::new(&glob).matches(name)
}

impl Place {
    pub fn new(path: &str) -> Self {
        Self(steps(&path.to_lowercase()).into_iter().map(String::from).collect())
    }

    fn agrees_with(&self, known: &Self) -> bool {
        self.0.iter().zip(&known.0).all(|(step, name)| step == name || may_be(step, name))
    }

    /// Whether it is a glob such as `*/*/*`, which aims at nothing.
    pub fn is_sweeping(&self) -> bool {
        self.0.iter().filter(|step| *step == "*").count() > 1
    }

    /// Whether it is `known`, or inside it.
    pub fn is_within(&self, known: &Self) -> bool {
        self.0.len() >= known.0.len() && self.agrees_with(known)
    }

    /// Whether it is `known`, or a directory above it.
    pub fn holds(&self, known: &Self) -> bool {
        self.0.len() <= known.0.len() && self.agrees_with(known)
    }

    /// Whether its last steps are those of `tail`.
    pub fn ends_with(&self, tail: &Self) -> bool {
        self.0.len() >= tail.0.len()
            && self.0.iter().rev().zip(tail.0.iter().rev()).all(|(step, name)| may_be(step, name))
    }
}
