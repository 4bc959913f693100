//! The robot's classifier: an SVM on single frames, fitted to the labelled drive, under a causal filter.

mod examples;
mod filter;
mod fit;

use serde::{Deserialize, Serialize};
use underfoot_core::Temperature;
use underfoot_lapsvm::{LapSvm, Scratch};

use self::filter::{Filter, FilterSettings};
use crate::metric::Projection;
use crate::rows::{Rows, squared_distance};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Live {
    /// Into the space of the SVM.
    metric: Projection,
    /// Into the few slow directions where a change of ground shows.
    slow: Projection,
    pub svm: LapSvm<usize>,
    filter: FilterSettings,
    /// Short averages of training frames, in the space of the SVM.
    prototypes: Rows,
    /// The strangeness of a typical held-out frame, and that above which the ground is unknown.
    usual_strangeness: f32,
    most_strangeness: f32,
    temperature: Temperature,
}

impl Live {
    pub(crate) fn is_sound(&self, features: usize) -> bool {
        let scales = [self.usual_strangeness, self.most_strangeness, self.filter.gain, self.filter.usual_jump];
        self.metric.is_sound(features)
            && self.slow.is_sound(features)
            && self.svm.dimensions() == self.metric.directions()
            && self.prototypes.is_sound(self.metric.directions())
            && scales.iter().all(|scale| scale.is_normal() && *scale > 0.0)
    }

    pub(crate) fn settings(&self) -> [(&'static str, String); 3] {
        let (landmarks, directions) = (self.svm.landmarks().len() / self.svm.dimensions(), self.svm.dimensions());
        let ratio = self.most_strangeness / self.usual_strangeness;
        [
            ("Robot's model", format!("{landmarks} landmarks in {directions} directions")),
            ("Temperature", format!("{:.2}", self.temperature.value())),
            ("Unknown above", format!("{ratio:.1} times the usual strangeness")),
        ]
    }
}

/// The memory of a [`Live`] classifier along one drive.
#[derive(Debug, Clone)]
pub(crate) struct Tracker {
    point: Vec<f32>,
    slow: Vec<f32>,
    filter: Filter,
    distance: f32,
}

impl Tracker {
    pub(crate) fn new(live: &Live) -> Self {
        let (point, slow) = (vec![0.0; live.metric.directions()], vec![0.0; live.slow.directions()]);
        let filter = Filter::new(live.filter, live.svm.classes().len(), point.len(), slow.len());
        Self { point, slow, filter, distance: 0.0 }
    }

    /// Forgets the ground, as after a gap.
    pub(crate) fn restart(&mut self) {
        self.filter.restart();
    }

    /// Takes one frame's standardised features, writes the probabilities, and says whether the ground is familiar.
    pub(crate) fn read(
        &mut self,
        live: &Live,
        features: &[f32],
        scratch: &mut Scratch<f32>,
        probabilities: &mut [f32],
    ) -> bool {
        live.metric.apply_one(features, &mut self.point);
        live.slow.apply_one(features, &mut self.slow);
        let Ok(prediction) = live.svm.predict_one(&self.point, scratch) else { return false };
        self.filter.update(prediction.scores, &self.point, &self.slow);

        self.distance = nearest(self.filter.recent_point(), live.prototypes.iter());
        let strangeness = self.filter.strangeness(self.distance);
        self.filter.log_belief(doubt(strangeness / live.usual_strangeness), probabilities);
        live.temperature.apply(probabilities);
        strangeness <= live.most_strangeness
    }

    pub(crate) fn distance(&self) -> f32 {
        self.distance
    }
}

fn nearest<'a>(point: &[f32], prototypes: impl Iterator<Item = &'a [f32]>) -> f32 {
    prototypes.map(|prototype| squared_distance(point, prototype)).fold(1e30, f32::min)
}

/// What the log odds are divided by, for a frame this many times as strange as usual.
fn doubt(relative_strangeness: f32) -> f32 {
    relative_strangeness.clamp(1.0, 1e3).sqrt()
}
