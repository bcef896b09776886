//! What a gate does before its first call and now and then afterwards: it checks that the store is its own, gives it
//! the time, and has it pruned.

use std::rc::Rc;

use futures_util::FutureExt;
use futures_util::future::{LocalBoxFuture, Shared};

use super::Gate;
use super::settings::{Retention, Settings};
use super::store::{Committed, MOST_ATTEMPTS, too_many_attempts};
use super::timeline::Timeline;
use crate::audit::UnverifiedEntry;
use crate::crypto::keys::KeyId;
use crate::policy::HOUR;
use crate::protocol::{Bytes, Check, Commit, Write};
use crate::{Code, Error, RowKey};

const VISITS_PER_WINDOW: u64 = 24;
/// A smaller jump of the clock is taken for a pause when it comes to forgetting, though not for deleting.
const LARGEST_BELIEVED_JUMP: u64 = 7 * 24 * HOUR;
/// So many of the latest entries tell whose store it is, where it has no settings yet.
const SAMPLED_ENTRIES: u32 = 100;
const FOR_EVER: u64 = 1_000_000_000_000_000;

/// Work that any number of calls can wait for.
type Task<T> = Shared<LocalBoxFuture<'static, T>>;

#[derive(Default)]
pub struct Maintenance {
    /// The store's settings, and when they were read.
    known: Option<(Settings, u64)>,
    /// The policy agreed with the store's retention. A gate that is running then follows any change of it.
    may_run: bool,
    is_pruning_due: bool,
    visit: Option<Task<Result<(), Error>>>,
    pruning: Option<Task<()>>,
}

fn describe(retention: Retention) -> String {
    match retention {
        Retention::Milliseconds(milliseconds) => format!("for {} seconds", milliseconds / 1000),
        Retention::Unset | Retention::ForEver => "for ever".into(),
    }
}

impl Gate {
    fn interval(&self) -> u64 {
        self.policy.remember / VISITS_PER_WINDOW
    }

    pub fn believed_now(&self) -> u64 {
        let doubt =
            self.maintenance.borrow().known.as_ref().map_or(0, |(settings, _)| settings.timeline.doubt);
        self.now().saturating_sub(if doubt > LARGEST_BELIEVED_JUMP { doubt } else { 0 })
    }

    /// Comes before any call that reads or writes rows.
    pub async fn prepare(self: &Rc<Self>) -> Result<(), Error> {
        let is_fresh = |(_, at): &(Settings, u64)| self.now().abs_diff(*at) < self.interval();
        if !self.maintenance.borrow().known.as_ref().is_some_and(is_fresh) {
            self.visit(false).await?;
        }
        self.prune_if_due();
        Ok(())
    }

    /// Comes before an action. Approvers' tools have no policy of their own, so they leave the retention alone.
    pub async fn prepare_to_run(self: &Rc<Self>) -> Result<(), Error> {
        // A visit that was under way may have been an approver's.
        for _ in 0..2 {
            if self.maintenance.borrow().may_run {
                break;
            }
            self.visit(true).await?;
            let mut maintenance = self.maintenance.borrow_mut();
            let stored =
                maintenance.known.as_ref().map_or(Retention::Unset, |(settings, _)| settings.retention);
            match self.policy.keep_audit.map(Retention::Milliseconds) {
                _ if stored == Retention::Unset => {}
                Some(wanted) if wanted != stored => {
                    let [stored, wanted] = [stored, wanted].map(describe);
                    let message = format!(
                        "policy.auditSeconds: the store keeps its audit {stored}, and the policy says {wanted}. \
                         Leave auditSeconds out, or change the store with `confirmgate audit retain` or gate.setRetention"
                    );
                    return Err(Error::new(Code::InvalidPolicy, message));
                }
                _ => maintenance.may_run = true,
            }
        }
        self.prepare().await
    }

    /// Reads and updates the settings, or waits for the call that is doing so.
    fn visit(self: &Rc<Self>, sets_retention: bool) -> Task<Result<(), Error>> {
        let gate = self.clone();
        let visit = async move {
            let is_first = gate.maintenance.borrow().known.is_none();
            let by_default = gate.traits.volatile.then_some(gate.policy.remember);
            let wanted =
                gate.policy.keep_audit.or(by_default).map_or(Retention::ForEver, Retention::Milliseconds);
            let choose = |stored| if sets_retention && stored == Retention::Unset { wanted } else { stored };
            let updated = gate.update_settings(choose).await;
            // Many gates live for one call and are never closed, so their pruning cannot be left for later.
            if is_first {
                gate.prune_if_due();
                gate.finish_pruning().await;
            }
            gate.maintenance.borrow_mut().visit = None;
            updated
        };
        self.maintenance.borrow_mut().visit.get_or_insert_with(|| visit.boxed_local().shared()).clone()
    }

