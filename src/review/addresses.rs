//! Finds the hosts and e-mail addresses in a text, and says which are not what they seem.

use linkify::{LinkFinder, LinkKind};
use percent_encoding::percent_decode_str;
use unicode_security::{MixedScript, skeleton};
use url::Host;

use super::visible::{brief, code_point};
use crate::address::web::WebUrl;

pub const SAME_REQUEST: &str = "which is also in this request";

const LONGEST_HOST: usize = 300;
const MOST_KNOWN: usize = 200;
/// Shorter names are often one letter apart by chance.
const SHORTEST_TYPO: usize = 9;

pub struct Address<'t> {
    /// As it is spelt, and as it is looked up.
    pub written: &'t str,
    pub host: String,
    /// Before the `@` of an e-mail address.
    pub mailbox: Option<&'t str>,
    /// Before the `@` of a URL.
    user: Option<&'t str>,
    is_ambiguous: bool,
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

/// Every URL and e-mail address in `text`. `bare`: also names such as `example.test/page`.
pub fn find(text: &str, bare: bool) -> Vec<Address<'_>> {
    let is_one_word = !text.contains(char::is_whitespace);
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

/// The ASCII that `text` could be taken for, where it could.
fn disguise(text: &str) -> Option<String> {
    let letter = |c: char| {
        let like: String =
            skeleton(c.encode_utf8(&mut [0; 4])).filter(|c| !('\u{300}'..='\u{36f}').contains(c)).collect();
        // The skeleton of `m` is `rn`.
        if c.is_ascii() { Some(c.into()) } else { like.is_ascii().then(|| like.replace("rn", "m")) }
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
    let (host, shown) = (&address.host, brief(name, LONGEST_HOST));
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
    let letters = foreign_letters(name);
    match disguise(name) {
        Some(ascii) => Some(format!("{shown} is not {ascii}: it has {letters}, and is really {host}.")),
        None if name.split('.').all(MixedScript::is_single_script) => None,
        None => Some(format!("{shown} mixes alphabets ({letters}), and is really {host}.")),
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
                && strsim::osa_distance(&self.text, &other.text) == 1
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
    pub fn add_host(&mut self, host: &str, source: &'static str) {
        if self.hosts.len() < MOST_KNOWN && !self.hosts.iter().any(|(known, _)| known.text == host) {
            self.hosts.push((Name::new(host), source));
        }
    }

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
        let parents = host.match_indices('.').filter_map(|(at, _)| host.get(at + 1..));
        let sites: Vec<_> = std::iter::once(host).chain(parents).map(Name::new).collect();
        self.hosts.iter().filter(|(known, _)| !is_same_site(host, &known.text)).find(|(known, _)| {
            let is_prefix = host.split_once(&known.text).is_some_and(|(before, after)| {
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
            let (this, known) = (brief(this, LONGEST_HOST), brief(&known.text, LONGEST_HOST));
            Some(format!("{this} looks like {known}, {source}, but is not."))
        })
    }
}
