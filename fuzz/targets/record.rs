#![no_main]

use confirmgate::{Action, Args, Ballot, Bits, Call, Caller, Claim, Outcome, review, seal};
use confirmgate_fuzz::{core, decide, hold};

libfuzzer_sys::fuzz_target!(|input: (&[u8], &[u8], &[u8])| {
    let ((changes, other_row, tape), core, id) = (input, &mut core(), Some(Bits::ZERO));
    assert!(seal::open(&core.keys, "row", 1, &mut changes.to_vec()).is_none());
    let args = Args::from_json(r#"{"a":[1]}"#, &core.policy.limits).unwrap();
    // Zeros leave a real request as it is, so the fuzzer starts near one.
    let mut value = hold(core, "pay", &args).unwrap();
    value.resize(value.len().max(changes.len()), 0);
    value.iter_mut().zip(changes).for_each(|(byte, change)| *byte ^= change);

    let action = Action { tool: "pay", args: args.clone() };
    let digest = action.digest(&core.policy.limits, None).ok();
    let callers = [
        Caller { claim: id.map(Claim::Awaited), ..Caller::default() },
        Caller { scope: Some("a".into()), ..Caller::default() },
    ];
    let [awaited, scoped] = callers.map(|caller| core.propose(Ok(action.clone()), caller, None).unwrap());
    let calls = [
        Call::Run(&awaited),
        Call::Run(&scoped),
        Call::Approve(Ballot { id, by: "lee", digest, ..Ballot::default() }),
        Call::Reject { id, by: "lee", reason: None },
        Call::Withdraw { id, reason: "gone" },
        Call::View { id: Bits::ZERO },
        Call::Review { id, history: Some("") },
    ];
    let load = |key: confirmgate::RowKey| if key.to_string().len() == 32 { &*value } else { other_row };
    for call in &calls {
        match decide(core, call, if tape.is_empty() { args.tape() } else { tape }, load) {
            Some(Outcome::Execute { .. }) => panic!("a forged record ran"),
            Some(Outcome::ReviewInput(input)) => drop(review::review(&input, false)),
            _ => {}
        }
    }
});
