//! The kernel `C` between rows and landmarks, in blocks of rows that are kept while they fit and recomputed otherwise.

use std::borrow::Cow;
use std::ops::Range;

use rayon::prelude::*;
use underfoot_graph::dense::{Matrix, Update, multiply, sum_blocks};
use underfoot_graph::{Points, Real};

use crate::KernelFunction;
use crate::kernel::Basis;
use crate::laplacian::Laplacian;

/// Rows in a block.
pub(super) const BLOCK: usize = 96;
/// Columns of `C` held at once when all of it does not fit.
const STRIP: usize = 64;

/// Some columns of `C`, for all rows.
pub(super) fn columns<T: Real, K: KernelFunction<T>>(
    basis: &Basis<T, K>,
    points: Points<'_, T>,
    columns: Range<usize>,
) -> Vec<Matrix<T>> {
    points.values().par_chunks(BLOCK * points.dimensions()).map(|rows| basis.evaluate(rows, columns.clone())).collect()
}

/// The upper triangle of `C'LC`. `cached` is all of `C`, or empty.
pub(super) fn roughness<T: Real, K: KernelFunction<T>>(
    basis: &Basis<T, K>,
    points: Points<'_, T>,
    cached: &[Matrix<T>],
    laplacian: &Laplacian<'_>,
) -> Matrix<f64> {
    let size = basis.len();
    if !cached.is_empty() {
        return sum_blocks(points.len(), BLOCK, (size, size), |rows, sum| {
            let block = cached[rows.start / BLOCK].view();
            sum.add_upper_product(block.transposed(), laplacian.times(rows, cached).view());
        });
    }
    // `L` reaches rows anywhere, so whole columns are needed: take a strip of them at a time.
    let mut roughness = Matrix::zeros(size, size);
    for strip in underfoot_graph::dense::blocks(size, STRIP) {
        let held = columns(basis, points, strip.clone());
        let part = sum_blocks(points.len(), BLOCK, (strip.end, strip.len()), |rows, sum| {
            let before = basis.evaluate(points.rows(rows.clone()).values(), 0..strip.start);
            let (within, rough) = (held[rows.start / BLOCK].view(), laplacian.times(rows, &held));
            multiply(sum.view_mut().rows(0..strip.start), Update::Add, before.view().transposed(), rough.view());
            multiply(sum.view_mut().rows(strip.clone()), Update::Add, within.transposed(), rough.view());
        });
        (0..strip.end).for_each(|row| roughness.row_mut(row)[strip.clone()].copy_from_slice(part.row(row)));
    }
    roughness
}

/// The rows of `C` at the labelled examples.
pub(super) struct KernelRows<'a, T: Real, K> {
    basis: &'a Basis<T, K>,
    points: Points<'a, T>,
    rows: Vec<usize>,
    /// The first blocks of examples.
    blocks: Cow<'a, [Matrix<T>]>,
}

impl<'a, T: Real, K: KernelFunction<T>> KernelRows<'a, T, K> {
    /// `cached` is all of `C`, or empty.
    pub(super) fn new(
        basis: &'a Basis<T, K>,
        points: Points<'a, T>,
        cached: &'a [Matrix<T>],
        rows: Vec<usize>,
        cache_bytes: usize,
    ) -> Self {
        let blocks = if rows.len() == points.len() && !cached.is_empty() {
            Cow::Borrowed(cached)
        } else {
            let kept = rows.par_chunks(BLOCK).take(cache_bytes / (BLOCK * basis.len() * size_of::<T>()));
            Cow::Owned(kept.map(|rows| basis.evaluate(&points.select(rows), 0..basis.len())).collect())
        };
        Self { basis, points, rows, blocks }
    }

    /// The block of these `examples`, which start at a multiple of [`BLOCK`].
    pub(super) fn block(&self, examples: Range<usize>) -> Cow<'_, Matrix<T>> {
        self.blocks.get(examples.start / BLOCK).map_or_else(|| Cow::Owned(self.gather(examples)), Cow::Borrowed)
    }

    /// The rows of any `examples`.
    pub(super) fn gather(&self, examples: impl ExactSizeIterator<Item = usize> + Clone) -> Matrix<T> {
        if examples.clone().any(|example| example / BLOCK >= self.blocks.len()) {
            let rows: Vec<_> = examples.map(|example| self.rows[example]).collect();
            return self.basis.evaluate(&self.points.select(&rows), 0..self.basis.len());
        }
        let mut gathered = Matrix::zeros(examples.len(), self.basis.len());
        for (row, example) in examples.enumerate() {
            gathered.row_mut(row).copy_from_slice(self.blocks[example / BLOCK].row(example % BLOCK));
        }
        gathered
    }
}
