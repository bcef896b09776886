//! The state machine and the audit chain, through the crate's own interface.

mod host;

use fastrand::Rng;
use host::{Answer, Host};
use serde_json::json;
#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as test;

fn host() -> Host {
    Host::new(json!({ "tools": { "pay": "confirm" } }))
}

fn decided(host: &mut Host, approve: bool) -> (String, Answer) {
    let Answer::Pending(id, digest) = host.run("pay", "1", Some("chat"), None) else { panic!("not held") };
    let answer = host.decide(&id, &digest, approve);
    (id, answer)
}

#[test]
fn every_execution_uses_up_a_live_approval_of_that_action_and_scope() {
    let mut executions = 0;
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        let mut host = host();
        let mut requests: Vec<(String, String, _, _)> = Vec::new();
        let mut tokens = Vec::new();
        let mut unspent = Vec::new();
        for _ in 0..200 {
            let args = rng.choice(["1", "2"]).unwrap();
            let scope = rng.choice([None, Some("a"), Some("b")]).unwrap();
            match rng.u8(..10) {
                0 => host.now += rng.choice([1, 30_000, 60_000, 3_600_000]).unwrap(),
                1..4 => {
                    let Some((id, digest, args, scope)) = rng.choice(requests.iter().rev().take(4)).cloned()
                    else {
                        continue;
                    };
                    if let Answer::Approved(token) = host.decide(&id, &digest, rng.u8(..5) > 0) {
                        assert!(!tokens.contains(&token));
                        tokens.push(token.clone());
                        unspent.push((token, args, scope, host.now + 60_000));
                    }
                }
                _ => {
                    let token = rng.choice(tokens.iter().rev().take(3)).filter(|_| rng.bool());
                    match host.run("pay", args, scope, token.map(String::as_str)) {
                        Answer::Pending(id, digest) => requests.push((id, digest, args, scope)),
                        Answer::Execute => {
                            let used = unspent.iter().rposition(|approval| {
                                let named = token.map_or(scope.is_some(), |token| *token == approval.0);
                                named && (approval.1, approval.2) == (args, scope) && host.now < approval.3
                            });
                            unspent.remove(
                                used.unwrap_or_else(|| panic!("seed {seed}: ran without an approval")),
                            );
                            executions += 1;
                        }
                        _ => {}
                    }
                }
            }
        }
        assert_eq!(host.problem(host.entries()), None);
    }
    assert!(executions > 200, "only {executions} executions were tried");
}

#[test]
fn no_edit_of_a_rejection_approves() {
    let mut host = host();
    let (id, _) = decided(&mut host, false);
    let store = host.store.clone();
    let key = *store.rows.keys().find(|key| key.to_string() == id).unwrap();
    for (place, byte) in
        (0..store.rows[&key].value.0.len()).flat_map(|place| [0, 1, 0xff].map(|byte| (place, byte)))
    {
        host.store = store.clone();
        let row = &mut host.store.rows.get_mut(&key).unwrap().value.0;
        // The state becomes "approved", and one more byte changes: in turn, the vote itself.
        row[1] = 1;
        row[place] = byte;
        assert_ne!(host.run("pay", "1", Some("chat"), None), Answer::Execute, "byte {place}");
    }
}

#[test]
fn no_edit_of_a_token_passes() {
    let mut host = host();
    let (_, Answer::Approved(token)) = decided(&mut host, true) else { panic!("not approved") };
    for (place, bit) in (0..token.len()).flat_map(|place| (0..7).map(move |bit| (place, bit))) {
        let mut edited = token.clone().into_bytes();
        edited[place] ^= 1 << bit;
        let answer = host.run("pay", "1", Some("chat"), Some(str::from_utf8(&edited).unwrap()));
        assert!(
            matches!(answer, Answer::Stopped("malformed_token" | "bad_signature" | "unknown_token")),
            "{answer:?}"
        );
    }
    assert_eq!(host.run("pay", "1", Some("chat"), Some(&token)), Answer::Execute);
}

#[test]
fn no_edit_of_the_audit_verifies() {
    let mut host = host();
    decided(&mut host, true);
    host.run("pay", "1", Some("chat"), None);
    let entries = host.entries();
    for index in 0..entries.len() {
        for place in 0..entries[index].len() {
            let mut edited = entries.clone();
            let mut line = edited[index].clone().into_bytes();
            line[place] ^= 1;
            edited[index] = String::from_utf8(line).unwrap();
            assert!(host.problem(edited.clone()).is_some(), "{}", edited[index]);
        }
        let mut shorter = entries.clone();
        shorter.remove(index);
        assert!(host.problem(shorter).is_some());
    }
}
