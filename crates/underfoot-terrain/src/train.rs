use underfoot_core::{Classes, Progress, State, best_class};

use crate::frames::{Frames, Place, Track};
use crate::inputs::Inputs;
use crate::live::Live;
use crate::marks::{self, Mark};
use crate::model::Classifier;
use crate::propagate::Survey;
use crate::rows::{Rows, spread};
use crate::{Drive, Error, Label, Labels, Method, TerrainModel, TerrainParams, Timeline};

/// The most frames in [`Trained::map`].
const MAP_POINTS: usize = 1500;

/// What training gives.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Trained {
    /// The classifier for the robot.
    pub model: TerrainModel,
    /// The label of every frame of each training drive. These use the whole drive, later frames too.
    pub timelines: Vec<Timeline>,
    /// The labels that no frame could take, because they lie in a gap.
    pub unused_labels: Vec<Label>,
    /// What was used and chosen, as names and values to show to a person.
    pub settings: Vec<(String, String)>,
    /// Up to 1,500 evenly spaced frames, as the labelling saw them, for a t-SNE map.
    pub map: Vec<MapPoint>,
}

/// One frame in the space where labels spread.
#[derive(Debug, Clone, PartialEq)]
pub struct MapPoint {
    /// Its coordinates.
    pub point: Vec<f32>,
    /// The class that it was given.
    pub class: usize,
    /// Whether that came from the user.
    pub labelled: bool,
}

/// Drives and labels, reduced to rows and marks.
pub(crate) struct Lesson {
    pub classes: Classes,
    pub inputs: Inputs,
    pub places: Vec<Place>,
    pub least_shake: f32,
    pub track: Track,
    pub marks: Vec<Mark>,
}

impl Lesson {
    pub(crate) fn new(mut frames: Frames, labels: &Labels) -> Result<Self, Error> {
        let classes = labels.classes()?;
        let marks = marks::mark_frames(labels, &classes, &frames.places);
        let least_shake = marks::least_shake(&marks, classes.len(), &frames.places);
        let track = frames.take_track(least_shake)?;
        let Frames { inputs, places, .. } = frames;
        let marks = marks::onto_track(&marks, &track, &places);
        marks::check_every_class(&marks, &classes, labels)?;
        Ok(Self { classes, inputs, places, least_shake, track, marks })
    }

    fn timelines(&self, drives: usize, probabilities: &Rows) -> Vec<Timeline> {
        let mut timelines = vec![Timeline::new(self.classes.clone()); drives];
        let even = vec![1.0 / self.classes.len() as f32; self.classes.len()];
        for (frame, place) in self.places.iter().enumerate() {
            let row = self.track.row_near(frame, &self.places);
            let state = match (place.motion.is_parked(self.least_shake), place.stale) {
                (true, _) => State::Stationary,
                (false, true) => State::Unknown,
                (false, false) => State::Ok,
            };
            timelines[place.drive].push(place.span.clone(), row.map_or(&even, |row| &probabilities[row]), state);
        }
        timelines
    }

    fn map(&self, points: &Rows, probabilities: &Rows) -> Vec<MapPoint> {
        let marked = spread(self.marks.len(), MAP_POINTS / 5).map(|mark| self.marks[mark].row);
        let mut rows: Vec<usize> = spread(points.len(), MAP_POINTS - marked.len()).chain(marked).collect();
        rows.sort_unstable();
        rows.dedup();
        let point = |row: usize| MapPoint {
            point: points[row].to_vec(),
            class: best_class(&probabilities[row]),
            labelled: self.marks.binary_search_by_key(&row, |mark| mark.row).is_ok(),
        };
        rows.into_iter().map(point).collect()
    }

    fn settings(&self) -> Vec<(&'static str, String)> {
        let framing = self.inputs.framing;
        let channels: Vec<&str> = self.inputs.features.channels.iter().map(|channel| &*channel.name).collect();
        let counts = (self.places.len(), self.track.frames.len(), self.marks.len());
        vec![
            ("Channels", channels.join(", ")),
            ("Sample rate", format!("{:.1} Hz", framing.rate())),
            ("Frame", format!("{:.2} s, one every {:.2} s", framing.length_seconds(), framing.hop_seconds())),
            ("Frames", format!("{}, of which {} moving and {} labelled", counts.0, counts.1, counts.2)),
            ("Features", self.track.features.width.to_string()),
            ("Parked below", format!("{:.3} m/s² of shake", self.least_shake)),
        ]
    }
}

impl TerrainParams {
    /// Labels every frame of the drives, and fits a model for the robot.
    ///
    /// The same seed gives the same result on any number of threads.
    pub fn fit(&self, drives: &[Drive], labels: &Labels) -> Result<Trained, Error> {
        self.fit_with_progress(drives, labels, &())
    }

    /// As [`fit`](Self::fit), telling `progress` how it goes.
    pub fn fit_with_progress(
        &self,
        drives: &[Drive],
        labels: &Labels,
        progress: &dyn Progress,
    ) -> Result<Trained, Error> {
        labels.classes()?;
        let lesson = Lesson::new(Frames::new(drives, self, progress)?, labels)?;
        let (track, marks, classes) = (&lesson.track, &lesson.marks[..], lesson.classes.len());
        let mut settings = lesson.settings();

        progress.report("learning the drive", 0, 3);
        let (classifier, probabilities, map) = match &self.method {
            Method::Adaptive => {
                let survey = Survey::new(track, self)?;
                progress.report("spreading the labels", 1, 3);
                let probabilities = survey.propagate(marks, classes, self)?;
                progress.report("fitting the robot's model", 2, 3);
                let live = Live::fit(&lesson, &survey.slow, &probabilities, self)?;
                let dwell_s =
                    f64::from(survey.dwell(marks, classes, self).frames) * lesson.inputs.framing.hop_seconds();
                settings.push(("Ground lasts", format!("about {dwell_s:.0} s, judging by the labels")));
                settings.extend(live.settings());
                let map = lesson.map(&survey.points, &probabilities);
                (Classifier::Adaptive(Box::new(live)), probabilities, map)
            }
            Method::Paper(paper) => {
                let laplacian = paper.laplacian(track)?;
                progress.report("spreading the labels", 1, 3);
                let (svm, probabilities) = paper.fit(track, laplacian.as_ref(), marks, self.seed)?;
                settings.push(("Method", format!("{paper:?}")));
                let map = lesson.map(&track.features, &probabilities);
                (Classifier::Paper(Box::new(svm)), probabilities, map)
            }
        };
        progress.report("done", 3, 3);

        let is_unused = |label: &&Label| marks::frames_of(label, &lesson.places).is_empty();
        Ok(Trained {
            timelines: lesson.timelines(drives.len(), &probabilities),
            unused_labels: labels.as_slice().iter().filter(is_unused).cloned().collect(),
            settings: settings.into_iter().map(|(name, value)| (name.into(), value)).collect(),
            map,
            model: TerrainModel {
                classes: lesson.classes,
                inputs: lesson.inputs,
                least_shake: lesson.least_shake,
                standardizer: lesson.track.standardizer,
                classifier,
            },
        })
    }
}
