//! Spreads a few labels over whole drives.
//!
//! The drive is cut into short segments where its features jump. A LapSVM scores the segments, on a graph that joins
//! each to the next. A hidden Markov chain, held to the labels, then turns the scores into probabilities. A
//! second look repeats the last two steps, under a metric that the first answer taught.

mod brief;
mod change;
mod decode;
mod dwell;
mod reach;
mod score;
mod segments;
mod slow;

use rayon::prelude::*;
use underfoot_core::{Progress, softmax};
use underfoot_dense::vector::{add_scaled, argmax, blend};
use underfoot_dense::{Projection, Table};

use self::brief::BriefClass;
pub(crate) use self::dwell::Dwell;
pub(crate) use self::segments::Segments;
pub(crate) use self::slow::SlowFeatures;
use crate::frame_labels::FrameLabel;
use crate::frames::MovingFrames;
use crate::labelling::Labelling;
use crate::training_set::TrainingSet;
use crate::tuning::propagation::*;
use crate::{Error, Idea, TerrainParams, scale};

/// What the labels say of each segment of the drives.
pub(crate) struct Propagation<'a> {
    slow: &'a SlowFeatures,
    labelled: &'a [FrameLabel],
    params: &'a TerrainParams,
    segments: Segments,
    scores: Table,
    brief: Vec<BriefClass>,
}

impl<'a> Propagation<'a> {
    /// Every class must have a label.
    pub(crate) fn new(
        moving: &MovingFrames,
        slow: &'a SlowFeatures,
        segments: Segments,
        labelled: &'a [FrameLabel],
        classes: usize,
        params: &'a TerrainParams,
        progress: &dyn Progress,
    ) -> Result<Self, Error> {
        let (scores, brief) = rayon::join(
            || score::score(&segments, labelled, params, progress),
            || match params.uses(Idea::BriefGround) {
                true => brief::find(moving, &slow.variation, labelled, classes),
                false => Ok(Vec::new()),
            },
        );
        Ok(Self { slow, labelled, params, segments, scores: scores?, brief: brief? })
    }

    pub(crate) fn dwell(&self) -> Dwell {
        self.segments.dwell
    }

    /// Each row's class probabilities.
    pub(crate) fn probabilities(&self) -> Table {
        self.decode(Table::zeros(self.slow.change.len(), self.scores.width()), 1.0)
    }

    /// Better probabilities, with the help of the `metric` in which the classes of the `first` ones differ most.
    pub(crate) fn look_again(
        &mut self,
        set: &TrainingSet<'_>,
        metric: &Projection,
        first: &Table,
        progress: &dyn Progress,
    ) -> Result<Table, Error> {
        let points = set.moving.project(&metric.leading(CLASS_DIRECTIONS))?;
        self.segments.place(&points);
        // One step tells enough to place a change of ground. On wheels, single frames would add only noise.
        let by_frame = set.has_gait().then(|| score::frames(&points, first));
        drop(points);
        let again = score::score(&self.segments, self.labelled, self.params, progress)?;
        blend(&mut self.scores, SECOND_SHARE, &again);
        Ok(by_frame.map_or_else(|| self.probabilities(), |evidence| self.decode(evidence, GAIT_HASTE)))
    }

    /// `evidence` holds the log odds that single frames add, and `haste` multiplies the chance of a switch.
    fn decode(&self, mut evidence: Table, haste: f32) -> Table {
        let (dwell, rows) = (self.dwell(), evidence.height());
        let gain = dwell.gain() / scale::typical_margin(&self.scores);
        for (rows, scores) in self.segments.ranges.iter().zip(self.scores.rows()) {
            rows.clone().for_each(|row| add_scaled(evidence.row_mut(row), gain, scores));
        }
        // The chain follows the ground that the brief classes lie on.
        self.brief.iter().for_each(|brief| evidence.rows_mut().for_each(|row| row[brief.class] = f32::MIN));
        let lasting = self.labelled.iter().filter(|given| self.brief.iter().all(|brief| brief.class != given.class));
        let trusted: Vec<_> =
            lasting.map(|given| FrameLabel { weight: given.weight * (1.0 - dwell.mistaken), ..*given }).collect();
        let switches = match self.params.uses(Idea::Decoding) {
            true => self.slow.switch_chances(haste * dwell.switch_chance()),
            false => vec![1.0; rows],
        };
        let mut posteriors = decode::posteriors(evidence, &trusted, &switches);
        let rows = posteriors.par_chunks_mut(self.scores.width()).with_min_len(decode::ROWS_A_TASK);
        rows.enumerate().for_each(|(row, probabilities)| {
            probabilities.iter_mut().for_each(|own| *own = own.max(f32::MIN_POSITIVE).ln() / OVERCONFIDENCE);
            softmax(probabilities);
            for BriefClass { class, chances } in &self.brief {
                probabilities.iter_mut().for_each(|own| *own *= 1.0 - chances[row]);
                probabilities[*class] += chances[row];
            }
        });
        posteriors
    }

    /// The probabilities, and the rows that are unlike all labelled ground.
    pub(crate) fn labelling(&self, progress: &dyn Progress) -> Result<Labelling, Error> {
        let probabilities = self.probabilities();
        if !self.params.uses(Idea::Reach) {
            return Ok(Labelling::everywhere(probabilities));
        }
        let classes: Vec<usize> = probabilities.rows().map(argmax).collect();
        let mut found = reach::find(self.slow, &self.segments, self.labelled, &classes, self.params.seed, progress)?;
        for (is_found, &class) in found.iter_mut().flat_map(|rows| rows.iter_mut().zip(&classes)) {
            *is_found &= self.brief.iter().all(|brief| brief.class != class);
        }
        let [doubtful, unreached] = found;
        Ok(Labelling { probabilities, unreached, doubtful })
    }
}

impl SlowFeatures {
    /// Cuts its `points` into segments, for the dwell that these labels suggest.
    pub(crate) fn segments(
        &self,
        points: &Table,
        labelled: &[FrameLabel],
        classes: usize,
        params: &TerrainParams,
    ) -> Segments {
        let telling = if params.uses(Idea::EstimatedDwell) { labelled } else { &[] };
        Segments::new(self, points, labelled, self.prior_dwell.posterior(telling, classes, &self.runs))
    }
}
