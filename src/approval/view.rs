//! Looking at a pending request.

use super::request::{Ran, State};
use super::rows::Scope;
use super::run::Answer;
use super::transaction::{Found, Transaction};
use super::{Ending, Outcome, Request, RequestId};
use crate::audit::UnverifiedEntry;
use crate::review::ReviewInput;
use crate::{Args, Limits};

impl<'a> Transaction<'_, 'a> {
    pub fn view(&mut self, id: RequestId) -> Answer<'a> {
        self.tape(id)?;
        let Found::Some(mut request) = self.request(id)? else { return Ok(Outcome::Nothing) };
        if request.state == State::Spent(Ending::Unknown) {
            return Ok(Outcome::Started(request));
        }
        self.check_wait(&mut request);
        let args = if request.state == State::Pending { self.stored_json(&request)? } else { None };
        Ok(args.map_or(Outcome::Nothing, |args| Outcome::Viewed { request, args }))
    }

    pub fn find(&self, scope: &str, call_id: &str) -> Answer<'a> {
        Ok(match self.follow(Scope::named(Some(scope)).call(call_id))? {
            Found::Some(request) => Outcome::Found(request.id),
            _ => Outcome::Nothing,
        })
    }

    /// Writes nothing, not even that the request has expired.
    pub fn review(&mut self, id: Option<RequestId>, history: Option<&str>) -> Answer<'a> {
        if let (Some(id), Some(_)) = (id, history) {
            self.tape(id)?;
        }
        let mut request = self.named(id)??;
        if self.has_waited_out(&request) {
            request.state = State::Expired;
        }
        request.check_pending()?;
        let Some(history) = history else { return Ok(Outcome::NeedHistory(request.fingerprint)) };
        request.ran = self.last_run(&request, history).or(request.ran);
        let (past_decisions, args) = (self.past_decisions(&request)?, self.intact_args(&request)?);
        Ok(Outcome::ReviewInput(ReviewInput { now: self.now, request, args, past_decisions }.to_bytes()))
    }

    /// The latest execution of the request's action in its scope, among audit entries that are newest first.
    fn last_run(&self, request: &Request<'_>, history: &str) -> Option<Ran> {
        let fingerprint = request.fingerprint.to_string();
        history.lines().find_map(|line| {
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
