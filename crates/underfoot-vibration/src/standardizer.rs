use serde::{Deserialize, Serialize};

use crate::error::{Error, require, require_length};

/// Shifts and scales each feature to zero mean and unit variance, as measured on the rows it was fitted to.
///
/// A feature that was constant, up to rounding, always becomes 0. One that is merely small is scaled like any other.
///
/// ```
/// let mut rows = [1e-12, 14.62, 2e-12, 14.62, 3e-12, 14.62];
/// underfoot_vibration::Standardizer::fit(&rows, 2)?.apply(&mut rows)?;
/// assert!((rows[4] - 1.224745).abs() < 1e-6);
/// assert_eq!(rows[5], 0.0);
/// # Ok::<(), underfoot_vibration::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Standardizer {
    means: Vec<f32>,
    scales: Vec<f32>,
}

#[derive(Deserialize)]
struct Unchecked {
    means: Vec<f32>,
    scales: Vec<f32>,
}

impl TryFrom<Unchecked> for Standardizer {
    type Error = Error;

    fn try_from(Unchecked { means, scales }: Unchecked) -> Result<Self, Error> {
        require_rows(&means, means.len())?;
        require_length("scales", means.len(), scales.len())?;
        require_finite(&means, means.len())?;
        require_finite(&scales, scales.len())?;
        Ok(Self { means, scales })
    }
}

impl Standardizer {
    /// Measures `rows`, which holds one row of `width` features after another.
    pub fn fit(rows: &[f32], width: usize) -> Result<Self, Error> {
        require_rows(rows, width)?;
        require(!rows.is_empty(), "the number of rows", "at least 1", 0.0)?;
        // Sums of differences from the first row are exactly zero for a constant feature.
        let pivots = &rows[..width];
        let (mut sums, mut squares) = (vec![0.0; width], vec![0.0; width]);
        for row in rows.chunks_exact(width) {
            for (((sum, square), &value), &pivot) in sums.iter_mut().zip(&mut squares).zip(row).zip(pivots) {
                let difference = f64::from(value) - f64::from(pivot);
                *sum += difference;
                *square += difference * difference;
            }
        }
        if !squares.iter().all(|square| square.is_finite()) {
            require_finite(rows, width)?;
        }
        let count = (rows.len() / width) as f64;
        let measure = |((sum, square), &pivot): ((f64, f64), &f32)| {
            let mean = (f64::from(pivot) + sum / count) as f32;
            let deviation = (square / count - (sum / count).powi(2)).max(0.0).sqrt() as f32;
            let varies = deviation.is_normal() && deviation > f32::EPSILON * mean.abs();
            (mean, if varies { deviation.recip() } else { 0.0 })
        };
        let (means, scales) = sums.into_iter().zip(squares).zip(pivots).map(measure).unzip();
        Ok(Self { means, scales })
    }

    /// Standardises one or more rows in place.
    pub fn apply(&self, rows: &mut [f32]) -> Result<(), Error> {
        require_rows(rows, self.width())?;
        for row in rows.chunks_exact_mut(self.width()) {
            for ((value, mean), scale) in row.iter_mut().zip(&self.means).zip(&self.scales) {
                *value = (*value - mean) * scale;
            }
        }
        Ok(())
    }

    /// Features in a row.
    pub fn width(&self) -> usize {
        self.means.len()
    }

    /// The mean of each feature.
    pub fn means(&self) -> &[f32] {
        &self.means
    }

    /// One over the standard deviation of each feature, or 0 for a constant one.
    pub fn scales(&self) -> &[f32] {
        &self.scales
    }
}

fn require_rows(rows: &[f32], width: usize) -> Result<(), Error> {
    require(width > 0, "the number of features", "at least 1", 0.0)?;
    require_length("values, to make whole rows", rows.len().next_multiple_of(width), rows.len())
}

fn require_finite(rows: &[f32], width: usize) -> Result<(), Error> {
    match rows.iter().position(|value| !value.is_finite()) {
        Some(at) => Err(Error::BadFeature { row: at / width, column: at % width, value: rows[at] }),
        None => Ok(()),
    }
}
