//! A proposed call, and the answer that its request gives.

use super::block::UNREADABLE;
use super::job::{Checked, Claim, Proposal};
use super::open::held;
use super::request::{Flag, State};
use super::rows::Scope;
use super::transaction::{Change, Found, Halt, Transaction};
use super::{Request, RequestId, RowKey, Subject};
use crate::approver::Requirements;
use crate::crypto::keys::Tag;
use crate::crypto::token::Token;
use crate::protocol::{Answer, RunCall};
use crate::{Code, Lane, Verdict};

pub type Decided = Result<Answer, Halt>;

/// A proposal whose action is valid.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub call: &'a RunCall,
    pub proposal: &'a Proposal,
    pub checked: &'a Checked,
    pub verdict: &'a Verdict,
    pub scope: Scope<'a>,
}

impl RunCall {
    pub(super) fn subject<'a>(&'a self, destination: Option<&'a str>) -> Subject<'a> {
        Subject {
            tool: &self.tool,
            destination,
            scope: self.options.scope.as_deref(),
            call_id: self.options.call_id.as_deref(),
            requester: self.options.requester.as_deref(),
        }
    }
}

impl<'a> Run<'a> {
    pub fn of(call: &'a RunCall, proposal: &'a Proposal, checked: &'a Checked) -> Self {
        let scope = Scope { name: call.options.scope.as_deref(), shard: proposal.shard };
        Self { call, proposal, checked, verdict: &checked.verdict, scope }
    }

    pub fn lane(&self) -> Lane {
        self.verdict.ruling.lane
    }

    pub fn may_be_retry(&self) -> bool {
        self.call.options.may_be_retry == Some(true)
    }

    pub fn subject(&self) -> Subject<'a> {
        self.call.subject(self.verdict.destination.as_deref())
    }

    /// The request is for this action, or is an edit of it.
    fn is_behind(&self, request: &Request<'_>) -> bool {
        let digest = self.checked.digest;
        request.digest == digest || request.edit.as_ref().is_some_and(|edit| edit.original == digest)
    }

    pub fn is_for(&self, request: &Request<'_>) -> bool {
        self.is_behind(request) && request.subject.scope == self.scope.name
    }

    pub fn requirements(&self) -> Requirements<'a> {
        Requirements(&self.verdict.requirements)
    }
}

