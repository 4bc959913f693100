use std::ops::Range;

use underfoot_core::Progress;
use underfoot_dense::Table;
use underfoot_vibration::Extractor;

use super::perturb::Perturber;
use crate::ranges::{evenly_spaced, range_of, split_where};
use crate::training_set::TrainingSet;
use crate::tuning::online::*;
use crate::{Error, TerrainParams};

/// Rows that the robot's model is fitted to. They come in short unbroken pieces, so a filter can run along them.
pub(super) struct Examples {
    /// Rows of the moving frames, in order.
    pub rows: Vec<usize>,
    /// The user's classes, and perhaps one more for the ground that no label reaches.
    pub classes: Vec<usize>,
    pub class_count: usize,
    /// Which stretch of one class, with no gap, each lies in.
    pub stretches: Vec<usize>,
    /// The standardised features of each, and of a copy that another sensor might have recorded.
    pub features: Table,
    pub copies: Table,
}

/// The examples for the final fit, and the fewer of them that settings are tried on.
pub(super) struct Selection {
    pub all: Examples,
    pub trial: Vec<usize>,
}

impl Selection {
    /// `targets` holds the class to learn from each row, if any.
    pub(super) fn new(
        set: &TrainingSet<'_>,
        targets: &[Option<usize>],
        params: &TerrainParams,
        progress: &dyn Progress,
    ) -> Result<Self, Error> {
        let (count, stretches) = (targets.len(), stretches(set, targets));
        let piece_rows = (count / PIECES).clamp(PIECE_ROWS[0], PIECE_ROWS[1]);
        let mut pieces = vec![Vec::new(); targets.iter().flatten().max().map_or(0, |last| last + 1)];
        for stretch in &stretches {
            let Some(class) = targets[stretch.start] else { continue };
            pieces[class].extend(stretch.clone().step_by(piece_rows).map(|at| at..stretch.end.min(at + piece_rows)));
        }
        let budget = (count / 2).max(set.labelled.len().min(2 * FEWEST_ROWS)).clamp(FEWEST_ROWS, MOST_ROWS);
        let rows = thin(&mut pieces, budget, set);
        let trial_rows = thin(&mut pieces, TRIAL_ROWS, set);
        let trial: Vec<usize> = trial_rows.iter().filter_map(|row| rows.binary_search(row).ok()).collect();

        let (tools, length) = ((Perturber::new(set, params), set.inputs.extractor()?), set.inputs.framing.length());
        let copy = |(perturber, extractor): &mut (Perturber, Extractor), row: usize, clean: &[f32], out: &mut [f32]| {
            let features = set.moving.row(row);
            // A copy of readings near the largest may be no reading.
            match extractor.extract(perturber.copy(row, clean).chunks_exact(length), out) {
                Ok(()) => set.moving.standardizer.apply(out)?,
                Err(_) => out.copy_from_slice(&features),
            }
            // A feature that hardly varies in the drives must not let the copies swamp the rest.
            out.iter_mut()
                .zip(features)
                .for_each(|(own, clean)| *own = own.clamp(clean - MOST_SHIFT, clean + MOST_SHIFT));
            Ok(())
        };
        let (copies, features) = rayon::join(
            || set.replay(&rows, set.moving.width(), &tools, progress, copy),
            || set.moving.select(rows.iter().copied()),
        );

        let classes = rows.iter().filter_map(|&row| targets[row]).collect();
        let stretches = rows.iter().map(|&row| range_of(&stretches, row)).collect();
        Ok(Self {
            all: Examples { rows, classes, class_count: pieces.len(), stretches, features, copies: copies? },
            trial,
        })
    }
}

fn stretches(set: &TrainingSet<'_>, targets: &[Option<usize>]) -> Vec<Range<usize>> {
    split_where(targets.len(), |row| targets[row] != targets[row - 1] || set.moving.starts_run(row))
}

/// Keeps about `budget` rows of each class's pieces, the labelled ones first, and gives those rows in order.
fn thin(pieces: &mut [Vec<Range<usize>>], budget: usize, set: &TrainingSet<'_>) -> Vec<usize> {
    let size = |pieces: &[Range<usize>]| pieces.iter().map(ExactSizeIterator::len).sum::<usize>();
    let (mut rows, classes) = (Vec::new(), pieces.len());
    // Small classes go first, and what they leave of their share goes to the larger ones.
    let mut pieces: Vec<_> = pieces.iter_mut().collect();
    pieces.sort_by_key(|own| size(own));
    for (done, own) in pieces.into_iter().enumerate() {
        let share = budget.saturating_sub(rows.len()) / (classes - done);
        let wanted = (own.len() * share / size(own).max(1)).max(FEWEST_PIECES);
        let (labelled, inferred): (Vec<_>, Vec<_>) =
            own.drain(..).partition(|piece| !set.labels_in(piece.clone()).is_empty());
        for kind in [labelled, inferred] {
            own.extend(evenly_spaced(kind.len(), wanted - own.len()).map(|piece| kind[piece].clone()));
        }
        own.sort_by_key(|piece| piece.start);
        rows.extend(own.iter().cloned().flatten());
    }
    rows.sort_unstable();
    rows
}

impl Examples {
    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn select(&self, examples: &[usize]) -> Self {
        let pick = |values: &[usize]| examples.iter().map(|&example| values[example]).collect();
        Self {
            rows: pick(&self.rows),
            classes: pick(&self.classes),
            class_count: self.class_count,
            stretches: pick(&self.stretches),
            features: self.features.select(examples),
            copies: self.copies.select(examples),
        }
    }

    /// The ranges of examples that share a stretch.
    pub(super) fn by_stretch(&self) -> Vec<Range<usize>> {
        split_where(self.len(), |example| self.stretches[example] != self.stretches[example - 1])
    }

    /// The examples of each class.
    pub(super) fn members(&self) -> Vec<Vec<usize>> {
        let mut members = vec![Vec::new(); self.class_count];
        self.classes.iter().enumerate().for_each(|(example, &class)| members[class].push(example));
        members
    }

    /// Weights that make every class count equally, since the time spent on it here says nothing of tomorrow.
    pub(super) fn weights(&self) -> Vec<f64> {
        let (members, even) = (self.members(), self.len() as f64 / self.class_count as f64);
        self.classes.iter().map(|&class| (even / members[class].len() as f64).min(MOST_CLASS_WEIGHT)).collect()
    }

    /// About `count` examples, shared equally between the classes.
    pub(super) fn spread(&self, count: usize) -> Vec<usize> {
        let share = count.div_ceil(self.class_count);
        self.members().iter().flat_map(|own| evenly_spaced(own.len(), share).map(|member| own[member])).collect()
    }
}
