//! The state of a counting process and of each of its threads.

use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32};

use super::arena::{self, Arena, Block};
use super::collections::{Table, mix};
use super::paths::{Context, Node, Paths};
use super::records::{Head, ThreadRecord};
use super::stack::Stack;
use super::{modules, system};

/// Recursion makes ever new stacks, so the table of their hashes starts again at this size.
const MOST_HASHES: usize = 1 << 12;
const BUCKETS: usize = 256;

static HAS_LOOKED: AtomicBool = AtomicBool::new(false);
static HEAD: AtomicPtr<Head> = AtomicPtr::new(ptr::null_mut());
static OWN: AtomicPtr<Own> = AtomicPtr::new(ptr::null_mut());

/// What a process must not share with its parent. All of it is zero in a forked child.
struct Own {
    /// The record of the process's first thread, which no other process has.
    identity: AtomicU32,
    is_original: AtomicBool,
    block: AtomicPtr<Block>,
    /// Lists of every thread there has been, by the tops of their stacks.
    threads: [AtomicPtr<Entry>; BUCKETS],
}

/// A process that a sampler is counting.
pub struct Process {
    pub arena: Arena,
    own: &'static Own,
}

#[repr(C)]
struct Entry {
    record: ThreadRecord,
    stack_top: usize,
    thread: *mut Thread,
    older: *mut Entry,
}

pub struct Thread {
    pub stack: Stack,
    /// The path of each stack that has been seen. It is sparse, since a collision costs a mispredicted branch.
    pub by_hash: Table<&'static Node, 8>,
    own: &'static Own,
    /// That of the process in which it was made.
    identity: u32,
    record: &'static ThreadRecord,
    paths: Paths,
    /// How many libraries had been unloaded when it last went through a plug-in.
    unloads: u64,
}

impl Process {
    /// The first call looks for the sampler. It comes from a constructor, before any other thread can allocate.
    pub fn get() -> Option<Self> {
        if !HAS_LOOKED.load(Relaxed) {
            HAS_LOOKED.store(true, Relaxed);
            Self::attach();
        }
        // SAFETY: both are mapped for good before they are published, and have only atomics.
        let (own, head) = unsafe { (OWN.load(Acquire).as_ref()?, HEAD.load(Acquire).as_ref()?) };
        Some(Self { arena: Arena { head, block: &own.block }, own })
    }

    fn attach() -> Option<()> {
        extern "C" fn wipe() {
            // SAFETY: it is mapped, and the child has no other thread.
            unsafe { OWN.load(Relaxed).write_bytes(0, 1) }
        }
        HEAD.store(ptr::from_ref(arena::find_head()?).cast_mut(), Release);
        let size = size_of::<Own>();
        // SAFETY: this makes a new mapping, whose zeros are a valid `Own`.
        unsafe {
            let own =
                system::mmap(ptr::null_mut(), size, system::READ_WRITE, system::MAP_PRIVATE_ANONYMOUS, -1, 0);
            OWN.store(system::mapped(own)?.cast(), Release);
            // The kernel also sees a `fork` that bypasses the C library. gVisor cannot do it.
            if system::madvise(own, size, system::MADV_WIPEONFORK) != 0 {
                system::pthread_atfork(None, None, Some(wipe));
            }
        }
        let process = Self::get()?;
        process.own.is_original.store(true, Relaxed);
        modules::add_new(&process.arena);
        Some(())
    }

    /// The state for the calling thread, which must not have one in this process yet.
    ///
    /// One that has the same stack belongs to a thread that has ended. Taking that over keeps the memory small
    /// without a destructor, which a plug-in could not leave behind when it is unloaded.
    pub fn thread(&self) -> Option<&'static mut Thread> {
        let (stack_top, name) = (system::stack_top(), system::thread_name());
        let bucket = &self.own.threads[(mix(0, stack_top) >> 32) as usize % BUCKETS];
        // SAFETY: an entry is whole before it is published, and after that only its atomics change.
        let read = |pointer: *mut Entry| unsafe { pointer.as_ref() };
        let is_alike = |entry: &&Entry| {
            entry.stack_top == stack_top
                && entry.record.name.each_ref().map(|word| word.load(Relaxed)) == name
        };
        let ended =
            std::iter::successors(read(bucket.load(Acquire)), |newer| read(newer.older)).find(is_alike);
        let entry = ended.or_else(|| read(self.add_thread(stack_top, name, bucket)?))?;
        entry.record.id.store(system::thread_id(), Relaxed);
        // SAFETY: no two living threads have one stack, so no other uses this state.
        let thread = unsafe { &mut *entry.thread };
        // This stack may be smaller.
        thread.stack = Stack::below(stack_top);
        Some(thread)
    }

    fn add_thread(&self, stack_top: usize, name: [u64; 2], bucket: &AtomicPtr<Entry>) -> Option<*mut Entry> {
        let record = ThreadRecord {
            process: std::process::id().into(),
            name: name.map(Into::into),
            ..Default::default()
        };
        let mut number = 0;
        let entry: *mut Entry = self.arena.place(|own_number| {
            number = own_number;
            Entry { record, stack_top, thread: ptr::null_mut(), older: ptr::null_mut() }
        })?;
        let identity =
            self.own.identity.compare_exchange(0, number, Relaxed, Relaxed).err().unwrap_or(number);
        // SAFETY: no other thread sees the entry until it is in the bucket, and the record has only atomics.
        unsafe {
            let (record, stack) = (&(*entry).record, Stack::below(stack_top));
            let thread = Thread {
                stack,
                by_hash: Table::default(),
                own: self.own,
                identity,
                record,
                paths: Paths::default(),
                unloads: 0,
            };
            (*entry).thread = self.arena.place(|_| thread)?;
            let _ = bucket.fetch_update(Release, Relaxed, |older| {
                (*entry).older = older;
                Some(entry)
            });
            let _ = self.arena.head.newest_thread.fetch_update(Release, Relaxed, |older| {
                record.older.store(older, Relaxed);
                Some(number)
            });
        }
        Some(entry)
    }

    /// A forked child may have been copied with the loader's lock held, so it learns of no new libraries.
    fn module_of(&self, address: usize) -> Option<modules::Found> {
        modules::find(address).or_else(|| {
            self.own.is_original.load(Relaxed).then(|| modules::add_new(&self.arena))?;
            modules::find(address)
        })
    }
}

impl Thread {
    /// In a forked child it is still the parent's, and shared with that.
    #[inline]
    pub fn is_in_this_process(&self) -> bool {
        self.own.identity.load(Relaxed) == self.identity
    }

    /// The path of the stack from this live frame outward. `hash` is that stack's, if it has one.
    pub fn node_of(&mut self, frame: usize, hash: Option<u64>) -> Option<&'static Node> {
        let (process, Self { stack, paths, by_hash, record, unloads, .. }) = (Process::get()?, self);
        stack.extend_to(frame);
        let context = Context {
            arena: &process.arena,
            thread: record,
            module_of: &|address| process.module_of(address),
        };
        let look_up =
            |paths: &mut Paths| paths.of(stack.frames(frame), |frame| stack.still_has(frame), &context);
        let node = look_up(paths)?;
        // Another plug-in may come to have its addresses, so such a stack is checked each time.
        if node.has_plugin && process.own.is_original.load(Relaxed) {
            if std::mem::replace(unloads, modules::unloads()) != *unloads {
                paths.forget_addresses();
                return look_up(paths);
            }
        } else if let Some(hash) = hash {
            if by_hash.length() == MOST_HASHES {
                by_hash.clear();
            }
            by_hash.insert(hash, node, &process.arena);
        }
        Some(node)
    }
}
