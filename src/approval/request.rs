//! A request, and its stored form (see `docs/formats.md`).

use std::borrow::Cow;

use crate::Digest;
use crate::action::KeyOrder;
use crate::bits::Bits;
use crate::clock::Stamp;
use crate::fields::{FieldReader, FieldWriter};
use crate::keys::Tag;
use crate::token::{Proof, Statement};

pub type RequestId = Bits<16>;

/// The signature scheme of a vote.
const HMAC: u8 = 1;

/// What is known of an execution that has started.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Unknown,
    Done,
    Failed,
}

impl Ending {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Unknown => "unknown",
            Self::Done => "done",
            Self::Failed => "failed",
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum State {
    Pending,
    Approved,
    Rejected,
    Expired,
    Spent(Ending),
}

/// A state is stored as its place in this list.
const STATES: [State; 7] = [
    State::Pending,
    State::Approved,
    State::Rejected,
    State::Expired,
    State::Spent(Ending::Unknown),
    State::Spent(Ending::Done),
    State::Spent(Ending::Failed),
];

impl State {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Approved => "approved",
            Self::Rejected => "rejected",
            Self::Expired => "expired",
            Self::Spent(_) => "spent",
        }
    }

    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Pending | Self::Approved)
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

/// One approver's decision. A request holds a list of them, each naming its signature scheme.
pub(super) struct Vote<'a> {
    pub approved: bool,
    pub by: &'a str,
    pub cast: Stamp,
    pub expires_at: u64,
    pub note: Option<&'a str>,
    pub proof: Proof,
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

    pub(super) fn encode(&self, out: &mut FieldWriter<'_>) {
        let Subject { tool, destination, scope, call_id, requester } = self.subject;
        let state = STATES.iter().take_while(|state| **state != self.state).count() as u8;
        out.bytes([state]).bytes(self.digest.0).bytes(self.order.0).bytes(self.fingerprint.0);
        out.numbers([
            self.created.at,
            self.created.era,
            self.expires_at,
            self.approval_lifetime,
            self.keep_until,
        ]);
        out.text(Some(tool)).text(destination).text(scope).text(call_id).text(requester);
        // Why the gate asked matters only to an approver.
        let shown = self.state == State::Pending;
        out.text(shown.then_some(self.rule)).text(shown.then_some(&self.reason));
        for vote in &self.votes {
            out.bytes([vote.approved.into()]).numbers([vote.cast.at, vote.cast.era, vote.expires_at]);
            out.text(Some(vote.by))
                .text(vote.note)
                .bytes([HMAC])
                .bytes(vote.proof.key.0)
                .bytes(vote.proof.mac.0);
        }
    }

    pub(super) fn decode(id: RequestId, version: u64, mut fields: FieldReader<'a>) -> Option<Box<Self>> {
        // Fields are read in the order in which they are written here.
        let mut request = Box::new(Self {
            id,
            version,
            state: *STATES.get(usize::from(fields.byte()?))?,
            digest: fields.bits()?,
            order: fields.bits()?,
            fingerprint: fields.bits()?,
            created: Stamp { at: fields.number()?, era: fields.number()? },
            expires_at: fields.number()?,
            approval_lifetime: fields.number()?,
            keep_until: fields.number()?,
            subject: Subject {
                tool: fields.text()?,
                destination: fields.optional()?,
                scope: fields.optional()?,
                call_id: fields.optional()?,
                requester: fields.optional()?,
            },
            rule: fields.text()?,
            reason: fields.text()?.into(),
            votes: Vec::new(),
        });
        while !fields.0.is_empty() {
            request.votes.push(Vote {
                approved: fields.byte()? == 1,
                cast: Stamp { at: fields.number()?, era: fields.number()? },
                expires_at: fields.number()?,
                by: fields.text()?,
                note: fields.optional()?,
                proof: match fields.byte()? {
                    HMAC => Proof { key: fields.bits()?, mac: fields.bits()? },
                    _ => return None,
                },
            });
        }
        Some(request)
    }
}
