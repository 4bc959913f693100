//! Labelling the unlabelled photos, with more care for each than the robot can afford.
//!
//! The teacher sees each photo through DINOv2 or, without that, in several views whose mistakes differ. A Laplacian SVM
//! spreads the labels over the neighbour graph of what it sees. The classifier then learns its answers.

use underfoot_core::Progress;
use underfoot_dense::Table;
use underfoot_dense::vector::argmax;
use underfoot_graph::{Graph, Normalisation, Points};

use super::embedding::reduce;
use super::features::Features;
use super::folds::Scored;
use super::neighbours::nearest;
use super::sample::Sample;
use super::scores::{BestScores, best};
use super::svm::{self, FoldTargets, Targets};
use crate::input::View;
use crate::tuning::teacher::*;
use crate::{Crop, Error, Photo, Preparation, Region};

/// Embeds the sample's plain `photos` in one view.
pub(super) fn one_view(
    features: &Features,
    sample: &Sample,
    photos: &[(&Photo, View)],
    view: View,
    progress: &dyn Progress,
) -> Result<Table, Error> {
    let photos: Vec<_> = photos.iter().map(|&(photo, _)| (photo, view)).collect();
    Ok(features.embed(sample, &features.observe(&photos, progress)?, 0..features.taps.len())?.1)
}

/// Embeds them at several scales, from another heading, and with faint texture brought out, all at once.
pub(super) fn many_views(
    features: &Features,
    sample: &Sample,
    photos: &[(&Photo, View)],
    progress: &dyn Progress,
) -> Result<Table, Error> {
    let (crop, plain) = (features.preparation.crop(), View::PLAIN);
    let all_of_it = if crop == Crop::CentreSquare { Crop::Region(Region::WHOLE) } else { crop };
    let (mut features, mut joined) = (features.clone(), vec![Vec::new(); photos.len()]);
    for (side, crop, view) in [
        (128, crop, plain),
        (224, crop, plain),
        (96, all_of_it, plain),
        (128, crop, plain.unscaled()),
        (128, crop, plain.equalised()),
        (96, all_of_it, plain.equalised().transposed()),
    ] {
        features.preparation = Preparation::new(features.backbone, side, crop)?;
        let embedded = one_view(&features, sample, photos, view, progress)?;
        joined.iter_mut().zip(embedded.rows()).for_each(|(joined, row)| joined.extend_from_slice(row));
    }
    Ok(reduce(sample, Points::new(&joined.concat(), joined[0].len())?)?.1)
}

/// Adds pseudo-labels to `targets`, for the unlabelled photos and their views. `embedded` starts with the sample's plain
/// photos, as the teacher sees them.
///
/// A photo that scores like new ground gets none, or the classifier would learn to be sure of it. The held-out photos
/// in `even` show what such a score is.
pub(super) fn teach(
    sample: &Sample,
    even: &[&Scored],
    embedded: &Table,
    targets: &mut FoldTargets,
) -> Result<(), Error> {
    let points = embedded.points()?.rows(0..sample.plain);
    let alike = nearest(points, GRAPH_NEIGHBOURS)?.into_iter();
    let edges = alike.map(|(row, other, rank)| (row, other, 1.0 / (rank + 2) as f64));
    let laplacian = Graph::from_edges(sample.plain, edges)?.laplacian(Normalisation::Symmetric);

    let params = svm::params(GAMMA).gamma_m(GAMMA_M);
    let problem = params.prepare(points, Some(&laplacian))?;
    let fit = |targets: &Targets| {
        let weights = targets.balanced_weights(sample.plain, sample.classes);
        Ok::<_, Error>(problem.fit_weighted(&params, &targets.labels[..sample.plain], &weights)?.scores)
    };
    let answers = targets.folds.iter().chain([&targets.all]).map(fit).collect::<Result<Vec<_>, _>>()?;

    let known = even.iter().map(|photo| best(answers[photo.fold].row(photo.entry))).collect();
    let mut held_out = BestScores { known, new: Vec::new() };
    for without in targets.all.leaving_classes_out(sample.classes) {
        let (scores, hidden) = (fit(&without)?, even.iter().filter(|photo| without.labels[photo.entry].is_none()));
        held_out.new.extend(hidden.map(|photo| best(scores.row(photo.entry))));
    }
    let least = held_out.least_taught();

    for (targets, scores) in targets.folds.iter_mut().chain([&mut targets.all]).zip(answers) {
        targets.guessed = (0..targets.labels.len()).filter(|&row| sample.entries[row].class.is_none()).collect();
        for &row in &targets.guessed {
            let scores = scores.row(sample.entries[row].original);
            targets.labels[row] = (best(scores) >= least).then(|| argmax(scores));
            targets.weights[row] *= PSEUDO_LABEL_WEIGHT;
        }
    }
    Ok(())
}
