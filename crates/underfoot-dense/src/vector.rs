//! Sums and order statistics of slices. A function of two slices stops at the end of the shorter.

use fearless_simd::{Level, dispatch};

use crate::Real;

/// Adds `scale * values` to `sum`.
#[inline(always)]
pub fn add_scaled<T: Real>(sum: &mut [T], scale: T, values: &[T]) {
    sum.iter_mut().zip(values).for_each(|(sum, &value)| *sum += scale * value);
}

/// One step of an exponential moving average: moves `average` the share `rate` of the way to `values`.
#[inline]
pub fn blend<T: Real>(average: &mut [T], rate: T, values: &[T]) {
    average.iter_mut().zip(values).for_each(|(average, &value)| *average += rate * (value - *average));
}

/// Sums `term` over pairs of values, in eight lanes so that it vectorises. It gives the same bits on any processor.
#[inline(always)]
pub fn sum_pairs<T: Real>(a: &[T], b: &[T], term: impl Fn(T, T) -> T) -> T {
    let len = a.len().min(b.len());
    let ((a, a_rest), (b, b_rest)) = (a[..len].as_chunks::<8>(), b[..len].as_chunks::<8>());
    let mut lanes = [T::ZERO; 8];
    for (a, b) in a.iter().zip(b) {
        (0..8).for_each(|lane| lanes[lane] += term(a[lane], b[lane]));
    }
    lanes.into_iter().sum::<T>() + a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b)).sum::<T>()
}

/// The dot product.
#[inline]
pub fn dot<T: Real>(a: &[T], b: &[T]) -> T {
    sum_pairs(a, b, |a, b| a * b)
}

/// The squared Euclidean distance.
#[inline(always)]
pub fn squared_distance<T: Real>(a: &[T], b: &[T]) -> T {
    sum_pairs(a, b, |a, b| (a - b) * (a - b))
}

/// The squared distance from `point` to the nearest of `rows`, or `None` if there are none. NaN counts as infinite.
pub fn nearest_distance<'a>(point: &[f32], rows: impl Iterator<Item = &'a [f32]>) -> Option<f32> {
    let mut least = None;
    dispatch!(Level::new(), _ => for row in rows {
        least = Some(squared_distance(point, row).min(least.unwrap_or(f32::INFINITY)));
    });
    least
}

/// The `rows`, one after another, less `origin`.
pub fn less<'a, T: Real>(rows: impl ExactSizeIterator<Item = &'a [T]>, origin: &[T]) -> Vec<T> {
    let mut centred = Vec::with_capacity(rows.len() * origin.len());
    rows.for_each(|row| centred.extend(row.iter().zip(origin).map(|(&value, &origin)| value - origin)));
    centred
}

/// Whether no value is NaN or infinite.
pub fn all_finite<T: Real>(values: &[T]) -> bool {
    // The fold has no early exit, so it vectorises.
    values.iter().fold(true, |all, &value| all & (-T::INFINITY < value) & (value < T::INFINITY))
}

/// The index of the largest value. Ties go to the lower index, and no values give 0.
pub fn argmax<T: Real>(values: &[T]) -> usize {
    (1..values.len()).fold(0, |best, at| if values[at] > values[best] { at } else { best })
}

/// The value of nearest rank that `share` of the values lie below, or `None` if there are none.
pub fn quantile<T: Real>(values: impl IntoIterator<Item = T>, share: f32) -> Option<T> {
    let mut values = Vec::from_iter(values);
    let last = values.len().checked_sub(1)?;
    let rank = ((last as f32 * share).round() as usize).min(last);
    Some(*values.select_nth_unstable_by(rank, |a, b| a.as_f64().total_cmp(&b.as_f64())).1)
}

/// The middle value, or the upper of two, or `None` if there are none.
pub fn median<T: Real>(values: impl IntoIterator<Item = T>) -> Option<T> {
    quantile(values, 0.5)
}
