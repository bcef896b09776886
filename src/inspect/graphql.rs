//! The GraphQL inspector. A document is a read if it parses and holds only queries and fragments.

use apollo_parser::Parser;
use apollo_parser::cst::{CstNode, Definition};

use crate::args::{Object, Value};

const LONGEST_DOCUMENT: usize = 1 << 20;
const DEEPEST: usize = 128;

/// The other fields of a GraphQL request. `extensions` can name a persisted query, so it is not one.
pub const REQUEST_FIELDS: [&str; 2] = ["operationName", "variables"];

pub const ONLY_QUERIES: &str = "the GraphQL document holds only queries";
pub const UNSEEN: &str = "the GraphQL document is missing, or is a persisted query that cannot be seen";
const UNPARSED: &str = "the GraphQL document cannot be parsed";
const MUTATION: &str = "the GraphQL document holds a mutation";

/// Whatever `operationName` selects, since servers differ in what they run when it selects nothing.
pub fn check_document(document: &str) -> Result<(), &'static str> {
    if document.len() > LONGEST_DOCUMENT {
        return Err("the GraphQL document is too long to inspect");
    }
    // Parsers differ on which of these end a comment.
    if document.contains('#') && document.contains(['\u{85}', '\u{2028}', '\u{2029}', '\u{b}', '\u{c}', '\0'])
    {
        return Err(UNPARSED);
    }
    check_tokens(document)?;
    let tree = Parser::new(document).recursion_limit(DEEPEST).parse();
    let mut has_query = false;
    for definition in tree.document().definitions() {
        match definition {
            Definition::FragmentDefinition(_) => {}
            Definition::OperationDefinition(operation) => match operation.operation_type() {
                Some(kind) if kind.mutation_token().is_some() => return Err(MUTATION),
                Some(kind) if kind.query_token().is_none() => {
                    return Err("the GraphQL document holds a subscription");
                }
                _ => has_query = !operation.syntax().text_range().is_empty(),
            },
            _ => return Err("the GraphQL document holds a schema definition"),
        }
    }
    if has_query && tree.errors().len() == 0 { Ok(()) } else { Err(UNPARSED) }
}

/// The parser goes on after an error, so a document that is plainly broken is refused before it.
fn check_tokens(document: &str) -> Result<(), &'static str> {
    use apollo_parser::TokenKind::{LBracket, LCurly, LParen, RBracket, RCurly, RParen};
    let mut depth = 0_usize;
    for token in apollo_parser::Lexer::new(document) {
        match token.map_err(|_| UNPARSED)?.kind() {
            LBracket | LCurly | LParen if depth == DEEPEST => {
                return Err("the GraphQL document is too deeply nested to inspect");
            }
            LBracket | LCurly | LParen => depth += 1,
            RBracket | RCurly | RParen => depth = depth.checked_sub(1).ok_or(UNPARSED)?,
            _ => {}
        }
    }
    Ok(())
}

/// A request with its document in the field `name`.
pub fn check_field(request: Object<'_>, name: &str) -> Result<(), &'static str> {
    check_document(request.get(name).and_then(Value::as_str).ok_or(UNSEEN)?)
}
