//! Linear maps learned from the drive, under which distance means a difference of ground.

use std::ops::Range;

use nalgebra::DMatrix;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::frames::Track;
use crate::rows::{Rows, add_scaled, range_of, spread};

/// A covariance is measured on at most this many rows.
const SAMPLE_ROWS: usize = 6000;
/// Added to the noise of each standardised feature, so that no direction counts as noiseless.
const NOISE_FLOOR: f64 = 0.05;
/// Frames this many apart share no samples, and nearly always the ground.
const SLOW_LAG: usize = 4;
/// Variation within a class lasts if it shows in a mean over this many rows on each side.
const LASTING_REACH: usize = 10;
/// The weight of single frames' variation, against the lasting one.
const BRIEF_SHARE: f64 = 0.3;
/// How much more the telling directions count, as a power of their ratio of signal to noise.
const EMPHASIS: f64 = 0.2;

/// A matrix with a row for each feature and a column for each direction, the most telling first.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Projection(Rows);

impl Projection {
    pub(crate) fn identity(width: usize) -> Self {
        let mut matrix = Rows::zeros(width, width);
        (0..width).for_each(|feature| matrix[feature][feature] = 1.0);
        Self(matrix)
    }

    /// Slow feature analysis: the directions that vary most over the drive against their variation between near frames.
    pub(crate) fn slow(track: &Track, directions: usize) -> Result<Self, Error> {
        let x = &track.features;
        let signal = covariance(x, |row, out| out.copy_from_slice(&x[row]))?;
        let noise = covariance(x, |row, out| {
            let run = &track.runs[range_of(&track.runs, row)];
            let other =
                if row + SLOW_LAG < run.end { row + SLOW_LAG } else { row.saturating_sub(SLOW_LAG).max(run.start) };
            add_scaled(out, std::f32::consts::FRAC_1_SQRT_2, &x[row]);
            add_scaled(out, -std::f32::consts::FRAC_1_SQRT_2, &x[other]);
        })?;
        Self::by_ratio(signal, noise, x.len(), directions, 0.0)
    }

    /// The directions that vary most against their variation within a class. Variation that lasts counts most, since
    /// filtering over time cannot remove it. `stretches` are consecutive rows of one class.
    pub(crate) fn between_classes(
        x: &Rows,
        classes: &[usize],
        stretches: &[Range<usize>],
        directions: usize,
    ) -> Result<Self, Error> {
        let mut sizes = vec![0usize; classes.iter().max().map_or(0, |last| last + 1)];
        classes.iter().for_each(|&class| sizes[class] += 1);
        let mut means = Rows::zeros(sizes.len(), x.width);
        x.iter().zip(classes).for_each(|(row, &class)| add_scaled(&mut means[class], 1.0 / sizes[class] as f32, row));

        let add_window = |row: usize, reach: usize, out: &mut [f32]| {
            let stretch = &stretches[range_of(stretches, row)];
            x.add_mean(row.saturating_sub(reach).max(stretch.start)..(row + reach + 1).min(stretch.end), 1.0, out);
        };
        let within = |reach: usize| {
            covariance(x, |row, out| {
                add_window(row, reach, out);
                add_scaled(out, -1.0, &means[classes[row]]);
            })
        };
        let noise = within(0)? * BRIEF_SHARE + within(LASTING_REACH)? * (1.0 - BRIEF_SHARE);
        let signal = covariance(x, |row, out| add_window(row, 2, out))?;
        Self::by_ratio(signal, noise, x.len(), directions, EMPHASIS)
    }

    /// Solves `signal v = ratio noise v`. Each direction has unit noise, and is then scaled by `ratio^emphasis`.
    fn by_ratio(
        signal: DMatrix<f64>,
        noise: DMatrix<f64>,
        rows: usize,
        directions: usize,
        emphasis: f64,
    ) -> Result<Self, Error> {
        let width = signal.nrows();
        // With few rows for each feature, the noise is mostly a guess.
        let floor = NOISE_FLOOR.max((width as f64 / rows as f64).powi(2));
        let failure = || Error::Solver(underfoot_lapsvm::Error::Numerical);
        let identity = DMatrix::identity(width, width);
        let factor = (noise + &identity * floor).cholesky().ok_or_else(failure)?;
        let whiten = factor.l_dirty().solve_lower_triangular(&identity).ok_or_else(failure)?;
        let eigen = (&whiten * signal * whiten.transpose()).symmetric_eigen();
        let vectors = whiten.transpose() * eigen.eigenvectors;

        let mut order: Vec<usize> = (0..width).collect();
        order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
        let mut matrix = Rows::zeros(width, directions.min(width));
        for (column, &direction) in order.iter().take(directions).enumerate() {
            let scale = eigen.eigenvalues[direction].max(1e-3).powf(emphasis);
            (0..width).for_each(|feature| matrix[feature][column] = (scale * vectors[(feature, direction)]) as f32);
        }
        Ok(Self(matrix))
    }

    /// Adds the last `count` features as directions of their own, times `scale`.
    pub(crate) fn with_last_features(&self, count: usize, scale: f32) -> Self {
        let (features, width) = (self.0.len(), self.0.width);
        let mut matrix = Rows::zeros(features, width + count);
        matrix.iter_mut().zip(self.0.iter()).for_each(|(wider, row)| wider[..width].copy_from_slice(row));
        (0..count).for_each(|added| matrix[features - count + added][width + added] = scale);
        Self(matrix)
    }

    /// Only the first directions.
    pub(crate) fn leading(&self, directions: usize) -> Self {
        let width = directions.min(self.0.width);
        Self(Rows { width, values: self.0.iter().flat_map(|row| &row[..width]).copied().collect() })
    }

    pub(crate) fn directions(&self) -> usize {
        self.0.width
    }

    pub(crate) fn apply(&self, rows: &Rows) -> Result<Rows, Error> {
        Ok(Rows { width: self.0.width, values: rows.points()?.project(&self.0.values)? })
    }

    pub(crate) fn apply_one(&self, row: &[f32], out: &mut [f32]) {
        out.fill(0.0);
        row.iter().zip(self.0.iter()).for_each(|(&feature, directions)| add_scaled(out, feature, directions));
    }

    pub(crate) fn is_sound(&self, features: usize) -> bool {
        self.0.is_sound(self.0.width) && self.0.len() == features
    }
}

/// The mean outer product of the vectors that `fill` writes over zeros, for evenly spaced rows of `x`.
fn covariance(x: &Rows, fill: impl Fn(usize, &mut [f32]) + Sync) -> Result<DMatrix<f64>, Error> {
    let rows: Vec<usize> = spread(x.len(), SAMPLE_ROWS).collect();
    let mut sample = Rows::zeros(rows.len(), x.width);
    sample.values.par_chunks_mut(x.width).zip(&rows).with_min_len(256).for_each(|(out, &row)| fill(row, out));
    Ok(DMatrix::from_vec(x.width, x.width, sample.points()?.gram()) / rows.len() as f64)
}
