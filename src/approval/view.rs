//! Looking at a request.

use super::request::{Ran, State};
use super::rows::Scope;
use super::run::Decided;
use super::transaction::{Found, Halt, Transaction};
use super::{Request, RequestId};
use crate::audit::UnverifiedEntry;
use crate::bindings::side::SideCall;
use crate::protocol::{Answer, Bytes, Ending, Filter};
use crate::review::ReviewInput;
use crate::{Args, Limits};

impl<'a> Transaction<'_, 'a> {
    pub fn view(&mut self, id: &str, filter: &Filter) -> Decided {
        let Some(id) = RequestId::parse(id) else { return Ok(Answer::Nothing) };
        self.tape(id)?;
        let mut request = match self.request(id)? {
            Found::Some(request) if filter.admits(&request.subject) => request,
            _ => return Ok(Answer::Nothing),
        };
        if request.state == State::Spent(Ending::Unknown) {
            return Ok(Answer::Started { request: request.view() });
        }
        if self.has_waited_out(&request) {
            // A gate whose clock has leapt must not end everyone's requests just by listing them.
            if self.believed_now == self.now && request.created.at <= self.now {
                self.expire(&mut request);
            }
            return Ok(Answer::Nothing);
        }
        let args = if request.state == State::Pending { self.stored_json(&request)? } else { None };
        Ok(args.map_or(Answer::Nothing, |args_json| Answer::Viewed { request: request.view(), args_json }))
    }

    pub fn find(&self, scope: &str, call_id: &str) -> Decided {
        Ok(match self.follow(Scope::named(Some(scope)).call(call_id))? {
            Found::Some(request) => Answer::Found { id: request.id },
            _ => Answer::Nothing,
        })
    }

    /// Fails with the reason unless the request is pending. It writes nothing, not even that it has expired.
    fn pending(&self, id: &str) -> Result<Box<Request<'a>>, Halt> {
        RequestId::parse(id).map(|id| self.tape(id)).transpose()?;
        let mut request = self.named(id)??;
        if self.has_waited_out(&request) {
            request.state = State::Expired;
        }
        request.check_pending()?;
        Ok(request)
    }

    pub fn show(&self, id: &str) -> Decided {
        let request = self.pending(id)?;
        Ok(Answer::Viewed { args_json: self.intact_args(&request)?.to_json()?, request: request.view() })
    }

    fn review_input(&self, request: Box<Request<'a>>) -> Result<Vec<u8>, Halt> {
        let past_decisions = self.past_decisions(&request)?;
        let args = self.intact_args(&request)?;
        Ok(ReviewInput { now: self.now, request, args, past_decisions }.to_bytes())
    }

    /// A request that has been settled or cannot be read has no summary.
    pub fn summarize(&self, id: &str, filter: &Filter) -> Decided {
        let admitted = self.pending(id).map(|request| filter.admits(&request.subject).then_some(request));
        match admitted.and_then(|request| request.map(|request| self.review_input(request)).transpose()) {
            Ok(Some(input)) => {
                Ok(Answer::ReviewInput { input: Bytes(SideCall::Summarize(&input).to_bytes()) })
            }
            Ok(None) | Err(Halt::Failed(_)) => Ok(Answer::Nothing),
            Err(need) => Err(need),
        }
    }

    pub fn review(&self, id: &str, reveal: bool, history: Option<&[String]>) -> Decided {
        let Some(history) = history else {
            let request = self.named(id)??;
            request.check_pending()?;
            return Err(Halt::NeedHistory(request.fingerprint));
        };
        let mut request = self.pending(id)?;
        request.ran = self.last_run(&request, history).or(request.ran);
        let input = self.review_input(request)?;
        Ok(Answer::ReviewInput { input: Bytes(SideCall::Review { input: &input, reveal }.to_bytes()) })
    }

    /// The latest execution of the request's action in its scope, among audit entries that are newest first.
    fn last_run(&self, request: &Request<'_>, history: &[String]) -> Option<Ran> {
        let fingerprint = request.fingerprint.to_string();
        history.iter().find_map(|line| {
            let at = UnverifiedEntry::parse(line).filter(|entry| entry.check(self.keys).is_ok())?.at;
            let json = Args::from_json(line, &Limits::default()).ok()?;
            let entry = json.value().ok()?.as_object()?;
            let text = |name| entry.get(name).and_then(|value| value.as_str());
            let ending = match (text("event")?, text("outcome")) {
                ("finished" | "resolved", Some("done")) => Ending::Done,
                ("finished" | "resolved", _) => Ending::Failed,
                ("started" | "doubted", _) => Ending::Unknown,
                _ => return None,
            };
            let is_same = text("fingerprint") == Some(&fingerprint) && text("scope") == request.subject.scope;
            is_same.then_some(Ran { at, ending })
        })
    }
}
