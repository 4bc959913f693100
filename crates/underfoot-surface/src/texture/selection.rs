//! Choosing the layers, the offsets and the limit for unknown ground by cross-validation.

use std::ops::Range;

use underfoot_core::{Progress, Temperature};
use underfoot_dense::Table;
use underfoot_dense::vector::argmax;
use underfoot_lapsvm::LapSvm;

use super::features::Features;
use super::folds::Scored;
use super::sample::Sample;
use super::scores::{BestScores, balance, best};
use super::svm::{FoldTargets, cross_validate, score_as_new_ground};
use crate::fit::even_part;
use crate::parallel::Observation;
use crate::saved::Embedding;
use crate::tuning::svm::{FEWEST_TESTED, STANDARD_ERRORS};
use crate::{Error, Trial};

/// One choice of layers, with all that was computed for it.
pub(super) struct Candidate {
    pub(super) layers: Range<usize>,
    pub(super) embedding: Embedding,
    /// The entries of the sample in it.
    pub(super) rows: Table,
    /// Cross-validated, with the `offsets` added: a row for each scored photo.
    pub(super) scores: Table,
    pub(super) offsets: Vec<f32>,
    losses: Vec<f32>,
}

#[derive(Clone, Copy)]
pub(super) struct CrossValidation<'a> {
    pub(super) sample: &'a Sample,
    pub(super) features: &'a Features,
    pub(super) scored: &'a [Scored],
    pub(super) targets: &'a FoldTargets,
    pub(super) gamma: f64,
    pub(super) progress: &'a dyn Progress,
}

impl CrossValidation<'_> {
    /// The best candidate, and the record of all. `of_all_layers` is the first one's embedding of the `outputs`.
    pub(super) fn select(
        &self,
        outputs: &[Observation],
        of_all_layers: (Embedding, Table),
    ) -> Result<(Candidate, Vec<Trial>), Error> {
        let choices = self.features.choices();
        let (mut best, trial) = self.try_out(choices[0].clone(), of_all_layers)?;
        let (mut trials, mut chosen) = (vec![trial], 0);
        // A few photos would choose by luck.
        let rivals = if best.losses.len() < FEWEST_TESTED { 0 } else { choices.len() };
        for (step, layers) in choices.iter().enumerate().skip(1).take(rivals) {
            let (rival, trial) =
                self.try_out(layers.clone(), self.features.embed(self.sample, outputs, layers.clone())?)?;
            trials.push(trial);
            if clearly_lower(&rival.losses, &best.losses) {
                (best, chosen) = (rival, step);
            }
        }
        trials[chosen].chosen = true;
        Ok((best, trials))
    }

    /// A row of held-out scores for each scored photo, and the offsets that have been added to them.
    pub(super) fn scores(&self, rows: &Table) -> Result<(Table, Vec<f32>), Error> {
        let Self { sample, scored, targets, gamma, progress, .. } = *self;
        let mut scores = cross_validate(rows, scored, &targets.folds, sample.classes, gamma, progress)?;
        let mut counts = vec![0; sample.classes];
        targets.all.labels[..sample.plain].iter().flatten().for_each(|&class| counts[class] += 1);
        let offsets = balance(&mut scores, &self.truth(), &counts);
        Ok((scores, offsets))
    }

    /// The best score below which a photo is unknown, given what [`scores`](Self::scores) returned.
    pub(super) fn least_familiar(&self, rows: &Table, scores: &Table, offsets: &[f32]) -> Result<f32, Error> {
        let even = even_part(&self.truth());
        let known = even.iter().map(|&row| best(scores.row(row))).collect();
        let even: Vec<_> = even.iter().map(|&row| &self.scored[row]).collect();
        let new = score_as_new_ground(rows, &even, &self.targets.all, offsets, self.gamma, self.progress)?;
        Ok(BestScores { known, new }.least_familiar(self.sample.classes))
    }

    /// Fits the SVM to all labels. The `rows` after the sample's have the labels in `rest`.
    pub(super) fn fit(&self, rows: &Table, rest: &[Option<usize>]) -> Result<LapSvm<usize>, Error> {
        let mut targets = self.targets.all.clone();
        targets.labels.extend(rest);
        targets.weights.resize(targets.labels.len(), 1.0);
        self.progress.step("Fitting the SVM", 0, 1)?;
        targets.fit(rows, self.sample.classes, self.gamma, true, self.progress)
    }

    fn truth(&self) -> Vec<usize> {
        self.scored.iter().map(|photo| photo.class).collect()
    }

    fn try_out(
        &self,
        layers: Range<usize>,
        (embedding, rows): (Embedding, Table),
    ) -> Result<(Candidate, Trial), Error> {
        let (scores, offsets) = self.scores(&rows)?;
        let truth = self.truth();
        let even = even_part(&truth);
        let (mut even, truth) = (scores.select(&even), Vec::from_iter(even.iter().map(|&row| truth[row])));
        let (temperature, mut losses, mut correct) = (Temperature::fit(&even, &truth)?, Vec::new(), 0);
        for (row, &class) in even.rows_mut().zip(&truth) {
            temperature.apply(row);
            losses.push(-row[class].max(f32::MIN_POSITIVE).ln());
            correct += usize::from(argmax(row) == class);
        }
        let (Features { taps, preparation, .. }, count) = (self.features, losses.len().max(1) as f32);
        let trial = Trial {
            setting: format!("{} px, {} to {}", preparation.side(), taps.name(layers.start), taps.name(layers.end - 1)),
            loss: losses.iter().sum::<f32>() / count,
            accuracy: correct as f32 / count,
            chosen: false,
        };
        Ok((Candidate { layers, embedding, rows, scores, offsets, losses }, trial))
    }
}

/// A paired test.
fn clearly_lower(losses: &[f32], than: &[f32]) -> bool {
    let count = losses.len() as f32;
    let gains = || losses.iter().zip(than).map(|(new, old)| old - new);
    let mean = gains().sum::<f32>() / count;
    let variance = gains().map(|gain| (gain - mean).powi(2)).sum::<f32>() / (count - 1.0);
    mean > STANDARD_ERRORS * (variance / count).sqrt()
}

#[cfg(test)]
mod tests {
    use super::clearly_lower;

    #[test]
    fn a_steady_gain_wins_and_a_lucky_one_does_not() {
        let mut lucky = [1.0; 30];
        lucky[0] = 0.0;
        assert!(clearly_lower(&[0.99; 30], &[1.0; 30]));
        assert!(!clearly_lower(&lucky, &[1.0; 30]));
        assert!(!clearly_lower(&[], &[]));
    }
}
