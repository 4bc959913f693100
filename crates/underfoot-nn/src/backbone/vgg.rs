//! VGG16 and VGG19.

use super::builder::{Builder, SAME_3X3};
use crate::{Layer, Window};

/// `convolutions` is the number in each stage.
pub(super) fn with_stages(convolutions: [usize; 5]) -> Builder {
    let mut net = Builder::new(1e-5);
    let mut layers = Vec::new();
    for (channels, count) in [64, 128, 256, 512, 512].into_iter().zip(convolutions) {
        layers.extend([Layer::conv(channels, SAME_3X3), Layer::Relu].repeat(count));
        net.blocks.push(format!("features.{}", layers.len()));
        layers.push(Layer::MaxPool(Window::valid(2, 2).strided(2)));
    }
    for (index, layer) in layers.into_iter().enumerate() {
        net.then(&format!("features.{index}"), layer);
    }
    net.last_feature = net.cursor;
    net.then("pre_logits.fc1", Layer::conv(4096, Window::valid(7, 7))).then("pre_logits.act1", Layer::Relu);
    net.then("pre_logits.fc2", Layer::dense(4096)).then("pre_logits.act2", Layer::Relu);
    net.then("head.global_pool", Layer::GlobalAveragePool).then("head.fc", Layer::dense(1000));
    net
}
