//! Tells names from random tokens, so that the audit can keep the first and leave out the second.

/// How often one letter follows another in English words, as 6 plus the base-2 logarithm of how much
/// likelier that is than chance. Rows and columns are `a` to `z`, and then the edge of the word.
const LETTER_PAIRS: [&[u8; 27]; 27] = [
    b"467623526058670608785434525",
    b"855573317518547507757212627",
    b"825483176077428316586211407",
    b"643594318326236315646320309",
    b"646855423126573548872546318",
    b"704477209007448417567021508",
    b"623383566006465307646210229",
    b"822492208025448306475112508",
    b"657665601037697526771604054",
    b"735586035553307500838440308",
    b"632594508436254504855250409",
    b"824583218237247402665401708",
    b"863491118135627812646202307",
    b"737775836244356413785411318",
    b"456634515257796608667563226",
    b"823483357037337608676132507",
    b"345403030007543305739600307",
    b"835594418045657405765430508",
    b"516383267045436633786231409",
    b"735384268015436407755221618",
    b"676565516007784708771003004",
    b"844393338001336102433011307",
    b"832583378045377307742330008",
    b"657585047005545843584325338",
    b"435454426105565803660441029",
    b"730393048004537004553000347",
    b"767766657336655737866554220",
];
const EDGE: usize = 26;

/// Names that are common in URLs and commands, and are not spelt like English.
const TERMS: &str = "api graphql html http https inbox jobs jpg json key oauth pdf php png proxy quota rpc txt view \
    webhook webhooks wiki xml";

/// An abbreviation or a version this short is too short to be a secret.
const MOST_ODD_CHARACTERS: usize = 3;
const LONGEST_WORD: usize = 20;
const LONGEST_NAME: usize = 64;

/// Splits at punctuation, at digits and at the humps of camel case.
pub fn words(name: &str) -> Vec<&str> {
    let runs = name.as_bytes().chunk_by(|a, b| {
        a.is_ascii_alphabetic()
            && (b.is_ascii_lowercase() || a.is_ascii_uppercase() && b.is_ascii_uppercase())
    });
    runs.filter(|run| run.iter().all(u8::is_ascii_alphabetic))
        .filter_map(|run| str::from_utf8(run).ok())
        .collect()
}

/// Whether a list that is separated by spaces has `word`, in any letter case.
pub fn is_listed(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed.eq_ignore_ascii_case(word))
}

fn is_word(letters: &str) -> bool {
    let places = letters.bytes().map(|letter| usize::from(letter.to_ascii_lowercase() - b'a'));
    let pairs = [EDGE].into_iter().chain(places.clone()).zip(places.chain([EDGE]));
    let weights = pairs.filter_map(|(first, second)| LETTER_PAIRS.get(first)?.get(second));
    let score: i32 = weights.map(|digit| i32::from(*digit) - i32::from(b'6')).sum();
    let has_inner_capital = letters.bytes().skip(1).any(|letter| letter.is_ascii_uppercase());
    (3..=LONGEST_WORD).contains(&letters.len())
        && !has_inner_capital
        && (score >= 2 || is_listed(TERMS, letters))
}

/// Whether `text` reads as a name that someone chose, such as `sendMessage`, `v2` or `pull-requests`.
pub fn is_name(text: &str) -> bool {
    let is_plain = |run: &str| {
        let letters = run.trim_end_matches(|c: char| c.is_ascii_digit());
        letters.bytes().all(|byte| byte.is_ascii_alphabetic()) && run.len() - letters.len() <= 2
    };
    if text.len() > LONGEST_NAME || !text.split(['-', '_', '.']).all(is_plain) {
        return false;
    }
    let in_words: usize = words(text).into_iter().filter(|word| is_word(word)).map(str::len).sum();
    let odd = text.bytes().filter(u8::is_ascii_alphanumeric).count() - in_words;
    // A short word turns up by chance in a token of mixed case.
    let humps = text.split(['-', '_', '.']).map(|run| words(run).len()).max().unwrap_or(0);
    odd <= MOST_ODD_CHARACTERS && (humps <= 1 || in_words >= 4 * (humps - 1) + odd || odd == 0)
}

/// A name from a call, in backquotes for a reason. The audit keeps reasons, so what may be a secret is left out.
pub fn code(name: &str) -> String {
    let is_plain = |run: &str| {
        let letters = run.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_one_case = letters.bytes().all(|byte| byte.is_ascii_lowercase())
            || letters.bytes().all(|byte| byte.is_ascii_uppercase());
        (is_one_case && letters.len() <= 12 && run.len() - letters.len() <= 2) || is_name(run)
    };
    if (1..=40).contains(&name.len()) && name.split([' ', '_', '-', '.', '/', '+', '[']).all(is_plain) {
        ["`", name, "`"].concat()
    } else {
        "something in the command".into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_told_from_tokens() {
        for name in
            ["orders", "v1", "sendMessage", "chat.postMessage", "pull-requests", "oauth2", "index.html"]
        {
            assert!(is_name(name), "{name}");
        }
        for token in ["x7k2p9", "aBcDeF", "qzkxwv", "abc123", "abc-xqzt-hjk", "482913", "T0123ABC"] {
            assert!(!is_name(token), "{token}");
        }
    }
}
