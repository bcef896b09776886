//! One attempt at one call: the rows that it has read, and the writes and entries that it has made.

use super::block::UNREADABLE;
use super::request::{Flag, State};
use super::rows::FORMAT;
use super::{Ending, Random, Request, RequestId, Role, Row, RowKey, Subject, Write, Writes};
use crate::audit::{Entry, Log};
use crate::clock::Clock;
use crate::crypto::keys::Tag;
use crate::fields::{FieldReader, FieldWriter};
use crate::policy::HOUR;
use crate::{Action, Args, Code, Error, KeyRing, Limits, Policy};

/// Long enough for an operator to get to it.
const REMEMBER_UNKNOWN: u64 = 30 * 24 * HOUR;

pub enum Halt {
    Need(Vec<RowKey>),
    NeedArgs(Vec<RowKey>),
    Failed(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub enum Found<T> {
    Nothing,
    /// Altered, or sealed under a key that is not in the ring.
    Unreadable,
    Some(T),
}

pub type FoundRequest<'a> = Result<Found<Box<Request<'a>>>, Halt>;

pub struct Transaction<'t, 'a> {
    pub policy: &'t Policy,
    pub keys: &'t KeyRing,
    pub clock: &'t Clock,
    pub random: &'t mut Random,
    pub now: u64,
    pub rows: &'t [Row<'a>],
    pub writes: &'t mut Writes,
    pub log: &'t mut Log,
}

impl<'a> Row<'a> {
    pub(super) fn decode<T>(&self, decode: impl FnOnce(FieldReader<'a>) -> Option<T>) -> Found<T> {
        match self.value {
            [] if self.version == 0 => Found::Nothing,
            [FORMAT, fields @ ..] => decode(FieldReader(fields)).map_or(Found::Unreadable, Found::Some),
            _ => Found::Unreadable,
        }
    }
}

impl<'t, 'a> Transaction<'t, 'a> {
    /// Asks for several rows at once, to save round trips.
    pub fn need(&self, keys: impl IntoIterator<Item = RowKey>) -> Result<(), Halt> {
        let missing: Vec<_> =
            keys.into_iter().filter(|key| !self.rows.iter().any(|row| row.key == *key)).collect();
        if missing.is_empty() { Ok(()) } else { Err(Halt::Need(missing)) }
    }

    pub fn row(&self, key: RowKey) -> Result<&'t Row<'a>, Halt> {
        self.rows.iter().find(|row| row.key == key).ok_or_else(|| Halt::Need(vec![key]))
    }

    pub fn request(&self, id: RequestId) -> FoundRequest<'a> {
        let row = self.row(RowKey::request(id))?;
        Ok(match row.decode(|fields| Request::decode(id, row.version, fields)) {
            // As if the store had pruned it. One that is still open must first be marked as expired.
            Found::Some(request) if request.state.has_ended() && request.keep_until <= self.now => {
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
        let tape = self.rows.iter().find_map(|row| row.args.filter(|_| row.key == key));
        tape.ok_or_else(|| Halt::NeedArgs(vec![key]))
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
        let (version, value) = (self.row(key)?.version + 1, self.writes.value(fill));
        self.writes.list.push(Write { key, version, value, keep_until, role: Role::Plain, args_until: 0 });
        Ok(())
    }

    /// Lets later calls find the request, which has ended by `until` at the latest.
    pub fn point(&mut self, key: RowKey, id: RequestId, until: u64) -> Result<(), Halt> {
        self.replace(key, until + self.policy.remember, |out| _ = out.bytes(id.0))?;
        self.writes
            .list
            .iter_mut()
            .rev()
            .take(1)
            .for_each(|write| write.role = Role::Pointer(RowKey::request(id)));
        Ok(())
    }

    /// Moves a request to `state`, where it stays until `until` at the latest, and is then remembered.
    pub fn enter(&mut self, request: &mut Request<'_>, state: State, until: u64) {
        request.state = state;
        request.version += 1;
        let (role, remember) = match state {
            State::Pending => (Role::Pending, self.policy.remember),
            State::Spent(Ending::Unknown) => (Role::Started, self.policy.remember.max(REMEMBER_UNKNOWN)),
            _ => (Role::Plain, self.policy.remember),
        };
        request.keep_until = until + remember;
        let value = self.writes.value(|out| request.encode(out));
        self.writes.list.push(Write {
            key: RowKey::request(request.id),
            version: request.version,
            value,
            keep_until: request.keep_until,
            role,
            args_until: if state.has_ended() { 0 } else { request.latest_start() },
        });
    }

    pub fn entry(&mut self, event: &str) -> Entry<'_> {
        Entry::new(self.log, &self.keys.current, self.now, event)
    }

    pub fn entry_for(
        &mut self,
        event: &str,
        subject: &Subject<'_>,
        request: Option<RequestId>,
        fingerprint: Option<Tag>,
    ) -> Entry<'_> {
        let entry = self
            .entry(event)
            .text("tool", subject.tool)
            .hex("request", request)
            .hex("fingerprint", fingerprint);
        let entry = entry.text("destination", subject.destination).text("scope", subject.scope);
        entry.text("callId", subject.call_id).text("requester", subject.requester)
    }

    pub fn entry_of(&mut self, event: &str, request: &Request<'_>) -> Entry<'_> {
        self.entry_for(event, &request.subject, Some(request.id), Some(request.fingerprint))
    }

    /// Expiry is stored as soon as it is seen, so that no clock can undo it.
    pub fn expire(&mut self, request: &mut Request<'_>) {
        self.enter(request, State::Expired, self.now);
        self.entry_of("expired", request).text("reason", request.why_expired()).end();
    }

    pub fn has_waited_out(&self, request: &Request<'_>) -> bool {
        request.state == State::Pending && self.clock.reached(request.expires_at, request.created)
    }

    /// Expires a pending request whose time is up.
    pub fn check_wait(&mut self, request: &mut Request<'_>) {
        if self.has_waited_out(request) {
            self.expire(request);
        }
    }
}

impl Request<'_> {
    pub(super) fn why_expired(&self) -> &'static str {
        if self.votes.is_empty() { "nobody decided in time" } else { "the approval has expired" }
    }
}
