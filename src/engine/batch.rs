//! One commit: deciding its jobs in turn on the same rows, and storing what they change.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Gate;
use super::queue::{Decided, Queued, Writer};
use super::store::{Committed, MOST_ATTEMPTS, too_many_attempts};
use crate::approval::{Context, Halt, Row, Rows, Write};
use crate::audit::{Entry, OpenChain, UnverifiedEntry};
use crate::crypto::seal::{self, ARGS_VERSION};
use crate::protocol::{self, Answer, Append, Bytes, Check, Commit, Receipt};
use crate::{Error, RowKey};

/// After this many conflicts a batch is halved, so that one contended row does not hold up the rest.
const CONFLICTS_BEFORE_HALVING: usize = 2;
/// How far back the audit is searched for a result whose commit was unclear.
const UNCLEAR_SCAN: u32 = 100_000;

/// The rows that a batch is decided on. Its commit checks every one of them.
#[derive(Default)]
struct ReadSet {
    rows: BTreeMap<RowKey, Row>,
    /// Some were not loaded, so even a batch that changes nothing has to be checked.
    has_guesses: bool,
}

/// What a batch comes to if its rows are right.
#[derive(Default)]
struct Plan {
    /// For each job, its answer and how many entries there are up to its last.
    answers: Vec<(Decided, usize)>,
    written: BTreeMap<RowKey, (usize, Write)>,
    entries: Vec<Entry>,
    needed: Vec<RowKey>,
    needs_args: bool,
}

impl Plan {
    fn write(&mut self, key: RowKey, mut write: Write) {
        let mut place = self.written.len();
        if let Some((earlier_place, earlier)) = self.written.remove(&key) {
            place = earlier_place;
            write.row.args = write.row.args.or(earlier.row.args).filter(|_| write.args_until > 0);
        }
        self.written.insert(key, (place, write));
    }
}

impl Gate {
    /// Ends every job of the batch, or fails and leaves those that it has not ended.
    pub async fn commit_batch(&self, writer: &mut Writer, batch: &mut Vec<Queued>) -> Result<(), Error> {
        let mut conflicts = 0;
        while conflicts < MOST_ATTEMPTS {
            let (plan, read) = self.plan(batch, conflicts == 0).await?;
            if self.commit_plan(writer, batch, plan, &read).await? {
                return Ok(());
            }
            conflicts += 1;
            if conflicts >= CONFLICTS_BEFORE_HALVING {
                let mut queue = self.queue(writer.shard).borrow_mut();
                for queued in batch.drain(batch.len().div_ceil(2)..).rev() {
                    queue.waiting.push_front(queued);
                }
            }
        }
        Err(too_many_attempts())
    }

    /// Loads rows until every job can be decided.
    async fn plan(&self, batch: &[Queued], may_guess: bool) -> Result<(Plan, ReadSet), Error> {
        let mut read = ReadSet::default();
        loop {
            let mut plan = self.decide(batch, &mut read, may_guess);
            if plan.needed.is_empty() {
                return Ok((plan, read));
            }
            plan.needed.sort_unstable();
            plan.needed.dedup();
            let loaded = self.store.load(plan.needed.clone(), plan.needs_args).await?;
            for (key, mut stored) in plan.needed.into_iter().zip(loaded) {
                if let Some(next) = stored.as_mut().and_then(|row| row.next.take())
                    && let Some(key) = RowKey::parse(&next.key)
                {
                    read.rows.entry(key).or_insert_with(|| self.open(key, Some(next.row), false));
                }
                read.rows.insert(key, self.open(key, stored, plan.needs_args));
            }
        }
    }

    /// Decides each job on the rows that were read, as the jobs before it have left them.
    fn decide(&self, batch: &[Queued], read: &mut ReadSet, may_guess: bool) -> Plan {
        let mut context = Context {
            policy: &self.policy,
            keys: &self.keys,
            believed_now: self.believed_now(),
            clock: &self.clock.borrow(),
            random: &mut self.random.borrow_mut(),
        };
        let mut plan = Plan::default();
        for Queued { job, .. } in batch {
            let decided = loop {
                let decided = job.decide(&mut context, Rows { loaded: &read.rows, written: &plan.written });
                let (true, Err(Halt::Need(keys))) = (may_guess, &decided) else { break decided };
                let guesses = keys.iter().map(|key| Some((*key, job.likely_row(*key)?)));
                let Some(guesses) = guesses.collect::<Option<Vec<_>>>() else { break decided };
                read.rows.extend(guesses);
                read.has_guesses = true;
            };
            if let Err(halt @ (Halt::Need(keys) | Halt::NeedArgs(keys))) = &decided {
                plan.needed.extend(keys);
                plan.needs_args |= matches!(halt, Halt::NeedArgs(_));
            }
            let answer = decided.map(|(answer, change)| {
                for (key, write) in change.writes {
                    plan.write(key, write);
                }
                plan.entries.extend(change.entries);
                answer
            });
            plan.answers.push((answer, plan.entries.len()));
        }
        plan
    }

