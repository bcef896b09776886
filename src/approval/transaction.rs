//! One attempt at one call: the rows that it reads, and the writes and entries that it makes.

use std::rc::Rc;

use super::block::UNREADABLE;
use super::request::{Flag, State};
use super::rows::FORMAT;
use super::{Request, RequestId, Row, RowKey, Rows, Write};
use crate::audit::Entry;
use crate::clock::Clock;
use crate::crypto::keys::Tag;
use crate::crypto::random::Random;
use crate::fields::{FieldReader, FieldWriter};
use crate::policy::HOUR;
use crate::protocol::{Ending, List};
use crate::{Action, Args, Code, Error, KeyRing, Limits, Policy};

/// Long enough for an operator to get to it.
const REMEMBER_UNKNOWN: u64 = 30 * 24 * HOUR;

/// Why an attempt stopped. Whatever it had written is dropped.
pub enum Halt {
    /// Load these rows, and try again.
    Need(Vec<RowKey>),
    /// Load them together with their arguments.
    NeedArgs(Vec<RowKey>),
    /// Search the audit for this fingerprint.
    NeedHistory(Tag),
    Failed(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub enum Found<T> {
    Nothing,
    /// It was altered, or sealed under a key that is not in the ring.
    Unreadable,
    Some(T),
}

pub type FoundRequest<'a> = Result<Found<Box<Request<'a>>>, Halt>;

/// What a decision rests on, besides rows.
pub struct Context<'c> {
    pub policy: &'c Policy,
    pub keys: &'c KeyRing,
    pub clock: &'c Clock,
    pub random: &'c mut Random,
    /// The clock's reading, less a jump that is too large to believe. Forgetting goes by this.
    pub believed_now: u64,
}

/// What a decision changes. It holds only once this is committed.
#[derive(Default)]
pub struct Change {
    pub writes: Vec<(RowKey, Write)>,
    pub entries: Vec<Entry>,
}

pub struct Transaction<'t, 'a> {
    pub policy: &'t Policy,
    pub keys: &'t KeyRing,
    pub clock: &'t Clock,
    pub random: &'t mut Random,
    pub now: u64,
    pub believed_now: u64,
    rows: Rows<'a>,
    pub change: Change,
}

impl Row {
    pub(super) fn decode<'a, T>(&'a self, decode: impl FnOnce(FieldReader<'a>) -> Option<T>) -> Found<T> {
        match &*self.value {
            [] if self.version == 0 => Found::Nothing,
            [FORMAT, fields @ ..] => decode(FieldReader(fields)).map_or(Found::Unreadable, Found::Some),
            _ => Found::Unreadable,
        }
    }
}

impl<'t, 'a> Transaction<'t, 'a> {
    pub fn new(context: &'t mut Context<'_>, rows: Rows<'a>) -> Self {
        let Context { policy, keys, clock, random, believed_now } = context;
        Self {
            policy,
            keys,
            clock,
            random,
            now: clock.now().at,
            believed_now: *believed_now,
            rows,
            change: Change::default(),
        }
    }

    /// Asks for several rows at once, to save round trips.
    pub fn need(&self, keys: impl IntoIterator<Item = RowKey>) -> Result<(), Halt> {
        let missing: Vec<_> = keys.into_iter().filter(|key| self.rows.get(*key).is_none()).collect();
        if missing.is_empty() { Ok(()) } else { Err(Halt::Need(missing)) }
    }

    pub fn row(&self, key: RowKey) -> Result<&'a Row, Halt> {
        self.rows.get(key).ok_or_else(|| Halt::Need(vec![key]))
    }

