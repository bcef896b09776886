//! The vectors that every host checks.

use confirmgate::protocol::{
    Answer, Bytes, Call, Chain, Query, QueryReply, Row, RunCall, RunOptions, StoreReply, StoreRequest,
    StoreTraits,
};
use confirmgate::{Action, Args, Blob, Engine, KeyRing, Limits, MemoryStore, Policy};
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

fn bytes(hex: &Value) -> Bytes {
    Bytes(const_hex::decode(text(hex)).unwrap())
}

fn engine(vectors: &Value) -> Engine {
    let policy = Policy::from_json(&vectors["policy"].to_string(), &Default::default()).unwrap();
    let keys = KeyRing::new([text(&vectors["secret"])]).unwrap();
    Engine::new(policy, keys, StoreTraits::default(), Box::new(|_| Ok(())), None).unwrap()
}

#[test]
fn canonical_text_and_digests() {
    let vectors = vectors();
    let limits = &Limits::default();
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
        let load = |key: String| {
            let row =
                list(vector.get("rows").unwrap_or(&vectors["rows"])).iter().find(|row| row["key"] == key)?;
            let version = row["version"].as_u64()?;
            Some(Row {
                version,
                value: bytes(&row["value"]),
                args: Some(bytes(&row["args"])),
                epoch: None,
                doubted: None,
                next: None,
            })
        };
        let store = |request| match request {
            StoreRequest::Load { keys, .. } => {
                StoreReply::Rows(keys.iter().map(|key| load(key.to_string())).collect())
            }
            StoreRequest::Commit { .. } => StoreReply::Stored,
            other => MemoryStore::default().perform(other),
        };
        let options = RunOptions { token: Some(text(&vector["token"]).into()), ..RunOptions::default() };
        let call = Call::Run(RunCall { tool: "pay".into(), options, ..RunCall::default() });
        let args = Blob::Json(vector["args"].to_string().into());
        let result =
            match engine(&vectors).call_blocking(call, args, || vector["now"].as_u64().unwrap(), store) {
                Answer::Blocked(refusal) => refusal.code.as_str(),
                Answer::Execute(_) => "done",
                _ => "other",
            };
        assert_eq!(result, vector["expected"], "{}", vector["why"]);
    }
}

#[test]
fn audit_chains() {
    let vectors = vectors();
    let chains = || vec![Chain { name: "main".into(), head: bytes(&vectors["head"]), cut: None }];
    let mut engine = engine(&vectors);
    let mut query = |query| engine.query(query, Blob::None).unwrap();
    for vector in list(&vectors["audits"]) {
        let line = |entry: &Value| {
            text(entry.as_u64().map_or(entry, |place| &vectors["lines"][place as usize])).into()
        };
        let QueryReply::VerifyBegin(id) =
            query(Query::VerifyBegin { chains: chains(), checkpoint: None, is_copy: true })
        else {
            panic!("not begun")
        };
        query(Query::VerifyEntries { id, entries: list(&vector["entries"]).iter().map(line).collect() });
        let is_ok = matches!(
            query(Query::VerifyEnd { id, chains: chains() }),
            QueryReply::VerifyEnd { problem: None, .. }
        );
        assert_eq!(is_ok, vector["ok"], "{}", vector["why"]);
    }
}
