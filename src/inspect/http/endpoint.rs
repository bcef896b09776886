//! An endpoint that a policy marks. A mark that loosens matches only the plain spelling of its URL;
//! one that tightens matches every spelling that a server might take for it.

use percent_encoding::percent_decode_str;
use wildmatch::WildMatch;

use super::Request;
use crate::Error;
use crate::address::host::HostPattern;
use crate::policy::{Lane, Ruling, invalid, source};

pub struct Endpoint {
    pub ruling: Ruling,
    methods: Option<Vec<String>>,
    scheme: String,
    pub(super) host: HostPattern,
    pub(super) path: WildMatch,
    pub(super) query: Vec<(String, String)>,
}

/// A decoded path without case, empty segments, `.` or `;parameters`. If `resolves`, also without `..`.
fn fold(decoded_path: &str, resolves: bool) -> String {
    let mut kept = Vec::new();
    for segment in decoded_path.split(['/', '\\']).filter_map(|segment| segment.split(';').next()) {
        match segment {
            "" | "." => {}
            ".." if resolves => drop(kept.pop()),
            _ => kept.push(segment),
        }
    }
    format!("/{}", kept.join("/")).to_lowercase()
}

/// Whether a server or a proxy could find other steps in a decoded path than it shows.
fn hides_steps(decoded_path: &str) -> bool {
    // Bytes that are not UTF-8, and characters that normalize to a dot or a slash.
    const LOOK_ALIKES: [char; 7] =
        ['\u{fffd}', '\u{2024}', '\u{2025}', '\u{fe52}', '\u{ff0e}', '\u{ff0f}', '\u{ff3c}'];
    let parents = decoded_path.rsplit_once('/').map_or("", |(parents, _)| parents);
    decoded_path.contains("..")
        || decoded_path.contains(|c: char| c.is_control() || "\\;%".contains(c) || LOOK_ALIKES.contains(&c))
        || parents.contains(['?', '#'])
}

impl Endpoint {
    pub fn compile(path: &str, source: &source::Endpoint) -> Result<Self, Error> {
        if source.lane < Lane::Confirm && source.method.is_none() {
            return Err(invalid(path, "an endpoint in the read or allow lane must name its method"));
        }
        let ruling = Ruling::new(source.lane, path, source.reason.as_deref());
        let methods = source.method.as_ref().map(|methods| methods.as_slice().to_vec());
        Ok(Self { methods, ..Self::at(&format!("{path}.url"), &source.url, ruling)? })
    }

    pub fn graphql(path: &str, url: &str) -> Result<Self, Error> {
        Self::at(path, url, Ruling::new(Lane::Read, path, Some(crate::inspect::graphql::ONLY_QUERIES)))
    }

    fn at(path: &str, url: &str, ruling: Ruling) -> Result<Self, Error> {
        let bad_url = |problem: String| invalid(path, problem);
        let loosens = ruling.lane < Lane::Confirm;
        let (scheme, rest) =
            (url.split_once("://").filter(|(scheme, _)| matches!(*scheme, "http" | "https")))
                .ok_or_else(|| bad_url("expected a URL that starts with http:// or https://".into()))?;
        let (host, target) =
            rest.split_at_checked(rest.find(['/', '?']).unwrap_or(rest.len())).unwrap_or_default();
        let target = crate::address::web::WebUrl::parse(&format!("http://host{target}"))
            .ok_or_else(|| bad_url("the path cannot be parsed".into()))?;
        let glob = if loosens { target.url.path().into() } else { fold(&target.decoded_path(), true) };
        Ok(Self {
            ruling,
            methods: None,
            scheme: scheme.into(),
            host: HostPattern::parse(host).map_err(bad_url)?,
            path: WildMatch::new(&glob),
            query: target.url.query_pairs().into_owned().collect(),
        })
    }

    pub fn loosens(&self) -> bool {
        self.ruling.lane < Lane::Confirm
    }

    pub fn names(&self, parameter: &str) -> bool {
        self.query.iter().any(|(key, _)| key == parameter)
    }

    pub(super) fn matches(&self, request: &Request<'_>) -> bool {
        request.url.is_at(&self.host) && if self.loosens() { self.is(request) } else { self.may_be(request) }
    }

    pub(super) fn has_method(&self, method: &str) -> bool {
        self.methods
            .as_ref()
            .is_none_or(|methods| methods.iter().any(|known| known.eq_ignore_ascii_case(method)))
    }

    fn is(&self, request: &Request<'_>) -> bool {
        let url = &request.url.url;
        let has_only = |(key, value): &(String, String)| {
            let mut given = request.query.iter().filter(|(name, _)| name == key).peekable();
            given.peek().is_some() && given.all(|(_, given)| given == value)
        };
        request.method.is_some_and(|method| self.has_method(method))
            && url.scheme() == self.scheme
            && (self.host.has_port() || url.port().is_none())
            && !hides_steps(&request.given_path())
            && self.path.matches(url.path())
            && self.query.iter().all(has_only)
    }

    fn may_be(&self, request: &Request<'_>) -> bool {
        // A server answers HEAD by running its handler for GET.
        let as_method = |method: &str| {
            self.has_method(method) || (method.eq_ignore_ascii_case("HEAD") && self.has_method("GET"))
        };
        let has = |(key, value): &(String, String)| {
            request
                .query
                .iter()
                .any(|(name, given)| name.eq_ignore_ascii_case(key) && given.eq_ignore_ascii_case(value))
        };
        let is_at = |path: String| {
            let without_format =
                path.rsplit_once('.').filter(|(_, ending)| !ending.contains('/')).map(|(name, _)| name);
            [Some(path.as_str()), Some(&format!("{path}/")), without_format]
                .into_iter()
                .flatten()
                .any(|path| self.path.matches(path))
        };
        // A server may route before it resolves `..`, and a proxy in front of it may decode once more.
        let given = request.given_path();
        let decoded_twice = percent_decode_str(&given).decode_utf8_lossy().into_owned();
        let spellings = [request.url.decoded_path(), given, decoded_twice];
        request.method.is_none_or(as_method)
            && spellings.iter().any(|path| is_at(fold(path, true)) || is_at(fold(path, false)))
            && self.query.iter().all(has)
    }
}
