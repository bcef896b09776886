//! The commit loop: load what a call needs, decide it, commit the change, and try again after a conflict.
//!
//! The engine does no I/O. Its tasks are ordinary `async` functions whose every wait is an [`Effect`] for the host,
//! and they run only while the host is inside [`Engine::call`] or [`Engine::reply`].

mod batch;
mod calls;
mod maintenance;
mod prune;
mod queries;
mod queue;
mod settings;
mod store;
mod timeline;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use futures_executor::{LocalPool, LocalSpawner};
use futures_util::task::LocalSpawnExt;

use self::maintenance::Maintenance;
use self::queue::Queue;
use self::store::Store;
use crate::approval::Job;
use crate::audit::Verifier;
use crate::clock::Clock;
use crate::crypto::random::{Entropy, Random};
use crate::protocol::{Answer, Call, Effect, StoreReply, StoreRequest, StoreTraits};
use crate::{Args, Code, Error, HostSha256, KeyRing, Policy};

const SHARDS: u8 = 16;

/// The arguments that come beside a call or a query.
pub enum Blob {
    /// The call has none.
    None,
    /// A tape that the host has made from a value that it has checked.
    Tape(Vec<u8>),
    /// JSON text in UTF-8.
    Json(Vec<u8>),
}

/// What the engine's tasks share. No borrow of a cell is held across an `await`.
struct Gate {
    policy: Policy,
    keys: KeyRing,
    traits: StoreTraits,
    sha256: Option<Box<dyn HostSha256>>,
    random: RefCell<Random>,
    clock: RefCell<Clock>,
    store: Store,
    /// One for each shard of the store.
    queues: Vec<RefCell<Queue>>,
    /// The host has been asked for a `wake`. One serves every shard and asks for the next, so more would multiply.
    awaits_wake: Cell<bool>,
    maintenance: RefCell<Maintenance>,
    spawner: LocalSpawner,
    tasks: Cell<usize>,
}

impl Gate {
    fn now(&self) -> u64 {
        self.clock.borrow().now().at
    }

    fn spawn(self: &Rc<Self>, task: impl Future<Output = ()> + 'static) {
        let gate = self.clone();
        self.tasks.update(|count| count + 1);
        // It fails only once the engine has been dropped.
        _ = self.spawner.spawn_local(async move {
            task.await;
            gate.tasks.update(|count| count - 1);
        });
    }

    fn tape(&self, blob: Blob) -> Result<Vec<u8>, Error> {
        match blob {
            Blob::None => Ok(Vec::new()),
            Blob::Tape(tape) => Ok(tape),
            Blob::Json(text) => {
                let text = str::from_utf8(&text)
                    .map_err(|_| Error::new(Code::InvalidAction, "args is not UTF-8"))?;
                Args::from_json(text, &self.policy.limits).map(Args::into_tape)
            }
        }
    }

    fn job(&self, call: Call, blob: Blob) -> Result<Job, Error> {
        Job::new(&self.policy, self.sha256.as_deref(), call, self.tape(blob), self.now())
    }
}

/// One gate. It holds nothing that the store does not, except results that it has not been able to store yet.
pub struct Engine {
    gate: Rc<Gate>,
    pool: LocalPool,
    verifiers: BTreeMap<u32, Verifier>,
}

impl Engine {
    /// Makes a gate. `entropy` fills a buffer with secure random bytes.
    pub fn new(
        policy: Policy,
        keys: KeyRing,
        traits: StoreTraits,
        entropy: Entropy,
        sha256: Option<Box<dyn HostSha256>>,
    ) -> Result<Self, Error> {
        let mut random = Random::new(entropy);
        let clock = Clock::new(u32::from_le_bytes(random.bytes()?));
        random.discard();
        let pool = LocalPool::new();
        let gate = Gate {
            policy,
            keys,
            traits,
            sha256,
            random: random.into(),
            clock: clock.into(),
            store: Store::default(),
            queues: (0..if traits.sharded { SHARDS } else { 1 })
                .map(|shard| Queue::new(shard).into())
                .collect(),
            awaits_wake: Cell::new(false),
            maintenance: RefCell::default(),
            spawner: pool.spawner(),
            tasks: Cell::new(0),
        };
        Ok(Self { gate: gate.into(), pool, verifiers: BTreeMap::new() })
    }

    /// Begins a call at `now`, in Unix milliseconds. Its answer will have this `id`.
    pub fn call(&mut self, id: u32, call: Call, args: Blob, now: u64) -> Vec<Effect> {
        self.gate.clock.borrow_mut().read(now);
        let gate = self.gate.clone();
        self.gate.spawn(async move {
            let answer = gate.answer(call, args).await.unwrap_or_else(Into::into);
            gate.store.emit(Effect::Answer { call: id, answer });
        });
        self.advance()
    }

    /// Takes what the store gave for the [`Effect::Store`] with this `id`.
    pub fn reply(&mut self, id: u32, reply: StoreReply, now: u64) -> Vec<Effect> {
        self.gate.clock.borrow_mut().read(now);
        self.gate.store.deliver(id, reply);
        self.advance()
    }

    /// Makes a call from start to end, for a host whose store blocks. No other call may be under way.
    pub fn call_blocking(
        &mut self,
        call: Call,
        args: Blob,
        now: impl Fn() -> u64,
        mut store: impl FnMut(StoreRequest) -> StoreReply,
    ) -> Answer {
        let mut effects = VecDeque::from(self.call(0, call, args, now()));
        let mut ending = Answer::Nothing;
        while let Some(effect) = effects.pop_front() {
            match effect {
                Effect::Store { id, request } => effects.extend(self.reply(id, store(request), now())),
                Effect::Answer { answer, .. } => ending = answer,
                // A result that is owed goes along with the next commit.
                Effect::FlushLater { .. } | Effect::WakeLater { .. } => {}
            }
        }
        ending
    }

    fn advance(&mut self) -> Vec<Effect> {
        self.pool.run_until_stalled();
        self.gate.random.borrow_mut().discard();
        self.gate.store.take_effects()
    }
}
