//! Reading text logs, short and long.
#![expect(missing_docs, reason = "criterion's macros make undocumented functions")]

use std::fmt::Write;
use std::time::Duration;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};

fn text(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("read text");
    group.warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(1)).sample_size(10);
    let mut random = fastrand::Rng::with_seed(1);
    for (rows, digits) in [(2_000, 5), (200_000, 5), (200_000, 16)] {
        let mut text = String::from("time,wx,wy,wz,ax,ay,az");
        for row in 0..rows {
            write!(text, "\n{:.2}", f64::from(row) / 100.0).unwrap();
            for (mean, spread) in [(0.0, 0.05), (0.0, 0.05), (0.0, 0.05), (0.0, 2.0), (0.0, 2.0), (9.8, 2.0)] {
                write!(text, ",{:.digits$}", mean + spread * (random.f64() - 0.5)).unwrap();
            }
        }
        let path = format!("{}/log.csv", env!("CARGO_TARGET_TMPDIR"));
        std::fs::write(&path, &text).unwrap();
        group.throughput(Throughput::Bytes(text.len() as u64));
        group.bench_function(format!("{rows} rows, {digits} decimals"), |b| {
            b.iter(|| underfoot::logs::read(&path).unwrap())
        });
    }
}

criterion_group!(benches, text);
criterion_main!(benches);
