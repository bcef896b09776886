//! The smallest host: a map of rows, a list of entries and a clock.

use std::collections::HashMap;

use confirmgate::audit::{Mark, Problem, Verifier};
use confirmgate::{
    Action, Args, Ballot, Bits, Call, Caller, Claim, Core, KeyRing, Outcome, Policy, Row, RowKey, Step,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    Pending(Bits<16>, Bits<32>),
    Approved(Vec<u8>),
    Execute,
    Stopped(&'static str),
    Nothing,
}

pub struct Host {
    core: Core,
    pub rows: HashMap<String, (u64, Vec<u8>)>,
    pub entries: Vec<String>,
    head: Mark,
    pub now: u64,
}

impl Host {
    pub fn new(policy: serde_json::Value) -> Self {
        let mut rng = fastrand::Rng::with_seed(1);
        let random = Box::new(move |out: &mut [u8]| {
            rng.fill(out);
            Ok(())
        });
        let keys = KeyRing::new(["a secret that is only used in tests"]).unwrap();
        let core =
            Core::new(Policy::from_json(&policy.to_string(), &Default::default()).unwrap(), keys, random);
        Self { core, rows: HashMap::new(), entries: Vec::new(), head: Mark::ZERO, now: 1_800_000_000_000 }
    }

    fn transact(&mut self, call: &Call<'_>) -> Answer {
        let mut keys: Vec<RowKey> = Vec::new();
        let answer = loop {
            let row = |key: &RowKey| {
                let (version, value) =
                    self.rows.get(&key.to_string()).map_or((0, &[][..]), |(v, value)| (*v, value));
                Row { key: *key, version, value, args: Some(&[]), doubted: false }
            };
            match self.core.step(call, &keys.iter().map(row).collect::<Vec<_>>(), self.now).unwrap() {
                Step::Need(more) | Step::NeedArgs(more) => keys.extend(more),
                Step::Decided(Outcome::Pending(request)) => {
                    break Answer::Pending(request.id, request.digest);
                }
                Step::Decided(Outcome::Execute { .. }) => break Answer::Execute,
                Step::Decided(Outcome::Blocked { code, .. }) => break Answer::Stopped(code.as_str()),
                Step::Decided(Outcome::Refused(error)) => break Answer::Stopped(error.code.as_str()),
                Step::Decided(Outcome::Approved(token)) => {
                    let mut text = Vec::new();
                    token.push_text(&mut text);
                    break Answer::Approved(text);
                }
                Step::Decided(_) => break Answer::Nothing,
            }
        };
        for (write, value) in self.core.writes().iter() {
            let before = self.rows.insert(write.key.to_string(), (write.version, value.into()));
            assert_eq!(before.map_or(0, |(version, _)| version) + 1, write.version);
        }
        self.entries.extend(str::from_utf8(self.core.log().lines()).unwrap().lines().map(String::from));
        self.head = self.core.log().head(&self.core.keys);
        answer
    }

    pub fn run(&mut self, tool: &str, args: &str, scope: Option<&str>, token: Option<&[u8]>) -> Answer {
        let action = Action { tool, args: Args::from_json(args, &self.core.policy.limits).unwrap() };
        let caller =
            Caller { scope: scope.map(String::from), claim: token.map(Claim::token), ..Caller::default() };
        let proposal = self.core.propose(Ok(action), caller, None).unwrap();
        self.transact(&Call::Run(&proposal))
    }

    pub fn decide(&mut self, id: Bits<16>, digest: Bits<32>, approve: bool) -> Answer {
        let (id, by, digest) = (Some(id), "lee", Some(digest));
        self.transact(&if approve {
            Call::Approve(Ballot { id, by, digest, ..Ballot::default() })
        } else {
            Call::Reject { id, by, reason: None }
        })
    }

    pub fn verify(&self, entries: &[String]) -> Result<(), Problem> {
        let (mut verifier, keys) = (Verifier::default(), &self.core.keys);
        verifier.expect(keys, "main", &self.head.0, None)?;
        entries.iter().try_for_each(|entry| verifier.push(keys, entry))?;
        verifier.finish()
    }
}
