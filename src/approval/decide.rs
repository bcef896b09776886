//! The approver's side: approving or rejecting a pending request.

use std::borrow::Cow;

use super::block::UNREADABLE;
use super::job::{LONGEST_NAME, check_length};
use super::request::{State, Vote};
use super::run::Decided;
use super::scope::DecisionRows;
use super::tally::Tally;
use super::transaction::{Found, Halt, Transaction};
use super::{Request, RequestId};
use crate::approver::{PublicKey, Signature, is_same_person};
use crate::args::escape::excerpt;
use crate::audit::Entry;
use crate::crypto::token::{Proof, Token};
use crate::protocol::{Answer, Ballot, Bytes, Passkey, Signed};
use crate::review::outline::Outline;
use crate::review::secrets::redact_note;
use crate::{Code, Digest, Error};

pub const LONGEST_REASON: usize = 16 << 10;
const LONGEST_SIGNATURE: usize = 16 << 10;

impl Request<'_> {
    pub(super) fn check_pending(&self) -> Result<(), Error> {
        match (self.state, self.replacement) {
            (State::Pending, _) => Ok(()),
            (State::Expired, _) => Err(Error::new(Code::Expired, "the request has expired")),
            (_, Some(next)) => {
                Err(Error::new(Code::NotPending, format!("the request was edited, and is now {next}")))
            }
            (state, None) => Err(Error::new(
                Code::NotPending,
                format!("the request is no longer pending: it is {}", state.as_str()),
            )),
        }
    }

    pub(super) fn check_shown(&self, digest: &str) -> Result<(), Error> {
        let cause = "the digest is not this request's: what was shown is another action";
        if Digest::parse(digest) == Some(self.digest) {
            Ok(())
        } else {
            Err(Error::new(Code::DigestMismatch, cause))
        }
    }

    fn signing_keys(&self, by: &str) -> Result<Vec<&str>, Error> {
        let keys = self.requirements.keys_of(by);
        let cause = match keys.is_empty() {
            true => "is not among those who can approve this request",
            false if is_same_person(by, self.subject.requester) => {
                "requested this action, so others must approve it"
            }
            false => return Ok(keys),
        };
        Err(Error::new(Code::NotAnApprover, format!("{} {cause}", excerpt(by))))
    }
}

impl Signed {
    fn to_bytes(&self) -> Vec<u8> {
        let [authenticator_data, client_data] = [&self.authenticator_data, &self.client_data]
            .map(|part| part.as_ref().map_or(&[][..], |bytes| &bytes.0));
        Signature { signature: &self.signature.0, authenticator_data, client_data }.to_bytes()
    }
}

