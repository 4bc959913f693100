use std::ops::RangeInclusive;

use rayon::prelude::*;
use underfoot_core::{Smoothing, Temperature};
use underfoot_lapsvm::{Kernel, LandmarkProblem, LapSvmParams, Multiclass};

use super::examples::Examples;
use super::filter::{Filter, FilterSettings, JumpMeter};
use super::{Live, doubt, nearest};
use crate::metric::Projection;
use crate::rows::{Rows, quantile, spread, typical, typical_margin};
use crate::train::Lesson;
use crate::{Error, Idea, TerrainParams, features};

/// The most frames that set the temperature and the limit of strangeness.
const CALIBRATION_ROWS: usize = 1500;
/// These three bound the work of a frame, whatever the size of the training data.
const DIRECTIONS: usize = 96;
const SLOW_DIRECTIONS: usize = 6;
const LANDMARKS: RangeInclusive<usize> = 384..=768;
/// Many labels earn more landmarks, and a short drive needs fewer.
const ROWS_A_LANDMARK: usize = 8;
const FEWEST_LANDMARKS: usize = 48;
/// The log odds that a frame with a typical held-out margin adds.
const TYPICAL_EVIDENCE: f32 = 1.3;
/// How many frames the ground lasts while the features are steady, and when nothing is known of their jumps.
const STEADY_DWELL: f64 = 500.0;
const BLIND_DWELL: f64 = 100.0;
/// The share of held-out frames that count as familiar, with the limit kept within these multiples of the median.
const FAMILIAR_SHARE: f32 = 0.95;
const STRANGE_MULTIPLES: [f32; 2] = [1.8, 8.0];

impl Live {
    /// Fits the classifier to the most probable class of each row of the track.
    pub(crate) fn fit(
        lesson: &Lesson,
        slow: &Projection,
        probabilities: &Rows,
        params: &TerrainParams,
    ) -> Result<Self, Error> {
        let examples = Examples::choose(lesson, probabilities, params);
        let features = lesson.track.features.select(&examples.rows);
        let metric = match params.uses(Idea::ClassMetric) {
            true => Projection::between_classes(&features, &examples.classes, &examples.stretches, DIRECTIONS)?,
            false => Projection::identity(features.width),
        };
        let metric = stress_extras(metric, &features, lesson.inputs.extras.len())?;
        let slow = if params.uses(Idea::SlowMetric) { slow.leading(SLOW_DIRECTIONS) } else { slow.clone() };
        let (points, slow_points) = (metric.apply(&features)?, slow.apply(&features)?);

        let wanted = (lesson.marks.len() / ROWS_A_LANDMARK).clamp(*LANDMARKS.start(), *LANDMARKS.end());
        let landmarks = examples.landmarks(wanted.min(FEWEST_LANDMARKS + points.len() / ROWS_A_LANDMARK));
        let svm = LapSvmParams::new(Kernel::Rbf { gamma: f64::from(0.7 / points.total_variance()) })
            .gamma_k(0.03)
            .multiclass(Multiclass::OneVersusRest)
            .tolerance(1e-2);
        let problem = svm.prepare_at(points.points()?, None, &landmarks)?;
        let labels: Vec<_> = examples.classes.iter().copied().map(Some).collect();
        let (whole, held_out) = rayon::join(
            || problem.fit_weighted(&svm, &labels, &examples.weights()),
            || held_out_scores(&problem, &svm, &examples),
        );
        let (whole, held_out) = (whole?, held_out?);

        let mut jumps = JumpMeter::new(slow_points.width);
        let heeds_jumps = params.uses(Idea::ChangeDetection);
        let filter = FilterSettings {
            gain: TYPICAL_EVIDENCE / typical_margin(&held_out),
            usual_jump: typical(slow_points.iter().filter_map(|point| jumps.measure(point))),
            smoothing: Smoothing::new(if heeds_jumps { STEADY_DWELL } else { BLIND_DWELL }, 1.0)
                .expect("positive times"),
            heeds_jumps,
        };
        let trial = Trial::run(filter, &held_out, &points, &slow_points);
        let prototypes = trial.recent_points.select(&landmarks);

        let halves = examples.halves();
        let sample: Vec<usize> = spread(points.len(), CALIBRATION_ROWS).collect();
        let strangeness = sample.par_iter().map(|&example| {
            let others =
                prototypes.iter().zip(&landmarks).filter(|&(_, &landmark)| halves[landmark] != halves[example]);
            trial.misfits[example] * nearest(&trial.recent_points[example], others.map(|(prototype, _)| prototype))
        });
        let strangeness: Vec<f32> = strangeness.collect();
        let usual_strangeness = typical(strangeness.iter().copied());
        let [least, most] = STRANGE_MULTIPLES.map(|multiple| multiple * usual_strangeness);
        let most_strangeness = quantile(strangeness.iter().copied(), FAMILIAR_SHARE).clamp(least, most);

        let mut logs = trial.log_beliefs.select(&sample);
        for (row, strangeness) in logs.iter_mut().zip(strangeness) {
            row.iter_mut().for_each(|log| *log /= doubt(strangeness / usual_strangeness));
        }
        let truth: Vec<usize> = sample.iter().map(|&example| examples.classes[example]).collect();
        let temperature = Temperature::fit(&logs.values, &truth);
        Ok(Self {
            metric,
            slow,
            svm: whole.model,
            filter,
            prototypes,
            usual_strangeness,
            most_strangeness,
            temperature,
        })
    }
}

