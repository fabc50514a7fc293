//! What the processor's time went on, as the library functions below each line show it.

use std::collections::HashMap;

use super::waits::held_up_ns;
use crate::data::{
    Kind, LineKey, Metric, Profile, SMALL_READ, SMALL_WRITE, START_AND_EXIT, UNSAMPLED, fraction, plain_name,
};

/// What a row is busy with. A function does its caller's work, unless its own comes later in this list: a copy
/// inside `realloc` is the allocator's, and a `write` inside `writeln!` is a system call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Work {
    #[default]
    Own,
    /// Going through a list for an item.
    Searching,
    Copying,
    /// Moving the rest of a vector, to insert or remove an item.
    Shifting,
    Formatting,
    Hashing,
    DefaultHasher,
    SystemCall,
    SmallReads,
    SmallWrites,
    /// Small writes by a buffer.
    Flushing,
    /// Spinning on a lock, or going to sleep on it.
    Contending,
    Allocator,
}

impl Work {
    const COUNT: usize = Self::Allocator as usize + 1;

    /// Its part in the division of the processor's time.
    pub fn cause(self) -> &'static str {
        match self {
            Self::Own | Self::Searching => "own code",
            Self::Copying | Self::Shifting => "copying",
            Self::Formatting => "formatting",
            Self::Hashing | Self::DefaultHasher => "hashing",
            Self::SystemCall | Self::SmallReads | Self::SmallWrites | Self::Flushing => "system calls",
            Self::Contending => "contended locks",
            Self::Allocator => "allocator",
        }
    }

    /// What a function does by its name alone. `name` is a [`function_name`].
    fn of(name: &str) -> Self {
        let (is_in, last) =
            (|paths: &[&str]| paths.iter().any(|path| name.starts_with(path)), last_part(name));
        let is_c = |names: &str| names.split_ascii_whitespace().any(|known| known == name);
        match last {
            _ if name == SMALL_READ => Self::SmallReads,
            _ if name == SMALL_WRITE => Self::SmallWrites,
            _ if is_in(ALLOCATORS) || is_c(C_ALLOCATOR) || last.starts_with("__rdl_") => Self::Allocator,
            "__rust_alloc" | "__rust_alloc_zeroed" | "__rust_realloc" | "__rust_dealloc" => Self::Allocator,
            "finish_grow" | "grow_one" | "grow_amortized" if is_in(&["alloc::raw_vec::"]) => Self::Allocator,
            "lock_contended" | "read_contended" | "write_contended" if is_in(&["std::"]) => Self::Contending,
            _ if is_in(&["parking_lot::raw_"]) && last.ends_with("_slow") => Self::Contending,
            _ if is_in(SYSTEM) || is_c(C_SYSTEM) => Self::SystemCall,
            _ if is_in(&["core::hash::sip::", "std::hash::random::"]) => Self::DefaultHasher,
            _ if is_in(HASHERS) => Self::Hashing,
            _ if is_in(&["core::fmt::", "alloc::fmt::"]) || matches!(last, "fmt" | "write_fmt") => {
                Self::Formatting
            }
            "insert" | "remove" | "insert_mut" if is_in(&["alloc::vec::Vec::", "alloc::string::"]) => {
                Self::Shifting
            }
            "clone" | "clone_from" if is_in(&["alloc::sync::", "alloc::rc::", "core::clone::impls"]) => {
                Self::Own
            }
            "clone" | "clone_from" | "to_vec" | "to_owned" | "copy_from_slice" | "extend_from_slice" => {
                Self::Copying
            }
            _ if is_in(&["memcpy", "memmove"]) => Self::Copying,
            "contains" if is_in(&["core::slice::", "alloc::collections::vec_deque::"]) => Self::Searching,
            "find" | "rfind" | "find_map" | "position" | "rposition" | "any" if is_in(ITERATORS) => {
                Self::Searching
            }
            "count" | "next" if is_in(&["core::iter::adapters::filter::"]) => Self::Searching,
            _ => Self::Own,
        }
    }
}

