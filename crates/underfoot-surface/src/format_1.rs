//! Turns a photo model of format 1 into today's. The numbers here are the constants of release 0.1.0, which its files
//! left out. They never change.

use underfoot_core::model_file::{Format1, Migrate, ModelFileError};
use underfoot_core::{Novelty, Provenance, Smoothing};
use underfoot_dense::{Error, Standardizer, Table};

use crate::saved::{Embedding, Head, Saved, TextureHead, UnknownTest};

impl Migrate for Saved {
    fn from_format_1(fields: &mut Format1<'_>) -> Result<Self, ModelFileError> {
        let smoothing = Smoothing::new(5.0, 0.2).and_then(|smoothing| smoothing.least_probability(1e-6));
        Ok(Self {
            classes: fields.read("classes")?,
            provenance: Provenance::of_format_1(),
            backbone: fields.read("backbone")?,
            training: fields.read("training")?,
            preparation: fields.read("preparation")?,
            network: fields.read("network")?,
            head: match fields.is_first_variant("head")? {
                true => Head::Logits(fields.read("head")?),
                false => Head::Texture(Box::new(TextureHead {
                    embedding: embedding(fields)?,
                    svm: fields.read("svm")?,
                    offsets: Vec::new(),
                    least_score: None,
                    judge: None,
                })),
            },
            temperature: fields.read("temperature")?,
            unknown: unknown_test(fields)?,
            smoothing: smoothing.map_err(ModelFileError::in_part("smoothing"))?,
        })
    }
}

fn embedding(fields: &mut Format1<'_>) -> Result<Embedding, ModelFileError> {
    let (columns, standardizer, directions): (_, Standardizer, _) = fields.read("embedding")?;
    // It had a row for each direction.
    let transposed = |rows: Table| -> Result<_, Error> { Table::from(&rows.to_matrix().transpose()).try_into() };
    let projection = Table::new(directions, standardizer.width()).and_then(transposed);
    Ok(Embedding {
        columns,
        standardizer,
        projection: projection.map_err(ModelFileError::in_part("embedding"))?,
        least_length: 1e-12,
    })
}

fn unknown_test(fields: &mut Format1<'_>) -> Result<UnknownTest, ModelFileError> {
    let (means, deviations, standardizer): (_, _, Standardizer) = fields.read("test for unknown photos")?;
    let (prototypes, limit, least_exposure) = fields.read("novelty")?;
    let prototypes = Table::new(prototypes, standardizer.width()).map_err(ModelFileError::in_part("novelty"))?;
    let novelty = Novelty::new(prototypes, limit);
    Ok(UnknownTest { means, deviations, least_deviation: 0.01, standardizer, novelty, least_exposure, mixed: None })
}
