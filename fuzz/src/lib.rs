//! What the targets share.

use confirmgate::bindings::side::SideCall;
use confirmgate::protocol::{Answer, Call, Query, RunCall, RunOptions, StoreTraits};
use confirmgate::{Blob, Engine, KeyRing, MemoryStore, Policy, RequestId, review};
use serde_json::Value;

pub const NOW: u64 = 1_800_000_000_000;

const POLICY: &str = r#"{ "tools": {
    "pay": "confirm",
    "shell": { "inspect": "shell", "commands": { "make *": "allow" }, "trustedDirectories": ["/a/*"] },
    "postgres": { "inspect": "sql", "dialect": "postgres" },
    "mysql": { "inspect": "sql", "dialect": "mysql" },
    "sqlite": { "inspect": "sql", "dialect": "sqlite" },
    "graphql": { "inspect": "graphql" },
    "http": { "inspect": "http", "graphql": ["https://a.test/q"], "endpoints": [
        { "url": "https://a.test/x/*?a=1", "lane": "deny" },
        { "url": "https://a.test/s*", "method": "POST", "lane": "read" }
    ] }
} }"#;

fn engine(volatile: bool) -> Engine {
    let keys = KeyRing::new(["a secret that is only used in fuzzing"]).unwrap();
    let policy = Policy::from_json(POLICY, &Default::default()).unwrap();
    Engine::new(policy, keys, StoreTraits { volatile, ..StoreTraits::default() }, Box::new(|_| Ok(())), None)
        .unwrap()
}

pub fn classify(tool: &str, args: &Value) {
    thread_local! {
        static ENGINE: std::cell::RefCell<Engine> = engine(true).into();
    }
    let args = Blob::Json(args.to_string().into());
    ENGINE.with_borrow_mut(|engine| engine.query(Query::Classify(tool.into()), args).map(drop).unwrap());
}

pub struct Host {
    pub engine: Engine,
    pub store: MemoryStore,
}

impl Host {
    /// `volatile`: its rows are not encrypted.
    pub fn new(volatile: bool) -> Self {
        Self { engine: engine(volatile), store: MemoryStore::default() }
    }

    pub fn call(&mut self, call: Call, args: Blob) -> Answer {
        self.engine.call_blocking(call, args, || NOW, |request| self.store.perform(request))
    }

    pub fn run(&mut self, tool: &str, args: Blob, options: RunOptions) -> Answer {
        self.call(Call::Run(RunCall { tool: tool.into(), options, ..RunCall::default() }), args)
    }

    /// Says whether a review could be built.
    pub fn review(&mut self, id: RequestId) -> bool {
        let answer = self.call(Call::Review { id: id.to_string(), reveal: false }, Blob::None);
        let Answer::ReviewInput { input } = answer else { return false };
        let Some(SideCall::Review { input, .. }) = SideCall::parse(&input.0) else { return false };
        [false, true].iter().all(|reveal| review::review(input, *reveal).is_some())
    }
}

/// Whatever can be held can be reviewed.
pub fn hold_and_review(tool: &str, args: &confirmgate::Args<'_>) {
    let mut host = Host::new(true);
    if let Answer::Pending(held) = host.run(tool, Blob::Tape(args.tape().into()), RunOptions::default()) {
        assert!(host.review(held.request.id));
    }
}
