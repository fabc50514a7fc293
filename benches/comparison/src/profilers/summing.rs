//! The peers that keep totals.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use tracing::span::Id;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::registry::Registry;

use super::{Line, Lines, Profiler, add};
use crate::work::{Work, four_lines};

pub struct Hotpath(hotpath::HotpathGuard, tempfile::NamedTempFile);

impl Profiler for Hotpath {
    fn start() -> Self {
        let report = tempfile::NamedTempFile::new().unwrap();
        let builder = hotpath::HotpathGuardBuilder::new("main").format(hotpath::Format::Json);
        Self(builder.output_path(report.path()).build(), report)
    }

    fn batch<W: Work>(&mut self) -> u64 {
        macro_rules! section {
            ($id:ident, $label:literal, $line:expr) => {
                hotpath::measure_block!({ $label }, $line)
            };
        }
        four_lines!(W, section)
    }

    fn finish(self, _: u64) -> Option<Lines> {
        drop(self.0);
        let report: serde_json::Value = serde_json::from_slice(&std::fs::read(self.1.path()).ok()?).ok()?;
        let mut lines = Lines::default();
        for row in report["functions_timing"]["data"].as_array()? {
            let share = row["percent_total"].as_str()?.trim_end_matches('%').parse().ok()?;
            add(&mut lines, row["name"].as_str()?, row["calls"].as_f64()?, share);
        }
        Some(lines)
    }
}

pub struct CoarseProf;

impl Profiler for CoarseProf {
    fn start() -> Self {
        Self
    }

    fn batch<W: Work>(&mut self) -> u64 {
        macro_rules! section {
            ($id:ident, $label:literal, $line:expr) => {{
                coarse_prof::profile!($label);
                $line
            }};
        }
        coarse_prof::profile!("batch");
        four_lines!(W, section)
    }

    /// It prints rates and no counts, so calls follow from the rate of the batches.
    fn finish(self, batches: u64) -> Option<Lines> {
        let mut report = Vec::new();
        coarse_prof::write(&mut report).ok()?;
        let (mut lines, mut seconds) = (Lines::default(), None);
        for row in str::from_utf8(&report).ok()?.lines() {
            let (label, rest) = row.trim().split_once(": ")?;
            let rate: f64 = rest.rsplit_once("@ ")?.1.trim_end_matches("Hz").parse().ok()?;
            let seconds = *seconds.get_or_insert(batches as f64 / rate);
            add(&mut lines, label, rate * seconds, rest.split_once('%')?.0.parse().ok()?);
        }
        Some(lines)
    }
}

/// With the least layer that times spans: it keeps a count and a total.
pub struct Tracing;

static SPAN_TOTALS: [[AtomicU64; 2]; 4] = [const { [const { AtomicU64::new(0) }; 2] }; 4];
thread_local!(static ENTERED: std::cell::Cell<Option<Instant>> = const { std::cell::Cell::new(None) });

impl Layer<Registry> for Tracing {
    fn on_enter(&self, _: &Id, _: Context<'_, Registry>) {
        ENTERED.set(Some(Instant::now()));
    }

    fn on_exit(&self, id: &Id, context: Context<'_, Registry>) {
        let nanos = ENTERED.get().unwrap().elapsed().as_nanos() as u64;
        let [calls, time] =
            &SPAN_TOTALS[usize::from(context.metadata(id).unwrap().name().as_bytes()[0] - b'a')];
        calls.fetch_add(1, Relaxed);
        time.fetch_add(nanos, Relaxed);
    }
}

impl Profiler for Tracing {
    fn start() -> Self {
        tracing::subscriber::set_global_default(Registry::default().with(Self)).unwrap();
        Self
    }

    fn batch<W: Work>(&mut self) -> u64 {
        macro_rules! section {
            ($id:ident, $label:literal, $line:expr) => {
                tracing::info_span!($label).in_scope(|| $line)
            };
        }
        four_lines!(W, section)
    }

    fn finish(self, _: u64) -> Option<Lines> {
        let line = |[calls, time]: &[AtomicU64; 2]| Line {
            calls: calls.load(Relaxed) as f64,
            time: time.load(Relaxed) as f64,
        };
        Some(SPAN_TOTALS.each_ref().map(line))
    }
}
