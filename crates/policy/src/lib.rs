//! A policy as its author writes it. The JSON Schema and TypeScript types come from these types.
//!
//! It is a crate of its own so that it can be built for size, while the core is built for speed.
#![cfg_attr(
    not(test),
    deny(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing)
)]

mod condition;
mod shorthand;

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use serde::Deserialize;

pub use self::condition::{Any, Condition, Length, Scalar};
use self::shorthand::present;
pub use self::shorthand::{OneOrMany, WordOr};

/// Reads JSON text. An error begins with the path of its cause, such as `policy.tools.pay`.
#[inline(never)]
pub fn parse(text: &str) -> Result<PolicySource, String> {
    let mut parser = serde_json::Deserializer::from_str(text);
    let source = serde_path_to_error::deserialize(&mut parser).map_err(|error| {
        let path = if error.path().iter().len() == 0 { String::new() } else { format!(".{}", error.path()) };
        let mut cause = error.inner().to_string().replace("expected f64", "expected a number");
        for integer in ["expected u8", "expected u32", "expected usize"] {
            cause = cause.replace(integer, "expected a whole number in range");
        }
        // A host makes the text from its own values, so a place in it would mean nothing to the user.
        cause.truncate(cause.rfind(" at line 1 column ").unwrap_or(usize::MAX));
        format!("policy{path}: {cause}")
    })?;
    parser.end().map(|()| source).map_err(|cause| format!("policy: {cause}"))
}

/// Bounds on the arguments of one call.
#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// Size of the arguments as canonical JSON. Default: 16 MiB.
    pub bytes: usize,
    /// Levels of nested lists and objects. Default: 128.
    pub depth: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { bytes: 16 << 20, depth: 128 }
    }
}

impl Limits {
    /// The most that a policy may ask for, given wasm's stack and 32-bit memory.
    pub const HIGHEST: Self = Self { bytes: 128 << 20, depth: 512 };
}

/// What happens to a call, loosest first.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Lane {
    /// It runs.
    Read,
    /// It is a side effect that the policy approves by itself.
    Allow,
    /// It waits for approval.
    Confirm,
    /// It never runs.
    Deny,
}

impl Lane {
    /// The word that a policy uses for it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Allow => "allow",
            Self::Confirm => "confirm",
            Self::Deny => "deny",
        }
    }
}

/// Which tool calls pass, which wait for approval, and which never run.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "Policy"))]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a policy object")]
pub struct PolicySource {
    /// Where an editor finds this schema.
    #[serde(rename = "$schema")]
    pub _schema: Option<String>,
    /// Tools by name or glob. An exact name beats a glob; among globs the strictest answer wins.
    #[serde(default)]
    pub tools: BTreeMap<String, WordOr<Lane, Tool>>,
    /// The lane of a tool that is not listed. Default: deny.
    pub unknown: Option<Unknown>,
    /// People by name, each with one or more public keys. With any, only their signatures approve.
    #[serde(default, deserialize_with = "present")]
    pub approvers: Option<BTreeMap<String, OneOrMany>>,
    /// Requests that may wait in one scope. Default: 100, and no limit for calls with no scope.
    #[serde(default, deserialize_with = "present")]
    pub max_pending: Option<NonZeroU32>,
    /// How long a request waits for a decision. Default: 3600.
    pub request_seconds: Option<Seconds>,
    /// How long an approval lasts. Default: 60.
    pub approval_seconds: Option<Seconds>,
    /// How long a finished request is remembered. Default: 86400.
    pub remember_seconds: Option<Seconds>,
    /// How long audit entries are kept. Default: for ever in a durable store, and as long as
    /// requests are remembered in the memory store.
    pub audit_seconds: Option<Seconds>,
    /// Bounds on the arguments of one call.
    pub limits: Option<Limits>,
}

/// A length of time in seconds, from 0.001.
#[derive(Clone, Copy, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[serde(try_from = "f64")]
pub struct Seconds(u64);

impl Seconds {
    /// The time in milliseconds, if there is one.
    pub fn millis(this: Option<Self>) -> Option<u64> {
        this.map(|seconds| seconds.0)
    }
}

