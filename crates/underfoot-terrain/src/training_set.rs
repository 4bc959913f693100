use std::ops::Range;

use underfoot_core::{Amount, Classes, Drive, Labels, Progress, Provenance};
use underfoot_dense::Table;
use underfoot_dense::vector::median;

use crate::frame_labels::{self, FrameLabel};
use crate::frames::{FrameInfo, FrameSet, MovingFrames};
use crate::saved::{Inputs, Stop};
use crate::tuning::propagation::{DOUBT, FRAMES_A_LABEL};
use crate::tuning::waveform::GAIT_HZ;
use crate::{Error, Sensor, TerrainParams, stops};

/// Training takes longer than in proportion to the classes, and keeps a score of each for every frame.
const MAX_CLASSES: usize = 100;

/// Drives and labels, reduced to rows of features and the labels of some of them.
pub(crate) struct TrainingSet<'a> {
    pub drives: &'a [Drive],
    pub classes: Classes,
    pub provenance: Provenance,
    /// The seconds that each class's labelled frames cover.
    pub labelled_s: Vec<f64>,
    pub inputs: Inputs,
    pub infos: Vec<FrameInfo>,
    pub stop: Stop,
    pub moving: MovingFrames,
    /// By the rows of `moving`.
    pub labelled: Vec<FrameLabel>,
    /// The share of the samples that were missing.
    pub lost_share: f32,
    feature_names: Vec<String>,
}

impl<'a> TrainingSet<'a> {
    pub(crate) fn new(
        drives: &'a [Drive],
        labels: &Labels,
        left_out: &[usize],
        params: &TerrainParams,
        progress: &dyn Progress,
    ) -> Result<Self, Error> {
        let classes = labels.classes()?;
        if classes.len() > MAX_CLASSES {
            let advice = "check that the label column names kinds of ground";
            return Err(Error::TooMany { what: "classes", count: classes.len(), limit: MAX_CLASSES, advice });
        }
        let mut frames = FrameSet::new(drives, labels, left_out, params, progress)?;
        labels.check(drives)?;
        let labelled = frame_labels::label_frames(labels, &classes, &frames.infos);
        let labelled_s = frame_labels::seconds(&labelled, classes.len(), &frames.infos);
        let amounts = classes.names().iter().cloned().zip(labelled_s.iter().copied().map(Amount::Seconds));
        let provenance = Provenance::new(drives, amounts);

        let stop = stops::learn(&labelled, classes.len(), &frames.infos);
        let moving = frames.take_moving(stop)?;
        let FrameSet { inputs, infos, lost_share, names: feature_names, .. } = frames;
        let labelled = frame_labels::onto_moving(&labelled, &moving, &infos, stop);
        frame_labels::check_every_class(&labelled, &classes, labels)?;
        Ok(Self {
            drives,
            classes,
            provenance,
            labelled_s,
            inputs,
            infos,
            stop,
            moving,
            labelled,
            lost_share,
            feature_names,
        })
    }

    pub(crate) fn labels_in(&self, rows: Range<usize>) -> &[FrameLabel] {
        let before = |row: usize| self.labelled.partition_point(|given| given.row < row);
        &self.labelled[before(rows.start)..before(rows.end.max(rows.start))]
    }

    /// The mean number of labels of a class, where a long one counts as a few.
    pub(crate) fn labels_a_class(&self) -> f32 {
        let together = self.labelled.chunk_by(|a, b| a.class == b.class && b.row - a.row <= 2);
        let labels: f32 = together.map(|frames| (frames.len() as f32 / FRAMES_A_LABEL).sqrt().max(1.0)).sum();
        (labels / self.classes.len() as f32).max(1.0)
    }

    /// The chance that an inferred class is only a guess.
    pub(crate) fn doubt(&self) -> f32 {
        DOUBT.at(self.labels_a_class())
    }

    /// For each IMU channel, its last feature of this kind.
    pub(crate) fn last_features(&self, kind: &str) -> Vec<usize> {
        let last = |channel| self.feature_names.iter().rposition(|name| name.starts_with(&format!("{channel}.{kind}")));
        self.inputs.imu.iter().filter_map(last).collect()
    }

    /// How much each IMU channel typically shakes. A constant one counts as shaking a little.
    pub(crate) fn deviations(&self) -> Vec<f32> {
        let deviation = |feature: usize| (0.5 * self.moving.standardizer.means()[feature]).exp().max(1e-4);
        self.last_features("log_variance").into_iter().map(deviation).collect()
    }

    /// Whether the IMU mostly swings at the slow beat of a gait, and does not buzz.
    pub(crate) fn has_gait(&self) -> bool {
        let means = self.moving.standardizer.means();
        let pairs = self.last_features("difference_log_variance").into_iter().zip(self.last_features("log_variance"));
        // A tone's difference is about 2π f / rate times its size.
        let to_hz = self.inputs.framing.rate() as f32 / std::f32::consts::TAU;
        median(pairs.map(|(difference, own)| to_hz * (0.5 * (means[difference] - means[own])).exp())) < Some(GAIT_HZ)
    }

    /// Whether each drive has a label on one of its frames.
    pub(crate) fn labelled_drives(&self) -> Vec<bool> {
        let mut has_labels = vec![false; self.drives.len()];
        self.labelled.iter().for_each(|given| has_labels[self.info(given.row).drive] = true);
        has_labels
    }

    /// Where and when a row lies.
    pub(crate) fn info(&self, row: usize) -> &FrameInfo {
        &self.infos[self.moving.frames[row]]
    }

    /// Cuts the frames of these rows, which are in order, again. For each, `fill` gets the thread's copy of `tools`,
    /// the row and its samples, and writes `width` numbers.
    pub(crate) fn replay<T: Clone + Sync>(
        &self,
        rows: &[usize],
        width: usize,
        tools: &T,
        progress: &dyn Progress,
        fill: impl Fn(&mut T, usize, &[f32], &mut [f32]) -> Result<(), Error> + Sync,
    ) -> Result<Table, Error> {
        let indices =
            rows.chunk_by(|&a, &b| self.info(a).drive == self.info(b).drive).map(|own| self.info(own[0]).drive);
        let with_start = |index: usize| {
            let drive = &self.drives[index];
            ((drive, Sensor::of(drive)), self.infos.partition_point(|info| info.drive < index))
        };
        let (drives, starts): (Vec<_>, Vec<_>) = indices.map(with_start).unzip();
        let mut wanted = rows.iter().map(|&row| self.moving.frames[row]).peekable();
        let mut values = Vec::with_capacity(rows.len() * width);
        self.inputs.play(
            &drives,
            |drive, frame| wanted.next_if_eq(&(starts[drive] + frame)).is_some(),
            tools,
            |tools, part| {
                let mut filled = Table::zeros(part.frames.iter().len(), width);
                for ((frame, &row), out) in part.frames.iter().zip(&rows[part.first..]).zip(filled.rows_mut()) {
                    fill(tools, row, frame.samples(), out)?;
                }
                Ok(filled)
            },
            |filled| {
                values.extend_from_slice(&filled);
                Ok(progress.check()?)
            },
        )?;
        Ok(Table::new(values, width)?)
    }
}
