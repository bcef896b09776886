//! How a call ends.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::{Bytes, Edit};
use crate::{Code, Digest, Error, Lane, RequestId};

/// The end of a [`Call`](super::Call). By the time that a host gets it, it is durable.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "status", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Answer {
    /// The host may execute the action once, and then makes the call `finish`.
    Execute(Permit),
    /// The action waits for a decision.
    Pending(Held),
    /// The action does not run.
    Blocked(Refusal),
    /// The policy's answer to a dry run.
    DryRun {
        /// The lane that the call would take.
        lane: Lane,
        /// The place in the policy that decided.
        rule: String,
        /// Why.
        reason: String,
        /// The action's digest.
        digest: Digest,
    },
    /// An approver edited the action. Pass the arguments through the schema, and call `run` with them and `edit`.
    ParseEdit {
        /// The edit.
        edit: Edit,
        /// Its arguments.
        args_json: String,
        /// They are the output of the schema already, and so must not be changed by it again.
        is_parsed: bool,
    },
    /// What an approver has to sign.
    Challenge {
        /// The bytes to sign with Ed25519, or to give a passkey as its challenge.
        message: Bytes,
        /// The approver's passkeys.
        passkeys: Vec<Passkey>,
    },
    /// The request is approved.
    Approved {
        /// It spends the approval.
        token: String,
    },
    /// The approval counts, and the quorum needs more.
    Signed {
        /// How many more.
        remaining: usize,
    },
    /// Give these bytes to the review module, which answers in JSON.
    ReviewInput {
        /// The module's input.
        input: Bytes,
    },
    /// The request of a call id.
    Found {
        /// Its id.
        id: RequestId,
    },
    /// A pending request.
    Viewed {
        /// The request.
        request: RequestView,
        /// Its arguments.
        args_json: String,
    },
    /// A request that has started and has no result.
    Started {
        /// The request.
        request: RequestView,
    },
    /// There is nothing to tell.
    Nothing,
    /// The call failed. A result that could not be stored is kept, and tried again.
    Error(Error),
}

impl From<Error> for Answer {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

/// Permission to execute an action once.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "camelCase")]
pub struct Permit {
    /// Hand it to the call `finish`.
    pub ticket: Bytes,
    /// The request's id, which is the execution's idempotency key.
    pub id: RequestId,
    /// `confirm` if a person approved it.
    pub lane: Lane,
    /// The place of its `started` entry.
    pub receipt: Receipt,
    /// The arguments to run on, where they are not the call's own: an edit, or its keys in the order that was shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub args_json: Option<String>,
    /// Set if an approver changed the action.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub edited: Option<Edited>,
}

/// A call that waits.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "camelCase")]
pub struct Held {
    /// The request that it waits on.
    pub request: RequestView,
    /// A sentence for the model.
    pub reason: Cow<'static, str>,
    /// The version of the request's row. A host that waits looks for another.
    pub version: u64,
    /// This call has put the request before its approvers, so they should be told.
    pub is_new: bool,
    /// The request's arguments, where they are not the call's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub args_json: Option<String>,
    /// Set if an approver changed the action.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub edited: Option<Edited>,
}

/// A call that does not run.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
pub struct Refusal {
    /// Why.
    pub code: Code,
    /// A sentence for the model.
    pub reason: String,
    /// With `already_used`, how the one execution ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Ending>,
    /// Set if an approver changed the action.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub edited: Option<Edited>,
}

/// What is known of an execution that has started.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    /// It is still running, or its process died.
    Unknown,
    /// It returned.
    Done,
    /// It threw.
    Failed,
}

impl Ending {
    /// Its name in the audit.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Unknown => "unknown",
            Self::Done => "done",
            Self::Failed => "failed",
        }
    }
}

/// Names the audit entry that was stored before the action started.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Receipt {
    /// The entry's chain.
    pub chain: String,
    /// Its place in that chain.
    pub seq: u64,
}

/// An approver changed the action, and the outcome is that of the changed one.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Edited {
    /// The approver.
    pub by: String,
    /// A sentence for the model that says what changed.
    pub reason: String,
}

/// A request without its arguments.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct RequestView {
    /// Names the request in a decision.
    pub id: RequestId,
    /// Hand this to `approve` once the request has been shown.
    pub digest: Digest,
    /// The tool's name.
    pub tool: String,
    /// The place in the policy that asks.
    pub rule: String,
    /// Why the gate asks.
    pub reason: String,
    /// Unix time in milliseconds.
    pub created_at: u64,
    /// Unix time in milliseconds.
    pub expires_at: u64,
    /// Where the call goes, without credentials or query.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub destination: Option<String>,
    /// The conversation or job.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
    /// The call within that scope.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call_id: Option<String>,
    /// Who asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requester: Option<String>,
    /// What the agent says that the action is for. Nothing has checked it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub purpose: Option<String>,
}

/// One of an approver's passkeys.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Passkey {
    /// The credential's id in base64url.
    pub id: String,
    /// The relying party.
    pub rp_id: String,
    /// The origin at which it was enrolled.
    pub origin: String,
}
