use proptest::prelude::*;

use super::inference::{seeded, sizes};
use super::reference::Reference;
use super::{NORM, assert_close, chain, cpus, network, noise};
use crate::{Backbone, Layer, Network, Plan, Size, Window};

/// On each instruction set, the quantised network is near the exact one, and the same on three threads.
#[track_caller]
fn check(exact: &Network, size: Size, calibration: &[f32], input: &[f32], tolerance: f64) {
    let quantised = exact.clone().quantise(size, &[calibration]).unwrap();
    assert!(quantised.is_quantised());
    let expected = Reference::new(exact).run(size, input).values;
    for cpu in cpus() {
        let plan = Plan::for_nodes(cpu, &quantised, size, &[exact.architecture.output().0]).unwrap();
        let output = plan.run(input, &mut plan.scratch()).unwrap().to_vec();
        assert_close(&output, &expected, tolerance);
        assert_eq!(plan.run(input, &mut plan.scratch_for_threads(3)).unwrap(), output);
    }
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn any_layer_is_near_its_exact_twin(size in sizes(), inputs in 8..70usize, channels in 4..70usize, side in 1..3usize) {
        let [calibration, input] = [0, 1].map(|seed| noise(size.pixels() * inputs, seed));
        let layers = [Layer::Relu, Layer::conv(channels, Window::same(side, side)), NORM];
        check(&chain(inputs, &layers), size, &calibration, &input, 0.02);
    }
}

#[test]
fn a_bottleneck_is_near_its_exact_twin() {
    let (size, depthwise) = (Size { height: 37, width: 30 }, Layer::Depthwise(Window::same(3, 3)));
    let mut layers = [Layer::dense(72), Layer::Relu6, depthwise, Layer::Relu6, Layer::dense(12), NORM]
        .map(|layer| (layer, &[][..]))
        .to_vec();
    layers.push((Layer::Add { scale: 0.5 }, &[6, 0]));
    check(&network(12, &layers), size, &noise(size.pixels() * 12, 0), &noise(size.pixels() * 12, 1), 0.02);
}

/// DINOv2's patch embedding, first block and class token, at a twelfth of its width.
#[test]
fn a_transformer_block_is_near_its_exact_twin_in_floats_and_in_integers() {
    let (norm, add) = (Layer::LayerNorm { epsilon: 1e-6 }, Layer::Add { scale: 1.0 });
    let layers: [(Layer, &[usize]); 16] = [
        (Layer::conv(32, Window::valid(14, 14).strided(14)), &[]),
        (Layer::Tokens { grid: Size { height: 3, width: 4 } }, &[]),
        (norm, &[]),
        (Layer::dense(96), &[]),
        (Layer::Attention { heads: 2 }, &[]),
        (Layer::dense(32), &[]),
        (Layer::LayerScale, &[]),
        (add, &[7, 2]),
        (norm, &[]),
        (Layer::dense(128), &[]),
        (Layer::Gelu, &[]),
        (Layer::dense(32), &[]),
        (Layer::LayerScale, &[]),
        (add, &[13, 8]),
        (norm, &[]),
        (Layer::ClassToken, &[]),
    ];
    let size = Size { height: 42, width: 56 };
    let [calibration, input] = [0, 1].map(|seed| noise(size.pixels() * 3, seed));
    for exact in [network(3, &layers[..15]), network(3, &layers)] {
        super::inference::check(&exact, size);
        // Four layers are rounded, and their errors add in squares.
        check(&exact, size, &calibration, &input, 0.02 * 4.0_f64.sqrt());
    }
}

#[test]
fn inputs_far_outside_the_calibration_do_not_saturate() {
    let (exact, size) = (chain(32, &[Layer::dense(20)]), Size::square(6));
    let typical = noise(36 * 32, 0);
    let huge: Vec<_> = typical.iter().map(|value| 1e4 * value + 500.0).collect();
    check(&exact, size, &typical, &huge, 0.02);
    check(&exact, size, &[0.0; 36 * 32], &huge, 0.02);
}

#[test]
fn no_pattern_of_large_weights_overflows_a_short_sum() {
    let mut exact = chain(8, &[Layer::dense(512)]);
    let weight =
        |at: usize| f32::from(u8::from((at % 256) >> (at / 512) & 1 == 1)) * if at % 512 < 256 { 1.0 } else { -1.0 };
    exact.values[1] = (0..8 * 512).map(weight).chain([0.0; 512]).collect();
    check(&exact, Size::square(1), &[0.0; 8], &[1.0; 8], 0.005);
}

#[test]
fn the_largest_products_do_not_overflow() {
    let mut exact = chain(4096, &[Layer::dense(1)]);
    exact.values[1].fill(1.0);
    for extreme in [1.0, -1.0] {
        check(&exact, Size::square(1), &[0.0; 4096], &[extreme; 4096], 1e-5);
    }
}

#[test]
fn the_modified_mobilenet_saves_in_under_two_megabytes_and_loads_unchanged() {
    let backbone = Backbone::MobileNetV2Modified;
    let network = backbone.with_paper_head(backbone.features().random(0), 3, 0).unwrap();
    let network = network.quantise(Size::square(64), &[noise(64 * 64 * 3, 0)]).unwrap();
    let bytes = postcard::to_allocvec(&network).unwrap();
    assert!(bytes.len() < 1_950_000, "{}", bytes.len());
    assert_eq!(postcard::from_bytes::<Network>(&bytes).unwrap(), network);
}

#[test]
fn damaged_integers_fail_at_load() {
    let network = chain(8, &[Layer::dense(2)]).quantise(Size::square(1), &[[0.0; 8]]).unwrap();
    for (field, len) in [("weights", 3), ("input_means", 4), ("input_scales", 32), ("output_scales", 0), ("bias", 4)] {
        let mut saved = serde_json::to_value(&network).unwrap();
        saved[1]["values"]["Integer"][field] = vec![0; len].into();
        assert!(serde_json::from_value::<Network>(saved).is_err(), "{field}");
    }
}
