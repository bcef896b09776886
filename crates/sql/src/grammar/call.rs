//! The syntax of a function's call.

use super::Parser;
use crate::Checked;
use crate::lexer::Token;

/// Words that separate the arguments of functions such as `substring`, `trim` and `group_concat`.
const BETWEEN_ARGUMENTS: [&str; 8] =
    ["from", "for", "placing", "using", "separator", "similar", "value", "limit"];

const AFTER_ARGUMENTS: [&str; 7] = [
    "in boolean mode",
    "in natural language mode",
    "with query expansion",
    "null on null",
    "absent on null",
    "ignore nulls",
    "respect nulls",
];

impl Parser<'_> {
    pub(super) fn call(&mut self) -> Checked {
        self.parenthesized(Self::arguments)?;
        if self.phrase("within group") {
            self.parenthesized(Self::order_by)?;
        }
        if self.phrase("against") {
            self.parenthesized(Self::arguments)?;
        }
        if *self.ahead(1) == Token::Open && self.phrase("filter") {
            self.parenthesized(|parser| {
                parser.expect_one_of(&["where"])?;
                parser.expression()
            })?;
        }
        self.one_of(&["ignore nulls", "respect nulls"]);
        match (self.phrase("over"), self.peek()) {
            (false, _) => Ok(()),
            (true, Token::Open) => self.parenthesized(Self::window),
            (true, _) => self.name().map(drop),
        }
    }

    pub(super) fn arguments(&mut self) -> Checked {
        if *self.peek() == Token::Close || self.take(&Token::Star) {
            return Ok(());
        }
        self.one_of(&["distinct", "all", "both", "leading", "trailing"]);
        self.phrase("from");
        loop {
            self.phrase("variadic");
            self.expression()?;
            // MySQL's `convert(x, UNSIGNED INTEGER)` has a type as an argument.
            self.one_of(&["integer", "int"]);
            if self.one_of(&["as", "returning", "character set"]) {
                self.data_type()?;
            }
            self.order_by()?;
            while self.one_of(&AFTER_ARGUMENTS) {}
            if !self.take(&Token::Comma) && !self.take(&Token::Colon) && !self.one_of(&BETWEEN_ARGUMENTS) {
                return Ok(());
            }
        }
    }
}
