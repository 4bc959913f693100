//! The features that need a Fourier transform.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use realfft::num_complex::Complex32;
use realfft::{RealFftPlanner, RealToComplex};

use super::trace::Trace;
use crate::error::{Error, require};
use crate::simd::{Block, Blocks, LANES, blocks_from_fn, load, zeros};
use crate::{Bands, Framing, Taper};

/// A real FFT with its buffers.
#[derive(Clone)]
struct Transform {
    fft: Arc<dyn RealToComplex<f32>>,
    size: usize,
    input: Blocks,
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
fn real_and_imaginary<S: Simd>(simd: S, bins: &[Complex32; LANES]) -> (f32x16<S>, f32x16<S>) {
    let (mut low, mut high) = ([0.0; LANES], [0.0; LANES]);
    for index in 0..LANES / 2 {
        (low[2 * index], low[2 * index + 1]) = (bins[index].re, bins[index].im);
        (high[2 * index], high[2 * index + 1]) = (bins[index + LANES / 2].re, bins[index + LANES / 2].im);
    }
    load(simd, &low).deinterleave(load(simd, &high))
}

/// Every `step`th magnitude of the plain DFT.
#[derive(Clone)]
pub(super) struct Magnitudes {
    transform: Transform,
    step: usize,
    all: Blocks,
}

impl Magnitudes {
    pub(super) fn new(size: usize, step: usize) -> Self {
        // Every `step`th bin is the DFT of the frame wrapped round `size / step` samples, which is less work.
        let (size, step) =
            if size.is_multiple_of(step.saturating_mul(LANES)) { (size / step, 1) } else { (size, step) };
        Self { transform: Transform::new(size), step, all: zeros(size / 2 + 1) }
    }

    #[inline(always)]
    pub(super) fn compute<S: Simd>(&mut self, simd: S, trace: &Trace, out: &mut [f32]) {
        // A power of two changes no digit, and keeps the squares of a long, large frame from overflowing.
        const SHRINK: f32 = 1.0 / 256.0;
        let blocks = trace.blocks().min(self.transform.input.len());
        for (first, input) in self.transform.input[..blocks].iter_mut().enumerate() {
            let (mut sum, mut index) = (trace.levelled(simd, first), first + blocks);
            while index < trace.blocks() {
                (sum, index) = (sum + trace.levelled(simd, index), index + blocks);
            }
            (sum * SHRINK).store_array(input);
        }
        self.transform.run(blocks);
        for (bins, magnitudes) in self.transform.output.iter().zip(self.all.iter_mut()) {
            let (re, im) = real_and_imaginary(simd, bins);
            (re.mul_add(re, im * im).sqrt() * SHRINK.recip()).store_array(magnitudes);
        }
        if self.step == 1 {
            return out.copy_from_slice(&self.all.as_flattened()[..out.len()]);
        }
        for (out, bins) in out.iter_mut().zip(self.all.as_flattened().chunks(self.step)) {
            *out = bins[0];
        }
    }
}

/// The spectrum of one tapered channel.
#[derive(Clone, Default)]
pub(super) struct Spectrum {
    pub(super) power: Blocks,
    /// The parts of the DFT, on an arbitrary scale. One more block of zeros follows each, for shifted reads.
    pub(super) re: Blocks,
    pub(super) im: Blocks,
}

impl Spectrum {
    pub(super) fn new(bins: usize) -> Self {
        Self { power: zeros(bins), re: zeros(bins + LANES), im: zeros(bins + LANES) }
    }
}

/// The plan of the tapered, one-sided power spectrum.
#[derive(Clone)]
pub(super) struct PowerSpectrum {
    transform: Transform,
    window: Blocks,
    /// What a squared magnitude is multiplied by, so that the bins sum to the mean square.
    gains: Blocks,
    frequencies: Blocks,
    bin_hz: f64,
}

impl PowerSpectrum {
    pub(super) fn new(framing: Framing, taper: Taper) -> Self {
        let (length, size) = (framing.length(), framing.length().next_power_of_two());
        let power = match taper {
            Taper::None => 0,
            Taper::Sine => 1,
            Taper::Hann => 2,
        };
        let sine = |index: usize| (std::f64::consts::PI * (index as f64 + 0.5) / length as f64).sin();
        let window = blocks_from_fn(length, |index| sine(index).powi(power) as f32);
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

    /// The bins of each band.
    pub(super) fn ranges(&self, bands: &Bands) -> Result<Vec<Range<usize>>, Error> {
        let nyquist = self.bins() - 1;
        let mut edges: Vec<usize> = Vec::new();
        match *bands {
            Bands::EdgesHz(ref edges_hz) => {
                for &hz in edges_hz {
                    let bin = hz / self.bin_hz - 1e-9;
                    let edge = if bin + 2e-9 >= nyquist as f64 { nyquist + 1 } else { bin.ceil() as usize };
                    let rises = hz >= 0.0 && edges.last().is_none_or(|&last| edge > last);
                    require(rises, "a band's edge", "at least one FFT bin above the edge before it", hz)?;
                    edges.push(edge);
                }
            }
            Bands::Warped { count, exponent } => {
                require(exponent > 0.0 && exponent.is_finite(), "the bands' exponent", "positive", exponent)?;
                let count = count.min(nyquist);
                for band in 0..=count {
                    let edge = 1 + (nyquist as f64 * (band as f64 / count as f64).powf(exponent)).round() as usize;
                    edges.push(edge.clamp(edges.last().map_or(1, |last| last + 1), nyquist + 1 - (count - band)));
                }
            }
        }
        require(edges.len() >= 2, "the number of bands", "at least 1", 0.0)?;
        Ok(edges.windows(2).map(|band| band[0]..band[1]).collect())
    }

    /// Such as `12.5-50hz`.
    pub(super) fn name(&self, bins: &Range<usize>) -> String {
        let digits = 10_f64.powf((-self.bin_hz.log10()).ceil().max(1.0));
        let hz = |bin: usize| (bin as f64 * self.bin_hz * digits).round() / digits;
        format!("{}-{}hz", hz(bins.start), hz(bins.end - 1))
    }

    /// The spectrum of `shape` times `scale`.
    #[inline(always)]
    pub(super) fn compute<S: Simd>(&mut self, simd: S, shape: &[Block], scale: f32, out: &mut Spectrum) {
        for ((input, shape), window) in self.transform.input.iter_mut().zip(shape).zip(self.window.iter()) {
            (load(simd, shape) * load(simd, window)).store_array(input);
        }
        self.transform.run(self.window.len());
        for (index, (bins, gains)) in self.transform.output.iter().zip(self.gains.iter()).enumerate() {
            let (re, im) = real_and_imaginary(simd, bins);
            re.store_array(&mut out.re[index]);
            im.store_array(&mut out.im[index]);
            (re.mul_add(re, im * im) * load(simd, gains) * (scale * scale)).store_array(&mut out.power[index]);
        }
    }
}
