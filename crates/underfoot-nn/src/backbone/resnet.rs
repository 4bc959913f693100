//! ResNet50.

use super::builder::{Builder, POINT, SAME_3X3};
use crate::{Layer, Window};

/// `blocks` is the number of bottleneck blocks in each stage.
pub(super) fn with_stages(blocks: [usize; 4]) -> Builder {
    let mut net = Builder::new(1e-5);
    net.conv("conv1", 64, Window::same(7, 7).strided(2)).norm("bn1").then("act1", Layer::Relu);
    net.then("maxpool", Layer::MaxPool(SAME_3X3.strided(2)));
    for (stage, count) in blocks.into_iter().enumerate() {
        let width = 64 << stage;
        for block in 0..count {
            let stride = if block == 0 && stage > 0 { 2 } else { 1 };
            net.block(&format!("layer{}.{block}", stage + 1), |net, input| {
                let shortcut = match block {
                    0 => net.conv("downsample.0", 4 * width, POINT.strided(stride)).norm("downsample.1").cursor,
                    _ => input,
                };
                net.from(input).conv("conv1", width, POINT).norm("bn1").then("act1", Layer::Relu);
                net.conv("conv2", width, SAME_3X3.strided(stride)).norm("bn2").then("act2", Layer::Relu);
                net.conv("conv3", 4 * width, POINT).norm("bn3").add(shortcut).then("act3", Layer::Relu);
            });
        }
    }
    net.classifier("fc")
}
