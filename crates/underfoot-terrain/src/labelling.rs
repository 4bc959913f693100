//! The label of every moving frame of the training drives, and what is made of those.

use std::ops::Range;

use underfoot_core::{Moment, PredictionTimeline, State};
use underfoot_dense::Table;
use underfoot_dense::vector::argmax;

use crate::frame_labels::FrameLabel;
use crate::ranges::split_where;
use crate::training_set::TrainingSet;
use crate::tuning::reach::FEWEST_ROWS;
use crate::{Error, Idea, TerrainParams};

pub(crate) struct Labelling {
    pub probabilities: Table,
    /// Whether each row is unlike all labelled ground.
    pub unreached: Vec<bool>,
    /// Whether it seemed so, if only by chance. Such a row keeps its class, but the robot's model does not learn it.
    pub doubtful: Vec<bool>,
}

impl Labelling {
    /// The labels reach every row.
    pub(crate) fn everywhere(probabilities: Table) -> Self {
        let nowhere = vec![false; probabilities.height()];
        Self { probabilities, unreached: nowhere.clone(), doubtful: nowhere }
    }

    /// The class that the robot's model learns from each row.
    ///
    /// Unreached ground among the labels becomes one more class, so that the robot knows it again. In a log with no
    /// labels it may be known ground felt by another sensor, so it is only left out.
    pub(crate) fn targets(&self, set: &TrainingSet<'_>, params: &TerrainParams) -> Vec<Option<usize>> {
        let (classes, has_labels) = (set.classes.len(), set.labelled_drives());
        let is_example = |row: usize| self.unreached[row] && has_labels[set.info(row).drive];
        let has_examples = (0..self.unreached.len()).filter(|&row| is_example(row)).count() >= FEWEST_ROWS;
        let target = |(row, probabilities): (usize, &[f32])| match self.unreached[row] {
            _ if !params.uses(Idea::PropagatedLabels) => None,
            true => (has_examples && is_example(row)).then_some(classes),
            false => (!self.doubtful[row]).then(|| argmax(probabilities)),
        };
        let mut targets: Vec<_> = self.probabilities.rows().enumerate().map(target).collect();

        // Doubtful labels may all have been overruled, and every class needs an example.
        let mut sizes = vec![0; classes + 1];
        targets.iter().flatten().for_each(|&class| sizes[class] += 1);
        if sizes[..classes].contains(&0) {
            set.labelled.iter().for_each(|given| targets[given.row] = Some(given.class));
        }
        targets
    }

    /// The drives that have no label, and are mostly unreached.
    pub(crate) fn strange_drives(&self, set: &TrainingSet<'_>) -> Vec<usize> {
        let mut excess = vec![0isize; set.drives.len()];
        self.unreached
            .iter()
            .enumerate()
            .for_each(|(row, &is_unreached)| excess[set.info(row).drive] += if is_unreached { 1 } else { -1 });
        let has_labels = set.labelled_drives();
        (0..excess.len()).filter(|&drive| excess[drive] > 0 && !has_labels[drive]).collect()
    }

    /// Makes inferred rows less sure where the labels are few, and gives each labelled row its label.
    pub(crate) fn settle(&mut self, set: &TrainingSet<'_>) {
        let (doubt, even) = (set.doubt(), (set.classes.len() as f32).recip());
        self.probabilities.iter_mut().for_each(|probability| *probability += doubt * (even - *probability));
        for given in set.labelled.iter().filter(|given| given.weight >= 1.0) {
            let row = self.probabilities.row_mut(given.row);
            row.fill(0.0);
            row[given.class] = 1.0;
        }
    }

    pub(crate) fn timelines(&self, set: &TrainingSet<'_>) -> Result<Vec<PredictionTimeline>, Error> {
        let mut timelines = vec![PredictionTimeline::new(set.classes.clone()); set.drives.len()];
        let even = vec![1.0 / set.classes.len() as f32; set.classes.len()];
        for (frame, info) in set.infos.iter().enumerate() {
            let row = set.moving.row_near(frame, &set.infos);
            let state = match row {
                Some(row) if self.unreached[row] => State::Unknown,
                Some(_) if info.motion.is_parked(set.stop) => State::Stationary,
                Some(row) if set.moving.frames[row] == frame => State::Ok,
                _ => State::Unknown,
            };
            timelines[info.drive].push(
                info.span.clone(),
                row.map_or(&even, |row| self.probabilities.row(row)),
                state,
            )?;
        }
        Ok(timelines)
    }

    /// The stretches of unreached ground.
    pub(crate) fn unreached_times(&self, set: &TrainingSet<'_>) -> Vec<Moment> {
        let starts = |row: usize| self.unreached[row] != self.unreached[row - 1] || set.moving.starts_run(row);
        let stretches = split_where(self.unreached.len(), starts);
        let unreached = stretches.into_iter().filter(|rows| self.unreached[rows.start]);
        let moment = |rows: Range<usize>| {
            let (first, last) = (set.info(rows.start), set.info(rows.end - 1));
            Moment { drive: first.drive, start: first.span.start, end: last.span.end }
        };
        unreached.map(moment).collect()
    }

    /// The seconds of driving that each class was given without a label.
    pub(crate) fn inferred_seconds(&self, set: &TrainingSet<'_>) -> Vec<f64> {
        let mut seconds = vec![0.0; set.classes.len()];
        for (row, probabilities) in self.probabilities.rows().enumerate() {
            let span = &set.info(row).span;
            let overlaps = |given: &FrameLabel| {
                let other = &set.info(given.row).span;
                other.start < span.end && span.start < other.end
            };
            // A labelled frame covers the next hop too.
            if !self.unreached[row] && !set.labels_in(row.saturating_sub(1)..row + 1).iter().any(overlaps) {
                seconds[argmax(probabilities)] += set.inputs.framing.hop_seconds();
            }
        }
        seconds
    }
}
