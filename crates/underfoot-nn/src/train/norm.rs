//! Batch norm over a batch, with the activation that follows it, forward and backward.

use fearless_simd::{dispatch, prelude::*};
use rayon::prelude::*;

use super::convolution::add_rows;
use crate::kernel::pool::moments;
use crate::kernel::{Buffer, Cpu, Shape, pixels, vector_at};

/// Every vector here has an entry for each channel of the padded pixel.
pub(super) struct TrainedNorm {
    cpu: Cpu,
    shape: Shape,
    epsilon: f32,
    pub clamp: [f32; 2],
    /// The statistics in use, which are the last batch's if `batch_count` is not zero.
    mean: Vec<f32>,
    variance: Vec<f32>,
    /// The values of each channel in that batch.
    batch_count: usize,
    /// The norm as `scale * x + shift`.
    scale: Vec<f32>,
    shift: Vec<f32>,
    /// Two sums for each image and channel.
    partial: Buffer,
}

impl TrainedNorm {
    pub(super) fn new(cpu: Cpu, shape: Shape, epsilon: f32, clamp: [f32; 2]) -> Self {
        let [mean, variance, scale, shift] = [(); 4].map(|()| vec![0.0; shape.pitch]);
        Self { cpu, shape, epsilon, clamp, mean, variance, batch_count: 0, scale, shift, partial: Buffer::default() }
    }

    /// Normalises by the stored `statistics`, or by the batch's own if there are none.
    pub(super) fn forward(
        &mut self,
        parameters: &[f32],
        statistics: Option<&[f32]>,
        input: &[f32],
        output: &mut [f32],
    ) {
        let channels = self.shape.channels;
        if let Some(statistics) = statistics {
            self.mean[..channels].copy_from_slice(&statistics[..channels]);
            self.variance[..channels].copy_from_slice(&statistics[channels..]);
            self.batch_count = 0;
        } else {
            self.measure(input);
        }
        for channel in 0..channels {
            self.scale[channel] = parameters[channel] * self.inverse_deviation(channel);
            self.shift[channel] = parameters[channels + channel] - self.scale[channel] * self.mean[channel];
        }
        output.par_chunks_mut(self.shape.len()).zip(input.par_chunks(self.shape.len())).for_each(|(output, input)| {
            pixels::scale_channels(self.cpu, &self.scale, &self.shift, self.clamp, input, output);
        });
    }

    fn inverse_deviation(&self, channel: usize) -> f32 {
        (self.variance[channel] + self.epsilon).sqrt().recip()
    }

    fn measure(&mut self, input: &[f32]) {
        let (cpu, shape, images) = (self.cpu, self.shape, input.len() / self.shape.len());
        self.batch_count = images * shape.size.pixels();
        self.partial.set_len(images * 2 * shape.pitch);
        self.partial.par_chunks_mut(2 * shape.pitch).zip(input.par_chunks(shape.len())).for_each(|(partial, image)| {
            let (means, variances) = partial.split_at_mut(shape.pitch);
            moments(cpu, shape, image, means, variances);
        });
        for channel in 0..shape.channels {
            let each =
                self.partial.chunks_exact(2 * shape.pitch).map(|image| (image[channel], image[shape.pitch + channel]));
            let mean = each.clone().map(|(mean, _)| mean).sum::<f32>() / images as f32;
            self.variance[channel] =
                each.map(|(own, variance)| variance + (own - mean).powi(2)).sum::<f32>() / images as f32;
            self.mean[channel] = mean;
        }
    }

    /// Moves the stored statistics towards the last batch's. Like PyTorch, it stores the unbiased variance.
    pub(super) fn update_statistics(&self, momentum: f32, statistics: &mut [f32]) {
        if self.batch_count > 1 {
            let correction = self.batch_count as f32 / (self.batch_count - 1) as f32;
            let channels = self.shape.channels;
            let batch =
                self.mean[..channels].iter().copied().chain(self.variance.iter().map(|biased| biased * correction));
            statistics.iter_mut().zip(batch).for_each(|(stored, batch)| *stored += momentum * (batch - *stored));
        }
    }

