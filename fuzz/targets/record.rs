#![no_main]

use confirmgate::Blob;
use confirmgate::protocol::{Answer, Ballot, Bytes, Call, Filter, RunOptions};
use confirmgate_fuzz::Host;

libfuzzer_sys::fuzz_target!(|input: (&[u8], &[u8], &[u8], bool)| {
    let (changes, other_row, tape, volatile) = input;
    let mut host = Host::new(volatile);
    let run = |host: &mut Host| {
        let options = RunOptions { scope: Some("a".into()), ..RunOptions::default() };
        host.run("pay", Blob::Json(r#"{"a":[1]}"#.into()), options)
    };
    let Answer::Pending(held) = run(&mut host) else { panic!("not held") };
    let id = held.request.id.to_string();
    for (key, row) in &mut host.store.rows {
        if key.to_string() == id {
            // Zeros leave a real request as it is, so the fuzzer starts near one.
            let value = &mut row.value.0;
            value.resize(value.len().max(changes.len()), 0);
            value.iter_mut().zip(changes).for_each(|(byte, change)| *byte ^= change);
            row.args = row.args.take().filter(|_| tape.is_empty()).or(Some(Bytes(tape.into())));
        } else if !other_row.is_empty() {
            row.value = Bytes(other_row.into());
        }
    }

    let forged = host.store.clone();
    assert!(!matches!(run(&mut host), Answer::Execute(_)), "a forged record ran");
    let digest = held.request.digest.to_string();
    for call in [
        Call::Approve(Ballot { id: id.clone(), by: "lee".into(), digest, ..Ballot::default() }),
        Call::Reject { id: id.clone(), by: "lee".into(), reason: None },
        Call::Withdraw { id: id.clone(), reason: "gone".into() },
        Call::View { id, filter: Filter::default() },
    ] {
        host.store = forged.clone();
        host.call(call, Blob::None);
    }
    host.store = forged;
    host.review(held.request.id);
});
