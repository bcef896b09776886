//! The approver's side: look at a pending request, and approve or reject it.

use super::block::UNREADABLE;
use super::call::{LONGEST_NAME, check_length};
use super::request::{State, Vote};
use super::run::Answer;
use super::turn::{Found, Turn};
use super::{Outcome, Request, RequestId};
use crate::token::Proof;
use crate::{Code, Digest, Error, Token};

const LONGEST_REASON: usize = 16 << 10;

impl<'a> Turn<'_, 'a> {
    pub fn view(&mut self, id: RequestId) -> Answer<'a> {
        self.tape(id)?;
        let Found::Some(mut request) = self.request(id)? else { return Ok(Outcome::Nothing) };
        self.check_wait(&mut request);
        let args = if request.state == State::Pending { self.stored_args(&request)? } else { None };
        Ok(args.map_or(Outcome::Nothing, |args| Outcome::Viewed { request, args }))
    }

    pub fn approve(&mut self, id: Option<RequestId>, by: &'a str, digest: Option<Digest>) -> Answer<'a> {
        self.decide(id, by, |turn, request| {
            if digest != Some(request.digest) {
                let cause = "the digest is not this request's: what was shown is another action";
                return turn.refuse(Some(request), by, Error::new(Code::DigestMismatch, cause));
            }
            let proof = turn.vote(request, true, by, turn.now + request.approval_lifetime, None);
            Ok(Outcome::Approved(Token { request: request.id, proof }))
        })
    }

    pub fn reject(&mut self, id: Option<RequestId>, by: &'a str, reason: Option<&'a str>) -> Answer<'a> {
        let reason = reason.filter(|reason| !reason.is_empty());
        reason.map_or(Ok(()), |reason| check_length("reason", reason, LONGEST_REASON))?;
        self.decide(id, by, |turn, request| {
            turn.vote(request, false, by, request.expires_at, reason);
            Ok(Outcome::Nothing)
        })
    }

    fn vote(
        &mut self,
        request: &mut Request<'a>,
        approved: bool,
        by: &'a str,
        expires_at: u64,
        note: Option<&'a str>,
    ) -> Proof {
        let proof = request.statement(approved, by, expires_at).sign(&self.keys.current);
        request.votes.push(Vote { approved, by, cast: self.clock.now(), expires_at, note, proof });
        let state = if approved { State::Approved } else { State::Rejected };
        self.enter(request, state, expires_at);
        self.entry_of(state.as_str(), request).text("by", by).text("reason", note).end();
        proof
    }

    /// Calls `decide` if the request still waits for a decision.
    fn decide(
        &mut self,
        id: Option<RequestId>,
        by: &str,
        decide: impl FnOnce(&mut Self, &mut Request<'a>) -> Answer<'a>,
    ) -> Answer<'a> {
        check_length("by", by, LONGEST_NAME)?;
        let mut request = match id.map_or(Ok(Found::Nothing), |id| self.request(id))? {
            Found::Nothing => {
                return self.refuse(None, by, Error::new(Code::UnknownRequest, "no request has this id"));
            }
            Found::Unreadable => return self.refuse(None, by, Error::new(Code::StoreCorrupt, UNREADABLE)),
            Found::Some(request) => request,
        };
        self.check_wait(&mut request);
        let error = match request.state {
            State::Pending => return decide(self, &mut request),
            State::Expired => Error::new(Code::Expired, "the request has expired"),
            state => Error::new(
                Code::NotPending,
                format!("the request is no longer pending: it is {}", state.as_str()),
            ),
        };
        self.refuse(Some(&request), by, error)
    }

    fn refuse(&mut self, request: Option<&Request<'_>>, by: &str, error: Error) -> Answer<'a> {
        let entry = match request {
            Some(request) => self.entry_of("refused", request),
            None => self.entry("refused"),
        };
        entry.text("by", by).text("code", error.code.as_str()).text("reason", &*error.message).end();
        Ok(Outcome::Refused(error))
    }
}
