//! What the commit loop asks of a host whose store does not answer.

use confirmgate::protocol::{Call, Effect, RunCall, RunOptions, StoreTraits};
use confirmgate::{Blob, Engine, KeyRing, MemoryStore, Policy};
#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as test;

const NOW: u64 = 1_800_000_000_000;

fn read_in(scope: u32) -> (Call, Blob) {
    let options = RunOptions { scope: Some(scope.to_string()), ..RunOptions::default() };
    (Call::Run(RunCall { tool: "look".into(), options, ..RunCall::default() }), Blob::Json("{}".into()))
}

fn wakes(effects: &[Effect]) -> usize {
    effects.iter().filter(|effect| matches!(effect, Effect::WakeLater { .. })).count()
}

#[test]
fn stalled_shards_share_one_wake() {
    let mut rng = fastrand::Rng::with_seed(1);
    let entropy = Box::new(move |out: &mut [u8]| {
        rng.fill(out);
        Ok(())
    });
    let keys = KeyRing::new(["a secret that is only used in tests"]).unwrap();
    let policy = Policy::from_json(r#"{ "tools": { "look": "read" } }"#, &Default::default()).unwrap();
    let traits = StoreTraits { volatile: true, sharded: true, ..StoreTraits::default() };
    let mut engine = Engine::new(policy, keys, traits, entropy, None).unwrap();
    let mut store = MemoryStore::default();
    let (call, args) = read_in(0);
    engine.call_blocking(call, args, || NOW, |request| store.perform(request));

    // Each shard gets more calls than a relief writer takes, so that some still wait after a wake.
    let effects: Vec<_> = (1..=4000)
        .flat_map(|id| {
            let (call, args) = read_in(id);
            engine.call(id, call, args, NOW)
        })
        .collect();
    assert_eq!(wakes(&effects), 1);
    assert_eq!(wakes(&engine.call(0, Call::Wake, Blob::None, NOW)), 1);
}
