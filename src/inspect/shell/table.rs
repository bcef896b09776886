//! The commands that only read, as data. `commands/README.md` describes the format.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::NOT_A_READ;

const FILES: [&str; 5] = [
    include_str!("commands/tools.txt"),
    include_str!("commands/builtins.txt"),
    include_str!("commands/text.txt"),
    include_str!("commands/files.txt"),
    include_str!("commands/git.txt"),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Takes {
    Nothing,
    /// Attached, or in the next word.
    Value,
    /// Only attached.
    OptionalValue,
    /// A name and then a value, in the next two words.
    Pair,
}

/// One way to call a command that only reads.
#[derive(Clone, Default)]
pub struct Form {
    /// The lines of its entry, each without its key.
    lines: Vec<(&'static str, &'static str)>,
}

impl Form {
    pub fn words(&self, key: &'static str) -> impl Iterator<Item = &'static str> {
        self.lines.iter().filter(move |line| line.0 == key).flat_map(|line| line.1.split(' '))
    }

    pub fn is(&self, quality: &str) -> bool {
        self.words("is").any(|known| known == quality)
    }

    pub fn flag(&self, name: &str) -> Option<(&'static str, Takes)> {
        self.words("flags").find_map(|flag| {
            let (name, takes) = flag.split_at_checked(name.len()).filter(|(start, _)| *start == name)?;
            match takes {
                "" => Some((name, Takes::Nothing)),
                "=" => Some((name, Takes::Value)),
                "==" => Some((name, Takes::Pair)),
                "?" => Some((name, Takes::OptionalValue)),
                _ => None,
            }
        })
    }

    /// Whether the entry has a line about `flag`.
    pub fn objects_to(&self, flag: &str) -> bool {
        self.harm(flag) != NOT_A_READ
    }

    /// What the entry says against `subject`, which is a flag or the word `operands`.
    pub fn harm(&self, subject: &str) -> &'static str {
        let harms =
            self.lines.iter().filter(|line| line.0 == "why").filter_map(|line| line.1.split_once(": "));
        harms
            .into_iter()
            .find(|(subjects, _)| subjects.split(' ').any(|known| known == subject))
            .map_or(NOT_A_READ, |(_, harm)| harm)
    }
}

static FORMS: LazyLock<BTreeMap<&str, Vec<Form>>> = LazyLock::new(|| {
    let mut forms: BTreeMap<_, Vec<Form>> = BTreeMap::new();
    for entry in FILES.iter().flat_map(|file| file.split("\n\n")) {
        let mut lines = entry.lines().filter(|line| !line.starts_with('#'));
        let names = lines.next();
        let mut form = Form::default();
        for line in lines.filter_map(|line| line.trim_start().split_once(' ')) {
            match line {
                ("+" | "-", _) => {}
                ("like", other) => {
                    form.lines.extend(forms.get(other).into_iter().flatten().flat_map(|form| &form.lines))
                }
                line => form.lines.push(line),
            }
        }
        for name in names.iter().flat_map(|names| names.split(", ")) {
            forms.entry(name).or_default().push(form.clone());
        }
    }
    forms
});

pub fn forms(name: &str) -> &'static [Form] {
    FORMS.get(name).map_or(&[], Vec::as_slice)
}
