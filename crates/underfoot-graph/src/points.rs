use std::ops::Range;

use rayon::prelude::*;

use crate::dense::{Matrix, Update, View, ViewMut, multiply, sum_blocks};
use crate::{Error, Real};

/// Rows handled by one task: few enough to stay in cache.
const BLOCK: usize = 192;

/// Borrowed row-major points, checked once so that no later step meets a NaN.
#[derive(Clone, Copy, Debug)]
pub struct Points<'a, T = f32> {
    values: &'a [T],
    dimensions: usize,
}

impl<'a, T: Real> Points<'a, T> {
    /// Views `values` as rows of `dimensions` coordinates, without copying.
    ///
    /// # Errors
    /// The values do not make whole rows, or one is not finite or is beyond [`Real::LIMIT`].
    pub fn new(values: &'a [T], dimensions: usize) -> Result<Self, Error> {
        if dimensions == 0 || !values.len().is_multiple_of(dimensions) {
            return Err(Error::Shape { values: values.len(), dimensions });
        }
        let limit = T::from_f64(T::LIMIT);
        let allowed = |&value: &T| (-limit <= value) & (value <= limit);
        // The fold has no early exit, so it vectorises.
        if !values.iter().fold(true, |all, value| all & allowed(value)) {
            let at = values.iter().take_while(|value| allowed(value)).count();
            let (row, column) = (at / dimensions, at % dimensions);
            return Err(Error::Value { row, column, value: values[at].as_f64(), limit: T::LIMIT });
        }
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

    /// Copies the given rows, one after another. Panics if one is out of range.
    pub fn select(&self, rows: &[usize]) -> Vec<T> {
        rows.iter().map(|&row| self.row(row)).collect::<Vec<_>>().concat()
    }

    /// A point amid the rows that outliers do not move: each column's median over about 32 evenly spaced rows.
    ///
    /// Distances found from dot products keep their digits once this is subtracted.
    pub fn centre(&self) -> Vec<T> {
        let mut sample = Vec::new();
        let median = |column: usize| {
            sample.clear();
            sample.extend((0..self.len()).step_by((self.len() / 32).max(1)).map(|row| self.row(row)[column]));
            sample.sort_unstable_by(|a, b| a.as_f64().total_cmp(&b.as_f64()));
            sample.get(sample.len() / 2).copied().unwrap_or_default()
        };
        (0..self.dimensions).map(median).collect()
    }

    /// The row-major product `X M`, where `matrix` is row-major with a row for each dimension.
    ///
    /// # Errors
    /// `matrix` is empty or does not divide into that many rows.
    pub fn project(&self, matrix: &[T]) -> Result<Vec<T>, Error> {
        let columns = matrix.len() / self.dimensions;
        if columns == 0 || !matrix.len().is_multiple_of(self.dimensions) {
            return Err(Error::Shape { values: matrix.len(), dimensions: self.dimensions });
        }
        let matrix = Matrix::from_view(View::new(matrix, columns));
        let mut projected = vec![T::ZERO; self.len() * columns];
        let blocks = projected.par_chunks_mut(BLOCK * columns).zip(self.values.par_chunks(BLOCK * self.dimensions));
        blocks.for_each(|(out, rows)| {
            multiply(ViewMut::new(out, columns), Update::Set, View::new(rows, self.dimensions), matrix.view());
        });
        Ok(projected)
    }

    /// The symmetric matrix `X'X`, of `dimensions` squared values. Blocks of rows are summed in `f64`.
    pub fn gram(&self) -> Vec<f64> {
        let size = self.dimensions;
        let mut gram = sum_blocks(self.len(), BLOCK, (size, size), |rows, sum| {
            let block = Matrix::from_view(View::new(self.rows(rows).values, size));
            sum.add_upper_product(block.view().transposed(), block.view());
        });
        gram.mirror_upper();
        gram.to_vec()
    }
}
