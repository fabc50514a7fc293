//! Arithmetic loops of many shapes: their time with the attribute, over their time without it.

use std::hint::black_box;
use std::time::Instant;

macro_rules! plain_and_timed {
    ($($item:item)*) => {
        mod plain { $(#[inline(never)] $item)* }
        #[timeit_core::timeit_all]
        mod timed { $(#[inline(never)] $item)* }
    };
}

plain_and_timed! {
    pub fn scale(out: &mut [f32], input: &[f32]) {
        for (sum, value) in out.iter_mut().zip(input) {
            let scaled = value * 1.5;
            *sum += scaled;
        }
    }

    pub fn multiply(c: &mut [f32], a: &[f32]) {
        for i in 0..64 {
            let row = &mut c[i * 64..][..64];
            for k in 0..64 {
                let (factor, other) = (a[i * 64 + k], &a[k * 64..][..64]);
                for j in 0..64 {
                    row[j] += factor * other[j];
                }
            }
        }
    }

    pub fn polynomial(out: &mut [f32], input: &[f32]) {
        for (result, x) in out.iter_mut().zip(input) {
            let a = x * 0.3 + 1.0;
            let b = a * a + 0.5;
            let c = b * x - a;
            let d = a * 0.2 + b * 0.7 + c * 0.1;
            let e = (d * d + c).abs() * 0.001;
            *result = e + d;
        }
    }

    pub fn stencil(out: &mut [f32], input: &[f32]) {
        for i in 1..input.len() - 1 {
            let left = input[i - 1];
            let right = input[i + 1];
            out[i] = (left + input[i] * 2.0 + right) * 0.25;
        }
    }

    pub fn generic<T: Copy + std::ops::Mul<Output = T> + std::ops::AddAssign>(out: &mut [T], input: &[T]) {
        let mut add = |weight: T| {
            for (sum, &value) in out.iter_mut().zip(input) {
                *sum += value * weight;
            }
        };
        add(input[0]);
    }

    pub fn clamp(values: &mut [u32], limits: &[u32]) -> u32 {
        let (mut high, limit) = (0, limits[0]);
        for value in values {
            if *value > limit {
                high += 1;
            } else {
                *value = value.wrapping_mul(3).min(limit);
            }
        }
        high
    }

    pub fn rectify(out: &mut [f32], input: &[f32]) {
        for (result, &x) in out.iter_mut().zip(input) {
            if x < 0.0 {
                *result = x * 0.01;
            } else {
                *result = x;
            }
        }
    }

    pub fn blend(out: &mut [f32], input: &[f32]) {
        for (row, other) in out.chunks_exact_mut(input.len() / 64).zip(input.chunks_exact(input.len() / 64)) {
            for (sum, value) in row.iter_mut().zip(other) {
                *sum = *sum * 0.5 + value;
            }
        }
    }

    pub fn weigh(out: &mut [u32], input: &[u32]) {
        for (index, (sum, value)) in out.iter_mut().zip(input.iter().rev().map(|x| x >> 1)).enumerate() {
            *sum ^= value + index as u32;
        }
    }

    pub fn dot(a: &mut [u32], b: &[u32]) -> u32 {
        let (mut i, mut sum) = (0, 0u32);
        while i < a.len() {
            sum = sum.wrapping_add(a[i] ^ b[i]);
            i += 1;
        }
        sum
    }

    pub fn search(values: &mut [u32], _: &[u32]) -> Option<usize> {
        let mut at = 0;
        loop {
            if *values.get(at)? == u32::MAX {
                return Some(at);
            }
            at += 1;
        }
    }

    pub fn collatz(_: &mut [u32], _: &[u32]) -> u32 {
        let mut steps = 0;
        for start in 1..=300u64 {
            let mut n = start;
            while n != 1 {
                n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
                steps += 1;
            }
        }
        steps
    }

    pub fn brighten(pixels: &mut [u8], amounts: &[u8]) -> u32 {
        let (mut white, amount) = (0, amounts[0]);
        for pixel in pixels {
            let brighter = pixel.saturating_add(amount);
            white += u32::from(brighter == 255);
            *pixel = brighter;
        }
        white
    }

    pub fn count_lines(_: &mut [u8], text: &[u8]) -> usize {
        let mut lines = 0;
        for &byte in text {
            if byte != b'\n' {
                continue;
            }
            lines += 1;
        }
        lines
    }

    #[expect(clippy::needless_range_loop, reason = "a range is a shape of its own")]
    pub fn count_digits(_: &mut [u8], text: &[u8]) -> u32 {
        let mut digits = 0;
        for i in 0..text.len() {
            if text[i].is_ascii_digit() {
                digits += 1;
            }
        }
        digits
    }

    pub fn classify(_: &mut [u8], text: &[u8]) -> [usize; 3] {
        let mut counts = [0; 3];
        for byte in text {
            match byte {
                b'a'..=b'z' => counts[0] += 1,
                b'0'..=b'9' => counts[1] += 1,
                _ => counts[2] += 1,
            }
        }
        counts
    }

    pub fn shout(out: &mut [u8], text: &[u8]) {
        for (loud, &byte) in out.iter_mut().zip(text) {
            *loud = if byte.is_ascii_lowercase() { byte - 32 } else { byte };
        }
    }

    pub fn hash(_: &mut [u8], text: &[u8]) -> u64 {
        let mut hash = 0xcbf2_9ce4_8422_2325u64;
        for &byte in text {
            hash ^= u64::from(byte);
            hash = hash.wrapping_mul(0x100_0000_01b3);
        }
        hash
    }

    pub fn once(rounds: u32) -> u32 {
        let mut mixed = 0;
        for round in 0..rounds {
            let square = round.wrapping_mul(round) >> 3;
            mixed ^= square;
        }
        mixed
    }
}

fn seconds<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    black_box(work());
    start.elapsed().as_secs_f64()
}

type Kernel<T, R> = fn(&mut [T], &[T]) -> R;

/// The two take turns, and each one's quickest round counts.
fn compare<T: Clone, R>(name: &str, input: &[T], versions: [Kernel<T, R>; 2]) {
    let (mut out, mut best) = (input.to_vec(), [f64::MAX; 2]);
    for _ in 0..40 {
        for (best, work) in best.iter_mut().zip(versions) {
            *best =
                best.min(seconds(|| (0..50).for_each(|_| _ = black_box(work(black_box(&mut out), input)))));
        }
    }
    println!("{name:<12} {:.2}×", best[1] / best[0]);
}

fn main() {
    timeit_core::report_at_exit(false);
    let floats = vec![0.5f32; 4096];
    let integers: Vec<u32> = (0..4096).map(|i| if i % 4 == 1 { 250 } else { 200 - i % 7 }).collect();
    let text = b"One line of text, with 42 in it.\n".repeat(128);
    macro_rules! compare {
        ($input:ident: $($name:ident)*) => { $(compare(stringify!($name), &$input, [plain::$name, timed::$name]);)* };
    }
    compare!(floats: scale multiply polynomial stencil generic rectify blend);
    compare!(integers: clamp weigh dot search collatz);
    compare!(text: brighten count_lines count_digits classify shout hash);
    // `measure` makes each of these the loop's first entry.
    let first_entry =
        |work: fn(u32) -> u32| seconds(|| timeit_core::measure(|| work(black_box(100_000_000))));
    let [plain, timed] =
        [plain::once, timed::once].map(|work| (0..5).map(|_| first_entry(work)).fold(f64::MAX, f64::min));
    println!("{:<12} {:.2}×", "once", timed / plain);
}
