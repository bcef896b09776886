//! A rejection belongs to the action in its scope, whichever request received it.

use super::request::State;
use super::rows::Scope;
use super::run::{Decided, Run};
use super::transaction::{Found, Halt, Transaction};
use super::{Request, RequestId, RowKey};
use crate::{Code, Digest};

impl<'a> Transaction<'_, 'a> {
    /// The rows that point at the latest rejection of an action, the one under the current key first.
    pub fn rejection_keys(&self, scope: Scope<'_>, digest: Digest) -> Vec<RowKey> {
        self.keys.iter().filter(|_| scope.name.is_some()).map(|key| scope.rejection(key, digest)).collect()
    }

    /// The rows that a rejection writes. That of an edit also rejects what the agent proposed.
    pub fn rejection_writes(&self, request: &Request<'_>) -> Vec<RowKey> {
        let scope = request.scope();
        let digests = [request.digest].into_iter().chain(request.edit.as_ref().map(|edit| edit.original));
        digests
            .filter(|_| scope.name.is_some())
            .map(|digest| scope.rejection(&self.keys.current, digest))
            .collect()
    }

    /// The request whose rejection one of these rows points at, without loading it.
    pub fn rejected_id(&self, keys: &[RowKey]) -> Result<Option<RequestId>, Halt> {
        for key in keys {
            if let Found::Some(id) = self.row(*key)?.decode(|mut fields| fields.bits()) {
                return Ok(Some(id));
            }
        }
        Ok(None)
    }

    /// A rejection stands for as long as a new request would wait, so that the approver is not nagged.
    pub fn is_standing_rejection(&self, run: &Run<'_>, request: &Request<'_>) -> bool {
        let lifetime = request.lifetime().max(run.verdict.terms.request);
        request.state == State::Rejected && self.believed_now < request.decided_at() + lifetime
    }

    pub fn standing_rejection(&self, run: &Run<'a>) -> Result<Option<Box<Request<'a>>>, Halt> {
        let keys = &self.rows_of(run).rejections;
        self.need(keys.iter().copied())?;
        for key in keys {
            if let Found::Some(request) = self.follow(*key)?
                && self.is_standing_rejection(run, &request)
            {
                return Ok(Some(request));
            }
        }
        Ok(None)
    }

    pub fn block_rejected(&mut self, run: &Run<'a>, rejected: &Request<'_>) -> Decided {
        let (by, note) =
            rejected.votes.last().map_or(("someone", None), |vote| (vote.by, vote.note.as_deref()));
        let cause = format!("{by} rejected this action: {}", note.unwrap_or("no reason given"));
        self.block(run, Some(rejected.id), Code::Rejected, &cause)
    }
}
