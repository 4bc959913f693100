//! The diagonal of the inverse coherency matrix in each band. Four bands are inverted at once, one in each lane.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x16};

use super::trace::Trace;
use crate::simd::{Blocks, LANES, blocks_from_fn, ln, load, sums};

const GROUP: usize = 4;
/// Added to the power of a band, which is zero in a constant channel. The spectra are of samples within 1 of zero.
const SILENCE: f32 = 1e-15;

/// The real and imaginary parts of one entry, in each band of a group.
type Entry = [[f32; GROUP]; 2];

#[derive(Clone)]
pub(super) struct Coherence {
    /// The first bin of each band, and ones over its bins.
    bands: Vec<(usize, Blocks)>,
    ridge: f32,
    size: usize,
    /// Row-major. Only the lower triangle is used.
    matrix: Vec<Entry>,
    column: Vec<Entry>,
    scales: Vec<[f32; GROUP]>,
    /// The inverse's diagonal, padded to whole blocks.
    diagonal: Vec<[f32; GROUP]>,
}

impl Coherence {
    pub(super) fn new(ranges: &[Range<usize>], channels: usize, ridge: f32) -> Self {
        Self {
            bands: ranges.iter().map(|bins| (bins.start, blocks_from_fn(bins.len(), |_| 1.0))).collect(),
            ridge,
            size: channels,
            matrix: vec![Entry::default(); channels * channels],
            column: vec![Entry::default(); channels],
            scales: vec![[0.0; GROUP]; channels],
            diagonal: vec![[1.0; GROUP]; channels.next_multiple_of(LANES / GROUP)],
        }
    }

    /// Writes each channel's bands in turn.
    #[inline(always)]
    pub(super) fn compute<S: Simd>(&mut self, simd: S, traces: &[Trace], channels: &[usize], out: &mut [f32]) {
        let count = self.bands.len();
        for first in (0..count).step_by(GROUP) {
            let bands = first..count.min(first + GROUP);
            self.cross_spectra(simd, traces, channels, bands.clone());
            self.normalize(simd);
            self.invert(simd);
            for block in self.diagonal.as_flattened_mut().as_chunks_mut().0 {
                ln(load(simd, block).max(f32::MIN_POSITIVE)).store_array(block);
            }
            for (channel, logs) in self.diagonal[..self.size].iter().enumerate() {
                for (band, &log) in bands.clone().zip(logs) {
                    out[channel * count + band] = log;
                }
            }
        }
    }

    #[inline(always)]
    fn cross_spectra<S: Simd>(&mut self, simd: S, traces: &[Trace], channels: &[usize], bands: Range<usize>) {
        let zero = f32x16::splat(simd, 0.0);
        for (row, &a) in channels.iter().enumerate() {
            for (column, &b) in channels[..=row].iter().enumerate() {
                let (a, b) = (traces[a].spectrum(), traces[b].spectrum());
                let parts = [a.re.as_flattened(), a.im.as_flattened(), b.re.as_flattened(), b.im.as_flattened()];
                let (mut re, mut im) = ([zero; GROUP], [zero; GROUP]);
                for lane in 0..GROUP {
                    let Some((start, masks)) = self.bands[bands.clone()].get(lane) else { break };
                    for (index, mask) in masks.iter().enumerate() {
                        let (at, mask) = (start + index * LANES, load(simd, mask));
                        let a_re = f32x16::from_slice(simd, &parts[0][at..at + LANES]) * mask;
                        let a_im = f32x16::from_slice(simd, &parts[1][at..at + LANES]) * mask;
                        let b_re = f32x16::from_slice(simd, &parts[2][at..at + LANES]);
                        let b_im = f32x16::from_slice(simd, &parts[3][at..at + LANES]);
                        re[lane] += a_re.mul_add(b_re, a_im * b_im);
                        im[lane] += a_im.mul_sub(b_re, a_re * b_im);
                    }
                }
                self.matrix[row * self.size + column] = [sums(re).to_array(), sums(im).to_array()];
            }
        }
    }

    /// From cross spectra to coherencies, plus the ridge.
    #[inline(always)]
    fn normalize<S: Simd>(&mut self, simd: S) {
        for row in 0..self.size {
            let scale = (read(simd, &self.matrix[row * (self.size + 1)]).0 + SILENCE).sqrt().recip();
            self.scales[row] = scale.to_array();
            for (entry, other) in self.matrix[row * self.size..][..=row].iter_mut().zip(&self.scales) {
                let ((re, im), scale) = (read(simd, entry), scale * f32x4::load_array_ref(simd, other));
                *entry = [(re * scale).to_array(), (im * scale).to_array()];
            }
            self.matrix[row * (self.size + 1)][0].iter_mut().for_each(|value| *value += self.ridge);
        }
    }

    /// Sweeps the Hermitian matrix on each pivot in turn (Goodnight, 1979), which leaves minus its inverse.
    #[inline(always)]
    fn invert<S: Simd>(&mut self, simd: S) {
        let size = self.size;
        for pivot in 0..size {
            for (row, entry) in self.column.iter_mut().enumerate() {
                let (re, im) = read(simd, &self.matrix[row.max(pivot) * size + row.min(pivot)]);
                *entry = [re.to_array(), if row < pivot { -im } else { im }.to_array()];
            }
            // No pivot is below the ridge, except by rounding.
            let inverse = read(simd, &self.column[pivot]).0.max(self.ridge).recip();
            for row in 0..size {
                let (re, im) = read(simd, &self.column[row]);
                let (a_re, a_im) = (re * inverse, im * inverse);
                for (entry, other) in self.matrix[row * size..][..=row].iter_mut().zip(&self.column) {
                    let ((re, im), (b_re, b_im)) = (read(simd, entry), read(simd, other));
                    let (re, im) = (re - a_re.mul_add(b_re, a_im * b_im), im - a_im.mul_sub(b_re, a_re * b_im));
                    *entry = [re.to_array(), im.to_array()];
                }
            }
            for (row, entry) in self.column.iter().enumerate() {
                let (re, im) = read(simd, entry);
                let (re, im) = (re * inverse, if row < pivot { -im } else { im } * inverse);
                self.matrix[row.max(pivot) * size + row.min(pivot)] = [re.to_array(), im.to_array()];
            }
            self.matrix[pivot * (size + 1)] = [(-inverse).to_array(), [0.0; GROUP]];
        }
        for (row, diagonal) in self.diagonal[..size].iter_mut().enumerate() {
            *diagonal = (-read(simd, &self.matrix[row * (size + 1)]).0).to_array();
        }
    }
}

#[inline(always)]
fn read<S: Simd>(simd: S, [re, im]: &Entry) -> (f32x4<S>, f32x4<S>) {
    (f32x4::load_array_ref(simd, re), f32x4::load_array_ref(simd, im))
}
