use underfoot_core::{Confusion, Drive, ExpectedAccuracy, Label, Labels, Moment, PredictionTimeline, Progress};
use underfoot_dense::vector::argmax;
use underfoot_dense::{Projection, Table};

use crate::frames::MovingFrames;
use crate::labelling::Labelling;
use crate::online::{Learner, Stages};
use crate::propagate::{Propagation, SlowFeatures};
use crate::ranges::evenly_spaced;
use crate::saved::{Baseline, Saved, Tracking};
use crate::suspects::{self, SuspectLabel};
use crate::training_set::TrainingSet;
use crate::{Error, Method, PaperParams, TerrainModel, TerrainParams, frame_labels, paper};

/// The most frames in [`TerrainFit::map`].
const MAP_POINTS: usize = 1500;

/// What training gives.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct TerrainFit {
    /// The classifier for the robot. Its [`provenance`](TerrainModel::provenance) holds the accuracy to expect.
    pub model: TerrainModel,
    /// The label of every frame of each training drive. These use the whole drive, later frames too.
    pub timelines: Vec<PredictionTimeline>,
    /// How much of each class was labelled, and how much inferred.
    pub seconds: Vec<ClassSeconds>,
    /// The stretches that are unlike all labelled ground. They are `unknown`, and no class has learned from them.
    pub unreached: Vec<Moment>,
    /// The best guesses of the robot's model on held-out stretches, if there is an accuracy to expect.
    pub held_out: Option<Confusion>,
    /// The classes that are labelled in only one stretch. While there is one, no accuracy can be given.
    pub untested_classes: Vec<usize>,
    /// The drives that were left out for being slower than the others. Their timelines are empty.
    pub slow_drives: Vec<usize>,
    /// The labels that no frame could take, because they lie in a gap or in a drive that was left out.
    pub unused_labels: Vec<Label>,
    /// The labels whose ground feels like another class, the likeliest mistakes first.
    pub suspect_labels: Vec<SuspectLabel>,
    /// What was used and chosen, as names and values to show to a person.
    pub settings: Vec<(String, String)>,
    /// Up to 1,500 evenly spaced frames, as the labelling saw them, for a t-SNE map.
    pub map: Vec<MapPoint>,
}

impl TerrainFit {
    /// The accuracy to expect from the robot's model, in words, or else what to record so that it can be told.
    pub fn outlook(&self) -> String {
        let names = self.untested_classes.iter().map(|&class| &*self.model.classes().names()[class]);
        match (self.model.provenance().expected, Vec::from_iter(names).join(", ")) {
            (Some(ExpectedAccuracy { accuracy, low, high }), _) => format!(
                "On later drives like these, expect {:.0}% of the frames to be right, likely {:.0}% to {:.0}%.",
                100.0 * accuracy,
                (100.0 * low).floor(),
                (100.0 * high).ceil()
            ),
            (None, names) if names.is_empty() => "This method does not estimate its accuracy.".into(),
            (None, names) => format!(
                "The labels cannot tell what accuracy to expect. Record and label a second stretch, best in another \
                 run, of: {names}."
            ),
        }
    }
}

/// The driving on one class.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct ClassSeconds {
    /// The seconds that its labelled frames cover.
    pub labelled: f64,
    /// The other seconds of driving that were given this class.
    pub inferred: f64,
}

/// One frame in the space where labels spread.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct MapPoint {
    /// Where and when it lies.
    pub moment: Moment,
    /// Its coordinates.
    pub point: Vec<f32>,
    /// The class that it was given.
    pub class: usize,
    /// Whether that came from the user.
    pub labelled: bool,
}

impl TrainingSet<'_> {
    fn map(&self, projection: Option<&Projection>, probabilities: &Table) -> Result<Vec<MapPoint>, Error> {
        let chosen = evenly_spaced(self.labelled.len(), MAP_POINTS / 5).map(|given| self.labelled[given].row);
        let mut rows: Vec<usize> =
            evenly_spaced(self.moving.height(), MAP_POINTS - chosen.len()).chain(chosen).collect();
        rows.sort_unstable();
        rows.dedup();
        let features = self.moving.select(rows.iter().copied());
        let points = projection.map(|own| own.apply(&features)).transpose()?.unwrap_or(features);
        let point = |(row, point): (usize, &[f32])| MapPoint {
            moment: self.info(row).moment(),
            point: point.to_vec(),
            class: argmax(probabilities.row(row)),
            labelled: self.labelled.binary_search_by_key(&row, |given| given.row).is_ok(),
        };
        Ok(rows.into_iter().zip(points.rows()).map(point).collect())
    }

    fn settings(&self) -> Vec<(&'static str, String)> {
        let framing = self.inputs.framing;
        let channels: Vec<&str> = self.inputs.features.channels.iter().map(|channel| &*channel.name).collect();
        let counts = (self.infos.len(), self.moving.frames.len(), self.labelled.len());
        vec![
            ("Channels", channels.join(", ")),
            ("Sample rate", format!("{:.1} Hz", framing.rate())),
            ("Frame", format!("{:.2} s, one every {:.2} s", framing.length_seconds(), framing.hop_seconds())),
            ("Frames", format!("{}, of which {} moving and {} labelled", counts.0, counts.1, counts.2)),
            ("Features", self.moving.width().to_string()),
            (
                "Parked below",
                match self.stop.speed > 0.0 {
                    true => format!("a speed of {:.3}", self.stop.speed),
                    false => format!("{:.3} m/s² of shake", self.stop.shake),
                },
            ),
        ]
    }
}

