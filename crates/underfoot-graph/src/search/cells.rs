use fearless_simd::{Level, dispatch, prelude::*};
use rayon::prelude::*;

use super::block::set_bits;
use crate::dense::{Matrix, Update, View, multiply};
use crate::{Points, Real};

/// Sampled rows for each cell, and passes over them, in k-means. The cells need only be roughly right.
const SAMPLE: usize = 32;
const PASSES: usize = 3;
/// Rows ranked by one product.
const BLOCK: usize = 24;
/// Running minima kept while ranking the cells. No more cells than this can be asked for.
const MINIMA: usize = 64;

/// The centres of a rough k-means clustering.
pub(super) struct Cells<'a, T> {
    origin: &'a [T],
    /// The centres less `origin`, one in each column.
    columns: Matrix<T>,
    half_norms: Vec<T>,
}

impl<'a, T: Real> Cells<'a, T> {
    pub(super) fn new(points: Points<'_, T>, origin: &'a [T], count: usize) -> Self {
        let mut rng = fastrand::Rng::with_seed(0);
        let sample: Vec<_> = (0..count * SAMPLE).map(|_| rng.u64(..points.len() as u64) as usize).collect();
        let (sample, dimensions) = (points.select(&sample), points.dimensions());
        let mut centres = sample[..count * dimensions].to_vec();
        for _ in 0..PASSES {
            let mut sizes = vec![T::ZERO; count];
            let homes = Self::at(&centres, origin).nearest(&sample, 1);
            for (row, home) in sample.chunks(dimensions).zip(homes.into_iter().map(usize::from)) {
                // A running mean, which the first member resets.
                sizes[home] += T::ONE;
                let centre = &mut centres[home * dimensions..][..dimensions];
                centre.iter_mut().zip(row).for_each(|(mean, &value)| *mean += (value - *mean) / sizes[home]);
            }
        }
        Self::at(&centres, origin)
    }

    fn at(centres: &[T], origin: &'a [T]) -> Self {
        let centred = less(centres.chunks(origin.len()), origin);
        let half_norms = centred.chunks(origin.len()).map(|centre| squared_norm(centre) / T::from(2_u8)).collect();
        Self { origin, columns: Matrix::from_view(View::new(&centred, origin.len()).transposed()), half_norms }
    }

    /// The `count` nearest cells of each of the row-major `rows`, nearest first.
    pub(super) fn nearest(&self, rows: &[T], count: usize) -> Vec<u16> {
        let dimensions = self.origin.len();
        let mut nearest = vec![0; rows.len() / dimensions * count];
        let scratch = || (Matrix::zeros(BLOCK, self.half_norms.len()), Vec::new());
        let blocks = nearest.par_chunks_mut(BLOCK * count).zip(rows.par_chunks(BLOCK * dimensions));
        blocks.for_each_init(scratch, |(dots, shortlist), (nearest, rows)| {
            let centred = less(rows.chunks(dimensions), self.origin);
            let out = dots.view_mut().rows(0..rows.len() / dimensions);
            multiply(out, Update::Set, View::new(&centred, dimensions), self.columns.view());
            for (dots, nearest) in dots.rows_mut().zip(nearest.chunks_mut(count)) {
                dispatch!(Level::new(), simd => self.rank(simd, dots, shortlist, nearest));
            }
        });
        nearest
    }

    #[inline(always)]
    fn rank<S: Simd>(&self, simd: S, dots: &mut [T], shortlist: &mut Vec<(T, u16)>, nearest: &mut [u16]) {
        // Each of these minima is a different cell's cost, so the n-th least of them bounds the n-th least cost.
        let mut minima = [T::INFINITY; MINIMA];
        for (dots, half_norms) in dots.chunks_mut(MINIMA).zip(self.half_norms.chunks(MINIMA)) {
            for ((cost, &half_norm), least) in dots.iter_mut().zip(half_norms).zip(&mut minima) {
                *cost = half_norm - *cost;
                *least = if *cost < *least { *cost } else { *least };
            }
        }
        let order = |a: &T, b: &T| a.as_f64().total_cmp(&b.as_f64());
        let bound = *minima.select_nth_unstable_by(nearest.len() - 1, order).1;

        shortlist.clear();
        let lanes = T::Native::<S>::LEN;
        for (vector, costs) in dots.chunks(lanes).enumerate() {
            let near = if costs.len() == lanes {
                T::Native::<S>::from_slice(simd, costs).simd_le(bound).to_bitmask()
            } else {
                u64::MAX
            };
            shortlist.extend(set_bits(near, 0..costs.len()).map(|lane| (costs[lane], (vector * lanes + lane) as u16)));
        }
        shortlist.sort_by(|a, b| order(&a.0, &b.0));
        nearest.iter_mut().zip(shortlist.iter()).for_each(|(nearest, &(_, cell))| *nearest = cell);
    }
}

/// The `rows`, one after another, less `origin`.
pub(super) fn less<'a, T: Real>(rows: impl ExactSizeIterator<Item = &'a [T]>, origin: &[T]) -> Vec<T> {
    let mut centred = Vec::with_capacity(rows.len() * origin.len());
    rows.for_each(|row| centred.extend(row.iter().zip(origin).map(|(&value, &origin)| value - origin)));
    centred
}

pub(super) fn squared_norm<T: Real>(values: &[T]) -> T {
    values.iter().map(|&value| value * value).sum()
}
