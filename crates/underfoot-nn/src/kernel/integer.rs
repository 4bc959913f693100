//! Pointwise convolution in 8-bit integers.
//!
//! Each input channel is centred and scaled by constants from calibration. Each pixel is then scaled by its own
//! largest value as it is rounded, so no input, however unlike the calibration images, can saturate. The sums are
//! exact in 32 bits, and are turned back into floats. Four bytes travel in the bits of one `f32`, which lets the float
//! product's packing and tiling serve here too.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::conv::Conv;
use super::dot::{byte_range, is_supported, weight_factors, words_at_once};
use super::gemm::{Addend, Grid, Left, Packed};
use super::{Buffer, Cpu, ROUNDING, Shape, load};
use crate::Window;

/// The pixels that are rounded, and then multiplied, at a time.
const BLOCK: usize = 256;

/// A convolution's weights as `weights[tap, input, output] * output_scales[output] / input_scales[input]`.
#[derive(Clone, PartialEq)]
pub(crate) struct IntegerWeights {
    pub weights: Vec<i8>,
    pub input_means: Vec<f32>,
    pub input_scales: Vec<f32>,
    pub output_scales: Vec<f32>,
}

impl IntegerWeights {
    pub(crate) fn to_floats(&self) -> Vec<f32> {
        let mut floats = Vec::with_capacity(self.weights.len() + self.output_scales.len());
        for (row, input_scale) in self.weights.chunks(self.output_scales.len()).zip(self.input_scales.iter().cycle()) {
            floats.extend(
                row.iter().zip(&self.output_scales).map(|(&weight, scale)| f32::from(weight) * scale / input_scale),
            );
        }
        floats
    }
}

pub(crate) struct IntegerConv {
    cpu: Cpu,
    pub conv: Conv,
    /// The words of a rounded pixel that are multiplied.
    depth: usize,
    /// A padded pixel of factors and one of offsets, which centre and scale the input.
    balance: Buffer,
}

impl IntegerConv {
    pub(crate) fn suits(cpu: Cpu, input: Shape) -> bool {
        is_supported(cpu) && input.pitch.is_multiple_of(cpu.lanes)
    }

    /// Each output is multiplied by its entry in `scales`, and then has its entry in `shifts` added.
    pub(crate) fn new(
        cpu: Cpu,
        [source, output]: [Shape; 2],
        integers: &IntegerWeights,
        [scales, shifts]: [&[f32]; 2],
        clamp: [f32; 2],
    ) -> Self {
        let (depth, columns) =
            (source.channels.div_ceil(4).next_multiple_of(words_at_once(cpu.lanes)), output.channels);
        let factors = weight_factors(cpu.lanes, &integers.weights, columns);
        let mut packed = Packed::integer_zeros(cpu, depth, columns);
        let mut balance = Buffer::zeros(2 * source.pitch);
        let (mut totals, mut at_mean) = (vec![0; columns], vec![0.0; columns]);
        for (word, rows) in integers.weights.chunks(4 * columns).enumerate() {
            let mut words = vec![0u32; columns];
            for (byte, row) in rows.chunks(columns).enumerate() {
                let channel = 4 * word + byte;
                let mean = integers.input_means[channel] / integers.input_scales[channel];
                (balance[channel], balance[source.pitch + channel]) = (integers.input_scales[channel].recip(), -mean);
                let row =
                    row.iter().zip(&factors).map(|(&weight, by)| (by * f32::from(weight) + ROUNDING).to_bits() as i8);
                for (((word, total), at_mean), weight) in words.iter_mut().zip(&mut totals).zip(&mut at_mean).zip(row) {
                    *word |= u32::from(weight.cast_unsigned()) << (8 * byte);
                    *total -= byte_range(cpu.lanes).0 * i32::from(weight);
                    *at_mean += mean * f32::from(weight);
                }
            }
            packed.set_row(0, word, bytemuck::cast_slice(&words));
        }
        let scales: Vec<_> =
            (0..columns).map(|column| scales[column] * integers.output_scales[column] / factors[column]).collect();
        let shifts: Vec<_> = (0..columns).map(|column| shifts[column] + scales[column] * at_mean[column]).collect();
        packed.set_initial_sums(bytemuck::cast_slice::<i32, _>(&totals));
        packed.set_row(0, depth, &scales);
        packed.set_row(0, depth + 1, &shifts);
        Self { cpu, conv: Conv { weights: packed, window: Window::POINT, source, output, clamp }, depth, balance }
    }

    /// The floats that a rounded pixel takes: its bytes, with room for its scale after those in use.
    fn rounded_len(&self) -> usize {
        self.conv.source.pitch / 4 + 1
    }

