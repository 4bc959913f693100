//! The features that need a Fourier transform.

use std::sync::Arc;

use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use realfft::num_complex::Complex32;
use realfft::{RealFftPlanner, RealToComplex};

use super::trace::Trace;
use crate::error::{Error, require};
use crate::simd::{Block, LANES, blocks_from_fn, ln, load, zeros};
use crate::{Framing, Taper, is_reading};

/// A real FFT with its buffers.
#[derive(Clone)]
struct Transform {
    fft: Arc<dyn RealToComplex<f32>>,
    size: usize,
    input: Vec<Block>,
    output: Vec<[Complex32; LANES]>,
    scratch: Vec<Complex32>,
}

impl Transform {
    fn new(size: usize) -> Self {
        let fft = RealFftPlanner::new().plan_fft_forward(size);
        let output = vec![[Complex32::ZERO; LANES]; (size / 2 + 1).div_ceil(LANES)];
        Self { size, input: zeros(size), output, scratch: fft.make_scratch_vec(), fft }
    }

    /// Transforms the first `blocks` of the input, padded with zeros.
    #[inline(always)]
    fn run(&mut self, blocks: usize) {
        // The FFT uses its input as scratch, so the padding is written each time.
        self.input[blocks..].fill([0.0; LANES]);
        let input = &mut self.input.as_flattened_mut()[..self.size];
        let output = &mut self.output.as_flattened_mut()[..=self.size / 2];
        self.fft.process_with_scratch(input, output, &mut self.scratch).expect("the buffers were sized by the plan");
    }
}

#[inline(always)]
fn squared_norms<S: Simd>(simd: S, bins: &[Complex32; LANES]) -> f32x16<S> {
    let (mut low, mut high) = ([0.0; LANES], [0.0; LANES]);
    for index in 0..LANES / 2 {
        (low[2 * index], low[2 * index + 1]) = (bins[index].re, bins[index].im);
        (high[2 * index], high[2 * index + 1]) = (bins[index + LANES / 2].re, bins[index + LANES / 2].im);
    }
    let (re, im) = load(simd, &low).deinterleave(load(simd, &high));
    re.mul_add(re, im * im)
}

/// Every `step`th magnitude of the plain DFT.
#[derive(Clone)]
pub(super) struct Magnitudes {
    transform: Transform,
    step: usize,
    count: usize,
    all: Vec<Block>,
}

impl Magnitudes {
    pub(super) fn new(size: usize, step: usize) -> Self {
        Self { transform: Transform::new(size), step, count: size / 2 / step + 1, all: zeros(size / 2 + 1) }
    }

    pub(super) fn count(&self) -> usize {
        self.count
    }

    #[inline(always)]
    pub(super) fn compute<S: Simd>(&mut self, simd: S, trace: &Trace, mask: &[Block], out: &mut [f32]) {
        // A power of two changes no digit, and keeps the squares of a long, large frame from overflowing.
        const SHRINK: f32 = 1.0 / 256.0;
        for (index, input) in self.transform.input[..mask.len()].iter_mut().enumerate() {
            (trace.levelled(simd, mask, index) * SHRINK).store_array(input);
        }
        self.transform.run(mask.len());
        for (bins, magnitudes) in self.transform.output.iter().zip(&mut self.all) {
            (squared_norms(simd, bins).sqrt() * SHRINK.recip()).store_array(magnitudes);
        }
        for (out, bins) in out.iter_mut().zip(self.all.as_flattened().chunks(self.step)) {
            *out = bins[0];
        }
    }
}

/// The tapered, one-sided power spectrum.
#[derive(Clone)]
pub(super) struct PowerSpectrum {
    transform: Transform,
    window: Vec<Block>,
    /// What a squared magnitude is multiplied by, so that the bins sum to the mean square.
    gains: Vec<Block>,
    frequencies: Vec<Block>,
    bin_hz: f64,
}

