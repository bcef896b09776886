#![no_main]

use confirmgate::{Action, Args, Policy};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (source, args) = text.split_once('\n').unwrap_or((text, "{}"));
    let Ok(policy) = Policy::from_json(source, &Default::default()) else { return };
    let Ok(args) = Args::from_json(args, &policy.limits) else { return };
    _ = policy.classify(&Action { tool: "t", args });
});
