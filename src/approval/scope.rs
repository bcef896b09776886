//! What a scope keeps besides its requests: how many of them wait, and the latest decisions.

use super::request::Flag;
use super::rows::Scope;
use super::tally::Tally;
use super::transaction::{Found, Halt, Transaction};
use super::{Request, RowKey};
use crate::Args;
use crate::review::outline::{FieldSummary, Outline, PastDecision};

const PAST_DECISIONS_PER_TOOL: usize = 4;

pub struct DecisionRows {
    past_decisions: Option<RowKey>,
    waiting: Option<RowKey>,
}

impl<'a> Request<'a> {
    pub(super) fn scope(&self) -> Scope<'a> {
        Scope { name: self.subject.scope, shard: self.id.0[0] }
    }

    fn past_decisions_key(&self) -> Option<RowKey> {
        self.subject.scope.map(|_| self.scope().past_decisions(self.subject.tool))
    }

    pub(super) fn waiting_key(&self) -> Option<RowKey> {
        self.has(Flag::Counted).then(|| self.scope().waiting())
    }
}

impl<'a> Transaction<'_, 'a> {
    /// Pending requests by when they expire. An unreadable count starts over: it guards no side effect.
    pub fn waiting(&self, key: RowKey, request: &Request<'_>) -> Result<Tally, Halt> {
        Ok(match self.row(key)?.decode(|fields| Tally::decode(fields, self.now)) {
            Found::Some(mut tally) => {
                // Requests that a wrong clock dated in the future would otherwise count until then.
                tally.drop_after(self.now + request.lifetime() + self.policy.remember);
                tally
            }
            _ => Tally::default(),
        })
    }

    /// `key` is the request's [`Request::waiting_key`], and `change` is [`Tally::add`] or [`Tally::remove`].
    pub fn count_waiting(
        &mut self,
        request: &Request<'_>,
        key: Option<RowKey>,
        change: fn(&mut Tally, u64),
    ) -> Result<(), Halt> {
        let Some(key) = key else { return Ok(()) };
        let mut tally = self.waiting(key, request)?;
        change(&mut tally, request.expires_at);
        // Kept past its last request, so that a version is not soon used for a second time.
        let keep_until = tally.latest().unwrap_or(self.now) + self.policy.remember;
        self.replace(key, keep_until, |out| tally.encode(out))
    }

    pub fn past_decisions(&self, request: &Request<'_>) -> Result<Vec<PastDecision<'a>>, Halt> {
        request.past_decisions_key().map_or(Ok(Vec::new()), |key| self.past_decisions_at(key))
    }

    fn past_decisions_at(&self, key: RowKey) -> Result<Vec<PastDecision<'a>>, Halt> {
        let mut past_decisions = match self.row(key)?.decode(|fields| Some(PastDecision::decode_all(fields)))
        {
            Found::Some(past_decisions) => past_decisions,
            _ => Vec::new(),
        };
        past_decisions.retain(|decision| decision.at + self.policy.remember > self.now);
        Ok(past_decisions)
    }

    /// Loads what [`Self::leave_pending`] changes. A decision does so first, since it would otherwise be signed twice.
    pub fn need_to_decide(&self, request: &Request<'a>, more: &[RowKey]) -> Result<DecisionRows, Halt> {
        let rows =
            DecisionRows { past_decisions: request.past_decisions_key(), waiting: request.waiting_key() };
        let keys = more.iter().copied().chain(rows.waiting);
        match rows.past_decisions {
            Some(key) => self.need_with_args(request.id, keys.chain([key])),
            None => self.need(keys),
        }?;
        Ok(rows)
    }

    /// Takes a request off its scope's count, and notes its last vote for the reviews of later ones.
    pub fn leave_pending(&mut self, request: &Request<'a>, rows: &DecisionRows) -> Result<(), Halt> {
        self.count_waiting(request, rows.waiting, Tally::remove)?;
        let (Some(key), Some(vote)) = (rows.past_decisions, request.votes.last()) else { return Ok(()) };
        let args = Args::from_tape(self.tape(request.id)?);
        let Ok(args) = args.value() else { return Ok(()) };
        let field_summary = Outline::of(args, &request.secrets).field_summary();
        let earlier = self.past_decisions_at(key)?;
        let decision = PastDecision {
            request: request.id,
            digest: request.digest,
            approved: vote.approved,
            at: self.now,
            by: vote.by,
            note: vote.note.as_deref().unwrap_or_default(),
            field_summary: FieldSummary(&field_summary),
        };
        let others =
            earlier.iter().filter(|other| other.digest != decision.digest).take(PAST_DECISIONS_PER_TOOL - 1);
        self.replace(key, self.now + self.policy.remember, |out| {
            [&decision].into_iter().chain(others).for_each(|decision| decision.encode(out));
        })
    }
}
