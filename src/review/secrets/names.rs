//! Names that say that their value is a secret. A value's own look never decides alone: an account number
//! that looks like a card's is just what the approver has to see.

use crate::args::{List, Object, Value};
use crate::inspect::http::words;

/// A word of a name, or two words joined.
const SECRETS: &str = "accesskey apikey authorization cardnumber ccnumber cookie creditcard csc cvc cvv otp \
    passcode passphrase passwd password passwords pin privatekey pwd secret secretkey secrets totp";
/// `secret_name` is about a secret, and is not one.
const DESCRIPTIONS: &str = "account address count dir email endpoint file helper hint host id length name path \
    policy reason stdin type uri url user username version";
/// These say what a call does or to whom, so they are shown even within a secret's object.
const EFFECTS: &str =
    "amount cmd command currency payee price quantity recipient recipients script sql to total";
/// `--no-password` and `--ask-pass` are followed by something else than a password.
const SWITCHES: &str = "ask generate is no prompt require reset show skip use with without";
/// `from_token` is a currency, and `page_token` a cursor.
const OTHER_TOKENS: &str = "base buy from input max next output page quote sell to";
/// A short `token` is more likely a currency, which must be seen.
const SHORTEST_TOKEN: usize = 16;
const LONGEST_NAME: usize = 100;

/// Whether `word` is in a list of words that spaces separate.
pub(super) fn is_among(list: &str, word: &str) -> bool {
    let list = list.as_bytes();
    let is_edge = |at: usize| list.get(at).is_none_or(|byte| *byte == b' ');
    let first = word.bytes().next().unwrap_or(0).to_ascii_lowercase();
    memchr::memchr_iter(first, list).any(|start| {
        let end = start + word.len();
        is_edge(start.wrapping_sub(1))
            && is_edge(end)
            && list.get(start..end).is_some_and(|known| known.eq_ignore_ascii_case(word.as_bytes()))
    })
}

/// A quick test that spares most names the rest.
fn may_name_secret(name: &str) -> bool {
    let is_stem = |letters: &[u8]| {
        let letters = letters.first_chunk::<3>().map(|letters| letters.map(|letter| letter | 0x20));
        matches!(
            letters.as_ref(),
            Some(
                b"aut"
                    | b"car"
                    | b"ccn"
                    | b"coo"
                    | b"cre"
                    | b"csc"
                    | b"cvc"
                    | b"cvv"
                    | b"key"
                    | b"otp"
                    | b"pas"
                    | b"pin"
                    | b"pwd"
                    | b"sec"
                    | b"sig"
                    | b"tok"
            )
        )
    };
    name.len() <= LONGEST_NAME && name.as_bytes().windows(3).any(is_stem)
}

/// The words of a name that may be a secret's.
fn words_of(name: &str) -> Option<Vec<&str>> {
    let words = may_name_secret(name).then(|| words(name))?;
    let last = words.last()?;
    (!is_among(DESCRIPTIONS, last) && !is_among(EFFECTS, last)).then_some(words)
}

fn ends_in_secret(words: &[&str]) -> bool {
    let Some(last) = words.last().map(|last| last.to_ascii_lowercase()) else { return false };
    is_among(SECRETS, &last)
        || matches!(&*last, "pass" | "sshpass")
        || ["password", "passwd", "secret", "apikey"].iter().any(|ending| last.ends_with(ending))
        || words.last_chunk::<2>().is_some_and(|pair| is_among(SECRETS, &pair.concat()))
}

fn has_secret(words: &[&str]) -> bool {
    ends_in_secret(words)
        || words.iter().any(|word| is_among(SECRETS, word))
        || words.windows(2).any(|pair| is_among(SECRETS, &pair.concat()))
}

/// Whether a field with this name and value is a secret.
pub fn names_secret(name: &str, value: &[u8]) -> bool {
    words_of(name).is_some_and(|words| {
        let is_token = words.last().is_some_and(|last| last.eq_ignore_ascii_case("token"));
        has_secret(&words) || (is_token && value.len() >= SHORTEST_TOKEN && !value.starts_with(b"0x"))
    })
}

/// How strongly a name within text says that a secret follows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Hint {
    /// Only a value that looks random is one.
    Weak,
    Strong,
}

/// For a variable, a flag, a header or a key within text.
pub(super) fn hint(name: &str) -> Option<Hint> {
    let words =
        words_of(name).filter(|words| !words.first().is_some_and(|first| is_among(SWITCHES, first)))?;
    let (last, others) = words.split_last()?;
    let is_token = last.to_ascii_lowercase().ends_with("token");
    if is_token && others.last().is_some_and(|other| is_among(OTHER_TOKENS, other)) {
        return None;
    }
    let is_repeated = is_among("again confirm confirmation value", last) && ends_in_secret(others);
    if ends_in_secret(&words) || is_repeated || (is_token && (last.len() > 5 || !others.is_empty())) {
        return Some(Hint::Strong);
    }
    let is_key = *last == "KEY" && !others.is_empty() && !others.iter().any(|word| word.starts_with("PUB"));
    let is_weak =
        is_token || is_key || is_among("auth credential credentials sig", last) || has_secret(&words);
    is_weak.then_some(Hint::Weak)
}

/// Whether the member `key` of an object that is secret as a whole must still be shown.
pub fn names_effect(key: &str) -> bool {
    is_among(EFFECTS, key)
}

/// Also for the `value` of `{ name: "password", value }`, as tools that fill in forms have it.
pub fn is_secret(key: &str, value: Value<'_>, siblings: Object<'_>) -> bool {
    let text = if let Value::String(text) = value { text } else { &[] };
    let label = |key: &&str| siblings.get(key).and_then(Value::as_str);
    let mut labels = ["name", "key", "field", "label", "selector", "element"].iter().filter_map(label);
    names_secret(key, text)
        || (matches!(key, "value" | "text") && labels.any(|name| names_secret(name, text)))
}

/// A header as `["authorization", "…"]`. A program and its argument, as in `["passwd", "root"]`, is none.
pub fn is_secret_pair(mut items: List<'_>) -> bool {
    match [items.next(), items.next(), items.next()].map(|item| item.map(Value::as_str)) {
        [Some(Some(name)), Some(Some(value)), None] => {
            !name.contains([' ', '@', '/', '='])
                && !matches!(name, "pass" | "passwd")
                && names_secret(name, value.as_bytes())
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_in_text_hints_by_its_last_word() {
        for name in ["PGPASSWORD", "--db-pass", "X-Api-Key", "GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY"] {
            assert_eq!(hint(name), Some(Hint::Strong), "{name}");
        }
        for name in ["token", "OPENAI_KEY", "DB_PASSWORD_PROD"] {
            assert_eq!(hint(name), Some(Hint::Weak), "{name}");
        }
        for name in
            ["GIT_ASKPASS", "--password-command", "--no-password", "PUBLIC_KEY", "to_token", "pin_amount"]
        {
            assert_eq!(hint(name), None, "{name}");
        }
    }
}
