//! What the benchmarks share. `peers/harness.py` describes how the programs in `src/bin` are run.

#[cfg(feature = "nn")]
pub mod nn;

use std::hint::black_box;
use std::time::{Duration, Instant};

/// Repeats `work` for half a second, prints `seconds FASTEST` for the harness, and returns the last result.
///
/// Work of under a microsecond should loop inside `work`, since each run reads the clock.
pub fn time<R>(mut work: impl FnMut() -> R) -> R {
    let (began, mut fastest) = (Instant::now(), Duration::MAX);
    loop {
        let start = Instant::now();
        let result = black_box(work());
        fastest = fastest.min(start.elapsed());
        if began.elapsed() >= Duration::from_millis(500) {
            println!("seconds {}", fastest.as_secs_f64());
            return result;
        }
    }
}

/// Reads the values that NumPy's `array.astype("<f4").tofile(path)` wrote. Panics if the file cannot be read.
pub fn read_f32(path: &str) -> Vec<f32> {
    let bytes = std::fs::read(path).unwrap_or_else(|error| panic!("{path}: {error}"));
    bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
}
