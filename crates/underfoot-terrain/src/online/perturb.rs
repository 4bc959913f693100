//! Copies of frames as another sensor might have recorded them: with more noise, other gains, a slightly other
//! mounting and lost samples. A gait also gets another pace.

use fastrand::Rng;
use nalgebra::{Rotation3, Vector3};

use crate::sensor::standard_index;
use crate::training_set::TrainingSet;
use crate::tuning::perturbation::*;
use crate::{Idea, TerrainParams};

#[derive(Clone)]
pub(super) struct Perturber {
    length: usize,
    /// Which sensor each IMU channel belongs to, and how much that sensor's channels typically shake.
    channels: Vec<(usize, f32)>,
    /// The first channel of each sensor that has all three axes.
    triads: Vec<usize>,
    tilt: f32,
    pace: f32,
    /// With none, a copy is the frame itself.
    seed: Option<u64>,
    samples: Vec<f32>,
}

impl Perturber {
    pub(super) fn new(set: &TrainingSet<'_>, params: &TerrainParams) -> Self {
        let (imu, deviations) = (&set.inputs.imu, set.deviations());
        let sensors: Vec<usize> =
            imu.iter().zip(2..).map(|(name, own)| standard_index(name).map_or(own, |at| at / 3)).collect();
        let shake = |sensor: usize| {
            let own = || deviations.iter().zip(&sensors).filter(|&(_, &other)| other == sensor);
            (own().map(|(deviation, _)| deviation * deviation).sum::<f32>() / own().count() as f32).sqrt()
        };
        Self {
            length: set.inputs.framing.length(),
            channels: sensors.iter().map(|&sensor| (sensor, shake(sensor))).collect(),
            triads: (0..imu.len()).filter(|&first| sensors.get(first + 2) == Some(&sensors[first])).collect(),
            tilt: TILTS[usize::from(set.has_gait())],
            pace: if set.has_gait() { PACE } else { 0.0 },
            seed: params.uses(Idea::Perturbation).then_some(params.seed),
            samples: Vec::new(),
        }
    }

    /// The copy of the frame in this row. A few rows in turn share one sensor.
    pub(super) fn copy(&mut self, row: usize, samples: &[f32]) -> &[f32] {
        samples.clone_into(&mut self.samples);
        let Some(seed) = self.seed else { return &self.samples };
        let rng = |stream: usize| Rng::with_seed(Rng::with_seed(seed).u64(..) ^ stream as u64).fork();
        let (mut sensor, mut frame, length) = (rng(2 * (row / ROWS_A_SENSOR)), rng(2 * row + 1), self.length);

        if self.pace > 0.0 {
            retime(samples, (self.pace * normal(&mut sensor)).exp(), length, &mut self.samples);
        }
        let tilt = Rotation3::new(Vector3::from_fn(|_, _| self.tilt * normal(&mut sensor)));
        for &first in &self.triads {
            for at in first * length..(first + 1) * length {
                let turned = tilt * Vector3::from_fn(|axis, _| self.samples[at + axis * length]);
                (0..3).for_each(|axis| self.samples[at + axis * length] = turned[axis]);
            }
        }
        let lost_share = if sensor.f32() < LOSSY_SHARE { MOST_LOST * sensor.f32() } else { 0.0 };
        let (vigour, noises) = (VIGOUR * normal(&mut sensor), [sensor.f32(), sensor.f32(), sensor.f32()]);
        let losses = frame.fork();
        for (channel, &(kind, shake)) in self.samples.chunks_exact_mut(length).zip(&self.channels) {
            let (gain, noise) = ((vigour + GAIN * normal(&mut sensor)).exp(), MOST_NOISE * noises[kind.min(2)] * shake);
            let mean = channel.iter().sum::<f32>() / length as f32;
            channel.iter_mut().for_each(|value| *value = mean + gain * (*value - mean) + noise * normal(&mut frame));
            if lost_share > 0.0 {
                // Every channel loses the same samples.
                let mut losses = losses.clone();
                for at in (1..length - 1).filter(|_| losses.f32() < lost_share) {
                    channel[at] = f32::midpoint(channel[at - 1], channel[at + 1]);
                }
            }
        }
        &self.samples
    }
}

/// Plays each channel `pace` times as fast about its middle, by Catmull-Rom interpolation. Its ends are mirrored.
fn retime(samples: &[f32], pace: f32, length: usize, out: &mut [f32]) {
    let last = length as isize - 1;
    for at in 0..length {
        let place = last as f32 / 2.0 + pace * (at as f32 - last as f32 / 2.0);
        let (before, t) = (place.floor() as isize, place - place.floor());
        let u = 1.0 - t;
        let weights = [-0.5 * t * u * u, u * (1.0 + t - 1.5 * t * t), t * (1.0 + u - 1.5 * u * u), -0.5 * t * t * u];
        let sources = [-1, 0, 1, 2].map(|step| (last - (last - (before + step).abs()).abs()).max(0) as usize);
        for (out, channel) in out.chunks_exact_mut(length).zip(samples.chunks_exact(length)) {
            out[at] = sources.iter().zip(weights).map(|(&source, weight)| weight * channel[source]).sum();
        }
    }
}

/// A nearly normal number of unit variance: the sum of four uniform ones.
pub(super) fn normal(rng: &mut Rng) -> f32 {
    let bits = rng.u64(..);
    let sum: u32 = (0..4).map(|part| u32::from((bits >> (16 * part)) as u16)).sum();
    (sum as f32 / 65_535.0 - 2.0) * 3f32.sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_retimed_tone_has_the_new_frequency() {
        let tone = |pace: f32| Vec::from_iter((0..41).map(|at| (0.3 * pace * (at - 20) as f32).sin()));
        for pace in [0.8, 1.0, 1.15] {
            let mut retimed = [0.0; 82];
            retime(&tone(1.0).repeat(2), pace, 41, &mut retimed);
            approx::assert_abs_diff_eq!(retimed[45..78], tone(pace)[4..37], epsilon = 1e-3);
        }
    }
}
