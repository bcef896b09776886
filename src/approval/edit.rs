//! An approver's edit. It makes a new request, which needs its own approval and answers for the old one.

use super::block::UNREADABLE;
use super::job::Proposal;
use super::request::{Edit, Flag, State};
use super::run::{Decided, Run};
use super::tally::Tally;
use super::transaction::{Found, FoundRequest, Halt, Transaction};
use super::{Request, RequestId, Subject};
use crate::protocol::{self, Answer, Ballot, Edited, RunCall};
use crate::review::outline::{FieldSummary, Outline};
use crate::review::secrets::redact_edit;
use crate::{Code, Error, Lane};

const MOST_EDITS: u8 = 32;

impl<'a> Transaction<'_, 'a> {
    /// `proposal` is the edited action, as the approver's own gate classifies it.
    pub fn edit(
        &mut self,
        call: &'a RunCall,
        proposal: &'a Proposal,
        ballot: &'a Ballot,
        is_parsed: bool,
    ) -> Decided {
        let checked = proposal.checked.as_ref().map_err(|fault| Error::new(fault.code, &fault.message))?;
        let run = &Run::of(call, proposal, checked);
        self.decide(&ballot.id, &ballot.by, |transaction, old| {
            old.check_shown(&ballot.digest)?;
            let ruling = &run.verdict.ruling;
            let edits = old.edit.as_ref().map_or(0, |edit| edit.count);
            let (code, cause) = if !old.is_editable() || old.subject.tool != call.tool {
                (Code::NotEditable, "this request is sent as it is, so it can only be approved or rejected")
            } else if edits >= MOST_EDITS {
                (Code::NotEditable, "this request has been edited too often")
            } else if old.digest == run.checked.digest {
                (Code::InvalidAction, "the edit changes nothing")
            } else if ruling.lane == Lane::Deny && !run.verdict.unlisted {
                (Code::Denied, &*ruling.reason)
            } else {
                return transaction.supersede(run, old, &ballot.by, is_parsed);
            };
            Err(Error::new(code, cause).into())
        })
    }

    /// `is_parsed`: the action is the output of the agent's schema.
    fn supersede(&mut self, run: &Run<'a>, old: &mut Request<'a>, by: &'a str, is_parsed: bool) -> Decided {
        let (original, field_summary, count) = match &old.edit {
            Some(edit) => (edit.original, edit.field_summary.clone(), edit.count),
            None => (
                old.digest,
                Outline::of(self.intact_args(old)?.value()?, &old.secrets).field_summary().into(),
                0,
            ),
        };
        let run = &Run { scope: old.scope(), ..*run };
        // Even an edit that the policy would allow is remembered, or a retry with it would run a second time.
        let action_key = run.scope.action(&self.keys.current, run.checked.digest);
        self.need([action_key].into_iter().chain(old.waiting_key()))?;
        let mut new = self.new_request(run)?;
        new.subject = Subject { destination: new.subject.destination, ..old.subject };
        new.purpose = old.purpose;
        new.flags = old.flags | if old.is_http() { Flag::Http as u8 } else { 0 };
        new.secrets.clone_from(&old.secrets);
        new.expires_at = old.expires_at;
        new.approval_lifetime = old.approval_lifetime;
        new.edit = Some(Edit { by, original, is_parsed, count: count + 1, field_summary });
        new.requirements = run.requirements();
        if run.verdict.unlisted {
            new.requirements = old.requirements;
        }
        if run.verdict.unlisted || run.verdict.ruling.lane < Lane::Confirm {
            new.rule = "edit";
            new.reason = "an edited action needs its own approval".into();
        }
        redact_edit(&old.secrets, &mut new.subject.destination, &mut new.reason);
        if old.state == State::Approved {
            self.count_waiting(&new, new.waiting_key(), Tally::add)?;
        }
        let until = new.latest_start();
        self.point(action_key, new.id, until)?;
        old.replacement = Some(new.id);
        self.enter(old, State::Replaced, until);
        self.record(old.entry(self.now, "edited").text("by", by).hex("replacement", Some(new.id)));
        self.hold(run, new)
    }

    /// The last of the requests that edits have put in place of `found`.
    pub fn latest(&self, mut found: Found<Box<Request<'a>>>) -> FoundRequest<'a> {
        for _ in 0..=2 * MOST_EDITS + 1 {
            let Found::Some(request) = &found else { return Ok(found) };
            let Some(next) = request.replacement else { return Ok(found) };
            found = self.request(next)?;
        }
        Ok(Found::Unreadable)
    }

    /// Has the edited action proposed instead, so that this gate's schema and policy judge it.
    pub fn redirect(&mut self, run: &Run<'a>, request: &Request<'a>) -> Decided {
        let (Some(edit), Some(args)) = (&request.edit, self.stored_args(request)?) else {
            return self.block(run, Some(request.id), Code::BadSignature, UNREADABLE);
        };
        if run.call.ignores_args {
            let cause = format!("{} edited this action, and the tool cannot take other arguments", edit.by);
            return self.block(run, Some(request.id), Code::ActionMismatch, &cause);
        }
        // The summary of what the agent proposed is dropped when the edit starts.
        let changes = match request.state {
            State::Suspended => String::new(),
            _ => format!(
                ": {}",
                FieldSummary(&edit.field_summary)
                    .describe_changes(&Outline::of(args.value()?, &request.secrets))
            ),
        };
        let reason = format!("{} edited this action, and the edited one takes its place{changes}.", edit.by);
        Ok(Answer::ParseEdit {
            edit: protocol::Edit {
                id: request.id.to_string(),
                notice: Edited { by: edit.by.into(), reason },
            },
            args_json: args.to_json()?,
            is_parsed: edit.is_parsed,
        })
    }

    /// `run` is what the agent's schema made of an edit. If that differs, it has not been shown to anyone.
    pub fn resume_edited(&mut self, run: &Run<'a>, id: RequestId) -> Result<Option<Answer>, Halt> {
        let Found::Some(mut request) = self.request(id)? else { return Ok(None) };
        let differs = request.digest != run.checked.digest && request.subject.scope == run.scope.name;
        match &request.edit {
            Some(edit)
                if differs
                    && !edit.is_parsed
                    && matches!(request.state, State::Pending | State::Approved)
                    && !self.has_waited_out(&request) =>
            {
                let by = edit.by;
                self.supersede(run, &mut request, by, true).map(Some)
            }
            _ => Ok(None),
        }
    }
}
