//! A call that names no approval: finding the request that answers for it, by its call id or its action.

use super::block::UNREADABLE;
use super::request::{Flag, Ran, State};
use super::rows::CallRows;
use super::run::{Decided, Run};
use super::transaction::{Found, FoundRequest, Halt, Transaction};
use super::{Request, RequestId, RowKey};
use crate::protocol::Answer;
use crate::{Code, Lane};

impl<'a> Transaction<'_, 'a> {
    pub fn rows_of(&self, run: &Run<'a>) -> &'a CallRows {
        let Run { scope, call, checked, proposal, .. } = *run;
        proposal.rows.get_or_init(|| {
            let is_allowed = run.lane() == Lane::Allow;
            // Calls with no scope share one memory of allowed actions, or their cap would not hold.
            let ring = self.keys.iter().filter(|_| scope.name.is_some() || is_allowed);
            let is_counted = run.lane() == Lane::Confirm && self.policy.max_pending(scope.name).is_some();
            CallRows {
                call: scope.name.and(call.options.call_id.as_deref()).map(|call_id| scope.call(call_id)),
                actions: ring.map(|key| scope.action(key, checked.digest)).collect(),
                rejections: self.rejection_keys(scope, checked.digest),
                quota: is_allowed.then(|| scope.quota(&call.tool)),
                waiting: is_counted.then(|| scope.waiting()),
            }
        })
    }

    /// Asks at once for the rows that a call begins with.
    pub fn need_rows_of(&self, run: &Run<'a>) -> Result<&'a CallRows, Halt> {
        let rows = self.rows_of(run);
        let pointers = rows.call.iter().chain(&rows.actions).chain(&rows.rejections);
        self.need(pointers.chain(&rows.quota).chain(&rows.waiting).copied()).map(|()| rows)
    }

    /// The latest request for this action in this scope, under any key of the ring.
    pub fn recall(&self, run: &Run<'a>) -> FoundRequest<'a> {
        self.rows_of(run).actions.iter().try_fold(Found::<Box<Request<'a>>>::Nothing, |latest, key| {
            Ok(match (latest, self.follow(*key)?) {
                (Found::Some(a), Found::Some(b)) => {
                    Found::Some(if b.created.at > a.created.at { b } else { a })
                }
                (kept @ Found::Some(_), _) | (kept, Found::Nothing) | (_, kept) => kept,
            })
        })
    }

    pub fn find_or_open(&mut self, run: &Run<'a>) -> Decided {
        let call_key = self.need_rows_of(run)?.call;
        let mut has_lapsed = false;
        match call_key.map(|key| self.request_of_call(run, key)).transpose()? {
            Some(Found::Unreadable) => return self.block(run, None, Code::BadSignature, UNREADABLE),
            // A caller that has heard of the expiry may ask again under the same id. A framework never means to:
            // there the same id is the same call, resumed once more.
            Some(Found::Some(request)) if request.was_told_expired && !run.may_be_retry() => {
                has_lapsed = true
            }
            Some(Found::Some(request)) => return self.resume(run, request, false),
            _ => {}
        }
        if let Some(rejected) = self.standing_rejection(run)? {
            return self.block_rejected(run, &rejected);
        }
        let earlier = match self.recall(run)? {
            Found::Some(request) if run.scope.name.is_some() || request.state == State::Suspended => request,
            found => {
                return self.open(
                    run,
                    Precedent { is_repeat: !matches!(found, Found::Nothing), has_lapsed, ran: None },
                );
            }
        };
        self.answer_from_earlier(run, earlier, has_lapsed)
    }

    /// Providers reuse call ids. So once a call has ended, another action under its id is a new call.
    fn request_of_call(&mut self, run: &Run<'a>, key: RowKey) -> FoundRequest<'a> {
        let mut latest = match self.follow(key)? {
            Found::Some(request) if !run.is_for(&request) => request,
            found => return Ok(found),
        };
        let is_open = !latest.state.has_ended() && !self.has_lapsed(&latest);
        // A read of another tool cannot be the open call with changed arguments.
        if is_open && (run.lane() != Lane::Read || latest.subject.tool == run.call.tool) {
            return Ok(Found::Some(latest));
        }
        if !is_open && !latest.state.has_ended() {
            self.expire(&mut latest);
        }
        let call_id = run.call.options.call_id.as_deref().unwrap_or_default();
        let keys: Vec<_> =
            self.keys.iter().map(|key| run.scope.earlier_call(key, call_id, run.checked.digest)).collect();
        self.need(keys.iter().copied())?;
        for key in keys {
            if let found @ (Found::Some(_) | Found::Unreadable) = self.follow(key)? {
                return Ok(found);
            }
        }
        Ok(Found::Nothing)
    }

    /// Gives the call id to a request. The action that had it before stays known, or its retry would run again.
    pub fn point_call_at(&mut self, run: &Run<'a>, id: RequestId, until: u64) -> Result<(), Halt> {
        let Some((key, call_id)) = self.rows_of(run).call.zip(run.call.options.call_id.as_deref()) else {
            return Ok(());
        };
        if let Found::Some(earlier) = self.follow(key)?
            && !run.is_for(&earlier)
        {
            let digest = earlier.edit.as_ref().map_or(earlier.digest, |edit| edit.original);
            let kept_until = earlier.keep_until.saturating_sub(self.policy.remember).max(self.now);
            self.point(run.scope.earlier_call(&self.keys.current, call_id, digest), earlier.id, kept_until)?;
        }
        self.point(key, id, until)
    }

    /// `earlier` is the latest request for the action in its scope, and is not that of this call's id.
    fn answer_from_earlier(
        &mut self,
        run: &Run<'a>,
        mut earlier: Box<Request<'a>>,
        has_lapsed: bool,
    ) -> Decided {
        let has_call_id = self.rows_of(run).call.is_some();
        if self.is_standing_rejection(run, &earlier) {
            return self.block_rejected(run, &earlier);
        }
        if !has_call_id {
            self.check_wait(&mut earlier);
            // A call that the policy would let through was held for a reason, so it does not run unasked at once.
            let must_be_told =
                earlier.state == State::Expired && !earlier.was_told_expired && run.lane() < Lane::Confirm;
            if !earlier.state.has_ended() || must_be_told {
                return self.resume(run, earlier, false);
            }
        } else if run.may_be_retry() && earlier.has(Flag::Orphaned) && !self.has_waited_out(&earlier) {
            return self.adopt(run, earlier);
        }
        if run.may_be_retry()
            && run.lane() != Lane::Read
            && let Some(answer) = self.tell_of_repeat(run, &earlier)?
        {
            return Ok(answer);
        }
        let ran = match earlier.state {
            _ if earlier.digest != run.checked.digest => None,
            State::Spent(ending) => Some(Ran { at: earlier.decided_at(), ending }),
            _ => earlier.ran,
        };
        self.open(run, Precedent { is_repeat: true, has_lapsed, ran })
    }

    /// A paused call that is resumed and still has to wait cannot pause again, so the model is told to repeat it.
    pub fn orphans(&self, run: &Run<'a>) -> bool {
        run.may_be_retry() && !run.call.only_hold && run.proposal.claim.is_none()
    }

    /// Gives an open request to the repeat of its call. A second request would let the action run twice.
    fn adopt(&mut self, run: &Run<'a>, request: Box<Request<'a>>) -> Decided {
        self.point_call_at(run, request.id, request.latest_start())?;
        self.resume(run, request, false)
    }

    /// Answers the first repeat of an action that has just run, under a call id of its own. The next one opens a
    /// request, since by then the model knows.
    fn tell_of_repeat(&mut self, run: &Run<'a>, earlier: &Request<'a>) -> Result<Option<Answer>, Halt> {
        let (State::Spent(ending), Some(&key)) = (earlier.state, self.rows_of(run).actions.first()) else {
            return Ok(None);
        };
        let was_told = matches!(
            self.row(key)?.decode(|mut fields| fields.bits::<16>().and(fields.byte())),
            Found::Some(_)
        );
        let is_old = earlier.decided_at() + run.verdict.terms.request <= self.now;
        if was_told || is_old || (run.lane() == Lane::Allow && run.verdict.terms.repeatable) {
            return Ok(None);
        }
        self.replace(key, earlier.keep_until, |out| _ = out.bytes(earlier.id.0).bytes([1]))?;
        self.point_call_at(run, earlier.id, self.now)?;
        let mut answer = self.block_spent(run, earlier, ending)?;
        if let Answer::Blocked(refusal) = &mut answer {
            refusal.reason.push_str(" If they do, call again, and a person will be asked.");
        }
        Ok(Some(answer))
    }
}

/// What a scope remembers of an action that has no request now.
#[derive(Clone, Copy)]
pub struct Precedent {
    /// It was run or requested before.
    pub is_repeat: bool,
    /// This very call was held, and its request expired.
    pub has_lapsed: bool,
    pub ran: Option<Ran>,
}
