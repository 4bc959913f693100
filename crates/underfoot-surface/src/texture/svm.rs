//! The SVM over embedded photos, in which every class counts the same.

use underfoot_core::Progress;
use underfoot_dense::Table;
use underfoot_dense::vector::quantile;
use underfoot_lapsvm::{Expansion, Kernel, LapSvm, LapSvmParams, Loss, Multiclass};

use super::folds::Scored;
use super::sample::Sample;
use crate::Error;
use crate::tuning::sample::FOLDS;
use crate::tuning::svm::*;

/// On these features, squared error against the rest makes fewer mistakes than the squared hinge or pairs of classes.
pub(super) fn params(gamma: f64) -> LapSvmParams {
    let params = LapSvmParams::new(Kernel::Rbf { gamma }).gamma_k(GAMMA_K).tolerance(TOLERANCE);
    params.balance(false).loss(Loss::LeastSquares).multiclass(Multiclass::OneVersusRest)
}

/// A label and its weight for each row.
#[derive(Clone, Default)]
pub(super) struct Targets {
    pub(super) labels: Vec<Option<usize>>,
    pub(super) weights: Vec<f64>,
    /// The rows that the teacher was asked to label, in order.
    pub(super) guessed: Vec<usize>,
}

/// What the classifier is to learn: with each fold's labels hidden in turn, and with all of them.
pub(super) struct FoldTargets {
    pub(super) folds: Vec<Targets>,
    pub(super) all: Targets,
}

impl FoldTargets {
    /// The given labels of the first `rows` entries. A view is hidden with its photo.
    pub(super) fn given(sample: &Sample, scored: &[Scored], rows: usize) -> Self {
        let mut folds = vec![None; sample.plain];
        scored.iter().for_each(|photo| folds[photo.entry] = Some(photo.fold));
        let without = |fold| {
            let shown =
                sample.entries[..rows].iter().map(|entry| entry.class.filter(|_| folds[entry.original] != Some(fold)));
            let weights = (0..rows).map(|row| if row < sample.plain { 1.0 } else { VIEW_WEIGHT });
            Targets { labels: shown.collect(), weights: weights.collect(), ..Targets::default() }
        };
        Self { folds: (0..FOLDS).map(without).collect(), all: without(FOLDS) }
    }
}

impl Targets {
    /// Copies that each lack some whole classes, which then stand in for new ground. Two classes have none to spare.
    pub(super) fn leaving_classes_out(&self, classes: usize) -> impl ExactSizeIterator<Item = Self> {
        let parts = if classes > 2 { classes.min(FOLDS) } else { 0 };
        (0..parts).map(move |part| Self {
            labels: self.labels.iter().map(|label| label.filter(|class| class % parts != part)).collect(),
            ..self.clone()
        })
    }

    /// The weights of the first `rows`, scaled so that each class has the same total.
    pub(super) fn balanced_weights(&self, rows: usize, classes: usize) -> Vec<f64> {
        let rows = self.labels.iter().zip(&self.weights).take(rows);
        let mut totals = vec![0.0; classes];
        rows.clone()
            .filter_map(|(&label, weight)| Some((label?, weight)))
            .for_each(|(class, weight)| totals[class] += weight);
        let total = quantile(totals.iter().copied().filter(|&total| total > 0.0), CLASS_WEIGHT_QUANTILE).unwrap_or(1.0);
        rows.map(|(label, weight)| label.map_or(0.0, |class| weight * total / totals[class])).collect()
    }

    /// `embedded` holds a row for each target. The first labelled rows are the landmarks, with the teacher's labels last,
    /// and the others count only if `use_all` is set.
    pub(super) fn fit(
        &self,
        embedded: &Table,
        classes: usize,
        gamma: f64,
        use_all: bool,
        progress: &dyn Progress,
    ) -> Result<LapSvm<usize>, Error> {
        let given = (0..self.labels.len()).filter(|row| self.guessed.binary_search(row).is_err());
        let rows = given.chain(self.guessed.iter().copied()).filter(|&row| self.labels[row].is_some());
        let rows: Vec<usize> = rows.take(if use_all { usize::MAX } else { MOST_LANDMARKS }).collect();
        let weight = |(at, &row): (usize, &usize)| {
            (
                self.labels[row],
                if at < MOST_LANDMARKS { self.weights[row] } else { self.weights[row].min(MOST_OTHER_WEIGHT) },
            )
        };
        let (labels, weights) = rows.iter().enumerate().map(weight).unzip();
        let kept = Self { labels, weights, ..Targets::default() };
        let (embedded, weights) = (embedded.select(&rows), kept.balanced_weights(rows.len(), classes));
        let params = params(gamma).expansion(Expansion::Exact);
        let fit = if rows.len() <= MOST_LANDMARKS {
            params.fit_with_progress(embedded, &kept.labels, Some(&weights), None, progress)?
        } else {
            let problem = params.prepare_at(embedded.points()?, None, &Vec::from_iter(0..MOST_LANDMARKS))?;
            problem.fit_weighted(&params, &kept.labels, &weights)?
        };
        Ok(fit.model)
    }
}

/// A row of scores for each of `scored`, from the fit in which its fold had no labels.
pub(super) fn cross_validate(
    embedded: &Table,
    scored: &[Scored],
    folds: &[Targets],
    classes: usize,
    gamma: f64,
    progress: &dyn Progress,
) -> Result<Table, Error> {
    let mut scores = Table::zeros(scored.len(), classes);
    for (fold, targets) in folds.iter().enumerate().filter(|&(fold, _)| scored.iter().any(|photo| photo.fold == fold)) {
        progress.step("Cross-validating", fold, folds.len())?;
        let svm = targets.fit(embedded, classes, gamma, false, progress)?;
        let hidden: Vec<usize> = (0..scored.len()).filter(|&at| scored[at].fold == fold).collect();
        let found = svm.scores(embedded.select(&Vec::from_iter(hidden.iter().map(|&at| scored[at].entry))))?;
        hidden.iter().zip(found.rows()).for_each(|(&at, found)| scores.row_mut(at).copy_from_slice(found));
    }
    Ok(scores)
}

/// The best score of each of `scored`, from a fit that lacks its whole class. That is how new ground would score.
pub(super) fn score_as_new_ground(
    embedded: &Table,
    scored: &[&Scored],
    targets: &Targets,
    offsets: &[f32],
    gamma: f64,
    progress: &dyn Progress,
) -> Result<Vec<f32>, Error> {
    let (classes, mut best) = (offsets.len(), Vec::new());
    let parts = targets.leaving_classes_out(classes);
    let count = parts.len();
    for (part, without) in parts.enumerate() {
        progress.step("Leaving classes out", part, count)?;
        let hidden: Vec<_> =
            scored.iter().map(|photo| photo.entry).filter(|&row| without.labels[row].is_none()).collect();
        if hidden.is_empty() {
            continue;
        }
        let svm = without.fit(embedded, classes, gamma, false, progress)?;
        let offsets: Vec<f32> = svm.classes().iter().map(|&class| offsets[class]).collect();
        let usual = offsets.iter().sum::<f32>() / offsets.len() as f32;
        for scores in svm.scores(embedded.select(&hidden))?.rows() {
            best.extend(scores.iter().zip(&offsets).map(|(score, offset)| score + offset - usual).reduce(f32::max));
        }
    }
    Ok(best)
}
