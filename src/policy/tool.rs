//! One entry of `tools`: its own lane, its rules and its inspector.

use super::approvers::Approvers;
use super::rule::Rule;
use super::source::{self, Seconds};
use super::{Lane, Ruling, Terms, Verdict};
use crate::Error;
use crate::args::Value;
use crate::inspect::{Inspector, Surroundings};

/// A compiled entry of `tools`.
pub struct Tool {
    own: Ruling,
    terms: Terms,
    requirements: Vec<u8>,
    /// Strictest first.
    rules: Vec<Rule>,
    /// Its answer is a floor for the rules.
    pub inspector: Option<Inspector>,
}

impl Tool {
    /// `path` is the entry's place in the policy.
    pub fn compile(
        path: &str,
        source: &source::Tool,
        defaults: Terms,
        approvers: &Approvers<'_>,
        surroundings: &Surroundings,
    ) -> Result<Self, Error> {
        let inspector = Inspector::compile(path, source, surroundings)?;
        let lane = source.lane.unwrap_or(if inspector.is_some() { Lane::Read } else { Lane::Confirm });
        let terms = Terms {
            request: Seconds::millis(source.request_seconds).unwrap_or(defaults.request),
            approval: Seconds::millis(source.approval_seconds).unwrap_or(defaults.approval),
            max_per_hour: source.max_per_hour.unwrap_or(defaults.max_per_hour),
            repeatable: source.repeatable.unwrap_or(defaults.repeatable),
        };
        let requirements = approvers.of_tool(path, source)?;
        let mut rules = Vec::new();
        for wanted in [Lane::Deny, Lane::Confirm, Lane::Allow, Lane::Read] {
            for (index, rule) in
                source.rules.iter().flatten().enumerate().filter(|(_, rule)| rule.lane == wanted)
            {
                let path = format!("{path}.rules[{index}]");
                let requirements = approvers.of_rule(&path, rule.asked(), source.asked())?;
                rules.push(Rule::compile(
                    &path,
                    rule,
                    lane,
                    terms,
                    requirements,
                    surroundings.file_system.as_ref(),
                )?);
            }
        }
        Ok(Self { own: Ruling::new(lane, path, None), terms, requirements, rules, inspector })
    }

    /// Whether its lane or one of its rules holds or denies a call.
    pub fn restricts(&self) -> bool {
        self.strictest_lane() >= Lane::Confirm
    }

    /// The strictest of its own lane and those of its rules.
    pub fn strictest_lane(&self) -> Lane {
        self.rules.iter().map(|rule| rule.ruling.lane).fold(self.own.lane, Lane::max)
    }

    /// The strictest lane among its rules.
    pub fn strictest_rule(&self) -> Option<Lane> {
        self.rules.first().map(|rule| rule.ruling.lane)
    }

    /// The lane, if no argument can change it.
    pub fn fixed_lane(&self) -> Option<Lane> {
        let lane = self.own.lane;
        let is_uniform = self.rules.iter().all(|rule| rule.ruling.lane == lane);
        (is_uniform && (self.inspector.is_none() || lane == Lane::Deny)).then_some(lane)
    }

    /// The lane, with the requirements of every rule that may apply.
    pub fn classify(&self, args: Value<'_>) -> Verdict {
        let mut verdict = self.choose_lane(args);
        verdict.requirements.clone_from(&self.requirements);
        for rule in self.rules.iter().filter(|rule| !rule.requirements.is_empty() && rule.may_hold(args)) {
            verdict.requirements.extend(&rule.requirements);
        }
        verdict
    }

    fn choose_lane(&self, args: Value<'_>) -> Verdict {
        let mut matching = self.rules.iter().filter(|rule| rule.holds(args));
        let first = matching.next().map(|first| {
            let between =
                |rule: &&Rule| first.ruling.lane < rule.ruling.lane && rule.ruling.lane <= self.own.lane;
            self.rules.iter().filter(between).find(|rule| rule.excepts(args)).unwrap_or(first)
        });
        let (ruling, mut terms) = first.map_or((&self.own, self.terms), |rule| (&rule.ruling, rule.terms));
        if ruling.lane == Lane::Allow {
            let also_allowing = matching.take_while(|rule| rule.ruling.lane == Lane::Allow);
            terms = also_allowing.fold(terms, |terms, rule| terms.strictest(rule.terms));
        }
        let Some(inspector) = &self.inspector else { return Verdict::new(ruling.clone(), terms) };
        let (floor, destination) = inspector.inspect(args);
        let ruled = ruling.lane > floor.lane
            || (first.is_some() && ruling.lane == floor.lane && floor.lane > Lane::Read);
        Verdict { destination, ..Verdict::new(if ruled { ruling.clone() } else { floor }, terms) }
    }
}
