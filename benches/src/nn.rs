//! The networks on which the engine is timed. Their weights are random, which makes no difference to speed.

use underfoot::nn::{Architecture, Backbone, Layer, Network, Normalisation, Result, Sample, Size, Trainer, Window};

/// The images in a training step.
pub const BATCH: usize = 32;

/// A backbone under the paper's head, or `imagenet` (stock MobileNetV2), or `texture` (the statistics of its first 13
/// blocks), or `conv` (one 3x3 convolution from 3 to 16 channels). `-int8` after a name quantises it.
pub fn network(name: &str) -> Result<Network> {
    let mobilenet = Backbone::MobileNetV2;
    if let Some(name) = name.strip_suffix("-int8") {
        return network(name)?.quantise(Size::square(128), &[noise(128 * 128 * 3)]);
    }
    match name {
        "imagenet" => filled(mobilenet.imagenet()),
        "texture" => filled(mobilenet.features())?.statistics_of(&mobilenet.blocks()[..13]),
        "conv" => Architecture::new(3)?.random(0).append("conv", Layer::conv(16, Window::same(3, 3)), 0),
        _ => {
            let backbone: Backbone = name.parse()?;
            backbone.with_paper_head(filled(backbone.features())?, 3, 0)
        }
    }
}

/// Biases and statistics are random too, so that comparing outputs with a peer's also checks their export.
fn filled(architecture: Architecture) -> Result<Network> {
    let mut rng = fastrand::Rng::with_seed(0);
    architecture.load_with(|name, shape| {
        let len: usize = shape.iter().product();
        let (centre, range) = match shape {
            [filters, _, ..] => (0.0, (5.0 * *filters as f32 / len as f32).sqrt()),
            _ if name.ends_with("weight") || name.ends_with("var") => (1.0, 0.1),
            _ => (0.0, 0.1),
        };
        Ok((0..len).map(|_| centre + range * (2.0 * rng.f32() - 1.0)).collect())
    })
}

/// The paper's trainer for MobileNetV2-Modified.
pub fn trainer(normalisation: Normalisation) -> Result<Trainer> {
    let backbone = Backbone::MobileNetV2Modified;
    Trainer::new(network(backbone.name())?, Size::square(299), backbone.first_trainable(), normalisation)
}

/// A batch of the three classes in turn.
pub fn batch(features: &[f32]) -> Vec<Sample<'_>> {
    let images = features.chunks(features.len() / BATCH).enumerate();
    images.map(|(index, features)| Sample { features, class: index % 3, weight: 1.0 }).collect()
}

/// Seeded values from -1 to 1.
pub fn noise(len: usize) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(0);
    (0..len).map(|_| 2.0 * rng.f32() - 1.0).collect()
}
