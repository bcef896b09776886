//! What a policy says of a host's own HTTP requests, beyond the lane of one call.

use url::Url;

use super::{Lane, Policy};
use crate::inspect::Inspector;
use crate::inspect::http::{Http, Routes};

impl Policy {
    /// The inspectors that a request under the name `tool` has to pass.
    pub(crate) fn http_inspectors<'p>(&'p self, tool: &'p str) -> impl Iterator<Item = &'p Http> {
        let http = |tool: &'p super::Tool| match &tool.inspector {
            Some(Inspector::Http(http)) => Some(http),
            _ => None,
        };
        let mut listed = self.tools.entries(tool).filter_map(http).peekable();
        let fallback = http(&self.fetch).filter(|_| listed.peek().is_none());
        listed.chain(fallback)
    }

    /// The strictest lane that a rule, an endpoint or `hosts` may give a GET at the origin of `within`, or anywhere.
    pub(crate) fn strictest_for_get(&self, tool: &str, within: Option<&Url>) -> Lane {
        let by_rules = self
            .tools
            .entries(tool)
            .chain(self.tools.tighteners(tool))
            .filter_map(super::Tool::strictest_rule);
        let by_inspectors = self.http_inspectors(tool).map(|http| http.strictest_for_get(within));
        by_rules.chain(by_inspectors).max().unwrap_or(Lane::Read)
    }

    /// The URL patterns from which a browser extension draws its rules for `tool`.
    pub fn routes(&self, tool: &str) -> Routes {
        let mut routes = Routes::default();
        for http in self.http_inspectors(tool) {
            http.add_routes(&mut routes);
        }
        routes
    }
}
