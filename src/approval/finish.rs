//! Recording how an execution ended.

use std::rc::Rc;

use super::decide::LONGEST_REASON;
use super::job::{LONGEST_NAME, check_length};
use super::request::State;
use super::run::Decided;
use super::transaction::{Found, Transaction};
use super::{Request, RequestId, Row, RowKey};
use crate::fields::{FieldReader, FieldWriter};
use crate::protocol::{Answer, Bytes, Ending, ExecutionResult};
use crate::review::secrets::redact_note;
use crate::{Code, Error};

/// A started request as it was written, which a host hands back with the result.
pub struct Ticket {
    pub id: RequestId,
    /// A read has no row, so its version is zero.
    pub version: u64,
    value: Vec<u8>,
    /// The arguments that a suspended execution will go on with.
    tape: Rc<Vec<u8>>,
    pub ended_at: u64,
}

fn not_a_ticket() -> Error {
    Error::new(Code::InvalidOption, "this is not the ticket of a started action")
}

impl Ticket {
    pub fn bytes_of(request: &Request<'_>) -> Bytes {
        let mut bytes = Vec::with_capacity(512);
        request.encode(
            FieldWriter(&mut bytes).bytes(request.id.0).number(request.version).bytes([super::FORMAT]),
        );
        Bytes(bytes)
    }

    pub fn parse(bytes: &[u8], tape: Vec<u8>, ended_at: u64) -> Result<Self, Error> {
        let mut fields = FieldReader(bytes);
        let (id, version) = fields.bits().zip(fields.number()).ok_or_else(not_a_ticket)?;
        Ok(Self { id, version, value: fields.0.into(), tape: tape.into(), ended_at })
    }

    /// The row with this key, if nobody has written it since the start.
    pub fn row(&self, key: RowKey) -> Option<Row> {
        let row = || Row { version: self.version, value: self.value.clone(), ..Row::default() };
        (key == RowKey::request(self.id)).then(row)
    }

    fn request(&self) -> Option<Box<Request<'_>>> {
        Request::decode(self.id, self.version, FieldReader(self.value.get(1..)?))
    }
}

impl<'a> Transaction<'_, 'a> {
    pub fn finish(&mut self, ticket: &'a Ticket, result: ExecutionResult, error: Option<&str>) -> Decided {
        let mut request = ticket.request().ok_or_else(not_a_ticket)?;
        let (state, ending) = match result {
            ExecutionResult::Done => (State::Spent(Ending::Done), Some(Ending::Done)),
            ExecutionResult::Failed => (State::Spent(Ending::Failed), Some(Ending::Failed)),
            ExecutionResult::Suspended => (State::Suspended, None),
        };
        // An operator may have settled the row meanwhile, or the store may have lost the start.
        if ticket.version > 0
            && let Found::Some(stored) = self.request(ticket.id)?
            && matches!(stored.state, State::Spent(Ending::Unknown) | State::Pending | State::Approved)
        {
            request.version = stored.version;
            if state == State::Suspended {
                let until = self.now + request.lifetime();
                request.suspended_until = Some(until);
                self.enter(&mut request, state, until);
                self.keep_args(&ticket.tape);
            } else {
                self.enter(&mut request, state, self.now);
            }
        }
        let entry = request.entry(ticket.ended_at, if ending.is_some() { "finished" } else { "suspended" });
        self.record(entry.text("outcome", ending.map(Ending::as_str)).text("error", ending.and(error)));
        Ok(Answer::Nothing)
    }

    /// Whatever the operator says, the approval stays spent.
    pub fn resolve(&mut self, id: &str, by: &str, is_done: bool, note: Option<&str>) -> Decided {
        let note = note.filter(|note| !note.is_empty());
        check_length("by", by, LONGEST_NAME)?;
        note.map_or(Ok(()), |note| check_length("note", note, LONGEST_REASON))?;
        let mut request = match self.named(id)? {
            Ok(request) => request,
            Err(error) => return self.refuse(None, by, error),
        };
        if request.state != State::Spent(Ending::Unknown) {
            let state =
                if let State::Spent(known) = request.state { known.as_str() } else { request.state.as_str() };
            let error =
                Error::new(Code::NotUnknown, format!("the request's outcome is not unknown: it is {state}"));
            return self.refuse(Some(&request), by, error);
        }
        let ending = if is_done { Ending::Done } else { Ending::Failed };
        self.enter(&mut request, State::Spent(ending), self.now);
        let entry = request.entry(self.now, "resolved").text("outcome", ending.as_str());
        let note = note.map(|note| redact_note(&request.secrets, note));
        self.record(entry.text("by", by).text("reason", note.as_deref()));
        Ok(Answer::Nothing)
    }
}
