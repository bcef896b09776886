//! Links in HTML, Markdown, chat markup and mail headers whose text names one place and whose target another.
//!
//! These scanners are looser than any one renderer, since it is not known which will draw the text.

use std::collections::BTreeMap;
use std::iter;

use super::addresses::{self, Address, is_same_site};
use super::visible::brief;

/// No link's text is looked at beyond this, which keeps the scans linear.
const LONGEST: usize = 1024;
const MOST_DEFINITIONS: usize = 20_000;
/// In a link's text these name a file, and not a site.
const FILE_ENDINGS: [&str; 22] = [
    "csv", "doc", "docx", "gif", "htm", "html", "jpg", "js", "json", "log", "md", "pdf", "png", "py", "rs",
    "sh", "toml", "ts", "txt", "xlsx", "yaml", "yml",
];

fn start(text: &str) -> &str {
    addresses::start_of(text, LONGEST)
}

fn entity(name: &str) -> Option<char> {
    let named = [("amp", '&'), ("colon", ':'), ("commat", '@'), ("nbsp", ' '), ("period", '.'), ("sol", '/')];
    match name.strip_prefix('#') {
        Some(number) => match number.strip_prefix(['x', 'X']) {
            Some(hex) => u32::from_str_radix(hex, 16).ok()?.try_into().ok(),
            None => number.parse::<u32>().ok()?.try_into().ok(),
        },
        None => named.iter().find(|(known, _)| *known == name).map(|(_, c)| *c),
    }
}

/// Without tags, and with the entities decoded that could hide an address.
fn plain(html: &str) -> String {
    let mut pieces = html.split('<');
    let first = pieces.next().into_iter();
    let text: String =
        first.chain(pieces.map(|piece| piece.split_once('>').map_or(piece, |tag| tag.1))).collect();
    let mut pieces = text.split('&');
    let mut decoded = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece.split_once(';').and_then(|(name, rest)| Some((entity(name)?, rest))) {
            Some((c, rest)) => decoded.extend(std::iter::once(c).chain(rest.chars())),
            None => decoded.extend(["&", piece]),
        }
    }
    decoded
}

/// The first `href` of a tag, and what follows the tag.
fn anchor(mut tag: &str) -> Option<(&str, &str)> {
    let mut href = None;
    loop {
        tag = tag.trim_start_matches(|c: char| c.is_ascii_whitespace() || c == '/');
        if let Some(rest) = tag.strip_prefix('>') {
            return Some((href?, rest));
        }
        let end = tag.find(|c: char| c.is_ascii_whitespace() || "=>/".contains(c))?;
        let (name, rest) = tag.split_at_checked(end)?;
        let value;
        (value, tag) = match rest.trim_start().strip_prefix('=').map(str::trim_start) {
            Some(rest) => match rest.chars().next()? {
                quote @ ('"' | '\'') => rest.get(1..)?.split_once(quote)?,
                _ => rest.split_at_checked(rest.find(|c: char| c.is_ascii_whitespace() || c == '>')?)?,
            },
            None => ("", rest),
        };
        href = href.or(name.eq_ignore_ascii_case("href").then_some(value));
    }
}

fn html(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let opens = move |(at, _): &(usize, &str)| matches!(text.as_bytes().get(at + 1..), Some([b'a' | b'A', next, ..]) if next.is_ascii_whitespace() || *next == b'/');
    let mut starts = text.match_indices('<').filter(opens).map(|(at, _)| at).peekable();
    let tags =
        iter::from_fn(move || text.get(starts.next()? + 2..starts.peek().copied().unwrap_or(text.len())));
    tags.filter_map(|tag| {
        let (href, rest) = anchor(tag)?;
        let closes = |(at, _): &(usize, &str)| {
            matches!(rest.as_bytes().get(at + 2..), Some([b'a' | b'A', b'>' | b' ', ..]))
        };
        Some((rest.get(..rest.match_indices("</").find(closes).map_or(rest.len(), |(at, _)| at))?, href))
    })
}

