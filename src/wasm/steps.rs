//! The calls of the state machine, in and out of frames. `js/wasm/steps.ts` is the other side.

use super::frame::{Input, Output, address, malformed};
use super::operations::Session;
use crate::approver::Signature;
use crate::crypto::bits::Bits;
use crate::{
    Action, Ballot, Call, Caller, Claim, Code, Core, Ending, Error, Fault, Lane, Outcome, Request, Role, Row,
    RowKey, Ruling, Step,
};

/// A row that comes without its key is the one that the call names, if it names one.
fn row<'a>(input: &mut Input<'a>, named: RowKey) -> Result<Row<'a>, Error> {
    let key = input.optional_bytes()?.map_or(Some(named), |key| RowKey::parse(key)).ok_or_else(malformed)?;
    Ok(Row {
        key,
        version: input.number()?,
        value: input.bytes()?,
        args: input.optional_bytes()?.map(|args| &*args),
        doubted: input.flag()?,
    })
}

/// Every call ends with the time and its rows.
fn step<'a>(core: &mut Core, call: &Call<'a>, mut input: Input<'a>, out: &mut Output) -> Result<(), Error> {
    let now = input.number()?;
    let named = RowKey::request(call.request().unwrap_or(Bits::ZERO));
    let mut rows = Vec::new();
    while !input.is_done() {
        rows.push(row(&mut input, named)?);
    }
    let step = core.step(call, &rows, now)?;
    out.known_keys.clear();
    out.known_keys.extend(rows.iter().map(|row| row.key));
    if let Call::Finish { ticket, .. } = call {
        out.known_keys.push(ticket.key);
    }
    match &step {
        Step::Need(keys) => out.number(1).keys(keys),
        Step::NeedArgs(keys) => out.number(2).keys(keys),
        Step::Decided(outcome) => out.number(0).writes(core).log(core).outcome(outcome),
    };
    Ok(())
}

/// The bits of a call's flags, as in `js/wasm/steps.ts`.
const DRY_RUN: u64 = 1;
const IS_FETCH: u64 = 2;
const IGNORES_ARGS: u64 = 4;
const IS_EDITED: u64 = 8;
const IS_FIXED: u64 = 16;
const ONLY_HOLD: u64 = 32;
const MAY_BE_RETRY: u64 = 64;
const MUST_CONFIRM: u64 = 128;
const MUST_DENY: u64 = 256;
const HAS_SECRETS: u64 = 512;

fn caller(input: &mut Input<'_>) -> Result<Caller, Error> {
    let flags = input.number()?;
    let claim = match (input.optional_bytes()?, input.optional_bytes()?) {
        (_, Some(awaited)) => {
            let id = Bits::parse(awaited).ok_or_else(malformed)?;
            Some(if flags & IS_EDITED == 0 { Claim::Awaited(id) } else { Claim::Edited(id) })
        }
        (token, None) => token.map(|token| Claim::token(token)),
    };
    let mut text = || input.optional_text().map(|text| text.map(String::from));
    let (scope, call_id, requester, purpose) = (text()?, text()?, text()?, text()?);
    let has = |flag| flags & flag != 0;
    let lane = if has(MUST_DENY) { Lane::Deny } else { Lane::Confirm };
    let floor = has(MUST_CONFIRM | MUST_DENY).then(|| input.text()).transpose()?;
    let mut secrets = Vec::new();
    while has(HAS_SECRETS)
        && let Some(secret) = input.optional_text()?
    {
        secrets.push(secret.into());
    }
    Ok(Caller {
        secrets,
        claim,
        scope,
        call_id,
        requester,
        purpose,
        dry_run: has(DRY_RUN),
        is_fetch: has(IS_FETCH),
        is_fixed: has(IS_FIXED),
        ignores_args: has(IGNORES_ARGS),
        only_hold: has(ONLY_HOLD),
        may_be_retry: has(MAY_BE_RETRY),
        floor: floor.map(|reason| Ruling::new(lane, "floor", Some(reason))),
    })
}

fn ballot<'a>(input: &mut Input<'a>) -> Result<Ballot<'a>, Error> {
    let (id, by, digest) = (Bits::parse(input.bytes()?), input.text()?, Bits::parse(input.bytes()?));
    Ok(Ballot { id, by, digest, ..Ballot::default() })
}

