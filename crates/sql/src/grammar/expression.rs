//! The syntax of expressions and types.

use super::keywords::is_reserved;
use super::{Parser, fields};
use crate::lexer::Token;
use crate::vocabulary::has;
use crate::{Checked, Dialect};

/// Words between two operands. `not` may come before each.
const INFIX: [&str; 21] = [
    "and",
    "or",
    "xor",
    "in",
    "like",
    "ilike",
    "escape",
    "similar to",
    "regexp",
    "rlike",
    "glob",
    "match",
    "div",
    "mod",
    "overlaps",
    "at time zone",
    "member of",
    "sounds like",
    "is distinct from",
    "is not distinct from",
    "collate",
];

const TESTS: [&str; 11] = [
    "null",
    "true",
    "false",
    "unknown",
    "document",
    "normalized",
    "json object",
    "json array",
    "json scalar",
    "json value",
    "json",
];

const UNITS: &str = "microsecond second minute hour day week month quarter year second_microsecond minute_microsecond
    minute_second hour_microsecond hour_second hour_minute day_microsecond day_second day_minute day_hour year_month";

const TYPE_ENDINGS: [&str; 4] = ["precision", "varying", "with time zone", "without time zone"];

fn is_string(token: &Token) -> bool {
    matches!(token, Token::Quoted(text) if text.is_empty() || text == "\\")
}

