//! Refusing a call: an audit entry, and a sentence that a model can act on.

use super::run::{Answer, Run};
use super::transaction::Transaction;
use super::{Ending, Outcome, Proposal, Request, RequestId};
use crate::{Code, Fault};

pub const UNREADABLE: &str = "the stored request was altered, or its key is not in the key ring";

fn blocked(code: Code, cause: &str, ending: Option<Ending>) -> Answer<'static> {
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
    Ok(Outcome::Blocked {
        code,
        reason: format!("{lead}: {}. {advice}", cause.trim_end_matches('.')),
        ending,
    })
}

impl<'a> Transaction<'_, 'a> {
    #[cold]
    fn audit_block(&mut self, run: &Run<'_>, request: Option<RequestId>, code: Code, cause: &str) {
        let (ruling, fingerprint) = (&run.verdict.ruling, self.fingerprint(run));
        let entry = self.entry_for("blocked", &run.proposal.subject(), request, Some(fingerprint));
        let entry = entry.text("lane", ruling.lane.as_str()).text("rule", &*ruling.rule);
        entry.text("code", code.as_str()).text("reason", cause).end();
    }

    pub fn block(
        &mut self,
        run: &Run<'_>,
        request: Option<RequestId>,
        code: Code,
        cause: &str,
    ) -> Answer<'a> {
        self.audit_block(run, request, code, cause);
        blocked(code, cause, None)
    }

    pub fn block_flood(&mut self, run: &Run<'_>, most: u32) -> Answer<'a> {
        let cause = format!("the limit of {most} requests that wait for a decision has been reached");
        self.audit_block(run, None, Code::Denied, &cause);
        let reason = format!("Not run: {cause}. Tell the user, and call again once some are decided.");
        Ok(Outcome::Blocked { code: Code::Denied, reason, ending: None })
    }

    pub fn block_spent(&mut self, run: &Run<'_>, request: &Request<'_>, ending: Ending) -> Answer<'a> {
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

    pub fn block_used(
        &mut self,
        run: &Run<'_>,
        request: RequestId,
        cause: &str,
        ending: Ending,
    ) -> Answer<'a> {
        self.audit_block(run, Some(request), Code::AlreadyUsed, cause);
        blocked(Code::AlreadyUsed, cause, Some(ending))
    }

    pub fn block_invalid(&mut self, proposal: &Proposal, Fault { error, redacted }: &Fault) -> Answer<'a> {
        if !matches!(error.code, Code::InvalidAction | Code::TooLarge) {
            return Err(error.clone().into());
        }
        let entry =
            self.entry_for("blocked", &proposal.subject(), None, None).text("code", error.code.as_str());
        entry.text("reason", redacted.as_deref().unwrap_or(&error.message)).end();
        blocked(error.code, &error.message, None)
    }
}
