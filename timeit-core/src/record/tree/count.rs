//! The counters of a row. Summing, subtracting, forking and saving all follow from this one list.

use timeit_profile::Metric;

/// What a counter needs, without which it is not measured.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    /// It counts ticks, which a snapshot turns into nanoseconds.
    Clock,
    CpuClock,
    Scheduler,
    Allocator,
    Nothing,
}

macro_rules! counts {
    ($($(#[$meta:meta])* $name:ident needs $need:ident $(as $metric:ident)?,)*) => {
        /// A figure of one row that only grows, without those of the rows below it.
        #[derive(Clone, Copy)]
        pub enum Count {
            $($(#[$meta])* $name,)*
        }

        impl Count {
            pub const ALL: [Self; [$(Self::$name),*].len()] = [$(Self::$name),*];

            pub fn need(self) -> Need {
                [$(Need::$need),*][self as usize]
            }

            /// What it is in a profile, unless a snapshot has a use of its own for it.
            pub fn metric(self) -> Option<Metric> {
                [$(None$(.or(Some(Metric::$metric)))?),*][self as usize]
            }
        }
    };
}

counts! {
    Allocs needs Allocator as Allocs,
    AllocBytes needs Allocator as AllocBytes,
    Frees needs Allocator as Frees,
    FreedBytes needs Allocator as FreedBytes,
    Temporaries needs Allocator as Temporaries,
    Reallocs needs Allocator as Reallocs,
    Ticks needs Clock as Time,
    /// All time off the processor. A snapshot takes the preempted part out of it.
    BlockedNanos needs CpuClock as Blocked,
    PreemptedNanos needs Scheduler as Preempted,
    /// Beats of the heartbeat that fell on the row.
    Beats needs Nothing as Samples,
    /// Runs that were timed exactly.
    Readings needs Nothing,
    /// Calls that a loop counted while it ran without probes.
    FusedCalls needs Nothing,
    /// Time suspended at an `.await`.
    Wait needs Clock,
}
