//! A call that has no request yet: a read, an allowed side effect, or one to hold for approval.

use super::request::{Flag, Ran, State};
use super::rows::{CallRows, FORMAT};
use super::run::{Answer, Run};
use super::tally::Tally;
use super::transaction::{Found, FoundRequest, Halt, Transaction};
use super::{Ending, Outcome, Request, RequestId, RowKey};
use crate::approver::Requirements;
use crate::audit::Entry;
use crate::fields::FieldWriter;
use crate::policy::HOUR;
use crate::{Lane, Ruling};

const LONGEST_PURPOSE: usize = 1000;

fn end_with_ruling(entry: Entry<'_>, lane: Lane, rule: &str, reason: &str) {
    entry.text("lane", lane.as_str()).text("rule", rule).text("reason", reason).end();
}

impl Run<'_> {
    fn is_allowed(&self) -> bool {
        self.verdict.ruling.lane == Lane::Allow
    }
}

impl<'a> Transaction<'_, 'a> {
    pub fn rows_of(&self, run: &Run<'a>) -> &'a CallRows {
        let Run { scope, caller, checked, proposal, .. } = *run;
        proposal.rows.get_or_init(|| {
            // Calls with no scope share one memory of allowed actions, or their cap would not hold.
            let ring = self.keys.iter().filter(|_| scope.name.is_some() || run.is_allowed());
            CallRows {
                call: scope.name.and(caller.call_id.as_deref()).map(|call_id| scope.call(call_id)),
                actions: ring.map(|key| scope.action(key, checked.digest)).collect(),
                quota: run.is_allowed().then(|| scope.quota(&proposal.tool)),
                waiting: (!run.is_allowed() && self.policy.max_pending(scope.name).is_some())
                    .then(|| scope.waiting()),
            }
        })
    }

    /// The rows that [`Self::recall`] and [`Self::open`] begin with.
    pub fn need_rows_of(&self, run: &Run<'a>) -> Result<&'a CallRows, Halt> {
        let rows = self.rows_of(run);
        let tally = rows.quota.as_ref().or(rows.waiting.as_ref());
        self.need(rows.call.iter().chain(&rows.actions).chain(tally).copied()).map(|()| rows)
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

    /// The quota of an allowed call, or why the call needs approval after all.
    fn allowance(&self, run: &Run<'_>, key: RowKey, repeated: bool) -> Result<Result<Tally, String>, Halt> {
        let terms = run.verdict.terms;
        let quota = match self.row(key)?.decode(|fields| Tally::decode(fields, self.now.saturating_sub(HOUR)))
        {
            _ if repeated && !terms.repeatable => {
                return Ok(Err("this same action was already run or requested".into()));
            }
            Found::Unreadable => return Ok(Err("the count of allowed calls cannot be read".into())),
            Found::Nothing => Tally::default(),
            Found::Some(quota) => quota,
        };
        if quota.total() < terms.max_per_hour.into() {
            return Ok(Ok(quota));
        }
        Ok(Err(format!("the policy allows only {} such calls an hour", terms.max_per_hour)))
    }

    pub fn new_request(&mut self, run: &Run<'a>) -> Result<Box<Request<'a>>, Halt> {
        let mut id = RequestId::ZERO;
        (self.random)(&mut id.0)?;
        id.0[0] = run.scope.shard;
        Ok(Box::new(Request {
            id,
            version: 0,
            state: State::Spent(Ending::Unknown),
            digest: run.checked.digest,
            order: run.checked.order,
            fingerprint: self.fingerprint(run),
            subject: run.proposal.subject(),
            rule: &run.verdict.ruling.rule,
            reason: (&*run.verdict.ruling.reason).into(),
            created: self.clock.now(),
            expires_at: self.now + run.verdict.terms.request,
            approval_lifetime: run.verdict.terms.approval,
            keep_until: self.now,
            votes: Vec::new(),
            purpose: None,
            is_news: false,
            secrets: Vec::new(),
            requirements: Requirements::default(),
            ran: None,
            edit: None,
            replacement: None,
            flags: 0,
        }))
    }

    fn point_at(&mut self, run: &Run<'a>, id: RequestId, until: u64) -> Result<(), Halt> {
        let rows = self.rows_of(run);
        rows.call.iter().chain(rows.actions.first()).try_for_each(|key| self.point(*key, id, until))
    }

    /// Answers the first repeat of an action that has just run, under a call id of its own. The next one opens a
    /// request, since by then the model knows.
    #[cold]
    pub fn tell_of_repeat(
        &mut self,
        run: &Run<'a>,
        earlier: &Request<'a>,
    ) -> Result<Option<Outcome<'a>>, Halt> {
        let rows = self.rows_of(run);
        let (State::Spent(ending), Some(&key)) = (earlier.state, rows.actions.first()) else {
            return Ok(None);
        };
        let was_told = matches!(
            self.row(key)?.decode(|mut fields| fields.bits::<16>().and(fields.byte())),
            Found::Some(_)
        );
        let is_old = earlier.started_about() + run.verdict.terms.request <= self.now;
        if was_told || is_old || (run.is_allowed() && run.verdict.terms.repeatable) {
            return Ok(None);
        }
        self.replace(key, earlier.keep_until, |out| _ = out.bytes(earlier.id.0).bytes([1]))?;
        rows.call.map(|key| self.point(key, earlier.id, self.now)).transpose()?;
        let mut outcome = self.block_spent(run, earlier, ending)?;
        if let Outcome::Blocked { reason, .. } = &mut outcome {
            reason.push_str(" If they do, call again, and a person will be asked.");
        }
        Ok(Some(outcome))
    }

    pub fn start_read(&mut self, run: &Run<'a>) -> Answer<'a> {
        let request = self.new_request(run)?;
        end_with_ruling(self.entry_of("started", &request), Lane::Read, request.rule, &request.reason);
        let mut ticket = vec![FORMAT];
        request.encode(&mut FieldWriter(&mut ticket));
        Ok(Outcome::Read { id: request.id, ticket })
    }

    /// `repeated`: the same action is remembered in the scope.
    pub fn open(&mut self, run: &Run<'a>, repeated: bool, ran: Option<Ran>) -> Answer<'a> {
        let rows = self.rows_of(run);
        let allowance = rows.quota.map(|key| self.allowance(run, key, repeated)).transpose()?;
        let mut request = self.new_request(run)?;
        match allowance.zip(rows.quota) {
            Some((Ok(mut quota), key)) => {
                quota.add(self.now);
                self.replace(key, self.now + HOUR, |out| quota.encode(out))?;
                self.point_at(run, request.id, self.now)?;
                self.enter(&mut request, State::Spent(Ending::Unknown), self.now);
                end_with_ruling(
                    self.entry_of("started", &request),
                    Lane::Allow,
                    request.rule,
                    &request.reason,
                );
                return Ok(Outcome::Execute { approved: false, args: None });
            }
            Some((Err(reason), _)) => request.reason = reason.into(),
            None => {}
        }
        if let Some(most) = self.policy.max_pending(run.scope.name) {
            let key = rows.waiting.unwrap_or_else(|| run.scope.waiting());
            if self.waiting(key)?.total() >= most.into() {
                return self.block_flood(run, most);
            }
            request.flags |= Flag::Counted as u8;
            self.count_waiting(&request, Some(key), Tally::add)?;
        }
        if run.caller.is_fetch || run.caller.is_fixed {
            request.flags |= Flag::Fixed as u8;
        }
        if self.orphans(run) {
            request.flags |= Flag::Orphaned as u8;
        }
        // A model writes it, so a long one is cut and not refused.
        let purpose = run.caller.purpose.as_deref();
        request.purpose = purpose.and_then(|text| {
            text.char_indices().nth(LONGEST_PURPOSE).map_or(purpose, |(end, _)| text.get(..end))
        });
        request.secrets = run.caller.secrets.iter().map(String::as_str).collect();
        (request.requirements, request.ran) = (run.requirements(), ran);
        self.point_at(run, request.id, request.latest_start())?;
        self.hold(request)
    }

    pub fn hold(&mut self, mut request: Box<Request<'a>>) -> Answer<'a> {
        let expires_at = request.expires_at;
        request.is_news = true;
        self.enter(&mut request, State::Pending, expires_at);
        end_with_ruling(self.entry_of("requested", &request), Lane::Confirm, request.rule, &request.reason);
        Ok(Outcome::Pending(request))
    }

    pub fn dry_run(&mut self, run: &Run<'a>) -> Answer<'a> {
        let mut ruling = run.verdict.ruling.clone();
        if run.is_allowed()
            && let Some(key) = self.need_rows_of(run)?.quota
            && let Err(reason) = self.allowance(run, key, !matches!(self.recall(run)?, Found::Nothing))?
        {
            ruling = Ruling { lane: Lane::Confirm, reason: reason.into(), ..ruling };
        }
        let fingerprint = self.fingerprint(run);
        let entry = self.entry_for("dry_run", &run.proposal.subject(), None, Some(fingerprint));
        end_with_ruling(entry, ruling.lane, &ruling.rule, &ruling.reason);
        Ok(Outcome::DryRun { ruling, digest: run.checked.digest })
    }
}