/// The few features of extra channels would drown among the IMU's. Each channel gets an eighth of the IMU's say, and all
/// together at most half.
fn stress_extras(metric: Projection, features: &Rows, channels: usize) -> Result<Projection, Error> {
    if channels == 0 {
        return Ok(metric);
    }
    let count = channels * features::OF_EXTRAS.len();
    let variance = metric.apply(features)?.total_variance() * (channels as f32 / 8.0).min(0.5);
    Ok(metric.with_last_features(count, (variance / count as f32).sqrt()))
}

/// Scores each half of every class's examples by a model fitted to the other halves.
fn held_out_scores(problem: &LandmarkProblem<'_>, svm: &LapSvmParams, examples: &Examples) -> Result<Rows, Error> {
    let (halves, weights) = (examples.halves(), examples.weights());
    let mut scores = Rows::zeros(halves.len(), examples.members.len());
    for hidden in [false, true] {
        let label =
            |(&class, &half): (&usize, &bool)| (half != hidden || examples.members[class].len() == 1).then_some(class);
        let labels: Vec<_> = examples.classes.iter().zip(&halves).map(label).collect();
        let fit = problem.fit_weighted(svm, &labels, &weights)?;
        let rows = scores.iter_mut().zip(fit.scores.chunks(examples.members.len())).zip(&halves);
        rows.filter(|&(_, &half)| half == hidden).for_each(|((row, fitted), _)| row.copy_from_slice(fitted));
    }
    Ok(scores)
}

/// What the filter held at each example, when run along the held-out scores.
struct Trial {
    recent_points: Rows,
    log_beliefs: Rows,
    misfits: Vec<f32>,
}

impl Trial {
    fn run(settings: FilterSettings, scores: &Rows, points: &Rows, slow_points: &Rows) -> Self {
        let mut filter = Filter::new(settings, scores.width, points.width, slow_points.width);
        let mut trial = Self { recent_points: points.clone(), log_beliefs: scores.clone(), misfits: Vec::new() };
        for example in 0..points.len() {
            filter.update(&scores[example], &points[example], &slow_points[example]);
            trial.recent_points[example].copy_from_slice(filter.recent_point());
            filter.log_belief(1.0, &mut trial.log_beliefs[example]);
            trial.misfits.push(filter.strangeness(1.0));
        }
        trial
    }
}
