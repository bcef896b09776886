//! The operations that a host can call, by number.

use super::frame::{Input, Output, malformed};
use super::host::Sha256;
use crate::audit::{self, Problem, Verifier};
use crate::inspect::Inspector;
use crate::{Action, Args, Core, Error, HostSha256, Lane, Outcome, Proposal, http_message, seal};

pub struct Session {
    pub core: Core,
    sha256: Option<Sha256>,
    /// The latest proposal, so that a host need not send its arguments again after loading rows.
    pub proposal: Option<Proposal>,
    verifiers: Vec<Option<Verifier>>,
}

type Operation = fn(&mut Session, Input<'_>, &mut Output) -> Result<(), Error>;

/// In the order of `Operation` in `js/wasm/frame.ts`.
const OPERATIONS: &[Operation] = &[
    Session::classify,
    Session::digest,
    Session::check_json,
    Session::run,
    Session::resume,
    Session::approve,
    Session::reject,
    Session::view,
    Session::finish,
    Session::relink,
    Session::checkpoint,
    Session::seal,
    Session::open,
    Session::verify_start,
    Session::verify_entries,
    Session::verify_end,
    Session::conceal_header,
    Session::settle_boundary,
    Session::binary_body,
    Session::grants,
    Session::protects,
    Session::challenge,
    Session::edit,
    Session::review,
    Session::verify_heads,
    Session::resolve,
    Session::find,
    Session::fixed_lane,
    Session::withdraw,
    Session::tape,
];

/// No tape begins with this byte. It says that JSON text follows, which spares a host the call of `tape`.
const JSON_TEXT: u8 = 8;

fn problem(out: &mut Output, checked: Result<(), Problem>) {
    out.optional(checked.err().as_ref().map(|problem| &*problem.0));
}

impl Session {
    pub fn new(core: Core, sha256: Option<Sha256>) -> Self {
        Self { core, sha256, proposal: None, verifiers: Vec::new() }
    }

    pub fn sha256(&self) -> Option<&dyn HostSha256> {
        self.sha256.as_ref().map(|sha256| sha256 as _)
    }

    pub fn args<'a>(&self, given: &'a [u8]) -> Result<Args<'a>, Error> {
        match given {
            [JSON_TEXT, text @ ..] => {
                Args::from_json(str::from_utf8(text).map_err(|_| malformed())?, &self.core.policy.limits)
            }
            tape => Ok(Args::from_tape(tape)),
        }
    }

    pub fn action<'a>(&self, input: &mut Input<'a>) -> Result<Action<'a>, Error> {
        Ok(Action { args: self.args(input.bytes()?)?, tool: input.text()? })
    }

    /// The settings that a host needs for its own part.
    pub fn describe(&self, out: &mut Output) {
        let policy = &self.core.policy;
        out.number(policy.limits.bytes as u64).number(policy.limits.depth as u64);
        out.number(policy.remember)
            .number(policy.keep_audit.unwrap_or(0))
            .text(Outcome::PENDING)
            .number(policy.has_approvers.into())
            .number(policy.inspects(|inspector| matches!(inspector, Inspector::Shell(..))).into())
            .number(policy.inspects(|inspector| matches!(inspector, Inspector::Sql(..))).into());
    }

    pub fn call(&mut self, operation: usize, input: Input<'_>, out: &mut Output) -> Result<(), Error> {
        OPERATIONS.get(operation).ok_or_else(malformed)?(self, input, out)
    }

    fn classify(&mut self, mut input: Input<'_>, out: &mut Output) -> Result<(), Error> {
        out.ruling(&self.core.policy.classify(&self.action(&mut input)?)?.ruling);
        Ok(())
    }

    fn digest(&mut self, mut input: Input<'_>, out: &mut Output) -> Result<(), Error> {
        let digest = self.action(&mut input)?.digest(&self.core.policy.limits, self.sha256())?;
        out.ascii(|text| digest.push_hex(text));
        Ok(())
    }

    fn check_json(&mut self, mut input: Input<'_>, _: &mut Output) -> Result<(), Error> {
        Args::from_json(input.text()?, &self.core.policy.limits).map(drop)
    }

    fn tape(&mut self, mut input: Input<'_>, out: &mut Output) -> Result<(), Error> {
        out.bytes(self.args(input.bytes()?)?.tape());
        Ok(())
    }

    fn relink(&mut self, mut input: Input<'_>, out: &mut Output) -> Result<(), Error> {
        self.core.relink(input.text()?, input.optional_bytes()?.as_deref(), input.text()?)?;
        out.log(&self.core);
        Ok(())
    }

    fn checkpoint(&mut self, mut input: Input<'_>, out: &mut Output) -> Result<(), Error> {
        let checkpoint = audit::checkpoint(&self.core.keys, input.text()?, input.number()?);
        out.bytes(checkpoint.as_ref().map_or(&[], |mark| &mark.0));
        Ok(())
    }

    fn seal(&mut self, mut input: Input<'_>, out: &mut Output) -> Result<(), Error> {
        let (value, row, version) = (input.bytes()?, input.text()?, input.number()?);
        let mut nonce = [0; 24];
        (self.core.random)(&mut nonce)?;
        let trailer = seal::seal(&self.core.keys, row, version, nonce, value)?;
        out.in_place(value).bytes(&trailer);
        Ok(())
    }

    fn open(&mut self, mut input: Input<'_>, out: &mut Output) -> Result<(), Error> {
        let sealed = input.bytes()?;
        out.in_place(seal::open(&self.core.keys, input.text()?, input.number()?, sealed).unwrap_or_default());
        Ok(())
    }

    fn verify_start(&mut self, mut input: Input<'_>, out: &mut Output) -> Result<(), Error> {
        let (mut verifier, mut checked) = (Verifier::default(), Ok(()));
        while checked.is_ok() && !input.is_done() {
            checked = verifier.expect(
                &self.core.keys,
                input.text()?,
                input.bytes()?,
                input.optional_bytes()?.as_deref(),
            );
        }
        out.number(self.verifiers.len() as u64);
        self.verifiers.push(Some(verifier));
        problem(out, checked);
        Ok(())
    }

    fn verifier(verifiers: &mut [Option<Verifier>], handle: u64) -> Result<&mut Option<Verifier>, Error> {
        verifiers.get_mut(handle as usize).ok_or_else(malformed)
    }

    fn verify_entries(&mut self, mut input: Input<'_>, out: &mut Output) -> Result<(), Error> {
        let verifier =
            Self::verifier(&mut self.verifiers, input.number()?)?.as_mut().ok_or_else(malformed)?;
        let mut checked = Ok(());
        while checked.is_ok() && !input.is_done() {
            checked = verifier.push(&self.core.keys, input.text()?);
        }
        problem(out, checked);
        Ok(())
    }

    /// Takes heads from before the entries were read, or from after.
    fn verify_heads(&mut self, mut input: Input<'_>, out: &mut Output) -> Result<(), Error> {
        let verifier =
            Self::verifier(&mut self.verifiers, input.number()?)?.as_mut().ok_or_else(malformed)?;
        let (is_earlier, keys, mut checked) = (input.flag()?, &self.core.keys, Ok(()));
        while checked.is_ok() && !input.is_done() {
            let (chain, head) = (input.text()?, input.bytes()?);
            checked = if is_earlier {
                verifier.witness(keys, chain, head)
            } else {
                verifier.check_latest(keys, chain, head)
            };
        }
        problem(out, checked);
        Ok(())
    }

    fn verify_end(&mut self, mut input: Input<'_>, out: &mut Output) -> Result<(), Error> {
        let verifier = Self::verifier(&mut self.verifiers, input.number()?)?.take().ok_or_else(malformed)?;
        while self.verifiers.pop_if(|slot| slot.is_none()).is_some() {}
        problem(out, verifier.finish());
        Ok(())
    }

    fn conceal_header(&mut self, mut input: Input<'_>, out: &mut Output) -> Result<(), Error> {
        out.optional(http_message::conceal_header(&self.core.keys, input.text()?, input.text()?).as_deref());
        Ok(())
    }

    fn settle_boundary(&mut self, mut input: Input<'_>, out: &mut Output) -> Result<(), Error> {
        let (body, boundary) = http_message::settle_boundary(input.bytes()?, input.text()?);
        out.bytes(&body).text(&boundary);
        Ok(())
    }

    fn fixed_lane(&mut self, mut input: Input<'_>, out: &mut Output) -> Result<(), Error> {
        out.optional(self.core.policy.fixed_lane(input.text()?).map(Lane::as_str));
        Ok(())
    }

    fn grants(&mut self, mut input: Input<'_>, out: &mut Output) -> Result<(), Error> {
        let sandbox = &self.core.policy.shell(input.text()?)?.sandbox;
        for paths in [&sandbox.readable, &sandbox.writable] {
            paths.iter().fold(out.number(paths.len() as u64), |out, path| out.text(path));
        }
        out.number(sandbox.network.into());
        Ok(())
    }

    fn protects(&mut self, mut input: Input<'_>, out: &mut Output) -> Result<(), Error> {
        out.number(self.core.policy.shell(input.text()?)?.protected.covers(input.text()?).into());
        Ok(())
    }

    fn binary_body(&mut self, mut input: Input<'_>, out: &mut Output) -> Result<(), Error> {
        out.optional(http_message::binary_body(input.bytes()?).as_deref());
        Ok(())
    }
}
