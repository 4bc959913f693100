//! Depthwise convolution.

use std::array;

use fearless_simd::{dispatch, prelude::*};

use super::{Buffer, Cpu, Shape, clamped, has_32_registers, load, store};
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

    /// The output rows that are best computed together.
    pub(crate) fn band(&self) -> usize {
        if has_32_registers(self.cpu.lanes) { 4_usize.div_ceil(self.window.stride) } else { 2 }
    }

    /// Fills `output` with whole rows from `first_row` on.
    ///
    /// `input` is a ring of whole rows: it may hold the entire map, or only the latest few rows.
    pub(crate) fn run(&self, input: &[f32], first_row: usize, output: &mut [f32]) {
        let (row_len, ring) = (self.input.row_len(), input.len() / self.input.row_len());
        let input_row = |row: usize| &input[row % ring * row_len..][..row_len];
        let (stride, output_len) = (self.window.stride, self.output.row_len());
        if stride > 2 || self.window.strided(1) != Window::same(3, 3) {
            for (row, output) in (first_row..).zip(output.chunks_exact_mut(output_len)) {
                dispatch!(self.cpu.level, _ => self.any_row(&input_row, row, output));
            }
            return;
        }
        for (first, output) in (first_row..).step_by(self.band()).zip(output.chunks_mut(self.band() * output_len)) {
            let rows = array::from_fn(|index| match (first * stride + index).checked_sub(1) {
                Some(row) if row < self.input.size.height => input_row(row),
                _ => &self.zero_row[..],
            });
            match (stride, output.len() / output_len) {
                (1, 1) => dispatch!(self.cpu.level, simd => self.band_3x3::<_, 1, 1>(simd, rows, output)),
                (1, 2) => dispatch!(self.cpu.level, simd => self.band_3x3::<_, 1, 2>(simd, rows, output)),
                (1, 3) => dispatch!(self.cpu.level, simd => self.band_3x3::<_, 1, 3>(simd, rows, output)),
                (1, _) => dispatch!(self.cpu.level, simd => self.band_3x3::<_, 1, 4>(simd, rows, output)),
                (_, 1) => dispatch!(self.cpu.level, simd => self.band_3x3::<_, 2, 1>(simd, rows, output)),
                (_, _) => dispatch!(self.cpu.level, simd => self.band_3x3::<_, 2, 2>(simd, rows, output)),
            }
        }
    }

    /// Slides along `ROWS` output rows with a vector of channels. Each input is loaded once for all the outputs that
    /// it reaches, which matters because the cache, and not the arithmetic, is the limit here.
    #[inline(always)]
    fn band_3x3<S: Simd, const STRIDE: usize, const ROWS: usize>(
        &self,
        simd: S,
        rows: [&[f32]; 6],
        output: &mut [f32],
    ) {
        let (pitch, row_len, output_len, clamp) =
            (self.input.pitch, self.input.row_len(), self.output.row_len(), self.clamp);
        assert!(rows.iter().all(|row| row.len() == row_len) && output.len() == ROWS * output_len);
        assert!(self.weights.len() == 10 * pitch && self.output.size.width == self.input.size.width.div_ceil(STRIDE));
        let (rows, output) = (rows.map(<[f32]>::as_ptr), output.as_mut_ptr());
        for channel in (0..pitch).step_by(S::f32s::LEN) {
            // SAFETY: the pitch is whole vectors, so each access is a vector inside a pixel. Input offsets stay below
            // `row_len`, and each row gets one output for every `STRIDE` inputs, rounded up, which is its width.
            unsafe {
                let bias = load(simd, self.weights.as_ptr().add(9 * pitch + channel));
                let mut band = Band::<S, STRIDE, ROWS> { weights: [bias; 9], column: [bias; 6] };
                for (tap, weight) in band.weights.iter_mut().enumerate() {
                    *weight = load(simd, self.weights.as_ptr().add(tap * pitch + channel));
                }
                let (mut from, mut to, bias) = (channel, output.add(channel), [bias; ROWS]);
                // The sums that lack only the kernel's last two columns, and its last one.
                let mut started = bias;
                band.load(simd, rows, from);
                let mut nearly = band.add(started, 1);
                while from + pitch < row_len {
                    if STRIDE == 1 {
                        started = band.add(bias, 0);
                    }
                    band.load(simd, rows, from + pitch);
                    store_rows::<S, ROWS>(simd, band.add(nearly, 2), clamp, to, output_len);
                    (from, to) = (from + STRIDE * pitch, to.wrapping_add(pitch));
                    if from >= row_len {
                        break;
                    }
                    if STRIDE == 2 {
                        started = band.add(bias, 0);
                        band.load(simd, rows, from);
                    }
                    nearly = band.add(started, 1);
                }
                if from < row_len {
                    store_rows::<S, ROWS>(simd, nearly, clamp, to, output_len);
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

/// The registers of the 3x3 kernel.
struct Band<S: Simd, const STRIDE: usize, const ROWS: usize> {
    weights: [S::f32s; 9],
    /// One column of the input rows.
    column: [S::f32s; 6],
}

impl<S: Simd, const STRIDE: usize, const ROWS: usize> Band<S, STRIDE, ROWS> {
    /// # Safety
    /// A vector must be readable at `offset` in each row.
    #[inline(always)]
    unsafe fn load(&mut self, simd: S, rows: [*const f32; 6], offset: usize) {
        for (value, row) in self.column[..(ROWS - 1) * STRIDE + 3].iter_mut().zip(&rows) {
            // SAFETY: the caller's promise.
            *value = unsafe { load(simd, row.add(offset)) };
        }
    }

    /// Adds the input column times one column of the kernel.
    #[inline(always)]
    fn add(&self, mut sums: [S::f32s; ROWS], kernel_column: usize) -> [S::f32s; ROWS] {
        for tap in 0..3 {
            for (row, sum) in sums.iter_mut().enumerate() {
                *sum = self.column[row * STRIDE + tap].mul_add(self.weights[3 * tap + kernel_column], *sum);
            }
        }
        sums
    }
}

/// # Safety
/// A vector must be writable at `to` in each row.
#[inline(always)]
unsafe fn store_rows<S: Simd, const ROWS: usize>(
    simd: S,
    sums: [S::f32s; ROWS],
    clamp: [f32; 2],
    to: *mut f32,
    row_len: usize,
) {
    for (row, &sum) in sums.iter().enumerate() {
        // SAFETY: the caller's promise.
        unsafe { store::<S>(clamped(simd, sum, clamp), to.add(row * row_len)) };
    }
}

#[inline(always)]
fn add_products(sums: &mut [f32], first: &[f32], second: &[f32]) {
    for ((sum, first), second) in sums.iter_mut().zip(first).zip(second) {
        *sum += first * second;
    }
}
