//! Xception.

use super::builder::{Builder, POINT, REDUCE, SAME_3X3};
use crate::{Layer, Window};

pub(super) fn xception() -> Builder {
    let mut net = Builder::new(1e-5);
    net.conv("conv1", 32, REDUCE).norm("bn1").then("act1", Layer::Relu);
    net.conv("conv2", 64, Window::valid(3, 3)).norm("bn2").then("act2", Layer::Relu);
    block(&mut net, 1, &[128, 128]);
    block(&mut net, 2, &[256, 256]);
    block(&mut net, 3, &[728, 728]);
    (4..=11).for_each(|number| block(&mut net, number, &[728, 728, 728]));
    block(&mut net, 12, &[728, 1024]);
    separable(&mut net, "conv3", 1536).norm("bn3").then("act3", Layer::Relu);
    separable(&mut net, "conv4", 2048).norm("bn4").then("act4", Layer::Relu);
    net.classifier("fc")
}

/// Separable convolutions of these `widths` beside a shortcut. A block that adds channels also halves the size.
fn block(net: &mut Builder, number: usize, widths: &[usize]) {
    net.block(&format!("block{number}"), |net, input| {
        let input_channels = net.channels();
        let mut names = (0..).map(|index| format!("rep.{index}"));
        let mut name = || names.next().expect("the names are endless");
        for &channels in widths {
            // The first block's input has just been through a ReLU.
            if number > 1 || net.cursor != input {
                net.then(&name(), Layer::Relu);
            }
            separable(net, &name(), channels).norm(&name());
        }
        let channels = net.channels();
        if channels == input_channels {
            net.add(input);
        } else {
            let pooled = net.then(&name(), Layer::MaxPool(SAME_3X3.strided(2))).cursor;
            net.from(input).conv("skip", channels, POINT.strided(2)).norm("skipbn").add(pooled);
        }
    });
}

fn separable<'a>(net: &'a mut Builder, name: &str, channels: usize) -> &'a mut Builder {
    net.then(&format!("{name}.conv1"), Layer::Depthwise(SAME_3X3)).conv(&format!("{name}.pointwise"), channels, POINT)
}
