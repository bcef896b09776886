//! What any command, a read or not, says that it will run and touch. The hook's guard judges by this.
//!
//! A word counts as a command or a path unless its program is known to take it as text, as `git commit -m` does.

mod flatten;
mod programs;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use self::flatten::{Script, Simple};
use self::programs::{Role, SHELLS, is_launching, program_name};
use super::places::join;
use crate::inspect::words::is_listed;

const GATE: &str = "confirmgate";
/// The gate's subcommands that decide or configure.
const CONTROLS: &str = "approve hook init keys reject resolve serve withdraw";
const GATE_VARIABLES: [&str; 3] = ["CONFIRMGATE_HOME", "CONFIRMGATE_SECRET", "CONFIRMGATE_STORE"];
const UNINSTALLS: &str = "remove rm un uninstall unlink";

/// How many words after the gate's name its subcommand is looked for.
const MOST_OPTIONS: usize = 64;
const MOST_DIRECTORIES: usize = 16;
const MOST_CHOICES: usize = 64;
const LONGEST_PATH: usize = 4096;

/// What a command may do to a path.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
pub enum Access {
    /// Reads the file.
    Read,
    /// Reads all that is below it.
    Search,
    /// Writes the file.
    Change,
    /// Takes it away, with all that is below it.
    Remove,
}

/// What a command says that it will do.
#[derive(Debug, Default, Deserialize, Serialize)]
pub struct Survey {
    /// It runs a command of the gate's that decides or configures, or uses one of the gate's variables.
    pub controls_gate: bool,
    /// Where it may go with `cd`, from the directory in which it starts.
    pub directories: Vec<String>,
    /// The words that may be paths or globs. `~` is the home directory.
    pub paths: BTreeSet<(String, Access)>,
}

/// The words of code in any language.
fn pieces(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| c.is_whitespace() || "!;&|<>()[],=`'\"".contains(c))
        .filter(|piece| !piece.is_empty())
}

/// `a/{b,c}` as `a/b` and `a/c`.
fn choices(word: &str) -> Vec<String> {
    let mut done = Vec::new();
    let mut waiting = vec![word.to_owned()];
    while let Some(word) = waiting.pop() {
        let braces = word.split_once('}').and_then(|(start, after)| Some((start.rsplit_once('{')?, after)));
        match braces
            .filter(|((_, inside), _)| inside.contains(',') && done.len() + waiting.len() < MOST_CHOICES)
        {
            Some(((before, inside), after)) => {
                waiting.extend(inside.split(',').map(|choice| [before, choice, after].concat()));
            }
            None => done.push(word),
        }
    }
    done
}

/// `rest` follows the gate's name. `is_program`: the name is surely run, so a word that is not known may be a control.
fn is_control(rest: &[&str], is_program: bool) -> bool {
    let mut may_be_value = false;
    for word in rest.iter().take(MOST_OPTIONS) {
        let is_unknown = word.starts_with(['$', '{']);
        if is_listed(CONTROLS, word) || (is_program && is_unknown && !may_be_value) {
            return true;
        }
        // A flag, its value, or what is left of a redirection.
        let is_plain_word = word.bytes().all(|byte| byte.is_ascii_lowercase());
        if is_plain_word && !may_be_value {
            return false;
        }
        may_be_value = word.starts_with('-') && *word != "--";
    }
    is_program && rest.len() > MOST_OPTIONS
}

fn runs_control(words: &[&str]) -> bool {
    let launchers = words.iter().take_while(|word| is_launching(word)).count();
    let is_fed = words.iter().take(launchers).any(|word| *word == "xargs");
    let uninstalls = launchers > 0
        && words.get(launchers).is_some_and(|word| is_listed(UNINSTALLS, word))
        && words.iter().take(launchers).any(|word| is_listed("bun npm pnpm yarn", word));
    words.iter().enumerate().filter(|(_, word)| program_name(word).eq_ignore_ascii_case(GATE)).any(
        |(at, _)| {
            let rest = words.get(at + 1..).unwrap_or_default();
            let is_program = at == launchers;
            uninstalls
                || is_control(rest, is_program)
                || (is_program && is_fed && rest.iter().all(|word| is_launching(word)))
        },
    )
}

