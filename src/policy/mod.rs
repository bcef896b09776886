//! A policy, compiled once, and its answer for an action.

mod approvers;
mod condition;
mod context;
mod fetch;
mod pasted;
mod rule;
mod tool;
mod tool_names;
mod tools;
mod verdict;

use std::fmt::Display;

pub(crate) use confirmgate_policy as source;

use self::approvers::Approvers;
pub use self::context::ToolContext;
pub use self::source::{Lane, PolicySource};
use self::source::{Seconds, Unknown};
use self::tool::Tool;
pub use self::tool_names::{Counterpart, KnownTools};
use self::tools::Tools;
pub(crate) use self::verdict::Terms;
pub use self::verdict::{Ruling, Verdict};
use crate::approver::SignatureCheck;
use crate::args::action::check_tool_name;
use crate::args::escape::member_path;
use crate::inspect::{Inspector, Surroundings, shell::Shell};
use crate::{Action, Args, Code, Error, Limits};

const SECOND: u64 = 1000;
pub(crate) const HOUR: u64 = 3600 * SECOND;

/// Which tool calls pass, which wait for approval, and which never run.
pub struct Policy {
    tools: Tools,
    unlisted: Verdict,
    /// What a host's own `fetch` falls back on.
    fetch: Tool,
    /// Bounds on the arguments of one call.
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

/// An error about the place `path` in a policy.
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
        let refuse = |cause: String| Error::new(Code::InvalidPolicy, cause);
        // A pasted character is named first, since it would otherwise show as a baffling unknown key.
        let tree = Args::from_json(text, &Limits::HIGHEST);
        // A coding agent's hook has checked the author's alone, and its own may name any real directory.
        let is_authors = surroundings.known_tools.as_ref().is_none_or(|known| known.mcp_separator.is_none());
        if let (Ok(tree), true) = (&tree, is_authors) {
            pasted::check("", "", tree.value()?)?;
        }
        let source = source::parse(text).map_err(refuse)?;
        tree.map_err(|error| refuse(error.message.replacen("args", "policy", 1)))?;
        Self::compile(source, surroundings)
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
        let tools = Tools::compile(source.tools, terms, &approvers, surroundings)?;
        let lane = if source.unknown == Some(Unknown::Confirm) { Lane::Confirm } else { Lane::Deny };
        let unlisted = Ruling::new(lane, "unknown", Some("the policy does not list this tool"));
        let inspected = source::Tool { inspect: Some(source::Inspect::Http), ..Default::default() };
        Ok(Self {
            tools,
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

    /// Refuses an entry that restricts a misspelling of one of `names`, where a pattern lets that tool run.
    pub fn check_tools(&self, names: &[String]) -> Result<(), Error> {
        self.tools.check_misspellings(names)
    }

    /// The lane of a tool whose arguments cannot change it.
    pub fn fixed_lane(&self, tool: &str) -> Option<Lane> {
        let strictest = |a: Option<Lane>, b: Option<Lane>| match a.max(b) {
            Some(Lane::Deny) => Some(Lane::Deny),
            lane => a.and(b).and(lane),
        };
        let listed = self.tools.entries(tool).map(Tool::fixed_lane).reduce(strictest);
        let tighteners = self.tools.tighteners(tool).map(Tool::fixed_lane);
        tighteners.fold(listed.unwrap_or(Some(self.unlisted.ruling.lane)), strictest)
    }

    pub(crate) fn inspects(&self, is_wanted: fn(&Inspector) -> bool) -> bool {
        self.tools.all().filter_map(|tool| tool.inspector.as_ref()).any(is_wanted)
    }

    /// The shell inspector of `tool`, which also says how to confine its commands.
    pub fn shell(&self, tool: &str) -> Result<&Shell, Error> {
        match self.tools.named(tool).and_then(|tool| tool.inspector.as_ref()) {
            Some(Inspector::Shell(_, shell, _)) => Ok(shell),
            _ => Err(invalid(&member_path("tools", tool), "expected an entry with inspect: \"shell\"")),
        }
    }

    /// The answer for an action, before anything that a store remembers is taken into account.
    pub fn classify(&self, action: &Action<'_>) -> Result<Verdict, Error> {
        check_tool_name(action.tool)?;
        action.args.check_size(&self.limits)?;
        self.classify_checked(action, false)
    }

    /// `is_fetch`: the host itself vouches that this is an HTTP request. It is then inspected as one
    /// whatever its entry says, and needs none.
    pub(crate) fn classify_checked(&self, action: &Action<'_>, is_fetch: bool) -> Result<Verdict, Error> {
        let args = action.args.value()?;
        let listed =
            self.tools.entries(action.tool).map(|tool| tool.classify(args)).reduce(Verdict::strictest);
        let inspects_http = |tool: &Tool| matches!(tool.inspector, Some(Inspector::Http(_)));
        let floor = (is_fetch && !self.tools.entries(action.tool).any(inspects_http))
            .then(|| self.fetch.classify(args));
        let verdict = match (listed, floor) {
            (Some(listed), Some(floor)) => Verdict {
                terms: listed.terms,
                requirements: listed.requirements.clone(),
                ..listed.strictest(floor)
            },
            (listed, floor) => listed.or(floor).unwrap_or_else(|| self.unlisted.clone()),
        };
        let tighter = self.tools.tighteners(action.tool).map(|tool| tool.classify(args));
        Ok(tighter.filter(|other| other.ruling.lane >= Lane::Confirm).fold(verdict, Verdict::strictest))
    }
}