impl TerrainParams {
    /// Labels every frame of the drives, and fits a model for the robot.
    ///
    /// The same seed gives the same result on any number of threads.
    pub fn fit(&self, drives: &[Drive], labels: &Labels) -> Result<TerrainFit, Error> {
        self.fit_with_progress(drives, labels, &())
    }

    /// As [`fit`](Self::fit), telling `progress` how it goes, until that cancels it.
    pub fn fit_with_progress(
        &self,
        drives: &[Drive],
        labels: &Labels,
        progress: &dyn Progress,
    ) -> Result<TerrainFit, Error> {
        self.fit_without(drives, labels, &[], progress)
    }

    fn fit_without(
        &self,
        drives: &[Drive],
        labels: &Labels,
        left_out: &[usize],
        progress: &dyn Progress,
    ) -> Result<TerrainFit, Error> {
        let set = TrainingSet::new(drives, labels, left_out, self, progress)?;
        progress.step("Learning the drive", 0, 3)?;
        let Learned { stages, labelling, baseline, map, suspect_labels, settings } = match &self.method {
            Method::Adaptive => {
                let (slow, points) = SlowFeatures::new(&set.moving, self)?;
                let segments = slow.segments(&points, &set.labelled, set.classes.len(), self);
                drop(points);
                progress.step("Spreading the labels", 1, 3)?;
                let propagation =
                    Propagation::new(&set.moving, &slow, segments, &set.labelled, set.classes.len(), self, progress)?;
                let labelling = propagation.labelling(progress)?;
                if left_out.is_empty() && !labelling.strange_drives(&set).is_empty() {
                    return self.fit_without_strange_drives(set, labelling, labels, progress);
                }
                self.fit_adaptive(&set, labels, &slow, propagation, labelling, progress)?
            }
            Method::Paper(paper) => self.fit_paper(paper, &set, progress)?,
        };
        progress.step("Done", 3, 3)?;

        let is_unused = |label: &&Label| frame_labels::frames_of(label, &set.infos).is_empty();
        let unused_labels = labels.as_slice().iter().filter(is_unused).cloned().collect();
        let (timelines, (unreached, inferred_s)) = rayon::join(
            || labelling.timelines(&set),
            || (labelling.unreached_times(&set), labelling.inferred_seconds(&set)),
        );
        let (timelines, seconds) = (timelines?, set.labelled_s.iter().zip(inferred_s));
        let seconds = seconds.map(|(&labelled, inferred)| ClassSeconds { labelled, inferred }).collect();
        let slow_drives = (0..drives.len()).filter(|&drive| !set.inputs.can_read(&drives[drive])).collect();
        let settings = set.settings().into_iter().chain(settings).map(|(name, value)| (name.into(), value)).collect();

        let Stages { projection, svm, least_similarity, waveform, tracking, temperature, held_out } = stages;
        let TrainingSet { classes, mut provenance, inputs, stop, moving: MovingFrames { standardizer, .. }, .. } = set;
        let untested_classes = held_out.as_ref().err().cloned().unwrap_or_default();
        let (expected, held_out) = held_out.ok().unzip();
        provenance.expected = expected;
        let saved = Saved {
            classes,
            provenance,
            inputs,
            stop,
            standardizer,
            projection,
            svm,
            least_similarity,
            waveform,
            tracking,
            temperature,
            baseline,
        };
        let model = TerrainModel(saved.into());
        Ok(TerrainFit {
            model,
            timelines,
            seconds,
            unreached,
            held_out,
            untested_classes,
            slow_drives,
            unused_labels,
            suspect_labels,
            settings,
            map,
        })
    }

