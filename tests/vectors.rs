//! The vectors that every host checks.

use confirmgate::audit::Verifier;
use confirmgate::{
    Action, Args, Call, Caller, Claim, Core, KeyRing, Limits, Outcome, Policy, Row, RowKey, Step, seal,
};
use serde_json::Value;
#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as test;

fn vectors() -> Value {
    serde_json::from_str(include_str!("../vectors/format-1.json")).unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn bytes(hex: &Value) -> Vec<u8> {
    text(hex)
        .as_bytes()
        .chunks(2)
        .map(|pair| u8::from_str_radix(str::from_utf8(pair).unwrap(), 16).unwrap())
        .collect()
}

fn keys(vectors: &Value) -> KeyRing {
    KeyRing::new([text(&vectors["secret"])]).unwrap()
}

#[test]
fn canonical_text_and_digests() {
    let (vectors, limits) = (vectors(), &Limits::default());
    for vector in list(&vectors["canonical"]) {
        let args = Args::from_json(text(&vector["json"]), limits).unwrap();
        assert_eq!(args.to_canonical(limits).unwrap(), vector["canonical"]);
        assert_eq!(Action { tool: "pay", args }.digest(limits, None).unwrap().to_string(), vector["digest"]);
    }
    for vector in list(&vectors["refused"]) {
        assert_eq!(Args::from_json(text(&vector["json"]), limits).unwrap_err().code.as_str(), vector["code"]);
    }
}

#[test]
fn tokens_and_records() {
    let vectors = vectors();
    for vector in list(&vectors["tokens"]) {
        let policy = Policy::from_json(&vectors["policy"].to_string(), &Default::default()).unwrap();
        let mut core = Core::new(policy, keys(&vectors), Box::new(|_| Ok(())));
        let action = Action {
            tool: "pay",
            args: Args::from_json(&vector["args"].to_string(), &Limits::default()).unwrap(),
        };
        let caller =
            Caller { claim: Some(Claim::token(text(&vector["token"]).as_bytes())), ..Caller::default() };
        let proposal = core.propose(Ok(action), caller, None).unwrap();
        let mut loaded: Vec<(RowKey, u64, Vec<u8>, Vec<u8>)> = Vec::new();
        let result = loop {
            let rows: Vec<_> = loaded
                .iter()
                .map(|(key, version, value, args)| Row {
                    key: *key,
                    version: *version,
                    value,
                    args: Some(args),
                    doubted: false,
                })
                .collect();
            let key = match core.step(&Call::Run(&proposal), &rows, vector["now"].as_u64().unwrap()).unwrap()
            {
                Step::Need(keys) | Step::NeedArgs(keys) => keys[0],
                Step::Decided(Outcome::Blocked { code, .. }) => break code.as_str(),
                Step::Decided(outcome) => {
                    break if matches!(outcome, Outcome::Execute { .. }) { "done" } else { "other" };
                }
            };
            let (name, stored) = (key.to_string(), list(vector.get("rows").unwrap_or(&vectors["rows"])));
            let row = stored.iter().find(|row| row["key"] == name).unwrap_or(&Value::Null);
            let version = row["version"].as_u64().unwrap_or(0);
            let open = |part, version| {
                seal::open(&core.keys, &name, version, &mut bytes(&row[part])).unwrap_or_default().to_vec()
            };
            loaded.push((key, version, open("value", version), open("args", 0)));
        };
        assert_eq!(result, vector["expected"], "{}", vector["why"]);
    }
}

#[test]
fn audit_chains() {
    let vectors = vectors();
    for vector in list(&vectors["audits"]) {
        let (mut verifier, keys) = (Verifier::default(), &keys(&vectors));
        verifier.expect(keys, "main", &bytes(&vectors["head"]), None).unwrap();
        let mut lines = list(&vector["entries"])
            .iter()
            .map(|entry| entry.as_u64().map_or(entry, |place| &vectors["lines"][place as usize]));
        let checked =
            lines.try_for_each(|line| verifier.push(keys, text(line))).and_then(|()| verifier.finish());
        assert_eq!(checked.is_ok(), vector["ok"], "{}", vector["why"]);
    }
}
