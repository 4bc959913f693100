use std::ops::Range;

use underfoot_core::Progress;
use underfoot_vibration::{Batch, Standardizer};

use crate::inputs::Inputs;
use crate::motion::Motion;
use crate::rows::{Rows, split};
use crate::{Drive, Error, Sensor, TerrainParams};

const FRAMES_A_REPORT: usize = 1024;

/// Where and when a frame lies, and whether it can be used.
#[derive(Debug, Clone)]
pub(crate) struct Place {
    pub drive: usize,
    pub span: Range<f64>,
    pub motion: Motion,
    /// Whether an extra channel had stopped.
    pub stale: bool,
    follows_on: bool,
}

/// The frames of some drives, one drive after another, and their features.
#[derive(Debug, Clone)]
pub struct Frames {
    pub(crate) inputs: Inputs,
    pub(crate) places: Vec<Place>,
    features: Rows,
    names: Vec<String>,
}

/// The frames that show driving, with standardised features.
#[derive(Debug)]
pub(crate) struct Track {
    pub features: Rows,
    pub standardizer: Standardizer,
    /// The frame of each row.
    pub frames: Vec<usize>,
    /// The stretches of rows with no gap. A stop is no gap, since the ground stays the same.
    pub runs: Vec<Range<usize>>,
}

impl TerrainParams {
    /// Cuts drives into frames and computes the features that [`fit`](Self::fit) would.
    pub fn frames(&self, drives: &[Drive]) -> Result<Frames, Error> {
        Frames::new(drives, self, &())
    }
}

impl Frames {
    pub(crate) fn new(drives: &[Drive], params: &TerrainParams, progress: &dyn Progress) -> Result<Self, Error> {
        let inputs = Inputs::choose(drives, params)?;
        let extractor = inputs.extractor()?;
        let (names, width) = (extractor.names().to_vec(), extractor.width());
        let seconds: f64 = drives.iter().map(|drive| drive.imu().times().len() as f64 / drive.imu().rate_hz()).sum();
        let expected = (seconds / inputs.framing.hop_seconds()) as usize;

        let (mut places, mut batch) = (Vec::new(), Batch::new(&extractor));
        for (index, drive) in drives.iter().enumerate() {
            inputs.play(drive, Sensor::of(drive), |frame| {
                let (span, motion) = (frame.start()..frame.end(), Motion::of(&frame, &inputs));
                let (stale, follows_on) = (frame.stale().contains(&true), frame.follows_on());
                places.push(Place { drive: index, span, motion, stale, follows_on });
                if places.len() % FRAMES_A_REPORT == 0 {
                    progress.report("computing features", places.len().min(expected), expected);
                }
                batch.push(frame)
            })?;
        }
        Ok(Self { inputs, places, features: Rows { width, values: batch.finish()? }, names })
    }

    /// Each frame's drive, and its seconds within that drive.
    pub fn spans(&self) -> impl ExactSizeIterator<Item = (usize, Range<f64>)> {
        self.places.iter().map(|place| (place.drive, place.span.clone()))
    }

    /// The features' names.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// A row of features for each frame, not standardised.
    pub fn features(&self) -> &[f32] {
        &self.features.values
    }

    /// Moves the features of the frames that show driving into a track.
    pub(crate) fn take_track(&mut self, least_shake: f32) -> Result<Track, Error> {
        let usable = |place: &Place| !place.stale && !place.motion.is_parked(least_shake);
        let frames: Vec<usize> = (0..self.places.len()).filter(|&frame| usable(&self.places[frame])).collect();
        if frames.len() < 2 {
            return Err(match self.places.len() {
                0 => Error::NoFrames(self.inputs.framing.length_seconds()),
                _ => Error::TooFewFrames { found: frames.len(), needed: 2 },
            });
        }
        let (width, mut values) = (self.features.width, std::mem::take(&mut self.features.values));
        for (row, &frame) in frames.iter().enumerate().filter(|&(row, &frame)| row != frame) {
            values.copy_within(frame * width..(frame + 1) * width, row * width);
        }
        values.truncate(frames.len() * width);
        let standardizer = Standardizer::fit(&values, width)?;
        if standardizer.scales().iter().all(|&scale| scale == 0.0) {
            return Err(Error::Frozen);
        }
        standardizer.apply(&mut values)?;

        let between = |row: usize| &self.places[frames[row - 1] + 1..=frames[row]];
        let runs = split(frames.len(), |row| between(row).iter().any(|place| !place.follows_on || place.stale));
        Ok(Track { features: Rows { width, values }, standardizer, frames, runs })
    }
}