impl PowerSpectrum {
    pub(super) fn new(framing: Framing, taper: Taper) -> Self {
        let (length, size) = (framing.length(), framing.length().next_power_of_two());
        let window = blocks_from_fn(length, |index| match taper {
            Taper::None => 1.0,
            Taper::Hann => (std::f64::consts::PI * (index as f64 + 0.5) / length as f64).sin().powi(2) as f32,
        });
        let energy = size as f64 * window.as_flattened().iter().map(|&w| f64::from(w * w)).sum::<f64>();
        let sides = |bin| if bin == 0 || bin == size / 2 { 1.0 } else { 2.0 };
        let gains = blocks_from_fn(size / 2 + 1, |bin| (sides(bin) / energy) as f32);
        let bin_hz = framing.rate() / size as f64;
        let frequencies = blocks_from_fn(size / 2 + 1, |bin| (bin as f64 * bin_hz) as f32);
        Self { transform: Transform::new(size), window, gains, frequencies, bin_hz }
    }

    pub(super) fn bins(&self) -> usize {
        self.transform.size / 2 + 1
    }

    pub(super) fn frequencies(&self) -> &[Block] {
        &self.frequencies
    }

    /// The power spectrum of `shape` times `scale`.
    #[inline(always)]
    pub(super) fn compute<S: Simd>(&mut self, simd: S, shape: &[Block], scale: f32, power: &mut [Block]) {
        for ((input, shape), window) in self.transform.input.iter_mut().zip(shape).zip(&self.window) {
            (load(simd, shape) * load(simd, window)).store_array(input);
        }
        self.transform.run(self.window.len());
        for ((bins, gains), power) in self.transform.output.iter().zip(&self.gains).zip(power) {
            (squared_norms(simd, bins) * load(simd, gains) * (scale * scale)).store_array(power);
        }
    }
}

/// Sums of the power spectrum over bands, a block of bands at a time.
#[derive(Clone)]
pub(super) struct Bands {
    /// For each block of bands and each bin, the share of the bin that falls in each band.
    shares: Vec<Vec<Block>>,
    count: usize,
    floor: f32,
}

impl Bands {
    pub(super) fn new(edges_hz: &[f64], floor: f32, spectrum: &PowerSpectrum) -> Result<Self, Error> {
        require(edges_hz.len() >= 2, "the number of band edges", "at least 2", edges_hz.len() as f64)?;
        require(floor >= f32::MIN_POSITIVE && is_reading(floor), "the power floor", "positive", floor.into())?;
        let nyquist = (spectrum.bins() - 1) as f64 * spectrum.bin_hz;
        for band in edges_hz.windows(2) {
            require((0.0..nyquist).contains(&band[0]), "a band's start", "from 0 to below half the rate", band[0])?;
            require(band[1] > band[0], "a band's end", "above its start", band[1])?;
        }
        let count = edges_hz.len() - 1;
        let share = |bin: usize, band: usize| {
            let low = ((bin as f64 - 0.5) * spectrum.bin_hz).max(0.0);
            let high = ((bin as f64 + 0.5) * spectrum.bin_hz).min(nyquist);
            if band >= count || low >= high {
                return 0.0;
            }
            ((high.min(edges_hz[band + 1]) - low.max(edges_hz[band])).max(0.0) / (high - low)) as f32
        };
        let bins = spectrum.bins().next_multiple_of(4);
        let block = |first| (0..bins).map(|bin| std::array::from_fn(|lane| share(bin, first + lane))).collect();
        Ok(Self { shares: (0..count).step_by(LANES).map(block).collect(), count, floor })
    }

    pub(super) fn count(&self) -> usize {
        self.count
    }

    #[inline(always)]
    pub(super) fn log_powers<S: Simd>(&self, simd: S, power: &[Block], out: &mut [f32]) {
        for (shares, out) in self.shares.iter().zip(out.chunks_mut(LANES)) {
            // Four sums, so that each addition need not wait for the last.
            let mut sums = [f32x16::splat(simd, 0.0); 4];
            for (shares, bins) in shares.as_chunks::<4>().0.iter().zip(power.as_flattened().as_chunks::<4>().0) {
                for index in 0..4 {
                    sums[index] = load(simd, &shares[index]).mul_add(bins[index], sums[index]);
                }
            }
            let logs = ln((sums[0] + sums[1]) + (sums[2] + sums[3]) + self.floor);
            out.copy_from_slice(&logs.as_slice()[..out.len()]);
        }
    }
}
