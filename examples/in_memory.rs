// The smallest host: a store in memory, and the audit on standard output.

use std::error::Error;
use std::time::{SystemTime, UNIX_EPOCH};

use confirmgate::protocol::{Answer, Ballot, Call, ExecutionResult, RunCall, RunOptions, StoreTraits};
use confirmgate::{Blob, Code, Engine, KeyRing, MemoryStore, Policy};

fn random(out: &mut [u8]) -> Result<(), confirmgate::Error> {
    getrandom::fill(out).map_err(|cause| confirmgate::Error::new(Code::CoreFailed, cause.to_string()))
}

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_millis() as u64)
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut secret = [0; 32];
    random(&mut secret)?;
    let policy = Policy::from_json(r#"{ "tools": { "pay": "confirm" } }"#, &Default::default())?;
    let mut engine =
        Engine::new(policy, KeyRing::new([secret])?, StoreTraits::default(), Box::new(random), None)?;
    let mut store = MemoryStore::default();
    let mut call = |call, args| engine.call_blocking(call, args, now, |request| store.perform(request));

    let args = || Blob::Json(br#"{ "amount": 30 }"#.into());
    let pay = |token| {
        Call::Run(RunCall {
            tool: "pay".into(),
            options: RunOptions { token, ..Default::default() },
            ..Default::default()
        })
    };
    let Answer::Pending(held) = call(pay(None), args()) else { return Err("it was not held".into()) };

    let ballot = Ballot {
        id: held.request.id.to_string(),
        by: "lee".into(),
        digest: held.request.digest.to_string(),
        ..Ballot::default()
    };
    let Answer::Approved { token } = call(Call::Approve(ballot), Blob::None) else {
        return Err("it was not approved".into());
    };

    let mut payments = 0;
    for _ in 0..2 {
        if let Answer::Execute(permit) = call(pay(Some(token.clone())), args()) {
            payments += 1;
            call(
                Call::Finish { ticket: permit.ticket, result: ExecutionResult::Done, error: None },
                Blob::None,
            );
        }
    }
    assert_eq!(payments, 1);
    for entry in store.entries.values() {
        println!("{entry}");
    }
    Ok(())
}
