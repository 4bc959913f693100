use proptest::prelude::*;

use super::inference::{seeded, sizes, windows};
use super::reference::{Reference, widen};
use super::{NORM, assert_close, chain, cpus, network, noise};
use crate::kernel::{Cpu, Shape};
use crate::train::convolution::TrainedDepthwise;
use crate::{Layer, Network, Normalisation, Sample, Size, Trainer, Window};

const WEIGHTS: [f32; 3] = [1.0, 0.25, 2.0];
const BATCH: Normalisation = Normalisation::Batch { momentum: 0.1 };

/// Ends in logits that depend on where each gradient lands, and not only on their sum.
fn with_head(network: Network) -> Network {
    network.append("pool", Layer::MeanAndDeviation, 0).unwrap().append("logits", Layer::dense(3), 0).unwrap()
}

fn samples(features: &[f32]) -> Vec<Sample<'_>> {
    let images = features.chunks(features.len() / WEIGHTS.len()).zip(WEIGHTS).enumerate();
    images.map(|(class, (features, weight))| Sample { features, class, weight }).collect()
}

fn loss(reference: &Reference<'_>, size: Size, images: &[f32]) -> f64 {
    let logits = reference.run(size, images).values;
    let entropy =
        |(class, logits): (usize, &[f64])| logits.iter().map(|logit| logit.exp()).sum::<f64>().ln() - logits[class];
    let weights = widen(&WEIGHTS);
    logits.chunks(3).enumerate().map(entropy).zip(&weights).map(|(loss, weight)| loss * weight).sum::<f64>()
        / weights.iter().sum::<f64>()
}

/// Compares the gradients of the layers from `first` on, up to a dozen of each, with central differences.
#[track_caller]
fn check(network: Network, size: Size, first: usize, normalisation: Normalisation) {
    let network = with_head(network);
    let images = noise(WEIGHTS.len() * size.pixels() * network.input_channels(), 3);
    let mut reference = Reference::new(&network);
    reference.batch_statistics = normalisation == BATCH;
    let (mut probes, mut expected, mut start) = (Vec::new(), Vec::new(), 0);
    for (node, count) in network.architecture.nodes.iter().map(|node| node.trainable_count()).enumerate().skip(first) {
        for index in (0..count).rev().step_by(count / 12 + 1) {
            let [above, below, _] = [1e-6, -2e-6, 1e-6].map(|change| {
                reference.values[node][index] += change;
                loss(&reference, size, &images)
            });
            probes.push(start + index);
            expected.push((above - below) / 2e-6);
        }
        start += count;
    }
    for cpu in cpus() {
        let mut trainer = Trainer::on(cpu, network.clone(), size, &first.to_string(), normalisation).unwrap();
        let trunk = trainer.trunk().unwrap();
        let embed = |image| trunk.run(image, &mut trunk.scratch()).unwrap().to_vec();
        let features: Vec<_> = images.chunks(trunk.input_len()).flat_map(embed).collect();
        trainer.backward(&samples(&noise(features.len(), 4)), 0).unwrap();
        let outcome = trainer.backward(&samples(&features), 0).unwrap();
        assert_close(&[outcome.loss], &[loss(&reference, size, &images)], 1e-4);
        let gradients = trainer.parameters_and_gradients().1;
        assert_eq!(gradients.len(), start);
        assert_close(&probes.iter().map(|&probe| gradients[probe]).collect::<Vec<_>>(), &expected, 1e-4);
    }
}

/// The dense layer in front makes the gradient of the input count.
#[track_caller]
fn check_layers(layers: &[Layer], size: Size, normalisation: Normalisation) {
    check(chain(2, &[&[Layer::dense(5)], layers].concat()), size, 1, normalisation);
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn windowed_layers_match_finite_differences(window in windows(), size in sizes(), count_padding: bool) {
        let pools = [Layer::MaxPool(window), Layer::AveragePool { window, count_padding }];
        for layer in [Layer::conv(4, window), Layer::Depthwise(window)].into_iter().chain(pools) {
            check_layers(&[layer], size, Normalisation::Frozen);
        }
    }
}

