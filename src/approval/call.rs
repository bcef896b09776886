//! What a host asks of the state machine, and what it gets back.

use std::cell::OnceCell;

use super::rows::CallRows;
use super::{Ending, Request, RequestId, Row, RowKey, Subject};
use crate::args::action::KeyOrder;
use crate::{Bits, Code, Digest, Error, Fault, Ruling, Token, Verdict};

/// How a caller names the approval that it means to spend.
pub enum Claim {
    Token(Token),
    Malformed,
    /// The request that this very call opened, and has been waiting on.
    Awaited(RequestId),
    /// The request that [`Outcome::Edited`] named, whose arguments this call now has.
    Edited(RequestId),
}

impl Claim {
    pub fn token(text: &[u8]) -> Self {
        Token::parse(text).map_or(Self::Malformed, Self::Token)
    }
}

#[derive(Default)]
pub struct Caller {
    pub claim: Option<Claim>,
    pub scope: Option<String>,
    pub call_id: Option<String>,
    pub requester: Option<String>,
    /// What the agent says that the action is for.
    pub purpose: Option<String>,
    /// Values to mask in the review.
    pub secrets: Vec<String>,
    pub dry_run: bool,
    /// The host built the action from a real HTTP request.
    pub is_fetch: bool,
    /// An approver may not edit it.
    pub is_fixed: bool,
    /// What the host will execute does not depend on the arguments, so an edit would have no effect.
    pub ignores_args: bool,
    /// Only open or find the request. Any outcome but a wait is [`Outcome::Nothing`], and changes nothing.
    pub only_hold: bool,
    /// The caller may not know that this action has just run, so its first repeat is told so.
    pub may_be_retry: bool,
    /// The host's own reason to ask or refuse, whatever the policy would let through.
    pub floor: Option<Ruling>,
}

pub(super) const LONGEST_NAME: usize = 1024;

pub(super) fn check_length(name: &str, text: &str, longest: usize) -> Result<(), Error> {
    if (1..=longest).contains(&text.len()) {
        return Ok(());
    }
    Err(Error::new(Code::InvalidOption, format!("{name} must be a string of 1 to {longest} bytes")))
}

impl Caller {
    pub(super) fn check(&self) -> Result<(), Error> {
        [("scope", &self.scope), ("callId", &self.call_id), ("requester", &self.requester)]
            .iter()
            .try_for_each(|(name, text)| {
                text.as_ref().map_or(Ok(()), |text| check_length(name, text, LONGEST_NAME))
            })
    }
}

pub(super) struct Checked {
    pub digest: Digest,
    pub order: KeyOrder,
    pub verdict: Verdict,
}

/// An action that has been classified and digested. It no longer needs its arguments.
pub struct Proposal {
    pub(super) tool: String,
    pub(super) caller: Caller,
    pub(super) checked: Result<Checked, Fault>,
    pub(super) shard: u8,
    pub(super) rows: OnceCell<CallRows>,
}

impl Proposal {
    /// Makes this the call that has been waiting on a request, so that its arguments need not be hashed again.
    pub fn wait_on(&mut self, id: RequestId) {
        if !matches!(self.caller.claim, Some(Claim::Edited(_))) {
            self.caller.claim = Some(Claim::Awaited(id));
        }
    }

    pub(super) fn subject(&self) -> Subject<'_> {
        Subject {
            tool: &self.tool,
            destination: self
                .checked
                .as_ref()
                .ok()
                .and_then(|checked| checked.verdict.destination.as_deref()),
            scope: self.caller.scope.as_deref(),
            call_id: self.caller.call_id.as_deref(),
            requester: self.caller.requester.as_deref(),
        }
    }
}

/// An approver's say on a request. An id or digest is `None` when the caller's text was not one, so that
/// the refusal is audited.
#[derive(Default)]
pub struct Ballot<'a> {
    pub id: Option<RequestId>,
    pub by: &'a str,
    /// Of what was shown.
    pub digest: Option<Digest>,
    /// The path of each field that was typed, with the text.
    pub typed: Vec<(&'a str, &'a str)>,
    /// The bytes of a [`Signature`](crate::approver::Signature) of the [`Outcome::Challenge`].
    pub signature: Option<&'a [u8]>,
}

