#![no_main]

use confirmgate::Blob;
use confirmgate::protocol::{Bytes, Chain, Query, QueryReply, RunOptions};
use confirmgate_fuzz::Host;

libfuzzer_sys::fuzz_target!(|input: (&[u8], &str)| {
    let (head, line) = input;
    let mut host = Host::new(true);
    let chain = Chain { name: "main".into(), head: Bytes(head.into()), cut: None };
    let mut query = |query| host.engine.query(query, Blob::None);
    assert!(query(Query::Checkpoint(vec![chain.clone()])).is_err());
    _ = query(Query::VerifyBegin { chains: Vec::new(), checkpoint: Some(line.into()), is_copy: true });
    let Ok(QueryReply::VerifyBegin(id)) =
        query(Query::VerifyBegin { chains: Vec::new(), checkpoint: None, is_copy: true })
    else {
        panic!("not begun")
    };
    let verified = query(Query::VerifyEntries { id, entries: vec![line.into()] });
    assert!(matches!(verified, Ok(QueryReply::VerifyEntries(false))));

    host.store.chain = Some(chain);
    host.store.entries.insert(1, line.into());
    host.run("pay", Blob::Json("{}".into()), RunOptions::default());
});
