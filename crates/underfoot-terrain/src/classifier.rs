//! Runs a model's stages on frames, for a stream and for a recorded drive alike.
//!
//! A [`FrameScorer`] needs only the frame, so many can work at once. A [`Follower`] then takes their results in order.

use std::ops::Range;

use underfoot_core::State;
use underfoot_dense::vector::blend;
use underfoot_lapsvm::Scratch;
use underfoot_vibration::{Extractor, SignalFrame};

use crate::motion::{Motion, MotionMeter, roughness};
use crate::online::{Tracker, WaveformScorer};
use crate::saved::Saved;
use crate::{Error, Sensor};

/// What one frame shows by itself.
#[derive(Debug, Clone)]
pub(crate) struct Scored {
    pub span: Range<f64>,
    pub motion: Motion,
    pub roughness: Option<f32>,
    /// Whether an extra channel had stopped.
    pub stale: bool,
    follows_on: bool,
    /// The SVM's largest kernel value, if the frame could be classified. Only then is its row written.
    similarity: Option<f32>,
}

impl Scored {
    pub(crate) fn was_classified(&self) -> bool {
        self.similarity.is_some()
    }
}

impl Saved {
    /// The parts of a frame's row: its standardised features, its point in the space of the SVM, its scores and its
    /// slow features.
    fn row_parts(&self) -> [Range<usize>; 4] {
        let slow = self.tracking.as_ref().map_or(0, |tracking| tracking.slow.directions());
        let mut end = 0;
        [self.standardizer.width(), self.svm.dimensions(), self.svm.classes().len(), slow].map(|width| {
            end += width;
            end - width..end
        })
    }

    pub(crate) fn row_width(&self) -> usize {
        self.row_parts()[3].end
    }
}

#[derive(Debug, Clone)]
pub(crate) struct FrameScorer {
    meter: MotionMeter,
    extractor: Extractor,
    scratch: Scratch<f32>,
    waveform: Option<WaveformScorer>,
}

impl FrameScorer {
    pub(crate) fn new(model: &Saved, sensor: Sensor) -> Result<Self, Error> {
        // The waveform has signs, which another mounting would change.
        let waveform =
            model.waveform.as_ref().filter(|_| sensor.up == model.inputs.sensor.up && !sensor.level_axes_swapped);
        Ok(Self {
            extractor: model.inputs.extractor()?,
            meter: MotionMeter::new(&model.inputs, model.stop.broadband)?,
            scratch: model.svm.scratch(),
            waveform: waveform.map(|stage| WaveformScorer::new(stage, &model.inputs)).transpose()?,
        })
    }

    pub(crate) fn score(&mut self, model: &Saved, frame: &SignalFrame<'_>, row: &mut [f32]) -> Result<Scored, Error> {
        let (motion, stale) = (self.meter.measure(frame, &model.inputs), frame.stale().contains(&true));
        let shows_ground = !(stale || motion.is_parked(model.stop) || motion.is_frozen(model.stop));
        Ok(Scored {
            span: frame.start()..frame.end(),
            motion,
            roughness: roughness(frame, &model.inputs),
            stale,
            follows_on: frame.follows_on(),
            similarity: if shows_ground { self.write_row(model, frame, row)? } else { None },
        })
    }

    /// Gives the similarity. Readings so large that the arithmetic overflows have none.
    fn write_row(&mut self, model: &Saved, frame: &SignalFrame<'_>, row: &mut [f32]) -> Result<Option<f32>, Error> {
        let [features, point, scores, slow] = row.get_disjoint_mut(model.row_parts()).expect("parts of one row");
        if self.extractor.extract(frame.channels(), features).is_err() {
            return Ok(None);
        }
        model.standardizer.apply(features)?;
        match &model.projection {
            Some(projection) => projection.apply_one(features, point)?,
            None => point.copy_from_slice(features),
        }
        let Ok(svm) = model.svm.predict_one(point, &mut self.scratch) else { return Ok(None) };
        scores.copy_from_slice(svm.scores);
        if let (Some(scorer), Some(stage)) = (&mut self.waveform, &model.waveform) {
            let Ok(own) = scorer.score(stage, frame.samples(), features) else { return Ok(None) };
            blend(scores, stage.share, own);
        }
        if let Some(tracking) = &model.tracking {
            tracking.slow.apply_one(features, slow)?;
        }
        Ok(Some(svm.similarity))
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Follower {
    tracker: Option<Tracker>,
    has_moved: bool,
    pub probabilities: Vec<f32>,
}

impl Follower {
    pub(crate) fn new(model: &Saved) -> Self {
        let classes = model.classes.len();
        Self {
            tracker: model.tracking.as_ref().map(|tracking| Tracker::new(tracking, classes)),
            has_moved: false,
            probabilities: vec![1.0 / classes as f32; classes],
        }
    }

    /// Updates the probabilities, or holds them if the frame says nothing of the ground.
    pub(crate) fn follow(&mut self, model: &Saved, frame: &Scored, row: &[f32]) -> Result<State, Error> {
        if let (Some(tracker), false) = (&mut self.tracker, frame.follows_on) {
            tracker.filter.restart();
        }
        let Some(similarity) = frame.similarity else {
            let has_stopped = frame.motion.is_parked(model.stop) && (self.has_moved || !model.stop.needs_a_start);
            return Ok(if has_stopped { State::Stationary } else { State::Unknown });
        };
        let [_, point, scores, slow] = model.row_parts().map(|part| &row[part]);
        let mut is_familiar = similarity >= model.least_similarity;
        if let (Some(tracker), Some(tracking)) = (&mut self.tracker, &model.tracking) {
            tracker.update(tracking, scores, point, slow, &mut self.probabilities)?;
            is_familiar &= tracker.is_familiar(tracking);
            model.temperature.apply(&mut self.probabilities);
            tracker.temper(tracking, &mut self.probabilities);
        } else {
            self.probabilities.copy_from_slice(scores);
            model.temperature.apply(&mut self.probabilities);
        }
        self.has_moved |= is_familiar;
        Ok(if is_familiar { State::Ok } else { State::Unknown })
    }

    /// How far the last frames were from the training data.
    pub(crate) fn distance(&self) -> f32 {
        self.tracker.as_ref().map_or(0.0, |tracker| tracker.distance)
    }

    /// How many times the limit the novelty of an unknown frame is. Ground that is known to have no label counts as
    /// twice, and so does all that is unknown to a model with no such limit.
    pub(crate) fn excess(&self, model: &Saved) -> f32 {
        let excess = self.tracker.as_ref().zip(model.tracking.as_ref()).map(|(tracker, tracking)| {
            (tracker.lasting_novelty / tracking.novelty.limit).max(2.0 * tracker.unlabelled())
        });
        excess.unwrap_or(2.0)
    }
}