// How the paths of functions begin, and the whole names of C's.
const ALLOCATORS: &[&str] = &["alloc::alloc::", "std::alloc::", "std::sys::alloc::", "mi_", "rjem_", "je_"];
const C_ALLOCATOR: &str = "malloc calloc realloc free cfree posix_memalign aligned_alloc int_malloc int_free";
const SYSTEM: &[&str] =
    &["std::sys::fd::", "std::sys::fs::", "std::sys::net::", "std::sys::process::", "rustix::backend::"];
const C_SYSTEM: &str = "syscall read write readv writev pread pwrite send sendto sendmsg recv recvfrom recvmsg open openat \
                        close stat fstat statx lseek mmap munmap madvise ioctl fcntl poll epoll_wait epoll_ctl accept4 \
                        connect fsync sched_yield nanosleep clock_nanosleep pthread_create";
const HASHERS: &[&str] = &[
    "core::hash::",
    "hashbrown::map::make_hash",
    "ahash::",
    "foldhash::",
    "fnv::",
    "fxhash::",
    "rustc_hash::",
];
const ITERATORS: &[&str] = &["core::iter::", "core::slice::iter::", "alloc::collections::"];
/// No buffer helps where the calls are messages, or read whole small files.
const NO_STREAMS: &[&str] =
    &["::udp::", "::datagram::", "mio::", "read_to_end", "read_to_string", "std::fs::read", "std::fs::write"];

/// Whether the line's time has a part in the division of the processor's time.
pub(super) fn has_known_causes(line: LineKey<'_>) -> bool {
    ![UNSAMPLED, START_AND_EXIT].contains(&line.0)
}

fn last_part(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name)
}

/// A Rust function's plain path, or a C function's name without the C library's prefixes: `__libc_write` is `write`.
pub(super) fn function_name(text: &str) -> String {
    let name = plain_name(text).replace("std::thread::functions::", "std::thread::");
    if name.contains("::") || name.starts_with('[') || name.starts_with("__r") && !name.starts_with("__re") {
        return name;
    }
    let bare = name.trim_start_matches("__GI_").trim_start_matches('_').trim_start_matches("libc_");
    // The copying functions have a version for each kind of processor.
    let bare = ["memcpy", "memmove"].into_iter().find(|copy| bare.starts_with(copy)).unwrap_or(bare);
    let is_known = |name: &&str| Work::of(name) != Work::Own;
    [bare, bare.trim_end_matches("64")].into_iter().find(is_known).unwrap_or(&name).into()
}

/// What the library functions from a line down to a row have shown.
#[derive(Clone, Copy, Default)]
struct Path {
    work: Work,
    stream: Stream,
    /// It is inside `format!`, whose string nobody can reserve room in.
    is_in_format: bool,
    /// It is inside a dependency, whose collections are not the user's to change.
    is_in_dependency: bool,
    /// The run waits for I/O, so small transfers on its sockets are likely requests and replies.
    awaits_replies: bool,
    /// The function is one that calls `memcpy` or `memmove`.
    is_raw_copy: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stream {
    #[default]
    Bare,
    /// Standard output has a buffer of its own, which it flushes at each line.
    Standard,
    Buffered,
    None,
}

impl Path {
    /// The compiler calls `memcpy` from the line itself, to move a large value.
    const OF_A_LINE: Self = Self {
        work: Work::Own,
        stream: Stream::Bare,
        is_in_format: false,
        is_in_dependency: false,
        awaits_replies: false,
        is_raw_copy: true,
    };

