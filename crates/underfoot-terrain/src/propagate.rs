//! Spreads a few labels over whole drives.
//!
//! The drive is cut into short segments where its features jump. A LapSVM scores the segments, on a graph that joins
//! each to the next. A hidden Markov chain, held to the labels, then turns the scores into probabilities.

mod change;
mod decode;
mod dwell;
mod segments;

use std::ops::Range;

use underfoot_core::{best_class, softmax};
use underfoot_graph::{Graph, Normalisation};
use underfoot_lapsvm::{Expansion, Kernel, LapSvmParams, Loss, Multiclass};

pub(crate) use self::dwell::Dwell;
pub(crate) use self::segments::Segments;
use crate::frames::Track;
use crate::marks::Mark;
use crate::metric::Projection;
use crate::rows::{Rows, add_scaled, range_of, typical_margin};
use crate::{Error, Idea, TerrainParams};

const SLOW_DIRECTIONS: usize = 36;
const LANDMARKS: usize = 320;
const GAMMA_M: f64 = 0.15;
/// The chain takes near frames as independent, so its log odds are this many times too sure.
const OVERCONFIDENCE: f32 = 1.6;

/// What is learned from a track before any label is seen.
#[derive(Debug)]
pub(crate) struct Survey {
    pub slow: Projection,
    /// The track's rows under that projection.
    pub points: Rows,
    /// How hard the features jump just before each row: about 1 on steady ground.
    pub change: Vec<f32>,
    pub runs: Vec<Range<usize>>,
    /// The dwell that the features alone suggest.
    pub seeming_dwell: Dwell,
}

impl Survey {
    pub(crate) fn new(track: &Track, params: &TerrainParams) -> Result<Self, Error> {
        let slow = match params.uses(Idea::SlowMetric) {
            true => Projection::slow(track, SLOW_DIRECTIONS)?,
            false => Projection::identity(track.features.width),
        };
        let points = slow.apply(&track.features)?;
        let change = match params.uses(Idea::ChangeDetection) {
            true => change::strengths(&points, &track.runs),
            false => vec![1.0; points.len()],
        };
        let seeming_dwell = match params.uses(Idea::EstimatedDwell) {
            true => Dwell::of_features(&points, &track.runs),
            false => Dwell::REFERENCE,
        };
        Ok(Self { slow, points, change, runs: track.runs.clone(), seeming_dwell })
    }

    pub(crate) fn dwell(&self, marks: &[Mark], classes: usize, params: &TerrainParams) -> Dwell {
        self.seeming_dwell.given(if params.uses(Idea::EstimatedDwell) { marks } else { &[] }, classes, &self.runs)
    }

    /// The chance that the class is drawn anew just before each row.
    pub(crate) fn switch_chances(&self, dwell: Dwell) -> Vec<f32> {
        let mut chances: Vec<f32> = self.change.iter().map(|change| change.clamp(0.1, 3.0).powf(1.5)).collect();
        let mean = chances.iter().copied().map(f64::from).sum::<f64>() / chances.len() as f64;
        let scale = dwell.switch_chance() / mean as f32;
        chances.iter_mut().for_each(|chance| *chance = (*chance * scale).min(0.5));
        self.runs.iter().for_each(|run| chances[run.start] = 1.0);
        chances
    }

    /// Each row's class probabilities. Every class must have a mark.
    pub(crate) fn propagate(&self, marks: &[Mark], classes: usize, params: &TerrainParams) -> Result<Rows, Error> {
        let dwell = self.dwell(marks, classes, params);
        let segments = Segments::new(self, marks, dwell);
        let scores = score(&segments, marks, params)?;

        let gain = dwell.gain() / typical_margin(&scores);
        let mut evidence = Rows::zeros(self.points.len(), classes);
        for (rows, scores) in segments.ranges.iter().zip(scores.iter()) {
            rows.clone().for_each(|row| add_scaled(&mut evidence[row], gain, scores));
        }
        let switches = if params.uses(Idea::Decoding) { self.switch_chances(dwell) } else { vec![1.0; evidence.len()] };
        let mut posteriors = decode::posteriors(evidence, marks, &switches);
        for row in posteriors.iter_mut() {
            row.iter_mut()
                .for_each(|probability| *probability = probability.max(f32::MIN_POSITIVE).ln() / OVERCONFIDENCE);
            softmax(row);
        }
        Ok(posteriors)
    }
}

/// The LapSVM's score for each segment and class.
fn score(segments: &Segments, marks: &[Mark], params: &TerrainParams) -> Result<Rows, Error> {
    let count = segments.ranges.len();
    let (mut labels, mut weights) = (vec![None; count], vec![0.0; count]);
    for mark in marks {
        let segment = range_of(&segments.ranges, mark.row);
        (labels[segment], weights[segment]) = (Some(mark.class), f64::from(mark.weight).max(weights[segment]));
    }
    let points = segments.points.points()?;
    let in_time = (1..count).map(|segment| (segment - 1, segment, f64::from(segments.links[segment])));
    let laplacian = Graph::from_edges(count, in_time)?.laplacian(Normalisation::Plain);

    let fit = LapSvmParams::new(Kernel::Rbf { gamma: f64::from(segments.points.total_variance().recip()) })
        .gamma_k(f64::from(segments.dwell.ridge()))
        .gamma_m(GAMMA_M)
        .loss(Loss::LeastSquares)
        .multiclass(Multiclass::OneVersusRest)
        .expansion(Expansion::Landmarks(LANDMARKS))
        .seed(params.seed)
        .fit_weighted(points, &labels, &weights, params.uses(Idea::Graph).then_some(&laplacian))?;
    let mut scores = Rows { width: fit.model.classes().len(), values: fit.scores };
    // The first pass changes the classes that the second goes by.
    for _ in 0..2 {
        balance(&mut scores, &labels, &segments.ranges);
    }
    Ok(scores)
}

/// Shifts each class's scores to a mean of zero over a drive with equal time on every class.
///
/// This stops a class whose labels lie amid the data from taking the rest, yet assumes nothing of the classes' sizes.
fn balance(scores: &mut Rows, labels: &[Option<usize>], ranges: &[Range<usize>]) {
    let classes: Vec<usize> = scores.iter().zip(labels).map(|(row, label)| label.unwrap_or(best_class(row))).collect();
    let mut sizes = vec![0; scores.width];
    classes.iter().zip(ranges).for_each(|(&class, rows)| sizes[class] += rows.len());
    let mut level = vec![0.0; scores.width];
    for ((row, &class), rows) in scores.iter().zip(&classes).zip(ranges) {
        add_scaled(&mut level, rows.len() as f32 / (sizes[class] * scores.width) as f32, row);
    }
    scores.iter_mut().for_each(|row| add_scaled(row, -1.0, &level));
}
