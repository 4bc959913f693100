//! Preparing and classifying one frame, and training, on simulated floors and random weights.

use std::time::Duration;

use criterion::Criterion;
use underfoot::surface::{Error, FineTuneParams, Frame, Photo, PixelFormat, TextureParams, Weights, simulated};

fn main() -> Result<(), Error> {
    let short = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(200));
    let mut criterion = short.measurement_time(Duration::from_secs(1)).configure_from_args();
    let (photos, weights) = (simulated::photo_set(20, 0), Weights::Random { seed: 0 });
    let classifier = TextureParams::default().fit(&photos, &weights, &())?.classifier;
    let (mut preparer, mut predictor) = (classifier.preparation().preparer(), classifier.predictor());

    let pixels = simulated::pixels("wood", 0).repeat(225);
    for (format, bits) in [(PixelFormat::Bgr, 24), (PixelFormat::Yuyv, 16), (PixelFormat::Nv12, 12)] {
        let frame = Frame::new(&pixels[..1920 * 1080 * bits / 8], 1920, 1080, format)?;
        criterion.bench_function(&format!("surface/prepare/1080p {format:?}"), |b| b.iter(|| preparer.frame(frame)[0]));
    }
    for side in [384, 1920] {
        let jpeg = Photo::encoded(Photo::from(Frame::new(&pixels, 1920, 1080, PixelFormat::Rgb)?).thumbnail(side)?);
        criterion.bench_function(&format!("surface/classify/JPEG {side} px wide"), |bencher| {
            bencher.iter(|| predictor.photo(&jpeg).map(|prediction| prediction.parts().1.class));
        });
    }

    criterion
        .bench_function("surface/train/texture", |b| b.iter(|| TextureParams::default().fit(&photos, &weights, &())));
    let mut paper = FineTuneParams::paper();
    paper.epochs = 2;
    criterion.bench_function("surface/train/paper", |b| b.iter(|| paper.fit(&photos, &weights, &())));
    criterion.final_summary();
    Ok(())
}
