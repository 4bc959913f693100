use std::ops::Range;

use rayon::prelude::*;
use underfoot_dense::{Projection, Table};

use super::decode::ROWS_A_TASK;
use super::{Dwell, change};
use crate::frames::MovingFrames;
use crate::metric::Variation;
use crate::tuning::changes::{MOST_SWITCH_CHANCE, SWITCH, SWITCH_CHANGES};
use crate::{Error, Idea, TerrainParams};

/// What is learned from the drives before any label is seen.
#[derive(Debug)]
pub(crate) struct SlowFeatures {
    pub variation: Variation,
    pub projection: Projection,
    /// How hard the features jump just before each row: about 1 on steady ground.
    pub change: Vec<f32>,
    pub runs: Vec<Range<usize>>,
    /// The dwell that the features alone suggest.
    pub prior_dwell: Dwell,
}

impl SlowFeatures {
    /// It comes with the moving frames under its projection, which are large and soon not needed.
    pub(crate) fn new(moving: &MovingFrames, params: &TerrainParams) -> Result<(Self, Table), Error> {
        let variation = Variation::of(moving);
        let projection = match params.uses(Idea::SlowMetric) {
            true => variation.slow_directions(moving.height())?,
            false => Projection::identity(moving.width())?,
        };
        let points = moving.project(&projection)?;
        let change = match params.uses(Idea::ChangeDetection) {
            true => change::strengths(&points, &moving.runs),
            false => vec![1.0; points.height()],
        };
        let prior_dwell = match params.uses(Idea::EstimatedDwell) {
            true => Dwell::of_features(&points, &moving.runs),
            false => Dwell::REFERENCE,
        };
        Ok((Self { variation, projection, change, runs: moving.runs.clone(), prior_dwell }, points))
    }

    /// The chance that the class is drawn anew just before each row, which follows the change there and has this mean.
    pub(crate) fn switch_chances(&self, mean_chance: f32) -> Vec<f32> {
        let [least, most] = SWITCH_CHANGES;
        let mut chances: Vec<f32> = self
            .change
            .par_iter()
            .with_min_len(ROWS_A_TASK)
            .map(|change| SWITCH.at(change.clamp(least, most)))
            .collect();
        let mean = chances.iter().copied().map(f64::from).sum::<f64>() / chances.len() as f64;
        let scale = mean_chance / mean as f32;
        chances.iter_mut().for_each(|chance| *chance = (*chance * scale).min(MOST_SWITCH_CHANCE));
        self.runs.iter().for_each(|run| chances[run.start] = 1.0);
        chances
    }
}
