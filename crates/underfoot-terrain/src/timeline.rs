use std::ops::Range;

use underfoot_core::{Classes, Predictions, State};

use crate::Update;

/// A prediction for each frame of one drive, in order of time.
#[derive(Debug, Clone, PartialEq)]
pub struct Timeline {
    spans: Vec<Range<f64>>,
    predictions: Predictions,
}

impl Timeline {
    pub(crate) fn new(classes: Classes) -> Self {
        Self { spans: Vec::new(), predictions: Predictions::new(classes) }
    }

    pub(crate) fn push(&mut self, span: Range<f64>, probabilities: &[f32], state: State) {
        self.spans.push(span);
        self.predictions.push(probabilities, state);
    }

    /// The classes that the predictions choose from.
    pub fn classes(&self) -> &Classes {
        self.predictions.classes()
    }

    /// How many frames there are.
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    /// Whether there are no frames, as for a drive shorter than one.
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// The seconds that lie in at least one frame. Gaps, and samples off their rate, lie in none.
    pub fn covered_s(&self) -> f64 {
        let ends_before = [f64::MIN].into_iter().chain(self.spans.iter().map(|span| span.end));
        self.spans.iter().zip(ends_before).map(|(span, before)| span.end - span.start.max(before)).sum()
    }

    /// Each frame's times and prediction.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Update<'_>> {
        let frames = self.spans.iter().zip(self.predictions.iter());
        frames.map(|(span, prediction)| Update { start: span.start, end: span.end, prediction })
    }
}
