//! What held-out scores tell about the SVM: how it favours large classes, and how high known ground scores.

use underfoot_dense::Table;
use underfoot_dense::vector::{add_scaled, argmax, dot, median, quantile};

use crate::novelty::loosening;
use crate::tuning::novelty::{LEAST_EVIDENCE, SCORE_QUANTILE};
use crate::tuning::svm::OFFSET_GAIN;

/// Adds to each class's held-out `scores` an offset that undoes the effect of its number of photos, and returns those.
///
/// A class with many photos has one near any new photo, so it wins too often even when the weights are equal. Its head
/// start is how far zero is from midway between its scores on its own photos and on the others'. A few photos measure
/// that poorly, so only its trend with the logarithm of the `counts` is kept. Even classes thus get none.
pub(super) fn balance(scores: &mut Table, truth: &[usize], counts: &[usize]) -> Vec<f32> {
    let classes = counts.len();
    let (mut means, mut held_out) = (Table::zeros(classes, classes), vec![0.0; classes]);
    truth.iter().for_each(|&class| held_out[class] += 1.0);
    scores.rows().zip(truth).for_each(|(row, &class)| add_scaled(means.row_mut(class), 1.0 / held_out[class], row));
    let scored: Vec<usize> = (0..classes).filter(|&class| held_out[class] > 0.0).collect();
    if scored.len() < 2 {
        return vec![0.0; classes];
    }
    let mut sizes: Vec<f32> = counts.iter().map(|&count| (count.max(1) as f32).ln()).collect();
    let usual = scored.iter().map(|&class| sizes[class]).sum::<f32>() / scored.len() as f32;
    sizes.iter_mut().for_each(|size| *size -= usual);
    let ideal = |&class: &usize| {
        let on_others: f32 = scored.iter().filter(|&&other| other != class).map(|&other| means.row(other)[class]).sum();
        (sizes[class], -0.5 * (means.row(class)[class] + on_others / (scored.len() - 1) as f32))
    };
    let (measured, ideal): (Vec<_>, Vec<_>) = scored.iter().map(ideal).unzip();
    // The added 1 keeps slight differences in size from fitting noise.
    let slope = OFFSET_GAIN * dot(&measured, &ideal) / (dot(&measured, &measured) + 1.0);
    let offsets: Vec<f32> = sizes.iter().map(|size| slope * size).collect();
    scores.rows_mut().for_each(|row| add_scaled(row, 1.0, &offsets));
    offsets
}

/// The best scores of held-out photos, when their class was trained on and when it was not.
pub(super) struct BestScores {
    pub(super) known: Vec<f32>,
    pub(super) new: Vec<f32>,
}

impl BestScores {
    /// The score midway between known and new ground.
    fn midway(&self) -> Option<f32> {
        Some(median(self.known.iter().copied())?.midpoint(median(self.new.iter().copied())?))
    }

    /// The highest limit that turns away little known ground.
    fn affordable(&self) -> Option<f32> {
        quantile(self.known.iter().copied(), SCORE_QUANTILE)
    }

    /// The best score below which the teacher leaves a photo without a label.
    pub(super) fn least_taught(&self) -> f32 {
        self.affordable().map_or(f32::MIN, |most| self.midway().unwrap_or(most).min(most))
    }

    /// The best score below which a photo is unknown.
    pub(super) fn least_familiar(&self, classes: usize) -> f32 {
        // Far from all training photos the scores fade to their mean.
        let no_evidence = 2.0 / classes as f32 - 1.0;
        let evidence = |score: f32| (score - no_evidence) / (1.0 - no_evidence);
        let [lowest, for_two_classes] = LEAST_EVIDENCE;
        let affordable = self.affordable().map_or(0.0, |most| evidence(most) / loosening(self.known.len()));
        no_evidence + self.midway().map_or(for_two_classes, evidence).min(affordable).max(lowest) * (1.0 - no_evidence)
    }
}

pub(super) fn best(scores: &[f32]) -> f32 {
    scores[argmax(scores)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_is_midway_to_new_ground_unless_that_flags_much_known_ground() {
        for (doubtful, limit) in [(0, 0.5), (150, 0.2)] {
            let mut scores = BestScores { known: vec![0.9; 600], new: vec![0.1; 9] };
            scores.known[..doubtful].fill(0.2);
            approx::assert_abs_diff_eq!(scores.least_taught(), limit, epsilon = 1e-6);
            approx::assert_abs_diff_eq!(scores.least_familiar(4), limit, epsilon = 0.01);
        }
    }

    #[test]
    fn a_large_class_loses_its_head_start_and_even_classes_are_left_alone() {
        let leaning = Table::new(vec![1.0, -1.0, 0.2, -0.2], 2).unwrap();
        assert_eq!(balance(&mut leaning.clone(), &[0, 1], &[7, 7]), [0.0; 2]);
        let mut scores = leaning;
        balance(&mut scores, &[0, 1], &[500, 5]);
        assert_eq!(scores.rows().map(argmax).collect::<Vec<_>>(), [0, 1]);
    }
}
