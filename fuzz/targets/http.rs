#![no_main]

use confirmgate::{Args, Limits};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let [method, url, kind, body] = {
        let mut lines = text.splitn(4, '\n');
        [(); 4].map(|()| lines.next().unwrap_or_default())
    };
    let args = json!({ "method": method, "url": url, "headers": { "content-type": kind }, "body": body });
    confirmgate_fuzz::hold_and_review(
        "http",
        &Args::from_json(&args.to_string(), &Limits::default()).unwrap(),
    );
});
