//! The trainable end of a network, and the passes of a batch through it.

use std::mem;
use std::ops::Range;

use fastrand::Rng;
use rayon::prelude::*;

use super::convolution::{TrainedConv, TrainedDepthwise};
use super::norm::TrainedNorm;
use super::plain::{self, Image};
use crate::kernel::plain::Plain;
use crate::kernel::{Buffer, Cpu, Shape, UNCLAMPED, pixels};
use crate::plan::fuse::sole_readers;
use crate::{Architecture, Layer, Size};

enum Op {
    /// An output of the trunk, at this range of a sample's features.
    Features(Range<usize>),
    Conv(Box<TrainedConv>),
    Depthwise(Box<TrainedDepthwise>),
    Norm(TrainedNorm),
    Plain(Plain),
}

pub(super) struct Stage {
    pub node: usize,
    /// Where the node's values are in the state, which holds all parameters and then all statistics.
    pub parameters: Range<usize>,
    pub statistics: Range<usize>,
    op: Op,
    /// Earlier stages.
    inputs: Vec<usize>,
    shape: Shape,
    /// Whether it, or any stage that feeds it, has parameters.
    needs_gradient: bool,
}

/// How a pass in training differs from one in evaluation.
#[derive(Clone, Copy)]
pub(super) struct Training {
    pub batch_statistics: bool,
    pub dropout_seed: u64,
    /// The place of the pass's first image in the whole batch.
    pub first_image: usize,
}

impl Training {
    fn drop_out(self, node: usize, plain: &Plain, image: usize, map: &mut [f32]) {
        if let Layer::Dropout { rate } = plain.layer {
            let mix = |seed, part: usize| Rng::with_seed(seed).u64(..) ^ part as u64;
            plain::drop_out(rate, mix(mix(self.dropout_seed, node), self.first_image + image), plain.output, map);
        }
    }
}

pub(super) struct Suffix {
    cpu: Cpu,
    pub stages: Vec<Stage>,
    /// Each stage's output in the last pass.
    outputs: Vec<Buffer>,
    /// Buffers for gradients, which live only until they have been passed on.
    spare: Vec<Buffer>,
    pub feature_len: usize,
    pub parameter_len: usize,
}

impl Suffix {
    /// The nodes from `first` on that the output needs, after the earlier ones that they read.
    pub(super) fn new(cpu: Cpu, architecture: &Architecture, sizes: &[Size], first: usize) -> Self {
        let (nodes, last) = (&architecture.nodes, architecture.output().0);
        let (needed, reader) = (architecture.needed_for(&[last]), sole_readers(architecture, &[last]));
        let trained: Vec<_> = (first..=last).filter(|&node| needed[node]).collect();
        let crossing = (0..first).filter(|node| trained.iter().any(|&later| nodes[later].inputs.contains(node)));
        let parameter_len = trained.iter().map(|&node| nodes[node].trainable_count()).sum();

        let (mut features, mut parameters, mut statistics) = (0..0, 0..0, parameter_len..parameter_len);
        let next = |range: &mut Range<usize>, len: usize| {
            *range = range.end..range.end + len;
            range.clone()
        };
        let mut stages: Vec<Stage> = Vec::new();
        let mut stage_of = vec![0; nodes.len()];
        for index in crossing.chain(trained.iter().copied()) {
            let (node, is_trained) = (&nodes[index], index >= first);
            let shape = cpu.shape(sizes[index], node.channels);
            let inputs: Vec<_> = node.inputs.iter().filter(|_| is_trained).map(|&input| stage_of[input]).collect();
            if let (Some(clamp), &[input]) = (node.layer.clamp(), &inputs[..])
                && let Stage { node, op: Op::Norm(norm), .. } = &mut stages[input]
                && reader[*node] == Some(index)
            {
                (norm.clamp, stage_of[index]) = (clamp, input);
                continue;
            }
            let shapes: Vec<_> = inputs.iter().map(|&input| stages[input].shape).collect();
            let op = match node.layer {
                _ if !is_trained => Op::Features(next(&mut features, shape.dense().len())),
                Layer::Conv { window, .. } => Op::Conv(Box::new(TrainedConv::new(cpu, window, shapes[0], shape))),
                Layer::Depthwise(window) => {
                    Op::Depthwise(Box::new(TrainedDepthwise::new(cpu, window, shapes[0], shape)))
                }
                Layer::BatchNorm { epsilon } => Op::Norm(TrainedNorm::new(cpu, shape, epsilon, UNCLAMPED)),
                layer => Op::Plain(Plain { layer, inputs: shapes, output: shape }),
            };
            let parameters = next(&mut parameters, if is_trained { node.trainable_count() } else { 0 });
            let statistics = next(&mut statistics, if is_trained { node.statistic_count() } else { 0 });
            let needs_gradient = !parameters.is_empty() || inputs.iter().any(|&input| stages[input].needs_gradient);
            stage_of[index] = stages.len();
            stages.push(Stage { node: index, parameters, statistics, op, inputs, shape, needs_gradient });
        }
        let outputs = stages.iter().map(|_| Buffer::default()).collect();
        Self { cpu, stages, outputs, spare: Vec::new(), feature_len: features.end, parameter_len }
    }

    pub(super) fn trunk_outputs(&self) -> Vec<usize> {
        self.stages.iter().filter(|stage| matches!(stage.op, Op::Features(_))).map(|stage| stage.node).collect()
    }

    /// The floats that one image takes in all the stages.
    pub(super) fn floats_per_image(&self) -> usize {
        self.stages.iter().map(|stage| stage.shape.len()).sum()
    }

