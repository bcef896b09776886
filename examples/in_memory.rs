// The smallest host: rows in a map, and the audit on standard output.

use std::collections::HashMap;
use std::error::Error;
use std::time::{SystemTime, UNIX_EPOCH};

use confirmgate::{
    Action, Args, Ballot, Call, Caller, Claim, Core, KeyRing, Outcome, Policy, Row, RowKey, Step,
};

/// By key, a row's version, value and arguments.
type Rows = HashMap<String, (u64, Vec<u8>, Vec<u8>)>;

/// Loads what the core asks for and commits what it decides. Only then does the outcome hold.
fn transact<T>(
    core: &mut Core,
    stored: &mut Rows,
    call: &Call<'_>,
    args: &Args<'_>,
    read: impl FnOnce(Outcome<'_>) -> Option<T>,
) -> Result<Option<T>, Box<dyn Error>> {
    let (now, mut keys) = (SystemTime::now().duration_since(UNIX_EPOCH)?.as_millis() as u64, Vec::new());
    let absent = Default::default();
    let result = loop {
        let load = |key: &RowKey| {
            let (version, value, args) = stored.get(&key.to_string()).unwrap_or(&absent);
            Row { key: *key, version: *version, value, args: Some(args), doubted: false }
        };
        match core.step(call, &keys.iter().map(load).collect::<Vec<_>>(), now)? {
            Step::Need(more) | Step::NeedArgs(more) => keys.extend(more),
            Step::Decided(outcome) => break read(outcome),
        }
    };
    // A shared store must do this atomically, only if each version follows the stored one, and sealed.
    for (write, value) in core.writes().iter() {
        let args = if write.args_until > 0 { args.tape().into() } else { Vec::new() };
        stored.insert(write.key.to_string(), (write.version, value.into(), args));
    }
    print!("{}", str::from_utf8(core.log().lines())?);
    Ok(result)
}

fn main() -> Result<(), Box<dyn Error>> {
    let random = |out: &mut [u8]| {
        getrandom::fill(out)
            .map_err(|cause| confirmgate::Error::new(confirmgate::Code::CoreFailed, cause.to_string()))
    };
    let mut secret = [0; 32];
    random(&mut secret)?;
    let policy = Policy::from_json(r#"{ "tools": { "pay": "confirm" } }"#, &Default::default())?;
    let (core, rows) = (&mut Core::new(policy, KeyRing::new([secret])?, Box::new(random)), &mut Rows::new());

    let args = Args::from_json(r#"{ "amount": 30 }"#, &core.policy.limits)?;
    let action = || Ok(Action { tool: "pay", args: args.clone() });
    let first = core.propose(action(), Caller::default(), None)?;
    let (id, digest) = transact(core, rows, &Call::Run(&first), &args, |outcome| match outcome {
        Outcome::Pending(request) => Some((request.id, request.digest)),
        _ => None,
    })?
    .unzip();

    let approval = Call::Approve(Ballot { id, by: "lee", digest, ..Ballot::default() });
    let claim = transact(core, rows, &approval, &args, |outcome| match outcome {
        Outcome::Approved(token) => Some(Claim::Token(token)),
        _ => None,
    })?;

    let (retry, mut payments) = (core.propose(action(), Caller { claim, ..Caller::default() }, None)?, 0);
    for _ in 0..2 {
        let may_run = |outcome: Outcome<'_>| matches!(outcome, Outcome::Execute { .. }).then_some(());
        if transact(core, rows, &Call::Run(&retry), &args, may_run)?.is_some() {
            payments += 1;
            let (write, value) = core.writes().iter().last().ok_or("an execution has a ticket")?;
            let (key, version, value) = (write.key, write.version, &value.to_vec());
            let ticket = Row { key, version, value, args: None, doubted: false };
            transact(core, rows, &Call::Finish { ticket, error: None }, &args, |_| Some(()))?;
        }
    }
    assert_eq!(payments, 1);
    Ok(())
}
