//! Pooling over windows and over whole maps.

use fearless_simd::{dispatch, prelude::*};

use super::{Cpu, Shape};
use crate::Window;

/// What an average pool multiplies the sum of a window by.
#[inline]
pub(crate) fn average_factor(window: Window, count_padding: bool, covered: usize) -> f32 {
    1.0 / if count_padding { window.taps() } else { covered } as f32
}

/// A pool over windows: an average if `count_padding` is given, otherwise the maximum.
pub(crate) struct Pool {
    pub window: Window,
    pub count_padding: Option<bool>,
    pub input: Shape,
    pub output: Shape,
}

impl Pool {
    /// Fills `output` with whole rows from `first_row` on.
    pub(crate) fn run(&self, cpu: Cpu, input: &[f32], first_row: usize, output: &mut [f32]) {
        for (row, output) in (first_row..).zip(output.chunks_exact_mut(self.output.row_len())) {
            dispatch!(cpu.level, simd => self.row(simd, input, row, output));
        }
    }

    #[inline(always)]
    fn row<S: Simd>(&self, simd: S, input: &[f32], row: usize, output: &mut [f32]) {
        let lanes = S::f32s::LEN;
        let rows = self.window.covered(0, row, self.input.size.height);
        for (column, output) in output.chunks_exact_mut(self.output.pitch).enumerate() {
            let columns = self.window.covered(1, column, self.input.size.width);
            let factor = self.count_padding.map(|count| average_factor(self.window, count, rows.len() * columns.len()));
            output.fill(if factor.is_some() { 0.0 } else { f32::NEG_INFINITY });
            for y in rows.clone() {
                for x in columns.clone() {
                    let pixel = input[self.input.pixel(y, x)].chunks_exact(lanes);
                    for (pooled, value) in output.chunks_exact_mut(lanes).zip(pixel) {
                        let (so_far, value) = (S::f32s::from_slice(simd, pooled), S::f32s::from_slice(simd, value));
                        factor.map_or(so_far.max(value), |factor| value.mul_add(factor, so_far)).store_slice(pooled);
                    }
                }
            }
        }
    }
}

/// Writes each channel's mean over one map, and its population variance if `variances` is not empty.
pub(crate) fn moments(cpu: Cpu, shape: Shape, map: &[f32], means: &mut [f32], variances: &mut [f32]) {
    dispatch!(cpu.level, simd => vector_moments(simd, shape, &map[..shape.len()], means, variances));
}

#[inline(always)]
fn vector_moments<S: Simd>(simd: S, shape: Shape, map: &[f32], means: &mut [f32], variances: &mut [f32]) {
    for first in (0..shape.channels).step_by(S::f32s::LEN) {
        let channels = first..shape.channels.min(first + S::f32s::LEN);
        // Summing differences from one pixel keeps a constant channel's mean exact, and so its variance zero.
        let origin = S::f32s::from_slice(simd, &map[first..][..S::f32s::LEN]);
        let mean = origin + mean_difference::<S, false>(simd, shape, map, first, origin);
        means[channels.clone()].copy_from_slice(&mean.as_slice()[..channels.len()]);
        if !variances.is_empty() {
            let variance = mean_difference::<S, true>(simd, shape, map, first, mean);
            variances[channels.clone()].copy_from_slice(&variance.as_slice()[..channels.len()]);
        }
    }
}

#[inline(always)]
fn mean_difference<S: Simd, const SQUARED: bool>(
    simd: S,
    shape: Shape,
    map: &[f32],
    channel: usize,
    origin: S::f32s,
) -> S::f32s {
    let zero = S::f32s::splat(simd, 0.0);
    let mut total = zero;
    // A sum for each row keeps rounding small on large maps, and lets the rows overlap in the pipeline.
    for row in map.chunks_exact(shape.row_len()) {
        let mut sum = zero;
        for pixel in row.chunks_exact(shape.pitch) {
            let difference = S::f32s::from_slice(simd, &pixel[channel..channel + S::f32s::LEN]) - origin;
            sum = if SQUARED { difference.mul_add(difference, sum) } else { sum + difference };
        }
        total += sum;
    }
    total / shape.size.pixels() as f32
}
