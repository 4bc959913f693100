//! InceptionResNetV2.

use super::builder::{Builder, POINT, REDUCE, SAME_3X3};
use crate::{Layer, NodeId, Window};

/// The channels and window of each unit in a branch.
type Branch = &'static [(usize, Window)];

const MIXED_5B: &[Branch] =
    &[&[(96, POINT)], &[(48, POINT), (64, Window::same(5, 5))], &[(64, POINT), (96, SAME_3X3), (96, SAME_3X3)]];
const BLOCK_35: &[Branch] =
    &[&[(32, POINT)], &[(32, POINT), (32, SAME_3X3)], &[(32, POINT), (48, SAME_3X3), (64, SAME_3X3)]];
const MIXED_6A: &[Branch] = &[&[(384, REDUCE)], &[(256, POINT), (256, SAME_3X3), (384, REDUCE)]];
const BLOCK_17: &[Branch] = &[&[(192, POINT)], &[(128, POINT), (160, Window::same(1, 7)), (192, Window::same(7, 1))]];
const MIXED_7A: &[Branch] =
    &[&[(256, POINT), (384, REDUCE)], &[(256, POINT), (288, REDUCE)], &[(256, POINT), (288, SAME_3X3), (320, REDUCE)]];
const BLOCK_8: &[Branch] = &[&[(192, POINT)], &[(192, POINT), (224, Window::same(1, 3)), (256, Window::same(3, 1))]];

pub(super) fn v2() -> Builder {
    let mut net = Builder::new(1e-3);
    net.inception_stem(["conv2d_1a", "conv2d_2a", "conv2d_2b", "maxpool_3a", "conv2d_3b", "conv2d_4a", "maxpool_5a"]);
    net.block("mixed_5b", |net, input| {
        let mut outputs = branches(net, input, MIXED_5B);
        net.from(input).then("branch3.0", Layer::AveragePool { window: SAME_3X3, count_padding: false });
        outputs.push(net.unit("branch3.1", 64, POINT).cursor);
        net.join("concat", Layer::Concat, &outputs);
    });
    repeat(&mut net, "repeat", 10, BLOCK_35, 0.17);
    net.block("mixed_6a", |net, input| reduction(net, input, MIXED_6A));
    repeat(&mut net, "repeat_1", 20, BLOCK_17, 0.1);
    net.block("mixed_7a", |net, input| reduction(net, input, MIXED_7A));
    repeat(&mut net, "repeat_2", 9, BLOCK_8, 0.2);
    net.block("block8", |net, input| residual(net, input, BLOCK_8, 1.0));
    net.unit("conv2d_7b", 1536, POINT);
    net.classifier("classif")
}

fn repeat(net: &mut Builder, name: &str, count: usize, table: &[Branch], scale: f32) {
    for index in 0..count {
        net.block(&format!("{name}.{index}"), |net, input| {
            residual(net, input, table, scale);
            net.then("act", Layer::Relu);
        });
    }
}

fn residual(net: &mut Builder, input: NodeId, table: &[Branch], scale: f32) {
    let channels = net.channels();
    let outputs = branches(net, input, table);
    let mixed = net.join("concat", Layer::Concat, &outputs).then("conv2d", Layer::dense(channels)).cursor;
    net.join("add", Layer::Add { scale }, &[mixed, input]);
}

fn reduction(net: &mut Builder, input: NodeId, table: &[Branch]) {
    let mut outputs = branches(net, input, table);
    outputs.push(net.from(input).then("pool", Layer::MaxPool(REDUCE)).cursor);
    net.join("concat", Layer::Concat, &outputs);
}

fn branches(net: &mut Builder, input: NodeId, table: &[Branch]) -> Vec<NodeId> {
    let mut outputs = Vec::new();
    for (branch, units) in table.iter().enumerate() {
        net.from(input);
        for (index, &(channels, window)) in units.iter().enumerate() {
            let name = if units.len() == 1 { format!("branch{branch}") } else { format!("branch{branch}.{index}") };
            net.unit(&name, channels, window);
        }
        outputs.push(net.cursor);
    }
    outputs
}
