use fearless_simd::{Level, dispatch, prelude::*};
use rayon::prelude::*;
use underfoot_graph::dense::{Matrix, Update, blocks, multiply, sum_blocks};
use underfoot_graph::{Points, Real};

use crate::KernelFunction;
use crate::kernel::Basis;

/// The side of a tile, which stays in the first-level cache between its two uses.
const TILE: usize = 64;

/// The tiles of a symmetric kernel matrix on and above its diagonal.
pub(crate) struct KernelMatrix<T> {
    /// Columns of tiles, each from the top row down to the diagonal.
    strips: Vec<Matrix<T>>,
    len: usize,
    rounding: f64,
}

impl<T: Real> KernelMatrix<T> {
    pub(crate) fn bytes(rows: usize) -> usize {
        rows.saturating_mul(rows + TILE).saturating_mul(size_of::<T>()) / 2
    }

    pub(crate) fn new<K: KernelFunction<T>>(basis: &Basis<T, K>, points: Points<'_, T>) -> Self {
        let len = points.len();
        let ranges: Vec<_> = blocks(len, TILE).collect();
        let strips = ranges.into_par_iter().with_max_len(1).map_init(Vec::new, |scratch, columns| {
            let mut strip = Matrix::zeros(columns.end, columns.len());
            basis.evaluate_into(points.rows(0..columns.end).values(), columns, &mut strip, scratch);
            strip
        });
        let strips: Vec<_> = strips.collect();
        let trace: f64 = (0..len).map(|row| strips[row / TILE].row(row)[row % TILE].as_f64().abs()).sum();
        Self { strips, len, rounding: T::EPSILON * trace / (len as f64).sqrt() }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// About the largest eigenvalue of the matrix of rounding errors.
    pub(crate) fn rounding(&self) -> f64 {
        self.rounding
    }

    /// The product with each of `vectors`, one in each of the first columns.
    pub(crate) fn times(&self, vectors: &[&[f64]]) -> Matrix<f64> {
        let count = vectors.len();
        // Whole vectors are quicker to store than part ones.
        let width = count.next_multiple_of(dispatch!(Level::new(), simd => lanes::<_, T>(simd)));
        let mut right = Matrix::zeros(self.len, width);
        for row in 0..self.len {
            right.row_mut(row).iter_mut().zip(vectors).for_each(|(to, vector)| *to = T::from_f64(vector[row]));
        }
        let left = right.view().columns(0..count).transposed();

        // A task takes a short strip and a long one, so that all tasks are of one size.
        let last = self.strips.len() - 1;
        sum_blocks(last / 2 + 1, 1, (self.len, width), |task, sum| {
            for index in [task.start, last - task.start].into_iter().take(if 2 * task.start == last { 1 } else { 2 }) {
                let strip = &self.strips[index];
                let columns = index * TILE..strip.shape().0;
                let mut across = Matrix::zeros(count, columns.len());
                for rows in blocks(columns.end, TILE) {
                    let tile = strip.view().rows(rows.clone());
                    multiply(across.view_mut(), Update::Add, left.columns(rows.clone()), tile);
                    if rows != columns {
                        multiply(sum.view_mut().rows(rows), Update::Add, tile, right.view().rows(columns.clone()));
                    }
                }
                for (column, row) in columns.enumerate() {
                    (0..count).for_each(|vector| sum.row_mut(row)[vector] += across.row(vector)[column]);
                }
            }
        })
    }
}

#[inline(always)]
fn lanes<S: Simd, T: Real>(_: S) -> usize {
    T::Native::<S>::LEN
}
