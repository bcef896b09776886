//! The SQL inspector of confirmgate. It is a crate and a wasm module of its own, since it is large.
//!
//! A query can have an effect in only a few ways, all of which show in its tokens, so `effects` looks for them
//! there. `grammar` then checks that the tokens are one query. Neither builds a tree, and time is linear.
#![cfg_attr(
    not(test),
    deny(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing)
)]

mod effects;
mod grammar;
mod lexer;
mod lexis;
mod statement;
mod vocabulary;

const LONGEST_TEXT: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    Postgres,
    MySql,
    Sqlite,
}

/// Why a text is not shown to be a read.
type Checked<T = ()> = Result<T, String>;

/// Gives why `text` needs confirmation, or `None` if it only reads. `dialect` is `postgres`, `mysql` or `sqlite`.
pub fn inspect(dialect: &str, text: &str) -> Option<String> {
    let dialect = match dialect {
        "postgres" => Dialect::Postgres,
        "mysql" => Dialect::MySql,
        "sqlite" => Dialect::Sqlite,
        _ => return Some("the SQL dialect is not known".into()),
    };
    check(dialect, text).err()
}

fn check(dialect: Dialect, text: &str) -> Checked {
    if text.len() > LONGEST_TEXT {
        return Err("the SQL is too long to inspect".into());
    }
    let (tokens, complete) = lexer::tokens(dialect, text)?;
    statement::check_all(dialect, &tokens)?;
    if !complete {
        return Err("the SQL has an unclosed string or comment".into());
    }
    statement::split(&tokens).try_for_each(|statement| grammar::check(dialect, statement))?;
    // With NO_BACKSLASH_ESCAPES or ANSI_QUOTES, the server ends strings elsewhere. It would run the
    // statements before one that it cannot read.
    if dialect == Dialect::MySql && (text.contains("\\'") || text.contains("\\\"")) {
        for text in [text.replace('\\', " "), text.replace("\\\"", " \"")] {
            let (tokens, complete) = lexer::tokens(dialect, &text)?;
            let last_end = tokens.iter().rposition(|token| *token == lexer::Token::End).unwrap_or(0);
            let whole = if complete { &tokens } else { tokens.get(..last_end).unwrap_or_default() };
            if !whole.is_empty() {
                statement::check_all(dialect, whole)?;
            }
        }
    }
    Ok(())
}

/// A name for a reason. The audit keeps reasons, so only what looks like a name is repeated.
fn code(name: &str) -> String {
    let is_word = |word: &str| {
        let letters = word.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_one_case = letters.bytes().all(|byte| byte.is_ascii_lowercase())
            || letters.bytes().all(|byte| byte.is_ascii_uppercase());
        is_one_case && letters.len() <= 16 && word.len() - letters.len() <= 2
    };
    let is_name = (1..=40).contains(&name.len()) && name.split(['_', ' ', '.']).all(is_word);
    if is_name { ["`", name, "`"].concat() } else { "a name".into() }
}
