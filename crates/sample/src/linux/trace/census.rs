//! How many threads could run at a tick, from which samples get their share of the wall time.

#[derive(Clone, Copy, Default)]
pub struct Census {
    pub runnable: u32,
    /// The time since the tick before, for which this one stands.
    pub length_ns: u64,
    /// The lengths of all ticks so far at which no thread could run.
    pub quiet_ns: u64,
    at_ns: u64,
}

impl Census {
    pub fn next(self, at_ns: u64, runnable: u32) -> Self {
        let length_ns = at_ns.saturating_sub(self.at_ns);
        Self {
            runnable,
            length_ns,
            quiet_ns: self.quiet_ns + if runnable == 0 { length_ns } else { 0 },
            at_ns,
        }
    }

    /// The clock of quiet time before this tick.
    pub fn quiet_before_ns(self) -> u64 {
        self.quiet_ns - if self.runnable == 0 { self.length_ns } else { 0 }
    }
}
