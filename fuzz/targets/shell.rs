#![no_main]

use confirmgate_fuzz::classify;
use serde_json::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    classify("shell", &json!({ "command": text }));
    classify("shell", &json!({ "command": text.split(' ').collect::<Vec<_>>() }));
});
