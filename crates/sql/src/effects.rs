//! Inside a query: writing CTEs, `INTO`, locks, sequences, variables, and calls of functions.

use crate::lexer::Token;
use crate::vocabulary::{LISTING_PRAGMAS, REPORTING_PRAGMAS, has, is_pure, is_syntax, pragma_of_table};
use crate::{Checked, Dialect, code};

const DEEPEST: usize = 256;

/// One pair of parentheses, or the statement itself.
#[derive(Default)]
struct Level {
    /// It began with `WITH`, and its main statement has not begun.
    in_with: bool,
    /// An expression follows it, as in `DISTINCT ON (…)`, so a name after it is no alias.
    leads_expression: bool,
}

pub fn check(dialect: Dialect, tokens: &[Token]) -> Checked {
    let at = |index: Option<usize>| index.and_then(|index| tokens.get(index)).unwrap_or(&Token::End);
    let mut levels = vec![Level::default()];
    let mut closed = Level::default();
    for (index, token) in tokens.iter().enumerate() {
        let before = at(index.checked_sub(1));
        let after = at(Some(index + 1));
        let depth = levels.len();
        let level = levels.last_mut().ok_or("the parentheses of the SQL do not match")?;
        match token {
            Token::Open if depth > DEEPEST => return Err("the SQL is too deeply nested to inspect".into()),
            Token::Open => {
                levels.push(Level { in_with: false, leads_expression: has("on operator", before.word()) })
            }
            Token::Close => closed = levels.pop().unwrap_or_default(),
            Token::Assign => return Err("`:=` sets a variable".into()),
            Token::Word(word) => {
                check_keyword(dialect, word, before, after)?;
                match word.as_str() {
                    "with" => level.in_with = matches!(before, Token::Open | Token::End),
                    "select" | "values" | "table" => level.in_with = false,
                    _ => {}
                }
            }
            _ => {}
        }
        if let Some(pragma) = token.name().filter(|_| dialect == Dialect::Sqlite).and_then(pragma_of_table) {
            if has(LISTING_PRAGMAS, &pragma) || (has(REPORTING_PRAGMAS, &pragma) && *after != Token::Open) {
                continue;
            }
            return Err(format!("{} may change the database", code(&format!("PRAGMA {pragma}"))));
        }
        let Some(name) = token.name().filter(|_| *after == Token::Open) else { continue };
        let schema = (*before == Token::Period).then(|| at(index.checked_sub(2)).word());
        let is_builtin = schema.is_none_or(|schema| dialect == Dialect::Postgres && schema == "pg_catalog");
        // In MySQL a quoted name is always a stored function.
        let is_unquoted = matches!(token, Token::Word(_));
        let is_known = (is_unquoted && is_syntax(dialect, name))
            || ((is_unquoted || dialect != Dialect::MySql) && is_pure(dialect, name));
        if *before == Token::Cast || (is_builtin && is_known) {
            continue;
        }
        let is_no_call = match before {
            Token::Word(word) if word == "as" => true,
            Token::Word(word) if word == "ordinality" => at(index.checked_sub(2)).word() == "with",
            Token::Word(word) if word == "tablesample" => has("system bernoulli", name),
            Token::Close => !closed.leads_expression && after_columns(tokens, index).is_some(),
            Token::Word(_) | Token::Comma => {
                let begins_cte = *before == Token::Comma || has("with recursive", before.word());
                begins_cte
                    && levels.last().is_some_and(|level| level.in_with)
                    && after_columns(tokens, index).is_some_and(|next| next.word() == "as")
            }
            _ => false,
        };
        if !is_no_call {
            return Err(format!("the function {} is not known to only read", code(name)));
        }
    }
    if levels.len() == 1 { Ok(()) } else { Err("the parentheses of the SQL do not match".into()) }
}

/// If the name at `index` is followed by `(a, b)`, the token after that.
fn after_columns(tokens: &[Token], index: usize) -> Option<&Token> {
    let mut rest = tokens.get(index + 2..)?;
    while let [name, Token::Comma, after @ ..] = rest {
        name.name()?;
        rest = after;
    }
    match rest {
        [name, Token::Close, after @ ..] => name.name().map(|_| after.first().unwrap_or(&Token::End)),
        _ => None,
    }
}

fn check_keyword(dialect: Dialect, word: &str, before: &Token, after: &Token) -> Checked {
    let why = match (word, after.word()) {
        ("nextval", _) if dialect == Dialect::MySql => "`NEXTVAL` advances a sequence",
        ("insert" | "update" | "delete", _) if *before == Token::Period => return Ok(()),
        ("for", "update" | "share" | "no" | "key") | ("lock", "in") => {
            "`FOR UPDATE` and `FOR SHARE` lock rows"
        }
        ("into", _) => "`INTO` writes a table, a file or a variable",
        ("insert", _) if *after == Token::Open => return Ok(()),
        ("insert", _) => "`INSERT` writes rows",
        ("update", _) => "`UPDATE` changes rows",
        ("delete", _) => "`DELETE` removes rows",
        ("value", "for") if before.word() == "next" => "`NEXT VALUE FOR` advances a sequence",
        _ => return Ok(()),
    };
    Err(why.into())
}
