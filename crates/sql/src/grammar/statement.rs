//! The syntax of `EXPLAIN`, `SHOW` and `PRAGMA`.

use super::Parser;
use crate::lexer::Token;
use crate::statement::EXPLAIN_OPTIONS;
use crate::vocabulary::has;
use crate::{Checked, Dialect};

/// What MySQL can show.
const SHOWN: &str = "all binary binlog character charset collation columns create database databases engine engines errors
    event events extended fields full function global grants index indexes innodb keys local log logs master mutex open
    plugins privileges procedure processlist profile profiles replica replicas schema schemas session set slave status
    storage table tables trigger triggers user variables view warnings";

impl Parser<'_> {
    pub(super) fn statement(&mut self) -> Checked {
        if self.one_of(&["explain", "describe", "desc"]) {
            self.explain_options()?;
            let word = self.peek().word();
            if *self.peek() != Token::Open && !has("select with values table show pragma", word) {
                self.qualified_name()?;
                return if *self.peek() == Token::End { Ok(()) } else { self.label().map(drop) };
            }
        }
        if self.phrase("pragma") {
            // Its few forms have been checked in full.
            self.at = self.tokens.len();
            Ok(())
        } else if self.phrase("show") {
            self.show()
        } else {
            self.query()
        }
    }

    fn explain_options(&mut self) -> Checked {
        if *self.peek() == Token::Open && !self.at_subquery() {
            self.parenthesized(|parser| {
                parser.list(|parser| {
                    parser.label()?;
                    let has_value = !matches!(parser.peek(), Token::Comma | Token::Close);
                    parser.at += usize::from(has_value);
                    Ok(())
                })
            })?;
        }
        while *self.peek() == Token::Equals || has(EXPLAIN_OPTIONS, self.peek().word()) {
            self.advance();
        }
        Ok(())
    }

    fn show(&mut self) -> Checked {
        if self.dialect == Dialect::Postgres {
            let is_phrase =
                self.one_of(&["all", "time zone", "transaction isolation level", "session authorization"]);
            return if is_phrase { Ok(()) } else { self.qualified_name().map(drop) };
        }
        if self.phrase("count") {
            self.parenthesized(|parser| parser.expect(&Token::Star))?;
        }
        let names_object = self.peek().word() == "create";
        self.require(has(SHOWN, self.peek().word()))?;
        if names_object {
            self.at += 2;
            return self.expression();
        }
        while has(SHOWN, self.peek().word()) && self.peek().word() != "create" {
            self.advance();
        }
        while self.one_of(&["from", "in", "for", "like", "where"]) {
            self.expression()?;
        }
        if self.phrase("limit") { self.expressions() } else { Ok(()) }
    }
}