impl<'a> Transaction<'_, 'a> {
    /// What the approver has to sign, or nothing if the request needs no signature.
    pub fn challenge(&mut self, ballot: &Ballot) -> Decided {
        self.decide(&ballot.id, &ballot.by, |_, request| {
            request.check_shown(&ballot.digest)?;
            if !request.requirements.need_signatures() {
                return Ok(Answer::Nothing);
            }
            let keys =
                request.signing_keys(&ballot.by)?.into_iter().filter_map(|key| PublicKey::parse(key).ok());
            let passkeys = keys.filter_map(|key| key.passkey).map(|key| Passkey {
                id: key.credential.into(),
                rp_id: key.relying_party.into(),
                origin: key.origin.into(),
            });
            let message = Bytes(request.statement(true, &ballot.by, request.latest_start()).bytes());
            Ok(Answer::Challenge { message, passkeys: passkeys.collect() })
        })
    }

    pub fn approve(&mut self, ballot: &'a Ballot) -> Decided {
        let by = &*ballot.by;
        self.decide(&ballot.id, by, |transaction, request| {
            request.check_shown(&ballot.digest)?;
            let rejections = transaction.rejection_keys(request.scope(), request.digest);
            let rows = transaction.need_to_decide(request, &rejections)?;
            let signature = transaction.meet_requirements(request, ballot)?;
            let approved_until = transaction.now + request.approval_lifetime;
            // A signature is made before it is known when the quorum will be complete.
            let expires_at = if signature.is_some() { request.latest_start() } else { approved_until };
            request.votes.retain(|vote| signature.is_some() && vote.by != by);
            let proof = transaction.vote(request, true, by, expires_at, None, signature);
            let remaining = request.remaining();
            if remaining > 0 {
                transaction.enter(request, State::Pending, request.expires_at);
                transaction.record(request.entry(transaction.now, "signed").text("by", by));
                return Ok(Answer::Signed { remaining });
            }
            request.overrides = transaction.rejected_id(&rejections)?;
            transaction.conclude(request, &rows, State::Approved, approved_until)?;
            Ok(Answer::Approved { token: Token { request: request.id, proof }.to_string() })
        })
    }

    /// Checks what was typed and signed. Gives the signature, if one is demanded.
    fn meet_requirements(&self, request: &Request<'a>, ballot: &Ballot) -> Result<Option<Vec<u8>>, Halt> {
        let retyped = request.requirements.retyped();
        if !retyped.is_empty() {
            let outline = Outline::of(self.intact_args(request)?.value()?, &request.secrets);
            for field in retyped {
                let cause = match ballot.typed.iter().flatten().find(|typed| typed.field == field) {
                    Some(typed) if outline.is_typed(field, request.subject.tool, &typed.text) => continue,
                    Some(_) => format!("what was typed is not the value of {field}"),
                    None => format!("the approver must type the value of {field}"),
                };
                return Err(Error::new(Code::TypedMismatch, cause).into());
            }
        }
        if !request.requirements.need_signatures() {
            return Ok(None);
        }
        let unsigned = || Error::new(Code::SignatureRequired, "this request needs an approver's signature");
        let signature = ballot.signed.as_ref().ok_or_else(unsigned)?.to_bytes();
        self.check_signature(request, &ballot.by, request.latest_start(), &signature)?;
        Ok(Some(signature))
    }

    pub fn check_signature(
        &self,
        request: &Request<'_>,
        by: &str,
        expires_at: u64,
        signature: &[u8],
    ) -> Result<(), Error> {
        let message = request.statement(true, by, expires_at).bytes();
        let mut cause = format!("no key of {} made this signature of this decision", excerpt(by));
        for key in request.signing_keys(by)?.iter().filter(|_| signature.len() <= LONGEST_SIGNATURE) {
            match (self.policy.verify)(key, &message, signature) {
                Ok(()) => return Ok(()),
                Err(problem) if !problem.is_empty() => cause = problem,
                Err(_) => {}
            }
        }
        Err(Error::new(Code::BadSignature, cause))
    }

    /// It needs no signature, since whoever can reach the store can already stop a request.
    pub fn reject(&mut self, id: &str, by: &'a str, reason: Option<&'a str>) -> Decided {
        let reason = reason.filter(|reason| !reason.is_empty());
        reason.map_or(Ok(()), |reason| check_length("reason", reason, LONGEST_REASON))?;
        self.decide(id, by, |transaction, request| {
            let rejections = transaction.rejection_writes(request);
            let rows = transaction.need_to_decide(request, &rejections)?;
            let until = transaction.now + request.lifetime();
            for key in rejections {
                transaction.point(key, request.id, until)?;
            }
            let reason = reason.map(|reason| redact_note(&request.secrets, reason));
            transaction.vote(request, false, by, request.expires_at, reason, None);
            transaction.conclude(request, &rows, State::Rejected, until)?;
            Ok(Answer::Nothing)
        })
    }

    pub fn withdraw(&mut self, id: &str, reason: &str) -> Decided {
        check_length("reason", reason, LONGEST_REASON)?;
        let mut request = self.named(id)??;
        let reason = redact_note(&request.secrets, reason);
        self.end_early(&mut request, &reason)?;
        Ok(Answer::Nothing)
    }

    /// Expires a request now, unless it has ended.
    pub fn end_early(&mut self, request: &mut Request<'a>, reason: &str) -> Result<(), Halt> {
        if request.state == State::Pending {
            self.count_waiting(request, request.waiting_key(), Tally::remove)?;
        }
        if !request.state.has_ended() {
            request.was_withdrawn = true;
            self.enter(request, State::Expired, self.now);
            self.record(request.entry(self.now, "expired").text("reason", reason));
        }
        Ok(())
    }

    /// Audits a change of the store's retention, before it is made.
    pub fn note_retention(&mut self, by: &str, audit_seconds: Option<u32>) -> Decided {
        check_length("by", by, LONGEST_NAME)?;
        let reason = match audit_seconds {
            Some(0) => return Err(Error::new(Code::InvalidOption, "auditSeconds must be 1 or more").into()),
            Some(seconds) => format!("entries are kept for {seconds} seconds"),
            None => "entries are kept for ever".into(),
        };
        self.record(Entry::new(self.now, "retention").text("by", by).text("reason", &*reason));
        Ok(Answer::Nothing)
    }

    fn vote(
        &mut self,
        request: &mut Request<'a>,
        approved: bool,
        by: &'a str,
        expires_at: u64,
        note: Option<Cow<'a, str>>,
        signature: Option<Vec<u8>>,
    ) -> Proof {
        let proof = request.statement(approved, by, expires_at).sign(&self.keys.current);
        request.votes.push(Vote {
            approved,
            by,
            cast: self.clock.now(),
            expires_at,
            note,
            proof,
            signature: signature.map(Cow::Owned),
        });
        proof
    }

    fn conclude(
        &mut self,
        request: &mut Request<'a>,
        rows: &DecisionRows,
        state: State,
        until: u64,
    ) -> Result<(), Halt> {
        self.leave_pending(request, rows)?;
        self.enter(request, state, until);
        let (by, note) = request.votes.last().map(|vote| (vote.by, vote.note.as_deref())).unzip();
        self.record(request.entry(self.now, state.as_str()).text("by", by).text("reason", note.flatten()));
        Ok(())
    }

    /// The request that an approver named.
    pub fn named(&self, id: &str) -> Result<Result<Box<Request<'a>>, Error>, Halt> {
        Ok(match RequestId::parse(id).map_or(Ok(Found::Nothing), |id| self.request(id))? {
            Found::Nothing => Err(Error::new(Code::UnknownRequest, "no request has this id")),
            Found::Unreadable => Err(Error::new(Code::StoreCorrupt, UNREADABLE)),
            Found::Some(request) => Ok(request),
        })
    }

    /// Calls `decide` if the request still waits for a decision. It may fail only before it writes, and its
    /// error is audited.
    pub fn decide(
        &mut self,
        id: &str,
        by: &str,
        decide: impl FnOnce(&mut Self, &mut Request<'a>) -> Decided,
    ) -> Decided {
        check_length("by", by, LONGEST_NAME)?;
        let mut request = match self.named(id)? {
            Ok(request) => request,
            Err(error) => return self.refuse(None, by, error),
        };
        self.check_wait(&mut request);
        match request.check_pending().map_err(Halt::from).and_then(|()| decide(self, &mut request)) {
            Err(Halt::Failed(error)) => self.refuse(Some(&request), by, error),
            answer => answer,
        }
    }

    pub fn refuse(&mut self, request: Option<&Request<'_>>, by: &str, error: Error) -> Decided {
        let entry = match request {
            Some(request) => request.entry(self.now, "refused"),
            None => Entry::new(self.now, "refused"),
        };
        self.record(entry.text("by", by).text("code", error.code.as_str()).text("reason", &*error.message));
        Ok(error.into())
    }
}
