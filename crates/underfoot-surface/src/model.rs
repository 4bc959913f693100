//! The saved form of a classifier. Files of every earlier release must still load into it.

use serde::{Deserialize, Serialize};
use underfoot_core::model_file::{Kind, Stored};
use underfoot_core::{Classes, Temperature};
use underfoot_lapsvm::{Kernel, LapSvm};
use underfoot_nn::{Backbone, Network};

use crate::novelty::Novelty;
use crate::statistics::Columns;
use crate::texture::Embedding;
use crate::{Method, Preparation};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Model {
    pub(crate) classes: Classes,
    pub(crate) backbone: Backbone,
    pub(crate) method: Method,
    pub(crate) preparation: Preparation,
    /// Gives the statistics that the head and the novelty test read.
    pub(crate) network: Network,
    pub(crate) head: Head,
    pub(crate) temperature: Temperature,
    pub(crate) novelty: Novelty,
}

/// How the network's output becomes a score for each class.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Head {
    /// The scores are in it.
    Logits(Columns),
    Texture(Embedding, Box<LapSvm<usize>>),
}

impl Stored for Model {
    const KIND: Kind = Kind::Surface;

    fn check(&self) -> Result<(), String> {
        self.preparation.check().map_err(|error| error.to_string())?;
        let (outputs, classes) = (self.network.output_channels(), self.classes.len());
        let head_fits = match &self.head {
            Head::Logits(columns) => columns.len() == classes && columns.fit_in(outputs),
            Head::Texture(embedding, svm) => {
                embedding.is_sound(outputs, svm.dimensions())
                    && matches!(svm.kernel(), Kernel::Rbf { .. })
                    && svm.classes().iter().copied().eq(0..classes)
            }
        };
        match (self.network.input_channels(), head_fits, self.novelty.is_sound(outputs)) {
            (3, true, true) => Ok(()),
            (3, true, _) => Err("its test for unknown photos does not fit its network".into()),
            (3, _, _) => Err("its head does not fit its network or its classes".into()),
            _ => Err("its network does not take three colours".into()),
        }
    }
}
