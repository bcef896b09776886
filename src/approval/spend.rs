//! Spending an approval.

use super::block::UNREADABLE;
use super::open::{held, permit};
use super::request::{State, Vote};
use super::run::{Decided, Run};
use super::tally::Tally;
use super::transaction::Transaction;
use super::{Request, RowKey};
use crate::approver::is_same_person;
use crate::protocol::Ending;
use crate::{Code, Lane};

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
        let is_live = |vote: &Vote<'_>| {
            !self.clock.reached(vote.expires_at, vote.cast) && !self.clock.is_future(vote.cast)
        };
        request.votes.last().is_some_and(|last| !self.clock.reached(last.cast.at + lifetime, last.cast))
            && request.votes.iter().all(is_live)
    }

    /// Holds the request to this gate's policy, and drops the votes that do not count under it.
    pub fn adopt_requirements(&self, run: &Run<'a>, request: &mut Request<'a>) {
        let typed = std::mem::replace(&mut request.requirements, run.requirements()).retyped();
        let was_typed = request.requirements.retyped().iter().all(|field| typed.contains(field));
        let mut votes = std::mem::take(&mut request.votes);
        votes.retain(|vote| {
            let is_signed =
                |signature| self.check_signature(request, vote.by, vote.expires_at, signature).is_ok();
            let is_requester = is_same_person(vote.by, run.call.options.requester.as_deref());
            was_typed
                && (!request.requirements.need_signatures()
                    || (!is_requester && vote.signature.as_deref().is_some_and(is_signed)))
        });
        request.votes = votes;
    }

    /// Puts a request before its approvers again, with what is now demanded of them.
    pub fn reopen(&mut self, run: &Run<'a>, mut request: Box<Request<'a>>) -> Decided {
        let ruling = &run.verdict.ruling;
        let expires_at = request.expires_at;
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
        request.rule = &ruling.rule;
        request.reason = match ruling.lane {
            Lane::Confirm => (&*ruling.reason).into(),
            _ => "the policy now demands more of its approvers".into(),
        };
        self.enter(&mut request, State::Pending, expires_at);
        self.record(
            request.entry(self.now, "reopened").text("rule", request.rule).text("reason", &*request.reason),
        );
        Ok(held(&request, true))
    }

    pub fn spend(&mut self, run: &Run<'a>, mut request: Box<Request<'a>>) -> Decided {
        if self.row(RowKey::request(request.id))?.doubted {
            return self.doubt(run, &mut request);
        }
        if !self.is_in_time(run, &request) {
            self.expire(&mut request);
            return self.block_expired(run, &mut request);
        }
        if !run.verdict.requirements.is_empty() {
            self.adopt_requirements(run, &mut request);
            if request.votes.is_empty() || request.remaining() > 0 {
                return self.reopen(run, request);
            }
            // The vote that was last may be among those that no longer count.
            if !self.is_in_time(run, &request) {
                self.expire(&mut request);
                return self.block_expired(run, &mut request);
            }
        }
        self.start_approved(run, &mut request)
    }

    /// Lets a suspended execution go on, if today's policy would have let it start.
    pub fn go_on(&mut self, run: &Run<'a>, mut request: Box<Request<'a>>) -> Decided {
        if self.row(RowKey::request(request.id))?.doubted {
            return self.doubt(run, &mut request);
        }
        let was_approved = !request.votes.is_empty();
        // What had to be typed was checked when it first started.
        request.requirements = run.requirements();
        self.adopt_requirements(run, &mut request);
        let is_short = request.votes.is_empty() || request.remaining() > 0;
        if is_short && (was_approved || run.lane() == Lane::Confirm) {
            self.expire(&mut request);
            return self.block(
                run,
                Some(request.id),
                Code::Expired,
                "the policy now demands more than when it started",
            );
        }
        self.start_approved(run, &mut request)
    }

    fn start_approved(&mut self, run: &Run<'a>, request: &mut Request<'a>) -> Decided {
        let mut args_json = None;
        if request.order != run.checked.order {
            args_json = self.stored_json(request)?;
            if args_json.is_none() {
                return self.block(run, Some(request.id), Code::BadSignature, UNREADABLE);
            }
        }
        request.suspended_until = None;
        self.enter(request, State::Spent(Ending::Unknown), self.now);
        let approvers: Vec<_> = request.votes.iter().map(|vote| vote.by).collect();
        let lane = if approvers.is_empty() { Lane::Allow } else { Lane::Confirm };
        let by = Some(approvers.join(", ")).filter(|by| !by.is_empty());
        let entry = run.subject().entry(self.now, "started", Some(request.id), Some(request.fingerprint));
        self.record(entry.text("lane", lane.as_str()).text("by", by.as_deref()));
        Ok(permit(request, lane, args_json))
    }

    /// The write that spent this approval may be among those that the store has lost.
    fn doubt(&mut self, run: &Run<'a>, request: &mut Request<'a>) -> Decided {
        self.enter(request, State::Spent(Ending::Unknown), self.now);
        let cause = "the store restarted or failed over after the approval, so this action may have run";
        self.record(request.entry(self.now, "doubted").text("reason", cause));
        self.block_used(run, request.id, cause, Ending::Unknown)
    }
}
