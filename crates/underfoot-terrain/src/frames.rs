use std::ops::Range;

use rayon::prelude::*;
use underfoot_core::{Drive, Labels, Moment, Progress, Repairs};
use underfoot_dense::{Projection, Standardizer, Table};

use crate::feature_store::{Block, FeatureStore};
use crate::motion::{Motion, MotionMeter};
use crate::ranges::{evenly_spaced, split_where, starts_range};
use crate::saved::{Inputs, Stop};
use crate::tuning::stops::BROADBAND;
use crate::{Error, Method, Sensor, TerrainParams};

/// Features of more bytes than this are packed.
const MOST_EXACT_BYTES: usize = 64 << 20;
/// The most rows that set the scales, and the rows that a thread maps at a time.
const SCALED_ROWS: usize = 20_000;
const ROWS_A_TASK: usize = 384;
/// The most memory for the frames. Each takes its features, and about this much more while it is labelled.
const MAX_FRAME_BYTES: usize = 2 << 30;
const BYTES_BESIDE_FEATURES: usize = 500;

/// Where and when a frame lies, and whether it can be used.
#[derive(Debug, Clone)]
pub(crate) struct FrameInfo {
    pub drive: usize,
    pub span: Range<f64>,
    pub motion: Motion,
    /// Whether an extra channel had stopped.
    pub stale: bool,
    follows_on: bool,
}

impl FrameInfo {
    pub(crate) fn moment(&self) -> Moment {
        Moment { drive: self.drive, start: self.span.start, end: self.span.end }
    }

    /// Whether a channel had stopped, or the sensor had frozen, while the robot may have driven on.
    pub(crate) fn is_faulty(&self, stop: Stop) -> bool {
        self.stale || (self.motion.is_frozen(stop) && !self.motion.is_parked(stop))
    }
}

/// The frames of some drives, one drive after another, and their features.
#[derive(Debug, Clone)]
pub struct Frames {
    pub(crate) infos: Vec<FrameInfo>,
    features: Table,
    names: Vec<String>,
}

/// The same, as training holds them.
pub(crate) struct FrameSet {
    pub inputs: Inputs,
    pub infos: Vec<FrameInfo>,
    features: FeatureStore,
    pub names: Vec<String>,
    pub lost_share: f32,
}

/// The frames that show driving, with standardised features.
#[derive(Debug)]
pub(crate) struct MovingFrames {
    features: FeatureStore,
    pub standardizer: Standardizer,
    /// The frame of each row.
    pub frames: Vec<usize>,
    /// The stretches of rows with no gap. A stop is no gap, since the ground stays the same.
    pub runs: Vec<Range<usize>>,
}

impl MovingFrames {
    pub(crate) fn starts_run(&self, row: usize) -> bool {
        starts_range(&self.runs, row)
    }

    pub(crate) fn height(&self) -> usize {
        self.frames.len()
    }

    pub(crate) fn width(&self) -> usize {
        self.standardizer.width()
    }

    /// Whether so many labelled rows leave little to infer.
    pub(crate) fn is_mostly_labelled(&self, labelled: usize) -> bool {
        2 * labelled >= self.height()
    }

    pub(crate) fn read(&self, row: usize, out: &mut [f32]) {
        self.features.read(self.frames[row], out);
        self.standardizer.apply(out).expect("a row is as wide as the standardizer");
    }

    pub(crate) fn row(&self, row: usize) -> Vec<f32> {
        self.select([row]).into_vec()
    }

    pub(crate) fn select(&self, rows: impl IntoIterator<Item = usize, IntoIter: ExactSizeIterator>) -> Table {
        let mut features = self.features.select(rows.into_iter().map(|row| self.frames[row]), self.width());
        self.standardizer.apply(&mut features).expect("a row is as wide as the standardizer");
        features
    }

    /// Every row under a projection.
    pub(crate) fn project(&self, projection: &Projection) -> Result<Table, Error> {
        let (mut points, width) = (Table::zeros(self.height(), projection.directions()), projection.directions());
        points.par_chunks_mut(ROWS_A_TASK * width).enumerate().try_for_each(|(task, out)| {
            let first = task * ROWS_A_TASK;
            projection.apply(self.select(first..first + out.len() / width)).map(|own| out.copy_from_slice(&own))
        })?;
        Ok(points)
    }
}

impl TerrainParams {
    /// Cuts drives into frames and computes the features that [`fit`](Self::fit) would.
    pub fn frames(&self, drives: &[Drive]) -> Result<Frames, Error> {
        let FrameSet { infos, features, names, .. } = FrameSet::cut(drives, &Labels::default(), &[], self, false, &())?;
        Ok(Frames { features: features.select(0..infos.len(), names.len()), infos, names })
    }
}

impl Frames {
    /// Each frame's drive, and its seconds within that drive.
    pub fn spans(&self) -> impl ExactSizeIterator<Item = (usize, Range<f64>)> {
        self.infos.iter().map(|info| (info.drive, info.span.clone()))
    }

    /// The features' names.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// A row of features for each frame, not standardised.
    pub fn features(&self) -> &Table {
        &self.features
    }
}

