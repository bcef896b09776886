//! The canonical form, against an independent RFC 8785 library.

use confirmgate::{Action, Args, Bits, Code, Limits};
use fastrand::Rng;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as test;

fn text(rng: &mut Rng) -> String {
    let character = |rng: &mut Rng| match rng.u8(..6) {
        0 => rng.char('\0'..=' '),
        1 => rng.choice(['"', '\\', '/', '!', '#', '\u{7f}', '\u{2028}']).unwrap(),
        2 => rng.char('\u{d7fe}'..='\u{10001}'),
        3 => rng.char(..),
        _ => rng.char('a'..='c'),
    };
    let length = if rng.u8(..30) == 0 { rng.usize(..400) } else { rng.usize(..12) };
    (0..length).map(|_| character(rng)).collect()
}

fn value(rng: &mut Rng, depth: usize) -> Value {
    match rng.u8(..if depth == 0 { 5 } else { 8 }) {
        0 => json!(rng.choice([None, Some(true), Some(false)])),
        1 => json!(rng.i64(-(1 << 53)..1 << 53) >> rng.u8(..53)),
        2 => json!(f64::from_bits(rng.u64(..))),
        3 | 4 => json!(text(rng)),
        5 => (0..rng.usize(..5)).map(|_| value(rng, depth - 1)).collect(),
        _ => Value::Object((0..rng.usize(..7)).map(|_| (text(rng), value(rng, depth - 1))).collect()),
    }
}

fn canonical(text: &str) -> Result<String, (Code, String)> {
    let limits = Limits::default();
    Args::from_json(text, &limits)
        .and_then(|args| args.to_canonical(&limits))
        .map_err(|e| (e.code, e.message))
}

#[test]
fn agrees_with_an_independent_library() {
    let mut rng = Rng::with_seed(8785);
    for _ in 0..3000 {
        let (args, tool) =
            (value(&mut rng, 4), format!("t{}", text(&mut rng).chars().take(9).collect::<String>()));
        let pretty = serde_json::to_string_pretty(&args).unwrap();
        assert_eq!(canonical(&pretty).unwrap(), serde_json_canonicalizer::to_string(&args).unwrap());

        let whole = serde_json_canonicalizer::to_vec(&json!({ "v": 1, "tool": tool, "args": args })).unwrap();
        let action = Action { tool: &tool, args: Args::from_json(&pretty, &Limits::default()).unwrap() };
        assert_eq!(action.digest(&Limits::default(), None).unwrap().0, Sha256::digest(whole)[..]);
    }
}

#[test]
fn sorts_keys_that_differ_only_late_or_in_length() {
    let ends = ["", "\0", "\0\0", "\0a", "a", "\u{ffff}", "\u{10000}"];
    let keys = (0..18).flat_map(|length| ends.map(|end| "k".repeat(length) + end));
    let text =
        format!("{{{}}}", keys.rev().map(|key| format!("{}:0", json!(key))).collect::<Vec<_>>().join(","));
    let args: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(canonical(&text).unwrap(), serde_json_canonicalizer::to_string(&args).unwrap());
}

#[test]
fn refuses_text_that_parsers_read_differently() {
    for (text, message) in [
        (r#"{"a":{"b":1,"\u0062":2}}"#, r#"args.a has the key "b" twice"#),
        (r#"{"s":"1 \" 2","n":[1,9007199254740993]}"#, "args.n[1] is an integer that a double cannot hold"),
        ("[1e30,-123456789012345678901234567890]", "args[1] is an integer that a double cannot hold"),
        (r#"["\ud800"]"#, "args[0] is not valid JSON"),
        ("[1e999]", "args[0] is not valid JSON"),
        ("{} {}", "args is not valid JSON"),
    ] {
        let (code, said) = canonical(text).unwrap_err();
        assert!(code == Code::InvalidAction && said.starts_with(message), "{text}: {said}");
    }
}

#[test]
fn keeps_large_numbers_that_survive() {
    let text = "[9007199254740992,100000000000000000000,1E30,-0,2.50]";
    assert_eq!(canonical(text).unwrap(), "[9007199254740992,100000000000000000000,1e+30,0,2.5]");
}

#[test]
fn limits_depth_exactly() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert_eq!(canonical(&nested(128)).unwrap(), nested(128));
    assert_eq!(canonical(&nested(129)).unwrap_err().0, Code::TooLarge);
    assert_eq!(canonical(&"[".repeat(1_000_000)).unwrap_err().0, Code::TooLarge);
}

#[test]
fn hex_has_one_spelling() {
    for (place, byte) in (0..8).flat_map(|place| (0..=255).map(move |byte| (place, byte))) {
        let mut text = *b"09af3c7e";
        text[place] = byte;
        let expected =
            matches!(byte, b'0'..=b'9' | b'a'..=b'f').then(|| String::from_utf8_lossy(&text).into_owned());
        assert_eq!(Bits::<4>::parse(text).map(|bits| bits.to_string()), expected);
    }
}
