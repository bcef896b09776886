//! Whether a path is inside a directory once symbolic links are followed. The host follows them.

use std::rc::Rc;

use super::path::{Directory, has_drive};

/// Gives the absolute path that an absolute path leads to, with every symbolic link followed, also where
/// its end does not exist. `None`: it cannot be told.
pub type PathResolver = Rc<dyn Fn(&str) -> Option<String>>;

/// The file system that the tools work on, as a host sees it.
#[derive(Clone)]
pub struct FileSystem {
    /// Follows links.
    pub resolve: PathResolver,
    /// Where relative paths start. A host gives them only if it is sure that the tools see the files that
    /// it does. Without them a link can put a path in doubt, and can never make a rule match for sure.
    pub directories: Option<StartDirectories>,
}

/// Where relative paths start. Both are absolute.
#[derive(Clone, Debug, serde::Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct StartDirectories {
    /// For those in the policy.
    pub policy: String,
    /// For those in a call.
    pub call: String,
}

fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || has_drive(path)
}

fn starting_at(start: &str, path: &str) -> String {
    if is_absolute(path) { path.into() } else { [start, "/", path].concat() }
}

impl FileSystem {
    /// `None` when ways of reaching the path disagree.
    pub(crate) fn contains(&self, directory: &Directory, path: &str) -> Option<bool> {
        let Some(start) = &self.directories else {
            let as_written = directory.contains(path)?;
            let agrees =
                !is_absolute(path) || self.contains_absolute(&directory.text(), path) == Some(as_written);
            return agrees.then_some(as_written);
        };
        // This refuses spellings such as `~/a`, whose meaning would be lost behind a directory.
        if path.is_empty() || path.starts_with(['~', '$', '%', '\\']) || path.trim() != path {
            return None;
        }
        let written = directory.text();
        let whole = starting_at(&start.policy, &written);
        let is_inside = self.contains_absolute(&whole, &starting_at(&start.call, path))?;
        // A cloned repository can make its `docs` a link to anywhere.
        let is_moved = is_inside
            && !is_absolute(&written)
            && self.real(&start.policy)?.contains(&(self.resolve)(&whole)?) != Some(true);
        (!is_moved).then_some(is_inside)
    }

    fn real(&self, directory: &str) -> Option<Directory> {
        Directory::of(&(self.resolve)(directory)?)
    }

    fn contains_absolute(&self, directory: &str, path: &str) -> Option<bool> {
        let written = Directory::of(directory)?;
        let seems_inside = written.contains(path)?;
        let real = self.real(directory)?;
        let is_inside = real.contains(&(self.resolve)(path)?)?;
        // The system follows a link before a `..`, and many programs take the `..` first.
        let tidied = Directory::of(path)?.text();
        if tidied != path && real.contains(&(self.resolve)(&tidied)?)? != is_inside {
            return None;
        }
        // Removing or renaming acts on a last link itself, and not on its target.
        let (parent, name) = tidied.rsplit_once('/')?;
        let parent = (self.resolve)(&[parent, "/"].concat())?;
        let is_entry_inside = tidied == written.text() || real.contains(&[&parent, "/", name].concat())?;
        (is_entry_inside == is_inside && (is_inside || !seems_inside)).then_some(is_inside)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `/p/docs/out` leads to `/etc`, and `/p/in` to `/p/docs`.
    fn contains(directories: Option<StartDirectories>, directory: &str, path: &str) -> Option<bool> {
        let resolve = |path: &str| Some(path.replace("/p/in", "/p/docs").replace("/p/docs/out", "/etc"));
        FileSystem { resolve: Rc::new(resolve), directories }
            .contains(&Directory::parse(directory).ok()?, path)
    }

    #[test]
    fn links_are_followed_both_ways() {
        let start = || Some(StartDirectories { policy: "/p".into(), call: "/p/src".into() });
        assert_eq!(contains(start(), "docs", "../docs/a"), Some(true));
        assert_eq!(contains(start(), "docs", "/p/in/a"), Some(true));
        assert_eq!(contains(start(), "docs", "docs/a"), Some(false));
        assert_eq!(contains(start(), "docs", "/p/docs/out/a"), None);
        assert_eq!(contains(start(), "docs", "/p/in"), None);
        assert_eq!(contains(start(), "docs/out", "/etc/a"), None);
    }

    #[test]
    fn a_host_that_is_not_sure_only_adds_doubt() {
        assert_eq!(contains(None, "/p/docs", "/p/docs/a"), Some(true));
        assert_eq!(contains(None, "/p/docs", "/p/in/a"), None);
        assert_eq!(contains(None, "/p/docs", "/p/docs/out/a"), None);
        assert_eq!(contains(None, "docs", "docs/out/a"), Some(true));
    }
}
