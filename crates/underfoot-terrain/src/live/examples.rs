use std::ops::Range;

use underfoot_core::best_class;

use crate::rows::{Rows, range_of, split, spread};
use crate::train::Lesson;
use crate::{Idea, TerrainParams};

/// Half of the rows are taken, as frames overlap, but more of a short or well labelled drive and fewer of a long one.
const FEWEST_ROWS: usize = 4000;
const MOST_ROWS: usize = 30_000;

/// The rows that the robot's model is fitted to. They come in short unbroken pieces, so a filter can run along them.
pub(super) struct Examples {
    /// Rows of the track, in order.
    pub rows: Vec<usize>,
    pub classes: Vec<usize>,
    /// The ranges of examples with one class and no gap.
    pub stretches: Vec<Range<usize>>,
    /// The examples of each class.
    pub members: Vec<Vec<usize>>,
}

impl Examples {
    pub(super) fn choose(lesson: &Lesson, probabilities: &Rows, params: &TerrainParams) -> Self {
        let (count, runs) = (probabilities.len(), &lesson.track.runs);
        let mut labels: Vec<Option<usize>> = match params.uses(Idea::PropagatedLabels) {
            true => probabilities.iter().map(|row| Some(best_class(row))).collect(),
            false => vec![None; count],
        };
        // Doubtful labels may all have been overruled, and every class needs an example.
        let mut is_present = vec![false; probabilities.width];
        labels.iter().flatten().for_each(|&class| is_present[class] = true);
        for mark in lesson.marks.iter().filter(|mark| mark.weight >= 1.0 || !is_present[mark.class]) {
            labels[mark.row] = Some(mark.class);
        }

        let piece_rows = (count / 1000).clamp(8, 64);
        let is_break = |a: usize, b: usize| labels[a] != labels[b] || range_of(runs, a) != range_of(runs, b);
        let mut pieces = vec![Vec::new(); probabilities.width];
        for piece in split(count, |row| row % piece_rows == 0 || is_break(row - 1, row)) {
            if let Some(class) = labels[piece.start] {
                pieces[class].push(piece);
            }
        }
        let budget = (count / 2).max(lesson.marks.len().min(2 * FEWEST_ROWS)).clamp(FEWEST_ROWS, MOST_ROWS);
        // Small classes go first, and what they leave of their share goes to the larger ones.
        let size = |pieces: &[Range<usize>]| pieces.iter().map(ExactSizeIterator::len).sum::<usize>();
        pieces.sort_by_key(|pieces| size(pieces));
        let mut rows = Vec::new();
        for (done, own) in pieces.iter().enumerate() {
            let share = budget.saturating_sub(rows.len()) / (pieces.len() - done);
            let wanted = (own.len() * share / size(own)).max(4);
            rows.extend(spread(own.len(), wanted).flat_map(|piece| own[piece].clone()));
        }
        rows.sort_unstable();

        let classes: Vec<usize> = rows.iter().filter_map(|&row| labels[row]).collect();
        let stretches = split(rows.len(), |example| is_break(rows[example - 1], rows[example]));
        let mut members = vec![Vec::new(); probabilities.width];
        classes.iter().enumerate().for_each(|(example, &class)| members[class].push(example));
        Self { rows, classes, stretches, members }
    }

    /// Weights that give every class the same say, since the time spent on it here says nothing of tomorrow.
    pub(super) fn weights(&self) -> Vec<f64> {
        let even = self.rows.len() as f64 / self.members.len() as f64;
        self.classes.iter().map(|&class| (even / self.members[class].len() as f64).min(10.0)).collect()
    }

    /// About `count` examples, shared equally between the classes.
    pub(super) fn landmarks(&self, count: usize) -> Vec<usize> {
        let share = count.div_ceil(self.members.len());
        self.members.iter().flat_map(|members| spread(members.len(), share).map(|member| members[member])).collect()
    }

    /// For each example, whether it is in the later half of its class.
    pub(super) fn halves(&self) -> Vec<bool> {
        let middles: Vec<usize> = self.members.iter().map(|members| members[members.len() / 2]).collect();
        self.classes.iter().enumerate().map(|(example, &class)| example >= middles[class]).collect()
    }
}
