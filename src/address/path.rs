//! Whether a file path is inside a directory, by its text alone.

/// A path without `.` and `..`.
#[derive(Debug)]
pub struct Directory {
    absolute: bool,
    names: Vec<String>,
}

/// Whether `path` begins as `C:` does.
pub fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic())
}

/// Resolves `.` and `..`. `None` for a path whose place depends on something that we cannot see.
fn resolve<'p>(path: &'p str, separators: &[char]) -> Option<(bool, Vec<&'p str>)> {
    let encoded = path.split('%').skip(1).any(|rest| {
        rest.get(..2).is_some_and(|code| ["2e", "2f", "5c"].iter().any(|c| c.eq_ignore_ascii_case(code)))
    });
    let padded = path.trim() != path;
    if path.is_empty()
        || padded
        || encoded
        || path.starts_with(['~', '$', '%'])
        || path.contains(char::is_control)
        || path.contains(":/") && !has_drive(path)
    {
        return None;
    }
    let rooted = path.starts_with(separators);
    let floor = usize::from(has_drive(path));
    let mut names = Vec::new();
    for name in path.split(separators) {
        match name {
            "" | "." => {}
            ".." if names.len() > floor => drop(names.pop()),
            ".." if rooted => {}
            // Windows drops trailing dots and spaces, so these could be `..` there.
            _ if name.trim_end_matches(['.', ' ']).is_empty() => return None,
            _ => names.push(name),
        }
    }
    Some((rooted || has_drive(path), names))
}

impl Directory {
    /// Reads a directory from a policy.
    pub fn parse(path: &str) -> Result<Self, String> {
        if path.contains(['*', '?']) {
            return Err(format!(
                "{path:?} is a pattern; name the directory itself, which covers all below it"
            ));
        }
        Self::of(path).ok_or_else(|| {
            format!("{path:?} is not a directory; write an absolute path, or one below the tool's own")
        })
    }

    /// `None` for a path whose place its text does not tell.
    pub fn of(path: &str) -> Option<Self> {
        let (absolute, names) = resolve(path, &['/', '\\'])?;
        Some(Self { absolute, names: names.into_iter().map(String::from).collect() })
    }

    /// The path, with `/` between its names.
    pub fn text(&self) -> String {
        let names = self.names.join("/");
        if self.absolute && !has_drive(&names) { format!("/{names}") } else { names }
    }

    /// `None` when the answer depends on the working directory or the kind of file system.
    pub fn contains(&self, path: &str) -> Option<bool> {
        let on_windows = self.contains_split(path, &['/', '\\'])?;
        let only_windows = has_drive(path) || !path.contains('\\');
        (only_windows || self.contains_split(path, &['/'])? == on_windows).then_some(on_windows)
    }

    fn contains_split(&self, path: &str, separators: &[char]) -> Option<bool> {
        let (absolute, names) = resolve(path, separators)?;
        let starts_with = |same: fn(&str, &str) -> bool| {
            names.len() >= self.names.len() && self.names.iter().zip(&names).all(|(a, b)| same(a, b))
        };
        let exactly = starts_with(|a, b| a == b);
        let loosely = starts_with(|a, b| {
            a.trim_end_matches(['.', ' ']).to_lowercase() == b.trim_end_matches(['.', ' ']).to_lowercase()
        });
        (absolute == self.absolute && exactly == loosely).then_some(exactly)
    }
}

#[cfg(test)]
mod tests {
    use super::Directory;

    #[test]
    fn a_path_is_inside_outside_or_in_doubt() {
        let docs = Directory::parse("./docs/").unwrap();
        assert_eq!(docs.contains("docs/a/../b"), Some(true));
        assert_eq!(docs.contains("docs/../src"), Some(false));
        for path in ["docs/../../docs", "/docs/a", "DOCS/a", "docs/%2e%2e/a"] {
            assert_eq!(docs.contains(path), None, "{path}");
        }
    }
}
