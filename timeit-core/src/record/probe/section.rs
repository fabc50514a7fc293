//! The guard of a labelled section, and the sites of labels.

use std::marker::PhantomData;
use std::panic::Location;
use std::time::Duration;

use crate::record::runtime::started;
use crate::record::sys::ON;
use crate::record::thread::{Mode, SectionKey, active, own_records};
use crate::record::tree::{Label, Site, Usage};

/// An open section, with the serial number of its record. It ends when this is dropped.
pub struct Scope(Option<(u64, SectionKey)>, PhantomData<*const ToSpanAnAwaitUseTimedInstead>);

/// The compiler names this type when a guard keeps a future from being `Send`.
enum ToSpanAnAwaitUseTimedInstead {}

impl Scope {
    /// Opens nothing if there is no site.
    #[inline]
    pub fn open(site: Option<&'static Site>) -> Self {
        Self(site.filter(|_| ON).and_then(open), PhantomData)
    }
}

impl Drop for Scope {
    #[inline]
    fn drop(&mut self) {
        if ON && let Some((serial, key)) = self.0 {
            close(serial, key);
        }
    }
}

fn open(site: &'static Site) -> Option<(u64, SectionKey)> {
    let record = started(|| site.load());
    Some((record.identity().serial, record.open_section(site)?))
}

fn close(serial: u64, key: SectionKey) {
    let is_its = |record: &&crate::record::thread::Record| record.identity().serial == serial;
    Some(active())
        .filter(is_its)
        .or_else(|| own_records().find(is_its))
        .inspect(|record| record.close_section(key));
}

/// The site of `text` as used at `at`, or `None` if it will not be recorded.
#[inline]
pub fn label(
    text: &str,
    timer: Option<&'static str>,
    at: &'static Location<'static>,
    usage: Usage,
    load: fn(),
) -> Option<&'static Site> {
    let (record, label) = (ON.then(|| started(load))?, Label::new(text, timer, at, usage));
    match record.mode() {
        Mode::Recording | Mode::Measuring => record.label_site(label),
        // A future made here may be polled where it is recorded.
        Mode::Silent if usage == Usage::Future => Label::intern(label),
        _ => None,
    }
}

/// Adds one call that was timed elsewhere to a label under the current row.
pub fn add_measurement(site: &'static Site, time: Duration, bytes: u64) {
    active().add_measurement(site, u64::try_from(time.as_nanos()).unwrap_or(u64::MAX), bytes);
}