impl Parser<'_> {
    pub(super) fn expressions(&mut self) -> Checked {
        self.list(Self::expression)
    }

    pub(super) fn expression(&mut self) -> Checked {
        self.nested(|parser| {
            let mut lacks_and = false;
            loop {
                parser.operand()?;
                parser.suffixes()?;
                match parser.infix()? {
                    Some("between") => lacks_and = true,
                    Some("and") => lacks_and = false,
                    Some(_) => {}
                    None => return parser.require(!lacks_and),
                }
            }
        })
    }

    /// Takes an operator, and gives its first word.
    fn infix(&mut self) -> Checked<Option<&str>> {
        if matches!(
            self.peek(),
            Token::Operator
                | Token::Percent
                | Token::Question
                | Token::Sign
                | Token::Star
                | Token::Equals
                | Token::At
        ) {
            self.advance();
            return Ok(Some(""));
        }
        if self.peek().word().is_empty() || self.at_search_mode() {
            return Ok(None);
        }
        let start = self.at;
        self.phrase("not");
        let word = self.peek().word();
        if self.one_of(&INFIX) || self.one_of(&["between symmetric", "between"]) {
            return Ok(Some(word));
        }
        // In SQLite, `IS` compares any two values.
        if self.dialect == Dialect::Sqlite && self.phrase("is") {
            return Ok(Some(word));
        }
        self.at = start;
        Ok(None)
    }

    fn at_search_mode(&self) -> bool {
        self.peek().word() == "in" && matches!(self.ahead(1).word(), "boolean" | "natural")
    }

    fn operand(&mut self) -> Checked {
        while self.take(&Token::Sign) || self.take(&Token::At) || self.phrase("not") || self.binary_prefix() {
        }
        let is_call = *self.ahead(1) == Token::Open;
        match self.peek() {
            Token::Open => self.group(),
            token @ (Token::Value | Token::Question) => self.expect(token),
            Token::Percent => {
                self.advance();
                if *self.peek() == Token::Open {
                    self.parenthesized(|parser| parser.label().map(drop))?;
                }
                self.expect_one_of(&["s"])
            }
            // A named placeholder. In SQLite its sign has been read as a period.
            Token::Colon | Token::Period => {
                self.advance();
                if self.take(&Token::Value) { Ok(()) } else { self.label().map(drop) }
            }
            token if is_string(token) => {
                while is_string(self.peek()) {
                    self.advance();
                }
                Ok(())
            }
            token => match token.word() {
                "case" => self.case(),
                "all" | "any" | "some" | "exists" | "array" if is_call => {
                    self.advance();
                    self.group()
                }
                "array" if *self.ahead(1) == Token::OpenBracket => {
                    self.advance();
                    self.nested(Self::array)
                }
                "interval" if self.at_mysql_interval() => {
                    self.advance();
                    self.expression()?;
                    self.units();
                    Ok(())
                }
                _ => self.reference(),
            },
        }
    }

    fn binary_prefix(&mut self) -> bool {
        let has_operand = self.ahead(1).name().is_some() && !is_reserved(self.dialect, self.ahead(1).word());
        self.dialect == Dialect::MySql && has_operand && self.phrase("binary")
    }

    fn at_mysql_interval(&self) -> bool {
        self.dialect == Dialect::MySql && !matches!(self.ahead(1), Token::Comma | Token::Close | Token::End)
    }

    fn units(&mut self) {
        while has(UNITS, self.peek().word())
            || (self.peek().word() == "to" && has(UNITS, self.ahead(1).word()))
        {
            self.advance();
        }
    }

    /// A subquery, or expressions in parentheses.
    fn group(&mut self) -> Checked {
        if self.at_subquery() {
            return self.parenthesized(Self::query);
        }
        self.parenthesized(|parser| {
            let is_empty = parser.dialect == Dialect::Sqlite && *parser.peek() == Token::Close;
            if is_empty { Ok(()) } else { parser.expressions() }
        })
    }

    fn array(&mut self) -> Checked {
        self.expect(&Token::OpenBracket)?;
        match self.peek() {
            Token::CloseBracket => {}
            Token::OpenBracket => self.list(|parser| parser.nested(Self::array))?,
            _ => self.expressions()?,
        }
        self.expect(&Token::CloseBracket)
    }

    fn case(&mut self) -> Checked {
        self.advance();
        if self.peek().word() != "when" {
            self.expression()?;
        }
        self.require(self.peek().word() == "when")?;
        while self.phrase("when") {
            self.expression()?;
            self.expect_one_of(&["then"])?;
            self.expression()?;
        }
        if self.phrase("else") {
            self.expression()?;
        }
        self.expect_one_of(&["end"])
    }

    /// A column, a call, or a literal with its type before it.
    fn reference(&mut self) -> Checked {
        let mut name = self.name()?;
        while self.take(&Token::Period) {
            if self.take(&Token::Star) {
                return Ok(());
            }
            let field = self.label()?;
            if self.dialect == Dialect::Postgres && !matches!(self.peek(), Token::Open | Token::Period) {
                self.fields.add_use(name, field)?;
            }
            name = field;
        }
        if *self.peek() == Token::Open {
            self.call()?;
        }
        let is_typed = self.one_of(&TYPE_ENDINGS);
        // MySQL also takes a string as an alias, and it is then read here to the same end.
        if is_string(self.peek()) {
            self.advance();
            if name == "interval" {
                self.units();
            }
            return Ok(());
        }
        self.require(!is_typed)
    }

    fn suffixes(&mut self) -> Checked {
        loop {
            if self.take(&Token::Cast) {
                self.data_type()?;
            } else if self.take(&Token::OpenBracket) {
                self.subscript()?;
            } else if self.dialect == Dialect::Postgres && self.take(&Token::Period) {
                if !self.take(&Token::Star) {
                    fields::check_selection(self.label()?)?;
                }
            } else if !self.test() {
                return Ok(());
            }
        }
    }

    /// `IS NULL` and the like.
    fn test(&mut self) -> bool {
        let start = self.at;
        let is_test = self.one_of(&["isnull", "notnull", "not null", "at local"])
            || (self.one_of(&["is not", "is"]) && self.one_of(&TESTS));
        if !is_test {
            self.at = start;
        }
        is_test
    }

    fn subscript(&mut self) -> Checked {
        if *self.peek() != Token::Colon {
            self.expression()?;
        }
        if self.take(&Token::Colon) && *self.peek() != Token::CloseBracket {
            self.expression()?;
        }
        self.expect(&Token::CloseBracket)
    }

    pub(super) fn data_type(&mut self) -> Checked {
        let name = self.qualified_name()?;
        self.one_of(&TYPE_ENDINGS);
        match name {
            "interval" => self.units(),
            "signed" | "unsigned" => drop(self.one_of(&["integer", "int"])),
            _ => {}
        }
        if *self.peek() == Token::Open {
            self.parenthesized(Self::expressions)?;
        }
        self.one_of(&TYPE_ENDINGS);
        if self.one_of(&["character set", "charset"]) {
            self.label()?;
        }
        self.phrase("array");
        while self.take(&Token::OpenBracket) {
            self.take(&Token::Value);
            self.expect(&Token::CloseBracket)?;
        }
        Ok(())
    }
}
