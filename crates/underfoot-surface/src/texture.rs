//! The default classifier: a Laplacian SVM on texture statistics of a frozen backbone.

mod embedding;
mod features;
mod folds;
mod mixed;
mod neighbours;
mod sample;
mod scores;
mod selection;
mod svm;
mod teacher;

use std::str::FromStr;

use underfoot_core::{Progress, setters};
use underfoot_nn::{Backbone, Network};

use self::features::Features;
use self::sample::Sample;
use self::selection::{Candidate, CrossValidation};
use self::svm::FoldTargets;
use crate::fit::even_part;
use crate::input::{CheckedPhotos, View};
use crate::novelty::loosening;
use crate::saved::{Head, Judge, Saved, TextureHead, UnknownTest};
use crate::tuning::effort::*;
use crate::tuning::svm::{GAMMA, WIDE_GAMMA};
use crate::tuning::teacher::FEWEST_UNLABELLED;
use crate::video::default_smoothing;
use crate::{Classifier, Crop, Error, HeldOut, PhotoSet, SurfaceFit, Training, Weights};

/// How much time to spend on a photo, for how much accuracy.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effort {
    /// An input of 96 px.
    Fast,
    /// An input of 128 px, or 96 px if most photos are no larger than 64 px.
    #[default]
    Balanced,
    /// DINOv2-small beside the texture, both in 8 bits, at 168 px. It takes about ten times as long.
    Accurate,
}

impl Effort {
    /// The input size for photos with `resolution` pixels along their shorter side.
    fn side(self, resolution: f64) -> usize {
        match self {
            Self::Balanced if resolution > SMALL_PHOTO => BALANCED_SIDE,
            Self::Fast | Self::Balanced => FAST_SIDE,
            Self::Accurate => ACCURATE_SIDE,
        }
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
/// A teacher, DINOv2 under a Laplacian SVM, labels up to 5,000 unlabelled photos, and an RBF SVM learns the result. Its
/// layers are chosen by cross-validation, which also calibrates it. The [crate's example](crate) trains one.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct TextureParams {
    /// Default: MobileNetV2.
    pub backbone: Backbone,
    /// Default: balanced.
    pub effort: Effort,
    /// Default: the centre square.
    pub crop: Crop,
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
            crop: Crop::CentreSquare,
            quantise: false,
            seed: 0,
        }
    }
}

impl TextureParams {
    setters! { backbone: Backbone, effort: Effort, crop: Crop, quantise: bool, seed: u64 }

