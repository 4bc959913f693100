//! The SVM over embedded photos.

use underfoot_graph::Points;
use underfoot_lapsvm::{Expansion, Kernel, LapSvm, LapSvmParams, Loss, Multiclass};

use super::sample::Sample;
use crate::Error;

/// The RBF's `gamma` on unit vectors: the usual one, then a narrower rival.
pub(super) const GAMMAS: [f64; 2] = [0.5, 1.5];
/// Beyond this many rows, the kernel is not exact. That bounds the size of the model and the time for a photo.
const MOST_LANDMARKS: usize = 2048;
/// How much a varied view counts beside a photo.
const VIEW_WEIGHT: f64 = 0.1;

/// On these features, squared error against the rest makes fewer mistakes than the squared hinge or pairs of classes.
pub(super) fn params(gamma: f64) -> LapSvmParams {
    let params = LapSvmParams::new(Kernel::Rbf { gamma }).gamma_k(0.03).tolerance(1e-3);
    params.loss(Loss::LeastSquares).multiclass(Multiclass::OneVersusRest)
}

/// A label and its weight for each row.
pub(super) struct Targets {
    pub(super) labels: Vec<Option<usize>>,
    pub(super) weights: Vec<f64>,
}

impl Targets {
    /// The sample's own labels, but for those of the `hidden` fold.
    pub(super) fn given(sample: &Sample, hidden: Option<usize>) -> Self {
        let shown = sample.entries.iter().map(|entry| entry.class.filter(|_| hidden.is_none() || entry.fold != hidden));
        let weights = (0..sample.entries.len()).map(|row| if row < sample.plain { 1.0 } else { VIEW_WEIGHT });
        Self { labels: shown.collect(), weights: weights.collect() }
    }

    /// `embedded` holds a row for each target.
    pub(super) fn fit(&self, embedded: &[f32], gamma: f64) -> Result<LapSvm<usize>, Error> {
        let rows = self.labels.len();
        let expansion = if rows <= MOST_LANDMARKS { Expansion::Exact } else { Expansion::Landmarks(MOST_LANDMARKS) };
        let points = Points::new(embedded, embedded.len() / rows)?;
        Ok(params(gamma).expansion(expansion).fit_weighted(points, &self.labels, &self.weights, None)?.model)
    }
}

/// A row of scores for each of [`Sample::scored`], from the fit in which its fold had no labels. These fits only
/// compare and calibrate, so the solver's default of a few hundred landmarks serves.
pub(super) fn cross_validate(
    sample: &Sample,
    embedded: &[f32],
    folds: &[Targets],
    gamma: f64,
) -> Result<Vec<f32>, Error> {
    let params = params(gamma);
    let problem = params.prepare(Points::new(embedded, embedded.len() / sample.entries.len())?, None)?;
    let fits = folds.iter().map(|fold| Ok(problem.fit_weighted(&params, &fold.labels, &fold.weights)?.scores));
    let scores = fits.collect::<Result<Vec<_>, Error>>()?;
    let hidden = sample.scored().filter_map(|(at, _)| Some((at, sample.entries[at].fold?)));
    Ok(hidden.flat_map(|(at, fold)| &scores[fold][at * sample.classes..][..sample.classes]).copied().collect())
}