impl TryFrom<f64> for Seconds {
    type Error = &'static str;

    fn try_from(seconds: f64) -> Result<Self, Self::Error> {
        let valid = (0.001..=1e10).contains(&seconds);
        valid.then_some(Self((seconds * 1000.0) as u64)).ok_or("expected seconds from 0.001 to 10000000000")
    }
}

/// The lanes that a tool which is not listed may take.
#[derive(Clone, Copy, Deserialize, PartialEq)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "lowercase")]
pub enum Unknown {
    /// It waits for approval.
    Confirm,
    /// It never runs.
    Deny,
}

/// The inspectors that can look inside a call.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "lowercase")]
pub enum Inspect {
    /// For a method, a URL, headers and a body.
    Http,
    /// For a script or a list of words.
    Shell,
    /// For SQL statements.
    Sql,
    /// For a GraphQL document.
    GraphQl,
}

/// The databases whose SQL can be inspected.
#[derive(Clone, Copy, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    /// PostgreSQL.
    Postgres,
    /// MySQL and MariaDB.
    MySql,
    /// SQLite.
    Sqlite,
}

impl Dialect {
    /// The word that a policy uses for it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Postgres => "postgres",
            Self::MySql => "mysql",
            Self::Sqlite => "sqlite",
        }
    }
}

/// The lanes in which a command runs without approval.
#[derive(Clone, Copy, Deserialize, PartialEq)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "lowercase")]
pub enum Loosened {
    /// It only reads.
    Read,
    /// It is a side effect that the policy approves by itself.
    Allow,
}

/// What `confirmgate/sandbox` lets a command reach. Relative paths start at its directory.
#[derive(Clone, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Sandbox {
    /// Paths that every command may read, besides its directory and the system's programs.
    pub readable: Vec<String>,
    /// Paths that an approved or allowed command may write.
    pub writable: Vec<String>,
    /// Whether an approved or allowed command may use the network.
    pub network: bool,
}

/// The entry of one tool, or of the tools that a glob matches.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "ToolPolicy"))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Tool {
    /// The lane when no rule matches. Default: confirm, or the inspector's answer.
    #[serde(default, deserialize_with = "present")]
    pub lane: Option<Lane>,
    /// Among the rules that match, the strictest wins.
    pub rules: Option<Vec<Rule>>,
    /// Looks inside the call. Its answer is a floor that no rule can loosen.
    #[serde(default, deserialize_with = "present")]
    pub inspect: Option<Inspect>,
    /// How long a request for this tool waits for a decision.
    pub request_seconds: Option<Seconds>,
    /// How long an approval for this tool lasts.
    pub approval_seconds: Option<Seconds>,
    /// Allowed calls per hour and scope before the gate asks. Default: 20.
    pub max_per_hour: Option<u32>,
    /// The same allowed action may run again without approval. Default: false.
    pub repeatable: Option<bool>,
    /// Who may approve. Default: all of the policy's approvers.
    #[serde(default, deserialize_with = "present")]
    pub approvers: Option<Vec<String>>,
    /// How many of them must. Default: 1.
    #[serde(default, deserialize_with = "present")]
    pub quorum: Option<u8>,
    /// Fields whose values the approver must type.
    #[serde(default, deserialize_with = "present")]
    pub retype: Option<OneOrMany>,
    /// For `confirmgate mcp`: the digest of the definition that was accepted. Any other needs confirmation.
    #[serde(default, deserialize_with = "present")]
    pub definition: Option<String>,
    /// Arguments that the inspector does not know and that cannot change what the call does.
    pub ignore_args: Option<Vec<String>>,
    /// HTTP: the only hosts that may be reached. A private host listed here needs no approval.
    #[serde(default, deserialize_with = "present")]
    pub hosts: Option<Vec<String>>,
    /// HTTP: loopback or private hosts that may be read without approval.
    pub private_hosts: Option<Vec<String>>,
    /// HTTP: endpoints whose lane differs from what their method suggests.
    pub endpoints: Option<Vec<Endpoint>>,
    /// HTTP: URLs of GraphQL endpoints, whose queries are reads.
    pub graphql: Option<Vec<String>>,
    /// HTTP, in the browser extension: the hosts to which a page may open a WebSocket.
    pub web_sockets: Option<Vec<String>>,
    /// The argument to inspect. Default: `command` for shell, `sql` for sql, `query` for graphql.
    pub arg: Option<String>,
    /// SQL: whose syntax and functions apply.
    pub dialect: Option<Dialect>,
    /// Shell: more commands, word by word. A last `*` stands for any arguments.
    pub commands: Option<BTreeMap<String, Loosened>>,
    /// Shell: globs of directories whose configuration may be used, besides the one that the tool starts in.
    pub trusted_directories: Option<Vec<String>>,
    /// Shell: more paths that need confirmation to name, and that the sandbox hides.
    #[serde(default, deserialize_with = "present")]
    pub protected_paths: Option<Vec<String>>,
    /// Shell: what `confirmgate/sandbox` lets a command reach.
    pub sandbox: Option<Sandbox>,
}

