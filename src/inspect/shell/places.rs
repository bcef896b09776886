//! The directories that a script may be in.

use super::added::steps_up;
use super::arg::{ANY, Arg, ONE};
use super::script::Walk;
use super::{Checked, doubt};

/// More directories than this and the script is taken to be anywhere.
const MOST_DIRECTORIES: usize = 8;

/// `path` as seen from `directory`. `..` stays, since it may follow a symbolic link.
pub fn join(directory: &str, path: &str) -> String {
    let base = if path.starts_with('/') { "/" } else { directory };
    let mut joined = String::from(base);
    for step in path.split('/').filter(|step| !matches!(*step, "" | ".")) {
        joined.extend([if joined.ends_with('/') { "" } else { "/" }, step]);
    }
    joined
}

impl Walk<'_> {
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
            let plain = !directory.contains([ANY, ONE]) && steps_up(directory) == 0;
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