pub enum Call<'a> {
    Run(&'a Proposal),
    Challenge(Ballot<'a>),
    Approve(Ballot<'a>),
    /// Puts the proposal in place of the ballot's request.
    Edit {
        proposal: &'a Proposal,
        ballot: Ballot<'a>,
        /// The proposal is the output of the schema that the request's own call had.
        is_parsed: bool,
    },
    Reject {
        id: Option<RequestId>,
        by: &'a str,
        reason: Option<&'a str>,
    },
    /// Expires a request that has not started.
    Withdraw {
        id: Option<RequestId>,
        reason: &'a str,
    },
    /// Records what an operator found out about an execution whose outcome is unknown.
    Resolve {
        id: Option<RequestId>,
        by: &'a str,
        ending: Ending,
        note: Option<&'a str>,
    },
    /// Reads a request that is pending, with its arguments, or one whose outcome is unknown.
    View {
        id: RequestId,
    },
    /// Finds the request of a call id.
    Find {
        scope: &'a str,
        call_id: &'a str,
    },
    /// Gathers what a [review](crate::review) is built from. `history`: see [`Outcome::NeedHistory`].
    Review {
        id: Option<RequestId>,
        history: Option<&'a str>,
    },
    /// Records how an execution ended. `error` names the kind of error, if one was thrown. After a
    /// conflict, call again with the ticket's version set to zero.
    Finish {
        ticket: Row<'a>,
        error: Option<&'a str>,
    },
}

impl Call<'_> {
    /// The request that an approval or a token names. A host may load its row before the first step.
    pub fn request(&self) -> Option<RequestId> {
        match self {
            Self::Approve(ballot) => ballot.id,
            Self::Run(Proposal { caller: Caller { claim: Some(Claim::Token(token)), .. }, .. }) => {
                Some(token.request)
            }
            _ => None,
        }
    }
}

pub enum Step<'a> {
    /// Load these rows and step again, with all the rows loaded so far.
    Need(Vec<RowKey>),
    /// Likewise, together with their arguments.
    NeedArgs(Vec<RowKey>),
    /// Holds only once [`Core::writes`](super::Core::writes) and [`Core::log`](super::Core::log) are
    /// committed together. After a conflict, start the call over with no rows.
    Decided(Outcome<'a>),
}

pub enum Outcome<'a> {
    /// Leave to execute once. The last write is the ticket for [`Call::Finish`].
    Execute {
        /// By a person, and not by the policy alone.
        approved: bool,
        /// JSON text to run with, when the approver saw the keys in another order than this call has them.
        args: Option<String>,
    },
    /// Leave to read. A read has no row, so its ticket has version zero.
    Read {
        id: RequestId,
        ticket: Vec<u8>,
    },
    Pending(Box<Request<'a>>),
    Blocked {
        code: Code,
        reason: String,
        ending: Option<Ending>,
    },
    DryRun {
        ruling: Ruling,
        digest: Digest,
    },
    /// An approver edited the action. Pass `args` through the schema unless `is_parsed`, and propose them
    /// with [`Claim::Edited`].
    Edited {
        id: RequestId,
        args: String,
        is_parsed: bool,
        by: &'a str,
        /// A sentence for the model.
        reason: String,
    },
    /// What to sign; and the credential id, relying party and origin of each of the approver's passkeys.
    Challenge {
        message: Vec<u8>,
        passkeys: Vec<[String; 3]>,
    },
    Approved(Token),
    /// The approval counts, and more are needed.
    Short {
        remaining: usize,
    },
    /// Call again with recent audit entries that have this fingerprint, newest first and one to a line.
    NeedHistory(Bits<16>),
    ReviewInput(Vec<u8>),
    Found(RequestId),
    Viewed {
        request: Box<Request<'a>>,
        args: String,
    },
    Started(Box<Request<'a>>),
    /// The call was a mistake, which has been audited.
    Refused(Error),
    Nothing,
}

impl Outcome<'_> {
    /// What to tell the model about [`Self::Pending`].
    pub const PENDING: &'static str = "Not run yet: this action needs a person's approval. Tell the user, and repeat the identical call once it is approved.";
}
