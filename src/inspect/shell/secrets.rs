//! Whether a command that only reads would show the contents of a protected path.

use super::arg::{ANY, Arg, Count, HOME, ONE, RELATIVE};
use super::argv::Call;
use super::places::join;
use super::protected::steps;
use super::script::Walk;
use super::table::Form;
use super::{Checked, doubt, programs};
use crate::inspect::words::is_listed;

/// Directories that hold protected paths, though they are not in a home.
const SYSTEM_FOLDERS: &str = "etc home private proc run users var";
/// The same, from a home directory.
const HOME_FOLDERS: &str =
    ".cache .local .local/share .local/state appdata appdata/local appdata/roaming library";

/// Things that are harmless alone and show a secret together, wherever they are in a script.
#[derive(Default)]
pub struct Exposure {
    /// A command may print the name of a protected path.
    pub lists_secret: bool,
    /// A command reads a file whose name is not known, and so may have come from another command.
    pub opens_unknown: bool,
    /// A command tests whether a secret variable is set.
    pub tests_secret: bool,
    /// The shell prints each command as it runs it.
    pub traces: bool,
}

impl Exposure {
    pub fn check(&self) -> Checked {
        if self.lists_secret && self.opens_unknown {
            return doubt("the command may read a protected path that it finds");
        }
        if self.tests_secret && self.traces {
            doubt("`-x` shows a variable that may hold a secret")
        } else {
            Ok(())
        }
    }
}

/// The patterns that a program would read in a quoted glob such as `'*.{env,key}'`.
fn as_patterns(glob: &str) -> Vec<String> {
    let mut glob = glob.replace('*', "\0").replace('?', "\u{1}");
    if let Some((before, (_, after))) =
        glob.split_once('[').and_then(|(before, rest)| Some((before, rest.rsplit_once(']')?)))
    {
        glob = [before, "\0", after].concat();
    }
    match glob.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?))) {
        Some((before, (choices, after))) => {
            choices.split(',').take(32).map(|choice| [before, choice, after].concat()).collect()
        }
        None => vec![glob],
    }
}

/// Whether the name of a file comes from a variable or from another command.
pub fn is_unknown_file(arg: &Arg) -> bool {
    let name = arg.text.rsplit('/').next().unwrap_or_default();
    let is_glob = name == "\0" && arg.count == Count::Alike;
    matches!(name, "\0" | "\0\0" | RELATIVE) && !is_glob && arg.text != HOME
}

/// The steps below the home directory, if these steps from the root lead into one.
fn below_home<'s, 'p>(steps: &'s [&'p str]) -> Option<&'s [&'p str]> {
    let is_drive = |step: &str| step.trim_end_matches(':').len() == 1;
    match steps {
        ["home" | "users", _, rest @ ..] | ["root", rest @ ..] | ["var", "root", rest @ ..] => Some(rest),
        ["mnt" | "cygdrive", rest @ ..] => below_home(rest),
        [drive, "users", _, rest @ ..] if is_drive(drive) => Some(rest),
        [drive] | [drive, "users"] if is_drive(drive) && *drive != "\0" => Some(&[]),
        _ => None,
    }
}

