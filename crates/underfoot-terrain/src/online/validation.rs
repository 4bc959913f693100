//! Fits the classifiers to some stretches of each class, and drives the robot's filter over the others.

use rayon::prelude::*;
use underfoot_core::Progress;
use underfoot_dense::Table;
use underfoot_dense::vector::{argmax, blend};

use super::examples::Examples;
use super::filter::FilterState;
use super::spectral::{Spectral, class_metric};
use super::tracker::Tracker;
use super::waveform::Design;
use crate::ranges::range_of;
use crate::saved::{Filter, Tracking};
use crate::training_set::TrainingSet;
use crate::tuning::online::{FOLDS, MANY_DRIVES, TRIAL_LANDMARKS};
use crate::tuning::waveform::RIDGE;
use crate::{Error, TerrainParams, scale};

/// Some trial examples, and what classifiers that never saw them say.
struct Fold {
    hidden: Vec<usize>,
    spectral: Spectral,
    points: Table,
    scores: Table,
    waveform_scores: Option<Table>,
}

pub(super) struct Validation {
    pub trial: Examples,
    folds: Vec<Fold>,
    slow_points: Table,
    /// The drive's gaps, as the index of each example's run.
    runs: Vec<usize>,
    classes: usize,
}

/// What the robot would have made of one held-out example.
pub(super) struct Outcome {
    pub example: usize,
    pub log_odds: Vec<f32>,
    pub novelty: f32,
    pub lasting_novelty: f32,
    pub unlabelled: f32,
}

impl Validation {
    pub(super) fn new(
        trial: Examples,
        slow_points: Table,
        set: &TrainingSet<'_>,
        params: &TerrainParams,
        progress: &dyn Progress,
    ) -> Result<Self, Error> {
        let places = deal(&trial, set);
        let fit = |fold: usize| -> Result<Option<Fold>, Error> {
            progress.check()?;
            let (hidden, shown): (Vec<_>, Vec<_>) =
                (0..trial.len()).partition(|&example| places[example] == Some(fold));
            if hidden.is_empty() {
                return Ok(None);
            }
            let shown = trial.select(&shown);
            let spectral = Spectral::fit(&shown, class_metric(&shown, set, params)?, TRIAL_LANDMARKS, set)?;
            let points = spectral.projection.apply(trial.features.select(&hidden))?;
            let scores = spectral.svm.scores(&points)?;
            Ok(Some(Fold { hidden, spectral, points, scores, waveform_scores: None }))
        };
        let folds: Result<Vec<_>, _> = (0..FOLDS).into_par_iter().map(fit).collect();
        let runs = trial.rows.iter().map(|&row| range_of(&set.moving.runs, row)).collect();
        Ok(Self { folds: folds?.into_iter().flatten().collect(), trial, slow_points, runs, classes: set.classes.len() })
    }

    /// Fits the waveform's classifier to each fold too.
    pub(super) fn add_waveform(&mut self, design: &Design) -> Result<(), Error> {
        self.folds.par_iter_mut().try_for_each(|fold| {
            let examples = self.trial.classes.iter().copied().enumerate();
            let shown = Vec::from_iter(examples.filter(|(example, _)| fold.hidden.binary_search(example).is_err()));
            let weights = design.fit(&shown, self.trial.class_count, RIDGE)?;
            design.scores(&weights, &fold.hidden).map(|scores| fold.waveform_scores = Some(scores))
        })
    }

    /// The typical lead of the best class, with this share of the scores from the waveform.
    pub(super) fn margin(&self, share: f32) -> f32 {
        let margins = self.folds.iter().map(|fold| scale::typical_margin(&fold.scores(share)));
        scale::typical([margins.sum::<f32>() / self.folds.len().max(1) as f32])
    }

    /// The mean over the classes of the share of held-out examples that this filter gets wrong.
    pub(super) fn error(&self, settings: Filter, share: f32) -> Result<f32, Error> {
        let mut counts = vec![[0.0f32; 2]; self.trial.class_count];
        for fold in &self.folds {
            let mut filter = FilterState::new(settings, self.trial.class_count, 0, self.slow_points.width());
            for ((example, follows_on), scores) in self.in_turn(fold).zip(fold.scores(share).rows()) {
                if !follows_on {
                    filter.restart();
                }
                filter.update(scores, &[], self.slow_points.row(example))?;
                let class = self.trial.classes[example];
                counts[class][usize::from(argmax(&filter.belief()[..self.classes]) != class)] += 1.0;
            }
        }
        let errors = counts[..self.classes].iter().map(|[right, wrong]| wrong / (right + wrong).max(1.0));
        Ok(errors.sum::<f32>() / self.classes as f32)
    }

