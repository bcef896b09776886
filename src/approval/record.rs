//! The stored form of a request (see `docs/formats.md`).

use super::request::{Edit, Ran, State, Vote};
use super::{Request, RequestId, Subject};
use crate::approver::Requirements;
use crate::clock::Stamp;
use crate::crypto::token::Proof;
use crate::fields::{FieldReader, FieldWriter};
use crate::protocol::Ending;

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
/// From here on a record gives its size, so a release that does not know it can pass over it and write it back.
const FIRST_SIZED: u8 = 9;
const OVERRIDES: u8 = 9;
const TOLD_EXPIRED: u8 = 10;
const SUSPENDED_UNTIL: u8 = 11;
const WITHDRAWN: u8 = 12;
/// From here on a record restricts the request, so a release that does not know it must not use the row.
const FIRST_CRITICAL: u8 = 128;

/// A state is stored as its place in this list.
const STATES: [State; 9] = [
    State::Pending,
    State::Approved,
    State::Rejected,
    State::Expired,
    State::Spent(Ending::Unknown),
    State::Spent(Ending::Done),
    State::Spent(Ending::Failed),
    State::Replaced,
    State::Suspended,
];

impl State {
    fn byte(self) -> u8 {
        STATES.iter().take_while(|state| **state != self).count() as u8
    }

    fn decode(fields: &mut FieldReader<'_>) -> Option<Self> {
        STATES.get(usize::from(fields.byte()?)).copied()
    }
}

impl<'a> Request<'a> {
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
            out.text(Some(vote.by))
                .text(vote.note.as_deref())
                .bytes([vote.signature.as_ref().map_or(HMAC, |_| SIGNED)]);
            out.bytes(vote.proof.key.0).bytes(vote.proof.mac.0);
            if let Some(signature) = &vote.signature {
                out.sized(signature);
            }
        }
        if !self.state.has_ended() {
            self.encode_open_records(out);
        }
        if let Some(ran) = self.ran {
            out.bytes([RAN, State::Spent(ran.ending).byte()]).number(ran.at);
        }
        if let Some(edit) = &self.edit {
            out.bytes([EDIT, edit.is_parsed.into(), edit.count]).bytes(edit.original.0).text(Some(edit.by));
            out.sized(if self.state.has_ended() { &[] } else { &edit.field_summary });
        }
        if let Some(next) = self.replacement {
            out.bytes([REPLACEMENT]).bytes(next.0);
        }
        if let Some(rejected) = self.overrides {
            out.bytes([OVERRIDES]).sized(&rejected.0);
        }
        if self.was_told_expired {
            out.bytes([TOLD_EXPIRED]).sized(&[]);
        }
        if let Some(until) = self.suspended_until {
            out.bytes([SUSPENDED_UNTIL]).sized(&until.to_le_bytes());
        }
        if self.was_withdrawn {
            out.bytes([WITHDRAWN]).sized(&[]);
        }
        for (kind, content) in &self.later_records {
            out.bytes([*kind]).sized(content);
        }
    }

    /// The records that are dropped when the request ends.
    fn encode_open_records(&self, out: &mut FieldWriter<'_>) {
        if self.flags != 0 {
            out.bytes([FLAGS, self.flags]);
        }
        if !self.requirements.0.is_empty() {
            out.bytes([REQUIREMENTS]).sized(self.requirements.0);
        }
        if self.purpose.is_some() {
            out.bytes([PURPOSE]).text(self.purpose);
        }
        for secret in &self.secrets {
            out.bytes([SECRET]).text(Some(secret));
        }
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
            secrets: Vec::new(),
            requirements: Requirements::default(),
            ran: None,
            edit: None,
            replacement: None,
            overrides: None,
            was_told_expired: false,
            was_withdrawn: false,
            suspended_until: None,
            later_records: Vec::new(),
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
                let expires_at = fields.number()?;
                let by = fields.text()?;
                let note = fields.optional()?.map(Into::into);
                let scheme = fields.byte()?;
                let proof = Proof { key: fields.bits()?, mac: fields.bits()? };
                let signature = match scheme {
                    HMAC => None,
                    SIGNED => Some(fields.sized()?.into()),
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
            FIRST_SIZED..FIRST_CRITICAL => self.decode_sized_record(kind, fields.sized()?)?,
            _ => return None,
        }
        Some(())
    }

    fn decode_sized_record(&mut self, kind: u8, content: &'a [u8]) -> Option<()> {
        match kind {
            OVERRIDES => self.overrides = Some(FieldReader(content).bits()?),
            WITHDRAWN => self.was_withdrawn = true,
            TOLD_EXPIRED => self.was_told_expired = true,
            SUSPENDED_UNTIL => self.suspended_until = Some(FieldReader(content).number()?),
            _ => self.later_records.push((kind, content)),
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A pending request whose numbers are zero and whose strings are empty, followed by `records`.
    fn stored(records: &[u8]) -> Vec<u8> {
        [&[0; 1 + 64 + 40 + 7], records].concat()
    }

    #[test]
    fn a_record_of_a_later_release_is_kept() {
        let bytes = stored(&[TOLD_EXPIRED, 0, 100, 3, 7, 8, 9]);
        let request = Request::decode(RequestId::ZERO, 1, FieldReader(&bytes)).unwrap();
        let mut written = Vec::new();
        request.encode(&mut FieldWriter(&mut written));
        assert!(request.was_told_expired);
        assert_eq!(written, bytes);
    }

    #[test]
    fn a_critical_or_torn_record_makes_the_row_unreadable() {
        for records in [&[FIRST_CRITICAL, 0][..], &[100, 3, 7]] {
            assert!(Request::decode(RequestId::ZERO, 1, FieldReader(&stored(records))).is_none());
        }
    }
}
