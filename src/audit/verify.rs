//! Checks entries as they stream past, in memory that depends only on the number of chains.

use std::collections::BTreeMap;

use super::entry::UnverifiedEntry;
use super::mark::{Kind, Mark, Position};
use crate::KeyRing;

#[derive(Debug, PartialEq, Eq)]
pub struct Problem(pub String);

struct Chain {
    cut: Position,
    head: Position,
    /// Where the chain once ended, by a checkpoint that was kept elsewhere.
    witnessed: Option<Position>,
    seen: Option<Position>,
}

fn read(kind: Kind, keys: &KeyRing, chain: &str, mark: &[u8]) -> Result<Position, Problem> {
    let name = if let Kind::Head = kind { "head" } else { "checkpoint" };
    match kind.read(keys, chain, mark) {
        Some((place, true)) => Ok(place),
        _ => Err(Problem(format!(
            "the {name} of chain {chain} was altered, or its key is not in the key ring"
        ))),
    }
}

fn rolled_back(chain: &str, seq: u64) -> Problem {
    Problem(format!(
        "chain {chain} had reached entry {seq} and now ends before it: it was emptied or restored"
    ))
}

#[derive(Default)]
pub struct Verifier {
    chains: BTreeMap<String, Chain>,
    count: u64,
}

impl Verifier {
    /// Declares a chain, with the head and checkpoint that its store holds.
    pub fn expect(
        &mut self,
        keys: &KeyRing,
        chain: &str,
        head: &[u8],
        checkpoint: Option<&[u8]>,
    ) -> Result<(), Problem> {
        let cut = checkpoint.map_or(Ok(Position::START), |mark| read(Kind::Checkpoint, keys, chain, mark))?;
        let head = read(Kind::Head, keys, chain, head)?;
        self.chains.insert(chain.into(), Chain { cut, head, witnessed: None, seen: None });
        Ok(())
    }

    /// Requires a declared chain to pass through a head that it had earlier.
    pub fn witness(&mut self, keys: &KeyRing, name: &str, head: &[u8]) -> Result<(), Problem> {
        let then = read(Kind::Head, keys, name, head)?;
        match self.chains.get_mut(name).filter(|chain| chain.head.seq >= then.seq) {
            Some(chain) => chain.witnessed = Some(then),
            None => return Err(rolled_back(name, then.seq)),
        }
        Ok(())
    }

    /// Requires a head that was read after the entries to be no earlier than the last of them.
    pub fn check_latest(&self, keys: &KeyRing, name: &str, head: &[u8]) -> Result<(), Problem> {
        let head = read(Kind::Head, keys, name, head)?;
        match self.chains.get(name).and_then(|chain| chain.seen) {
            Some(seen) if seen.seq > head.seq => Err(rolled_back(name, seen.seq)),
            _ => Ok(()),
        }
    }

    /// Takes the next entry. Chains may be interleaved, each in its own order.
    pub fn push(&mut self, keys: &KeyRing, line: &str) -> Result<(), Problem> {
        self.count += 1;
        let malformed =
            || Problem(format!("line {} is malformed: it is not an entry as the gate writes it", self.count));
        let entry = UnverifiedEntry::parse(line).ok_or_else(malformed)?;
        let problem = |cause: &str| Problem(format!("entry {} of chain {}: {cause}", entry.seq, entry.chain));
        entry.check(keys).map_err(|cause| problem(&cause))?;
        let chain =
            self.chains.get_mut(entry.chain).ok_or_else(|| problem("the store has no head for its chain"))?;

        // An export may begin before the place where its store has since been cut.
        let before = Position { seq: entry.seq.saturating_sub(1), mac: entry.prev };
        let expected = chain.seen.unwrap_or(if before.seq < chain.cut.seq { before } else { chain.cut });
        if before.seq != expected.seq {
            return Err(problem(&format!("entry {} should be here", expected.seq + 1)));
        }
        let here = Position { seq: entry.seq, mac: entry.mac };
        if before != expected
            || [chain.cut, chain.head]
                .iter()
                .chain(&chain.witnessed)
                .any(|mark| mark.seq == here.seq && *mark != here)
        {
            return Err(problem("it is from another copy of the chain"));
        }
        if entry.resumed_head().is_some_and(|head| {
            Mark::parse(head).and_then(|head| Kind::Head.read(keys, entry.chain, &head.0))
                != Some((before, true))
        }) {
            return Err(problem("the head before it was altered, or its key is not in the key ring"));
        }
        chain.seen = Some(here);
        Ok(())
    }

    pub fn finish(&self) -> Result<(), Problem> {
        self.chains.iter().try_for_each(|(name, chain)| {
            let (last, head) = (chain.seen.unwrap_or(chain.cut).seq, chain.head.seq);
            if last >= head {
                return Ok(());
            }
            Err(Problem(format!("entries {} to {head} of chain {name} are missing", last + 1)))
        })
    }
}
