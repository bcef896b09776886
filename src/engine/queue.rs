//! The jobs that wait for a shard of the store.
//!
//! A shard has one commit under way at a time. A job that finds it free goes at once, and those that arrive
//! meanwhile share the next commit. So a gate never conflicts with itself, and needs one audit chain for a shard.
//! Only if that commit is stuck, as on a lock, does a second writer take the jobs behind it.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use futures_channel::oneshot;
use futures_util::future::join_all;

use super::{Blob, Gate};
use crate::approval::{Halt, Job};
use crate::audit::OpenChain;
use crate::protocol::{Answer, Call, Effect};
use crate::{Code, Error};

const MOST_JOBS: usize = 128;
/// A commit takes no further job once it has this many bytes of arguments.
const MOST_BYTES: usize = 1 << 20;
const STUCK_MILLISECONDS: u32 = 100;
const MOST_RELIEF_WRITERS: usize = 7;
const DEFER_MILLISECONDS: u32 = 20;
const RETRY_MILLISECONDS: u32 = 1000;

pub type Decided = Result<Answer, Halt>;

/// A job and its decision, unless its commit failed.
type Submitted = Result<(Job, Decided), Error>;

fn undecided(_: oneshot::Canceled) -> Submitted {
    Err(Error::new(Code::CoreFailed, "the core gave no decision"))
}

pub struct Queued {
    pub job: Job,
    /// A result that was deferred, or that has failed once, has nobody waiting for it.
    caller: Option<oneshot::Sender<Submitted>>,
    /// It was part of a commit that may or may not have been stored.
    pub is_unclear: bool,
}

impl Queued {
    pub fn end(self, decided: Decided) {
        if let Some(caller) = self.caller {
            _ = caller.send(Ok((self.job, decided)));
        }
    }
}

pub struct Queue {
    pub waiting: VecDeque<Queued>,
    /// Results that go along with the next commit. Their actions have run, so they are never given up.
    owed: Vec<Queued>,
    /// The main writer has it while it works, so it is here only when the shard is free.
    writer: Option<Writer>,
    relief_writers: usize,
    /// How many batches have been taken; and how many had been when the host was asked to wake the core.
    batches: u64,
    watched_at: Option<u64>,
}

/// Commits one batch after another, to a chain of its own.
pub struct Writer {
    pub shard: u8,
    pub chain: OpenChain,
}

impl Writer {
    fn new(shard: u8) -> Self {
        Self { shard, chain: OpenChain::default() }
    }
}

impl Queue {
    pub fn new(shard: u8) -> Self {
        let writer = Some(Writer::new(shard));
        Self {
            waiting: VecDeque::new(),
            owed: Vec::new(),
            writer,
            relief_writers: 0,
            batches: 0,
            watched_at: None,
        }
    }

    /// Takes as many of the waiting jobs as one commit should hold.
    fn take_waiting(&mut self) -> impl Iterator<Item = Queued> {
        let mut bytes = 0;
        let has_room = |queued: &&Queued| {
            let had_room = bytes < MOST_BYTES;
            bytes += queued.job.weight();
            had_room
        };
        let count = self.waiting.iter().take(MOST_JOBS).take_while(has_room).count();
        self.batches += 1;
        self.waiting.drain(..count)
    }

    fn next_batch(&mut self) -> Option<Vec<Queued>> {
        self.waiting.front()?;
        let mut batch = std::mem::take(&mut self.owed);
        batch.extend(self.take_waiting());
        Some(batch)
    }

    /// Owed results stay with the main writer, whose chain tells whether they were stored. So does a flush.
    fn next_relief_batch(&mut self) -> Option<Vec<Queued>> {
        let stays = |queued: &Queued| queued.caller.is_none() || matches!(queued.job.call, Call::Flush);
        let (staying, others): (Vec<_>, Vec<_>) = self.waiting.drain(..).partition(stays);
        self.waiting = others.into();
        let batch: Vec<_> = self.take_waiting().collect();
        self.waiting.extend(staying);
        Some(batch).filter(|batch| !batch.is_empty())
    }
}

impl Gate {
    /// The store's shard for a job, by the first digit of its keys.
    fn shard_of(&self, job: &Job) -> u8 {
        if self.traits.sharded { job.shard() >> 4 } else { 0 }
    }

    #[allow(clippy::indexing_slicing, reason = "there is a queue for every shard")]
    pub(super) fn queue(&self, shard: u8) -> &RefCell<Queue> {
        &self.queues[usize::from(shard)]
    }

    pub async fn submit(self: &Rc<Self>, job: Job) -> Submitted {
        self.enqueue(self.shard_of(&job), job).await.unwrap_or_else(undecided)
    }

