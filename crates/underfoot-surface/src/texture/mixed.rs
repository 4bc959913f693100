//! Telling a photo of several surfaces, by how its patches differ in their likeness to each class.

use nalgebra::DMatrix;
use underfoot_core::Progress;
use underfoot_dense::vector::{add_scaled, dot, quantile};
use underfoot_dense::{Projection, Standardizer, Table};
use underfoot_nn::{Layer, Network, Plan, Window};

use super::features::Features;
use super::sample::Sample;
use crate::input::View;
use crate::novelty::loosening;
use crate::parallel::{Extractor, Observation};
use crate::saved::MixedTest;
use crate::taps::Taps;
use crate::tuning::VARIANCE_FLOOR;
use crate::tuning::mixed::*;
use crate::tuning::novelty::PROBES;
use crate::{Error, Photo};

const JOINED: &str = "patches.joined";
const LIKENESS: &str = "patches.likeness";
/// The widest window that the engine takes.
const WIDEST: usize = 64;

/// The network that gives the statistics of `taps` and then those that the test reads, and the test.
///
/// There is no test if an early layer cannot be cut into patches, as in a transformer.
pub(super) fn add_test(
    features: &Features,
    taps: Taps,
    sample: &Sample,
    views: &[(&Photo, View)],
    outputs: &[Observation],
    progress: &dyn Progress,
) -> Result<(Network, Option<MixedTest>), Error> {
    let (mut network, size, mut pools) = (features.network.clone(), features.preparation.size(), Vec::new());
    for tap in taps.early() {
        let side = network.size_of(taps.name(tap), size)?.width;
        let (stride, extent) = (side / PATCHES, side / PATCHES + side % PATCHES);
        if stride == 0 || extent > WIDEST {
            return Ok((taps.pool(network)?, None));
        }
        pools.push(format!("patches.{tap}"));
        let pool = Layer::AveragePool { window: Window::valid(extent, extent).strided(stride), count_padding: false };
        network = network.attach(&pools[tap], pool, &[taps.name(tap)], Vec::new())?;
    }
    let network = network.attach(JOINED, Layer::Concat, &pools, Vec::new())?;
    let extractor = Extractor::new(Plan::new(&network, size)?, features.preparation);
    let photos = &views[..sample.labelled.min(PROBES)];
    let differences = extractor.map(photos, progress, differences_from_mean)?.concat();
    let differences = Table::new(differences, network.output_channels())?;
    let directions = class_directions(&taps, sample, outputs, &differences)?;

    let likenesses = directions.apply(&differences)?;
    let variances = likenesses.chunks(PATCHES * PATCHES * sample.classes);
    let variances = variances.map(|photo| dot(photo, photo) / (PATCHES * PATCHES) as f32);
    let dense = Layer::Conv { channels: sample.classes, window: Window::POINT, bias: false };
    let network = network.attach(LIKENESS, dense, &[JOINED], directions.matrix().to_vec())?;
    let taps = taps.then(LIKENESS, sample.classes);
    let test = quantile(variances, QUANTILE).map(|limit| MixedTest {
        deviations: taps.deviations(taps.len() - 1..taps.len()),
        limit: MARGIN * loosening(photos.len()) * limit,
        most_elongation: MOST_ELONGATION,
    });
    Ok((taps.pool(network)?, test))
}

/// Each of a photo's `patches` less their mean.
fn differences_from_mean(patches: &[f32]) -> Vec<f32> {
    let (count, mut differences) = (PATCHES * PATCHES, patches.to_vec());
    let mut mean = vec![0.0; patches.len() / count];
    patches.chunks(mean.len()).for_each(|patch| add_scaled(&mut mean, 1.0 / count as f32, patch));
    differences.chunks_mut(mean.len()).for_each(|patch| add_scaled(patch, -1.0, &mean));
    differences
}

/// The direction of each class in the early layers' means. It avoids the ways in which the patches of one surface
/// differ, which are the rows of `differences`.
fn class_directions(
    taps: &Taps,
    sample: &Sample,
    outputs: &[Observation],
    differences: &Table,
) -> Result<Projection, Error> {
    let (columns, channels) = (taps.means(taps.early()), differences.width());
    let labelled = sample.entries.iter().zip(outputs).filter_map(|(entry, seen)| Some((entry.class?, seen)));
    let mut table = Table::new(labelled.clone().flat_map(|(_, seen)| columns.of(&seen.output)).collect(), channels)?;
    let standardizer = Standardizer::with_floor(&table, VARIANCE_FLOOR)?;
    standardizer.apply(&mut table)?;
    let (mut sums, mut counts) = (Table::zeros(sample.classes, channels), vec![0.0_f32; sample.classes]);
    for ((class, _), row) in labelled.zip(table.rows()) {
        add_scaled(sums.row_mut(class), 1.0, row);
        counts[class] += 1.0;
    }
    let means = DMatrix::from_fn(channels, sample.classes, |at, class| sums.row(class)[at] / counts[class].max(1.0));

    let scale = |channel: usize| standardizer.scales()[channel];
    let noise = differences.points()?.second_moment();
    let mut noise =
        noise.map_with_location(|row, column, value| value * f64::from(scale(row)) * f64::from(scale(column)));
    let shrinkage = SHRINKAGE * (1.0 + FEW_PHOTOS / sample.labelled as f64);
    noise += DMatrix::identity(channels, channels) * (shrinkage * noise.trace() / channels as f64 + 1e-6);
    let whitening = Projection::identity(channels)?.whitened(noise)?.matrix().to_matrix();
    let directions = &whitening * whitening.tr_mul(&means);
    Ok(Table::from(&directions.map_with_location(|channel, _, weight| weight * scale(channel))).try_into()?)
}