    fn down_to(self, name: &str, own: Work) -> Self {
        let is_in = |paths: &[&str]| paths.iter().any(|path| name.starts_with(path));
        let stream = match self.stream {
            _ if NO_STREAMS.iter().any(|part| name.contains(part)) => Stream::None,
            _ if self.awaits_replies && name.contains("::net::") => Stream::None,
            Stream::Bare if is_in(&["std::io::stdio::"]) => Stream::Standard,
            Stream::Bare if is_in(&["std::io::buffered::"]) => Stream::Buffered,
            stream => stream,
        };
        let own = match (own, stream) {
            (Work::SmallWrites, Stream::Buffered) => Work::Flushing,
            (Work::SmallReads | Work::SmallWrites, Stream::Buffered | Stream::None) => Work::SystemCall,
            (Work::Searching | Work::Shifting, _) if self.is_in_dependency => Work::Own,
            (Work::DefaultHasher, _) if self.is_in_dependency => Work::Hashing,
            // The C library's copying functions have no names unless its debug info is installed.
            _ if self.is_raw_copy && is_in(&["[libc."]) => Work::Copying,
            _ => own,
        };
        let is_std = is_in(&["core::", "alloc::", "std::", "hashbrown::"]);
        // An `impl` for a type parameter or a reference has no crate in its path.
        let is_dependency = !is_std && name.starts_with(char::is_lowercase) && name.matches("::").count() > 1;
        Self {
            work: self.work.max(own),
            stream,
            is_in_format: self.is_in_format || is_in(&["alloc::fmt::format"]),
            is_in_dependency: self.is_in_dependency || is_dependency && self.work.max(own) != Work::Allocator,
            is_raw_copy: is_in(&["core::ptr::", "core::intrinsics::", "core::mem::"])
                && last_part(name) != "write_bytes"
                && !name.contains("drop"),
            ..self
        }
    }
}

/// What one line, or the whole program, spent on each kind of work.
#[derive(Default)]
pub(super) struct Spent {
    /// Parts of the active time.
    nanos: [u64; Work::COUNT],
    pub allocs_in_format: u64,
    pub allocs_in_dependency: u64,
    /// The reallocations of collections that the line itself fills.
    pub own_reallocs: u64,
}

impl Spent {
    pub fn on(&self, work: Work) -> u64 {
        self.nanos[work as usize]
    }

