//! The approvers that a policy names, and the demands of its tools and rules.

use std::collections::BTreeMap;

use super::source::{Asked, OneOrMany};
use super::{invalid, source};
use crate::Error;
use crate::address::web::WebUrl;
use crate::approver::{PublicKey, Quorum, Requirement, is_same_person};
use crate::args::escape::{excerpt, member_path};

/// Every pending request carries the keys, and the hosts.
const MOST_KEYS: usize = 256;
const MOST_FAMILIAR_HOSTS: usize = 64;

/// Each approver's name with one of their keys.
pub struct Approvers<'s>(Vec<(&'s str, &'s str)>);

impl<'s> Approvers<'s> {
    /// Refuses a key that is malformed or listed twice, and two names for what may be one person.
    pub fn compile(source: Option<&'s BTreeMap<String, OneOrMany>>) -> Result<Self, Error> {
        if source.is_some_and(BTreeMap::is_empty) {
            return Err(invalid("approvers", "expected at least one approver"));
        }
        let mut known: Vec<(&str, &str, _)> = Vec::new();
        for (name, keys) in source.into_iter().flatten() {
            let refuse = |problem: &str| Err(invalid(&member_path("approvers", name), problem));
            if name.trim().is_empty() || keys.as_slice().is_empty() {
                return refuse("expected a name with at least one key");
            }
            if let Some((other, ..)) = known.iter().find(|(other, ..)| is_same_person(name, Some(other))) {
                return refuse(&format!("this name is too like {}", excerpt(other)));
            }
            for key in keys.as_slice() {
                let material = match PublicKey::parse(key) {
                    Ok(key) => key.material,
                    Err(problem) => return refuse(problem),
                };
                if let Some((owner, ..)) = known.iter().find(|(.., other)| *other == material) {
                    return refuse(&format!("this key is also listed for {}", excerpt(owner)));
                }
                if known.len() == MOST_KEYS {
                    return refuse(&format!("a policy has at most {MOST_KEYS} keys"));
                }
                known.push((name, key, material));
            }
        }
        Ok(Self(known.into_iter().map(|(name, key, _)| (name, key)).collect()))
    }

    /// Whether the policy names nobody.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// What a tool requires: with approvers in the policy, at least one signature.
    pub fn of_tool(&self, path: &str, tool: &source::Tool) -> Result<Vec<u8>, Error> {
        let asked = tool.asked();
        let mut requirements = self.requirements(path, asked, !self.is_empty() || asked.names_signers())?;
        for host in hosts_named_by(tool).iter().take(MOST_FAMILIAR_HOSTS) {
            Requirement::Familiar(host).encode(&mut requirements);
        }
        Ok(requirements)
    }

    /// What a rule requires on top of its tool. Its approvers default to the tool's.
    pub fn of_rule(&self, path: &str, rule: Asked<'_>, tool: Asked<'_>) -> Result<Vec<u8>, Error> {
        self.requirements(
            path,
            Asked { approvers: rule.approvers.or(tool.approvers), ..rule },
            rule.names_signers(),
        )
    }

    fn requirements(&self, path: &str, asked: Asked<'_>, signed: bool) -> Result<Vec<u8>, Error> {
        let mut requirements = Vec::new();
        if signed {
            Requirement::Quorum(self.quorum(path, asked)?).encode(&mut requirements);
        }
        for field in asked.retype.map_or(&[][..], OneOrMany::as_slice) {
            if field.is_empty() {
                return Err(invalid(&format!("{path}.retype"), "expected the name of a field"));
            }
            Requirement::Retype(field).encode(&mut requirements);
        }
        Ok(requirements)
    }

    fn quorum(&self, path: &str, asked: Asked<'_>) -> Result<Quorum<'s>, Error> {
        let is_known = |name: &&String| self.0.iter().any(|(known, _)| known == name);
        if let Some(name) = asked.approvers.into_iter().flatten().find(|name| !is_known(name)) {
            let problem = format!("{} is not among the policy's approvers", excerpt(name));
            return Err(invalid(&format!("{path}.approvers"), problem));
        }
        let is_listed =
            |name: &str| asked.approvers.is_none_or(|listed| listed.iter().any(|one| one == name));
        let keys = self.0.iter().filter(|(name, _)| is_listed(name)).copied().collect();
        let quorum = Quorum { needed: asked.quorum.unwrap_or(1), keys };
        let people = quorum.approvers().count();
        if (1..=people).contains(&quorum.needed.into()) {
            return Ok(quorum);
        }
        let key = if asked.quorum.is_some() { "quorum" } else { "approvers" };
        let problem = format!("a quorum is from 1 to the number of approvers with keys, which is {people}");
        Err(invalid(&format!("{path}.{key}"), problem))
    }
}

/// The hosts that a tool's entry treats as safe or singles out, other than to deny them.
fn hosts_named_by(tool: &source::Tool) -> Vec<String> {
    let mut patterns: Vec<&String> = tool.hosts.iter().flatten().collect();
    for rule in tool.rules.iter().flatten() {
        for mut condition in rule.when.values().filter_map(|condition| condition.full()) {
            let mut is_wanted = rule.lane != source::Lane::Deny;
            while let Some(negated) = &condition.not {
                condition = negated;
                is_wanted = !is_wanted || rule.lane != source::Lane::Deny;
            }
            let lists = [&condition.email_domain, &condition.url_host].into_iter().flatten();
            patterns.extend(lists.filter(|_| is_wanted).flat_map(OneOrMany::as_slice));
        }
    }
    let endpoints = tool.endpoints.iter().flatten().filter(|endpoint| endpoint.lane != source::Lane::Deny);
    let urls = patterns.iter().map(|host| format!("http://{}", host.trim_start_matches("*.")));
    let mut hosts: Vec<String> = (urls.chain(endpoints.map(|endpoint| endpoint.url.clone())))
        .filter_map(|url| WebUrl::parse(&url)?.url.domain().map(String::from))
        .collect();
    hosts.dedup();
    hosts
}