    fn enqueue(self: &Rc<Self>, shard: u8, job: Job) -> oneshot::Receiver<Submitted> {
        let (caller, answer) = oneshot::channel();
        let mut queue = self.queue(shard).borrow_mut();
        queue.waiting.push_back(Queued { job, caller: Some(caller), is_unclear: false });
        match queue.writer.take() {
            Some(writer) => self.spawn(self.clone().work(writer)),
            None => self.watch(&mut queue),
        }
        answer
    }

    fn watch(&self, queue: &mut Queue) {
        if queue.watched_at.is_none() && !queue.waiting.is_empty() {
            queue.watched_at = Some(queue.batches);
            if !self.awaits_wake.replace(true) {
                self.store.emit(Effect::WakeLater { milliseconds: STUCK_MILLISECONDS });
            }
        }
    }

    /// Starts another writer wherever jobs wait and no batch has been taken since the host was asked to call this.
    pub fn wake(self: &Rc<Self>) {
        self.awaits_wake.set(false);
        for (shard, queue) in (0..).zip(&self.queues) {
            let mut queue = queue.borrow_mut();
            let is_stuck = queue.watched_at.take() == Some(queue.batches) && !queue.waiting.is_empty();
            if is_stuck && queue.relief_writers < MOST_RELIEF_WRITERS {
                queue.relief_writers += 1;
                self.spawn(self.clone().relieve(Writer::new(shard)));
            }
            self.watch(&mut queue);
        }
    }

    pub fn defer(&self, job: Job) {
        let mut queue = self.queue(self.shard_of(&job)).borrow_mut();
        if queue.owed.is_empty() {
            self.store.emit(Effect::FlushLater { milliseconds: DEFER_MILLISECONDS, is_retry: false });
        }
        queue.owed.push(Queued { job, caller: None, is_unclear: false });
    }

    async fn work(self: Rc<Self>, mut writer: Writer) {
        self.write(&mut writer, Queue::next_batch).await;
        self.queue(writer.shard).borrow_mut().writer.replace(writer);
    }

    async fn relieve(self: Rc<Self>, mut writer: Writer) {
        self.write(&mut writer, Queue::next_relief_batch).await;
        let mut queue = self.queue(writer.shard).borrow_mut();
        queue.relief_writers -= 1;
        // The main writer may have ended while this one held jobs that it then put back.
        if !queue.waiting.is_empty()
            && let Some(writer) = queue.writer.take()
        {
            self.spawn(self.clone().work(writer));
        }
    }

    async fn write(&self, writer: &mut Writer, next_batch: fn(&mut Queue) -> Option<Vec<Queued>>) {
        let shard = writer.shard;
        let next_batch = || next_batch(&mut self.queue(shard).borrow_mut());
        while let Some(mut batch) = next_batch() {
            if let Err(error) = self.commit_batch(writer, &mut batch).await {
                self.fail(shard, batch, &error);
            }
        }
    }

    fn fail(&self, shard: u8, batch: Vec<Queued>, error: &Error) {
        let mut owed = Vec::new();
        let mut is_retry = true;
        for mut queued in batch {
            let caller = queued.caller.take();
            if queued.job.result_of().is_some() {
                is_retry &= caller.is_none();
                owed.push(queued);
            }
            if let Some(caller) = caller {
                _ = caller.send(Err(error.clone()));
            }
        }
        if !owed.is_empty() {
            let milliseconds = if is_retry { RETRY_MILLISECONDS } else { DEFER_MILLISECONDS };
            self.store.emit(Effect::FlushLater { milliseconds, is_retry });
        }
        self.queue(shard).borrow_mut().owed.splice(..0, owed);
    }

    pub fn owes_results(&self) -> bool {
        self.queues.iter().any(|queue| !queue.borrow().owed.is_empty())
    }

    /// Waits until every result so far is stored, by putting an empty job behind them.
    pub async fn flush(self: &Rc<Self>) -> Result<Answer, Error> {
        self.finish_pruning().await;
        let has_work = |shard: &u8| {
            let queue = self.queue(*shard).borrow();
            queue.writer.is_none() || !queue.owed.is_empty()
        };
        let flush_shard = async |shard| {
            self.enqueue(shard, self.job(Call::Flush, Blob::None)?).await.unwrap_or_else(undecided)
        };
        let flushed = join_all((0..self.queues.len() as u8).filter(has_work).map(flush_shard)).await;
        flushed.into_iter().try_for_each(|flushed| flushed.map(drop)).map(|()| Answer::Nothing)
    }
}
