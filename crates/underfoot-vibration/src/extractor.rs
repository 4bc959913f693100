mod plan;
mod spectrum;
mod trace;

use fearless_simd::{Level, Simd, dispatch};

use self::plan::Step;
use self::spectrum::PowerSpectrum;
use self::trace::Trace;
use crate::error::{Error, require_buffer, require_channels, require_length};
use crate::simd::{Block, blocks_from_fn};
use crate::{FeatureSet, Framing, is_reading};

/// Computes a [`FeatureSet`] on frames, without allocating. Clone it to use it on another thread.
///
/// Every feature of a frame of readings is finite, even if the frame is constant.
#[derive(Clone)]
pub struct Extractor {
    framing: Framing,
    names: Vec<String>,
    steps: Vec<Step>,
    traces: Vec<Trace>,
    power: PowerSpectrum,
    /// One over the samples of a frame, and zero over the padding of its last block.
    mask: Vec<Block>,
    level: Level,
}

impl Extractor {
    /// Checks `set` and plans its transforms for frames cut by `framing`.
    pub fn new(set: &FeatureSet, framing: Framing) -> Result<Self, Error> {
        require_channels(set.channels.len())?;
        require_buffer("the number of samples in a frame", (set.channels.len() as f64) * framing.length() as f64)?;
        let plan = plan::Plan::new(set, framing)?;
        Ok(Self {
            framing,
            names: plan.names,
            steps: plan.steps,
            traces: plan.traces,
            power: plan.power,
            mask: blocks_from_fn(framing.length(), |_| 1.0),
            level: Level::new(),
        })
    }

    /// Features in a row.
    pub fn width(&self) -> usize {
        self.names.len()
    }

    /// The name of each feature, such as `az.variance`.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Writes the features of one frame, given as a slice for each channel, to `row`.
    ///
    /// # Errors
    /// If a length is not as planned, or a sample is not a reading. The error names the first such sample.
    pub fn extract<'a>(&mut self, channels: impl IntoIterator<Item = &'a [f32]>, row: &mut [f32]) -> Result<(), Error> {
        require_length("features", self.width(), row.len())?;
        let mut given = 0;
        for samples in channels {
            require_length("samples in a frame", self.framing.length(), samples.len())?;
            if let Some(trace) = self.traces.get_mut(given) {
                trace.load(samples);
            }
            given += 1;
        }
        require_length("channels", self.traces.len(), given)?;
        self.extract_loaded(row)
    }

    /// The features of every whole frame of an evenly sampled signal, one row after another.
    ///
    /// Samples with time stamps go through a [`Conditioner`](crate::Conditioner) and [`extract`](Self::extract).
    pub fn extract_all(&mut self, channels: &[&[f32]]) -> Result<Vec<f32>, Error> {
        require_length("channels", self.traces.len(), channels.len())?;
        let samples = channels[0].len();
        channels.iter().try_for_each(|channel| require_length("samples in each channel", samples, channel.len()))?;
        let (length, hop) = (self.framing.length(), self.framing.hop());
        if samples < length {
            return Err(Error::FrameTooShort { minimum: length, actual: samples });
        }
        let mut rows = vec![0.0; self.framing.frame_count(samples) * self.width()];
        for (row, first) in rows.chunks_exact_mut(self.width()).zip((0..).step_by(hop)) {
            self.extract(channels.iter().map(|channel| &channel[first..first + length]), row).map_err(
                |mut error| {
                    if let Error::BadSample { sample, .. } = &mut error {
                        *sample += first;
                    }
                    error
                },
            )?;
        }
        Ok(rows)
    }

    fn extract_loaded(&mut self, row: &mut [f32]) -> Result<(), Error> {
        if dispatch!(self.level, simd => self.compute(simd, row)) {
            return Ok(());
        }
        let bad_sample = |(channel, trace): (usize, &Trace)| {
            let sample = trace.samples().iter().position(|&value| !is_reading(value))?;
            Some(Error::BadSample { channel, sample, value: trace.samples()[sample] })
        };
        self.traces.iter().enumerate().find_map(bad_sample).map_or(Ok(()), Err)
    }

    /// False if some sample is not a reading.
    #[inline(always)]
    fn compute<S: Simd>(&mut self, simd: S, mut row: &mut [f32]) -> bool {
        for trace in &mut self.traces {
            if !trace.summarize(simd, &self.mask) {
                return false;
            }
        }
        for trace in &mut self.traces {
            trace.update_power(simd, &mut self.power);
        }
        for step in &mut self.steps {
            let (out, rest) = row.split_at_mut(step.width());
            row = rest;
            step.run(simd, &self.traces, &self.mask, &self.power, out);
        }
        true
    }
}

impl std::fmt::Debug for Extractor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Extractor").field("framing", &self.framing).field("names", &self.names).finish_non_exhaustive()
    }
}
