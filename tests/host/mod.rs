//! An engine with a store and a clock of its own.

use confirmgate::protocol::{self, Ballot, Call, Query, QueryReply, RunCall, RunOptions, StoreTraits};
use confirmgate::{Blob, Engine, KeyRing, MemoryStore, Policy};

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    Pending(String, String),
    Approved(String),
    Execute,
    Stopped(&'static str),
    Nothing,
}

pub struct Host {
    engine: Engine,
    pub store: MemoryStore,
    pub now: u64,
}

impl Host {
    /// Its rows are not encrypted, so that a test can alter what they say.
    pub fn new(policy: serde_json::Value) -> Self {
        let mut rng = fastrand::Rng::with_seed(1);
        let entropy = Box::new(move |out: &mut [u8]| {
            rng.fill(out);
            Ok(())
        });
        let keys = KeyRing::new(["a secret that is only used in tests"]).unwrap();
        let policy = Policy::from_json(&policy.to_string(), &Default::default()).unwrap();
        let traits = StoreTraits { volatile: true, ..StoreTraits::default() };
        let engine = Engine::new(policy, keys, traits, entropy, None).unwrap();
        Self { engine, store: MemoryStore::default(), now: 1_800_000_000_000 }
    }

    fn call(&mut self, call: Call, args: Blob) -> Answer {
        match self.engine.call_blocking(call, args, || self.now, |request| self.store.perform(request)) {
            protocol::Answer::Pending(held) => {
                Answer::Pending(held.request.id.to_string(), held.request.digest.to_string())
            }
            protocol::Answer::Execute(_) => Answer::Execute,
            protocol::Answer::Blocked(refusal) => Answer::Stopped(refusal.code.as_str()),
            protocol::Answer::Error(error) => Answer::Stopped(error.code.as_str()),
            protocol::Answer::Approved { token } => Answer::Approved(token),
            _ => Answer::Nothing,
        }
    }

    pub fn run(&mut self, tool: &str, args: &str, scope: Option<&str>, token: Option<&str>) -> Answer {
        let options = RunOptions {
            scope: scope.map(String::from),
            token: token.map(String::from),
            ..RunOptions::default()
        };
        self.call(
            Call::Run(RunCall { tool: tool.into(), options, ..RunCall::default() }),
            Blob::Json(args.into()),
        )
    }

    pub fn decide(&mut self, id: &str, digest: &str, approve: bool) -> Answer {
        let call = match approve {
            true => Call::Approve(Ballot {
                id: id.into(),
                by: "lee".into(),
                digest: digest.into(),
                ..Ballot::default()
            }),
            false => Call::Reject { id: id.into(), by: "lee".into(), reason: None },
        };
        self.call(call, Blob::None)
    }

    pub fn entries(&self) -> Vec<String> {
        self.store.entries.values().cloned().collect()
    }

    /// Gives what is wrong with this copy of the audit.
    pub fn problem(&mut self, entries: Vec<String>) -> Option<String> {
        let chains = || Vec::from_iter(self.store.chain.clone());
        let mut query = |query| self.engine.query(query, Blob::None).unwrap();
        let begun = query(Query::VerifyBegin { chains: chains(), checkpoint: None, is_copy: true });
        let QueryReply::VerifyBegin(id) = begun else { panic!("not begun") };
        query(Query::VerifyEntries { id, entries });
        let QueryReply::VerifyEnd { problem, .. } = query(Query::VerifyEnd { id, chains: chains() }) else {
            panic!("not ended")
        };
        problem
    }
}
