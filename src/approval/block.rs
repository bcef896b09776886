//! Refusing a call: an audit entry, and a sentence that a model can act on.

use super::request::State;
use super::run::{Decided, Run};
use super::transaction::Transaction;
use super::{Request, RequestId};
use crate::protocol::{Answer, Ending, Fault, Refusal, RunCall};
use crate::{Code, Error};

pub const UNREADABLE: &str = "the stored request was altered, or its key is not in the key ring";

fn blocked(code: Code, cause: &str, ending: Option<Ending>) -> Decided {
    let (lead, advice) = match code {
        Code::UnknownTool => ("Not run", "Use another tool."),
        Code::Denied => ("Not run", "Do not retry or work around it; tell the user."),
        Code::InvalidAction => ("Not run", "Correct the arguments and call again."),
        Code::TooLarge => ("Not run", "Call again with less data."),
        Code::Rejected => ("Not run", "Do not repeat this call; ask the user how to go on."),
        Code::AlreadyUsed => ("Not run again", "Do not repeat it unless the user asks you to."),
        Code::ActionMismatch => ("Not run", "Repeat the approved call exactly, or ask for a new approval."),
        _ => ("Not run", "Ask for a new approval."),
    };
    let reason = format!("{lead}: {}. {advice}", cause.trim_end_matches('.'));
    Ok(Answer::Blocked(Refusal { code, reason, outcome: ending, edited: None }))
}

impl<'a> Transaction<'_, 'a> {
    fn audit_block(&mut self, run: &Run<'_>, request: Option<RequestId>, code: Code, cause: &str) {
        let ruling = &run.verdict.ruling;
        let entry = run.subject().entry(self.now, "blocked", request, Some(self.fingerprint(run)));
        let entry = entry.text("lane", ruling.lane.as_str()).text("rule", &*ruling.rule);
        self.record(entry.text("code", code.as_str()).text("reason", cause));
    }

    pub fn block(&mut self, run: &Run<'_>, request: Option<RequestId>, code: Code, cause: &str) -> Decided {
        self.audit_block(run, request, code, cause);
        blocked(code, cause, None)
    }

    pub fn block_flood(&mut self, run: &Run<'_>, most: u32) -> Decided {
        let cause = format!("the limit of {most} requests that wait for a decision has been reached");
        self.audit_block(run, None, Code::Denied, &cause);
        let reason = format!("Not run: {cause}. Tell the user, and call again once some are decided.");
        Ok(Answer::Blocked(Refusal { code: Code::Denied, reason, outcome: None, edited: None }))
    }

    pub fn block_spent(&mut self, run: &Run<'_>, request: &Request<'_>, ending: Ending) -> Decided {
        let cause = match ending {
            Ending::Done => "this action already ran",
            Ending::Failed => "this action already ran and failed, perhaps after taking effect",
            Ending::Unknown => "this action already started, and may have taken effect",
        };
        let editor =
            request.edit.as_ref().filter(|_| request.digest != run.checked.digest).map(|edit| edit.by);
        let cause = &editor.map_or(cause.into(), |by| format!("as edited by {by}, {cause}"));
        self.block_used(run, request.id, cause, ending)
    }

    pub fn block_used(&mut self, run: &Run<'_>, request: RequestId, cause: &str, ending: Ending) -> Decided {
        self.audit_block(run, Some(request), Code::AlreadyUsed, cause);
        blocked(Code::AlreadyUsed, cause, Some(ending))
    }

    /// Notes that the caller has been told, after which it may ask again.
    pub fn block_expired(&mut self, run: &Run<'_>, request: &mut Request<'_>) -> Decided {
        if !request.was_told_expired {
            request.was_told_expired = true;
            self.enter(request, State::Expired, self.now);
        }
        self.block(run, Some(request.id), Code::Expired, request.why_expired())
    }

    pub fn block_invalid(&mut self, call: &RunCall, Fault { code, message, redacted }: &Fault) -> Decided {
        if !matches!(code, Code::InvalidAction | Code::TooLarge) {
            return Err(Error::new(*code, message).into());
        }
        let entry = call.subject(None).entry(self.now, "blocked", None, None).text("code", code.as_str());
        self.record(entry.text("reason", redacted.as_deref().unwrap_or(message)));
        blocked(*code, message, None)
    }
}
