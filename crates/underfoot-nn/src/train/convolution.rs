//! Dense and depthwise convolution over a batch, forward and backward.
//!
//! The gradient of a convolution's input is itself a convolution: of the upstream gradient, spread out by the stride,
//! with the kernel turned half a circle. So both directions run on the forward kernels.

use rayon::prelude::*;

use crate::kernel::conv::Conv;
use crate::kernel::depthwise::Depthwise;
use crate::kernel::gemm::{Addend, Packed};
use crate::kernel::pixels::{self, Placement};
use crate::kernel::{Buffer, Cpu, Shape, UNCLAMPED};
use crate::{Size, Window};

/// The pixels over which a pointwise layer's weight gradient is summed in one product.
const GRADIENT_DEPTH: usize = 256;

/// The window of the reverse convolution, and the shape of the spread-out gradient that it reads.
fn reversed(window: Window, input: Shape, output: Shape) -> (Window, Shape) {
    let padding = [0, 1].map(|axis| window.kernel[axis] - 1 - window.padding[axis]);
    let size: Size = window.strided(1).output(input.size).expect("the forward window fits");
    (Window { kernel: window.kernel, stride: 1, padding }, Shape { size, ..output })
}

/// A batch in the layout that a kernel reads.
struct Placed {
    placement: Option<Placement>,
    buffer: Buffer,
}

impl Placed {
    fn new(from: Shape, to: Shape, offset: [usize; 2], spacing: usize) -> Self {
        Self { placement: Placement::new(from, to, offset, spacing), buffer: Buffer::default() }
    }

    fn place<'a>(&'a mut self, batch: &'a [f32]) -> &'a [f32] {
        if let Some(placement @ Placement { from, to, .. }) = self.placement {
            self.buffer.set_len(batch.len() / from.len() * to.len());
            let images = self.buffer.par_chunks_mut(to.len()).zip(batch.par_chunks(from.len()));
            images.for_each(|(placed, image)| placement.run(image, 0, placed));
        }
        self.placed(batch)
    }

    /// What `place` last gave for this batch.
    fn placed<'a>(&'a self, batch: &'a [f32]) -> &'a [f32] {
        if self.placement.is_some() { &self.buffer } else { batch }
    }
}

pub(crate) struct TrainedConv {
    cpu: Cpu,
    forward: Conv,
    source: Placed,
    reverse: Conv,
    spread: Placed,
    upstream: Packed,
    /// The gradient of the weights, in padded rows.
    gradient: Buffer,
}

impl TrainedConv {
    pub(crate) fn new(cpu: Cpu, window: Window, input: Shape, output: Shape) -> Self {
        let forward = Conv::zeros(cpu, window, input, output, UNCLAMPED);
        let (reverse_window, spread) = reversed(window, input, output);
        let reverse = Conv::zeros(cpu, reverse_window, spread, input, UNCLAMPED);
        Self {
            cpu,
            source: Placed::new(input, forward.source, window.padding, 1),
            spread: Placed::new(output, reverse.source, reverse_window.padding, window.stride),
            upstream: Packed::zeros(cpu, 1, 0, output.channels),
            gradient: Buffer::zeros(window.taps() * input.channels * output.pitch),
            forward,
            reverse,
        }
    }

    pub(crate) fn set(&mut self, parameters: &[f32], with_reverse: bool) {
        let (inputs, outputs) = (self.forward.source.channels, self.forward.output.channels);
        let (weights, bias) = parameters.split_at(self.forward.window.taps() * inputs * outputs);
        self.forward.set(weights, bias);
        if with_reverse {
            let mut column = vec![0.0; inputs];
            for (tap, matrix) in weights.chunks_exact(inputs * outputs).rev().enumerate() {
                for output in 0..outputs {
                    column.iter_mut().zip(matrix.chunks_exact(outputs)).for_each(|(weight, row)| *weight = row[output]);
                    self.reverse.weights.set_row(0, tap * outputs + output, &column);
                }
            }
        }
    }

    pub(crate) fn forward(&mut self, input: &[f32], output: &mut [f32]) {
        convolve(&self.forward, self.source.place(input), output);
    }

    pub(crate) fn input_gradient(&mut self, upstream: &[f32], gradient: &mut [f32]) {
        convolve(&self.reverse, self.spread.place(upstream), gradient);
    }

