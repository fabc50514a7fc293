//! The error code of a thread's last system call.

/// Puts the thread's `errno` back when it is dropped: the program may be about to read it.
pub struct KeptError(errno::Errno);

impl KeptError {
    pub fn new() -> Self {
        Self(errno::errno())
    }
}

impl Drop for KeptError {
    fn drop(&mut self) {
        errno::set_errno(self.0);
    }
}
