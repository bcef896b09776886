//! A checkpoint: the marks of a store's chains, as one line of text to keep elsewhere.

use super::mark::Mark;
use crate::protocol::{Bytes, Chain};
use crate::{Code, Error};

const LABEL: &str = "cgc1";

pub fn to_text(chains: &[Chain]) -> String {
    let mut text = String::from(LABEL);
    for Chain { name, head, cut } in chains {
        text.extend([",", name]);
        for Bytes(mark) in [head].into_iter().chain(cut) {
            text.extend([".", &const_hex::encode(mark)]);
        }
    }
    text
}

fn parse_chain(text: &str) -> Option<Chain> {
    let mark = |hex| Mark::parse(hex).map(|mark| Bytes(mark.0.into()));
    let (name, marks) = text.split_once('.')?;
    let (head, cut) = match marks.split_once('.') {
        Some((head, cut)) => (head, Some(mark(cut)?)),
        None => (marks, None),
    };
    Some(Chain { name: name.into(), head: mark(head)?, cut })
}

pub fn parse(text: &str) -> Result<Vec<Chain>, Error> {
    let mut parts = text.trim_start_matches('\u{feff}').trim().split(',');
    let chains = parts.next().filter(|label| *label == LABEL).and_then(|_| parts.map(parse_chain).collect());
    chains.ok_or_else(|| Error::new(Code::InvalidOption, "this is not a checkpoint, or it is cut short"))
}
