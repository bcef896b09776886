//! Whether a command that only reads would show a secret from the environment.

use super::arg::Arg;
use super::script::Walk;
use super::{Checked, doubt};
use crate::inspect::words::is_listed;

/// A variable holds a secret if a word of its name ends in one of these.
const SECRET_ENDINGS: &str = "APIKEY AUTH COOKIE CREDENTIAL CREDENTIALS CREDS DSN JWT PASSPHRASE PASSWD PASSWORD SECRET \
    SECRETS TOKEN WEBHOOK";
/// These count only as a whole word, unlike in `MONKEY` and `BYPASS`.
const SECRET_WORDS: &str = "CONN CONNECTION KEY KEYS MNEMONIC PASS PAT PRIVATE PW PWD SALT";
/// The URL of one of these has its password in it.
const SERVICES: &str =
    "AMQP BROKER DATABASE DB JDBC MONGO MONGODB MYSQL PG POSTGRES POSTGRESQL RABBITMQ REDIS SMTP";
/// With one of these last, a variable says where a secret is or how it is used.
const PLAIN_ENDINGS: &str = "DIR ENABLED FILE HOST LIMIT NAME PATH PORT SOCK TIMEOUT TTL TYPE";

/// The flags of `ps` that take the next word.
const PS_VALUE_FLAGS: &str = "CGOUgopqtu";

pub const SHOWS_ENVIRONMENT: &str = "it shows the environment, which may hold secrets";

fn is_secret_name(name: &str) -> bool {
    // A script's own variables are mostly one word in lower case, such as `key`.
    if name == "PWD" || !name.contains(|c: char| c == '_' || c.is_ascii_uppercase()) {
        return false;
    }
    let name = name.to_ascii_uppercase();
    let words: Vec<_> =
        name.split('_').map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit())).collect();
    let last = words.last().copied().unwrap_or_default();
    let is_secret = |word: &&str| {
        is_listed(SECRET_WORDS, word)
            || SECRET_ENDINGS.split_whitespace().any(|ending| word.ends_with(ending))
    };
    name.starts_with("CONFIRMGATE_")
        || (words.iter().any(is_secret) && !is_listed(PLAIN_ENDINGS, last) && name != "SSH_CONNECTION")
        || (matches!(last, "URL" | "URI") && words.iter().any(|word| is_listed(SERVICES, word)))
}

fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The name with which `text` begins.
pub fn leading_name(text: &str) -> &str {
    text.split(|c| !is_name_character(c)).next().unwrap_or_default()
}

/// BSD's `ps e` and macOS's `ps -E` add the environment of each process.
fn ps_shows_environment(args: &[Arg]) -> bool {
    let mut is_value = false;
    args.iter().any(|arg| {
        let word = arg.text.as_str();
        let is_long = word.starts_with("--");
        let takes_value = is_listed("--sort --format --pid --ppid --user", word)
            || (!is_long
                && word.ends_with(|c| PS_VALUE_FLAGS.contains(c))
                && (word.starts_with('-') || word.ends_with('o')));
        let was_value = is_value;
        is_value = takes_value && !was_value;
        let letters = word.split(['o', 'O', 'C', 'U']).next().unwrap_or_default();
        match word.strip_prefix('-') {
            _ if was_value || is_long => word.contains("env"),
            Some(_) => letters.contains('E') || word.contains("env"),
            None => letters.contains('e'),
        }
    })
}

impl Walk<'_> {
    /// Checks a variable whose value a command may show.
    pub(super) fn check_variable(&self, name: &str) -> Checked {
        if self.shell.secret_variables.iter().any(|secret| secret == name) {
            return doubt("it may show the gate's secret");
        }
        if is_secret_name(name) { doubt("it shows a variable that may hold a secret") } else { Ok(()) }
    }

    /// For a word of one of the policy's own commands, which may read any variable that it is told of.
    pub(super) fn check_names_no_gate_secret(&self, arg: &Arg) -> Checked {
        let is_named = self.shell.secret_variables.iter().any(|name| arg.text.contains(name));
        if is_named || arg.text.starts_with("CONFIRMGATE_") {
            doubt("it may show the gate's secret")
        } else {
            Ok(())
        }
    }

    /// Checks a jq filter or an awk program, in which one of `keywords` stands for the environment.
    pub(super) fn check_program_environment(&self, program: &Arg, keywords: &[&str]) -> Checked {
        if program.literal().is_none() && !self.shell.secret_variables.is_empty() {
            return doubt("it may show the gate's secret");
        }
        let text = program.text.as_str();
        for (at, keyword) in keywords.iter().flat_map(|keyword| text.match_indices(keyword)) {
            let before = text.get(..at).unwrap_or_default();
            let after = text.get(at + keyword.len()..).unwrap_or_default();
            // A field, a variable, a key or a whole string that is called so.
            let is_other = before.ends_with(is_name_character)
                || after.starts_with(is_name_character)
                || (keyword == "env" && (before.ends_with(['.', '$']) || after.starts_with(':')))
                || (keyword == "env" && before.ends_with('"') && after.starts_with('"'));
            if is_other {
                continue;
            }
            let named = [(".", ""), ("(", ")"), ("[\"", "\"]")].iter().find_map(|(opening, closing)| {
                let rest = after.strip_prefix(opening)?;
                let name = leading_name(rest);
                (!name.is_empty() && rest.get(name.len()..)?.starts_with(closing)).then_some(name)
            });
            self.check_variable(named.ok_or(SHOWS_ENVIRONMENT)?)?;
        }
        Ok(())
    }

    /// Checks the commands that print variables without the shell expanding them.
    pub(super) fn check_environment(&self, name: &str, args: &[Arg]) -> Checked {
        let has_no_operand = || args.iter().all(|arg| arg.could_start("-"));
        let has_unknown = || args.iter().any(|arg| arg.literal().is_none());
        let shows_all = match name {
            // With no option to set, zsh and bash list every variable.
            "set" => args.iter().all(|arg| arg.could_be("--") || arg.could_be("-")),
            "export" => has_no_operand(),
            "printenv" => {
                args.iter().try_for_each(|arg| self.check_variable(&arg.text))?;
                has_no_operand() || has_unknown()
            }
            "ps" => ps_shows_environment(args) || (has_unknown() && !self.shell.secret_variables.is_empty()),
            _ => false,
        };
        if shows_all { doubt(SHOWS_ENVIRONMENT) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::is_secret_name;

    #[test]
    fn a_name_says_whether_it_holds_a_secret() {
        for name in ["OPENAI_API_KEY", "PGPASSWORD", "gh_token", "DATABASE_URL", "MYSQL_PWD"] {
            assert!(is_secret_name(name), "{name}");
        }
        for name in ["PWD", "key", "SSH_AUTH_SOCK", "GIT_AUTHOR_NAME", "MAX_TOKENS", "BASE_URL", "KEYMAP"] {
            assert!(!is_secret_name(name), "{name}");
        }
    }
}
