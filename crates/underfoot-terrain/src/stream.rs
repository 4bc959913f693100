use underfoot_core::{Prediction, State};
use underfoot_lapsvm::Scratch;
use underfoot_vibration::{Conditioner, Extractor, Frame, Repairs};

use crate::inputs::{Tap, standard_index};
use crate::live::Tracker;
use crate::model::Classifier;
use crate::motion::Motion;
use crate::{Error, Sensor, TerrainModel, paper};

/// The paper's method knows nothing of a frame whose kernel is below this at every training frame.
const LEAST_SIMILARITY: f32 = 0.01;

/// The prediction for one frame.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Update<'a> {
    /// The start of the frame, in seconds from the first sample.
    pub start: f64,
    /// Its end.
    pub end: f64,
    /// The ground under it.
    pub prediction: Prediction<'a>,
}

/// Classifies samples as they come. It uses no future sample and allocates nothing.
///
/// It owns a copy of its model, so it can move into a callback or a thread.
#[derive(Debug, Clone)]
pub struct Stream {
    model: TerrainModel,
    channels: Vec<String>,
    taps: Vec<Tap>,
    sample: Vec<f32>,
    conditioner: Conditioner,
    reader: Reader,
}

impl Stream {
    pub(crate) fn new(model: &TerrainModel, sensor: Sensor) -> Result<Self, Error> {
        let mut channels: Vec<String> = model.inputs.sources(sensor).map(Into::into).collect();
        channels.sort_by_key(|name| standard_index(name).unwrap_or(usize::MAX));
        Ok(Self {
            taps: model.inputs.taps(sensor, &channels),
            sample: vec![0.0; channels.len()],
            channels,
            conditioner: model.inputs.conditioner(sensor)?,
            reader: Reader::new(model)?,
            model: model.clone(),
        })
    }

    /// The sensor's channels that [`push`](Self::push) takes, in the order of [`IMU_CHANNELS`](crate::IMU_CHANNELS).
    pub fn channels(&self) -> &[String] {
        &self.channels
    }

    /// Takes one IMU sample in SI units, stamped `time` seconds on any clock, and answers once every hop.
    ///
    /// Jitter, gaps and NaNs are survived. No answer comes for a frame that a gap cuts.
    ///
    /// # Errors
    /// Only if `values` does not hold one value for each of [`channels`](Self::channels).
    pub fn push(&mut self, time: f64, values: &[f32]) -> Result<Option<Update<'_>>, Error> {
        let (expected, actual) = (self.channels.len(), values.len());
        if expected != actual {
            return Err(underfoot_vibration::Error::Length { what: "values in a sample", expected, actual }.into());
        }
        self.sample.iter_mut().zip(&self.taps).for_each(|(value, tap)| *value = tap.read(values));
        let mut latest = None;
        self.conditioner.push(time, &self.sample, |frame| {
            latest = Some((frame.start(), frame.end(), self.reader.read(&self.model, &frame)?));
            Ok(())
        })?;
        let prediction = |state| Prediction::new(&self.model.classes, &self.reader.probabilities, state);
        Ok(latest.map(|(start, end, state)| Update { start, end, prediction: prediction(state) }))
    }

    /// Takes one value of the extra channel with this index in [`TerrainModel::extra_channels`], on the IMU's clock.
    /// While an extra channel is silent, the state is unknown.
    pub fn push_extra(&mut self, channel: usize, time: f64, value: f32) -> Result<(), Error> {
        Ok(self.conditioner.push_side(channel, time, value)?)
    }

    /// The stamp that an [`Update`]'s times count from, once a sample has come.
    pub fn origin(&self) -> Option<f64> {
        self.conditioner.origin()
    }

    /// Counts of the faults met in the samples so far.
    pub fn repairs(&self) -> Repairs {
        self.conditioner.repairs()
    }
}

/// Turns frames into predictions, for a stream and for a recorded drive alike.
#[derive(Debug, Clone)]
pub(crate) struct Reader {
    extractor: Extractor,
    features: Vec<f32>,
    scratch: Scratch<f32>,
    tracker: Option<Tracker>,
    pub probabilities: Vec<f32>,
}

impl Reader {
    pub(crate) fn new(model: &TerrainModel) -> Result<Self, Error> {
        let (extractor, classes) = (model.inputs.extractor()?, model.classes.len());
        Ok(Self {
            features: vec![0.0; extractor.width()],
            extractor,
            scratch: model.svm().scratch(),
            tracker: match &model.classifier {
                Classifier::Adaptive(live) => Some(Tracker::new(live)),
                Classifier::Paper(_) => None,
            },
            probabilities: vec![1.0 / classes as f32; classes],
        })
    }

    /// Updates the probabilities, or holds them if the frame says nothing of the ground.
    pub(crate) fn read(
        &mut self,
        model: &TerrainModel,
        frame: &Frame<'_>,
    ) -> Result<State, underfoot_vibration::Error> {
        if let (Some(tracker), false) = (&mut self.tracker, frame.follows_on()) {
            tracker.restart();
        }
        if Motion::of(frame, &model.inputs).is_parked(model.least_shake) {
            return Ok(State::Stationary);
        }
        if frame.stale().contains(&true) {
            return Ok(State::Unknown);
        }
        // Readings so large that the arithmetic overflows are simply unlike the training data.
        if self.extractor.extract(frame.channels(), &mut self.features).is_err() {
            return Ok(State::Unknown);
        }
        model.standardizer.apply(&mut self.features)?;
        let is_familiar = match (&model.classifier, &mut self.tracker) {
            (Classifier::Adaptive(live), Some(tracker)) => {
                tracker.read(live, &self.features, &mut self.scratch, &mut self.probabilities)
            }
            _ => model.svm().predict_one(&self.features, &mut self.scratch).is_ok_and(|prediction| {
                self.probabilities.copy_from_slice(prediction.scores);
                paper::to_probabilities(&mut self.probabilities);
                prediction.similarity >= LEAST_SIMILARITY
            }),
        };
        Ok(if is_familiar { State::Ok } else { State::Unknown })
    }

    /// How far the last frames were from the training data.
    pub(crate) fn distance(&self) -> f32 {
        self.tracker.as_ref().map_or(0.0, Tracker::distance)
    }
}
