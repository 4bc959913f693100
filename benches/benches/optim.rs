//! One step of each optimizer, on a vector that fits in the cache and on one that does not.

use std::time::Duration;

use criterion::Criterion;
use underfoot::optim::{Algorithm, Error, OptimizerParams};

fn main() -> Result<(), Error> {
    let short = Criterion::default().warm_up_time(Duration::from_millis(100));
    let mut criterion = short.measurement_time(Duration::from_millis(500)).sample_size(10).configure_from_args();
    for length in [10_000, 10_000_000] {
        let gradient: Vec<f32> = (0..length).map(|index| (index as f32).sin()).collect();
        for algorithm in Algorithm::all() {
            let (mut optimizer, mut parameters) = (OptimizerParams::new(algorithm).build(length)?, gradient.clone());
            criterion.bench_function(&format!("optim/{algorithm}/{length}"), |bencher| {
                bencher.iter(|| optimizer.step(&mut parameters, &gradient));
            });
        }
    }
    criterion.final_summary();
    Ok(())
}
