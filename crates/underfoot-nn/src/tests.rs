//! The fast kernels against a plain twin, on every instruction set that this CPU has.

mod gradients;
mod inference;
mod quantised;
mod reference;

use fastrand::Rng;
use fearless_simd::Level;

use crate::kernel::Cpu;
use crate::{Architecture, Layer, Network, NodeId};

fn cpus() -> Vec<Cpu> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let levels = [Some(best), best.as_avx2().map(Level::Avx2), best.as_sse2().map(Level::Sse2)];
    #[cfg(not(target_arch = "x86_64"))]
    let levels = [Some(best)];
    levels.into_iter().flatten().map(Cpu::with_level).collect()
}

fn noise(len: usize, seed: u64) -> Vec<f32> {
    let mut rng = Rng::with_seed(seed);
    (0..len).map(|_| 4.0 * rng.f32() - 2.0).collect()
}

/// Layers named `1`, `2` and so on, each with the positions of its inputs, or none for the layer before it.
/// Biases and statistics are random too, so that no mistake hides behind a zero or a one.
fn network(channels: usize, layers: &[(Layer, &[usize])]) -> Network {
    let mut architecture = Architecture::new(channels).unwrap();
    for (index, &(layer, inputs)) in layers.iter().enumerate() {
        let inputs = if inputs.is_empty() { vec![NodeId(index)] } else { inputs.iter().copied().map(NodeId).collect() };
        architecture.push(&(index + 1).to_string(), layer, &inputs).unwrap();
    }
    let mut network = architecture.random(1);
    for (seed, (node, values)) in (0..).zip(network.architecture.nodes.iter().zip(&mut network.values)) {
        let first = if node.statistic_count() > 0 { 0 } else { node.weight_count() };
        let noise = noise(values.len() - first, seed);
        values[first..].iter_mut().zip(noise).for_each(|(value, noise)| *value += 0.2 * noise);
    }
    network
}

fn chain(channels: usize, layers: &[Layer]) -> Network {
    network(channels, &layers.iter().map(|&layer| (layer, &[][..])).collect::<Vec<_>>())
}

/// The error is measured against the largest expected value.
#[track_caller]
fn assert_close(actual: &[f32], expected: &[f64], tolerance: f64) {
    assert_eq!(actual.len(), expected.len());
    let limit = tolerance * expected.iter().fold(1e-2, |most: f64, value| most.max(value.abs()));
    for (index, (&actual, expected)) in actual.iter().zip(expected).enumerate() {
        assert!((f64::from(actual) - expected).abs() <= limit, "value {index} is {actual}, and not {expected}");
    }
}

const NORM: Layer = Layer::BatchNorm { epsilon: 1e-3 };
