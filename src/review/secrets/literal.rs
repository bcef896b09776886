//! Where a value within text ends, and whether it is safe to mask.
//!
//! A model writes the text, and could dress up code, a path or a recipient as a password. Such a value stays.

use std::ops::Range;

const LONGEST: usize = 8192;
/// A shell acts on these, unless they are quoted.
pub const OPERATORS: [char; 7] = [';', '|', '&', '<', '>', '(', ')'];

/// Whether a shell would run a command that is in `value`.
pub fn runs_code(value: &str) -> bool {
    let encloses = |open: &str, close: char| {
        let inside = value.split_once(open).and_then(|(_, rest)| rest.rsplit_once(close));
        let is_whole = value.starts_with(open) && value.ends_with(close);
        inside.is_some_and(|(inside, _)| is_whole || inside.contains([' ', '\t', '\n', '|', '/', '{']))
    };
    encloses("$(", ')') || encloses("`", '`')
}

/// Whether `value` has anything that a shell or a template would expand.
pub fn expands(value: &str) -> bool {
    ["$(", "${", "$[", "$IFS", "`", "{{", "#{"].iter().any(|opening| value.contains(opening))
}

/// Whether `value` has both letters and digits.
pub fn is_mixed(value: &str) -> bool {
    value.contains(|c: char| c.is_ascii_digit()) && value.contains(|c: char| c.is_ascii_alphabetic())
}

/// Whether `value` is more like a token than a word, a number or a wallet's address.
pub fn looks_random(value: &str) -> bool {
    let is_long = value.len() >= 16 && value.contains(|c: char| c.is_ascii_alphabetic());
    value.len() >= 8 && !value.starts_with("0x") && !value.contains(' ') && (is_mixed(value) || is_long)
}

/// Whether `value` is a long run of base64, which names no program or place.
pub fn is_base64(value: &str) -> bool {
    value.len() >= 32
        && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte))
        && value.bytes().filter(u8::is_ascii_uppercase).count() * 6 >= value.len()
}

/// Whether `value` is a path, a flag, a URL or an e-mail address.
pub fn names_place(value: &str) -> bool {
    let is_mailbox = value.rsplit_once('@').and_then(|(_, domain)| domain.rsplit_once('.')).is_some_and(
        |(name, ending)| {
            !name.is_empty() && ending.len() >= 2 && ending.bytes().all(|b| b.is_ascii_lowercase())
        },
    );
    let is_path = ["/", "./", "../", "~/", "--"].iter().any(|start| value.starts_with(start));
    is_mailbox || value.contains("://") || (is_path && !is_base64(value))
}

/// How a shell reads the place that a scan has reached.
#[derive(Default)]
pub struct Quoting {
    at: usize,
    open: Option<u8>,
    /// A comment, a here-document or the like has come, so quotes may not pair as they seem to.
    is_lost: bool,
}

impl Quoting {
    /// Reads `text` on to `end`.
    pub fn advance(&mut self, text: &str, end: usize) {
        while self.at < end {
            let Some([byte, rest @ ..]) = text.as_bytes().get(self.at..) else { return };
            self.at += 1;
            match (self.open, *byte, rest.first()) {
                (Some(open), byte, _) if byte == open => self.open = None,
                (Some(b'\''), ..) => {}
                (_, b'\\', _) => self.at += 1,
                (None, quote @ (b'"' | b'\''), _) => self.open = Some(quote),
                (None, b'#', _) | (None, b'<', Some(b'<')) | (None, b'$', Some(b'\'')) => self.is_lost = true,
                (_, b'`', _) | (Some(_), b'$', Some(b'(' | b'{')) => self.is_lost = true,
                _ => {}
            }
        }
    }

    /// Whether a quote is open.
    pub fn is_quoted(&self) -> bool {
        self.open.is_some()
    }

    /// Whether `value`, which starts here, is surely within one pair of quotes.
    pub fn protects(&self, value: &str) -> bool {
        !self.is_lost && self.open.is_some_and(|open| !value.as_bytes().contains(&open))
    }
}

/// The inside of the quotes that open at `start`, on one line. Also for `\"…\"`.
pub fn quoted(text: &str, start: usize) -> Option<Range<usize>> {
    let rest = text.get(start..)?;
    let quote = ["\"", "'", "\\\""].into_iter().find(|quote| rest.starts_with(quote))?;
    let inside = rest.as_bytes().get(quote.len()..)?;
    let mut at = 0;
    while !inside.get(at..)?.starts_with(quote.as_bytes()) {
        match inside.get(at)? {
            b'\n' | b'\r' => return None,
            _ if at > LONGEST => return None,
            b'\\' if quote == "\"" => at += 2,
            _ => at += 1,
        }
    }
    Some(start + quote.len()..start + quote.len() + at)
}

/// Whether `rest`, which follows a comma, is the next of a list of settings.
fn begins_setting(rest: &[u8]) -> bool {
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
    let name = rest.iter().take_while(is_in_name).count();
    rest.get(name)
        .map_or(name == 0, |next| b"=:".contains(next) || (name == 0 && b" \t\r\n\"'".contains(next)))
}

/// The value without quotes that begins at `start`. It ends where a shell or a list would end it, or after
/// the `://` of a URL.
pub fn bare(text: &str, start: usize) -> Range<usize> {
    let rest = text.get(start..).unwrap_or_default();
    let end = rest.char_indices().find_map(|(at, c)| {
        let after = rest.as_bytes().get(at + 1..).unwrap_or_default();
        match c {
            ':' if after.starts_with(b"//") => Some(at + 3),
            ',' => begins_setting(after).then_some(at),
            '$' => matches!(after.first(), Some(b'(' | b'{' | b'\'')).then_some(at),
            '"' | '\'' | '`' | '\\' | '{' | '}' => Some(at),
            _ => (c.is_whitespace() || OPERATORS.contains(&c)).then_some(at),
        }
    });
    start..start + end.unwrap_or(rest.len())
}
