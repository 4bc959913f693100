//! Linear maps learned from the drive, under which distance means a difference of ground.

use std::ops::Range;

use nalgebra::DMatrix;
use rayon::prelude::*;
use underfoot_dense::vector::add_scaled;
use underfoot_dense::{Error, Projection, Table};

use crate::frames::MovingFrames;
use crate::ranges::{evenly_spaced, range_of};
use crate::tuning::metric::*;
use crate::{features, scale};

/// Slow feature analysis: the directions that vary most over the drive against their variation between near frames.
pub(crate) fn slow(moving: &MovingFrames) -> Result<Projection, Error> {
    let (signal, noise) = rayon::join(|| total(moving), || local(moving));
    Projection::discriminant(&signal?, with_floor(noise?, moving.height()), SLOW_DIRECTIONS, 0.0)
}

/// The covariance of the features between near frames.
pub(crate) fn local(moving: &MovingFrames) -> Result<DMatrix<f64>, Error> {
    covariance(moving.height(), moving.width(), |row, out| {
        let run = &moving.runs[range_of(&moving.runs, row)];
        let other = if row + SLOW_LAG < run.end { row + SLOW_LAG } else { row.saturating_sub(SLOW_LAG).max(run.start) };
        let pair = moving.select([row, other]);
        add_scaled(out, std::f32::consts::FRAC_1_SQRT_2, pair.row(0));
        add_scaled(out, -std::f32::consts::FRAC_1_SQRT_2, pair.row(1));
    })
}

/// The covariance of the features over the drives.
pub(crate) fn total(moving: &MovingFrames) -> Result<DMatrix<f64>, Error> {
    Ok(moving.select(evenly_spaced(moving.height(), SAMPLE_ROWS)).points()?.second_moment())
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
    let perturbed = covariance(x.height(), x.width(), |row, out| {
        let pair = row..x.height().min(row + 2);
        copies.add_mean(pair.clone(), 1.0, out);
        x.add_mean(pair, -1.0, out);
    })?;
    let noise = within(0)? * BRIEF_SHARE + within(LASTING_REACH)? * (1.0 - BRIEF_SHARE) + perturbed * PERTURBED_SHARE;
    let signal = covariance(x.height(), x.width(), |row, out| add_window(row, SIGNAL_REACH, out))?;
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
fn covariance(height: usize, width: usize, fill: impl Fn(usize, &mut [f32]) + Sync) -> Result<DMatrix<f64>, Error> {
    let rows: Vec<usize> = evenly_spaced(height, SAMPLE_ROWS).collect();
    let mut sample = Table::zeros(rows.len(), width);
    sample.par_chunks_mut(width).zip(&rows).with_min_len(256).for_each(|(out, &row)| fill(row, out));
    Ok(sample.points()?.second_moment())
}
