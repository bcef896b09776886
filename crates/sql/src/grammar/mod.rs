//! Checks that a statement's tokens are one query and nothing more. A server that needs no semicolon between
//! statements would run whatever followed.
//!
//! This is a recogniser: it builds no tree, knows no precedence and never goes back. It takes the syntax of all three
//! dialects, and leaves it to the server to refuse what is another's.

mod call;
mod expression;
mod fields;
mod keywords;
mod query;
mod statement;

use crate::lexer::Token;
use crate::vocabulary::has;
use crate::{Checked, Dialect};

/// Each pair of parentheses takes at most two levels.
const DEEPEST: usize = 520;

struct Parser<'t> {
    dialect: Dialect,
    tokens: &'t [Token],
    at: usize,
    depth: usize,
    /// For the `(` at each place, whether it holds a query.
    holds_query: Vec<bool>,
    fields: fields::Fields<'t>,
}

pub fn check(dialect: Dialect, tokens: &[Token]) -> Checked {
    let mut parser = Parser {
        dialect,
        tokens,
        at: 0,
        depth: 0,
        holds_query: find_queries(tokens),
        fields: Default::default(),
    };
    parser.statement()?;
    parser.expect(&Token::End)
}

/// `((SELECT 1) UNION …)` holds a query, and `((SELECT 1) + 1)` an expression.
fn find_queries(tokens: &[Token]) -> Vec<bool> {
    let mut holds_query = vec![false; tokens.len()];
    // For each open parenthesis, its place and what is known of it so far.
    let mut open: Vec<(usize, bool)> = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let next = tokens.get(at + 1).unwrap_or(&Token::End);
        if *token == Token::Open {
            open.push((at, matches!(next.word(), "select" | "with" | "values" | "table")));
        } else if *token == Token::Close
            && let Some((start, true)) = open.pop()
        {
            holds_query.get_mut(start).into_iter().for_each(|slot| *slot = true);
            if let Some((_, outer)) = open.last_mut().filter(|(outer, _)| outer + 1 == start) {
                *outer = *next == Token::Close
                    || has("union intersect except order limit offset fetch", next.word());
            }
        }
    }
    holds_query
}

impl<'t> Parser<'t> {
    fn ahead(&self, count: usize) -> &'t Token {
        self.tokens.get(self.at + count).unwrap_or(&Token::End)
    }

    fn peek(&self) -> &'t Token {
        self.ahead(0)
    }

    fn advance(&mut self) -> &'t Token {
        let token = self.peek();
        self.at += 1;
        token
    }

    fn fail<T>(&self) -> Checked<T> {
        Err("the SQL does not parse as a query".into())
    }

    fn require(&self, holds: bool) -> Checked {
        if holds { Ok(()) } else { self.fail() }
    }

    fn take(&mut self, token: &Token) -> bool {
        let is_next = self.peek() == token;
        self.at += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, token: &Token) -> Checked {
        if self.take(token) { Ok(()) } else { self.fail() }
    }

    /// Takes these words if they all come next, in this order.
    fn phrase(&mut self, words: &str) -> bool {
        let word = self.peek().word();
        if word.is_empty() || !words.starts_with(word) {
            return false;
        }
        let is_next = words.split(' ').enumerate().all(|(count, word)| self.ahead(count).word() == word);
        self.at += if is_next { words.split(' ').count() } else { 0 };
        is_next
    }

    fn one_of(&mut self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.phrase(phrase))
    }

    fn expect_one_of(&mut self, phrases: &[&str]) -> Checked {
        if self.one_of(phrases) { Ok(()) } else { self.fail() }
    }

    /// A name in a place where a keyword is one too.
    fn label(&mut self) -> Checked<&'t str> {
        self.advance().name().map_or_else(|| self.fail(), Ok)
    }

    fn name(&mut self) -> Checked<&'t str> {
        self.require(!keywords::is_reserved(self.dialect, self.peek().word()))?;
        self.label()
    }

    /// Gives the last part of `a.b.c`.
    fn qualified_name(&mut self) -> Checked<&'t str> {
        let mut name = self.name()?;
        while self.take(&Token::Period) {
            name = self.label()?;
        }
        Ok(name)
    }

    /// One or more, with commas between them.
    fn list(&mut self, item: fn(&mut Self) -> Checked) -> Checked {
        item(self)?;
        while self.take(&Token::Comma) {
            item(self)?;
        }
        Ok(())
    }

    fn names(&mut self) -> Checked {
        self.list(|parser| parser.name().map(drop))
    }

    fn parenthesized(&mut self, inside: fn(&mut Self) -> Checked) -> Checked {
        self.expect(&Token::Open)?;
        self.nested(inside)?;
        self.expect(&Token::Close)
    }

    fn nested(&mut self, inside: fn(&mut Self) -> Checked) -> Checked {
        self.depth += 1;
        if self.depth > DEEPEST {
            return Err("the SQL is too deeply nested to inspect".into());
        }
        inside(self)?;
        self.depth -= 1;
        Ok(())
    }

    fn at_subquery(&self) -> bool {
        self.holds_query.get(self.at) == Some(&true)
    }
}

#[cfg(test)]
mod tests {
    use crate::inspect;

    #[test]
    fn parentheses_hold_a_query_or_an_expression() {
        for text in
            ["SELECT ((SELECT 1) + 1)", "SELECT (((SELECT 1)) UNION (SELECT 2))", "((SELECT 1)) LIMIT 1"]
        {
            assert_eq!(inspect("postgres", text), None, "{text}");
        }
    }

    #[test]
    fn nesting_without_parentheses_is_bounded() {
        let text = format!("SELECT {}1", "CASE WHEN ".repeat(50_000));
        assert!(inspect("postgres", &text).is_some_and(|why| why.contains("too deeply nested")));
    }
}