    /// Adds the gradients of the weights and biases to `gradients`.
    pub(crate) fn add_gradients(&mut self, input: &[f32], upstream: &[f32], gradients: &mut [f32]) {
        let Conv { window, source, output, .. } = self.forward;
        let images = if window == Window::POINT { GRADIENT_DEPTH.div_ceil(output.size.pixels()) } else { 1 };
        let rows = self.gradient.len() / output.pitch;
        let (weights, biases) = gradients.split_at_mut(rows * output.channels);
        // Without padding in its rows, the product can go straight to the caller's slice.
        let sums = if output.pitch == output.channels {
            &mut *weights
        } else {
            pixels::copy_channels(weights, output.channels, &mut self.gradient, output.pitch, output.channels);
            &mut self.gradient
        };
        let band = rows.div_ceil(rayon::current_num_threads());
        let groups =
            self.source.placed(input).chunks(images * source.len()).zip(upstream.chunks(images * output.len()));
        for (source, upstream) in groups {
            self.upstream.replace(upstream);
            let left = self.forward.patches(source).transposed();
            sums.par_chunks_mut(band * output.pitch).enumerate().for_each(|(index, sums)| {
                let rows = index * band..index * band + sums.len() / output.pitch;
                self.upstream.multiply(0, left, rows, Addend::Output, UNCLAMPED, sums);
            });
        }
        if output.pitch != output.channels {
            pixels::copy_channels(&self.gradient, output.pitch, weights, output.channels, output.channels);
        }
        if !biases.is_empty() {
            add_rows(self.cpu, upstream, output.pitch, biases);
        }
    }
}

fn convolve(conv: &Conv, source: &[f32], output: &mut [f32]) {
    // To a pointwise layer, a stack of images is one tall image.
    let batch = output.len() / conv.output.len();
    let images = if conv.window == Window::POINT { batch.div_ceil(rayon::current_num_threads()) } else { 1 };
    let groups = output.par_chunks_mut(images * conv.output.len()).zip(source.par_chunks(images * conv.source.len()));
    groups.for_each(|(output, source)| conv.run(source, None, 0..output.len() / conv.output.row_len(), output));
}

/// Adds the start of each row of `matrix`, in order, to `sums`.
pub(crate) fn add_rows(cpu: Cpu, matrix: &[f32], pitch: usize, sums: &mut [f32]) {
    for row in matrix.chunks(pitch) {
        pixels::update(cpu, row, sums, |sum, value| sum + value);
    }
}

pub(crate) struct TrainedDepthwise {
    cpu: Cpu,
    forward: Depthwise,
    reverse: Depthwise,
    spread: Placed,
    /// Each image's gradient of the weights.
    partial: Buffer,
}

impl TrainedDepthwise {
    pub(crate) fn new(cpu: Cpu, window: Window, input: Shape, output: Shape) -> Self {
        let (reverse_window, spread) = reversed(window, input, output);
        Self {
            cpu,
            forward: Depthwise::zeros(cpu, window, input, output, UNCLAMPED),
            reverse: Depthwise::zeros(cpu, reverse_window, spread, input, UNCLAMPED),
            spread: Placed::new(output, spread, [0, 0], window.stride),
            partial: Buffer::default(),
        }
    }

    pub(crate) fn set(&mut self, weights: &[f32]) {
        let taps = weights.chunks_exact(self.forward.input.channels);
        self.forward.set(taps.clone(), &[]);
        self.reverse.set(taps.rev(), &[]);
    }

    pub(crate) fn forward(&self, input: &[f32], output: &mut [f32]) {
        filter(&self.forward, input, output);
    }

    pub(crate) fn input_gradient(&mut self, upstream: &[f32], gradient: &mut [f32]) {
        filter(&self.reverse, self.spread.place(upstream), gradient);
    }

    /// Adds the gradient of the weights to `gradients`.
    pub(crate) fn add_gradients(&mut self, input: &[f32], upstream: &[f32], gradients: &mut [f32]) {
        let conv = &self.forward;
        let len = conv.window.taps() * conv.input.pitch;
        self.partial.set_len(input.len() / conv.input.len() * len);
        (self.partial.par_chunks_mut(len), input.par_chunks(conv.input.len()), upstream.par_chunks(conv.output.len()))
            .into_par_iter()
            .for_each(|(partial, input, upstream)| conv.weight_gradient(input, upstream, partial));
        for (tap, sums) in gradients.chunks_exact_mut(conv.input.channels).enumerate() {
            add_rows(self.cpu, &self.partial[tap * conv.input.pitch..], len, sums);
        }
    }
}

fn filter(conv: &Depthwise, input: &[f32], output: &mut [f32]) {
    let images = output.par_chunks_mut(conv.output.len()).zip(input.par_chunks(conv.input.len()));
    images.for_each(|(output, input)| conv.run(input, 0, output));
}
