//! The guard of a labelled section, and the sites of labels.

use std::marker::PhantomData;
use std::panic::Location;
use std::time::Duration;

use crate::record::runtime::started;
use crate::record::sys::{Handle, ON};
use crate::record::thread::{Mode, Record, SectionKey, active, own_records};
use crate::record::tree::{Label, Site, Usage};

/// An open section, with the serial number of its record, or else zero. It ends when this is dropped.
pub struct Scope(u64, SectionKey, PhantomData<*const ToSpanAnAwaitUseTimedInstead>);

/// The compiler names this type when a guard keeps a future from being `Send`.
enum ToSpanAnAwaitUseTimedInstead {}

impl Scope {
    const NONE: Self = Self(0, SectionKey::NONE, PhantomData);

    /// Opens nothing if there is no site.
    #[inline]
    pub fn open(site: Option<&'static Site>) -> Self {
        site.filter(|_| ON).map_or(Self::NONE, open)
    }
}

impl Drop for Scope {
    #[inline]
    fn drop(&mut self) {
        if ON && self.0 != 0 {
            close(self.0, self.1);
        }
    }
}

fn open(site: &'static Site) -> Scope {
    let record = active();
    match record.try_quick_open(site) {
        Some(key) => Scope(record.identity.serial, key, PhantomData),
        None => open_in_full(site),
    }
}

#[inline(never)]
fn open_in_full(site: &'static Site) -> Scope {
    let record = started(|| site.load());
    record.open_section(site).map_or(Scope::NONE, |key| Scope(record.identity.serial, key, PhantomData))
}

fn close(serial: u64, key: SectionKey) {
    let record = active();
    if record.identity.serial != serial || record.try_quick_close(key).is_none() {
        close_in_full(serial, key);
    }
}

#[inline(never)]
fn close_in_full(serial: u64, key: SectionKey) {
    let is_its = |record: &Handle<Record>| record.identity.serial == serial;
    if let Some(record) = Some(active()).filter(is_its).or_else(|| own_records().find(is_its)) {
        record.close_section(key);
    }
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
    match record.mode {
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
