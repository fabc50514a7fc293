//! Threads: starting one, hearing of one's end, and its name and CPU clock.

use std::ffi::{CStr, c_void};
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::atomic::{AtomicI64, AtomicPtr, Ordering::Relaxed};

use super::signals::Blocked;
use crate::record::sys::OnceCell;

/// `pthread_create` takes a small block from `malloc`, which would stay on top of whatever the program has
/// allocated by then, and keep the heap from shrinking. So a block is taken early for each of the profiler's
/// two threads, and freed just before, which leaves a gap for the new one.
static PLACES_IN_HEAP: [AtomicPtr<c_void>; 2] = [const { AtomicPtr::new(ptr::null_mut()) }; 2];
/// Too large for the cache of freed blocks that each thread has, which `calloc` may not use.
const PLACE_SIZE: usize = 1100;

static KEY_OF_STD: OnceCell<libc::pthread_key_t> = OnceCell::new();
/// The name of the first thread, which is that of the program.
static NAME_AT_LOAD: OnceCell<[u8; 64]> = OnceCell::new();

/// Runs once, when the program is loaded.
pub fn prepare_for_threads() {
    // This comes first, since a replacement for `malloc` may make a key when it is first called.
    // SAFETY: `malloc` takes any size.
    PLACES_IN_HEAP.iter().for_each(|place| place.store(unsafe { libc::malloc(PLACE_SIZE) }, Relaxed));
    if is_main_thread() {
        let _ = NAME_AT_LOAD.set(name_from_system());
    }
    if let Some(key) = find_key_of_std() {
        let _ = KEY_OF_STD.set(key);
    }
}

/// Starts a detached thread that takes none of the program's signals.
pub fn spawn(run: fn()) -> bool {
    extern "C" fn start(run: *mut c_void) -> *mut c_void {
        #[cfg(target_os = "linux")]
        // SAFETY: the name is a C string within the limit of 16 bytes.
        let _ = unsafe { libc::pthread_setname_np(libc::pthread_self(), c"timeit".as_ptr()) };
        // SAFETY: `spawn` passes a `fn()`.
        let run = unsafe { std::mem::transmute::<*mut c_void, fn()>(run) };
        run();
        ptr::null_mut()
    }

    let _inherited = Blocked::all();
    let place = PLACES_IN_HEAP
        .iter()
        .map(|place| place.swap(ptr::null_mut(), Relaxed))
        .find(|place| !place.is_null());
    // SAFETY: the block is from `malloc`, and the swap gave it to this thread alone.
    unsafe { libc::free(place.unwrap_or_default()) };
    let (mut attributes, mut thread) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: the attributes are initialised before they are used, and `start` suits its argument.
    unsafe {
        if libc::pthread_attr_init(attributes.as_mut_ptr()) != 0 {
            return false;
        }
        libc::pthread_attr_setdetachstate(attributes.as_mut_ptr(), libc::PTHREAD_CREATE_DETACHED);
        libc::pthread_attr_setstacksize(attributes.as_mut_ptr(), 2 << 20);
        let status =
            libc::pthread_create(thread.as_mut_ptr(), attributes.as_ptr(), start, run as *mut c_void);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
        status == 0
    }
}

/// Has the calling thread's sleeps end when they are due. Linux otherwise ends them together with another
/// thread's, up to 50 µs early or late, so that a beat would seldom fall in the work after a program's sleep.
pub fn wake_on_time() {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    // SAFETY: it only sets a number of this thread's, which is one nanosecond at least.
    let _ = unsafe { libc::prctl(libc::PR_SET_TIMERSLACK, 1 as libc::c_ulong) };
}

/// Calls a function with a thread's value when that thread ends. With glibc that is after the
/// destructors of thread-locals, so annotated code in them is recorded like any other.
pub struct ThreadEnd(Option<libc::pthread_key_t>);

impl ThreadEnd {
    pub fn new(ended: unsafe extern "C" fn(*mut c_void)) -> Self {
        let mut key = 0;
        // SAFETY: `key` is writable.
        Self((unsafe { libc::pthread_key_create(&mut key, Some(ended)) } == 0).then_some(key))
    }

    /// Null if the thread has none.
    pub fn get(&self) -> *const c_void {
        // SAFETY: the key exists and is never deleted.
        self.0.map_or(ptr::null(), |key| unsafe { libc::pthread_getspecific(key) })
    }

