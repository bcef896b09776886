#![no_main]

use confirmgate::audit::{Verifier, checkpoint};
use confirmgate_fuzz::{NOW, core};

libfuzzer_sys::fuzz_target!(|input: (&[u8], &str)| {
    let ((head, line), mut core, mut verifier) = (input, core(), Verifier::default());
    assert!(verifier.expect(&core.keys, "main", head, None).is_err());
    assert!(verifier.push(&core.keys, line).is_err());
    assert!(checkpoint(&core.keys, line, NOW).is_none());
    _ = core.relink("main", Some(head), line);
});
