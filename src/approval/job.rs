//! A call, with what has been worked out about it once and for all of its attempts.

use std::cell::OnceCell;
use std::rc::Rc;

use super::finish::Ticket;
use super::rows::{CallRows, Scope};
use super::transaction::{Change, Context, Halt, Transaction};
use super::{RequestId, Row, RowKey, Rows};
use crate::args::action::{KeyOrder, check_tool_name};
use crate::crypto::token::Token;
use crate::protocol::{Answer, Call, Fault, RunCall};
use crate::review::secrets::redact_call;
use crate::{Action, Args, Code, Digest, Error, HostSha256, Lane, Policy, Ruling, Verdict};

pub(super) const LONGEST_NAME: usize = 1024;
const LONGEST_FLOOR_REASON: usize = 1000;

pub(super) fn check_length(name: &str, text: &str, longest: usize) -> Result<(), Error> {
    if (1..=longest).contains(&text.len()) {
        return Ok(());
    }
    Err(Error::new(Code::InvalidOption, format!("{name} must be a string of 1 to {longest} bytes")))
}

pub(super) fn first_characters(text: &str, count: usize) -> &str {
    text.char_indices().nth(count).and_then(|(end, _)| text.get(..end)).unwrap_or(text)
}

/// How a caller names the approval that it means to spend.
pub enum Claim {
    Token(Token),
    Malformed,
    /// The request that this very call has been waiting on.
    Awaited(RequestId),
    /// The request that an approver's edit made, whose arguments this call now has.
    Edited(RequestId),
}

impl Claim {
    fn of(call: &RunCall) -> Option<Self> {
        let claim = match (&call.edit, &call.awaited, &call.options.token) {
            (Some(edit), ..) => RequestId::parse(&edit.id).map(Self::Edited),
            (_, Some(id), _) => RequestId::parse(id).map(Self::Awaited),
            (.., Some(token)) => Token::parse(token.as_bytes()).map(Self::Token),
            _ => return None,
        };
        Some(claim.unwrap_or(Self::Malformed))
    }

    fn request(&self) -> Option<RequestId> {
        match self {
            Self::Token(token) => Some(token.request),
            Self::Awaited(id) | Self::Edited(id) => Some(*id),
            Self::Malformed => None,
        }
    }
}

/// A valid action.
pub struct Checked {
    pub digest: Digest,
    pub order: KeyOrder,
    pub verdict: Verdict,
    pub tape: Rc<Vec<u8>>,
}

/// An action that has been classified and digested. A fault is kept, so that the refusal is audited.
pub struct Proposal {
    pub claim: Option<Claim>,
    pub checked: Result<Checked, Fault>,
    pub shard: u8,
    pub rows: OnceCell<CallRows>,
}

impl Proposal {
    fn new(
        policy: &Policy,
        sha256: Option<&dyn HostSha256>,
        call: &mut RunCall,
        args: Result<Vec<u8>, Fault>,
    ) -> Result<Self, Error> {
        let options = &call.options;
        for (name, text) in
            [("scope", &options.scope), ("callId", &options.call_id), ("requester", &options.requester)]
        {
            text.as_ref().map_or(Ok(()), |text| check_length(name, text, LONGEST_NAME))?;
        }
        let check = |tape: Vec<u8>| {
            let action = Action { tool: &call.tool, args: Args::from_tape(&tape) };
            let (digest, order) = action.identify(&policy.limits, sha256)?;
            let mut verdict = policy.classify_checked(&action, call.is_fetch)?;
            if let Some(floor) =
                options.floor.as_ref().filter(|floor| Lane::from(floor.lane) > verdict.ruling.lane)
            {
                let reason = first_characters(&floor.reason, LONGEST_FLOOR_REASON);
                verdict.ruling = Ruling::new(floor.lane.into(), "floor", Some(reason));
                verdict.unlisted = false;
            }
            Ok::<_, Fault>(Checked { digest, order, verdict, tape: tape.into() })
        };
        let mut checked = args.and_then(check);
        redact_call(&call.tool, &mut call.options, checked.as_mut().map(|checked| &mut checked.verdict))?;
        Ok(Self {
            claim: Claim::of(call),
            checked,
            shard: Scope::named(call.options.scope.as_deref()).shard,
            rows: OnceCell::new(),
        })
    }
}

pub struct Job {
    pub call: Call,
    /// Of a call that proposes an action.
    proposal: Option<Proposal>,
    /// Of an execution that has ended.
    ticket: Option<Ticket>,
    /// The audit entries that [`Halt::NeedHistory`] asked for, newest first.
    pub history: Option<Vec<String>>,
}