    pub async fn set_retention(&self, seconds: Option<u32>) -> Result<(), Error> {
        let milliseconds = seconds.map(|seconds| u64::from(seconds) * 1000);
        self.update_settings(|_| milliseconds.map_or(Retention::ForEver, Retention::Milliseconds)).await
    }

    async fn update_settings(&self, choose: impl Fn(Retention) -> Retention) -> Result<(), Error> {
        for _ in 0..MOST_ATTEMPTS {
            let row = self.store.load(vec![RowKey::SETTINGS], false).await?.pop().flatten();
            let decoded = row.as_ref().and_then(|row| Settings::decode(&self.keys, &row.value.0));
            let (key_ids, stored) = decoded.unwrap_or_default();
            let mut settings = match &stored {
                Some(stored) => stored.clone(),
                None => self.first_settings(key_ids).await?,
            };
            let new_ids: Vec<_> =
                self.keys.iter().map(|key| key.id).filter(|id| !settings.key_ids.contains(id)).collect();
            settings.key_ids.extend(new_ids);
            settings.retention = choose(settings.retention);
            let now = self.now();
            if now.abs_diff(settings.timeline.last) >= self.interval() {
                settings.timeline.read(now, self.interval());
            }
            let check = row.map_or(Check { key: RowKey::SETTINGS, version: 0, epoch: None }, |row| Check {
                key: RowKey::SETTINGS,
                version: row.version,
                epoch: row.epoch,
            });
            if stored.as_ref() == Some(&settings) || self.store_settings(&settings, check).await? {
                let mut maintenance = self.maintenance.borrow_mut();
                maintenance.known = Some((settings, now));
                maintenance.is_pruning_due = true;
                return Ok(());
            }
        }
        Err(too_many_attempts())
    }

    /// For a store that is new, or older than settings, or whose settings no key of this ring vouches for.
    async fn first_settings(&self, key_ids: Vec<KeyId>) -> Result<Settings, Error> {
        let lines = self.store.recent(String::new(), SAMPLED_ENTRIES, SAMPLED_ENTRIES).await?;
        let entries: Vec<_> = lines.iter().filter_map(|line| UnverifiedEntry::parse(line)).collect();
        let is_ours = |id: &KeyId| self.keys.find(*id).is_some();
        let is_foreign = match key_ids.is_empty() {
            true => !entries.is_empty() && !entries.iter().any(|entry| is_ours(&entry.key)),
            false => !key_ids.iter().any(is_ours),
        };
        if is_foreign {
            let message = "this store belongs to a gate with another secret. Give this gate that secret, or a store of \
                           its own; to rotate a secret, list both for a while";
            return Err(Error::new(Code::WrongSecret, message));
        }
        let last = entries.iter().map(|entry| entry.at).fold(self.now(), u64::min);
        Ok(Settings { key_ids, retention: Retention::Unset, timeline: Timeline::starting_at(last) })
    }

    async fn store_settings(&self, settings: &Settings, check: Check) -> Result<bool, Error> {
        let write = Write {
            key: RowKey::SETTINGS,
            version: check.version + 1,
            value: Bytes(settings.encode(&self.keys)),
            keep_until: FOR_EVER,
            args: None,
            args_until: 0,
            open: false,
            list: None,
            labels: Vec::new(),
            target: None,
        };
        let commit = Commit { shard: 0, checks: vec![check], writes: vec![write], audit: None };
        Ok(matches!(self.store.commit(commit).await?, Committed::Stored))
    }

    /// Starts one round. While more is due, each later call starts another.
    fn prune_if_due(self: &Rc<Self>) {
        let mut maintenance = self.maintenance.borrow_mut();
        let is_due = maintenance.is_pruning_due && maintenance.pruning.is_none();
        let Some((settings, _)) = maintenance.known.as_ref().filter(|_| is_due) else { return };
        let horizon = settings.timeline.horizon().min(self.now());
        let retention = settings.retention;
        let gate = self.clone();
        let round = async move {
            // A store that fails here also fails the call, which reports it.
            let has_more = gate.prune(horizon, retention).await.unwrap_or(false);
            let mut maintenance = gate.maintenance.borrow_mut();
            maintenance.is_pruning_due |= has_more;
            maintenance.pruning = None;
        };
        maintenance.is_pruning_due = false;
        self.spawn(maintenance.pruning.insert(round.boxed_local().shared()).clone());
    }

    pub async fn finish_pruning(&self) {
        let pruning = self.maintenance.borrow().pruning.clone();
        if let Some(pruning) = pruning {
            pruning.await;
        }
    }
}
