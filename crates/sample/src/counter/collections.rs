//! A list and a hash table that grow in the arena. Each fails cleanly when that is full.

use super::arena::Arena;

const LEAST_CAPACITY: usize = 32;

pub struct List<T: 'static> {
    room: &'static mut [T],
    length: usize,
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self { room: &mut [], length: 0 }
    }
}

impl<T: Copy + Default> List<T> {
    pub fn push(&mut self, item: T, arena: &Arena) -> Option<()> {
        if self.length == self.room.len() {
            let (larger, _) = arena.slice((2 * self.length).max(LEAST_CAPACITY))?;
            larger[..self.length].copy_from_slice(self.room);
            self.room = larger;
        }
        self.room[self.length] = item;
        self.length += 1;
        Some(())
    }

    pub fn truncate(&mut self, length: usize) {
        self.length = self.length.min(length);
    }

    pub fn items(&mut self) -> &mut [T] {
        &mut self.room[..self.length]
    }
}

/// Adds a word to a hash. The high bits of the result are the best.
#[inline]
pub fn mix(hash: u64, word: usize) -> u64 {
    (hash.rotate_left(26) ^ word as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// Its keys are hashes, and it keeps nothing else of what they stand for. Among a million of them, two are
/// equal in fewer than one run in ten million.
pub struct Table<T: 'static, const SLOTS_FOR_A_KEY: usize = 2> {
    /// A power of two of them.
    slots: &'static mut [(u64, Option<T>)],
    length: usize,
}

impl<T, const SLOTS_FOR_A_KEY: usize> Default for Table<T, SLOTS_FOR_A_KEY> {
    fn default() -> Self {
        Self { slots: &mut [], length: 0 }
    }
}

impl<T: Copy, const SLOTS_FOR_A_KEY: usize> Table<T, SLOTS_FOR_A_KEY> {
    #[inline]
    pub fn get(&self, key: u64) -> Option<T> {
        self.slots.get(self.slot_of(key))?.1
    }

    /// The one that has the key, or else the empty one where it would go.
    #[inline]
    fn slot_of(&self, key: u64) -> usize {
        let mask = self.slots.len().wrapping_sub(1);
        let mut index = (key >> 32) as usize & mask;
        while self.slots.get(index).is_some_and(|slot| slot.0 != key && slot.1.is_some()) {
            index = (index + 1) & mask;
        }
        index
    }

    /// The key must be new.
    pub fn insert(&mut self, key: u64, value: T, arena: &Arena) -> Option<()> {
        if SLOTS_FOR_A_KEY * self.length == self.slots.len() {
            let (larger, _) = arena.slice((2 * self.slots.len()).max(LEAST_CAPACITY))?;
            for slot in std::mem::replace(&mut self.slots, larger).iter().filter(|slot| slot.1.is_some()) {
                self.slots[self.slot_of(slot.0)] = *slot;
            }
        }
        self.slots[self.slot_of(key)] = (key, Some(value));
        self.length += 1;
        Some(())
    }

    pub fn length(&self) -> usize {
        self.length
    }

    pub fn clear(&mut self) {
        self.slots.fill((0, None));
        self.length = 0;
    }
}
