//! Inference, planning and one training step. `RAYON_NUM_THREADS` sets the threads of the training step.

use std::time::Duration;

use criterion::Criterion;
use underfoot::nn::{Backbone, Normalisation, Plan, Result, Size};
use underfoot_benches::nn;

fn main() -> Result<()> {
    let short = Criterion::default().warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(1));
    let mut criterion = short.sample_size(10).configure_from_args();

    let others = [("imagenet", 224), ("imagenet-int8", 224), ("texture", 128), ("conv", 320)];
    for (name, side) in others.into_iter().chain(Backbone::ALL.map(|backbone| (backbone.name(), backbone.input_side())))
    {
        let (network, size) = (nn::network(name)?, Size::square(side));
        criterion.bench_function(&format!("nn/plan/{name}"), |bencher| bencher.iter(|| Plan::new(&network, size)));
        let plan = Plan::new(&network, size)?;
        let (image, mut scratch) = (nn::noise(plan.input_len()), plan.scratch());
        criterion.bench_function(&format!("nn/run/{name}"), |bencher| {
            bencher.iter(|| plan.run(&image, &mut scratch).map(|output| output[0]));
        });
    }

    for (name, normalisation) in [("frozen", Normalisation::Frozen), ("batch", Normalisation::Batch { momentum: 0.1 })]
    {
        let mut trainer = nn::trainer(normalisation)?;
        let features = nn::noise(nn::BATCH * trainer.feature_len());
        let batch = nn::batch(&features);
        criterion.bench_function(&format!("nn/step/{name}"), |bencher| bencher.iter(|| trainer.backward(&batch, 0)));
    }
    criterion.final_summary();
    Ok(())
}
