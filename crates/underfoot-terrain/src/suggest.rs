//! Chooses the moments to label.

mod clusters;
mod coverage;
mod picks;

use underfoot_core::{Classes, Drive, Label, Labels, LabelsError, Moment};
use underfoot_dense::vector::argmax;

use self::picks::Picks;
use crate::frame_labels::{self, FrameLabel};
use crate::frames::{FrameSet, MovingFrames};
use crate::propagate::{Propagation, SlowFeatures};
use crate::{Error, TerrainParams, stops};

/// How the moments to label are chosen.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Strategy {
    /// The moments most like the parts of the drive that no label is like yet, the most useful first.
    #[default]
    Coverage,
    /// LS2 of Shi et al.: one frame at random from each of as many k-means clusters.
    Clusters,
    /// Frames at random.
    Random,
}

impl TerrainParams {
    /// The most moments that can be asked for at once.
    pub const MAX_SUGGESTIONS: usize = 2000;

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
        if count > Self::MAX_SUGGESTIONS {
            return Err(Error::TooManySuggestions { count, limit: Self::MAX_SUGGESTIONS });
        }
        let mut frames = FrameSet::new(drives, &Labels::default(), &[], self, &())?;
        labels.check(drives)?;
        let stop = stops::guess(&frames.infos);
        let moving = frames.take_moving(stop)?;
        let mut picks =
            Picks::new(moving.frames.iter().map(|&frame| frames.infos[frame].moment()).collect(), labels, count);
        let mut rng = fastrand::Rng::with_seed(self.seed);
        match strategy {
            Strategy::Coverage => {
                // Two spare names let the labels of under two classes be placed too.
                let names = labels.as_slice().iter().map(|label| &*label.class).chain(["", "\0"]);
                let classes = Classes::new(names).map_err(LabelsError::from)?;
                let labelled = frame_labels::label_frames(labels, &classes, &frames.infos);
                self.cover(&moving, frame_labels::onto_moving(&labelled, &moving, &frames.infos, stop), &mut picks)?;
            }
            Strategy::Clusters => clusters::pick(&moving, &mut picks, &mut rng)?,
            Strategy::Random => {}
        }
        let mut rest: Vec<usize> = (0..moving.frames.len()).collect();
        rng.shuffle(&mut rest);
        rest.into_iter().for_each(|row| _ = picks.take(row));
        Ok(picks.taken)
    }

    /// LS1 of Shi et al.: `per_class` frames of each class, drawn at random from under `truth`.
    /// It needs the true classes, so it serves experiments only.
    pub fn sample_labels(&self, drives: &[Drive], truth: &Labels, per_class: usize) -> Result<Labels, Error> {
        truth.check(drives)?;
        let (classes, infos) = (truth.classes()?, self.frames(drives)?.infos);
        let mut labelled = frame_labels::label_frames(truth, &classes, &infos);
        fastrand::Rng::with_seed(self.seed).shuffle(&mut labelled);
        labelled.sort_by_key(|given| given.class);
        let label = |given: &FrameLabel| {
            let info = &infos[given.row];
            let middle = f64::midpoint(info.span.start, info.span.end);
            Label::moment(middle, &classes.names()[given.class]).on_drive(info.drive)
        };
        let drawn = labelled.chunk_by(|a, b| a.class == b.class).flat_map(|class| class.iter().take(per_class));
        Ok(Labels::new(drawn.map(label), drives)?)
    }

    fn cover(&self, moving: &MovingFrames, mut labelled: Vec<FrameLabel>, picks: &mut Picks) -> Result<(), Error> {
        let mut classes: Vec<usize> = labelled.iter().map(|given| given.class).collect();
        classes.sort_unstable();
        classes.dedup();
        labelled.iter_mut().for_each(|given| given.class = classes.partition_point(|&class| class < given.class));

        let (slow, points) = SlowFeatures::new(moving, self)?;
        let uncertainties = match classes.len() {
            0 | 1 => vec![0.0; moving.height()],
            count => {
                let segments = slow.segments(&points, &labelled, count, self);
                let propagation = Propagation::new(moving, &slow, segments, &labelled, count, self, &())?;
                let probabilities = propagation.probabilities();
                probabilities.rows().map(|row| 1.0 - row[argmax(row)]).collect()
            }
        };
        coverage::pick(&slow, &points, &labelled, &uncertainties, picks);
        Ok(())
    }
}
