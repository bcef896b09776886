//! Spending an approval, and recording how its execution ended.

use std::borrow::Cow;

use super::block::UNREADABLE;
use super::call::{LONGEST_NAME, check_length};
use super::decide::LONGEST_REASON;
use super::request::{State, Vote};
use super::run::{Answer, Run};
use super::tally::Tally;
use super::transaction::{Found, Transaction};
use super::{Ending, Outcome, Request, RequestId, Row, RowKey};
use crate::approver::is_same_person;
use crate::{Code, Error, Lane};

impl<'a> Transaction<'_, 'a> {
    /// Whether a key of ours really vouches for the vote. The stored state alone proves nothing.
    pub fn is_approval(&self, request: &Request<'_>, vote: &Vote<'_>) -> bool {
        let key = self.keys.find(vote.proof.key).filter(|_| vote.approved);
        key.is_some_and(|key| {
            request.statement(true, vote.by, vote.expires_at).sign(key).verifies(&vote.proof)
        })
    }

    /// The lifetime runs from the vote that completed the approval. Today's policy may have shortened it.
    pub fn is_in_time(&self, run: &Run<'_>, request: &Request<'_>) -> bool {
        let lifetime = request.approval_lifetime.min(run.verdict.terms.approval);
        request.votes.last().is_some_and(|last| !self.clock.reached(last.cast.at + lifetime, last.cast))
            && (request.votes.iter()).all(|vote| {
                !self.clock.reached(vote.expires_at, vote.cast) && !self.clock.is_future(vote.cast)
            })
    }

    /// Holds the request to this gate's policy, and drops the votes that do not count under it.
    #[cold]
    pub fn adopt_requirements(&self, run: &Run<'a>, request: &mut Request<'a>) {
        let typed = std::mem::replace(&mut request.requirements, run.requirements()).retyped();
        let was_typed = request.requirements.retyped().iter().all(|field| typed.contains(field));
        let mut votes = std::mem::take(&mut request.votes);
        votes.retain(|vote| {
            let is_signed =
                |signature| self.check_signature(request, vote.by, vote.expires_at, signature).is_ok();
            let is_requester = is_same_person(vote.by, run.caller.requester.as_deref());
            was_typed
                && (!request.requirements.need_signatures()
                    || (!is_requester && vote.signature.is_some_and(is_signed)))
        });
        request.votes = votes;
    }

    /// Puts a request before its approvers again, with what is now demanded of them.
    #[cold]
    pub fn reopen(&mut self, run: &Run<'a>, mut request: Box<Request<'a>>) -> Answer<'a> {
        let (ruling, expires_at) = (&run.verdict.ruling, request.expires_at);
        if self.clock.reached(expires_at, request.created) {
            self.expire(&mut request);
            return self.block(
                run,
                Some(request.id),
                Code::Expired,
                "the policy demands more, and time has run out",
            );
        }
        if request.state == State::Approved {
            self.count_waiting(&request, request.waiting_key(), Tally::add)?;
        }
        (request.rule, request.is_news) = (&ruling.rule, true);
        request.reason = match ruling.lane {
            Lane::Confirm => (&*ruling.reason).into(),
            _ => "the policy now demands more of its approvers".into(),
        };
        self.enter(&mut request, State::Pending, expires_at);
        self.entry_of("reopened", &request).text("rule", request.rule).text("reason", &*request.reason).end();
        Ok(Outcome::Pending(request))
    }

    pub fn spend(&mut self, run: &Run<'a>, mut request: Box<Request<'a>>) -> Answer<'a> {
        if self.row(RowKey::request(request.id))?.doubted {
            return self.doubt(run, &mut request);
        }
        if !run.verdict.requirements.is_empty() && self.is_in_time(run, &request) {
            self.adopt_requirements(run, &mut request);
            if request.votes.is_empty() || request.remaining() > 0 {
                return self.reopen(run, request);
            }
        }
        let request = &mut request;
        if !self.is_in_time(run, request) {
            self.expire(request);
            return self.block(run, Some(request.id), Code::Expired, request.why_expired());
        }
        let mut args = None;
        if request.order != run.checked.order {
            args = self.stored_json(request)?;
            if args.is_none() {
                return self.block(run, Some(request.id), Code::BadSignature, UNREADABLE);
            }
        }
        self.enter(request, State::Spent(Ending::Unknown), self.now);
        let started =
            self.entry_for("started", &run.proposal.subject(), Some(request.id), Some(request.fingerprint));
        let by = match &*request.votes {
            [only] => Cow::from(only.by),
            votes => votes.iter().map(|vote| vote.by).collect::<Vec<_>>().join(", ").into(),
        };
        started.text("lane", "confirm").text("by", &*by).end();
        Ok(Outcome::Execute { approved: true, args })
    }

    /// The write that spent this approval may be among those that the store has lost.
    #[cold]
    fn doubt(&mut self, run: &Run<'a>, request: &mut Request<'a>) -> Answer<'a> {
        self.enter(request, State::Spent(Ending::Unknown), self.now);
        let cause = "the store restarted or failed over after the approval, so this action may have run";
        self.entry_of("doubted", request).text("reason", cause).end();
        self.block_used(run, request.id, cause, Ending::Unknown)
    }

    /// Whatever the operator says, the approval stays spent.
    pub fn resolve(
        &mut self,
        id: Option<RequestId>,
        by: &'a str,
        ending: Ending,
        note: Option<&'a str>,
    ) -> Answer<'a> {
        let note = note.filter(|note| !note.is_empty());
        check_length("by", by, LONGEST_NAME)?;
        note.map_or(Ok(()), |note| check_length("note", note, LONGEST_REASON))?;
        let mut request = match self.named(id)? {
            Ok(request) if request.state == State::Spent(Ending::Unknown) => request,
            Ok(request) => {
                let state = if let State::Spent(known) = request.state {
                    known.as_str()
                } else {
                    request.state.as_str()
                };
                let error = Error::new(
                    Code::NotUnknown,
                    format!("the request's outcome is not unknown: it is {state}"),
                );
                return self.refuse(Some(&request), by, error);
            }
            Err(error) => return self.refuse(None, by, error),
        };
        self.enter(&mut request, State::Spent(ending), self.now);
        self.entry_of("resolved", &request)
            .text("outcome", ending.as_str())
            .text("by", by)
            .text("reason", note)
            .end();
        Ok(Outcome::Nothing)
    }

    pub fn finish(&mut self, ticket: &Row<'_>, error: Option<&str>) -> Answer<'a> {
        let mut request = match ticket
            .decode(|fields| Request::decode(ticket.key.name, ticket.version, fields))
        {
            Found::Some(request) if request.state == State::Spent(Ending::Unknown) => request,
            _ => {
                return Err(
                    Error::new(Code::InvalidOption, "this is not the ticket of a started action").into()
                );
            }
        };
        let ending = if error.is_some() { Ending::Failed } else { Ending::Done };
        if ticket.version > 0 {
            self.enter(&mut request, State::Spent(ending), self.now);
        }
        self.entry_of("finished", &request).text("outcome", ending.as_str()).text("error", error).end();
        Ok(Outcome::Nothing)
    }
}
