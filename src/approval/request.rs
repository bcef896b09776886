//! A request, and what can be told from it alone.

use std::borrow::Cow;

use crate::Digest;
use crate::approver::Requirements;
use crate::args::action::KeyOrder;
use crate::audit::Entry;
use crate::clock::Stamp;
use crate::crypto::bits::Bits;
use crate::crypto::keys::Tag;
use crate::crypto::token::{Proof, Statement};
use crate::protocol::{Ending, RequestView};

/// Names a request. Its first byte is the shard of its scope.
pub type RequestId = Bits<16>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum State {
    Pending,
    Approved,
    Rejected,
    Expired,
    Spent(Ending),
    Replaced,
    /// Its execution has paused, and the same call may continue it.
    Suspended,
}

impl State {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Approved => "approved",
            Self::Rejected => "rejected",
            Self::Expired => "expired",
            Self::Spent(_) => "spent",
            Self::Replaced => "replaced",
            Self::Suspended => "suspended",
        }
    }

    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Pending | Self::Approved | Self::Suspended)
    }
}

/// Who asked for what, as every audit entry tells it.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub tool: &'a str,
    pub destination: Option<&'a str>,
    pub scope: Option<&'a str>,
    pub call_id: Option<&'a str>,
    pub requester: Option<&'a str>,
}

/// One approver's decision.
pub(super) struct Vote<'a> {
    pub approved: bool,
    pub by: &'a str,
    pub cast: Stamp,
    pub expires_at: u64,
    pub note: Option<Cow<'a, str>>,
    pub proof: Proof,
    pub signature: Option<Cow<'a, [u8]>>,
}

#[derive(Clone, Copy)]
pub(super) enum Flag {
    /// What runs does not depend on the arguments, so they cannot be edited.
    Fixed = 1,
    /// While pending, it counts towards its scope's cap.
    Counted = 2,
    /// It is an edit of an HTTP request, though the editor's policy may not say so.
    Http = 4,
    /// The store may have lost writes while it was pending, among them an approval and a run.
    Doubted = 8,
    /// Its call has ended by telling the model to repeat it, which the model does under a new call id.
    Orphaned = 16,
}

/// An earlier execution of the same action.
#[derive(Clone, Copy)]
pub(crate) struct Ran {
    pub at: u64,
    pub ending: Ending,
}

pub(crate) struct Edit<'a> {
    pub by: &'a str,
    /// The digest and the field summary of what the agent proposed.
    pub original: Digest,
    pub field_summary: Cow<'a, [u8]>,
    /// The arguments are the output of the agent's schema, and not as they were typed.
    pub is_parsed: bool,
    pub count: u8,
}

pub struct Request<'a> {
    pub id: RequestId,
    /// Of its row; zero before it is stored.
    pub version: u64,
    pub digest: Digest,
    pub subject: Subject<'a>,
    pub rule: &'a str,
    pub reason: Cow<'a, str>,
    pub expires_at: u64,
    pub purpose: Option<&'a str>,
    /// Values to mask, whatever their fields are named.
    pub(crate) secrets: Vec<&'a str>,
    pub(crate) requirements: Requirements<'a>,
    pub(crate) ran: Option<Ran>,
    pub(crate) edit: Option<Edit<'a>>,
    pub(super) replacement: Option<RequestId>,
    /// The rejection of the same action that stood when this request was approved.
    pub(super) overrides: Option<RequestId>,
    /// A call has been told that it expired.
    pub(super) was_told_expired: bool,
    /// It was ended before its time.
    pub(super) was_withdrawn: bool,
    pub(super) suspended_until: Option<u64>,
    /// The records of a later release, each with its kind.
    pub(super) later_records: Vec<(u8, &'a [u8])>,
    pub(super) flags: u8,
    pub(super) state: State,
    pub(super) order: KeyOrder,
    pub(super) fingerprint: Tag,
    pub(super) created: Stamp,
    pub(super) approval_lifetime: u64,
    pub(super) keep_until: u64,
    pub(super) votes: Vec<Vote<'a>>,
}

impl<'a> Request<'a> {
    pub fn created_at(&self) -> u64 {
        self.created.at
    }

    /// No approval of it can be spent after this.
    pub(super) fn latest_start(&self) -> u64 {
        self.expires_at + self.approval_lifetime
    }

    /// For how long it was given to wait.
    pub(super) fn lifetime(&self) -> u64 {
        self.expires_at.saturating_sub(self.created.at)
    }

    /// When it was decided. If it ran, that was within an approval's lifetime of this.
    pub(super) fn decided_at(&self) -> u64 {
        self.votes.last().map_or(self.created.at, |vote| vote.cast.at)
    }

    pub(crate) fn is_editable(&self) -> bool {
        !self.has(Flag::Fixed)
    }

    pub(super) fn has(&self, flag: Flag) -> bool {
        self.flags & flag as u8 != 0
    }

    pub(crate) fn is_doubted(&self) -> bool {
        self.has(Flag::Doubted)
    }

    pub(crate) fn is_http(&self) -> bool {
        self.subject.destination.is_some() || self.has(Flag::Http)
    }

    pub(crate) fn is_signed_by(&self, name: &str) -> bool {
        self.votes.iter().any(|vote| vote.by == name && vote.signature.is_some())
    }

    /// How many more signatures it needs.
    pub(crate) fn remaining(&self) -> usize {
        if self.requirements.0.is_empty() {
            0
        } else {
            self.requirements.remaining(|name| self.is_signed_by(name))
        }
    }

    pub(super) fn statement<'s>(&'s self, approved: bool, by: &'s str, expires_at: u64) -> Statement<'s> {
        Statement {
            request: self.id,
            digest: self.digest,
            scope: self.subject.scope,
            approved,
            by,
            expires_at,
        }
    }

    /// An audit entry about this request.
    pub(super) fn entry(&self, at: u64, event: &str) -> Entry {
        self.subject.entry(at, event, Some(self.id), Some(self.fingerprint))
    }

    pub(super) fn why_expired(&self) -> &'static str {
        match self.suspended_until {
            _ if self.was_withdrawn => "the request was withdrawn",
            Some(_) => "the suspended action was not continued in time",
            None if self.votes.is_empty() => "nobody decided in time",
            None => "the approval has expired",
        }
    }

    pub(super) fn view(&self) -> RequestView {
        let Subject { tool, destination, scope, call_id, requester } = self.subject;
        RequestView {
            id: self.id,
            digest: self.digest,
            tool: tool.into(),
            rule: self.rule.into(),
            reason: self.reason.to_string(),
            created_at: self.created.at,
            expires_at: self.expires_at,
            destination: destination.map(String::from),
            scope: scope.map(String::from),
            call_id: call_id.map(String::from),
            requester: requester.map(String::from),
            purpose: self.purpose.map(String::from),
        }
    }
}

impl Subject<'_> {
    pub(super) fn entry(
        &self,
        at: u64,
        event: &str,
        request: Option<RequestId>,
        fingerprint: Option<Tag>,
    ) -> Entry {
        let entry = Entry::new(at, event)
            .text("tool", self.tool)
            .hex("request", request)
            .hex("fingerprint", fingerprint);
        let entry = entry.text("destination", self.destination).text("scope", self.scope);
        entry.text("callId", self.call_id).text("requester", self.requester)
    }
}
