use underfoot_core::split::stratified_folds;
use underfoot_core::{Confusion, best_class};

use crate::frames::Frames;
use crate::marks::Mark;
use crate::propagate::Survey;
use crate::rows::{Rows, split};
use crate::train::Lesson;
use crate::{Drive, Error, Labels, Method, TerrainParams};

const FOLDS: usize = 5;
/// Labelled frames at most this far apart touch or overlap, and would give each other away.
const TOUCHING: usize = 2;

impl TerrainParams {
    /// Estimates how well [`fit`](Self::fit) labels these drives, by hiding a fifth of the labels at a time and counting
    /// the frames under them. Ground that the drives do not cover is harder than this says.
    ///
    /// Labels of one class that touch are hidden together. A class with only one such stretch is never hidden, so its
    /// row of the matrix is empty.
    pub fn evaluate(&self, drives: &[Drive], labels: &Labels) -> Result<Confusion, Error> {
        let lesson = Lesson::new(Frames::new(drives, self, &())?, labels)?;
        let pairs = match &self.method {
            Method::Adaptive => {
                let survey = Survey::new(&lesson.track, self)?;
                hold_out(&lesson, self.seed, |marks| survey.propagate(marks, lesson.classes.len(), self))?
            }
            Method::Paper(paper) => {
                let laplacian = paper.laplacian(&lesson.track)?;
                hold_out(&lesson, self.seed, |marks| {
                    Ok(paper.fit(&lesson.track, laplacian.as_ref(), marks, self.seed)?.1)
                })?
            }
        };
        Ok(Confusion::new(lesson.classes, pairs))
    }
}

/// The true and the predicted class of each mark that can be hidden.
fn hold_out(
    lesson: &Lesson,
    seed: u64,
    label: impl Fn(&[Mark]) -> Result<Rows, Error>,
) -> Result<Vec<(usize, usize)>, Error> {
    let marks = &lesson.marks;
    let drive = |mark: Mark| lesson.places[lesson.track.frames[mark.row]].drive;
    let stretches = split(marks.len(), |next| {
        let (a, b) = (marks[next - 1], marks[next]);
        a.class != b.class || b.row - a.row > TOUCHING || drive(a) != drive(b)
    });
    let classes: Vec<usize> = stretches.iter().map(|stretch| marks[stretch.start].class).collect();
    let mut counts = vec![0; lesson.classes.len()];
    classes.iter().for_each(|&class| counts[class] += 1);
    let folds = stratified_folds(classes.iter().copied().zip(0..), FOLDS, seed);

    let mut pairs = Vec::new();
    for fold in 0..FOLDS {
        let (mut hidden, mut shown) = (Vec::<Mark>::new(), Vec::new());
        for ((stretch, &class), &own_fold) in stretches.iter().zip(&classes).zip(&folds) {
            if own_fold == fold && counts[class] > 1 { &mut hidden } else { &mut shown }
                .extend(&marks[stretch.clone()]);
        }
        if !hidden.is_empty() {
            let probabilities = label(&shown)?;
            pairs.extend(hidden.iter().map(|mark| (mark.class, best_class(&probabilities[mark.row]))));
        }
    }
    Ok(pairs)
}
