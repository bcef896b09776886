#![no_main]

use confirmgate::{Action, Args, Call, Caller, Claim, Outcome};
use confirmgate_fuzz::{core, decide, hold};

libfuzzer_sys::fuzz_target!(|token: &[u8]| {
    let core = &mut core();
    let args = Args::from_json("{}", &core.policy.limits).unwrap();
    let pending = hold(core, "pay", &args).unwrap();
    let caller = Caller { claim: Some(Claim::token(token)), ..Caller::default() };
    let proposal = core.propose(Ok(Action { tool: "pay", args }), caller, None).unwrap();
    assert!(matches!(decide(core, &Call::Run(&proposal), &[], |_| &pending), Some(Outcome::Blocked { .. })));
});
