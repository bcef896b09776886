//! A policy, compiled once, and its answer for an action.

mod approvers;
mod condition;
mod rule;
mod tool;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;

pub(crate) use confirmgate_policy as source;
use wildmatch::WildMatch;

use self::approvers::Approvers;
use self::source::WordOr;
pub use self::source::{Lane, PolicySource};
use self::source::{Seconds, Unknown};
use self::tool::Tool;
use crate::approver::SignatureCheck;
use crate::args::action::check_tool_name;
use crate::args::escape::member_path;
use crate::inspect::{Inspector, Surroundings, shell::Shell};
use crate::{Action, Code, Error, Limits};

const SECOND: u64 = 1000;
pub(crate) const HOUR: u64 = 3600 * SECOND;

/// A lane, the place in the policy that chose it, and why. No argument's value is in the reason,
/// since the audit keeps it.
#[derive(Clone, Debug)]
pub struct Ruling {
    pub lane: Lane,
    pub rule: Arc<str>,
    pub reason: Arc<str>,
}

impl Ruling {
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
    fn strictest(self, other: Self) -> Self {
        Self {
            request: self.request.min(other.request),
            approval: self.approval.min(other.approval),
            max_per_hour: self.max_per_hour.min(other.max_per_hour),
            repeatable: self.repeatable && other.repeatable,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Verdict {
    pub ruling: Ruling,
    /// Where the call goes, without credentials or query.
    pub destination: Option<String>,
    pub(crate) terms: Terms,
    pub(crate) unlisted: bool,
    /// Encoded [`Requirements`](crate::approver::Requirements).
    pub(crate) requirements: Vec<u8>,
}

impl Verdict {
    fn new(ruling: Ruling, terms: Terms) -> Self {
        Self { ruling, destination: None, terms, unlisted: false, requirements: Vec::new() }
    }

    fn strictest(self, other: Self) -> Self {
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

pub struct Policy {
    named: BTreeMap<String, Tool>,
    globs: Vec<(WildMatch, Tool)>,
    unlisted: Verdict,
    /// What a host's own `fetch` falls back on.
    fetch: Tool,
    pub limits: Limits,
    /// Milliseconds for which a finished request is kept.
    pub remember: u64,
    /// Milliseconds for which audit entries are kept, where the policy says.
    pub keep_audit: Option<u64>,
    /// Whether it names approvers, and so has signatures to check.
    pub has_approvers: bool,
    pub(crate) verify: SignatureCheck,
    max_pending: Option<u32>,
}

pub(crate) fn invalid(path: &str, problem: impl Display) -> Error {
    Error::new(Code::InvalidPolicy, format!("policy.{path}: {problem}"))
}

/// Parses each of `texts`, naming `path` if one fails.
pub(crate) fn parse_each<T>(
    path: &str,
    texts: &[String],
    parse: fn(&str) -> Result<T, String>,
) -> Result<Vec<T>, Error> {
    texts.iter().map(|text| parse(text).map_err(|problem| invalid(path, problem))).collect()
}

impl Policy {
    /// Compiles a policy from JSON text.
    pub fn from_json(text: &str, surroundings: &Surroundings) -> Result<Self, Error> {
        Self::compile(
            source::parse(text).map_err(|cause| Error::new(Code::InvalidPolicy, cause))?,
            surroundings,
        )
    }

    fn compile(source: PolicySource, surroundings: &Surroundings) -> Result<Self, Error> {
        let limits = source.limits.unwrap_or_default();
        let Limits { bytes, depth } = Limits::HIGHEST;
        if !(2..=bytes).contains(&limits.bytes) || !(1..=depth).contains(&limits.depth) {
            return Err(invalid(
                "limits",
                format!("bytes must be from 2 to {bytes}, and depth from 1 to {depth}"),
            ));
        }
        let terms = Terms {
            request: Seconds::millis(source.request_seconds).unwrap_or(HOUR),
            approval: Seconds::millis(source.approval_seconds).unwrap_or(60 * SECOND),
            max_per_hour: 20,
            repeatable: false,
        };
        let approvers = Approvers::compile(source.approvers.as_ref())?;
        let (mut named, mut globs) = (BTreeMap::new(), Vec::new());
        for (name, entry) in source.tools {
            let entry = match entry {
                WordOr::Word(lane) => source::Tool { lane: Some(lane), ..Default::default() },
                WordOr::Full(entry) => entry,
            };
            let tool = Tool::compile(&member_path("tools", &name), &entry, terms, &approvers, surroundings)?;
            if name.contains(['*', '?']) {
                if entry.definition.is_some() {
                    return Err(invalid(&member_path("tools", &name), "a pattern cannot have a definition"));
                }
                globs.push((WildMatch::new(&name), tool));
            } else {
                named.insert(name, tool);
            }
        }
        let lane = if source.unknown == Some(Unknown::Confirm) { Lane::Confirm } else { Lane::Deny };
        let unlisted = Ruling::new(lane, "unknown", Some("the policy does not list this tool"));
        let inspected = source::Tool { inspect: Some(source::Inspect::Http), ..Default::default() };
        Ok(Self {
            named,
            globs,
            unlisted: Verdict {
                unlisted: true,
                requirements: approvers.of_tool("unknown", &source::Tool::default())?,
                ..Verdict::new(unlisted, terms)
            },
            fetch: Tool::compile("fetch", &inspected, terms, &approvers, surroundings)?,
            limits,
            remember: Seconds::millis(source.remember_seconds).unwrap_or(24 * HOUR),
            keep_audit: Seconds::millis(source.audit_seconds),
            has_approvers: !approvers.is_empty(),
            verify: surroundings.verify.clone(),
            max_pending: source.max_pending.map(u32::from),
        })
    }

    /// Calls with no scope may be those of many users, so one default for them all would let one stop the rest.
    pub(crate) fn max_pending(&self, scope: Option<&str>) -> Option<u32> {
        self.max_pending.or(scope.map(|_| 100))
    }

    fn entries<'p>(&'p self, name: &'p str) -> impl Iterator<Item = &'p Tool> {
        let exact = self.named.get(name);
        let globs = self.globs.iter().take_while(move |_| exact.is_none());
        exact.into_iter().chain(globs.filter(move |(glob, _)| glob.matches(name)).map(|(_, tool)| tool))
    }

    /// The lane of a tool whose arguments cannot change it.
    pub fn fixed_lane(&self, tool: &str) -> Option<Lane> {
        let strictest = |a: Option<Lane>, b: Option<Lane>| match a.max(b) {
            Some(Lane::Deny) => Some(Lane::Deny),
            lane => a.and(b).and(lane),
        };
        self.entries(tool).map(Tool::fixed_lane).reduce(strictest).unwrap_or(Some(self.unlisted.ruling.lane))
    }

    #[cfg(all(target_arch = "wasm32", feature = "core-module"))]
    pub(crate) fn inspects(&self, is_wanted: fn(&Inspector) -> bool) -> bool {
        let tools = self.named.values().chain(self.globs.iter().map(|(_, tool)| tool));
        tools.filter_map(|tool| tool.inspector.as_ref()).any(is_wanted)
    }

    /// The shell inspector of `tool`, which also says how to confine its commands.
    pub fn shell(&self, tool: &str) -> Result<&Shell, Error> {
        match self.named.get(tool).and_then(|tool| tool.inspector.as_ref()) {
            Some(Inspector::Shell(_, shell, _)) => Ok(shell),
            _ => Err(invalid(&member_path("tools", tool), "expected an entry with inspect: \"shell\"")),
        }
    }

    pub fn classify(&self, action: &Action<'_>) -> Result<Verdict, Error> {
        check_tool_name(action.tool)?;
        action.args.check_size(&self.limits)?;
        self.classify_checked(action, false)
    }

    /// `is_fetch`: the host itself vouches that this is an HTTP request. It is then inspected as one
    /// whatever its entry says, and needs none.
    pub(crate) fn classify_checked(&self, action: &Action<'_>, is_fetch: bool) -> Result<Verdict, Error> {
        let args = action.args.value()?;
        let listed = self.entries(action.tool).map(|tool| tool.classify(args)).reduce(Verdict::strictest);
        let inspects_http = |tool: &Tool| matches!(tool.inspector, Some(Inspector::Http(_)));
        let floor =
            (is_fetch && !self.entries(action.tool).any(inspects_http)).then(|| self.fetch.classify(args));
        Ok(match (listed, floor) {
            (Some(listed), Some(floor)) => Verdict {
                terms: listed.terms,
                requirements: listed.requirements.clone(),
                ..listed.strictest(floor)
            },
            (listed, floor) => listed.or(floor).unwrap_or_else(|| self.unlisted.clone()),
        })
    }
}
