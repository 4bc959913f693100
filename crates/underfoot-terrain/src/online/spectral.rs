//! The SVM on a frame's features, and the prototypes that novelty is measured from.

use underfoot_dense::{Projection, Table};
use underfoot_lapsvm::{Kernel, LapSvm, LapSvmParams, Loss, Multiclass};

use super::examples::Examples;
use crate::ranges::range_of;
use crate::training_set::TrainingSet;
use crate::tuning::novelty::PROTOTYPE_REACH;
use crate::tuning::online::*;
use crate::{Error, Idea, TerrainParams, metric, scale};

pub(super) struct Spectral {
    pub projection: Projection,
    pub svm: LapSvm<usize>,
    pub prototypes: Table,
}

/// The map under which the examples' classes differ most.
pub(super) fn class_metric(
    examples: &Examples,
    set: &TrainingSet<'_>,
    params: &TerrainParams,
) -> Result<Projection, Error> {
    let (Examples { features, copies, classes, .. }, rows) = (examples, set.moving.height());
    Ok(match params.uses(Idea::ClassMetric) {
        true => metric::between_classes(features, copies, classes, &examples.by_stretch(), rows, DIRECTIONS)?,
        false => Projection::identity(features.width())?,
    })
}

impl Spectral {
    /// Every class must have an example.
    pub(super) fn fit(
        examples: &Examples,
        class_metric: Projection,
        landmarks: usize,
        set: &TrainingSet<'_>,
    ) -> Result<Self, Error> {
        let Examples { features, copies, classes, .. } = examples;
        let stretches = examples.by_stretch();
        let projection = metric::with_extras(class_metric, features, set.inputs.extras.len())?;
        let (clean, count) = (projection.apply(features)?, examples.len());

        // Frames overlap, so the copies of every second one will do.
        let copied = Vec::from_iter((0..count).step_by(if count > FEWEST_COPIES { 2 } else { 1 }));
        let points = Table::new([&clean[..], &projection.apply(copies.select(&copied))?].concat(), clean.width())?;
        let sources = || (0..count).chain(copied.iter().copied());
        let (labels, own_weights) =
            (Vec::from_iter(sources().map(|example| Some(classes[example]))), examples.weights());
        let weights: Vec<f64> = sources().map(|example| own_weights[example]).collect();
        let chosen = examples.spread(landmarks.min(FEWEST_LANDMARKS + points.height() / ROWS_A_LANDMARK));
        let or_copy = |(at, &example): (usize, &usize)| match at % 3 {
            2 => copied.binary_search(&example).map_or(example, |copy| count + copy),
            _ => example,
        };
        let landmarks: Vec<usize> = chosen.iter().enumerate().map(or_copy).collect();
        let svm = LapSvmParams::new(Kernel::Rbf { gamma: f64::from(KERNEL_SCALE / scale::variance(&clean)) })
            .balance(false)
            .gamma_k(GAMMA_K)
            .loss(Loss::LeastSquares)
            .multiclass(Multiclass::OneVersusRest)
            .tolerance(TOLERANCE);
        let svm = svm.prepare_at(points.points()?, None, &landmarks)?.fit_weighted(&svm, &labels, &weights)?.model;

        let known: Vec<usize> = chosen.into_iter().filter(|&example| classes[example] < set.classes.len()).collect();
        let mut prototypes = Table::zeros(known.len(), clean.width());
        for (prototype, &example) in prototypes.rows_mut().zip(&known) {
            let stretch = &stretches[range_of(&stretches, example)];
            let window = example.saturating_sub(PROTOTYPE_REACH).max(stretch.start)
                ..stretch.end.min(example + PROTOTYPE_REACH + 1);
            clean.add_mean(window, 1.0, prototype);
        }

        Ok(Self { projection, svm, prototypes })
    }
}
