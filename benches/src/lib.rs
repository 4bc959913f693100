//! What the benchmarks share. `peers/harness.py` describes how the programs in `src/bin` are run.

#[cfg(feature = "nn")]
pub mod nn;
#[cfg(feature = "terrain")]
pub mod vibration;

use std::fs::File;
use std::hint::black_box;
use std::io::{self, BufReader, Read};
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
    let read = || {
        let mut file = BufReader::new(File::open(path)?);
        let mut values = vec![0.0; file.get_ref().metadata()?.len() as usize / 4];
        // Reading the file whole would double the peak memory.
        let mut bytes = [0; 4];
        for value in &mut values {
            file.read_exact(&mut bytes)?;
            *value = f32::from_le_bytes(bytes);
        }
        Ok(values)
    };
    read().unwrap_or_else(|error: io::Error| panic!("{path}: {error}"))
}
