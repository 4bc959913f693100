use underfoot_core::split::stratified_folds;
use underfoot_core::{Confusion, Drive, Labels, Progress};
use underfoot_dense::Table;
use underfoot_dense::vector::argmax;

use crate::frame_labels::FrameLabel;
use crate::propagate::{Propagation, SlowFeatures};
use crate::ranges::split_where;
use crate::training_set::TrainingSet;
use crate::{Error, Method, TerrainParams};

const FOLDS: usize = 5;
/// Labelled frames at most this far apart touch or overlap, and would give each other away.
const TOUCHING: usize = 2;

impl TerrainParams {
    /// Estimates how well [`fit`](Self::fit) labels these drives, by hiding a fifth of the labels at a time and counting
    /// the frames under them, at the first of its two looks. Ground that the drives do not cover is harder than this says.
    ///
    /// Labels of one class that touch are hidden together. A class with only one such stretch is never hidden, so its
    /// row of the matrix is empty.
    pub fn cross_validate(
        &self,
        drives: &[Drive],
        labels: &Labels,
        progress: &dyn Progress,
    ) -> Result<Confusion, Error> {
        let set = TrainingSet::new(drives, labels, &[], self, progress)?;
        let pairs = match &self.method {
            Method::Adaptive => {
                let ((slow, points), classes) = (SlowFeatures::new(&set.moving, self)?, set.classes.len());
                hold_out(&set, self.seed, |labelled| {
                    let segments = slow.segments(&points, labelled, classes, self);
                    Ok(Propagation::new(&set.moving, &slow, segments, labelled, classes, self, progress)?
                        .probabilities())
                })?
            }
            Method::Paper(paper) => {
                let laplacian = paper.laplacian(&set.moving, progress)?;
                hold_out(&set, self.seed, |labelled| {
                    Ok(paper.fit(&set.moving, laplacian.as_ref(), labelled, self.seed, progress)?.1)
                })?
            }
        };
        Ok(Confusion::new(set.classes, pairs)?)
    }
}

/// The true and the predicted class of each labelled frame that can be hidden.
fn hold_out(
    set: &TrainingSet<'_>,
    seed: u64,
    label: impl Fn(&[FrameLabel]) -> Result<Table, Error>,
) -> Result<Vec<(usize, usize)>, Error> {
    let labelled = &set.labelled;
    let drive = |given: FrameLabel| set.infos[set.moving.frames[given.row]].drive;
    let stretches = split_where(labelled.len(), |next| {
        let (a, b) = (labelled[next - 1], labelled[next]);
        a.class != b.class || b.row - a.row > TOUCHING || drive(a) != drive(b)
    });
    let classes: Vec<usize> = stretches.iter().map(|stretch| labelled[stretch.start].class).collect();
    let mut counts = vec![0; set.classes.len()];
    classes.iter().for_each(|&class| counts[class] += 1);
    let folds = stratified_folds(classes.iter().copied().zip(0..), FOLDS, seed);

    let mut pairs = Vec::new();
    for fold in 0..FOLDS {
        let (mut hidden, mut shown) = (Vec::<FrameLabel>::new(), Vec::new());
        for ((stretch, &class), &own_fold) in stretches.iter().zip(&classes).zip(&folds) {
            if own_fold == fold && counts[class] > 1 { &mut hidden } else { &mut shown }
                .extend(&labelled[stretch.clone()]);
        }
        if !hidden.is_empty() {
            let probabilities = label(&shown)?;
            pairs.extend(hidden.iter().map(|given| (given.class, argmax(probabilities.row(given.row)))));
        }
    }
    Ok(pairs)
}
