//! Where zsh acts on what bash takes as plain text. Coding agents run zsh on macOS, so a read must be one in both.

use brush_parser::Token;

use super::{Checked, doubt};

const DIFFERS: &str = "zsh would read this command in another way than bash";

/// Variables that zsh acts on, or whose value it evaluates as arithmetic. The lower-case ones are arrays that are
/// tied to `PATH` and the like, or that hold the shell's own tables.
pub const POWERFUL: &str = "ARGC ARGV0 BAUD COLUMNS DIRSTACKSIZE EGID ERRNO FCEDIT FIGNORE GID KEYBOARD_HACK KEYTIMEOUT \
    LINES LISTMAX LOGCHECK MATCH MBEGIN MEND NULLCMD PERIOD PSVAR READNULLCMD REPORTMEMORY REPORTTIME SAVEHIST SHLVL STTY \
    TIMEFMT TRY_BLOCK_ERROR TRY_BLOCK_INTERRUPT TTYIDLE USERNAME WATCH ZDOTDIR ZLE_RPROMPT_INDENT aliases argv cdpath \
    commands dirstack fignore fpath functions galiases histchars mailpath manpath module_path nameddirs options path \
    pipestatus prompt psvar saliases signals watch";

/// `=~` sets these, so a value that the script gave them does not last.
pub const SET_BY_MATCHING: [&str; 3] = ["match", "mbegin", "mend"];

/// Checks the text after a `$` that bash leaves alone: `$~x` globs, `$=x` splits, and a name may be any letters.
pub fn check_after_dollar(next: char) -> Checked {
    if "~=^+".contains(next) || (!next.is_ascii() && next.is_alphanumeric()) {
        doubt(DIFFERS)
    } else {
        Ok(())
    }
}

/// Checks the text that follows `$name`, written without braces. Says whether zsh gives another value than bash.
pub fn check_after_parameter(source: &str, following: &str) -> Checked<bool> {
    // To zsh, `$12` is one parameter and `$#name` is a length.
    let rest = match source.as_bytes() {
        b"$#" => following.trim_start_matches(|c: char| c.is_alphanumeric() || "_@*?$#-!~=^+".contains(c)),
        [b'$', b'0'..=b'9'] => following.trim_start_matches(|c: char| c.is_ascii_digit()),
        _ => following,
    };
    if rest.starts_with('[') {
        return doubt("zsh reads `$name[…]` as a subscript, which can run commands");
    }
    if rest.starts_with(|c: char| !c.is_ascii() && c.is_alphanumeric()) {
        return doubt(DIFFERS);
    }
    // `$name:t` is the last step of a path, and `:F:n:` evaluates `n`.
    let modifiers =
        rest.strip_prefix(':').filter(|rest| rest.starts_with(|c| "aAcefFghlpPqQrsStuwWx&".contains(c)));
    let evaluates = |modifier: &str| modifier.trim_start_matches(['f', 'g', 'w']).starts_with(['F', 'W']);
    if modifiers.is_some_and(|modifiers| modifiers.split(':').any(evaluates)) {
        return doubt(DIFFERS);
    }
    Ok(modifiers.is_some())
}

/// In zsh a `}` at the end of a word closes a group, and `always { … }` may follow it.
fn closes_group(word: &str) -> bool {
    word.ends_with('}') && !word.ends_with("\\}") && word.matches('}').count() > word.matches('{').count()
}

/// `<1-5>` is a glob of numbers.
fn is_number_range(word: &str) -> bool {
    word.contains('-') && word.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-')
}

/// Checks what the two shells split into other words.
pub fn check_tokens(tokens: &[Token]) -> Checked {
    let mut in_group = false;
    for pair in tokens.windows(2) {
        let [before, token] = pair else { continue };
        let touches = before.location().end.index == token.location().start.index;
        let word = token.to_str();
        in_group |= before.to_str() == "{";
        let differs = match (before, token) {
            // A descriptor has one digit in zsh, so `12>` is an operand and then `>`.
            (Token::Word(digits, _), Token::Operator(..)) => {
                touches
                    && word.starts_with(['<', '>'])
                    && digits.len() > 1
                    && digits.bytes().all(|byte| byte.is_ascii_digit())
            }
            (Token::Operator(operator, _), Token::Word(..)) if operator.contains(['<', '>']) => {
                (operator == "<" && is_number_range(word)) || (in_group && closes_group(word))
            }
            (Token::Word(last, _), Token::Word(..)) => {
                in_group && closes_group(word) && !matches!(last.as_str(), "}" | "fi" | "done" | "esac")
            }
            (Token::Operator(..), _) => in_group && word != "}" && closes_group(word),
        };
        if differs {
            return doubt(DIFFERS);
        }
    }
    Ok(())
}