    /// A strange drive has already bent the scales and the metric, so training starts again as if it had not been given.
    fn fit_without_strange_drives(
        &self,
        set: TrainingSet<'_>,
        mut labelling: Labelling,
        labels: &Labels,
        progress: &dyn Progress,
    ) -> Result<TerrainFit, Error> {
        labelling.settle(&set);
        let (drives, strange) = (set.drives, labelling.strange_drives(&set));
        let (mut timelines, mut unreached) = (labelling.timelines(&set)?, labelling.unreached_times(&set));
        drop(set);
        let mut fit = self.fit_without(drives, labels, &strange, progress)?;
        strange.iter().for_each(|&drive| std::mem::swap(&mut fit.timelines[drive], &mut timelines[drive]));
        unreached.retain(|stretch| strange.binary_search(&stretch.drive).is_ok());
        fit.unreached.extend(unreached);
        fit.unreached.sort_by_key(|stretch| stretch.drive);
        Ok(fit)
    }

    fn fit_adaptive(
        &self,
        set: &TrainingSet<'_>,
        labels: &Labels,
        slow: &SlowFeatures,
        mut propagation: Propagation<'_>,
        mut labelling: Labelling,
        progress: &dyn Progress,
    ) -> Result<Learned, Error> {
        progress.step("Fitting the robot's model", 2, 3)?;
        // The robot learns from the first look. The second would make it surer of ground that no label names.
        let targets = labelling.targets(set, self);
        let (learner, baseline) = rayon::join(
            || Learner::new(set, &slow.projection, &targets, self, progress),
            || Some(Baseline::measure(set, &targets)),
        );
        drop(targets);
        let (learner, hop_s, dwell) = (learner?, set.inputs.framing.hop_seconds(), propagation.dwell());
        let finish_labelling = || -> Result<_, Error> {
            if !set.moving.is_mostly_labelled(set.labelled.len()) {
                labelling.probabilities =
                    propagation.look_again(set, &learner.metric, &labelling.probabilities, progress)?;
            }
            drop(propagation);
            labelling.settle(set);
            let map = set.map(Some(&slow.projection), &labelling.probabilities)?;
            Ok((map, suspects::find(set, labels, &slow.projection, &labelling)?))
        };
        let (described, stages) = rayon::join(finish_labelling, || learner.finish());
        let ((map, suspect_labels), stages) = (described?, stages?);

        let mut settings = vec![
            ("Ground lasts", format!("about {:.0} s, judging by the labels", f64::from(dwell.frames) * hop_s)),
            ("Mistaken labels", format!("about {:.0}%, judging by their neighbours", 100.0 * dwell.mistaken)),
            (
                "Robot's model",
                format!("{} landmarks in {} directions", stages.svm.landmarks().height(), stages.svm.dimensions()),
            ),
            ("Waveform", if stages.waveform.is_some() { "used, as it helps" } else { "not used" }.into()),
            ("Temperature", format!("{:.2}", stages.temperature.value())),
        ];
        if let Some(Tracking { filter, novelty, tempering, .. }) = &stages.tracking {
            settings.extend([
                ("Smoothing", format!("as for steady ground that lasts {:.0} s", filter.smoothing.dwell_s() * hop_s)),
                ("Unknown above", format!("{:.1} times the usual novelty score", novelty.limit / tempering.usual)),
            ]);
        }
        Ok(Learned { stages, labelling, baseline, map, suspect_labels, settings })
    }

    fn fit_paper(&self, paper: &PaperParams, set: &TrainingSet<'_>, progress: &dyn Progress) -> Result<Learned, Error> {
        let laplacian = paper.laplacian(&set.moving, progress)?;
        progress.step("Spreading the labels", 1, 3)?;
        let (svm, probabilities) = paper.fit(&set.moving, laplacian.as_ref(), &set.labelled, self.seed, progress)?;
        let (least_similarity, temperature) = (paper::LEAST_SIMILARITY, paper::temperature());
        Ok(Learned {
            stages: Stages {
                projection: None,
                svm,
                least_similarity,
                waveform: None,
                tracking: None,
                temperature,
                held_out: Err(Vec::new()),
            },
            map: set.map(None, &probabilities)?,
            suspect_labels: Vec::new(),
            labelling: Labelling::everywhere(probabilities),
            baseline: None,
            settings: vec![("Method", format!("{paper:?}"))],
        })
    }
}

/// What a method makes of the training set.
struct Learned {
    stages: Stages,
    labelling: Labelling,
    baseline: Option<Baseline>,
    map: Vec<MapPoint>,
    suspect_labels: Vec<SuspectLabel>,
    settings: Vec<(&'static str, String)>,
}
