//! A proposed call: find the request that answers for it.

use super::block::UNREADABLE;
use super::call::Checked;
use super::request::{Flag, Ran, State};
use super::rows::Scope;
use super::transaction::{Found, Halt, Transaction};
use super::{Caller, Claim, Outcome, Proposal, Request, RequestId, RowKey};
use crate::approver::Requirements;
use crate::crypto::keys::Tag;
use crate::{Code, Lane, Token, Verdict};

pub type Answer<'a> = Result<Outcome<'a>, Halt>;

/// A proposal whose action is valid.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub proposal: &'a Proposal,
    pub checked: &'a Checked,
    pub caller: &'a Caller,
    pub verdict: &'a Verdict,
    pub scope: Scope<'a>,
}

impl<'a> Run<'a> {
    pub fn of(proposal: &'a Proposal, checked: &'a Checked) -> Self {
        let caller = &proposal.caller;
        let scope = Scope { name: caller.scope.as_deref(), shard: proposal.shard };
        Self { proposal, checked, caller, verdict: &checked.verdict, scope }
    }

    /// The request is for this action, or is an edit of it.
    fn is_behind(&self, request: &Request<'_>) -> bool {
        let digest = self.checked.digest;
        request.digest == digest || request.edit.as_ref().is_some_and(|edit| edit.original == digest)
    }

    fn is_for(&self, request: &Request<'_>) -> bool {
        self.is_behind(request) && request.subject.scope == self.scope.name
    }

    pub fn requirements(&self) -> Requirements<'a> {
        Requirements(&self.verdict.requirements)
    }
}

