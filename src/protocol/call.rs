//! The calls that need the store.

use serde::{Deserialize, Serialize};

use super::Bytes;
use crate::{Code, Lane};

/// A call of the gate. Each ends in one [`Answer`](super::Answer).
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Call {
    /// Proposes an action. It comes with arguments.
    Run(RunCall),
    /// Records how an execution ended. One that is suspended comes with the arguments that it ran on.
    Finish {
        /// From the answer `execute`.
        ticket: Bytes,
        /// How it ended.
        result: ExecutionResult,
        /// The kind of error that was thrown, without its message.
        error: Option<String>,
    },
    /// Gives what an approver has to sign, if anything.
    Challenge(Ballot),
    /// Approves a pending request.
    Approve(Ballot),
    /// Puts another action in place of a pending request. It comes with arguments.
    Edit {
        /// Who edits what.
        ballot: Ballot,
        /// The request's tool.
        tool: String,
        /// The arguments are the output of the schema that the request's own call had.
        is_parsed: bool,
    },
    /// Rejects a pending request.
    Reject {
        /// The request.
        id: String,
        /// Who rejects it.
        by: String,
        /// The model reads it.
        reason: Option<String>,
    },
    /// Expires a request that has not started.
    Withdraw {
        /// The request.
        id: String,
        /// The audit keeps it.
        reason: String,
    },
    /// Records what an operator found out about an execution whose outcome is unknown.
    Resolve {
        /// The request.
        id: String,
        /// The operator.
        by: String,
        /// Whether the action took effect.
        is_done: bool,
        /// The audit keeps it.
        note: Option<String>,
    },
    /// Finds the request of a call id.
    Find {
        /// The call's scope.
        scope: String,
        /// The call's id.
        call_id: String,
    },
    /// Reads a pending request, and fails with the reason if it is not pending.
    Request {
        /// The request.
        id: String,
    },
    /// Reads a request from a list: one that is pending, or one whose outcome is unknown.
    View {
        /// The request.
        id: String,
        /// The answer is `nothing` unless the request matches.
        filter: Filter,
    },
    /// Gathers what the review module needs to sum up a pending request.
    Summarize {
        /// The request.
        id: String,
        /// The answer is `nothing` unless the request matches.
        filter: Filter,
    },
    /// Gathers what the review module needs to build a review.
    Review {
        /// The request.
        id: String,
        /// Whether secrets are shown.
        reveal: bool,
    },
    /// Changes how long the store keeps audit entries.
    SetRetention {
        /// Who changes it.
        by: String,
        /// Without it, they are kept for ever.
        audit_seconds: Option<u32>,
    },
    /// Stores every result that is waiting, and lets pruning finish.
    Flush,
    /// Lets the core see that the time which it asked for has passed.
    Wake,
}

/// The options of `run` that the core acts on. A host passes them through without knowing them.
#[derive(Clone, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RunOptions {
    /// The token that `approve` gave.
    pub token: Option<String>,
    /// One user's conversation or job. An approval is worthless in any other.
    pub scope: Option<String>,
    /// Names one tool call within its scope.
    pub call_id: Option<String>,
    /// Who is asking. Where the policy names approvers, this person cannot be one.
    pub requester: Option<String>,
    /// What the agent says that the action is for. The approver sees it as an unverified claim.
    pub purpose: Option<String>,
    /// Values to mask wherever they occur in the arguments, like those of a field named `password`.
    #[cfg_attr(feature = "schema", schemars(extend("tsType" = "readonly string[]")))]
    pub secrets: Option<Vec<String>>,
    /// Classifies and audits the call, and runs and spends nothing.
    pub dry_run: Option<bool>,
    /// Asks or refuses even where the policy would not.
    pub floor: Option<Floor>,
    /// If this is false, an approver cannot change the arguments.
    pub editable: Option<bool>,
    /// In a scope, the first repeat of an action that has just run is `already_used`, and only the next one asks.
    pub may_be_retry: Option<bool>,
}