impl<'a> Transaction<'_, 'a> {
    pub fn run(&mut self, call: &'a RunCall, proposal: &'a Proposal) -> Decided {
        let answer = match &proposal.checked {
            Ok(checked) => self.run_checked(&Run::of(call, proposal, checked)),
            Err(fault) => self.block_invalid(call, fault),
        }?;
        if call.only_hold && !matches!(answer, Answer::Pending(_) | Answer::ParseEdit { .. }) {
            self.change = Change::default();
            return Ok(Answer::Nothing);
        }
        Ok(answer)
    }

    fn run_checked(&mut self, run: &Run<'a>) -> Decided {
        let verdict = run.verdict;
        if run.call.options.dry_run == Some(true) {
            return self.dry_run(run);
        }
        if run.lane() == Lane::Deny {
            let code = if verdict.unlisted { Code::UnknownTool } else { Code::Denied };
            return self.block(run, None, code, &verdict.ruling.reason);
        }
        match &run.proposal.claim {
            Some(Claim::Malformed) => self.block(run, None, Code::MalformedToken, "the token is malformed"),
            Some(Claim::Token(token)) => self.redeem(run, token),
            Some(Claim::Awaited(id)) => self.resume_awaited(run, *id),
            Some(Claim::Edited(id)) => {
                self.resume_edited(run, *id)?.map_or_else(|| self.resume_awaited(run, *id), Ok)
            }
            None => self.find_or_open(run),
        }
    }

    /// Asks in one round trip for a request that the call has named and for what could overrule it.
    fn need_claimed(&self, run: &Run<'a>, id: RequestId) -> Result<(), Halt> {
        let rejections = self.rows_of(run).rejections.iter().filter(|_| id.0[0] == run.scope.shard);
        self.need(rejections.copied().chain([RowKey::request(id)]))
    }

    fn resume_awaited(&mut self, run: &Run<'a>, id: RequestId) -> Decided {
        self.need_claimed(run, id)?;
        match self.latest(self.request(id)?)? {
            Found::Some(request) => self.resume(run, request, false),
            Found::Unreadable => self.block(run, Some(id), Code::BadSignature, UNREADABLE),
            Found::Nothing => self.block(run, Some(id), Code::Expired, "the store no longer has the request"),
        }
    }

    fn redeem(&mut self, run: &Run<'a>, token: &Token) -> Decided {
        let forged = "the token's signature is not valid";
        if self.keys.find(token.proof.key).is_none() {
            return self.block(run, None, Code::BadSignature, forged);
        }
        self.need_claimed(run, token.request)?;
        let request = match self.request(token.request)? {
            Found::Some(request) => request,
            Found::Unreadable => return self.block(run, Some(token.request), Code::BadSignature, UNREADABLE),
            Found::Nothing => {
                return self.block(run, None, Code::UnknownToken, "the token's request is not known here");
            }
        };
        if !request
            .votes
            .iter()
            .any(|vote| vote.proof.verifies(&token.proof) && self.is_approval(&request, vote))
        {
            return self.block(run, None, Code::BadSignature, forged);
        }
        match request.replacement {
            Some(next) => self.resume_awaited(run, next),
            None => self.resume(run, request, true),
        }
    }

    /// Answers from the request that the caller has named. `is_verified`: its approval has been checked.
    pub fn resume(&mut self, run: &Run<'a>, mut request: Box<Request<'a>>, is_verified: bool) -> Decided {
        let id = Some(request.id);
        if !run.is_behind(&request) {
            return self.block(
                run,
                id,
                Code::ActionMismatch,
                "this is not the action that was put up for approval",
            );
        }
        if request.subject.scope != run.scope.name {
            return self.block(run, id, Code::ActionMismatch, "the approval is for another scope");
        }
        self.check_wait(&mut request);
        let is_edit = request.digest != run.checked.digest;
        // A lapsed edit's arguments may have been dropped, which must not pass for tampering.
        let is_late = match request.state {
            State::Approved => is_edit && !self.is_in_time(run, &request),
            State::Suspended => self.has_lapsed(&request),
            _ => false,
        };
        if is_late {
            self.expire(&mut request);
        }
        // Of two decisions on one action, the later one holds.
        if !is_edit
            && !matches!(request.state, State::Spent(_) | State::Rejected)
            && let Some(rejected) = self.standing_rejection(run)?
            && request.overrides != Some(rejected.id)
        {
            self.end_early(&mut request, "the same action was rejected in another request")?;
            return self.block_rejected(run, &rejected);
        }
        let is_proved =
            || is_verified || request.votes.last().is_some_and(|vote| self.is_approval(&request, vote));
        match request.state {
            State::Pending | State::Approved | State::Suspended if is_edit => self.redirect(run, &request),
            State::Pending => self.keep_waiting(run, request),
            State::Approved if is_proved() => self.spend(run, request),
            State::Suspended if request.votes.is_empty() || is_proved() => self.go_on(run, request),
            State::Approved | State::Suspended | State::Replaced => {
                self.block(run, id, Code::BadSignature, "the stored approval's signature is not valid")
            }
            State::Rejected => self.block_rejected(run, &request),
            State::Expired => self.block_expired(run, &mut request),
            State::Spent(ending) => self.block_spent(run, &request, ending),
        }
    }

    fn keep_waiting(&mut self, run: &Run<'a>, mut request: Box<Request<'a>>) -> Decided {
        if !request.requirements.ask_the_same_as(run.requirements()) {
            self.adopt_requirements(run, &mut request);
            return self.reopen(run, request);
        }
        if self.orphans(run) && self.rows_of(run).call.is_some() && !request.has(Flag::Orphaned) {
            request.flags |= Flag::Orphaned as u8;
            let expires_at = request.expires_at;
            self.enter(&mut request, State::Pending, expires_at);
        }
        if run.proposal.claim.is_none() {
            self.record(request.entry(self.now, "held"));
        }
        Ok(held(&request, false))
    }

    pub fn fingerprint(&self, run: &Run<'_>) -> Tag {
        self.keys.current.fingerprint.tag(&run.checked.digest.0)
    }
}
