//! What the targets share.

use confirmgate::{Action, Args, Call, Caller, Core, KeyRing, Outcome, Policy, Row, RowKey, Step, review};
use serde_json::Value;

pub const NOW: u64 = 1_800_000_000_000;

const POLICY: &str = r#"{ "tools": {
    "pay": "confirm",
    "shell": { "inspect": "shell", "commands": { "make *": "allow" }, "trustedDirectories": ["/a/*"] },
    "postgres": { "inspect": "sql", "dialect": "postgres" },
    "mysql": { "inspect": "sql", "dialect": "mysql" },
    "sqlite": { "inspect": "sql", "dialect": "sqlite" },
    "graphql": { "inspect": "graphql" },
    "http": { "inspect": "http", "graphql": ["https://a.test/q"], "endpoints": [
        { "url": "https://a.test/x/*?a=1", "lane": "deny" },
        { "url": "https://a.test/s*", "method": "POST", "lane": "read" }
    ] }
} }"#;

pub fn keys() -> KeyRing {
    KeyRing::new(["a secret that is only used in fuzzing"]).unwrap()
}

/// Every request gets the id zero.
pub fn core() -> Core {
    Core::new(Policy::from_json(POLICY, &Default::default()).unwrap(), keys(), Box::new(|_| Ok(())))
}

pub fn classify(tool: &str, args: &Value) {
    thread_local! {
        static CORE: Core = core();
    }
    CORE.with(|Core { policy, .. }| {
        let args = Args::from_json(&args.to_string(), &policy.limits).unwrap();
        policy.classify(&Action { tool, args }).unwrap();
    });
}

/// Decides a call on a store where `load` gives each row's value.
pub fn decide<'a>(
    core: &mut Core,
    call: &Call<'a>,
    args: &'a [u8],
    load: impl Fn(RowKey) -> &'a [u8],
) -> Option<Outcome<'a>> {
    let mut rows = Vec::new();
    for _ in 0..100 {
        let (Step::Need(keys) | Step::NeedArgs(keys)) = (match core.step(call, &rows, NOW).ok()? {
            Step::Decided(outcome) => return Some(outcome),
            step => step,
        }) else {
            unreachable!()
        };
        let row = |key| Row {
            key,
            version: (!load(key).is_empty()).into(),
            value: load(key),
            args: Some(args),
            doubted: false,
        };
        rows.extend(keys.into_iter().map(row));
    }
    panic!("the core keeps asking for rows")
}

/// The stored value of a new request, if the call opens one.
pub fn hold(core: &mut Core, tool: &str, args: &Args<'_>) -> Option<Vec<u8>> {
    let proposal = core.propose(Ok(Action { tool, args: args.clone() }), Caller::default(), None).unwrap();
    let is_held = matches!(decide(core, &Call::Run(&proposal), &[], |_| &[])?, Outcome::Pending(_));
    core.writes().iter().last().filter(|_| is_held).map(|(_, value)| value.into())
}

/// Whatever can be held can be reviewed.
pub fn hold_and_review(tool: &str, args: &Args<'_>) {
    let core = &mut core();
    let Some(value) = hold(core, tool, args) else { return };
    let call = Call::Review { id: Some(confirmgate::Bits::ZERO), history: Some("") };
    let Some(Outcome::ReviewInput(input)) = decide(core, &call, args.tape(), |_| &value) else {
        panic!("no input")
    };
    assert!([false, true].iter().all(|reveal| review::review(&input, *reveal).is_some()));
}