impl Walk<'_> {
    /// A path may sit inside a word, as in `--file=.env` or `HEAD:.env`.
    pub(super) fn names_protected(&self, arg: &Arg) -> bool {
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
        [&*arg.text].into_iter().chain(after_flag).chain(parts).any(covered)
    }

    /// As `names_protected`, for a word that a program may take as a glob.
    pub(super) fn matches_protected(&self, arg: &Arg) -> bool {
        self.names_protected(arg)
            || (arg.text.contains(['*', '?', '[', '{'])
                && as_patterns(&arg.text).iter().any(|pattern| self.names_protected(&Arg::known(pattern))))
    }

    pub(super) fn check_path(&self, arg: &Arg) -> Checked {
        if self.names_protected(arg) { doubt(NAMES_PROTECTED) } else { Ok(()) }
    }

    /// For a word that is printed or matched, and not opened.
    pub(super) fn mention(&mut self, arg: &Arg) -> Checked {
        // The shell itself lists what a glob matches.
        if arg.count == Count::Alike {
            return self.check_path(arg);
        }
        self.exposure.lists_secret |= self.names_protected(arg);
        Ok(())
    }

    /// Whether reading all that is below `root` would read a home directory or the system's secrets.
    pub(super) fn holds_secrets(&self, root: &Arg) -> bool {
        let is_working_directory = root.text == "/\0" && root.count != Count::Alike;
        let path = if is_working_directory { "." } else { &root.text };
        let path = path.to_ascii_lowercase().replace('\\', "/").replace("%userprofile%", HOME);
        let has_drive = path.as_bytes().get(1) == Some(&b':');
        let path = if has_drive { format!("/{path}") } else { path };
        let reached: Vec<_> =
            self.state.directories.iter().map(|from| join(&from.to_ascii_lowercase(), &path)).collect();
        // Whatever is above the directory in which the tool starts may be the home.
        let climbs = reached.last().is_some_and(|path| {
            let steps = steps(path);
            !path.starts_with('/')
                && steps.first() == Some(&"..")
                && steps.iter().all(|step| matches!(*step, ".." | "\0"))
        });
        let is_root_glob = root.text == "/\0" && !is_working_directory;
        climbs
            || is_root_glob
            || reached.iter().any(|path| path.starts_with('/') && self.is_wide(&steps(path)))
    }

    fn is_wide(&self, from_root: &[&str]) -> bool {
        let is_wildcard = |step: &&str| step.chars().all(|c| matches!(c, ANY | ONE | '.'));
        if let Some(rest) = below_home(from_root) {
            let folder = rest.strip_suffix(&["\0"]).unwrap_or(rest);
            return rest.iter().all(is_wildcard)
                || is_listed(HOME_FOLDERS, &folder.join("/"))
                || folder == ["library", "application support"]
                || self.shell.protected.lies_below(folder);
        }
        let gate_home = self.shell.home.as_deref().filter(|home| home.starts_with('/'));
        match from_root {
            [] | ["var", "run"] | ["proc", "self" | "thread-self"] => true,
            ["proc", process] => !process.contains(char::is_alphabetic),
            [folder] | [folder, "\0"] if is_listed(SYSTEM_FOLDERS, folder) => true,
            _ => gate_home.is_some_and(|home| steps(home).starts_with(from_root)),
        }
    }

    /// Checks the words of a command by what its form says that each is.
    pub(super) fn check_files(&mut self, form: &Form, call: &Call<'_>) -> Checked {
        let pattern_flags: Vec<_> = form.words("pattern").collect();
        let has_pattern = !pattern_flags.is_empty() && !call.has(&pattern_flags) && !call.has(&["--files"]);
        let own = form.words("then").map(|reader| programs::own_operands(reader, call)).max().unwrap_or(0);
        let operands = call.operands.get(own..).unwrap_or_default();
        let (patterns, files) = operands.split_at_checked(has_pattern.into()).unwrap_or_default();
        if form.is("names-only") {
            return operands.iter().try_for_each(|operand| self.mention(operand));
        }
        let only_lists = form.is("listing") || call.has(&["--files"]);
        let opens_unknown = !only_lists && files.iter().any(is_unknown_file);
        // A search with `-l` shows only the names of files.
        self.exposure.opens_unknown |= opens_unknown && (pattern_flags.is_empty() || !call.has(&["-l"]));

        let mut texts: Vec<_> = patterns.iter().collect();
        let mut paths: Vec<_> = files.iter().collect();
        for (flag, value) in call.flags.iter().filter_map(|(flag, value)| Some((*flag, value.as_ref()?))) {
            match (
                form.words("excludes").any(|listed| listed == flag),
                form.words("text").any(|listed| listed == flag),
            ) {
                (true, _) if value.count == Count::One => {}
                (_, true) => texts.push(value),
                _ => paths.push(value),
            }
        }
        for text in texts {
            // `xargs grep .env` looks for that text, and does not pass on that name.
            if !opens_unknown || text.count == Count::Alike {
                self.mention(text)?;
            }
        }
        let is_exclusion =
            |arg: &&Arg| ["!", ":!", ":^", ":(exclude)"].iter().any(|start| arg.text.starts_with(start));
        if paths.into_iter().filter(|arg| !is_exclusion(arg)).any(|arg| self.matches_protected(arg)) {
            return doubt(NAMES_PROTECTED);
        }

        let recurses = form.words("recurses").any(|flag| flag == "always" || call.has(&[flag]));
        let here = [Arg::known(".")];
        let roots = if files.is_empty() { &here } else { files };
        match recurses && roots.iter().any(|root| self.holds_secrets(root)) {
            true if only_lists => self.exposure.lists_secret = true,
            true => return doubt("the command searches a directory that holds protected paths"),
            false => {}
        }
        Ok(())
    }
}

const NAMES_PROTECTED: &str = "the command names a protected path";
