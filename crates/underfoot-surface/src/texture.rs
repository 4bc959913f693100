//! The default classifier: a Laplacian SVM on texture statistics of a frozen backbone.

mod embedding;
mod neighbours;
mod sample;
mod selection;
mod svm;
mod teacher;

use std::str::FromStr;

use underfoot_core::{Predictions, Progress};
use underfoot_nn::{Backbone, Plan};

pub(crate) use self::embedding::Embedding;
#[cfg(feature = "onnx")]
pub(crate) use self::embedding::LEAST_LENGTH;
use self::sample::Sample;
use self::selection::Selection;
use self::teacher::{Lessons, Look};
use crate::input::{Survey, View};
use crate::model::{Head, Model};
use crate::novelty::Novelty;
use crate::parallel::Extractor;
use crate::statistics::Taps;
use crate::{Classifier, Error, Fit, Framing, HeldOut, Method, PhotoSet, Preparation, Weights};

/// How much time to spend on a photo, for how much accuracy.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Effort {
    /// An input of 96 px.
    Fast,
    /// An input of 128 px, or 96 px if most photos are no larger than 64 px.
    #[default]
    Balanced,
    /// The best of 224, 160 and 128 px by cross-validation, and five times as many varied views in training.
    Accurate,
}

impl Effort {
    /// The input sizes to try on photos with `resolution` pixels along their shorter side, the likeliest first.
    fn sides(self, resolution: f64) -> Vec<usize> {
        let sides: &[usize] = match self {
            Self::Fast => &[96],
            Self::Balanced if resolution <= 64.0 => &[96],
            Self::Balanced => &[128],
            Self::Accurate => &[224, 160, 128],
        };
        // Enlarging a photo by much adds cost and no detail.
        let useful = |side: &usize| *side as f64 <= (1.25 * resolution).max(128.0);
        sides.iter().copied().filter(useful).collect()
    }

    fn views(self) -> usize {
        if self == Self::Accurate { 1920 } else { 384 }
    }
}

impl FromStr for Effort {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name.to_lowercase().as_str() {
            "fast" => Ok(Self::Fast),
            "balanced" => Ok(Self::Balanced),
            "accurate" => Ok(Self::Accurate),
            _ => Err(Error::Setting { name: "the effort", value: name.into(), expected: "fast, balanced or accurate" }),
        }
    }
}

/// The settings of the default classifier, which needs few labels and learns from unlabelled photos too.
///
/// The mean response of each channel at the end of each stage of the backbone describes a photo's texture. These are
/// reduced to their main components, in which what changes with distance, heading and light is made to count less.
/// A Laplacian SVM spreads the labels over up to 5,000 unlabelled photos, and an RBF SVM learns the result. Its layers
/// and kernel are chosen by cross-validation, which also calibrates it. The [crate's example](crate) trains one.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct TextureParams {
    /// Default: MobileNetV2.
    pub backbone: Backbone,
    /// Default: balanced.
    pub effort: Effort,
    /// Default: the centre square.
    pub framing: Framing,
    /// Whether to round the network to 8 bits, which makes it quicker and a third of the size. Default: no.
    pub quantise: bool,
    /// Decides the folds and the varied views. Default: 0.
    pub seed: u64,
}

impl Default for TextureParams {
    fn default() -> Self {
        Self {
            backbone: Backbone::MobileNetV2,
            effort: Effort::default(),
            framing: Framing::CentreSquare,
            quantise: false,
            seed: 0,
        }
    }
}

impl TextureParams {
    /// Trains a classifier.
    pub fn fit(&self, photos: &PhotoSet, weights: &Weights, progress: &dyn Progress) -> Result<Fit, Error> {
        let survey = Survey::new(photos.labelled().iter(), photos.unlabelled(), progress)?;
        let sides = self.effort.sides(survey.resolution(self.framing));
        let preparation = |side| Preparation::new(self.backbone, side, self.framing);
        let mut network = weights.load(self.backbone, progress)?;
        if self.quantise {
            network = survey.quantise(network, preparation(sides[0])?)?;
        }
        let taps = Taps::stage_ends(self.backbone, &network)?;
        let sample = Sample::draw(&survey, self.effort.views(), self.seed);

        let pooled = taps.pool(network.clone())?;
        let extractor = |side, framing| {
            let preparation = Preparation::new(self.backbone, side, framing)?;
            Ok::<_, Error>(Extractor::new(Plan::new(&pooled, preparation.size())?, preparation))
        };
        let views = sample.views(&survey);
        let look = |Look { side, framing, view }| {
            let photos: Vec<_> = views[..sample.plain].iter().map(|&(photo, _)| (photo, view)).collect();
            extractor(side, framing)?.observe(&photos, progress)
        };
        let Lessons { folds, all: mut targets } = if 20 * sample.unlabelled() < sample.plain {
            // So few guesses would not repay six more looks at every photo.
            Lessons::given(&sample)
        } else {
            Lessons::with_guesses(&sample, &taps, Look::all(self.framing).into_iter().map(look))?
        };
        let observe = |side| extractor(side, self.framing)?.observe(&views, progress);
        let Selection { setting, outputs, embedding, mut rows, scores, trials } =
            Selection::run(&sample, &taps, &folds, &sides, observe, progress)?;

        // Photos beyond the sample are embedded as they come, so that each takes little memory.
        if !sample.rest.is_empty() {
            let rest: Vec<_> = sample.rest.iter().map(|&row| (survey.rows[row].photo, View::PLAIN)).collect();
            let embedded =
                extractor(setting.side, self.framing)?.map(&rest, progress, |seen| embedding.embedded(seen))?;
            rows.extend(embedded.into_iter().flatten());
            targets.labels.extend(sample.rest.iter().map(|&row| survey.rows[row].class));
            targets.weights.resize(targets.labels.len(), 1.0);
        }
        progress.report("Fitting the SVM", 0, 1);
        let svm = targets.fit(&rows, setting.gamma)?;

        let classes = survey.classes.clone();
        let scored =
            sample.scored().map(|(position, class)| (survey.rows[sample.entries[position].row].photo.clone(), class));
        let (held_out, temperature) = HeldOut::calibrate(Predictions::new(classes.clone()), scored.collect(), scores);
        let preparation = preparation(setting.side)?;
        let [photos, views] = sample.labelled_outputs(&outputs);
        let layers = setting.layers.clone().map(|tap| taps.name(tap).to_owned()).collect();
        let model = Model {
            classes,
            backbone: self.backbone,
            method: Method::Texture { layers, converged: svm.report().converged() },
            preparation,
            network: taps.first(setting.layers.end.max(taps.early().end)).pool(network)?,
            head: Head::Texture(embedding, Box::new(svm)),
            temperature,
            novelty: Novelty::fit(&taps, &preparation, &photos, &views),
        };
        Ok(Fit {
            classifier: Classifier::new(model)?,
            held_out,
            epochs: Vec::new(),
            trials,
            unlabelled: sample.unlabelled(),
        })
    }
}
