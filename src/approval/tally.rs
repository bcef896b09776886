//! A count of things that stop counting as time passes: a tool's allowed calls, or a scope's pending requests.

use crate::fields::{FieldReader, FieldWriter};

const MINUTE: u64 = 60_000;

/// For each minute, its latest time and its count. So the row stays small at any cap, and a thing may be
/// counted for up to a minute too long but never too briefly.
#[derive(Default)]
pub struct Tally(Vec<(u64, u64)>);

impl Tally {
    /// Keeps only what is dated later than `after`.
    pub fn decode(mut fields: FieldReader<'_>, after: u64) -> Option<Self> {
        let mut minutes = Vec::new();
        while !fields.0.is_empty() {
            minutes.push((fields.number()?, fields.number()?));
        }
        minutes.retain(|(last, count)| *last > after && *count > 0);
        Some(Self(minutes))
    }

    pub fn encode(&self, out: &mut FieldWriter<'_>) {
        for (last, count) in &self.0 {
            out.number(*last).number(*count);
        }
    }

    pub fn total(&self) -> u64 {
        self.0.iter().fold(0, |sum, (_, count)| sum.saturating_add(*count))
    }

    pub fn latest(&self) -> Option<u64> {
        self.0.iter().map(|(last, _)| *last).max()
    }

    fn minute(&mut self, at: u64) -> Option<&mut (u64, u64)> {
        self.0.iter_mut().find(|(last, _)| last / MINUTE == at / MINUTE)
    }

    pub fn add(&mut self, at: u64) {
        match self.minute(at) {
            Some((last, count)) => {
                *last = at.max(*last);
                *count += 1;
            }
            None => self.0.push((at, 1)),
        }
    }

    pub fn remove(&mut self, at: u64) {
        if let Some((_, count)) = self.minute(at) {
            *count = count.saturating_sub(1);
        }
    }

    /// Dates at `to` whatever is dated after `latest`, and says whether anything was.
    pub fn redate(&mut self, latest: u64, to: u64) -> bool {
        let misdated: u64 = self.0.extract_if(.., |(last, _)| *last > latest).map(|(_, count)| count).sum();
        if misdated > 0 {
            self.0.push((to, misdated));
        }
        misdated > 0
    }

    pub fn drop_after(&mut self, latest: u64) {
        self.0.retain(|(last, _)| *last <= latest);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thing_counts_until_its_minute_has_passed() {
        let mut tally = Tally::default();
        for at in [1, 2, MINUTE, 9 * MINUTE] {
            tally.add(at);
        }
        assert!(tally.redate(2 * MINUTE, MINUTE + 1));
        let mut bytes = Vec::new();
        tally.encode(&mut FieldWriter(&mut bytes));
        let total_after = |time| Tally::decode(FieldReader(&bytes), time).unwrap().total();
        assert_eq!([0, 1, 2, MINUTE, MINUTE + 1].map(total_after), [4, 4, 2, 1, 0]);
    }
}
