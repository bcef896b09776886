//! The approver's side: approving or rejecting a pending request.

use super::block::UNREADABLE;
use super::call::{LONGEST_NAME, check_length};
use super::request::{State, Vote};
use super::run::Answer;
use super::scope::DecisionRows;
use super::tally::Tally;
use super::transaction::{Found, Halt, Transaction};
use super::{Ballot, Outcome, Request, RequestId};
use crate::approver::{PublicKey, is_same_person};
use crate::args::escape::excerpt;
use crate::crypto::token::Proof;
use crate::review::outline::Outline;
use crate::{Code, Digest, Error, Token};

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

    pub(super) fn check_shown(&self, digest: Option<Digest>) -> Result<(), Error> {
        let cause = "the digest is not this request's: what was shown is another action";
        if digest == Some(self.digest) { Ok(()) } else { Err(Error::new(Code::DigestMismatch, cause)) }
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

impl<'a> Transaction<'_, 'a> {
    /// What `by` has to sign. Nothing, if the request needs no signature.
    pub fn challenge(&mut self, ballot: &Ballot<'a>) -> Answer<'a> {
        self.decide(ballot.id, ballot.by, |_, request| {
            request.check_shown(ballot.digest)?;
            if !request.requirements.need_signatures() {
                return Ok(Outcome::Nothing);
            }
            let keys =
                request.signing_keys(ballot.by)?.into_iter().filter_map(|key| PublicKey::parse(key).ok());
            let passkeys = keys.filter_map(|key| key.passkey);
            Ok(Outcome::Challenge {
                message: request.statement(true, ballot.by, request.latest_start()).bytes(),
                passkeys: passkeys
                    .map(|key| [key.credential, key.relying_party, key.origin].map(String::from))
                    .collect(),
            })
        })
    }

    pub fn approve(&mut self, ballot: &Ballot<'a>) -> Answer<'a> {
        let by = ballot.by;
        self.decide(ballot.id, by, |transaction, request| {
            request.check_shown(ballot.digest)?;
            let rows = transaction.need_to_decide(request)?;
            let signature = if request.requirements.0.is_empty() {
                None
            } else {
                transaction.meet_requirements(request, ballot)?
            };
            // A signature is made before it is known when the quorum will be complete.
            let expires_at =
                signature.map_or(transaction.now + request.approval_lifetime, |_| request.latest_start());
            request.votes.retain(|vote| signature.is_some() && vote.by != by);
            let proof = transaction.vote(request, true, by, expires_at, None, signature);
            let remaining = request.remaining();
            if remaining > 0 {
                transaction.enter(request, State::Pending, request.expires_at);
                transaction.entry_of("signed", request).text("by", by).end();
                return Ok(Outcome::Short { remaining });
            }
            transaction.conclude(
                request,
                &rows,
                State::Approved,
                transaction.now + request.approval_lifetime,
            )?;
            Ok(Outcome::Approved(Token { request: request.id, proof }))
        })
    }

    /// Checks what was typed and signed. Gives the signature, if one is demanded.
    #[cold]
    fn meet_requirements(
        &self,
        request: &Request<'a>,
        ballot: &Ballot<'a>,
    ) -> Result<Option<&'a [u8]>, Halt> {
        let retyped = request.requirements.retyped();
        if !retyped.is_empty() {
            let outline = Outline::of(self.intact_args(request)?.value()?, &request.secrets);
            for field in retyped {
                let cause = match ballot.typed.iter().find(|(name, _)| *name == field) {
                    Some((_, typed)) if outline.is_typed(field, request.subject.tool, typed) => continue,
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
        let signature = ballot.signature.ok_or_else(unsigned)?;
        self.check_signature(request, ballot.by, request.latest_start(), signature)?;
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

    /// Needs no signature: whoever can reach the store can already stop a request.
    pub fn reject(&mut self, id: Option<RequestId>, by: &'a str, reason: Option<&'a str>) -> Answer<'a> {
        let reason = reason.filter(|reason| !reason.is_empty());
        reason.map_or(Ok(()), |reason| check_length("reason", reason, LONGEST_REASON))?;
        self.decide(id, by, |transaction, request| {
            let rows = transaction.need_to_decide(request)?;
            transaction.vote(request, false, by, request.expires_at, reason, None);
            transaction.conclude(request, &rows, State::Rejected, request.expires_at)?;
            Ok(Outcome::Nothing)
        })
    }

    pub fn withdraw(&mut self, id: Option<RequestId>, reason: &str) -> Answer<'a> {
        check_length("reason", reason, LONGEST_REASON)?;
        let mut request = self.named(id)??;
        if request.state == State::Pending {
            self.count_waiting(&request, request.waiting_key(), Tally::remove)?;
        }
        if !request.state.has_ended() {
            self.enter(&mut request, State::Expired, self.now);
            self.entry_of("expired", &request).text("reason", reason).end();
        }
        Ok(Outcome::Nothing)
    }

    fn vote(
        &mut self,
        request: &mut Request<'a>,
        approved: bool,
        by: &'a str,
        expires_at: u64,
        note: Option<&'a str>,
        signature: Option<&'a [u8]>,
    ) -> Proof {
        let proof = request.statement(approved, by, expires_at).sign(&self.keys.current);
        request.votes.push(Vote { approved, by, cast: self.clock.now(), expires_at, note, proof, signature });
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
        let (by, note) = request.votes.last().map(|vote| (vote.by, vote.note)).unzip();
        self.entry_of(state.as_str(), request).text("by", by).text("reason", note.flatten()).end();
        Ok(())
    }

    /// The request that an approver named.
    pub fn named(&self, id: Option<RequestId>) -> Result<Result<Box<Request<'a>>, Error>, Halt> {
        Ok(match id.map_or(Ok(Found::Nothing), |id| self.request(id))? {
            Found::Nothing => Err(Error::new(Code::UnknownRequest, "no request has this id")),
            Found::Unreadable => Err(Error::new(Code::StoreCorrupt, UNREADABLE)),
            Found::Some(request) => Ok(request),
        })
    }

    /// Calls `decide` if the request still waits for a decision. It may fail only before it writes, and its
    /// error is audited.
    pub fn decide(
        &mut self,
        id: Option<RequestId>,
        by: &str,
        decide: impl FnOnce(&mut Self, &mut Request<'a>) -> Answer<'a>,
    ) -> Answer<'a> {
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

    pub fn refuse(&mut self, request: Option<&Request<'_>>, by: &str, error: Error) -> Answer<'a> {
        let entry = match request {
            Some(request) => self.entry_of("refused", request),
            None => self.entry("refused"),
        };
        entry.text("by", by).text("code", error.code.as_str()).text("reason", &*error.message).end();
        Ok(Outcome::Refused(error))
    }
}
