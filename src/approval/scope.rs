//! What a scope keeps besides its requests: how many of them wait, and memos of the latest decisions.

use super::rows::Scope;
use super::tally::Tally;
use super::turn::{Found, Halt, Turn};
use super::{Request, RowKey};
use crate::Args;
use crate::outline::{Memo, Outline, Sketch};

const MEMOS_PER_TOOL: usize = 4;

pub struct DecisionRows {
    memos: Option<RowKey>,
    waiting: Option<RowKey>,
}

impl<'a> Request<'a> {
    pub(super) fn scope(&self) -> Scope<'a> {
        Scope { name: self.subject.scope, shard: self.id.0[0] }
    }

    fn memos_key(&self) -> Option<RowKey> {
        self.subject.scope.map(|_| self.scope().memos(self.subject.tool))
    }

    pub(super) fn waiting_key(&self) -> Option<RowKey> {
        self.is_counted().then(|| self.scope().waiting())
    }
}

impl<'a> Turn<'_, 'a> {
    /// Pending requests by when they expire. An unreadable count starts over: it guards no side effect.
    pub fn waiting(&self, key: RowKey) -> Result<Tally, Halt> {
        Ok(match self.row(key)?.decode(|fields| Tally::decode(fields, self.now)) {
            Found::Some(tally) => tally,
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
        let mut tally = self.waiting(key)?;
        change(&mut tally, request.expires_at);
        // Kept past its last request, so that a version is not soon used for a second time.
        let keep_until = tally.latest().unwrap_or(self.now) + self.policy.remember;
        self.replace(key, keep_until, |out| tally.encode(out))
    }

    pub fn memos(&self, request: &Request<'_>) -> Result<Vec<Memo<'a>>, Halt> {
        request.memos_key().map_or(Ok(Vec::new()), |key| self.memos_at(key))
    }

    fn memos_at(&self, key: RowKey) -> Result<Vec<Memo<'a>>, Halt> {
        let mut memos = match self.row(key)?.decode(|fields| Some(Memo::decode_all(fields))) {
            Found::Some(memos) => memos,
            _ => Vec::new(),
        };
        memos.retain(|memo| memo.at + self.policy.remember > self.now);
        Ok(memos)
    }

    /// Loads what [`Self::leave_pending`] changes. A decision does so first, since it would otherwise be signed twice.
    pub fn need_to_decide(&self, request: &Request<'a>) -> Result<DecisionRows, Halt> {
        let (memos, waiting) = (request.memos_key(), request.waiting_key());
        match memos {
            Some(key) => self.need_with_args(request.id, [key].into_iter().chain(waiting)),
            None => self.need(waiting),
        }?;
        Ok(DecisionRows { memos, waiting })
    }

    /// Takes a request off its scope's count, and notes its last vote for the reviews of later ones.
    pub fn leave_pending(&mut self, request: &Request<'a>, rows: &DecisionRows) -> Result<(), Halt> {
        self.count_waiting(request, rows.waiting, Tally::remove)?;
        let (Some(key), Some(vote)) = (rows.memos, request.votes.last()) else { return Ok(()) };
        let args = Args::from_tape(self.tape(request.id)?);
        let Ok(args) = args.value() else { return Ok(()) };
        let (sketch, earlier) = (Outline::of(args, &request.secrets).sketch(), self.memos_at(key)?);
        let memo = Memo {
            request: request.id,
            digest: request.digest,
            approved: vote.approved,
            at: self.now,
            by: vote.by,
            note: vote.note.unwrap_or_default(),
            sketch: Sketch(&sketch),
        };
        let others = earlier.iter().filter(|other| other.digest != memo.digest).take(MEMOS_PER_TOOL - 1);
        self.replace(key, self.now + self.policy.remember, |out| {
            [&memo].into_iter().chain(others).for_each(|memo| memo.encode(out));
        })
    }
}
