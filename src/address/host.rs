//! Host patterns, and hosts that are not on the public internet.

use std::net::{Ipv4Addr, Ipv6Addr};

use url::Host;

/// `example.test`, `*.example.test` (its subdomains only), `[::1]`; each may end in `:port`.
#[derive(Debug)]
pub struct HostPattern {
    host: Host,
    subdomains: bool,
    port: Option<u16>,
}

impl HostPattern {
    /// The error says how to write one.
    pub fn parse(pattern: &str) -> Result<Self, String> {
        let invalid =
            || format!("{pattern:?} is not a host; write example.test, *.example.test or example.test:8443");
        let (name, port) = match pattern.rsplit_once(':') {
            Some((name, port)) if !pattern.ends_with(']') => {
                (name, Some(port.parse().map_err(|_| invalid())?))
            }
            _ => (pattern, None),
        };
        let parent = name.strip_prefix("*.");
        match Host::parse(parent.unwrap_or(name)) {
            Ok(Host::Domain(domain)) if domain.contains('*') => Err(invalid()),
            Ok(Host::Ipv4(_) | Host::Ipv6(_)) if parent.is_some() => Err(invalid()),
            Ok(host) => Ok(Self { host, subdomains: parent.is_some(), port }),
            Err(_) => Err(invalid()),
        }
    }

    /// A pattern with no port matches any.
    pub fn matches(&self, host: &Host<&str>, port: Option<u16>) -> bool {
        let same_host = match (&self.host, host) {
            (Host::Domain(pattern), Host::Domain(domain)) => {
                let prefix = domain.trim_end_matches('.').strip_suffix(pattern.trim_end_matches('.'));
                prefix.is_some_and(|p| {
                    if self.subdomains { p.len() > 1 && p.ends_with('.') } else { p.is_empty() }
                })
            }
            (pattern, host) => pattern == host,
        };
        same_host && self.port.is_none_or(|_| self.port == port)
    }

    /// Whether it ends in `:port`.
    pub fn has_port(&self) -> bool {
        self.port.is_some()
    }

    pub fn port(&self) -> Option<u16> {
        self.port
    }

    /// Without `*.`, a final dot or the port.
    pub fn name(&self) -> String {
        self.host.to_string().trim_end_matches('.').into()
    }

    pub fn is_for_subdomains(&self) -> bool {
        self.subdomains
    }
}

/// Whether a host is this machine, or on a private network, by its name or number alone.
pub fn is_private(host: &Host<&str>) -> bool {
    match host {
        Host::Domain(domain) => {
            let last_label = domain.trim_end_matches('.').rsplit('.').next();
            matches!(last_label, Some("localhost" | "localdomain" | "local" | "internal"))
        }
        Host::Ipv4(address) => is_private_v4(*address),
        Host::Ipv6(address) => is_private_v6(*address),
    }
}

fn is_private_v4(address: Ipv4Addr) -> bool {
    // Beyond the standard library: "this network", carrier-grade NAT, protocol assignments,
    // benchmarking, multicast and the reserved block.
    let special = matches!(
        address.octets(),
        [0 | 224.., ..] | [100, 64..=127, ..] | [192, 0, 0, _] | [198, 18 | 19, ..]
    );
    special || address.is_loopback() || address.is_private() || address.is_link_local()
}

fn is_private_v6(address: Ipv6Addr) -> bool {
    let embedded = |high: u16, low: u16| is_private_v4((u32::from(high) << 16 | u32::from(low)).into());
    match address.segments() {
        // Mapped, NAT64 and 6to4 addresses lead to the IPv4 address inside them.
        [0, 0, 0, 0, 0, 0xffff, high, low]
        | [0x64, 0xff9b, 0, 0, 0, 0, high, low]
        | [0x2002, high, low, ..] => embedded(high, low),
        [first, ..] => !(0x2000..0x4000).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_subdomains_only() {
        let pattern = HostPattern::parse("*.example.test").unwrap();
        let matches = |host| pattern.matches(&Host::Domain(host), None);
        assert!(matches("a.b.example.test."));
        assert!(!matches("example.test"));
        assert!(!matches("notexample.test"));
    }
}
