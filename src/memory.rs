//! A store in memory for Rust hosts, which also shows what any store has to do.

use std::collections::BTreeMap;

use crate::RowKey;
use crate::protocol::{Bytes, Chain, ChainEnd, Commit, OldEntry, Row, StoreReply, StoreRequest, Write};

/// Keeps everything in this process. It has one audit chain.
#[derive(Clone, Default)]
pub struct MemoryStore {
    /// The last write of each row, with the arguments that it still has.
    pub rows: BTreeMap<RowKey, Write>,
    /// The audit's entries, by their place in the chain.
    pub entries: BTreeMap<u64, String>,
    /// The chain, once it has begun.
    pub chain: Option<Chain>,
}

impl MemoryStore {
    /// Does what the core asks.
    pub fn perform(&mut self, request: StoreRequest) -> StoreReply {
        match request {
            StoreRequest::Load { keys, .. } => {
                StoreReply::Rows(keys.iter().map(|key| self.load(key)).collect())
            }
            StoreRequest::Commit { commit } => self.commit(commit),
            StoreRequest::Recent { search } => {
                let recent = self.entries.values().rev().take(search.scan as usize);
                let found = recent.filter(|entry| entry.to_ascii_lowercase().contains(&search.contains));
                StoreReply::Found(found.take(search.limit as usize).cloned().collect())
            }
            StoreRequest::Prune { due_by } => {
                self.rows.retain(|_, row| row.keep_until > due_by);
                for row in self.rows.values_mut().filter(|row| row.args_until <= due_by) {
                    row.args = None;
                }
                StoreReply::Pruned(false)
            }
            StoreRequest::Oldest { page } => {
                let after = page.after.and_then(|id| id.parse().ok()).unwrap_or(0);
                let entries = self.entries.range(after + 1..).take(page.limit as usize);
                StoreReply::Oldest(
                    entries
                        .map(|(seq, entry)| OldEntry { id: seq.to_string(), entry: entry.clone() })
                        .collect(),
                )
            }
            StoreRequest::Cut { cuts, .. } => {
                for cut in cuts {
                    self.cut(cut.through.parse().unwrap_or(0), cut.mark);
                }
                StoreReply::Stored
            }
        }
    }

    fn load(&self, key: &RowKey) -> Option<Row> {
        let Write { version, value, args, .. } = self.rows.get(key)?.clone();
        Some(Row { version, value, args, epoch: None, doubted: None, next: None })
    }

    fn commit(&mut self, Commit { checks, writes, audit, .. }: Commit) -> StoreReply {
        if checks.iter().any(|check| self.rows.get(&check.key).map_or(0, |row| row.version) != check.version)
        {
            return StoreReply::Conflict;
        }
        if let Some(audit) = audit {
            let head = self.chain.as_ref().map(|chain| chain.head.clone());
            if audit.after != head {
                return StoreReply::Moved(ChainEnd { chain: audit.chain, head });
            }
            self.entries.extend((0..=audit.seq).rev().zip(audit.entries.into_iter().rev()));
            let cut = self.chain.take().and_then(|chain| chain.cut);
            self.chain = Some(Chain { name: audit.chain, head: audit.head, cut });
        }
        for mut write in writes {
            let kept = self.rows.remove(&write.key).and_then(|stored| stored.args);
            write.args = write.args.or(kept).filter(|_| write.args_until > 0);
            self.rows.insert(write.key, write);
        }
        StoreReply::Stored
    }

    fn cut(&mut self, through: u64, mark: Bytes) {
        if let Some(chain) = self.chain.as_mut().filter(|_| self.entries.contains_key(&through)) {
            self.entries = self.entries.split_off(&(through + 1));
            chain.cut = Some(mark);
        }
    }
}
