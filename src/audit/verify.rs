//! Checks entries as they stream past, in memory that depends only on the number of chains.
//!
//! Other gates may begin and cut chains while the entries are read. So a chain that is new, or that begins late, is
//! judged at the end, by the marks that the store has then.

use std::collections::BTreeMap;

use super::entry::UnverifiedEntry;
use super::mark::{Kind, Mark, Position};
use crate::KeyRing;
use crate::protocol::Chain;

/// A sentence that says what is wrong with an audit.
type Problem = String;

/// The authentic marks of one chain.
#[derive(Clone, Copy)]
struct Marks {
    cut: Position,
    head: Position,
}

type MarksByChain = BTreeMap<String, Marks>;

fn read_marks(keys: &KeyRing, chains: &[Chain]) -> Result<MarksByChain, Problem> {
    let read = |kind: Kind, name: &str, mark: &[u8]| match kind.read(keys, name, mark) {
        Some((place, true)) => Ok(place),
        _ => Err(format!("the {kind} of chain {name} was altered, or its key is not in the key ring")),
    };
    let marks = chains.iter().map(|Chain { name, head, cut }| {
        let cut = cut.as_ref().map_or(Ok(Position::START), |mark| read(Kind::Cut, name, &mark.0))?;
        Ok((name.clone(), Marks { cut, head: read(Kind::Head, name, &head.0)? }))
    });
    marks.collect()
}

fn rolled_back(chain: &str, seq: u64) -> Problem {
    format!("chain {chain} had reached entry {seq} and now ends before it: it was emptied or restored")
}

fn misplaced(chain: &str, found: u64, expected: u64) -> Problem {
    format!("entry {found} of chain {chain}: entry {expected} should be here")
}

/// The entries of one chain that have gone past.
struct Seen {
    /// What the latest unbroken run of them follows.
    start: Position,
    /// Where the run before that one ended, if there was one.
    before_gap: Option<u64>,
    last: Position,
}

pub struct Verifier {
    /// The store's marks from before the entries were read.
    stored: MarksByChain,
    /// Those of a checkpoint that was kept elsewhere.
    kept: Option<MarksByChain>,
    is_copy: bool,
    seen: BTreeMap<String, Seen>,
    problem: Option<Problem>,
    pub count: u64,
}

impl Verifier {
    pub fn new(keys: &KeyRing, stored: &[Chain], kept: Option<&[Chain]>, is_copy: bool) -> Self {
        let mut verifier = Self {
            stored: BTreeMap::new(),
            kept: None,
            is_copy,
            seen: BTreeMap::new(),
            problem: None,
            count: 0,
        };
        verifier.problem = verifier.begin(keys, stored, kept).err();
        verifier
    }

    /// A copy is held to its checkpoint, so it can be verified far from the store that it came from.
    fn is_held_to_checkpoint(&self) -> bool {
        self.is_copy && self.kept.is_some()
    }

    fn begin(&mut self, keys: &KeyRing, stored: &[Chain], kept: Option<&[Chain]>) -> Result<(), Problem> {
        self.kept = kept.map(|chains| read_marks(keys, chains)).transpose()?;
        if self.is_held_to_checkpoint() {
            return Ok(());
        }
        self.stored = read_marks(keys, stored)?;
        for (name, then) in self.kept.iter().flatten() {
            if self.stored.get(name).is_none_or(|now| now.head.seq < then.head.seq) {
                return Err(rolled_back(name, then.head.seq));
            }
        }
        Ok(())
    }

    pub fn problem(&self) -> Option<&str> {
        self.problem.as_deref()
    }

    /// Takes the next entry. Chains may be interleaved, each in its own order.
    pub fn push(&mut self, keys: &KeyRing, line: &str) {
        if self.problem.is_none() {
            self.count += 1;
            self.problem = self.check(keys, line).err();
        }
    }

