//! A call that has no request yet: a read, an allowed side effect, or one to hold for approval.

use super::find::Precedent;
use super::finish::Ticket;
use super::job::first_characters;
use super::request::{Flag, State};
use super::run::{Decided, Run};
use super::tally::Tally;
use super::transaction::{Found, Halt, Transaction};
use super::{Request, RequestId, RowKey};
use crate::approver::Requirements;
use crate::audit::Entry;
use crate::crypto::bits::Bits;
use crate::policy::HOUR;
use crate::protocol::{Answer, Ending, Held, Permit, Receipt};
use crate::{Lane, Ruling};

const PENDING: &str = "Not run yet: this action needs a person's approval. Tell the user, and repeat the identical call once it is approved.";
const LONGEST_PURPOSE: usize = 1000;

fn with_ruling(entry: Entry, lane: Lane, rule: &str, reason: &str) -> Entry {
    entry.text("lane", lane.as_str()).text("rule", rule).text("reason", reason)
}

/// `is_new`: this call has put the request before its approvers.
pub fn held(request: &Request<'_>, is_new: bool) -> Answer {
    Answer::Pending(Held {
        request: request.view(),
        reason: PENDING.into(),
        version: request.version,
        is_new,
        args_json: None,
        edited: None,
    })
}

/// The receipt is filled in once the `started` entry has its place.
pub fn permit(request: &Request<'_>, lane: Lane, args_json: Option<String>) -> Answer {
    let ticket = Ticket::bytes_of(request);
    Answer::Execute(Permit {
        ticket,
        id: request.id,
        lane,
        receipt: Receipt::default(),
        args_json,
        edited: None,
    })
}

