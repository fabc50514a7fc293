//! `--from` and `--to`, which choose a part of the run.

use std::borrow::Cow;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use timeit_profile::settings::duration;
use timeit_profile::{Profile, header_of, units, window};

#[derive(clap::Args, Clone, Copy)]
pub struct Window {
    /// Leave out the run before this time since its start, such as 5s, 800ms or 2m
    #[arg(long, value_name = "TIME", value_parser = time)]
    from: Option<Duration>,
    /// Leave out the run after this time since its start
    #[arg(long, value_name = "TIME", value_parser = time)]
    to: Option<Duration>,
}

/// Only 0 needs no unit.
pub fn time(text: &str) -> Result<Duration> {
    let time = if text.trim() == "0" { Some(Duration::ZERO) } else { duration(text) };
    time.context("give a number with ms, s, m or h, such as 5s")
}

impl Window {
    pub const WHOLE: Self = Self { from: None, to: None };

    pub fn is_whole(self) -> bool {
        self.from.is_none() && self.to.is_none()
    }

    /// Refuses what is wrong for any profile, so that no run is wasted on it.
    pub fn check(self) -> Result<()> {
        let (from, to) = (self.from.unwrap_or_default(), self.to.unwrap_or(Duration::MAX));
        let [start, end] = [from, to].map(|time| units::time(time.as_nanos() as f64));
        ensure!(from < to, "the window must end after it starts, but is from {start} to {end}");
        Ok(())
    }

    pub fn apply(self, profile: &Profile) -> Result<Cow<'_, Profile>> {
        self.check()?;
        let [from, to] =
            [self.from, self.to].map(|time| Some(time?.as_nanos().try_into().unwrap_or(u64::MAX)));
        Ok(if self.is_whole() { Cow::Borrowed(profile) } else { Cow::Owned(window(profile, from, to)?) })
    }

    /// For a profile that is no longer needed whole.
    pub fn cut(self, profile: Profile) -> Result<Profile> {
        Ok(if self.is_whole() { profile } else { self.apply(&profile)?.into_owned() })
    }
}

/// For a comparison in which a side is a window.
pub fn remark(sides: [&Profile; 2]) -> Option<String> {
    let bounds = sides.map(|side| header_of(side).bounds());
    let [old, new] = bounds.each_ref().map(|bounds| bounds.as_deref().unwrap_or("whole"));
    bounds.iter().any(Option::is_some).then(|| format!("The old run is taken {old}, and the new one {new}."))
}