fn markdown(text: &str) -> impl Iterator<Item = (&str, &str)> {
    fn target(text: &str) -> &str {
        let text = start(text).trim_start().trim_start_matches('<');
        text.split([')', '>', ' ', '\n', '\r']).next().unwrap_or_default()
    }
    let lines = text.lines().filter_map(|line| line.trim_start().strip_prefix('[')?.split_once("]:"));
    let mut definitions = BTreeMap::new();
    for (name, url) in lines.take(MOST_DEFINITIONS) {
        // Of two definitions of a name, the first counts.
        definitions.entry(name.to_ascii_lowercase()).or_insert_with(|| target(url));
    }
    let mut brackets = text.split('[').skip(1).filter_map(|piece| piece.split_once(']')).peekable();
    let links = iter::from_fn(move || {
        let (label, rest) = brackets.next()?;
        let name = brackets.peek().map(|next| next.0).filter(|name| rest.is_empty() && !name.is_empty());
        let defined = || {
            let is_use = !definitions.is_empty() && label.contains('.') && !rest.starts_with(':');
            is_use.then(|| definitions.get(&name.unwrap_or(label).to_ascii_lowercase()).copied())?
        };
        Some(rest.strip_prefix('(').map(target).or_else(defined).map(|url| (label, url)))
    });
    links.flatten()
}

/// Slack's `<url|text>`, and a mail header's `Name <address>`.
fn angled(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let befores = text.split('<').map(|piece| piece.rsplit(['>', '\n']).next().unwrap_or_default());
    befores.zip(text.split('<').skip(1)).filter_map(|(before, piece)| {
        let (inside, _) = piece.split_once('>')?;
        let is_mailbox = inside.contains('@') && !inside.contains([' ', '/', '=']);
        let name =
            before.trim_end().rsplit([',', ';', ' ']).next().filter(|name| is_mailbox && name.contains('@'));
        inside
            .split_once('|')
            .map(|(url, label)| (label, url))
            .or(name.map(|name| (name.trim_matches('"'), inside)))
    })
}

/// A sentence, if the link misleads.
pub fn mismatch(label: &str, target: &str) -> Option<String> {
    let label = plain(label);
    let label = start(label.trim()).trim_matches(['*', '_', '`']);
    let target = plain(start(target)).replace(['\t', '\n', '\r'], "");
    let target = target.trim();
    let scheme = target.split_once(':').map(|(scheme, _)| scheme.to_ascii_lowercase());
    let actual = match scheme.as_deref() {
        Some("javascript" | "data" | "vbscript") => {
            return Some(format!(
                "The link \"{}\" runs or embeds code instead of leading to a page.",
                brief(label, 80)
            ));
        }
        Some("mailto") => Address::of_mailbox(target.get(7..)?.split('?').next()?),
        Some("http" | "https") => Address::of_url(target.split_once(':')?.1),
        _ if target.starts_with("//") => Address::of_url(target),
        _ => Address::of_mailbox(target),
    }?;
    let is_file = |named: &Address<'_>| {
        let ending = named.host.rsplit('.').next().unwrap_or_default();
        !label.contains("://")
            && named.mailbox.is_none()
            && (FILE_ENDINGS.contains(&ending) || ending.parse::<u8>().is_ok())
    };
    let differs = |named: &Address<'_>| match named.mailbox.zip(actual.mailbox) {
        Some((one, other)) => !one.eq_ignore_ascii_case(other) || named.host != actual.host,
        None => !is_same_site(&named.host, &actual.host),
    };
    addresses::find(label, true).iter().find(|named| !is_file(named) && differs(named))?;
    let place = actual.mailbox.map_or(actual.host.clone(), |mailbox| format!("{mailbox}@{}", actual.host));
    Some(format!("\"{}\" leads to {}.", brief(label, 80), brief(&place, 300)))
}

/// A quick test that most honest links pass: the text names no place or is the target itself, and the target
/// is no script.
fn is_plain(label: &str, target: &str) -> bool {
    let is_page = ["http://", "https://", "mailto:"].iter().any(|scheme| target.starts_with(scheme))
        || !target.bytes().any(|byte| byte == b':' || byte == b'&');
    let names_nothing = || !label.bytes().any(|byte| b".&:\xe3\xef".contains(&byte));
    is_page && (label == target || names_nothing())
}

/// The text and the target of each link that could mislead.
pub fn suspects(text: &str) -> impl Iterator<Item = (&str, &str)> {
    html(text).chain(markdown(text)).chain(angled(text)).filter(|(label, target)| !is_plain(label, target))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn misleading(text: &str) -> usize {
        suspects(text).filter_map(|(label, target)| mismatch(label, target)).count()
    }

    #[test]
    fn a_link_misleads_when_its_text_names_another_site() {
        assert_eq!(misleading("[a.test](https://b.test) <a href='//b.test'>a&period;test</a>"), 2);
        assert_eq!(misleading("[a.test][1]\n[1]: https://b.test\n<https://b.test|a.test>"), 2);
        assert_eq!(misleading("[here](javascript:run)"), 1);
        assert_eq!(misleading("[a.test](https://www.a.test/x) [notes.md](https://b.test) [here](/a)"), 0);
    }
}
