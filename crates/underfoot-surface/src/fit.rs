//! What training gives back.

use std::fmt;

use serde::{Deserialize, Serialize};
use underfoot_core::{Confusion, Predictions, State, Temperature};

use crate::{Classifier, Photo};

/// A trained classifier, with the evidence that training gathered.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Fit {
    /// The classifier.
    pub classifier: Classifier,
    /// How labelled photos fared while their labels were hidden.
    pub held_out: HeldOut,
    /// The learning curve of fine-tuning. Empty for the texture head.
    pub epochs: Vec<Epoch>,
    /// The settings that the texture head tried. Empty for fine-tuning.
    pub trials: Vec<Trial>,
    /// How many distinct unlabelled photos were learnt from. Fine-tuning uses none.
    pub unlabelled: usize,
}

/// Predictions for labelled photos by a model that was not given their labels.
///
/// They also chose the epoch or the settings, and other photos of the same floor may have been trained on, so new
/// floors will score lower.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct HeldOut {
    /// Each photo with its true class. Empty if there were too few photos to hold any out.
    pub photos: Vec<(Photo, usize)>,
    /// The calibrated prediction for each. Whether it is unknown is not assessed.
    pub predictions: Predictions,
}

impl HeldOut {
    /// Calibrates `scores`, which hold a row for each photo.
    pub(crate) fn calibrate(
        mut predictions: Predictions,
        photos: Vec<(Photo, usize)>,
        mut scores: Vec<f32>,
    ) -> (Self, Temperature) {
        let temperature = Temperature::fit(&scores, &photos.iter().map(|&(_, class)| class).collect::<Vec<_>>());
        for row in scores.chunks_exact_mut(predictions.classes().len()) {
            temperature.apply(row);
            predictions.push(row, State::Ok);
        }
        (Self { photos, predictions }, temperature)
    }

    /// The true classes against the predicted ones.
    pub fn confusion(&self) -> Confusion {
        let predicted = self.predictions.iter().map(|prediction| prediction.parts().1.class);
        Confusion::new(self.predictions.classes().clone(), self.photos.iter().map(|&(_, class)| class).zip(predicted))
    }
}

/// One pass of fine-tuning over the training photos. Losses are mean cross-entropies, and accuracies are shares.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Epoch {
    /// The loss during the pass.
    pub loss: f32,
    /// The accuracy during the pass.
    pub accuracy: f32,
    /// The loss on the validation photos after it, if there are any.
    pub validation_loss: Option<f32>,
    /// The accuracy on them.
    pub validation_accuracy: Option<f32>,
}

/// One setting of the texture head, and its cross-validated score.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Trial {
    /// The input size, layers and kernel, in words.
    pub setting: String,
    /// The mean cross-entropy after calibration.
    pub loss: f32,
    /// The share that was right.
    pub accuracy: f32,
    /// Whether the classifier has this setting.
    pub chosen: bool,
}

/// How a classifier was trained, and how that ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Method {
    /// A Laplacian SVM on texture statistics.
    Texture {
        /// The layers that are pooled.
        layers: Vec<String>,
        /// Whether the solver stopped before its cap on steps.
        converged: bool,
    },
    /// Gradient descent.
    FineTuned {
        /// The epochs that ran.
        epochs: usize,
        /// The one that was kept, counted from 1.
        best_epoch: usize,
    },
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Texture { layers, converged } => {
                let ending = if *converged { "" } else { " (the solver did not converge)" };
                write!(f, "an SVM on the texture of {} layers{ending}", layers.len())
            }
            Self::FineTuned { epochs, best_epoch } => write!(f, "fine-tuned, keeping epoch {best_epoch} of {epochs}"),
        }
    }
}
