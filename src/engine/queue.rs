//! The jobs that wait for a shard of the store.
//!
//! A shard has one commit under way at a time. A job that finds it free goes at once, and those that arrive
//! meanwhile share the next commit. So a gate never conflicts with itself, and needs one audit chain for a shard.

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
const DEFER_MILLISECONDS: u32 = 20;
const RETRY_MILLISECONDS: u32 = 1000;

pub type Decided = Result<Answer, Halt>;

pub struct Queued {
    pub job: Job,
    /// A result that was deferred, or that has failed once, has nobody waiting for it.
    caller: Option<oneshot::Sender<Result<(Job, Decided), Error>>>,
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

#[derive(Default)]
pub struct Queue {
    pub waiting: VecDeque<Queued>,
    /// Results that go along with the next commit. Their actions have run, so they are never given up.
    owed: Vec<Queued>,
    pub chain: OpenChain,
    is_busy: bool,
}

impl Queue {
    fn next_batch(&mut self) -> Option<Vec<Queued>> {
        self.waiting.front()?;
        let mut bytes = 0;
        let has_room = |queued: &&Queued| {
            let had_room = bytes < MOST_BYTES;
            bytes += queued.job.weight();
            had_room
        };
        let count = self.waiting.iter().take(MOST_JOBS).take_while(has_room).count();
        Some(self.owed.drain(..).chain(self.waiting.drain(..count)).collect())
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

    pub async fn submit(self: &Rc<Self>, job: Job) -> Result<(Job, Decided), Error> {
        self.submit_to(self.shard_of(&job), job).await
    }

    async fn submit_to(self: &Rc<Self>, shard: u8, job: Job) -> Result<(Job, Decided), Error> {
        let (caller, answer) = oneshot::channel();
        let was_busy = {
            let mut queue = self.queue(shard).borrow_mut();
            queue.waiting.push_back(Queued { job, caller: Some(caller), is_unclear: false });
            std::mem::replace(&mut queue.is_busy, true)
        };
        if !was_busy {
            self.spawn(self.clone().work(shard));
        }
        answer.await.map_err(|_| Error::new(Code::CoreFailed, "the core gave no decision"))?
    }

    pub fn defer(&self, job: Job) {
        let mut queue = self.queue(self.shard_of(&job)).borrow_mut();
        if queue.owed.is_empty() {
            self.store.emit(Effect::FlushLater { milliseconds: DEFER_MILLISECONDS, is_retry: false });
        }
        queue.owed.push(Queued { job, caller: None, is_unclear: false });
    }

    async fn work(self: Rc<Self>, shard: u8) {
        let next_batch = || self.queue(shard).borrow_mut().next_batch();
        while let Some(mut batch) = next_batch() {
            if let Err(error) = self.commit_batch(shard, &mut batch).await {
                self.fail(shard, batch, &error);
            }
        }
        self.queue(shard).borrow_mut().is_busy = false;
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
            queue.is_busy || !queue.owed.is_empty()
        };
        let flush_shard = async |shard| self.submit_to(shard, self.job(Call::Flush, Blob::None)?).await;
        let flushed = join_all((0..self.queues.len() as u8).filter(has_work).map(flush_shard)).await;
        flushed.into_iter().try_for_each(|flushed| flushed.map(drop)).map(|()| Answer::Nothing)
    }
}
