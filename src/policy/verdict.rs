//! A policy's answer for one action.

use std::sync::Arc;

use super::Lane;

/// A lane, the place in the policy that chose it, and why. No argument's value is in the reason,
/// since the audit keeps it.
#[derive(Clone, Debug)]
pub struct Ruling {
    /// What happens to the call.
    pub lane: Lane,
    /// A path in the policy, such as `tools.refund.rules[1]`.
    pub rule: Arc<str>,
    /// A clause for the model, the approver and the audit.
    pub reason: Arc<str>,
}

impl Ruling {
    /// Without a `reason`, one is made from the lane and the rule.
    pub fn new(lane: Lane, rule: &str, reason: Option<&str>) -> Self {
        let says = match lane {
            Lane::Read => "lists this as a read",
            Lane::Allow => "allows this",
            Lane::Confirm => "requires approval",
            Lane::Deny => "denies this",
        };
        Self {
            lane,
            rule: rule.into(),
            reason: reason.map_or_else(|| format!("policy {rule} {says}").into(), Arc::from),
        }
    }
}

/// Lifetimes in milliseconds, and the bounds on the allow lane.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Terms {
    pub request: u64,
    pub approval: u64,
    pub max_per_hour: u32,
    pub repeatable: bool,
}

impl Terms {
    pub(super) fn strictest(self, other: Self) -> Self {
        Self {
            request: self.request.min(other.request),
            approval: self.approval.min(other.approval),
            max_per_hour: self.max_per_hour.min(other.max_per_hour),
            repeatable: self.repeatable && other.repeatable,
        }
    }
}

/// A ruling, with all else that the policy says of the action.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// The lane, and why.
    pub ruling: Ruling,
    /// Where the call goes, without credentials or query.
    pub destination: Option<String>,
    pub(crate) terms: Terms,
    pub(crate) unlisted: bool,
    /// Encoded [`Requirements`](crate::approver::Requirements).
    pub(crate) requirements: Vec<u8>,
}

impl Verdict {
    pub(super) fn new(ruling: Ruling, terms: Terms) -> Self {
        Self { ruling, destination: None, terms, unlisted: false, requirements: Vec::new() }
    }

    pub(super) fn strictest(self, other: Self) -> Self {
        let terms = self.terms.strictest(other.terms);
        let requirements = [
            &*self.requirements,
            if other.requirements == self.requirements { &[] } else { &other.requirements },
        ]
        .concat();
        let (won, lost) = if other.ruling.lane > self.ruling.lane { (other, self) } else { (self, other) };
        Self { terms, requirements, destination: won.destination.or(lost.destination), ..won }
    }
}
