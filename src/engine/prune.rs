//! Dropping the rows that are due, and cutting old audit entries behind a mark.

use std::collections::BTreeMap;

use futures_util::future::{join, join_all};

use super::Gate;
use super::settings::Retention;
use crate::Error;
use crate::audit::{UnverifiedEntry, cut_mark};
use crate::policy::HOUR;
use crate::protocol::{Bytes, Cut, OldEntry, OldestPage};

const PAGE: u32 = 1000;

impl Gate {
    /// One round, on every shard at once. Says whether more is due.
    pub async fn prune(&self, horizon: u64, retention: Retention) -> Result<bool, Error> {
        let written_by =
            if let Retention::Milliseconds(kept) = retention { horizon.checked_sub(kept) } else { None };
        let shards = 0..self.queues.len() as u8;
        let cuts = shards.filter_map(|shard| Some(self.cut_audit(shard, written_by?)));
        let (has_more, cuts) = join(self.store.prune(horizon), join_all(cuts)).await;
        cuts.into_iter().try_fold(has_more?, |any, has_more| Ok(any | has_more?))
    }

    /// By chain, the last entry that can go; and whether there may be more.
    async fn old_entries(
        &self,
        shard: u8,
        written_by: u64,
    ) -> Result<(BTreeMap<String, OldEntry>, bool), Error> {
        let mut old = BTreeMap::new();
        // An entry that a wrong clock dated in the future is as old as the one that follows it.
        let mut misdated = BTreeMap::new();
        // Usually nothing is old, which one entry shows.
        let mut page = OldestPage { shard, after: None, limit: 1 };
        loop {
            let limit = page.limit;
            let entries = self.store.oldest(page).await?;
            let is_last = entries.len() < limit as usize;
            page = OldestPage { shard, after: entries.last().map(|last| last.id.clone()), limit: PAGE };
            for stored in entries {
                let entry = UnverifiedEntry::parse(&stored.entry);
                let Some((chain, at)) = entry.map(|entry| (entry.chain.to_owned(), entry.at)) else {
                    return Ok((old, false));
                };
                if at <= written_by {
                    old.append(&mut misdated);
                    old.insert(chain, stored);
                } else if at > self.now() + HOUR {
                    misdated.insert(chain, stored);
                } else {
                    return Ok((old, false));
                }
            }
            if is_last || (limit == PAGE && !old.is_empty()) {
                return Ok((old, !is_last));
            }
        }
    }

    async fn cut_audit(&self, shard: u8, written_by: u64) -> Result<bool, Error> {
        let (old, has_more) = self.old_entries(shard, written_by).await?;
        let cuts = old.into_iter().map(|(chain, OldEntry { id, entry })| {
            let mark = cut_mark(&self.keys, &UnverifiedEntry::parse(&entry)?)?;
            Some(Cut { chain, through: id, mark: Bytes(mark.0.into()) })
        });
        // An entry that the gate does not vouch for stops the cut, and so stays as evidence.
        match cuts.collect::<Option<Vec<_>>>() {
            Some(cuts) if !cuts.is_empty() => self.store.cut(shard, cuts).await.map(|()| has_more),
            _ => Ok(false),
        }
    }
}
