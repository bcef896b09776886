//! How many allowed calls a tool has made in a scope in the last hour.

use crate::fields::{FieldReader, FieldWriter};
use crate::policy::HOUR;

const MINUTE: u64 = HOUR / 60;

/// For each minute, its last call's time and its number of calls. So the row stays small at any
/// cap, and a call may be counted for up to a minute too long but never too briefly.
#[derive(Default)]
pub struct Quota(Vec<(u64, u64)>);

impl Quota {
    pub fn decode(mut fields: FieldReader<'_>, now: u64) -> Option<Self> {
        let mut minutes = Vec::new();
        while !fields.0.is_empty() {
            minutes.push((fields.number()?, fields.number()?));
        }
        minutes.retain(|(last, _)| last + HOUR > now);
        Some(Self(minutes))
    }

    pub fn encode(&self, out: &mut FieldWriter<'_>) {
        for (last, calls) in &self.0 {
            out.number(*last).number(*calls);
        }
    }

    pub fn used(&self) -> u64 {
        self.0.iter().fold(0, |sum, (_, calls)| sum.saturating_add(*calls))
    }

    pub fn count(&mut self, now: u64) {
        match self.0.iter_mut().find(|(last, _)| last / MINUTE == now / MINUTE) {
            Some((last, calls)) => (*last, *calls) = (now.max(*last), *calls + 1),
            None => self.0.push((now, 1)),
        }
    }
}