impl Session {
    pub fn run(&mut self, mut input: Input<'_>, out: &mut Output) -> Result<(), Error> {
        self.proposal = None;
        let action = match (input.optional_bytes()?, input.text()?) {
            (Some(given), tool) => {
                self.args(given).map(|args| Action { tool, args }).map_err(|error| (tool, error.into()))
            }
            (None, tool) => {
                let code = if input.flag()? { Code::TooLarge } else { Code::InvalidAction };
                let error = Error::new(code, input.text()?);
                Err((tool, Fault { error, redacted: input.optional_text()?.map(String::from) }))
            }
        };
        let proposal = self.core.propose(action, caller(&mut input)?, self.sha256())?;
        step(&mut self.core, &Call::Run(self.proposal.insert(proposal)), input, out)
    }

    /// Steps the latest proposal again, which may by now be waiting on a request.
    pub fn resume(&mut self, mut input: Input<'_>, out: &mut Output) -> Result<(), Error> {
        let proposal = self.proposal.as_mut().ok_or_else(malformed)?;
        if let Some(awaited) = input.optional_bytes()? {
            proposal.wait_on(Bits::parse(awaited).ok_or_else(malformed)?);
        }
        step(&mut self.core, &Call::Run(proposal), input, out)
    }

    pub fn challenge(&mut self, mut input: Input<'_>, out: &mut Output) -> Result<(), Error> {
        step(&mut self.core, &Call::Challenge(ballot(&mut input)?), input, out)
    }

    pub fn approve(&mut self, mut input: Input<'_>, out: &mut Output) -> Result<(), Error> {
        let (ballot, mut typed, mut signature) = (ballot(&mut input)?, Vec::new(), None);
        while let Some(field) = input.optional_text()? {
            typed.push((field, input.text()?));
        }
        if let Some(bytes) = input.optional_bytes()? {
            let signed = Signature {
                signature: bytes,
                authenticator_data: input.bytes()?,
                client_data: input.bytes()?,
            };
            signature = Some(signed.to_bytes());
        }
        step(
            &mut self.core,
            &Call::Approve(Ballot { typed, signature: signature.as_deref(), ..ballot }),
            input,
            out,
        )
    }

    pub fn edit(&mut self, mut input: Input<'_>, out: &mut Output) -> Result<(), Error> {
        let action = self.action(&mut input)?;
        let proposal = self.core.propose(Ok(action), Caller::default(), self.sha256())?;
        step(
            &mut self.core,
            &Call::Edit { proposal: &proposal, is_parsed: input.flag()?, ballot: ballot(&mut input)? },
            input,
            out,
        )
    }

    pub fn review(&mut self, mut input: Input<'_>, out: &mut Output) -> Result<(), Error> {
        let call = Call::Review { id: Bits::parse(input.bytes()?), history: input.optional_text()? };
        step(&mut self.core, &call, input, out)
    }

    pub fn reject(&mut self, mut input: Input<'_>, out: &mut Output) -> Result<(), Error> {
        let call = Call::Reject {
            id: Bits::parse(input.bytes()?),
            by: input.text()?,
            reason: input.optional_text()?,
        };
        step(&mut self.core, &call, input, out)
    }

    pub fn withdraw(&mut self, mut input: Input<'_>, out: &mut Output) -> Result<(), Error> {
        let call = Call::Withdraw { id: Bits::parse(input.bytes()?), reason: input.text()? };
        step(&mut self.core, &call, input, out)
    }

    pub fn resolve(&mut self, mut input: Input<'_>, out: &mut Output) -> Result<(), Error> {
        let call = Call::Resolve {
            id: Bits::parse(input.bytes()?),
            by: input.text()?,
            note: input.optional_text()?,
            ending: if input.flag()? { Ending::Done } else { Ending::Failed },
        };
        step(&mut self.core, &call, input, out)
    }

    pub fn find(&mut self, mut input: Input<'_>, out: &mut Output) -> Result<(), Error> {
        step(&mut self.core, &Call::Find { scope: input.text()?, call_id: input.text()? }, input, out)
    }

    pub fn view(&mut self, mut input: Input<'_>, out: &mut Output) -> Result<(), Error> {
        let id = Bits::parse(input.bytes()?)
            .ok_or_else(|| Error::new(Code::StoreCorrupt, "a row's key is malformed"))?;
        step(&mut self.core, &Call::View { id }, input, out)
    }

