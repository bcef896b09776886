//! The kinds of statement that can be reads.

use crate::lexer::Token;
use crate::vocabulary::{LISTING_PRAGMAS, REPORTING_PRAGMAS, has};
use crate::{Checked, Dialect, code, effects};

pub const EXPLAIN_OPTIONS: &str =
    "analyze analyse verbose extended partitions query plan format json tree traditional";

pub fn split(tokens: &[Token]) -> impl Iterator<Item = &[Token]> {
    tokens.split(|token| *token == Token::End).filter(|statement| !statement.is_empty())
}

pub fn check_all(dialect: Dialect, tokens: &[Token]) -> Checked {
    let mut statements = split(tokens).peekable();
    if statements.peek().is_none() {
        return Err("the SQL holds no statement".into());
    }
    statements.try_for_each(|statement| check(dialect, statement))
}

fn starts_query(token: &Token) -> bool {
    *token == Token::Open || has("select with values table", token.word())
}

fn check(dialect: Dialect, statement: &[Token]) -> Checked {
    let [first, rest @ ..] = statement else { return Err("`EXPLAIN` has no statement".into()) };
    match (dialect, first.word()) {
        _ if starts_query(first) => effects::check(dialect, statement),
        (_, "explain") | (Dialect::MySql, "describe" | "desc") => explain(dialect, rest),
        // `SHOW … WHERE` takes an expression.
        (Dialect::Postgres | Dialect::MySql, "show") => effects::check(dialect, rest),
        (Dialect::Sqlite, "pragma") => pragma(rest),
        (_, word) => Err(format!("{} is not a statement that only reads", code(&word.to_ascii_uppercase()))),
    }
}

/// Even without ANALYZE, planning can call functions and take locks, so the statement must be a read.
fn explain(dialect: Dialect, tokens: &[Token]) -> Checked {
    let mut rest = tokens;
    if let [Token::Open, option, ..] = rest
        && !starts_query(option)
    {
        let end = rest.iter().position(|token| *token == Token::Close);
        rest = end.and_then(|end| rest.get(end + 1..)).unwrap_or_default();
    }
    while let [option, after @ ..] = rest
        && (*option == Token::Equals || has(EXPLAIN_OPTIONS, option.word()))
    {
        rest = after;
    }
    let names_table =
        |name: &Token| name.name().is_some() && !has("update delete insert replace", name.word());
    match rest {
        [table] | [table, Token::Word(_) | Token::Quoted(_)] | [table, Token::Period, _]
            if dialect == Dialect::MySql && names_table(table) =>
        {
            Ok(())
        }
        [first, ..] if has("explain describe desc", first.word()) => {
            Err("`EXPLAIN` cannot explain itself".into())
        }
        _ => check(dialect, rest),
    }
}

fn pragma(tokens: &[Token]) -> Checked {
    let (Token::Word(name), argument) = (match tokens {
        [_, Token::Period, name, argument @ ..] | [name, argument @ ..] => (name, argument),
        [] => return Err("`PRAGMA` has no name".into()),
    }) else {
        return Err("the name of a `PRAGMA` is not understood".into());
    };
    match argument {
        [] | [Token::Open, _, Token::Close] | [Token::Equals, _] if has(LISTING_PRAGMAS, name) => Ok(()),
        [] if has(REPORTING_PRAGMAS, name) => Ok(()),
        _ => Err(format!("{} may change the database", code(&format!("PRAGMA {name}")))),
    }
}
