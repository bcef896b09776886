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
    seen: Option<Position>,
}

#[derive(Default)]
pub struct Verifier {
    chains: BTreeMap<String, Chain>,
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
        let read = |kind: Kind, name: &str, mark: &[u8]| match kind.read(keys, chain, mark) {
            Some((place, true)) => Ok(place),
            _ => Err(Problem(format!(
                "the {name} of chain {chain} was altered, or its key is not in the key ring"
            ))),
        };
        let cut =
            checkpoint.map_or(Ok(Position::START), |mark| read(Kind::Checkpoint, "checkpoint", mark))?;
        self.chains.insert(chain.into(), Chain { cut, head: read(Kind::Head, "head", head)?, seen: None });
        Ok(())
    }

    /// Takes the next entry. Chains may be interleaved, each in its own order.
    pub fn push(&mut self, keys: &KeyRing, line: &str) -> Result<(), Problem> {
        let entry = UnverifiedEntry::parse(line).ok_or_else(|| Problem("an entry is malformed".into()))?;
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
            || [chain.cut, chain.head].iter().any(|mark| mark.seq == here.seq && *mark != here)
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
