#![no_main]

use confirmgate::{Args, Limits};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(args) = Args::from_json(text, &Limits { depth: 100, ..Limits::default() }) else { return };
    let value: serde_json::Value = serde_json::from_str(text).unwrap();
    assert_eq!(
        args.to_canonical(&Limits::default()).unwrap(),
        serde_json_canonicalizer::to_string(&value).unwrap()
    );
    confirmgate_fuzz::hold_and_review("pay", &args);
});