/// The caller's own reason to ask or refuse.
#[derive(Clone, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[serde(deny_unknown_fields)]
pub struct Floor {
    /// The least strict lane that the call may take.
    pub lane: FloorLane,
    /// The audit keeps it.
    pub reason: String,
}

/// The lanes that a caller can ask for.
#[derive(Clone, Copy, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "lowercase")]
pub enum FloorLane {
    /// Ask a person.
    Confirm,
    /// Refuse.
    Deny,
}

impl From<FloorLane> for Lane {
    fn from(lane: FloorLane) -> Self {
        match lane {
            FloorLane::Confirm => Self::Confirm,
            FloorLane::Deny => Self::Deny,
        }
    }
}

/// A proposed action, with what its host knows of it.
#[derive(Clone, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct RunCall {
    /// The tool's name.
    pub tool: String,
    /// What the caller passed.
    #[serde(default)]
    pub options: RunOptions,
    /// Why the host has no arguments to send. The core audits the refusal.
    pub fault: Option<Fault>,
    /// The request that this very call has been waiting on.
    pub awaited: Option<String>,
    /// The arguments are what the schema made of this edit, which the answer `parse_edit` named.
    pub edit: Option<Edit>,
    /// The host has a schema that an approver's edit must pass.
    #[serde(default)]
    pub parses_edits: bool,
    /// The host built the action from a real HTTP request.
    #[serde(default)]
    pub is_fetch: bool,
    /// What the host will execute does not depend on the arguments, so an edit would have no effect.
    #[serde(default)]
    pub ignores_args: bool,
    /// Only open or find the request. Any answer but a wait is `nothing`, and changes nothing.
    #[serde(default)]
    pub only_hold: bool,
}

/// An approver's edit that takes the place of a call.
#[derive(Clone, Debug, Deserialize, serde::Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "EditToFollow"))]
pub struct Edit {
    /// The request that the edit made.
    pub id: String,
    /// What the caller is told of it.
    pub notice: super::Edited,
}

/// Why some arguments are refused.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Fault {
    /// `invalid_action` or `too_large`.
    pub code: Code,
    /// What the model is told.
    pub message: String,
    /// What the audit says in place of a message that may quote an argument.
    pub redacted: Option<String>,
}

impl From<crate::Error> for Fault {
    fn from(crate::Error { code, message }: crate::Error) -> Self {
        Self { code, message, redacted: None }
    }
}

/// How one execution ended.
#[derive(Clone, Copy, Deserialize, PartialEq, Eq)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "lowercase")]
pub enum ExecutionResult {
    /// It returned.
    Done,
    /// It threw.
    Failed,
    /// It has paused, and the same call may continue it.
    Suspended,
}

/// An approver's say on a request. The id and digest are plain text, so that a malformed one is audited.
#[derive(Clone, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Ballot {
    /// The request.
    pub id: String,
    /// The approver.
    pub by: String,
    /// The digest of what was shown.
    pub digest: String,
    /// What the approver typed.
    pub typed: Option<Vec<Typed>>,
    /// The signature of the challenge.
    pub signed: Option<Signed>,
}

/// The text that an approver typed for one field.
#[derive(Clone, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Typed {
    /// The field's path.
    pub field: String,
    /// The text.
    pub text: String,
}

/// A signature. Only a passkey has the last two parts.
#[derive(Clone, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Signed {
    /// The signature itself.
    pub signature: Bytes,
    /// What the authenticator signed.
    pub authenticator_data: Option<Bytes>,
    /// What the browser signed.
    pub client_data: Option<Bytes>,
}

/// Narrows a list to the requests or entries that have exactly these values.
#[derive(Clone, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Filter {
    /// The conversation or job.
    pub scope: Option<String>,
    /// The tool's name.
    pub tool: Option<String>,
    /// Who asked.
    pub requester: Option<String>,
}
