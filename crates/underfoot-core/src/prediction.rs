use std::fmt;

use crate::Classes;

/// On unfamiliar ground most of the belief goes to "none of these classes". This share is left for the classes.
const UNKNOWN_SHARE: f32 = 0.25;

/// Whether a classifier's answer describes the ground now.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum State {
    /// The input is like the training data.
    Ok,
    /// The robot is parked, and the last answer is held.
    Stationary,
    /// The input is unlike the training data.
    Unknown,
}

impl State {
    /// `ok`, `stationary` or `unknown`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Stationary => "stationary",
            Self::Unknown => "unknown",
        }
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The best class, and how sure it is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Estimate<'a> {
    /// The most probable class.
    pub class: usize,
    /// Its name.
    pub label: &'a str,
    /// The chance that it is right: its probability, or a quarter of that when the state is unknown.
    pub confidence: f32,
    /// Each class's probability, given that the ground is one of the classes. They sum to one.
    pub probabilities: &'a [f32],
}

/// A classifier's answer. The class sits inside its state, so that it cannot be read without meeting the state.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Prediction<'a> {
    /// The input is like the training data.
    Ok(Estimate<'a>),
    /// The robot is parked: this is the answer from when it last moved.
    Stationary(Estimate<'a>),
    /// The input is unlike the training data: this is only the nearest class.
    Unknown(Estimate<'a>),
}

impl<'a> Prediction<'a> {
    /// The answer that these probabilities give.
    ///
    /// # Panics
    /// Unless there is one probability a class.
    pub fn new(classes: &'a Classes, probabilities: &'a [f32], state: State) -> Self {
        assert_eq!(probabilities.len(), classes.len(), "one probability a class");
        let class = best_class(probabilities);
        let confidence = probabilities[class];
        let estimate = Estimate { class, label: &classes.names()[class], confidence, probabilities };
        match state {
            State::Ok => Self::Ok(estimate),
            State::Stationary => Self::Stationary(estimate),
            State::Unknown => Self::Unknown(Estimate { confidence: confidence * UNKNOWN_SHARE, ..estimate }),
        }
    }

    /// The state and the estimate side by side, as for a row of a table.
    pub fn parts(self) -> (State, Estimate<'a>) {
        match self {
            Self::Ok(estimate) => (State::Ok, estimate),
            Self::Stationary(estimate) => (State::Stationary, estimate),
            Self::Unknown(estimate) => (State::Unknown, estimate),
        }
    }
}

/// The index of the largest score. Ties go to the lower index.
pub fn best_class(scores: &[f32]) -> usize {
    (1..scores.len()).fold(0, |best, class| if scores[class] > scores[best] { class } else { best })
}

/// A list of predictions that owns its data.
#[derive(Debug, Clone, PartialEq)]
pub struct Predictions {
    classes: Classes,
    probabilities: Vec<f32>,
    states: Vec<State>,
}

impl Predictions {
    /// An empty list.
    pub fn new(classes: Classes) -> Self {
        Self { classes, probabilities: Vec::new(), states: Vec::new() }
    }

    /// Appends one prediction.
    ///
    /// # Panics
    /// Unless there is one probability a class.
    pub fn push(&mut self, probabilities: &[f32], state: State) {
        assert_eq!(probabilities.len(), self.classes.len(), "one probability a class");
        self.probabilities.extend_from_slice(probabilities);
        self.states.push(state);
    }

    /// The classes that the predictions choose from.
    pub fn classes(&self) -> &Classes {
        &self.classes
    }

    /// How many predictions there are.
    pub fn len(&self) -> usize {
        self.states.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.states.is_empty()
    }

    /// The prediction at `index`.
    pub fn get(&self, index: usize) -> Option<Prediction<'_>> {
        let probabilities = self.probabilities.chunks_exact(self.classes.len()).nth(index)?;
        Some(Prediction::new(&self.classes, probabilities, self.states[index]))
    }

    /// The predictions in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Prediction<'_>> {
        let rows = self.probabilities.chunks_exact(self.classes.len()).zip(&self.states);
        rows.map(|(probabilities, &state)| Prediction::new(&self.classes, probabilities, state))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unknown_keeps_the_best_class_at_low_confidence() {
        let mut list = Predictions::new(Classes::new(["a", "b"]).unwrap());
        list.push(&[0.0, 1.0], State::Unknown);
        list.push(&[0.5, 0.5], State::Ok);
        let rows: Vec<_> = list.iter().map(Prediction::parts).map(|(s, e)| (s, e.label, e.confidence)).collect();
        assert_eq!(rows, [(State::Unknown, "b", 0.25), (State::Ok, "a", 0.5)]);
        assert_eq!((list.get(1), list.get(2)), (list.iter().nth(1), None));
    }
}
