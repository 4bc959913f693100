//! Depthwise convolution.

use fearless_simd::{dispatch, prelude::*};

use super::{Buffer, Cpu, Shape, clamped, load, store};
use crate::Window;

pub(crate) struct Depthwise {
    cpu: Cpu,
    pub window: Window,
    pub input: Shape,
    pub output: Shape,
    clamp: [f32; 2],
    /// A padded pixel for each tap, and then one of biases.
    weights: Buffer,
    zero_row: Buffer,
}

impl Depthwise {
    pub(crate) fn zeros(cpu: Cpu, window: Window, input: Shape, output: Shape, clamp: [f32; 2]) -> Self {
        assert!(input.pitch == output.pitch && input.pitch.is_multiple_of(cpu.lanes));
        assert_eq!(window.output(input.size), Some(output.size));
        let weights = Buffer::zeros((window.taps() + 1) * input.pitch);
        Self { cpu, window, input, output, clamp, weights, zero_row: Buffer::zeros(input.row_len()) }
    }

    pub(crate) fn set<'a>(&mut self, taps: impl Iterator<Item = &'a [f32]>, bias: &'a [f32]) {
        for (packed, tap) in self.weights.chunks_exact_mut(self.input.pitch).zip(taps.chain([bias])) {
            packed[..tap.len()].copy_from_slice(tap);
        }
    }

    /// Fills `output` with whole rows from `first_row` on.
    ///
    /// `input` is a ring of whole rows: it may hold the entire map, or only the latest few rows.
    pub(crate) fn run(&self, input: &[f32], first_row: usize, output: &mut [f32]) {
        let row_len = self.input.row_len();
        let input_row = |row: usize| &input[row % (input.len() / row_len) * row_len..][..row_len];
        for (row, output) in (first_row..).zip(output.chunks_exact_mut(self.output.row_len())) {
            if self.window.stride <= 2 && self.window.strided(1) == Window::same(3, 3) {
                let rows = [0, 1, 2].map(|tap| match (row * self.window.stride + tap).checked_sub(1) {
                    Some(row) if row < self.input.size.height => input_row(row),
                    _ => &self.zero_row[..],
                });
                dispatch!(self.cpu.level, simd => self.row_3x3(simd, rows, output));
            } else {
                dispatch!(self.cpu.level, _ => self.any_row(&input_row, row, output));
            }
        }
    }

    /// Slides along the row with a vector of channels, so that each input is loaded once and the weights stay in
    /// registers.
    #[inline(always)]
    fn row_3x3<S: Simd>(&self, simd: S, rows: [&[f32]; 3], output: &mut [f32]) {
        let (pitch, row_len, clamp) = (self.input.pitch, self.input.row_len(), self.clamp);
        assert!(rows.iter().all(|row| row.len() == row_len) && output.len() == self.output.row_len());
        assert_eq!(self.weights.len(), 10 * pitch);
        let (rows, output) = (rows.map(<[f32]>::as_ptr), output.as_mut_ptr());
        for channel in (0..pitch).step_by(S::f32s::LEN) {
            // SAFETY: the pitch is whole vectors, so each access is a vector inside a pixel. Input offsets stay below
            // `row_len`, and one output is stored for each `stride` inputs, rounded up, which is the output's width.
            unsafe {
                let bias = load(simd, self.weights.as_ptr().add(9 * pitch + channel));
                let mut weights = [bias; 9];
                for (tap, weight) in weights.iter_mut().enumerate() {
                    *weight = load(simd, self.weights.as_ptr().add(tap * pitch + channel));
                }
                let mut to = output.add(channel);
                if self.window.stride == 1 {
                    let first = column(simd, rows, channel);
                    let mut current = add_column::<S>(bias, first, &weights, 1);
                    let mut next = add_column::<S>(bias, first, &weights, 0);
                    let mut offset = pitch + channel;
                    while offset < row_len {
                        let values = column(simd, rows, offset);
                        store::<S>(clamped(simd, add_column::<S>(current, values, &weights, 2), clamp), to);
                        current = add_column::<S>(next, values, &weights, 1);
                        next = add_column::<S>(bias, values, &weights, 0);
                        (to, offset) = (to.add(pitch), offset + pitch);
                    }
                    store::<S>(clamped(simd, current, clamp), to);
                } else {
                    let (mut next, mut offset) = (bias, channel);
                    while offset < row_len {
                        let mut sum = add_column::<S>(next, column(simd, rows, offset), &weights, 1);
                        if offset + pitch < row_len {
                            let values = column(simd, rows, offset + pitch);
                            sum = add_column::<S>(sum, values, &weights, 2);
                            next = add_column::<S>(bias, values, &weights, 0);
                        }
                        store::<S>(clamped(simd, sum, clamp), to);
                        (to, offset) = (to.wrapping_add(pitch), offset + 2 * pitch);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn any_row<'a>(&self, input_row: &impl Fn(usize) -> &'a [f32], row: usize, output: &mut [f32]) {
        let pitch = self.input.pitch;
        for (column, sums) in output.chunks_exact_mut(pitch).enumerate() {
            sums.copy_from_slice(&self.weights[self.window.taps() * pitch..]);
            for y in self.window.covered(0, row, self.input.size.height) {
                for x in self.window.covered(1, column, self.input.size.width) {
                    let weights = &self.weights[self.window.tap([row, column], [y, x]) * pitch..];
                    add_products(sums, &input_row(y)[x * pitch..], weights);
                }
            }
            sums.iter_mut().for_each(|sum| *sum = sum.clamp(self.clamp[0], self.clamp[1]));
        }
    }

    /// Writes one image's gradient of the weights, as a padded pixel for each tap.
    pub(crate) fn weight_gradient(&self, input: &[f32], upstream: &[f32], gradient: &mut [f32]) {
        gradient.fill(0.0);
        let pitch = self.input.pitch;
        dispatch!(self.cpu.level, _ => for (pixel, upstream) in upstream.chunks_exact(pitch).enumerate() {
            let (row, column) = (pixel / self.output.size.width, pixel % self.output.size.width);
            for y in self.window.covered(0, row, self.input.size.height) {
                for x in self.window.covered(1, column, self.input.size.width) {
                    let sums = &mut gradient[self.window.tap([row, column], [y, x]) * pitch..];
                    add_products(sums, &input[self.input.pixel(y, x)], upstream);
                }
            }
        });
    }
}

/// # Safety
/// A vector must be readable at `offset` in each row.
#[inline(always)]
unsafe fn column<S: Simd>(simd: S, rows: [*const f32; 3], offset: usize) -> [S::f32s; 3] {
    // SAFETY: the caller's promise.
    unsafe { [load(simd, rows[0].add(offset)), load(simd, rows[1].add(offset)), load(simd, rows[2].add(offset))] }
}

#[inline(always)]
fn add_column<S: Simd>(sum: S::f32s, values: [S::f32s; 3], weights: &[S::f32s; 9], column: usize) -> S::f32s {
    let sum = values[0].mul_add(weights[column], sum);
    let sum = values[1].mul_add(weights[3 + column], sum);
    values[2].mul_add(weights[6 + column], sum)
}

#[inline(always)]
fn add_products(sums: &mut [f32], first: &[f32], second: &[f32]) {
    for ((sum, first), second) in sums.iter_mut().zip(first).zip(second) {
        *sum += first * second;
    }
}