    /// Trains a classifier.
    ///
    /// DINOv2's weights are read only for unlabelled photos and for [`Effort::Accurate`]. If they cannot be had,
    /// training goes on without them, and [`SurfaceFit::without_dinov2`] says why.
    pub fn fit(&self, photos: &PhotoSet, weights: &Weights, progress: &dyn Progress) -> Result<SurfaceFit, Error> {
        let checked = CheckedPhotos::new(photos.labelled().iter(), photos.unlabelled(), progress)?;
        let side = self.effort.side(checked.resolution(self.crop));
        let mut features = Features::texture(self.backbone, weights.load(self.backbone, progress)?, side, self.crop)?;
        let mut without_dinov2 = None;
        if self.effort == Effort::Accurate
            && let Some(dinov2) = load_dinov2(weights, &mut without_dinov2, progress)?
        {
            features = features.with_dinov2(dinov2, &checked)?;
        } else if self.quantise {
            features = features.quantised(&checked)?;
        }

        let sample = Sample::draw(&checked, if features.has_dinov2() { DINOV2_VIEWS } else { VIEWS }, self.seed);
        let views = sample.views(&checked);
        let outputs = features.observe(&views, progress)?;
        let mut of_all_layers = features.embed(&sample, &outputs, 0..features.taps.len())?;
        let scored = folds::deal(&sample, &checked, &of_all_layers.1, self.seed)?;
        let (truth, groups): (Vec<_>, Vec<_>) = scored.iter().map(|photo| (photo.class, photo.group)).unzip();
        let even: Vec<_> = even_part(&truth).iter().map(|&row| &scored[row]).collect();
        if features.has_dinov2() {
            // It learns better without the views, which then only tell near-identical and unknown photos.
            of_all_layers = features.embed(&sample, &outputs[..sample.plain], 0..features.taps.len())?;
        }
        let mut targets = FoldTargets::given(&sample, &scored, of_all_layers.1.height());
        let is_taught = FEWEST_UNLABELLED * sample.unlabelled() >= sample.plain;
        if is_taught {
            let plain = &views[..sample.plain];
            let seen = if features.has_dinov2() {
                of_all_layers.1.clone()
            } else if without_dinov2.is_none()
                && let Some(dinov2) = load_dinov2(weights, &mut without_dinov2, progress)?
            {
                teacher::one_view(
                    &features.clone().with_dinov2(dinov2, &checked)?,
                    &sample,
                    plain,
                    View::PLAIN,
                    progress,
                )?
            } else {
                teacher::many_views(&features, &sample, plain, progress)?
            };
            teacher::teach(&sample, &even, &seen, &mut targets)?;
        }
        // Texture and given labels alone gain too little from a judge to repay its time.
        let has_judge = is_taught || features.has_dinov2();
        let gamma = if has_judge { WIDE_GAMMA } else { GAMMA };
        let validation = CrossValidation {
            sample: &sample,
            features: &features,
            scored: &scored,
            targets: &targets,
            gamma,
            progress,
        };
        let (Candidate { layers, embedding, mut rows, scores, offsets, .. }, trials) =
            validation.select(&outputs, of_all_layers)?;

        // Photos beyond the sample are embedded as they come, so that each takes little memory.
        if !sample.rest.is_empty() {
            let rest: Vec<_> = sample.rest.iter().map(|&row| (checked.rows[row].photo, View::PLAIN)).collect();
            let embedded = features.extractor()?.map(&rest, progress, |seen| embedding.embedded(seen))?;
            embedded.into_iter().try_for_each(|row| Ok::<_, Error>(rows.push(&row?)?))?;
        }
        let rest: Vec<_> = sample.rest.iter().map(|&row| checked.rows[row].class).collect();
        let svm = validation.fit(&rows, &rest)?;
        let (least_score, judge) = if has_judge {
            let validation = CrossValidation { gamma: GAMMA, ..validation };
            let (scores, offsets) = validation.scores(&rows)?;
            let least_score = validation.least_familiar(&rows, &scores, &offsets)?;
            (None, Some(Judge { svm: validation.fit(&rows, &rest)?, offsets, least_score }))
        } else {
            (Some(validation.least_familiar(&rows, &scores, &offsets)?), None)
        };

        let photos = scored.iter().map(|photo| (views[photo.entry].0.clone(), photo.class)).collect();
        let (held_out, temperature) = HeldOut::calibrate(&checked.classes, photos, &groups, scores)?;
        let Features { taps, preparation, .. } = &features;
        let needed = taps.first(layers.end.max(taps.early().end));
        let (network, mixed) = mixed::add_test(&features, needed, &sample, &views, &outputs, progress)?;
        let [photos, views] = sample.labelled_outputs(&outputs);
        let mut unknown = UnknownTest { mixed, ..UnknownTest::fit(taps, preparation, &photos, &views)? };
        unknown.novelty.limit *= loosening(photos.len());
        let layers = layers.map(|tap| taps.name(tap).to_owned()).collect();
        let model = Saved {
            classes: checked.classes.clone(),
            provenance: checked.provenance(held_out.expected),
            backbone: self.backbone,
            training: Training::Texture { layers, converged: svm.report().converged() },
            preparation: *preparation,
            network,
            head: Head::Texture(Box::new(TextureHead { embedding, svm, offsets, least_score, judge })),
            temperature,
            unknown,
            smoothing: default_smoothing(),
        };
        Ok(SurfaceFit {
            classifier: Classifier::new(model)?,
            held_out,
            epochs: Vec::new(),
            trials,
            unlabelled: if is_taught { sample.unlabelled() } else { 0 },
            without_dinov2,
        })
    }
}

/// DINOv2, or else `None` and a `reason`.
fn load_dinov2(
    weights: &Weights,
    reason: &mut Option<String>,
    progress: &dyn Progress,
) -> Result<Option<Network>, Error> {
    if let Weights::Given(_) = weights {
        *reason = Some("only the backbone's weights were given".into());
        return Ok(None);
    }
    let loaded = weights.load(Backbone::DinoV2Small, progress);
    progress.check()?;
    Ok(loaded.inspect_err(|error| *reason = Some(error.to_string())).ok())
}
