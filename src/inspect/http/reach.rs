//! What the inspector says of places that a request's URL does not show: the address behind its host name, and the
//! target of a redirect that a browser hides.

use std::net::IpAddr;

use url::{Host, Url};

use super::Http;
use crate::address::host::is_private;
use crate::address::web::WebUrl;
use crate::args::Value;
use crate::policy::Lane;

impl Http {
    /// Whether this call is a read that would ask if its host were private.
    pub fn presumes_public(&self, args: Value<'_>) -> bool {
        let url = args.as_object().and_then(|args| WebUrl::parse(args.get("url")?.as_str()?));
        let (ruling, _) = self.inspect(args);
        // An endpoint's ruling has a rule of its own, and holds for a private host too.
        ruling.lane == Lane::Read
            && ruling.rule == self.common.rule
            && url.is_some_and(|url| !self.lists(&url))
    }

    /// Whether an address is public, or listed in `privateHosts`.
    pub fn may_read_at(&self, address: &str, port: Option<u16>) -> bool {
        let host = match address.parse::<IpAddr>().map(|address| address.to_canonical()) {
            Ok(IpAddr::V4(address)) => Host::Ipv4(address),
            Ok(IpAddr::V6(address)) => Host::Ipv6(address),
            Err(_) => return false,
        };
        !is_private(&host) || self.private_hosts.iter().any(|listed| listed.matches(&host, port))
    }

    /// The strictest lane that the policy names for a GET at the origin of `within`, or anywhere.
    pub fn strictest_for_get(&self, within: Option<&Url>) -> Lane {
        if within.is_none() && self.hosts.is_some() {
            return Lane::Deny;
        }
        let within = within.and_then(|url| WebUrl::parse(url.as_str()));
        let named =
            self.named_gets().filter(|endpoint| within.as_ref().is_none_or(|url| url.is_at(&endpoint.host)));
        named.map(|endpoint| endpoint.ruling.lane).max().unwrap_or(Lane::Read)
    }
}
