use fearless_simd::{Level, dispatch, prelude::*};

use super::lists::{Candidate, Lists};
use crate::dense::{Matrix, Update, multiply};
use crate::{Points, Real};

/// Some rows, laid out to be compared with others through one matrix product.
pub(super) struct Block<'a, T> {
    points: Points<'a, T>,
    rows: Vec<u32>,
    /// The centred points, one in each column.
    columns: Matrix<T>,
    /// Squared norms, shrunk by the most that rounding can add to `|a|² + |b|² - 2 a·b`.
    norms: Vec<T>,
}

impl<'a, T: Real> Block<'a, T> {
    pub(super) fn new(points: Points<'a, T>, rows: Vec<u32>, centre: &[T]) -> Self {
        let mut columns = Matrix::zeros(points.dimensions(), rows.len());
        let mut norms = vec![T::ZERO; rows.len().next_multiple_of(Matrix::<T>::LANES)];
        let values: Vec<_> = rows.iter().map(|&row| points.row(row as usize)).collect();
        for (dimension, &centre) in centre.iter().enumerate() {
            for ((centred, norm), values) in columns.row_mut(dimension).iter_mut().zip(&mut norms).zip(&values) {
                *centred = values[dimension] - centre;
                *norm += *centred * *centred;
            }
        }
        let shrink = T::from_f64(1.0 - 2.0 * (points.dimensions() + 4) as f64 * T::EPSILON);
        norms.iter_mut().for_each(|norm| *norm *= shrink);
        Self { points, rows, columns, norms }
    }

    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    /// Writes the dot products of this block's rows with `other`'s into the top left of `dots`.
    pub(super) fn multiply(&self, other: &Self, dots: &mut Matrix<T>) {
        let out = dots.view_mut().rows(0..self.len()).columns(0..other.len());
        multiply(out, Update::Set, self.columns.view().transposed(), other.columns.view());
    }

    /// Offers each pair of this block's rows to one another, given their `dots`.
    pub(super) fn offer_within(&self, dots: &Matrix<T>, lists: &mut Lists<T>) {
        dispatch!(Level::new(), simd => self.offer(simd, dots, lists, self, None));
    }

    /// Offers this block's rows to `other`'s and the reverse, given their `dots`.
    pub(super) fn offer_across(&self, dots: &Matrix<T>, lists: &mut Lists<T>, other: &Self, theirs: &mut Lists<T>) {
        dispatch!(Level::new(), simd => self.offer(simd, dots, lists, other, Some(theirs)));
    }

    #[inline(always)]
    fn offer<S: Simd>(
        &self,
        simd: S,
        dots: &Matrix<T>,
        ours: &mut Lists<T>,
        other: &Self,
        mut theirs: Option<&mut Lists<T>>,
    ) {
        let lanes = T::Native::<S>::LEN;
        let minus_two = T::Native::<S>::splat(simd, T::from(-2_i8));
        for (i, &row) in self.rows.iter().enumerate() {
            let (dots, point) = (dots.padded_row(i), self.points.row(row as usize));
            let end = if theirs.is_some() { other.len() } else { i };
            for start in (0..end).step_by(lanes) {
                let load = |values: &[T]| T::Native::<S>::from_slice(simd, &values[start..start + lanes]);
                let at_least = load(dots).mul_add(minus_two, load(&other.norms) + self.norms[i]);
                let worst = load(theirs.as_deref().unwrap_or(ours).worst()).max(ours.worst()[i]);
                let mut hopeful = at_least.simd_le(worst).to_bitmask();
                while hopeful != 0 {
                    let j = start + hopeful.trailing_zeros() as usize;
                    hopeful &= hopeful - 1;
                    if j >= end {
                        break;
                    }
                    // A parked robot makes thousands of equal rows, which can only lose their ties.
                    let tie = |row| Candidate { distance: T::ZERO, row };
                    let other_row = other.rows[j];
                    if !ours.would_take(i, tie(other_row)) && !theirs.as_deref().unwrap_or(ours).would_take(j, tie(row))
                    {
                        continue;
                    }
                    let distance = squared_distance(simd, point, self.points.row(other_row as usize));
                    ours.offer(i, Candidate { distance, row: other_row });
                    theirs.as_deref_mut().unwrap_or(ours).offer(j, Candidate { distance, row });
                }
            }
        }
    }
}

#[inline(always)]
pub(super) fn squared_distance<S: Simd, T: Real>(simd: S, a: &[T], b: &[T]) -> T {
    let (len, lanes) = (a.len(), T::Native::<S>::LEN);
    if len < lanes {
        return a.iter().zip(b).map(|(&a, &b)| (a - b) * (a - b)).sum();
    }
    let load = |values: &[T]| T::Native::<S>::from_slice(simd, values);
    // The last vector overlaps the whole ones, so it keeps only the lanes that they miss.
    let zero = T::Native::<S>::splat(simd, T::ZERO);
    let missed = <T::Native<S> as SimdBase<S>>::Mask::from_bitmask(simd, u64::MAX << (lanes - len % lanes));
    let last = missed.select(load(&a[len - lanes..]) - load(&b[len - lanes..len]), zero);
    let mut sum = last * last;
    for (a, b) in a.chunks_exact(lanes).zip(b.chunks_exact(lanes)) {
        let difference = load(a) - load(b);
        sum = difference.mul_add(difference, sum);
    }
    sum.reduce_sum()
}
