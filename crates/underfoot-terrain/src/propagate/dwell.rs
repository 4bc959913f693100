use std::collections::BTreeMap;
use std::ops::Range;

use crate::marks::Mark;
use crate::rows::range_of;
use crate::tune;

/// The dwell, in frames, at which the settings below take their plain values.
const REFERENCE: f32 = 50.0;

/// How many frames the ground lasts, and the settings that follow: the longer, the more time counts against features.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Dwell {
    pub frames: f32,
}

impl Dwell {
    /// The posterior mean of the log dwell, given how often consecutive labels agree across their distance.
    ///
    /// The class is drawn anew at random moments, and the prior is log-normal.
    pub(super) fn estimate(marks: &[Mark], classes: usize, runs: &[Range<usize>]) -> Self {
        let mut pairs = BTreeMap::<(usize, bool), f64>::new();
        for pair in marks.windows(2).filter(|pair| range_of(runs, pair[0].row) == range_of(runs, pair[1].row)) {
            *pairs.entry((pair[1].row - pair[0].row, pair[0].class == pair[1].class)).or_default() += 1.0;
        }
        let log_posterior = |log_dwell: f64| {
            let likelihoods = pairs.iter().map(|(&(distance, agree), count)| {
                let anew = -(-(distance as f64) / log_dwell.exp()).exp_m1();
                count * (anew / classes as f64 + if agree { 1.0 - anew } else { 0.0 }).ln()
            });
            likelihoods.sum::<f64>()
                - 0.5 * ((log_dwell - f64::from(tune("t0", 90.0)).ln()) / f64::from(tune("ts", 1.2))).powi(2)
        };
        // From 4 to 4,000 frames.
        let grid = (0..40).map(|step| 4f64.ln() + f64::from(step) * 1000f64.ln() / 39.0);
        let grid: Vec<_> = grid.map(|log_dwell| (log_dwell, log_posterior(log_dwell))).collect();
        let peak = grid.iter().map(|point| point.1).fold(f64::MIN, f64::max);
        let total = |of: fn(f64) -> f64| grid.iter().map(|&(x, log)| of(x) * (log - peak).exp()).sum::<f64>();
        Self { frames: (total(|x| x) / total(|_| 1.0)).exp() as f32 }
    }

    /// How strongly a segment's features are pulled towards its neighbours', in frames.
    pub(super) fn coupling(self) -> f32 {
        tune("sm", 3.0) * self.relative().powf(tune("smT", 1.5))
    }

    /// The LapSVM's `gamma_K`.
    pub(super) fn ridge(self) -> f32 {
        tune("gk", 0.1) * self.relative().powf(-0.5)
    }

    /// The log odds that one frame with a typical margin adds.
    pub(super) fn gain(self) -> f32 {
        tune("gain1", 0.5) * self.relative().powf(tune("gainT", -0.7))
    }

    /// The mean chance of a switch at each frame. It is below `1 / frames`, as near frames make the same mistakes.
    pub(super) fn switch_chance(self) -> f32 {
        tune("sw1", 0.005) * self.relative().powf(-1.5)
    }

    fn relative(self) -> f32 {
        self.frames.min(tune("tmax", 4000.0)) / REFERENCE
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_dwell_of_a_known_chain_is_recovered() {
        for dwell in [20.0, 300.0] {
            let (mut rng, mut class) = (fastrand::Rng::with_seed(1), 0);
            let chain = (0..100_000).map(|row| {
                class = if rng.f32() < 1.0 / dwell { rng.usize(..5) } else { class };
                Mark { row, class, weight: 1.0 }
            });
            let marks: Vec<_> = chain.filter(|mark| mark.row % 17 == 0).collect();
            let estimate = Dwell::estimate(&marks, 5, std::slice::from_ref(&(0..100_000)));
            approx::assert_relative_eq!(estimate.frames, dwell, max_relative = 0.15);
        }
    }
}