impl<'a> Transaction<'_, 'a> {
    /// The quota of an allowed call, or why the call needs approval after all.
    fn allowance(
        &mut self,
        run: &Run<'_>,
        key: RowKey,
        is_repeat: bool,
    ) -> Result<Result<Tally, String>, Halt> {
        let terms = run.verdict.terms;
        let mut quota =
            match self.row(key)?.decode(|fields| Tally::decode(fields, self.now.saturating_sub(HOUR))) {
                _ if is_repeat && !terms.repeatable => {
                    return Ok(Err("this same action was already run or requested".into()));
                }
                Found::Unreadable => return Ok(Err("the count of allowed calls cannot be read".into())),
                Found::Nothing => Tally::default(),
                Found::Some(quota) => quota,
            };
        // Calls that a wrong clock dated in the future would otherwise count until then.
        let was_misdated = quota.redate(self.now + HOUR, self.now);
        if quota.total() < terms.max_per_hour.into() {
            return Ok(Ok(quota));
        }
        if was_misdated {
            self.replace(key, self.now + HOUR, |out| quota.encode(out))?;
        }
        Ok(Err(format!("the policy allows only {} such calls an hour", terms.max_per_hour)))
    }

    pub fn new_request(&mut self, run: &Run<'a>) -> Result<Box<Request<'a>>, Halt> {
        let mut id: RequestId = Bits(self.random.bytes()?);
        id.0[0] = run.scope.shard;
        Ok(Box::new(Request {
            id,
            version: 0,
            state: State::Spent(Ending::Unknown),
            digest: run.checked.digest,
            order: run.checked.order,
            fingerprint: self.fingerprint(run),
            subject: run.subject(),
            rule: &run.verdict.ruling.rule,
            reason: (&*run.verdict.ruling.reason).into(),
            created: self.clock.now(),
            expires_at: self.now + run.verdict.terms.request,
            approval_lifetime: run.verdict.terms.approval,
            keep_until: self.now,
            votes: Vec::new(),
            purpose: None,
            secrets: Vec::new(),
            requirements: Requirements::default(),
            ran: None,
            edit: None,
            replacement: None,
            overrides: None,
            was_told_expired: false,
            was_withdrawn: false,
            suspended_until: None,
            later_records: Vec::new(),
            flags: 0,
        }))
    }

    fn point_at(&mut self, run: &Run<'a>, id: RequestId, until: u64) -> Result<(), Halt> {
        self.point_call_at(run, id, until)?;
        self.rows_of(run).actions.first().map_or(Ok(()), |key| self.point(*key, id, until))
    }

    fn start(&mut self, request: &Request<'a>, lane: Lane) -> Decided {
        self.record(with_ruling(request.entry(self.now, "started"), lane, request.rule, &request.reason));
        Ok(permit(request, lane, None))
    }

    pub fn open(&mut self, run: &Run<'a>, precedent: Precedent) -> Decided {
        let mut request = self.new_request(run)?;
        if precedent.has_lapsed && run.lane() < Lane::Confirm {
            request.reason = "this call was held before, and its request expired".into();
        } else if run.lane() == Lane::Read {
            return self.start(&request, Lane::Read);
        } else if let Some(key) = self.rows_of(run).quota {
            match self.allowance(run, key, precedent.is_repeat)? {
                Ok(mut quota) => {
                    quota.add(self.now);
                    self.replace(key, self.now + HOUR, |out| quota.encode(out))?;
                    self.point_at(run, request.id, self.now)?;
                    self.enter(&mut request, State::Spent(Ending::Unknown), self.now);
                    return self.start(&request, Lane::Allow);
                }
                Err(reason) => request.reason = reason.into(),
            }
        }
        request.ran = precedent.ran;
        self.hold_new(run, request)
    }

    fn hold_new(&mut self, run: &Run<'a>, mut request: Box<Request<'a>>) -> Decided {
        let options = &run.call.options;
        if let Some(most) = self.policy.max_pending(run.scope.name) {
            let key = self.rows_of(run).waiting.unwrap_or_else(|| run.scope.waiting());
            if self.waiting(key, &request)?.total() >= most.into() {
                return self.block_flood(run, most);
            }
            request.flags |= Flag::Counted as u8;
            self.count_waiting(&request, Some(key), Tally::add)?;
        }
        if run.call.is_fetch || options.editable == Some(false) {
            request.flags |= Flag::Fixed as u8;
        }
        // A model writes it, so a long one is cut and not refused.
        request.purpose = options.purpose.as_deref().map(|text| first_characters(text, LONGEST_PURPOSE));
        request.secrets = options.secrets.iter().flatten().map(String::as_str).collect();
        request.requirements = run.requirements();
        self.point_at(run, request.id, request.latest_start())?;
        self.hold(run, request)
    }

    /// Stores a new request with the arguments of `run`.
    pub fn hold(&mut self, run: &Run<'a>, mut request: Box<Request<'a>>) -> Decided {
        let expires_at = request.expires_at;
        self.enter(&mut request, State::Pending, expires_at);
        self.keep_args(&run.checked.tape);
        self.record(with_ruling(
            request.entry(self.now, "requested"),
            Lane::Confirm,
            request.rule,
            &request.reason,
        ));
        Ok(held(&request, true))
    }

    pub fn dry_run(&mut self, run: &Run<'a>) -> Decided {
        let mut ruling = run.verdict.ruling.clone();
        if run.lane() == Lane::Allow
            && let Some(key) = self.need_rows_of(run)?.quota
            && let Err(reason) = self.allowance(run, key, !matches!(self.recall(run)?, Found::Nothing))?
        {
            ruling = Ruling { lane: Lane::Confirm, reason: reason.into(), ..ruling };
        }
        let Ruling { lane, rule, reason } = ruling;
        let entry = run.subject().entry(self.now, "dry_run", None, Some(self.fingerprint(run)));
        self.record(with_ruling(entry, lane, &rule, &reason));
        Ok(Answer::DryRun {
            lane,
            rule: (*rule).into(),
            reason: (*reason).into(),
            digest: run.checked.digest,
        })
    }
}
