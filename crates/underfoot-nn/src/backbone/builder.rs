//! Shorthand for describing the backbones.

use crate::{Architecture, Layer, NodeId, Window};

pub(super) const POINT: Window = Window::POINT;
pub(super) const SAME_3X3: Window = Window::same(3, 3);
/// The unpadded window with which the Inception family halves a feature map.
pub(super) const REDUCE: Window = Window::valid(3, 3).strided(2);

/// An architecture under construction. Each new layer takes the `cursor` as its input, and moves it on.
pub(super) struct Builder {
    pub architecture: Architecture,
    pub blocks: Vec<String>,
    pub last_feature: NodeId,
    pub cursor: NodeId,
    /// What the names of new layers start with.
    prefix: String,
    epsilon: f32,
}

impl Builder {
    pub(super) fn new(epsilon: f32) -> Self {
        let architecture = Architecture::new(3).expect("three channels are valid");
        let input = architecture.output();
        Self { architecture, blocks: Vec::new(), last_feature: input, cursor: input, prefix: String::new(), epsilon }
    }

    pub(super) fn channels(&self) -> usize {
        self.architecture.nodes[self.cursor.0].channels
    }

    /// Names the layers that `describe` adds as one module, and lists that as a block. `describe` gets its input.
    pub(super) fn block(&mut self, name: &str, describe: impl FnOnce(&mut Self, NodeId)) {
        self.prefix = format!("{name}.");
        describe(self, self.cursor);
        self.prefix.clear();
        self.blocks.push(name.to_owned());
    }

    pub(super) fn from(&mut self, node: NodeId) -> &mut Self {
        self.cursor = node;
        self
    }

    pub(super) fn join(&mut self, name: &str, layer: Layer, inputs: &[NodeId]) -> &mut Self {
        let name = format!("{}{name}", self.prefix);
        self.cursor = self.architecture.push(&name, layer, inputs).expect("the backbones are valid");
        self
    }

    pub(super) fn then(&mut self, name: &str, layer: Layer) -> &mut Self {
        self.join(name, layer, &[self.cursor])
    }

    /// A convolution without a bias.
    pub(super) fn conv(&mut self, name: &str, channels: usize, window: Window) -> &mut Self {
        self.then(name, Layer::Conv { channels, window, bias: false })
    }

    pub(super) fn norm(&mut self, name: &str) -> &mut Self {
        self.then(name, Layer::BatchNorm { epsilon: self.epsilon })
    }

    pub(super) fn add(&mut self, shortcut: NodeId) -> &mut Self {
        self.join("add", Layer::Add { scale: 1.0 }, &[self.cursor, shortcut])
    }

    /// timm's `ConvNormAct`.
    pub(super) fn unit(&mut self, name: &str, channels: usize, window: Window) -> &mut Self {
        self.conv(&format!("{name}.conv"), channels, window).norm(&format!("{name}.bn"));
        self.then(&format!("{name}.act"), Layer::Relu)
    }

    /// The first layers of both Inceptions, which differ only in their names.
    pub(super) fn inception_stem(&mut self, names: [&str; 7]) {
        self.unit(names[0], 32, REDUCE).unit(names[1], 32, Window::valid(3, 3)).unit(names[2], 64, SAME_3X3);
        self.then(names[3], Layer::MaxPool(REDUCE));
        self.unit(names[4], 80, POINT).unit(names[5], 192, Window::valid(3, 3));
        self.then(names[6], Layer::MaxPool(REDUCE));
        self.blocks.extend([names[3], names[6]].map(str::to_owned));
    }

    /// Ends the features here, and adds the usual ImageNet classifier.
    pub(super) fn classifier(mut self, name: &str) -> Self {
        self.last_feature = self.cursor;
        self.then("global_pool", Layer::GlobalAveragePool).then(name, Layer::dense(1000));
        self
    }
}
