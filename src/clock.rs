//! Deadlines that stay passed when the host's clock steps back.
//!
//! Holding time at its highest reading would be simpler, but after one wrong jump forward nothing
//! would expire until the real time caught up.

/// How far an approver's clock may be ahead of ours, in milliseconds.
const SKEW: u64 = 5_000;
const MOST_STEPS: usize = 32;

/// A reading, and which run of which clock gave it.
#[derive(Clone, Copy)]
pub struct Stamp {
    pub at: u64,
    /// It is random for each clock, and goes up by one each time that the clock steps back.
    pub era: u64,
}

/// One time that the clock went back.
struct StepBack {
    /// The era that it ended.
    era: u64,
    from: u64,
    to: u64,
}

pub struct Clock {
    now: Stamp,
    first_era: u64,
    steps: Vec<StepBack>,
}

impl Clock {
    pub fn new(random: u32) -> Self {
        let era = random.into();
        Self { now: Stamp { at: 0, era }, first_era: era, steps: Vec::new() }
    }

    pub fn read(&mut self, at: u64) {
        if at < self.now.at {
            let step = StepBack { era: self.now.era, from: self.now.at, to: at };
            // A step that went higher and landed later covers every deadline that an earlier one did.
            self.steps.retain(|earlier| earlier.from > step.from || earlier.to > step.to);
            if self.steps.len() == MOST_STEPS {
                self.steps.remove(0);
            }
            self.steps.push(step);
            self.now.era += 1;
        }
        self.now.at = at;
    }

    pub fn now(&self) -> Stamp {
        self.now
    }

    /// Whether a deadline that was set at `set` has been reached, now or before a step back that came after `set`.
    pub fn reached(&self, deadline: u64, set: Stamp) -> bool {
        let is_ours = (self.first_era..=self.now.era).contains(&set.era);
        let came_after = |step: &StepBack| if is_ours { set.era <= step.era } else { set.at < step.to };
        deadline <= self.now.at || self.steps.iter().any(|step| deadline <= step.from && came_after(step))
    }

    /// An approval from the future would outlive its lifetime.
    pub fn is_future(&self, stamp: Stamp) -> bool {
        stamp.at > self.now.at + SKEW
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_back_expires_only_what_was_set_before_it() {
        let mut clock = Clock::new(7);
        clock.read(100);
        let before = clock.now();
        clock.read(30_000);
        clock.read(101);
        clock.read(5_000);
        let after = clock.now();
        clock.read(4_999);
        assert!(clock.reached(6_000, before));
        assert!(!clock.reached(6_000, after));
        assert!(!clock.reached(6_000, Stamp { at: 4_000, era: 1_000 }));
    }
}
