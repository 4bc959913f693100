use std::ops::Range;

use nalgebra::DMatrix;

use crate::error::{check_shape, check_values};
use crate::kernel::{Padded, ROWS_A_TASK, sum_blocks};
use crate::vector::median;
use crate::{Error, Real, Table};

/// Borrowed row-major points, checked once so that no later step meets a NaN.
#[derive(Clone, Copy, Debug)]
pub struct Points<'a, T = f32> {
    values: &'a [T],
    dimensions: usize,
}

impl<'a, T: Real> Points<'a, T> {
    /// Views `values` as rows of `dimensions` coordinates, without copying.
    ///
    /// The slice of a nalgebra matrix runs down its columns, so never pass that. Calls take the matrix itself.
    ///
    /// # Errors
    /// The values do not make whole rows, or one is not finite or is beyond [`Real::LIMIT`].
    pub fn new(values: &'a [T], dimensions: usize) -> Result<Self, Error> {
        check_shape(values.len(), dimensions)?;
        check_values(values, dimensions, T::from_f64(T::LIMIT))?;
        Ok(Self { values, dimensions })
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.values.len() / self.dimensions
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// The length of a row.
    pub fn dimensions(&self) -> usize {
        self.dimensions
    }

    /// All values, row after row.
    pub fn values(&self) -> &'a [T] {
        self.values
    }

    /// One row. Panics if there is no such row.
    #[inline]
    pub fn row(&self, row: usize) -> &'a [T] {
        &self.values[row * self.dimensions..][..self.dimensions]
    }

    /// Consecutive rows. Panics if they are out of range.
    pub fn rows(&self, rows: Range<usize>) -> Self {
        Self { values: &self.values[rows.start * self.dimensions..rows.end * self.dimensions], ..*self }
    }

    /// Copies all rows.
    pub fn to_table(&self) -> Table<T> {
        Table::of_rows(self.values.to_vec(), self.dimensions)
    }

    /// Copies the given rows, one after another. Panics if one is out of range.
    pub fn select(&self, rows: &[usize]) -> Vec<T> {
        rows.iter().map(|&row| self.row(row)).collect::<Vec<_>>().concat()
    }

    /// A point amid the rows that outliers do not move: each column's median over about 32 evenly spaced rows.
    ///
    /// Distances found from dot products keep their digits once this is subtracted.
    pub fn centre(&self) -> Vec<T> {
        let sample = (0..self.len()).step_by((self.len() / 32).max(1));
        let middle = |column: usize| median(sample.clone().map(|row| self.row(row)[column])).unwrap_or_default();
        (0..self.dimensions).map(middle).collect()
    }

    /// The mean outer product of the rows, `X'X / n`: their covariance, if they are centred. No rows give zeros.
    pub fn second_moment(&self) -> DMatrix<f64> {
        second_moment(self.len(), self.dimensions, |row, out| out.copy_from_slice(self.row(row)))
    }
}

/// As [`Points::second_moment`], of `count` rows that are never all held: `fill` writes each of them over zeros.
pub fn second_moment<T: Real>(count: usize, width: usize, fill: impl Fn(usize, &mut [T]) + Sync) -> DMatrix<f64> {
    let mut gram = sum_blocks(count, ROWS_A_TASK, (width, width), |rows, sum| {
        let mut block = Padded::zeros(rows.len(), width);
        rows.zip(block.rows_mut()).for_each(|(row, out)| fill(row, out));
        sum.add_upper_product(block.view().transposed(), block.view());
    });
    gram.mirror_upper();
    DMatrix::from_vec(width, width, gram.to_table().into_vec()) / count.max(1) as f64
}

impl<T: Real> Table<T> {
    /// Borrows the rows.
    ///
    /// # Errors
    /// A value is not finite, or is beyond [`Real::LIMIT`].
    pub fn points(&self) -> Result<Points<'_, T>, Error> {
        Points::new(self, self.width())
    }
}
