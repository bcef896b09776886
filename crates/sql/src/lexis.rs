//! A dialect with only what the tokenizer asks of it. The library's own would link its whole parser.

use std::any::TypeId;

use sqlparser::dialect::Dialect;

#[derive(Debug)]
pub struct Lexis<D>(pub D);

macro_rules! forward {
    ($($flag:ident)*; $($test:ident)*) => {
        $(fn $flag(&self) -> bool { self.0.$flag() })*
        $(fn $test(&self, character: char) -> bool { self.0.$test(character) })*
    };
}

impl<D: Dialect> Dialect for Lexis<D> {
    fn dialect(&self) -> TypeId {
        TypeId::of::<D>()
    }

    forward! {
        ignores_wildcard_escapes requires_hash_comment_space requires_single_line_comment_whitespace
        supports_copy_from_stdin_data supports_dollar_as_money_prefix supports_dollar_placeholder
        supports_geometric_types supports_hash_comment supports_literal_prefix_in_qualified_name
        supports_multiline_comment_hints supports_national_string_literal supports_nested_comments
        supports_non_decimal_integer_literals supports_numeric_literal_underscores supports_numeric_prefix
        supports_pipe_operator supports_quote_delimited_string supports_string_escape_constant
        supports_string_literal_backslash_escape supports_tilde_like_match_operator
        supports_triple_quoted_string supports_tuple_element_access supports_unicode_string_literal
        supports_unterminated_block_comments;
        is_custom_operator_part is_delimited_identifier_start is_identifier_part is_identifier_start
        is_nested_delimited_identifier_start
    }
}

#[cfg(test)]
mod tests {
    use sqlparser::dialect::{MySqlDialect, PostgreSqlDialect, SQLiteDialect};
    use sqlparser::tokenizer::Tokenizer;

    use super::*;

    /// This is what notices when a new version of the library asks a dialect for more.
    fn agrees<D: Dialect + Default>() {
        let pieces = "' \" ` \\ $ $$ $a$ # -- /* */ /*! /*+ [ ] @ : ; . 1 0x 1_0 1e e E U& N B q r x é ~ | > < - ? ! % ^ & { \n \t copy from stdin";
        let pieces: Vec<_> = pieces.split(' ').chain([" "]).collect();
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..50_000 {
            let text: String = (0..rng.usize(1..8)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
            let tokens =
                |dialect: &dyn Dialect| Tokenizer::new(dialect, &text).with_unescape(false).tokenize();
            assert_eq!(tokens(&Lexis(D::default())), tokens(&D::default()), "{text}");
        }
    }

    #[test]
    fn it_gives_the_tokens_of_the_whole_dialect() {
        agrees::<PostgreSqlDialect>();
        agrees::<MySqlDialect>();
        agrees::<SQLiteDialect>();
    }
}
