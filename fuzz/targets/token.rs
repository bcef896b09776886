#![no_main]

use confirmgate::Blob;
use confirmgate::protocol::{Answer, RunOptions};
use confirmgate_fuzz::Host;

libfuzzer_sys::fuzz_target!(|token: &str| {
    let mut host = Host::new(true);
    let mut run =
        |token| host.run("pay", Blob::Json("{}".into()), RunOptions { token, ..RunOptions::default() });
    assert!(matches!(run(None), Answer::Pending(_)));
    assert!(matches!(run(Some(token.into())), Answer::Blocked(_)));
});