    /// Runs `tracking`, with each fold's own prototypes, over the held-out examples of the user's classes.
    pub(super) fn replay(&self, tracking: &Tracking, share: f32) -> Result<Vec<Outcome>, Error> {
        let replay = |fold: &Fold| -> Result<Vec<Outcome>, Error> {
            let mut tracking = tracking.clone();
            tracking.novelty.prototypes = fold.spectral.prototypes.clone();

            let (mut tracker, scores, mut outcomes) =
                (Tracker::new(&tracking, self.classes), fold.scores(share), Vec::new());
            for (((example, follows_on), scores), point) in
                self.in_turn(fold).zip(scores.rows()).zip(fold.points.rows())
            {
                if !follows_on {
                    tracker.filter.restart();
                }
                let mut log_odds = vec![0.0; self.classes];
                tracker.update(&tracking, scores, point, self.slow_points.row(example), &mut log_odds)?;
                let Tracker { novelty, lasting_novelty, .. } = tracker;
                outcomes.push(Outcome {
                    example,
                    log_odds,
                    novelty,
                    lasting_novelty,
                    unlabelled: tracker.unlabelled(),
                });
            }
            Ok(outcomes)
        };
        let outcomes: Result<Vec<_>, _> = self.folds.par_iter().map(replay).collect();
        let mut outcomes: Vec<_> = outcomes?.into_iter().flatten().collect();
        outcomes.retain(|outcome| self.trial.classes[outcome.example] < self.classes);
        outcomes.sort_by_key(|outcome| outcome.example);
        Ok(outcomes)
    }

    /// A fold's examples, and whether each goes on from the one before. Where a whole stretch of another fold was
    /// between them, the filter would have had no frames across the change, so it starts afresh.
    fn in_turn<'a>(&'a self, fold: &'a Fold) -> impl Iterator<Item = (usize, bool)> + 'a {
        let before = [None].into_iter().chain(fold.hidden.iter().map(Some));
        let follows = |before: usize, example: usize| before + 1 == example && self.runs[before] == self.runs[example];
        fold.hidden
            .iter()
            .zip(before)
            .map(move |(&example, before)| (example, before.is_some_and(|&b| follows(b, example))))
    }
}

impl Fold {
    fn scores(&self, share: f32) -> Table {
        let mut scores = self.scores.clone();
        self.waveform_scores.iter().for_each(|waveform| blend(&mut scores, share, waveform));
        scores
    }
}

/// The fold of each example. A class is cut in order of time, between its labelled stretches if it has several, or
/// else between any, or else within the one. A class's only example is never hidden.
fn deal(trial: &Examples, set: &TrainingSet<'_>) -> Vec<Option<usize>> {
    let mut places = vec![None; trial.len()];

    for (class, members) in trial.members().iter().enumerate().filter(|(_, members)| members.len() > 1) {
        let mut parts: Vec<&[usize]> = members.chunk_by(|&a, &b| trial.stretches[a] == trial.stretches[b]).collect();
        if parts.len() == 1 {
            parts = members.chunks(1).collect();
        }
        let is_labelled = |part: &[usize]| {
            set.labels_in(trial.rows[part[0]]..trial.rows[part[part.len() - 1]] + 1)
                .iter()
                .any(|given| given.class == class)
        };
        let by_labels = parts.len() < members.len() && parts.iter().filter(|part| is_labelled(part)).count() > 1;
        let sizes: Vec<usize> =
            parts.iter().map(|part| if !by_labels || is_labelled(part) { part.len() } else { 0 }).collect();
        // Many runs are often in order of speed or route, and each fold should have some of every kind.
        let drives = members.chunk_by(|&a, &b| set.info(trial.rows[a]).drive == set.info(trial.rows[b]).drive).count();
        let (total, mut before) = (sizes.iter().sum::<usize>(), 0);
        let mut turns = 0;
        for (part, size) in parts.into_iter().zip(sizes) {
            let in_time = (FOLDS * (2 * before + size) / (2 * total)).min(FOLDS - 1);
            let fold = if drives > MANY_DRIVES { turns % FOLDS } else { in_time };
            part.iter().for_each(|&example| places[example] = Some(fold));
            (before, turns) = (before + size, turns + usize::from(size > 0));
        }
    }
    places
}
