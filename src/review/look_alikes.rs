//! Says which hosts and e-mail addresses are not what they seem.

use percent_encoding::percent_decode_str;
use unicode_security::{MixedScript, skeleton};

use super::addresses::{Address, LONGEST_HOST, is_same_site};
use super::visible::{brief, code_point};

/// The source of an address that cannot vouch for itself.
pub const SAME_REQUEST: &str = "which is also in this request";

const MOST_KNOWN: usize = 200;
/// Shorter names are often one letter apart by chance.
const SHORTEST_TYPO: usize = 9;
/// A host is compared whole, and by its last labels up to this many.
const MOST_LABELS: usize = 6;

/// The ASCII that `text` could be taken for, where it could.
fn disguise(text: &str) -> Option<String> {
    let letter = |c: char| {
        if c.is_ascii() {
            return Some(c.into());
        }
        let like: String =
            skeleton(c.encode_utf8(&mut [0; 4])).filter(|c| !('\u{300}'..='\u{36f}').contains(c)).collect();
        // The skeleton of `m` is `rn`.
        like.is_ascii().then(|| like.replace("rn", "m"))
    };
    text.chars().map(letter).collect::<Option<String>>().map(|ascii| ascii.to_ascii_lowercase())
}

/// Equal for names that are hard to tell apart.
fn shape(name: &str) -> String {
    let ascii = disguise(name).unwrap_or_else(|| name.into()).to_ascii_lowercase();
    let shape = ascii.replace("rn", "m").replace("vv", "w").replace("cl", "d").replace('-', "");
    shape.replace(['1', 'i', '|'], "l").replace('0', "o").replace('5', "s")
}

fn foreign_letters(text: &str) -> String {
    text.chars().filter(|c| !c.is_ascii()).take(4).map(code_point).collect::<Vec<_>>().join(", ")
}

/// What is wrong with the address itself.
fn own_fault(address: &Address<'_>, name: &str) -> Option<String> {
    let host = &address.host;
    let written = percent_decode_str(address.written).decode_utf8_lossy();
    if address.is_ambiguous {
        return Some(format!(
            "Programs disagree on which host this URL names. A browser would go to {host}."
        ));
    }
    if let Some(user) = address.user.filter(|user| user.contains('.')) {
        return Some(format!(
            "This URL goes to {host}. The {} before its @ is only a user name.",
            brief(user, 60)
        ));
    }
    if let Some(mailbox) =
        address.mailbox.filter(|mailbox| !mailbox.is_ascii() && !mailbox.is_single_script())
    {
        let letters = foreign_letters(mailbox);
        return Some(format!("The address {}@{host} mixes alphabets ({letters}).", brief(mailbox, 64)));
    }
    if name.is_ascii() {
        let is_respelt =
            !address.written.trim_end_matches('.').eq_ignore_ascii_case(host) && !host.starts_with('[');
        return is_respelt.then(|| format!("{} is another spelling of {host}.", brief(&written, 100)));
    }
    let shown = brief(name, LONGEST_HOST);
    let letters = foreign_letters(name);
    match disguise(name) {
        Some(ascii) => Some(format!("{shown} is not {ascii}: it has {letters}, and is really {host}.")),
        None if name.split('.').all(MixedScript::is_single_script) => None,
        None => Some(format!("{shown} mixes alphabets ({letters}), and is really {host}.")),
    }
}

/// Whether one letter was added, dropped or changed, or two were swapped. A full edit distance is quadratic.
fn is_one_edit_apart(one: &str, other: &str) -> bool {
    let same = one.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
    match (one.as_bytes().get(same..), other.as_bytes().get(same..)) {
        (Some([a, b, one @ ..]), Some([c, d, other @ ..])) if a == d && b == c && one == other => true,
        (Some([_, one @ ..]), Some([_, other @ ..])) if one == other => true,
        (Some([_, shorter @ ..]), Some(other)) | (Some(other), Some([_, shorter @ ..]))
            if shorter == other =>
        {
            true
        }
        _ => false,
    }
}

struct Name {
    text: String,
    shape: String,
}

impl Name {
    fn new(text: &str) -> Self {
        Self { text: text.into(), shape: shape(text) }
    }