    pub fn finish(&mut self, mut input: Input<'_>, out: &mut Output) -> Result<(), Error> {
        let call = Call::Finish {
            ticket: row(&mut input, RowKey::request(Bits::ZERO))?,
            error: input.optional_text()?,
        };
        step(&mut self.core, &call, input, out)
    }
}

impl Output {
    pub fn ruling(&mut self, ruling: &Ruling) -> &mut Self {
        self.number(ruling.lane as u64).text(&ruling.rule).text(&ruling.reason)
    }

    pub fn log(&mut self, core: &Core) -> &mut Self {
        let log = core.log();
        self.marks = (log.follows(), log.head(&core.keys).0);
        let [follows, head] = [address(&self.marks.0), address(&self.marks.1)];
        self.in_place(log.lines()).number(log.seq()).number(head as u64).number(follows as u64)
    }

    /// A key that the host already has as a string goes by its place, which spares decoding and hashing it.
    fn key(&mut self, key: RowKey) -> &mut Self {
        let known = self.known_keys.iter().position(|known| *known == key);
        self.number(known.unwrap_or(self.known_keys.len()) as u64);
        if known.is_none() {
            self.known_keys.push(key);
            self.ascii(|text| key.push_text(text));
        }
        self
    }

    fn keys(&mut self, keys: &[RowKey]) -> &mut Self {
        keys.iter().fold(self.number(keys.len() as u64), |out, key| out.key(*key))
    }

    fn writes(&mut self, core: &Core) -> &mut Self {
        self.number(core.writes().iter().len() as u64);
        for (write, value) in core.writes().iter() {
            self.key(write.key).number(write.version).bytes(value);
            self.number(write.keep_until).number(write.args_until);
            match write.role {
                Role::Plain => self.number(0),
                Role::Pending => self.number(1),
                Role::Started => self.number(2),
                Role::Pointer(target) => self.number(3).key(target),
            };
        }
        self
    }

    fn request(&mut self, request: &Request<'_>) -> &mut Self {
        let subject = &request.subject;
        self.key(RowKey::request(request.id)).ascii(|text| request.digest.push_hex(text)).text(subject.tool);
        self.text(request.rule).text(&request.reason).number(request.created_at()).number(request.expires_at);
        self.optional(subject.destination)
            .optional(subject.scope)
            .optional(subject.call_id)
            .optional(subject.requester)
            .optional(request.purpose)
    }

    fn outcome(&mut self, outcome: &Outcome<'_>) -> &mut Self {
        match outcome {
            Outcome::Nothing => self.number(0),
            Outcome::Execute { approved, args } => {
                self.number(1).number((*approved).into()).optional(args.as_deref())
            }
            Outcome::Read { id, ticket } => self.number(2).key(RowKey::request(*id)).bytes(ticket),
            Outcome::Pending(request) => {
                self.number(3).number(request.version).request(request).number(request.is_news.into())
            }
            Outcome::Blocked { code, reason, ending } => {
                self.number(4).text(code.as_str()).text(reason).optional(ending.map(|ending| ending.as_str()))
            }
            Outcome::DryRun { ruling, digest } => {
                self.number(5).ruling(ruling).ascii(|text| digest.push_hex(text))
            }
            Outcome::Approved(token) => self.number(6).ascii(|text| token.push_text(text)),
            Outcome::Viewed { request, args } => self.number(7).text(args).request(request),
            Outcome::Refused(error) => self.number(8).error(error),
            Outcome::Edited { id, args, is_parsed, by, reason } => self
                .number(9)
                .key(RowKey::request(*id))
                .text(args)
                .number((*is_parsed).into())
                .text(by)
                .text(reason),
            Outcome::Challenge { message, passkeys } => {
                self.number(10).bytes(message).number(passkeys.len() as u64);
                passkeys.iter().flatten().fold(self, |out, text| out.text(text))
            }
            Outcome::Short { remaining } => self.number(11).number(*remaining as u64),
            Outcome::NeedHistory(fingerprint) => self.number(12).ascii(|text| fingerprint.push_hex(text)),
            Outcome::ReviewInput(bytes) => self.number(13).bytes(bytes),
            Outcome::Found(id) => self.number(15).key(RowKey::request(*id)),
            Outcome::Started(request) => self.number(14).request(request),
        }
    }
}
