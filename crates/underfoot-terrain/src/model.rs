use std::path::Path;

use serde::{Deserialize, Serialize};
use underfoot_core::model_file::{self, Kind, ModelFileError, Stored};
use underfoot_core::{Classes, State};
use underfoot_lapsvm::{FitReport, LapSvm};
use underfoot_vibration::Standardizer;

use crate::inputs::Inputs;
use crate::live::Live;
use crate::stream::Reader;
use crate::{Drive, Error, Sensor, Stream, Timeline};

/// A fitted terrain classifier, with all that prediction needs. It is immutable, and threads can share it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TerrainModel {
    pub(crate) classes: Classes,
    pub(crate) inputs: Inputs,
    pub(crate) least_shake: f32,
    pub(crate) standardizer: Standardizer,
    pub(crate) classifier: Classifier,
}

// Saved by position: add variants at the end.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Classifier {
    Adaptive(Box<Live>),
    Paper(Box<LapSvm<usize>>),
}

impl TerrainModel {
    /// Reads a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, ModelFileError> {
        model_file::load(path)
    }

    /// Reads the bytes of a model file, as from `include_bytes!`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ModelFileError> {
        model_file::from_bytes(bytes)
    }

    /// Writes a model file in one step: a crash or a full disk leaves the old file whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), ModelFileError> {
        model_file::save(self, path)
    }

    /// The bytes of the model file.
    pub fn to_bytes(&self) -> Result<Vec<u8>, ModelFileError> {
        model_file::to_bytes(self)
    }

    /// The classes that it chooses from.
    pub fn classes(&self) -> &Classes {
        &self.classes
    }

    /// The IMU channels that it reads, in the order that [`Stream::push`] takes them.
    pub fn channels(&self) -> &[String] {
        &self.inputs.imu
    }

    /// The extra channels that it needs, as [`Stream::push_extra`] numbers them.
    pub fn extra_channels(&self) -> impl ExactSizeIterator<Item = &str> {
        self.inputs.extras.iter().map(|extra| &*extra.name)
    }

    /// The sensor that it was trained for.
    pub fn sensor(&self) -> Sensor {
        self.inputs.sensor
    }

    /// How the fit of its SVM ended.
    pub fn fit_report(&self) -> &FitReport {
        self.svm().report()
    }

    /// A live classifier for a sensor like the one that it was trained for.
    pub fn stream(&self) -> Result<Stream, Error> {
        self.stream_from(self.sensor())
    }

    /// A live classifier for a sensor with another rate or mounting.
    pub fn stream_from(&self, sensor: Sensor) -> Result<Stream, Error> {
        Stream::new(self, sensor)
    }

    /// What a [`Stream`] would have said along this drive: no frame uses a sample after its end.
    ///
    /// If another axis is up than in training, the log does not say which level axis is which. Both ways are tried,
    /// and the one that looks more like the training data is kept.
    pub fn predict(&self, drive: &Drive) -> Result<Timeline, Error> {
        let sensor = Sensor::of(drive);
        let plain = self.replay(drive, sensor);
        if sensor.up.axis == self.sensor().up.axis {
            return Ok(plain?.0);
        }
        match (plain, self.replay(drive, Sensor { level_axes_swapped: true, ..sensor })) {
            (Ok((_, strangeness)), Ok((swapped, less))) if less < strangeness => Ok(swapped),
            (plain, swapped) => Ok(plain.or_else(|error| swapped.or(Err(error)))?.0),
        }
    }

    /// The drive's timeline, and its total distance from the training data.
    fn replay(&self, drive: &Drive, sensor: Sensor) -> Result<(Timeline, f64), Error> {
        let mut reader = Reader::new(self)?;
        let (mut timeline, mut strangeness) = (Timeline::new(self.classes.clone()), 0.0);
        self.inputs.play(drive, sensor, |frame| {
            let state = reader.read(self, &frame)?;
            timeline.push(frame.start()..frame.end(), &reader.probabilities, state);
            strangeness += if state == State::Stationary { 0.0 } else { f64::from(reader.distance().ln_1p()) };
            Ok(())
        })?;
        Ok((timeline, strangeness))
    }

    pub(crate) fn svm(&self) -> &LapSvm<usize> {
        match &self.classifier {
            Classifier::Adaptive(live) => &live.svm,
            Classifier::Paper(svm) => svm,
        }
    }
}

impl Stored for TerrainModel {
    const KIND: Kind = Kind::Terrain;

    fn check(&self) -> Result<(), String> {
        let inputs = &self.inputs;
        let width = inputs.extractor().map_err(|error| error.to_string())?.width();
        let classifier_fits = match &self.classifier {
            Classifier::Adaptive(live) => live.is_sound(width),
            Classifier::Paper(svm) => svm.dimensions() == width,
        };
        let fits = classifier_fits
            && self.standardizer.width() == width
            && self.svm().classes().iter().copied().eq(0..self.classes.len())
            && inputs.imu.len() + inputs.extras.len() == inputs.features.channels.len()
            && self.least_shake.is_finite();
        fits.then_some(()).ok_or_else(|| "its channels, features and classifier do not fit together".into())
    }
}
