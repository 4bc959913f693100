//! InceptionV3, without the auxiliary classifier.

use super::builder::{Builder, POINT, REDUCE, SAME_3X3};
use crate::{Layer, NodeId, Window};

const ROW_7: Window = Window::same(1, 7);
const COLUMN_7: Window = Window::same(7, 1);

pub(super) fn v3() -> Builder {
    let mut net = Builder::new(1e-3);
    net.inception_stem([
        "Conv2d_1a_3x3",
        "Conv2d_2a_3x3",
        "Conv2d_2b_3x3",
        "Pool1",
        "Conv2d_3b_1x1",
        "Conv2d_4a_3x3",
        "Pool2",
    ]);
    for (name, pooled) in [("Mixed_5b", 32), ("Mixed_5c", 64), ("Mixed_5d", 64)] {
        net.block(name, |net, input| fine_block(net, input, pooled));
    }
    net.block("Mixed_6a", first_reduction);
    for (name, width) in [("Mixed_6b", 128), ("Mixed_6c", 160), ("Mixed_6d", 160), ("Mixed_6e", 192)] {
        net.block(name, |net, input| factorised_block(net, input, width));
    }
    net.block("Mixed_7a", second_reduction);
    net.block("Mixed_7b", coarse_block);
    net.block("Mixed_7c", coarse_block);
    net.classifier("fc")
}

fn fine_block(net: &mut Builder, input: NodeId, pooled: usize) {
    let branches = [
        net.unit("branch1x1", 64, POINT).cursor,
        chain(net, input, "branch5x5", &[(48, POINT), (64, Window::same(5, 5))]),
        chain(net, input, "branch3x3dbl", &[(64, POINT), (96, SAME_3X3), (96, SAME_3X3)]),
        pooled_branch(net, input, pooled),
    ];
    net.join("concat", Layer::Concat, &branches);
}

fn first_reduction(net: &mut Builder, input: NodeId) {
    let branches = [
        net.unit("branch3x3", 384, REDUCE).cursor,
        chain(net, input, "branch3x3dbl", &[(64, POINT), (96, SAME_3X3), (96, REDUCE)]),
        net.from(input).then("pool", Layer::MaxPool(REDUCE)).cursor,
    ];
    net.join("concat", Layer::Concat, &branches);
}

fn factorised_block(net: &mut Builder, input: NodeId, width: usize) {
    let double = [(width, POINT), (width, COLUMN_7), (width, ROW_7), (width, COLUMN_7), (192, ROW_7)];
    let branches = [
        net.unit("branch1x1", 192, POINT).cursor,
        chain(net, input, "branch7x7", &[(width, POINT), (width, ROW_7), (192, COLUMN_7)]),
        chain(net, input, "branch7x7dbl", &double),
        pooled_branch(net, input, 192),
    ];
    net.join("concat", Layer::Concat, &branches);
}

fn second_reduction(net: &mut Builder, input: NodeId) {
    let branches = [
        chain(net, input, "branch3x3", &[(192, POINT), (320, REDUCE)]),
        chain(net, input, "branch7x7x3", &[(192, POINT), (192, ROW_7), (192, COLUMN_7), (192, REDUCE)]),
        net.from(input).then("pool", Layer::MaxPool(REDUCE)).cursor,
    ];
    net.join("concat", Layer::Concat, &branches);
}

fn coarse_block(net: &mut Builder, input: NodeId) {
    let mut branches = vec![net.unit("branch1x1", 320, POINT).cursor];
    for (name, units) in [("branch3x3", &[(384, POINT)][..]), ("branch3x3dbl", &[(448, POINT), (384, SAME_3X3)])] {
        let fork = chain(net, input, name, units);
        for (letter, window) in [('a', Window::same(1, 3)), ('b', Window::same(3, 1))] {
            branches.push(net.from(fork).unit(&format!("{name}_{}{letter}", units.len() + 1), 384, window).cursor);
        }
    }
    branches.push(pooled_branch(net, input, 192));
    net.join("concat", Layer::Concat, &branches);
}

/// Units named `name_1`, `name_2` and so on.
fn chain(net: &mut Builder, input: NodeId, name: &str, units: &[(usize, Window)]) -> NodeId {
    net.from(input);
    for (number, &(channels, window)) in (1..).zip(units) {
        net.unit(&format!("{name}_{number}"), channels, window);
    }
    net.cursor
}

fn pooled_branch(net: &mut Builder, input: NodeId, channels: usize) -> NodeId {
    net.from(input).then("pool", Layer::AveragePool { window: SAME_3X3, count_padding: true });
    net.unit("branch_pool", channels, POINT).cursor
}
