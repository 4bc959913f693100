//! Band-limited resampling of one frame.
//!
//! The filter is symmetric, so it delays nothing. Where it reaches past the newest sample it sees the signal's mirror
//! image, which costs a little accuracy in the last samples of a frame and keeps the frame causal.

use std::f64::consts::PI;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

use crate::MAX_MAGNITUDE;
use crate::simd::{Block, Blocks, LANES, blocks_from_fn, load, sums};

/// Half the width of the filter, in periods of the lower rate.
const HALF_WIDTH: f64 = 24.0;
/// Output times are rounded to one part in this many of an output period.
const TIME_STEPS: f64 = 512.0;

#[derive(Clone, Debug)]
pub(super) struct Resampler {
    /// Input samples for each output sample.
    ratio: f64,
    reach: usize,
    /// The filter at evenly spaced offsets from 0 to 1 input sample, both included.
    filters: Vec<Blocks>,
    /// The input, with `reach` cells before it and enough after it for the last filter.
    padded: Vec<f32>,
    level: Level,
}

impl Resampler {
    /// How many input samples on each side an output sample depends on.
    pub(super) fn reach(ratio: f64) -> usize {
        (HALF_WIDTH * ratio.max(1.0)).ceil() as usize
    }

    pub(super) fn new(ratio: f64, longest_input: usize) -> Self {
        let (reach, stretch) = (Self::reach(ratio), ratio.max(1.0));
        let offsets = (TIME_STEPS / ratio).ceil() as usize;
        let filter = |offset: usize| {
            let centre = (reach - 1) as f64 + offset as f64 / offsets as f64;
            let mut taps = blocks_from_fn(2 * reach, |tap| windowed_sinc((tap as f64 - centre) / stretch) as f32);
            let gain = taps.as_flattened().iter().map(|&tap| f64::from(tap)).sum::<f64>() as f32;
            taps.as_flattened_mut().iter_mut().for_each(|tap| *tap /= gain);
            taps
        };
        let padded = vec![0.0; longest_input + 2 * (reach + LANES)];
        Self { ratio, reach, filters: (0..=offsets).map(filter).collect(), padded, level: Level::new() }
    }

    /// Where to write an input of `length` samples.
    pub(super) fn input(&mut self, length: usize) -> &mut [f32] {
        &mut self.padded[self.reach..self.reach + length]
    }

    /// Resamples the input, from `position` on.
    pub(super) fn run(&mut self, length: usize, position: f64, out: &mut [f32]) {
        // Filtering differences from one sample keeps a constant signal exactly constant.
        let pivot = self.padded[self.reach];
        self.input(length).iter_mut().for_each(|value| *value -= pivot);
        let (start, end) = (self.reach, self.reach + length);
        for distance in 0..self.reach {
            self.padded[start - 1 - distance] = self.padded[start + distance];
            self.padded[end + distance] = self.padded[end - 1 - distance];
        }
        self.padded[end + self.reach..][..2 * LANES].fill(0.0);
        dispatch!(self.level, simd => self.filter(simd, position, pivot, out));
    }

    #[inline(always)]
    fn filter<S: Simd>(&self, simd: S, position: f64, pivot: f32, out: &mut [f32]) {
        let offsets = (self.filters.len() - 1) as f64;
        let (blocks, last) = (self.filters[0].len(), out.len() - 1);
        // Four outputs at a time, so that no addition waits for the one before.
        for (group, out) in out.chunks_mut(4).enumerate() {
            let mut operands: [(&[Block], &[Block]); 4] = Default::default();
            for (lane, operands) in operands.iter_mut().enumerate() {
                let at = position + f64::from((4 * group + lane).min(last) as u32) * self.ratio;
                let whole = at as i32;
                let taps = &self.filters[((at - f64::from(whole)) * offsets + 0.5) as i32 as usize];
                *operands = (&taps[..blocks], &self.padded[whole as usize + 1..].as_chunks().0[..blocks]);
            }
            let mut products = [f32x16::splat(simd, 0.0); 4];
            for block in 0..blocks {
                for (product, (taps, input)) in products.iter_mut().zip(operands) {
                    *product = load(simd, &taps[block]).mul_add(load(simd, &input[block]), *product);
                }
            }
            let values = (sums(products) + pivot).clamp(-MAX_MAGNITUDE, MAX_MAGNITUDE);
            out.iter_mut().zip(values.to_array()).for_each(|(out, value)| *out = value);
        }
    }
}

/// A sinc under a Blackman window, `x` periods from its centre.
fn windowed_sinc(x: f64) -> f64 {
    if x.abs() >= HALF_WIDTH {
        return 0.0;
    }
    let cosine = (PI * x / HALF_WIDTH).cos();
    let window = 0.34 + 0.5 * cosine + 0.16 * cosine * cosine;
    if x == 0.0 { window } else { window * (PI * x).sin() / (PI * x) }
}