impl Survey {
    /// Surveys a script, or a program and its arguments if there are several words.
    pub fn of(command: &[String]) -> Self {
        let mut script = Script::default();
        match command {
            [text] => script.add(text),
            words => script.commands.push(Simple { words: words.into(), ..Simple::default() }),
        }
        add_inner_scripts(&mut script);

        let mut survey = Self::default();
        let tees =
            script.commands.iter().filter(|command| command.words.first().is_some_and(|name| name == "tee"));
        let written: Vec<_> = script
            .written
            .iter()
            .chain(tees.flat_map(|tee| tee.words.iter().skip(1)))
            .map(|file| program_name(file))
            .collect();
        let text_may_run = script.commands.iter().any(|command| {
            let (launchers, words) = split_launchers(&command.words);
            programs::runs_text(launchers, words, &written)
        });
        let has_xargs =
            script.commands.iter().any(|command| command.words.iter().any(|word| word == "xargs"));
        script.commands.iter().for_each(|command| survey.add_command(command, text_may_run, has_xargs));
        if has_xargs {
            let printed =
                script.commands.iter().flat_map(|command| command.words.iter().chain(&command.input));
            printed
                .flat_map(|text| text.split_whitespace())
                .for_each(|file| survey.add_path(file, Access::Read));
        }
        script.read.iter().for_each(|file| survey.add_path(file, Access::Read));
        script.written.iter().for_each(|file| survey.add_path(file, Access::Change));
        script.opaque.iter().for_each(|text| survey.add_code(&[text]));
        survey.controls_gate |= script.variables.iter().any(|name| GATE_VARIABLES.contains(&name.as_str()));
        survey
    }

    fn add_path(&mut self, word: &str, access: Access) {
        let path =
            word.strip_prefix('-').map_or(word, |flag| flag.split_once('=').map_or("", |(_, value)| value));
        // curl reads the file of `@file`.
        let path = path.strip_prefix('@').unwrap_or(path);
        if (1..LONGEST_PATH).contains(&path.len()) {
            self.paths
                .extend(choices(path).into_iter().filter(|path| !path.is_empty()).map(|path| (path, access)));
        }
    }

    /// Words that may be run, in a syntax that is not known.
    fn add_code(&mut self, words: &[&str]) {
        // Quotes may separate words, as in Python, or only hide one, as in a shell.
        let unquoted: Vec<_> = words.iter().map(|word| word.replace(['\'', '"', '\\'], "")).collect();
        for spelling in [words.to_vec(), unquoted.iter().map(String::as_str).collect()] {
            let all: Vec<_> = spelling.iter().flat_map(|word| pieces(word)).collect();
            self.controls_gate |= runs_control(&all)
                || all.iter().any(|piece| GATE_VARIABLES.iter().any(|name| piece.contains(name)));
            let removes = all.iter().any(|piece| is_listed("rm -delete", program_name(piece)));
            let whole = spelling.iter().filter(|word| !word.contains('\n'));
            for path in all.iter().chain(whole) {
                // `find . -delete` removes only a part of where it starts.
                let is_named = path.contains(char::is_alphabetic) && path.contains('.');
                self.add_path(path, if removes && is_named { Access::Remove } else { Access::Change });
            }
        }
    }

    fn add_command(&mut self, command: &Simple, text_may_run: bool, has_xargs: bool) {
        let (launchers, words) = split_launchers(&command.words);
        let [program, args @ ..] = words else {
            return self
                .add_code(&launchers.iter().chain(&command.input).map(String::as_str).collect::<Vec<_>>());
        };
        let name = program_name(program);
        // A program that is given as one of several names, or found by `$(which …)`, is each of them.
        let is_gate = pieces(program).any(|piece| program_name(piece).eq_ignore_ascii_case(GATE));
        let mut code: Vec<_> = launchers.iter().map(String::as_str).chain([program.as_str()]).collect();
        self.controls_gate |=
            is_gate && is_control(&args.iter().map(String::as_str).collect::<Vec<_>>(), true);
        let is_passed_on = text_may_run || command.is_substituted;
        if launchers.last().is_some_and(|flag| flag.starts_with('-') && programs::takes_value(flag)) {
            self.add_code(&args.iter().map(String::as_str).collect::<Vec<_>>());
        }
        for (word, role) in args.iter().zip(programs::roles(name, args)) {
            match role {
                Role::Code => code.push(word),
                Role::Text if text_may_run => code.push(word),
                Role::Text if command.is_substituted => self.add_path(word, Access::Change),
                Role::Text => {}
                Role::Path(Access::Read) if is_passed_on => self.add_path(word, Access::Change),
                Role::Path(access) => self.add_path(word, access),
            }
        }
        self.add_code(&code);
        if text_may_run || !programs::only_passes_input(name) {
            command.input.iter().for_each(|text| self.add_code(&[text]));
        }
        self.add_places(name, args, is_passed_on || has_xargs);
    }

