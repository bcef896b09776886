//! The JavaScript binding, with JavaScript's own values. `wasm-pack test` runs it.
#![cfg(all(target_arch = "wasm32", feature = "javascript-module"))]

use confirmgate::bindings::javascript::Core;
use js_sys::{Array, JSON, Object, Reflect, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_test::wasm_bindgen_test as test;

const NOW: f64 = 1.8e12;
/// The tape of `{}`.
const NO_ARGS: [u8; 5] = [7, 0, 0, 0, 0];

fn js(json: &str) -> JsValue {
    JSON::parse(json).unwrap()
}

fn get(value: &JsValue, path: &str) -> JsValue {
    path.split('.').fold(value.clone(), |value, key| Reflect::get(&value, &key.into()).unwrap())
}

fn start(policy: &str) -> Result<Core, JsValue> {
    let config = js(r#"{ "store": { "volatile": true } }"#);
    let secret = Uint8Array::from(&b"a secret that is only used in tests"[..]);
    Reflect::set(&config, &"secrets".into(), &Array::of1(&secret))?;
    Reflect::set(&config, &"policy".into(), &policy.into())?;
    Core::new(config, Object::new().unchecked_into())
}

/// Answers as a store that is empty and takes every commit. Gives the call's answer and the last commit.
fn call(core: &mut Core, call: &str) -> (JsValue, JsValue) {
    let mut effects = core.call(1, js(call), Some(NO_ARGS.into()), NOW).unwrap();
    let mut commit = JsValue::UNDEFINED;
    while get(&effects, "0.kind") == "store" {
        let reply = match get(&effects, "0.request.method").as_string().unwrap().as_str() {
            "load" => r#"{ "rows": [null] }"#,
            "recent" => r#"{ "found": [] }"#,
            "prune" => r#"{ "pruned": false }"#,
            "oldest" => r#"{ "oldest": [] }"#,
            _ => {
                commit = get(&effects, "0.request.commit");
                r#""stored""#
            }
        };
        let id = get(&effects, "0.id").as_f64().unwrap() as u32;
        let rest = Array::from(&effects).slice(1, u32::MAX);
        effects = rest.concat(&Array::from(&core.reply(id, js(reply), NOW).unwrap())).into();
    }
    (get(&effects, "0.answer"), commit)
}

#[test]
fn a_call_gives_plain_objects_and_byte_arrays() {
    let mut core = start(r#"{ "tools": { "pay": "confirm" } }"#).unwrap();
    let (answer, commit) =
        call(&mut core, r#"{ "run": { "tool": "pay", "options": { "requester": "é😀" } } }"#);
    assert_eq!(get(&answer, "status"), "pending");
    assert_eq!(get(&answer, "request.requester"), "é😀");
    assert_eq!(get(&answer, "request.createdAt"), NOW);
    assert!(!Reflect::has(&get(&answer, "request"), &"scope".into()).unwrap());
    assert_eq!(get(&commit, "writes.0.key"), get(&answer, "request.id"));
    assert_eq!(get(&commit, "writes.0.args").dyn_into::<Uint8Array>().unwrap().to_vec(), NO_ARGS);
}

#[test]
fn each_request_has_a_random_id() {
    let ids = [(); 2].map(|()| {
        let mut core = start(r#"{ "tools": { "pay": "confirm" } }"#).unwrap();
        get(&call(&mut core, r#"{ "run": { "tool": "pay" } }"#).0, "request.id")
    });
    assert_ne!(ids[0], ids[1]);
}

#[test]
fn a_query_takes_json_text() {
    let mut core = start(r#"{ "tools": { "look": "read" } }"#).unwrap();
    let mut classify = |args: &str| core.query(js(r#"{ "classify": "look" }"#), Some(args.into()), true);
    assert_eq!(get(&classify("{}").unwrap(), "classify.lane"), "read");
    assert_eq!(get(&classify("{").unwrap_err(), "code"), "invalid_action");
}

#[test]
fn a_bad_value_is_an_error_with_a_code_and_no_trap() {
    assert_eq!(get(&start("[").err().unwrap(), "code"), "invalid_policy");
    let mut core = start("{}").unwrap();
    let thrown = core.call(1, js(r#"{ "withdraw": { "id": 7 } }"#), None, NOW).unwrap_err();
    assert_eq!(get(&thrown, "code"), "invalid_option");
    let effects = core.call(2, js(r#"{ "request": { "id": "x" } }"#), None, NOW).unwrap();
    let id = get(&effects, "0.id").as_f64().unwrap() as u32;
    assert_eq!(get(&core.reply(id, js("7"), NOW).unwrap(), "0.answer.code"), "store_failed");
}