impl<'a> Transaction<'_, 'a> {
    pub fn run(&mut self, proposal: &'a Proposal) -> Answer<'a> {
        let checked = match &proposal.checked {
            Ok(checked) => checked,
            Err(fault) => return self.block_invalid(proposal, fault),
        };
        let run = &Run::of(proposal, checked);
        let Run { caller, verdict, .. } = run;
        if caller.dry_run {
            return self.dry_run(run);
        }
        match (verdict.ruling.lane, &caller.claim) {
            (Lane::Deny, _) => {
                let code = if verdict.unlisted { Code::UnknownTool } else { Code::Denied };
                self.block(run, None, code, &verdict.ruling.reason)
            }
            (_, Some(Claim::Malformed)) => {
                self.block(run, None, Code::MalformedToken, "the token is malformed")
            }
            (_, Some(Claim::Token(token))) => self.redeem(run, token),
            (_, Some(Claim::Awaited(id))) => self.resume_awaited(run, *id),
            (_, Some(Claim::Edited(id))) => match self.resume_edited(run, *id)? {
                Some(outcome) => Ok(outcome),
                None => self.resume_awaited(run, *id),
            },
            (Lane::Read, None) => self.start_read(run),
            (_, None) => self.find_or_open(run),
        }
    }

    pub fn only_hold(&mut self, proposal: &'a Proposal) -> Answer<'a> {
        let outcome = self.run(proposal)?;
        if matches!(outcome, Outcome::Pending(_) | Outcome::Edited { .. }) {
            return Ok(outcome);
        }
        self.writes.clear();
        self.log.abandon_change();
        self.log.next_change();
        Ok(Outcome::Nothing)
    }

    fn resume_awaited(&mut self, run: &Run<'a>, id: RequestId) -> Answer<'a> {
        match self.latest(self.request(id)?)? {
            Found::Some(request) => self.resume(run, request, false),
            Found::Unreadable => self.block(run, Some(id), Code::BadSignature, UNREADABLE),
            Found::Nothing => self.block(run, Some(id), Code::Expired, "the store no longer has the request"),
        }
    }

    fn redeem(&mut self, run: &Run<'a>, token: &Token) -> Answer<'a> {
        let found = self.keys.find(token.proof.key).map(|_| self.request(token.request)).transpose()?;
        match found {
            Some(Found::Some(request))
                if request
                    .votes
                    .iter()
                    .any(|vote| vote.proof.verifies(&token.proof) && self.is_approval(&request, vote)) =>
            {
                match request.replacement {
                    Some(next) => self.resume_awaited(run, next),
                    None => self.resume(run, request, true),
                }
            }
            Some(Found::Unreadable) => self.block(run, Some(token.request), Code::BadSignature, UNREADABLE),
            Some(Found::Nothing) => {
                self.block(run, None, Code::UnknownToken, "the token's request is not known here")
            }
            _ => self.block(run, None, Code::BadSignature, "the token's signature is not valid"),
        }
    }

    fn find_or_open(&mut self, run: &Run<'a>) -> Answer<'a> {
        let call_key = self.need_rows_of(run)?.call;
        match call_key.map(|key| self.follow(key)).transpose()? {
            Some(Found::Unreadable) => return self.block(run, None, Code::BadSignature, UNREADABLE),
            Some(Found::Some(mut request)) => {
                self.check_wait(&mut request);
                if !run.is_for(&request) || matches!(request.state, State::Spent(_)) || self.stands(&request)
                {
                    return self.resume(run, request, false);
                }
            }
            _ => {}
        }
        let mut earlier = match self.recall(run)? {
            Found::Some(request) if run.scope.name.is_some() => request,
            found => return self.open(run, !matches!(found, Found::Nothing), None),
        };
        if call_key.is_none() {
            self.check_wait(&mut earlier);
        }
        // A rejection holds for the action, so that a new call id cannot nag the approver.
        if self.stands(&earlier) && (call_key.is_none() || earlier.state == State::Rejected) {
            return self.resume(run, earlier, false);
        }
        if let Some(key) = call_key
            && run.caller.may_be_retry
            && earlier.is_orphaned()
            && !self.has_waited_out(&earlier)
        {
            return self.adopt(run, key, earlier);
        }
        if run.caller.may_be_retry
            && let Some(outcome) = self.tell_of_repeat(run, &earlier)?
        {
            return Ok(outcome);
        }
        let ran = match earlier.state {
            _ if earlier.digest != run.checked.digest => None,
            State::Spent(ending) => Some(Ran { at: earlier.started_about(), ending }),
            _ => earlier.ran,
        };
        self.open(run, true, ran)
    }

    /// A paused call that is resumed and still has to wait cannot pause again, so the model is told to repeat it.
    pub fn orphans(&self, run: &Run<'a>) -> bool {
        let Caller { may_be_retry, only_hold, claim, .. } = run.caller;
        let is_known = |key| self.row(key).is_ok_and(|row| row.version > 0);
        *may_be_retry && !only_hold && claim.is_none() && self.rows_of(run).call.is_some_and(is_known)
    }

    /// Gives an open request to the repeat of its call. A second request would let the action run twice.
    #[cold]
    fn adopt(&mut self, run: &Run<'a>, call_key: RowKey, request: Box<Request<'a>>) -> Answer<'a> {
        self.point(call_key, request.id, request.latest_start())?;
        // Being told of an edit makes no entry, and a change without one is not stored.
        if request.digest != run.checked.digest {
            self.entry_of("held", &request).end();
        }
        self.resume(run, request, false)
    }

    /// Whether a request still answers for its action, so that no new one is opened.
    fn stands(&self, request: &Request<'_>) -> bool {
        !request.state.has_ended() || (request.state == State::Rejected && self.now < request.expires_at)
    }

    /// Answers from the request that the caller has named. `verified`: its approval has been checked.
    fn resume(&mut self, run: &Run<'a>, mut request: Box<Request<'a>>, verified: bool) -> Answer<'a> {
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
        if is_edit && request.state == State::Approved && !self.is_in_time(run, &request) {
            self.expire(&mut request);
        }
        match request.state {
            State::Pending | State::Approved if is_edit => self.redirect(run, &request),
            State::Pending if request.requirements != run.requirements() => {
                self.adopt_requirements(run, &mut request);
                self.reopen(run, request)
            }
            State::Pending => {
                if self.orphans(run) && !request.is_orphaned() {
                    request.flags |= Flag::Orphaned as u8;
                    let expires_at = request.expires_at;
                    self.enter(&mut request, State::Pending, expires_at);
                }
                if run.caller.claim.is_none() {
                    self.entry_of("held", &request).end();
                }
                Ok(Outcome::Pending(request))
            }
            State::Approved
                if verified || request.votes.last().is_some_and(|vote| self.is_approval(&request, vote)) =>
            {
                self.spend(run, request)
            }
            State::Approved | State::Replaced => {
                self.block(run, id, Code::BadSignature, "the stored approval's signature is not valid")
            }
            State::Rejected => {
                let (by, note) = request.votes.last().map_or(("someone", None), |vote| (vote.by, vote.note));
                let cause = format!("{by} rejected this action: {}", note.unwrap_or("no reason given"));
                self.block(run, id, Code::Rejected, &cause)
            }
            State::Expired => self.block(run, id, Code::Expired, request.why_expired()),
            State::Spent(ending) => self.block_spent(run, &request, ending),
        }
    }

    pub fn fingerprint(&self, run: &Run<'_>) -> Tag {
        self.keys.current.fingerprint.tag(&run.checked.digest.0)
    }
}
