//! Finds the hosts and e-mail addresses in a text.

use linkify::{LinkFinder, LinkKind};
use unicode_security::MixedScript;
use url::Host;

use crate::address::web::WebUrl;

/// No longer name can be looked up.
pub const LONGEST_HOST: usize = 300;
/// A longer word is taken for a list.
const LONGEST_WORD: usize = 2048;

/// A URL or an e-mail address in a text.
pub struct Address<'t> {
    /// The host as it is spelt.
    pub written: &'t str,
    /// The host as it is looked up.
    pub host: String,
    /// Before the `@` of an e-mail address.
    pub mailbox: Option<&'t str>,
    /// Before the `@` of a URL.
    pub user: Option<&'t str>,
    /// Parsers disagree on the host.
    pub is_ambiguous: bool,
}

impl<'t> Address<'t> {
    /// Of a URL, with or without its scheme.
    pub fn of_url(url: &'t str) -> Option<Self> {
        let rest =
            url.split_once("://").filter(|(scheme, _)| !scheme.contains(['/', '.'])).map_or(url, |s| s.1);
        let authority = rest.trim_start_matches('/').split(['/', '\\', '?', '#']).next()?;
        let (user, place) =
            authority.rsplit_once('@').map_or((None, authority), |(u, place)| (Some(u), place));
        let written =
            place.rsplit_once(':').filter(|_| !place.ends_with(']')).map_or(place, |(host, _)| host);
        let is_ambiguous = rest.split(['/', '?', '#']).next()?.contains('\\')
            && WebUrl::parse(url).is_some_and(|url| url.ambiguous);
        Some(Self { user: user.and_then(|user| user.split(':').next()), is_ambiguous, ..Self::at(written)? })
    }

    /// Of `name@host`.
    pub fn of_mailbox(address: &'t str) -> Option<Self> {
        let (mailbox, domain) = address.rsplit_once('@')?;
        Some(Self { mailbox: Some(mailbox), ..Self::at(domain)? })
    }

    /// Equal for addresses that deserve the same warning.
    pub fn identity(&self) -> String {
        format!("{:?} {:?} {} {}", self.user, self.mailbox, self.written, self.is_ambiguous)
    }

    fn at(written: &'t str) -> Option<Self> {
        let host = Host::parse(Some(written).filter(|host| host.len() <= LONGEST_HOST)?).ok()?.to_string();
        let host = host.trim_end_matches('.').into();
        Some(Self { written, host, mailbox: None, user: None, is_ambiguous: false })
    }
}

/// At most the first `length` bytes of `text`.
pub fn start_of(text: &str, length: usize) -> &str {
    (0..=length.min(text.len())).rev().find_map(|end| text.get(..end)).unwrap_or_default()
}

/// The parts of `text` that may hold an address. Searching is slow, and finding these is not.
pub fn words(text: &str, is_one_word: bool) -> impl Iterator<Item = &str> {
    let words = text.split(char::is_whitespace).flat_map(|word| {
        let is_list = word.len() > LONGEST_WORD;
        word.split(move |c| is_list && matches!(c, ',' | ';' | '"' | '<' | '>' | '(' | ')' | '|'))
    });
    words.filter(move |word| {
        let is_whole = is_one_word && word.len() == text.len();
        is_whole || word.bytes().any(|byte| byte == b'@' || byte == b':' || (is_one_word && byte == b'.'))
    })
}

/// Whether `word` is in ASCII and has no other way to disguise an address, such as an escape, a user's name
/// or a host in numbers. It can still be a typo of a known one.
pub fn is_plain(word: &str) -> bool {
    let is_plain_host = |rest: &str| {
        let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
        let ending = authority.split(':').next().unwrap_or_default().rsplit('.').next().unwrap_or_default();
        !authority.contains(['@', '%', '\\']) && !ending.starts_with(|c: char| c.is_ascii_digit())
    };
    let has_punycode = word.as_bytes().windows(4).any(|letters| letters.eq_ignore_ascii_case(b"xn--"));
    word.is_ascii()
        && !has_punycode
        && word
            .match_indices(':')
            .filter_map(|(at, _)| word.get(at + 1..)?.strip_prefix("//"))
            .all(is_plain_host)
}

/// Every URL and e-mail address in a short `text`. `bare`: also names such as `example.test/page`.
pub fn find(text: &str, bare: bool) -> Vec<Address<'_>> {
    find_in_word(text, !text.contains(char::is_whitespace), bare)
}

/// The same for a part of a text. In a text that is one word, a name needs no scheme.
pub fn find_in_word(text: &str, is_one_word: bool, bare: bool) -> Vec<Address<'_>> {
    if is_one_word && WebUrl::parse(text).is_some() {
        return Address::of_url(text).into_iter().collect();
    }
    let mut finder = LinkFinder::new();
    finder.url_must_have_scheme(!bare && !is_one_word);
    let found = finder.links(text).filter_map(|link| match link.kind() {
        LinkKind::Email => Address::of_mailbox(link.as_str()),
        // With no scheme, the finder takes the part before an `@` for a user name.
        _ if !link.as_str().contains(['/', ':']) && link.as_str().contains('@') => {
            Address::of_mailbox(link.as_str())
        }
        // `résumé.pdf` is more likely a file than an imitation.
        _ if !bare
            && !link.as_str().contains("://")
            && !link.as_str().is_ascii()
            && link.as_str().is_single_script() =>
        {
            None
        }
        _ => Address::of_url(link.as_str()),
    });
    found.collect()
}

/// One of the two is the other, or below it.
pub fn is_same_site(one: &str, other: &str) -> bool {
    let is_below =
        |host: &str, parent| host.strip_suffix(parent).is_some_and(|p| p.is_empty() || p.ends_with('.'));
    let bare = |host| str::strip_prefix(host, "www.").unwrap_or(host);
    is_below(bare(one), bare(other)) || is_below(bare(other), bare(one))
}