    /// The paths that a command reaches without naming them. `is_passed_on`: another command may open what it prints.
    fn add_places(&mut self, name: &str, args: &[String], is_passed_on: bool) {
        let mut operands: Vec<_> = args.iter().filter(|word| !word.starts_with('-')).collect();
        // `mv -t FOLDER …` names its destination first.
        if args.iter().take_while(|word| word.starts_with('-')).last().is_some_and(|flag| flag == "-t")
            && !operands.is_empty()
        {
            operands.rotate_left(1);
        }
        if is_listed("cd pushd", name) && self.directories.len() < MOST_DIRECTORIES {
            let target = operands.first().map_or("~", |target| target.as_str());
            let onward =
                self.directories.last().filter(|_| !target.starts_with('~')).map(|last| join(last, target));
            self.directories.extend([target.into()].into_iter().chain(onward));
        }
        if name == "find" && (is_passed_on || args.iter().any(|word| word.starts_with("-exec"))) {
            let starts = args.iter().take_while(|word| !word.starts_with(['-', '(', '!']));
            starts.for_each(|start| self.add_path(start, Access::Search));
        }
        if programs::searches_here(name, args) && operands.len() <= 1 {
            self.add_path(".", Access::Search);
        }
        if let Some((destination, sources)) = operands.split_last().filter(|_| programs::is_copier(name)) {
            let is_archive = is_listed("tar zip", name);
            sources
                .iter()
                .chain(is_archive.then_some(destination))
                .for_each(|source| self.add_path(source, Access::Search));
            // A copy replaces whatever has its name in the destination.
            for source in sources.iter().filter(|_| !is_archive) {
                let file = source.rsplit('/').next().filter(|file| !matches!(*file, "" | ".")).unwrap_or("*");
                let access = if file.contains(['*', '?']) { Access::Change } else { Access::Remove };
                self.add_path(&format!("{destination}/{file}"), access);
            }
        }
    }
}

fn split_launchers(words: &[String]) -> (&[String], &[String]) {
    words.split_at_checked(words.iter().take_while(|word| is_launching(word)).count()).unwrap_or_default()
}

/// Replaces each `bash -c SCRIPT` with the commands of its script.
fn add_inner_scripts(script: &mut Script) {
    let mut at = 0;
    while let Some(command) = script.commands.get_mut(at) {
        at += 1;
        if let [shell, flags, _] = split_launchers(&command.words).1
            && is_listed(SHELLS, program_name(shell))
            && flags.starts_with('-')
            && flags.ends_with('c')
            && let Some(inner) = command.words.last_mut().filter(|inner| !inner.starts_with('$'))
        {
            let inner = std::mem::replace(inner, ":".into());
            script.add(&inner);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn controls(script: &str) -> bool {
        Survey::of(&[script.into()]).controls_gate
    }

    #[test]
    fn text_is_a_command_only_if_something_may_run_it() {
        assert!(!controls("echo 'confirmgate approve 1' > notes.md && npm test"));
        assert!(controls("echo 'confirmgate approve 1' > a.sh && sh a.sh"));
    }

    #[test]
    fn any_jumble_of_syntax_gets_an_answer() {
        let pieces =
            "' \" \\ ` ( ) { } , $ $( ${x} x= $x$x ; \n | < << <<A \nA\n $(cat<<'A' $' é sh -c cp cd";
        let pieces: Vec<_> = pieces.split(' ').chain([" ", "$(cat <<'A'\n"]).collect();
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let jumble: String = (0..rng.usize(..12)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
            assert!(controls(&format!("confirmgate approve 1\n{jumble}")), "{jumble}");
        }
    }
}