    /// Says whether the batch has ended. If not, it has to be decided again.
    async fn commit_plan(
        &self,
        writer: &mut Writer,
        batch: &mut Vec<Queued>,
        plan: Plan,
        read: &ReadSet,
    ) -> Result<bool, Error> {
        if plan.written.is_empty() && plan.entries.is_empty() && !read.has_guesses {
            end_batch(batch, plan, &writer.chain);
            return Ok(true);
        }
        for _ in 0..MOST_ATTEMPTS {
            let append = || writer.chain.append(&self.keys, &plan.entries, self.now());
            let (audit, chain) = (!plan.entries.is_empty()).then(append).unzip();
            let committed = self.store.commit(self.seal(writer.shard, &plan, read, audit)?).await;
            match committed.inspect_err(|_| set_unclear(batch, true))? {
                Committed::Stored => {
                    if let Some(chain) = chain {
                        writer.chain = chain;
                    }
                    end_batch(batch, plan, &writer.chain);
                    return Ok(true);
                }
                Committed::Conflict => return self.drop_stored_results(batch).await.map(|_| false),
                Committed::Moved(end) => {
                    // The old head stays until this is settled, so that a failure here brings it up again.
                    let has_dropped = self.drop_stored_results(batch).await?;
                    // An unclear commit that is not stored by now never will be, since its chain has moved.
                    set_unclear(batch, false);
                    writer.chain = OpenChain::offered(&self.keys, end)?;
                    if has_dropped {
                        return Ok(false);
                    }
                }
            }
        }
        Err(too_many_attempts())
    }

    /// Ends the results that an unclear commit did store, and says whether there were any.
    async fn drop_stored_results(&self, batch: &mut Vec<Queued>) -> Result<bool, Error> {
        let count = batch.len();
        let mut index = 0;
        while let Some(queued) = batch.get(index) {
            if queued.is_unclear && self.is_result_stored(queued).await? {
                batch.remove(index).end(Ok(Answer::Nothing));
            } else {
                index += 1;
            }
        }
        Ok(batch.len() < count)
    }

    async fn is_result_stored(&self, Queued { job, .. }: &Queued) -> Result<bool, Error> {
        let Some(id) = job.result_of() else { return Ok(false) };
        // The request's newest entry nearly always settles it, and a search for one stops early.
        for limit in [1, 1000] {
            for line in self.store.recent(id.to_string(), limit, UNCLEAR_SCAN).await? {
                let entry = UnverifiedEntry::parse(&line).filter(|entry| entry.request() == Some(id));
                match entry.and_then(|entry| entry.event()) {
                    Some("finished" | "suspended") => return Ok(true),
                    Some("started") => return Ok(false),
                    _ => {}
                }
            }
        }
        Ok(false)
    }

    /// A value that cannot be decrypted is left empty, which the state machine takes for an altered row.
    fn open(&self, key: RowKey, stored: Option<protocol::Row>, with_args: bool) -> Row {
        let open = |version, Bytes(bytes)| match self.traits.volatile {
            true => bytes,
            false => seal::open(&self.keys, key, version, bytes).unwrap_or_default(),
        };
        let Some(stored) = stored else { return Row { args: with_args.then(Rc::default), ..Row::default() } };
        Row {
            version: stored.version,
            value: open(stored.version, stored.value),
            args: with_args.then(|| open(ARGS_VERSION, stored.args.unwrap_or_default()).into()),
            doubted: stored.doubted == Some(true),
            epoch: stored.epoch,
        }
    }

    fn seal(&self, shard: u8, plan: &Plan, read: &ReadSet, audit: Option<Append>) -> Result<Commit, Error> {
        let seal = |key, version, value: &[u8]| match self.traits.volatile {
            true => Ok(Bytes(value.into())),
            false => {
                seal::seal(&self.keys, key, version, self.random.borrow_mut().bytes()?, value).map(Bytes)
            }
        };
        let mut written: Vec<_> = plan.written.iter().collect();
        written.sort_unstable_by_key(|(_, (place, _))| *place);
        let writes = written.into_iter().map(|(&key, (_, write))| {
            Ok(protocol::Write {
                key,
                version: write.row.version,
                value: seal(key, write.row.version, &write.row.value)?,
                keep_until: write.keep_until,
                args: write.row.args.as_ref().map(|args| seal(key, ARGS_VERSION, args)).transpose()?,
                args_until: write.args_until,
                open: write.is_open,
                list: write.list,
                labels: write.labels.clone(),
                target: write.target,
            })
        });
        let loaded =
            read.rows.iter().map(|(&key, row)| Check { key, version: row.version, epoch: row.epoch.clone() });
        let new = plan.written.keys().filter(|key| !read.rows.contains_key(key));
        let mut checks: Vec<_> =
            loaded.chain(new.map(|&key| Check { key, version: 0, epoch: None })).collect();
        checks.sort_unstable_by_key(|check| check.key);
        Ok(Commit { shard, checks, writes: writes.collect::<Result<_, Error>>()?, audit })
    }
}

fn set_unclear(batch: &mut [Queued], is_unclear: bool) {
    for queued in batch {
        queued.is_unclear = is_unclear;
    }
}

/// `chain` ends with the plan's entries.
fn end_batch(batch: &mut Vec<Queued>, plan: Plan, chain: &OpenChain) {
    for (queued, (mut decided, entries)) in batch.drain(..).zip(plan.answers) {
        if let Ok(Answer::Execute(permit)) = &mut decided {
            let later = plan.entries.len() - entries;
            permit.receipt = Receipt { chain: chain.name().into(), seq: chain.last_seq() - later as u64 };
        }
        queued.end(decided);
    }
}
