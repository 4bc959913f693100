//! The frozen networks that describe a photo: a backbone's texture, and DINOv2's tokens beside it.

use std::ops::Range;

use underfoot_core::Progress;
use underfoot_dense::Table;
use underfoot_nn::{Backbone, Layer, Network, Plan};

use super::sample::Sample;
use crate::input::{CheckedPhotos, View};
use crate::parallel::{Extractor, Observation};
use crate::saved::Embedding;
use crate::taps::Taps;
use crate::tuning::effort::{ACCURATE_SIDE, TEXTURE_SHARE, WIDTH_POWER};
use crate::{Crop, Error, Photo, Preparation};

const DINOV2: Backbone = Backbone::DinoV2Small;

#[derive(Clone)]
pub(super) struct Features {
    pub(super) backbone: Backbone,
    pub(super) network: Network,
    pub(super) preparation: Preparation,
    pub(super) taps: Taps,
    /// How many of the taps are the backbone's. DINOv2's follow them.
    texture_taps: usize,
}

impl Features {
    pub(super) fn texture(backbone: Backbone, network: Network, side: usize, crop: Crop) -> Result<Self, Error> {
        let (preparation, taps) = (Preparation::new(backbone, side, crop)?, Taps::stage_ends(backbone, &network)?);
        Ok(Self { backbone, network, preparation, texture_taps: taps.len(), taps })
    }

    /// Adds the mean of DINOv2's tokens, and rounds both networks to 8 bits.
    pub(super) fn with_dinov2(self, dinov2: Network, checked: &CheckedPhotos<'_>) -> Result<Self, Error> {
        let Self { backbone, mut network, taps, .. } = self;
        let preparation = Preparation::new(backbone, ACCURATE_SIDE, self.preparation.crop())?;
        let mut input = "input";
        if (backbone.mean(), backbone.deviation()) != (DINOV2.mean(), DINOV2.deviation()) {
            let per_colour =
                |value: &dyn Fn(usize) -> f32| [0, 1, 2].map(|colour| value(colour) / DINOV2.deviation()[colour]);
            let scales = per_colour(&|colour| backbone.deviation()[colour]);
            let shifts = per_colour(&|colour| backbone.mean()[colour] - DINOV2.mean()[colour]);
            let (norm, values) =
                (Layer::BatchNorm { epsilon: f32::MIN_POSITIVE }, [scales, shifts, [0.0; 3], [1.0; 3]]);
            input = "renormalised";
            network = network.attach(input, norm, &["input"], values.concat())?;
        }
        let channels = dinov2.output_channels();
        let network = network.branch("dinov2", input, dinov2)?;
        let taps = taps.then("dinov2.norm", channels);
        Self { network, preparation, taps, ..self }.quantised(checked)
    }

    pub(super) fn quantised(self, checked: &CheckedPhotos<'_>) -> Result<Self, Error> {
        Ok(Self { network: checked.quantise(self.network, self.preparation)?, ..self })
    }

    pub(super) fn has_dinov2(&self) -> bool {
        self.taps.len() > self.texture_taps
    }

    /// The runs of taps that are worth trying, the likeliest first.
    pub(super) fn choices(&self) -> Vec<Range<usize>> {
        let (all, halfway) = (self.taps.len(), self.taps.len().div_ceil(2));
        let mut choices = Vec::from_iter(std::iter::once(0..all));
        if !self.has_dinov2() && all > 2 {
            // Early layers see fine texture. Late ones see patterns, and mind the distance less.
            choices.extend([0..halfway + 1, halfway..all]);
        }
        choices
    }

    pub(super) fn extractor(&self) -> Result<Extractor, Error> {
        let plan = Plan::new(&self.taps.pool(self.network.clone())?, self.preparation.size())?;
        Ok(Extractor::new(plan, self.preparation))
    }

    pub(super) fn observe(&self, views: &[(&Photo, View)], progress: &dyn Progress) -> Result<Vec<Observation>, Error> {
        self.extractor()?.observe(views, progress)
    }

    /// Fits an embedding to the means of some taps. See [`Embedding::fit`].
    pub(super) fn embed(
        &self,
        sample: &Sample,
        outputs: &[Observation],
        taps: Range<usize>,
    ) -> Result<(Embedding, Table), Error> {
        let weights: Vec<_> = taps.clone().flat_map(|tap| vec![self.weight(tap); self.taps.channels(tap)]).collect();
        Embedding::fit(sample, outputs, self.taps.means(taps), &weights)
    }

    /// The factor on each standardised channel of a tap.
    fn weight(&self, tap: usize) -> f32 {
        if !self.has_dinov2() || tap >= self.texture_taps {
            return 1.0;
        }
        let width = |tap| self.taps.channels(tap) as f32;
        let total: f32 = (0..self.texture_taps).map(|tap| width(tap).powf(WIDTH_POWER + 1.0)).sum();
        (TEXTURE_SHARE * width(self.texture_taps) * width(tap).powf(WIDTH_POWER) / total).sqrt()
    }
}
