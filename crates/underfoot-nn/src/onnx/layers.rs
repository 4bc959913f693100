//! Each layer as ONNX operators.

use super::{Attribute, Graph, Value};
use crate::architecture::Node;
use crate::weights::for_each_weight;
use crate::{Layer, Network, Window};

impl Graph {
    /// Adds a network, in evaluation mode, on an `input` of shape `[batch, channels, height, width]`.
    ///
    /// Its output has that layout too, or is `[batch, channels]` if it comes after a global pool.
    pub fn network(&mut self, network: &Network, input: &Value) -> Value {
        // Each node's output, and whether that is a matrix and no longer a map.
        let mut outputs = vec![(input.clone(), false)];
        for (node, values) in network.architecture.nodes.iter().zip(&network.values).skip(1) {
            let pools = matches!(node.layer, Layer::GlobalAveragePool | Layer::MeanAndDeviation);
            let is_dense = matches!(node.layer, Layer::Conv { window: Window::POINT, .. });
            let takes_matrices = is_dense || !(pools || node.layer.window().is_some());
            let is_flat = takes_matrices && node.inputs.iter().all(|&input| outputs[input].1);
            let inputs: Vec<_> = (node.inputs.iter().map(|&input| match &outputs[input] {
                (matrix, true) if !is_flat => {
                    let axes = self.integers(&[2, 3]);
                    self.op("Unsqueeze", &[matrix, &axes])
                }
                (value, _) => value.clone(),
            }))
            .collect();
            let output = self.layer(node, values, &inputs.iter().collect::<Vec<_>>(), is_flat);
            outputs.push(if pools { (self.op("Flatten", &[&output]), true) } else { (output, is_flat) });
        }
        outputs.swap_remove(network.architecture.output().0).0
    }

    fn layer(&mut self, node: &Node, values: &[f32], inputs: &[&Value], is_flat: bool) -> Value {
        let input = inputs[0];
        let channel_axis = [("axis", Attribute::Int(1))];
        match node.layer {
            Layer::Conv { .. } if is_flat => {
                let (weights, bias) = values.split_at(node.weight_count());
                let weights = self.constant(&[node.input_channels, node.channels], weights);
                let bias = (!bias.is_empty()).then(|| self.constant(&[node.channels], bias));
                self.op("Gemm", &[input, &weights].into_iter().chain(&bias).collect::<Vec<_>>())
            }
            Layer::Conv { window, .. } => self.convolution(node, values, input, window, 1),
            Layer::Depthwise(window) => self.convolution(node, values, input, window, node.channels),
            Layer::BatchNorm { epsilon } => {
                let parts: Vec<_> =
                    values.chunks(node.channels).map(|part| self.constant(&[part.len()], part)).collect();
                let inputs: Vec<_> = [input].into_iter().chain(&parts).collect();
                self.op_with("BatchNormalization", &inputs, &[("epsilon", Attribute::Float(epsilon))])
            }
            Layer::Relu => self.op("Relu", inputs),
            Layer::Relu6 => {
                let [low, high] = [0.0, 6.0].map(|limit| self.constant(&[], &[limit]));
                self.op("Clip", &[input, &low, &high])
            }
            Layer::MaxPool(window) => self.windowed("MaxPool", inputs, window, None),
            Layer::AveragePool { window, count_padding } => {
                self.windowed("AveragePool", inputs, window, Some(("count_include_pad", count_padding.into())))
            }
            Layer::GlobalAveragePool => self.op("GlobalAveragePool", inputs),
            Layer::MeanAndDeviation => {
                let mean = self.op("GlobalAveragePool", inputs);
                let centred = self.op("Sub", &[input, &mean]);
                let squares = self.op("Mul", &[&centred, &centred]);
                let variance = self.op("GlobalAveragePool", &[&squares]);
                let deviation = self.op("Sqrt", &[&variance]);
                self.op_with("Concat", &[&mean, &deviation], &channel_axis)
            }
            Layer::Add { scale: 1.0 } => self.op("Add", inputs),
            Layer::Add { scale } => {
                let scale = self.constant(&[], &[scale]);
                let scaled = self.op("Mul", &[input, &scale]);
                self.op("Add", &[&scaled, inputs[1]])
            }
            Layer::Concat => self.op_with("Concat", inputs, &channel_axis),
            Layer::Input { .. } | Layer::Dropout { .. } => input.clone(),
        }
    }

    fn convolution(&mut self, node: &Node, values: &[f32], input: &Value, window: Window, groups: usize) -> Value {
        let (weights, bias) = values.split_at(node.weight_count());
        let inputs = node.input_channels / groups;
        let mut reordered = vec![0.0; weights.len()];
        for_each_weight(node.channels, inputs, window.taps(), |ours, theirs| reordered[theirs] = weights[ours]);
        let weights = self.constant(&[node.channels, inputs, window.kernel[0], window.kernel[1]], &reordered);
        let bias = (!bias.is_empty()).then(|| self.constant(&[node.channels], bias));
        let inputs: Vec<_> = [input, &weights].into_iter().chain(&bias).collect();
        self.windowed("Conv", &inputs, window, Some(("group", groups as i64)))
    }

    fn windowed(&mut self, operator: &str, inputs: &[&Value], window: Window, setting: Option<(&str, i64)>) -> Value {
        let [kernel, strides, padding] =
            [window.kernel, [window.stride; 2], window.padding].map(|pair| pair.map(|n| n as i64));
        let pads = padding.repeat(2);
        let lists = [("kernel_shape", &kernel[..]), ("strides", &strides), ("pads", &pads)];
        let mut attributes = lists.map(|(name, list)| (name, Attribute::Ints(list))).to_vec();
        attributes.extend(setting.map(|(name, value)| (name, Attribute::Int(value))));
        self.op_with(operator, inputs, &attributes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Architecture;

    #[test]
    fn pooled_values_are_matrices_until_a_window_needs_a_map() {
        let mut network = Architecture::new(3).unwrap().random(0);
        let layers = [Layer::dense(4), Layer::GlobalAveragePool, Layer::dense(4), Layer::Depthwise(Window::same(3, 3))];
        for (index, layer) in layers.into_iter().enumerate() {
            network = network.append(&index.to_string(), layer, 0).unwrap();
        }
        let mut graph = Graph::new();
        let input = graph.input("image", &[3, 8, 8]);
        graph.network(&network, &input);
        let operators: Vec<_> = graph.graph.node.iter().map(|node| node.op_type.as_str()).collect();
        assert_eq!(operators, ["Conv", "GlobalAveragePool", "Flatten", "Gemm", "Unsqueeze", "Conv"]);
    }
}
