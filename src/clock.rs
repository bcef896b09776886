//! Deadlines that stay passed when the host's clock steps back.
//!
//! Holding time at its highest reading would be simpler, but after one wrong jump forward nothing
//! would expire until the real time caught up.

/// How far an approver's clock may be ahead of ours, in milliseconds.
const SKEW: u64 = 5_000;

/// A reading, and which run of which clock gave it.
#[derive(Clone, Copy)]
pub struct Stamp {
    pub at: u64,
    /// Random for each clock; goes up by one each time that the clock steps back.
    pub era: u64,
}

pub struct Clock {
    now: Stamp,
    first_era: u64,
    /// The highest reading before any step back.
    peak: u64,
    /// The reading just after the last step back.
    landed: u64,
}

impl Clock {
    pub fn new(random: u32) -> Self {
        let era = random.into();
        Self { now: Stamp { at: 0, era }, first_era: era, peak: 0, landed: 0 }
    }

    pub fn read(&mut self, at: u64) {
        if at < self.now.at {
            self.peak = self.peak.max(self.now.at);
            self.landed = at;
            self.now.era += 1;
        }
        self.now.at = at;
    }

    pub fn now(&self) -> Stamp {
        self.now
    }

    /// Whether a deadline that was set at `set` has been reached, now or before a step back.
    pub fn reached(&self, deadline: u64, set: Stamp) -> bool {
        let set_before_step = (self.first_era..self.now.era).contains(&set.era) || set.at < self.landed;
        deadline <= self.now.at || (set_before_step && deadline <= self.peak)
    }

    /// An approval from the future would outlive its lifetime.
    pub fn is_future(&self, stamp: Stamp) -> bool {
        stamp.at > self.now.at + SKEW
    }
}
