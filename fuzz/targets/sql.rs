#![no_main]

use confirmgate_fuzz::classify;
use serde_json::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for dialect in ["postgres", "mysql", "sqlite"] {
        classify(dialect, &json!({ "sql": text }));
    }
});
