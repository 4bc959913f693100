//! Features for each frame, and conditioning for each sample, on noise.

use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, Throughput};
use underfoot::vibration::{ConditionerParams, Error, Extractor, Framing};
use underfoot_benches::vibration::{paper_features, six_channel_features};

const SAMPLES: usize = 50_000;

fn main() -> Result<(), Error> {
    let brief = Criterion::default().warm_up_time(Duration::from_millis(100));
    let mut criterion = brief.measurement_time(Duration::from_millis(400)).sample_size(20).configure_from_args();
    let mut rng = fastrand::Rng::with_seed(0);
    let noise: Vec<f32> = (0..6 * SAMPLES).map(|_| rng.f32()).collect();
    let framing = Framing::new(100.0, 100, 50)?;

    for (name, set) in [("paper", paper_features()), ("six channels", six_channel_features())] {
        let mut extractor = Extractor::new(&set, framing)?;
        let (frame, mut row) = (&noise[..100 * set.channels.len()], vec![0.0; extractor.width()]);
        criterion.bench_function(&format!("features/{name}"), |bencher| {
            bencher.iter(|| extractor.extract(black_box(frame).chunks_exact(100), &mut row));
        });
    }

    let mut group = criterion.benchmark_group("conditioner");
    group.throughput(Throughput::Elements(SAMPLES as u64));
    let cases =
        [("even", 100.0, 0.0, 0), ("jittered", 100.0, 0.8, 0), ("2% lost", 100.0, 0.0, 2), ("411.6 Hz", 411.6, 0.0, 0)];
    for (name, rate, jitter, lost_percent) in cases {
        let slots = (0..).filter(|slot| slot * 37 % 100 >= lost_percent).take(SAMPLES);
        let stamps: Vec<f64> = slots.map(|slot| (f64::from(slot) + jitter * rng.f64()) / rate).collect();
        let conditioner = ConditionerParams::new(framing, 6).input_rate(rate).build()?;
        group.bench_function(name, |bencher| {
            bencher.iter(|| conditioner.clone().push_all(&stamps, &noise, &[], |_| Ok(())));
        });
    }
    group.finish();
    criterion.final_summary();
    Ok(())
}
