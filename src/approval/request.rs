//! A request, and its stored form (see `docs/formats.md`).

use std::borrow::Cow;

use crate::Digest;
use crate::approver::Requirements;
use crate::args::action::KeyOrder;
use crate::clock::Stamp;
use crate::crypto::bits::Bits;
use crate::crypto::keys::Tag;
use crate::crypto::token::{Proof, Statement};
use crate::fields::{FieldReader, FieldWriter};

pub type RequestId = Bits<16>;

/// How a vote is proved: by the gate's HMAC, or by that and an approver's signature.
const HMAC: u8 = 1;
const SIGNED: u8 = 2;

/// The first byte of each record after a request's fixed fields. A vote begins with 0 or 1.
const FLAGS: u8 = 2;
const REQUIREMENTS: u8 = 3;
const PURPOSE: u8 = 4;
const RAN: u8 = 5;
const EDIT: u8 = 6;
const REPLACEMENT: u8 = 7;
const SECRET: u8 = 8;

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
    Replaced,
}

/// A state is stored as its place in this list.
const STATES: [State; 8] = [
    State::Pending,
    State::Approved,
    State::Rejected,
    State::Expired,
    State::Spent(Ending::Unknown),
    State::Spent(Ending::Done),
    State::Spent(Ending::Failed),
    State::Replaced,
];

impl State {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Approved => "approved",
            Self::Rejected => "rejected",
            Self::Expired => "expired",
            Self::Spent(_) => "spent",
            Self::Replaced => "replaced",
        }
    }

    fn byte(self) -> u8 {
        STATES.iter().take_while(|state| **state != self).count() as u8
    }

    fn decode(fields: &mut FieldReader<'_>) -> Option<Self> {
        STATES.get(usize::from(fields.byte()?)).copied()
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

/// One approver's decision.
pub(super) struct Vote<'a> {
    pub approved: bool,
    pub by: &'a str,
    pub cast: Stamp,
    pub expires_at: u64,
    pub note: Option<&'a str>,
    pub proof: Proof,
    pub signature: Option<&'a [u8]>,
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
    /// This step has put it before its approvers, so they should be told. It is not stored.
    pub is_news: bool,
    /// Values to mask, whatever their fields are named.
    pub(crate) secrets: Vec<&'a str>,
    pub(crate) requirements: Requirements<'a>,
    pub(crate) ran: Option<Ran>,
    pub(crate) edit: Option<Edit<'a>>,
    pub(super) replacement: Option<RequestId>,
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

    /// When it could first run, which is within an approval's lifetime of when it did.
    pub(super) fn started_about(&self) -> u64 {
        self.votes.last().map_or(self.created.at, |vote| vote.cast.at)
    }

    pub(crate) fn is_editable(&self) -> bool {
        self.flags & Flag::Fixed as u8 == 0
    }

    pub(super) fn is_counted(&self) -> bool {
        self.flags & Flag::Counted as u8 != 0
    }

    pub(super) fn is_orphaned(&self) -> bool {
        self.flags & Flag::Orphaned as u8 != 0
    }

    pub(crate) fn is_doubted(&self) -> bool {
        self.flags & Flag::Doubted as u8 != 0
    }

    pub(crate) fn is_http(&self) -> bool {
        self.subject.destination.is_some() || self.flags & Flag::Http as u8 != 0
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

    pub(crate) fn encode(&self, out: &mut FieldWriter<'_>) {
        let Subject { tool, destination, scope, call_id, requester } = self.subject;
        out.bytes([self.state.byte()]).bytes(self.digest.0).bytes(self.order.0).bytes(self.fingerprint.0);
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
            out.text(Some(vote.by)).text(vote.note).bytes([vote.signature.map_or(HMAC, |_| SIGNED)]);
            out.bytes(vote.proof.key.0).bytes(vote.proof.mac.0);
            vote.signature.map(|signature| out.sized(signature));
        }
        if !self.state.has_ended() {
            (self.flags != 0).then(|| out.bytes([FLAGS, self.flags]));
            (!self.requirements.0.is_empty()).then(|| out.bytes([REQUIREMENTS]).sized(self.requirements.0));
            self.purpose.map(|purpose| out.bytes([PURPOSE]).text(Some(purpose)));
            self.secrets.iter().for_each(|secret| _ = out.bytes([SECRET]).text(Some(secret)));
        }
        self.ran.map(|ran| out.bytes([RAN, State::Spent(ran.ending).byte()]).number(ran.at));
        if let Some(edit) = &self.edit {
            out.bytes([EDIT, edit.is_parsed.into(), edit.count]).bytes(edit.original.0).text(Some(edit.by));
            out.sized(if self.state.has_ended() { &[] } else { &edit.field_summary });
        }
        self.replacement.map(|next| out.bytes([REPLACEMENT]).bytes(next.0));
    }

    pub(crate) fn decode(id: RequestId, version: u64, mut fields: FieldReader<'a>) -> Option<Box<Self>> {
        // Fields are read in the order in which they are written here.
        let mut request = Box::new(Self {
            id,
            version,
            state: State::decode(&mut fields)?,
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
            purpose: None,
            is_news: false,
            secrets: Vec::new(),
            requirements: Requirements::default(),
            ran: None,
            edit: None,
            replacement: None,
            flags: 0,
        });
        while let Some(kind) = fields.byte() {
            request.decode_record(kind, &mut fields)?;
        }
        Some(request)
    }

    fn decode_record(&mut self, kind: u8, fields: &mut FieldReader<'a>) -> Option<()> {
        match kind {
            0 | 1 => {
                let cast = Stamp { at: fields.number()?, era: fields.number()? };
                let (expires_at, by, note) = (fields.number()?, fields.text()?, fields.optional()?);
                let (scheme, proof) = (fields.byte()?, Proof { key: fields.bits()?, mac: fields.bits()? });
                let signature = match scheme {
                    HMAC => None,
                    SIGNED => Some(fields.sized()?),
                    _ => return None,
                };
                self.votes.push(Vote { approved: kind == 1, by, cast, expires_at, note, proof, signature });
            }
            FLAGS => self.flags = fields.byte()?,
            REQUIREMENTS => self.requirements = Requirements(fields.sized()?),
            PURPOSE => self.purpose = fields.optional()?,
            SECRET => self.secrets.push(fields.text()?),
            RAN => {
                let State::Spent(ending) = State::decode(fields)? else { return None };
                self.ran = Some(Ran { ending, at: fields.number()? });
            }
            EDIT => {
                self.edit = Some(Edit {
                    is_parsed: fields.byte()? == 1,
                    count: fields.byte()?,
                    original: fields.bits()?,
                    by: fields.text()?,
                    field_summary: fields.sized()?.into(),
                });
            }
            REPLACEMENT => self.replacement = Some(fields.bits()?),
            _ => return None,
        }
        Some(())
    }
}
