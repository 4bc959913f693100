//! From a feature set to the steps that compute it.

use fearless_simd::Simd;

use super::spectrum::{Bands, Magnitudes, PowerSpectrum};
use super::trace::Trace;
use crate::error::{Error, require, require_buffer};
use crate::simd::Block;
use crate::{Feature, FeatureKind, FeatureSet, Framing, Statistic, is_reading};

const MAX_FEATURES: usize = 1 << 20;

/// One entry of a feature set, ready to run.
#[derive(Clone)]
pub(super) struct Step {
    channels: Vec<usize>,
    work: Work,
    width: usize,
}

#[derive(Clone)]
enum Work {
    Statistic(Statistic),
    Magnitudes(Magnitudes),
    Bands(Bands),
    Correlations,
}

impl Step {
    pub(super) fn width(&self) -> usize {
        self.width
    }

    #[inline(always)]
    pub(super) fn run<S: Simd>(
        &mut self,
        simd: S,
        traces: &[Trace],
        mask: &[Block],
        power: &PowerSpectrum,
        out: &mut [f32],
    ) {
        match &mut self.work {
            Work::Statistic(statistic) => {
                for (&channel, out) in self.channels.iter().zip(out) {
                    *out = traces[channel].statistic(simd, *statistic, mask, power);
                }
            }
            Work::Magnitudes(magnitudes) => {
                for (&channel, out) in self.channels.iter().zip(out.chunks_mut(magnitudes.count())) {
                    magnitudes.compute(simd, &traces[channel], mask, out);
                }
            }
            Work::Bands(bands) => {
                for (&channel, out) in self.channels.iter().zip(out.chunks_mut(bands.count())) {
                    bands.log_powers(simd, traces[channel].power(), out);
                }
            }
            Work::Correlations => {
                let mut out = out.iter_mut();
                for (index, &first) in self.channels.iter().enumerate() {
                    for (&second, out) in self.channels[index + 1..].iter().zip(&mut out) {
                        *out = traces[first].correlation(simd, &traces[second]);
                    }
                }
            }
        }
    }
}

pub(super) struct Plan {
    pub(super) names: Vec<String>,
    pub(super) steps: Vec<Step>,
    pub(super) traces: Vec<Trace>,
    pub(super) power: PowerSpectrum,
    /// Numbers held by the steps so far.
    buffered: f64,
}

impl Plan {
    pub(super) fn new(set: &FeatureSet, framing: Framing) -> Result<Self, Error> {
        for channel in &set.channels {
            require(is_reading(channel.offset), "a channel's offset", "finite", channel.offset.into())?;
        }
        let mut plan = Self {
            names: Vec::new(),
            steps: Vec::new(),
            traces: set.channels.iter().map(|channel| Trace::new(framing.length(), channel.offset)).collect(),
            power: PowerSpectrum::new(framing, set.taper),
            buffered: 0.0,
        };
        for feature in &set.features {
            if let Some(&channel) = feature.channels.iter().find(|&&channel| channel >= set.channels.len()) {
                return Err(Error::NoSuchChannel { channel, channels: set.channels.len() });
            }
            plan.add(set, feature, framing)?;
        }
        require(!plan.names.is_empty(), "the number of features", "at least 1", 0.0)?;
        Ok(plan)
    }

    fn add(&mut self, set: &FeatureSet, Feature { kind, channels }: &Feature, framing: Framing) -> Result<(), Error> {
        let (work, suffixes) = match *kind {
            FeatureKind::Statistic(statistic) => {
                if let Statistic::Autocorrelation { lag } = statistic
                    && lag >= framing.length()
                {
                    return Err(Error::FrameTooShort { minimum: lag.saturating_add(1), actual: framing.length() });
                }
                (Work::Statistic(statistic), vec![statistic.name()])
            }
            FeatureKind::Magnitudes { size, step } => {
                let size = size.unwrap_or(framing.length().next_power_of_two());
                let fits = (framing.length()..=Framing::MAX_LENGTH).contains(&size);
                require(fits, "the FFT size", "from the frame length to 2^20", size as f64)?;
                require(step > 0, "the step between FFT bins", "at least 1", 0.0)?;
                self.reserve(4.0 * size as f64)?;
                let names = (0..=size / 2).step_by(step).map(|bin| format!("fft_{bin}")).collect();
                (Work::Magnitudes(Magnitudes::new(size, step)), names)
            }
            FeatureKind::LogBandPowers { ref edges_hz, floor } => {
                self.reserve((edges_hz.len() + 16) as f64 * self.power.bins() as f64)?;
                let short = |hz: f64| (hz * 100.0).round() / 100.0;
                let name = |band: &[f64]| format!("log_power_{}-{}hz", short(band[0]), short(band[1]));
                (Work::Bands(Bands::new(edges_hz, floor, &self.power)?), edges_hz.windows(2).map(name).collect())
            }
            FeatureKind::Correlations => {
                let name = |&channel: &usize| format!("correlation_{}", set.channels[channel].name);
                (Work::Correlations, channels.iter().map(name).collect())
            }
        };
        let before = self.names.len();
        for (index, &channel) in channels.iter().enumerate() {
            if matches!(work, Work::Bands(_) | Work::Statistic(Statistic::Power | Statistic::SpectralCentroid)) {
                self.traces[channel].keep_power(self.power.bins());
            }
            let own = if matches!(work, Work::Correlations) { &suffixes[index + 1..] } else { &suffixes[..] };
            let total = self.names.len() + own.len();
            require(total <= MAX_FEATURES, "the number of features", "at most 2^20", total as f64)?;
            self.names.extend(own.iter().map(|suffix| format!("{}.{suffix}", set.channels[channel].name)));
        }
        self.steps.push(Step { channels: channels.clone(), work, width: self.names.len() - before });
        Ok(())
    }

    fn reserve(&mut self, numbers: f64) -> Result<(), Error> {
        self.buffered += numbers;
        require_buffer("the size of the spectral tables", self.buffered)
    }
}