    fn check(&mut self, keys: &KeyRing, line: &str) -> Result<(), Problem> {
        let entry = UnverifiedEntry::parse(line).ok_or_else(|| {
            format!("line {} is malformed: it is not an entry as the gate writes it", self.count)
        })?;
        let problem = |cause: &str| format!("entry {} of chain {}: {cause}", entry.seq, entry.chain);
        entry.check(keys).map_err(|cause| problem(&cause))?;
        let before = Position { seq: entry.seq.saturating_sub(1), mac: entry.prev };
        let here = Position { seq: entry.seq, mac: entry.mac };

        if !self.seen.contains_key(entry.chain) {
            self.seen.insert(entry.chain.into(), Seen { start: before, before_gap: None, last: before });
        }
        let Some(seen) = self.seen.get_mut(entry.chain) else { return Ok(()) };
        if before.seq > seen.last.seq && !self.is_copy {
            // The store may have been cut between two pages.
            *seen = Seen { start: before, before_gap: Some(seen.last.seq), last: before };
        }
        if before.seq != seen.last.seq {
            return Err(match seen.before_gap {
                Some(last) => misplaced(entry.chain, seen.start.seq + 1, last + 1),
                None => misplaced(entry.chain, entry.seq, seen.last.seq + 1),
            });
        }
        let marks = [&self.stored].into_iter().chain(&self.kept).filter_map(|marks| marks.get(entry.chain));
        let mut places = marks.flat_map(|marks| [marks.cut, marks.head]);
        let contradicts =
            |mark: Position| [before, here].iter().any(|own| own.seq == mark.seq && *own != mark);
        if before != seen.last || places.any(contradicts) {
            return Err(problem("it is from another copy of the chain"));
        }
        let resumed_at =
            |head| Mark::parse(head).and_then(|head| Kind::Head.read(keys, entry.chain, &head.0));
        if entry.resumed_head().is_some_and(|head| resumed_at(head) != Some((before, true))) {
            return Err(problem("the head before it was altered, or its key is not in the key ring"));
        }
        seen.last = here;
        Ok(())
    }

    /// Checks that each chain begins where `cuts` allow, and reaches its place in `heads`.
    fn check_ends(&self, cuts: &MarksByChain, heads: &MarksByChain) -> Result<(), Problem> {
        let cut_of = |name| cuts.get(name).map_or(0, |marks| marks.cut.seq);
        for (name, seen) in &self.seen {
            if seen.start.seq > cut_of(name) {
                return Err(misplaced(name, seen.start.seq + 1, seen.before_gap.unwrap_or(cut_of(name)) + 1));
            }
        }
        for (name, Marks { head, .. }) in heads {
            let last = self.seen.get(name).map_or(0, |seen| seen.last.seq);
            // A copy that has any of a chain's entries was not made after all of them were cut.
            let last = if self.is_copy && last > 0 { last } else { last.max(cut_of(name)) };
            if last < head.seq {
                return Err(format!("entries {} to {} of chain {name} are missing", last + 1, head.seq));
            }
        }
        Ok(())
    }

    /// Whether the copy begins exactly where the store does, as one does that was made after the store's last cut.
    fn begins_with(&self, store: &MarksByChain) -> bool {
        let is_store_empty = store.values().all(|marks| marks.cut == marks.head);
        let is_at_cut =
            |(name, seen): (&String, &Seen)| store.get(name).is_some_and(|marks| marks.cut == seen.start);
        (self.count > 0 || is_store_empty) && self.seen.iter().all(is_at_cut)
    }

    /// `later`: the store's chains from after the entries were read.
    pub fn finish(&self, keys: &KeyRing, later: &[Chain]) -> Result<(), Problem> {
        if let Some(problem) = &self.problem {
            return Err(problem.clone());
        }
        let later = read_marks(keys, later);
        if let Some(kept) = self.kept.as_ref().filter(|_| self.is_copy) {
            return self.check_ends(kept, kept).or_else(|problem| match later {
                Ok(store) if self.begins_with(&store) => self.check_ends(&store, kept),
                _ => Err(problem),
            });
        }
        let later = later?;
        for (name, seen) in &self.seen {
            let problem = || {
                format!("entry {} of chain {name}: the store has no head for its chain", seen.start.seq + 1)
            };
            if later.get(name).ok_or_else(problem)?.head.seq < seen.last.seq {
                return Err(rolled_back(name, seen.last.seq));
            }
        }
        self.check_ends(&later, &self.stored)
    }
}
