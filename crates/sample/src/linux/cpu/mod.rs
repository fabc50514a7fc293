//! All that differs between processors: registers, calls, system calls and signal frames.

#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
mod native;

pub use native::*;
pub use nix::libc::user_regs_struct as Registers;

/// The registers of one frame, as far as they are known. Their numbers are those of unwind tables.
#[derive(Clone, Copy)]
pub struct Context {
    pub pc: u64,
    pub sp: u64,
    others: [Option<u64>; PROGRAM_COUNTER as usize],
}

impl Context {
    /// All that the kernel shows of a sleeping thread.
    pub fn bare(pc: u64, sp: u64) -> Self {
        Self { pc, sp, others: [None; _] }
    }

    /// With the register in which a call leaves its return address, if there is one, as it was at `earlier`.
    pub fn with_link_of(mut self, earlier: Option<Self>) -> Self {
        if let Some((earlier, link)) = earlier.zip(LINK_REGISTER) {
            self.set(link, earlier.get(link));
        }
        self
    }

    pub fn get(&self, register: u16) -> Option<u64> {
        match register {
            PROGRAM_COUNTER => Some(self.pc),
            STACK_POINTER => Some(self.sp),
            _ => *self.others.get(usize::from(register))?,
        }
    }

    /// The program counter and the stack pointer cannot be forgotten.
    pub fn set(&mut self, register: u16, value: Option<u64>) {
        match register {
            PROGRAM_COUNTER => self.pc = value.unwrap_or(self.pc),
            STACK_POINTER => self.sp = value.unwrap_or(self.sp),
            _ if register < PROGRAM_COUNTER => self.others[usize::from(register)] = value,
            _ => {}
        }
    }

    /// From the values of all registers, in the order of their numbers.
    fn of(values: impl IntoIterator<Item = u64>) -> Self {
        let mut context = Self::bare(0, 0);
        values.into_iter().zip(0..).for_each(|(value, register)| context.set(register, Some(value)));
        context
    }
}

/// Where a call instruction leads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    Direct(u64),
    /// To the address that memory has at this one.
    #[cfg_attr(target_arch = "aarch64", expect(dead_code, reason = "it has no such instruction"))]
    StoredAt(u64),
    Register(u16),
    Unknown,
}

/// A system call.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Call {
    pub number: i64,
    pub arguments: [u64; 6],
}
