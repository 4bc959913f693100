//! The accuracy to expect on later drives, from how the held-out stretches went.

use underfoot_core::ExpectedAccuracy;

use crate::tuning::expected::*;

/// How many of one stretch's frames were right, and how many were scored.
pub(super) type Tally = (usize, usize);

/// The mean over the classes, with a range meant to hold eight times in ten. Every class needs two stretches.
///
/// Frames of one stretch err together, so the stretches are the sample. `overruled` is the share of labelled frames
/// that the labelling disbelieved; if they were right after all, they are errors. `scarcity` is the share of the frames
/// that have no label, over the labels of a class.
pub(super) fn accuracy(classes: &[Vec<Tally>], overruled: f64, scarcity: f64, has_gait: bool) -> ExpectedAccuracy {
    let (mut mean, mut variance, count) = (0.0, 0.0, classes.len() as f64);
    for stretches in classes {
        let (size, total) = (stretches.len() as f64, stretches.iter().map(|tally| tally.1).sum::<usize>() as f64);
        let accuracy = stretches.iter().map(|tally| tally.0).sum::<usize>() as f64 / total;
        let squares = stretches.iter().map(|&(right, all)| ((right as f64 - accuracy * all as f64) / total).powi(2));
        mean += accuracy / count;
        variance += (squares.sum::<f64>() * size / (size - 1.0) + LEAST_DEVIATION.powi(2) / size) / (count * count);
    }
    let reach = (DEVIATIONS * variance.sqrt()).min(MOST_REACH.max(0.5 * (1.0 - mean)));
    let [lower, higher] = ANOTHER_DAY[usize::from(has_gait)].map(|day| day.hypot(reach));
    let high = mean + higher.max(EASIER_DAY * (1.0 - mean));
    let accuracy = mean * (1.0 - SCARCE_LABELS * scarcity * (1.0 - mean)).max(0.0);
    let low = (accuracy - lower) * (1.0 - overruled);
    ExpectedAccuracy { accuracy, low: low.max(0.0), high: high.min(1.0) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn more_frames_of_the_same_stretches_do_not_narrow_the_range_but_more_stretches_do() {
        let width = |stretches: usize, frames: usize| {
            let expected =
                accuracy(&vec![[(frames, frames), (frames / 2, frames)].repeat(stretches); 3], 0.0, 0.0, true);
            approx::assert_relative_eq!(expected.accuracy, 0.75);
            expected.high - expected.low
        };
        approx::assert_relative_eq!(width(2, 10), width(2, 1000), epsilon = 1e-9);
        assert!(width(20, 10) < width(2, 10) - 0.02);
    }

    #[test]
    fn the_range_follows_the_standard_error_of_the_stretches_whatever_their_length() {
        for (pairs, frames) in [(3, 10), (3, 1000), (20, 10)] {
            let classes = vec![[(frames, frames), (frames / 2, frames)].repeat(pairs); 3];
            let (expected, stretches) = (accuracy(&classes, 0.0, 0.0, false), 2.0 * pairs as f64);
            let variance = 0.25_f64.powi(2) * stretches / (stretches - 1.0) + LEAST_DEVIATION.powi(2);
            let reach = DEVIATIONS * (variance / stretches / 3.0).sqrt();
            approx::assert_relative_eq!(expected.accuracy, 0.75);
            approx::assert_relative_eq!(expected.low, 0.75 - ANOTHER_DAY[0][0].hypot(reach), epsilon = 1e-9);
        }
    }
}
