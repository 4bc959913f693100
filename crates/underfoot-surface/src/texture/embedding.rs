//! From pooled statistics to a short unit vector in which distance means a different surface.

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};
use underfoot_graph::Points;

use super::neighbours::nearest;
use super::sample::Sample;
use crate::Error;
use crate::parallel::Observation;
use crate::statistics::{Columns, Scaler, all_finite, sum_pairs};

const DIMENSIONS: usize = 192;
const NEIGHBOURS: usize = 5;
const POWER_STEPS: usize = 3;

/// `x = P standardise(statistics)`, scaled to length 1.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Embedding {
    pub(crate) columns: Columns,
    pub(crate) scaler: Scaler,
    /// `P`, row-major, with a row for each dimension of `x`.
    pub(crate) projection: Vec<f32>,
}

impl Embedding {
    /// Returns the embedding, and `outputs` in it. Those are for the sample's photos, and may be for its views too.
    pub(super) fn fit(sample: &Sample, outputs: &[Observation], columns: Columns) -> Result<(Self, Vec<f32>), Error> {
        let mut table: Vec<f32> = outputs.iter().flat_map(|seen| columns.of(&seen.output)).collect();
        let scaler = Scaler::fit(&table, columns.len());
        scaler.apply(&mut table);
        let (projection, embedded) = reduce(sample, Points::new(&table, columns.len())?)?;
        Ok((Self { columns, scaler, projection }, embedded))
    }

    pub(crate) fn embed(&self, output: &[f32], features: &mut Vec<f32>, embedded: &mut Vec<f32>) {
        features.clear();
        features.extend(self.columns.of(output));
        self.scaler.apply(features);
        embedded.clear();
        embedded.extend(self.projection.chunks_exact(features.len()).map(|row| sum_pairs(row, features, |a, b| a * b)));
        normalise(embedded);
    }

    pub(super) fn embedded(&self, output: &[f32]) -> Vec<f32> {
        let mut embedded = Vec::new();
        self.embed(output, &mut Vec::new(), &mut embedded);
        embedded
    }

    pub(crate) fn is_sound(&self, output_len: usize, dimensions: usize) -> bool {
        self.columns.fit_in(output_len)
            && self.scaler.is_sound(self.columns.len())
            && self.columns.len().checked_mul(dimensions) == Some(self.projection.len())
            && all_finite(&self.projection)
    }
}

/// Returns `P`, and the rows of `table` under it at length 1. No label is used.
///
/// `P` keeps the main components, then whitens the differences that rarely mean another surface: those between a photo
/// and its varied view, and those between nearest neighbours.
pub(super) fn reduce(sample: &Sample, table: Points<'_>) -> Result<(Vec<f32>, Vec<f32>), Error> {
    let dimensions = DIMENSIONS.min(table.dimensions());
    let unit_rows = |matrix: &DMatrix<f32>| {
        let mut rows = table.project(matrix.as_slice())?;
        rows.chunks_exact_mut(dimensions).for_each(normalise);
        Ok::<_, Error>(rows)
    };
    let basis = main_components(table, dimensions)?.transpose();
    let reduced = unit_rows(&basis)?;
    let reduced = Points::new(&reduced, dimensions)?;

    let alike = nearest(reduced.rows(0..sample.plain), NEIGHBOURS)?.into_iter().map(|(row, other, _)| (row, other));
    let views = (sample.plain..table.len()).map(|view| (view, sample.entries[view].original));
    // Among few photos, a neighbour is too often of another class.
    let trust = (sample.plain as f32 / (100 * sample.classes) as f32).min(1.0);
    let mut nuisance = spread(reduced, alike)? * trust + spread(reduced, views)?;
    // Shrinking towards a sphere keeps a few photos from dictating the metric.
    nuisance += DMatrix::identity(dimensions, dimensions) * (0.5 * nuisance.trace() / dimensions as f32 + 1e-6);
    let root = nuisance.cholesky().ok_or(Error::Diverged)?.unpack();
    let projection = root.solve_lower_triangular(&basis).ok_or(Error::Diverged)?;
    Ok((projection.transpose().as_slice().to_vec(), unit_rows(&projection)?))
}

/// The length below which a vector is not scaled up any further.
pub(crate) const LEAST_LENGTH: f32 = 1e-12;

fn normalise(vector: &mut [f32]) {
    let length = sum_pairs(vector, vector, |a, b| a * b).sqrt().max(LEAST_LENGTH);
    vector.iter_mut().for_each(|value| *value /= length);
}

/// Orthonormal columns that span about the `count` directions of most variance, by subspace iteration.
fn main_components(table: Points<'_>, count: usize) -> Result<DMatrix<f32>, Error> {
    let width = table.dimensions();
    let scatter: Vec<f32> = table.gram().iter().map(|&sum| (sum / table.len() as f64) as f32).collect();
    let scatter = Points::new(&scatter, width)?;
    let mut rng = fastrand::Rng::with_seed(0);
    let mut basis = DMatrix::from_fn(width, count, |_, _| rng.f32() - 0.5);
    for _ in 0..POWER_STEPS {
        basis = DMatrix::from_row_slice(width, count, &scatter.project(basis.transpose().as_slice())?).qr().q();
    }
    Ok(basis)
}

/// The mean of `d d'` over the differences `d` between pairs of rows.
fn spread(points: Points<'_>, pairs: impl Iterator<Item = (usize, usize)>) -> Result<DMatrix<f32>, Error> {
    let difference = |(a, b)| points.row(a).iter().zip(points.row(b)).map(|(a, b)| a - b);
    let differences: Vec<f32> = pairs.flat_map(difference).collect();
    let (size, differences) = (points.dimensions(), Points::new(&differences, points.dimensions())?);
    Ok(DMatrix::from_vec(size, size, differences.gram()).cast() / differences.len().max(1) as f32)
}