impl FrameSet {
    /// `left_out` lists, in order, the drives that give no frames.
    pub(crate) fn new(
        drives: &[Drive],
        labels: &Labels,
        left_out: &[usize],
        params: &TerrainParams,
        progress: &dyn Progress,
    ) -> Result<Self, Error> {
        Self::cut(drives, labels, left_out, params, params.method == Method::Adaptive, progress)
    }

    fn cut(
        drives: &[Drive],
        labels: &Labels,
        left_out: &[usize],
        params: &TerrainParams,
        may_pack: bool,
        progress: &dyn Progress,
    ) -> Result<Self, Error> {
        let inputs = Inputs::choose(drives, labels, params)?;
        let extractor = inputs.extractor()?;
        let names = extractor.names().to_vec();
        let seconds: f64 = drives.iter().map(|drive| drive.imu().times().len() as f64 / drive.imu().rate_hz()).sum();
        let expected = (seconds / inputs.framing.hop_seconds()) as usize;
        let limit = MAX_FRAME_BYTES / (size_of::<f32>() * names.len() + BYTES_BESIDE_FEATURES);
        if expected > limit {
            return Err(Error::TooMany {
                what: "frames",
                count: expected,
                limit,
                advice: "use less overlap, or fewer logs",
            });
        }

        // A drive that is too slow for a rate that was asked for is an error, and not left out.
        let is_wanted = |&(index, drive): &(usize, &Drive)| {
            (params.rate_hz.is_some() || inputs.can_read(drive)) && left_out.binary_search(&index).is_err()
        };
        let wanted = drives.iter().enumerate().filter(is_wanted);
        let (indices, played): (Vec<_>, Vec<_>) = wanted.map(|(at, drive)| (at, (drive, Sensor::of(drive)))).unzip();
        let packs = may_pack && expected * names.len() * size_of::<f32>() > MOST_EXACT_BYTES;
        let (mut infos, mut features) = (Vec::with_capacity(expected), FeatureStore::default());
        let repairs = inputs.play(
            &played,
            |_, _| true,
            &(extractor, MotionMeter::new(&inputs, BROADBAND)?),
            |(extractor, meter), part| {
                let (mut infos, mut rows) = (Vec::new(), Table::zeros(part.frames.iter().len(), extractor.width()));
                for (frame, row) in part.frames.iter().zip(rows.rows_mut()) {
                    extractor.extract(frame.channels(), row)?;
                    let (span, motion) = (frame.start()..frame.end(), meter.measure(&frame, &inputs));
                    let (stale, follows_on) = (frame.stale().contains(&true), frame.follows_on());
                    infos.push(FrameInfo { drive: indices[part.drive], span, motion, stale, follows_on });
                }
                Ok((infos, if packs { Block::packed(&rows) } else { Block::Exact(rows) }))
            },
            |(own, block)| {
                features.push(infos.len()..infos.len() + own.len(), block);
                infos.extend(own);
                Ok(progress.step("Computing features", infos.len().min(expected), expected)?)
            },
        )?;
        let lost_frames: f32 = repairs.iter().map(|&own| lost_share(own, inputs.imu.len()) * own.frames as f32).sum();
        let lost_share = lost_frames / infos.len().max(1) as f32;
        Ok(Self { inputs, infos, features, names, lost_share })
    }

    /// Takes out the features of the frames that show driving.
    pub(crate) fn take_moving(&mut self, stop: Stop) -> Result<MovingFrames, Error> {
        let usable = |info: &FrameInfo| !info.is_faulty(stop) && !info.motion.is_parked(stop);
        let frames: Vec<usize> = (0..self.infos.len()).filter(|&frame| usable(&self.infos[frame])).collect();
        if frames.len() < 2 {
            return Err(match self.infos.len() {
                0 => Error::NoFrames(self.inputs.framing.length_seconds()),
                _ if self.infos.iter().all(|info| info.motion.is_frozen(stop)) => Error::Frozen,
                _ => Error::TooFewFrames { found: frames.len(), needed: 2 },
            });
        }
        let features = std::mem::take(&mut self.features);
        let sample = evenly_spaced(frames.len(), SCALED_ROWS).map(|row| frames[row]);
        let standardizer = Standardizer::of(features.select(sample, self.names.len()))?;
        if standardizer.scales().iter().all(|&scale| scale == 0.0) {
            return Err(Error::Frozen);
        }

        let between = |row: usize| &self.infos[frames[row - 1] + 1..=frames[row]];
        let runs =
            split_where(frames.len(), |row| between(row).iter().any(|info| !info.follows_on || info.is_faulty(stop)));
        Ok(MovingFrames { features, standardizer, frames, runs })
    }
}

/// The share of a drive's samples that were missing, or of its frames that could not be made.
pub(crate) fn lost_share(repairs: Repairs, channels: usize) -> f32 {
    let missing = repairs.missing_samples as f32 + repairs.missing_cells as f32 / channels as f32;
    let withheld = repairs.withheld_frames as f32 / (repairs.frames + repairs.withheld_frames).max(1) as f32;
    withheld.max(missing / (repairs.samples + repairs.missing_samples).max(1) as f32)
}