    /// # Safety
    /// The function must be sound to call with this value at the thread's end.
    pub unsafe fn set(&self, value: *const c_void) {
        if let Some(key) = self.0 {
            // SAFETY: the key exists and is never deleted.
            unsafe { libc::pthread_setspecific(key, value) };
        }
    }
}

/// The name is empty if the thread has none.
pub fn with_thread_name<T>(read: impl FnOnce(&[u8]) -> T) -> T {
    if is_main_thread() {
        return read(b"main");
    }
    // Linux cuts names to 15 bytes, and gives a thread without one its parent's.
    if std_knows_this_thread() {
        return read(std::thread::current().name().unwrap_or_default().as_bytes());
    }
    let name = name_from_system();
    let is_inherited = NAME_AT_LOAD.get() == Some(&name);
    read(CStr::from_bytes_until_nul(&name).ok().filter(|_| !is_inherited).map_or(b"", CStr::to_bytes))
}

fn name_from_system() -> [u8; 64] {
    let mut name = [0u8; 64];
    #[cfg(any(target_os = "linux", target_vendor = "apple"))]
    // SAFETY: the buffer has this length.
    let _ = unsafe { libc::pthread_getname_np(libc::pthread_self(), name.as_mut_ptr().cast(), name.len()) };
    name
}

#[cfg(any(target_os = "linux", target_os = "android"))]
fn is_main_thread() -> bool {
    // SAFETY: neither call has arguments or effects.
    unsafe { libc::syscall(libc::SYS_gettid) == libc::getpid().into() }
}

#[cfg(not(any(target_os = "linux", target_os = "android")))]
fn is_main_thread() -> bool {
    #[cfg(any(target_vendor = "apple", target_os = "freebsd", target_os = "openbsd"))]
    // SAFETY: the call has no arguments or effects.
    return unsafe { libc::pthread_main_np() == 1 };
    #[allow(unreachable_code, reason = "on some systems")]
    false
}

/// `thread::current` allocates if `std` has no handle of the thread yet, and panics if it has none any more.
/// There is no way to ask, but `std` drops the handle in the destructor of a key, and the system clears a key
/// before it calls that. So there is a handle while that key has a value.
fn std_knows_this_thread() -> bool {
    // SAFETY: `std` never deletes its key.
    KEY_OF_STD.get().is_some_and(|&key| !unsafe { libc::pthread_getspecific(key) }.is_null())
}

/// Watches `std` take a key as it makes its first handle. If it does not, threads have the system's names.
///
/// With other C libraries than glibc, `std` sets that key for thread-locals too, even after the handle is gone.
fn find_key_of_std() -> Option<libc::pthread_key_t> {
    let mut next_key = 0;
    // SAFETY: the key is ours to delete. glibc gives out the lowest free key, and null as the value of a free one.
    unsafe {
        if !cfg!(target_env = "gnu") || libc::pthread_key_create(&mut next_key, None) != 0 {
            return None;
        }
        libc::pthread_key_delete(next_key);
        drop(std::thread::current());
        (!libc::pthread_getspecific(next_key).is_null()).then_some(next_key)
    }
}

/// The processor time of one thread, which any thread may read while that one lives.
pub struct CpuClock(AtomicI64);

impl CpuClock {
    pub const EXISTS: bool = cfg!(any(target_os = "linux", target_os = "freebsd"));
    const NONE: i64 = i64::MIN;

    pub const fn none() -> Self {
        Self(AtomicI64::new(Self::NONE))
    }

    /// Makes it the calling thread's.
    pub fn adopt(&self) {
        #[cfg(any(target_os = "linux", target_os = "freebsd"))]
        {
            let mut id = 0;
            // SAFETY: the thread is running, and `id` is writable.
            let status = unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut id) };
            self.0.store(if status == 0 { id.into() } else { Self::NONE }, Relaxed);
        }
    }

    pub fn nanos(&self) -> Option<u64> {
        let id = libc::clockid_t::try_from(self.0.load(Relaxed)).ok()?;
        // SAFETY: a time is plain integers, which this call only fills in.
        let time = unsafe {
            let mut time: libc::timespec = std::mem::zeroed();
            (libc::clock_gettime(id, &mut time) == 0).then_some(time)?
        };
        Some(time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64)
    }
}