    /// Only a sample inside a system call shows its size. Where many show a small one, the time around the calls
    /// is theirs too.
    fn add_surroundings(&mut self) {
        let small = [Work::SmallReads, Work::SmallWrites, Work::Flushing]
            .into_iter()
            .max_by_key(|&work| self.on(work));
        if let Some(small) = small.filter(|&small| self.on(small) > self.on(Work::SystemCall) / 4) {
            let around = std::mem::take(&mut self.nanos[Work::SystemCall as usize]);
            self.nanos[small as usize] = self.on(small).saturating_add(around);
        }
    }
}

#[derive(Default)]
pub(super) struct Causes<'a> {
    /// For each row. It is empty if there are no native rows, without which nothing is known.
    pub work: Vec<Work>,
    pub lines: HashMap<LineKey<'a>, Spent>,
    /// The times of all lines.
    pub whole: Spent,
    /// The processor's time by cause, the largest part first.
    pub division: Vec<(&'static str, u64)>,
}

impl<'a> Causes<'a> {
    pub fn of(profile: &'a Profile) -> Self {
        let mut causes = Self::default();
        if profile.rows().all(|row| row.kind() != Kind::Native) {
            return causes;
        }
        let (mut names, mut paths) = (HashMap::new(), Vec::<(Path, LineKey<'a>)>::new());
        let awaits_replies = profile.total[Metric::Io] > profile.total[Metric::Cpu] / 10;
        for node in &profile.nodes {
            let (is_native, own) = (node.place.kind == Kind::Native, &node.own.costs);
            let above = node.parent.filter(|_| is_native).map(|parent| paths[parent as usize]);
            let (mut path, line) =
                above.unwrap_or((Path { awaits_replies, ..Path::OF_A_LINE }, node.place.line_key()));
            if is_native {
                let (name, work) = names.entry(node.place_id).or_insert_with(|| {
                    let name = function_name(&node.place.text);
                    let work = Work::of(&name);
                    (name, work)
                });
                path = path.down_to(name, *work);
            }
            paths.push((path, line));
            causes.work.push(path.work);
            let computing = fraction(own[Metric::Cpu], own[Metric::Cpu].saturating_add(held_up_ns(own)));
            let spent = causes.lines.entry(line).or_default();
            let add = |sum: &mut u64, amount: u64| *sum = sum.saturating_add(amount);
            add(&mut spent.nanos[path.work as usize], (own[Metric::Active] as f64 * computing) as u64);
            match (path.is_in_format, path.is_in_dependency) {
                (_, true) => add(&mut spent.allocs_in_dependency, own[Metric::Allocs]),
                (true, _) => add(&mut spent.allocs_in_format, own[Metric::Allocs]),
                _ => add(&mut spent.own_reallocs, own[Metric::Reallocs]),
            }
            if has_known_causes(line) {
                causes.divide(path.work.cause(), own[Metric::Cpu]);
            }
        }
        for spent in causes.lines.values_mut() {
            spent.add_surroundings();
            for (sum, &nanos) in causes.whole.nanos.iter_mut().zip(&spent.nanos) {
                *sum = sum.saturating_add(nanos);
            }
        }
        causes.division.sort_by_key(|&(_, nanos)| std::cmp::Reverse(nanos));
        causes
    }

    fn divide(&mut self, cause: &'static str, nanos: u64) {
        match self.division.iter_mut().find(|part| part.0 == cause) {
            Some(part) => part.1 = part.1.saturating_add(nanos),
            None => self.division.push((cause, nanos)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_functions_from_a_line_down_decide_its_work() {
        let file = "<std::fs::File as std::io::Write>::write";
        let buffer = "<std::io::buffered::bufwriter::BufWriter<W>>::flush_buf";
        for (functions, expected) in [
            (&["std::io::Write::write_fmt", "core::fmt::write"][..], Work::Formatting),
            (&["core::fmt::write", file, "__GI___libc_write", "[libc.so.6]"], Work::SystemCall),
            (&["core::fmt::write", file, "write", SMALL_WRITE], Work::SmallWrites),
            (&["std::io::stdio::_print", buffer, SMALL_WRITE], Work::SmallWrites),
            (&[buffer, file, SMALL_WRITE], Work::Flushing),
            (&["std::fs::read_to_string::<&str>", "read", SMALL_READ], Work::SystemCall),
            (
                &["<alloc::vec::Vec<u8> as core::clone::Clone>::clone", "__rustc::__rdl_alloc", "mmap64"],
                Work::Allocator,
            ),
            (&["realloc", "__memmove_avx_unaligned_erms"], Work::Allocator),
            (&["[libc.so.6]"], Work::Copying),
            (&["core::ptr::write_bytes<u8>", "[libc.so.6]"], Work::Own),
            (&["core::slice::sort::quicksort<u64>", "core::ptr::copy_nonoverlapping<u64>"], Work::Own),
            (
                &["hashbrown::map::make_hash<u64, std::hash::random::RandomState>", "foldhash::fast::mix"],
                Work::Hashing,
            ),
            (&["hashbrown::map::make_hash<u64>", "core::hash::sip::Hasher<S>::finish"], Work::DefaultHasher),
            (&["words::count::distinct", "core::hash::sip::Hasher<S>::finish"], Work::Hashing),
            (&["core::slice::<impl [T]>::contains"], Work::Searching),
            (&["regex::meta::search", "core::slice::<impl [T]>::contains"], Work::Own),
        ] {
            let names = functions.iter().map(|text| function_name(text));
            let path = names.fold(Path::OF_A_LINE, |path, name| path.down_to(&name, Work::of(&name)));
            assert_eq!(path.work, expected, "{functions:?}");
        }
    }
}
