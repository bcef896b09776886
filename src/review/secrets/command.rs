//! The flags by which a command takes a secret, and the uses that a script makes of its variables.

use std::collections::BTreeSet;

use super::names::is_among;

/// What follows the flags of these is a command to run.
const WRAPPERS: &str = "bash command doas env eval exec nice node nohup python python3 sh sudo time timeout \
    watch xargs zsh";

/// How a short flag gives its secret.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// Only as in `-pSECRET`.
    Attached,
    /// Also as the next word.
    Either,
    /// As `USER:SECRET`, attached or as the next word.
    Login,
}

/// What a scan has seen of the current simple command.
#[derive(Default)]
pub struct Command<'t> {
    /// The latest word that names a program with flags of its own for secrets.
    program: &'t str,
    has_program: bool,
    has_ended_flags: bool,
}

impl<'t> Command<'t> {
    /// Takes note of a word that white space follows.
    pub fn note(&mut self, word: &'t str) {
        self.has_ended_flags |= word == "--";
        self.has_program = self.has_program || !(word.starts_with('-') || is_among(WRAPPERS, word));
        if matches!(
            word,
            "curl"
                | "mysql"
                | "mysqladmin"
                | "mysqldump"
                | "mariadb"
                | "sshpass"
                | "login"
                | "mongo"
                | "mongosh"
                | "redis-cli"
                | "sqlcmd"
                | "psql"
                | "pg_dump"
                | "pg_restore"
                | "ssh"
        ) {
            self.program = word;
        }
    }

    /// Whether the word after a flag such as `--password` is that flag's value.
    pub fn takes_values(&self) -> bool {
        // For PostgreSQL's programs the flag only forces a prompt, and a database follows it.
        self.has_program
            && !self.has_ended_flags
            && !matches!(self.program, "psql" | "pg_dump" | "pg_restore")
    }

    /// If `word` begins with the current program's own flag for a secret: that flag's length, and its form.
    pub fn secret_flag(&self, word: &str) -> Option<(usize, Form)> {
        let (flags, form): (&[&str], _) = match self.program {
            "curl" => (&["--user", "--proxy-user", "-u", "-U", "-su", "-sSu"], Form::Login),
            "mysql" | "mysqladmin" | "mysqldump" | "mariadb" => (&["-p"], Form::Attached),
            "sshpass" | "login" | "mongo" | "mongosh" => (&["-p"], Form::Either),
            "redis-cli" => (&["-a"], Form::Either),
            "sqlcmd" => (&["-P"], Form::Either),
            _ => return None,
        };
        let fits = |flag: &&&str| word == **flag || (!flag.starts_with("--") && word.starts_with(**flag));
        flags.iter().find(fits).filter(|_| !self.has_ended_flags).map(|flag| (flag.len(), form))
    }
}

/// Whether `text` may hand a quoted string to another shell, for which its quotes are gone.
pub fn evaluates_again(text: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    words.any(|word| {
        matches!(
            word,
            "eval" | "ssh" | "sh" | "bash" | "zsh" | "su" | "watch" | "xargs" | "-c" | "-lc" | "trap"
        )
    })
}

/// The variables that a script expands other than as a credential.
#[derive(Default)]
pub struct Uses<'t> {
    /// Those that may become a command.
    pub run: BTreeSet<&'t str>,
    /// Those that become an argument.
    pub passed: BTreeSet<&'t str>,
}

impl<'t> Uses<'t> {
    /// `credentials`: in order, the places of the `$` signs that stand where a credential does.
    pub fn of(text: &'t str, credentials: &[usize]) -> Self {
        let mut uses = Self::default();
        let may_run_any = evaluates_again(text);
        for (at, _) in text.match_indices('$').filter(|(at, _)| credentials.binary_search(at).is_err()) {
            let Some((before, after)) = text.get(..at).zip(text.get(at + 1..)) else { continue };
            let mut names =
                after.trim_start_matches('{').split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            let before = before.trim_end_matches([' ', '\t', '"']);
            let last_word = before.rsplit(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default();
            let is_run = may_run_any
                || before.ends_with([';', '|', '&', '(', '{', '`', '\n'])
                || is_among(WRAPPERS, last_word)
                || matches!(last_word, "then" | "do" | "else");
            if is_run { &mut uses.run } else { &mut uses.passed }.extend(names.next());
        }
        uses
    }
}
