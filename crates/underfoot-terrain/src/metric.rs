//! Linear maps learned from the drive, under which distance means a difference of ground.

use std::ops::Range;

use nalgebra::DMatrix;
use underfoot_dense::vector::add_scaled;
use underfoot_dense::{Error, Projection, Table, second_moment};

use crate::frames::MovingFrames;
use crate::ranges::{evenly_spaced, range_of};
use crate::tuning::metric::*;
use crate::{features, scale};

/// The covariance of the features over the drives, and between near frames.
#[derive(Debug)]
pub(crate) struct Variation {
    pub total: DMatrix<f64>,
    pub local: DMatrix<f64>,
}

impl Variation {
    pub(crate) fn of(moving: &MovingFrames) -> Self {
        let step = |row: usize, out: &mut [f32]| {
            let run = &moving.runs[range_of(&moving.runs, row)];
            let other =
                if row + SLOW_LAG < run.end { row + SLOW_LAG } else { row.saturating_sub(SLOW_LAG).max(run.start) };
            moving.read(row, out);
            add_scaled(out, -1.0, &moving.row(other));
        };
        let (total, steps) = rayon::join(
            || covariance(moving.height(), moving.width(), |row, out| moving.read(row, out)),
            || covariance(moving.height(), moving.width(), step),
        );
        Self { total, local: steps / 2.0 }
    }

    /// Slow feature analysis: the directions that vary most over so many rows against their variation between near ones.
    pub(crate) fn slow_directions(&self, rows: usize) -> Result<Projection, Error> {
        Projection::discriminant(&self.total, with_floor(self.local.clone(), rows), SLOW_DIRECTIONS, 0.0)
    }
}

/// The directions that vary most against their variation within a class. Variation that lasts counts most, since
/// filtering over time cannot remove it. The change from a row to its perturbed copy counts too. `stretches` are
/// consecutive rows of one class. `rows` is the size of the whole drive, so that a part of it is measured on one scale.
pub(crate) fn between_classes(
    x: &Table,
    copies: &Table,
    classes: &[usize],
    stretches: &[Range<usize>],
    rows: usize,
    directions: usize,
) -> Result<Projection, Error> {
    let mut sizes = vec![0usize; classes.iter().max().map_or(0, |last| last + 1)];
    classes.iter().for_each(|&class| sizes[class] += 1);
    let mut means = Table::zeros(sizes.len(), x.width());
    x.rows().zip(classes).for_each(|(row, &class)| add_scaled(means.row_mut(class), 1.0 / sizes[class] as f32, row));

    let add_window = |row: usize, reach: usize, out: &mut [f32]| {
        let stretch = &stretches[range_of(stretches, row)];
        x.add_mean(row.saturating_sub(reach).max(stretch.start)..(row + reach + 1).min(stretch.end), 1.0, out);
    };
    let within = |reach: usize| {
        covariance(x.height(), x.width(), |row, out| {
            add_window(row, reach, out);
            add_scaled(out, -1.0, means.row(classes[row]));
        })
    };
    let perturbed = || {
        covariance(x.height(), x.width(), |row, out| {
            let pair = row..x.height().min(row + 2);
            copies.add_mean(pair.clone(), 1.0, out);
            x.add_mean(pair, -1.0, out);
        })
    };
    let signal = || covariance(x.height(), x.width(), |row, out| add_window(row, SIGNAL_REACH, out));
    let ((brief, lasting), (perturbed, signal)) =
        rayon::join(|| rayon::join(|| within(0), || within(LASTING_REACH)), || rayon::join(perturbed, signal));
    let noise = brief * BRIEF_SHARE + lasting * (1.0 - BRIEF_SHARE) + perturbed * PERTURBED_SHARE;
    Projection::discriminant(&signal, with_floor(noise, rows), directions, EMPHASIS)
}

/// The few features of extra channels would drown among the IMU's, so each also becomes a direction of its own.
pub(crate) fn with_extras(metric: Projection, x: &Table, channels: usize) -> Result<Projection, Error> {
    if channels == 0 {
        return Ok(metric);
    }
    let (count, width) = (channels * features::OF_EXTRAS.len(), metric.directions());
    let variance = scale::variance(&metric.apply(x)?) * (channels as f32 * EXTRA_SHARE).min(ALL_EXTRAS_SHARE);
    let mut matrix = Table::zeros(x.width(), width + count);
    matrix.rows_mut().zip(metric.matrix().rows()).for_each(|(wider, row)| wider[..width].copy_from_slice(row));
    for (added, row) in matrix.rows_mut().skip(x.width() - count).enumerate() {
        row[width + added] = (variance / count as f32).sqrt();
    }
    matrix.try_into()
}

/// With few rows for each feature, the noise is mostly a guess.
fn with_floor(noise: DMatrix<f64>, rows: usize) -> DMatrix<f64> {
    let width = noise.nrows();
    noise + DMatrix::identity(width, width) * NOISE_FLOOR.max((width as f64 / rows as f64).powi(2))
}

/// The mean outer product of the vectors that `fill` writes over zeros, for evenly spaced rows below `height`.
fn covariance(height: usize, width: usize, fill: impl Fn(usize, &mut [f32]) + Sync) -> DMatrix<f64> {
    let rows: Vec<usize> = evenly_spaced(height, SAMPLE_ROWS).collect();
    second_moment(rows.len(), width, |at, out| fill(rows[at], out))
}