    fn is_like(&self, other: &Self) -> bool {
        let is_typo = || {
            other.text.len() >= SHORTEST_TYPO
                && self.text.len().abs_diff(other.text.len()) <= 1
                && is_one_edit_apart(&self.text, &other.text)
                // `shard1` and `shard2` are siblings.
                && self.text.replace(char::is_numeric, "") != other.text.replace(char::is_numeric, "")
        };
        self.text != other.text && (self.shape == other.shape || is_typo())
    }
}

/// Hosts and addresses that have been seen, each with where.
#[derive(Default)]
pub struct Known {
    hosts: Vec<(Name, &'static str)>,
    mailboxes: Vec<(Name, &'static str)>,
}

impl Known {
    /// `source` says in a clause where it was seen.
    pub fn add_host(&mut self, host: &str, source: &'static str) {
        if self.hosts.len() < MOST_KNOWN && !self.hosts.iter().any(|(known, _)| known.text == host) {
            self.hosts.push((Name::new(host), source));
        }
    }

    /// Adds its host, and its mailbox if it has one.
    pub fn add(&mut self, address: &Address<'_>, source: &'static str) {
        self.add_host(&address.host, source);
        if let Some(mailbox) = address.mailbox.filter(|_| self.mailboxes.len() < MOST_KNOWN) {
            self.mailboxes.push((Name::new(&format!("{}@{}", mailbox.to_lowercase(), address.host)), source));
        }
    }

    fn imitated_host(&self, host: &str) -> Option<&(Name, &'static str)> {
        // What else the request names cannot vouch for a host.
        if self.hosts.iter().any(|(known, source)| *source != SAME_REQUEST && is_same_site(host, &known.text))
        {
            return None;
        }
        let parents = host.rmatch_indices('.').take(MOST_LABELS).filter_map(|(at, _)| host.get(at + 1..));
        let sites: Vec<_> = std::iter::once(host).chain(parents).map(Name::new).collect();
        self.hosts.iter().filter(|(known, _)| !is_same_site(host, &known.text)).find(|(known, _)| {
            let is_prefix = (host.len() > known.text.len())
                .then(|| host.split_once(&known.text))
                .flatten()
                .is_some_and(|(before, after)| {
                    (before.is_empty() || before.ends_with('.'))
                        && after.starts_with(['.', '-'])
                        && after.len() > 3
                });
            is_prefix || sites.iter().any(|site| site.is_like(known))
        })
    }

    fn imitated_mailbox(&self, address: &str) -> Option<&(Name, &'static str)> {
        let name = Name::new(address);
        let is_known = self.mailboxes.iter().any(|(known, _)| known.text == name.text);
        self.mailboxes.iter().find(|(known, _)| !is_known && known.shape == name.shape)
    }

    /// Why `address` is not what it seems, if it is not.
    pub fn check(&self, address: &Address<'_>) -> Option<String> {
        let host = &address.host;
        own_fault(address, &idna::domain_to_unicode(host).0).or_else(|| {
            let whole = address.mailbox.map(|mailbox| format!("{}@{host}", mailbox.to_lowercase()));
            let (this, (known, source)) = (self.imitated_host(host).map(|known| (host, known)))
                .or_else(|| whole.as_ref().and_then(|whole| Some((whole, self.imitated_mailbox(whole)?))))?;
            let this = brief(this, LONGEST_HOST);
            let known = brief(&known.text, LONGEST_HOST);
            Some(format!("{this} looks like {known}, {source}, but is not."))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typo_is_one_edit() {
        for other in ["exmple", "examplee", "exbmple", "exapmle"] {
            assert!(is_one_edit_apart("example", other), "{other}");
        }
        for other in ["example", "exmpl", "elpmaxe", "exbmpla"] {
            assert!(!is_one_edit_apart("example", other), "{other}");
        }
    }

    #[test]
    fn a_known_host_is_told_from_its_imitations() {
        let mut known = Known::default();
        known.add_host("example.test", "which the policy names");
        let check = |url| known.check(&Address::of_url(url).unwrap());
        assert_eq!(check("https://mail.example.test/"), None);
        for url in ["https://examp1e.test", "https://exаmple.test", "https://example.test.other.test"] {
            assert!(check(url).is_some(), "{url}");
        }
    }
}
