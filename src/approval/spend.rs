//! Spending an approval, and recording how its execution ended.

use super::block::UNREADABLE;
use super::request::{State, Vote};
use super::run::{Answer, Run};
use super::turn::{Found, Turn};
use super::{Ending, Outcome, Request, Row};
use crate::{Code, Error};

impl<'a> Turn<'_, 'a> {
    /// The request's approval, if a key of ours really signed it. The stored state alone proves nothing.
    pub fn approval<'r>(&self, request: &'r Request<'a>) -> Option<&'r Vote<'a>> {
        let vote = request.votes.last().filter(|vote| vote.approved)?;
        let expected =
            request.statement(true, vote.by, vote.expires_at).sign(self.keys.find(vote.proof.key)?);
        expected.verifies(&vote.proof).then_some(vote)
    }

    pub fn spend(&mut self, run: &Run<'a>, request: &mut Request<'a>) -> Answer<'a> {
        let in_time = request.votes.iter().all(|vote| {
            // The policy of today may have shortened the lifetime.
            let deadline = vote.expires_at.min(vote.cast.at + run.verdict.terms.approval);
            !self.clock.reached(deadline, vote.cast) && !self.clock.is_future(vote.cast)
        });
        if !in_time {
            self.expire(request);
            return self.block(run, Some(request.id), Code::Expired, request.why_expired());
        }
        let mut args = None;
        if request.order != run.checked.order {
            args = self.stored_args(request)?;
            if args.is_none() {
                return self.block(run, Some(request.id), Code::BadSignature, UNREADABLE);
            }
        }
        self.enter(request, State::Spent(Ending::Unknown), self.now);
        let started =
            self.entry_for("started", &run.proposal.subject(), Some(request.id), Some(request.fingerprint));
        started.text("lane", "confirm").text("by", request.votes.last().map(|vote| vote.by)).end();
        Ok(Outcome::Execute { approved: true, args })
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
