use underfoot_core::{Classes, ClassesError, Fusion, FusionSource, Prediction, Predictions, best_class};

use crate::rows::quantile;
use crate::{Drive, Label, Labels, LabelsError, Timeline};

/// A photo's label is checked against the photos this many seconds around it.
const AROUND_S: f64 = 3.0;
/// The least mean probability that those photos must give to its class.
const LEAST_SUPPORT: f32 = 0.5;
/// Below this, only the better half of a class's labels is kept. One bar for all would starve a hard class.
const AMPLE_SUPPORT: f32 = 0.9;
/// A class that is seen fewer times than this is taken for a mistake of the camera's.
const FEWEST_LABELS: usize = 5;

/// What a classifier said of the ground along one drive, by the time that the wheels were on it.
#[derive(Debug, Clone, PartialEq)]
pub struct Sightings {
    times: Vec<f64>,
    predictions: Predictions,
}

impl Sightings {
    /// Collects answers over `classes`, each with its [`Crossing`](super::Crossing)'s time, in any order.
    ///
    /// # Panics
    /// Unless each has one probability a class.
    pub fn new<'a>(classes: &Classes, answers: impl IntoIterator<Item = (f64, Prediction<'a>)>) -> Self {
        let mut answers: Vec<_> = answers.into_iter().filter(|(time, _)| time.is_finite()).collect();
        answers.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut predictions = Predictions::new(classes.clone());
        for (state, estimate) in answers.iter().map(|(_, prediction)| prediction.parts()) {
            predictions.push(estimate.probabilities, state);
        }
        Self { times: answers.iter().map(|(time, _)| *time).collect(), predictions }
    }

    /// Adds labels for `drives[drive]` to `given`, so that a vibration model can learn with no person labelling.
    ///
    /// A photo gives a label if the photos within 3 s of it agree, where unknown ones count against. Their mean
    /// probability is its weight. Of each class the less sure half is dropped, unless it is over 0.9.
    /// A given label overrules the photos around it, and its spelling of a class is kept.
    pub fn teach(&self, given: &Labels, drives: &[Drive], drive: usize) -> Result<Labels, LabelsError> {
        let given = given.as_slice();
        let spelling = |name: &String| {
            let known =
                given.iter().map(|label| &label.class).find(|known| known.to_lowercase() == name.to_lowercase());
            known.unwrap_or(name).clone()
        };
        let names: Vec<String> = self.predictions.classes().names().iter().map(spelling).collect();
        let mut is_free = vec![true; self.times.len()];
        for label in given.iter().filter(|label| label.drive == drive) {
            is_free[self.around(label.start, label.last())].fill(false);
        }
        let duration_s = drives.get(drive).map_or(f64::INFINITY, Drive::duration_s);
        let mut marks: Vec<(f64, usize, f32)> = (0..self.times.len())
            .filter(|&photo| is_free[photo] && (0.0..duration_s).contains(&self.times[photo]))
            .filter_map(|photo| self.supported_class(photo).map(|(class, support)| (self.times[photo], class, support)))
            .collect();
        marks.dedup_by_key(|(time, ..)| *time);
        let mut supports = vec![Vec::new(); names.len()];
        marks.iter().for_each(|&(_, class, support)| supports[class].push(support));
        let bar =
            |supports: Vec<f32>| (supports.len() >= FEWEST_LABELS).then(|| quantile(supports, 0.5).min(AMPLE_SUPPORT));
        let bars: Vec<Option<f32>> = supports.into_iter().map(bar).collect();
        marks.retain(|&(_, class, support)| bars[class].is_some_and(|bar| support >= bar));
        let label = |(time, class, weight): (f64, usize, f32)| Label {
            weight,
            ..Label::moment(time, &names[class]).on_drive(drive)
        };
        Labels::new(given.iter().cloned().chain(marks.into_iter().map(label)), drives)
    }

    fn around(&self, start: f64, end: f64) -> std::ops::Range<usize> {
        self.times.partition_point(|&time| time < start - AROUND_S)
            ..self.times.partition_point(|&time| time <= end + AROUND_S)
    }

    fn supported_class(&self, photo: usize) -> Option<(usize, f32)> {
        let known = |photo| match self.predictions.get(photo)? {
            Prediction::Unknown(_) => None,
            Prediction::Ok(estimate) | Prediction::Stationary(estimate) => Some(estimate.probabilities),
        };
        let (class, around) = (best_class(known(photo)?), self.around(self.times[photo], self.times[photo]));
        let support = around.clone().filter_map(known).map(|probabilities| probabilities[class]).sum::<f32>()
            / around.len() as f32;
        (support >= LEAST_SUPPORT).then_some((class, support.min(1.0)))
    }

    /// What a live [`Fusion`] of the camera and `vibration` would have said at the end of each frame.
    pub fn fuse(&self, vibration: &Timeline) -> Result<Timeline, ClassesError> {
        let sources = [FusionSource::smoothed(vibration.classes()), FusionSource::frames(self.predictions.classes())];
        let mut fusion = Fusion::new(sources)?;
        let mut fused = Timeline::new(fusion.classes().clone());
        let mut photos = self.times.iter().zip(self.predictions.iter()).peekable();
        for frame in vibration.iter() {
            while let Some((&time, prediction)) = photos.next_if(|(time, _)| **time <= frame.end) {
                fusion.push(1, time, prediction);
            }
            fusion.push(0, frame.end, frame.prediction);
            let (state, estimate) = fusion.at(frame.end).parts();
            fused.push(frame.start..frame.end, estimate.probabilities, state);
        }
        Ok(fused)
    }
}
