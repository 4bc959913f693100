use std::ops::Range;

use underfoot_core::Progress;
use underfoot_dense::Table;
use underfoot_dense::vector::{add_scaled, argmax, blend, squared_distance};
use underfoot_graph::{Graph, Normalisation};
use underfoot_lapsvm::{Expansion, Kernel, LapSvmParams, Loss, Multiclass};

use super::Segments;
use crate::frame_labels::FrameLabel;
use crate::ranges::range_of;
use crate::tuning::propagation::{FRAME_GAIN, GAMMA_M, LANDMARKS, MOST_MARGINS};
use crate::{Error, Idea, TerrainParams, scale};

/// The settings of a least-squares LapSVM on segments.
pub(super) fn svm(points: &Table, gamma_k: f32, seed: u64) -> LapSvmParams {
    LapSvmParams::new(Kernel::Rbf { gamma: f64::from(scale::variance(points).recip()) })
        .balance(false)
        .gamma_k(f64::from(gamma_k))
        .gamma_m(GAMMA_M)
        .loss(Loss::LeastSquares)
        .multiclass(Multiclass::OneVersusRest)
        .expansion(Expansion::Landmarks(LANDMARKS))
        .seed(seed)
}

/// The LapSVM's score for each segment and class.
pub(super) fn score(
    segments: &Segments,
    labelled: &[FrameLabel],
    params: &TerrainParams,
    progress: &dyn Progress,
) -> Result<Table, Error> {
    let count = segments.ranges.len();
    let (mut labels, mut weights) = (vec![None; count], vec![0.0; count]);
    for given in labelled {
        let segment = range_of(&segments.ranges, given.row);
        (labels[segment], weights[segment]) = (Some(given.class), f64::from(given.weight).max(weights[segment]));
    }
    let in_time = (1..count).map(|segment| (segment - 1, segment, f64::from(segments.links[segment])));
    let laplacian = Graph::from_edges(count, in_time)?.laplacian(Normalisation::Plain);

    let fit = svm(&segments.points, segments.dwell.gamma_k(), params.seed).fit_with_progress(
        &segments.points,
        &labels,
        Some(&weights),
        params.uses(Idea::Graph).then_some(&laplacian),
        progress,
    )?;
    let mut scores = fit.scores;
    // The first pass changes the classes that the second goes by.
    for _ in 0..2 {
        balance(&mut scores, &labels, &segments.ranges);
    }
    Ok(scores)
}

/// The log odds of each row and class, by how near the row is to the mean of the rows that are likeliest of that class.
pub(super) fn frames(points: &Table, probabilities: &Table) -> Table {
    let classes = probabilities.width();
    let (mut means, mut sizes) = (Table::zeros(classes, points.width()), vec![0usize; classes]);
    for (point, class) in points.rows().zip(probabilities.rows().map(argmax)) {
        sizes[class] += 1;
        blend(means.row_mut(class), 1.0 / sizes[class] as f32, point);
    }
    let mut evidence = Table::zeros(points.height(), classes);
    for (row, point) in evidence.rows_mut().zip(points.rows()) {
        row.iter_mut().zip(means.rows()).for_each(|(own, mean)| *own = -squared_distance(point, mean));
    }
    let margin = scale::typical_margin(&evidence);
    for row in evidence.rows_mut() {
        let best = row[argmax(row)];
        row.iter_mut().for_each(|own| *own = FRAME_GAIN * ((*own - best) / margin).max(-MOST_MARGINS));
    }
    evidence
}

/// Shifts each class's scores to a mean of zero over a drive with equal time on every class.
///
/// This stops a class whose labels lie amid the data from taking the rest, yet assumes nothing of the classes' sizes.
fn balance(scores: &mut Table, labels: &[Option<usize>], ranges: &[Range<usize>]) {
    let classes: Vec<usize> = scores.rows().zip(labels).map(|(row, label)| label.unwrap_or(argmax(row))).collect();
    let mut sizes = vec![0; scores.width()];
    classes.iter().zip(ranges).for_each(|(&class, rows)| sizes[class] += rows.len());
    let mut level = vec![0.0; scores.width()];
    for ((row, &class), rows) in scores.rows().zip(&classes).zip(ranges) {
        add_scaled(&mut level, rows.len() as f32 / (sizes[class] * scores.width()) as f32, row);
    }
    scores.rows_mut().for_each(|row| add_scaled(row, -1.0, &level));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_speaks_for_the_nearest_mean_and_no_outlier_speaks_louder_than_the_most() {
        // The means are 0 and 10, so the leads are 100, 100, 100, 100, 20 and 220.
        let points = Table::new(vec![0.0, 0.0, 10.0, 10.0, 4.0, 16.0], 1).unwrap();
        let first = Table::new([[0.9, 0.1].repeat(2), [0.2, 0.8].repeat(4)].concat(), 2).unwrap();
        let margins = [0.0, 1.0, 0.0, 1.0, 1.0, 0.0, 1.0, 0.0, 0.0, 0.2, MOST_MARGINS, 0.0];
        approx::assert_abs_diff_eq!(frames(&points, &first)[..], margins.map(|own| -FRAME_GAIN * own), epsilon = 1e-5);
    }
}
