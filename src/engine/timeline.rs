//! The time that deleting goes by. It lags behind any jump of a clock, until the jump has proved true.
//!
//! Nothing can tell a clock that is a year ahead from a store that lay unused for a year, except what happens next.
//! So the largest step between two readings is doubted, and subtracted. The doubt ends once the clock has gone on for
//! a twenty-fourth of that step and no gate has read an earlier time.

use crate::policy::HOUR;

const DOUBT_LASTS_FRACTION: u64 = 24;
/// A longer step is never taken as proof that time has passed, so two wrong clocks cannot vouch for each other.
const LONGEST_PAUSE: u64 = 30 * 24 * HOUR;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timeline {
    /// The latest reading of any gate.
    pub last: u64,
    /// How much of it is not believed yet.
    pub doubt: u64,
    /// The reading at which the doubt arose, or was last confirmed by an earlier reading.
    pub since: u64,
}

impl Timeline {
    pub fn starting_at(last: u64) -> Self {
        Self { last, doubt: 0, since: last }
    }

    /// Takes a reading. Every gate that is in use gives one about every `interval`.
    pub fn read(&mut self, now: u64, interval: u64) {
        let step = now.abs_diff(self.last);
        if now < self.last {
            self.doubt = self.doubt.saturating_sub(step);
            self.since = now;
        } else if step > LONGEST_PAUSE {
            self.doubt += step;
            self.since = now;
        } else {
            let has_held =
                now.saturating_sub(self.since) >= (self.doubt / DOUBT_LASTS_FRACTION).max(2 * interval);
            if has_held || step > self.doubt {
                self.doubt = step;
                self.since = now;
            }
        }
        self.last = now;
    }

    /// Whatever was due by this time may be deleted.
    pub fn horizon(&self) -> u64 {
        self.last.saturating_sub(self.doubt)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: u64 = 1_800_000_000_000;
    const YEAR: u64 = 365 * 24 * HOUR;

    /// The horizon after each of these readings, all counted from the start.
    fn horizons(readings: impl IntoIterator<Item = u64>) -> Vec<u64> {
        let mut timeline = Timeline::starting_at(START);
        let read = |reading| {
            timeline.read(START + reading, HOUR);
            timeline.horizon() - START
        };
        readings.into_iter().map(read).collect()
    }

    #[test]
    fn a_steady_clock_is_one_reading_behind() {
        assert_eq!(horizons((1..=4).map(|hours| hours * HOUR)), [0, HOUR, 2 * HOUR, 3 * HOUR]);
    }

    #[test]
    fn a_wrong_clock_alone_moves_the_horizon_at_the_true_pace_for_two_weeks() {
        let hours = 0..14 * 24;
        assert_eq!(
            horizons(hours.clone().map(|hour| YEAR + hour * HOUR)),
            Vec::from_iter(hours.map(|hour| hour * HOUR))
        );
    }

    #[test]
    fn a_wrong_clock_among_right_ones_is_never_believed() {
        let readings = (1..2000).flat_map(|hour| [hour * HOUR, hour * HOUR + YEAR, hour * HOUR + 2 * YEAR]);
        for (index, horizon) in horizons(readings).into_iter().enumerate() {
            assert!(horizon <= (index as u64 / 3 + 1) * HOUR);
        }
    }

    #[test]
    fn a_real_pause_is_believed_soon_after() {
        assert_eq!(horizons([48, 49, 50].map(|hours| hours * HOUR)), [0, HOUR, 49 * HOUR]);
    }

    #[test]
    fn the_doubt_ends_with_the_correction() {
        assert_eq!(horizons([YEAR, HOUR, 2 * HOUR, 3 * HOUR]), [0, 0, HOUR, 2 * HOUR]);
    }
}