    pub(super) fn output_shape(&self) -> Shape {
        self.stages[self.stages.len() - 1].shape
    }

    /// Packs the weights, for the backward pass too if that will follow.
    pub(super) fn load(&mut self, state: &[f32], for_backward: bool) {
        let needs_gradient: Vec<_> = self.stages.iter().map(|stage| for_backward && stage.needs_gradient).collect();
        self.stages.par_iter_mut().for_each(|Stage { op, parameters, inputs, .. }| match op {
            Op::Conv(conv) => conv.set(&state[parameters.clone()], needs_gradient[inputs[0]]),
            Op::Depthwise(conv) => conv.set(&state[parameters.clone()]),
            _ => {}
        });
    }

    /// Returns the output for each sample, as a padded pixel.
    pub(super) fn forward(&mut self, state: &[f32], features: &[&[f32]], training: Option<Training>) -> &[f32] {
        for (index, stage) in self.stages.iter_mut().enumerate() {
            let (earlier, [output, ..]) = self.outputs.split_at_mut(index) else { unreachable!("each has an output") };
            let (shape, input) = (stage.shape, |position: usize| &earlier[stage.inputs[position]][..]);
            output.set_len(features.len() * shape.len());
            match &mut stage.op {
                Op::Features(range) => output.par_chunks_mut(shape.len()).zip(features).for_each(|(map, features)| {
                    pixels::copy_channels(&features[range.clone()], shape.channels, map, shape.pitch, shape.channels);
                    pixels::clear_padding(shape, map);
                }),
                Op::Conv(conv) => conv.forward(input(0), output),
                Op::Depthwise(conv) => conv.forward(input(0), output),
                Op::Norm(norm) => {
                    let is_frozen = !training.is_some_and(|training| training.batch_statistics);
                    let statistics = is_frozen.then(|| &state[stage.statistics.clone()]);
                    norm.forward(&state[stage.parameters.clone()], statistics, input(0), output);
                }
                Op::Plain(plain) => output.par_chunks_mut(shape.len()).enumerate().for_each(|(image, map)| {
                    plain.run(self.cpu, |position| image_of(input(position), plain.inputs[position], image), 0, map);
                    training.inspect(|training| training.drop_out(stage.node, plain, image, map));
                }),
            }
        }
        &self.outputs[self.stages.len() - 1]
    }

    /// Passes the gradient of the last forward pass's output back, and adds to the parameters' `gradients`.
    pub(super) fn backward(&mut self, output_gradient: &[f32], training: Training, gradients: &mut [f32]) {
        let Self { cpu, stages, outputs, spare, .. } = self;
        let mut flows: Vec<Option<Buffer>> = stages.iter().map(|_| None).collect();
        let last = flows[stages.len() - 1].insert(reuse(spare, output_gradient.len()));
        last.copy_from_slice(output_gradient);
        for index in (0..stages.len()).rev() {
            let (earlier, [stage, ..]) = stages.split_at_mut(index) else { unreachable!("the index is in range") };
            let Some(mut upstream) = flows[index].take() else { continue };
            let (input, gradients) = (&outputs[stage.inputs[0]], &mut gradients[stage.parameters.clone()]);
            match &mut stage.op {
                Op::Conv(conv) => conv.add_gradients(input, &upstream, gradients),
                Op::Depthwise(conv) => conv.add_gradients(input, &upstream, gradients),
                Op::Norm(norm) => norm.backward(input, &mut upstream, gradients),
                Op::Features(_) | Op::Plain(_) => {}
            }
            for (position, &source) in
                stage.inputs.iter().enumerate().filter(|(_, source)| earlier[**source].needs_gradient)
            {
                let mut flow = reuse(spare, outputs[source].len());
                match &mut stage.op {
                    Op::Conv(conv) => conv.input_gradient(&upstream, &mut flow),
                    Op::Depthwise(conv) => conv.input_gradient(&upstream, &mut flow),
                    Op::Norm(_) | Op::Features(_) => mem::swap(&mut flow, &mut upstream),
                    Op::Plain(plain) => {
                        flow.par_chunks_mut(plain.inputs[position].len()).enumerate().for_each(|(image, map)| {
                            let values = Image {
                                input: image_of(input, plain.inputs[0], image),
                                output: image_of(&outputs[index], plain.output, image),
                                upstream: image_of(&upstream, plain.output, image),
                            };
                            plain::input_gradient(*cpu, plain, position, &values, map);
                            training.drop_out(stage.node, plain, image, map);
                        });
                    }
                }
                if let Some(other) = flows[source].take() {
                    pixels::update(*cpu, &other, &mut flow, |own, other| own + other);
                    spare.push(other);
                }
                flows[source] = Some(flow);
            }
            spare.push(upstream);
        }
    }

    /// Moves the stored statistics towards those of the last forward pass.
    pub(super) fn update_statistics(&self, momentum: f32, state: &mut [f32]) {
        for stage in &self.stages {
            if let Op::Norm(norm) = &stage.op {
                norm.update_statistics(momentum, &mut state[stage.statistics.clone()]);
            }
        }
    }
}

fn image_of(batch: &[f32], shape: Shape, image: usize) -> &[f32] {
    &batch[image * shape.len()..][..shape.len()]
}

fn reuse(spare: &mut Vec<Buffer>, len: usize) -> Buffer {
    let mut buffer = spare.pop().unwrap_or_default();
    buffer.set_len(len);
    buffer
}
