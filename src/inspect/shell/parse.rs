//! Text to a syntax tree, within bounds that keep the parser quick and its reading the same as bash's.

use brush_parser::ast::Program;
use brush_parser::word::WordPieceWithSource;
use brush_parser::{ParserOptions, Token};

use super::{Checked, doubt, zsh};

const LONGEST_SCRIPT: usize = 64 << 10;
pub const MOST_TOKENS: usize = 4096;
/// The tokenizer recurses on these.
const MOST_EXPANSIONS: usize = 256;
/// The grammar backtracks, so each level of nesting can double its time.
const DEEPEST_BLOCK: usize = 8;
const MOST_BRACKETS_IN_WORD: usize = 12;

pub const TOO_COMPLEX: &str = "the command is too long or too deeply nested to inspect";
pub const UNPARSED: &str = "the command cannot be parsed as bash";

fn options() -> ParserOptions {
    ParserOptions { enable_extended_globbing: false, ..ParserOptions::default() }
}

pub fn check_text(text: &str) -> Checked<&str> {
    if text.len() > LONGEST_SCRIPT {
        return doubt(TOO_COMPLEX);
    }
    if text.bytes().any(|byte| byte.is_ascii_control() && byte != b'\n' && byte != b'\t') {
        return doubt("the command holds a control character");
    }
    Ok(text)
}

/// The grammar does not see spaces between tokens, and bash does.
fn check_spacing(before: &Token, token: &Token, after: Option<&Token>) -> Checked {
    let touches = before.location().end.index == token.location().start.index;
    let is_word = |token: &Token| matches!(token, Token::Word(..));
    let opens_process =
        matches!(token.to_str(), "<" | ">") && after.is_some_and(|after| after.to_str() == "(");
    let misread = match (before.to_str(), token.to_str()) {
        // Two subshells, which the grammar would take for arithmetic.
        ("(", "(") | (")", ")") => !touches,
        // Bash makes one word of a process substitution and whatever touches it.
        (")", _) => touches && (is_word(token) || opens_process),
        _ => touches && is_word(before) && opens_process,
    };
    if misread { doubt(UNPARSED) } else { Ok(()) }
}

/// Closing words count only where a command can begin, or `echo fi` would hide a level.
fn check_nesting(tokens: &[Token]) -> Checked {
    let mut parentheses = 0_usize;
    let mut blocks = 0_usize;
    let mut tests = 0;
    let mut at_start = true;
    for (index, token) in tokens.iter().enumerate() {
        let is_operator = matches!(token, Token::Operator(..));
        if let Some(before) = index.checked_sub(1).and_then(|index| tokens.get(index)) {
            check_spacing(before, token, tokens.get(index + 1))?;
        }
        match token.to_str() {
            "(" if is_operator => parentheses += 1,
            ")" if is_operator => parentheses = parentheses.saturating_sub(1),
            "if" | "for" | "while" | "until" | "case" | "{" | "coproc" | "function" => blocks += 1,
            "fi" | "done" | "esac" | "}" if at_start => blocks = blocks.saturating_sub(1),
            "!" => tests += 1,
            _ => {}
        }
        at_start = is_operator && !token.to_str().contains(['<', '>']);
        if parentheses + blocks > DEEPEST_BLOCK || tests > MOST_EXPANSIONS {
            return doubt(TOO_COMPLEX);
        }
    }
    Ok(())
}

/// The parser panics on a huge descriptor or directory number.
fn check_numbers(text: &str) -> Checked {
    let is_huge = |digits: &[u8]| digits.iter().take_while(|byte| byte.is_ascii_digit()).count() >= 10;
    let huge_descriptor = memchr::memchr2_iter(b'<', b'>', text.as_bytes())
        .any(|at| at.checked_sub(10).and_then(|from| text.as_bytes().get(from..at)).is_some_and(is_huge));
    let huge_directory =
        text.split('~').skip(1).any(|rest| is_huge(rest.trim_start_matches(['+', '-']).as_bytes()));
    if huge_descriptor || huge_directory { doubt(UNPARSED) } else { Ok(()) }
}

/// The tokenizer can loop for ever on a heredoc that has no name, or that shares its line with an expansion.
fn check_heredocs(text: &str) -> Checked {
    let text = text.replace("\\\\", "_").replace("\\\n", "").replace("\\<", "_").replace("<<<", " ");
    let Some(last) = text.rfind("<<") else { return Ok(()) };
    let line_end =
        text.get(last..).and_then(|rest| rest.find('\n')).map_or(text.len(), |length| last + length);
    let nameless = |rest: &str| {
        let name = rest.trim_start_matches(['-', ' ', '\t']);
        name.strip_prefix(['\'', '"', '\\']).is_some_and(|name| !name.starts_with(char::is_alphabetic))
    };
    if text.get(..line_end).is_some_and(has_expansion) || text.split("<<").skip(1).any(nameless) {
        return doubt("this `<<` is not understood");
    }
    Ok(())
}

fn has_expansion(text: &str) -> bool {
    ["$(", "${", "$["].iter().any(|opening| text.contains(opening))
}

pub fn script(text: &str) -> Checked<Program> {
    if memchr::memchr_iter(b'$', check_text(text)?.as_bytes()).count() > MOST_EXPANSIONS {
        return doubt(TOO_COMPLEX);
    }
    // Bash joins such lines before it reads them, so `$\` and `(` would be a substitution.
    let joins_words = |(before, after): (&str, &str)| {
        let after_operator = before.ends_with(['&', '|', ';']) && after.starts_with(char::is_alphabetic);
        !before.ends_with([' ', '\t']) && !after.starts_with([' ', '\t']) && !after_operator
    };
    if text.contains('\\') && text.split("\\\n").zip(text.split("\\\n").skip(1)).any(joins_words) {
        return doubt("a line is continued in the middle of a word");
    }
    check_numbers(text)?;
    if text.contains('<') {
        check_heredocs(text)?;
    }
    let options = options();
    let tokens =
        brush_parser::uncached_tokenize_str(text, &options.tokenizer_options()).map_err(|_| UNPARSED)?;
    if tokens.len() > MOST_TOKENS {
        return doubt(TOO_COMPLEX);
    }
    check_nesting(&tokens)?;
    zsh::check_tokens(&tokens)?;
    // The grammar reads the subscript of anything that looks like an assignment.
    if tokens.iter().any(|token| is_subscripted(token.to_str()) && check_brackets(token.to_str()).is_err()) {
        return doubt(TOO_COMPLEX);
    }
    brush_parser::parse_tokens(&tokens, &options).map_err(|_| UNPARSED.into())
}

fn is_subscripted(word: &str) -> bool {
    word.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_').starts_with('[')
}

fn check_brackets(text: &str) -> Checked {
    let count = text.bytes().filter(|byte| matches!(byte, b'(' | b'{' | b'[')).count();
    // An expansion inside the subscript of another costs twenty times as much.
    let is_flat = |rest: &str| {
        rest.split_once('}').is_some_and(|(inside, _)| {
            !inside.contains('(') && inside.matches('[').count() == inside.matches(']').count()
        })
    };
    if count > MOST_BRACKETS_IN_WORD || !text.split("${").skip(1).all(is_flat) {
        doubt(TOO_COMPLEX)
    } else {
        Ok(())
    }
}

pub fn word(text: &str, in_heredoc: bool) -> Checked<Vec<WordPieceWithSource>> {
    if has_expansion(text) {
        check_brackets(text)?;
    }
    let parse = if in_heredoc { brush_parser::word::parse_heredoc } else { brush_parser::word::parse };
    parse(text, &options()).map_err(|_| UNPARSED.into())
}