    pub fn request(&self, id: RequestId) -> FoundRequest<'a> {
        let row = self.row(RowKey::request(id))?;
        Ok(match row.decode(|fields| Request::decode(id, row.version, fields)) {
            // It is as if the store had pruned it. One that is still open must first be marked as expired.
            Found::Some(request) if request.state.has_ended() && request.keep_until <= self.believed_now => {
                Found::Nothing
            }
            Found::Some(mut request) if row.doubted && request.state == State::Pending => {
                request.flags |= Flag::Doubted as u8;
                Found::Some(request)
            }
            found => found,
        })
    }

    /// The request that a row points at.
    pub fn follow(&self, pointer: RowKey) -> FoundRequest<'a> {
        match self.row(pointer)?.decode(|mut fields| fields.bits()) {
            Found::Nothing => Ok(Found::Nothing),
            Found::Unreadable => Ok(Found::Unreadable),
            Found::Some(id) => self.latest(self.request(id)?),
        }
    }

    pub fn tape(&self, id: RequestId) -> Result<&'a [u8], Halt> {
        let key = RowKey::request(id);
        self.rows.args(key).ok_or_else(|| Halt::NeedArgs(vec![key]))
    }

    pub fn need_with_args(&self, id: RequestId, keys: impl IntoIterator<Item = RowKey>) -> Result<(), Halt> {
        match self.tape(id) {
            Ok(_) => self.need(keys),
            Err(_) => Err(Halt::NeedArgs(keys.into_iter().chain([RowKey::request(id)]).collect())),
        }
    }

    /// The request's arguments, if they are still the ones that its digest names.
    pub fn stored_args(&self, request: &Request<'_>) -> Result<Option<Args<'a>>, Halt> {
        let args = Args::from_tape(self.tape(request.id)?);
        let identity =
            Action { tool: request.subject.tool, args: args.clone() }.identify(&Limits::HIGHEST, None);
        Ok((identity == Ok((request.digest, request.order))).then_some(args))
    }

    pub fn stored_json(&self, request: &Request<'_>) -> Result<Option<String>, Halt> {
        Ok(self.stored_args(request)?.and_then(|args| args.to_json().ok()))
    }

    pub fn intact_args(&self, request: &Request<'_>) -> Result<Args<'a>, Halt> {
        Ok(self.stored_args(request)?.ok_or_else(|| Error::new(Code::StoreCorrupt, UNREADABLE))?)
    }

    /// Writes the next version of a row that has been read.
    pub fn replace(
        &mut self,
        key: RowKey,
        keep_until: u64,
        fill: impl FnOnce(&mut FieldWriter<'_>),
    ) -> Result<(), Halt> {
        self.change.writes.push((key, Write::new(self.row(key)?.version + 1, keep_until, fill)));
        Ok(())
    }

    /// Lets later calls find the request, which has ended by `until` at the latest.
    pub fn point(&mut self, key: RowKey, id: RequestId, until: u64) -> Result<(), Halt> {
        let write =
            Write::new(self.row(key)?.version + 1, until + self.policy.remember, |out| _ = out.bytes(id.0));
        self.change.writes.push((key, Write { target: Some(RowKey::request(id)), ..write }));
        Ok(())
    }

    /// Moves a request to `state`, where it stays until `until` at the latest, and is then remembered.
    pub fn enter(&mut self, request: &mut Request<'_>, state: State, until: u64) {
        request.state = state;
        request.version += 1;
        let (list, remember) = match state {
            State::Pending => (Some(List::Pending), self.policy.remember),
            State::Spent(Ending::Unknown) => {
                (Some(List::Started), self.policy.remember.max(REMEMBER_UNKNOWN))
            }
            _ => (None, self.policy.remember),
        };
        request.keep_until = until + remember;
        let mut write = Write::new(request.version, request.keep_until, |out| request.encode(out));
        if !state.has_ended() {
            write.is_open = true;
            write.args_until = request.suspended_until.unwrap_or(request.latest_start());
        }
        if list.is_some() {
            write.list = list;
            write.labels = request.subject.labels(&self.keys.current);
        }
        self.change.writes.push((RowKey::request(request.id), write));
    }

    /// Stores arguments beside the request that has just entered an open state.
    pub fn keep_args(&mut self, tape: &Rc<Vec<u8>>) {
        if let Some((_, write)) = self.change.writes.last_mut() {
            write.row.args = Some(tape.clone());
        }
    }

    pub fn record(&mut self, entry: Entry) {
        self.change.entries.push(entry);
    }

    /// Expiry is stored as soon as it is seen, so that no clock can undo it.
    pub fn expire(&mut self, request: &mut Request<'_>) {
        let reason = request.why_expired();
        self.enter(request, State::Expired, self.now);
        self.record(request.entry(self.now, "expired").text("reason", reason));
    }

    pub fn has_waited_out(&self, request: &Request<'_>) -> bool {
        // A request that a wrong clock dated in the future would otherwise wait until then.
        let is_misdated = request.created.at > self.now + HOUR.max(request.lifetime());
        request.state == State::Pending
            && (is_misdated || self.clock.reached(request.expires_at, request.created))
    }

    /// Whether an open request's own time is up, whatever today's policy says.
    pub fn has_lapsed(&self, request: &Request<'_>) -> bool {
        match (request.state, request.votes.last()) {
            (State::Suspended, _) => {
                self.clock.reached(request.suspended_until.unwrap_or(0), request.created)
            }
            (State::Approved, Some(vote)) => {
                self.clock.reached(vote.cast.at + request.approval_lifetime, vote.cast)
            }
            _ => self.has_waited_out(request),
        }
    }

    /// Expires a pending request whose time is up.
    pub fn check_wait(&mut self, request: &mut Request<'_>) {
        if self.has_waited_out(request) {
            self.expire(request);
        }
    }
}