    pub(crate) fn workspace_len(&self) -> usize {
        BLOCK * self.rounded_len()
    }

    /// As [`Conv::run`].
    pub(crate) fn run(
        &self,
        input: &[f32],
        shortcut: Option<&[f32]>,
        rows: Range<usize>,
        output: &mut [f32],
        workspace: &mut [f32],
    ) {
        let Conv { ref weights, source, output: shape, clamp, .. } = self.conv;
        let pixels = rows.start * shape.size.width..rows.end * shape.size.width;
        let block = pixels.len().div_ceil(pixels.len().div_ceil(BLOCK));
        for first in pixels.clone().step_by(block) {
            let count = block.min(pixels.end - first);
            let (input, rounded) =
                (&input[first * source.pitch..][..count * source.pitch], &mut workspace[..count * self.rounded_len()]);
            dispatch!(self.cpu.level, simd => self.round(simd, input, rounded));
            let left =
                Left { data: rounded, rows: Grid::line(count, self.rounded_len()), depth: Grid::line(self.depth, 1) };
            let addend = shortcut.map_or(Addend::Nothing, |map| Addend::Matrix(&map[first * shape.pitch..]));
            weights.multiply(0, left, 0..count, addend, clamp, &mut output[(first - pixels.start) * shape.pitch..]);
        }
    }

    #[inline(always)]
    fn round<S: Simd>(&self, simd: S, input: &[f32], rounded: &mut [f32]) {
        // Several pixels at a time share the loads of the balance, and overlap their reductions and divisions.
        let (pitch, rounded_len) = (self.conv.source.pitch, self.rounded_len());
        let (mut groups, mut rounded_groups) =
            (input.chunks_exact(4 * pitch), rounded.chunks_exact_mut(4 * rounded_len));
        for (pixels, rounded) in (&mut groups).zip(&mut rounded_groups) {
            self.round_pixels::<S, 4>(simd, pixels, rounded);
        }
        for (pixel, rounded) in
            groups.remainder().chunks(pitch).zip(rounded_groups.into_remainder().chunks_mut(rounded_len))
        {
            self.round_pixels::<S, 1>(simd, pixel, rounded);
        }
    }

    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "counted loops unroll into registers")]
    fn round_pixels<S: Simd, const PIXELS: usize>(&self, simd: S, input: &[f32], rounded: &mut [f32]) {
        let (pitch, rounded_len, lanes) = (self.conv.source.pitch, self.rounded_len(), S::f32s::LEN);
        assert!(
            input.len() == PIXELS * pitch && rounded.len() == PIXELS * rounded_len && self.balance.len() == 2 * pitch
        );
        assert!(pitch.is_multiple_of(lanes));
        let (input, balance, bytes) = (input.as_ptr(), self.balance.as_ptr(), rounded.as_mut_ptr().cast::<u8>());
        let (zero, levels) = (ROUNDING + byte_range(lanes).0 as f32, byte_range(lanes).1);
        let mut largest = [S::f32s::splat(simd, 1e-20); PIXELS];
        let mut scales = [0.0; PIXELS];
        // SAFETY: by the assertions, each load is a vector inside a pixel or the balance, and each rounded pixel has
        // more than `pitch` bytes.
        unsafe {
            for channel in (0..pitch).step_by(lanes) {
                let (factor, offset) = (load(simd, balance.add(channel)), load(simd, balance.add(pitch + channel)));
                for pixel in 0..PIXELS {
                    largest[pixel] = largest[pixel]
                        .max(load(simd, input.add(pixel * pitch + channel)).mul_add(factor, offset).abs());
                }
            }
            for pixel in 0..PIXELS {
                scales[pixel] = largest[pixel].reduce_max() * levels.recip();
                largest[pixel] = S::f32s::splat(simd, scales[pixel].recip());
            }
            for channel in (0..pitch).step_by(lanes) {
                let (factor, offset) = (load(simd, balance.add(channel)), load(simd, balance.add(pitch + channel)));
                for pixel in 0..PIXELS {
                    let balanced = load(simd, input.add(pixel * pitch + channel)).mul_add(factor, offset);
                    let integers = balanced.mul_add(largest[pixel], zero).to_bits();
                    for lane in 0..lanes {
                        *bytes.add(4 * pixel * rounded_len + channel + lane) = integers[lane] as u8;
                    }
                }
            }
        }
        for pixel in 0..PIXELS {
            rounded[pixel * rounded_len + self.depth] = scales[pixel];
        }
    }
}
