//! A dialect's tokens, without comments and the text of strings. Where the library and the real server
//! could end a string or a comment in different places, there is no answer.

use sqlparser::dialect::{MySqlDialect, PostgreSqlDialect, SQLiteDialect};
use sqlparser::tokenizer::{Token as Raw, Tokenizer, Whitespace};

use crate::lexis::Lexis;
use crate::vocabulary::pragma_of_table;
use crate::{Checked, Dialect};

#[derive(Clone, PartialEq)]
pub enum Token {
    /// In lower case.
    Word(String),
    /// As written.
    Quoted(String),
    Open,
    Close,
    Comma,
    Period,
    Cast,
    Equals,
    /// MySQL's `:=`.
    Assign,
    /// A semicolon.
    End,
    /// A number or a placeholder.
    Value,
    Star,
    Colon,
    /// The `@` of a variable in MySQL, and an operator in PostgreSQL.
    At,
    /// Operators that drivers also take as placeholders, as in `%s` and `?`.
    Percent,
    Question,
    OpenBracket,
    CloseBracket,
    /// An operator that can also stand before its only operand, such as `-`.
    Sign,
    Operator,
}

impl Token {
    pub fn word(&self) -> &str {
        if let Self::Word(word) = self { word } else { "" }
    }

    pub fn name(&self) -> Option<&str> {
        if let Self::Word(name) | Self::Quoted(name) = self { Some(name) } else { None }
    }
}

const UNCLEAR: &str = "the server may split this SQL into other tokens than the inspector does";

/// Also says whether the whole text was read.
pub fn tokens(dialect: Dialect, text: &str) -> Checked<(Vec<Token>, bool)> {
    if text.bytes().any(|byte| byte.is_ascii_control() && !b"\t\n\r".contains(&byte)) {
        return Err("the SQL holds a control character".into());
    }
    let mut text = std::borrow::Cow::from(text);
    // To a server, every character beyond ASCII is a letter.
    if !text.is_ascii() {
        text = text.trim_start_matches('\u{feff}').replace(|c: char| !c.is_ascii(), "é").into();
    }
    // The library would read what is inside as code. Spelt so, it stays a comment that we can see.
    if dialect == Dialect::MySql && text.contains("/*!") {
        text = text.replace("/*!", "/*M!").into();
    }
    let rules: &dyn sqlparser::dialect::Dialect = match dialect {
        Dialect::Postgres => &Lexis(PostgreSqlDialect {}),
        Dialect::MySql => &Lexis(MySqlDialect {}),
        Dialect::Sqlite => &Lexis(SQLiteDialect {}),
    };
    let mut raw = Vec::with_capacity(text.len() / 3);
    let complete =
        Tokenizer::new(rules, &text).with_unescape(false).tokenize_with_location_into_buf(&mut raw).is_ok();

    let mut reader = Reader {
        dialect,
        escapes_quote: text.contains("\\'"),
        tokens: Vec::with_capacity(raw.len()),
        touching: false,
    };
    raw.into_iter().try_for_each(|token| reader.push(token.token))?;
    Ok((reader.tokens, complete))
}

struct Reader {
    dialect: Dialect,
    /// Somewhere in the text, a backslash stands before a quote.
    escapes_quote: bool,
    tokens: Vec<Token>,
    /// No space has come since the last token.
    touching: bool,
}

/// What stands for an escape string, which PostgreSQL continues into a string on the next line.
const ESCAPE_STRING: &str = "\\";

impl Reader {
    fn touches(&self, kind: fn(&Token) -> bool) -> bool {
        self.touching && self.tokens.last().is_some_and(kind)
    }

    fn comment(&self, space: &Whitespace) -> Checked {
        match (self.dialect, space) {
            (Dialect::MySql, Whitespace::MultiLineComment(text)) if text.starts_with("M!") => {
                Err("MySQL runs what is inside `/*! … */`".into())
            }
            (Dialect::MySql, Whitespace::MultiLineComment(text))
                if text.starts_with('+') && text.contains(['\'', '"', '`']) =>
            {
                Err(UNCLEAR.into())
            }
            (_, Whitespace::SingleLineComment { prefix, .. })
                if prefix != "--" && (prefix != "#" || self.dialect != Dialect::MySql) =>
            {
                Err(UNCLEAR.into())
            }
            _ => Ok(()),
        }
    }