impl Job {
    /// `args` is the tape of the arguments that came with the call, if any did.
    pub fn new(
        policy: &Policy,
        sha256: Option<&dyn HostSha256>,
        mut call: Call,
        args: Result<Vec<u8>, Error>,
        now: u64,
    ) -> Result<Self, Error> {
        let mut ticket = None;
        let proposal = match &mut call {
            Call::Run(run) => {
                let args = run.fault.take().map_or_else(|| Ok(args?), Err);
                let proposal = Proposal::new(policy, sha256, run, args)?;
                // A name that is refused may be of any length, and is left out of the audit.
                if check_tool_name(&run.tool).is_err() {
                    run.tool.clear();
                }
                Some(proposal)
            }
            Call::Edit { tool, .. } => {
                let mut run = RunCall { tool: tool.clone(), ..RunCall::default() };
                Some(Proposal::new(policy, sha256, &mut run, Ok(args?))?)
            }
            Call::Finish { ticket: bytes, .. } => {
                ticket = Some(Ticket::parse(&bytes.0, args?, now)?);
                None
            }
            _ => None,
        };
        Ok(Self { call, proposal, ticket, history: None })
    }

    /// The first byte of the key of every row that the call can touch.
    pub fn shard(&self) -> u8 {
        let id = match (&self.call, &self.proposal) {
            (Call::Run(run), Some(proposal)) => {
                let claim = proposal.claim.as_ref().filter(|_| run.options.dry_run != Some(true));
                return claim.and_then(Claim::request).map_or(proposal.shard, |id| id.0[0]);
            }
            (Call::Find { scope, .. }, _) => return Scope::named(Some(scope)).shard,
            (Call::Challenge(ballot) | Call::Approve(ballot) | Call::Edit { ballot, .. }, _) => &ballot.id,
            (
                Call::Reject { id, .. }
                | Call::Withdraw { id, .. }
                | Call::Resolve { id, .. }
                | Call::Request { id }
                | Call::View { id, .. }
                | Call::Summarize { id, .. }
                | Call::Review { id, .. },
                _,
            ) => id,
            _ => return self.ticket.as_ref().map_or(0, |ticket| ticket.id.0[0]),
        };
        RequestId::parse(id).map_or(0, |id| id.0[0])
    }

    /// The bytes of arguments that the call may store or load.
    pub fn weight(&self) -> usize {
        let checked = self.proposal.as_ref().and_then(|proposal| proposal.checked.as_ref().ok());
        checked.map_or(0, |checked| checked.tape.len())
    }

    /// The request whose result this is.
    pub fn result_of(&self) -> Option<RequestId> {
        self.ticket.as_ref().map(|ticket| ticket.id)
    }

    /// A read's start is durable and it has no row, so its result need not cost its caller a write.
    pub fn is_result_of_read(&self) -> bool {
        self.ticket.as_ref().is_some_and(|ticket| ticket.version == 0)
    }

    /// What a row most likely holds, where that is as good as certain. The commit checks it, which saves a load.
    pub fn likely_row(&self, key: RowKey) -> Option<Row> {
        if let Some(ticket) = &self.ticket {
            return ticket.row(key);
        }
        let (Call::Run(run), Some(proposal)) = (&self.call, &self.proposal) else { return None };
        let is_read =
            proposal.checked.as_ref().is_ok_and(|checked| checked.verdict.ruling.lane == Lane::Read);
        (is_read && !run.only_hold && !key.is_request()).then(Row::default)
    }

    /// Decides the call on the rows that are known so far.
    pub fn decide(&self, context: &mut Context<'_>, rows: Rows<'_>) -> Result<(Answer, Change), Halt> {
        let edit_call;
        let mut transaction = Transaction::new(context, rows);
        let answer = match (&self.call, &self.proposal, &self.ticket) {
            (Call::Run(call), Some(proposal), _) => transaction.run(call, proposal),
            (Call::Edit { ballot, tool, is_parsed }, Some(proposal), _) => {
                edit_call = RunCall { tool: tool.clone(), ..RunCall::default() };
                transaction.edit(&edit_call, proposal, ballot, *is_parsed)
            }
            (Call::Finish { result, error, .. }, _, Some(ticket)) => {
                transaction.finish(ticket, *result, error.as_deref())
            }
            (Call::Challenge(ballot), ..) => transaction.challenge(ballot),
            (Call::Approve(ballot), ..) => transaction.approve(ballot),
            (Call::Reject { id, by, reason }, ..) => transaction.reject(id, by, reason.as_deref()),
            (Call::Withdraw { id, reason }, ..) => transaction.withdraw(id, reason),
            (Call::Resolve { id, by, is_done, note }, ..) => {
                transaction.resolve(id, by, *is_done, note.as_deref())
            }
            (Call::Find { scope, call_id }, ..) => transaction.find(scope, call_id),
            (Call::Request { id }, ..) => transaction.show(id),
            (Call::View { id, filter }, ..) => transaction.view(id, filter),
            (Call::Summarize { id, filter }, ..) => transaction.summarize(id, filter),
            (Call::Review { id, reveal }, ..) => transaction.review(id, *reveal, self.history.as_deref()),
            (Call::SetRetention { by, audit_seconds }, ..) => transaction.note_retention(by, *audit_seconds),
            (Call::Flush | Call::Wake | Call::Run(_) | Call::Edit { .. } | Call::Finish { .. }, ..) => {
                Ok(Answer::Nothing)
            }
        }?;
        Ok((answer, transaction.change))
    }
}
