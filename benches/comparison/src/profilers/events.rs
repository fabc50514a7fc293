//! The peers that keep an event for each section.

use fastrace::local::{LocalCollector, LocalSpan};
use puffin::{GlobalFrameView, GlobalProfiler};

use super::{Lines, Profiler, add};
use crate::work::{Work, four_lines};

pub struct Firestorm(Lines);

impl Profiler for Firestorm {
    fn start() -> Self {
        Self(Lines::default())
    }

    fn batch<W: Work>(&mut self) -> u64 {
        macro_rules! section {
            ($id:ident, $label:literal, $line:expr) => {{
                firestorm::profile_section!($id);
                $line
            }};
        }
        four_lines!(W, section)
    }

    fn drain(&mut self) {
        use firestorm_core::{EventData, Start};
        firestorm_core::EVENTS.with(|events| {
            // SAFETY: the list is this thread's, and no section is open to change it.
            let events = unsafe { &*events.get() };
            for pair in events.chunks_exact(2) {
                if let EventData::Start(Start::Section { name }) = pair[0].data {
                    add(&mut self.0, name, 1.0, (pair[1].time - pair[0].time) as f64);
                }
            }
        });
        firestorm::clear();
    }

    fn finish(self, _: u64) -> Option<Lines> {
        Some(self.0)
    }
}

pub struct Puffin(Lines, GlobalFrameView);

impl Profiler for Puffin {
    fn start() -> Self {
        puffin::set_scopes_on(true);
        let view = GlobalFrameView::default();
        view.lock().set_max_recent(1);
        view.lock().set_max_slow(1);
        Self(Lines::default(), view)
    }

    fn batch<W: Work>(&mut self) -> u64 {
        macro_rules! section {
            ($id:ident, $label:literal, $line:expr) => {{
                puffin::profile_scope!($label);
                $line
            }};
        }
        // It takes a lock whenever its outermost scope ends.
        puffin::profile_scope!("batch");
        four_lines!(W, section)
    }

    fn drain(&mut self) {
        GlobalProfiler::lock().new_frame();
        let view = self.1.lock();
        let frame = view.latest_frame().unwrap().unpacked().ok().unwrap();
        for stream in frame.thread_streams.values().map(|thread| &thread.stream) {
            for batch in puffin::Reader::from_start(stream).map(Result::unwrap) {
                for scope in puffin::Reader::with_offset(stream, batch.child_begin_position)
                    .unwrap()
                    .map(Result::unwrap)
                {
                    let label = view.scope_collection().fetch_by_id(&scope.id).unwrap().name();
                    add(&mut self.0, label, 1.0, scope.record.duration_ns as f64);
                }
            }
        }
    }

    fn finish(self, _: u64) -> Option<Lines> {
        Some(self.0)
    }
}

pub struct Fastrace(Lines, Option<LocalCollector>);

impl Profiler for Fastrace {
    fn start() -> Self {
        Self(Lines::default(), Some(LocalCollector::start()))
    }

    fn batch<W: Work>(&mut self) -> u64 {
        macro_rules! section {
            ($id:ident, $label:literal, $line:expr) => {{
                let _span = LocalSpan::enter_with_local_parent($label);
                $line
            }};
        }
        four_lines!(W, section)
    }

    fn drain(&mut self) {
        let spans = self.1.take().unwrap().collect();
        for span in spans.to_span_records(fastrace::collector::SpanContext::random()) {
            add(&mut self.0, &span.name, 1.0, span.duration_ns as f64);
        }
        self.1 = Some(LocalCollector::start());
    }

    fn finish(self, _: u64) -> Option<Lines> {
        Some(self.0)
    }
}