    fn push(&mut self, raw: Raw) -> Checked {
        let dialect = self.dialect;
        let after_value = self.touches(|last| matches!(last, Token::Value | Token::Word(_)));
        let token = match raw {
            Raw::Whitespace(space) => {
                self.touching = false;
                return self.comment(&space);
            }
            // SQLite ends `[a]]` at the first bracket.
            Raw::Word(word) if word.quote_style == Some('[') && word.value.contains(']') => {
                return Err(UNCLEAR.into());
            }
            Raw::Word(word) if word.quote_style.is_some() => Token::Quoted(word.value),
            // `1into` is a number and a keyword to some servers, and a name to others.
            Raw::Word(word)
                if self.touches(|last| *last == Token::Value)
                    || word.value.starts_with(|c: char| c.is_ascii_digit()) =>
            {
                return Err(UNCLEAR.into());
            }
            Raw::Word(mut word) => {
                word.value.make_ascii_lowercase();
                Token::Word(word.value)
            }
            Raw::SingleQuotedString(_)
                if self.escapes_quote && self.tokens.last().and_then(Token::name) == Some(ESCAPE_STRING) =>
            {
                return Err(UNCLEAR.into());
            }
            // SQLite takes a string as the name of a table.
            Raw::SingleQuotedString(text) if pragma_of_table(&text).is_some() => Token::Quoted(text),
            Raw::SingleQuotedString(_) | Raw::DoubleQuotedString(_) => Token::Quoted(String::new()),
            Raw::EscapedStringLiteral(_) if dialect == Dialect::Postgres && !after_value => {
                Token::Quoted(ESCAPE_STRING.into())
            }
            Raw::NationalStringLiteral(_)
            | Raw::HexStringLiteral(_)
            | Raw::SingleQuotedByteStringLiteral(_)
            | Raw::UnicodeStringLiteral(_)
                if !self.escapes_quote =>
            {
                Token::Value
            }
            Raw::DollarQuotedString(string)
                if dialect == Dialect::Postgres
                    && !after_value
                    && !string
                        .tag
                        .as_ref()
                        .is_some_and(|tag| tag.starts_with(|c: char| c.is_ascii_digit())) =>
            {
                Token::Quoted(String::new())
            }
            Raw::Number(..) if self.touches(|last| *last == Token::Value) => return Err(UNCLEAR.into()),
            Raw::Number(_, false) | Raw::Placeholder(_) => Token::Value,
            // SQLite reads `$a(…)` as one placeholder, whatever is inside.
            Raw::LParen if self.touches(|last| *last == Token::Value) => return Err(UNCLEAR.into()),
            Raw::LParen => Token::Open,
            Raw::RParen => Token::Close,
            Raw::Comma => Token::Comma,
            Raw::Period => Token::Period,
            Raw::DoubleColon if dialect == Dialect::Postgres => Token::Cast,
            Raw::Eq => Token::Equals,
            Raw::Assignment if dialect == Dialect::MySql => Token::Assign,
            Raw::SemiColon => Token::End,
            // `U&"…"` is a name that is spelt with escapes.
            Raw::Ampersand if dialect == Dialect::Postgres && self.touches(|last| last.word() == "u") => {
                return Err(UNCLEAR.into());
            }
            // Likewise `:a(…)`, so in SQLite these signs and the name after them are a call that is not known.
            Raw::Colon | Raw::AtSign | Raw::Sharp if dialect == Dialect::Sqlite => Token::Period,
            Raw::Mul => Token::Star,
            Raw::Colon => Token::Colon,
            Raw::AtSign => Token::At,
            Raw::LBracket if dialect == Dialect::Postgres => Token::OpenBracket,
            Raw::RBracket if dialect == Dialect::Postgres => Token::CloseBracket,
            Raw::DoubleColon
            | Raw::Backslash
            | Raw::Char(_)
            | Raw::CopyData { .. }
            | Raw::LBrace
            | Raw::RBrace => return Err(UNCLEAR.into()),
            other => {
                // An operator that holds the start of a comment or a string was read too far.
                let text = other.to_string();
                let allowed =
                    if dialect == Dialect::Postgres { "+-*/<>=~!@#%^&|?:[]" } else { "+-*/<>=~!@%^&|?:" };
                if text.contains("--") || text.contains("/*") || !text.chars().all(|c| allowed.contains(c)) {
                    return Err(UNCLEAR.into());
                }
                match text.as_str() {
                    "%" => Token::Percent,
                    "?" => Token::Question,
                    "+" | "-" | "~" | "!" | "!!" | "|/" | "||/" | "@@" | "@-@" | "#" => Token::Sign,
                    _ => Token::Operator,
                }
            }
        };
        self.tokens.push(token);
        self.touching = true;
        Ok(())
    }
}
