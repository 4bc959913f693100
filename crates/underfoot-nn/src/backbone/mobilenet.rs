//! MobileNetV2.

use super::builder::{Builder, POINT, SAME_3X3};
use crate::Layer;

/// Output channels, blocks and first stride of the stages that expand their input sixfold.
const STAGES: [(usize, usize, usize); 6] = [(24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)];

pub(super) fn v2() -> Builder {
    let mut net = Builder::new(1e-5);
    net.conv("conv_stem", 32, SAME_3X3.strided(2)).norm("bn1").then("act1", Layer::Relu6);
    net.block("blocks.0.0", |net, _| {
        net.then("conv_dw", Layer::Depthwise(SAME_3X3)).norm("bn1").then("act1", Layer::Relu6);
        net.conv("conv_pw", 16, POINT).norm("bn2");
    });
    for (stage, (channels, blocks, first_stride)) in (1..).zip(STAGES) {
        for block in 0..blocks {
            let window = SAME_3X3.strided(if block == 0 { first_stride } else { 1 });
            net.block(&format!("blocks.{stage}.{block}"), |net, input| {
                net.conv("conv_pw", 6 * net.channels(), POINT).norm("bn1").then("act1", Layer::Relu6);
                net.then("conv_dw", Layer::Depthwise(window)).norm("bn2").then("act2", Layer::Relu6);
                net.conv("conv_pwl", channels, POINT).norm("bn3");
                if block > 0 {
                    net.add(input);
                }
            });
        }
    }
    net.conv("conv_head", 1280, POINT).norm("bn2").then("act2", Layer::Relu6);
    net.classifier("classifier")
}
