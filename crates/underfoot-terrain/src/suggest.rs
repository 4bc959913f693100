//! Chooses the moments to label.

mod clusters;
mod coverage;

use underfoot_core::{Classes, best_class};

use crate::frames::{Frames, Track};
use crate::marks::{self, Mark};
use crate::propagate::Survey;
use crate::rows::quantile;
use crate::{Drive, Error, Label, Labels, TerrainParams, motion};

/// How the moments to label are chosen.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Strategy {
    /// The moments that speak for most of the drive that no label speaks for yet, the most useful first.
    #[default]
    Coverage,
    /// LS2 of Shi et al.: one frame at random from each of as many k-means clusters.
    Clusters,
    /// Frames at random.
    Random,
}

/// One frame of a drive.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Moment {
    /// Which drive, as an index into the list of drives.
    pub drive: usize,
    /// Seconds from the drive's first sample.
    pub start: f64,
    /// The end of the frame.
    pub end: f64,
}

impl Moment {
    /// The most moments that can be asked for at once.
    pub const MAX_COUNT: usize = 2000;

    /// This moment with its class filled in.
    pub fn labelled(self, class: impl Into<String>) -> Label {
        Label::interval(self.start..self.end, class).on_drive(self.drive)
    }
}

impl TerrainParams {
    /// Up to `count` moments worth labelling, given the labels so far, which may be none.
    ///
    /// They overlap neither each other nor a label, and the robot is moving in them. A short drive may have fewer.
    pub fn suggest(
        &self,
        drives: &[Drive],
        labels: &Labels,
        count: usize,
        strategy: Strategy,
    ) -> Result<Vec<Moment>, Error> {
        if count > Moment::MAX_COUNT {
            return Err(Error::TooManySuggestions(count));
        }
        let mut frames = Frames::new(drives, self, &())?;
        // With no classes yet, the livelier frames stand for driving.
        let driving = quantile(frames.places.iter().map(|place| place.motion.shake), 0.9);
        let track = frames.take_track(motion::least_shake(driving).min(motion::least_shake(driving / 4.0)))?;
        let moment = |row: usize| {
            let place = &frames.places[track.frames[row]];
            Moment { drive: place.drive, start: place.span.start, end: place.span.end }
        };
        let mut picks = Picks::new((0..track.frames.len()).map(moment).collect(), labels, count);
        let mut rng = fastrand::Rng::with_seed(self.seed);
        match strategy {
            Strategy::Coverage => {
                // A second name lets the labels of a single class be marked too.
                let names = labels.as_slice().iter().map(|label| &*label.class).chain(["", " "]);
                let classes = Classes::new(names).map_err(crate::LabelsError::from)?;
                let marks = marks::mark_frames(labels, &classes, &frames.places);
                self.cover(&track, marks::onto_track(&marks, &track, &frames.places), &mut picks)?;
            }
            Strategy::Clusters => clusters::pick(&track.features, &mut picks, &mut rng),
            Strategy::Random => {}
        }
        let mut rest: Vec<usize> = (0..track.frames.len()).collect();
        rng.shuffle(&mut rest);
        rest.into_iter().for_each(|row| _ = picks.take(row));
        Ok(picks.taken)
    }

    /// LS1 of Shi et al.: `per_class` frames of each class, drawn at random from under `truth`.
    /// It needs the true classes, so it serves experiments only.
    pub fn sample_labels(&self, drives: &[Drive], truth: &Labels, per_class: usize) -> Result<Labels, Error> {
        let (classes, places) = (truth.classes()?, self.frames(drives)?.places);
        let mut marks = marks::mark_frames(truth, &classes, &places);
        fastrand::Rng::with_seed(self.seed).shuffle(&mut marks);
        marks.sort_by_key(|mark| mark.class);
        let label = |mark: &Mark| {
            let place = &places[mark.row];
            let middle = f64::midpoint(place.span.start, place.span.end);
            Label::moment(middle, &classes.names()[mark.class]).on_drive(place.drive)
        };
        let drawn = marks.chunk_by(|a, b| a.class == b.class).flat_map(|class| class.iter().take(per_class));
        Ok(Labels::new(drawn.map(label), drives)?)
    }

    fn cover(&self, track: &Track, mut marks: Vec<Mark>, picks: &mut Picks) -> Result<(), Error> {
        let mut classes: Vec<usize> = marks.iter().map(|mark| mark.class).collect();
        classes.sort_unstable();
        classes.dedup();
        marks.iter_mut().for_each(|mark| mark.class = classes.partition_point(|&class| class < mark.class));

        let survey = Survey::new(track, self)?;
        let doubts = match classes.len() {
            0 | 1 => vec![0.0; survey.points.len()],
            count => survey.propagate(&marks, count, self)?.iter().map(|row| 1.0 - row[best_class(row)]).collect(),
        };
        coverage::pick(&survey, &marks, &doubts, picks);
        Ok(())
    }
}

/// The moments chosen so far, and the rows that are still free.
struct Picks {
    moments: Vec<Moment>,
    is_free: Vec<bool>,
    taken: Vec<Moment>,
    count: usize,
}

impl Picks {
    fn new(moments: Vec<Moment>, labels: &Labels, count: usize) -> Self {
        let mut picks = Self { is_free: vec![true; moments.len()], moments, taken: Vec::new(), count };
        labels.as_slice().iter().for_each(|label| picks.block(label.drive, label.start, label.last() + 1e-5));
        picks
    }

    fn is_full(&self) -> bool {
        self.taken.len() >= self.count
    }

    /// Takes a row if it is free and one is still wanted.
    fn take(&mut self, row: usize) -> bool {
        let is_taken = self.is_free[row] && !self.is_full();
        if is_taken {
            let moment = self.moments[row];
            self.taken.push(moment);
            self.block(moment.drive, moment.start, moment.end);
        }
        is_taken
    }

    fn block(&mut self, drive: usize, start: f64, end: f64) {
        let first = self.moments.partition_point(|moment| (moment.drive, moment.end) <= (drive, start + 1e-6));
        let last = self.moments.partition_point(|moment| (moment.drive, moment.start) < (drive, end - 1e-6));
        self.is_free[first..last.max(first)].fill(false);
    }
}
