//! Labelling the unlabelled photos, with more care for each than the robot can afford.
//!
//! The network looks at each photo in several ways, whose mistakes differ. A Laplacian SVM spreads the labels over the
//! neighbour graph of those looks together. The classifier then learns its answers, from one look.

use underfoot_core::best_class;
use underfoot_graph::{Graph, Normalisation, Points};

use super::embedding::{Embedding, reduce};
use super::neighbours::nearest;
use super::sample::{FOLDS, Sample};
use super::svm::{self, Targets};
use crate::input::View;
use crate::parallel::Observation;
use crate::statistics::Taps;
use crate::{Error, Framing, Region};

const GRAPH_NEIGHBOURS: usize = 15;
const GAMMA_M: f64 = 2.0;
/// How much a guessed label counts beside a given one.
const GUESS_WEIGHT: f64 = 0.1;

/// One way to show photos to the network.
#[derive(Clone, Copy)]
pub(super) struct Look {
    pub(super) side: usize,
    pub(super) framing: Framing,
    pub(super) view: View,
}

impl Look {
    fn plain(side: usize, framing: Framing) -> Self {
        Self { side, framing, view: View::PLAIN }
    }

    /// At several scales, from another heading, and with faint texture brought out.
    pub(super) fn all(framing: Framing) -> [Self; 6] {
        let all_of_it = if framing == Framing::CentreSquare { Framing::Region(Region::WHOLE) } else { framing };
        [
            Self::plain(128, framing),
            Self::plain(224, framing),
            Self::plain(96, all_of_it),
            Self { side: 128, framing, view: View::PLAIN.unscaled() },
            Self { side: 128, framing, view: View::PLAIN.equalised() },
            Self { side: 96, framing: all_of_it, view: View::PLAIN.equalised().transposed() },
        ]
    }
}

/// What the classifier is to learn: with each fold's labels hidden in turn, and with all of them.
pub(super) struct Lessons {
    pub(super) folds: Vec<Targets>,
    pub(super) all: Targets,
}

impl Lessons {
    /// The given labels alone.
    pub(super) fn given(sample: &Sample) -> Self {
        let folds = (0..FOLDS).map(|fold| Targets::given(sample, Some(fold))).collect();
        Self { folds, all: Targets::given(sample, None) }
    }

    /// The given labels, and a guess for each unlabelled photo. `looks` yields the network's outputs for the sample's
    /// photos under each look.
    pub(super) fn with_guesses(
        sample: &Sample,
        taps: &Taps,
        looks: impl Iterator<Item = Result<Vec<Observation>, Error>>,
    ) -> Result<Self, Error> {
        let mut joined = vec![Vec::new(); sample.plain];
        for outputs in looks {
            let (_, embedded) = Embedding::fit(sample, &outputs?, taps.means(0..taps.len()))?;
            let rows = embedded.chunks_exact(embedded.len() / sample.plain);
            joined.iter_mut().zip(rows).for_each(|(joined, row)| joined.extend_from_slice(row));
        }
        let (_, values) = reduce(sample, Points::new(&joined.concat(), joined[0].len())?)?;
        let points = Points::new(&values, values.len() / sample.plain)?;
        let alike = nearest(points, GRAPH_NEIGHBOURS)?.into_iter();
        let edges = alike.map(|(row, other, rank)| (row, other, 1.0 / (rank + 2) as f64));
        let laplacian = Graph::from_edges(sample.plain, edges)?.laplacian(Normalisation::Symmetric);

        let (params, mut lessons) = (svm::params(svm::GAMMAS[0]).gamma_m(GAMMA_M), Self::given(sample));
        let problem = params.prepare(points, Some(&laplacian))?;
        for targets in lessons.folds.iter_mut().chain([&mut lessons.all]) {
            let scores = problem.fit(&params, &targets.labels[..sample.plain])?.scores;
            for (row, scores) in scores.chunks_exact(sample.classes).enumerate() {
                if sample.entries[row].class.is_none() {
                    (targets.labels[row], targets.weights[row]) = (Some(best_class(scores)), GUESS_WEIGHT);
                }
            }
        }
        Ok(lessons)
    }
}
