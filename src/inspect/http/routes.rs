//! The policy as URL patterns, for a browser that can stop requests only by matching them. A pattern may match more
//! than its endpoint, since what it stops comes to the inspector, but never less.

use serde::Serialize;

use super::endpoint::Endpoint;
use super::{Http, READS};
use crate::address::host::HostPattern;
use crate::policy::Lane;

/// Spellings of a path that a server may decode into another.
const DISGUISED_PATH: &str =
    "^https?://[^/]*(/[^?#]*)?(//|;|%(2[d-f]|3[0-9b]|[46][1-9a-f]|[57][0-9a]|5[cf]|7e))";
/// Likewise for a query.
const DISGUISED_QUERY: &str = r"\?.*%(2[de]|3[0-9]|[46][1-9a-f]|[57][0-9a]|5f)";

/// URLs at a domain, or below it, that match a regular expression in any letter case.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct UrlPattern {
    /// A host name or an address.
    pub domain: String,
    /// The expression, in parts. Leaving parts off its end only widens it.
    pub parts: Vec<String>,
}

/// What a browser must treat apart from other requests of the same method.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Routes {
    /// The GETs that have to come to the gate.
    pub held: Vec<UrlPattern>,
    /// The sockets that a page may open. Each has one part.
    pub sockets: Vec<UrlPattern>,
}

fn port_pattern(host: &HostPattern) -> String {
    match host.port() {
        None => r"(:\d+)?".into(),
        Some(usual @ (80 | 443)) => format!("(:{usual})?"),
        Some(port) => format!(":{port}"),
    }
}

/// Nothing for a letter whose other case has another encoding.
fn letter_pattern(letter: char) -> Option<String> {
    match letter {
        '*' | '?' => Some(".*".into()),
        '.' => Some(r"\.".into()),
        'a'..='z' | '0'..='9' | '/' | '-' | '_' | '~' => Some(letter.into()),
        _ if letter.is_ascii_punctuation() => Some(format!(r"(\{letter}|%{:02x})", u32::from(letter))),
        _ => letter.is_ascii().then(|| format!("%{:02x}", u32::from(letter))),
    }
}

fn endpoint_parts(endpoint: &Endpoint, parameter: Option<&(String, String)>) -> Vec<String> {
    let port = if endpoint.host.has_port() { port_pattern(&endpoint.host) } else { String::new() };
    let mut parts = vec![format!("^https?://[^/]*{port}")];
    let glob = endpoint.path.pattern().to_lowercase();
    let folder = glob.strip_suffix("/*");
    for letter in folder.unwrap_or(glob.trim_end_matches('/')).chars() {
        let Some(part) = letter_pattern(letter) else { return parts };
        parts.push(part);
    }
    if folder.is_some() {
        parts.push("([/?#.].*)?".into());
    }
    match parameter {
        Some((name, value)) => parts.extend([r"(/|\.[^/?#]*)?\?".into(), format!(".*{name}={value}")]),
        None => parts.push(r"(/|\.[^/?#]*)?([?#]|$)".into()),
    }
    parts
}

fn endpoint_patterns(endpoint: &Endpoint) -> impl Iterator<Item = UrlPattern> {
    let is_plain = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let parameter =
        endpoint.query.iter().find(|(name, value)| is_plain(name) && is_plain(value) && !value.is_empty());
    let disguises = [Some(DISGUISED_PATH), parameter.map(|_| DISGUISED_QUERY)];
    [endpoint_parts(endpoint, parameter)]
        .into_iter()
        .chain(disguises.into_iter().flatten().map(|disguise| vec![disguise.into()]))
        .map(|parts| UrlPattern { domain: endpoint.host.name(), parts })
}

/// A domain also covers its subdomains, so the expression pins the number of labels.
fn socket_pattern(host: &HostPattern) -> UrlPattern {
    let domain = host.name();
    let labels = if domain.starts_with('[') {
        r"\[[^/]*\]".into()
    } else {
        domain.split('.').map(|_| "[^/:@.]+").collect::<Vec<_>>().join(r"\.")
    };
    let subdomain = if host.is_for_subdomains() { r"[^/:@]+\." } else { "" };
    UrlPattern { domain, parts: vec![format!(r"^\w+://{subdomain}{labels}{}/", port_pattern(host))] }
}

impl Http {
    /// The endpoints that take a GET, HEAD or OPTIONS out of the read lane.
    pub(super) fn named_gets(&self) -> impl Iterator<Item = &Endpoint> {
        let takes_reads = |endpoint: &Endpoint| READS.iter().any(|method| endpoint.has_method(method));
        self.endpoints
            .iter()
            .filter(move |endpoint| endpoint.ruling.lane > Lane::Read && takes_reads(endpoint))
    }

    /// Adds the patterns of this inspector's endpoints and sockets.
    pub fn add_routes(&self, routes: &mut Routes) {
        routes.held.extend(self.named_gets().flat_map(endpoint_patterns));
        routes.sockets.extend(self.web_sockets.iter().map(socket_pattern));
    }
}

#[cfg(test)]
mod tests {
    use crate::Policy;

    fn expressions(entry: &str) -> Vec<String> {
        let text = format!(r#"{{ "tools": {{ "*": {{ "inspect": "http", {entry} }} }} }}"#);
        let routes = Policy::from_json(&text, &Default::default()).unwrap().routes("fetch");
        let patterns = routes.held.iter().chain(&routes.sockets);
        patterns.map(|pattern| format!("{} {}", pattern.domain, pattern.parts.concat())).collect()
    }

    #[test]
    fn an_endpoint_is_matched_plain_or_encoded() {
        let found = expressions(r#""endpoints": [{ "url": "https://A.test:8443/@Me/", "lane": "deny" }]"#);
        assert_eq!(found[0], r"a.test ^https?://[^/]*:8443/(\@|%40)me(/|\.[^/?#]*)?([?#]|$)");
    }

    #[test]
    fn only_endpoints_that_take_a_get_are_routed() {
        let post = r#""endpoints": [{ "method": "POST", "url": "https://a.test/", "lane": "deny" }]"#;
        assert_eq!(expressions(post), [""; 0]);
    }

    #[test]
    fn a_socket_keeps_its_number_of_labels() {
        assert_eq!(
            expressions(r#""webSockets": ["a.test:443"]"#),
            [r"a.test ^\w+://[^/:@.]+\.[^/:@.]+(:443)?/"]
        );
    }
}