/// A lane for the calls whose arguments meet some conditions.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a rule with `when` and `lane`")]
pub struct Rule {
    /// Conditions by argument, all of which must hold. `order.to` names a nested argument.
    pub when: BTreeMap<String, WordOr<Any, Condition>>,
    /// The lane of a call that matches.
    pub lane: Lane,
    /// Shown to the model and the approver.
    pub reason: Option<String>,
    /// For an allow rule: calls per hour and scope before the gate asks.
    pub max_per_hour: Option<u32>,
    /// For an allow rule: the same action may run again without approval.
    pub repeatable: Option<bool>,
    /// For a confirm rule: who must approve, on top of what the tool demands. Default: the tool's approvers.
    #[serde(default, deserialize_with = "present")]
    pub approvers: Option<Vec<String>>,
    /// For a confirm rule: how many of them must.
    #[serde(default, deserialize_with = "present")]
    pub quorum: Option<u8>,
    /// For a confirm rule: fields whose values the approver must type.
    #[serde(default, deserialize_with = "present")]
    pub retype: Option<OneOrMany>,
}

/// What a tool or a rule demands of its approvers.
#[derive(Clone, Copy, Default)]
pub struct Asked<'s> {
    /// Who may sign.
    pub approvers: Option<&'s [String]>,
    /// How many of them must.
    pub quorum: Option<u8>,
    /// Fields whose values they must type.
    pub retype: Option<&'s OneOrMany>,
}

impl Asked<'_> {
    /// Whether it says anything about signatures.
    pub fn names_signers(&self) -> bool {
        self.approvers.is_some() || self.quorum.is_some()
    }
}

impl Tool {
    /// What the tool demands of its approvers.
    pub fn asked(&self) -> Asked<'_> {
        Asked { approvers: self.approvers.as_deref(), quorum: self.quorum, retype: self.retype.as_ref() }
    }
}

impl Rule {
    /// What the rule demands on top of that.
    pub fn asked(&self) -> Asked<'_> {
        Asked { approvers: self.approvers.as_deref(), quorum: self.quorum, retype: self.retype.as_ref() }
    }
}

/// URLs whose lane differs from what their method suggests.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "an endpoint with `url` and `lane`")]
pub struct Endpoint {
    /// Such as `https://api.example.test/search/*`. A query names parameters that must be present.
    pub url: String,
    /// Required for the read and allow lanes. Default: every method.
    #[serde(default, deserialize_with = "present")]
    pub method: Option<OneOrMany>,
    /// The lane of a request that matches.
    pub lane: Lane,
    /// Shown to the model and the approver.
    pub reason: Option<String>,
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn an_error_names_its_path_through_a_short_form() {
        let problem = |text| parse(text).err().unwrap_or_default();
        assert!(problem(r#"{"tools":{"a":"confrim"}}"#).starts_with("policy.tools.a: unknown variant"));
        assert!(problem(r#"{"tools":{"a":{"lanes":1}}}"#).starts_with("policy.tools.a.lanes: unknown field"));
    }

    #[test]
    fn null_is_refused_where_an_absent_key_would_loosen() {
        assert!(parse(r#"{"tools":{"a":{"hosts":null}}}"#).is_err());
        assert!(parse(r#"{"requestSeconds":null}"#).is_ok());
    }
}
