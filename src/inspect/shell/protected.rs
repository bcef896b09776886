//! The paths that hold secrets: those in `protected.txt`, and those that a policy adds.

use wildmatch::WildMatch;

use super::arg::{ANY, ONE, fits};
use crate::inspect::words::is_listed;

const BY_DEFAULT: &str = include_str!("protected.txt");

/// A glob that is made of one of these and wildcards, such as `*secret*`, looks for secrets.
const TELLING: &str = "credential credentials ed25519 env id_rsa rsa secret secrets";

/// The steps of a path, with `.` and `..` resolved. Windows separates them with a backslash too.
pub fn steps(path: &str) -> Vec<&str> {
    let mut kept = Vec::new();
    for step in path.split(['/', '\\']).filter(|step| !matches!(*step, "" | ".")) {
        if step != ".." || kept.pop_if(|last| *last != "..").is_none() {
            kept.push(step);
        }
    }
    kept
}

/// One step of a protected path.
struct Name {
    text: String,
    glob: Option<WildMatch>,
    /// What any step that matches must begin and end with. Most steps are cleared by this alone.
    first: Option<u8>,
    last: Option<u8>,
}

impl Name {
    fn new(text: &str) -> Self {
        let fixed = |byte: Option<u8>| byte.filter(|byte| !b"*?".contains(byte));
        Self {
            text: text.into(),
            glob: text.contains(['*', '?']).then(|| WildMatch::new(text)),
            first: fixed(text.bytes().next()),
            last: fixed(text.bytes().next_back()),
        }
    }

    fn is(&self, step: &str) -> bool {
        let agrees = |fixed: Option<u8>, byte: Option<u8>| fixed.is_none() || fixed == byte;
        agrees(self.first, step.bytes().next())
            && agrees(self.last, step.bytes().next_back())
            && self.glob.as_ref().map_or(self.text == step, |glob| glob.matches(step))
    }

    /// `step` may be a pattern. A wildcard at its start matches no hidden file.
    fn could_be(&self, step: &str) -> bool {
        let is_hidden = self.first == Some(b'.') && step.starts_with([ANY, ONE]);
        self.is(step) || (!is_hidden && step.contains([ANY, ONE]) && fits(step, &self.text))
    }

    /// Whether a pattern aims at this name. `*` and `*.json` could match many, and aim at none.
    fn is_aimed_at(&self, pattern: &str, fewest_known: usize) -> bool {
        let known = pattern.split([ANY, ONE]).next().unwrap_or_default();
        match self.text.strip_prefix("*.") {
            Some(ending) => {
                let given = pattern.rsplit_once('.').map_or("", |(_, given)| given);
                self.is(pattern) || (given.contains(char::is_alphanumeric) && fits(given, ending))
            }
            None if self.first.is_none() => pattern != "\0" && self.could_be(pattern),
            None => (known.len() >= fewest_known || known == ".") && self.could_be(pattern),
        }
    }
}

/// The hidden name that Windows would shorten to a step such as `SSH~1`.
fn long_name(step: &str) -> Option<String> {
    let (stem, number) = step.split_once('~')?;
    let is_short = (1..=6).contains(&stem.len()) && number.starts_with(|c: char| c.is_ascii_digit());
    is_short.then(|| format!(".{stem}{}", if stem.len() == 6 { "\0" } else { "" }))
}

/// Runs of steps that are protected wherever they occur in a path, in any letter case.
pub struct Protected {
    defaults: Vec<Vec<Name>>,
    exempt: Vec<Name>,
    added: Vec<Vec<Name>>,
}