#[test]
fn the_other_layers_match_finite_differences() {
    let depthwise = [1, 2].map(|stride| Layer::Depthwise(Window::same(3, 3).strided(stride)));
    let cases: [&[Layer]; 6] = [
        &[Layer::Relu],
        &[Layer::dense(32), Layer::dense(18), Layer::dense(18), Layer::Relu6],
        &[NORM],
        &[NORM, Layer::Relu6, Layer::dense(17), NORM, Layer::Relu],
        &[Layer::GlobalAveragePool],
        &depthwise,
    ];
    for (layers, normalisation) in
        cases.into_iter().flat_map(|layers| [(layers, Normalisation::Frozen), (layers, BATCH)])
    {
        check_layers(layers, Size { height: 6, width: 5 }, normalisation);
    }
}

#[test]
fn any_suffix_of_a_branching_graph_matches_finite_differences() {
    let layers: [(Layer, &[usize]); 8] = [
        (Layer::dense(6), &[]),
        (Layer::conv(6, Window::same(1, 3)), &[]),
        (NORM, &[]),
        (Layer::Relu, &[]),
        (Layer::Add { scale: 0.3 }, &[4, 1]),
        (Layer::Add { scale: 1.0 }, &[3, 3]),
        (Layer::Concat, &[5, 0, 6]),
        (Layer::dense(4), &[]),
    ];
    for first in 1..=layers.len() {
        check(network(3, &layers), Size { height: 4, width: 5 }, first, Normalisation::Frozen);
    }
}

#[test]
fn dropout_matches_finite_differences_under_one_seed() {
    let network = with_head(chain(2, &[Layer::dense(5), Layer::Dropout { rate: 0.4 }]));
    let mut trainer = Trainer::new(network, Size::square(3), "input", Normalisation::Frozen).unwrap();
    let features = noise(3 * 18, 0);
    let batch = samples(&features);
    assert_ne!(trainer.backward(&batch, 6).unwrap(), trainer.backward(&batch, 5).unwrap());
    let gradients = trainer.parameters_and_gradients().1.to_vec();
    let mut slope = |index: usize| {
        let [above, below, _] = [1e-2, -2e-2, 1e-2].map(|change| {
            trainer.parameters_and_gradients().0[index] += change;
            f64::from(trainer.backward(&batch, 5).unwrap().loss)
        });
        (above - below) / 2e-2
    };
    assert_close(&gradients, &(0..gradients.len()).map(&mut slope).collect::<Vec<_>>(), 1e-3);
}

#[test]
fn strided_depthwise_gradients_equal_the_worked_example() {
    let (cpu, window) = (Cpu::detect(), Window::same(3, 3).strided(2));
    let [input, output] = [4, 2].map(|side| cpu.shape(Size::square(side), 1));
    let map = |shape: Shape, value: fn(usize) -> f32| -> Vec<_> {
        (0..shape.len()).map(|index| if index % shape.pitch == 0 { value(index / shape.pitch) } else { 0.0 }).collect()
    };
    let (image, upstream) = (map(input, |pixel| pixel as f32), map(output, |_| 1.0));
    let mut conv = TrainedDepthwise::new(cpu, window, input, output);
    conv.set(&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]);

    let (mut of_weights, mut of_input) = ([0.0; 9], vec![0.0; input.len()]);
    conv.add_gradients(&image, &upstream, &mut of_weights);
    conv.input_gradient(&upstream, &mut of_input);
    assert_eq!(of_weights, [5.0, 10.0, 12.0, 10.0, 20.0, 24.0, 18.0, 36.0, 40.0]);
    assert_eq!(of_input, map(input, |pixel| f32::from([4u8, 8, 4, 5, 8, 16, 8, 10, 4, 8, 4, 5, 7, 14, 7, 8][pixel])));
}
