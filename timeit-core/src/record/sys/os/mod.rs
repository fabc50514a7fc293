//! What the profiler needs from the operating system. On Unix and Windows none of it enters the program's allocator.

mod absent;
#[cfg_attr(all(unix, feature = "enabled"), path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
#[cfg_attr(not(any(all(unix, feature = "enabled"), windows)), path = "portable.rs")]
mod system;

pub use system::*;

/// Runs work that uses thread-locals. With MinGW they are the system's, and reading one clears the last error.
#[inline(always)]
pub fn with_locals<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(all(windows, target_env = "gnu"))]
    let _kept = KeptError::new();
    work()
}

/// Has the function run when the program or library is loaded, before most other constructors.
macro_rules! at_load {
    ($run:path) => {
        #[cfg(all(feature = "enabled", not(timeit_off), any(unix, windows)))]
        #[used]
        #[cfg_attr(windows, unsafe(link_section = ".CRT$XCT"))]
        #[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func,mod_init_funcs"))]
        // Priorities up to 100 are reserved.
        #[cfg_attr(all(unix, not(target_vendor = "apple")), unsafe(link_section = ".init_array.00101"))]
        static AT_LOAD: extern "C" fn() = {
            extern "C" fn run() {
                $run();
            }
            run
        };
    };
}
pub(crate) use at_load;
