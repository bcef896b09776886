//! An absolute `http` or `https` URL.

use percent_encoding::percent_decode_str;
use url::Url;

use super::host::{HostPattern, is_private};

/// A URL that has been parsed.
pub struct WebUrl {
    /// As the WHATWG standard reads it.
    pub url: Url,
    /// Parsers that do not follow the WHATWG standard may find another host in it.
    pub ambiguous: bool,
}

impl WebUrl {
    /// `None` for any other kind of URL.
    pub fn parse(text: &str) -> Option<Self> {
        let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
        let after_scheme = text.get(url.scheme().len()..).and_then(|rest| rest.strip_prefix("://"));
        let authority = after_scheme.and_then(|rest| rest.split(['/', '?', '#']).next()).unwrap_or_default();
        let ambiguous = authority.is_empty()
            || authority.contains(|c: char| c == '\\' || c.is_whitespace())
            || authority.matches('@').count() > 1
            || text.bytes().any(|byte| byte.is_ascii_control());
        Some(Self { url, ambiguous })
    }

    /// Whether its host and port match.
    pub fn is_at(&self, pattern: &HostPattern) -> bool {
        self.url.host().is_some_and(|host| pattern.matches(&host, self.url.port_or_known_default()))
    }

    /// Whether its host is off the public internet.
    pub fn is_private(&self) -> bool {
        self.url.host().is_none_or(|host| is_private(&host))
    }

    /// Its path as a server reads it.
    pub fn decoded_path(&self) -> String {
        percent_decode_str(self.url.path()).decode_utf8_lossy().into_owned()
    }
}