impl Protected {
    /// The paths that are always protected.
    pub fn by_default() -> Self {
        let listed = BY_DEFAULT.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace);
        let paths = listed.clone().filter(|path| !path.starts_with('!'));
        Self {
            defaults: paths.map(|path| path.split('/').map(Name::new).collect()).collect(),
            exempt: listed.filter_map(|name| name.strip_prefix('!')).map(Name::new).collect(),
            added: Vec::new(),
        }
    }

    pub(super) fn new<'p>(added: impl Iterator<Item = &'p str>) -> Result<Self, String> {
        let compile = |path: &str| {
            let plain = path.strip_prefix("~/").unwrap_or(path).to_ascii_lowercase();
            let names: Vec<_> = steps(&plain).into_iter().map(Name::new).collect();
            let named = names.first().is_some_and(|first| !matches!(&*first.text, ".." | "~"));
            if named { Ok(names) } else { Err(format!("{path:?} names no file or directory")) }
        };
        Ok(Self { added: added.map(compile).collect::<Result<_, _>>()?, ..Self::by_default() })
    }

    /// Whether `path` is protected, or is inside something that is.
    pub fn covers(&self, path: &str) -> bool {
        let path = path.to_ascii_lowercase();
        // Windows drops the dots and spaces at the end of a name.
        let plain: Vec<_> = steps(&path).into_iter().map(|step| step.trim_end_matches(['.', ' '])).collect();
        let is_covered =
            |steps: &[&str]| (0..steps.len()).any(|at| self.begins(steps.get(at..).unwrap_or_default()));
        is_covered(&plain)
            || path.contains('~') && {
                let long: Vec<_> =
                    plain.iter().map(|step| long_name(step).unwrap_or_else(|| (*step).into())).collect();
                is_covered(&long.iter().map(String::as_str).collect::<Vec<_>>())
            }
    }

    fn begins(&self, steps: &[&str]) -> bool {
        let [step, following @ ..] = steps else { return false };
        let is_pattern = step.contains([ANY, ONE]);
        let matches = |names: &Vec<Name>, fewest_known: usize| {
            let [name, rest @ ..] = names.as_slice() else { return false };
            let fewest_known = if rest.is_empty() { fewest_known } else { 1 };
            (if is_pattern { name.is_aimed_at(step, fewest_known) } else { name.is(step) })
                && following.len() >= rest.len()
                && rest.iter().zip(following).all(|(name, step)| name.could_be(step))
        };
        // `src/state/*` and `/usr/share/*` only begin like a protected path.
        let is_ordinary_glob = |names: &[Name]| {
            names.len() > 1
                && following.first() == Some(&"\0")
                && !step.starts_with('.')
                && !is_listed("etc proc run", step)
        };
        let is_telling = step.starts_with(ANY) && is_listed(TELLING, step.trim_matches([ANY, ONE]));
        is_telling
            || self.added.iter().any(|names| matches(names, 1))
            || (self.defaults.iter().any(|names| matches(names, 2) && !is_ordinary_glob(names))
                && !self.exempt.iter().any(|name| name.is(step)))
    }

    /// Whether a protected path lies below these steps from a home directory, as `.codex/auth.json` does below `.codex`.
    pub(super) fn lies_below(&self, from_home: &[&str]) -> bool {
        let is_hidden = from_home.first().is_some_and(|step| step.starts_with('.'));
        let leads_to = |names: &Vec<Name>| {
            names.len() > from_home.len()
                && names.iter().zip(from_home).all(|(name, step)| name.could_be(step))
        };
        is_hidden && self.defaults.iter().any(leads_to)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_is_covered_only_if_it_aims_at_a_secret() {
        let protected = Protected::by_default();
        for path in
            [".en\u{1}", "id_\0", "server.k\0", "\0.pem", "\0secret\0", "C:\\Users\\me\\SSH~1\\config"]
        {
            assert!(protected.covers(path), "{path:?}");
        }
        for path in [
            "\0",
            "\0.\0",
            "\0.json",
            "s\0",
            "_\0",
            "readme.\0",
            ".claude/\0",
            "src/state/\0",
            ".env.example",
            "HEAD~1",
        ] {
            assert!(!protected.covers(path), "{path:?}");
        }
    }
}
