//! Paths that a command may not name freely, and the directories that a script may be in.

use wildmatch::WildMatch;

use super::arg::{ANY, Arg, ONE, fits};
use super::script::Walk;
use super::{Checked, doubt};

const BY_DEFAULT: &str = ".env .env.* .envrc .ssh id_rsa id_ecdsa id_ed25519 .gnupg .netrc .pgpass .git-credentials \
    .npmrc .pypirc .cargo/credentials* .aws .azure .oci .kube .docker/config.json .config/gcloud .config/gh \
    etc/shadow proc/*/environ .confirmgate state/confirmgate Application?Support/confirmgate Local/confirmgate";

const TEMPLATES: [&str; 4] = [".env.example", ".env.sample", ".env.template", ".env.dist"];

/// More directories than this and the script is taken to be anywhere.
const MOST_DIRECTORIES: usize = 8;

fn steps(path: &str) -> Vec<&str> {
    let mut kept = Vec::new();
    for step in path.split('/').filter(|step| !matches!(*step, "" | ".")) {
        if step != ".." || kept.pop_if(|last| *last != "..").is_none() {
            kept.push(step);
        }
    }
    kept
}

/// `path` as seen from `directory`. `..` stays, since it may follow a symbolic link.
pub fn join(directory: &str, path: &str) -> String {
    let base = if path.starts_with('/') { "/" } else { directory };
    let mut joined = String::from(base);
    for step in path.split('/').filter(|step| !matches!(*step, "" | ".")) {
        joined.extend([if joined.ends_with('/') { "" } else { "/" }, step]);
    }
    joined
}

struct Name {
    glob: WildMatch,
    text: String,
}

impl Name {
    /// Either side may be a pattern.
    fn could_be(&self, step: &str) -> bool {
        self.glob.matches(step) || (step.contains([ANY, ONE]) && fits(step, &self.text))
    }
}

/// Each is a run of steps that is protected wherever it occurs in a path, in any letter case.
pub struct Protected {
    paths: Vec<Vec<Name>>,
    /// The bytes with which a first step can begin. Most words are cleared by this alone.
    starts: [bool; 256],
}

impl Protected {
    pub(super) fn new<'p>(added: impl Iterator<Item = &'p str>) -> Result<Self, String> {
        let compile = |path: &str| {
            let plain = path.strip_prefix("~/").unwrap_or(path).replace('\\', "/").to_ascii_lowercase();
            let names: Vec<_> = steps(&plain)
                .into_iter()
                .map(|step| Name { glob: WildMatch::new(step), text: step.into() })
                .collect();
            let named = names.first().is_some_and(|first| !matches!(&*first.text, ".." | "~"));
            if named { Ok(names) } else { Err(format!("{path:?} names no file or directory")) }
        };
        let defaults = BY_DEFAULT.split_whitespace().map(compile);
        let paths = defaults.chain(added.map(compile)).collect::<Result<Vec<_>, _>>()?;
        let starts = std::array::from_fn(|byte| {
            paths.iter().any(|names| Self::could_begin(names, &[byte as u8, b'.']))
        });
        Ok(Self { paths, starts })
    }

    /// A word of which nothing is known names nothing, and `*` matches no hidden file.
    fn could_begin(names: &[Name], step: &[u8]) -> bool {
        match names.first().and_then(|name| name.text.bytes().next()) {
            Some(b'*' | b'?') => step != b"\0",
            first => first == step.first().map(u8::to_ascii_lowercase),
        }
    }

    pub fn covers(&self, path: &str) -> bool {
        let mut firsts = path.as_bytes().split(|byte| *byte == b'/').filter_map(<[u8]>::first);
        if !firsts.any(|byte| self.starts.get(usize::from(*byte)) == Some(&true)) {
            return false;
        }
        let path = path.to_ascii_lowercase();
        let steps = steps(&path);
        let begins = |names: &[Name], from: &[&str]| {
            from.first()
                .is_some_and(|step| Self::could_begin(names, step.as_bytes()) && !TEMPLATES.contains(step))
                && from.len() >= names.len()
                && names.iter().zip(from).all(|(name, step)| name.could_be(step))
        };
        (0..steps.len())
            .any(|at| self.paths.iter().any(|names| begins(names, steps.get(at..).unwrap_or_default())))
    }
}

impl Walk<'_> {
    /// A path may sit inside a word, as in `--file=.env`, `HEAD:.env` or a sed script.
    pub(super) fn check_path(&self, arg: &Arg) -> Checked {
        let is_separator = |c: char| {
            matches!(c, ' ' | '\t' | '\n' | '=' | ':' | ',' | ';' | '<' | '@' | '"' | '\'' | '{' | '}')
        };
        let after_flag =
            arg.text.strip_prefix('-').map(|rest| rest.trim_start_matches(|c: char| c.is_ascii_alphabetic()));
        let parts = arg.text.split(is_separator).filter(|part| part.len() < arg.text.len());
        let covered = |path: &str| {
            let mut elsewhere = self.state.directories.iter().filter(|directory| *directory != ".");
            self.shell.protected.covers(path)
                || elsewhere.any(|directory| self.shell.protected.covers(&join(directory, path)))
        };
        if [&*arg.text].into_iter().chain(after_flag).chain(parts).any(covered)
            || arg.text.starts_with("CONFIRMGATE_")
        {
            return doubt("the command names a protected path");
        }
        self.check_environment(|| self.shell.secret_variables.iter().any(|name| arg.text.contains(name)))
    }

    /// Adds where a `cd` leads. It may fail, so the script may also stay where it was.
    pub(super) fn move_to(&mut self, target: &Arg) {
        let reached: Vec<_> = self.state.directories.iter().map(|from| join(from, &target.text)).collect();
        self.state.add_directories(reached);
    }

    pub(super) fn has_moved(&self) -> bool {
        self.state.directories.len() > 1
    }

    pub(super) fn check_trusted(&self, command: &str) -> Checked {
        let is_trusted = |directory: &String| {
            let plain = !directory.contains([ANY, ONE]) && !directory.split('/').any(|step| step == "..");
            directory == "." || (plain && self.shell.trusted.iter().any(|trusted| trusted.matches(directory)))
        };
        if self.state.directories.iter().all(is_trusted) {
            return Ok(());
        }
        doubt(format!("{command} may run programs named by a directory that the policy does not trust"))
    }
}

impl super::script::State {
    pub(super) fn add_directories(&mut self, reached: Vec<String>) {
        for directory in reached {
            let directory =
                if self.directories.len() < MOST_DIRECTORIES { directory } else { format!("/{ANY}") };
            if !self.directories.contains(&directory) {
                self.directories.push(directory);
            }
        }
    }
}
