//! The schema of a photo model: each stage of prediction, in order, with every constant that it uses.
//!
//! The names of these fields are the file format. A new one needs a `#[serde(default)]` that gives the old behaviour,
//! and a higher `SCHEMA_VERSION`.

use serde::{Deserialize, Serialize};
use underfoot_core::model_file::{Kind, ModelFileError, Stored};
use underfoot_core::{Classes, Novelty, Provenance, Smoothing, Temperature};
use underfoot_dense::vector::all_finite;
use underfoot_dense::{Projection, Standardizer};
use underfoot_lapsvm::{Kernel, LapSvm};
use underfoot_nn::{Backbone, Network};

use crate::taps::Columns;
use crate::{Preparation, Training};

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Saved {
    pub classes: Classes,
    pub provenance: Provenance,
    pub backbone: Backbone,
    pub training: Training,
    pub preparation: Preparation,
    /// Gives the statistics that the head and the test for unknown photos read.
    pub network: Network,
    pub head: Head,
    pub temperature: Temperature,
    pub unknown: UnknownTest,
    /// Of the frames of a video.
    pub smoothing: Smoothing,
}

/// How the network's output becomes a score for each class.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
pub(crate) enum Head {
    /// The scores are in it.
    Logits(Columns),
    Texture(Box<TextureHead>),
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TextureHead {
    pub embedding: Embedding,
    #[serde(with = "underfoot_lapsvm::as_tensors")]
    pub svm: LapSvm<usize>,
    /// Added to the score of each class, unless there are none.
    #[serde(default)]
    pub offsets: Vec<f32>,
    /// A photo whose best score is then below this is unknown.
    #[serde(default)]
    pub least_score: Option<f32>,
    #[serde(default)]
    pub judge: Option<Judge>,
}

impl TextureHead {
    /// Each SVM with its offsets and least score. The last one's scores are the answer.
    pub(crate) fn svms(&self) -> impl Iterator<Item = (&LapSvm<usize>, &[f32], Option<f32>)> {
        let judge = self.judge.iter().map(|judge| (&judge.svm, &judge.offsets[..], Some(judge.least_score)));
        judge.chain([(&self.svm, &self.offsets[..], self.least_score)])
    }
}

/// A second SVM on the same embedding, which only tells unknown ground. The first is then free to guess far from the
/// training photos.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Judge {
    #[serde(with = "underfoot_lapsvm::as_tensors")]
    pub svm: LapSvm<usize>,
    /// Added to the score of each class.
    pub offsets: Vec<f32>,
    /// A photo whose best score is then below this is unknown.
    pub least_score: f32,
}

/// Some of the network's statistics, standardised, projected, and scaled to length 1.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Embedding {
    pub columns: Columns,
    pub standardizer: Standardizer,
    pub projection: Projection,
    /// The length below which a vector is not scaled up any further.
    pub least_length: f32,
}

/// A photo is unknown if its early layers' statistics are far from every prototype's, or if it is too dark or too flat.
/// The second rule catches a covered lens among plain, dark classes.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct UnknownTest {
    pub means: Columns,
    pub deviations: Columns,
    /// Added to a deviation before its logarithm is taken.
    pub least_deviation: f32,
    pub standardizer: Standardizer,
    pub novelty: Novelty,
    /// The least brightness and contrast of the prepared photo.
    pub least_exposure: [f32; 2],
    #[serde(default)]
    pub mixed: Option<MixedTest>,
}

/// A photo shows several surfaces, and so is unknown, if the squares of these deviations sum to more than the limit.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct MixedTest {
    pub deviations: Columns,
    pub limit: f32,
    /// If the model takes the centre square of a photo whose sides differ by a larger factor than this, the squares at
    /// both ends must be of the same class.
    pub most_elongation: f64,
}

impl Stored for Saved {
    const KIND: Kind = Kind::Surface;
    const SCHEMA_VERSION: u16 = 2;

    fn check(&self) -> Result<(), ModelFileError> {
        let (outputs, classes, require) = (self.network.output_channels(), self.classes.len(), ModelFileError::require);
        require(self.network.input_channels() == 3, "network", "the input is not three colours")?;
        match &self.head {
            Head::Logits(columns) => {
                require(columns.len() == classes && columns.fit_in(outputs), "head", "the logits are not one a class")?;
            }
            Head::Texture(head) => {
                let Embedding { columns, standardizer, projection, least_length } = &head.embedding;
                let is_chained = [standardizer.width(), projection.features()] == [columns.len(); 2];
                require(
                    columns.fit_in(outputs) && is_chained,
                    "embedding",
                    "the sizes do not follow on from the network",
                )?;
                require(*least_length > 0.0, "embedding", "the least length is not positive")?;
                for (svm, offsets, least_score) in head.svms() {
                    let fits = [0, classes].contains(&offsets.len()) && all_finite(offsets);
                    require(fits, "head", "the offsets are not one finite number a class")?;
                    require(all_finite(least_score.as_slice()), "head", "the least score is not finite")?;
                    require(
                        svm.dimensions() == projection.directions(),
                        "svm",
                        "the landmarks are not as wide as its input",
                    )?;
                    require(matches!(svm.kernel(), Kernel::Rbf { .. }), "svm", "the kernel is not the RBF")?;
                    require(svm.classes().iter().copied().eq(0..classes), "svm", "the classes are not the model's")?;
                }
            }
        }
        let UnknownTest { means, deviations, least_deviation, standardizer, novelty, least_exposure, mixed } =
            &self.unknown;
        let fits = mixed.as_ref().is_none_or(|test| test.deviations.fit_in(outputs) && test.limit.is_finite());
        require(fits, "test for mixed ground", "it does not fit the network, or its limit is not finite")?;
        let width = means.len() + deviations.len();
        let fits = means.fit_in(outputs) && deviations.fit_in(outputs) && standardizer.width() == width;
        require(fits, "test for unknown photos", "the sizes do not follow on from the network")?;
        let is_finite = all_finite(least_exposure) && all_finite(&[*least_deviation, novelty.limit]);
        require(is_finite, "test for unknown photos", "a limit is not finite")?;
        novelty.check(width).map_err(ModelFileError::in_part("novelty"))
    }
}
