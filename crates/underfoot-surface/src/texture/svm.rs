//! The Laplacian SVM over embedded photos.

use underfoot_graph::{Graph, Normalisation, Points, Sparse};
use underfoot_lapsvm::{Expansion, Kernel, LapSvm, LapSvmParams, Loss, Multiclass};

use super::neighbours::nearest;
use super::sample::{FOLDS, Sample};
use crate::Error;

const GRAPH_NEIGHBOURS: usize = 15;
/// Cross-validation only compares and calibrates, so a rough kernel serves.
const TRIAL_LANDMARKS: usize = 384;
/// Beyond this many rows, the kernel is not exact. That bounds the size of the model and the time for a photo.
const MOST_LANDMARKS: usize = 2048;
/// A view says less than a photo of its own.
const VIEW_WEIGHT: f64 = 0.1;

/// Embedded photos, then views, with their labels. If some photos have none, a graph joins the photos.
pub(super) struct Rows {
    values: Vec<f32>,
    dimensions: usize,
    labels: Vec<Option<usize>>,
    plain: usize,
    laplacian: Option<Sparse>,
}

impl Rows {
    pub(super) fn new(values: Vec<f32>, labels: Vec<Option<usize>>, plain: usize) -> Result<Self, Error> {
        let dimensions = values.len() / labels.len();
        let mut laplacian = None;
        if labels.contains(&None) {
            let alike = nearest(Points::new(&values, dimensions)?.rows(0..plain), GRAPH_NEIGHBOURS)?;
            let edges = alike.into_iter().map(|(row, other, rank)| (row, other, 1.0 / (rank + 2) as f64));
            laplacian = Some(Graph::from_edges(labels.len(), edges)?.laplacian(Normalisation::Symmetric));
        }
        Ok(Self { values, dimensions, labels, plain, laplacian })
    }

    /// These rows with more photos, each given as its label and its embedding.
    pub(super) fn with_more(mut self, photos: impl Iterator<Item = (Option<usize>, Vec<f32>)>) -> Result<Self, Error> {
        let (labels, values): (Vec<_>, Vec<_>) = photos.unzip();
        let (end, plain) = (self.plain, self.plain + labels.len());
        self.values.splice(end * self.dimensions..end * self.dimensions, values.into_iter().flatten());
        self.labels.splice(end..end, labels);
        Self::new(self.values, self.labels, plain)
    }

    pub(super) fn fit(&self, gamma: f64) -> Result<LapSvm<usize>, Error> {
        let exact = self.labels.len() <= MOST_LANDMARKS;
        let params =
            params(gamma).expansion(if exact { Expansion::Exact } else { Expansion::Landmarks(MOST_LANDMARKS) });
        Ok(params.fit_weighted(self.points()?, &self.labels, &self.weights(), self.laplacian.as_ref())?.model)
    }

    /// A row of scores for each of [`Sample::scored`], from a fit in which its fold had no labels.
    pub(super) fn cross_validate(&self, sample: &Sample, gamma: f64) -> Result<Vec<f32>, Error> {
        let params = params(gamma).expansion(Expansion::Landmarks(TRIAL_LANDMARKS));
        let (problem, weights) = (params.prepare(self.points()?, self.laplacian.as_ref())?, self.weights());
        let mut scores = Vec::new();
        for fold in 0..FOLDS {
            let shown = sample.entries.iter().map(|entry| entry.class.filter(|_| entry.fold != Some(fold)));
            scores.push(problem.fit_weighted(&params, &shown.collect::<Vec<_>>(), &weights)?.scores);
        }
        let hidden = sample.scored().filter_map(|(at, _)| Some((at, sample.entries[at].fold?)));
        Ok(hidden.flat_map(|(at, fold)| &scores[fold][at * sample.classes..][..sample.classes]).copied().collect())
    }

    fn points(&self) -> Result<Points<'_>, Error> {
        Ok(Points::new(&self.values, self.dimensions)?)
    }

    fn weights(&self) -> Vec<f64> {
        (0..self.labels.len()).map(|row| if row < self.plain { 1.0 } else { VIEW_WEIGHT }).collect()
    }
}

/// On these features, squared error against the rest makes fewer mistakes than the squared hinge or pairs of classes.
fn params(gamma: f64) -> LapSvmParams {
    let params =
        LapSvmParams::new(Kernel::Rbf { gamma }).loss(Loss::LeastSquares).multiclass(Multiclass::OneVersusRest);
    params.gamma_k(0.03).gamma_m(2.0).tolerance(1e-3)
}
