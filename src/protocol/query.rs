//! The questions that the core answers at once, without the store.

use serde::{Deserialize, Serialize};

use super::{Bytes, Chain, Filter, Floor, SideModule};
use crate::http_message::{HttpDescription, HttpRedirect, HttpReply, HttpRequest};
use crate::{Digest, GuardAnswer, GuardFacts, Lane, Routes};

/// A question. Its answer is the [`QueryReply`] of the same name.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Query {
    /// What a host needs for its own part.
    Settings {},
    /// Whether the core has no work and owes no result, so that its instance could be replaced.
    IsIdle {},
    /// The policy's answer for this tool. It comes with arguments.
    Classify(String),
    /// The digest of a call of this tool. It comes with arguments.
    Digest(String),
    /// Fails unless the arguments that it comes with are valid.
    CheckArgs {},
    /// The lane of this tool, unless that depends on its arguments.
    LaneOf(String),
    /// Fails if an entry of the policy is a misspelling of one of these tools, which a pattern lets run.
    CheckTools(Vec<String>),
    /// What the commands of this shell tool may reach.
    Confinement(String),
    /// Whether a shell tool's policy protects a path.
    Protects {
        /// The tool.
        tool: String,
        /// The path.
        path: String,
    },
    /// What the hook's guard says of a coding agent's call. It comes with arguments.
    Guard {
        /// The agent's tool.
        tool: String,
        /// What the hook knows.
        facts: Box<GuardFacts>,
    },
    /// The labels of which a row has one if it matches the filter. There are none for an empty filter.
    Labels(Filter),
    /// The text of a checkpoint of these chains.
    Checkpoint(Vec<Chain>),
    /// Begins to verify an audit, and gives a number for the next two questions.
    VerifyBegin {
        /// The store's chains from before any entry is read.
        chains: Vec<Chain>,
        /// The text of a checkpoint that was kept elsewhere.
        checkpoint: Option<String>,
        /// The entries come from a copy, and not from the store.
        is_copy: bool,
    },
    /// Takes the next entries, and says whether it is worth going on.
    VerifyEntries {
        /// The verification.
        id: u32,
        /// The entries.
        entries: Vec<String>,
    },
    /// Ends a verification.
    VerifyEnd {
        /// The verification.
        id: u32,
        /// The store's chains from after the entries were read.
        chains: Vec<Chain>,
    },
    /// What to show of an HTTP request, and what to send.
    DescribeRequest(HttpRequest),
    /// What follows a reply to an HTTP request.
    Redirect {
        /// What was sent.
        request: HttpRequest,
        /// What answered it.
        reply: HttpReply,
    },
    /// The floor of a read, if one of the addresses that its host leads to is private.
    AddressFloor {
        /// The request's URL.
        url: String,
        /// Where its host leads.
        addresses: Vec<String>,
    },
    /// Whether a browser may follow a request's redirects for as long as they stay at the page's origin.
    FollowsWithinOrigin {
        /// What is to be sent.
        request: HttpRequest,
        /// The page's origin.
        page: String,
    },
    /// The floor of a request that is sent again for a browser to follow its redirects to anywhere.
    HiddenRedirectFloor(HttpRequest),
    /// The `Referer` of a navigation.
    Referrer {
        /// The page that began it.
        source: String,
        /// That page's referrer policy.
        policy: String,
        /// The URLs that the navigation has had.
        urls: Vec<String>,
    },
    /// The policy as URL patterns, from which a browser extension draws its rules.
    Routes {},
    /// Replaces a multipart body's random boundary.
    SettleBoundary {
        /// The body.
        body: Bytes,
        /// Its boundary.
        boundary: String,
    },
    /// Base64 of a body that is not text.
    BinaryBody(Bytes),
}

/// The answer to the [`Query`] of the same name.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
#[allow(missing_docs, reason = "each variant is described by its question")]
pub enum QueryReply {
    Settings(HostSettings),
    IsIdle(bool),
    Classify(Classification),
    Digest(Digest),
    CheckArgs(()),
    LaneOf(Option<Lane>),
    CheckTools(()),
    Confinement { readable: Vec<String>, writable: Vec<String>, network: bool },
    Protects(bool),
    Guard(GuardAnswer),
    Labels(Vec<String>),
    Checkpoint(String),
    VerifyBegin(u32),
    VerifyEntries(bool),
    VerifyEnd { entries: u64, problem: Option<String> },
    DescribeRequest(HttpDescription),
    Redirect(HttpRedirect),
    AddressFloor(Option<Floor>),
    FollowsWithinOrigin(bool),
    HiddenRedirectFloor(Floor),
    Referrer(Option<String>),
    Routes(Routes),
    SettleBoundary { body: Bytes, boundary: String },
    BinaryBody(Option<String>),
}

/// What a host needs to know of the policy.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct HostSettings {
    /// The most bytes that arguments may have.
    pub bytes: usize,
    /// The most levels that they may have.
    pub depth: usize,
    /// The modules that have to be loaded before any call.
    pub modules: Vec<SideModule>,
}

/// The policy's answer for an action.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Classification {
    /// What happens to the call.
    pub lane: Lane,
    /// The place in the policy that decided, such as `tools.refund.rules[1]`.
    pub rule: String,
    /// Why.
    pub reason: String,
}