    /// Adds to the `gradients` of the scales and shifts, and turns `flow` from the output's gradient into the input's.
    pub(super) fn backward(&mut self, input: &[f32], flow: &mut [f32], gradients: &mut [f32]) {
        let (shape, pitch) = (self.shape, self.shape.pitch);
        let mut partial = std::mem::take(&mut self.partial);
        partial.set_len(input.len() / shape.len() * 2 * pitch);
        (partial.par_chunks_mut(2 * pitch), input.par_chunks(shape.len()), flow.par_chunks_mut(shape.len()))
            .into_par_iter()
            .for_each(
                |(sums, input, flow)| dispatch!(self.cpu.level, simd => self.backward_image(simd, input, flow, sums)),
            );
        let mut sums = vec![0.0; 2 * pitch];
        add_rows(self.cpu, &partial, 2 * pitch, &mut sums);
        self.partial = partial;

        // A batch's statistics depend on its input too, which adds `slope * x + offset` to the gradient.
        let (slopes, offsets) = sums.split_at_mut(pitch);
        for channel in 0..shape.channels {
            let inverse = self.inverse_deviation(channel);
            let (scale_gradient, shift_gradient) = (slopes[channel] * inverse, offsets[channel]);
            gradients[channel] += scale_gradient;
            gradients[shape.channels + channel] += shift_gradient;
            let factor = -self.scale[channel] / self.batch_count.max(1) as f32;
            slopes[channel] = factor * scale_gradient * inverse;
            offsets[channel] = factor * shift_gradient - slopes[channel] * self.mean[channel];
        }
        if self.batch_count > 0 {
            flow.par_chunks_mut(shape.len()).zip(input.par_chunks(shape.len())).for_each(|(flow, input)| {
                dispatch!(self.cpu.level, _ => for (flow, input) in flow.chunks_exact_mut(pitch).zip(input.chunks_exact(pitch)) {
                    for (((flow, x), slope), offset) in flow.iter_mut().zip(input).zip(&*slopes).zip(&*offsets) {
                        *flow += slope * x + offset;
                    }
                });
            });
        }
    }

    /// Passes `flow` back through the activation and the scale. `sums` gets, for each channel, the sum of the gradient
    /// between the two times the centred input, and then the plain sum.
    #[inline(always)]
    fn backward_image<S: Simd>(&self, simd: S, input: &[f32], flow: &mut [f32], sums: &mut [f32]) {
        let (pitch, lanes, [low, high]) = (self.shape.pitch, S::f32s::LEN, self.clamp);
        let zero = S::f32s::splat(simd, 0.0);
        sums.fill(0.0);
        // A few pixels at a time: memory is read nearly in order, and the sums are stored less often.
        for (flow, input) in flow.chunks_mut(4 * pitch).zip(input.chunks(4 * pitch)) {
            for channel in (0..pitch).step_by(lanes) {
                let (scale, shift) = (vector_at(simd, &self.scale, channel), vector_at(simd, &self.shift, channel));
                let mean = vector_at(simd, &self.mean, channel);
                let (mut weighted, mut plain) =
                    (vector_at(simd, sums, channel), vector_at(simd, sums, pitch + channel));
                let mut start = channel;
                while start < flow.len() {
                    let x = vector_at(simd, input, start);
                    let output = x.mul_add(scale, shift);
                    let gradient =
                        (output.simd_gt(low) & output.simd_lt(high)).select(vector_at(simd, flow, start), zero);
                    weighted = gradient.mul_add(x - mean, weighted);
                    plain += gradient;
                    (gradient * scale).store_slice(&mut flow[start..start + lanes]);
                    start += pitch;
                }
                weighted.store_slice(&mut sums[channel..][..lanes]);
                plain.store_slice(&mut sums[pitch + channel..][..lanes]);
            }
        }
    }
}
