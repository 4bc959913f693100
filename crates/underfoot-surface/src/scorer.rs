//! The one chain of prediction: network, head, test for unknown photos, and calibration.

use std::sync::Arc;

use underfoot_core::{Prediction, State};
use underfoot_dense::vector::{add_scaled, all_finite, argmax};
use underfoot_nn::Plan;

use crate::Error;
use crate::input::Parts;
use crate::saved::{Head, Saved};

/// A model with the memory that it runs in.
pub(crate) struct Scorer {
    pub(crate) model: Arc<Saved>,
    plan: Arc<Plan>,
    network: underfoot_nn::Scratch,
    /// For the SVM and its judge.
    svms: [Option<underfoot_lapsvm::Scratch<f32>>; 2],
    features: Vec<f32>,
    /// The last input's embedding. A fine-tuned model has none.
    pub(crate) embedded: Vec<f32>,
    /// Its score for each class.
    pub(crate) scores: Vec<f32>,
}

impl Scorer {
    pub(crate) fn new(model: Arc<Saved>, plan: Arc<Plan>, threads: usize) -> Self {
        let network = plan.scratch_for_threads(threads);
        Self {
            model,
            plan,
            network,
            svms: [None, None],
            features: Vec::new(),
            embedded: Vec::new(),
            scores: Vec::new(),
        }
    }

    /// Finds the scores of a prepared photo, and returns its state.
    pub(crate) fn score(&mut self, input: &[f32]) -> Result<State, Error> {
        let output = self.plan.run(input, &mut self.network)?;
        let mut is_familiar = self.model.unknown.is_familiar(input, output, &mut self.features)?;
        match &self.model.head {
            Head::Logits(columns) => {
                self.scores.clear();
                self.scores.extend(columns.of(output));
            }
            Head::Texture(head) => {
                head.embedding.embed(output, &mut self.features, &mut self.embedded)?;
                for ((svm, offsets, least_score), scratch) in head.svms().zip(&mut self.svms) {
                    self.scores.clear();
                    self.scores
                        .extend(svm.predict_one(&self.embedded, scratch.get_or_insert_with(|| svm.scratch()))?.scores);
                    add_scaled(&mut self.scores, 1.0, offsets);
                    is_familiar &= least_score.is_none_or(|least| self.scores.iter().any(|&score| score >= least));
                }
            }
        }
        Ok(if is_familiar { State::Ok } else { State::Unknown })
    }

    /// Turns the scores into probabilities.
    pub(crate) fn calibrate(&mut self) -> Result<&[f32], Error> {
        self.model.temperature.apply(&mut self.scores);
        if all_finite(&self.scores) { Ok(&self.scores) } else { Err(Error::Diverged) }
    }

    pub(crate) fn predict(&mut self, mut parts: Parts<'_>) -> Result<Prediction<'_>, Error> {
        let mut at_ends = [None; 2];
        let ends = self.model.unknown.mixed.as_ref().and_then(|test| parts.ends(test.most_elongation));
        for (class, end) in at_ends.iter_mut().zip(ends.into_iter().flatten()) {
            self.score(parts.prepare(end))?;
            *class = Some(argmax(&self.scores));
        }
        let mut state = self.score(parts.whole())?;
        if at_ends.into_iter().flatten().any(|class| class != argmax(&self.scores)) {
            state = State::Unknown;
        }
        self.calibrate()?;
        Ok(Prediction::new(&self.model.classes, &self.scores, state)?)
    }
}
