//! The approval state machine.
//!
//! ```text
//! pending → approved → started → done | failed, as it ends or as an operator says
//!    ├→ rejected   ├→ expired
//!    ├→ expired    └→ pending, if the policy now demands more
//!    └→ replaced by an edit, which is pending
//! ```

mod block;
mod call;
mod decide;
mod edit;
mod open;
mod request;
mod rows;
mod run;
mod scope;
mod spend;
mod tally;
mod transaction;
mod view;

use std::cell::OnceCell;

pub use call::{Ballot, Call, Caller, Claim, Outcome, Proposal, Step};
pub use request::{Ending, Request, RequestId, Subject};
pub use rows::{Role, Row, RowKey, Write, Writes};

use self::call::Checked;
use self::rows::Scope;
use self::transaction::{Halt, Transaction};
use crate::audit::Log;
use crate::clock::Clock;
use crate::review::secrets::redact_call;
use crate::{Action, Error, Fault, HostSha256, KeyRing, Policy};

/// Fills a buffer with secure random bytes.
pub type Random = Box<dyn FnMut(&mut [u8]) -> Result<(), Error>>;

pub struct Core {
    pub policy: Policy,
    pub keys: KeyRing,
    pub(crate) random: Random,
    clock: Option<Clock>,
    writes: Writes,
    log: Log,
}

impl Core {
    pub fn new(policy: Policy, keys: KeyRing, random: Random) -> Self {
        Self { policy, keys, random, clock: None, writes: Writes::default(), log: Log::new("main") }
    }

    /// Classifies and digests an action. A fault is kept, so that the refusal is audited.
    #[inline]
    pub fn propose(
        &self,
        action: Result<Action<'_>, (&str, Fault)>,
        mut caller: Caller,
        sha256: Option<&dyn HostSha256>,
    ) -> Result<Proposal, Error> {
        caller.check()?;
        let check = |action: &Action<'_>| {
            let (digest, order) = action.identify(&self.policy.limits, sha256)?;
            let mut verdict = self.policy.classify_checked(action, caller.is_fetch)?;
            if let Some(floor) = caller.floor.as_ref().filter(|floor| floor.lane > verdict.ruling.lane) {
                (verdict.ruling, verdict.unlisted) = (floor.clone(), false);
            }
            Ok::<_, Error>(Checked { digest, order, verdict })
        };
        let (tool, mut checked) = match action {
            Ok(action) => (action.tool, check(&action).map_err(Fault::from)),
            Err((tool, fault)) => (tool, Err(fault)),
        };
        redact_call(tool, &mut caller, checked.as_mut().map(|checked| &mut checked.verdict))?;
        let tool = crate::args::action::check_tool_name(tool).map_or("", |()| tool).into();
        let shard = Scope::named(caller.scope.as_deref()).shard;
        Ok(Proposal { tool, caller, checked, shard, rows: OnceCell::new() })
    }

    /// Decides a call at `now` (Unix milliseconds) from the rows loaded so far.
    pub fn step<'a>(&mut self, call: &Call<'a>, rows: &[Row<'a>], now: u64) -> Result<Step<'a>, Error> {
        let Self { policy, keys, random, clock, writes, log } = self;
        let clock = match clock {
            Some(clock) => clock,
            None => {
                let mut era = [0; 4];
                random(&mut era)?;
                clock.insert(Clock::new(u32::from_le_bytes(era)))
            }
        };
        clock.read(now);
        writes.clear();
        log.next_change();
        let mut transaction = Transaction { policy, keys, clock, random, now, rows, writes, log };
        let outcome = match *call {
            Call::Run(proposal) if proposal.caller.only_hold => transaction.only_hold(proposal),
            Call::Run(proposal) => transaction.run(proposal),
            Call::Find { scope, call_id } => transaction.find(scope, call_id),
            Call::Approve(ref ballot) => transaction.approve(ballot),
            Call::Challenge(ref ballot) => transaction.challenge(ballot),
            Call::Edit { proposal, ref ballot, is_parsed } => transaction.edit(proposal, ballot, is_parsed),
            Call::Review { id, history } => transaction.review(id, history),
            Call::Reject { id, by, reason } => transaction.reject(id, by, reason),
            Call::Withdraw { id, reason } => transaction.withdraw(id, reason),
            Call::Resolve { id, by, ending, note } => transaction.resolve(id, by, ending, note),
            Call::View { id } => transaction.view(id),
            Call::Finish { ref ticket, error } => transaction.finish(ticket, error),
        };
        outcome.map(Step::Decided).or_else(|halt| {
            log.abandon_change();
            match halt {
                Halt::Need(keys) => Ok(Step::Need(keys)),
                Halt::NeedArgs(keys) => Ok(Step::NeedArgs(keys)),
                Halt::Failed(error) => Err(error),
            }
        })
    }

    /// The rows that the last decision changes.
    pub fn writes(&self) -> &Writes {
        &self.writes
    }

    /// The audit entries of the last decision. They follow the ones that this core made before them;
    /// where the store's chain ends otherwise, call [`Self::relink`].
    pub fn log(&self) -> &Log {
        &self.log
    }

    /// Makes `lines` the log, linked to the head that the store really has.
    pub fn relink(&mut self, chain: &str, head: Option<&[u8]>, lines: &str) -> Result<(), Error> {
        self.log = Log::relink(&self.keys, chain, head, lines)?;
        Ok(())
    }
}
