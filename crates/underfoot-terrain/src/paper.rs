use underfoot_core::softmax;
use underfoot_graph::{Graph, Neighbours, Normalisation, Sparse, Weighting};
use underfoot_lapsvm::{Kernel, LapSvm, LapSvmParams};
use underfoot_vibration::{Channel, FeatureSet};

use crate::Error;
use crate::frames::Track;
use crate::marks::Mark;
use crate::rows::Rows;

/// Which of the paper's features to use.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum PaperFeatures {
    /// The ten time-domain features.
    Time,
    /// Every second FFT magnitude.
    #[default]
    Frequency,
}

impl PaperFeatures {
    pub(crate) fn of(self, channel: &str) -> FeatureSet {
        let set = FeatureSet::new([Channel::new(channel)]);
        match self {
            Self::Time => set.with_paper_time([0]),
            Self::Frequency => set.with_paper_spectrum([0]),
        }
    }
}

/// The settings of Shi et al., "Laplacian Support Vector Machine for Vibration-Based Robotic Terrain Classification".
///
/// The defaults are row 4 of its Table 2. The features are standardised, and the Laplacian is the symmetric
/// normalised one.
#[derive(Debug, Clone, PartialEq)]
pub struct PaperParams {
    /// The features; the spectrum by default.
    pub features: PaperFeatures,
    /// Neighbours in feature space; 6 by default.
    pub k1: usize,
    /// The width of their heat kernel. The default, `None`, tunes it to each frame.
    pub t1: Option<f64>,
    /// Neighbours in time, half on each side and rounded down; 11 by default.
    pub k2: usize,
    /// The width of their heat kernel; 0.5 by default.
    pub t2: f64,
    /// The share of feature space in the graph; 0.1 by default. 1 gives the traditional LapSVM.
    pub mu: f64,
    /// The merged weights are raised to this power, the nonlinearity of eq. 21; 1 by default.
    pub weight_power: f64,
    /// The kernel is `exp(-kernel_scale d² / features)`; 1 by default. The paper does not state its kernel.
    pub kernel_scale: f64,
    /// The weight of the kernel norm; 1e-6 by default.
    pub gamma_k: f64,
    /// The weight of smoothness over the graph; 1 by default. 0 gives the plain SVM.
    pub gamma_m: f64,
}

impl Default for PaperParams {
    fn default() -> Self {
        let features = PaperFeatures::default();
        Self {
            features,
            k1: 6,
            t1: None,
            k2: 11,
            t2: 0.5,
            mu: 0.1,
            weight_power: 1.0,
            kernel_scale: 1.0,
            gamma_k: 1e-6,
            gamma_m: 1.0,
        }
    }
}

impl PaperParams {
    pub(crate) fn laplacian(&self, track: &Track) -> Result<Option<Sparse>, Error> {
        if self.gamma_m == 0.0 {
            return Ok(None);
        }
        let neighbours = Neighbours::find(track.features.points()?, self.k1.min(track.features.len() - 1))?;
        let alike =
            Graph::from_neighbours(&neighbours, self.t1.map_or(Weighting::SelfTuning, |t| Weighting::Heat { t }))?;
        // A stop leaves the ground as it was, so the frames on its two sides are neighbours.
        let lengths: Vec<usize> = track.runs.iter().map(ExactSizeIterator::len).collect();
        let in_time = Graph::temporal(&lengths, self.k2 / 2, self.t2)?;
        let merged = alike.merge(&in_time, self.mu, |weight| weight.powf(self.weight_power))?;
        Ok(Some(merged.laplacian(Normalisation::Symmetric)))
    }

    /// The classifier, and its probabilities for each row of the track.
    pub(crate) fn fit(
        &self,
        track: &Track,
        laplacian: Option<&Sparse>,
        marks: &[Mark],
        seed: u64,
    ) -> Result<(LapSvm<usize>, Rows), Error> {
        let x = &track.features;
        let (mut labels, mut weights) = (vec![None; x.len()], vec![0.0; x.len()]);
        marks.iter().for_each(|mark| (labels[mark.row], weights[mark.row]) = (Some(mark.class), mark.weight.into()));
        let fit = LapSvmParams::new(Kernel::Rbf { gamma: self.kernel_scale / x.width as f64 })
            .gamma_k(self.gamma_k)
            .gamma_m(self.gamma_m)
            .seed(seed)
            .fit_weighted(x.points()?, &labels, &weights, laplacian)?;
        let mut probabilities = Rows { width: fit.model.classes().len(), values: fit.scores };
        probabilities.iter_mut().for_each(to_probabilities);
        Ok((fit.model, probabilities))
    }
}

/// The paper has no probabilities. These rank as its scores do, and are not calibrated.
pub(crate) fn to_probabilities(scores: &mut [f32]) {
    scores.iter_mut().for_each(|score| *score *= 2.0);
    softmax(scores);
}
